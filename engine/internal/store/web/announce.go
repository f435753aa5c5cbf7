package web

import (
	"context"
	"net/http"
	"time"
)

// announcement is a request that was sent before its read. The body stays in the connection until that comes.
type announcement struct {
	// ctx ends if the read does not come within the time of a stall.
	ctx    context.Context
	cancel context.CancelFunc
	attempt

	answered chan struct{}
	response *http.Response // nil if the request has failed
}

// Announce implements store.Announcer.
func (f *file) Announce(offset, size int) (withdraw func()) {
	if offset < len(f.head) || size > f.size-offset {
		return func() {}
	}
	byteRange := rangeOf(offset, offset+size)
	a := &announcement{answered: make(chan struct{})}
	a.ctx, a.cancel = context.WithCancel(context.Background())
	a.stall = f.store.Client.policy.Stall
	a.watchdog = time.AfterFunc(a.stall, a.cancel)
	if _, isTwice := f.announcements.LoadOrStore(byteRange, a); isTwice {
		a.watchdog.Stop()
		a.cancel()
		return func() {}
	}
	go func() {
		defer close(a.answered)
		a.response, _ = f.askSameVersion(a.ctx, &a.attempt, byteRange) // the read asks again, and reports a failure
	}()
	return func() {
		if f.announcements.CompareAndDelete(byteRange, a) {
			a.end()
		}
	}
}

func (a *announcement) end() {
	a.cancel()
	<-a.answered
	a.watchdog.Stop()
	if a.response != nil {
		closeBody(a.response)
	}
}

// askUnlessAnnounced is askSameVersion that takes the answer to an announcement, if there is one.
func (f *file) askUnlessAnnounced(ctx context.Context, current *attempt, byteRange string) (*http.Response, error) {
	if found, isAnnounced := f.announcements.LoadAndDelete(byteRange); isAnnounced {
		a := found.(*announcement)
		detach := context.AfterFunc(ctx, a.cancel)
		<-a.answered
		a.watchdog.Stop()
		if a.response != nil && a.ctx.Err() == nil {
			current.noteActivity()
			return a.response, nil // ctx ends with the attempt, and so ends the announcement
		}
		detach()
		a.end()
	}
	return f.askSameVersion(ctx, current, byteRange)
}
