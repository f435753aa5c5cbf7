package bp4

import (
	"context"
	"math"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/bp4/format"
	"github.com/paso/paso/engine/internal/disk"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/variable"
)

// step is a backend.Step and a disk.Walker.
type step struct {
	*format.Step
	dataset *dataset
	number  int
	// extent is the step's bytes, from this position in the metadata file.
	position int
	extent   []byte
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
	if err := s.dataset.files.Holds(p.File, p.Position+block.Size-len(p.Head)); err != nil {
		return s.unlessRewound(err)
	}
	return nil
}

func (s *step) Read(_ context.Context, block *backend.Block, want backend.Stretch) ([]byte, error) {
	p, err := s.Payload(block)
	if err != nil {
		return nil, err
	}
	buffer := want.Target
	if buffer == nil {
		buffer = want.Scratch[:want.Size]
	}
	fromHead := copy(buffer, p.Head[min(want.Offset, len(p.Head)):])
	return buffer, s.fetch(p.File, p.Position+max(want.Offset-len(p.Head), 0), buffer[fromHead:])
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
		err = disk.At(files.DataName(file), position, errs.Damaged("the block needs %d bytes, and the file has %d left", len(buffer), n))
	}
	return s.unlessRewound(err) // nothing else would show that the bytes are a new run's
}

func (s *step) unlessRewound(damage error) error {
	return s.dataset.files.UnlessRewound(s.position, s.extent, damage)
}

// Final relies on this: writers of these formats only add to a data file.
func (*step) Final(int, int) int { return math.MaxInt }

func (s *step) Stale() bool { return s.unlessRewound(nil) != nil }
