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

func fingerprint(extent []byte) uint32 {
	return crc32.ChecksumIEEE(extent[max(len(extent)-fingerprintSize, 0):])
}

// fingerprintOnDisk is the fingerprint of what is now in the place of step n.
func (d *dataset) fingerprintOnDisk(n int) uint32 {
	entry := d.index.Entry(n)
	position, size := entry.Extent()
	if has, err := presentSize(d.meta.Size(metadataNumber)); err == nil {
		size = max(min(size, has-position), 0)
	}
	skip := max(size-fingerprintSize, 0)
	end, _ := d.readMeta(metadataNumber, position+skip, size-skip) // a failure is a difference
	return fingerprint(end)
}

// changed reports whether the index, or the last step passed, is not what it was.
func (f *follower) changed() bool {
	known, _ := f.index.LastRecord()
	now := make([]byte, len(known))
	n, _ := f.indexFile.ReadAt(now, int64(f.index.Size()-len(known))) // reopen reports a failure
	if !bytes.Equal(now[:n], known) {
		return true
	}
	last := len(f.seen) - 1
	return last >= 0 && f.fingerprintOnDisk(last) != f.seen[last]
}

// recreated reports whether there is a new md.idx where the open one was.
func (f *follower) recreated() bool {
	return f.dir.with(indexFile, os.O_RDONLY, func(vfs.File) error { return nil }) == nil
}

// reopen reads the dataset afresh. If steps that Next has passed are gone, it
// goes back to the first of them and says so.
func (f *follower) reopen(ctx context.Context) error {
	d, err := await(ctx, f.dir, f.maxOpenFiles, time.Second)
	if err != nil {
		return err
	}
	err = errors.Join(f.stopWatching(), f.close())
	f.dataset, f.lossReported = d, false
	passed, kept := len(f.seen), min(len(f.seen), d.Len())
	for kept > 0 && d.fingerprintOnDisk(kept-1) != f.seen[kept-1] {
		kept--
	}
	if f.seen = f.seen[:kept]; kept < passed {
		return errs.New(errs.ErrRewound, "a writer has dropped steps %d to %d, and goes on from there", kept, passed-1)
	}
	return err
}
