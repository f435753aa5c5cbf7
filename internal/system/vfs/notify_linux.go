package vfs

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// notifier is an inotify instance with one watch. It is read through the
// runtime's poller, so waiting takes no thread and no goroutine.
type notifier struct {
	events *os.File // nil while the system has no instance to give
	fd     int
	watch  int // zero while there is none
	buffer [1024]byte
}

// Removing a file that is still open shows only as IN_ATTRIB.
const changes = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_DELETE_SELF | unix.IN_MOVE_SELF

// follow watches the file that name leads to now. If it cannot, wait runs out
// its time, and the next call tries again.
func (n *notifier) follow(name string) {
	if n.events == nil {
		fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
		if err != nil {
			return
		}
		n.fd = fd
		n.events = os.NewFile(uintptr(fd), "inotify")
	}
	watch, err := unix.InotifyAddWatch(n.fd, name, changes)
	if err != nil || watch == n.watch {
		return
	}
	if n.watch != 0 {
		_, _ = unix.InotifyRmWatch(n.fd, uint32(n.watch)) // it may have gone with its file
	}
	n.watch = watch
}

// wait reports whether an event came before limit passed or ctx ended.
func (n *notifier) wait(ctx context.Context, limit time.Duration) bool {
	if n.events != nil {
		err := n.read(ctx, limit)
		if err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
			return err == nil
		}
	}
	_ = Sleep(ctx, limit) // the caller looks at ctx
	return false
}

func (n *notifier) read(ctx context.Context, limit time.Duration) error {
	if err := n.events.SetReadDeadline(time.Now().Add(limit)); err != nil {
		return err
	}
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = n.events.SetReadDeadline(time.Now()) // failing that, limit ends the read
		close(interrupted)
	})
	_, err := n.events.Read(n.buffer[:])
	if !stop() {
		<-interrupted
	}
	return err
}

func (n *notifier) close() error {
	if n.events == nil {
		return nil
	}
	return n.events.Close()
}
