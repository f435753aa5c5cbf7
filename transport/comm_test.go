package transport_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/testing/commtest"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/transport"
)

func TestSuiteOnSelf(t *testing.T) {
	require.NoError(t, commtest.Run(t.Context(), t, transport.Self()))
}

func TestSuiteOnGoroutines(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for _, n := range []int{1, 2, 3, 4, 7, 13} {
		require.NoError(t, transport.Run(t.Context(), n, func(ctx context.Context, comm transport.Comm) error {
			return commtest.Run(ctx, t, comm)
		}))
	}
}

func TestRunNeedsARank(t *testing.T) {
	assert.ErrorIs(t, transport.Run(t.Context(), 0, nil), errs.ErrInvalid)
}

var errFull = errors.New("disk full")

func TestNobodyWaitsForARankThatIsGone(t *testing.T) {
	for how, leave := range map[string]func(transport.Comm) error{
		"has returned":                func(transport.Comm) error { return nil },
		"has failed":                  func(transport.Comm) error { return errFull },
		"has panicked":                func(transport.Comm) error { panic("no energy") },
		"has closed the communicator": transport.Comm.Close,
	} {
		t.Run(how, func(t *testing.T) {
			var got [4]byte
			var failures []error
			_ = transport.Run(t.Context(), 2, func(ctx context.Context, world transport.Comm) error {
				comm, err := world.Split(ctx, 0, -world.Rank())
				assert.NoError(t, err)
				if comm.Rank() == 0 {
					_, err := comm.Send(1, 0, []byte("last")).Wait(ctx)
					assert.NoError(t, err)
					return leave(comm)
				}
				for _, request := range []func() transport.Request{
					func() transport.Request { return comm.Send(0, 0, make([]byte, 1<<20)) },
					func() transport.Request { return comm.Receive(0, 0, got[:]) },
					func() transport.Request { return comm.Receive(0, 0, got[:]) },
					func() transport.Request { return comm.Send(0, 0, nil) },
				} {
					_, err := request().Wait(ctx)
					failures = append(failures, err)
				}
				return ctx.Err()
			})
			assert.NoError(t, failures[1])
			assert.Equal(t, "last", string(got[:]))
			for _, i := range []int{0, 2, 3} {
				assert.EqualError(t, failures[i], "rank 0 (rank 1 of the program) "+how)
			}
		})
	}
}

func TestCausesComeFirst(t *testing.T) {
	for lost := range 9 {
		var alive sync.WaitGroup
		alive.Add(8)
		err := transport.Run(t.Context(), 9, func(ctx context.Context, comm transport.Comm) error {
			if comm.Rank() == lost {
				return errFull
			}
			err := transport.Barrier(ctx, comm)
			assert.EqualError(t, err, fmt.Sprintf("rank %d has failed", lost))
			// No rank ends, so the news must travel in the collective call itself.
			alive.Done()
			alive.Wait()
			assert.NoError(t, ctx.Err())
			return err
		})
		require.ErrorIs(t, err, errFull)
		lines := strings.Split(err.Error(), "\n")
		assert.Equal(t, fmt.Sprintf("rank %d: disk full", lost), lines[0])
		assert.LessOrEqual(t, len(lines), 3, "ranks that say the same share a line")
	}
}

func TestAPanicIsAnErrorWithItsStack(t *testing.T) {
	err := transport.Run(t.Context(), 2, func(_ context.Context, comm transport.Comm) error {
		if comm.Rank() == 0 {
			runtime.Goexit()
		}
		panic("no energy")
	})
	assert.ErrorContains(t, err, "rank 0: its goroutine exited\nrank 1: panic: no energy")
	assert.ErrorContains(t, err, "comm_test.go")
}

func TestACancelledSendIsTakenBack(t *testing.T) {
	comm := transport.Self()
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errFull)
	_, err := comm.Send(0, 0, make([]byte, 1<<20)).Wait(ctx)
	assert.ErrorIs(t, err, errFull)
	_, err = comm.Receive(0, 0, make([]byte, 1<<20)).Wait(ctx)
	assert.ErrorIs(t, err, errFull)
}

func bytesAllocatedBy(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestALongMessageIsNotSetAside(t *testing.T) {
	comm, data, into := transport.Self(), make([]byte, 16<<20), make([]byte, 16<<20)
	assert.Less(t, bytesAllocatedBy(func() {
		for _, request := range []transport.Request{comm.Send(0, 0, data), comm.Receive(0, 0, into)} {
			n, err := request.Wait(t.Context())
			assert.NoError(t, err)
			assert.Equal(t, len(data), n)
		}
	}), uint64(1<<20))
}

// countingComm counts the messages of all ranks.
type countingComm struct {
	transport.Comm
	sent *atomic.Int64
}

func (c countingComm) Send(to, tag int, data []byte) transport.Request {
	c.sent.Add(1)
	return c.Comm.Send(to, tag, data)
}

// smallCollectives crosses each edge of the tree five times.
func smallCollectives(ctx context.Context, comm transport.Comm) error {
	parts, err := transport.Gather(ctx, comm, 0, make([]byte, 16))
	_, scatterErr := transport.Scatter(ctx, comm, 0, parts)
	_, broadcastErr := transport.Broadcast(ctx, comm, 0, make([]byte, 100))
	return errors.Join(err, scatterErr, broadcastErr, transport.AllReduce(ctx, comm, transport.Max, []int{1}))
}

func TestSmallCollectivesSendOneMessageAnEdge(t *testing.T) {
	var sent atomic.Int64
	require.NoError(t, transport.Run(t.Context(), 37, func(ctx context.Context, comm transport.Comm) error {
		return smallCollectives(ctx, countingComm{comm, &sent})
	}))
	assert.EqualValues(t, 5*36, sent.Load())
}

func splitAndCollect(ctx context.Context, comm transport.Comm) error {
	half, err := comm.Split(ctx, comm.Rank()%2, 0)
	if err != nil {
		return err
	}
	return smallCollectives(ctx, half)
}

func TestMemoryPerRankDoesNotGrowWithRanks(t *testing.T) {
	testenv.CountsAllocations(t)
	perRank := func(n int) uint64 {
		return bytesAllocatedBy(func() { require.NoError(t, transport.Run(t.Context(), n, splitAndCollect)) }) / uint64(n)
	}
	// A table of all ranks on each would add 32 KiB. Frames that are not yet pooled add up to 8 KiB each.
	assert.Less(t, perRank(4096), perRank(64)+3*8<<10)
}

func BenchmarkRanks(b *testing.B) {
	for _, n := range []int{64, 512, 4096} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				require.NoError(b, transport.Run(b.Context(), n, splitAndCollect))
			}
		})
	}
}
