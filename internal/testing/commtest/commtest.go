// Package commtest is the one suite for every implementation of transport.Comm.
package commtest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/transport"
)

// rank is one rank's view of one case.
type rank struct {
	*require.Assertions
	transport.Comm
	ctx         context.Context
	left, right int // its neighbours on a ring
}

var cases = []struct {
	name string
	run  func(r rank)
}{
	{"lengths", lengths}, {"order", order}, {"tags", tags}, {"too long", tooLong},
	{"misuse", misuse}, {"cancelled receive", cancelledReceive}, {"close", closeUnderWait},
	{"broadcast", broadcast}, {"gather and scatter", gatherAndScatter}, {"barrier", barrier},
	{"merge", merge}, {"all gather", allGather}, {"exclusive scan", exclusiveScan},
	{"reduce", reduce}, {"bad collective", badCollective}, {"cancelled collective", cancelledCollective},
	{"split", split}, {"isolation", isolation}, {"goroutines", goroutines},
}

// Run runs the suite. All ranks of comm call it.
func Run(ctx context.Context, t *testing.T, comm transport.Comm) error {
	for _, c := range cases {
		own, err := comm.Split(ctx, 0, 0)
		if err != nil {
			return err
		}
		me, n := own.Rank(), own.Size()
		c.run(rank{require.New(labelled{t, fmt.Sprintf("%s, rank %d of %d", c.name, me, n)}), own, ctx, (me + n - 1) % n, (me + 1) % n})
		if err := errors.Join(transport.Barrier(ctx, comm), own.Close()); err != nil {
			return err
		}
	}
	return nil
}

// labelled says in which case and on which rank an assertion failed.
type labelled struct {
	*testing.T
	label string
}

func (l labelled) Errorf(format string, args ...any) { l.T.Errorf(l.label+":"+format, args...) }

// sizes lie on both sides of the lengths at which a message travels in another way.
var sizes = []int{0, 1, 7, 4096, 8176, 8177, 8184, 8185, 8192, 8193, 70_001, 1<<20 + 3}

// pattern returns bytes that any rank can make again.
func pattern(seed, n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(n)}).Read(data) // it never fails
	return data
}

func (r rank) wait(request transport.Request) int {
	n, err := request.Wait(r.ctx)
	r.NoError(err)
	return n
}

func (r rank) failure(request transport.Request) error {
	_, err := request.Wait(r.ctx)
	return err
}

// same compares without printing a megabyte, and takes nil as empty.
func (r rank) same(want, got []byte) {
	r.Equal(len(want), len(got))
	r.True(string(want) == string(got), "the %d bytes differ", len(want))
}

func (r rank) split(colour, key int) transport.Comm {
	comm, err := r.Split(r.ctx, colour, key)
	r.NoError(err)
	return comm
}
