package hub

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/paso/paso/internal/system/serve"
)

// AwaitReaders returns when count readers have joined.
func (h *Hub) AwaitReaders(ctx context.Context, count int) error {
	return h.await(ctx, func() bool { return h.joined >= count }, func() string {
		return fmt.Sprintf("%d of %d readers to join", count-h.joined, count)
	})
}

// AwaitRoom returns when the queue can take another step, or would discard it.
func (h *Hub) AwaitRoom(ctx context.Context) error {
	return h.await(ctx, func() bool { return h.settings.Discard || h.unlimited || !h.isFull() }, h.describeWait)
}

// LiftLimit makes AwaitRoom return, now and from now on.
func (h *Hub) LiftLimit() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.unlimited = true
	h.changed.Notify()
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
	if err := h.await(ctx, h.isDrained, h.describeWait); err != nil {
		return err
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, s := range h.steps {
		if s.waiting {
			s.waiting = false
			h.countDropped(s)
		}
	}
	if !h.ended {
		for _, r := range slices.Clone(h.readers) {
			r.drop(errGaveUp)
		}
	}
	return nil
}

// Drained reports whether AwaitDrained would return at once.
func (h *Hub) Drained() bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.poll()
	return h.isDrained()
}

func (h *Hub) isDrained() bool {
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

func (h *Hub) describeWait() string {
	if r := h.slowest(); r != nil {
		return fmt.Sprintf("%s to release step %d", r.name, r.held[0].Number)
	}
	return "a reader to ask for a step"
}

// await calls ready under the lock until it returns true. describe says what it is waiting for.
func (h *Hub) await(ctx context.Context, ready func() bool, describe func() string) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	isReady := func() bool {
		h.poll()
		return ready()
	}
	if isReady() {
		return nil
	}
	h.blockedFrom = time.Now()
	defer h.endWait()
	if h.spin(isReady) {
		return nil
	}
	defer h.setAsleep(false)
	for {
		h.setAsleep(true)
		if isReady() {
			return nil
		}
		h.waitingFor = describe()
		if err := h.sleep(ctx); err != nil {
			return fmt.Errorf("waiting for %s: %w", h.waitingFor, err)
		}
	}
}

// spin lets go of the lock, but for the calls of isReady.
func (h *Hub) spin(isReady func() bool) bool {
	isWorthIt := func(r *Reader) bool { return r.Poller != nil || r.Intake != nil && r.Intake.IsWorthPolling() }
	if !slices.ContainsFunc(h.readers, isWorthIt) {
		return false
	}
	intakes := h.appendIntakes(make([]*serve.Intake, 0, 4))
	h.mutex.Unlock()
	defer h.mutex.Lock()
	return Spin(func() bool {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		return isReady()
	}, intakes...)
}

func (h *Hub) appendIntakes(intakes []*serve.Intake) []*serve.Intake {
	for _, r := range h.readers {
		if r.Intake != nil {
			intakes = append(intakes, r.Intake)
		}
	}
	return intakes
}

func (h *Hub) endWait() {
	h.blocked += time.Since(h.blockedFrom)
	h.blockedFrom = time.Time{}
	h.waitingFor = ""
}

func (h *Hub) setAsleep(asleep bool) {
	for _, r := range h.readers {
		if r.Poller != nil {
			r.Poller.SetAsleep(asleep)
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
			h.stuckOn = slowest.held[0]
			h.stuckSince = time.Now()
		}
		tooLong = time.After(h.settings.ReaderTimeout - time.Since(h.stuckSince))
	}
	intakes := h.appendIntakes(nil)
	h.mutex.Unlock()
	defer h.mutex.Lock()
	for _, intake := range intakes {
		intake.SetAsleep(true)
		defer intake.SetAsleep(false)
	}
	select {
	case <-h.changed:
	case <-ctx.Done():
		err = ctx.Err()
	case <-tooLong:
		slowest.change(func() { slowest.drop(errTooSlow) })
	}
	return err
}
