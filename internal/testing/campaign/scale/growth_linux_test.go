package scale

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/campaign"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
)

// jobs run in this order. One with no command is the library's.
var jobs = []struct{ name, command string }{
	{name: "write"}, {name: "follow"}, {name: "read"}, {name: "random"}, {name: "series"}, {name: "plane"}, {name: "last"}, {name: "by-block"},
	{name: "ranges"}, {name: "changes"},
	{"bpls", "bpls -la IN"},
	{"bpls-D", "bpls -lD IN"},
	{"verify", "paso verify IN"},
	{"convert", "paso convert IN OUT"},
	{"diff", "paso diff IN IN"},
	{"find", "paso find IN v0 --min 1"},
	{"export", "paso export IN --fill 0 -o -"},
	{name: "append"},
}

// A bench has the commands, and a dataset of each size.
type bench struct {
	dataset
	programs, folder string
}

func (b bench) run(t *testing.T, name, command string, n int) cost {
	in := filepath.Join(b.folder, strconv.Itoa(n)+".bp")
	if command == "" {
		return measure(t, []string{jobVariable + "=" + name}, must(os.Executable()), b.name, strconv.Itoa(n), in)
	}
	words := b.words(command, in)
	defer func() { require.NoError(t, os.RemoveAll(b.out())) }()
	return measure(t, nil, words[0], words[1:]...)
}

func (b bench) out() string { return filepath.Join(b.folder, "out.bp") }

func (b bench) words(command, in string) []string {
	words := strings.Fields(command)
	for i := range words {
		words[i] = strings.NewReplacer("IN", in, "OUT", b.out()).Replace(words[i])
	}
	words[0] = filepath.Join(b.programs, words[0])
	return words
}

// manyFiles runs each command on more data files than it may have descriptors.
func manyFiles(t *testing.T, programs string) {
	const ranks = 200
	b := bench{programs: programs, folder: t.TempDir()}
	in := filepath.Join(b.folder, "in.bp")
	require.NoError(t, transport.Run(ctx, ranks, func(ctx context.Context, comm transport.Comm) error {
		io := engine.DeclareIO("scale", engine.Ranks(comm), engine.DataFiles(ranks))
		v, w := array(io, 0, ranks), must(io.Open(ctx, in, engine.Write))
		mine := engine.In(selection.Box{Start: []int{comm.Rank()}, Count: []int{1}})
		return errors.Join(w.BeginStep(ctx), v.Put(w, cells(1), mine), w.EndStep(ctx), w.Close(ctx))
	}))
	require.Len(t, must(filepath.Glob(filepath.Join(in, "data.*"))), ranks)
	for _, j := range jobs {
		if j.command != "" {
			measure(t, nil, "sh", append([]string{"-c", `ulimit -n 64 && exec "$@"`, "sh"}, b.words(j.command, in)...)...)
		}
	}
}

// buildCommands returns the folder that has them.
func buildCommands(t *testing.T) string {
	programs := t.TempDir()
	build := exec.Command("go", "build", "-o", programs, "./cmd/bpls", "./cmd/paso")
	build.Dir = testenv.Root()
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return programs
}

func TestCostsGrowNoFasterThanTheJob(t *testing.T) {
	programs := buildCommands(t)
	t.Run("200 data files", func(t *testing.T) { manyFiles(t, programs) })
	for _, d := range datasets {
		t.Run(d.name, func(t *testing.T) {
			b, n := bench{d, programs, t.TempDir()}, campaign.Size(d.short, d.long)
			for _, j := range jobs {
				if j.name != "write" && !slices.Contains(strings.Fields(d.jobs), j.name) {
					continue
				}
				t.Run(j.name, func(t *testing.T) {
					d.compare(t, n, b.run(t, j.name, j.command, n), b.run(t, j.name, j.command, 10*n))
				})
			}
		})
	}
}

// compare allows twice the job's growth, since slices and the heap grow by
// doubling. What is quadratic grows ten times as much as the job.
func (d dataset) compare(t *testing.T, n int, small, large cost) {
	t.Logf("%s, n = %d and %d: CPU %.2f and %.2f s, peak %d and %d MiB, read %d and %d MiB, allocated %d and %d MiB",
		strings.SplitN(t.Name(), "/", 2)[1], n, 10*n, small.cpu.Seconds(), large.cpu.Seconds(), small.peak/mib, large.peak/mib,
		small.read/mib, large.read/mib, small.allocated/mib, large.allocated/mib)
	const growth = 20
	assert.LessOrEqual(t, large.read, growth*small.read+mib, "bytes read")
	assert.LessOrEqual(t, large.allocated, growth*small.allocated+mib, "bytes allocated")
	assert.LessOrEqual(t, large.peak, growth*small.peak, "peak memory")
	if d.flat {
		const perStep = 512
		assert.LessOrEqual(t, large.peak, small.peak+perStep*10*n+32*mib, "peak memory")
	}
}
