package salvage

import (
	"cmp"
	"context"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/model"
)

// locator is as bpformat.Entry.
type locator interface {
	Locate(writer, offset int) (file, position, room int)
}

// bp5Step is a backend.Step whose data is where a locator says.
type bp5Step struct {
	bpstep.Step
	files   *disk.Files
	writers int
	locator locator
	// inferred is the locator, if that was worked out.
	inferred *inferred
}

func newStep(files *disk.Files, locator locator) *bp5Step {
	s := &bp5Step{files: files, locator: locator}
	s.Bytes = s
	return s
}

// Data implements backend.Step.
func (s *bp5Step) Data(int32) backend.Data { return s }

// Traits implements backend.Data.
func (s *bp5Step) Traits() backend.DataTraits {
	traits := s.Step.Traits()
	traits.Neighbours = nil // as each block is located by itself
	return traits
}

// Stored implements backend.Data.
func (s *bp5Step) Stored(ctx context.Context, block model.Place) error {
	if s.inferred != nil && block.Size > 0 {
		if doubt := s.inferred.linkAt(int(block.Writer), block.Location).doubt; doubt != nil {
			return doubt
		}
	}
	return s.Step.Stored(ctx, block)
}

// Fetch implements bpstep.Bytes.
func (s *bp5Step) Fetch(ctx context.Context, writer, offset int, buffer []byte) ([]byte, error) {
	file, position, _ := s.locator.Locate(writer, offset)
	return buffer, s.files.ReadExactly(ctx, file, position, buffer)
}

// Holds implements bpstep.Bytes.
func (s *bp5Step) Holds(ctx context.Context, writer, offset, size int) error {
	file, position, _ := s.locator.Locate(writer, offset)
	return s.files.Holds(ctx, file, position+size)
}

// Blame implements bpstep.Bytes.
func (s *bp5Step) Blame(_ context.Context, writer, offset int, damage error) error {
	file, position, _ := s.locator.Locate(writer, offset)
	return disk.At(disk.DataFile(file), position, damage)
}

// eachBlock visits the blocks that have data. It goes on after a variable that cannot be decoded.
func (s *bp5Step) eachBlock(visit func(v *model.Variable, i int)) (first error) {
	for _, name := range s.Names() {
		v := new(model.Variable)
		_, err := s.Decode(name, v)
		for i := range v.Len() {
			if place := v.Place(i); place.Location != model.NoData && place.Size > 0 {
				visit(v, i)
			}
		}
		first = cmp.Or(first, err)
	}
	return first
}
