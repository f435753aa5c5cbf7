// Package inline is the back end that hands steps from a writer to a reader in
// the same process, through memory.
//
// The two may take turns on one goroutine, or run side by side. While a reader
// is attached no step is lost: the writer's BeginStep waits for room in the
// queue. Without one, only the latest step is kept. A step that a reader closes
// in stays in the queue for the next.
package inline

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/bpstep"
	"github.com/paso/paso/variable"
)

// Backend is the engine "Inline".
var Backend = backend.Backend{Create: create, Open: open}

// step is a finished step.
type step struct {
	bpstep.Step
	number  int
	data    bpstep.Memory
	changes []variable.Attribute
}

// queue is what the two ends of one name share.
type queue struct {
	mutex   sync.Mutex
	changed chan struct{} // closed, and made anew, at every change

	steps []*step
	// attributes has those of the steps that have left the queue, for a reader that comes late.
	attributes map[string]variable.Attribute
	spare      []byte // the data of a step that is done with

	writing, reading bool
	begun            bool  // the reader has asked for a step
	ended            error // what the reader gets after the last step
}

type meetingPoint string

func meet(request backend.Request) *queue {
	q, _ := request.Meeting.LoadOrStore(meetingPoint(request.Path), &queue{changed: make(chan struct{})})
	return q.(*queue)
}

// update runs change under the lock, and wakes the other end.
func (q *queue) update(change func() error) error {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	close(q.changed)
	q.changed = make(chan struct{})
	return change()
}

// await calls ready under the lock until it returns true.
func (q *queue) await(ctx context.Context, whom string, ready func() bool) error {
	for {
		q.mutex.Lock()
		done, changed := ready(), q.changed
		q.mutex.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return fmt.Errorf("waiting for the %s: %w", whom, ctx.Err())
		}
	}
}

// drop removes the oldest step. The caller holds the lock.
func (q *queue) drop() {
	for _, a := range q.steps[0].changes {
		q.attributes[a.Name] = a
	}
	q.spare = q.steps[0].data.Bytes[:0]
	q.steps = slices.Delete(q.steps, 0, 1)
}

func (q *queue) earlierAttributes() []variable.Attribute {
	return slices.Collect(maps.Values(q.attributes))
}
