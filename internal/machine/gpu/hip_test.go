package gpu

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/machine/strided"
)

func TestManySmallPlanesFitHIPsLaunches(t *testing.T) {
	const planes = 1<<25 + 3
	for name, shape := range tilings {
		next := 0
		tiles := nest{axes: []strided.Axis{{Count: 1}, {Count: 1}, {Count: planes, Src: 64, Dst: 64}}}
		require.NoError(t, tiles.inParts(2, shape.mostTiles(), func(n nest) error {
			turns := int(loopsOf(n.axes).turns)
			assert.Less(t, turns*shape.blockThreads, 1<<32, name)
			assert.EqualValues(t, 64*next, n.src, name)
			next += turns
			return nil
		}))
		assert.Equal(t, planes, next, name)
	}
}
