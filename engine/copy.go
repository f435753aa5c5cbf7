package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/internal/operate"
	"github.com/paso/paso/selection"
)

// Copy writes the steps of r to w: every variable and attribute, and every
// block as one block of the same writer. Its memory does not grow with the
// blocks. A reader in mode Read is followed from where it stands to its end.
// Compressed blocks stay as they are, unless w is a lattice file. [OnlyVariables],
// [OnlySteps], [OnlyCells] and [CompressWith] change what is copied, and how.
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
	err := w.fail(c.mistake)
	if err == nil {
		err = c.steps(ctx)
	}
	if err != nil {
		w.writer.lost = err
	}
	return err
}

func (c *copier) steps(ctx context.Context) error {
	r := c.r
	if r.reader.random {
		for n := range min(r.NumSteps(), c.end) {
			if err := c.step(ctx, n); err != nil {
				return err
			}
		}
		if c.end < r.NumSteps() {
			return nil
		}
		return r.Damage()
	}
	for n, err := range r.Steps(ctx) {
		if err == nil && n < c.end {
			err = c.step(ctx, n)
		}
		if err != nil || n+1 >= c.end {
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
	if err := cmp.Or(ctx.Err(), c.attributes(n)); err != nil {
		return c.r.fail(err)
	}
	if c.hasStep(n) {
		if err := c.variables(ctx, n); err != nil {
			return err
		}
	}
	c.advance(c.r, 1, 0)
	return nil
}

func (c *copier) variables(ctx context.Context, n int) error {
	step, err := c.r.reader.at(n)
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
	return c.w.EndStep(ctx)
}

func (c *copier) attributes(n int) error {
	changes, err := c.r.reader.source.Changes(n)
	if err = inStep(n, err); err == nil && c.progress.Steps == 0 {
		changes, err = c.r.reader.attributesAt(0, n)
	}
	for _, a := range changes {
		c.w.writer.io.attributes.set(a)
	}
	return err
}

func (c *copier) blocks(ctx context.Context, step backend.Step, name string) error {
	if c.hasVariable != nil && !c.hasVariable(name) {
		return nil
	}
	v := &c.variable
	if _, err := step.Variable(name, v); err != nil {
		return err
	}
	to, err := c.destination(v)
	for i := 0; err == nil && i < len(v.Blocks); i++ {
		if v.Kind.IsValue() {
			err = c.w.writer.send(&v.Info, &v.Blocks[i], true)
		} else {
			err = c.block(ctx, step, new(v.Blocks[i]), &to, i == len(v.Blocks)-1)
		}
		if err != nil {
			return fmt.Errorf("copying block %d: %w", i, err)
		}
		c.advance(c.r, 0, v.Blocks[i].Size)
	}
	return err
}

func (c *copier) block(ctx context.Context, step backend.Step, block *backend.Block, to *destination, last bool) error {
	v, w := &c.variable, c.w.writer
	if block.Location < 0 {
		return errs.Unsupported("the variable is derived, and has no data to copy")
	}
	if block.Operator && to.asStored {
		return c.frame(ctx, step, block)
	}
	box, part := block.Box, selection.Box{}
	if to.stride != nil {
		// A variable that is left with no cells keeps an empty block, so that it is still in the step.
		if box, part = to.crop(block.Box); box.Size() == 0 && (to.hasBlock || !last) {
			return nil
		}
	}
	cells, err := plan.Cells(ctx, step, &v.Info, block)
	if err != nil {
		return err
	}
	w.payload.Reset(v.Type, !w.request.NoStatistics)
	w.payload.FromFetch(cells.Read)
	if to.hasBlock = true; to.stride != nil && box.Size() > 0 {
		w.payload.FromFetch(plan.Crop(cells, block.Box.Count, v.ElementSize(), part, to.stride))
	}
	return w.sendThrough(to.encoder, &to.info, &backend.Block{Box: box, Writer: block.Writer, Size: box.Size() * v.ElementSize()}, true)
}

// frame copies a block that went through an operator as it is stored.
func (c *copier) frame(ctx context.Context, step backend.Step, block *backend.Block) error {
	v, w := &c.variable, c.w.writer
	if err := step.Stored(block); err != nil {
		return err
	}
	w.payload.Reset(v.Type, !w.request.NoStatistics && !slices.ContainsFunc(v.Blocks, lacksStats))
	stats := w.payload.Stats()
	if stats != nil && block.Box.Size() > 0 {
		stats = block.Stats
	}
	exact, err := operate.Exact(plan.Stored(ctx, step, block))
	if err != nil && block.Box.Size() > 0 {
		return err
	}
	// Another writer's statistics may be wrong, and a query trusts paso's unless the operator is lossy.
	if exact && !backend.Vouched(step, block) {
		cells, err := plan.Cells(ctx, step, &v.Info, block)
		if w.payload.FromFetch(cells.Read); err == nil {
			err = plan.Scan(operate.Bytes{Size: cells.Size, Read: w.payload.Piece}, w.request.Threads)
		}
		if err == nil {
			stats = w.payload.Stats()
		} else if !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	w.payload.FromFetch(plan.Fetch(ctx, step, block))
	w.payload.KeepStats(stats)
	return w.send(&v.Info, block, true)
}

func lacksStats(block backend.Block) bool { return block.Stats == nil && block.Box.Size() > 0 }
