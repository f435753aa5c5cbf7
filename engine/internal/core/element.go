package core

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"
	"sync"

	"github.com/paso/paso/engine/internal/catalog"
	"github.com/paso/paso/engine/internal/transcode"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// Element says what the caller's elements are, and so how they are stored. It never changes.
type Element struct {
	// stored is 0 for a caller that takes the bytes of whatever is stored.
	stored variable.Type
	// size is that of an element of the caller's slices: 1 for those of bytes, and for a string.
	size   int
	layout *variable.Layout
	// codecs are those that may store it. A writer uses the first.
	codecs []*transcode.Codec
	isBool bool
	// converts is set for a reader that takes any type of number as this one.
	converts bool
}

// Untyped is the element of a caller that takes bytes as they are stored.
var Untyped = &Element{size: 1}

var (
	boolElement = &Element{stored: variable.Uint8, size: 1, isBool: true}
	// plainElements has those of the types that are stored as they are.
	plainElements = func() (elements [variable.Struct]Element) {
		for t := variable.Int8; t < variable.Struct; t++ {
			elements[t] = Element{stored: t, size: max(t.Size(), 1)}
		}
		return elements
	}()
	// compoundElements has those of Go's arrays and structs, by their reflect.Type.
	compoundElements sync.Map
)

// ElementOf returns the element of a Go type: by its registered codecs if it has any.
func ElementOf[T any]() (*Element, error) {
	var codecs []*transcode.Codec
	for _, codec := range variable.CodecsOf[T]() {
		c, err := transcode.Of(codec)
		if err != nil {
			return nil, err
		}
		codecs = append(codecs, c)
	}
	if codecs != nil {
		return codecElement(codecs...), nil
	}
	return elementFor(reflect.TypeFor[T]())
}

func codecElement(codecs ...*transcode.Codec) *Element {
	return &Element{stored: codecs[0].Type, size: codecs[0].Memory, codecs: codecs}
}

func elementFor(t reflect.Type) (*Element, error) {
	stored, isPlain := variable.TypeFor(t)
	switch {
	case t.Kind() == reflect.Bool:
		return boolElement, nil
	case isPlain:
		return &plainElements[stored], nil
	}
	if known, ok := compoundElements.Load(t); ok {
		return known.(*Element), nil
	}
	e, err := compoundElement(t)
	if err == nil {
		compoundElements.Store(t, e)
	}
	return e, err
}

func compoundElement(t reflect.Type) (*Element, error) {
	switch t.Kind() {
	case reflect.Array:
		codec, err := transcode.OfArray(t)
		if err != nil {
			return nil, err
		}
		return codecElement(codec), nil
	case reflect.Struct:
		layout, err := transcode.LayoutOf(t)
		if err != nil {
			return nil, err
		}
		return &Element{stored: variable.Struct, size: layout.Size, layout: layout}, nil
	}
	return nil, errs.Invalid("paso cannot store the type %v", t)
}

// ElementFor returns the element that a description calls for.
func ElementFor(info *variable.Info) (*Element, error) {
	switch {
	case !info.Type.IsValid():
		return nil, errs.Invalid("%v is no type", info.Type)
	case (info.Type == variable.Struct) != (info.Layout != nil):
		return nil, errs.Invalid("a variable has a Layout if, and only if, its type is struct")
	case info.Type != variable.Struct:
		return &plainElements[info.Type], nil
	}
	layout := RowMajor.Info(*info).Layout
	return &Element{stored: variable.Struct, size: layout.Size, layout: layout}, checkLayout(layout)
}

func checkLayout(layout *variable.Layout) error {
	if checkName(layout.Name) != nil || len(layout.Fields) == 0 {
		return errs.Invalid("a struct needs a name and fields")
	}
	for _, f := range layout.Fields {
		if checkName(f.Name) != nil || f.Type.Size() == 0 || f.Offset < 0 || f.Count < 1 || f.Count > (layout.Size-f.Offset)/f.Type.Size() {
			return errs.Invalid("field %.80q needs a name, and numbers that lie inside the struct's %d bytes", f.Name, layout.Size)
		}
	}
	return nil
}

// Converting returns the element of a reader that takes numbers of any type as those of type t.
func Converting(t variable.Type) (*Element, error) {
	if t.Size() == 0 {
		return nil, errs.Invalid("only numbers can be converted, and only to a type of number")
	}
	return &Element{stored: t, size: t.Size(), converts: true}, nil
}

// IsCompound reports whether it is a struct, or has a codec.
func (e *Element) IsCompound() bool { return e.codecs != nil || e.layout != nil }

// Ordered returns the type of elements that are integers or real numbers, read as they are stored.
func (e *Element) Ordered() (variable.Type, bool) {
	return e.stored, e.stored.IsOrdered() && e.codecs == nil && !e.converts
}

// mark is what the attribute model.TypeAttribute says of such elements, if anything.
func (e *Element) mark() string {
	switch {
	case e.isBool:
		return "bool"
	case e.codecs != nil:
		return e.codecs[0].Name
	}
	return ""
}

func (e *Element) String() string { return cmp.Or(e.mark(), e.stored.String()) }

// writeCodec returns the codec that a writer uses, or nil.
func (e *Element) writeCodec() *transcode.Codec {
	if e.codecs == nil {
		return nil
	}
	return e.codecs[0]
}

// axes returns how many axes a writer stores behind the variable's own.
func (e *Element) axes() int {
	if e.codecs == nil {
		return 0
	}
	return len(e.codecs[0].Shape)
}

// checkMark compares the element with what a writer called its own. Numbers of
// the right shape from a writer that did not say are good for a codec.
func (e *Element) checkMark(mark string, stored variable.Type) error {
	isNamed := func(c *transcode.Codec) bool { return c.Name == mark || c.OnlyCopies }
	if mark == e.mark() || mark == "" && !e.isBool || slices.ContainsFunc(e.codecs, isNamed) {
		return nil
	}
	return errs.Invalid("it has type %.60s, not %v", cmp.Or(mark, stored.String()), e)
}

// needsMark reports whether only the mark can tell the codecs apart: those of different names may store one shape.
func (e *Element) needsMark() bool {
	return slices.ContainsFunc(e.codecs, func(c *transcode.Codec) bool { return c.Name != e.codecs[0].Name })
}

// isStoredAs reports whether a variable has elements of type t. BP5 keeps no
// difference between a char value and an int8 one.
func isStoredAs(stored *variable.Info, t variable.Type) bool {
	return stored.Type == t || t == variable.Char && stored.Type == variable.Int8 && stored.Kind.IsValue()
}

// codecFor returns what turns a variable's elements into e, which is nil if they are the same.
func (e *Element) codecFor(v *catalog.Variable, mark string) (*transcode.Codec, error) {
	switch {
	case e.stored == 0:
		return nil, nil
	case e.codecs != nil:
		for _, c := range e.codecs {
			if (mark == "" || mark == c.Name) && isMadeOf(v, &c.Encoding) {
				return c, nil
			}
		}
		return nil, errs.Invalid("it is a %v of %v and shape %v, whose blocks are not made of whole %v elements", v.Kind, v.Type, v.Shape, e)
	case e.converts:
		return e.converterFrom(&v.Info)
	case !isStoredAs(&v.Info, e.stored):
		return nil, errs.Invalid("it has type %v, not %v", v.Type, e)
	case e.isBool:
		return transcode.Bools, nil
	case e.layout != nil:
		return transcode.BetweenStructs(v.Layout, e.layout)
	}
	return nil, nil
}

func (e *Element) converterFrom(stored *variable.Info) (*transcode.Codec, error) {
	if isStoredAs(stored, e.stored) {
		return nil, nil
	}
	return transcode.BetweenNumbers(stored.Type, e.stored)
}

// isMadeOf reports whether the last axes of each of a variable's blocks make whole elements of an encoding.
func isMadeOf(v *catalog.Variable, e *variable.Encoding) bool {
	endsInElement := func(extents []int) bool {
		return len(extents) > len(e.Shape) && slices.Equal(extents[len(extents)-len(e.Shape):], e.Shape)
	}
	switch {
	case v.Type != e.Type || v.Kind.IsValue():
		return false
	case v.Kind != variable.LocalArray && !endsInElement(v.Shape):
		return false
	case v.Kind == variable.JoinedArray && v.JoinedAxis >= len(v.Shape)-len(e.Shape):
		return false
	}
	return v.Len() == 0 || endsInElement(v.Boxes.At(0).Count) && v.WholeAxes() >= len(e.Shape)
}

// fillBytes returns one filled cell of a variable. An untyped caller may give a byte to repeat.
func (e *Element) fillBytes(fill *fillValue, stored *variable.Info) ([]byte, error) {
	t := fill.plain
	switch {
	case e.codecs != nil:
		if fill.goType != e.codecs[0].GoType {
			return nil, errs.Invalid("the fill value is not a %v", e.codecs[0].GoType)
		}
	case e.layout != nil:
		if other, _ := elementFor(fill.goType); other == nil || other.layout == nil || !reflect.DeepEqual(other.layout, e.layout) {
			return nil, errs.Invalid("the fill value is not a %v", e.layout.Name)
		}
	case e.stored == 0 && t == variable.Uint8:
		return bytes.Repeat(fill.bytes, stored.ElementSize()), nil
	case e.converts && t != e.stored, t == 0, !e.converts && !isStoredAs(stored, t):
		return nil, errs.Invalid("the fill value has type %v, not %v", fill.goType, cmp.Or(e.stored, stored.Type))
	case e.isBool:
		return []byte{min(fill.bytes[0], 1)}, nil
	}
	return fill.bytes, nil
}
