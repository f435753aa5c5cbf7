package bp5

import (
	"context"
	"sync"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/bpstep"
	"github.com/paso/paso/internal/errs"
)

// step is a backend.Step whose data is in the dataset's files.
type step struct {
	bpstep.Step
	dataset  *dataset
	number   int
	entry    bpformat.Entry
	metadata []byte
	sealed   bool

	oneRecord [1][]byte // saves an allocation when there is one writer
}

// Fetch implements bpstep.Data.
func (s *step) Fetch(_ context.Context, writer, offset int, buffer []byte) ([]byte, error) {
	if len(buffer) <= smallRead && s.dataset.ahead.serve(s, writer, offset, buffer) {
		return buffer, nil
	}
	file, position, _ := s.entry.Locate(writer, offset)
	n, err := present(s.dataset.data.ReadAt(file, buffer, int64(position)))
	if err == nil && n < len(buffer) {
		err = s.Blame(writer, offset, errs.Damaged("the block needs %d bytes, and the file has %d left", len(buffer), n))
	}
	return buffer, err
}

// Holds implements bpstep.Data.
func (s *step) Holds(writer, offset, size int) error {
	file, position, _ := s.entry.Locate(writer, offset)
	if err := s.dataset.holds(file, position+size); err != nil {
		return s.unlessRewound(err)
	}
	return nil
}

// Blame implements bpstep.Data.
func (s *step) Blame(writer, offset int, damage error) error {
	file, position, _ := s.entry.Locate(writer, offset)
	return s.unlessRewound(at(dataFile(file), position, damage))
}

// unlessRewound tells damage from a step that a writer has dropped or replaced since it was opened.
func (s *step) unlessRewound(damage error) error {
	if stands, err := s.dataset.stands(s.number, s.fingerprint()); err == nil && !stands {
		return errs.New(errs.ErrRewound, "a writer has dropped this step while it was being read")
	}
	return damage
}

// dataEnds returns where the step's blocks end in each data file that has some.
func (s *step) dataEnds() (map[int]int, error) {
	ends := map[int]int{}
	var v backend.Variable
	for _, name := range s.Names() {
		if _, err := s.Variable(name, &v); err != nil {
			return nil, err
		}
		for i := range v.Blocks {
			if b := &v.Blocks[i]; !v.Kind.IsValue() && b.Location >= 0 && b.Size > 0 {
				file, position, _ := s.entry.Locate(b.Writer, b.Location)
				size := min(b.Size, 1<<60)
				ends[file] = max(ends[file], position+size+s.Seal.TableSize(size))
			}
		}
	}
	return ends, nil
}

const (
	// Reads of up to smallRead bytes that follow each other are served from one of aheadSize.
	smallRead = 16 << 10
	aheadSize = 128 << 10
	// aheadSlack is the padding that may lie between two reads in a row.
	aheadSlack = 64
)

// readAhead turns a walk through many small blocks into a few large reads. It
// never reaches past a step's data, where a writer may still be at work.
type readAhead struct {
	mutex  sync.Mutex
	step   *step
	writer int
	next   int // where the last read ended
	streak int
	offset int
	bytes  []byte
}

// serve fills buffer and returns true, if that is worth it. Failures are left to the plain read.
func (a *readAhead) serve(s *step, writer, offset int, buffer []byte) bool {
	if !a.mutex.TryLock() {
		return false
	}
	defer a.mutex.Unlock()
	switch {
	case a.step != s || a.writer != writer:
		a.step, a.writer, a.streak, a.bytes = s, writer, 0, a.bytes[:0]
	case a.next <= offset && offset <= a.next+aheadSlack:
		a.streak++
	default:
		a.streak = 0
	}
	a.next = offset + len(buffer)
	if !a.has(offset, len(buffer)) && a.streak >= 2 {
		if a.bytes == nil {
			a.bytes = make([]byte, aheadSize)
		}
		file, position, room := s.entry.Locate(writer, offset)
		size := max(min(aheadSize, room, s.DataSize(writer)-offset), 0)
		n, _ := s.dataset.data.ReadAt(file, a.bytes[:size], int64(position))
		a.offset, a.bytes = offset, a.bytes[:n]
	}
	return a.has(offset, len(buffer)) && copy(buffer, a.bytes[offset-a.offset:]) > 0
}

func (a *readAhead) has(offset, size int) bool {
	return a.offset <= offset && offset+size <= a.offset+len(a.bytes)
}
