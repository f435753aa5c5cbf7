package engine

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/paso/paso/engine/internal/plan"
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
	return defineAttribute(io, name, []T{value}, false)
}

// DefineAttributeArray is [DefineAttribute] for a list of one or more values.
func DefineAttributeArray[T any](io *IO, name string, values []T) error {
	return defineAttribute(io, name, values, true)
}

func defineAttribute[T any](io *IO, name string, values []T, isArray bool) error {
	element, err := elementOf[T]()
	if err != nil {
		if reflect.TypeFor[T]().Kind() == reflect.Slice {
			err = fmt.Errorf("%w; use DefineAttributeArray", err)
		}
		return ofAttribute(name, err)
	}
	a := variable.Attribute{Name: name, Type: element.stored, IsArray: isArray}
	if a.Type == variable.String {
		a.Strings = slices.Clone(raw.Strings(values))
	} else {
		a.Data = slices.Clone(raw.Bytes(values))
	}
	return ofAttribute(name, io.attributes.define(a))
}

// InquireAttribute returns an attribute that has one element of type T. A reader
// gives its value in the step that [AtStep] selects, else in the open step or,
// in mode ReadRandomAccess, in the last. If there is none, the error is [ErrNotFound].
func InquireAttribute[T any](scope Scope, name string, selectors ...Selector) (value T, err error) {
	values, err := InquireAttributeArray[T](scope, name, selectors...)
	if err == nil && len(values) != 1 {
		err = ofAttribute(name, errs.Invalid("it has %d elements; use InquireAttributeArray", len(values)))
	}
	if err != nil {
		return value, err
	}
	return values[0], nil
}

// InquireAttributeArray is [InquireAttribute] for any number of elements.
func InquireAttributeArray[T any](scope Scope, name string, selectors ...Selector) ([]T, error) {
	element, err := elementOf[T]()
	if err != nil {
		return nil, ofAttribute(name, err)
	}
	a, err := scope.attribute(name, selectors)
	if err != nil {
		return nil, err
	}
	if a.Type != element.stored {
		return nil, ofAttribute(name, errs.Invalid("it has type %v, not %v", a.Type, element))
	}
	values := make([]T, a.Len())
	if a.Type == variable.String {
		copy(raw.Strings(values), a.Strings)
		return values, nil
	}
	if copy(raw.Bytes(values), a.Data); element.boolean {
		plan.MakeBools(raw.Bytes(values))
	}
	return values, nil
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
	n, err := e.attributeStep(selectors)
	if err != nil {
		return nil, err
	}
	attributes, err := e.reader.attributesAt(first, n)
	return attributes, e.fail(err)
}

func (e *Engine) attribute(name string, selectors []Selector) (variable.Attribute, error) {
	n, err := e.attributeStep(selectors)
	if err != nil {
		return variable.Attribute{}, err
	}
	a, err := e.reader.attributeAt(name, n)
	return a, e.fail(ofAttribute(name, err))
}

func (e *Engine) attributeStep(selectors []Selector) (int, error) {
	if err := e.reading("a look at attributes"); err != nil {
		return 0, err
	}
	first, count, err := e.reader.stepsToList(selectors)
	return first + count - 1, e.fail(err)
}

func (io *IO) attribute(name string, selectors []Selector) (variable.Attribute, error) {
	if err := refuseOthers("An attribute of an IO", selectors); err != nil {
		return variable.Attribute{}, ofAttribute(name, err)
	}
	if entry := io.attributes.byName[name]; entry != nil {
		return entry.Value.(versioned).Attribute, nil
	}
	return variable.Attribute{}, ofAttribute(name, errs.New(ErrNotFound, "not defined in IO %q", io.name))
}

func ofAttribute(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("attribute %q: %w", shortened(name), err)
}
