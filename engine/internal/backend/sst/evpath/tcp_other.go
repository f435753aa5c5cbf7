//go:build !linux

package evpath

import "net"

func acknowledge(net.Conn) {}
