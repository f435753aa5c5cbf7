package compress

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/base/lazy"
	"github.com/paso/paso/internal/machine/raw"
)

func TestSegmentsThatAreSkippedHaveNoExtreme(t *testing.T) {
	random, a := rand.New(rand.NewPCG(1, 2)), Array{element.Float32, 4, []int{32, 128, 128}}
	values := make([]float32, a.Size()/4)
	for i := range values {
		values[i] = float32(i)/4000 - 50 + 10*random.Float32()
	}
	for _, setting := range []map[string]string{{"accuracy": "0.5"}, {"precision": "15"}, {"precision": "24"}} {
		encoder, err := NewEncoder("zfp", setting)
		require.NoError(t, err)
		var out Output
		require.NoError(t, Encode(&out, encoder, lazy.InMemory(raw.Bytes(values)), a, 2))
		require.Contains(t, out.noExtreme, true, setting)
		quick, err := out.Bounds(a, element.Float32, 2)
		require.NoError(t, err)
		out.noExtreme = nil
		thorough, err := out.Bounds(a, element.Float32, 2)
		require.NoError(t, err)
		assert.Equal(t, thorough, quick, setting)
	}
}
