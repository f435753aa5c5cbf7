package sst

import (
	"context"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/strided"
)

// step is a backend.Step whose data is with the writer. It is its own bpstep.Bytes and,
// if the writer offers any, its own backend.Shortcuts. Callers hold its lifetime, except those of Lend.
type step struct {
	bpstep.Step
	lifetime     backend.Lifetime
	source       *source
	announcement *hub.Announcement
}

func (s *step) Fetch(ctx context.Context, writer, offset int, buffer []byte) ([]byte, error) {
	s.source.bytes.Add(int64(len(buffer)))
	return s.source.upstream.Fetch(ctx, s.announcement, writer, offset, buffer)
}

// Holds can tell only for a paso writer: ADIOS2 does not say how much data it has.
func (s *step) Holds(_ context.Context, writer, offset, size int) error {
	available := s.announcement.Parts[writer].Size
	if s.ByPaso && offset+size > available {
		return errs.Damaged("the block ends at byte %d of a step that has %d", offset+size, available)
	}
	return nil
}

func (*step) Blame(_ context.Context, _, _ int, damage error) error { return damage }

func (s *step) Lend(ctx context.Context, block model.Place, offset, size int) ([]byte, error) {
	if err := s.lifetime.Hold(); err != nil {
		return nil, err
	}
	defer s.lifetime.Unhold()
	bytes, err := s.source.peer.Shortcuts.Local(ctx, s.announcement, int(block.Writer), block.Location+offset, size)
	s.source.bytes.Add(int64(len(bytes)))
	return bytes, err
}

func (s *step) Gather(ctx context.Context, block model.Place, runs strided.Copy, packed []byte) (bool, error) {
	runs.Src += block.Location
	done, err := s.source.peer.Shortcuts.Gather(ctx, s.announcement, int(block.Writer), runs, packed)
	if done {
		s.source.bytes.Add(int64(len(packed)))
	}
	return done, err
}

func (s *step) OnDevice(block model.Place, driver device.Driver, size int) (device.Memory, bool) {
	memory, ok := s.source.peer.Shortcuts.OnDevice(s.announcement, int(block.Writer), block.Location, block.Size, driver)
	if ok {
		s.source.bytes.Add(int64(size))
	}
	return memory, ok
}
