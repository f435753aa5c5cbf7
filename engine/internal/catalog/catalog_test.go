package catalog

import (
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/engine/internal/testing/fake"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

func cell(at int) selection.Box { return selection.Box{Start: []int{at}, Count: []int{1}} }

// putCells gives a step an array that has a block for each cell.
func putCells(step *fake.Step, name string, cells int) *fake.Step {
	for at := range cells {
		step.Put(variable.Info{Name: name, Type: variable.Uint8, Kind: variable.GlobalArray, Shape: []int{cells}}, cell(at), []byte{0})
	}
	return step
}

func largeSteps(steps, cells, size int) *fake.Archive {
	archive := new(fake.Archive)
	for range steps {
		putCells(putCells(archive.Add(), "u", cells), "v", cells).Size = size
	}
	return archive
}

func variableAt(t *testing.T, c *Catalog, n int, name string) *Variable {
	step, err := c.At(t.Context(), n)
	assert.NoError(t, err)
	v, err := step.Variable(t.Context(), name, new(Variable))
	assert.NoError(t, err)
	return v
}

func TestManyBlocksAreDecodedOnceForAllGoroutines(t *testing.T) {
	archive := largeSteps(3, 1000, 1<<20)
	c := New(archive)
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			for i := range 60 {
				assert.Equal(t, []int{i}, variableAt(t, c, i%3, "u").Overlapping(nil, cell(i)))
			}
		})
	}
	group.Wait()
	assert.EqualValues(t, 3, archive.Decodes.Load())
	assert.Same(t, variableAt(t, c, 0, "u").layout, variableAt(t, c, 2, "v").layout)
}

func TestOnlyStepsThatAReaderComesBackToAreKept(t *testing.T) {
	const steps = 20
	archive := largeSteps(steps, 1, 1<<20)
	c := New(archive)
	for walk := range 4 {
		for n := range steps {
			variableAt(t, c, n, "u")
		}
		if walk == 0 {
			assert.Equal(t, recentSteps<<20, c.memory.cache.used)
		}
	}
	assert.LessOrEqual(t, archive.Loads.Load(), int64(2*steps))
}

func TestSmallStepsAreKeptOnlyForAReaderThatJumps(t *testing.T) {
	const steps = 500
	archive := largeSteps(steps, 1, 100)
	c := New(archive)
	for n := range steps {
		variableAt(t, c, n, "u")
	}
	assert.Nil(t, c.memory.cache.scattered)
	for i := range 10 * steps {
		n := 7 * i % steps
		assert.Equal(t, n, variableAt(t, c, n, "u").Step.Number)
	}
	assert.LessOrEqual(t, archive.Loads.Load(), int64(2*steps+jumpsToScatter))
}

func TestStepsAndSegmentsShareOneLimit(t *testing.T) {
	c := New(largeSteps(40, 1, 1<<20))
	cache := &c.memory.cache
	cache.limit = 12 << 20
	for i := range 120 {
		step := variableAt(t, c, i%40, "u").Step
		_, err := step.Segment(SegmentKey{End: 1 << 20}, func([]byte) error { return nil })
		require.NoError(t, err)
		require.LessOrEqual(t, cache.used, cache.limit)
	}
}

func TestRewindForgetsEverything(t *testing.T) {
	ctx := t.Context()
	archive := new(fake.Archive)
	answers := func(c *Catalog) []int {
		a, err := c.Attribute(ctx, "run", 0)
		require.NoError(t, err)
		steps, err := c.StepsOf(ctx, "u", All)
		require.NoError(t, err)
		v := variableAt(t, c, 0, "u")
		segment, err := v.Step.Segment(SegmentKey{End: 1}, func(dst []byte) error {
			dst[0] = byte(archive.Len())
			return nil
		})
		require.NoError(t, err)
		return []int{len(a.Strings[0]), steps.Len(), v.Len() / 100, int(segment[0])}
	}
	c := New(archive)
	for run, mark := range []string{"x", "xx"} {
		archive.Steps = nil
		for range len(mark) {
			step := putCells(archive.Add(), "u", 100*len(mark))
			step.Size = 1 << 20
			step.Changes = []variable.Attribute{model.TextAttribute("run", mark)}
		}
		archive.NextError = errs.ErrRewound
		_, err := c.Next(ctx)
		require.ErrorIs(t, err, errs.ErrRewound)
		assert.Equal(t, []int{run + 1, run + 1, run + 1, run + 1}, answers(c))
	}
}

func TestCensusAgreesWithTheSteps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		archive := new(fake.Archive)
		want := map[string][]int{}
		for n := range random.IntN(30) {
			step := archive.Add()
			for _, name := range []string{"a", "b", "c"} {
				if random.IntN(3) > 0 {
					putCells(step, name, 1)
					want[name] = append(want[name], n)
				}
			}
		}
		c := New(archive)
		for _, name := range []string{"b", "a", "c", "none"} {
			first, err := c.StepsOf(t.Context(), name, 2)
			require.NoError(t, err)
			all, err := c.StepsOf(t.Context(), name, All)
			require.NoError(t, err)
			require.Equal(t, want[name], all.Numbers())
			require.GreaterOrEqual(t, first.Len(), min(2, all.Len()))
			require.Equal(t, all.Slice(0, first.Len()).Numbers(), first.Numbers())
		}
		require.EqualValues(t, archive.Len(), archive.Loads.Load())
	}
}

func TestStepsAreNotCountedPastDamage(t *testing.T) {
	archive := largeSteps(5, 1, 0)
	archive.Steps[2].Damage = errs.Damaged("a flipped bit")
	putCells(archive.Steps[3], "late", 1)
	c := New(archive)

	n, err := c.AnyStepOf(t.Context(), "late")
	require.NoError(t, err)
	assert.Equal(t, 3, n)
	_, err = c.AnyStepOf(t.Context(), "none")
	require.ErrorIs(t, err, errs.ErrDamaged)
	_, err = c.StepsOf(t.Context(), "u", 2)
	require.NoError(t, err)
	steps, err := c.StepsOf(t.Context(), "u", All)
	require.ErrorContains(t, err, "step 2")
	assert.Equal(t, []int{0, 1}, steps.Numbers())
}

func TestAttributesAreReadOnceAndKeepNoHistoryUnasked(t *testing.T) {
	const steps = 100
	archive := new(fake.Archive)
	for n := range steps {
		archive.Add().Changes = []variable.Attribute{model.TextAttribute("time", strconv.Itoa(n))}
	}
	c := New(archive)
	requireTime := func(n int) {
		a, err := c.Attribute(t.Context(), "time", n)
		require.NoError(t, err)
		require.Equal(t, []string{strconv.Itoa(n)}, a.Strings)
	}
	for n := range steps {
		requireTime(n)
	}
	assert.Len(t, c.memory.attributes.values["time"], 1)
	for n := steps - 1; n >= 0; n-- {
		requireTime(n)
	}
	assert.LessOrEqual(t, archive.ChangeReads.Load(), int64(2*steps))
}
