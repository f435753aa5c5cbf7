package bp4

import (
	"context"
	"math"

	format "github.com/paso/paso/bpformat/bp4"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// step is a backend.Step and its backend.Data, a disk.Walker and a disk.Sampler.
type step struct {
	*format.Step
	dataset *dataset
	number  int
	// extent is the step's bytes in the metadata file.
	extent []byte
}

func (*step) Checked() bool              { return false }
func (*step) Traits() backend.DataTraits { return backend.DataTraits{} }
func (s *step) Data(int32) backend.Data  { return s }

// decode is Variable by this step alone, which may leave an empty array's Kind at 0.
func (s *step) decode(name string, into *model.Variable) (bool, error) {
	found, err := s.Step.Variable(name, bpstep.Destination(into))
	if err != nil {
		into.Reset()
		return false, errs.In(s.dataset.files.MetaName(disk.MetadataNumber), err)
	}
	return found, nil
}

func (s *step) Variable(name string, into *model.Variable) (bool, error) {
	found, err := s.decode(name, into)
	if found && into.Kind == 0 {
		into.Kind = s.dataset.arrayKind(name)
		if into.Kind == variable.LocalArray {
			into.Shape = nil
		}
	}
	return found, err
}

func (s *step) Stored(_ context.Context, block model.Place) error {
	if block.Size == 0 {
		return nil
	}
	stored, err := s.rangeOf(block)
	if err != nil {
		return err
	}
	return s.dataset.files.Stores(s.number, stored)
}

// rangeOf returns the part of a block that is in a data file.
func (s *step) rangeOf(block model.Place) (disk.Range, error) {
	p, err := s.Payload(block.Location)
	return disk.Range{File: p.File, Position: p.Position, Size: block.Size - len(p.Head)}, err
}

// Samples gives the first block of the first few arrays.
func (s *step) Samples() []disk.Range {
	const enough = 3
	var samples []disk.Range
	var v model.Variable
	for _, name := range s.Names() {
		if found, _ := s.decode(name, &v); !found || v.Len() == 0 || v.Place(0).Size == 0 {
			continue
		}
		if sample, err := s.rangeOf(v.Place(0)); err == nil {
			samples = append(samples, sample)
		}
		if len(samples) == enough {
			break
		}
	}
	return samples
}

func (s *step) Read(ctx context.Context, block model.Place, want backend.Stretch) ([]byte, error) {
	p, err := s.Payload(block.Location)
	if err != nil {
		return nil, err
	}
	buffer := want.Target
	if buffer == nil {
		buffer = want.Scratch[:want.Size]
	}
	fromHead := copy(buffer, p.Head[min(want.Offset, len(p.Head)):])
	position := p.Position + max(want.Offset-len(p.Head), 0)
	fetch := func() error { return s.fetch(p.File, position, buffer[fromHead:]) }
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
