package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// EndStep publishes the open step, or discards it on all ranks and says why.
func (w *Writer) EndStep(ctx context.Context) error {
	if err := w.checkOpen("EndStep"); err != nil {
		return err
	}
	return w.endStep(ctx, nil)
}

// EndStepWith is EndStep with attributes that are set only if the step is published. It takes over their memory.
func (w *Writer) EndStepWith(ctx context.Context, own []variable.Attribute) error {
	if err := w.checkOpen("EndStepWith"); err != nil {
		return err
	}
	if w.joinStep(ctx, "EndStepWith") != nil {
		return w.endStep(ctx, nil) // which tells all ranks that this one has no step
	}
	attributes := &w.definitions.Attributes
	before := make([]versioned, len(own))
	for i := range own {
		before[i] = attributes.saved(own[i].Name)
	}
	var refusal error
	for _, a := range own {
		refusal = cmp.Or(refusal, attributes.Define(a))
	}
	err := w.endStep(ctx, refusal)
	if err != nil {
		for i := range before {
			attributes.restore(&before[i])
		}
		w.attributesOffered = attributes.version
	}
	return err
}

// endStep discards the step if there is a refusal, once the other ranks know of it.
func (w *Writer) endStep(ctx context.Context, refusal error) error {
	attributes := &w.definitions.Attributes
	mistake := w.joinStep(ctx, "EndStep")
	changes := attributes.since(w.attributesSent)
	if w.hasOpenStep {
		w.hasSteps = true
		w.attributesOffered = attributes.version
		w.putSpans()
		changes = w.losses.addTo(changes, attributes)
		mistake = cmp.Or(refusal, w.checkStep(changes))
	}
	if err := w.agreeToEnd(ctx, mistake, changes); err != nil {
		if w.err != nil {
			return err
		}
		if w.hasOpenStep {
			err = fmt.Errorf("step %d was discarded: %w", w.sink.Step(), err)
		}
		w.NoteLoss(err)
		return errors.Join(err, w.discardStep(ctx))
	}
	w.schema.EndStep(changes)
	w.leaveStep()
	w.attributesSent = attributes.version
	return w.failPermanently(w.sink.EndStep(ctx, changes))
}

// checkStep returns why this rank's part of the open step cannot be published with these attributes, or nil.
func (w *Writer) checkStep(changes []variable.Attribute) error {
	if w.spoiled != nil {
		return fmt.Errorf("a Put failed: %w", w.spoiled)
	}
	for i := range changes {
		a := &changes[i]
		if err := w.schema.AdmitAttribute(a.Name, a.Type, w.team.Rank()); err != nil {
			return errs.OfAttribute(a.Name, err)
		}
	}
	return nil
}

var errAborted = errs.Invalid("it called AbortStep")

// AbortStep takes the place of EndStep, so one rank can discard a step for all.
func (w *Writer) AbortStep(ctx context.Context) error {
	if err := w.checkOpen("AbortStep"); err != nil {
		return err
	}
	mistake := w.joinStep(ctx, "AbortStep")
	_, err := w.agree(ctx, collective.Report{Call: "EndStep", Err: errAborted}, nil)
	if w.err != nil {
		return err
	}
	return errors.Join(mistake, w.discardStep(ctx))
}

func (w *Writer) discardStep(ctx context.Context) error {
	w.schema.DiscardStep()
	clear(w.losses.sent) // which may have counted on this step
	w.leaveStep()
	return w.failPermanently(w.sink.AbortStep(ctx))
}

func (w *Writer) leaveStep() {
	w.hasOpenStep = false
	w.spans = nil
	w.spoiled = nil
	w.shapes.reset()
	w.losses.leaveStep()
	clear(w.spanned)
	clear(w.manifest)
}
