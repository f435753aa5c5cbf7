package core

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/engine/internal/transcode"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/operator"
)

// Definitions is the variables, operators and attributes of an IO, which its writers store.
type Definitions struct {
	Attributes AttributeSet

	name     string
	order    AxisOrder
	arrays   map[string]*Array
	encoders map[string]compress.Encoder // from AddOperation
	reshapes int                         // how often a shape was set
}

// NewDefinitions returns those of a new IO.
func NewDefinitions(name string) *Definitions {
	return &Definitions{name: name, arrays: map[string]*Array{}, encoders: map[string]compress.Encoder{}}
}

// SetColumnMajor gives the order of the axes of later definitions.
func (d *Definitions) SetColumnMajor(columnMajor bool) { d.order = axisOrderOf(columnMajor) }

// Definition is one part of what a new variable is. It and the functions that make one are documented in package engine.
type Definition struct {
	kind    variable.Kind // 0 for Block, StoredAs and Compressed
	dims    []int
	axis    int
	block   selection.Box
	codec   *transcode.Codec
	encoder compress.Encoder
	err     error
}

// OfKind gives a variable its kind, with the shape or the extents of a block, and the axis of a joined array.
func OfKind(kind variable.Kind, dims []int, axis int) Definition {
	return Definition{kind: kind, dims: dims, axis: axis}
}

// IsLocalArray reports whether d makes a variable a local array.
func IsLocalArray(d Definition) bool { return d.kind == variable.LocalArray }

// Block gives the part of a global array that a Put writes.
func Block(box selection.Box) Definition { return Definition{block: box} }

// StoredAs gives a variable's elements a codec.
func StoredAs[T any](codec variable.Codec[T]) Definition {
	c, err := transcode.Of(codec)
	return Definition{codec: c, err: err}
}

// Compressed gives an array an operator.
func Compressed(op operator.Operator) Definition {
	encoder, err := compress.NewEncoder(op.Name, op.Parameters)
	return Definition{encoder: encoder, err: err}
}

// ElementToDefine is ElementOf, unless the definitions bring a codec.
func ElementToDefine[T any](definitions []Definition) (*Element, error) {
	for _, d := range slices.Backward(definitions) {
		switch {
		case d.err != nil:
			return nil, d.err
		case d.codec == nil:
		case d.codec.GoType != reflect.TypeFor[T]():
			return nil, errs.Invalid("the codec is for %v, not %v", d.codec.GoType, reflect.TypeFor[T]())
		default:
			return codecElement(d.codec), nil
		}
	}
	return ElementOf[T]()
}

// Define makes a, which must stay where it is, a new variable of d.
func (a *Array) Define(d *Definitions, name string, e *Element, definitions []Definition) error {
	*a = Array{
		info:    variable.Info{Name: name, Type: e.stored, Kind: variable.GlobalValue, Layout: e.layout},
		element: e,
		order:   d.order,
		defined: &defined{in: d},
	}
	if err := a.define(definitions); err != nil {
		return errs.OfVariable(name, err)
	}
	if mark := e.mark(); mark != "" {
		if err := d.Attributes.Define(model.TextAttribute(name+model.TypeAttribute, mark)); err != nil {
			return err
		}
	}
	d.arrays[name] = a
	return nil
}

func (a *Array) define(definitions []Definition) error {
	d := a.defined.in
	if err := checkName(a.info.Name); err != nil {
		return err
	}
	if d.arrays[a.info.Name] != nil {
		return errs.Invalid("IO %q has it already; use InquireVariable, or RemoveVariable first", d.name)
	}
	for _, part := range definitions {
		if err := a.take(part); err != nil {
			return err
		}
	}
	isValue := a.info.Kind.IsValue()
	switch {
	case a.chosen != nil && a.info.Kind != variable.GlobalArray:
		return errs.Invalid("Block needs a Shape")
	case a.element.codecs != nil && (isValue || a.storedAxes() > selection.MaxDims):
		return errs.Invalid("a %v has a codec, so it must be an array, of up to %d axes with its own", a.element, selection.MaxDims)
	case a.info.Type == variable.Struct && isValue:
		return errs.Invalid("structs can be arrays, but not values; give it a Shape")
	case a.info.Type == variable.String && !isValue:
		return errs.Invalid("strings can be values, but not arrays")
	case a.chosen != nil:
		if _, err := a.boxToPut(a.chosen); err != nil {
			return err
		}
	}
	if a.defined.encoder != nil {
		if err := a.setEncoder(a.defined.encoder); err != nil {
			return err
		}
	}
	return a.accepts(d.encoders[a.info.Name])
}

func (a *Array) storedAxes() int { return len(a.defined.whole.Count) + a.element.axes() }

func (a *Array) take(d Definition) error {
	switch {
	case d.err != nil:
		return d.err
	case d.codec != nil && a.element.codecs == nil:
		return errs.Invalid("StoredAs needs a variable from DefineVariable")
	case d.codec != nil:
	case d.encoder != nil:
		a.defined.encoder = d.encoder
	case d.kind == 0:
		a.SetSelection(d.block)
	case a.info.Kind != variable.GlobalValue:
		return errs.Invalid("it cannot be both a %v and a %v", a.info.Kind, d.kind)
	case d.kind > variable.JoinedArray:
		return errs.Invalid("%v is no kind of variable", d.kind)
	default:
		return a.takeKind(d)
	}
	return nil
}

func (a *Array) takeKind(d Definition) error {
	a.info.Kind = d.kind
	if d.kind.IsValue() {
		return nil
	}
	if err := checkShape(d.dims); err != nil {
		return err
	}
	switch {
	case d.kind == variable.GlobalArray:
		a.setShape(d.dims)
	case d.kind == variable.LocalArray:
		a.defined.whole = a.order.Box(selection.All(d.dims...))
	case d.axis < 0 || d.axis >= len(d.dims):
		return errs.Invalid("it has no axis %d to be joined along", d.axis)
	default:
		a.setShape(d.dims)
		a.info.JoinedAxis = a.order.axis(d.axis, len(d.dims))
	}
	return nil
}

// Has reports whether a variable is defined.
func (d *Definitions) Has(name string) bool { return d.arrays[name] != nil }

// Remove forgets a variable, and reports whether there was one.
func (d *Definitions) Remove(name string) bool {
	a := d.arrays[name]
	if a != nil {
		a.defined.removed = true
		delete(d.arrays, name)
	}
	return a != nil
}

// Variables describes the variables, by name.
func (d *Definitions) Variables() []variable.Info {
	infos := make([]variable.Info, 0, len(d.arrays))
	for _, name := range slices.Sorted(maps.Keys(d.arrays)) {
		infos = append(infos, d.arrays[name].order.Info(d.arrays[name].info))
	}
	return infos
}

// Attribute returns one of the attributes. It must not be changed.
func (d *Definitions) Attribute(name string, selectors []Selector) (variable.Attribute, error) {
	a, found := d.Attributes.Get(name)
	err := new(choice).pass("InquireAttribute of an IO", selectors, 0, d.order)
	if err == nil && !found {
		err = errs.New(errs.ErrNotFound, "not defined in IO %q", d.name)
	}
	return a, errs.OfAttribute(name, err)
}

// maxName is the longest name of a variable or attribute, in bytes.
const maxName = 4096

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
