package evpath

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"sync"
	"time"

	"github.com/paso/paso/bpformat/ffs"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/serve"
)

// The dialler sends its own port, as a big-endian u16 and two zeros, and a
// handshake, which the acceptor answers with its own. Then each sends frames.
// The first byte of a frame's magic is a sum of its bytes, or 0 for none.
//
//	handshake    0 "HMC" | 20 0 0 1 | ff ff ff ff | process id u32, top bit set in the answer | 4 zeros
//	record       sum "DMC" | length u32 | record
//	long record  sum "BMC" | length, high u32, low u32 | length of attributes u32 | attributes | record
//	format       "OIBP" | length of all this u32 | 2 u32 | 0 u32 | length of the id u32 | of the description u32 | id | description
//
// A format is sent before its first record on each connection.
const (
	handshakeMagic = "HMC"
	recordMagic    = "DMC"
	longMagic      = "BMC"
	formatMagic    = "OIBP"

	handshakeSize = 20
	formatPush    = 2
	// smallTail is the most data that is copied behind its record, to go in one write.
	smallTail      = 64 << 10
	maxFormats     = 64
	maxDescription = 16 << 10
	// A reader's longest message is its registration, at about 200 bytes a rank.
	maxReaderMessage = 32 << 20
	maxWriterMessage = 1 << 30
)

// conn is a connection to a process of ADIOS2's.
type conn struct {
	raw     net.Conn
	in      *bufio.Reader
	timeout time.Duration
	limit   int

	formats map[ffs.ID]*ffs.Format
	buffer  []byte

	sending sync.Mutex
	frame   []byte
	pushed  map[*layout]bool
}

func newProcessID() uint32 { return rand.Uint32()>>1 | 1<<16 }

func newConn(raw net.Conn, timeout time.Duration, limit int) *conn {
	serve.WatchHost(raw, timeout)
	c := &conn{
		raw:     raw,
		timeout: timeout,
		limit:   limit,
		formats: map[ffs.ID]*ffs.Format{},
		pushed:  map[*layout]bool{},
	}
	c.in = bufio.NewReaderSize(c, 4096)
	return c
}

// Read is for c.in.
func (c *conn) Read(b []byte) (int, error) {
	defer acknowledge(c.raw)
	return c.raw.Read(b)
}

func handshake(process uint32) []byte {
	b := append([]byte("\x00"+handshakeMagic), handshakeSize, 0, 0, 1, 0xff, 0xff, 0xff, 0xff)
	return le.AppendUint32(le.AppendUint32(b, process), 0)
}

// dial introduces this process, which listens at self. The answer is passed over by receive.
func dial(ctx context.Context, to, self address, timeout time.Duration) (*conn, error) {
	raw, err := serve.Dial(ctx, to.String(), timeout)
	if err != nil {
		return nil, err
	}
	c := newConn(raw, timeout, maxWriterMessage)
	port := []byte{0, 0, 0, 0}
	binary.BigEndian.PutUint16(port, self.Port())
	if _, err := c.raw.Write(append(port, handshake(self.process)...)); err != nil {
		return nil, errors.Join(err, raw.Close())
	}
	return c, nil
}

// startProbation hangs up on an accepted peer unless admit is called within the timeout,
// for a message that has the stream's handle. ADIOS2 dials only when it has something to say.
func startProbation(accepted *serve.Conn, timeout time.Duration) (admit func()) {
	timer := time.AfterFunc(timeout, func() { _ = accepted.Close() }) // whoever reads finds out
	return sync.OnceFunc(func() {
		timer.Stop()
		accepted.Admit()
	})
}

// greet is the acceptor's side of dial.
func (c *conn) greet(self address) error {
	b, err := c.read(4 + handshakeSize)
	if err != nil {
		return err
	}
	if string(b[5:8]) != handshakeMagic || b[8] != handshakeSize {
		return errFrame
	}
	_, err = c.raw.Write(handshake(self.process | 1<<31))
	return err
}

var errFrame = errs.Damaged("the peer does not speak SST, or is a big-endian machine")

// read returns bytes that last until the next call.
func (c *conn) read(size int) (_ []byte, err error) {
	if size < 0 || size > c.limit {
		return nil, errs.Damaged("a message claims %d bytes, and the limit is %d", uint64(size), c.limit)
	}
	if cap(c.buffer) > 4<<20 {
		c.buffer = nil
	}
	c.buffer, err = serve.ReadN(c.in, c.buffer, size)
	return c.buffer, err
}

// receive returns the next message, however long that takes.
func (c *conn) receive() (view, error) {
	for {
		var head [8]byte
		_, err := io.ReadFull(c.in, head[:])
		size := int(le.Uint32(head[4:]))
		switch {
		case err != nil:
		case string(head[1:4]) == recordMagic:
			return c.readRecord(head[0], head[4:])
		case string(head[1:4]) == handshakeMagic && head[4] == handshakeSize:
			_, err = c.in.Discard(handshakeSize - len(head))
		case string(head[:4]) == formatMagic && size <= maxDescription:
			err = c.readFormat(size)
		default: // a long record too, which is past any limit
			err = errFrame
		}
		if err != nil {
			return view{}, err
		}
	}
}

func sumOf(b []byte) (sum byte) {
	for _, x := range b {
		sum += x
	}
	return sum
}

func (c *conn) readRecord(sum byte, length []byte) (view, error) {
	record, err := c.read(int(le.Uint32(length)))
	if err != nil {
		return view{}, err
	}
	if sum != 0 && sum != sumOf(length)+sumOf(record) {
		return view{}, errs.Damaged("a message fails its checksum")
	}
	id, err := ffs.RecordID(record)
	if err != nil || c.formats[id] == nil {
		return view{}, errs.Damaged("a message came without its format")
	}
	return openRecord(c.formats[id], record)
}

func (c *conn) readFormat(size int) error {
	b, err := c.read(size)
	if err != nil {
		return err
	}
	if size < 16+ffs.IDSize || le.Uint32(b) != formatPush || le.Uint32(b[8:]) != ffs.IDSize || len(c.formats) >= maxFormats {
		return errFrame
	}
	description, err := ffs.Trim(b[16+ffs.IDSize:])
	if err == nil {
		c.formats[ffs.ID(b[16:])], err = ffs.Parse(description)
	}
	return err
}

func (c *conn) send(d draft) error { return c.sendRecord(d.layout, d.finish(), nil) }

// sendRecord writes small frames with one call, since ADIOS2 reads some with its only network thread blocked.
func (c *conn) sendRecord(l *layout, record, tail []byte) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	b := c.frame[:0]
	defer func() { c.frame = b[:0:min(cap(b), 2*smallTail)] }()
	if !c.pushed[l] {
		c.pushed[l] = true
		b = appendHead(b, formatMagic, 16+ffs.IDSize+len(l.description), formatPush, 0, ffs.IDSize, len(l.description))
		b = append(b, l.id[:]...)
		b = append(b, l.description...)
	}
	size := len(record) + len(tail)
	if size < math.MaxInt32 {
		b = appendHead(b, "\x00"+recordMagic, size)
	} else {
		b = appendHead(b, "\x00"+longMagic, size>>32, size, 0)
	}
	b = append(b, record...)
	if len(tail) <= smallTail {
		b = append(b, tail...)
		tail = nil
	}
	_, err := c.raw.Write(b)
	if err == nil && len(tail) > 0 {
		_, err = c.raw.Write(tail)
	}
	return err
}

func (c *conn) hangUp() { _ = c.raw.Close() } // whoever reads finds out

// appendHead starts a frame: its magic, and the low 32 bits of each word.
func appendHead(b []byte, magic string, words ...int) []byte {
	b = append(b, magic...)
	for _, word := range words {
		b = le.AppendUint32(b, uint32(word))
	}
	return b
}
