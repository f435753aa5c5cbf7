//go:build linux

package main

// #include "failure.h"
import "C"

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/paso/paso/variable"
)

//export paso_go_set_attributes
func paso_go_set_attributes(writer C.paso_dataset, first *C.paso_attribute, count C.size_t) *C.paso_failure {
	return withDataset(writer, func(d *dataset) error {
		if err := d.needWriter("paso_set_attributes"); err != nil {
			return err
		}
		list, err := listAt("attributes", first, count)
		if err != nil {
			return d.named(err)
		}
		for i := range list {
			a, err := attributeAt(&list[i])
			if err != nil {
				return d.named(fmt.Errorf("attribute %q: %w", a.Name, err))
			}
			if err := d.io.SetAttribute(a); err != nil {
				return d.named(err)
			}
		}
		return nil
	})
}

//export paso_go_end_step_with
func paso_go_end_step_with(writer C.paso_dataset, first *C.paso_attribute, count C.size_t) *C.paso_failure {
	return callAlone(writer, func(d *dataset) error {
		if err := d.needWriter("paso_end_step_with"); err != nil {
			return err
		}
		list, err := listAt("attributes", first, count)
		if err != nil {
			return d.named(err)
		}
		attributes := make([]variable.Attribute, len(list))
		for i := range list {
			attributes[i], err = attributeAt(&list[i])
			if err != nil {
				return d.named(fmt.Errorf("attribute %q: %w", attributes[i].Name, err))
			}
		}
		defer d.spans.Unpin()
		return d.engine.EndStepWith(callContext(), attributes...)
	})
}

// attributeAt refers to the caller's numbers, and copies its strings. It has the name also with an error.
func attributeAt(c *C.paso_attribute) (a variable.Attribute, err error) {
	a.Name = C.GoString(c.name)
	a.IsArray = c.is_list != 0
	a.Type, err = typeOf(c._type)
	if err != nil {
		return a, err
	}
	if c.count > 1 && !a.IsArray {
		return a, invalid("it has %d elements, but is_list is not set", c.count)
	}
	if c.count > maxCount {
		return a, invalid("%d elements are more than the limit of %d", c.count, maxCount)
	}
	if a.Type == variable.String {
		a.Strings, err = textsAt((**C.char)(c.data), c.count)
	} else {
		a.Data, err = bytesAt(c.data, c.count*C.size_t(a.Type.Size()))
	}
	return a, err
}

func textsAt(first **C.char, count C.size_t) ([]string, error) {
	list, err := listAt("strings", first, count)
	if err != nil {
		return nil, err
	}
	var texts []string
	for i, text := range list {
		if text == nil {
			return nil, invalid("string %d is NULL", i)
		}
		texts = append(texts, C.GoString(text))
	}
	return texts, nil
}

//export paso_go_attributes
func paso_go_attributes(reader C.paso_dataset, c *C.paso_selection, since C.size_t, attributes **C.paso_attribute, count *C.size_t) *C.paso_failure {
	return listInSteps(reader, c, attributes, count, func(d *dataset, steps selectors, out output[C.paso_attribute]) error {
		found, err := d.engine.WithContext(callContext()).AttributesSince(int(min(since, math.MaxInt)), steps.list()...)
		if err != nil && !isSkippedDamage(c, err) {
			return err
		}
		size := listSize[C.paso_attribute](len(found))
		for i := range found {
			size += textSize(found[i].Name) + listSize[byte](len(found[i].Data)) + textsSize(found[i].Strings)
		}
		r, err := newResult(size)
		if err != nil {
			return d.named(err)
		}
		list := newList[C.paso_attribute](r, len(found))
		for i := range found {
			list[i] = r.attribute(&found[i])
		}
		out.deliver(r, len(list))
		return nil
	})
}

func (r *result) attribute(a *variable.Attribute) C.paso_attribute {
	c := C.paso_attribute{
		name:    r.text(a.Name),
		_type:   C.paso_type(a.Type),
		is_list: flag(a.IsArray),
		count:   C.size_t(a.Len()),
	}
	if a.Type == variable.String {
		c.data = unsafe.Pointer(r.texts(a.Strings))
		return c
	}
	elements := newList[byte](r, len(a.Data))
	copy(elements, a.Data)
	c.data = unsafe.Pointer(unsafe.SliceData(elements))
	return c
}
