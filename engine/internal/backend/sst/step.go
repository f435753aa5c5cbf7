package sst

import (
	"context"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/engine/internal/backend/sst/native"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/strided"
)

// step is a backend.Step whose data is with the writer.
type step struct {
	bpstep.Step
	lifetime     backend.Lifetime
	source       *source
	announcement *hub.Announcement
}

// Fetch implements bpstep.Bytes.
func (s *step) Fetch(ctx context.Context, writer, offset int, buffer []byte) ([]byte, error) {
	if err := s.lifetime.Hold(); err != nil {
		return nil, err
	}
	defer s.lifetime.Unhold()
	s.source.bytes.Add(int64(len(buffer)))
	return s.source.up.Fetch(ctx, s.announcement, writer, offset, buffer)
}

// Holds implements bpstep.Bytes. ADIOS2 does not say how much data it has.
func (s *step) Holds(_ context.Context, writer, offset, size int) error {
	if has := s.announcement.Parts[writer].Size; offset+size > has && s.source.up.Peer().Path != hub.Stock {
		return errs.Damaged("the block ends at byte %d of a step that has %d", offset+size, has)
	}
	return nil
}

// Blame implements bpstep.Bytes.
func (*step) Blame(_ context.Context, _, _ int, damage error) error { return damage }

// Lend implements backend.Shortcuts.
func (s *step) Lend(ctx context.Context, block model.Place, offset, size int) ([]byte, error) {
	client, ok := s.source.up.(*native.Client)
	if !ok {
		return nil, nil
	}
	if err := s.lifetime.Hold(); err != nil {
		return nil, err
	}
	defer s.lifetime.Unhold()
	bytes, err := client.Local(ctx, s.announcement, int(block.Writer), block.Location+offset, size)
	s.source.bytes.Add(int64(len(bytes)))
	return bytes, err
}

// Gather implements backend.Shortcuts.
func (s *step) Gather(ctx context.Context, block model.Place, runs strided.Copy, packed []byte) (bool, error) {
	client, ok := s.source.up.(*native.Client)
	if !ok {
		return false, nil
	}
	if err := s.lifetime.Hold(); err != nil {
		return false, err
	}
	defer s.lifetime.Unhold()
	runs.Src += block.Location
	done, err := client.Gather(ctx, s.announcement, int(block.Writer), runs, packed)
	if done {
		s.source.bytes.Add(int64(len(packed)))
	}
	return done, err
}

// OnDevice implements backend.Shortcuts.
func (s *step) OnDevice(block model.Place, driver device.Driver, size int) (device.Memory, bool) {
	client, ok := s.source.up.(*native.Client)
	if !ok {
		return device.Memory{}, false
	}
	if err := s.lifetime.Hold(); err != nil {
		return device.Memory{}, false
	}
	defer s.lifetime.Unhold()
	memory, ok := client.OnDevice(s.announcement, int(block.Writer), block.Location, block.Size, driver)
	if ok {
		s.source.bytes.Add(int64(size))
	}
	return memory, ok
}
