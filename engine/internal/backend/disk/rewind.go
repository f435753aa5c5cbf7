package disk

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/vfs"
)

// stands reports whether what is now in the place of step n has the given fingerprint.
func (d *dataset) stands(n int, fingerprint uint32) (bool, error) {
	found, err := d.files.examine(probe{endOf(d, n), fingerprint})
	return found == inPlace, err
}

// outdated reports whether the result of loading the next step may belong to a
// history other than that of the steps passed, or to one that is gone.
func (f *follower) outdated(n int, fingerprint uint32, err error) bool {
	if err != nil || f.files.replaced.Load() || f.files.run.rewound.Load() {
		return errors.Is(err, errs.ErrRewound) || f.changed()
	}
	// The step may have been read ahead long ago.
	stands, err := f.stands(n, fingerprint)
	return err == nil && !stands
}

// changed reports whether the index, or the last step passed, may not be what it was.
func (f *follower) changed() bool {
	run := f.files.run
	if run.witness != nil && !run.witness.conclusive {
		_ = run.checkAll(false) // which notes a rewind
	}
	position, known := f.LastRecord()
	now := make([]byte, len(known))
	n, _ := f.files.Index.ReadAt(now, int64(position)) // reopen reports a failure
	same := bytes.Equal(now[:n], known) && !f.files.replaced.Load() && !run.rewound.Load()
	if last := len(f.seen) - 1; same && last >= 0 {
		same, _ = f.stands(last, f.seen[last])
	}
	return !same
}

// recreated reports whether there is a new md.idx where the open one was.
func (f *follower) recreated() bool {
	index, err := f.files.FS.Open(f.files.indexPath(), os.O_RDONLY)
	return err == nil && index.Close() == nil
}

// pinnedFS opens a dataset's files only while its md.idx is still at its path.
// They are opened late, and those of a replacement would be misread.
type pinnedFS struct {
	vfs.FS
	files *Files
}

func (p pinnedFS) Open(name string, flag int) (vfs.File, error) {
	f, err := p.FS.Open(name, flag)
	if !p.files.Index.Unlinked() {
		return f, err
	}
	if err == nil {
		_ = f.Close() // nothing was written
	}
	p.files.replaced.Store(true)
	return nil, errReplaced
}

// reopen reads the dataset afresh. If steps that Next has passed are gone, it
// goes back to the first of them and says so.
func (f *follower) reopen(ctx context.Context) error {
	d, err := await(ctx, f.files.Place, f.formats, time.Second)
	if err != nil {
		return err
	}
	passed := len(f.seen)
	kept, err := f.keptIn(d)
	if err != nil {
		return errors.Join(err, d.files.Close())
	}
	err = errors.Join(f.stopWatching(), f.files.Close())
	f.dataset = d
	f.lossReported = false
	f.seen = f.seen[:kept]
	if kept < passed {
		return errs.New(errs.ErrRewound, "a writer has dropped steps %d to %d, and goes on from there", kept, passed-1)
	}
	return err
}

// keptIn returns how many of the steps passed are still in the dataset.
func (f *follower) keptIn(d *dataset) (int, error) {
	if f.files.run.lookalike.Load() {
		return 0, nil // the metadata of the two runs is alike, so it cannot tell
	}
	for n := min(len(f.seen), d.Len()) - 1; n >= 0; n-- {
		stands, err := d.stands(n, f.seen[n])
		if err != nil || stands && slices.Equal(indexProbes(f, n), indexProbes(d, n)) {
			return n + 1, err
		}
	}
	return 0, nil
}

// Quiet reports whether the index still has this header and size, so that no writer has touched it.
func (f *Files) Quiet(header []byte, size int) bool {
	now := make([]byte, len(header))
	err := f.ReadHeader(now)
	sizeNow, _ := PresentSize(f.Index.Size())
	return err == nil && bytes.Equal(now, header) && sizeNow == size
}
