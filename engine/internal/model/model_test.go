package model_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

var floats = variable.Info{Name: "u", Type: variable.Float64, Kind: variable.GlobalArray, Shape: []int{8}}

func withStats(cells int, stats ...float64) *model.Block {
	return &model.Block{Box: selection.All(cells), Stats: raw.Bytes(stats)}
}

func TestVariableGivesBackItsBlocks(t *testing.T) {
	blocks := []*model.Block{withStats(2, 1, 2), {Box: selection.All(0)}, withStats(3, 5, 6)}
	blocks[2].Place = model.Place{Location: 16, Size: 24, Writer: 3}
	var v model.Variable
	for range 2 {
		v.Reset()
		v.SetInfo(&floats)
		for _, block := range blocks {
			v.Add(block)
		}
		require.Equal(t, len(blocks), v.Len())
		for i, block := range blocks {
			assert.Equal(t, *block, v.Block(i))
		}
	}
}

func TestRunsAreTheirBlocks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for trial := range 500 {
		var v model.Variable
		v.SetInfo(&floats)
		stats := make([]byte, 2*40)
		for i := range stats {
			stats[i] = byte(i)
		}
		if trial%2 == 0 {
			v.ShareStats(stats)
		}
		var want []model.Place
		place := model.Place{Size: 8}
		for range 1 + random.IntN(4) {
			step, count := 8<<random.IntN(2), 1+random.IntN(10)
			for range count {
				v.Boxes.Append(selection.All(1))
			}
			v.AddRun(place, step, count, stats[2*len(want):][:2*count])
			for range count {
				want = append(want, place)
				place.Location += step
			}
		}
		require.Equal(t, len(want), v.Len())
		for i, place := range want {
			require.Equal(t, model.Block{Box: selection.All(1), Place: place, Stats: stats[2*i:][:2]}, v.Block(i))
		}
	}
}

func TestBounds(t *testing.T) {
	nan := math.NaN()
	for name, c := range map[string]struct {
		blocks []*model.Block
		want   string
	}{
		"widest":             {[]*model.Block{withStats(1, 2, 3), withStats(1, -1, 2), withStats(1, 0, 9)}, "-1 9"},
		"NaN left out":       {[]*model.Block{withStats(1, nan, nan), withStats(1, 1, 2), withStats(1, nan, nan)}, "1 2"},
		"nothing but NaN":    {[]*model.Block{withStats(1, nan, nan)}, "NaN NaN"},
		"an empty block":     {[]*model.Block{withStats(0), withStats(1, 1, 2)}, "1 2"},
		"without statistics": {[]*model.Block{withStats(1), withStats(1, 1, 2)}, " "},
	} {
		v := model.Variable{Info: floats}
		for _, block := range c.blocks {
			v.Add(block)
		}
		var part, all model.Bounds
		part.AddAll(&v)
		all.Merge(&part)
		least, greatest := all.Values()
		assert.Equal(t, c.want, least.String()+" "+greatest.String(), name)
	}
}

func TestBoundsOfManyBlocksAreThoseOfEach(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	odd := []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1)}
	number := func() float64 {
		if random.IntN(8) == 0 {
			return odd[random.IntN(len(odd))]
		}
		return float64(random.IntN(5))
	}
	for round := range 2000 {
		v := model.Variable{Info: floats}
		var each, all model.Bounds
		for i := range 5 + random.IntN(5) {
			v.Add(withStats(min(random.IntN(10), 1), number(), number()))
			each.Add(&v, i)
		}
		all.AddAll(&v)
		require.Equal(t, each, all, "round %d", round)
	}
}

func TestSchemaBindsOnlyWhatAStepHasEnded(t *testing.T) {
	var schema model.Schema
	line, plane := model.DefinitionOf(&floats, 1, model.Form{}), model.DefinitionOf(&floats, 2, model.Form{})
	require.NoError(t, schema.AdmitVariable("u", line, 0))
	require.NoError(t, schema.AdmitAttribute("dt", variable.Int64, 0))
	require.ErrorContains(t, schema.AdmitVariable("u", plane, 1), "rank 1")
	schema.DiscardStep()

	require.NoError(t, schema.AdmitVariable("u", plane, 0))
	require.NoError(t, schema.AdmitAttribute("dt", variable.Float64, 0))
	schema.EndStep(nil)
	schema.DiscardStep()
	require.ErrorIs(t, schema.AdmitVariable("u", line, 0), errs.ErrInvalid)
	require.ErrorIs(t, schema.AdmitAttribute("dt", variable.Int64, 0), errs.ErrInvalid)
}
