package inline

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

type sink struct {
	meeting *meeting
	queue   *queue
	limit   int // under the meeting's lock
	number  int
	data    bpstep.Memory
	packer  *bpstep.Packer
	formats bpformat.Formats
}

func create(_ context.Context, request backend.Request) (backend.Sink, error) {
	m := meet(request)
	s := &sink{
		meeting: m,
		queue:   &queue{name: request.Path, attributes: map[string]variable.Attribute{}},
		limit:   cmp.Or(request.QueueLimit, backend.DefaultQueueLimit),
	}
	request.ColumnMajor = false
	s.packer = bpstep.NewPacker(&s.data, request, 1)
	return s, m.update(func() error {
		if old := m.queues[request.Path]; old != nil && old.inUse() {
			return errs.New(errs.ErrLocked, "another writer has this name, or its reader still does")
		}
		m.queues[request.Path] = s.queue
		m.pair()
		return nil
	})
}

func (s *sink) Step() int { return s.number }

func (s *sink) BeginStep(ctx context.Context) error {
	q := s.queue
	s.packer.Begin(bpformat.Seal{})
	return s.meeting.await(ctx, "reader to make room in the queue", func() bool {
		if s.data.Bytes == nil {
			s.data.Bytes = q.spare
			q.spare = nil
		}
		return q.reader == nil || len(q.steps) < s.limit
	})
}

func (s *sink) Traits() backend.SinkTraits {
	return backend.SinkTraits{LiftQueueLimit: s.liftQueueLimit}
}

func (s *sink) liftQueueLimit() {
	_ = s.meeting.update(func() error { // which has no error of its own
		s.limit = math.MaxInt
		return nil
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
	finished.Bytes = &finished.data
	finished.ByPaso = true
	if finished.Records, err = s.formats.Records(records, false); err != nil {
		return err
	}
	s.number++
	s.data = bpstep.Memory{}
	q := s.queue
	return s.meeting.update(func() error {
		for q.reader == nil && len(q.steps) > 0 {
			q.dropOldest()
		}
		if q.reader != nil {
			q.reader.bound = true
		}
		q.steps = append(q.steps, finished)
		return nil
	})
}

func (*sink) Release() error                  { return nil }
func (*sink) Flush(context.Context) error     { return nil }
func (*sink) AbortStep(context.Context) error { return nil }
func (*sink) Sync(context.Context) error      { return nil }

func (s *sink) Close(_ context.Context, complete bool) error {
	return s.meeting.update(func() error {
		s.queue.spare = nil // the queue lasts as long as the IO
		s.queue.ended = errs.ErrEndOfStream
		if !complete {
			s.queue.ended = errs.New(errs.ErrWriterDied, "the writer gave up without closing the stream")
		}
		return nil
	})
}
