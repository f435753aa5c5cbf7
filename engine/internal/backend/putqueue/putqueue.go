// Package putqueue holds the Puts of a step in memory, for a sink that cannot store them yet.
package putqueue

import (
	"slices"

	"github.com/paso/paso/engine/internal/backend"
)

// Queue is Puts in order. The zero Queue is empty. Its memory is reused from
// step to step, and is a little more than the data of the latest step.
type Queue struct {
	puts []backend.Put
	// owned is the number of Puts at the start that are known to borrow nothing.
	owned int
	// buffers has the copies of the blocks. The first `used` are in use, the last of them up to `filled`.
	buffers      [][]byte
	used, filled int
}

// Add keeps a Put. It copies the data, unless it may be borrowed.
func (q *Queue) Add(put *backend.Put, threads int) error {
	kept := *put
	info := *put.Info
	info.Shape = slices.Clone(info.Shape)
	kept.Info = &info
	kept.Block.Box = put.Block.Box.Clone()
	kept.Block.Value = slices.Clone(put.Block.Value)
	if put.Payload != nil {
		kept.Payload = put.Payload.Part(0, put.Block.Size)
	}
	if !put.Borrow {
		if err := q.own(&kept, threads); err != nil {
			return err
		}
	}
	q.puts = append(q.puts, kept)
	return nil
}

// Own copies the data that was borrowed.
func (q *Queue) Own(threads int) error {
	for i := len(q.puts) - 1; i >= q.owned; i-- {
		if q.puts[i].Borrow {
			if err := q.own(&q.puts[i], threads); err != nil {
				return err
			}
		}
	}
	q.owned = len(q.puts)
	return nil
}

func (q *Queue) own(put *backend.Put, threads int) error {
	put.Borrow = false
	if put.Payload == nil {
		return nil
	}
	return put.Payload.MoveTo(q.allocate(put.Block.Size), threads)
}

const (
	// Buffers double from 4 KiB to 1 MiB, so that a rank which puts little holds little.
	firstBuffer = 4 << 10
	doublings   = 8
	alignment   = 64
)

func (q *Queue) allocate(size int) []byte {
	if q.used == 0 || size > len(q.buffers[q.used-1])-q.filled {
		if q.used == len(q.buffers) {
			q.buffers = append(q.buffers, nil)
		}
		want := max(size, firstBuffer<<min(q.used, doublings))
		if has := len(q.buffers[q.used]); has < want || has > 2*want {
			q.buffers[q.used] = make([]byte, want+want/8) // with room for a block that grows
		}
		q.used++
		q.filled = 0
	}
	buffer := q.buffers[q.used-1]
	memory := buffer[q.filled:][:size]
	end := (q.filled + size + alignment - 1) &^ (alignment - 1)
	q.filled = min(end, len(buffer))
	return memory
}

// Puts returns what was added. The data lasts until Reset.
func (q *Queue) Puts() []backend.Put { return q.puts }

func (q *Queue) Reset() {
	if len(q.puts) > 0 {
		clear(q.buffers[q.used:])
	}
	clear(q.puts)
	q.puts = q.puts[:0]
	q.owned = 0
	q.used = 0
}
