package core

import (
	"context"
	"errors"

	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// Query is a selection that is gone through block by block. Unlike a Get, it passes over steps
// that lack the variable, and without BlockID it takes every block of a local array.
type Query struct {
	array  Array
	reader *Reader
	choice choice
}

// Typed returns an untyped array as one whose elements must be stored as t, and any other as it is.
func (a *Array) Typed(t variable.Type) *Array {
	if a.element != Untyped {
		return a
	}
	typed := *a
	typed.element = &Element{stored: t, size: t.Size()}
	return &typed
}

// NewQuery keeps nothing of the selectors' memory.
func (a *Array) NewQuery(r *Reader, selectors []Selector) (*Query, error) {
	var c choice
	err := a.chooseToRead(r, "Find", &c, selectors, forSearch)
	return &Query{array: *a, reader: r, choice: c.cellsOnly()}, err
}

// TrustsStatistics reports whether the query was given that selector.
func (q *Query) TrustsStatistics() bool { return q.choice.is(trustingStatistics) }

// Each shows the requests, which lack a target. visit may call the reader.
func (q *Query) Each(ctx context.Context, visit func(*plan.Request) error) error {
	a := &q.array
	r := q.reader
	if err := r.checkOpen("Find"); err != nil {
		return err
	}
	steps, err := r.stepsToRead(ctx, a.info.Name, &q.choice)
	if err != nil {
		return errs.OfVariable(a.info.Name, err)
	}
	b := newBatch()
	defer b.free()
	for i := range steps.Len() {
		if err := errors.Join(ctx.Err(), r.checkOpen("Find")); err != nil {
			return err
		}
		v, err := a.viewIn(ctx, r, b, steps.At(i))
		if err == nil {
			err = q.eachInStep(b, v, visit)
		} else if errors.Is(err, errs.ErrNotFound) {
			continue
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (q *Query) eachInStep(b *batch, v view, visit func(*plan.Request) error) error {
	c := q.choice
	last := q.choice.block
	if v.Kind == variable.LocalArray && !c.is(byBlock) {
		c.take(&Selector{kind: byBlock}, RowMajor)
		last = v.Len() - 1
	}
	for ; c.block <= last; c.block++ {
		if err := q.array.locate(b, v, &c); err != nil {
			return v.blame(err)
		}
		if err := visit(&b.request); err != nil {
			return err
		}
	}
	return nil
}

// Read performs a request that Each has shown, or a part of one, unless its step has been let go since.
func (q *Query) Read(ctx context.Context, request *plan.Request) error {
	r := q.reader
	if err := errors.Join(ctx.Err(), r.checkOpen("Find")); err != nil {
		return err
	}
	if err := r.catalog.CheckReadable(request.Variable.Step); err != nil {
		return err
	}
	b := newBatch()
	defer b.free()
	return b.reads.Finish(ctx, r.pace, blame(request, b.reads.Plan().Add(request)))
}

// Describe returns a description of one of a request's blocks that the caller may keep.
func (q *Query) Describe(request *plan.Request, block int) variable.Block {
	return view{request.Variable, request.Codec}.describe(block, q.array.order)
}
