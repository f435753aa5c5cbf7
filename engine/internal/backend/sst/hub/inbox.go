package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/paso/paso/internal/base/errs"
)

// MaxInbox limits the announcements that wait at a reader, in bytes.
const MaxInbox = 4 << 30

// ErrInboxFull ends the connection to a writer that is further ahead than that.
var ErrInboxFull = fmt.Errorf("more than %d bytes of metadata wait for this reader; give the writer a QueueLimit", MaxInbox)

// Inbox is announcements in order. The zero Inbox is empty.
type Inbox struct {
	items []inboxItem
	bytes int
}

type inboxItem struct {
	*Announcement
	bytes int
}

// Add takes an announcement, and the bytes of memory that it holds on to.
func (b *Inbox) Add(a *Announcement, bytes int) error {
	const overhead = 256
	item := inboxItem{a, bytes + overhead}
	b.bytes += item.bytes
	if b.bytes > MaxInbox {
		return ErrInboxFull
	}
	b.items = append(b.items, item)
	return nil
}

// Take returns the oldest, or nil.
func (b *Inbox) Take() *Announcement {
	if len(b.items) == 0 {
		return nil
	}
	oldest := b.items[0]
	b.items[0] = inboxItem{}
	b.items = b.items[1:]
	b.bytes -= oldest.bytes
	return oldest.Announcement
}

// HasStep reports whether any is of a step that was not discarded.
func (b *Inbox) HasStep() bool {
	return slices.ContainsFunc(b.items, func(item inboxItem) bool { return item.Parts != nil })
}

// Died explains the loss of a connection to the writer.
func Died(err error, timeout time.Duration) error {
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return errs.New(errs.ErrWriterDied, "the writer's host is lost: it has not answered for %v", timeout)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errs.New(errs.ErrWriterDied, "the writer died, or gave this reader up, without closing the stream")
	}
	// Not %w: after ErrDamaged a caller goes on to the next step, and here there is none.
	return errs.New(errs.ErrWriterDied, "the writer died, or the connection to it did: %v", err)
}

// FetchFailed explains why a request for data got no answer. If ctx has ended, the writer is not to blame.
func FetchFailed(ctx context.Context, err error, timeout time.Duration) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	// A dialler has a timer of its own for the deadline, which can fire before that of ctx.
	deadline, limited := ctx.Deadline()
	if limited && !time.Now().Before(deadline) {
		return context.DeadlineExceeded
	}
	return Died(err, timeout)
}
