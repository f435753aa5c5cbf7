package disk

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/vfs"
)

// The index can show a step before the other files have it: a node sends its
// pages to the server in any order, and ADIOS2 may write data in the background.

const (
	// grace is how long a step's bytes may lag behind its record.
	grace = 10 * time.Second
	// cachedGrace is that for NFS, where Linux holds a write back for 30 seconds and more.
	cachedGrace = time.Minute
	// idleLimit is the age of an index whose writer has nothing on the way. It allows for clocks that differ.
	idleLimit = 15 * time.Minute

	longestPause = 50 * time.Millisecond
	// maxOnTrust is the largest block that memory is set aside for before its bytes have come.
	maxOnTrust = 256 << 20
)

// HasHole reports whether metadata has zeros that look like a missing page, or a part of one.
func HasHole(metadata []byte) bool {
	var zeros [32]byte
	return bytes.HasPrefix(metadata, zeros[:1]) || bytes.HasSuffix(metadata, zeros[:1]) || bytes.Contains(metadata, zeros[:])
}

// MarkHoles marks the damage of an extent as incomplete, if that is shorter than its size or has a hole.
func MarkHoles(damage error, extent []byte, size int) error {
	if errors.Is(damage, errs.ErrDamaged) && (len(extent) < size || size == 0 || HasHole(extent)) {
		return errs.Incomplete(damage)
	}
	return damage
}

// Short is the damage of a data file that has only so many of the bytes that a block needs.
func Short(needs, has int) error {
	return errs.Incomplete(errs.Damaged("the block needs %d bytes, and the file has %d left", needs, has))
}

func (r *run) inGrace() bool {
	if r.cached {
		return time.Since(r.listed) < cachedGrace
	}
	return time.Since(r.listed) < grace
}

// mayBeLate reports whether a writer may still have bytes of the known steps on the way.
func (r *run) mayBeLate() bool {
	if r == nil || !r.inGrace() || !r.unfinished && !r.cached {
		return false
	}
	// The header that ends a run can reach the server first, but the lock goes last.
	if locked, _ := r.files.Index.Locked(); locked {
		return true
	}
	if !r.unfinished || r.reader.WriterDied() {
		return false
	}
	modified, err := r.files.Index.Modified()
	return err == nil && time.Since(modified) < idleLimit
}

// Recover deals with a failure to read something of step n. It tells damage from
// a step that a writer has dropped, and from bytes that are yet to come. For
// those it waits, and calls retry until that succeeds or the grace is over.
func (f *Files) Recover(ctx context.Context, n int, failure error, retry func() error) error {
	r := f.run
	if r == nil {
		return failure
	}
	final := false
	for pause := time.Duration(0); ; pause = min(2*pause+time.Millisecond, longestPause) {
		failure = r.explain(n, failure)
		if final || !errors.Is(failure, errs.ErrDamaged) && !errs.IsIncomplete(failure) {
			return failure
		}
		// One more try follows the writer's end, and passes by the caches.
		final = !errs.IsIncomplete(failure) || !r.mayBeLate()
		if final && !r.unfinished && !r.cached {
			return failure
		}
		if !final && pause > 0 {
			if err := sleep(ctx, pause); err != nil {
				return fmt.Errorf("waiting for the writer's bytes to arrive: %w", err)
			}
		}
		r.forget()
		failure = retry()
	}
}

// explain returns ErrRewound in the place of a failure that a writer has caused.
func (r *run) explain(n int, failure error) error {
	switch {
	case errors.Is(failure, syscall.ESTALE):
		return r.noteReplaced()
	case failure == nil, isReadFailure(failure):
		return failure
	}
	if _, err := r.check(n, true); errors.Is(err, errs.ErrRewound) {
		return err
	}
	return failure
}

// forget drops all that may have been read too early.
func (r *run) forget() {
	if r.cached {
		vfs.RefreshName(r.files.FS, r.files.indexPath())
	}
	r.revalidate()
	r.reader.Forget()
	r.files.ahead.forget()
}

// Stores is Holds for a block of step n. If the bytes may yet come, it leaves the waiting to the read, which has a context.
func (f *Files) Stores(n int, block Range) error {
	holds := func() error { return f.Holds(block.File, block.Position+block.Size) }
	err := holds()
	if err == nil || errs.IsIncomplete(err) && block.Size <= maxOnTrust && f.run.mayBeLate() {
		return nil
	}
	return f.Recover(context.Background(), n, err, holds)
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}
