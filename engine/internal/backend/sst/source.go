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
	up         hub.Upstream
	latestOnly bool
	formats    bpformat.Formats
	due        int   // the least number that the next step can have
	held       *step // nil between steps
	releaser   *releaser
	changes    []variable.Attribute
	ended      bool

	// passed has the formats and attributes of the steps that rank 0 has passed over.
	passed hub.Announcement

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
	return &source{team: request.Team, up: up, releaser: newReleaser(releasing, up), latestOnly: settingsOf(request).LatestOnly}, nil
}

func (s *source) Next(ctx context.Context) (int, backend.Step, error) {
	began := time.Now()
	var a *hub.Announcement
	reply, err := s.team.Follow(ctx, "BeginStep", func([][]byte) (_ []byte, err error) {
		if err := s.releaser.wait(); err != nil {
			return nil, err
		}
		var w wire.Writer
		if a, err = s.choose(ctx); err == nil && !s.team.Alone() {
			a.Encode(&w, true)
		}
		return w, err
	})
	if s.blocked.Add(int64(time.Since(began))); err == nil && a == nil {
		a, err = hub.DecodeAnnouncement(wire.NewReader(reply), len(reply))
	}
	if s.ended = errors.Is(err, errs.ErrEndOfStream); err != nil {
		return s.due, nil, err
	}
	s.dropped.Add(int64(max(a.Step-s.due, 0)))
	s.due = a.Step + 1
	s.held = &step{source: s, announcement: a}
	if err := s.decode(s.held); err != nil { // on every rank, as all have the same bytes
		return a.Step, nil, errors.Join(err, s.Release(ctx))
	}
	s.steps.Add(1)
	return a.Step, s.held, nil
}

// choose returns the next step to show, with the formats and attributes of any that it passes over.
func (s *source) choose(ctx context.Context) (*hub.Announcement, error) {
	for {
		a, err := s.up.Next(ctx)
		if err != nil {
			return nil, err
		}
		s.passed.Formats = append(s.passed.Formats, a.Formats...)
		if len(a.Attributes) > 0 && s.up.Peer().Path != hub.Stock {
			s.passed.Attributes = nil // paso sends the whole set
		}
		s.passed.Attributes = append(s.passed.Attributes, a.Attributes...)
		switch {
		case a.Parts == nil:
		case s.latestOnly && s.up.Pending():
			if err := s.up.Release(a.Step, 0); err != nil {
				return nil, err
			}
		default:
			a.Formats, a.Attributes, s.passed = s.passed.Formats, s.passed.Attributes, hub.Announcement{}
			return a, nil
		}
	}
}

func (s *source) decode(next *step) (err error) {
	a := next.announcement
	if used, err := s.formats.Load(a.Formats); err != nil || used < len(a.Formats) {
		return errors.Join(errs.Damaged("the step's formats are malformed"), err)
	}
	if s.changes, err = bpstep.Attributes(&s.formats, a.Attributes); err != nil {
		return err
	}
	peer := s.up.Peer()
	if len(a.Parts) != peer.Ranks {
		return errs.Damaged("the step comes from %d ranks, and the writer has %d", len(a.Parts), peer.Ranks)
	}
	records := make([][]byte, len(a.Parts))
	for i := range a.Parts {
		records[i] = a.Parts[i].Record
	}
	next.Bytes = next
	next.Lifetime = &next.lifetime
	next.Shortcuts = next
	next.ByPaso = peer.Path != hub.Stock
	next.Records, err = s.formats.Records(records, peer.ColumnMajor)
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
	peer := s.up.Peer()
	return backend.Dataset{Format: "SST", ColumnMajor: peer.ColumnMajor, Unfinished: !s.ended}
}

func (s *source) Close(ctx context.Context) error {
	err := s.Release(ctx)
	// Unless the team is broken, all ranks are in Close, and about to release an open step.
	together := s.team.Broken() == nil
	limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if !together {
		cancel()
	}
	released := s.releaser.close(limited)
	return errors.Join(err, s.up.Close(together && released))
}

func (s *source) Traits() backend.SourceTraits {
	return backend.SourceTraits{Remote: s.up.Peer().Path != hub.SharedMemory, Counters: s.counters}
}

func (s *source) counters() backend.Counters {
	steps := int(s.steps.Load())
	return backend.Counters{
		Steps: steps, Dropped: int(s.dropped.Load()), Blocked: time.Duration(s.blocked.Load()),
		Readers: []backend.ReaderCounters{{Name: "this reader", Path: s.up.Peer().Path, Steps: steps, Bytes: s.bytes.Load()}},
	}
}
