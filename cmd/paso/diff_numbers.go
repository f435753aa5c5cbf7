package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/cmplx"

	"github.com/paso/paso/variable"
)

// tolerance is how far apart two numbers may be.
type tolerance struct{ absolute, relative float64 }

// A mismatch is a number, or a string, that differs between two slabs.
type mismatch struct {
	cell, offset int             // which element, and which byte of the slab
	field        *variable.Field // nil for a string
	distance     float64
}

type mismatches struct {
	count          int // of cells
	first, largest mismatch
}

func (all *mismatches) add(m mismatch) {
	if all.count == 0 {
		all.first, all.largest = m, m
	} else if m.distance > all.largest.distance {
		all.largest = m
	}
	all.count++
}

func findUnequal[T comparable](a, b []T) (found mismatches) {
	for i := range a {
		if a[i] != b[i] {
			found.add(mismatch{cell: i})
		}
	}
	return found
}

// fieldsOf returns where the numbers of an element are. The padding of a struct is in none.
func fieldsOf(info *variable.Info) []variable.Field {
	if info.Layout != nil {
		return info.Layout.Fields
	}
	return []variable.Field{{Type: info.Type, Count: 1}}
}

// compare goes through elements of the given size. It decodes only the runs whose bytes differ.
func (t tolerance) compare(fields []variable.Field, size int, a, b []byte) (found mismatches) {
	const cellsPerRun = 256
	for start := 0; start < len(a); start += cellsPerRun * size {
		end := min(start+cellsPerRun*size, len(a))
		if bytes.Equal(a[start:end], b[start:end]) {
			continue
		}
		for at := start; at < end; at += size {
			worst := mismatch{distance: -1}
			for i := range fields {
				field := &fields[i]
				for n := range field.Count {
					offset := at + field.Offset + n*field.Type.Size()
					if distance, differ := t.numbers(field.Type, a[offset:], b[offset:]); differ && distance > worst.distance {
						worst = mismatch{cell: at / size, offset: offset, field: field, distance: distance}
					}
				}
			}
			if worst.field != nil {
				found.add(worst)
			}
		}
	}
	return found
}

// numbers compares the numbers that a and b start with. A NaN is infinitely far from any other number.
func (t tolerance) numbers(of variable.Type, a, b []byte) (distance float64, differ bool) {
	switch of {
	case variable.Float32:
		return t.reals(float32At(a), float32At(b))
	case variable.Float64:
		return t.reals(float64At(a), float64At(b))
	case variable.Complex64:
		return t.complexes(complex(float32At(a), float32At(a[4:])), complex(float32At(b), float32At(b[4:])))
	case variable.Complex128:
		return t.complexes(complex(float64At(a), float64At(a[8:])), complex(float64At(b), float64At(b[8:])))
	case variable.LongDouble:
		return t.longDoubles(variable.Float80(a).Big(), variable.Float80(b).Big())
	}
	return t.integers(of, a, b)
}

func float32At(b []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(b))) }
func float64At(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) }

func sameReal(x, y float64) bool { return x == y || math.IsNaN(x) && math.IsNaN(y) }

// exceeds judges the distance of two unequal numbers, the greater of whose magnitudes is given.
func (t tolerance) exceeds(distance, magnitude float64) (float64, bool) {
	if !(distance <= math.MaxFloat64) {
		return math.Inf(1), true
	}
	return distance, distance > t.absolute+t.relative*min(magnitude, math.MaxFloat64)
}

func (t tolerance) reals(x, y float64) (float64, bool) {
	if sameReal(x, y) {
		return 0, false
	}
	return t.exceeds(math.Abs(x-y), max(math.Abs(x), math.Abs(y)))
}

func (t tolerance) complexes(x, y complex128) (float64, bool) {
	if sameReal(real(x), real(y)) && sameReal(imag(x), imag(y)) {
		return 0, false
	}
	return t.exceeds(cmplx.Abs(x-y), max(cmplx.Abs(x), cmplx.Abs(y)))
}

// longDoubles takes nil for NaN.
func (t tolerance) longDoubles(x, y *big.Float) (float64, bool) {
	switch {
	case x == nil && y == nil, x != nil && y != nil && x.Cmp(y) == 0:
		return 0, false
	case x == nil || y == nil || x.IsInf() || y.IsInf():
		return math.Inf(1), true
	}
	apart := new(big.Float).Sub(x, y)
	allowed := x.Abs(x)
	if y.Abs(y).Cmp(allowed) > 0 {
		allowed = y
	}
	allowed.Mul(allowed, big.NewFloat(t.relative))
	allowed.Add(allowed, big.NewFloat(t.absolute))
	distance, _ := apart.Abs(apart).Float64()
	return distance, apart.Cmp(allowed) > 0
}

// integers subtracts exactly, since a float64 cannot tell large neighbours apart.
func (t tolerance) integers(of variable.Type, a, b []byte) (float64, bool) {
	size := of.Size()
	var zero uint64
	if !isUnsigned(of) {
		zero = 1 << (8*size - 1) // with the sign bit flipped, signed numbers are ordered as unsigned ones
	}
	var x, y uint64
	for i := range size {
		x |= uint64(a[i]) << (8 * i)
		y |= uint64(b[i]) << (8 * i)
	}
	x ^= zero
	y ^= zero
	apart := func(x, y uint64) uint64 { return max(x, y) - min(x, y) }
	allowed := t.absolute + t.relative*float64(max(apart(x, zero), apart(y, zero)))
	return float64(apart(x, y)), allowed < 1<<64 && apart(x, y) > uint64(allowed)
}

// attributes describes the first thing in which two attributes differ.
func (t tolerance) attributes(a, b *variable.Attribute) (inA, inB string, differ bool) {
	// A list of one element and a single value are the same: not every format keeps them apart.
	if a.Type != b.Type || a.Len() != b.Len() {
		return fmt.Sprintf("%d of %v", a.Len(), a.Type), fmt.Sprintf("%d of %v", b.Len(), b.Type), true
	}
	found := findUnequal(a.Strings, b.Strings)
	if a.Type != variable.String {
		found = t.compare(fieldsOf(&variable.Info{Type: a.Type}), a.Type.Size(), a.Data, b.Data)
	}
	if found.count == 0 {
		return "", "", false
	}
	i := found.first.cell
	where := ""
	if a.Len() > 1 {
		where = fmt.Sprintf(" at [%d]", i)
	}
	return showValue(a.At(i)) + where, showValue(b.At(i)) + where, true
}
