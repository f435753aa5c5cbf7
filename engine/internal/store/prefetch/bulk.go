package prefetch

import (
	"slices"

	"github.com/paso/paso/engine/internal/store"
)

// A bulk call reads much straight into its caller's memory. To fetch the next one ahead would cost a copy, which on
// a fast line takes longer than the wait that it saves. So its requests are only announced, and their answers left unread.

const (
	// bulkHistory is how many bulk calls are remembered, such as the large Gets of one step.
	bulkHistory = 8
	// maxAnnounced bounds the announcements of a cache, each of which holds a connection.
	maxAnnounced = InFlight / 2
)

// bulk is what a file remembers of its bulk calls.
type bulk struct {
	bulkCalls []need
	announced []announced
}

type announced struct {
	span
	withdraw func()
}

func (n *need) isBulk() bool { return sizeOf(n.direct) > MaxRequest }

// noteBulk announces the call that came after this one the last time. The caller holds the mutex.
func (f *File) noteBulk(call need) {
	f.withdraw(func(s span) bool { return !slices.Contains(call.direct, s) })
	f.bulkCalls = append(f.bulkCalls[max(len(f.bulkCalls)-bulkHistory, 0):], call)
	announcer, canAnnounce := f.source.(store.Announcer)
	if !canAnnounce || f.cache.isClosed() {
		return
	}
	for i, earlier := range slices.Backward(f.bulkCalls[:len(f.bulkCalls)-1]) {
		shift := call.direct[0].start - earlier.direct[0].start
		if shift > 0 && slices.Equal(call.direct, shifted(earlier.direct, shift)) {
			f.announce(announcer, &f.bulkCalls[i+1], shift)
			return
		}
	}
}

func (f *File) announce(announcer store.Announcer, model *need, shift int) {
	for _, s := range shifted(model.direct, shift) {
		if f.cache.announced < maxAnnounced {
			f.cache.announced++
			f.announced = append(f.announced, announced{s, announcer.Announce(s.start, s.size())})
		}
	}
	if sizeOf(model.fetched) <= f.aheadShare() && len(model.fetched) <= maxCallSpans {
		for _, s := range shifted(model.fetched, shift) { // its checksums and edges
			f.guess(s)
		}
	}
}

// withdraw ends the announcements that are of no more use.
func (f *File) withdraw(isUseless func(span) bool) {
	f.announced = slices.DeleteFunc(f.announced, func(a announced) bool {
		if !isUseless(a.span) {
			return false
		}
		a.withdraw()
		f.cache.announced--
		return true
	})
}

func shifted(spans []span, shift int) []span {
	moved := make([]span, len(spans))
	for i, s := range spans {
		moved[i] = span{s.start + shift, s.end + shift}
	}
	return moved
}
