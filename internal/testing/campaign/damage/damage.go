// Package damage flips each byte of a dataset's files, and cuts them at each
// length. Its tests read what is left with package engine, and those of bpls list it.
package damage

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/internal/testing/campaign"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/internal/testing/vfstest"
)

const (
	// Patience is how long a case may take before it counts as hung.
	Patience = 2 * time.Minute
	// MemoryLimit is the most that one case may allocate, all told. The datasets have less than 32 KiB.
	MemoryLimit = 64 << 20
)

// Dataset is a path, and the contents of the files at and beside it.
type Dataset struct {
	Path  string
	Files map[string][]byte
}

// Stock returns the datasets that releases of ADIOS2 wrote.
func Stock(t *testing.T) (all []Dataset) {
	paths, err := filepath.Glob(testenv.Fixture("*/*.bp"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		d := Dataset{path, map[string][]byte{}}
		roots, _ := filepath.Glob(path + "*") // BP3 has a folder beside its file
		for _, root := range roots {
			require.NoError(t, filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() && filepath.Ext(name) != ".json" {
					d.Files[name], err = os.ReadFile(name)
				}
				return err
			}))
		}
		all = append(all, d)
	}
	return all
}

// Case is one harm to one file: it has Bits flipped in byte At or, with no Bits, ends there.
type Case struct {
	File string
	At   int
	Bits byte
}

func (c Case) String() string {
	if c.Bits == 0 {
		return fmt.Sprintf("%s cut to %d bytes", c.File, c.At)
	}
	return fmt.Sprintf("%s with bits %#02x of byte %d flipped", c.File, c.Bits, c.At)
}

// InHeader reports whether the harm is to the header of an index, which says what format it has.
func (c Case) InHeader() bool {
	return strings.HasSuffix(c.File, "md.idx") && c.At < bpformat.HeaderSize
}

// Cases returns a cut and a flip, of one bit or of all eight, for each place in
// the files, or for a seeded choice of so many places if there are more.
func (d Dataset) Cases(places int) (cases []Case) {
	var cuts []Case
	for _, name := range slices.Sorted(maps.Keys(d.Files)) {
		for at := range d.Files[name] {
			cuts = append(cuts, Case{File: name, At: at})
		}
	}
	random := rand.New(rand.NewPCG(campaign.Seed(), uint64(len(cuts))))
	random.Shuffle(len(cuts), func(i, j int) { cuts[i], cuts[j] = cuts[j], cuts[i] })
	for _, c := range cuts[:min(places, len(cuts))] {
		bits := [...]byte{1 << random.IntN(8), 0xff}[random.IntN(2)]
		cases = append(cases, c, Case{c.File, c.At, bits})
	}
	return cases
}

// With returns a file system that has the dataset as c leaves it. The zero Case does no harm.
func (d Dataset) With(t *testing.T, c Case) *vfstest.FS {
	files := vfstest.New()
	for name, content := range d.Files {
		switch {
		case name != c.File:
		case c.Bits == 0:
			content = content[:c.At]
		default:
			content = slices.Clone(content)
			content[c.At] ^= c.Bits
		}
		if err := files.WriteFile(name, content); err != nil {
			t.Error(err)
		}
	}
	return files
}

// Tally runs cases, and counts what comes of them.
type Tally struct {
	accepted, refused, failed atomic.Int64
	mostMemory                uint64
	hungriest                 Case
}

// Trial reads a harmed dataset, and says whether that gave an error. Its own error fails the test.
type Trial func(c Case, files *vfstest.FS) (refused bool, err error)

// Run tries the cases. None may panic, hang, leave a file open or pass MemoryLimit.
// Nothing else may run meanwhile, as memory is counted for the whole process.
func (y *Tally) Run(t *testing.T, d Dataset, cases []Case, trial Trial) {
	defer debug.SetGCPercent(debug.SetGCPercent(1000)) // with so little alive, the collector would run all the time
	var waiting []Case
	for _, c := range cases {
		if c.Bits == 0 && c.At < bpformat.HeaderSize && (c.InHeader() || c.File == d.Path) {
			waiting = append(waiting, c)
			continue
		}
		y.measure(t, c, func() { y.try(t, d, c, trial) })
	}
	// A reader gives a writer time to finish a header, so these wait side by side, under one limit.
	if len(waiting) > 0 {
		y.measure(t, waiting[0], func() {
			var all sync.WaitGroup
			for _, c := range waiting {
				all.Go(func() { y.try(t, d, c, trial) })
			}
			all.Wait()
		})
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func (y *Tally) measure(t *testing.T, c Case, run func()) {
	before := allocated()
	run()
	used := allocated() - before
	if used > y.mostMemory {
		y.mostMemory, y.hungriest = used, c
	}
	if used > MemoryLimit && !testenv.Race { // which empties pools, so that buffers are allocated again
		y.fail(t, c, fmt.Errorf("%d MiB were allocated", used>>20))
	}
}

func (y *Tally) try(t *testing.T, d Dataset, c Case, trial Trial) {
	defer time.AfterFunc(Patience, func() { panic(fmt.Sprint(c, ": it hangs")) }).Stop()
	defer func() {
		if value := recover(); value != nil {
			panic(fmt.Sprint(c, ": ", value))
		}
	}()
	files := d.With(t, c)
	switch refused, err := trial(c, files); {
	case err != nil:
		y.fail(t, c, err)
	case files.OpenFiles() != 0:
		y.fail(t, c, fmt.Errorf("%d files were left open", files.OpenFiles()))
	case refused:
		y.refused.Add(1)
	default:
		y.accepted.Add(1)
	}
}

// fail reports only the first failures, since one fault gives thousands.
func (y *Tally) fail(t *testing.T, c Case, err error) {
	if y.failed.Add(1) <= 20 {
		t.Errorf("seed %d: %v: %v", campaign.Seed(), c, err)
	}
}

// Report logs the figures. A run in which no damage was noticed has tested nothing, and fails.
func (y *Tally) Report(t *testing.T) {
	t.Helper()
	accepted, refused := y.accepted.Load(), y.refused.Load()
	t.Logf("seed %d: %d cases: %d read without an error, %d refused, %d failures; at most %.1f MiB allocated (%v)",
		campaign.Seed(), accepted+refused, accepted, refused, y.failed.Load(), float64(y.mostMemory)/(1<<20), y.hungriest)
	require.NotZero(t, refused)
}
