//go:build linux

package main

// #include "failure.h"
import "C"

import (
	"cmp"
	"fmt"
	"syscall"
	"unsafe"

	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// memory is the caller's data of a put or a get.
type memory struct {
	host     []byte
	device   memspace.Buffer[byte]
	onDevice bool
}

func (m *memory) take(data unsafe.Pointer, size C.size_t, where C.paso_memory) (err error) {
	m.host, err = bytesAt(data, size)
	isOnHost := where == C.PASO_HOST_MEMORY || where == C.PASO_DETECT_MEMORY && isOnHeap(data)
	if err == nil && size > 0 && !isOnHost {
		m.device, m.onDevice, err = deviceBuffer(data, int(size), where)
	}
	return err
}

//export paso_go_put
func paso_go_put(h C.paso_variable, c *C.paso_selection, data unsafe.Pointer, size C.size_t) *C.paso_failure {
	return withArray(h, func(a *array) error {
		c := orEverything(c)
		var s selectors
		if err := s.takeAll(c, a.Kind()); err != nil {
			return a.refusePut(err)
		}
		var m memory
		if err := m.take(data, size, c.memory); err != nil {
			return a.refusePut(err)
		}
		w := a.dataset.engine
		switch {
		case m.onDevice:
			return a.PutBuffer(callContext(), w, m.device, s.list()...)
		case a.Type() == variable.String && s.count == 0:
			return a.PutValue(callContext(), w, variable.NewValue(variable.String, m.host))
		case c.deferred != 0:
			return a.PutDeferred(callContext(), w, m.host, s.list()...)
		}
		return a.Put(callContext(), w, m.host, s.list()...)
	})
}

//export paso_go_span
func paso_go_span(h C.paso_variable, c *C.paso_selection, data *unsafe.Pointer, size *C.size_t) *C.paso_failure {
	return withArray(h, func(a *array) error {
		if data == nil || size == nil {
			return a.refusePut(isNull("the place for the span or its size"))
		}
		setPointer(data, nil)
		*size = 0
		c := orEverything(c)
		var s selectors
		if err := s.takeAll(c, a.Kind()); err != nil {
			return a.refusePut(err)
		}
		if err := checkSpanFits(a, c); err != nil {
			return a.refusePut(err)
		}
		cells, err := a.Span(callContext(), a.dataset.engine, s.list()...)
		if err != nil || len(cells) == 0 {
			return err
		}
		a.dataset.spans.Pin(&cells[0])
		setPointer(data, unsafe.Pointer(&cells[0]))
		*size = C.size_t(len(cells))
		return nil
	})
}

// checkSpanFits keeps a span that the system has no memory for from Go's allocator, which would end the process.
func checkSpanFits(a *array, c *C.paso_selection) error {
	extents := a.extents
	if c.count != nil && c.axes > 0 {
		extents = intsAt(c.count, c.axes)
	}
	cells, _ := selection.Size(extents...)
	size, ok := selection.Size(cells, a.elementSize)
	if !ok || size < largeSpan { // the engine refuses what an int cannot count
		return nil
	}
	trial, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		return fmt.Errorf("a span of %d bytes: %w", size, err)
	}
	return syscall.Munmap(trial)
}

// largeSpan is the least for which that trial costs nothing beside filling it.
const largeSpan = 256 << 20

//export paso_go_get
func paso_go_get(h C.paso_variable, c *C.paso_selection, data unsafe.Pointer, size C.size_t) *C.paso_failure {
	return withArray(h, func(a *array) error {
		c := orEverything(c)
		var s selectors
		if err := s.takeAll(c, a.Kind()); err != nil {
			return a.named(err)
		}
		var m memory
		if err := m.take(data, size, c.memory); err != nil {
			return a.named(err)
		}
		r := a.dataset.engine
		switch {
		case m.onDevice:
			return a.GetBuffer(callContext(), r, m.device, s.list()...)
		case c.deferred != 0:
			return a.GetDeferred(callContext(), r, m.host, s.list()...)
		}
		return a.Get(callContext(), r, m.host, s.list()...)
	})
}

//export paso_go_get_strings
func paso_go_get_strings(h C.paso_variable, c *C.paso_selection, list ***C.char, count *C.size_t) *C.paso_failure {
	out, mistake := newOutput(list, count)
	return withArray(h, func(a *array) error {
		if mistake != nil {
			return a.named(mistake)
		}
		c := orEverything(c)
		if c.memory_shape != nil && c.axes > 0 {
			return a.named(invalid("paso_get_strings makes a list of its own, so it takes no memory_shape"))
		}
		var s, steps selectors
		if err := cmp.Or(s.takeAll(c, a.Kind()), steps.takeSteps(c)); err != nil {
			return a.named(err)
		}
		if err := a.checkStrings(steps.list()); err != nil {
			return err
		}
		texts, err := a.readStrings(s.list())
		if err != nil {
			return err
		}
		r, err := newResult(textsSize(texts))
		if err != nil {
			return a.named(err)
		}
		r.texts(texts)
		out.deliver(r, len(texts))
		return nil
	})
}
