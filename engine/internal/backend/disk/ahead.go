package disk

import "sync"

const (
	// Reads of up to smallRead bytes that follow each other are served from
	// larger ones, which double from that size up to maxAhead.
	smallRead = 32 << 10
	maxAhead  = 1 << 20
	// minStreak reads in a row, two blocks with their tables, start the reading ahead.
	minStreak = 4
)

// ahead turns a walk through many small blocks or steps into a few large reads,
// the next of which is made on another core while this one is used.
type ahead struct {
	mutex          sync.Mutex
	file, next     int // where the last read ended
	streak         int
	checked        bool // of the steps that the stretches were read for
	current, spare stretch
	filling        sync.WaitGroup // of spare
}

type stretch struct {
	position int
	bytes    []byte
}

func (s *stretch) end() int              { return s.position + len(s.bytes) }
func (s *stretch) has(position int) bool { return s.position <= position && position < s.end() }

// Walker is the step that a read is for.
type Walker interface {
	// Final returns how far a data file will not change, given that this is so up to end.
	Final(file, end int) int
	// Checked reports whether the step's checksums would show up the bytes of another run.
	Checked() bool
}

// ReadAhead fills buffer and returns true, if the read continues a walk. The
// file is known to be final up to end. Failures are left to the plain read.
func (f *Files) ReadAhead(s Walker, file, position, end int, buffer []byte) bool {
	a := &f.ahead
	if len(buffer) > smallRead || !a.mutex.TryLock() {
		return false
	}
	defer a.mutex.Unlock()
	if a.streak++; file != a.file || position < a.next || position > a.next+f.Slack {
		a.streak = 0
	}
	if file != a.file || s.Checked() != a.checked {
		a.dropStretches()
		a.file = file
		a.checked = s.Checked()
	}
	a.next = position + len(buffer)
	for position < a.next {
		if !a.current.has(position) && (a.streak < minStreak || !f.advance(s, position, end)) {
			return false
		}
		n := copy(buffer, a.current.bytes[position-a.current.position:])
		buffer, position = buffer[n:], position+n
	}
	return true
}

func (a *ahead) dropStretches() {
	a.filling.Wait()
	a.current.bytes = a.current.bytes[:0]
	a.spare.bytes = a.spare.bytes[:0]
}

func (a *ahead) forget() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.dropStretches()
}

// advance makes the current stretch one that has the position.
func (f *Files) advance(s Walker, position, end int) bool {
	a := &f.ahead
	end = s.Final(a.file, end)
	size := smallRead
	if position <= a.current.end()+f.Slack {
		size = min(max(2*len(a.current.bytes), size), maxAhead)
	}
	if a.filling.Wait(); a.spare.has(position) {
		a.current, a.spare = a.spare, a.current
	} else {
		f.fill(&a.current, position, min(size, end-position))
	}
	if !a.checked && f.run.checkAll(false) != nil {
		a.current.bytes = a.current.bytes[:0]
		return false
	}
	if from := a.current.end(); size == maxAhead && from < end {
		a.filling.Go(func() { f.fill(&a.spare, from, min(size, end-from)) })
	}
	return a.current.has(position)
}

func (f *Files) fill(s *stretch, position, size int) {
	if size = max(size, 0); cap(s.bytes) < size {
		s.bytes = make([]byte, size)
	}
	n, _ := f.Data.ReadAt(f.ahead.file, s.bytes[:size], int64(position))
	s.position, s.bytes = position, s.bytes[:n]
}
