package collective

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/transport"
)

// verdict is how a round ended.
type verdict struct {
	reply []byte
	err   error
	fatal bool
}

// roundOfMany is a round of several ranks. If scattered is not nil, decide leaves a reply for each rank there.
//
// A round is never cut short: messages pass through other ranks, and MPI would
// not tell those that wait that one has left. So when ctx has ended and the others
// do not come, a goroutine stays behind to finish the round, and to fail the next.
// A C program's ranks do without that, since it may end MPI at any time: they tell each other who has left.
func (t *Team) roundOfMany(ctx context.Context, report Report, decide DecideWithCommon, scattered *[][]byte) ([]byte, error) {
	if t.broken != nil {
		return nil, t.broken
	}
	if report.Err == nil && ctx.Err() != nil {
		report.Err = ctx.Err()
		report.Fatal = true
	}
	message := report.encode()
	if ctx.Done() == nil || t.isForeign {
		extended, stop := WithGrace(ctx)
		defer stop()
		return t.accept(t.exchange(extended, report.Call, message, decide, scattered))
	}
	uncancelled := context.WithoutCancel(ctx)
	// Either decide starts or the caller leaves, as decide uses the caller's things.
	var claimed atomic.Bool
	background := *t
	done := make(chan verdict, 1)
	decideUnlessLeft := func(data, common [][]byte) ([]byte, error) {
		switch {
		case claimed.Swap(true):
			return nil, ctx.Err()
		case decide == nil:
			return nil, nil
		}
		return decide(data, common)
	}
	go func() { done <- background.exchange(uncancelled, report.Call, message, decideUnlessLeft, scattered) }()
	select {
	case v := <-done:
		return t.accept(v)
	case <-ctx.Done():
	}
	select {
	case v := <-done:
		return t.accept(v)
	case <-time.After(Grace):
	}
	if claimed.Swap(true) {
		return t.accept(<-done)
	}
	why := waitError(report.Call, ctx.Err())
	t.comm = nil
	t.broken = why
	go func() {
		_, _ = background.accept(<-done) // nobody is left to hear of these errors
		_, _ = background.Round(uncancelled, Report{Call: report.Call, Err: why, Fatal: true}, nil)
		_ = background.Close()
	}()
	return nil, why
}

func (t *Team) accept(v verdict) ([]byte, error) {
	if v.fatal {
		t.broken = v.err
	}
	return v.reply, v.err
}

func waitError(call string, err error) error {
	return fmt.Errorf("waiting for the other ranks in %s: %w", call, err)
}

func (r Report) encode() []byte {
	status := make(wire.Writer, 0, 32)
	status.String(r.Call)
	status.Bool(r.Fatal)
	status.Error(r.Err)
	own := reports{statusPart: {{1, status}}, dataPart: {{1, r.Data}}, commonPart: {{1, r.Common}}}
	return own.encode()
}

func (t *Team) exchange(ctx context.Context, call string, message []byte, decide DecideWithCommon, scattered *[][]byte) verdict {
	merged, err := transport.Merge(ctx, t.comm, 0, message, mergeReports)
	if t.rank == 0 {
		v := verdict{err: waitError(call, err), fatal: true}
		if err == nil {
			v = judge(call, merged, decide)
		}
		var w wire.Writer
		w.Bool(v.fatal)
		w.Error(v.err)
		w.Bytes(v.reply)
		message = w
	}
	// A failure of the Merge has travelled to rank 0, and comes back in the verdict.
	if message, err = transport.Broadcast(ctx, t.comm, 0, message); err != nil {
		return verdict{err: waitError(call, err), fatal: true}
	}
	r := wire.NewReader(message)
	v := verdict{fatal: r.Bool(), err: r.Failure(), reply: r.Bytes()}
	if v.err == nil && scattered != nil {
		if v.reply, err = transport.Scatter(ctx, t.comm, 0, *scattered); err != nil {
			return verdict{err: waitError(call, err), fatal: true}
		}
	}
	return v
}

// judge gives the first rank's fatal error, or else the first error, or else what decide makes of the ranks' data.
func judge(call string, merged []byte, decide DecideWithCommon) (v verdict) {
	var mismatch error
	var all reports
	all.add(merged)
	rank := 0
	for _, status := range all[statusPart] {
		r := wire.NewReader(status.bytes)
		if theirs := r.Bytes(); string(theirs) != call && mismatch == nil {
			mismatch = errs.Invalid("rank %d called %s while rank 0 called %s", rank, theirs, call)
		}
		fatal := r.Bool()
		err := r.Failure()
		if err != nil && (v.err == nil || fatal && !v.fatal) {
			v.fatal = fatal
			v.err = fmt.Errorf("rank %d: %w", rank, err)
		}
		rank += status.ranks
	}
	switch {
	case mismatch != nil:
		v.fatal = true
		v.err = cmp.Or(v.err, mismatch)
	case v.err == nil && decide != nil:
		// An ErrInvalid already names the rank that is at fault.
		v.reply, v.err = decide(all.byRank(dataPart), all.byRank(commonPart))
		if v.err != nil && !errors.Is(v.err, errs.ErrInvalid) {
			v.err = fmt.Errorf("rank 0: %w", v.err)
		}
	}
	return v
}
