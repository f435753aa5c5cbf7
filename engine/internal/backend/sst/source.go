package sst

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/variable"
)

// source is one rank's share of reading a stream. Rank 0 takes the announcements, and passes them on.
type source struct {
	team       *collective.Team
	upstream   hub.Upstream
	peer       hub.Peer
	latestOnly bool
	formats    bpformat.Formats
	minStep    int   // the least number that the next step can have
	held       *step // nil between steps
	releaser   *releaser
	changes    []variable.Attribute
	nextError  error // of the latest Next

	// skipped has the formats and attributes of the steps that rank 0 has passed over.
	skipped hub.Announcement

	steps, dropped, bytes, blocked atomic.Int64
}

func open(ctx context.Context, request backend.Request) (backend.Source, error) {
	if request.Random {
		return nil, errs.Invalid("a stream does not keep its steps; open it in mode Read")
	}
	releasing, err := collective.Join(ctx, request.Comm)
	if err != nil {
		return nil, err
	}
	up, err := connect(ctx, request)
	if err != nil {
		return nil, errors.Join(err, releasing.Close())
	}
	return &source{
		team:       request.Team,
		upstream:   up,
		peer:       up.Peer(),
		releaser:   newReleaser(releasing, up),
		latestOnly: settingsOf(request).LatestOnly,
	}, nil
}

func (s *source) Next(ctx context.Context) (int, backend.Step, error) {
	began := time.Now()
	a, err := s.announcement(ctx)
	s.blocked.Add(int64(time.Since(began)))
	s.nextError = err
	if err != nil {
		return s.minStep, nil, err
	}
	s.dropped.Add(int64(max(a.Step-s.minStep, 0)))
	s.minStep = a.Step + 1
	s.held = &step{source: s, announcement: a}
	if err := s.decode(s.held); err != nil { // on every rank, as all have the same bytes
		return a.Step, nil, errors.Join(err, s.Release(ctx))
	}
	s.steps.Add(1)
	return a.Step, s.held, nil
}

// announcement has rank 0 wait for the next step to show, and gives it to all ranks.
func (s *source) announcement(ctx context.Context) (*hub.Announcement, error) {
	if s.team.Alone() {
		return s.nextToShow(ctx)
	}
	var own *hub.Announcement
	reply, err := s.team.Follow(ctx, "BeginStep", func([][]byte) (_ []byte, err error) {
		if err := s.releaser.wait(); err != nil {
			return nil, err
		}
		own, err = s.nextToShow(ctx)
		if err != nil {
			return nil, err
		}
		var w wire.Writer
		own.Encode(&w, hub.Pushed)
		return w, nil
	})
	if err != nil || own != nil {
		return own, err
	}
	return hub.DecodeAnnouncement(wire.NewReader(reply), len(reply))
}

// nextToShow returns the next step to show, with the formats and attributes of any that it passes over.
func (s *source) nextToShow(ctx context.Context) (*hub.Announcement, error) {
	for {
		a, err := s.upstream.Next(ctx)
		if err != nil {
			return nil, err
		}
		s.skipped.Formats = append(s.skipped.Formats, a.Formats...)
		s.skipped.Attributes = append(s.skipped.Attributes, a.Attributes...)
		switch {
		case a.Parts == nil: // the writer discarded it
		case s.latestOnly && s.upstream.Pending():
			if err := s.upstream.Release(a.Step, 0); err != nil {
				return nil, err
			}
		default:
			a.Formats = s.skipped.Formats
			a.Attributes = s.skipped.Attributes
			s.skipped = hub.Announcement{}
			return a, nil
		}
	}
}

func (s *source) decode(next *step) error {
	a := next.announcement
	used, err := s.formats.Load(a.Formats)
	if err != nil || used < len(a.Formats) {
		return errors.Join(errs.Damaged("the step's formats are malformed"), err)
	}
	s.changes, err = bpstep.Attributes(&s.formats, a.Attributes)
	if err != nil {
		return err
	}
	if len(a.Parts) != s.peer.Ranks {
		return errs.Damaged("the step comes from %d ranks, and the writer has %d", len(a.Parts), s.peer.Ranks)
	}
	records := make([][]byte, len(a.Parts))
	for i := range a.Parts {
		records[i] = a.Parts[i].Record
	}
	next.Step = bpstep.Step{Bytes: next, ByPaso: s.peer.IsPaso(), Lifetime: &next.lifetime, RequestSize: s.peer.RequestSize}
	if s.peer.Shortcuts != nil {
		next.Shortcuts = next
	}
	next.Records, err = s.formats.Records(records, s.peer.ColumnMajor)
	return err
}

// Release does not wait for the other ranks.
func (s *source) Release(context.Context) error {
	held := s.held
	if held == nil {
		return nil
	}
	s.held = nil
	held.lifetime.Expire()
	return s.releaser.release(held.announcement.Step, int(s.bytes.Load()))
}

func (s *source) Changes(context.Context, int) ([]variable.Attribute, error) { return s.changes, nil }

func (s *source) Dataset() backend.Dataset {
	dataset := backend.StreamDataset("SST", s.nextError)
	dataset.ColumnMajor = s.peer.ColumnMajor
	return dataset
}

func (s *source) Close(ctx context.Context) error {
	err := s.Release(ctx)
	// Unless the team is broken, all ranks are in Close, and about to release an open step.
	together := s.team.Broken() == nil
	limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), collective.Grace)
	defer cancel()
	if !together {
		cancel()
	}
	parting := hub.Abrupt
	if released := s.releaser.close(limited); released && together {
		parting = hub.Orderly
	}
	return errors.Join(err, s.upstream.Close(parting))
}

func (s *source) Traits() backend.SourceTraits {
	return backend.SourceTraits{Remote: s.peer.Path != hub.SharedMemory, Counters: s.counters}
}

func (s *source) counters() backend.Counters {
	steps := int(s.steps.Load())
	return backend.Counters{
		Steps:   steps,
		Dropped: int(s.dropped.Load()),
		Blocked: time.Duration(s.blocked.Load()),
		Readers: []backend.ReaderCounters{{Name: "this reader", Path: s.peer.Path, Steps: steps, Bytes: s.bytes.Load()}},
	}
}
