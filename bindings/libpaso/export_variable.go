//go:build linux

package main

// #include "failure.h"
import "C"

import (
	"fmt"
	"unsafe"

	"github.com/paso/paso/variable/operator"
)

// withDataset is the whole of an export that shares a dataset.
func withDataset(h C.paso_dataset, call func(*dataset) error) (failure *C.paso_failure) {
	defer catch(&failure)
	d, err := shareDataset(handle(h))
	if err != nil {
		return failureOf(err)
	}
	defer d.unshare()
	return failureOf(call(d))
}

// withArray is the whole of an export that takes a variable.
func withArray(h C.paso_variable, call func(*array) error) (failure *C.paso_failure) {
	defer catch(&failure)
	a, err := shareArray(handle(h))
	if err != nil {
		return failureOf(err)
	}
	defer a.dataset.unshare()
	return failureOf(call(a))
}

//export paso_go_define
func paso_go_define(writer C.paso_dataset, c *C.paso_variable_info, defined *C.paso_variable) *C.paso_failure {
	return withDataset(writer, func(d *dataset) error {
		if c == nil || defined == nil {
			return d.named(isNull("the variable's description, or the place for its handle,"))
		}
		*defined = 0
		if err := d.needWriter("paso_define"); err != nil {
			return err
		}
		info, err := infoAt(c)
		if err != nil {
			return d.named(fmt.Errorf("variable %q: %w", info.Name, err))
		}
		h, err := d.define(info)
		*defined = C.paso_variable(h)
		return err
	})
}

//export paso_go_undefine
func paso_go_undefine(h C.paso_variable) *C.paso_failure { return withArray(h, (*array).undefine) }

//export paso_go_set_shape
func paso_go_set_shape(h C.paso_variable, axes C.size_t, shape *C.size_t) *C.paso_failure {
	return withArray(h, func(a *array) error {
		if err := a.dataset.needWriter("paso_set_shape"); err != nil {
			return err
		}
		if err := checkAxes(axes); err != nil {
			return a.named(err)
		}
		if shape == nil {
			return a.named(isNull("the shape"))
		}
		return a.setShape(intsAt(shape, axes))
	})
}

//export paso_go_compress
func paso_go_compress(h C.paso_variable, operatorName *C.char, first *C.paso_parameter, count C.size_t) *C.paso_failure {
	return withArray(h, func(a *array) error {
		if err := a.dataset.needWriter("paso_compress"); err != nil {
			return err
		}
		name, err := textAt("the operator's name", operatorName)
		if err != nil {
			return a.named(err)
		}
		parameters, err := parametersAt(first, count)
		if err != nil {
			return a.named(err)
		}
		op := operator.Operator{Name: name}
		for _, p := range parameters {
			op = op.With(p.name, p.value)
		}
		return a.dataset.named(a.AddOperation(op))
	})
}

//export paso_go_inquire
func paso_go_inquire(reader C.paso_dataset, name *C.char, found *C.paso_variable) *C.paso_failure {
	return withDataset(reader, func(d *dataset) error {
		if name == nil || found == nil {
			return d.named(isNull("the variable's name, or the place for its handle,"))
		}
		*found = 0
		h, err := d.inquire(viewText(name))
		if err == nil {
			*found = C.paso_variable(h)
		}
		return err
	})
}

//export paso_go_describe
func paso_go_describe(h C.paso_variable, c *C.paso_selection, described *C.paso_variable_info) *C.paso_failure {
	return withArray(h, func(a *array) error {
		if described == nil {
			return a.named(isNull("the place for the description"))
		}
		var s selectors
		if err := s.takeSteps(orEverything(c)); err != nil {
			return a.named(err)
		}
		info, err := a.Peek(callContext(), intsAt(&described.shape[0], maxAxes), s.list()...)
		if err != nil {
			return err
		}
		layout, err := a.lent.layoutOf(info.Layout)
		if err != nil {
			return a.named(err)
		}
		setInfo(described, &info)
		setPointer(&described.name, unsafe.Pointer(a.lent.nameOf(a.Name())))
		setPointer(&described.layout, unsafe.Pointer(layout))
		return nil
	})
}
