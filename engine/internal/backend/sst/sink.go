package sst

import (
	"context"
	"errors"
	"fmt"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/variable"
)

// sink is one rank's share of writing a stream. Put copies a block into the
// step's buffer, where it stays until every reader has released the step.
type sink struct {
	station
	team   *collective.Team
	step   int
	open   output
	packer *bpstep.Packer
	// lastGlobalValue is the name of the one that the open step got last.
	lastGlobalValue string

	formats   []byte // that are new in the step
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
	request.ColumnMajor = s.columnMajor
	s.packer = bpstep.NewPacker(&s.open, request, 1)
	return s, nil
}

func (s *sink) Step() int { return s.step }

// BeginStep waits for room in the queue only if the writer has one rank. It is not
// collective, so several ranks could not agree that the wait has failed: they wait in EndStep.
func (s *sink) BeginStep(ctx context.Context) (err error) {
	if s.team.Alone() {
		if err := s.awaitRoom(ctx); err != nil {
			return err
		}
		for _, f := range s.freed {
			s.store.Free(f)
		}
	}
	// Data is checked on the wire, where it can come to harm, and not in memory.
	s.packer.Begin(bpformat.Seal{})
	s.lastGlobalValue = ""
	s.open.Buffer, err = s.store.Take()
	return err
}

// awaitRoom runs on rank 0. It sets s.freed to the steps that all ranks can free.
func (s *sink) awaitRoom(ctx context.Context) error {
	if err := s.hub.AwaitRoom(ctx); err != nil {
		return err
	}
	s.freed = s.hub.TakeFreed(s.freed[:0])
	return nil
}

func encodeFreed(freed []hub.Freed) []byte {
	var w wire.Writer
	for _, f := range freed {
		w.Int(f.Step)
		w.Bool(f.Retire)
	}
	return w
}

// free takes what encodeFreed returned.
func (s *sink) free(freed []byte) {
	for r := wire.NewReader(freed); r.More(); {
		s.store.Free(hub.Freed{Step: r.Int(), Retire: r.Bool()})
	}
}

func (s *sink) EndStep(ctx context.Context, changes []variable.Attribute) error {
	report := collective.Report{Call: "EndStep", Fatal: true}
	report.Data, report.Err = s.finishPart(changes)
	freed, err := s.team.Round(ctx, report, func(ranks [][]byte) ([]byte, error) {
		var freed []byte
		if !s.team.Alone() {
			if err := s.awaitRoom(ctx); err != nil {
				return nil, err
			}
			freed = encodeFreed(s.freed)
		}
		return freed, s.publisher.publish(s.hub, s.step, ranks)
	})
	if err != nil {
		return err
	}
	s.free(freed)
	s.step++
	return nil
}

// finishPart hands the open buffer to the store, and returns this rank's message for publisher.publish.
func (s *sink) finishPart(changes []variable.Attribute) ([]byte, error) {
	writers, formats, err := s.packer.Finish(changes, s.formats[:0])
	if err != nil {
		return nil, err
	}
	s.formats = formats
	part := s.store.Keep(s.step, s.open.Buffer)
	part.Record = writers[0].Variables
	switch {
	case part.Size > hub.MaxPushedBytes/s.team.Size() || part.Slabs != nil: // readers fetch it
	case s.hub != nil: // no copy is needed, as the buffer lasts as long as the step
		s.publisher.ownData = s.open.Bytes
	default:
		part.Data = s.open.Bytes
	}
	w := wire.Writer(s.open.Description[:0])
	part.Encode(&w, hub.Pushed)
	w.Bytes(formats)
	w.Bytes(writers[0].Attributes)
	s.store.TakeServed(func(reader, bytes int) {
		w.Int(reader)
		w.Int(bytes)
	})
	s.open.Description = w
	s.open.Buffer = nil
	return w, nil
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
// If ctx ends first it says so, and leaves that to a goroutine.
func (s *sink) Close(ctx context.Context, complete bool) error {
	err := errors.Join(s.AbortStep(ctx), s.posting.Remove())
	s.posting = nil
	ended := ctx.Err()
	if ended != nil {
		// The program is probably about to exit, as after an interrupt.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), collective.Grace)
		defer cancel()
	}
	var undelivered error
	if complete {
		_, undelivered = s.team.Round(ctx, collective.Report{Call: "Close"}, func([][]byte) ([]byte, error) {
			s.hub.End()
			return nil, s.hub.AwaitDrained(ctx)
		})
	} else {
		undelivered = s.awaitDrained(ctx)
	}
	if undelivered == nil {
		return errors.Join(err, s.close())
	}
	go func() {
		// Nobody is left to hear of these errors.
		_ = s.awaitDrained(context.WithoutCancel(ctx))
		_ = s.close()
	}()
	return errors.Join(err, ended, fmt.Errorf("steps that readers have not taken yet are lost if this process exits: %w", undelivered))
}

// awaitDrained needs no round, so it works whatever the other ranks do.
func (s *sink) awaitDrained(ctx context.Context) error {
	if s.hub != nil {
		return s.hub.AwaitDrained(ctx)
	}
	return s.rank0.AwaitDrained(ctx, s.settings.PeerTimeout)
}

func (s *sink) Traits() backend.SinkTraits {
	return backend.SinkTraits{Counters: s.counters, LiftQueueLimit: s.liftQueueLimit, Screen: screen}
}

func (s *sink) liftQueueLimit() {
	if s.hub != nil {
		s.hub.LiftLimit()
	}
}

func (s *sink) counters() backend.Counters {
	if s.hub == nil {
		return backend.Counters{}
	}
	s.store.TakeServed(s.hub.AddServed)
	return s.hub.Counters()
}
