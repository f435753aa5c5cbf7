package inline

import (
	"cmp"
	"context"
	"slices"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/bpstep"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/variable"
)

const defaultQueueLimit = 8

type sink struct {
	queue   *queue
	limit   int
	number  int
	data    bpstep.Memory
	packer  *bpstep.Packer
	formats bpformat.Formats
}

func create(_ context.Context, request backend.Request) (backend.Sink, error) {
	q := meet(request)
	s := &sink{queue: q, limit: cmp.Or(request.QueueLimit, defaultQueueLimit)}
	request.ColumnMajor = false
	s.packer = bpstep.NewPacker(&s.data, request)
	return s, q.update(func() error {
		// A reader that has yet to ask for a step can as well take this writer's.
		if q.writing || q.begun && q.ended != nil {
			return errs.New(errs.ErrLocked, "another writer has this name, or its reader still does")
		}
		q.writing, q.ended, q.steps, q.attributes = true, nil, nil, map[string]variable.Attribute{}
		return nil
	})
}

func (s *sink) Step() int { return s.number }

func (s *sink) BeginStep(ctx context.Context) error {
	q := s.queue
	s.packer.Begin(bpformat.Seal{})
	return q.await(ctx, "reader to make room in the queue", func() bool {
		if s.data.Bytes == nil {
			s.data.Bytes, q.spare = q.spare, nil
		}
		return !q.reading || len(q.steps) < s.limit
	})
}

func (s *sink) Put(put *backend.Put) error { return s.packer.Put(put) }

func (s *sink) EndStep(_ context.Context, changes []variable.Attribute) error {
	writers, formats, err := s.packer.Finish(nil, nil)
	if err != nil {
		return err
	}
	if _, err := s.formats.Load(formats); err != nil {
		return err
	}
	records := make([][]byte, len(writers))
	for i := range writers {
		records[i] = slices.Clone(writers[i].Variables)
	}
	finished := &step{number: s.number, data: s.data, changes: changes}
	finished.Data, finished.ByPaso = &finished.data, true
	if finished.Records, err = s.formats.Records(records, false); err != nil {
		return err
	}
	s.number, s.data = s.number+1, bpstep.Memory{}
	q := s.queue
	return q.update(func() error {
		for !q.reading && len(q.steps) > 0 {
			q.drop()
		}
		q.steps = append(q.steps, finished)
		return nil
	})
}

func (*sink) Release() error                  { return nil }
func (*sink) Flush(context.Context) error     { return nil }
func (*sink) AbortStep(context.Context) error { return nil }
func (*sink) Sync(context.Context) error      { return nil }

func (s *sink) Close(context.Context, bool) error {
	return s.queue.update(func() error {
		s.queue.writing, s.queue.ended = false, errs.ErrEndOfStream
		return nil
	})
}
