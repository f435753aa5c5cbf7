package lattice

import (
	"encoding/binary"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/internal/lattice/su3"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/variable"
)

// Links is the site types that are made of SU(3) matrices.
type Links interface {
	Link | [1]Link | [2]Link | [3]Link | [4]Link | [5]Link
}

// Site is the site types that are made of real numbers.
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
func Codec[T Site](p Precision) variable.Codec[T] { return newCodec[T](p, 3) }

// TwoRows returns the codec that stores two rows of each link. A reader rebuilds the third.
func TwoRows[T Links](p Precision) variable.Codec[T] { return newCodec[T](p, 2) }

func registerReals[T Site]() { variable.RegisterCodecs(Codec[T](IEEE64), Codec[T](IEEE32)) }

func registerLinks[T Links]() {
	registerReals[T]()
	variable.RegisterCodecs(TwoRows[T](IEEE64), TwoRows[T](IEEE32))
}

// codec is for a type that is nothing but numbers.
type codec[T any] struct {
	encoding       variable.Encoding
	memory, stored su3.Form
}

func newCodec[T Site](p Precision, rows int) codec[T] {
	t := reflect.TypeFor[T]()
	name := t.String()
	if t.Name() == "" {
		name = qcdfile.Gauge
	}
	field := qcdfile.Field{Kind: name, Site: slices.Clone(qcdfile.SiteShapes[name]), Bits: 64}
	if name == qcdfile.Gauge {
		field.Site[0] = t.Len()
	}
	stored := field.In(su3.Form{Bits: int(p), Rows: rows})
	// Any other precision gives no type, which DefineVariable refuses.
	number := map[Precision]variable.Type{IEEE32: variable.Float32, IEEE64: variable.Float64}[p]
	return codec[T]{variable.Encoding{Name: name, Type: number, Shape: stored.Site}, field.Form(), stored.Form()}
}

func registerWords[T any](name string, word variable.Type) {
	variable.RegisterCodecs(codec[T]{encoding: variable.Encoding{Name: name, Type: word, Shape: qcdfile.SiteShapes[name]}})
}

func (c codec[T]) Encoding() variable.Encoding {
	c.encoding.Shape = slices.Clone(c.encoding.Shape)
	return c.encoding
}

func (c codec[T]) Encode(dst []byte, src []T) { su3.Convert(dst, c.stored, raw.Bytes(src), c.memory) }
func (c codec[T]) Decode(dst []T, src []byte) { su3.Convert(raw.Bytes(dst), c.memory, src, c.stored) }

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
