package history

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

func overlapping() History {
	block := func(row, column int, data ...byte) Block {
		return Block{Block: variable.Block{Box: selection.Box{Start: []int{row, column}, Count: []int{2, 2}}}, Data: data}
	}
	return History{Steps: []Step{{
		Variables: []Variable{{
			Info:   variable.Info{Name: "u", Type: variable.Uint8, Kind: variable.GlobalArray, Shape: []int{3, 3}},
			Blocks: []Block{block(0, 0, 1, 2, 3, 4), block(1, 1, 5, 6, 7, 8)},
		}},
		Attributes: []variable.Attribute{{Name: "unit", Type: variable.String, Strings: []string{"K"}}},
	}}}
}

func TestReadLeavesHolesAndTakesTheLastBlock(t *testing.T) {
	var got []int64
	for _, cell := range overlapping().Read(0, "u", selection.Box{Start: []int{0, 1}, Count: []int{3, 2}}) {
		if !cell.IsValid() {
			got = append(got, -1)
			continue
		}
		got = append(got, cell.Int64())
	}
	assert.Equal(t, []int64{2, -1, 5, 6, 7, 8}, got)
}

func TestDiffSeesEveryChange(t *testing.T) {
	require.NoError(t, overlapping().Diff(overlapping()))
	require.ErrorContains(t, overlapping().Diff(History{}), "steps")
	one := variable.NewValue(variable.Uint8, []byte{1})
	for want, change := range map[string]func(*Step, *Variable){
		"variables:":  func(_ *Step, v *Variable) { v.Name = "v" },
		"kind:":       func(_ *Step, v *Variable) { v.Kind = variable.LocalArray },
		"type:":       func(_ *Step, v *Variable) { v.Type = variable.Int8 },
		"shape:":      func(_ *Step, v *Variable) { v.Shape[0]++ },
		"axis:":       func(_ *Step, v *Variable) { v.JoinedAxis++ },
		"blocks:":     func(_ *Step, v *Variable) { v.Blocks = v.Blocks[:1] },
		"writer:":     func(_ *Step, v *Variable) { v.Blocks[1].Writer++ },
		"box:":        func(_ *Step, v *Variable) { v.Blocks[1].Box.Start[1]-- },
		"min:":        func(_ *Step, v *Variable) { v.Blocks[1].Min = one },
		"max:":        func(_ *Step, v *Variable) { v.Blocks[1].Max = one },
		"byte 3:":     func(_ *Step, v *Variable) { v.Blocks[1].Data[3]++ },
		"attributes:": func(s *Step, _ *Variable) { s.Attributes = nil },
		"attribute:":  func(s *Step, _ *Variable) { s.Attributes[0].IsArray = true },
	} {
		got := overlapping()
		change(&got.Steps[0], &got.Steps[0].Variables[0])
		assert.ErrorContains(t, overlapping().Diff(got), want)
	}
}

func TestGenerateIsRepeatableAndVaried(t *testing.T) {
	types, kinds := map[variable.Type]bool{}, map[variable.Kind]bool{}
	for seed := range uint64(20) {
		h := Generate(seed, Options{Ranks: 3})
		require.Equal(t, h, Generate(seed, Options{Ranks: 3}))
		for _, step := range h.Steps {
			for _, v := range step.Variables {
				types[v.Type], kinds[v.Kind] = true, true
				for _, b := range v.Blocks {
					if v.Shape != nil {
						require.NoError(t, b.Box.Check(v.Shape))
					}
				}
			}
		}
	}
	assert.Len(t, types, 15)
	assert.Len(t, kinds, 5)
}
