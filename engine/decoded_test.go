package engine

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/backend"
)

// countingStep has every variable, whose first block names the step.
type countingStep struct {
	backend.Step
	number, decodings int
}

func (s *countingStep) Variable(name string, into *backend.Variable) (bool, error) {
	s.decodings++
	into.Name, into.Blocks = name, append(into.Blocks[:0], make([]backend.Block, 1+manyBlocks*len(name))...)
	into.Blocks[0].Location = s.number
	return true, nil
}

func TestVariablesReadInTurnAreDecodedOnce(t *testing.T) {
	var b batch
	load := func(step *countingStep, name string) {
		_, err := b.load(step, name)
		require.NoError(t, err)
		require.Equal(t, name, b.variable.Name)
		require.Equal(t, step.number, b.variable.Blocks[0].Location)
	}
	for n := range 10 {
		one, other := &countingStep{number: 2 * n}, &countingStep{number: 2*n + 1}
		for range 5 {
			for _, name := range []string{"u", "v", ""} { // the last has one block
				load(one, name)
				load(other, name)
			}
		}
		require.Equal(t, []int{2 + 5, 2 + 5}, []int{one.decodings, other.decodings})
		require.LessOrEqual(t, len(b.aside), 4)
	}
	for i := range 100 {
		load(new(countingStep), strconv.Itoa(i))
	}
	require.Len(t, b.aside, maxAside)
}
