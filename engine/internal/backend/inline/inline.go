// Package inline is the back end that hands steps from a writer to a reader in
// the same process, through memory.
//
// The two may take turns on one goroutine, or run side by side. While a reader
// is attached no step is lost: the writer's BeginStep waits for room in the
// queue. Without one, only the latest step is kept. A step that a reader closes
// in stays in the queue for the next.
//
// Ends of one name belong together. As in ADIOS2, the names may also differ: see pair.
package inline

import (
	"maps"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/variable"
)

func init() {
	backend.Register(backend.Backend{
		Engines: []backend.Engine{{Name: "Inline", Create: create, Open: open, MakesNoFile: true}},
	})
}

// step is a finished step.
type step struct {
	bpstep.Step
	number  int
	data    bpstep.Memory
	changes []variable.Attribute
}

// queue is what a writer shares with its reader.
type queue struct {
	name  string // the writer's
	steps []*step
	// attributes has those of the steps that have left the queue, for a reader that comes late.
	attributes map[string]variable.Attribute
	spare      []byte // the data of a step that is done with, for the writer to use again

	reader *source // or nil
	served bool    // some reader has had a step of this writer, or its end
	ended  error   // what the reader gets after the last step; nil while the writer is open
}

// inUse reports whether a new writer of the name would take something from the old one, or from its reader.
func (q *queue) inUse() bool { return q.ended == nil || q.reader != nil && q.reader.bound }

// dropOldest removes a step. The caller holds the lock.
func (q *queue) dropOldest() {
	for _, a := range q.steps[0].changes {
		q.attributes[a.Name] = a
	}
	if q.ended == nil {
		q.spare = q.steps[0].data.Bytes[:0]
	}
	q.steps = slices.Delete(q.steps, 0, 1)
}

func (q *queue) earlierAttributes() []variable.Attribute {
	return slices.Collect(maps.Values(q.attributes))
}
