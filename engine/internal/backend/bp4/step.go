package bp4

import (
	"context"
	"errors"
	"math"

	format "github.com/paso/paso/bpformat/bp4"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/engine/internal/store/prefetch"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// step is a disk.Step and its backend.Data.
type step struct {
	*format.Step
	dataset *dataset
	number  int
}

func (*step) Checked() bool             { return false }
func (s *step) Number() int             { return s.number }
func (s *step) Data(int32) backend.Data { return s }

func (s *step) Traits() backend.DataTraits {
	traits := backend.DataTraits{RequestSize: s.dataset.files.RequestSize, FiniteStatistics: s.IsOfADIOS1()}
	if s.dataset.files.IsRemote() {
		traits.Ranges = s
	}
	return traits
}

func (s *step) AppendRanges(ranges []prefetch.Range, block model.Place, offset, size int) []prefetch.Range {
	p, err := s.Payload(block.Location)
	if err != nil {
		return ranges
	}
	start := max(offset-len(p.Head), 0)
	end := max(offset+size-len(p.Head), 0)
	return append(ranges, s.dataset.files.RemoteRange(disk.Range{File: p.File, Position: p.Position + start, Size: end - start}))
}

// decode is Variable by this step alone, which may leave an empty array's Kind at 0.
func (s *step) decode(name string, into *model.Variable) (bool, error) {
	found, err := s.Step.Variable(name, bpstep.Destination(into))
	if err != nil {
		into.Reset()
		return false, errs.In(s.dataset.files.MetaName(disk.MetadataNumber), err)
	}
	return found, nil
}

func (s *step) Variable(ctx context.Context, name string, into *model.Variable) (bool, error) {
	found, err := s.decode(name, into)
	if found && into.Kind == 0 {
		into.Kind, err = s.dataset.arrayKind(ctx, name) // the metadata of other steps is seldom needed
		if into.Kind == variable.LocalArray {
			into.Shape = nil
		}
	}
	return found, err
}

func (s *step) Stored(ctx context.Context, block model.Place) error {
	if block.Size == 0 {
		return nil
	}
	stored, err := s.rangeOf(block)
	if err != nil {
		return err
	}
	return s.dataset.files.Stores(ctx, s.number, stored)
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
	rest := disk.Range{File: p.File, Position: p.Position + max(want.Offset-len(p.Head), 0), Size: len(buffer) - fromHead}
	files := s.dataset.files
	return buffer, files.Try(ctx, s.number, func() error { return files.ReadData(ctx, s, rest, buffer[fromHead:]) })
}

func (s *step) DataEnds() (map[int]int, error) {
	ends := map[int]int{}
	var v model.Variable
	for _, name := range s.Names() {
		if _, err := s.decode(name, &v); err != nil {
			return nil, errs.OfVariable(name, err)
		}
		for i := range v.Len() {
			if v.Place(i).Size == 0 {
				continue
			}
			if stored, err := s.rangeOf(v.Place(i)); !errors.Is(err, errors.ErrUnsupported) {
				ends[stored.File] = max(ends[stored.File], stored.Position+stored.Size)
			}
		}
	}
	return ends, nil
}

// Final relies on this: writers of these formats only add to a data file.
func (*step) Final(int, int) int { return math.MaxInt }
