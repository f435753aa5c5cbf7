package serve

import (
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"time"
)

// Patient is a connection on which each read and write has so long to get anywhere.
type Patient struct {
	net.Conn
	Timeout time.Duration
}

// Read waits in two halves. A process that was suspended wakes with the first
// used up, and must not blame the peer for that.
func (p Patient) Read(b []byte) (n int, err error) {
	for range 2 {
		if err := p.SetReadDeadline(time.Now().Add(p.Timeout / 2)); err != nil {
			return 0, err
		}
		if n, err = p.Conn.Read(b); !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		if n > 0 {
			return n, nil
		}
	}
	return 0, err
}

// writeSize is small enough for any link to carry within a timeout.
const writeSize = 1 << 20

func (p Patient) Write(b []byte) (n int, err error) {
	for n < len(b) && err == nil {
		more := 0
		if err = p.SetWriteDeadline(time.Now().Add(p.Timeout)); err == nil {
			more, err = p.Conn.Write(b[n:min(n+writeSize, len(b))])
		}
		n += more
	}
	return n, err
}

// ReadN reads size bytes into the memory of buffer. It allocates little more than
// has arrived, so a peer cannot cost memory by claiming a length.
func ReadN(in io.Reader, buffer []byte, size int) ([]byte, error) {
	for buffer = buffer[:0]; len(buffer) < size; {
		more := min(size-len(buffer), max(len(buffer), 1<<20))
		buffer = slices.Grow(buffer, more)
		if _, err := io.ReadFull(in, buffer[len(buffer):][:more]); err != nil {
			return nil, err
		}
		buffer = buffer[:len(buffer)+more]
	}
	return buffer, nil
}
