package engine

import (
	"context"
	"reflect"
	"slices"

	"github.com/paso/paso/engine/internal/transcode"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/raw"
	"github.com/paso/paso/variable"
)

// DefineAttribute sets an attribute to one value. Name a variable's attribute
// "variable/attribute". Each writer of io stores it with the next step that it
// ends, and it holds from that step on. Defining it again changes its value,
// but not its type, which is also the same on all ranks and after an Append. A bool is stored as a uint8.
//
// Only a step can carry an attribute, so Close reports one that was defined after
// the writer's last EndStep. The exception is a new dataset with attributes and no
// BeginStep, to which Close gives one step, unless its mode is Replace.
func DefineAttribute[T any](io *IO, name string, value T) error {
	return defineAttribute(io, variable.Attribute{Name: name}, []T{value})
}

// DefineAttributeArray is [DefineAttribute] for a list of values, which may be empty.
func DefineAttributeArray[T any](io *IO, name string, values []T) error {
	return defineAttribute(io, variable.Attribute{Name: name, IsArray: true}, values)
}

func defineAttribute[T any](io *IO, a variable.Attribute, values []T) (err error) {
	a.Type, err = attributeType[T](a.Name)
	switch {
	case err != nil:
		return err
	case a.Type == variable.String:
		a.Strings = append(a.Strings, raw.Strings(values)...)
	default:
		a.Data = append(a.Data, raw.Bytes(values)...)
	}
	return io.definitions.Attributes.Define(a)
}

// SetAttribute is [DefineAttribute] for a type that is known only at run time. It copies the contents.
func (io *IO) SetAttribute(a variable.Attribute) error {
	return io.definitions.Attributes.Define(cloneAttribute(a))
}

// EndStepWith is a writer's [Engine.EndStep] with attributes that belong to the step. If that is discarded,
// also by another rank, they are not set. One that [IO.SetAttribute] would refuse discards the step.
func (e *Engine) EndStepWith(ctx context.Context, attributes ...variable.Attribute) error {
	if err := e.checkWriter("EndStepWith"); err != nil {
		return err
	}
	own := make([]variable.Attribute, len(attributes))
	for i, a := range attributes {
		own[i] = cloneAttribute(a)
	}
	return e.named(e.writer.EndStepWith(ctx, own))
}

func cloneAttribute(a variable.Attribute) variable.Attribute {
	return variable.Attribute{
		Name:    a.Name,
		Type:    a.Type,
		IsArray: a.IsArray,
		Data:    slices.Clone(a.Data),
		Strings: slices.Clone(a.Strings),
	}
}

func attributeType[T any](name string) (variable.Type, error) {
	t, ok := variable.TypeOf[T]()
	if ok {
		return t, nil
	}
	advice := ""
	if kind := reflect.TypeFor[T]().Kind(); kind == reflect.Slice || kind == reflect.Array {
		advice = "; use DefineAttributeArray or InquireAttributeArray"
	}
	return t, errs.OfAttribute(name, errs.Invalid("paso cannot store the type %v%s", reflect.TypeFor[T](), advice))
}

// InquireAttribute returns an attribute that has one element of type T. A reader
// gives its value in the step that [AtStep] selects, else in the open step or,
// in mode ReadRandomAccess, in the last. If there is none, the error is [ErrNotFound].
func InquireAttribute[T any](scope Scope, name string, selectors ...Selector) (value T, err error) {
	values, err := InquireAttributeArray[T](scope, name, selectors...)
	switch {
	case err != nil:
		return value, err
	case len(values) != 1:
		return value, errs.OfAttribute(name, errs.Invalid("it has %d elements; use InquireAttributeArray", len(values)))
	}
	return values[0], nil
}

// InquireAttributeArray is [InquireAttribute] for any number of elements.
func InquireAttributeArray[T any](scope Scope, name string, selectors ...Selector) ([]T, error) {
	t, err := attributeType[T](name)
	if err != nil {
		return nil, err
	}
	a, err := scope.attribute(name, selectors)
	if err != nil {
		return nil, err
	}
	values := make([]T, a.Len())
	switch {
	case a.Type != t:
		return nil, errs.OfAttribute(name, errs.Invalid("it has type %v, not %v", a.Type, t))
	case t == variable.String:
		copy(raw.Strings(values), a.Strings)
	case reflect.TypeFor[T]().Kind() == reflect.Bool:
		err = transcode.Bools.Decode(raw.Bytes(values), a.Data)
	default:
		copy(raw.Bytes(values), a.Data)
	}
	return values, err
}

// Attributes lists a reader's attributes by name, with the values that
// [InquireAttribute] would give. With [ErrDamaged], it returns what the intact
// steps say of them.
func (e *Engine) Attributes(selectors ...Selector) ([]variable.Attribute, error) {
	return e.AttributesSince(0, selectors...)
}

// AttributesSince is [Engine.Attributes] for only those that were defined or
// changed in step first or later. Its time does not grow with the others, so it
// suits a loop over steps that each add some.
func (e *Engine) AttributesSince(first int, selectors ...Selector) ([]variable.Attribute, error) {
	if err := e.checkReader("Attributes"); err != nil {
		return nil, err
	}
	attributes, err := e.reader.Attributes(e.context(), first, selectors)
	return attributes, e.named(err)
}

func (e *Engine) attribute(name string, selectors []Selector) (variable.Attribute, error) {
	if err := e.checkReader("InquireAttribute"); err != nil {
		return variable.Attribute{}, err
	}
	a, err := e.reader.Attribute(e.context(), name, selectors)
	return a, e.named(err)
}

func (io *IO) attribute(name string, selectors []Selector) (variable.Attribute, error) {
	return io.definitions.Attribute(name, selectors)
}
