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
	// slabs has the copies of the blocks. The first `used` are in use, the last of them up to `filled`.
	slabs        [][]byte
	used, filled int
}

// Add keeps a Put. It copies the data, unless it may be borrowed.
func (q *Queue) Add(put *backend.Put, threads int) error {
	kept, info := *put, *put.Info
	info.Shape = slices.Clone(info.Shape)
	kept.Info, kept.Block.Box, kept.Block.Value = &info, put.Block.Box.Clone(), slices.Clone(put.Block.Value)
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
	if put.Borrow = false; put.Payload == nil {
		return nil
	}
	return put.Payload.MoveTo(q.allocate(put.Block.Size), threads)
}

const (
	// Slabs double from 4 KiB to 1 MiB, so that a rank which puts little holds little.
	firstSlab, doublings = 4 << 10, 8
	alignment            = 64
)

func (q *Queue) allocate(size int) []byte {
	if q.used == 0 || size > len(q.slabs[q.used-1])-q.filled {
		if q.used == len(q.slabs) {
			q.slabs = append(q.slabs, nil)
		}
		want := max(size, firstSlab<<min(q.used, doublings))
		if has := len(q.slabs[q.used]); has < want || has > 2*want {
			q.slabs[q.used] = make([]byte, want+want/8) // with room for a block that grows
		}
		q.used, q.filled = q.used+1, 0
	}
	memory := q.slabs[q.used-1][q.filled:][:size]
	q.filled = min((q.filled+size+alignment-1)&^(alignment-1), len(q.slabs[q.used-1]))
	return memory
}

// Puts returns what was added. The data lasts until Reset.
func (q *Queue) Puts() []backend.Put { return q.puts }

// Reset empties the queue.
func (q *Queue) Reset() {
	if len(q.puts) > 0 {
		clear(q.slabs[q.used:])
	}
	clear(q.puts)
	q.puts, q.owned, q.used = q.puts[:0], 0, 0
}
