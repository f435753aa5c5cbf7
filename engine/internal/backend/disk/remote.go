package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"time"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/engine/internal/store/prefetch"
	"github.com/paso/paso/internal/base/errs"
)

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
	case errors.Is(err, fs.ErrPermission):
		return nil, err
	case !isNoFile(plainErr):
		return nil, plainErr
	}
	return nil, place.explainNoRemoteIndex(ctx, err, plainErr)
}

// isNoFile takes a web page for a listing, or for a server's way to say that it has no such file.
func isNoFile(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, store.ErrWebPage)
}

// explainNoRemoteIndex keeps a program from taking a dataset that has lost its index for one that never was.
func (p Place) explainNoRemoteIndex(ctx context.Context, indexErr, plainErr error) error {
	metadata, err := p.inside(MetadataFile).Open(ctx)
	switch {
	case store.MayBeAbsent(err):
		return errs.New(errors.Join(errs.ErrNotFound, fs.ErrNotExist), "no such dataset: %w", plainErr)
	case err != nil:
		return err
	}
	_ = metadata.Close() // it was only read
	if errors.Is(indexErr, store.ErrWebPage) {
		return errs.In(IndexFile, indexErr)
	}
	return mayBeUploading(ErrNoIndex)
}

func mayBeUploading(damage error) error {
	return fmt.Errorf("%w; if the dataset is still being uploaded, try again when that is done", damage)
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

// mostRemoteMetadata bounds the memory that a server's word for the size of a file can claim.
const mostRemoteMetadata = math.MaxInt32

// CheckClaim returns nil if so many bytes of a file other than a data file may be held in memory.
func (f *Files) CheckClaim(name string, size int) error {
	if f.IsRemote() && size > mostRemoteMetadata {
		return errs.In(name, errs.New(errors.Join(errs.ErrServer, errors.ErrUnsupported), "by the size that the server gives, %d bytes of it are needed at once, "+
			"and the limit for a URL is 2 GiB; if that size is right, download the dataset", size))
	}
	return nil
}

// RemoteRange returns a range of a data file of a remote dataset, which ReadData will be asked for.
func (f *Files) RemoteRange(r Range) prefetch.Range {
	return prefetch.Range{File: f.remoteData(r.File), Start: r.Position, Size: r.Size, IsDirect: true}
}

func (f *Files) remoteData(n int) *prefetch.File {
	if n > 0 {
		f.guard.confirmed.readsOtherData.Store(true)
	}
	return f.cache.File(f.dataLocation(n))
}

// expectFirstFiles opens side by side what nearly every reader needs, and the data file that confirm goes by.
func (f *Files) expectFirstFiles(hasFormats bool) *prefetch.Expectation {
	metadata := f.cache.File(f.inside(MetadataFile))
	metadata.FavourWalks(math.MaxInt)
	metadata.KeepLargeReads() // a step is read for its names, its attributes and its blocks
	ranges := []prefetch.Range{{File: metadata, Size: metadataHead}, f.RemoteRange(Range{Size: 1})}
	if hasFormats {
		ranges = append(ranges, prefetch.Range{File: f.cache.File(f.inside(FormatsFile)), Size: wholeHead})
	}
	return prefetch.Expect(ranges, prefetch.Job{IsPreliminary: true})
}

// ageOf returns how long a file had been unchanged when it was opened, or 0 if its server does not tell.
func ageOf(file store.File) time.Duration {
	dates := store.DatesOf(file)
	if dates.Modified.IsZero() {
		return 0
	}
	return dates.Opened.Sub(dates.Modified)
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
