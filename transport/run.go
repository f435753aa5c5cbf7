package transport

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/paso/paso/internal/base/errs"
)

// Self returns a new group whose only rank is the caller.
func Self() Comm { return newGroup([]*process{newProcess(0)}).members[0] }

// Run calls rank on n goroutines, which are the ranks of one group, and waits
// for them all.
//
// Once a rank has returned, panicked or closed a Comm, the messages that it sent
// are still delivered, and whoever waits for more, or to send it one, gets an
// error that names it. The context of the others is not cancelled.
//
// The error has those of all ranks, with a panic as one of them. Those that only
// follow from the loss of another rank come last.
func Run(ctx context.Context, n int, rank func(ctx context.Context, comm Comm) error) error {
	if n < 1 {
		return errs.Invalid("cannot run %d ranks", n)
	}
	processes := make([]*process, n)
	for i := range processes {
		processes[i] = newProcess(i)
	}
	results := make([]error, n)
	var running sync.WaitGroup
	for i, comm := range newGroup(processes).members {
		running.Go(func() {
			results[i] = errors.New("its goroutine exited") // unless rank returns
			defer func() {
				how := "has returned"
				if value := recover(); value != nil {
					how = "has panicked"
					results[i] = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
				} else if results[i] != nil {
					how = "has failed"
				}
				processes[i].end(how)
			}()
			results[i] = rank(ctx, comm)
		})
	}
	running.Wait()
	return joinRanks(results)
}

// process is one rank of a Run, with its members in all groups.
type process struct {
	rank int

	mu      sync.Mutex
	members map[*member]struct{}
	ended   string // how, or empty while it runs
}

func newProcess(rank int) *process { return &process{rank: rank, members: map[*member]struct{}{}} }

// enter makes the process a member of a group, which it leaves at once if it has ended.
func (p *process) enter(m *member) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended != "" {
		m.leave(p.ended)
		return
	}
	p.members[m] = struct{}{}
}

func (p *process) forget(m *member) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.members, m)
}

func (p *process) end(how string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ended = how
	for m := range p.members {
		m.leave(how)
	}
	p.members = nil
}

// peerError is a failure whose cause lies with another rank.
type peerError string

func (e peerError) Error() string { return string(e) }

// ranksError has the errors of neighbouring ranks that all say the same.
type ranksError struct {
	first int
	text  string
	errs  []error
}

func (e *ranksError) Unwrap() []error { return e.errs }

func (e *ranksError) Error() string {
	if len(e.errs) == 1 {
		return fmt.Sprintf("rank %d: %s", e.first, e.text)
	}
	return fmt.Sprintf("ranks %d to %d: %s", e.first, e.first+len(e.errs)-1, e.text)
}

func joinRanks(results []error) error {
	var causes, effects []error
	var last *ranksError
	for rank, err := range results {
		switch {
		case err == nil:
			last = nil
		case last != nil && last.text == err.Error():
			last.errs = append(last.errs, err)
		default:
			last = &ranksError{rank, err.Error(), []error{err}}
			if errors.As(err, new(peerError)) {
				effects = append(effects, last)
			} else {
				causes = append(causes, last)
			}
		}
	}
	return errors.Join(slices.Concat(causes, effects)...)
}
