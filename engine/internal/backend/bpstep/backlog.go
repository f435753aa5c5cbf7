package bpstep

import (
	"sync"
	"sync/atomic"
)

// maxBacklog is how many requests may wait for the other core, or be in its hands.
const maxBacklog = 3

// backlog stores gathered blocks on another core, in order, while the caller gathers
// more. Its goroutine ends when nothing more comes, so it needs no closing.
type backlog struct {
	out     Output
	queue   chan request
	emptied chan []byte
	buffers int // that were made so far
	// start is work, bound once so that a go statement allocates nothing.
	start func()

	// unstored counts the requests that are queued or being stored.
	unstored  atomic.Int64
	isWorking atomic.Bool
	storing   sync.Mutex
	failure   atomic.Pointer[error]
}

// request is data, and where in the step it goes.
type request struct {
	data   []byte
	offset int
}

func (r request) storeIn(out Output) error {
	if err := out.Extend(r.offset + len(r.data)); err != nil {
		return err
	}
	return out.Store(r.data, r.offset)
}

func newBacklog(out Output) *backlog {
	b := &backlog{out: out, queue: make(chan request, maxBacklog), emptied: make(chan []byte, maxBacklog+1)}
	b.start = b.work
	return b
}

// emptyBuffer returns a new one of the given capacity, or else waits for one that has been stored.
func (b *backlog) emptyBuffer(capacity int) []byte {
	if len(b.emptied) == 0 && b.buffers < maxBacklog {
		b.buffers++
		return make([]byte, 0, capacity)
	}
	return <-b.emptied
}

// add takes over a request's memory. It may return the failure of an earlier one.
func (b *backlog) add(r request) error {
	b.unstored.Add(1)
	b.queue <- r
	if b.failure.Load() != nil {
		return b.wait()
	}
	if !b.isWorking.Swap(true) {
		go b.start()
	}
	return nil
}

// polls take about 0.2 ms, which is what it can take to wake a core. Without
// them, steps of a thousand arrays of 1 KiB took a fifth longer.
const polls = 300_000

// pollUntil reports whether a condition has come true within so many polls.
func pollUntil(isMet func() bool) bool {
	for range polls {
		if isMet() {
			return true
		}
	}
	return false
}

// work stores requests for as long as they keep coming.
func (b *backlog) work() {
	hasWork := func() bool { return b.unstored.Load() > 0 }
	for {
		for pollUntil(hasWork) {
			b.storeNext()
		}
		b.isWorking.Store(false)
		if !hasWork() || b.isWorking.Swap(true) {
			return
		}
	}
}

// storeNext stores the oldest request, if any is left. After a failure it only gives the memory back.
func (b *backlog) storeNext() {
	b.storing.Lock()
	defer b.storing.Unlock()
	if len(b.queue) == 0 {
		return
	}
	r := <-b.queue
	if b.failure.Load() == nil {
		if err := r.storeIn(b.out); err != nil {
			b.failure.Store(new(err))
		}
	}
	b.emptied <- r.data[:0]
	b.unstored.Add(-1)
}

// wait returns when the output is no longer in use, with any failure that was not yet reported.
func (b *backlog) wait() error {
	pollUntil(func() bool { return b.unstored.Load() == 0 })
	for len(b.queue) > 0 {
		b.storeNext()
	}
	b.storeNext() // which waits for the one that another goroutine has taken
	if err := b.failure.Swap(nil); err != nil {
		return *err
	}
	return nil
}
