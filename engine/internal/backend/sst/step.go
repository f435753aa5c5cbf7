package sst

import (
	"context"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/engine/internal/backend/sst/native"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/machine/strided"
)

// step is a backend.Step whose data is with the writer.
type step struct {
	bpstep.Step
	backend.Lifetime
	source       *source
	announcement *hub.Announcement
}

// Fetch implements bpstep.Data.
func (s *step) Fetch(ctx context.Context, writer, offset int, buffer []byte) ([]byte, error) {
	if err := s.Hold(); err != nil {
		return nil, err
	}
	defer s.Unhold()
	s.source.bytes.Add(int64(len(buffer)))
	return s.source.up.Fetch(ctx, s.announcement, writer, offset, buffer)
}

// Holds implements bpstep.Data. ADIOS2 does not say how much data it has.
func (s *step) Holds(writer, offset, size int) error {
	if has := s.announcement.Parts[writer].Size; offset+size > has && s.source.up.Peer().Path != hub.Stock {
		return errs.Damaged("the block ends at byte %d of a step that has %d", offset+size, has)
	}
	return nil
}

// Blame implements bpstep.Data.
func (*step) Blame(_, _ int, damage error) error { return damage }

// Lend implements backend.Lender.
func (s *step) Lend(ctx context.Context, block *backend.Block, offset, size int) ([]byte, error) {
	client, ok := s.source.up.(*native.Client)
	if !ok {
		return nil, nil
	}
	if err := s.Hold(); err != nil {
		return nil, err
	}
	defer s.Unhold()
	bytes, err := client.Local(ctx, s.announcement, block.Writer, block.Location+offset, size)
	s.source.bytes.Add(int64(len(bytes)))
	return bytes, err
}

// Gather implements backend.Gatherer.
func (s *step) Gather(ctx context.Context, block *backend.Block, runs strided.Copy, packed []byte) (bool, error) {
	client, ok := s.source.up.(*native.Client)
	if !ok {
		return false, nil
	}
	if err := s.Hold(); err != nil {
		return false, err
	}
	defer s.Unhold()
	runs.Src += block.Location
	done, err := client.Gather(ctx, s.announcement, block.Writer, runs, packed)
	if done {
		s.source.bytes.Add(int64(len(packed)))
	}
	return done, err
}

// OnDevice implements backend.DeviceLender.
func (s *step) OnDevice(block *backend.Block, driver device.Driver, size int) (device.Memory, bool) {
	client, ok := s.source.up.(*native.Client)
	if !ok {
		return device.Memory{}, false
	}
	if err := s.Hold(); err != nil {
		return device.Memory{}, false
	}
	defer s.Unhold()
	memory, ok := client.OnDevice(s.announcement, block.Writer, block.Location, block.Size, driver)
	if ok {
		s.source.bytes.Add(int64(size))
	}
	return memory, ok
}
