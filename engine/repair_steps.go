package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/engine/internal/tools/schema"
	"github.com/paso/paso/internal/base/errs"
)

// repairer checks each step as Verify does, and then copies it as Copy does.
// It cannot do both at once, since a sink does not recover from a block that fails halfway.
type repairer struct {
	copier
	checker verifier
	salvage *disk.Salvage
	report  RepairReport
	// pending has the attributes that dropped steps have brought since the last kept one, and bringers those steps.
	pending  attributeSet
	bringers map[string]int
}

func newRepairer(t *task, w, r *Engine, salvage *disk.Salvage, threads int) *repairer {
	r.reader = &reader{pace: plan.Pace{Threads: threads}}
	if report := t.report; report != nil {
		t.report = func(p Progress) {
			p.TotalSteps = salvage.Len
			report(p)
		}
	}
	d := salvage.Dataset
	sparse := sparseValues{dataset: d, steps: salvage.Len, step: func(n int) backend.Step { return salvage.Step(n).Step }}
	return &repairer{
		copier: copier{task: t, w: w, r: r, sparse: sparse}, checker: verifier{task: t, engine: r}, salvage: salvage, bringers: map[string]int{},
		report: RepairReport{
			Dataset: publicDataset(d),
			Notes:   salvage.Notes,
		},
	}
}

func (p *repairer) steps(ctx context.Context) error {
	for n := range p.salvage.Len {
		p.report.Steps = append(p.report.Steps, RepairedStep{New: -1})
		if err := cmp.Or(ctx.Err(), p.step(ctx, n, &p.report.Steps[n])); err != nil {
			return err
		}
		p.advance(p.r, 1, 0)
	}
	if !slices.ContainsFunc(p.report.Steps, func(s RepairedStep) bool { return s.New >= 0 }) {
		return p.r.fail(errs.Damaged("no step is left to keep"))
	}
	p.lastAttributes()
	return p.endStep(ctx)
}

// endStep ends the last kept step. That waits for the next, in case there is none to take the pending attributes.
func (p *repairer) endStep(ctx context.Context) error {
	if !p.w.writer.open {
		return nil
	}
	return p.w.EndStep(ctx)
}

func (p *repairer) step(ctx context.Context, n int, result *RepairedStep) error {
	left := p.salvage.Step(n)
	result.LostAttributes = left.ChangesErr != nil
	if left.ChangesErr == nil {
		for _, a := range left.Changes {
			p.pending.set(a)
			p.bringers[a.Name] = n
		}
	}
	if err := cmp.Or(left.Err, left.ChangesErr); err != nil {
		if !disk.IsLoss(err) {
			return p.r.fail(inStep(n, err))
		}
		result.Damage = []Damage{{n, "", inStep(n, err)}}
	}
	if left.Doubt != nil && !p.partial {
		result.Damage = append(result.Damage, Damage{n, "", inStep(n, left.Doubt)})
	}
	if left.Err != nil || len(result.Damage) > 0 && !p.partial {
		return nil
	}
	names, err := p.intact(ctx, n, &left, result)
	for err == nil && (len(result.Damage) == 0 || p.partial && len(names) > 0) {
		tried := len(names)
		if names, err = p.write(ctx, n, left.Step, names, result); err == nil && len(names) == tried {
			result.New, result.Unchecked, result.Inferred = p.w.NumSteps(), !left.Step.Checked(), left.Inferred
			return nil
		}
	}
	result.Suspect = nil
	return err
}

// intact returns the variables of a step that can be kept.
func (p *repairer) intact(ctx context.Context, n int, left *disk.Salvaged, result *RepairedStep) (names []string, _ error) {
	for _, name := range left.Step.Names() {
		err := p.check(ctx, left.Step, name)
		if err == nil && !p.checker.variable.Kind.IsValue() {
			err = left.Doubt
		}
		switch found := (Damage{n, name, inVariable(n, name, err)}); {
		case err == nil:
		case !disk.IsLoss(err):
			return nil, p.r.fail(found.Err)
		case p.partial && (errors.Is(err, disk.ErrBounds) || errors.Is(err, left.Doubt)):
			result.Suspect = append(result.Suspect, found)
		default:
			result.Damage = append(result.Damage, found)
			continue
		}
		names = append(names, name)
	}
	return names, nil
}

func (p *repairer) check(ctx context.Context, step backend.Step, name string) error {
	v := &p.checker.variable
	if _, err := step.Variable(name, v); err != nil || v.Kind.IsValue() {
		return err
	}
	var suspect error
	for i := range v.Blocks {
		block := &v.Blocks[i]
		if block.Location < 0 {
			return errs.Unsupported("the variable is derived, and has no data to copy")
		}
		err := cmp.Or(ctx.Err(), step.Stored(block))
		if err == nil {
			err = p.checker.block(ctx, step, block)
		}
		if errors.Is(err, disk.ErrBounds) {
			suspect = cmp.Or(suspect, fmt.Errorf("block %d: %w", i, err))
			err = nil
		}
		if err != nil {
			return fmt.Errorf("block %d: %w", i, err)
		}
		p.advance(p.r, 0, 0)
	}
	return suspect
}

// write begins a step with the variables, and returns those that the writer took. If that is
// not all, as when damage has changed one's type, it discards the step.
func (p *repairer) write(ctx context.Context, n int, step backend.Step, names []string, result *RepairedStep) (taken []string, _ error) {
	if err := p.endStep(ctx); err != nil {
		return nil, err
	}
	if err := p.w.BeginStep(ctx); err != nil {
		return nil, err
	}
	for _, name := range names {
		switch err := inVariable(n, name, p.blocks(ctx, step, name)); {
		case err == nil:
			taken = append(taken, name)
		case p.w.writer.err == nil && (disk.IsLoss(err) || errors.Is(err, ErrInvalid)):
			result.Damage = append(result.Damage, Damage{n, name, err})
		default:
			return nil, fmt.Errorf("copying %s to %s: %w", p.r.path, p.w.path, err)
		}
	}
	if len(taken) < len(names) {
		return taken, p.w.AbortStep(ctx)
	}
	changes, _ := p.pending.since(0)
	for _, a := range changes {
		p.original.Set(a)
	}
	p.pending, p.bringers = attributeSet{}, map[string]int{}
	return taken, p.giveAttributes(n)
}

// lastAttributes gives the last kept step the new attributes of the dropped steps
// behind it. It keeps the values that it had: a later time or counter would be wrong for it.
func (p *repairer) lastAttributes() {
	kept := &p.w.writer.io.attributes
	changes, _ := p.pending.since(0)
	var added, lost []string
	for _, a := range changes {
		switch old := kept.byName[a.Name]; {
		case schema.NamesItsStep(a): // which is not the last one that is kept
		case old == nil && p.w.writer.open:
			kept.set(a)
			added = append(added, fmt.Sprintf("%q", a.Name))
		case old == nil || !sameAttribute(old.Value.(versioned).Attribute, a):
			p.report.Steps[p.bringers[a.Name]].LostAttributes = true
			lost = append(lost, fmt.Sprintf("%q", a.Name))
		}
	}
	if len(added) > 0 {
		p.report.Notes = append(p.report.Notes, "the last step has taken the attributes that dropped steps after it defined: "+strings.Join(added, ", "))
	}
	if len(lost) > 0 {
		p.report.Notes = append(p.report.Notes, "no step is left for the last values of these attributes: "+strings.Join(lost, ", "))
	}
}
