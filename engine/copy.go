package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/tools/schema"
	"github.com/paso/paso/internal/base/errs"
)

// Copy writes the steps of r to w: every variable and attribute, and every
// block as one block of the same writer. Its memory does not grow with the
// blocks. A reader in mode Read is followed from where it stands to its end.
// Compressed blocks stay as they are, unless w is a lattice file. [OnlyVariables],
// [OnlyAttributes], [OnlySteps], [OnlyCells] and [CompressWith] change what is copied, and how.
// ParaView's vtk.xml and openPMD's attributes are adjusted to the part, or Copy refuses it.
// Stored data that has no checksums, and does not fit its min and max, is [ErrDamaged].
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
	c := copier{task: newTask(options), w: w, r: r, sparse: sparseValuesOf(r.reader)}
	// A stream's bytes have not been lying on a disk, and a recording cannot be made again.
	c.checksBounds = strings.HasPrefix(r.Dataset().Format, "BP")
	if c.cells != nil {
		c.cuts = map[string]schema.Cut{}
	}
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
	sparse   sparseValues
	// checksBounds is set if blocks with no checksums are to be compared with their min and max.
	checksBounds bool

	original schema.Attributes
	// cuts has what the open step takes of each array. It is nil unless cells are chosen.
	cuts map[string]schema.Cut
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
	if err := c.fill(ctx, n, step); err != nil {
		if c.w.writer.err == nil {
			err = errors.Join(err, c.w.AbortStep(ctx))
		}
		return c.r.fail(err)
	}
	return c.w.EndStep(ctx)
}

// fill copies step n into the writer's open step.
func (c *copier) fill(ctx context.Context, n int, step backend.Step) error {
	for _, name := range step.Names() {
		if err := c.blocks(ctx, step, name); err != nil {
			return inVariable(n, name, err)
		}
	}
	return c.giveAttributes(n)
}

// attributes takes note of what step n changes. That reaches the writer with the next step that is copied.
func (c *copier) attributes(n int) error {
	changes, err := c.r.reader.source.Changes(n)
	if err = inStep(n, err); err == nil && c.progress.Steps == 0 {
		changes, err = c.r.reader.attributesAt(0, n)
	}
	for _, a := range changes {
		if c.hasAttribute == nil || c.hasAttribute(a.Name) {
			c.original.Set(a)
		}
	}
	return err
}

// giveAttributes gives the writer's open step the attributes of step n, as they fit what was copied of that.
func (c *copier) giveAttributes(n int) error {
	changes, err := c.original.Take(schema.Step{Old: n, New: c.w.CurrentStep(), Cuts: c.cuts, HasVariable: c.hasVariable})
	for _, a := range changes {
		c.w.writer.io.attributes.set(a)
	}
	clear(c.cuts)
	return inStep(n, err)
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
			err = c.value(&v.Blocks[i])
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
