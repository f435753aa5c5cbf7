//go:build !linux

package shm

import (
	"errors"
	"net"
)

// Available reports whether this system has what the package needs.
const Available = false

// Create is for Linux.
func Create(int) (*Segment, error) { return nil, errors.ErrUnsupported }

// Resize is for Linux.
func (*Segment) Resize(int) error { return errors.ErrUnsupported }

// Populate is for Linux.
func (*Segment) Populate(_, _ int) error { return errors.ErrUnsupported }

// Close is for Linux.
func (*Segment) Close() error { return errors.ErrUnsupported }

// Send is for Linux.
func Send(*net.UnixConn, *Segment) error { return errors.ErrUnsupported }

// Receive is for Linux.
func Receive(*net.UnixConn, Access) (*Segment, error) { return nil, errors.ErrUnsupported }

// SameUser is for Linux.
func SameUser(*net.UnixConn) bool { return false }

// Yield is for Linux.
func Yield() {}
