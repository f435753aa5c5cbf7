// Package team makes the ranks that have a dataset open succeed or fail together.
//
// Every collective call is a round of the same shape: each rank tells rank 0
// which call it is in and how it has fared, and rank 0 tells all the outcome.
// So a rank that fails, or goes to Close while the others are in EndStep, gives
// all of them an error that names it, and leaves none waiting.
package team

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/internal/wire"
	"github.com/paso/paso/transport"
)

// grace is how long a rank that wants out still waits for the others, so that they learn why.
const grace = 2 * time.Second

// Team is the ranks of one open dataset. It serves one goroutine at a time.
type Team struct {
	comm       transport.Comm // nil for a single rank
	rank, size int
	// broken is why the ranks can have no more rounds.
	broken error
}

// Join makes a team of the ranks of comm, which may be nil. It is collective.
func Join(ctx context.Context, comm transport.Comm) (*Team, error) {
	if comm == nil || comm.Size() == 1 {
		return &Team{size: 1}, nil
	}
	ctx, stop := withGrace(ctx)
	defer stop()
	own, err := comm.Split(ctx, 0, comm.Rank())
	if err != nil {
		return nil, fmt.Errorf("meeting the other ranks: %w", err)
	}
	return &Team{comm: own, rank: own.Rank(), size: own.Size()}, nil
}

// Rank returns the caller's number.
func (t *Team) Rank() int { return t.rank }

// Size returns the number of ranks.
func (t *Team) Size() int { return t.size }

// Alone reports whether there is just one rank.
func (t *Team) Alone() bool { return t.size == 1 }

// Broken returns why the ranks can have no more rounds, or nil.
func (t *Team) Broken() error { return t.broken }

// Report is what one rank brings to a round.
type Report struct {
	// Call is the name of the call that the rank is in.
	Call string
	Data []byte
	// Err fails the round on all ranks. With Fatal it also breaks the team.
	Err   error
	Fatal bool
}

// Decide runs on rank 0, if no rank failed. It gets each rank's Data and returns a reply for all.
type Decide func(data [][]byte) ([]byte, error)

// Round returns the same reply, or the same error, on all ranks. decide may be nil.
func (t *Team) Round(ctx context.Context, report Report, decide Decide) ([]byte, error) {
	switch {
	case t.broken != nil:
		return nil, t.broken
	case t.Alone() && (report.Err != nil || decide == nil):
		return nil, report.Err
	case t.Alone():
		return decide([][]byte{report.Data})
	case report.Err == nil && ctx.Err() != nil:
		report.Err, report.Fatal = ctx.Err(), true
	}
	ctx, stop := withGrace(ctx)
	defer stop()
	verdict, err := t.exchange(ctx, report, decide)
	if err != nil {
		return nil, t.lose(report.Call, err)
	}
	r := wire.NewReader(verdict)
	fatal, err := r.Bool(), r.Failure()
	if fatal {
		t.broken = err
	}
	return r.Bytes(), err
}

// Agree is a round that only finds out whether any rank has an error.
func (t *Team) Agree(ctx context.Context, call string, err error) error {
	_, err = t.Round(ctx, Report{Call: call, Err: err}, nil)
	return err
}

// Follow is a round in which rank 0 waits for something on behalf of all. Only its
// deadline counts, and that only inside decide: it may arrive long after the others.
func (t *Team) Follow(ctx context.Context, call string, decide Decide) ([]byte, error) {
	if _, limited := ctx.Deadline(); !limited || t.Alone() {
		return t.Round(ctx, Report{Call: call}, decide)
	}
	patient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.Canceled) {
			cancel()
		}
	})()
	return t.Round(patient, Report{Call: call}, decide)
}

// Deal is a round in which rank 0 has a different reply for each rank.
func (t *Team) Deal(ctx context.Context, report Report, decide func(data [][]byte) ([][]byte, error)) ([]byte, error) {
	var replies [][]byte
	_, err := t.Round(ctx, report, func(data [][]byte) (_ []byte, err error) {
		replies, err = decide(data)
		return nil, err
	})
	switch {
	case err != nil:
		return nil, err
	case t.Alone():
		return replies[0], nil
	}
	ctx, stop := withGrace(ctx)
	defer stop()
	reply, err := transport.Scatter(ctx, t.comm, 0, replies)
	if err != nil {
		return nil, t.lose(report.Call, err)
	}
	return reply, nil
}

func (t *Team) lose(call string, err error) error {
	t.broken = fmt.Errorf("waiting for the other ranks in %s: %w", call, err)
	return t.broken
}

func (t *Team) exchange(ctx context.Context, report Report, decide Decide) ([]byte, error) {
	message := make(wire.Writer, 0, len(report.Data)+32)
	message.String(report.Call)
	message.Bool(report.Fatal)
	message.Error(report.Err)
	message.Bytes(report.Data)
	messages, err := transport.Gather(ctx, t.comm, 0, message)
	if err != nil {
		return nil, err
	}
	var verdict wire.Writer
	if t.rank == 0 {
		var reply []byte
		fatal, err := judge(report.Call, messages)
		if err == nil && decide != nil {
			reply, err = decide(messages)
		}
		verdict.Bool(fatal)
		verdict.Error(err)
		verdict.Bytes(reply)
	}
	return transport.Broadcast(ctx, t.comm, 0, verdict)
}

// judge replaces each message by its data. It returns the first rank's fatal
// error, or else the first error.
func judge(call string, messages [][]byte) (fatal bool, failure error) {
	var mismatch error
	for rank, message := range messages {
		r := wire.NewReader(message)
		if theirs := r.Bytes(); string(theirs) != call && mismatch == nil {
			mismatch = errs.Invalid("rank %d called %s while rank 0 called %s", rank, theirs, call)
		}
		if isFatal, err := r.Bool(), r.Failure(); err != nil && (failure == nil || isFatal && !fatal) {
			fatal, failure = isFatal, fmt.Errorf("rank %d: %w", rank, err)
		}
		messages[rank] = r.Bytes()
	}
	if mismatch != nil && failure == nil {
		failure = mismatch
	}
	return fatal || mismatch != nil, failure
}

// Leave tells the others that this rank has given up, and closes the team. They
// may be waiting for it elsewhere, so after a moment it returns, and leaves the
// message to be picked up by their next round.
func (t *Team) Leave(ctx context.Context, call string, why error) {
	if t.Alone() || t.broken != nil {
		return
	}
	last, done := *t, make(chan struct{})
	t.comm, t.broken = nil, why
	go func() {
		defer close(done)
		// The caller has an error of its own, which says more than these can.
		_, _ = last.Round(context.WithoutCancel(ctx), Report{Call: call, Err: why, Fatal: true}, nil)
		_ = last.Close()
	}()
	select {
	case <-done:
	case <-time.After(grace):
	}
}

// Close releases the team. It does not wait for other ranks.
func (t *Team) Close() error {
	if t.comm == nil {
		return nil
	}
	return t.comm.Close()
}

// withGrace returns a context that ends a moment after ctx does.
func withGrace(ctx context.Context) (context.Context, func()) {
	if ctx.Done() == nil {
		return ctx, func() {}
	}
	later, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, func() { cancel(ctx.Err()) }) })
	return later, func() {
		stop()
		cancel(nil)
	}
}
