package disk

import (
	"bytes"
	"context"
	"errors"
	"fmt"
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
	// longestRemotePause spares a server that others use too.
	longestRemotePause = 2 * time.Second
	// maxOnTrust is the largest block that memory is set aside for before its bytes have come.
	maxOnTrust = 256 << 20
)

// hasHole reports whether metadata has zeros that look like a missing page, or a part of one.
func hasHole(metadata []byte) bool {
	var zeros [32]byte
	return bytes.HasPrefix(metadata, zeros[:1]) || bytes.HasSuffix(metadata, zeros[:1]) || bytes.Contains(metadata, zeros[:])
}

// MarkHoles marks the damage of an extent as incomplete, if that is shorter than its size or has a hole.
func MarkHoles(damage error, extent []byte, size int) error {
	if errors.Is(damage, errs.ErrDamaged) && (len(extent) < size || size == 0 || hasHole(extent)) {
		return errs.Incomplete(damage)
	}
	return damage
}

func (g *guard) inGrace() bool {
	if g.cached {
		return time.Since(g.listed) < cachedGrace
	}
	return time.Since(g.listed) < grace
}

func (g *guard) isLocked() bool {
	locked, _ := g.live.Locked()
	return locked
}

// mayBeLate reports whether a writer may still have bytes of the known steps on the way.
func (g *guard) mayBeLate() bool {
	if g.isSnapshot() || !g.inGrace() || !g.unfinished && !g.cached {
		return false
	}
	// The header that ends a run can reach the server first, but the lock goes last.
	if g.isLocked() {
		return true
	}
	if !g.unfinished || g.reader.WriterDied() {
		return false
	}
	modified, err := g.live.Modified()
	return err == nil && time.Since(modified) < idleLimit
}

// Try reads something of step n. If that fails, it tells damage from a step that a writer has
// dropped, and from bytes that are yet to come. For those it tries again until the grace is over.
func (f *Files) Try(ctx context.Context, n int, read func() error) error {
	if err := read(); err != nil {
		return f.guard.retry(ctx, n, err, read)
	}
	return nil
}

func (g *guard) retry(ctx context.Context, n int, failure error, read func() error) error {
	final := false
	for pause := time.Duration(0); ; pause = min(2*pause+time.Millisecond, longestPause) {
		failure = g.explain(ctx, n, failure)
		if final || !errors.Is(failure, errs.ErrDamaged) && !errs.IsIncomplete(failure) {
			return failure
		}
		// One more try follows the writer's end, and passes by the caches.
		final = !errs.IsIncomplete(failure) || !g.mayBeLate()
		if final && !g.unfinished && !g.cached {
			return failure
		}
		if !final && pause > 0 {
			if err := vfs.Sleep(ctx, pause); err != nil {
				return fmt.Errorf("waiting for the writer's bytes to arrive: %w", err)
			}
		}
		g.forget(ctx)
		failure = read()
	}
}

// explain returns ErrRewound in the place of a failure that a writer has caused.
func (g *guard) explain(ctx context.Context, n int, failure error) error {
	switch {
	case isStale(failure), g.isSnapshot() && errors.Is(failure, errs.ErrRewound):
		return g.noteReplaced()
	case !IsAboutBytes(failure):
		return failure
	}
	if _, err := g.checkStep(ctx, n, thorough); errors.Is(err, errs.ErrRewound) {
		return err
	}
	if g.files.IsRemote() && errs.IsIncomplete(failure) {
		return mayBeUploading(failure)
	}
	return failure
}

// IsAboutBytes tells a complaint about stored bytes from a failure to get at them.
func IsAboutBytes(err error) bool {
	return errors.Is(err, errs.ErrDamaged) || errs.IsUnsupportedContent(err)
}

// forget drops all that may have been read too early.
func (g *guard) forget(ctx context.Context) {
	if g.cached {
		g.files.indexLocation().RefreshName()
	}
	if g.files.IsRemote() {
		g.files.cache.Forget()
	}
	g.revalidate()
	g.reader.Forget(ctx)
	g.files.ahead.forget()
}

// Stores is Holds for a block of step n. If the bytes may yet come, it leaves the waiting to the read.
func (f *Files) Stores(ctx context.Context, n int, block Range) error {
	holds := func() error { return f.Holds(ctx, block.File, block.end()) }
	err := holds()
	if err == nil || errs.IsIncomplete(err) && block.Size <= maxOnTrust && f.guard.mayBeLate() {
		return nil
	}
	return f.guard.retry(ctx, n, err, holds)
}
