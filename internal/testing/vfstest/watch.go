package vfstest

import (
	"context"
	"io/fs"
	"time"

	"github.com/paso/paso/internal/system/vfs"
)

// poll covers what raises no event on a real system either, such as the
// exchange of a parent directory.
const poll = 20 * time.Millisecond

type watcher struct {
	fs      *FS
	parts   []string
	changed chan struct{}
	closed  bool
}

// Watch implements vfs.FS.
func (m *FS) Watch(name string) vfs.Watcher {
	m.mu.Lock()
	defer m.mu.Unlock()
	w := &watcher{fs: m, parts: split(name), changed: make(chan struct{}, 1)}
	m.watchers[w] = true
	return w
}

// notify wakes the watchers whose name leads to n. The mutex is held.
func (m *FS) notify(n *node) {
	for w := range m.watchers {
		if watched, err := m.uncached().find(w.parts); err == nil && watched == n {
			select {
			case w.changed <- struct{}{}:
			default:
			}
		}
	}
}

func (w *watcher) Wait(ctx context.Context) error {
	if w.closed {
		return fs.ErrClosed
	}
	select {
	case <-w.changed:
	case <-time.After(poll):
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (w *watcher) Close() error {
	w.fs.mu.Lock()
	defer w.fs.mu.Unlock()
	w.closed = true
	delete(w.fs.watchers, w)
	return nil
}
