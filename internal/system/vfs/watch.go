package vfs

import (
	"context"
	"os"
	"time"
)

const (
	shortestPoll = time.Millisecond
	longestPoll  = 100 * time.Millisecond
)

// watcher polls even while the system notifies it, because writes on another
// node and the exchange of a parent directory raise no event.
type watcher struct {
	name     string
	notifier notifier
	interval time.Duration // zero until the first Wait
	size     int64
	closed   bool
}

func (w *watcher) Wait(ctx context.Context) error {
	if w.closed {
		return os.ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	// The first Wait only sets the notifier up, and reports a possible
	// change. That way a reader that never waits never pays for one.
	active := w.interval == 0 || w.notifier.wait(ctx, w.interval)
	if err := ctx.Err(); err != nil {
		return err
	}
	if active || w.resized() {
		w.interval = shortestPoll
	} else {
		w.interval = min(2*w.interval, longestPoll)
	}
	// The name may lead to a new file. Following it before the caller looks
	// leaves no gap in which a change could be missed.
	w.notifier.follow(w.name)
	return nil
}

// resized keeps the poll quick while a file grows without notifications.
func (w *watcher) resized() bool {
	info, err := os.Stat(w.name)
	if err != nil || info.Size() == w.size {
		return false
	}
	w.size = info.Size()
	return true
}

func (w *watcher) Close() error {
	if w.closed {
		return nil
	}
	w.closed = true
	return w.notifier.close()
}

// Sleep is the pause between two polls. It returns ctx.Err() if ctx ends first.
func Sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
