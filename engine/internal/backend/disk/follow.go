package disk

import (
	"context"
	"errors"
	"fmt"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/vfs"
)

// follower is a backend.Archive that goes through a dataset while it grows.
type follower struct {
	*dataset
	watcher vfs.Watcher
	// fingerprints has one for each step that Next has passed.
	fingerprints []uint32
	// lossReported is set once Next has said that steps are missing at the end.
	lossReported bool
	// sawWriter is set once Next has found the dataset unfinished.
	sawWriter bool
	// isSilent is set if a remote index has not changed for too long.
	isSilent bool
}

func follow(ctx context.Context, request backend.Request, formats []Format) (*follower, error) {
	place, err := PlaceOf(ctx, request)
	if err != nil {
		return nil, err
	}
	var d *dataset
	if request.Peek {
		d, err = openIndex(ctx, place, formats, true)
	} else {
		d, err = awaitDataset(ctx, place, formats, request.OpenTimeout)
	}
	if err != nil {
		return nil, err
	}
	if request.Random && !request.Peek {
		if err := d.awaitLastStep(ctx); err != nil {
			return nil, errors.Join(err, d.files.Close())
		}
	}
	return &follower{dataset: d}, nil
}

func (f *follower) Traits() backend.SourceTraits { return f.traits(f) }

func (f *follower) Next(ctx context.Context) (int, backend.Step, error) {
	n, step, _, err := f.next(ctx)
	return n, step, err
}

// next is Next, and also returns the step's extent.
func (f *follower) next(waiting context.Context) (int, backend.Step, []byte, error) {
	ctx := f.forRequests(waiting)
	for {
		if f.isAtEnd() {
			if err := f.awaitStep(waiting); err != nil {
				return len(f.fingerprints), nil, nil, err
			}
		}
		n := len(f.fingerprints)
		step, extent, err := f.awaitMetadata(ctx, n)
		_, size := f.Extent(n)
		fingerprint := fingerprintOf(extent, size)
		if f.isOutdated(ctx, n, fingerprint, err) {
			if err := f.reopen(ctx); err != nil {
				return len(f.fingerprints), nil, nil, err
			}
			continue
		}
		if err == nil || errors.Is(err, errs.ErrDamaged) {
			f.fingerprints = append(f.fingerprints, fingerprint)
			f.guard.passed = n
			f.guard.passedFingerprint = fingerprint
		}
		return n, step, extent, err
	}
}

// forRequests returns the context of all but the wait for the writer.
func (d *dataset) forRequests(waiting context.Context) context.Context {
	if d.guard.isSnapshot() {
		return backend.BeyondStepTimeout(waiting)
	}
	return waiting
}

// isAtEnd reports whether Next has passed all the steps that are known.
func (f *follower) isAtEnd() bool { return len(f.fingerprints) == f.Len() }

// awaitMetadata loads step n, and waits if its metadata is still on its way.
func (f *follower) awaitMetadata(ctx context.Context, n int) (step Step, extent []byte, err error) {
	err = f.files.Try(ctx, n, func() (err error) {
		step, extent, err = f.Load(ctx, n)
		if errors.Is(err, errs.ErrDamaged) && f.hasChanged(ctx) {
			return errDropped // or the step's record was read before all of it had arrived
		}
		return err
	})
	return step, extent, err
}

// awaitStep returns nil when the index has a step that Next has not passed.
func (f *follower) awaitStep(waiting context.Context) error {
	ctx := f.forRequests(waiting)
	for {
		// The lock is looked at first: what a writer has left when that is free, is final.
		died := f.WriterDied()
		f.sawWriter = f.sawWriter || f.guard.unfinished
		// The header that ends a run can reach the server before its last steps do.
		closing := f.guard.cached && f.sawWriter && f.guard.isLocked() && f.guard.inGrace()
		err := f.refresh(ctx)
		if err != nil && f.files.IsRemote() && !errors.Is(err, errs.ErrRewound) {
			return err
		}
		if err != nil || f.isAtEnd() && f.isRecreated(ctx) {
			err = f.reopen(ctx)
			died = false
		}
		if err != nil || !f.isAtEnd() {
			return err
		}
		loss := f.LostSteps(ctx)
		switch {
		case closing, errs.IsIncomplete(loss) && f.guard.mayBeLate():
			err = f.awaitChange(waiting)
		case loss != nil && f.lossReported:
			return errs.ErrEndOfStream
		case loss != nil:
			f.lossReported = errors.Is(loss, errs.ErrDamaged)
			return loss
		case !f.Unfinished():
			return errs.ErrEndOfStream
		case died && f.WriterDied():
			return errs.New(errs.ErrWriterDied, "the writer died without closing the dataset")
		case f.WriterDied(): // look once more before saying so
		case f.isSilent:
			return errSilent
		default:
			err = f.awaitChange(waiting)
		}
		if err != nil {
			return err
		}
	}
}

// refresh takes in the new steps. It fails if they may not continue those passed, or cannot be read from the open files.
func (f *follower) refresh(ctx context.Context) error {
	if f.guard.cached {
		f.guard.live.Revalidate()
		f.files.Meta.Revalidate()
	}
	// A change before the refresh could hide behind the records that it adds.
	if f.hasChanged(ctx) {
		return errDropped
	}
	if f.guard.isSnapshot() {
		if !f.Unfinished() {
			return nil
		}
		return f.pollIndex(ctx)
	}
	if err := f.Refresh(ctx); err != nil {
		return err
	}
	if f.hasChanged(ctx) {
		return errDropped
	}
	return f.guard.noteRefresh(ctx)
}

// awaitChange may return before anything has changed.
func (f *follower) awaitChange(ctx context.Context) error {
	if f.watcher == nil {
		f.watcher = f.files.indexLocation().Watch()
		if !f.files.IsRemote() {
			return nil // the change may have come before the watch began
		}
	}
	if err := f.watcher.Wait(ctx); err != nil {
		return fmt.Errorf("waiting for the writer: %w", err)
	}
	return nil
}

func (f *follower) Close(context.Context) (err error) {
	if f.watcher != nil {
		err = f.watcher.Close()
		f.watcher = nil
	}
	return errors.Join(err, f.files.Close())
}
