package core

import (
	"context"
	"errors"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/catalog"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/engine/internal/transcode"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// Inquire makes a the variable of that name, whose elements must be stored so that they can be read as e.
// It looks in the open step or, in mode ReadRandomAccess, in all of them.
func (a *Array) Inquire(ctx context.Context, r *Reader, name string, e *Element) error {
	if err := r.checkOpen("InquireVariable"); err != nil {
		return err
	}
	n, err := r.stepToInquire(ctx, name)
	if err != nil {
		return errs.OfVariable(name, err)
	}
	return a.InquireIn(ctx, r, n, name, e)
}

// InquireAtAnyTime is Inquire of untyped elements that, while no step of a file is open, looks in all that are known.
func (a *Array) InquireAtAnyTime(ctx context.Context, r *Reader, name string) error {
	if err := r.checkOpen("InquireVariable"); err != nil {
		return err
	}
	if r.catalog.Open() != nil || r.catalog.Source().Traits().Archive == nil {
		return a.Inquire(ctx, r, name, Untyped)
	}
	n, err := r.catalog.AnyStepOf(ctx, name)
	if err != nil {
		return errs.OfVariable(name, err)
	}
	return a.InquireIn(ctx, r, n, name, Untyped)
}

func (r *Reader) stepToInquire(ctx context.Context, name string) (int, error) {
	if r.isRandom {
		return r.catalog.AnyStepOf(ctx, name)
	}
	return r.CurrentStep(), r.needStep()
}

// InquireIn is Inquire that looks in step n.
func (a *Array) InquireIn(ctx context.Context, r *Reader, n int, name string, e *Element) error {
	*a = Array{} // a literal would be built elsewhere and copied
	a.info.Name = name
	a.element = e
	a.order = r.order
	a.reader = r
	b := newBatch()
	defer b.free()
	b.focus.Need = backend.NeedInfo
	stored, err := r.variable(ctx, b, n, name)
	if err != nil {
		return err
	}
	if e.mark() != "" { // first, since the name of another type says more than its shape
		mark, err := a.mark(ctx, r, n)
		if err == nil {
			err = e.checkMark(mark, stored.Type)
		}
		if err != nil {
			return errs.InVariable(n, name, err)
		}
	}
	a.info = stored.Info
	a.info.Name = name
	a.info.Shape = nil
	_, err = a.viewOf(ctx, r, stored)
	return err
}

// variable returns a variable of step n. It may be in the batch's memory.
func (r *Reader) variable(ctx context.Context, b *batch, n int, name string) (*catalog.Variable, error) {
	step, err := r.catalog.At(ctx, n)
	if err != nil {
		return nil, err
	}
	v, err := step.Focus(ctx, name, &b.focus, &b.spare)
	if v == nil && err == nil {
		return nil, errs.OfVariable(name, errs.New(errs.ErrNotFound, "not written in step %d", n))
	}
	return v, errs.InVariable(n, name, err)
}

// mark returns what the writer called the array's type as of step n, or "" if it did not say.
func (a *Array) mark(ctx context.Context, r *Reader, n int) (string, error) {
	mark, err := r.catalog.Attribute(ctx, a.info.Name+model.TypeAttribute, n)
	isLost := errors.Is(err, errs.ErrDamaged)
	switch {
	case err != nil && !isLost && !errors.Is(err, errs.ErrNotFound):
		return "", err
	case mark.Len() == 1: // a damaged step in between does not change it
		return mark.At(0).String(), nil
	case isLost && a.element.isBool: // it went with its step, and any byte reads as a bool
		return a.element.mark(), nil
	}
	return "", nil
}

// view is a stored variable as the caller sees it: without the axes that make up an element.
type view struct {
	*catalog.Variable
	codec *transcode.Codec // nil if the elements are taken as they are
}

// viewIn finds the array in step n, and checks that it can be read as the caller's elements.
func (a *Array) viewIn(ctx context.Context, r *Reader, b *batch, n int) (view, error) {
	stored, err := r.variable(ctx, b, n, a.info.Name)
	if err != nil {
		return view{}, err
	}
	return a.viewOf(ctx, r, stored)
}

func (a *Array) viewOf(ctx context.Context, r *Reader, stored *catalog.Variable) (_ view, err error) {
	v := view{Variable: stored}
	mark := ""
	if a.element.needsMark() {
		mark, err = a.mark(ctx, r, stored.Step.Number)
	}
	if err == nil {
		v.codec, err = a.element.codecFor(stored, mark)
	}
	return v, errs.InVariable(stored.Step.Number, a.info.Name, err)
}

// own returns the numbers for the variable's own axes.
func (v view) own(dims []int) []int {
	if v.codec == nil || len(dims) == 0 {
		return dims
	}
	return dims[:len(dims)-len(v.codec.Shape)]
}

func (v view) shape() []int { return v.own(v.Shape) }

func (v view) box(block int) selection.Box {
	box := v.Boxes.At(block)
	if len(box.Count) == 0 {
		return selection.Box{} // whether or not the list has had memory before
	}
	return selection.Box{Start: v.own(box.Start), Count: v.own(box.Count)}
}

func (v view) checkBlock(block int) error {
	if block < 0 || block >= v.Len() {
		return errs.New(errs.ErrOutOfRange, "it has %d blocks, so there is no block %d", v.Len(), block)
	}
	return nil
}

// describe returns a description of a block that the caller may keep.
func (v view) describe(block int, o AxisOrder) variable.Block {
	least, greatest := v.Range(block)
	place := v.Place(block)
	return variable.Block{
		Box:        o.Box(v.box(block).Clone()),
		Writer:     int(place.Writer),
		Min:        variable.NewValue(v.Type, least),
		Max:        variable.NewValue(v.Type, greatest),
		Compressed: place.Operator,
		StoredSize: place.Size,
	}
}

// eachView shows the array in each step that c selects.
func (a *Array) eachView(ctx context.Context, r *Reader, b *batch, c *choice, visit func(view) error) error {
	steps, err := r.stepsToRead(ctx, a.info.Name, c)
	if err != nil {
		return errs.OfVariable(a.info.Name, err)
	}
	for i := range steps.Len() {
		v, err := a.viewIn(ctx, r, b, steps.At(i))
		if err != nil {
			return err
		}
		if err := visit(v); err != nil {
			return err
		}
	}
	return nil
}

// blame says that an error, which may be nil, is of this variable and step.
func (v view) blame(err error) error { return errs.InVariable(v.Step.Number, v.Name, err) }
