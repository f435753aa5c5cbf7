package disk

import (
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"os"
	"sync"
	"time"

	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/internal/vfs"
)

// A writer that restarts cuts the files and writes other steps in the same
// places, often of the same sizes. A follower tells by the steps' fingerprints.

// fingerprintSize is how much of the end of an extent identifies it. With paso
// that includes a CRC over its random salt; with ADIOS2, min and max.
const fingerprintSize = 256

// fingerprints saves a follower an allocation in every step.
var fingerprints = sync.Pool{New: func() any { return new([fingerprintSize]byte) }}

// fingerprintOf goes by as much of the end of an extent of that size as the file had.
func fingerprintOf(metadata []byte, size int) uint32 {
	return crc32.ChecksumIEEE(metadata[min(max(size-fingerprintSize, 0), len(metadata)):])
}

// stands reports whether what is now in the place of an extent has the given fingerprint.
func (f *Files) stands(position, size int, fingerprint uint32) (bool, error) {
	skip := max(size-fingerprintSize, 0)
	spare := fingerprints.Get().(*[fingerprintSize]byte)
	defer fingerprints.Put(spare)
	end, err := f.ReadMeta(spare[:], MetadataNumber, position+skip, size-skip)
	return err == nil && crc32.ChecksumIEEE(end) == fingerprint, err
}

func (d *dataset) stands(n int, fingerprint uint32) (bool, error) {
	position, size := d.Extent(n)
	return d.files.stands(position, size, fingerprint)
}

// UnlessRewound tells damage, which may be nil, from a step that a writer has
// dropped or replaced since its extent was read from that position.
func (f *Files) UnlessRewound(position int, extent []byte, damage error) error {
	if stands, err := f.stands(position, len(extent), fingerprintOf(extent, len(extent))); err == nil && !stands {
		return errs.New(errs.ErrRewound, "a writer has dropped this step while it was being read")
	}
	return damage
}

// outdated reports whether the result of loading the next step may belong to a
// history other than that of the steps passed, or to one that is gone.
func (f *follower) outdated(n int, fingerprint uint32, err error) bool {
	window := &f.files.steps
	if err != nil || !window.vetted || f.files.replaced.Load() {
		if window.vetted = !f.changed(); err != nil || !window.vetted {
			return !window.vetted
		}
	}
	// The step may have been read ahead long ago.
	stands, err := f.stands(n, fingerprint)
	return err == nil && !stands
}

// changed reports whether the index, or the last step passed, may not be what it was.
func (f *follower) changed() bool {
	position, known := f.LastRecord()
	now := make([]byte, len(known))
	n, _ := f.files.Index.ReadAt(now, int64(position)) // reopen reports a failure
	same := bytes.Equal(now[:n], known) && !f.files.replaced.Load()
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
	return nil, errs.New(errs.ErrRewound, "the dataset was replaced or removed while it was being read")
}

// reopen reads the dataset afresh. If steps that Next has passed are gone, it
// goes back to the first of them and says so.
func (f *follower) reopen(ctx context.Context) error {
	d, err := await(ctx, f.files.Place, f.formats, time.Second)
	if err != nil {
		return err
	}
	passed, kept := len(f.seen), min(len(f.seen), d.Len())
	for ; kept > 0; kept-- {
		if stands, err := d.stands(kept-1, f.seen[kept-1]); err != nil {
			return errors.Join(err, d.files.Close())
		} else if stands {
			break
		}
	}
	err = errors.Join(f.stopWatching(), f.files.Close())
	f.dataset, f.lossReported = d, false
	if f.seen = f.seen[:kept]; kept < passed {
		return errs.New(errs.ErrRewound, "a writer has dropped steps %d to %d, and goes on from there", kept, passed-1)
	}
	return err
}

// Quiet reports whether the index still has this header and size, so that no writer has touched it.
func (f *Files) Quiet(header []byte, size int) bool {
	now := make([]byte, len(header))
	err := f.ReadHeader(now)
	sizeNow, _ := PresentSize(f.Index.Size())
	return err == nil && bytes.Equal(now, header) && sizeNow == size
}
