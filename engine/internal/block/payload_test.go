package block_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/block"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// interior returns the payload of the 2 x 2 cells in the middle of 4 x 4, and that memory.
func interior() (*block.Payload, []byte) {
	memory := []byte{
		0, 0, 0, 0,
		0, 5, 3, 99,
		0, 8, 6, 99,
		99, 99, 99, 99,
	}
	var p block.Payload
	p.FromMemory(device.Wrap(memory), 1, []int{2, 2}, selection.Box{Start: []int{1, 1}, Count: []int{4, 4}})
	p.SetStatistics(variable.Uint8, true)
	return &p, memory
}

func TestGhostCellsAreInNeitherPiecesNorStatistics(t *testing.T) {
	p, _ := interior()
	piece, err := p.Piece(0, make([]byte, 4))
	require.NoError(t, err)
	assert.Equal(t, []byte{5, 3, 8, 6}, piece)
	assert.Equal(t, []byte{3, 8}, p.Stats())
}

func TestAPartThatWasMovedNeedsNeitherItsPayloadNorTheCallersMemory(t *testing.T) {
	p, memory := interior()
	part := p.Part(2, 2)
	p.Clear()
	require.NoError(t, part.MoveTo(make([]byte, 2), 1))
	clear(memory)
	piece, err := part.Piece(0, make([]byte, 2))
	require.NoError(t, err)
	assert.Equal(t, []byte{8, 6}, piece)
	assert.Equal(t, []byte{6, 8}, part.Stats())
}
