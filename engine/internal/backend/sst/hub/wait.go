package hub

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/paso/paso/internal/system/shm"
)

// SpinTime is how long an end watches for the other before it sleeps. Waking
// an idle core takes about as long, and several times the work of a small step.
const SpinTime = 100 * time.Microsecond

// WorthSpinning reports whether an end can see news while it spins. That from a socket needs another goroutine to run.
func WorthSpinning(shared bool) bool { return shared || runtime.GOMAXPROCS(0) > 1 }

// AwaitReaders returns when so many readers have joined.
func (h *Hub) AwaitReaders(ctx context.Context, count int) error {
	return h.await(ctx, func() bool { return h.joined >= count }, func() string {
		return fmt.Sprintf("%d of %d readers to join", count-h.joined, count)
	})
}

// AwaitRoom returns when the queue can take another step, or would discard it.
func (h *Hub) AwaitRoom(ctx context.Context) error {
	return h.await(ctx, func() bool { return h.settings.Discard || h.unlimited || !h.full() }, h.holdUp)
}

// LiftLimit makes AwaitRoom return, now and from now on.
func (h *Hub) LiftLimit() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.unlimited = true
	h.notify()
}

// End tells the readers that the stream is complete, once each step has been handed out.
func (h *Hub) End() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.ended = true
	h.endReaders()
}

// AwaitDrained returns when the readers have released all steps, or have left.
// The writer must have published its last step.
func (h *Hub) AwaitDrained(ctx context.Context) error {
	if err := h.await(ctx, h.drained, h.holdUp); err != nil {
		return err
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, s := range h.steps {
		if s.waiting {
			s.waiting = false
			h.drop(s)
		}
	}
	if !h.ended {
		for _, r := range slices.Clone(h.readers) {
			r.leave(false)
			r.link.Drop(errGaveUp)
		}
	}
	return nil
}

// Drained reports whether AwaitDrained would return at once.
func (h *Hub) Drained() bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.poll()
	return h.drained()
}

func (h *Hub) drained() bool {
	steps, _ := h.queued()
	return steps == 0 || len(h.readers) == 0
}

// slowest returns the reader that holds the oldest step, or nil.
func (h *Hub) slowest() (slowest *Reader) {
	for _, r := range h.readers {
		if len(r.held) > 0 && (slowest == nil || r.held[0].Number < slowest.held[0].Number) {
			slowest = r
		}
	}
	return slowest
}

func (h *Hub) holdUp() string {
	if r := h.slowest(); r != nil {
		return fmt.Sprintf("%s to release step %d", r.name, r.held[0].Number)
	}
	return "a reader to ask for a step"
}

// await calls ready under the lock until it returns true. why says what it is waiting for.
func (h *Hub) await(ctx context.Context, ready func() bool, why func() string) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.poll(); ready() {
		return nil
	}
	h.blockedFrom = time.Now()
	defer func() { h.blocked, h.blockedFrom, h.waitingFor = h.blocked+time.Since(h.blockedFrom), time.Time{}, "" }()
	spin := WorthSpinning(slices.ContainsFunc(h.readers, func(r *Reader) bool { return r.polled != nil }))
	// ADIOS2 answers too late for that, and needs the core.
	spin = spin && !slices.ContainsFunc(h.readers, func(r *Reader) bool { return r.path == Stock })
	for spin && time.Since(h.blockedFrom) < SpinTime {
		h.mutex.Unlock()
		shm.Yield()
		h.mutex.Lock()
		if h.poll(); ready() {
			return nil
		}
	}
	defer h.setAsleep(false)
	for {
		h.setAsleep(true)
		if h.poll(); ready() {
			return nil
		}
		h.waitingFor = why()
		if err := h.sleep(ctx); err != nil {
			return fmt.Errorf("waiting for %s: %w", h.waitingFor, err)
		}
	}
}

func (h *Hub) setAsleep(asleep bool) {
	for _, r := range h.readers {
		if r.polled != nil {
			r.polled.Sleep(asleep)
		}
	}
}

// sleep lets go of the lock until something changes. It drops a reader that has held the writer up for too long.
func (h *Hub) sleep(ctx context.Context) (err error) {
	var tooLong <-chan time.Time
	slowest := h.slowest()
	if slowest != nil && h.settings.ReaderTimeout > 0 {
		// The clock belongs to the step, so it runs on for a writer that waits in short spells.
		if slowest.held[0] != h.stuckOn {
			h.stuckOn, h.stuckSince = slowest.held[0], time.Now()
		}
		tooLong = time.After(h.settings.ReaderTimeout - time.Since(h.stuckSince))
	}
	h.mutex.Unlock()
	defer h.mutex.Lock()
	select {
	case <-h.changed:
	case <-ctx.Done():
		err = ctx.Err()
	case <-tooLong:
		slowest.change(func() {
			slowest.leave(false)
			slowest.link.Drop(errTooSlow)
		})
	}
	return err
}
