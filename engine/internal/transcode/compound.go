package transcode

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// numbersIn returns the type of the numbers that make a Go type, and its extents if it is an array of them.
func numbersIn(t reflect.Type) (_ variable.Type, shape []int, ok bool) {
	for {
		number, ok := variable.TypeFor(t)
		if ok || t.Kind() != reflect.Array {
			return number, shape, ok && number != variable.String && t.Kind() != reflect.Bool
		}
		shape = append(shape, t.Len())
		t = t.Elem()
	}
}

// OfArray returns the codec of a Go array of numbers, such as [3]float64, whose axes are stored behind the variable's.
func OfArray(t reflect.Type) (*Codec, error) {
	number, shape, ok := numbersIn(t)
	if !ok {
		return nil, errs.Invalid("paso cannot store the type %v: an array's elements must be numbers", t)
	}
	name := ""
	for _, extent := range shape {
		name += fmt.Sprintf("[%d]", extent)
	}
	c := &Codec{
		Encoding:   variable.Encoding{Name: name + number.String(), Type: number, Shape: shape},
		GoType:     t,
		OnlyCopies: true,
		Encode:     func(dst, src []byte) { copy(dst, src) },
		Decode: func(dst, src []byte) error {
			copy(dst, src)
			return nil
		},
	}
	return c, c.measure()
}

// LayoutOf describes a Go struct of numbers. The fields of a struct within it are named "outer.inner".
// A field's tag `paso:"name"` gives it another name.
func LayoutOf(t reflect.Type) (*variable.Layout, error) {
	layout := &variable.Layout{Name: cmp.Or(t.Name(), "struct"), Size: int(t.Size())}
	if err := addFields(layout, t, "", 0); err != nil {
		return nil, err
	}
	if len(layout.Fields) == 0 {
		return nil, errs.Invalid("paso cannot store the type %v, which has no fields", t)
	}
	return layout, nil
}

func addFields(layout *variable.Layout, t reflect.Type, prefix string, offset int) error {
	for f := range t.Fields() {
		name := prefix + cmp.Or(f.Tag.Get("paso"), f.Name)
		number, _, isNumbers := numbersIn(f.Type)
		switch {
		case f.Type.Size() == 0, f.Name == "_" && !hasPointers(f.Type): // padding
		case f.Type.Kind() == reflect.Struct:
			if err := addFields(layout, f.Type, name+".", offset+int(f.Offset)); err != nil {
				return err
			}
		case !isNumbers:
			return errs.Invalid("paso cannot store the type %s: its field %s is a %v, not a number or an array of numbers", layout.Name, name, f.Type)
		case slices.ContainsFunc(layout.Fields, func(other variable.Field) bool { return other.Name == name }):
			return errs.Invalid("paso cannot store the type %s: it has two fields named %s", layout.Name, name)
		default:
			count := int(f.Type.Size()) / number.Size()
			layout.Fields = append(layout.Fields, variable.Field{Name: name, Type: number, Offset: offset + int(f.Offset), Count: count})
		}
	}
	return nil
}

// BetweenStructs returns the codec that reads the wanted fields out of a stored
// struct, by their names in any letter case. It is nil if both have the same bytes.
func BetweenStructs(stored, wanted *variable.Layout) (*Codec, error) {
	type move struct{ from, to, size int }
	var moves []move
	isSame := stored.Size == wanted.Size
	for _, f := range wanted.Fields {
		from, err := findField(stored, f)
		if err != nil {
			return nil, err
		}
		isSame = isSame && from.Offset == f.Offset
		moves = append(moves, move{from.Offset, f.Offset, f.Count * f.Type.Size()})
	}
	switch {
	case isSame:
		return nil, nil
	case max(stored.Size, wanted.Size) > variable.MaxEncodedSize:
		return nil, errs.Unsupported("a struct of more than %d bytes can only be read as it is stored", variable.MaxEncodedSize)
	}
	return &Codec{Stored: stored.Size, Memory: wanted.Size, Decode: func(dst, src []byte) error {
		for ; len(src) > 0; dst, src = dst[wanted.Size:], src[stored.Size:] {
			for _, m := range moves {
				copy(dst[m.to:][:m.size], src[m.from:])
			}
		}
		return nil
	}}, nil
}

func findField(stored *variable.Layout, wanted variable.Field) (variable.Field, error) {
	var found []variable.Field
	for _, f := range stored.Fields {
		if f.Name == wanted.Name {
			found = []variable.Field{f}
			break
		}
		if strings.EqualFold(f.Name, wanted.Name) {
			found = append(found, f)
		}
	}
	if len(found) != 1 {
		return wanted, errs.Invalid("its struct %.60q has no field %s", stored.Name, wanted.Name)
	}
	f := found[0]
	if f.Type != wanted.Type || f.Count != wanted.Count {
		return f, errs.Invalid("its field %s is %d of %v, not %d of %v", wanted.Name, f.Count, f.Type, wanted.Count, wanted.Type)
	}
	return f, nil
}
