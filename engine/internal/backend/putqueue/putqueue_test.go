package putqueue

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// payload is bytes in the caller's memory, until they are moved.
type payload struct {
	backend.Payload
	bytes []byte
}

func (p *payload) Part(offset, size int) backend.Payload {
	return &payload{bytes: p.bytes[offset:][:size]}
}

func (p *payload) MoveTo(memory []byte, _ int) error {
	copy(memory, p.bytes)
	p.bytes = memory
	return nil
}

func putOf(data []byte) *backend.Put {
	return &backend.Put{
		Info:    &variable.Info{Name: "u", Shape: []int{len(data)}},
		Block:   model.Block{Box: selection.Box{Start: []int{0}, Count: []int{len(data)}}, Place: model.Place{Size: len(data)}},
		Payload: &payload{bytes: data},
	}
}

func queued(q *Queue, i int) []byte { return q.Puts()[i].Payload.(*payload).bytes }

func TestAddKeepsNothingOfTheCallers(t *testing.T) {
	var q Queue
	sizes := []int{3, 0, firstBuffer, 1, 3 << 20, 100}
	for i, size := range sizes {
		data := bytes.Repeat([]byte{byte(i + 1)}, size)
		put := putOf(data)
		require.NoError(t, q.Add(put, 1))
		clear(data)
		clear(put.Info.Shape)
		clear(put.Block.Box.Count)
	}
	for i, size := range sizes {
		assert.True(t, bytes.Equal(bytes.Repeat([]byte{byte(i + 1)}, size), queued(&q, i)), "block %d", i)
		assert.Equal(t, []int{size}, q.Puts()[i].Info.Shape)
		assert.Equal(t, []int{size}, q.Puts()[i].Block.Box.Count)
	}
}

func TestBorrowedDataIsCopiedByOwn(t *testing.T) {
	var q Queue
	data := []byte{1}
	put := putOf(data)
	put.Borrow = true
	require.NoError(t, q.Add(put, 1))
	data[0] = 2
	require.NoError(t, q.Own(1))
	data[0] = 3
	assert.Equal(t, []byte{2}, queued(&q, 0))
	assert.False(t, q.Puts()[0].Borrow)
}

func TestMemoryFollowsTheLatestStep(t *testing.T) {
	var q Queue
	step := func(size int) *byte {
		defer q.Reset()
		require.NoError(t, q.Add(putOf(make([]byte, size)), 1))
		return &queued(&q, 0)[0]
	}
	assert.Same(t, step(1<<20), step(1<<20))
	step(10)
	assert.Empty(t, q.Puts())
	assert.Less(t, len(q.buffers[0]), 2*firstBuffer)
}
