package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/errs"
)

// Copy writes the steps of r to w: every variable and attribute, and every
// block as one block of the same writer. Its memory does not grow with the
// blocks. A reader in mode Read is followed from where it stands to its end.
//
// The attributes become those of w's IO. Copy stops at the first error, with
// whole steps in w, and closes neither side. If w is in mode Replace, its Close
// then leaves the old dataset in place.
func Copy(ctx context.Context, w, r *Engine, options ...TaskOption) error {
	if err := errors.Join(w.writing("Copy"), r.reading("Copy")); err != nil {
		return err
	}
	if !w.writer.team.Alone() {
		return w.fail(errs.Invalid("Copy is for a writer of one rank"))
	}
	if !r.reader.keepsSteps {
		return r.fail(errs.Invalid("Copy needs the stored steps of a flattened dataset; open it with IgnoreFlattenSteps"))
	}
	c := copier{task: newTask(options), w: w, r: r}
	err := c.steps(ctx)
	if err != nil {
		w.writer.lost = err
	}
	return err
}

func (c *copier) steps(ctx context.Context) error {
	r := c.r
	if r.reader.random {
		for n := range r.NumSteps() {
			if err := c.step(ctx, n); err != nil {
				return err
			}
		}
		return r.Damage()
	}
	for n, err := range r.Steps(ctx) {
		if err == nil {
			err = c.step(ctx, n)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type copier struct {
	*task
	w, r     *Engine
	variable backend.Variable
}

func (c *copier) step(ctx context.Context, n int) error {
	step, err := c.r.reader.at(n)
	if err == nil {
		err = c.attributes(n)
	}
	if err != nil {
		return c.r.fail(err)
	}
	if err := c.w.BeginStep(ctx); err != nil {
		return err
	}
	for _, name := range step.Names() {
		if err := c.blocks(ctx, step, name); err != nil {
			if c.w.writer.err == nil {
				err = errors.Join(err, c.w.AbortStep(ctx))
			}
			return c.r.fail(inVariable(n, name, err))
		}
	}
	if err := c.w.EndStep(ctx); err != nil {
		return err
	}
	c.advance(c.r, 1, 0)
	return nil
}

func (c *copier) attributes(n int) error {
	changes, err := c.r.reader.source.Changes(n)
	if err = inStep(n, err); err == nil && c.progress.Steps == 0 {
		changes, err = c.r.reader.attributesAt(n)
	}
	for _, a := range changes {
		c.w.writer.io.attributes.set(a)
	}
	return err
}

func (c *copier) blocks(ctx context.Context, step backend.Step, name string) error {
	v, w := &c.variable, c.w.writer
	if _, err := step.Variable(name, v); err != nil {
		return err
	}
	for i := range v.Blocks {
		block := &v.Blocks[i]
		if !v.Kind.IsValue() {
			if block.Location < 0 {
				return errs.Unsupported("the variable is derived, and has no data to copy")
			}
			if err := step.Stored(block); err != nil {
				return fmt.Errorf("block %d: %w", i, err)
			}
			w.payload.Reset(v.Type, !w.request.NoStatistics)
			w.payload.FromFetch(plan.Fetch(ctx, step, new(*block)))
			if block.Operator && (block.Box.Size() > 0 || slices.ContainsFunc(v.Blocks, lacksStats)) {
				w.payload.KeepStats(block.Stats)
			}
		}
		if err := w.send(&v.Info, *block, true); err != nil {
			return fmt.Errorf("copying block %d: %w", i, err)
		}
		c.advance(c.r, 0, block.Size)
	}
	return nil
}

func lacksStats(block backend.Block) bool { return block.Stats == nil && block.Box.Size() > 0 }
