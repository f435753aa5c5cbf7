package tools

import (
	"context"
	"errors"
	"fmt"

	"github.com/paso/paso/engine/internal/core"
	"github.com/paso/paso/engine/internal/tools/schema"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// Copy writes the steps of r to w. It is documented in package engine.
func Copy(ctx context.Context, w *core.Writer, r *core.Reader, options Options) error {
	c := newCopier(w, r, options)
	if r.Members() != nil {
		w.KeepForms()
	}
	err := c.checkEnds()
	switch {
	case err != nil:
	case r.IsRandom():
		err = c.copyKeptSteps(ctx)
	default:
		err = c.followSteps(ctx)
	}
	w.NoteLoss(err)
	return err
}

type copier struct {
	job
	w      *core.Writer
	sparse sparseValues
	// skipBoundsCheck is set if the blocks have been checked already.
	skipBoundsCheck bool

	original schema.Attributes
	// memberStart is the first step of the member that original is about, and unnoted the first step whose changes it lacks.
	memberStart, unnoted int
	// cuts has what the open step takes of each array. It is nil unless cells are chosen.
	cuts map[string]schema.Cut
}

func newCopier(w *core.Writer, r *core.Reader, options Options) *copier {
	c := &copier{job: job{Options: options, r: r}, w: w, sparse: sparseValuesOf(r)}
	if options.Cells != nil {
		c.cuts = map[string]schema.Cut{}
	}
	return c
}

func (c *copier) inInput(err error) error  { return errs.In(c.r.Name(), err) }
func (c *copier) inOutput(err error) error { return errs.In(c.w.Name(), err) }

func (c *copier) checkEnds() error {
	switch {
	case !c.w.Team().Alone():
		return c.inOutput(errs.Invalid("Copy is for a writer of one rank"))
	case c.r.IsFlattened():
		return c.inInput(errs.Invalid("Copy needs the stored steps of a flattened dataset; open it with IgnoreFlattenSteps"))
	}
	return c.inOutput(c.w.Failure())
}

func (c *copier) copyKeptSteps(ctx context.Context) error {
	for n := range c.r.NumSteps() {
		if c.Steps.endBefore(n) {
			return nil
		}
		if err := c.takeStep(ctx, n); err != nil {
			return err
		}
	}
	return c.inInput(c.r.Damage(ctx))
}

func (c *copier) followSteps(ctx context.Context) error {
	if c.r.HasOpenStep() {
		n := c.r.CurrentStep()
		if err := c.takeStep(ctx, n); err != nil || c.Steps.endBefore(n+1) {
			return err
		}
		if err := c.r.EndStep(ctx); err != nil {
			return c.inInput(err)
		}
	}
	var failure error
	ending := c.r.EachStep(ctx, func(n int, err error) bool {
		failure = c.inInput(err)
		if err == nil && !c.Steps.endBefore(n) {
			failure = c.takeStep(ctx, n)
		}
		return failure == nil && !c.Steps.endBefore(n+1)
	})
	return errors.Join(failure, c.inInput(ending))
}

// takeStep copies step n, if it is chosen. Its attributes count either way.
func (c *copier) takeStep(ctx context.Context, n int) error {
	if err := ctx.Err(); err != nil {
		return c.inInput(err)
	}
	if err := c.noteAttributes(ctx, n); err != nil {
		return c.inInput(err)
	}
	if c.Steps.has(n) {
		if err := c.copyStep(ctx, n); err != nil {
			return err
		}
	}
	c.finishStep()
	return nil
}

func (c *copier) copyStep(ctx context.Context, n int) error {
	names, _, err := c.r.Names(ctx, n)
	if err != nil {
		return c.inInput(err)
	}
	if err := c.w.BeginStep(ctx); err != nil {
		return c.inOutput(err)
	}
	if err := c.fillStep(ctx, n, names); err != nil {
		if c.w.Failure() == nil {
			err = errors.Join(err, c.inOutput(c.w.AbortStep(ctx)))
		}
		return c.inInput(c.withMember(n, err))
	}
	return c.inOutput(c.withMember(n, c.w.EndStep(ctx)))
}

// withMember says which member step n is from, if the writer refuses it for differing from the earlier ones.
func (c *copier) withMember(n int, err error) error {
	members := c.r.Members()
	if members == nil || !errors.Is(err, errs.ErrInvalid) {
		return err
	}
	return errs.In(members[members.IndexOf(n)].Path, err)
}

// fillStep copies step n into the writer's open step.
func (c *copier) fillStep(ctx context.Context, n int, names []string) error {
	for _, name := range names {
		if c.HasVariable != nil && !c.HasVariable(name) {
			continue
		}
		if err := c.copyVariable(ctx, n, name); err != nil {
			return err
		}
	}
	return c.giveAttributes(n)
}

// noteAttributes takes note of what step n changes. That reaches the writer with the next step that is copied.
func (c *copier) noteAttributes(ctx context.Context, n int) error {
	changes, err := c.changesToNote(ctx, n)
	for _, a := range changes {
		if c.HasAttribute == nil || c.HasAttribute(a.Name) {
			c.original.Set(a)
		}
	}
	return err
}

func (c *copier) changesToNote(ctx context.Context, n int) ([]variable.Attribute, error) {
	if c.r.Members() != nil {
		return c.changesInMember(ctx, n)
	}
	changes, err := c.r.Changes(ctx, n)
	if err == nil && c.progress.Steps == 0 { // the reader may have begun earlier
		return c.r.Attributes(ctx, 0, atStep(n))
	}
	return changes, err
}

// changesInMember waits for a chosen step, so that a member which has none is not opened.
func (c *copier) changesInMember(ctx context.Context, n int) ([]variable.Attribute, error) {
	if !c.Steps.has(n) {
		return nil, nil
	}
	if start := c.r.MemberStart(n); start != c.memberStart {
		c.memberStart = start
		c.original = schema.Attributes{}
	}
	first := c.unnoted
	c.unnoted = n + 1
	return c.r.Attributes(ctx, first, atStep(n))
}

// giveAttributes gives the writer's open step the attributes of step n, as they fit what was copied of that.
func (c *copier) giveAttributes(n int) error {
	changes, err := c.original.Take(schema.Step{Old: n - c.memberStart, New: c.w.CurrentStep(), Cuts: c.cuts, HasVariable: c.HasVariable})
	for _, a := range changes {
		c.w.Definitions().Attributes.Set(a)
	}
	clear(c.cuts)
	return errs.InStep(n, err)
}

func (c *copier) copyVariable(ctx context.Context, n int, name string) error {
	var to core.Recoding
	hasBlock := false
	copyFrame := func(f *core.Frame) (err error) {
		if f.BlockID == 0 {
			if to, err = c.recodingOf(ctx, f); err != nil {
				return err
			}
		}
		// A variable that is left with no cells keeps an empty block, so that it is still in the step.
		isLastChance := !hasBlock && f.BlockID == f.Len-1
		if isLastChance || to.Region == nil || to.Region.Part(f.Box.Clone(), f.Box) {
			if err := c.w.CopyFrame(ctx, f, &to); err != nil {
				return fmt.Errorf("copying %w", inBlock(f, err))
			}
			hasBlock = true
		}
		c.finishFrame(f)
		return nil
	}
	if c.Cells != nil {
		return eachFrame(ctx, c.r, n, name, copyFrame)
	}
	return readEachFrame(ctx, c.r, n, name, copyFrame)
}
