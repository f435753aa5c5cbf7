//go:build !linux

package serve

import (
	"errors"
	"net"
)

// socket is for Linux. Elsewhere only Intake.Run reads.
type socket struct{}

func socketOf(net.Conn) *socket { return nil }

func (*socket) tryRead([]byte) (int, error) { return 0, errors.ErrUnsupported }
func (*socket) awaitReadable() error        { return errors.ErrUnsupported }
func (*socket) setMuted(bool)               {}
