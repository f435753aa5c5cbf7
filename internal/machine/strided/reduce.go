package strided

import (
	"sync"

	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/machine/kernel"
	"github.com/paso/paso/internal/system/cores"
)

// A reduction takes the packed bytes in pieces, and the pieces in batches, each
// of which is one core's task. These sizes fix the rounding of every sum.
const (
	pieceSize = 8 << 10
	batchSize = 512 << 10
)

var pieces = sync.Pool{New: func() any { return new([pieceSize]byte) }}

// Sum adds up the elements that c reads. The loops' Dst steps must be packed.
func (c *Copy) Sum(typ element.Type, src []byte) kernel.Total {
	if c.Size() <= batchSize {
		return c.sumBatch(typ, src, 0)
	}
	var total kernel.Total
	for _, part := range batches(c.Clone(), typ, src, (*Copy).sumBatch) {
		total.Merge(part)
	}
	return total
}

func (c *Copy) sumBatch(typ element.Type, src []byte, batch int) (total kernel.Total) {
	c.scan(src, batch, func(piece []byte) { total.Merge(kernel.Sum(typ, piece)) })
	return total
}

// Range finds the bounds of the elements that c reads. The loops' Dst steps must be packed.
func (c *Copy) Range(typ element.Type, src []byte) kernel.Range {
	if c.Size() <= batchSize {
		return c.rangeBatch(typ, src, 0)
	}
	r := kernel.NewRange(typ)
	for _, part := range batches(c.Clone(), typ, src, (*Copy).rangeBatch) {
		r.Merge(&part)
	}
	return r
}

func (c *Copy) rangeBatch(typ element.Type, src []byte, batch int) kernel.Range {
	r := kernel.NewRange(typ)
	c.scan(src, batch, func(piece []byte) { r.Add(piece) })
	return r
}

// batches reduces each batch of c, on all cores.
func batches[R any](c Copy, typ element.Type, src []byte, reduce func(*Copy, element.Type, []byte, int) R) []R {
	results := make([]R, (c.Size()-1)/batchSize+1)
	onAllCores(len(results), func(i int) { results[i] = reduce(&c, typ, src, i) })
	return results
}

// onAllCores keeps to the cores that are this rank's.
func onAllCores(count int, task func(int)) {
	_ = parallel.Do(count, cores.Own(), func(tasks *parallel.Tasks) error { // never fails
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			task(i)
		}
		return nil
	})
}

// scan visits the pieces of a batch: in place if they lie in one run, else gathered.
func (c *Copy) scan(src []byte, batch int, visit func([]byte)) {
	room := pieces.Get().(*[pieceSize]byte)
	defer pieces.Put(room)
	end := min((batch+1)*batchSize, c.Size())
	for offset := batch * batchSize; offset < end; offset += pieceSize {
		size := min(pieceSize, end-offset)
		if within := offset % c.Run; within+size <= c.Run {
			at, _ := offsets(c.Axes, offset/c.Run)
			visit(src[c.Src+at+within:][:size])
		} else {
			c.Gather(room[:size], src, offset)
			visit(room[:size])
		}
	}
}
