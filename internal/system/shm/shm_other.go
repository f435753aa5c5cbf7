//go:build !linux

package shm

import (
	"errors"
	"net"
)

// Available reports whether this system has what the package needs.
const Available = false

func Create(int) (*Segment, error) { return nil, errors.ErrUnsupported }

func (*Segment) Resize(int) error { return errors.ErrUnsupported }

func (*Segment) Populate(_, _ int) error { return errors.ErrUnsupported }

func (*Segment) Close() error { return errors.ErrUnsupported }

func Send(*net.UnixConn, *Segment) error { return errors.ErrUnsupported }

func (*Segment) SendRange(_ *net.TCPConn, _ []byte, _, _ int) error { return errors.ErrUnsupported }

func Receive(*net.UnixConn, Access) (*Segment, error) { return nil, errors.ErrUnsupported }

func SameUser(*net.UnixConn) bool { return false }

func Yield() {}
