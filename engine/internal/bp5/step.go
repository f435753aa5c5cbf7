package bp5

import (
	"context"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/bpstep"
	"github.com/paso/paso/engine/internal/disk"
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
}

// Fetch implements bpstep.Data.
func (s *step) Fetch(_ context.Context, writer, offset int, buffer []byte) ([]byte, error) {
	file, position, room := s.entry.Locate(writer, offset)
	if s.dataset.ReadAhead(s, file, position, position+min(room, s.DataSize(writer)-offset), buffer) {
		return buffer, nil
	}
	n, err := disk.Present(s.dataset.Data.ReadAt(file, buffer, int64(position)))
	if err == nil && n < len(buffer) {
		err = s.Blame(writer, offset, errs.Damaged("the block needs %d bytes, and the file has %d left", len(buffer), n))
	}
	if err == nil && !s.Seal.Checksums { // nothing else would show that the bytes are a new run's
		err = s.unlessRewound(nil)
	}
	return buffer, err
}

// Holds implements bpstep.Data.
func (s *step) Holds(writer, offset, size int) error {
	file, position, _ := s.entry.Locate(writer, offset)
	if err := s.dataset.Holds(file, position+size); err != nil {
		return s.unlessRewound(err)
	}
	return nil
}

// Blame implements bpstep.Data.
func (s *step) Blame(writer, offset int, damage error) error {
	file, position, _ := s.entry.Locate(writer, offset)
	return s.unlessRewound(disk.At(disk.DataFile(file), position, damage))
}

// unlessRewound tells damage from a step that a writer has dropped or replaced since it was opened.
func (s *step) unlessRewound(damage error) error {
	position, _ := s.entry.Extent()
	return s.dataset.UnlessRewound(position, s.metadata, damage)
}

// Final implements disk.Walker. A writer may be at work behind the last step, but not before it.
func (s *step) Final(file, end int) int {
	last := s.dataset.index.Entry(s.dataset.Len() - 1)
	if lastFile, start, _ := last.Locate(0, 0); lastFile == file {
		return max(end, start)
	}
	return end
}

// Stale implements disk.Walker.
func (s *step) Stale() bool { return !s.Seal.Checksums && s.unlessRewound(nil) != nil }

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
