// Package collective makes the ranks that have a dataset open succeed or fail together.
//
// Every collective call is a round of the same shape: each rank tells rank 0
// which call it is in and how it has fared, and rank 0 tells all the outcome.
// So a rank that fails, or goes to Close while the others are in EndStep, gives
// all of them an error that names it, and leaves none waiting.
package collective

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/paso/paso/transport"
)

// Grace is how long a caller whose context has ended still waits for other ranks or readers, so that they learn why.
const Grace = 2 * time.Second

// Team is the ranks of one open dataset. It serves one goroutine at a time.
type Team struct {
	comm       transport.Comm // nil for a single rank
	rank, size int
	// isForeign says that the ranks are a C program's, whose thread is slow to hand work to a goroutine.
	isForeign  bool
	callerOnly bool
	// broken is why the ranks can have no more rounds.
	broken error
}

// Join makes a team of the ranks of comm, which may be nil. It is collective.
func Join(ctx context.Context, comm transport.Comm) (*Team, error) {
	if comm == nil || comm.Size() == 1 {
		return &Team{size: 1}, nil
	}
	extended, stop := WithGrace(ctx)
	defer stop()
	own, err := comm.Split(extended, 0, comm.Rank())
	if err != nil {
		return nil, fmt.Errorf("meeting the other ranks: %w", err)
	}
	t := &Team{comm: own, rank: own.Rank(), size: own.Size()}
	if foreign, ok := own.(interface{ CallerOnly() bool }); ok {
		t.isForeign = true
		t.callerOnly = foreign.CallerOnly()
	}
	return t, nil
}

// WithGrace returns a context that ends Grace after ctx.
func WithGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	if ctx.Done() == nil {
		return ctx, func() {}
	}
	extended, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		time.AfterFunc(Grace, func() { cancel(ctx.Err()) })
	})
	return extended, func() {
		stop()
		cancel(nil)
	}
}

// CallerOnly reports whether only the goroutine that has called the engine may use the team,
// as with a C program's MPI below MPI_THREAD_MULTIPLE. Nothing collective can then go on in the background.
func (t *Team) CallerOnly() bool { return t.callerOnly }

// Rank returns the caller's number.
func (t *Team) Rank() int { return t.rank }

// Size returns the number of ranks.
func (t *Team) Size() int { return t.size }

// Comm returns the ranks, for messages between two of them, or nil if there is just one.
func (t *Team) Comm() transport.Comm { return t.comm }

// Alone reports whether there is just one rank.
func (t *Team) Alone() bool { return t.size == 1 }

// Broken returns why the ranks can have no more rounds, or nil.
func (t *Team) Broken() error { return t.broken }

// Report is what one rank brings to a round.
type Report struct {
	// Call is the name of the call that the rank is in.
	Call string
	Data []byte
	// Common is for what neighbouring ranks are likely to agree on, even though their Data differs.
	Common []byte
	// Err fails the round on all ranks. With Fatal it also breaks the team.
	Err   error
	Fatal bool
}

// Decide runs on rank 0, if no rank failed. It gets each rank's Data and returns a reply for all.
// Neighbours whose Data is equal share it, so it must not be changed.
type Decide func(data [][]byte) ([]byte, error)

// DecideWithCommon is Decide that also gets each rank's Common.
type DecideWithCommon func(data, common [][]byte) ([]byte, error)

// Round returns the same reply, or the same error, on all ranks. decide may be nil.
// If ctx ends, that breaks the team.
func (t *Team) Round(ctx context.Context, report Report, decide Decide) ([]byte, error) {
	switch {
	case t.Alone() && (report.Err != nil || decide == nil):
		return nil, report.Err
	case t.Alone():
		return decide([][]byte{report.Data})
	case decide == nil:
		return t.roundOfMany(ctx, report, nil, nil)
	}
	return t.roundOfMany(ctx, report, func(data, _ [][]byte) ([]byte, error) { return decide(data) }, nil)
}

// RoundWithCommon is a round of several ranks whose reports have Common.
func (t *Team) RoundWithCommon(ctx context.Context, report Report, decide DecideWithCommon) ([]byte, error) {
	return t.roundOfMany(ctx, report, decide, nil)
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
	withoutDeadline, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	stop := context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.Canceled) {
			cancel()
		}
	})
	defer stop()
	return t.Round(withoutDeadline, Report{Call: call}, decide)
}

// Scatter is a round of several ranks in which rank 0 has a different reply for each.
func (t *Team) Scatter(ctx context.Context, report Report, decide func(data [][]byte) [][]byte) ([]byte, error) {
	var replies [][]byte
	return t.roundOfMany(ctx, report, func(data, _ [][]byte) ([]byte, error) {
		replies = decide(data)
		return nil, nil
	}, &replies)
}

// Leave tells the others that this rank has given up. They may be waiting for it
// elsewhere, so after a moment it returns, and leaves the message for their next round.
func (t *Team) Leave(ctx context.Context, call string, why error) {
	ctx, cancel := context.WithCancel(ctx)
	cancel()
	// The caller has an error of its own, which says more than this one can.
	_, _ = t.Round(ctx, Report{Call: call, Err: why, Fatal: true}, nil)
}

// Close releases the team. It does not wait for other ranks.
func (t *Team) Close() error {
	if t.comm == nil {
		return nil
	}
	return t.comm.Close()
}
