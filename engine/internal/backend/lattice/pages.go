package lattice

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/transport"
)

const (
	// pageSize is the largest page that a node may have. An NFS client writes whole
	// pages back, so two nodes that write to the same one undo each other's work.
	pageSize = 64 << 10
	// stripeSize is how many bytes in a row have the same owner.
	stripeSize = 4 * pageSize
	// batchSize is about how many bytes a rank writes between two exchanges, and so how many it may hold.
	batchSize = 16 << 20
)

func pageStart(offset int) int { return offset / pageSize * pageSize }
func pageEnd(offset int) int   { return pageStart(offset + pageSize - 1) }

// byteRange is a range of a file's bytes.
type byteRange struct{ start, end int }

// pageWriter gives each page of a file one writer. A rank writes the pages that it fills
// by itself. Its parts of the others wait for an exchange, which takes them to the page's owner.
type pageWriter struct {
	file  *access
	ranks *collective.Team

	mutex sync.Mutex
	// waiting has, by owner, the offset and the bytes of each part.
	waiting map[int]wire.Writer
}

// write takes bytes that lie in run, all of which this rank writes sooner or later. Goroutines may call it at once.
func (w *pageWriter) write(b []byte, offset int, run byteRange) error {
	if w.ranks.Alone() {
		return w.file.writeAt(b, offset)
	}
	from := min(max(pageEnd(run.start)-offset, 0), len(b))
	to := min(max(pageStart(run.end)-offset, from), len(b))
	w.hold(b[:from], offset)
	w.hold(b[to:], offset+to)
	if from == to {
		return nil
	}
	return w.file.writeAt(b[from:to], offset+from)
}

func (w *pageWriter) hold(b []byte, offset int) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	leaders := (w.ranks.Size()-1)/w.file.groupSize + 1
	for len(b) > 0 {
		n := min(len(b), stripeSize-offset%stripeSize)
		owner := offset / stripeSize % leaders * w.file.groupSize
		parts := w.waiting[owner]
		parts.Int(offset)
		parts.Bytes(b[:n])
		w.waiting[owner] = parts
		b = b[n:]
		offset += n
	}
}

// exchange has the owners write what is waiting. It is collective, and any rank's failure is that of all.
// hasMore says that this rank will need another exchange, and anyHasMore that some rank will.
func (w *pageWriter) exchange(ctx context.Context, failure error, hasMore bool) (anyHasMore bool, err error) {
	if w.ranks.Alone() {
		return hasMore, failure
	}
	defer clear(w.waiting)
	if err := w.ranks.Agree(ctx, ioCall, failure); err != nil {
		return false, err
	}
	// From here on a rank that left would leave others waiting for its parts. One that left the round above fails the next.
	lasting := context.WithoutCancel(ctx)
	var offered wire.Writer
	offered.Bool(hasMore)
	for owner, parts := range w.waiting {
		offered.Int(owner)
		offered.Int(len(parts))
	}
	reply, err := w.ranks.Scatter(lasting, collective.Report{Call: ioCall, Data: offered}, announceSenders)
	if err != nil {
		return false, err
	}
	announced := wire.NewReader(reply)
	anyHasMore = announced.Bool()
	messages, err := w.trade(lasting, announced)
	if err == nil {
		err = w.writeParts(messages)
	}
	return anyHasMore, w.ranks.Agree(ctx, ioCall, err)
}

// announceSenders turns what each rank offers into what each is to expect:
// whether any rank has more, and then each sender and the size of its message.
func announceSenders(offers [][]byte) [][]byte {
	senders := make([]wire.Writer, len(offers))
	anyHasMore := false
	for sender, offer := range offers {
		r := wire.NewReader(offer)
		anyHasMore = r.Bool() || anyHasMore
		for r.More() {
			owner := r.Int()
			senders[owner].Int(sender)
			senders[owner].Int(r.Int())
		}
	}
	var head wire.Writer
	head.Bool(anyHasMore)
	replies := make([][]byte, len(offers))
	for owner := range replies {
		replies[owner] = slices.Concat(head, senders[owner])
	}
	return replies
}

// trade sends what is waiting, and returns the messages that were announced.
func (w *pageWriter) trade(ctx context.Context, announced *wire.Reader) (messages [][]byte, err error) {
	var requests []transport.Request
	for announced.More() {
		sender := announced.Int()
		message := make([]byte, announced.Int())
		messages = append(messages, message)
		requests = append(requests, w.ranks.Comm().Receive(sender, pagesTag, message))
	}
	for _, owner := range slices.Sorted(maps.Keys(w.waiting)) {
		requests = append(requests, w.ranks.Comm().Send(owner, pagesTag, w.waiting[owner]))
	}
	for _, request := range requests {
		_, failure := request.Wait(ctx)
		err = errors.Join(err, failure)
	}
	return messages, err
}

// writeParts writes parts that follow each other in one call.
func (w *pageWriter) writeParts(messages [][]byte) error {
	type part struct {
		offset int
		bytes  []byte
	}
	var parts []part
	for _, message := range messages {
		for r := wire.NewReader(message); r.More(); {
			parts = append(parts, part{offset: r.Int(), bytes: r.Bytes()})
		}
	}
	slices.SortFunc(parts, func(a, b part) int { return cmp.Compare(a.offset, b.offset) })
	var joined []byte
	for i, p := range parts {
		joined = append(joined, p.bytes...)
		end := p.offset + len(p.bytes)
		if i+1 < len(parts) && parts[i+1].offset == end && len(joined) < backend.PieceSize {
			continue
		}
		if err := w.file.writeAt(joined, end-len(joined)); err != nil {
			return err
		}
		joined = joined[:0]
	}
	return nil
}
