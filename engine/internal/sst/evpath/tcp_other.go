//go:build !linux

package evpath

import (
	"net"
	"time"
)

func acknowledge(net.Conn) {}

func limitResending(net.Conn, time.Duration) {}
