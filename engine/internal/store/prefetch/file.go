package prefetch

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math"

	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
)

const (
	unknownSize = math.MaxInt
	// readSize is the size of read that suits a File. The size of its requests does not depend on that.
	readSize = 256 << 10
	// leastDirect is the least that ReadAt fetches straight into the caller's buffer, and so does not keep.
	leastDirect = 1 << 20
	// growthTries is how often a read starts over in a file that keeps growing.
	growthTries = 4
)

// File is a store.File that is read through a Cache. It is a snapshot of the version that its first request finds.
type File struct {
	cache    *Cache
	location store.Location
	number   int64

	// The rest is under the cache's mutex.
	source  store.File // nil until a request has been answered
	version string
	size    int
	absence error
	// keepsLargeReads is set by KeepLargeReads.
	keepsLargeReads bool

	segments []*segment // in the order of the file
	// expectations is how many have ranges of the file. While there are any, its reads are no news.
	expectations int
	guesser
}

var errChanged = errs.New(errs.ErrRewound, "the file has changed on the server while it was being read")

// Require makes reads fail with errs.ErrRewound unless they find a version that was seen earlier. It must come before any.
func (f *File) Require(version string) {
	f.cache.mutex.Lock()
	defer f.cache.mutex.Unlock()
	f.version = version
}

// KeepLargeReads is for a file whose parts are read more than once. Reads of up to MaxRequest then go through the cache.
func (f *File) KeepLargeReads() {
	f.cache.mutex.Lock()
	defer f.cache.mutex.Unlock()
	f.keepsLargeReads = true
}

// Version is "" until the file has been read.
func (f *File) Version() string {
	f.cache.mutex.Lock()
	defer f.cache.mutex.Unlock()
	return f.version
}

// Dates are zero until the file has been read.
func (f *File) Dates() store.Dates {
	f.cache.mutex.Lock()
	defer f.cache.mutex.Unlock()
	return store.DatesOf(f.source)
}

func (*File) RequestSize() int { return readSize }
func (*File) Live() store.Live { return nil }

// Close does nothing: a file lasts as long as its cache.
func (*File) Close() error { return nil }

// Open is for a caller that must know whether the file exists. The same request fetches up to so many of its first bytes.
func (f *File) Open(ctx context.Context, head int) error {
	f.cache.mutex.Lock()
	f.fill(span{0, head}, MaxRequest, false)
	used := f.useAll(nil, span{0, head})
	f.cache.mutex.Unlock()
	defer f.releaseAll(used)
	_, err := f.Size(ctx)
	return err
}

// Size waits for a request that is under way, in the place of making another.
func (f *File) Size(ctx context.Context) (int, error) {
	for {
		size, first, err := f.sizeOrSegment()
		if first == nil {
			return size, err
		}
		err = first.wait(ctx)
		f.releaseAll([]*segment{first})
		if err != nil {
			return 0, err
		}
	}
}

// sizeOrSegment returns the size if that is known, and else uses a segment whose arrival will tell it.
func (f *File) sizeOrSegment() (size int, first *segment, err error) {
	f.cache.mutex.Lock()
	defer f.cache.mutex.Unlock()
	switch {
	case f.cache.isClosed():
		return 0, nil, fs.ErrClosed
	case f.absence != nil:
		return 0, nil, f.absence
	case f.source != nil:
		return f.size, nil, nil
	case len(f.segments) == 0:
		f.fill(span{0, page}, MaxRequest, false)
	}
	f.cache.use(f.segments[0])
	return 0, f.segments[0], nil
}

func (f *File) ReadAt(ctx context.Context, buffer []byte, offset int) (int, error) {
	if len(buffer) == 0 {
		return 0, nil
	}
	if offset < 0 || offset > math.MaxInt/2 {
		return 0, io.EOF
	}
	used, err := f.prepareRead(span{offset, offset + len(buffer)})
	if err != nil {
		return 0, err
	}
	defer f.releaseAll(used)
	done := 0
	for next := used; done < len(buffer); {
		rest := buffer[done:]
		position := offset + done
		var n int
		switch {
		case len(next) == 0:
			n, err = f.request(ctx, rest, position)
		case position < next[0].start:
			rest = rest[:next[0].start-position]
			n, err = f.request(ctx, rest, position)
		default:
			rest = rest[:min(len(rest), next[0].end-position)]
			n, err = next[0].read(ctx, rest, position)
			next = next[1:]
		}
		done += n
		if err != nil {
			return done, err
		}
		if n < len(rest) {
			return done, io.EOF
		}
	}
	return done, nil
}

func (s *segment) read(ctx context.Context, buffer []byte, position int) (int, error) {
	if err := s.wait(ctx); err != nil {
		return 0, err
	}
	return copy(buffer, s.bytes[min(position-s.start, len(s.bytes)):]), nil
}

// prepareRead uses the segments of a span. It leaves only large holes between them.
func (f *File) prepareRead(wanted span) ([]*segment, error) {
	f.cache.mutex.Lock()
	defer f.cache.mutex.Unlock()
	switch {
	case f.cache.isClosed():
		return nil, fs.ErrClosed
	case f.absence != nil:
		return nil, f.absence
	case f.expectations == 0 || wanted.start < f.favouredEnd:
		f.noteCall([]span{wanted}, true)
	}
	for _, hole := range f.holes(wanted) {
		if hole.size() < leastDirect || f.keepsLargeReads && hole.size() <= MaxRequest {
			f.fill(f.widen(hole), MaxRequest, false)
		}
	}
	return f.useAll(nil, wanted), nil
}

// widen extends a hole to whole pages, as far as it stays one hole. Headers and footers are read a few bytes at a time.
func (f *File) widen(hole span) span {
	wide := span{hole.start / page * page, (hole.end + page - 1) / page * page}
	i := f.firstAfter(hole.start)
	if i > 0 {
		wide.start = max(wide.start, f.segments[i-1].end)
	}
	if i < len(f.segments) {
		wide.end = min(wide.end, f.segments[i].start)
	}
	return wide
}

func (f *File) releaseAll(used []*segment) {
	f.cache.mutex.Lock()
	defer f.cache.mutex.Unlock()
	for _, s := range used {
		f.cache.release(s, !s.isDone)
	}
}

// request asks the store. It returns fewer bytes than buffer has only if the file ends.
func (f *File) request(ctx context.Context, buffer []byte, offset int) (n int, err error) {
	f.cache.mutex.Lock()
	source := f.source
	f.cache.mutex.Unlock()
	if source == nil {
		n, err = f.openAt(ctx, buffer, offset)
	} else if n, err = source.ReadAt(ctx, buffer, offset); errors.Is(err, io.EOF) {
		err = nil
	}
	for tries := 0; errors.Is(err, errs.ErrRewound) && f.cache.mayGrow.Load() && tries < growthTries; tries++ {
		n, err = f.openAt(ctx, buffer, offset)
	}
	return n, err
}

// openAt may run beside others, so that none waits for the first.
func (f *File) openAt(ctx context.Context, buffer []byte, offset int) (int, error) {
	source, n, err := f.location.OpenAt(ctx, buffer, offset)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, f.noteAbsence(err)
	}
	if err != nil {
		return 0, err
	}
	size, err := source.Size(ctx)
	isKept := false
	if err == nil {
		isKept, err = f.adopt(source, size)
	}
	if !isKept {
		_ = source.Close() // it was only read
	}
	if err != nil {
		return 0, err
	}
	return n, nil
}

func (f *File) noteAbsence(absence error) error {
	f.cache.mutex.Lock()
	defer f.cache.mutex.Unlock()
	if f.version != "" {
		return errChanged
	}
	f.absence = absence
	return absence
}

// adopt makes an opened file the source of later requests, unless there is one of that version.
func (f *File) adopt(source store.File, size int) (isKept bool, err error) {
	c := f.cache
	c.mutex.Lock()
	defer c.mutex.Unlock()
	isOther := f.version != "" && f.version != source.Version()
	switch {
	case c.isClosed():
		return false, fs.ErrClosed
	case isOther && !c.mayGrow.Load():
		return false, errChanged
	case !isOther && f.source != nil:
		return false, nil
	}
	dates := store.DatesOf(source)
	if c.began.IsZero() {
		c.began = dates.Opened
	}
	// A date in the server's future is from another clock, and says nothing.
	if isOther || dates.Modified.After(c.began) && !dates.Modified.After(dates.Opened) {
		c.hasChanged.Store(true)
	}
	c.arrivals.Add(1)
	c.opened = append(c.opened, source)
	f.source = source
	f.version = source.Version()
	f.size = size
	return true, nil
}
