package core

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/catalog"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// Names returns the sorted names of the variables in step n, which must not be changed, and how their data is checked.
func (r *Reader) Names(ctx context.Context, n int) ([]string, backend.DataTraits, error) {
	if err := r.checkOpen("Names"); err != nil {
		return nil, backend.DataTraits{}, err
	}
	step, err := r.catalog.At(ctx, n)
	if err != nil {
		return nil, backend.DataTraits{}, err
	}
	return step.Names(), step.Data(0).Traits(), nil
}

// Variables describes each variable of the selected steps as in the first of them that has it.
// With an error that spoils only some steps, it still returns those that can be read.
func (r *Reader) Variables(ctx context.Context, selectors []Selector) ([]variable.Info, error) {
	steps, failure := r.stepsToList("Variables", selectors)
	if failure != nil {
		return nil, failure
	}
	b := newBatch()
	defer b.free()
	var infos []variable.Info
	listed := map[string]bool{}
	for i := range steps.Len() {
		step, err := r.catalog.At(ctx, steps.At(i))
		if r.endsListing(ctx, err) {
			return nil, err
		}
		if err != nil {
			failure = cmp.Or(failure, err)
			continue
		}
		for _, name := range step.Names() {
			if listed[name] {
				continue
			}
			v, err := step.Variable(ctx, name, &b.spare)
			if r.endsListing(ctx, err) {
				return nil, err
			}
			if v == nil {
				failure = cmp.Or(failure, errs.InVariable(step.Number, name, err))
				continue
			}
			infos = append(infos, r.order.Info(v.Info))
			if steps.Len() > 1 {
				listed[name] = true
			}
		}
	}
	slices.SortFunc(infos, func(a, b variable.Info) int { return cmp.Compare(a.Name, b.Name) })
	return infos, failure
}

// endsListing reports whether the later steps would fail as this one has, each perhaps after a minute of retries.
func (r *Reader) endsListing(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || errors.Is(err, errs.ErrServer) || r.pace.Remote && errors.Is(err, errs.ErrRewound))
}

// StepsOf returns the numbers of the steps that have a variable. With errs.ErrDamaged
// it returns those before the first step that cannot be read.
func (r *Reader) StepsOf(ctx context.Context, name string) ([]int, error) {
	if err := r.checkOpen("Steps"); err != nil {
		return nil, err
	}
	steps, err := r.catalog.StepsOf(ctx, name, catalog.All)
	return steps.Numbers(), errs.OfVariable(name, err)
}

// attributeStep returns the step as of which attributes are given: the last of those selected, or -1.
func (r *Reader) attributeStep(call string, selectors []Selector) (int, error) {
	steps, err := r.stepsToList(call, selectors)
	return steps.At(steps.Len() - 1), err
}

// Attribute returns an attribute as of the selected step. It must not be changed.
func (r *Reader) Attribute(ctx context.Context, name string, selectors []Selector) (variable.Attribute, error) {
	n, err := r.attributeStep("InquireAttribute", selectors)
	if err != nil {
		return variable.Attribute{}, err
	}
	if r.asksOfAllMembers(selectors) {
		a, err := r.catalog.LatestAttribute(ctx, name)
		return a, errs.OfAttribute(name, err)
	}
	a, err := r.catalog.Attribute(ctx, name, n)
	return a, errs.OfAttribute(name, err)
}

// Attributes returns, as of the selected step, the attributes that have changed from step first on.
func (r *Reader) Attributes(ctx context.Context, first int, selectors []Selector) ([]variable.Attribute, error) {
	n, err := r.attributeStep("Attributes", selectors)
	if err != nil {
		return nil, err
	}
	if r.asksOfAllMembers(selectors) {
		return r.catalog.LatestAttributes(ctx, first)
	}
	return r.catalog.Attributes(ctx, first, n)
}

// asksOfAllMembers reports whether a look at attributes is at a series as a whole, and not at one of its steps.
func (r *Reader) asksOfAllMembers(selectors []Selector) bool {
	if !r.isRandom || r.Members() == nil {
		return false
	}
	var c choice
	_ = c.pass("Attributes", selectors, byDatasetSteps, r.order) // attributeStep has reported a mistake
	return !c.is(byDatasetSteps)
}

// Changes returns the attributes that step n itself has stored, and remembers none of them.
func (r *Reader) Changes(ctx context.Context, n int) ([]variable.Attribute, error) {
	if err := cmp.Or(r.checkOpen("Changes"), r.catalog.CheckSteps(n, 1)); err != nil {
		return nil, err
	}
	changes, err := r.catalog.Source().Changes(ctx, n)
	return changes, errs.InStep(n, err)
}
