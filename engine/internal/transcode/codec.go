// Package transcode turns stored elements into the caller's, and back, a piece of a block at a time.
package transcode

import (
	"reflect"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/lazy"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Codec is a variable.Codec that works on bytes.
type Codec struct {
	variable.Encoding
	GoType reflect.Type
	// Stored and Memory are the bytes of one element.
	Stored, Memory int
	// OnlyCopies is set if both have the same bytes, so that Encode and Decode can be left out.
	OnlyCopies bool
	// Encode is nil in a codec that is only for reading.
	Encode func(dst, src []byte)
	Decode func(dst, src []byte) error
}

// Of checks a codec, and hides its type.
func Of[T any](codec variable.Codec[T]) (*Codec, error) {
	if codec == nil {
		return nil, errs.Invalid("the codec is nil")
	}
	c := &Codec{
		Encoding: codec.Encoding(),
		GoType:   reflect.TypeFor[T](),
		Encode:   func(dst, src []byte) { codec.Encode(dst, raw.Slice[T](src)) },
		Decode: func(dst, src []byte) error {
			codec.Decode(raw.Slice[T](dst), src)
			return nil
		},
	}
	c.Shape = slices.Clone(c.Shape)
	return c, c.measure()
}

// measure sets the sizes of an element, and checks them.
func (c *Codec) measure() error {
	numbers, ok := selection.Size(c.Shape...)
	c.Stored = min(numbers, variable.MaxEncodedSize+1) * c.Type.Size()
	c.Memory = int(c.GoType.Size())
	if !ok || c.Name == "" || min(c.Stored, c.Memory) < 1 || max(c.Stored, c.Memory) > variable.MaxEncodedSize || hasPointers(c.GoType) {
		return errs.Invalid("a codec needs a name, a type of number, and elements of 1 to %d bytes with no pointers, unlike %+v of %v",
			variable.MaxEncodedSize, c.Encoding, c.GoType)
	}
	return nil
}

func hasPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return hasPointers(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if hasPointers(field.Type) {
				return true
			}
		}
		return false
	}
	return t.Kind() > reflect.Complex128
}

// Bools reads stored bytes as Go's bools, which must be 0 or 1.
var Bools = &Codec{Stored: 1, Memory: 1, Decode: func(dst, src []byte) error {
	for i, b := range src {
		dst[i] = min(b, 1)
	}
	return nil
}}

// WithElementAxes returns a variable and a box with the element's axes behind their own, as they are stored.
func (c *Codec) WithElementAxes(info variable.Info, box selection.Box) (*variable.Info, selection.Box) {
	if info.Shape != nil {
		info.Shape = slices.Concat(info.Shape, c.Shape)
	}
	return &info, selection.Box{
		Start: slices.Concat(box.Start, make([]int, len(c.Shape))),
		Count: slices.Concat(box.Count, c.Shape),
	}
}

// Encoded returns the stored bytes of some elements, for reads of up to backend.PieceSize.
func (c *Codec) Encoded(elements lazy.Bytes, order Order) lazy.Bytes {
	count := elements.Size / c.Memory
	return lazy.Bytes{Size: count * c.Stored, Read: func(offset int, target []byte) ([]byte, error) {
		scratch := backend.NewScratch()
		defer scratch.Free()
		single := scratch[:c.Stored]
		room := scratch[variable.MaxEncodedSize:]
		for done := 0; done < len(target); {
			rest := target[done:]
			first, within := (offset+done)/c.Stored, (offset+done)%c.Stored
			n := min(len(rest)/c.Stored, len(room)/c.Memory)
			isCut := within > 0 || n == 0 // the target has only a part of this element
			if isCut || order != nil {
				n = 1
			}
			first, err := order.At(first, count)
			if err != nil {
				return nil, err
			}
			src, err := elements.Read(first*c.Memory, room[:n*c.Memory])
			if err != nil {
				return nil, err
			}
			if isCut {
				c.Encode(single, src)
				done += copy(rest, single[within:])
			} else {
				c.Encode(rest[:n*c.Stored], src)
				done += n * c.Stored
			}
		}
		return target, nil
	}}
}
