package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/vfs"
)

// follower is a backend.Archive that goes through a dataset while it grows.
type follower struct {
	*dataset
	formats []Format
	watcher vfs.Watcher
	// seen has the fingerprint of each step that Next has passed.
	seen []uint32
	// lossReported is set once Next has said that steps are missing at the end.
	lossReported bool
	// sawWriter is set once Next has found the dataset unfinished.
	sawWriter bool
}

func follow(ctx context.Context, request backend.Request, formats []Format) (*follower, error) {
	path, err := store.Absolute(request.Path)
	if err != nil {
		return nil, err
	}
	d, err := await(ctx, Place{request.FS, path, request.MaxOpenFiles}, formats, request.OpenTimeout)
	if err != nil {
		return nil, err
	}
	if request.Random {
		if err := d.awaitLastStep(ctx); err != nil {
			return nil, errors.Join(err, d.files.Close())
		}
	}
	return &follower{dataset: d, formats: formats}, nil
}

// creationTime is how long a writer is given to put the header into an empty md.idx.
const creationTime = 100 * time.Millisecond

// await opens a dataset, and waits so long for a writer to create it.
func await(ctx context.Context, place Place, formats []Format, patience time.Duration) (*dataset, error) {
	for began, pause := time.Now(), time.Millisecond; ; pause = min(2*pause, longestPause) {
		d, err := openDataset(place, formats)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errs.ErrRewound) {
			vfs.RefreshName(place.FS, filepath.Join(place.Path, IndexFile))
			d, err = openDataset(place, formats)
		}
		waited := time.Since(began)
		switch empty := errors.Is(err, errNoHeader); {
		case !empty && !errors.Is(err, fs.ErrNotExist), patience == 0 && !empty:
			return d, err
		case waited >= max(patience, creationTime), !empty && waited >= patience:
			return nil, fmt.Errorf("after waiting %v: %w", waited.Round(time.Millisecond), err)
		}
		if err := sleep(ctx, pause); err != nil {
			return nil, fmt.Errorf("waiting for a writer to create the dataset: %w", err)
		}
	}
}

// Next implements backend.Source.
func (f *follower) Next(ctx context.Context) (int, backend.Step, error) {
	for {
		if len(f.seen) == f.Len() {
			if err := f.awaitStep(ctx); err != nil {
				return len(f.seen), nil, err
			}
		}
		n := len(f.seen)
		s, metadata, err := f.loadNext(ctx)
		_, size := f.Extent(n)
		fingerprint := fingerprintOf(metadata, size)
		if f.outdated(n, fingerprint, err) {
			if err := f.reopen(ctx); err != nil {
				return len(f.seen), nil, err
			}
			continue
		}
		if err == nil || errors.Is(err, errs.ErrDamaged) {
			f.seen = append(f.seen, fingerprint)
			f.files.run.passed = n
			f.files.run.passedFingerprint = fingerprint
		}
		if err != nil {
			return n, nil, err
		}
		return n, s, nil
	}
}

// loadNext waits for metadata that is still on its way.
func (f *follower) loadNext(ctx context.Context) (step backend.Step, metadata []byte, err error) {
	n := len(f.seen)
	load := func() (err error) {
		step, metadata, err = f.Load(n)
		if errors.Is(err, errs.ErrDamaged) && f.changed() {
			return errDropped // or the step's record was read before all of it had arrived
		}
		return err
	}
	if err = load(); err != nil {
		err = f.files.Recover(ctx, n, err, load)
	}
	return step, metadata, err
}

// awaitStep returns nil when the index has a step that Next has not passed.
func (f *follower) awaitStep(ctx context.Context) error {
	for {
		// The lock is looked at first: what a writer has left when that is free, is final.
		died := f.WriterDied()
		run := f.files.run
		f.sawWriter = f.sawWriter || run.unfinished
		// The header that ends a run can reach the server before its last steps do.
		closing := run.cached && f.sawWriter && f.locked() && run.inGrace()
		err := f.refresh()
		if err != nil || len(f.seen) == f.Len() && f.files.Index.Unlinked() && f.recreated() {
			err = f.reopen(ctx)
			died = false
		}
		if err != nil || len(f.seen) < f.Len() {
			return err
		}
		loss := f.LostSteps()
		switch {
		case closing, errs.IsIncomplete(loss) && f.files.run.mayBeLate():
			err = f.awaitChange(ctx)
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
		default:
			err = f.awaitChange(ctx)
		}
		if err != nil {
			return err
		}
	}
}

func (f *follower) locked() bool {
	locked, _ := f.files.Index.Locked()
	return locked
}

// refresh takes in the new steps. It fails if they may not continue those passed.
func (f *follower) refresh() error {
	if f.files.run.cached {
		f.files.Index.Revalidate()
		f.files.Meta.Revalidate()
	}
	// A change before the refresh could hide behind the records that it adds.
	if f.changed() {
		return errDropped
	}
	if err := f.Refresh(); err != nil {
		return err
	}
	if f.changed() {
		return errDropped
	}
	return f.noteSteps()
}

// awaitChange may return before anything has changed.
func (f *follower) awaitChange(ctx context.Context) error {
	if f.watcher == nil {
		f.watcher = f.files.FS.Watch(f.files.indexPath())
		return nil
	}
	if err := f.watcher.Wait(ctx); err != nil {
		return fmt.Errorf("waiting for the writer: %w", err)
	}
	return nil
}

// Release implements backend.Source.
func (*follower) Release(context.Context) error { return nil }

// Close implements backend.Source.
func (f *follower) Close(context.Context) error {
	return errors.Join(f.stopWatching(), f.files.Close())
}

func (f *follower) stopWatching() (err error) {
	if f.watcher != nil {
		err = f.watcher.Close()
		f.watcher = nil
	}
	return err
}
