package evpath

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"net"
	"sync"
	"syscall"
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
	headSize      = 8 // a magic and one word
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
	intake  *serve.Intake
	timeout time.Duration
	limit   int

	formats map[ffs.ID]*ffs.Format

	sending sync.Mutex
	direct  syscall.RawConn // or nil
	frame   []byte
	pushed  map[*layout]bool
}

func newProcessID() uint32 { return rand.Uint32()>>1 | 1<<16 }

func newConn(raw net.Conn, timeout time.Duration, limit int) *conn {
	serve.WatchHost(raw, timeout)
	c := &conn{
		raw:     raw,
		intake:  serve.NewIntake(raw),
		timeout: timeout,
		limit:   limit,
		formats: map[ffs.ID]*ffs.Format{},
		pushed:  map[*layout]bool{},
	}
	if plain, ok := raw.(syscall.Conn); ok {
		c.direct, _ = plain.SyscallConn() // without it, trySend leaves all to its caller
	}
	c.intake.AfterRead = func() { acknowledge(raw) }
	return c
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

// errEnough ends a run of the intake that has got what it was for.
var errEnough = errors.New("no more messages are wanted for now")

// greet is the acceptor's side of dial.
func (c *conn) greet(self address) error {
	const size = 4 + handshakeSize
	err := c.intake.Run(func(b []byte) (int, error) {
		switch {
		case len(b) < size:
			return size, nil
		case string(b[5:8]) != handshakeMagic || b[8] != handshakeSize:
			return size, errFrame
		}
		return size, errEnough
	})
	if errors.Is(err, errEnough) {
		_, err = c.raw.Write(handshake(self.process | 1<<31))
	}
	return err
}

var errFrame = errs.Damaged("the peer does not speak SST, or is a big-endian machine")

// receive returns the next message, however long that takes. It lasts until the next is asked for.
func (c *conn) receive() (next view, err error) {
	err = c.listen(func(m view) error {
		next = m
		return errEnough
	})
	if errors.Is(err, errEnough) {
		return next, nil
	}
	return view{}, err
}

// listen passes each message to handle, until there is an error. Any goroutine that polls the intake may be the one to call it.
func (c *conn) listen(handle func(view) error) error {
	return c.intake.Run(func(arrived []byte) (int, error) {
		size, err := c.frameSize(arrived)
		if err != nil || size > len(arrived) {
			return size, err
		}
		frame := arrived[:size]
		switch {
		case string(frame[:4]) == formatMagic:
			return size, c.takeFormat(frame[headSize:])
		case string(frame[1:4]) == handshakeMagic:
			return size, nil
		}
		m, err := c.openFrame(frame)
		if err != nil {
			return size, err
		}
		return size, handle(m)
	})
}

// frameSize returns the bytes of the first frame, or of its head if that has not arrived.
func (c *conn) frameSize(arrived []byte) (int, error) {
	if len(arrived) < headSize {
		return headSize, nil
	}
	size := int(le.Uint32(arrived[4:]))
	isRecord := string(arrived[1:4]) == recordMagic
	switch {
	case isRecord && size > c.limit:
		return 0, errs.Damaged("a message claims %d bytes, and the limit is %d", size, c.limit)
	case isRecord, string(arrived[:4]) == formatMagic && size <= maxDescription:
		return headSize + size, nil
	case string(arrived[1:4]) == handshakeMagic && arrived[4] == handshakeSize:
		return handshakeSize, nil
	}
	return 0, errFrame // a long record too, which is past any limit
}

func sumOf(b []byte) (sum byte) {
	for _, x := range b {
		sum += x
	}
	return sum
}

func (c *conn) openFrame(frame []byte) (view, error) {
	record := frame[headSize:]
	if sum := frame[0]; sum != 0 && sum != sumOf(frame[4:]) {
		return view{}, errs.Damaged("a message fails its checksum")
	}
	id, err := ffs.RecordID(record)
	if err != nil || c.formats[id] == nil {
		return view{}, errs.Damaged("a message came without its format")
	}
	return openRecord(c.formats[id], record)
}

func (c *conn) takeFormat(b []byte) error {
	if len(b) < 16+ffs.IDSize || le.Uint32(b) != formatPush || le.Uint32(b[8:]) != ffs.IDSize || len(c.formats) >= maxFormats {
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
	frames, tail := c.buildFrames(l, record, tail)
	_, err := c.raw.Write(frames)
	if err == nil && len(tail) > 0 {
		_, err = c.raw.Write(tail)
	}
	return err
}

// trySend is sendRecord for a small tail, and never waits. It returns what the socket had no room for, which must be written next.
func (c *conn) trySend(l *layout, record, tail []byte) (unsent []byte) {
	c.sending.Lock()
	defer c.sending.Unlock()
	frames, _ := c.buildFrames(l, record, tail)
	if c.direct != nil {
		frames = frames[serve.TryWrite(c.direct, frames):]
	}
	return bytes.Clone(frames)
}

// buildFrames returns a record's frame, after its format if that is new, and the tail if that is not part of it.
// They last until the next call. The caller holds the lock.
func (c *conn) buildFrames(l *layout, record, tail []byte) (frames, rest []byte) {
	b := c.frame[:0]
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
	c.frame = b[:0:min(cap(b), 2*smallTail)]
	return b, tail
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
