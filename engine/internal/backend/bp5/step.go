package bp5

import (
	"context"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/engine/internal/backend/disk"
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
		err = s.Blame(writer, offset, disk.Short(len(buffer), n))
	}
	if err == nil && !s.Seal.Checksums { // nothing else would show that the bytes are a new run's
		err = s.dataset.CheckStep(s.number)
	}
	return buffer, err
}

// Read implements backend.Step.
func (s *step) Read(ctx context.Context, block *backend.Block, want backend.Stretch) (bytes []byte, err error) {
	read := func() (err error) {
		bytes, err = s.Step.Read(ctx, block, want)
		return err
	}
	if err = read(); err != nil {
		err = s.dataset.Recover(ctx, s.number, err, read)
	}
	return bytes, err
}

// Holds implements bpstep.Data.
func (s *step) Holds(writer, offset, size int) error {
	file, position, _ := s.entry.Locate(writer, offset)
	return s.dataset.Stores(s.number, disk.Range{File: file, Position: position, Size: size})
}

// Blame implements bpstep.Data.
func (s *step) Blame(writer, offset int, damage error) error {
	file, position, _ := s.entry.Locate(writer, offset)
	return disk.At(disk.DataFile(file), position, damage)
}

// Samples implements disk.Sampler. It gives the thirds of the data of the first writer that has any.
func (s *step) Samples() []disk.Range {
	const parts = 3
	var samples []disk.Range
	for writer := 0; writer < s.entry.Writers() && samples == nil; writer++ {
		size := s.DataSize(writer) / parts
		for part := 0; part < parts && size > 0; part++ {
			file, position, room := s.entry.Locate(writer, part*size)
			samples = append(samples, disk.Range{File: file, Position: position, Size: min(size, room)})
		}
	}
	return samples
}

// Final implements disk.Walker. A writer may be at work behind the last step, but not before it.
func (s *step) Final(file, end int) int {
	last := s.dataset.index.Entry(s.dataset.Len() - 1)
	if lastFile, start, _ := last.Locate(0, 0); lastFile == file {
		return max(end, start)
	}
	return end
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
