// Package model says what a variable is, in no format's terms, and holds the one
// rule of what may change about a variable or attribute within a dataset.
package model

import (
	"fmt"

	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/variable"
)

// Definition is what cannot change about a variable within a dataset: ADIOS2
// reads all its steps and ranks by one of them. The zero Definition is that of no variable.
type Definition struct {
	Type       variable.Type
	Kind       variable.Kind
	Axes       uint8
	JoinedAxis uint8
	Form
	// Struct spells out the layout of elements of type Struct.
	Struct string
}

// Form is how an array's blocks are stored. It is a matter of settings, and does not change what the cells mean.
type Form struct {
	Operator   bool
	Statistics bool
}

// DefinitionOf returns the definition of a variable that has a block of so many axes, in the given form.
func DefinitionOf(info *variable.Info, axes int, form Form) Definition {
	d := Definition{Type: info.Type, Kind: info.Kind}
	if d.Kind.IsValue() {
		if d.Type == variable.Char {
			d.Type = variable.Int8 // as a char value is stored
		}
		return d
	}
	d.Axes = uint8(axes)
	d.Form = form
	if d.Kind == variable.JoinedArray {
		d.JoinedAxis = uint8(info.JoinedAxis)
	}
	if info.Layout != nil {
		d.Struct = fmt.Sprint(*info.Layout)
	}
	return d
}

func (d Definition) String() string {
	text := fmt.Sprintf("a %v of %v", d.Kind, d.Type)
	if d.Struct != "" {
		text += fmt.Sprintf(" %.200s", d.Struct)
	}
	if d.Kind.IsValue() {
		return text
	}
	text += fmt.Sprintf(" with %d axes", d.Axes)
	if d.Kind == variable.JoinedArray {
		text += fmt.Sprintf(", joined along row-major axis %d", d.JoinedAxis)
	}
	return fmt.Sprintf("%s (%v)", text, d.Form)
}

func (f Form) String() string {
	operator := "no operator"
	if f.Operator {
		operator = "an operator"
	}
	if f.Statistics {
		return "statistics and " + operator
	}
	return "no statistics and " + operator
}

// Encode writes d for another rank.
func (d Definition) Encode(w *wire.Writer) {
	w.Int(int(d.Type))
	w.Int(int(d.Kind))
	w.Int(int(d.Axes))
	w.Int(int(d.JoinedAxis))
	w.Bool(d.Operator)
	w.Bool(d.Statistics)
	w.String(d.Struct)
}

// DecodeDefinition undoes Encode.
func DecodeDefinition(r *wire.Reader) Definition {
	return Definition{
		Type:       variable.Type(r.Int()),
		Kind:       variable.Kind(r.Int()),
		Axes:       uint8(r.Int()),
		JoinedAxis: uint8(r.Int()),
		Form:       Form{Operator: r.Bool(), Statistics: r.Bool()},
		Struct:     r.Text(),
	}
}
