package hub

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/internal/system/shm"
)

// Store has one writer rank's data for the steps that readers may ask for.
// Buffers are reused, so there are never more than the queue's limits allow.
type Store struct {
	// Shared offers the buffers' memory to readers on this host.
	Shared bool

	mutex    sync.Mutex
	steps    map[int]*Buffer
	free     []*Buffer
	segments int
	// retired counts the segments and slabs that were given up.
	retired atomic.Int64
	leases  leases
	// hostWanted is set once a reader has needed a device's block on the host.
	hostWanted      atomic.Bool
	checksumsWanted atomic.Bool
	served          map[int]int // bytes by reader, since TakeServed
}

// Buffer is the bpstep.Output of one step.
type Buffer struct {
	bpstep.Memory
	deviceSide
	// Description is memory for the rank's metadata of the step, which has to last as long as the data.
	Description []byte

	store   *Store
	segment *shm.Segment
	number  int // of the segment
	// populated is how much of the segment has its pages.
	populated int
	sums      []pageSum // one for each whole page
	users     int
	retired   bool
}

const minSegment = 1 << 20

// Take returns an empty buffer.
func (s *Store) Take() (*Buffer, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.free) == 0 {
		return s.newBuffer()
	}
	b := s.free[len(s.free)-1]
	s.free = s.free[:len(s.free)-1]
	b.Bytes = b.Bytes[:0]
	b.sums = b.sums[:0]
	b.users = 1
	b.slabs = nil
	b.isOnHost = false
	if s.hostWanted.Load() {
		return b, b.freeSlabs(0)
	}
	return b, nil
}

func (s *Store) newBuffer() (b *Buffer, err error) {
	b = &Buffer{store: s, users: 1}
	if s.Shared {
		s.segments++
		b.number = s.segments
	}
	if shm.Available { // even unshared, it grows without a copy and costs the collector nothing
		b.segment, err = shm.Create(minSegment)
	}
	if err != nil {
		return nil, err
	}
	return b, nil
}

// Extend implements bpstep.Output.
func (b *Buffer) Extend(size int) error {
	b.sums = append(b.sums, make([]pageSum, max(size/bpstep.Page-len(b.sums), 0))...)
	if b.segment == nil {
		return b.Memory.Extend(size)
	}
	if size > len(b.segment.Bytes) {
		// Pages that are never written cost nothing, so there is room to grow.
		if err := errors.Join(b.unpin(), b.segment.Resize((2*size+minSegment-1)&^(minSegment-1))); err != nil {
			return err
		}
	}
	from := b.populated
	b.Bytes = b.segment.Bytes[:size]
	if size <= from {
		return nil
	}
	b.populated = size
	return b.segment.Populate(from, size-from)
}

// Keep makes a buffer the data of a step, and describes it but for its record.
func (s *Store) Keep(step int, b *Buffer) Part {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.steps == nil {
		s.steps = map[int]*Buffer{}
		s.served = map[int]int{}
	}
	s.steps[step] = b
	return Part{Size: len(b.Bytes), Segment: b.number, Retired: int(s.retired.Load()), Slabs: b.slabs}
}

// Free ends a step. A retired buffer is never written again, since a reader that
// was given up on may still be looking at it.
func (s *Store) Free(f Freed) {
	s.mutex.Lock()
	b := s.steps[f.Step]
	delete(s.steps, f.Step)
	if b != nil {
		b.retired = f.Retire
	}
	s.mutex.Unlock()
	if b != nil {
		s.Return(b)
	}
}

// Return gives back a buffer from Take or Lend.
func (s *Store) Return(b *Buffer) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	b.users--
	switch {
	case b.users > 0:
	case b.retired && b.segment != nil:
		s.retired.Add(1)
		_ = b.close() // unmapping cannot lose anything
	default:
		s.free = append(s.free, b)
	}
}

// Lend returns a range of a step's data for a reader, whose numbers it does not trust, and
// adds sent to that reader's bytes. The data lasts until the buffer is given to Return.
func (s *Store) Lend(reader, step, offset, size, sent int) ([]byte, *Buffer, error) {
	data, b, err := s.lend(reader, step, offset, size, sent)
	if err != nil {
		return nil, nil, err
	}
	if err := b.bringToHost(offset, size); err != nil {
		s.Return(b)
		return nil, nil, err
	}
	return data, b, nil
}

func (s *Store) lend(reader, step, offset, size, sent int) ([]byte, *Buffer, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	b := s.steps[step]
	switch {
	case b == nil:
		return nil, nil, fmt.Errorf("the writer no longer has step %d", step)
	case offset < 0 || size < 0 || offset > len(b.Bytes) || size > len(b.Bytes)-offset:
		return nil, nil, fmt.Errorf("%d bytes at offset %d are outside the %d bytes of step %d", size, offset, len(b.Bytes), step)
	}
	if _, known := s.served[reader]; known || len(s.served) < MaxReaders {
		s.served[reader] += sent
	}
	b.users++
	return b.Bytes[offset:][:size], b, nil
}

// Segment returns the buffer's memory, for sending to a reader while it is lent.
func (b *Buffer) Segment() *shm.Segment { return b.segment }

// TakeServed reports the bytes that each reader was lent since the last call.
func (s *Store) TakeServed(report func(reader, bytes int)) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for reader, bytes := range s.served {
		report(reader, bytes)
	}
	clear(s.served)
}

// Close frees the memory, and a leased slab once its lease ends. Nothing may be lent any more.
func (s *Store) Close() (err error) {
	for _, b := range s.steps {
		s.free = append(s.free, b)
	}
	for _, b := range s.free {
		if b.segment != nil {
			err = errors.Join(err, b.close())
		}
	}
	s.steps = nil
	s.free = nil
	return err
}

func (b *Buffer) close() error { return errors.Join(b.freeSlabs(0), b.unpin(), b.segment.Close()) }
