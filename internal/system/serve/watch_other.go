//go:build !linux

package serve

import (
	"errors"
	"net"
	"time"
)

// hostIsLost leaves the question to this system's keep-alive, and to its limit on sending again.
func hostIsLost(*net.TCPConn, time.Duration) (bool, error) { return false, errors.ErrUnsupported }
