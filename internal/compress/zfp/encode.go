package zfp

import (
	"math"
	"slices"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/raw"
)

// Bits is a piece of a stream. The zero value is empty.
type Bits struct {
	words []uint64
	count int
}

// Encode replaces out with the blocks from first up to end, and reuses its memory.
// Their values are in src, which begins with the slab of the first.
func (c *Codec) Encode(out *Bits, src []byte, first, end int) error {
	switch {
	case c.axes == maxAxes:
		return errs.Unsupported("paso does not write ZFP streams of four axes")
	case c.width == 32:
		return encode(c, out, raw.Slice[int32](src), first, end)
	}
	return encode(c, out, raw.Slice[int64](src), first, end)
}

func encode[I integer](c *Codec, out *Bits, src []I, first, end int) error {
	e := encoder[I]{Codec: c}
	room := writeWords + c.fixedBits/64 + 1
	out.count = 0
	out.words = append(out.words[:0], 0)
	for at := c.cursor(first); at.number < end; at.next() {
		if len(out.words)-out.count/64 < room {
			out.words = slices.Grow(out.words, room+len(out.words))
			out.words = out.words[:cap(out.words)]
		}
		gather(&e.source, src, &at)
		if !e.prepare() {
			return ErrUnfit
		}
		e.write(out)
	}
	return nil
}

// encoder is one goroutine's memory, and the block in it.
type encoder[I integer] struct {
	*Codec
	source, work   block[I]
	coefficients   coefficients
	batch, scratch [batch]uint64

	exponent int
	planes   int // to be written; none for a block that counts as zeros
}

// prepare makes coefficients of the source, and reports whether they will stand for it.
func (e *encoder[I]) prepare() bool {
	source, ints := e.source[:e.values], e.work[:e.values]
	if e.isFloat() {
		top := largest(source)
		// The largest float is below 2^exponent, and at least half that unless it is subnormal.
		e.exponent = int(top>>((64-e.exponentBits)&63)) + 1 - e.bias
		if e.exponent >= e.bias {
			return false // not finite, or might decode as infinite
		}
		e.planes = e.planeCount(e.exponent)
		if top == 0 || e.planes == 0 {
			e.planes = 0
			return true
		}
		quantize(ints, source, e.exponent)
	} else {
		if !haveRoom(source) {
			return false
		}
		e.planes = e.maxPlanes
		copy(ints, source)
	}
	decorrelate(&e.work, e.values)
	toCoefficients(&e.coefficients, &e.work, orders[e.axes])
	return !e.bounded || e.surelyAccurate() || e.provesAccurate()
}

// surelyAccurate reports whether a block's exponent alone shows that it is within the tolerance.
//
// Let T = 2^minExponent, which the tolerance is not below. A coefficient loses less than 2/3 of its
// lowest kept plane, which is worth T/4^axes, and each axis of the transform magnifies that by at most
// 15/4. That is below 5/8 T. The bits lost to quantizing and halving come to less than 16·4^axes units,
// which is T/8 if 7 planes are dropped. Rounding the result to a float adds T/8 if T is 8 times the
// half unit of the largest value.
func (e *encoder[I]) surelyAccurate() bool {
	span := e.exponent - e.minExponent
	mantissaBits := e.width - e.exponentBits
	switch {
	case !e.isFloat(), e.exponent-(e.width-2) < -e.bias: // the decoder's scale may underflow
		return false
	case span <= -2: // the values are below T/4, and any that the decoder can make is within T/2
		return true
	}
	// Errors as large as the values might overflow the decoder's integers.
	return span >= 2 && e.planes <= e.width-7 && span <= mantissaBits-3
}

// provesAccurate does what a decoder will do with the planes that are kept, and compares.
func (e *encoder[I]) provesAccurate() bool {
	n := e.values
	for i := range e.coefficients[:n] {
		e.coefficients[i] &= ^uint64(0) << ((64 - e.planes) & 63)
	}
	fromCoefficients(&e.work, e.coefficients[:n], orders[e.axes])
	correlate(&e.work, n, n)
	got := e.work[:n]
	if e.isFloat() {
		dequantize(got, &e.work, e.ownRows, e.exponent)
		for i, want := range e.source[:n] {
			if !(math.Abs(asFloat(got[i])-asFloat(want)) <= e.tolerance) {
				return false
			}
		}
		return true
	}
	var worst uint64
	for i, want := range e.source[:n] {
		worst = max(worst, uint64(max(got[i], want))-uint64(min(got[i], want)))
	}
	return worst <= uint64(min(e.tolerance, 1<<63))
}

// write adds the prepared block to out, which has room for it.
func (e *encoder[I]) write(out *Bits) {
	words := out.words[out.count/64:]
	start := uint(out.count & 63)
	w := writer{words: (*[writeWords]uint64)(words), at: start, last: words[0]}
	end := uint(math.MaxInt32)
	if e.fixedBits > 0 {
		end = start + uint(e.fixedBits)
	}
	switch {
	case e.planes == 0:
		w = w.put(0, 1)
	case e.isFloat():
		w = w.put(uint64(e.exponent+e.bias)<<1|1, uint(e.headBits()))
	}
	if e.axes == 1 {
		w = w.putLine(&e.coefficients, uint(e.planes), end)
	} else {
		var known uint
		for first := 0; first < e.planes && w.at < end; first += batch {
			toPlanes(&e.batch, &e.scratch, &e.coefficients, e.values, first)
			w, known = w.putPlanes(e.batch[:min(batch, e.planes-first)], uint(e.values), known, end)
		}
	}
	w.flush()
	if e.fixedBits > 0 {
		if w.at < end {
			clear(words[w.at/64+1 : end/64+1])
		}
		words[end/64] = lowest(words[end/64], end)
		w.at = end
	}
	out.count += int(w.at - start)
}
