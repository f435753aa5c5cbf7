// Package async lets any sink work behind the computation.
//
// A step is copied into memory as it is put, and a goroutine passes it on. At
// most two steps are held: one that is being stored and one that is being filled.
package async

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/putqueue"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// Sink is a backend.Sink whose errors come out of a later call.
type Sink struct {
	inner   backend.Sink
	traits  backend.SinkTraits
	team    *collective.Team // inner's
	threads int
	step    int
	open    *job

	// jobs is the steps that were ended and are not stored yet, oldest first.
	jobs  []*job
	spare *job
	// background is the context of the goroutines, which outlive the calls that start them.
	// Close cancels it only to stop them waiting for readers.
	background context.Context
	cancel     context.CancelFunc
	finished   atomic.Int64

	mutex sync.Mutex
	err   error
}

// job is one step.
type job struct {
	queue   putqueue.Queue
	changes []variable.Attribute
	done    chan struct{}
}

// maxSteps is how many steps are in memory at most.
const maxSteps = 2

// New takes over a sink, and the team that it was created with.
func New(ctx context.Context, inner backend.Sink, request backend.Request) *Sink {
	s := &Sink{inner: inner, traits: inner.Traits(), team: request.Team, threads: request.Threads, step: inner.Step()}
	s.background, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	s.finished.Store(int64(s.step))
	return s
}

// Traits implements backend.Sink. They are those of the sink that works in the background.
func (s *Sink) Traits() backend.SinkTraits { return s.traits }

// Finished returns the number of steps that have been stored.
func (s *Sink) Finished() int { return int(s.finished.Load()) }

// Err returns the first failure in the background.
func (s *Sink) Err() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.err
}

// Step implements backend.Sink.
func (s *Sink) Step() int { return s.step }

// wait returns when at most maxLeft steps are still to be stored.
func (s *Sink) wait(ctx context.Context, maxLeft int) error {
	for len(s.jobs) > 0 {
		select {
		case <-s.jobs[0].done:
			s.spare = s.jobs[0]
			s.jobs = slices.Delete(s.jobs, 0, 1)
			continue
		default:
		}
		if len(s.jobs) <= maxLeft {
			break
		}
		select {
		case <-s.jobs[0].done:
		case <-ctx.Done():
			return fmt.Errorf("waiting for step %d to be written: %w", s.Finished(), ctx.Err())
		}
	}
	return nil
}

// BeginStep implements backend.Sink.
func (s *Sink) BeginStep(ctx context.Context) error {
	if s.traits.PublishesAtClose && s.step > 0 { // in the background, the refusal would cost the first step too
		return errs.Invalid("the file holds one step")
	}
	if s.traits.ResetScreen != nil {
		s.traits.ResetScreen()
	}
	if err := s.wait(ctx, maxSteps-1); err != nil {
		return err
	}
	s.open = s.spare
	s.spare = nil
	if s.open == nil {
		s.open = new(job)
	}
	return nil
}

// Put implements backend.Sink. It refuses now what the inner sink would refuse in the background.
func (s *Sink) Put(put *backend.Put) error {
	if screen := s.traits.Screen; screen != nil {
		if err := screen(put); err != nil {
			return err
		}
	}
	return s.open.queue.Add(put, s.threads)
}

// Release implements backend.Sink.
func (s *Sink) Release() error { return s.open.queue.Own(s.threads) }

// Flush implements backend.Sink. The data stays in memory until its step has ended.
func (s *Sink) Flush(context.Context) error { return s.Release() }

// EndStep implements backend.Sink.
func (s *Sink) EndStep(_ context.Context, changes []variable.Attribute) error {
	j := s.open
	failure := s.Release()
	var previousDone chan struct{}
	if len(s.jobs) > 0 {
		previousDone = s.jobs[len(s.jobs)-1].done
	}
	j.changes = changes
	j.done = make(chan struct{})
	s.jobs = append(s.jobs, j)
	s.open = nil
	s.step++
	go func() {
		defer close(j.done)
		defer j.queue.Reset()
		if previousDone != nil {
			<-previousDone
		}
		if s.Err() == nil {
			s.store(j, failure)
		}
	}()
	return failure
}

func (s *Sink) store(j *job, err error) {
	ctx := s.background
	step := s.inner.Step()
	if err == nil {
		err = s.inner.BeginStep(ctx)
	}
	if s.traits.LiftQueueLimit == nil {
		ctx = context.WithoutCancel(ctx) // what is left waits only for the disk, and for ranks that have ended the step too
	}
	puts := j.queue.Puts()
	for i := 0; err == nil && i < len(puts); i++ {
		puts[i].Borrow = true
		if err = s.inner.Put(&puts[i]); err != nil {
			err = fmt.Errorf("variable %q: %w", puts[i].Info.Name, err)
		}
	}
	if err = s.team.Agree(ctx, "EndStep", err); err == nil {
		err = s.inner.EndStep(ctx, j.changes)
	}
	if err == nil {
		s.finished.Add(1)
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.err = fmt.Errorf("step %d, written in the background: %w", step, err)
}

// AbortStep implements backend.Sink.
func (s *Sink) AbortStep(context.Context) error {
	if s.open != nil {
		s.open.queue.Reset()
		s.spare = s.open
		s.open = nil
	}
	return nil
}

// Drain waits until the steps that were ended are stored, or have failed.
func (s *Sink) Drain(ctx context.Context) error { return s.wait(ctx, 0) }

// Sync implements backend.Sink. All ranks must have drained the sink without a failure.
func (s *Sink) Sync(ctx context.Context) error { return s.inner.Sync(ctx) }

// stopWaiting lets the steps that are left go into a stream's queue, even if that is full.
// Only rank 0 can allow that, and its context may not have ended.
func (s *Sink) stopWaiting() {
	if s.traits.LiftQueueLimit != nil {
		s.traits.LiftQueueLimit()
	}
	if !s.team.Alone() {
		time.AfterFunc(collective.Grace, s.cancel)
	}
}

// Close implements backend.Sink. Steps that were ended are stored first, even if ctx ends.
func (s *Sink) Close(ctx context.Context, complete bool) error {
	defer s.cancel()
	stop := context.AfterFunc(ctx, s.stopWaiting)
	defer stop()
	err := errors.Join(s.wait(context.WithoutCancel(ctx), 0), s.Err())
	if !complete {
		s.team.Leave(ctx, "Close", errors.New("it gave up"))
		return errors.Join(s.inner.Close(ctx, false), s.team.Close()) // the caller has its reason
	}
	return errors.Join(err, s.inner.Close(ctx, err == nil), s.team.Close())
}
