package engine

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/transcode"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// maxName is the longest name of a variable or attribute, in bytes.
const maxName = 4096

// goTypeAttribute tells a bool from a uint8, and says what the numbers of a codec make.
const goTypeAttribute = backend.TypeAttribute

// Definition says what kind of variable [DefineVariable] makes. With none it
// makes a global value: one number or string a step. DefineVariable copies the
// slices that it refers to.
type Definition struct {
	kind    variable.Kind // 0 for Block, StoredAs and Compressed
	dims    []int
	axis    int
	block   selection.Box
	codec   *transcode.Codec
	encoder compress.Encoder
	err     error
}

func (d Definition) isBlock() bool { return d.kind == 0 && d.codec == nil && d.encoder == nil }

// Shape makes a global array. A Put writes all of it, unless [Block] says otherwise.
func Shape(extents ...int) Definition { return Definition{kind: variable.GlobalArray, dims: extents} }

// Block gives the part of a global array that a Put writes.
func Block(box selection.Box) Definition { return Definition{block: box} }

// LocalArray makes an array with no global shape, whose blocks have the given extents.
// With one axis, each Put takes its count from the length of its slice instead.
func LocalArray(count ...int) Definition { return Definition{kind: variable.LocalArray, dims: count} }

// JoinedArray makes an array whose blocks, of the given extents, are stacked
// along one axis in the order of ranks and Puts. It suits lists of particles:
// each Put takes its count along that axis from the length of its slice.
func JoinedArray(axis int, count ...int) Definition {
	return Definition{kind: variable.JoinedArray, dims: count, axis: axis}
}

// LocalValue makes a value that each rank has its own of. Readers see a 1-D array indexed by rank.
func LocalValue() Definition { return Definition{kind: variable.LocalValue} }

// DefineVariable declares a variable for the writers that io opens. T is any
// type that has a [variable.Codec], or that [variable.TypeOf] knows; strings can only be values.
func DefineVariable[T any](io *IO, name string, definitions ...Definition) (*Variable[T], error) {
	element, err := elementToDefine[T](definitions)
	if err != nil {
		return nil, ofVariable(name, err)
	}
	v := &Variable[T]{handle{info: variable.Info{Name: name, Type: element.stored}, element: element}}
	if err := io.define(v, definitions); err != nil {
		return nil, ofVariable(name, err)
	}
	if mark := element.typeName(); mark != "" {
		if err := DefineAttribute(io, name+goTypeAttribute, mark); err != nil {
			io.RemoveVariable(name)
			return nil, err
		}
	}
	return v, nil
}

// defined is a *Variable of any type.
type defined interface{ untyped() *handle }

func (v *handle) untyped() *handle { return v }

func (io *IO) define(typed defined, definitions []Definition) error {
	v := typed.untyped()
	if err := checkName(v.info.Name); err != nil {
		return err
	}
	if io.variables[v.info.Name] != nil {
		return errs.Invalid("IO %q has it already; use InquireVariable, or RemoveVariable first", io.name)
	}
	v.io, v.order, v.info.Kind = io, order(io.settings.ColumnMajor), variable.GlobalValue
	for _, d := range definitions {
		if err := v.take(d); err != nil {
			return err
		}
	}
	switch {
	case slices.ContainsFunc(definitions, Definition.isBlock) && v.info.Kind != variable.GlobalArray:
		return errs.Invalid("Block needs a Shape")
	case v.element.codecs != nil && (v.info.Kind.IsValue() || len(v.whole.Count)+v.element.axes() > selection.MaxDims):
		return errs.Invalid("a %v has a codec, so it must be an array, of up to %d axes with its own", v.element, selection.MaxDims)
	case v.info.Type == variable.String && !v.info.Kind.IsValue():
		return errs.Invalid("strings can be values, but not arrays")
	}
	if _, err := v.blockToPut(new(v.choose(nil))); err != nil {
		return err
	}
	if v.encoder != nil {
		if err := v.setEncoder(v.encoder); err != nil {
			return err
		}
	}
	if err := v.accepts(io.encoders[v.info.Name]); err != nil {
		return err
	}
	io.variables[v.info.Name] = typed
	io.settings.Config.Define(io.name, v.info.Name)
	return nil
}

func (v *handle) take(d Definition) error {
	switch {
	case d.isBlock():
		v.SetSelection(d.block)
		return nil
	case d.kind == 0:
		if d.encoder != nil {
			v.encoder = d.encoder
		}
		return nil
	case v.info.Kind != variable.GlobalValue:
		return errs.Invalid("it cannot be both a %v and a %v", v.info.Kind, d.kind)
	case d.kind == variable.LocalValue:
		v.info.Kind = d.kind
		return nil
	}
	v.info.Kind = d.kind
	if err := checkShape(d.dims); err != nil {
		return err
	}
	if d.kind == variable.GlobalArray {
		v.setShape(d.dims)
		return nil
	}
	if d.axis < 0 || d.axis >= len(d.dims) {
		return errs.Invalid("it has no axis %d to be joined along", d.axis)
	}
	v.whole = v.order.box(selection.All(d.dims...))
	if d.kind == variable.JoinedArray {
		v.info.Shape, v.info.JoinedAxis = v.whole.Count, v.order.axis(d.axis, len(d.dims))
	}
	return nil
}

func checkName(name string) error {
	switch {
	case name == "":
		return errs.Invalid("the name is empty")
	case len(name) > maxName:
		return errs.Invalid("the name has %d bytes; the limit is %d", len(name), maxName)
	}
	return checkText(name)
}

func checkText(text string) error {
	if strings.ContainsRune(text, 0) {
		return errs.Invalid("names and strings cannot hold a NUL byte")
	}
	return nil
}

func checkShape(shape []int) error {
	if len(shape) == 0 || len(shape) > selection.MaxDims {
		return errs.Invalid("an array has 1 to %d axes, not %d", selection.MaxDims, len(shape))
	}
	if _, ok := selection.Size(shape...); !ok {
		return errs.Invalid("shape %v has a negative extent, or more cells than an int can count", shape)
	}
	return nil
}

// RemoveVariable forgets a definition, which frees its name, and reports whether
// there was one. What was put stays, and so do its attributes.
func (io *IO) RemoveVariable(name string) bool {
	v := io.variables[name]
	if v != nil {
		v.untyped().removed = true
		delete(io.variables, name)
	}
	return v != nil
}

// element is how a Go type is stored.
type element struct {
	stored  variable.Type
	boolean bool
	// codecs are those that may store it. A writer uses the first.
	codecs []*transcode.Codec
}

func elementOf[T any]() (element, error) {
	stored, ok := variable.TypeOf[T]()
	if !ok {
		return element{}, errs.Invalid("paso cannot store the type %v", reflect.TypeFor[T]())
	}
	return element{stored: stored, boolean: stored == variable.Uint8 && reflect.TypeFor[T]().Kind() == reflect.Bool}, nil
}

func (e element) String() string {
	return cmp.Or(e.typeName(), e.stored.String())
}
