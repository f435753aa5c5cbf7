package engine

import (
	"reflect"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// Scope is where variables and attributes are looked up: an *[Engine] that
// reads, or an *[IO], for those that were defined in it.
type Scope interface {
	attribute(name string, selectors []Selector) (variable.Attribute, error)
}

// InquireVariable returns the variable of that name, whose elements must be
// stored as T is. A reader looks in the open step or, in mode
// ReadRandomAccess, in all of them; the result serves for later steps too.
// If there is no such variable, the error is [ErrNotFound].
func InquireVariable[T any](scope Scope, name string) (*Variable[T], error) {
	// This is small enough to be inlined, so the variable of a loop over steps can stay off the heap.
	return new(Variable[T]).find(scope, name)
}

// find returns v as the variable of a reader, or else the one that an IO has.
func (v *Variable[T]) find(scope Scope, name string) (_ *Variable[T], err error) {
	e, reading := scope.(*Engine)
	if !reading {
		io, _ := scope.(*IO)
		return inquireDefined[T](io, name)
	}
	if v.element, err = elementToInquire[T](); err != nil {
		return nil, ofVariable(name, err)
	}
	if err := v.inquire(e, name); err != nil {
		return nil, err
	}
	return v, nil
}

// InquireBytes returns a variable of any type but string, for tools that do not
// know it beforehand. Its Gets fill slices with the elements' little-endian bytes.
func InquireBytes(r *Engine, name string) (*Variable[byte], error) {
	v := new(Variable[byte])
	if err := v.inquire(r, name); err != nil {
		return nil, err
	}
	return v, nil
}

func inquireDefined[T any](io *IO, name string) (*Variable[T], error) {
	defined := io.variables[name]
	if defined == nil {
		return nil, ofVariable(name, errs.New(ErrNotFound, "not defined in IO %q", io.name))
	}
	v, ok := defined.(*Variable[T])
	if !ok {
		return nil, ofVariable(name, errs.Invalid("it was defined with another type than %v", reflect.TypeFor[T]()))
	}
	return v, nil
}

func (v *handle) inquire(e *Engine, name string) error {
	if err := e.reading("InquireVariable"); err != nil {
		return err
	}
	r := e.reader
	v.engine, v.order, v.info.Name = e, r.order, name
	n, err := r.stepToInquire(name)
	if err != nil {
		return e.fail(err)
	}
	if v.element.codecs != nil { // first, since the name of another type says more than its shape
		if err := v.checkMark(r, n); err != nil {
			return e.fail(inVariable(n, name, err))
		}
	}
	b := newBatch()
	defer b.free()
	if _, err := b.decode(r, v, n); err != nil {
		return e.fail(err)
	}
	v.info = b.variable.Info
	v.info.Name, v.info.Shape = name, nil
	if v.element.boolean {
		return e.fail(inVariable(n, name, v.checkMark(r, n)))
	}
	return nil
}

func (r *reader) stepToInquire(name string) (int, error) {
	if r.random {
		return r.anyStepOf(name)
	}
	return r.number, ofVariable(name, r.needStep())
}

// decode finds v in step n, and checks that it has the type that v reads.
func (b *batch) decode(r *reader, v *handle, n int) (backend.Step, error) {
	step, err := r.at(n)
	if err != nil {
		return nil, err
	}
	into := &b.variable
	found, err := b.load(step, v.info.Name)
	switch b.codec = nil; {
	case err != nil:
	case !found:
		return nil, ofVariable(v.info.Name, errs.New(ErrNotFound, "not written in step %d", n))
	case v.element.codecs != nil:
		err = b.fold(r, v, n)
	case v.element.stored == 0 && into.Type == variable.String:
		err = errs.Invalid("it is a string; use InquireVariable[string]")
	case v.element.stored != 0 && !v.element.reads(into):
		err = errs.Invalid("it has type %v, not %v", into.Type, v.element)
	}
	return step, inVariable(n, v.info.Name, err)
}

// reads reports whether a stored variable has elements of this type. BP5 keeps
// no difference between a char value and an int8 one.
func (e element) reads(stored *backend.Variable) bool {
	return stored.Type == e.stored || e.stored == variable.Char && stored.Type == variable.Int8 && stored.Kind.IsValue()
}
