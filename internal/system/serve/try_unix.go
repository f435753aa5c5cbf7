//go:build unix

package serve

import "syscall"

// TryWrite writes as much as the socket takes without waiting. A failure is left for a plain write to meet.
func TryWrite(socket syscall.RawConn, b []byte) (n int) {
	_ = socket.Control(func(fd uintptr) { n, _ = syscall.Write(int(fd), b) })
	return max(n, 0)
}
