package inline

import (
	"context"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

type source struct {
	meeting *meeting
	name    string
	queue   *queue // nil until it has a writer
	// bound is set once it has got something from that writer, or a step has ended for it.
	bound bool

	next    int
	held    *heldStep            // nil between steps
	changes []variable.Attribute // of the open step
}

// heldStep is a step while one reader has it open.
type heldStep struct {
	bpstep.Step
	lifetime backend.Lifetime
}

func open(_ context.Context, request backend.Request) (backend.Source, error) {
	m := meet(request)
	s := &source{meeting: m, name: request.Path}
	return s, m.update(func() error {
		q := m.queues[s.name]
		if m.readers[s.name] != nil || q != nil && q.reader != nil && q.reader.bound {
			return errs.Invalid("engine Inline has one reader for each writer, and it is open")
		}
		m.readers[s.name] = s
		m.pair()
		return nil
	})
}

func (s *source) attach(q *queue) {
	s.queue = q
	q.reader = s
}

func (s *source) detach() {
	if s.queue != nil {
		s.queue.reader = nil
		s.queue = nil
	}
}

func (s *source) Next(ctx context.Context) (n int, next backend.Step, ended error) {
	err := s.meeting.await(ctx, "writer", func() bool {
		q := s.queue
		if q == nil || len(q.steps) == 0 && q.ended == nil {
			return false
		}
		s.bound = true
		q.served = true
		if len(q.steps) == 0 {
			n = s.next
			ended = q.ended
			return true
		}
		oldest := q.steps[0]
		s.changes = oldest.changes
		if oldest.number != s.next {
			s.changes = append(q.earlierAttributes(), oldest.changes...)
		}
		s.held = &heldStep{Step: oldest.Step}
		s.held.Lifetime = &s.held.lifetime
		s.next = oldest.number + 1
		n = oldest.number
		next = s.held
		return true
	})
	if err != nil {
		return s.next, nil, err
	}
	return n, next, ended
}

// endReads waits for those that are under way in the open step.
func (s *source) endReads() {
	if s.held != nil {
		s.held.lifetime.Expire()
		s.held = nil
	}
}

func (s *source) Release(context.Context) error {
	s.endReads()
	return s.meeting.update(func() error {
		s.queue.dropOldest()
		return nil
	})
}

func (*source) Traits() backend.SourceTraits { return backend.SourceTraits{} }

func (s *source) Changes(context.Context, int) ([]variable.Attribute, error) { return s.changes, nil }

func (s *source) Dataset() backend.Dataset {
	s.meeting.mutex.Lock()
	defer s.meeting.mutex.Unlock()
	var ended error
	if s.queue != nil {
		ended = s.queue.ended
	}
	return backend.StreamDataset("Inline", ended)
}

func (s *source) Close(context.Context) error {
	s.endReads()
	return s.meeting.update(func() error {
		s.detach()
		delete(s.meeting.readers, s.name)
		return nil
	})
}
