package bp4

import (
	"context"
	"math"

	format "github.com/paso/paso/bpformat/bp4"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/variable"
)

// step is a backend.Step, a disk.Walker and a disk.Sampler.
type step struct {
	*format.Step
	dataset *dataset
	number  int
	// extent is the step's bytes in the metadata file.
	extent []byte
}

func (*step) Checked() bool { return false }

func (s *step) Variable(name string, into *backend.Variable) (bool, error) {
	found, err := s.Step.Variable(name, into)
	if err != nil {
		return false, disk.In(s.dataset.files.MetaName(disk.MetadataNumber), err)
	}
	if found && into.Kind == 0 {
		if into.Kind = s.dataset.arrayKind(name); into.Kind == variable.LocalArray {
			into.Shape = nil
		}
	}
	return found, nil
}

func (s *step) Stored(block *backend.Block) error {
	if block.Size == 0 {
		return nil
	}
	p, err := s.Payload(block)
	if err != nil {
		return err
	}
	return s.dataset.files.Stores(s.number, dataOf(block, p))
}

// dataOf returns the part of a block that is in a data file.
func dataOf(block *backend.Block, p format.Payload) disk.Range {
	return disk.Range{File: p.File, Position: p.Position, Size: block.Size - len(p.Head)}
}

// Samples gives the first block of the first few arrays.
func (s *step) Samples() []disk.Range {
	const enough = 3
	var samples []disk.Range
	var v backend.Variable
	for _, name := range s.Names() {
		if found, _ := s.Step.Variable(name, &v); !found || v.Kind.IsValue() || len(v.Blocks) == 0 || v.Blocks[0].Size == 0 {
			continue
		}
		if p, err := s.Payload(&v.Blocks[0]); err == nil {
			samples = append(samples, dataOf(&v.Blocks[0], p))
		}
		if len(samples) == enough {
			break
		}
	}
	return samples
}

func (s *step) Read(ctx context.Context, block *backend.Block, want backend.Stretch) ([]byte, error) {
	p, err := s.Payload(block)
	if err != nil {
		return nil, err
	}
	buffer := want.Target
	if buffer == nil {
		buffer = want.Scratch[:want.Size]
	}
	fromHead := copy(buffer, p.Head[min(want.Offset, len(p.Head)):])
	fetch := func() error { return s.fetch(p.File, p.Position+max(want.Offset-len(p.Head), 0), buffer[fromHead:]) }
	if err := fetch(); err != nil {
		return buffer, s.dataset.files.Recover(ctx, s.number, err, fetch)
	}
	return buffer, nil
}

func (s *step) fetch(file, position int, buffer []byte) error {
	files := s.dataset.files
	if files.ReadAhead(s, file, position, position+len(buffer), buffer) {
		return nil
	}
	n, err := disk.Present(files.Data.ReadAt(file, buffer, int64(position)))
	if err != nil {
		return err
	}
	if n < len(buffer) {
		return disk.At(files.DataName(file), position, disk.Short(len(buffer), n))
	}
	return files.CheckStep(s.number) // nothing else would show that the bytes are a new run's
}

// Final relies on this: writers of these formats only add to a data file.
func (*step) Final(int, int) int { return math.MaxInt }
