package evpath

import (
	"net"

	"golang.org/x/sys/unix"
)

// acknowledge confirms at once what has arrived. ADIOS2 holds a small frame back
// until its last is confirmed, which Linux would otherwise put off for 40 ms.
func acknowledge(conn net.Conn) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		if raw, err := tcp.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_QUICKACK, 1) })
		}
	}
}
