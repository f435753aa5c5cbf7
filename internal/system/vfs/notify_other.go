//go:build !linux

package vfs

import (
	"context"
	"time"
)

// notifier never notifies, which leaves the watcher to poll.
type notifier struct{}

func (notifier) follow(string) {}
func (notifier) close() error  { return nil }

func (notifier) wait(ctx context.Context, limit time.Duration) bool {
	_ = Sleep(ctx, limit) // the caller looks at ctx
	return false
}
