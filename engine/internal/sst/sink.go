package sst

import (
	"context"
	"errors"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/bpstep"
	"github.com/paso/paso/engine/internal/sst/hub"
	"github.com/paso/paso/engine/internal/team"
	"github.com/paso/paso/internal/wire"
	"github.com/paso/paso/variable"
)

// maxPushed is the most data that a step's ranks together send along with its
// announcement. Up to that size, asking for it costs more than sending it unasked.
const maxPushed = 64 << 10

// sink is one rank's share of writing a stream. Put copies a block into the
// step's buffer, where it stays until every reader has released the step.
type sink struct {
	station
	team   *team.Team
	step   int
	open   output
	packer *bpstep.Packer
	fold   folder

	formats   []byte
	freed     []hub.Freed
	publisher publisher // on rank 0
}

// output is the buffer of the open step.
type output struct{ *hub.Buffer }

func create(ctx context.Context, request backend.Request) (backend.Sink, error) {
	s := &sink{team: request.Team}
	if err := s.station.open(ctx, request); err != nil {
		return nil, errors.Join(err, s.close())
	}
	s.packer = bpstep.NewPacker(&s.open, request)
	return s, nil
}

func (s *sink) Step() int { return s.step }

// BeginStep is collective: rank 0 waits for room, and tells the others which buffers are free.
func (s *sink) BeginStep(ctx context.Context) (err error) {
	if s.step > 0 {
		reply, err := s.team.Follow(ctx, "BeginStep", func([][]byte) ([]byte, error) {
			if err := s.hub.AwaitRoom(ctx); err != nil {
				return nil, err
			}
			var w wire.Writer
			s.freed = s.hub.TakeFreed(s.freed[:0])
			for _, f := range s.freed {
				w.Int(f.Step)
				w.Bool(f.Retire)
			}
			return w, nil
		})
		if err != nil {
			return err
		}
		for r := wire.NewReader(reply); r.More(); {
			s.store.Free(hub.Freed{Step: r.Int(), Retire: r.Bool()})
		}
	}
	// Data is checked on the wire, where it can come to harm, and not in memory.
	s.packer.Begin(bpformat.Seal{})
	s.fold = folder{}
	s.open.Buffer, err = s.store.Take()
	return err
}

func (s *sink) Put(put *backend.Put) error {
	put, err := s.fold.oneWriter(put)
	if put == nil {
		return err
	}
	return s.packer.Put(put)
}

func (s *sink) EndStep(ctx context.Context, changes []variable.Attribute) error {
	report := team.Report{Call: "EndStep", Fatal: true}
	var writers []bpformat.Contribution
	if writers, s.formats, report.Err = s.packer.Finish(changes, s.formats[:0]); report.Err == nil {
		part := s.store.Keep(s.step, s.open.Buffer)
		part.Record, part.Data, s.open.Buffer = writers[0].Variables, s.open.Bytes, nil
		push := part.Size <= maxPushed/s.team.Size() && part.Slabs == nil
		w := make(wire.Writer, 0, len(part.Record)+len(s.formats)+64)
		// Rank 0's own data needs no copy: its buffer lasts as long as the step.
		if part.Encode(&w, push && s.hub == nil); push {
			s.publisher.ownData = part.Data
		}
		w.Bytes(s.formats)
		w.Bytes(writers[0].Attributes)
		s.store.TakeServed(func(reader, bytes int) { w.Ints([]int{reader, bytes}) })
		report.Data = w
	}
	_, err := s.team.Round(ctx, report, func(ranks [][]byte) ([]byte, error) { return nil, s.publisher.publish(s.hub, s.step, ranks) })
	if err == nil {
		s.step++
	}
	return err
}

func (s *sink) AbortStep(context.Context) error {
	if s.open.Buffer != nil {
		s.store.Return(s.open.Buffer)
		s.open.Buffer = nil
	}
	return nil
}

func (*sink) Release() error              { return nil }
func (*sink) Flush(context.Context) error { return nil }
func (*sink) Sync(context.Context) error  { return nil }

// Close goes on serving the finished steps until the readers have released them.
func (s *sink) Close(ctx context.Context, complete bool) error {
	_, err := s.team.Round(ctx, team.Report{Call: "Close"}, func([][]byte) ([]byte, error) {
		err := s.posting.remove()
		s.posting = nil
		return nil, errors.Join(err, s.hub.End(ctx, complete))
	})
	if !complete {
		err = nil // the caller has its reason
	}
	return errors.Join(err, s.AbortStep(ctx), s.close())
}

// Counters implements backend.Counted.
func (s *sink) Counters() backend.Counters {
	if s.hub == nil {
		return backend.Counters{}
	}
	s.store.TakeServed(s.hub.AddServed)
	return s.hub.Counters()
}
