package sst

import (
	"context"
	"sync"

	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/transport"
)

// releaser gives a step back to the writer when every rank of the reader has finished with it.
// A reader's EndStep is not collective, so the ranks tell rank 0 in the background.
// If they have no background, EndStep waits for other ranks, as it does in ADIOS2.
type releaser struct {
	// team is not the engine's, whose rounds must not mix with these messages.
	team *collective.Team
	// done is closed when the last release is over, and err is then its outcome.
	done chan struct{}
	err  error

	mutex    sync.Mutex
	upstream hub.Upstream // nil once closed
}

func newReleaser(ranks *collective.Team, upstream hub.Upstream) *releaser {
	r := &releaser{team: ranks, upstream: upstream, done: make(chan struct{})}
	close(r.done)
	return r
}

// release says that this rank has finished with a step, and how many bytes it has read in all.
func (r *releaser) release(step, bytes int) error {
	if r.team.Alone() {
		return r.upstream.Release(step, bytes)
	}
	if r.team.CallerOnly() {
		return r.gather(step, bytes)
	}
	if err := r.wait(); err != nil {
		return err
	}
	done := make(chan struct{})
	r.done = done
	go func() {
		defer close(done)
		r.err = r.gather(step, bytes)
	}()
	return nil
}

// gather is never cut short, since the messages of other ranks may pass through this one.
func (r *releaser) gather(step, bytes int) error {
	var w wire.Writer
	w.Int(bytes)
	ranks, err := transport.Gather(context.Background(), r.team.Comm(), 0, w)
	if err != nil || r.team.Rank() > 0 {
		return err
	}
	total := 0
	for _, rank := range ranks {
		total += wire.NewReader(rank).Int()
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.upstream == nil {
		return nil
	}
	return r.upstream.Release(step, total)
}

// wait returns when the last release is over. All ranks must have started it.
func (r *releaser) wait() error {
	<-r.done
	return r.err
}

// close waits for the last release until ctx ends, and reports whether that has succeeded.
func (r *releaser) close(ctx context.Context) (released bool) {
	select {
	case <-r.done:
	case <-ctx.Done():
	}
	r.mutex.Lock()
	r.upstream = nil
	r.mutex.Unlock()
	select {
	case <-r.done:
		_ = r.team.Close() // nothing is under way on it
		return r.err == nil
	default:
	}
	go func() {
		<-r.done
		_ = r.team.Close() // nobody is left to hear of an error
	}()
	return false
}
