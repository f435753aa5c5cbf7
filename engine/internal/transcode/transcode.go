// Package transcode applies a variable's codec to pieces of a block, on their way in and out.
package transcode

import (
	"reflect"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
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
	Encode, Decode func(dst, src []byte)
}

// Of checks a codec, and hides its type.
func Of[T any](codec variable.Codec[T]) (*Codec, error) {
	if codec == nil {
		return nil, errs.Invalid("the codec is nil")
	}
	e := codec.Encoding()
	e.Shape = slices.Clone(e.Shape)
	numbers, ok := selection.Size(e.Shape...)
	c := &Codec{
		Encoding: e, GoType: reflect.TypeFor[T](), Stored: min(numbers, variable.MaxEncodedSize+1) * e.Type.Size(), Memory: raw.Size[T](),
		Encode: func(dst, src []byte) { codec.Encode(dst, raw.Slice[T](src)) },
		Decode: func(dst, src []byte) { codec.Decode(raw.Slice[T](dst), src) },
	}
	if !ok || e.Name == "" || min(c.Stored, c.Memory) < 1 || max(c.Stored, c.Memory) > variable.MaxEncodedSize || hasPointers(c.GoType) {
		return nil, errs.Invalid("a codec needs a name, a type of number, and elements of 1 to %d bytes with no pointers, unlike %+v of %v",
			variable.MaxEncodedSize, e, c.GoType)
	}
	return c, nil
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

// Unfold returns a variable and a box with the element's axes behind their own, as they are stored.
func (c *Codec) Unfold(info variable.Info, box selection.Box) (*variable.Info, selection.Box) {
	if info.Shape != nil {
		info.Shape = slices.Concat(info.Shape, c.Shape)
	}
	return &info, selection.Box{Start: slices.Concat(box.Start, make([]int, len(c.Shape))), Count: slices.Concat(box.Count, c.Shape)}
}

// Fold undoes Unfold, if the variable is stored as c stores it.
func (c *Codec) Fold(v *backend.Variable) bool {
	endsInElement := func(extents []int) bool {
		return len(extents) > len(c.Shape) && slices.Equal(extents[len(extents)-len(c.Shape):], c.Shape)
	}
	if v.Type != c.Type || v.Kind.IsValue() || v.Kind != variable.LocalArray && !endsInElement(v.Shape) ||
		v.Kind == variable.JoinedArray && v.JoinedAxis >= len(v.Shape)-len(c.Shape) {
		return false
	}
	for i := range v.Blocks {
		box := v.Blocks[i].Box
		if !endsInElement(box.Count) || slices.ContainsFunc(box.Start[len(box.Count)-len(c.Shape):], func(n int) bool { return n != 0 }) {
			return false
		}
	}
	v.Shape = v.Shape[:max(len(v.Shape)-len(c.Shape), 0)]
	for i := range v.Blocks {
		box := &v.Blocks[i].Box
		axes := len(box.Count) - len(c.Shape)
		box.Start, box.Count = box.Start[:axes], box.Count[:axes]
	}
	return true
}

// Order says where in memory each element of a selection is. A nil Order leaves them in sequence.
type Order func(element int) int

// At returns the place of an element among so many.
func (o Order) At(element, count int) (int, error) {
	at := o(element)
	if at < 0 || at >= count {
		return 0, errs.Invalid("the order puts element %d at %d, which is not one of the %d", element, at, count)
	}
	return at, nil
}

// Check returns nil if each of so many elements has a place of its own.
func (o Order) Check(count int) error {
	if o == nil {
		return nil
	}
	taken := make([]uint64, (count+63)/64)
	for element := range count {
		at, err := o.At(element, count)
		if err != nil {
			return err
		}
		if taken[at/64]>>(at%64)&1 != 0 {
			return errs.Invalid("the order puts element %d at %d, where an earlier one is", element, at)
		}
		taken[at/64] |= 1 << (at % 64)
	}
	return nil
}

// Fetch returns a payload.Fetch of the stored bytes of the count elements that a payload has.
func (c *Codec) Fetch(elements backend.Payload, count int, order Order) func(int, []byte) ([]byte, error) {
	return func(offset int, target []byte) ([]byte, error) {
		scratch := backend.NewScratch()
		defer scratch.Free()
		edge, room := scratch[:variable.MaxEncodedSize], scratch[variable.MaxEncodedSize:]
		for rest := target; len(rest) > 0; {
			first, within := offset/c.Stored, offset%c.Stored
			n := min(len(rest)/c.Stored, len(room)/c.Memory)
			dst := rest[:n*c.Stored]
			if within > 0 || n == 0 { // the piece has only a part of this element
				n, dst = 1, edge[:c.Stored]
			}
			var err error
			if order != nil {
				n, dst = 1, dst[:c.Stored]
				first, err = order.At(first, count)
			}
			var src []byte
			if err == nil {
				src, err = elements.Piece(first*c.Memory, room[:n*c.Memory])
			}
			if err != nil {
				return nil, err
			}
			if c.Encode(dst, src); &dst[0] == &edge[0] {
				dst = dst[:copy(rest, dst[within:])]
			}
			rest, offset = rest[len(dst):], offset+len(dst)
		}
		return target, nil
	}
}
