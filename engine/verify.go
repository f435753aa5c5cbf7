package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/base/errs"
)

// Report is what [IO.Verify] found.
type Report struct {
	Dataset Dataset
	// Steps and Bytes are how much was looked at.
	Steps int
	Bytes int64
	// Damage is empty if the dataset is good.
	Damage []Damage
	// Unchecked has the steps whose data carries no checksums, such as those that
	// ADIOS2 wrote. Their bytes are all there and fit their min and max, but cannot be vouched for.
	Unchecked []int
	// Gauge has the gauge fields of the last step, if there is no damage.
	Gauge []GaugeField
}

// Damage is one thing that is wrong with a dataset.
type Damage struct {
	// Step is -1 if the damage is not in one step.
	Step int
	// Variable is empty if the damage is not in one variable.
	Variable string
	// Err says all of it, the step and variable included.
	Err error
}

// Verify reads every byte of a dataset's metadata and data, and checks it. The
// error is for a dataset that cannot be opened or gone through; damage inside
// one is in the report, once for each step and variable.
func (io *IO) Verify(ctx context.Context, path string, options ...TaskOption) (_ Report, err error) {
	if newTask(options).forCopy {
		return Report{}, errs.Invalid("%s: Verify checks a whole dataset, and takes no option of Copy", path)
	}
	r, err := io.Open(ctx, path, ReadRandomAccess, IgnoreFlattenSteps(true))
	if err != nil {
		return Report{}, err
	}
	defer func() { err = errors.Join(err, r.Close(ctx)) }()
	v := verifier{task: newTask(options), engine: r, report: Report{Dataset: r.Dataset(), Steps: r.NumSteps()}}
	for n := 0; err == nil && n < r.NumSteps(); n++ {
		err = errors.Join(v.step(ctx, n), ctx.Err())
		v.advance(r, 1, 0)
	}
	if err == nil {
		err = v.dataset()
	}
	if err == nil && len(v.report.Damage) == 0 && r.NumSteps() > 0 {
		if v.report.Gauge, err = gaugeFields(ctx, r, r.NumSteps()-1); errors.Is(err, ErrUnwritten) || errors.Is(err, errors.ErrUnsupported) {
			err = nil // a field that cannot be read whole has no plaquette, and that is no damage
		}
	}
	v.report.Bytes = v.progress.Bytes
	return v.report, r.fail(err)
}

type verifier struct {
	*task
	engine   *Engine
	report   Report
	variable backend.Variable
}

// note records damage, and passes on any other error.
func (v *verifier) note(step int, name string, err error) error {
	if errors.Is(err, ErrDamaged) || errors.Is(err, syscall.EIO) {
		v.report.Damage = append(v.report.Damage, Damage{step, name, err})
		return nil
	}
	return err
}

// dataset notes damage to the whole, unless it is that of a step which is in the report.
func (v *verifier) dataset() error {
	err := v.engine.reader.archive.Damage()
	if found := v.report.Damage; errors.Is(err, ErrDamaged) && len(found) > 0 &&
		strings.HasPrefix(err.Error(), fmt.Sprintf("step %d:", found[len(found)-1].Step)) {
		return nil
	}
	return v.note(-1, "", err)
}

func (v *verifier) step(ctx context.Context, n int) error {
	archive := v.engine.reader.archive
	step, err := archive.At(n)
	if err != nil {
		return v.note(n, "", inStep(n, err))
	}
	if !step.Checked() {
		v.report.Unchecked = append(v.report.Unchecked, n)
	}
	if _, err := archive.Changes(n); err != nil {
		if err := v.note(n, "", inStep(n, err)); err != nil {
			return err
		}
	}
	for _, name := range step.Names() {
		if err := v.note(n, name, inVariable(n, name, v.blocks(ctx, step, name))); err != nil {
			return err
		}
	}
	return nil
}

func (v *verifier) blocks(ctx context.Context, step backend.Step, name string) error {
	if _, err := step.Variable(name, &v.variable); err != nil || v.variable.Kind.IsValue() {
		return err
	}
	for i := range v.variable.Blocks {
		block := &v.variable.Blocks[i]
		if block.Location < 0 {
			continue
		}
		if err := v.block(ctx, step, block); err != nil {
			return fmt.Errorf("block %d: %w", i, err)
		}
		v.advance(v.engine, 0, block.Size)
	}
	return nil
}

func (v *verifier) block(ctx context.Context, step backend.Step, block *backend.Block) error {
	if backend.CheckedAtOpen(step) && step.Checked() {
		return nil
	}
	threads := v.engine.reader.pace.Threads
	if !step.Checked() {
		if confirmed, err := disk.CheckBounds(ctx, step, &v.variable.Info, block, threads); confirmed || err != nil {
			return err
		}
	}
	if err := plan.Scan(plan.Stored(ctx, step, block), threads); err != nil || !block.Operator || step.Checked() {
		return err
	}
	// With no checksums, only decoding can show damage.
	cells, err := plan.Cells(ctx, step, &v.variable.Info, block)
	if err == nil {
		err = plan.Scan(cells, threads)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}
