package bp5

import (
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"os"
	"time"

	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/internal/vfs"
)

// A writer that restarts cuts the files and writes other steps in the same
// places, often of the same sizes. A follower tells by the steps' fingerprints.

// fingerprintSize is how much of the end of an extent identifies it. With paso
// that includes a CRC over its random salt; with ADIOS2, min and max.
const fingerprintSize = 256

// fingerprint goes by as much of the extent's end as md.0 had.
func (s *step) fingerprint() uint32 {
	_, size := s.entry.Extent()
	return crc32.ChecksumIEEE(s.metadata[min(max(size-fingerprintSize, 0), len(s.metadata)):])
}

// stands reports whether what is now in the place of step n has the given fingerprint.
func (d *dataset) stands(n int, fingerprint uint32) (bool, error) {
	entry := d.index.Entry(n)
	position, size := entry.Extent()
	skip := max(size-fingerprintSize, 0)
	end, err := d.readMeta(nil, metadataNumber, position+skip, size-skip)
	return err == nil && crc32.ChecksumIEEE(end) == fingerprint, err
}

// outdated reports whether the result of loading the next step may belong to a
// history other than that of the steps passed, or to one that is gone.
func (f *follower) outdated(s *step, err error) bool {
	if err != nil || !f.window.vetted || f.replaced.Load() {
		if f.window.vetted = !f.changed(); err != nil || !f.window.vetted {
			return !f.window.vetted
		}
	}
	// The step may have been read ahead long ago.
	stands, err := f.stands(s.number, s.fingerprint())
	return err == nil && !stands
}

// changed reports whether the index, or the last step passed, may not be what it was.
func (f *follower) changed() bool {
	known, _ := f.index.LastRecord()
	now := make([]byte, len(known))
	n, _ := f.indexFile.ReadAt(now, int64(f.index.Size()-len(known))) // reopen reports a failure
	same := bytes.Equal(now[:n], known) && !f.replaced.Load()
	if last := len(f.seen) - 1; same && last >= 0 {
		same, _ = f.stands(last, f.seen[last])
	}
	return !same
}

// recreated reports whether there is a new md.idx where the open one was.
func (f *follower) recreated() bool {
	return f.dir.with(indexFile, os.O_RDONLY, func(vfs.File) error { return nil }) == nil
}

// pinnedFS opens a dataset's files only while its md.idx is still at its path.
// They are opened late, and those of a replacement would be misread.
type pinnedFS struct {
	vfs.FS
	dataset *dataset
}

func (p pinnedFS) Open(name string, flag int) (vfs.File, error) {
	f, err := p.FS.Open(name, flag)
	if !p.dataset.indexFile.Unlinked() {
		return f, err
	}
	if err == nil {
		_ = f.Close() // nothing was written
	}
	p.dataset.replaced.Store(true)
	return nil, errs.New(errs.ErrRewound, "the dataset was replaced or removed while it was being read")
}

// reopen reads the dataset afresh. If steps that Next has passed are gone, it
// goes back to the first of them and says so.
func (f *follower) reopen(ctx context.Context) error {
	d, err := await(ctx, f.dir, f.maxOpenFiles, time.Second)
	if err != nil {
		return err
	}
	passed, kept := len(f.seen), min(len(f.seen), d.Len())
	for ; kept > 0; kept-- {
		if stands, err := d.stands(kept-1, f.seen[kept-1]); err != nil {
			return errors.Join(err, d.close())
		} else if stands {
			break
		}
	}
	err = errors.Join(f.stopWatching(), f.close())
	f.dataset, f.lossReported = d, false
	if f.seen = f.seen[:kept]; kept < passed {
		return errs.New(errs.ErrRewound, "a writer has dropped steps %d to %d, and goes on from there", kept, passed-1)
	}
	return err
}
