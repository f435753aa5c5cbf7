package bp5

import (
	"context"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/engine/internal/store/prefetch"
)

// step is a disk.Step, its backend.Data and its bpstep.Bytes.
type step struct {
	bpstep.Step
	dataset *dataset
	number  int
	entry   bpformat.Entry
	extent  []byte
	// sizes is the Records, unless the step came as an outline.
	sizes interface{ DataSize(writer int) int }
}

func (s *step) Number() int             { return s.number }
func (s *step) Checked() bool           { return s.Seal.Checksums }
func (s *step) Data(int32) backend.Data { return s }

func (s *step) Traits() backend.DataTraits {
	traits := s.Step.Traits()
	traits.Neighbours = s
	traits.RequestSize = s.dataset.files.RequestSize
	if s.dataset.files.IsRemote() {
		traits.Ranges = s
	}
	return traits
}

func (s *step) AppendRanges(ranges []prefetch.Range, block model.Place, offset, size int) []prefetch.Range {
	s.EachFetch(block, offset, size, func(offset, size int) {
		for size > 0 {
			file, position, room := s.entry.Locate(int(block.Writer), offset)
			piece := disk.Range{File: file, Position: position, Size: min(room, size)}
			ranges = append(ranges, s.dataset.files.RemoteRange(piece))
			offset += piece.Size
			size -= piece.Size
		}
	})
	return ranges
}

func (s *step) Read(ctx context.Context, block model.Place, want backend.Stretch) (bytes []byte, err error) {
	err = s.dataset.files.Try(ctx, s.number, func() (err error) {
		bytes, err = s.Step.Read(ctx, block, want)
		return err
	})
	return bytes, err
}

func (s *step) ReadNeighbours(ctx context.Context, blocks []model.Place, bytes [][]byte, scratch []byte) error {
	return s.dataset.files.Try(ctx, s.number, func() error { return s.Step.ReadNeighbours(ctx, blocks, bytes, scratch) })
}

// Fetch reads from each piece that the writer flushed by itself.
func (s *step) Fetch(ctx context.Context, writer, offset int, buffer []byte) ([]byte, error) {
	for rest := buffer; len(rest) > 0; {
		file, position, room := s.entry.Locate(writer, offset)
		final := disk.Range{File: file, Position: position, Size: min(room, s.sizes.DataSize(writer)-offset)}
		size := min(room, len(rest))
		if err := s.dataset.files.ReadData(ctx, s, final, rest[:size]); err != nil {
			return nil, err
		}
		rest = rest[size:]
		offset += size
	}
	return buffer, nil
}

func (s *step) Holds(ctx context.Context, writer, offset, size int) error {
	file, position, _ := s.entry.Locate(writer, offset)
	return s.dataset.files.Stores(ctx, s.number, disk.Range{File: file, Position: position, Size: size})
}

func (s *step) Blame(_ context.Context, writer, offset int, damage error) error {
	file, position, _ := s.entry.Locate(writer, offset)
	return disk.At(disk.DataFile(file), position, damage)
}

// Samples gives the thirds of the data of the first writer that has any.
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

// Final relies on this: a writer may be at work behind the last step, but not before it.
func (s *step) Final(file, end int) int {
	last := s.dataset.index.Entry(s.dataset.Len() - 1)
	if lastFile, start, _ := last.Locate(0, 0); lastFile == file {
		return max(end, start)
	}
	return end
}

func (s *step) DataEnds() (map[int]int, error) {
	ends := map[int]int{}
	var v model.Variable
	for _, name := range s.Names() {
		if _, err := s.Decode(name, &v); err != nil {
			return nil, err
		}
		for i := range v.Len() {
			if block := v.Place(i); block.Location >= 0 && block.Size > 0 {
				file, position, _ := s.entry.Locate(int(block.Writer), block.Location)
				size := min(block.Size, 1<<60)
				ends[file] = max(ends[file], position+size+s.Seal.TableSize(size))
			}
		}
	}
	return ends, nil
}
