package lattice

import (
	"encoding/binary"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/internal/lattice/sun"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/variable"
)

// Links is the site types that are made of SU(3) matrices.
type Links interface {
	Link | [1]Link | [2]Link | [3]Link | [4]Link | [5]Link
}

// Site is the site types of SU(3) that are made of real numbers.
type Site interface {
	Links | Real | Complex | ColourVector | Spinor | Propagator
}

// Precision is the width of a stored real number.
type Precision uint8

// The precisions.
const (
	IEEE32 Precision = 32
	IEEE64 Precision = 64
)

// Codec returns the codec that stores all of a site's numbers, for engine.StoredAs. The default is IEEE64.
// T is a [Site], or has other colours, as [RegisterColours] describes. DefineVariable refuses any other.
func Codec[T any](p Precision) variable.Codec[T] { return newCodec[T](p, false) }

// ReducedRows returns the codec that stores all but the last row of each link, for any number of colours.
// A reader rebuilds that row.
func ReducedRows[T any](p Precision) variable.Codec[T] { return newCodec[T](p, true) }

// TwoRows is [ReducedRows] for SU(3).
func TwoRows[T Links](p Precision) variable.Codec[T] { return ReducedRows[T](p) }

func registerReals[T any]() { variable.RegisterCodecs(Codec[T](IEEE64), Codec[T](IEEE32)) }

func registerLinks[T any]() {
	registerReals[T]()
	variable.RegisterCodecs(ReducedRows[T](IEEE64), ReducedRows[T](IEEE32))
}

// codec is for a type that is nothing but numbers.
type codec[T any] struct {
	encoding       variable.Encoding
	memory, stored sun.Form
}

// newCodec gives an encoding of no type, which DefineVariable refuses, for what is not a site type or a precision.
func newCodec[T any](p Precision, reduced bool) codec[T] {
	field := fieldOf(reflect.TypeFor[T]())
	if field.Kind == "" || reduced && !field.HasLinks() {
		return codec[T]{encoding: variable.Encoding{Name: reflect.TypeFor[T]().String()}}
	}
	form := sun.Form{Bits: int(p)}
	if reduced {
		form.Rows = field.Colours() - 1
	}
	stored := field.In(form)
	number := map[Precision]variable.Type{IEEE32: variable.Float32, IEEE64: variable.Float64}[p]
	return codec[T]{variable.Encoding{Name: field.Kind, Type: number, Shape: stored.Site}, field.Form(), stored.Form()}
}

func registerWords[T any](name string, word variable.Type) {
	variable.RegisterCodecs(codec[T]{encoding: variable.Encoding{Name: name, Type: word, Shape: qcdfile.SiteShapes(0)[name]}})
}

func (c codec[T]) Encoding() variable.Encoding {
	c.encoding.Shape = slices.Clone(c.encoding.Shape)
	return c.encoding
}

func (c codec[T]) Encode(dst []byte, src []T) { sun.Convert(dst, c.stored, raw.Bytes(src), c.memory) }
func (c codec[T]) Decode(dst []T, src []byte) { sun.Convert(raw.Bytes(dst), c.memory, src, c.stored) }

// pcgCodec stores a rand.PCG as the high and the low word of its state, so that
// a program with a generator for each site draws the same numbers after any restart.
type pcgCodec struct{}

func (pcgCodec) Encoding() variable.Encoding {
	return variable.Encoding{Name: "rand.PCG", Type: variable.Uint64, Shape: []int{2}}
}

func (pcgCodec) Encode(dst []byte, src []rand.PCG) {
	var room [20]byte
	for i := range src {
		b, _ := src[i].AppendBinary(room[:0]) // "pcg:" and the two words; it never fails
		binary.LittleEndian.PutUint64(dst[16*i:], binary.BigEndian.Uint64(b[4:]))
		binary.LittleEndian.PutUint64(dst[16*i+8:], binary.BigEndian.Uint64(b[12:]))
	}
}

func (pcgCodec) Decode(dst []rand.PCG, src []byte) {
	for i := range dst {
		dst[i].Seed(binary.LittleEndian.Uint64(src[16*i:]), binary.LittleEndian.Uint64(src[16*i+8:]))
	}
}
