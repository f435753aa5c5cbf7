package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/engine/internal/core"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/engine/internal/tools/salvage"
	"github.com/paso/paso/engine/internal/tools/schema"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/urls"
	"github.com/paso/paso/internal/system/vfs"
)

// RepairReport is documented in package engine.
type RepairReport struct {
	Dataset backend.Dataset
	Steps   []RepairedStep
	Notes   []string
}

// RepairedStep is documented in package engine.
type RepairedStep struct {
	New                                 int
	Damage, Suspect                     []Damage
	LostAttributes, Unchecked, Inferred bool
}

// dropped is the new number of a step that is not kept.
const dropped = -1

// Creator opens the output of a repair, in mode Replace, for an input of the given description.
type Creator func(input backend.Dataset) (*core.Writer, error)

// Repair copies the intact steps of the dataset that request names to the one at out, which create opens.
func Repair(ctx context.Context, request backend.Request, out string, create Creator, options Options) (_ RepairReport, err error) {
	remains, r, err := openRemains(ctx, request, out)
	if err != nil {
		return RepairReport{}, errs.In(request.Path, err)
	}
	defer func() { err = errors.Join(err, errs.In(r.Name(), r.Close(ctx))) }()
	w, err := create(remains.Dataset())
	if err != nil {
		return RepairReport{}, err
	}
	p := repairer{
		copier:   newCopier(w, r, options),
		remains:  remains,
		report:   RepairReport{Dataset: remains.Dataset(), Notes: remains.Notes},
		bringers: map[string]int{},
	}
	p.skipBoundsCheck = true
	err = p.run(ctx)
	return p.report, errors.Join(err, p.inOutput(w.Abandon(context.WithoutCancel(ctx))))
}

// openRemains returns what is left of a dataset, and a reader of all its stored steps.
func openRemains(ctx context.Context, request backend.Request, out string) (_ *salvage.Remains, _ *core.Reader, err error) {
	if request.Comm != nil {
		return nil, nil, errs.Invalid("Repair is for one rank")
	}
	if store.IsPattern(request.Path) {
		return nil, nil, errs.Invalid("a repair takes one dataset, and no dataset has this name; `paso verify` names the damaged ones that a pattern matches")
	}
	if err := checkApart(request.Path, out); err != nil {
		return nil, nil, err
	}
	request.IgnoreFlatten = true
	request.SelectSteps = ""
	request.Team, err = collective.Join(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	remains, err := salvage.Open(ctx, &request)
	if err != nil {
		return nil, nil, store.AdviseOnPattern(request.Path, err)
	}
	r, err := core.NewReader(ctx, remains, &request)
	return remains, r, err
}

func checkApart(in, out string) error {
	if err := store.CheckWritable(out); err != nil || urls.Scheme(in) != "" {
		return errs.In(out, err)
	}
	source, err := store.Absolute(in)
	target, _ := store.Absolute(out) // Open says what is wrong with it
	if err == nil && (source == target || store.CheckApart(out, in) != nil) {
		return errs.Invalid("writing %s would change it: choose another name", out)
	}
	return err
}

// repairer checks each step as Verify does, and then copies it as Copy does.
// It cannot do both at once, since a sink does not recover from a block that fails halfway.
type repairer struct {
	*copier
	remains *salvage.Remains
	report  RepairReport
	// pending has the attributes that dropped steps have brought since the last kept one, and bringers those steps.
	pending  core.AttributeSet
	bringers map[string]int
}

func (p *repairer) run(ctx context.Context) error {
	for n := range p.r.NumSteps() {
		p.report.Steps = append(p.report.Steps, RepairedStep{New: dropped})
		if err := cmp.Or(ctx.Err(), p.repairStep(ctx, n, &p.report.Steps[n])); err != nil {
			return err
		}
		p.finishStep()
	}
	if err := p.remains.Confirm(ctx); err != nil {
		return p.inInput(err)
	}
	if !slices.ContainsFunc(p.report.Steps, func(s RepairedStep) bool { return s.New != dropped }) {
		return p.inInput(errs.Damaged("no step is left to keep"))
	}
	p.placeLastAttributes()
	if err := p.endKeptStep(ctx); err != nil {
		return err
	}
	return p.inOutput(p.w.Close(ctx))
}

// endKeptStep ends the last kept step. That waits for the next, in case there is none to take the pending attributes.
func (p *repairer) endKeptStep(ctx context.Context) error {
	if !p.w.HasOpenStep() {
		return nil
	}
	return p.inOutput(p.w.EndStep(ctx))
}

func (p *repairer) repairStep(ctx context.Context, n int, result *RepairedStep) error {
	names, traits, stepErr := p.r.Names(ctx, n)
	attributesErr := p.takePending(ctx, n)
	result.LostAttributes = result.LostAttributes || attributesErr != nil
	if err := cmp.Or(stepErr, attributesErr); err != nil {
		if !salvage.IsLoss(err) {
			return p.inInput(err)
		}
		result.Damage = []Damage{{Step: n, Err: err}}
	}
	if stepErr != nil {
		return nil //nolint:nilerr // it is in the report
	}
	placement := p.remains.Placement(n)
	if placement.Doubt != nil && !p.KeepPartialSteps {
		result.Damage = append(result.Damage, Damage{Step: n, Err: errs.InStep(n, placement.Doubt)})
	}
	if len(result.Damage) > 0 && !p.KeepPartialSteps {
		return nil
	}
	names, err := p.intactVariables(ctx, n, names, placement.Doubt, result)
	for err == nil && (len(result.Damage) == 0 || p.KeepPartialSteps && len(names) > 0) {
		tried := len(names)
		names, err = p.beginStepWith(ctx, n, names, result)
		if err == nil && len(names) == tried {
			result.New = p.w.NumSteps()
			result.Unchecked = !traits.Checked
			result.Inferred = placement.Inferred
			return nil
		}
	}
	result.Suspect = nil
	return err
}

// takePending adds the attributes of step n to the pending ones.
func (p *repairer) takePending(ctx context.Context, n int) error {
	changes, err := p.r.Changes(ctx, n)
	if err != nil {
		return err
	}
	for _, a := range changes {
		if kept, found := p.w.Definitions().Attributes.Get(a.Name); found && kept.Type != a.Type {
			p.dropRetyped(n, a.Name)
			continue
		}
		p.pending.Set(a)
		p.bringers[a.Name] = n
	}
	return nil
}

// dropRetyped reports that step n gives an attribute another type, which no dataset can have. The step's data is worth more.
func (p *repairer) dropRetyped(n int, name string) {
	p.report.Steps[n].LostAttributes = true
	note := fmt.Sprintf("attribute %q changes its type, which ADIOS2 cannot read; only its values of the first type are kept", name)
	if !slices.Contains(p.report.Notes, note) {
		p.report.Notes = append(p.report.Notes, note)
	}
}

// intactVariables returns those of a step's variables that can be kept. doubt, if not nil, speaks against all its arrays.
func (p *repairer) intactVariables(ctx context.Context, n int, names []string, doubt error, result *RepairedStep) (intact []string, _ error) {
	for _, name := range names {
		suspicion, err := p.checkVariable(ctx, n, name, doubt)
		switch {
		case err != nil && !salvage.IsLoss(err):
			return nil, p.inInput(err)
		case err != nil || suspicion != nil && !p.KeepPartialSteps:
			result.Damage = append(result.Damage, Damage{n, name, cmp.Or(err, suspicion)})
			continue
		case suspicion != nil:
			result.Suspect = append(result.Suspect, Damage{n, name, suspicion})
		}
		intact = append(intact, name)
	}
	return intact, nil
}

// checkVariable returns what speaks against a variable without proving it damaged, and any error in reading it.
func (p *repairer) checkVariable(ctx context.Context, n int, name string, doubt error) (suspicion, err error) {
	isArray := false
	err = readEachFrame(ctx, p.r, n, name, func(f *core.Frame) error {
		if f.Data == nil {
			return nil
		}
		isArray = true
		err := cmp.Or(ctx.Err(), f.Data.CheckStored(ctx))
		if err == nil {
			err = checkBlock(ctx, f.Data, p.r.Threads())
		}
		if errors.Is(err, plan.ErrBounds) {
			suspicion = cmp.Or(suspicion, inBlock(f, err))
			err = nil
		}
		p.reportProgress()
		return inBlock(f, err)
	})
	if isArray {
		suspicion = cmp.Or(suspicion, doubt)
	}
	return errs.InVariable(n, name, suspicion), err
}

// beginStepWith begins a step with the variables, and returns those that the writer took. If that is
// not all, as when damage has changed one's type, it discards the step.
func (p *repairer) beginStepWith(ctx context.Context, n int, names []string, result *RepairedStep) (taken []string, _ error) {
	if err := p.endKeptStep(ctx); err != nil {
		return nil, err
	}
	if err := p.w.BeginStep(ctx); err != nil {
		return nil, p.inOutput(err)
	}
	for _, name := range names {
		err := p.copyVariable(ctx, n, name)
		switch {
		case err == nil:
			taken = append(taken, name)
		case p.w.Failure() == nil && (salvage.IsLoss(err) || errors.Is(err, errs.ErrInvalid)):
			result.Damage = append(result.Damage, Damage{n, name, err})
		default:
			return nil, fmt.Errorf("copying %s to %s: %w", p.r.Name(), p.w.Name(), err)
		}
	}
	if len(taken) < len(names) {
		return taken, p.inOutput(p.w.AbortStep(ctx))
	}
	for _, a := range p.pending.All() {
		p.original.Set(a)
	}
	p.pending = core.AttributeSet{}
	clear(p.bringers)
	return taken, p.giveAttributes(n)
}

// placeLastAttributes gives the last kept step the new attributes of the dropped steps
// behind it. It keeps the values that it had: a later time or counter would be wrong for it.
func (p *repairer) placeLastAttributes() {
	kept := &p.w.Definitions().Attributes
	var added, lost []string
	for _, a := range p.pending.All() {
		old, isKept := kept.Get(a.Name)
		switch {
		case schema.NamesItsStep(a): // which is not the last one that is kept
		case !isKept && p.w.HasOpenStep():
			kept.Set(a)
			added = append(added, strconv.Quote(a.Name))
		case !isKept || !model.SameAttribute(old, a):
			p.report.Steps[p.bringers[a.Name]].LostAttributes = true
			lost = append(lost, strconv.Quote(a.Name))
		}
	}
	if len(added) > 0 {
		p.report.Notes = append(p.report.Notes, "the last step has taken the attributes that dropped steps after it defined: "+strings.Join(added, ", "))
	}
	if len(lost) > 0 {
		p.report.Notes = append(p.report.Notes, "no step is left for the last values of these attributes: "+strings.Join(lost, ", "))
	}
}

// AdviseRepair adds to an error of Open that Repair may help, if there is metadata for it to go by.
func AdviseRepair(ctx context.Context, files vfs.FS, path string, err error) error {
	if !errors.Is(err, errs.ErrDamaged) {
		return err
	}
	dataset, failure := store.Locate(ctx, files, path)
	if failure != nil {
		return err
	}
	metadata, failure := dataset.With("/" + disk.MetadataFile).Open(ctx)
	if failure != nil {
		return err
	}
	size, failure := metadata.Size(ctx)
	if errors.Join(failure, metadata.Close()) != nil || size == 0 {
		return err
	}
	return fmt.Errorf("%w; `paso repair` copies the intact steps to a new dataset", err)
}
