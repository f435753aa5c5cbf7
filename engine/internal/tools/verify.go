package tools

import (
	"context"
	"errors"
	"syscall"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/core"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/base/errs"
)

// Report is what Verify found. It is documented in package engine.
type Report struct {
	Bytes     int64
	Damage    []Damage
	Unchecked []int
}

// Damage is documented in package engine.
type Damage struct {
	Step     int
	Variable string
	Err      error
}

// noStep is the Step of damage to the dataset as a whole.
const noStep = -1

// Verify checks all of a dataset that is open in mode ReadRandomAccess.
func Verify(ctx context.Context, r *core.Reader, options Options) (Report, error) {
	v := verifier{job: job{Options: options, r: r}}
	err := v.run(ctx)
	v.report.Bytes = v.progress.Bytes
	return v.report, errs.In(r.Name(), err)
}

type verifier struct {
	job
	report Report
}

func (v *verifier) run(ctx context.Context) error {
	if err := v.r.FinishChecks(ctx); err != nil {
		return err
	}
	for n := range v.r.NumSteps() {
		if err := errors.Join(v.checkStep(ctx, n), ctx.Err()); err != nil {
			return err
		}
		v.finishStep()
	}
	return v.checkDataset(ctx)
}

// note records damage, and passes on any other error.
func (v *verifier) note(step int, name string, err error) error {
	if errors.Is(err, errs.ErrDamaged) || errors.Is(err, syscall.EIO) {
		v.report.Damage = append(v.report.Damage, Damage{step, name, err})
		return nil
	}
	return err
}

// checkDataset notes damage to the whole, unless it is that of a step which is in the report.
func (v *verifier) checkDataset(ctx context.Context) error {
	isNoted := map[int]bool{}
	for _, d := range v.report.Damage {
		isNoted[d.Step] = true
	}
	err := v.r.Damage(ctx)
	failures, isOfMembers := errors.AsType[backend.MemberErrors](err)
	if !isOfMembers {
		failures = []error{err}
	}
	for _, failure := range failures {
		ofStep, isOfStep := errors.AsType[*backend.StepError](failure)
		if errors.Is(failure, errs.ErrDamaged) && isOfStep && isNoted[ofStep.Step] {
			continue
		}
		if err := v.note(noStep, "", failure); err != nil {
			return err
		}
	}
	return nil
}

func (v *verifier) checkStep(ctx context.Context, n int) error {
	names, traits, err := v.r.Names(ctx, n)
	if err != nil {
		return v.note(n, "", err)
	}
	if !traits.Checked {
		v.report.Unchecked = append(v.report.Unchecked, n)
	}
	_, err = v.r.Changes(ctx, n)
	if err := v.note(n, "", err); err != nil {
		return err
	}
	for _, name := range names {
		if err := v.note(n, name, v.checkVariable(ctx, n, name)); err != nil {
			return err
		}
	}
	return nil
}

func (v *verifier) checkVariable(ctx context.Context, n int, name string) error {
	return readEachFrame(ctx, v.r, n, name, func(f *core.Frame) error {
		if f.Data == nil || f.Data.Location == model.NoData {
			return nil
		}
		if err := checkBlock(ctx, f.Data, v.r.Threads()); err != nil {
			return inBlock(f, err)
		}
		v.finishFrame(f)
		return nil
	})
}

// checkBlock reads a block, and checks it by its checksums or else by whatever can speak for it.
func checkBlock(ctx context.Context, block *plan.Block, threads int) error {
	traits := block.Traits()
	switch {
	case traits.Checked && traits.CheckedWithChanges:
		return nil
	case traits.Checked:
		return plan.Scan(block.Frame(ctx), threads, nil)
	}
	if confirmed, err := block.CheckBounds(ctx, threads); confirmed || err != nil {
		return err
	}
	if err := plan.Scan(block.Frame(ctx), threads, nil); err != nil || !block.Operator {
		return err
	}
	// Now only decoding can show damage.
	cells, err := block.Cells(ctx)
	if err == nil {
		err = plan.Scan(cells, threads, nil)
	}
	return plan.UnlessUnsupported(err)
}
