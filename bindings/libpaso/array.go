//go:build cgo && linux

package main

import (
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable"
)

var arrays table[array]

// array is what a paso_variable stands for. Threads share it, so no call uses the setters of a reader's.
type array struct {
	*engine.Array
	handle  handle
	dataset *dataset
	lent    lentDescription
	isStale bool
	// surveyed has the periods that paso_survey found.
	surveyed atomic.Pointer[[]period]

	// A writer's variable has these, as they were last given.
	extents     []int
	elementSize int
}

// shareArray returns a variable whose dataset is shared, as by shareDataset.
func shareArray(h handle) (*array, error) {
	a := arrays.find(h)
	if a == nil || !a.dataset.share() {
		return nil, errStaleVariable
	}
	if a.isStale {
		a.dataset.unshare()
		return nil, errStaleVariable
	}
	return a, nil
}

func (d *dataset) define(info variable.Info) (handle, error) {
	if d.arrays[info.Name] != nil {
		return 0, d.named(invalid("variable %q is defined already", info.Name))
	}
	defined, err := engine.DefineArray(d.io, info)
	if err != nil {
		return 0, d.named(err)
	}
	return d.addArray(&array{Array: defined, dataset: d, extents: info.Shape, elementSize: info.ElementSize()})
}

// inquire does not keep the name, which may be in C's memory.
func (d *dataset) inquire(name string) (handle, error) {
	d.naming.RLock()
	known := d.arrays[name]
	d.naming.RUnlock()
	if known != nil && !d.isWriter && known.isPresent() {
		return known.handle, nil
	}
	found, err := engine.InquireArrayAtAnyTime(callContext(), d.engine, strings.Clone(name))
	if err != nil {
		return 0, err
	}
	return d.addArray(&array{Array: found, dataset: d})
}

// isPresent tells whether a variable that was inquired before is sure to be found again.
func (a *array) isPresent() bool {
	if a.dataset.engine.Mode() == engine.ReadRandomAccess {
		return true
	}
	var room [maxAxes]int
	_, err := a.Peek(callContext(), room[:])
	return err == nil
}

func (d *dataset) addArray(a *array) (handle, error) {
	d.naming.Lock()
	defer d.naming.Unlock()
	if known := d.arrays[a.Name()]; known != nil { // it was inquired before, or another thread was quicker
		return known.handle, nil
	}
	var err error
	a.handle, err = arrays.add(a)
	if err != nil {
		return 0, err
	}
	d.arrays[a.Name()] = a
	return a.handle, nil
}

func (a *array) setShape(extents []int) error {
	if err := a.SetShape(extents...); err != nil {
		return a.dataset.named(err)
	}
	copy(a.extents, extents)
	return nil
}

func (a *array) undefine() error {
	d := a.dataset
	if err := d.needWriter("paso_undefine"); err != nil {
		return err
	}
	d.io.RemoveVariable(a.Name())
	delete(d.arrays, a.Name())
	a.forget()
	return nil
}

// forget makes the handle stale, and frees what C was lent.
func (a *array) forget() {
	a.isStale = true
	arrays.remove(a.handle)
	a.lent.free()
}

// named puts the names of dataset and variable before an error that does not come from the engine.
func (a *array) named(err error) error {
	return a.dataset.named(fmt.Errorf("variable %q: %w", a.Name(), err))
}

// refusePut fails a put for a reason that the engine does not get to see, and spoils its step.
func (a *array) refusePut(reason error) error {
	return a.RefusePut(callContext(), a.dataset.engine, reason)
}

// checkStrings returns nil if the variable has strings in the first selected step. The engine refuses a later change of type.
func (a *array) checkStrings(steps []engine.Selector) error {
	info, err := a.Info(callContext(), steps...)
	if err == nil && info.Type != variable.String {
		return a.named(invalid("it has type %v, so it is read by paso_get", info.Type))
	}
	return err
}

func (a *array) readStrings(selectors []engine.Selector) ([]string, error) {
	values, err := a.Values(callContext(), a.dataset.engine, selectors...)
	if err != nil {
		return nil, err
	}
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = value.String()
	}
	return texts, nil
}
