package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/payload"
	"github.com/paso/paso/internal/errs"
)

// writer keeps a sink's calls in order, and half a step from being published.
type writer struct {
	io      *IO
	sink    backend.Sink
	request backend.Request

	open     bool // a step is
	explicit bool // BeginStep or EndStep has been called
	// err is the first failure of the sink, after which nothing more is written.
	err error
	// lost is why a step was discarded against the caller's wish.
	lost error
	// attributesSent is the version of the IO's attributes that the dataset has.
	attributesSent int

	// Of the open step:
	refused map[string]error // the variables whose last Put failed
	shapes  shapeLog
	spans   []span
	spanned map[string]bool // the variables that have spans

	// Reused by every Put:
	put     backend.Put
	payload payload.Block
	value   []byte
}

func openWriter(ctx context.Context, io *IO, request backend.Request) (*writer, error) {
	sink, err := backends[io.engine].Create(ctx, request)
	if err != nil {
		return nil, err
	}
	return &writer{
		io: io, sink: sink, request: request,
		refused: map[string]error{}, spanned: map[string]bool{},
	}, nil
}

// stick makes a failure of the sink the answer to every later call.
func (w *writer) stick(err error) error {
	if err != nil {
		w.err = inStep(w.sink.Step(), err)
	}
	return w.err
}

func (w *writer) beginStep(ctx context.Context) error {
	if w.open {
		return errs.Invalid("BeginStep while step %d is open; call EndStep first", w.sink.Step())
	}
	if err := w.sink.BeginStep(ctx); err != nil {
		return inStep(w.sink.Step(), err)
	}
	w.open, w.explicit = true, true
	return nil
}

// needStep opens the one step of a program that never calls BeginStep.
func (w *writer) needStep() error {
	if w.open {
		return nil
	}
	if w.explicit {
		return errs.Invalid("Put between steps; call BeginStep first")
	}
	err := w.sink.BeginStep(context.Background())
	w.open = err == nil
	return err
}

func (w *writer) flush(ctx context.Context) error {
	if !w.open {
		return nil
	}
	return w.stick(w.sink.Flush(ctx))
}

func (w *writer) endStep(ctx context.Context) error {
	if !w.open {
		return errs.Invalid("EndStep with no step open; call BeginStep first")
	}
	w.explicit = true
	w.putSpans()
	if w.err != nil {
		return w.err
	}
	if len(w.refused) > 0 {
		first := slices.Min(slices.Collect(maps.Keys(w.refused)))
		w.lost = fmt.Errorf("step %d was discarded because a Put failed: %w", w.sink.Step(), w.refused[first])
		return errors.Join(w.lost, w.abortStep(ctx))
	}
	changes, version := w.io.attributes.since(w.attributesSent)
	w.leaveStep()
	w.attributesSent = version
	return w.stick(w.sink.EndStep(ctx, changes))
}

func (w *writer) abortStep(ctx context.Context) error {
	if !w.open {
		return errs.Invalid("AbortStep with no step open")
	}
	w.leaveStep()
	return w.stick(w.sink.AbortStep(ctx))
}

func (w *writer) leaveStep() {
	w.open, w.spans = false, nil
	clear(w.refused)
	w.shapes.reset()
	clear(w.spanned)
}

func (w *writer) close(ctx context.Context) error {
	err := w.finish(ctx)
	if w.request.Replace {
		if err == nil {
			err = errors.Join(w.lost, ctx.Err())
		}
		if err != nil {
			err = fmt.Errorf("not replaced: %w", err)
		}
	}
	return errors.Join(err, w.sink.Close(ctx, err == nil))
}

// finish deals with what the caller left open.
func (w *writer) finish(ctx context.Context) error {
	switch {
	case w.err != nil:
		return w.err
	case w.open && w.explicit:
		return errs.Invalid("step %d was discarded: Close came before its EndStep", w.sink.Step())
	case !w.open && !w.explicit && w.sink.Step() == 0 && w.io.attributes.version > 0:
		// A dataset of attributes alone needs a step to hold them.
		if err := w.needStep(); err != nil {
			return err
		}
	case !w.open:
		return nil
	}
	return w.endStep(ctx)
}
