package collective

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/transport"
)

// onTeam runs body on each rank of a new team.
func onTeam(t *testing.T, ranks int, body func(ctx context.Context, team *Team)) {
	require.NoError(t, transport.Run(t.Context(), ranks, func(ctx context.Context, comm transport.Comm) error {
		team, err := Join(ctx, comm)
		if err != nil {
			return err
		}
		body(ctx, team)
		return team.Close()
	}))
}

func TestRoundGivesAllRanksTheReply(t *testing.T) {
	for _, want := range []string{"a", "ab", "abcde"} {
		onTeam(t, len(want), func(ctx context.Context, team *Team) {
			report := Report{Call: "Open", Data: []byte{want[team.Rank()]}}
			reply, err := team.Round(ctx, report, func(data [][]byte) ([]byte, error) { return slices.Concat(data...), nil })
			assert.NoError(t, err)
			assert.Equal(t, want, string(reply))
		})
	}
}

func TestScatterGivesEachRankItsOwnReply(t *testing.T) {
	onTeam(t, 3, func(ctx context.Context, team *Team) {
		report := Report{Call: "Put", Data: []byte{byte(team.Rank())}}
		reply, err := team.Scatter(ctx, report, func(data [][]byte) [][]byte { return [][]byte{data[2], data[1], data[0]} })
		assert.NoError(t, err)
		assert.Equal(t, []byte{byte(2 - team.Rank())}, reply)
	})
}

func TestErrorOfOneRankFailsOneRoundOnAll(t *testing.T) {
	onTeam(t, 3, func(ctx context.Context, team *Team) {
		var own error
		if team.Rank() == 2 {
			own = errs.Invalid("no such shape")
		}
		err := team.Agree(ctx, "EndStep", own)
		assert.ErrorIs(t, err, errs.ErrInvalid)
		assert.ErrorContains(t, err, "rank 2: ")
		assert.NoError(t, team.Agree(ctx, "EndStep", nil))
	})
}

func TestDifferentCallsBreakTheTeam(t *testing.T) {
	onTeam(t, 2, func(ctx context.Context, team *Team) {
		err := team.Agree(ctx, []string{"EndStep", "Close"}[team.Rank()], nil)
		assert.ErrorContains(t, err, "rank 1 called Close while rank 0 called EndStep")
		assert.Equal(t, err, team.Broken())
		assert.Equal(t, err, team.Agree(ctx, "Close", nil))
	})
}

func TestLeaveDoesNotWaitForRanksThatComeLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		left := make(chan struct{})
		onTeam(t, 2, func(ctx context.Context, team *Team) {
			if team.Rank() == 1 {
				team.Leave(ctx, "Close", errors.New("out of memory"))
				close(left)
				time.Sleep(time.Hour) // of the bubble's clock: the rank lives on
				return
			}
			<-left
			assert.ErrorContains(t, team.Agree(ctx, "EndStep", nil), "rank 1: out of memory")
		})
	})
}

func TestFollowIgnoresTheDeadlinesOfOtherRanks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		onTeam(t, 2, func(ctx context.Context, team *Team) {
			ctx, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			if team.Rank() == 0 {
				time.Sleep(time.Hour) // of the bubble's clock
			}
			reply, err := team.Follow(ctx, "BeginStep", func([][]byte) ([]byte, error) { return []byte("step"), nil })
			assert.NoError(t, err)
			assert.Equal(t, "step", string(reply))
		})
	})
}

// countingComm adds up the bytes that its rank sends.
type countingComm struct {
	transport.Comm
	sent *atomic.Int64
}

func (c countingComm) Send(to, tag int, data []byte) transport.Request {
	c.sent.Add(int64(len(data)))
	return c.Comm.Send(to, tag, data)
}

func TestWhatRanksAgreeOnCrossesEachEdgeOnce(t *testing.T) {
	const ranks, size = 64, 10_000
	var sent atomic.Int64
	commonOf := func(rank int) []byte { return bytes.Repeat([]byte{byte(rank / 37)}, size) }
	onTeam(t, ranks, func(ctx context.Context, team *Team) {
		team.comm = countingComm{team.comm, &sent}
		report := Report{Call: "EndStep", Data: []byte{byte(team.Rank())}, Common: commonOf(team.Rank())}
		_, err := team.RoundWithCommon(ctx, report, func(data, common [][]byte) ([]byte, error) {
			for rank := range ranks {
				assert.Equal(t, []byte{byte(rank)}, data[rank])
				assert.Equal(t, commonOf(rank), common[rank])
			}
			return nil, nil
		})
		assert.NoError(t, err)
	})
	assert.Less(t, int(sent.Load()), (ranks+4)*size)
}
