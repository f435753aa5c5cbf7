package serve

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// socket is a TCP connection that can be read without waiting.
type socket struct {
	raw syscall.RawConn
	// read fills buffer, and sets count and err. It is made once, as a loop that spins must not allocate.
	read   func(fd uintptr)
	buffer []byte
	count  int
	err    error
}

// socketOf returns nil for any other kind of connection.
func socketOf(conn net.Conn) *socket {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return nil
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return nil
	}
	s := &socket{raw: raw}
	s.read = func(fd uintptr) { s.count, s.err = unix.Read(int(fd), s.buffer) }
	return s
}

// tryRead returns 0 and no error if nothing has arrived. It serves one goroutine at a time.
func (s *socket) tryRead(buffer []byte) (int, error) {
	s.buffer = buffer
	err := s.raw.Control(s.read)
	switch {
	case err != nil:
		return 0, err
	case errors.Is(s.err, unix.EAGAIN), errors.Is(s.err, unix.EINTR):
		return 0, nil
	case s.err != nil:
		return 0, os.NewSyscallError("read", s.err)
	case s.count == 0:
		return 0, io.EOF
	}
	return s.count, nil
}

// awaitReadable may also return too soon.
func (s *socket) awaitReadable() error {
	return s.raw.Read(func(fd uintptr) bool {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		return ready > 0 || err != nil
	})
}

// mutedBytes is how much must have arrived for a muted socket to count as readable, unless it has ended.
const mutedBytes = 256 << 10

// setMuted spares the process a wake-up for each message, which Go's poller would get even if no goroutine was waiting.
func (s *socket) setMuted(muted bool) {
	threshold := 1
	if muted {
		threshold = mutedBytes
	}
	// It fails only on a closed connection.
	_ = s.raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVLOWAT, threshold) })
}
