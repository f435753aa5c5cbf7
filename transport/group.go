package transport

import (
	"context"
	"fmt"
	"sync"

	"github.com/paso/paso/transport/internal/envelope"
)

// group is a set of goroutine ranks.
type group struct {
	members []*member
	// splitResults has each rank's result of the Split under way. Rank 0 fills it
	// between hearing from all ranks and answering them, so it needs no lock.
	splitResults []*member
}

// member is the Comm of a goroutine rank.
type member struct {
	group   *group
	rank    int
	process *process

	gone chan struct{}

	mu      sync.Mutex
	goneErr error // set before gone is closed
	pending map[route]queue
}

func newGroup(processes []*process) *group {
	g := &group{members: make([]*member, len(processes))}
	for rank, p := range processes {
		g.members[rank] = &member{group: g, rank: rank, process: p, gone: make(chan struct{}), pending: map[route]queue{}}
		p.enter(g.members[rank])
	}
	return g
}

func (m *member) Rank() int { return m.rank }
func (m *member) Size() int { return len(m.group.members) }

func (m *member) Close() error {
	m.leave("has closed the communicator")
	m.process.forget(m)
	return nil
}

func (m *member) leave(how string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.goneErr != nil {
		return
	}
	name := fmt.Sprintf("rank %d", m.rank)
	if m.rank != m.process.rank {
		name += fmt.Sprintf(" (rank %d of the program)", m.process.rank)
	}
	m.goneErr = peerError(name + " " + how)
	close(m.gone)
}

func (m *member) isGone() bool {
	select {
	case <-m.gone:
		return true
	default:
		return false
	}
}

func (m *member) check(rank, tag int) error {
	if m.isGone() {
		return envelope.ErrClosed
	}
	return envelope.Check(rank, m.Size(), tag)
}

func (m *member) Split(ctx context.Context, colour, key int) (Comm, error) {
	call := begin(ctx, m, splitCall, 0)
	if messages := call.gather(envelope.SplitMessage(colour, key)); messages != nil {
		m.group.splitResults = m.group.divide(messages)
	}
	call.broadcast(nil)
	if call.err != nil || colour < 0 {
		return nil, call.err
	}
	return m.group.splitResults[m.rank], nil
}

// divide makes the groups that the ranks' colours and keys ask for, and returns
// each rank's new Comm.
func (g *group) divide(messages [][]byte) []*member {
	results := make([]*member, len(messages))
	for _, ranks := range envelope.Divide(messages) {
		processes := make([]*process, len(ranks))
		for i, rank := range ranks {
			processes[i] = g.members[rank].process
		}
		for i, m := range newGroup(processes).members {
			results[ranks[i]] = m
		}
	}
	return results
}
