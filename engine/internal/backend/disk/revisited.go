package disk

import (
	"context"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
)

const (
	// A step with less metadata than this is as quickly read again.
	leastKept = 4 << 10
	// maxKept bounds the metadata of the kept steps, unless they are just two.
	maxKept = 256 << 20
)

// revisited keeps the steps that a reader comes back to. One that goes through
// the steps for each variable would otherwise read all metadata for each.
type revisited struct {
	mutex sync.Mutex
	seen  map[int]bool
	kept  map[int]keptStep
	bytes int
	last  int // the step that was loaded last
}

type keptStep struct {
	backend.Step
	metadata []byte
}

// At implements backend.Archive.
func (d *dataset) At(n int) (backend.Step, error) {
	_, size := d.Extent(n)
	if size < leastKept {
		step, _, err := d.load(context.Background(), n)
		return step, err
	}
	r := &d.revisited
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if k := r.kept[n]; len(k.metadata) == size { // a BP4 writer that flushes adds to its step
		return k.Step, nil
	}
	step, metadata, err := d.load(context.Background(), n)
	if err == nil {
		r.visit(n, keptStep{step, metadata})
	}
	return step, err
}

// visit keeps a step if the reader has left it before, so that one walk through the steps keeps none.
func (r *revisited) visit(n int, step keptStep) {
	if r.seen == nil {
		r.seen, r.kept = map[int]bool{}, map[int]keptStep{}
	} else if r.last == n {
		return
	}
	if r.last = n; !r.seen[n] {
		r.seen[n] = true
		return
	}
	r.drop(n)
	// A map's order is random. Dropping the oldest would keep nothing of use to walks that do not fit.
	for other := range r.kept {
		if r.bytes+cap(step.metadata) <= maxKept || len(r.kept) < 2 {
			break
		}
		r.drop(other)
	}
	r.kept[n], r.bytes = step, r.bytes+cap(step.metadata)
}

func (r *revisited) drop(n int) {
	r.bytes -= cap(r.kept[n].metadata)
	delete(r.kept, n)
}
