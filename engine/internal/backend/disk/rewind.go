package disk

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/paso/paso/internal/base/errs"
)

// The guard only says that steps are gone. A follower must also find out which,
// and go on from there. For that it keeps the fingerprint of each step that it has passed.

// hasFingerprint reports whether what is now in the place of step n has the given fingerprint.
func (d *dataset) hasFingerprint(ctx context.Context, n int, fingerprint uint32) (bool, error) {
	found, err := d.files.examine(ctx, probe{endOf(d.Reader, n), fingerprint})
	return found == inPlace, err
}

// isOutdated reports whether the result of loading the next step may belong to a
// run other than that of the steps passed, or to one that is gone.
func (f *follower) isOutdated(ctx context.Context, n int, fingerprint uint32, err error) bool {
	if err != nil || f.guard.hasMet(anyFate) {
		return errors.Is(err, errs.ErrRewound) || f.hasChanged(ctx)
	}
	if f.guard.isSnapshot() {
		return false
	}
	// The step may have been read ahead long ago.
	same, err := f.hasFingerprint(ctx, n, fingerprint)
	return err == nil && !same
}

// hasChanged reports whether the index, or the last step passed, may not be what it was.
func (f *follower) hasChanged(ctx context.Context) bool {
	g := f.guard
	if g.isSnapshot() {
		return g.hasMet(anyFate)
	}
	if g.witness != nil && !g.witness.conclusive {
		_ = g.checkAll(ctx, quick) // which records a rewind
	}
	known := f.LastRecord()
	now := make([]byte, len(known.Bytes))
	n, _ := f.files.Index.ReadAt(ctx, now, known.Position) // reopen reports a failure
	same := bytes.Equal(now[:n], known.Bytes) && !g.hasMet(anyFate)
	if last := len(f.fingerprints) - 1; same && last >= 0 {
		same, _ = f.hasFingerprint(ctx, last, f.fingerprints[last])
	}
	return !same
}

// isRecreated reports whether there is a new index where the open one was.
func (f *follower) isRecreated(ctx context.Context) bool {
	if f.guard.isSnapshot() || !f.guard.live.Unlinked() {
		return false
	}
	index, err := f.files.indexLocation().Open(ctx)
	return err == nil && index.Close() == nil
}

// reopen reads the dataset afresh. If steps that Next has passed are gone, it
// goes back to the first of them and says so.
func (f *follower) reopen(ctx context.Context) error {
	d, err := awaitDataset(ctx, f.files.Place, f.formats, time.Second)
	if err != nil {
		return err
	}
	passed := len(f.fingerprints)
	kept, err := f.stepsKeptIn(ctx, d)
	if err != nil {
		return errors.Join(err, d.files.Close())
	}
	err = f.Close(ctx)
	f.dataset = d
	f.lossReported = false
	f.isSilent = false
	f.fingerprints = f.fingerprints[:kept]
	if kept < passed {
		return errs.New(errs.ErrRewound, "a writer has dropped steps %d to %d, and goes on from there", kept, passed-1)
	}
	return err
}

// stepsKeptIn returns how many of the steps passed are still in the dataset.
func (f *follower) stepsKeptIn(ctx context.Context, d *dataset) (int, error) {
	if g := f.guard; g.isSnapshot() {
		if g.witness == nil {
			return 0, nil // it was finished, so it cannot just have grown
		}
		if _, err := g.examineIn(ctx, d.files); err != nil {
			return 0, err
		}
	}
	if f.guard.hasMet(lookalike) {
		return 0, nil // the metadata of the two runs is alike, so it cannot tell
	}
	for n := min(len(f.fingerprints), d.Len()) - 1; n >= 0; n-- {
		same, err := d.hasFingerprint(ctx, n, f.fingerprints[n])
		if err != nil || same && slices.Equal(indexProbes(f.Reader, n), indexProbes(d.Reader, n)) {
			return n + 1, err
		}
	}
	return 0, nil
}
