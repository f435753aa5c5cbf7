package memspace

import (
	"reflect"

	"github.com/paso/paso/internal/device"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/internal/kernel"
	"github.com/paso/paso/internal/raw"
	"github.com/paso/paso/internal/strided"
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
	from := kindOf[T]()
	to := kindOf[R]()
	if from.complex != to.complex {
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
		total = c.Sum(from.number, m.Bytes())
	default:
		total, err = reduceOnDevice(s, device.Queue.Sum, from.number, m, c.Clone())
	}
	if err != nil {
		return sum, s.fail("Sum", err)
	}
	convert(raw.Bytes(raw.One(&sum)), to, from, total)
	return sum, nil
}

// convert stores a total of one kind as a result of another.
func convert(result []byte, to, from kind, total kernel.Total) {
	switch {
	case from.complex:
		store(result[:len(result)/2], to.number, total.Even)
		store(result[len(result)/2:], to.number, total.Odd)
	case from.number >= kernel.Float32:
		store(result, to.number, total.Even+total.Odd)
	case from.number >= kernel.Uint8:
		store(result, to.number, total.Integer)
	default:
		store(result, to.number, int64(total.Integer))
	}
}

// store converts x to a number of type n. Go has no such conversion to a type
// parameter that may be complex.
func store[W int64 | uint64 | float64](dst []byte, n kernel.Number, x W) {
	switch {
	case n == kernel.Float64:
		raw.Slice[float64](dst)[0] = float64(x)
	case n == kernel.Float32:
		raw.Slice[float32](dst)[0] = float32(x)
	case n >= kernel.Uint8:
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
		r = c.Range(kindOf[T]().number, m.Bytes())
	default:
		r, err = reduceOnDevice(s, device.Queue.Range, kindOf[T]().number, m, c.Clone())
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

func reduceOnDevice[R any](s *Stream, reduce func(device.Queue, kernel.Number, device.Memory, strided.Copy) (R, error),
	n kernel.Number, m device.Memory, c strided.Copy) (result R, err error) {
	err = s.submit(m, m, func(q device.Queue) (err error) {
		result, err = reduce(q, n, m, c)
		return err
	})
	return result, err
}

// kind is an element type to the kernels, for which a complex is two numbers.
type kind struct {
	number  kernel.Number
	complex bool
}

var kinds = [...]kind{
	reflect.Int8: {number: kernel.Int8}, reflect.Uint8: {number: kernel.Uint8},
	reflect.Int16: {number: kernel.Int16}, reflect.Uint16: {number: kernel.Uint16},
	reflect.Int32: {number: kernel.Int32}, reflect.Uint32: {number: kernel.Uint32},
	reflect.Int64: {number: kernel.Int64}, reflect.Uint64: {number: kernel.Uint64},
	reflect.Int: {number: kernel.Int64}, reflect.Uint: {number: kernel.Uint64},
	reflect.Float32: {number: kernel.Float32}, reflect.Complex64: {kernel.Float32, true},
	reflect.Float64: {number: kernel.Float64}, reflect.Complex128: {kernel.Float64, true},
}

func kindOf[T Number]() kind { return kinds[reflect.TypeFor[T]().Kind()] }
