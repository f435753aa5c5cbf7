package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
)

var (
	errAbandoned     = errors.New("it abandoned the dataset")
	errClosedInPanic = errors.New("Close was called during a panic, so the dataset was abandoned")
)

// Abandon releases the dataset of a program that gives up. After Close it does nothing.
func (w *Writer) Abandon(ctx context.Context) error {
	if w.closed {
		return nil
	}
	w.closed = true
	return w.release(ctx, "Abandon", errAbandoned)
}

// CloseAlone is Abandon, except that a file with no step open or on its way counts as finished.
func (w *Writer) CloseAlone(ctx context.Context) error {
	markFinished := w.sink.Traits().MarkFinished
	if markFinished != nil && !w.hasOpenStep && w.async == nil && w.Failure() == nil {
		markFinished()
	}
	return w.Abandon(ctx)
}

// Close finishes the dataset, and releases it whatever it returns. A second Close does nothing.
func (w *Writer) Close(ctx context.Context) error {
	switch {
	case w.closed:
		return nil
	case !w.openedInPanic && panicking():
		return errors.Join(errClosedInPanic, w.Abandon(ctx))
	}
	w.closed = true
	if w.sink.Traits().PublishesAtClose && !w.request.Replace && !w.hasOpenStep {
		// The ended step is kept only if the ranks agree to close.
		var stop context.CancelFunc
		ctx, stop = collective.WithGrace(ctx)
		defer stop()
	}
	lateAttribute, err := w.finish(ctx)
	if w.request.Replace {
		err = w.checkReplacement(ctx, err)
	}
	err = errors.Join(err, w.release(ctx, "Close", err))
	if err != nil || lateAttribute == "" {
		return err
	}
	// Only a step can carry an attribute, and a published step is never rewritten.
	return errs.OfAttribute(lateAttribute, errs.Invalid("not stored, because no step ended after it was defined; all steps are stored, and the dataset is closed"))
}

// checkReplacement returns why the old dataset must stay, or nil.
func (w *Writer) checkReplacement(ctx context.Context, failure error) error {
	err := cmp.Or(failure, ctx.Err())
	if err == nil && w.sink.Step() == 0 {
		err = errs.Invalid("no step was written")
	}
	if err != nil {
		return fmt.Errorf("not replaced: %w", err)
	}
	return nil
}

// release closes the sink. With a reason to give up, it does not wait for the other ranks.
func (w *Writer) release(ctx context.Context, call string, reason error) error {
	if reason != nil {
		w.team.Leave(ctx, call, reason)
	}
	err := w.sink.Close(ctx, reason == nil)
	if err == nil && w.err == nil {
		err = w.Failure() // of a step that was still being written in the background
	}
	return errors.Join(err, w.team.Close(), w.devices.Close())
}

// finish deals with what the caller left open. It returns the name of an attribute that no step is left for, if any.
func (w *Writer) finish(ctx context.Context) (lateAttribute string, err error) {
	if err := w.Failure(); err != nil {
		return "", err
	}
	if w.hasOpenStep && w.hasSteps {
		return "", errs.Invalid("step %d was discarded: Close came before its EndStep", w.sink.Step())
	}
	report := collective.Report{Call: "Close", Data: w.leftovers().encode()}
	if w.request.Replace {
		report.Err = w.lost // which not every rank may know of
	}
	reply, err := w.agree(ctx, report, joinLeftovers)
	if err != nil {
		return "", err
	}
	left := decodeLeftovers(reply)
	if !left.step {
		return left.attribute, nil
	}
	_ = w.needStep(ctx) // endStep tells all ranks if there is none
	return "", w.endStep(ctx, nil)
}

// leftovers is what has not been stored when Close is called.
type leftovers struct {
	step      bool   // the one step of a program that never calls BeginStep
	attribute string // the name of one that came after the last step
}

func (w *Writer) leftovers() leftovers {
	// A new dataset of attributes alone needs a step to hold them. In mode Replace, it is likelier a program that returned early.
	onlyAttributes := !w.hasSteps && w.sink.Step() == 0 && w.definitions.Attributes.version > 0 && !w.request.Replace
	left := leftovers{step: w.hasOpenStep || onlyAttributes}
	for _, a := range w.definitions.Attributes.since(w.attributesOffered) {
		if w.definitions.Attributes.isByProgram(a.Name) && !w.schema.HasAttribute(a) {
			left.attribute = a.Name
			break
		}
	}
	return left
}

func (l leftovers) encode() []byte {
	var w wire.Writer
	w.Bool(l.step)
	w.String(l.attribute)
	return w
}

func decodeLeftovers(message []byte) leftovers {
	r := wire.NewReader(message)
	return leftovers{step: r.Bool(), attribute: r.Text()}
}

func joinLeftovers(ranks [][]byte) ([]byte, error) {
	var all leftovers
	for _, message := range ranks {
		one := decodeLeftovers(message)
		all.step = all.step || one.step
		all.attribute = cmp.Or(all.attribute, one.attribute)
	}
	return all.encode(), nil
}

// panicking reports whether the caller runs in a function that was deferred and that runs because of a panic.
// Unlike recover, it sees through a closure around the call, and leaves the panic alone.
func panicking() bool {
	var callers [64]uintptr
	n := runtime.Callers(0, callers[:])
	return slices.ContainsFunc(callers[:n], func(pc uintptr) bool {
		return runtime.FuncForPC(pc-1).Name() == "runtime.gopanic"
	})
}
