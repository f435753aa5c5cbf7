package evpath

import (
	"net"

	"golang.org/x/sys/unix"
)

// acknowledge confirms at once what has arrived. ADIOS2 holds a small frame back
// until its last is confirmed, which Linux would otherwise put off for 40 ms.
func acknowledge(conn net.Conn) { setOption(conn, unix.TCP_QUICKACK, 1) }

// setOption is for options without which the connection still works.
func setOption(conn net.Conn, option, value int) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		if raw, err := tcp.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, option, value) })
		}
	}
}
