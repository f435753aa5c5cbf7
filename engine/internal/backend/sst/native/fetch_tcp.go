package native

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/machine/kernel"
	"github.com/paso/paso/internal/machine/strided"
	"github.com/paso/paso/internal/system/serve"
)

// requestSize is the size of read that suits a writer on another host. With the reads that
// overlap, it keeps 8 MiB on their way, which is enough for 4 GB/s at a round trip of 2 ms.
const requestSize = 4 * backend.PieceSize

// batch is requests that go out together, for a piece each.
type batch struct {
	requests []byte
	targets  [][]byte
}

// newBatch asks for the runs of a step's data that fill buffer.
func newBatch(step int, runs strided.Copy, buffer []byte) (b batch) {
	if runs.Span() <= backend.PieceSize {
		b.add(step, &runs, buffer)
		return b
	}
	var piece strided.Copy
	split := runs.Split(backend.PieceSize, backend.PieceSize)
	for i := range split.Len() {
		split.At(i, &piece)
		if piece.Run > 0 {
			b.add(step, &piece, buffer[:piece.Size()])
			buffer = buffer[piece.Size():]
		}
	}
	return b
}

func (b *batch) add(step int, runs *strided.Copy, target []byte) {
	numbers := []int{step, runs.Src, runs.Run}
	for _, axis := range runs.Axes {
		numbers = append(numbers, axis.Count, axis.Src)
	}
	b.requests = appendNumbersFrame(b.requests, fetch, numbers)
	b.targets = append(b.targets, target)
}

var errChecksum = errors.New("the data fails its checksum")

// fetchRemote fills buffer over TCP.
func (f *fetcher) fetchRemote(ctx context.Context, step, writer int, runs strided.Copy, buffer []byte) error {
	b := newBatch(step, runs, buffer)
	err := f.request(ctx, writer, b)
	if err != nil && worthRepeating(ctx, err) {
		err = f.request(ctx, writer, b)
	}
	switch {
	case errors.Is(err, errChecksum):
		return errs.Damaged("the data from rank %d, from byte %d on, fails its checksum", writer, runs.Src)
	case err != nil:
		return hub.FetchFailed(ctx, err, f.settings.PeerTimeout)
	}
	return nil
}

// request fills the targets of a batch with the answers.
func (f *fetcher) request(ctx context.Context, writer int, b batch) (err error) {
	conn := f.takeIdle(writer)
	if conn == nil {
		b.requests = append(f.contact.helloFrame(f.welcome.Reader), b.requests...)
		conn, err = f.contact.dialRemote(ctx, f.welcome.Endpoints[writer], f.settings.PeerTimeout)
		if err != nil {
			return err
		}
	}
	stop := context.AfterFunc(ctx, func() { serve.HangUp(conn) })
	err = exchange(conn, b)
	if stop() && err == nil {
		f.putIdle(idleConn{conn, writer})
	} else {
		serve.HangUp(conn)
	}
	return err
}

func exchange(conn net.Conn, b batch) error {
	if _, err := conn.Write(b.requests); err != nil {
		return err
	}
	for _, target := range b.targets {
		crc, err := readAnswer(conn)
		if err != nil {
			return err
		}
		if _, err := io.ReadFull(conn, target); err != nil {
			return err
		}
		if kernel.CRC(0, target) != crc {
			return errChecksum
		}
	}
	return nil
}

func (f *fetcher) takeIdle(writer int) net.Conn {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for i := len(f.idle) - 1; i >= 0; i-- {
		if conn := f.idle[i]; conn.writer == writer {
			f.idle = slices.Delete(f.idle, i, i+1)
			return conn.Conn
		}
	}
	return nil
}

func (f *fetcher) putIdle(conn idleConn) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.idle = append(f.idle, conn)
	if len(f.idle) > maxIdle {
		_ = f.idle[0].Close() // nothing is under way on it
		f.idle = slices.Delete(f.idle, 0, 1)
	}
}
