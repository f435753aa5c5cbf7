package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/internal/vfs"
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
}

func follow(ctx context.Context, request backend.Request, formats []Format) (*follower, error) {
	path, err := Absolute(request.Path)
	if err != nil {
		return nil, err
	}
	d, err := await(ctx, Place{request.FS, path, request.MaxOpenFiles}, formats, request.OpenTimeout)
	if err != nil {
		return nil, err
	}
	return &follower{dataset: d, formats: formats}, nil
}

// creationTime is how long a writer is given to put the header into an empty md.idx.
const creationTime = 100 * time.Millisecond

// await opens a dataset, and waits so long for a writer to create it.
func await(ctx context.Context, place Place, formats []Format, patience time.Duration) (*dataset, error) {
	for began, pause := time.Now(), time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		d, err := openDataset(place, formats)
		waited := time.Since(began)
		switch empty := errors.Is(err, errNoHeader); {
		case !empty && !errors.Is(err, fs.ErrNotExist), patience == 0 && !empty:
			return d, err
		case waited >= max(patience, creationTime), !empty && waited >= patience:
			return nil, fmt.Errorf("after waiting %v: %w", waited.Round(time.Millisecond), err)
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for a writer to create the dataset: %w", ctx.Err())
		case <-time.After(pause):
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
		s, metadata, err := f.Load(n)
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
		}
		if err != nil {
			return n, nil, err
		}
		return n, s, nil
	}
}

// awaitStep returns nil when the index has a step that Next has not passed.
func (f *follower) awaitStep(ctx context.Context) error {
	for {
		// The lock is looked at first: what a dead writer left is final.
		died := f.WriterDied()
		// A change before the refresh could hide behind the records that it adds.
		changed, err := f.changed(), f.Refresh()
		if changed || f.changed() || err != nil || len(f.seen) == f.Len() && f.files.Index.Unlinked() && f.recreated() {
			err = f.reopen(ctx)
			died = false
		}
		if err != nil || len(f.seen) < f.Len() {
			return err
		}
		if err := f.LostSteps(); err != nil {
			if f.lossReported {
				return errs.ErrEndOfStream
			}
			f.lossReported = errors.Is(err, errs.ErrDamaged)
			return err
		}
		switch {
		case !f.Dataset().Unfinished:
			return errs.ErrEndOfStream
		case died && f.WriterDied():
			return errs.New(errs.ErrWriterDied, "the writer died without closing the dataset")
		case f.WriterDied(): // look once more before saying so
		case f.watcher == nil:
			f.watcher = f.files.FS.Watch(f.files.indexPath())
		default:
			if err := f.watcher.Wait(ctx); err != nil {
				return fmt.Errorf("waiting for the writer: %w", err)
			}
		}
	}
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
