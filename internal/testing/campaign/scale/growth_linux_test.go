package scale

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/campaign"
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
		return measure(t, filepath.Join(b.programs, "job"), name, b.name, strconv.Itoa(n), in)
	}
	defer func() { require.NoError(t, os.RemoveAll(b.out())) }()
	return measure(t, b.words(command, in)...)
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
			measure(t, append([]string{"sh", "-c", `ulimit -n 64 && exec "$@"`, "sh"}, b.words(j.command, in)...)...)
		}
	}
}

func TestCostsGrowNoFasterThanTheJob(t *testing.T) {
	programs := buildCounting(t)
	t.Run("200 data files", func(t *testing.T) { manyFiles(t, programs) })
	t.Run("a quadratic loop would fail", func(t *testing.T) {
		const n = 40 // as few as the ranks are
		b := bench{dataset: datasets[0], programs: programs}
		assert.NotEmpty(t, b.excessivePasses(n, b.run(t, "quadratic", "", n), b.run(t, "quadratic", "", 10*n)))
	})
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

// growth is twice the job's own, since slices and the heap grow by doubling,
// and sorting has a logarithm. What is quadratic grows ten times as much as the job.
const growth = 20

// excessivePasses returns the counts of the places that grew faster than the job. Each place
// is judged by itself, so a small quadratic loop cannot hide behind much linear work.
func (d dataset) excessivePasses(n int, small, large cost) (counts []int) {
	// Only the large job may come to some places, as when a cache is full.
	items := 10 * n * d.steps(1)
	allowance := 20_000 + growth*items
	for where, times := range large.passes {
		if times > growth*small.passes[where]+allowance {
			counts = append(counts, times)
		}
	}
	return counts
}

func (d dataset) compare(t *testing.T, n int, small, large cost) {
	t.Logf("%s, n = %d and %d: %d and %d thousand passes, peak %d and %d MiB, read %d and %d MiB, allocated %d and %d MiB",
		strings.SplitN(t.Name(), "/", 2)[1], n, 10*n, small.allPasses()/1000, large.allPasses()/1000, small.peak/mib, large.peak/mib,
		small.read/mib, large.read/mib, small.allocated/mib, large.allocated/mib)
	if counts := d.excessivePasses(n, small, large); len(counts) > 0 {
		t.Errorf("these ran over %d times as often for ten times the job:\n%s", growth, strings.Join(linesPassed(t, large.counters, counts), "\n"))
	}
	assert.LessOrEqual(t, large.read, growth*small.read+mib, "bytes read")
	assert.LessOrEqual(t, large.allocated, growth*small.allocated+mib, "bytes allocated")
	assert.LessOrEqual(t, large.peak, growth*small.peak, "peak memory")
	if d.flat {
		const perStep = 512
		assert.LessOrEqual(t, large.peak, small.peak+perStep*10*n+32*mib, "peak memory")
	}
}
