package core

import (
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/catalog"
	"github.com/paso/paso/engine/internal/plan"
)

// batch is the memory in which a call of a reader is worked out. Batches are pooled, so that
// a Get allocates nothing, and mostly finds the variable that Inquire has just decoded.
type batch struct {
	spare        catalog.Variable
	focus        backend.Focus // of the variables that the call looks at
	request      plan.Request
	start, count []int // of the request
	room         selectorRoom
	reads        plan.Pipeline
	shown        StepView
}

var batches = sync.Pool{New: func() any { return new(batch) }}

func newBatch() *batch { return batches.Get().(*batch) }

// free lets go of the caller's memory.
func (b *batch) free() {
	b.request = plan.Request{}
	b.focus = backend.Focus{}
	batches.Put(b)
}
