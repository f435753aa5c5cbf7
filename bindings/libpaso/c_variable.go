//go:build linux

package main

// #include <stdlib.h>
// #include "paso.h"
import "C"

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/paso/paso/variable"
)

// typeOf relies on paso_type having the numbers of variable.Type, as paso_kind has those of variable.Kind.
func typeOf(t C.paso_type) (variable.Type, error) {
	if t < C.PASO_INT8 || t > C.PASO_STRUCT {
		return 0, invalid("%d is no paso_type", int32(t))
	}
	return variable.Type(t), nil
}

// infoAt copies the caller's description. It has the name also with an error.
func infoAt(c *C.paso_variable_info) (info variable.Info, err error) {
	info.Name = C.GoString(c.name)
	info.Type, err = typeOf(c._type)
	if err != nil {
		return info, err
	}
	if c.kind < C.PASO_GLOBAL_VALUE || c.kind > C.PASO_JOINED_ARRAY {
		return info, invalid("%d is no paso_kind", int32(c.kind))
	}
	info.Kind = variable.Kind(c.kind)
	if err := checkAxes(c.axes); err != nil {
		return info, err
	}
	if c.kind == C.PASO_GLOBAL_VALUE && c.axes > 0 {
		return info, invalid("a value has no axes, but it was given %d", c.axes)
	}
	info.Shape = slices.Clone(intsAt(&c.shape[0], c.axes))
	info.JoinedAxis = int(c.joined_axis)
	if info.Type == variable.Struct {
		info.Layout, err = layoutAt(c.layout)
	}
	return info, err
}

func layoutAt(c *C.paso_layout) (*variable.Layout, error) {
	if c == nil {
		return nil, isNull("the layout of its struct")
	}
	fields, err := listAt("fields", c.fields, c.field_count)
	if err != nil {
		return nil, err
	}
	layout := &variable.Layout{Name: C.GoString(c.name), Size: int(c.size)}
	for _, f := range fields {
		t, err := typeOf(f._type)
		if err != nil {
			return nil, err
		}
		layout.Fields = append(layout.Fields, variable.Field{Name: C.GoString(f.name), Type: t, Offset: int(f.offset), Count: int(f.count)})
	}
	return layout, nil
}

// setInfo fills in all but the name and the layout. The shape may be in its place already.
func setInfo(c *C.paso_variable_info, info *variable.Info) {
	c._type = C.paso_type(info.Type)
	c.kind = C.paso_kind(info.Kind)
	c.joined_axis = C.size_t(info.JoinedAxis)
	c.axes = C.size_t(copy(intsAt(&c.shape[0], maxAxes), info.Shape))
}

func infoSize(info *variable.Info) int { return textSize(info.Name) + layoutSize(info.Layout) }

// info fills in all of a description that lies in the result.
func (r *result) info(c *C.paso_variable_info, info *variable.Info) {
	setInfo(c, info)
	c.name = r.text(info.Name)
	c.layout = r.layout(info.Layout)
}

func layoutSize(layout *variable.Layout) int {
	if layout == nil {
		return 0
	}
	size := listSize[C.paso_layout](1) + textSize(layout.Name) + listSize[C.paso_field](len(layout.Fields))
	for _, f := range layout.Fields {
		size += textSize(f.Name)
	}
	return size
}

func (r *result) layout(layout *variable.Layout) *C.paso_layout {
	if layout == nil {
		return nil
	}
	c := &newList[C.paso_layout](r, 1)[0]
	fields := newList[C.paso_field](r, len(layout.Fields))
	for i, f := range layout.Fields {
		fields[i] = C.paso_field{name: r.text(f.Name), _type: C.paso_type(f.Type), offset: C.size_t(f.Offset), count: C.size_t(f.Count)}
	}
	c.name = r.text(layout.Name)
	c.size = C.size_t(layout.Size)
	c.fields = unsafe.SliceData(fields)
	c.field_count = C.size_t(len(fields))
	return c
}

// setBounds fills in bounds that are zero.
func setBounds(c *C.paso_bounds, least, greatest variable.Value) {
	setBoundsTo(c, least.Type(), least.Bytes(), greatest.Bytes())
}

// lentDescription is what paso_describe points to, in C's memory. It is made at first use, and lasts until free.
type lentDescription struct {
	name atomic.Pointer[C.char]

	making sync.Mutex
	// layouts has more than one if the struct changes from step to step.
	layouts []lentLayout
}

type lentLayout struct {
	of *variable.Layout
	c  *C.paso_layout
}

func (l *lentDescription) nameOf(name string) *C.char {
	if made := l.name.Load(); made != nil {
		return made
	}
	l.making.Lock()
	defer l.making.Unlock()
	if l.name.Load() == nil {
		l.name.Store(C.CString(name))
	}
	return l.name.Load()
}

func (l *lentDescription) layoutOf(layout *variable.Layout) (*C.paso_layout, error) {
	if layout == nil {
		return nil, nil
	}
	l.making.Lock()
	defer l.making.Unlock()
	for _, made := range slices.Backward(l.layouts) {
		if isSameLayout(made.of, layout) {
			return made.c, nil
		}
	}
	r, err := newResult(layoutSize(layout))
	if err != nil {
		return nil, err
	}
	made := lentLayout{of: layout, c: r.layout(layout)}
	l.layouts = append(l.layouts, made)
	return made.c, nil
}

func (l *lentDescription) free() {
	if name := l.name.Swap(nil); name != nil {
		C.free(unsafe.Pointer(name))
	}
	for _, made := range l.layouts {
		C.free(unsafe.Pointer(made.c))
	}
	l.layouts = nil
}
