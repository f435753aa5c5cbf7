package disk

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"
)

// The files of a remote dataset are read through a cache, which holds each to the version that it
// first finds. That leaves one way to mix two runs: a file that is first opened after the dataset
// was replaced. So what has no checksum counts only once the index has been seen again, unchanged.
//
// Tools replace a folder file by file, in the order of the names, and may keep the old dates.
// The index then goes late and data.0 first, so that must be unchanged too.

// confirmation says how many of the cache's arrivals are known to be of the reader's run.
type confirmation struct {
	mutex    sync.Mutex // one look at a time, which may do for those who wait
	arrivals atomic.Int64
	// hasOpenedIndex is not set on a rank to which rank 0 sends the index.
	hasOpenedIndex bool
	// firstData is the version that data.0 had at Open, or "". It matters once readsOtherData is set.
	firstData      string
	readsOtherData atomic.Bool
}

// noteFirstData follows the first request for data.0, if there was one.
func (g *guard) noteFirstData() {
	if g.files.IsRemote() && !g.files.Plain {
		g.confirmed.firstData = g.files.remoteData(0).Version()
	}
}

// NoteFirstData lets Confirm see that the files of a remote dataset are being replaced. It follows OpenFiles.
func (f *Files) NoteFirstData(ctx context.Context) error {
	if !f.IsRemote() || f.Plain {
		return nil
	}
	_, err := Present(f.remoteData(0).Size(ctx))
	f.guard.noteFirstData()
	return err
}

// Confirm returns errs.ErrRewound if what has been read of a remote dataset may be from two runs.
func (f *Files) Confirm(ctx context.Context) error {
	if !f.IsRemote() {
		return nil
	}
	return f.guard.confirm(ctx, thorough)
}

// confirm is checkAll for a remote dataset. It returns nil if all files that have been opened belong to the index.
func (g *guard) confirm(ctx context.Context, how care) error {
	cache := g.files.cache
	needed := cache.Arrivals()
	isNeeded := func() bool { return how == thorough || g.confirmed.arrivals.Load() < needed }
	if !isNeeded() {
		return nil
	}
	g.confirmed.mutex.Lock()
	defer g.confirmed.mutex.Unlock()
	if !isNeeded() {
		return nil
	}
	arrivals := cache.Arrivals()
	isSame, _, err := g.lookAtIndex(ctx)
	if isSame && err == nil && (how == thorough || g.confirmed.readsOtherData.Load()) {
		isSame, err = g.lookAtFirstData(ctx)
	}
	switch {
	case err != nil:
	case isSame && !cache.HasChanged():
	case g.unfinished:
		err = g.checkOnlyGrown(ctx)
	default:
		err = g.noteReplaced()
	}
	if err == nil {
		g.confirmed.arrivals.Store(arrivals)
	}
	return err
}

// needsNoConfirming reports whether the metadata of step n can do without confirm, and so without a round trip. That
// of a finished dataset is all from one version of its file, and paso's seal ties a step's data to it. Another rank may have another version.
func (g *guard) needsNoConfirming(ctx context.Context, n int) bool {
	return g.files.IsRemote() && g.confirmed.hasOpenedIndex && g.reader != nil && !g.unfinished && g.reader.Sealed(ctx, n)
}

// lookAtIndex asks the server whether the index is still the same, and for how long that has been so, if it tells.
func (g *guard) lookAtIndex(ctx context.Context) (isSame bool, age time.Duration, err error) {
	header := make([]byte, HeaderSize)
	now, _, err := g.files.indexLocation().OpenAt(ctx, header, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return false, 0, nil
	}
	if err != nil {
		return false, 0, err
	}
	// A writer's Close changes only the header, which a coarse clock may not show.
	hasSameHeader := !g.unfinished || g.files.header == nil || bytes.Equal(header, g.files.header)
	return now.Version() == g.version && hasSameHeader, ageOf(now), now.Close()
}

// lookAtFirstData asks the server whether data.0 is still the same.
func (g *guard) lookAtFirstData(ctx context.Context) (isSame bool, err error) {
	if g.confirmed.firstData == "" {
		return true, nil
	}
	now, _, err := g.files.dataLocation(0).OpenAt(ctx, make([]byte, 1), 0)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return now.Version() == g.confirmed.firstData, now.Close()
}

// checkOnlyGrown returns nil if the files that the server has now still have the last step.
func (g *guard) checkOnlyGrown(ctx context.Context) error {
	if g.reader.Len() == 0 {
		return nil
	}
	now := newRemoteFiles(g.files.Place, g.files.Plain)
	defer func() { _ = now.Close() }() // nothing was written
	now.cache.AllowGrowth()
	var found finding
	var err error
	if g.witness != nil {
		found, err = g.examineIn(ctx, now)
	} else {
		found, err = now.examine(ctx, indexProbes(g.reader, g.reader.Len()-1)...)
	}
	if err == nil && found != inPlace {
		return g.noteReplaced()
	}
	return err
}
