package prefetch

import (
	"container/list"
	"context"
	"slices"
	"sort"
	"sync"
)

// span is the bytes of a file from start up to end.
type span struct{ start, end int }

func (s span) size() int { return s.end - s.start }

// segment is the bytes of one request. Those of a file do not overlap.
type segment struct {
	span
	file *File
	// isGuess is set if it was asked for with no reader waiting.
	isGuess bool

	// These are set when done is closed. The bytes are fewer than the span's if the file ends before that.
	done  chan struct{}
	bytes []byte
	err   error

	users     int
	shelf     *shelf // which has it at place, while it has no users
	place     *list.Element
	wasUsed   bool
	cancel    context.CancelFunc // while its request is under way
	isDone    bool
	isDropped bool
}

// page is the least that a request asks for unless its range was expected, and the least that a segment counts for.
const page = 4 << 10

func (s *segment) weight() int    { return max(s.size(), page) }
func (s *segment) isWanted() bool { return !s.isDropped || s.users > 0 }

func (s *segment) wait(ctx context.Context) error {
	select {
	case <-s.done:
		return s.err
	default:
	}
	select {
	case <-s.done:
		return s.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// The callers of all that follows hold the mutex.

// use keeps a segment until release.
func (c *Cache) use(s *segment) {
	s.users++
	s.wasUsed = true
	s.leaveShelf()
}

// release ends a use. If that is the last and discards, only a guess stays.
func (c *Cache) release(s *segment, discards bool) {
	s.users--
	switch {
	case s.users > 0:
	case s.isDropped, s.err != nil, discards && !s.isGuess:
		c.drop(s)
	default:
		c.shelve(s)
	}
}

// drop takes a segment from its file. Its request and its memory last as long as it has users.
func (c *Cache) drop(s *segment) {
	s.leaveShelf()
	if !s.isDropped {
		s.isDropped = true
		i := s.file.firstAfter(s.start)
		s.file.segments = slices.Delete(s.file.segments, i, i+1)
	}
	switch {
	case s.users > 0:
	case s.cancel != nil:
		s.cancel()
	default:
		freeBuffer(s.bytes)
		s.bytes = nil
	}
}

// firstAfter returns the index of the first segment that ends behind a position.
func (f *File) firstAfter(position int) int {
	return sort.Search(len(f.segments), func(i int) bool { return f.segments[i].end > position })
}

// overlapping returns the segments that have a part of a span. The result lasts until they change.
func (f *File) overlapping(wanted span) []*segment {
	first := f.firstAfter(wanted.start)
	end := first
	for end < len(f.segments) && f.segments[end].start < wanted.end {
		end++
	}
	return f.segments[first:end]
}

// holes returns the parts of a span that are in no segment, and may be in the file.
func (f *File) holes(wanted span) (holes []span) {
	wanted.end = min(wanted.end, f.size)
	for _, s := range f.overlapping(wanted) {
		if wanted.start < s.start {
			holes = append(holes, span{wanted.start, s.start})
		}
		wanted.start = s.end
	}
	if wanted.size() > 0 {
		holes = append(holes, wanted)
	}
	return holes
}

// fill asks for the holes of a span, in requests of about a size. Unless they are guesses, the caller must use the new segments.
func (f *File) fill(wanted span, requestSize int, isGuess bool) {
	if f.cache.isClosed() {
		return
	}
	for _, hole := range f.holes(wanted) {
		requests := max((hole.size()+requestSize/2)/requestSize, (hole.size()-1)/MaxRequest+1)
		for left := requests; left > 0; left-- {
			part := span{hole.start, hole.start + (hole.size()+left-1)/left}
			hole.start = part.end
			s := &segment{span: part, file: f, isGuess: isGuess, done: make(chan struct{})}
			f.segments = slices.Insert(f.segments, f.firstAfter(part.start), s)
			f.cache.enqueue(s)
			if isGuess {
				f.cache.shelve(s)
			}
		}
	}
}

// useAll appends the segments that have a part of a span, and uses them.
func (f *File) useAll(used []*segment, wanted span) []*segment {
	for _, s := range f.overlapping(wanted) {
		f.cache.use(s)
		used = append(used, s)
	}
	return used
}

// Large buffers are used again, since the kernel takes longer to clear new pages than a copy takes to fill them.
const bufferUnit = 256 << 10

// buffers has a pool for each multiple of bufferUnit.
var buffers [MaxRequest/bufferUnit + 1]sync.Pool

func newBuffer(size int) []byte {
	if size < bufferUnit {
		return make([]byte, size)
	}
	units := (size-1)/bufferUnit + 1
	if buffer, isThere := buffers[units].Get().(*[]byte); isThere {
		return (*buffer)[:size]
	}
	return make([]byte, size, units*bufferUnit)
}

func freeBuffer(buffer []byte) {
	if cap(buffer) >= bufferUnit {
		buffers[cap(buffer)/bufferUnit].Put(&buffer)
	}
}
