package memspace

import (
	"reflect"

	"github.com/paso/paso/internal/base/element"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/kernel"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/internal/machine/strided"
	"github.com/paso/paso/selection"
)

// Sum adds up a box of the array src, after the stream's earlier work. Name the
// type of the result, as in Sum[int64](nil, counts, shape, box).
//
// Whatever R is, the sum accumulates in the widest type of T's kind: int64 or
// uint64, which wrap around, float64 or complex128. It is then converted to R,
// which must be complex if and only if T is. An empty box gives 0.
//
// On the host, the rounding depends only on the sequence of values: not on the
// number of cores, the processor, or the array around the box. Another space
// may round differently.
func Sum[R, T Number](s *Stream, src Buffer[T], shape []int, box selection.Box) (R, error) {
	var sum R
	if err := s.pendingError(); err != nil {
		return sum, err
	}
	from := typeOf[T]()
	to := typeOf[R]()
	if isComplex(from) != isComplex(to) {
		return sum, s.fail("Sum", errs.Invalid("cannot give a sum of %v as %v", reflect.TypeFor[T](), reflect.TypeFor[R]()))
	}
	var (
		room  [commonDims]strided.Axis
		total kernel.Total
		m     = src.memory()
	)
	c, err := layOutRead(room[:0], raw.Size[T](), m, shape, box)
	switch {
	case err != nil || c.Run == 0:
	case s.onHost(m, m):
		total = c.Sum(element.RealPart(from), m.Bytes())
	default:
		total, err = reduceOnDevice(s, device.Queue.Sum, element.RealPart(from), m, c.Clone())
	}
	if err != nil {
		return sum, s.fail("Sum", err)
	}
	convert(raw.Bytes(raw.One(&sum)), to, from, total)
	return sum, nil
}

// convert stores a total of one type as a result of another.
func convert(result []byte, to, from element.Type, total kernel.Total) {
	switch {
	case isComplex(from):
		store(result[:len(result)/2], element.RealPart(to), total.Even)
		store(result[len(result)/2:], element.RealPart(to), total.Odd)
	case from >= element.Float32:
		store(result, to, total.Even+total.Odd)
	case from >= element.Uint8:
		store(result, to, total.Integer)
	default:
		store(result, to, int64(total.Integer))
	}
}

// store converts x to a number of type typ. Go has no such conversion to a type
// parameter that may be complex.
func store[W int64 | uint64 | float64](dst []byte, typ element.Type, x W) {
	switch {
	case typ == element.Float64:
		raw.Slice[float64](dst)[0] = float64(x)
	case typ == element.Float32:
		raw.Slice[float32](dst)[0] = float32(x)
	case typ >= element.Uint8:
		copy(dst, raw.Bytes([]uint64{uint64(x)}))
	default:
		copy(dst, raw.Bytes([]int64{int64(x)}))
	}
}

// Min returns the least cell in a box of the array src, after the stream's
// earlier work. NaN is ignored, unless the box holds nothing else, and a zero
// is returned as +0. An empty box is an error.
func Min[T Real](s *Stream, src Buffer[T], shape []int, box selection.Box) (T, error) {
	least, _, err := bounds(s, "Min", src, shape, box)
	return least, err
}

// Max is like Min, and returns the greatest cell.
func Max[T Real](s *Stream, src Buffer[T], shape []int, box selection.Box) (T, error) {
	_, greatest, err := bounds(s, "Max", src, shape, box)
	return greatest, err
}

func bounds[T Real](s *Stream, operation string, src Buffer[T], shape []int, box selection.Box) (least, greatest T, err error) {
	if err := s.pendingError(); err != nil {
		return 0, 0, err
	}
	var (
		room [commonDims]strided.Axis
		r    kernel.Range
		m    = src.memory()
	)
	c, err := layOutRead(room[:0], raw.Size[T](), m, shape, box)
	switch {
	case err != nil:
	case c.Run == 0:
		err = errs.Invalid("the box (%v) is empty", box.Clone())
	case s.onHost(m, m):
		r = c.Range(typeOf[T](), m.Bytes())
	default:
		r, err = reduceOnDevice(s, device.Queue.Range, typeOf[T](), m, c.Clone())
	}
	if err != nil {
		return 0, 0, s.fail(operation, err)
	}
	var both [2]T
	r.Append(raw.Bytes(both[:])[:0])
	return both[0], both[1], nil
}

// layOutRead returns the loops that would pack the box of src.
func layOutRead(room []strided.Axis, size int, src device.Memory, shape []int, box selection.Box) (strided.Copy, error) {
	if src.Freed() {
		return strided.Copy{}, errFreed
	}
	return layOut(room, size, &side{bytes: box.Size() * size, packed: true}, part(src, shape, box), nil)
}

func reduceOnDevice[R any](s *Stream, reduce func(device.Queue, element.Type, device.Memory, strided.Copy) (R, error),
	typ element.Type, m device.Memory, c strided.Copy) (result R, err error) {
	err = s.submit(m, m, func(q device.Queue) (err error) {
		result, err = reduce(q, typ, m, c)
		return err
	})
	return result, err
}

func typeOf[T Number]() element.Type { return element.OfKind(reflect.TypeFor[T]().Kind()) }

func isComplex(t element.Type) bool { return element.RealPart(t) != t }
