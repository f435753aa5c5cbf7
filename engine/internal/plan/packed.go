package plan

import (
	"context"
	"slices"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/internal/machine/strided"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// packed is the part of a job whose block went through an operator. Its pieces
// are the segments that it needs, so that each is decoded once, by one core.
type packed struct {
	array compress.Array
	copy  strided.Copy
	// unit is the size of an element, and limit that of a piece.
	unit, limit int

	decoder compress.Decoder
	shares  []share
}

// share is the segments from start to end, and the bytes of the copy, from `from` to `to`, that they have.
type share struct{ start, end, from, to int }

// ArrayOf describes a block to its operator.
func ArrayOf(info *variable.Info, count []int) compress.Array {
	return compress.Array{Type: info.Type, ElementSize: info.ElementSize(), Count: count}
}

func (r *Request) array(block *backend.Block) compress.Array {
	if r.Codec != nil {
		return ArrayOf(&r.Variable.Info, slices.Concat(block.Box.Count, r.Codec.Shape))
	}
	return ArrayOf(&r.Variable.Info, slices.Clone(block.Box.Count))
}

// open checks the frame of a block that has cells.
func open(ctx context.Context, step backend.Step, block *backend.Block, a compress.Array) (compress.Decoder, error) {
	if _, ok := selection.Size(append([]int{a.ElementSize}, a.Count...)...); !ok || a.ElementSize <= 0 {
		return nil, errs.Damaged("the block claims %v cells of %d bytes", a.Count, a.ElementSize)
	}
	if err := step.Stored(block); err != nil {
		return nil, err
	}
	return compress.Open(Stored(ctx, step, block), a)
}

// Stored returns the bytes of a block as they are stored.
func Stored(ctx context.Context, step backend.Step, block *backend.Block) compress.Bytes {
	return compress.Bytes{Size: block.Size, Read: backend.InPieces(Fetch(ctx, step, block))}
}

// openPacked finds the pieces of the jobs that have an operator.
func (p *Plan) openPacked(ctx context.Context, threads int) error {
	err := parallel.Do(len(p.jobs), threads, func(tasks *parallel.Tasks) error {
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			if j := &p.jobs[i]; j.packed != nil {
				if err := j.packed.open(ctx, j); err != nil {
					return j.describe(err)
				}
			}
		}
		return nil
	})
	added := 0
	for i := range p.jobs {
		if j := &p.jobs[i]; j.packed != nil {
			added += len(j.packed.shares)
		}
		p.jobs[i].end += added
	}
	p.pieces += added
	return err
}

// sharedSize is how far a share grows in search of a segment that ends on an
// element. If it finds none, the next share decodes its last segment again.
const sharedSize = 4 << 20

func (k *packed) open(ctx context.Context, j *job) (err error) {
	k.decoder, err = open(ctx, j.step, &j.block, k.array)
	for from := 0; err == nil && from < k.copy.Size(); {
		s := share{from: from}
		s.start, s.end, err = k.decoder.Segment(k.copy.Source(from))
		for s.to = k.copy.Before(s.end); err == nil && s.to%k.unit != 0 && (s.end-s.start < sharedSize || s.to-from < k.unit); {
			_, s.end, err = k.decoder.Segment(s.end)
			s.to = k.copy.Before(s.end)
		}
		s.to -= s.to % k.unit
		k.shares, from = append(k.shares, s), s.to
	}
	return err
}

// decode fills dst with whole segments.
func decode(d compress.Decoder, dst []byte, start, threads int) error {
	for len(dst) > 0 {
		_, end, err := d.Segment(start)
		if err == nil {
			err = d.Decode(dst[:end-start], start, threads)
		}
		if err != nil {
			return err
		}
		dst, start = dst[end-start:], end
	}
	return nil
}

// worthKeeping reports whether a segment that is only partly used goes to the cache. One of
// many is used up in a few slabs, but a whole block would be decoded again for each of its planes.
func (k *packed) worthKeeping(size int) bool {
	return size > 2*sharedSize || size > bytesPerThread && size == k.array.Size()
}

var segmentBuffers = sync.Pool{New: func() any { return new([]byte) }}

// unpack reads share i of a job.
func (w *worker) unpack(ctx context.Context, j *job, i int) (err error) {
	k, s := j.packed, j.packed.shares[i]
	size, onHost := s.end-s.start, j.target.Driver() == nil && j.codec == nil && !j.bools
	fill := func(dst []byte) error { return decode(k.decoder, dst, s.start, w.threads) }
	switch {
	case onHost && s.to-s.from == size && s.from/k.copy.Run == (s.to-1)/k.copy.Run:
		return k.copy.Cut(s.from, size, func(run strided.Copy) error { return fill(j.target.Bytes()[run.Dst:][:size]) })
	case s.to-s.from < size && k.worthKeeping(size):
		w.segments, err = w.cache.get(keyOf(j.number, &j.block, s.start, s.end), fill)
	default:
		buffer := segmentBuffers.Get().(*[]byte)
		defer segmentBuffers.Put(buffer)
		*buffer = slices.Grow((*buffer)[:0], size)[:size]
		w.segments, err = *buffer, fill(*buffer)
	}
	defer func() { w.segments = nil }()
	if err != nil {
		return err
	}
	return k.copy.Cut(s.from, s.to-s.from, func(part strided.Copy) (err error) {
		if part.Src -= s.start; onHost {
			part.Do(j.target.Bytes(), w.segments)
			return nil
		}
		// Split cuts at multiples of the limit, which must be whole elements from the start.
		w.skew, part.Src = part.Src, 0
		split := part.Split(k.limit, maxGap)
		for i := 0; err == nil && i < split.Len(); i++ {
			if split.At(i, &w.piece); w.piece.Run > 0 {
				err = w.deliver(ctx, j)
			}
		}
		return err
	})
}
