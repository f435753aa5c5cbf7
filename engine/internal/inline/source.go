package inline

import (
	"context"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/variable"
)

type source struct {
	queue   *queue
	next    int
	changes []variable.Attribute // of the open step
}

func open(_ context.Context, request backend.Request) (backend.Source, error) {
	q := meet(request)
	return &source{queue: q}, q.update(func() error {
		if q.reading {
			return errs.Invalid("engine Inline has one reader, and it is open")
		}
		q.reading = true
		return nil
	})
}

func (s *source) Next(ctx context.Context) (n int, next backend.Step, ended error) {
	q := s.queue
	err := q.await(ctx, "writer", func() bool {
		q.begun = true
		if len(q.steps) == 0 {
			n, ended = s.next, q.ended
			return ended != nil
		}
		oldest := q.steps[0]
		if s.changes = oldest.changes; oldest.number != s.next {
			s.changes = append(q.earlierAttributes(), oldest.changes...)
		}
		n, next, s.next = oldest.number, oldest, oldest.number+1
		return true
	})
	if err != nil {
		return s.next, nil, err
	}
	return n, next, ended
}

func (s *source) Release(context.Context) error {
	return s.queue.update(func() error {
		s.queue.drop()
		return nil
	})
}

func (s *source) Changes(int) ([]variable.Attribute, error) { return s.changes, nil }

func (s *source) Dataset() backend.Dataset {
	s.queue.mutex.Lock()
	defer s.queue.mutex.Unlock()
	return backend.Dataset{Format: "Inline", Unfinished: s.queue.ended == nil}
}

func (s *source) Close(context.Context) error {
	return s.queue.update(func() error {
		s.queue.reading, s.queue.begun = false, false
		return nil
	})
}
