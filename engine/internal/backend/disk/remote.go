package disk

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/engine/internal/store/prefetch"
	"github.com/paso/paso/internal/base/errs"
)

// The files of a remote dataset are read through a cache, which holds each to the version that it
// first finds. That leaves one way to mix two runs: a file that is first opened after the dataset
// was replaced. So what has no checksum counts only once the index has been seen again, unchanged.

// How much of a remote file the request that opens it asks for.
const (
	// wholeHead is for the files that are needed whole. It has an index of 25,000 steps by one writer.
	wholeHead = 1 << 20
	// metadataHead has the first step, which most readers look at.
	metadataHead = 32 << 10
)

// newRemoteFiles makes no request.
func newRemoteFiles(place Place, isPlain bool) *Files {
	f := &Files{Place: place, Plain: isPlain, cache: prefetch.NewCache()}
	f.Index = f.cache.File(f.indexLocation())
	f.prepare()
	return f
}

// openRemoteFiles is OpenFiles for a remote store.
func openRemoteFiles(ctx context.Context, place Place) (*Files, error) {
	f, err := openRemoteIndex(ctx, place, false, wholeHead)
	if !store.MayBeAbsent(err) {
		return f, err
	}
	f, plainErr := openRemoteIndex(ctx, place, true, foreignHeadSize)
	switch {
	case plainErr == nil:
		return f, nil
	case !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case !errors.Is(plainErr, fs.ErrNotExist):
		return nil, plainErr
	}
	return nil, errs.New(errs.ErrNotFound, "no such dataset: %w", plainErr)
}

func openRemoteIndex(ctx context.Context, place Place, isPlain bool, head int) (*Files, error) {
	f := newRemoteFiles(place, isPlain)
	if err := f.cache.File(f.indexLocation()).Open(ctx, head); err != nil {
		_ = f.Close() // nothing was written
		return nil, err
	}
	f.guard.version = f.Index.Version()
	f.guard.confirmed.hasOpenedIndex = true
	f.guard.confirmed.arrivals.Store(f.cache.Arrivals())
	return f, nil
}

// IsRemote reports whether each request waits for the network.
func (f *Files) IsRemote() bool { return f.cache != nil }

// RemoteRange returns a range of a data file of a remote dataset, which ReadData will be asked for.
func (f *Files) RemoteRange(r Range) prefetch.Range {
	return prefetch.Range{File: f.cache.File(f.dataLocation(r.File)), Start: r.Position, Size: r.Size, IsDirect: true}
}

// expectFirstFiles opens side by side what nearly every reader needs. Among them is the
// first data file: tools copy a folder in the order of its names, so that is replaced first.
func (f *Files) expectFirstFiles(hasFormats bool) *prefetch.Expectation {
	metadata := f.cache.File(f.inside(MetadataFile))
	metadata.FavourWalks(math.MaxInt)
	ranges := []prefetch.Range{{File: metadata, Size: metadataHead}, f.RemoteRange(Range{Size: 1})}
	if hasFormats {
		ranges = append(ranges, prefetch.Range{File: f.cache.File(f.inside(FormatsFile)), Size: wholeHead})
	}
	return prefetch.Expect(ranges, prefetch.Job{IsPreliminary: true})
}

// confirmation says how many of the cache's arrivals are known to be of the reader's run.
type confirmation struct {
	mutex    sync.Mutex // one look at a time, which may do for those who wait
	arrivals atomic.Int64
	// hasOpenedIndex is not set on a rank to which rank 0 sends the index.
	hasOpenedIndex bool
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

// ageOf returns how long a file had been unchanged when it was opened, or 0 if its server does not tell.
func ageOf(file store.File) time.Duration {
	dates := store.DatesOf(file)
	if dates.Modified.IsZero() {
		return 0
	}
	return dates.Opened.Sub(dates.Modified)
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

// silenceLimit is how long a reader waits for a remote index to change. A server shows
// no lock, so nothing else tells a writer that is at work from the copy of one that was.
const silenceLimit = time.Hour

var errSilent = errs.New(errs.ErrWriterDied, "the writer has not closed the dataset, and has added nothing for an hour: "+
	"it has died, or this is a copy of a run that was going on; if it is only slow, call BeginStep again later")

// Dataset tells a peek of a silent writer, since whoever follows a dataset by peeks has no other reason to stop.
func (d *dataset) Dataset() backend.Dataset {
	about := d.Reader.Dataset()
	if d.isPeek && about.Unfinished && ageOf(d.files.Index) >= silenceLimit {
		about.WriterDied = true
	}
	return about
}

// pollIndex is refresh for a remote dataset that is unfinished.
func (f *follower) pollIndex(ctx context.Context) error {
	isSame, age, err := f.guard.lookAtIndex(ctx)
	if err == nil && !isSame {
		return errReplaced
	}
	f.isSilent = max(age, time.Since(f.guard.listed)) >= silenceLimit
	return err
}
