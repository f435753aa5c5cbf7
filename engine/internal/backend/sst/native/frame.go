// Package native is the protocol between two paso ends of a stream.
//
// Rank 0 of the reader holds a control connection to rank 0 of the writer, and
// any reader rank opens data connections to the writer ranks that it needs. On
// one host they are Unix sockets, which only hand over shared memory and wake a
// sleeping end; otherwise they are TCP, or TLS.
package native

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/internal/machine/kernel"
	"github.com/paso/paso/internal/system/serve"
)

// A frame is: length of the body u32 | kind u8 | body | CRC32C of all that u32.
// A body is a sequence of package wire. R is the reader and W the writer.
type kind byte

const (
	// R starts every connection with: version, secret, its number or 0 for a control connection,
	// and whether it takes attributes as changes. An earlier release leaves that out, and does not look for it.
	hello kind = iota + 1
	// W answers a control connection with a Welcome. On a Unix socket the ring comes first.
	welcome
	// Either end sends it every pingInterval, and to wake the other.
	ping
	// W: the announcement's number among this reader's, and the announcement.
	announce
	// W: how many announcements there were. R: nothing, as the receipt.
	end
	// W: why it lets R go. R: nothing; it has finished with all data.
	goodbye
	// R: step, bytes read so far.
	release
	// R asks for a step, under OnDemand.
	demand
	// R: step, offset, size of a run, then count and distance for each loop that repeats it.
	// On a Unix socket W first sends the segment, whatever the range.
	fetch
	// W: an error or none, and the CRC32C of the bytes. Without an error the bytes follow the frame.
	fetched
	// R, on a Unix socket: the Retired of a step. W: nothing, as the receipt. R may
	// then import slabs of steps with that Retired, and hangs up when it has none left.
	lease
	// Another rank of W asks rank 0, with nothing in the body. Rank 0 hangs up when no reader needs a step any more.
	drain
)

const (
	version   = 1
	frameHead = 5
	frameTail = 4
	// maxRequest limits what a reader sends, and maxAnnouncement what a writer does.
	maxRequest      = 1 << 10
	maxAnnouncement = 1 << 30
	// maxRanks limits a writer, and maxWelcome has room for their endpoints.
	maxRanks   = 1 << 20
	maxWelcome = 64 * maxRanks

	pingInterval = 250 * time.Millisecond
)

// newFrame starts a frame behind dst. finishFrame adds its length and checksum.
func newFrame(dst []byte, k kind) wire.Writer { return append(dst, 0, 0, 0, 0, byte(k)) }

func finishFrame(w wire.Writer, start int) []byte {
	binary.LittleEndian.PutUint32(w[start:], uint32(len(w)-start-frameHead))
	return binary.LittleEndian.AppendUint32(w, kernel.CRC(0, w[start:]))
}

// numbersFrame returns a frame whose body is numbers.
func numbersFrame(k kind, numbers ...int) []byte {
	return appendNumbersFrame(make([]byte, 0, 48), k, numbers)
}

func appendNumbersFrame(dst []byte, k kind, numbers []int) []byte {
	w := newFrame(dst, k)
	for _, n := range numbers {
		w.Int(n)
	}
	return finishFrame(w, len(dst))
}

// readFrame allocates no more than has arrived, whatever length is claimed.
func readFrame(in io.Reader, limit int) (kind, []byte, error) {
	var head [frameHead]byte
	if _, err := io.ReadFull(in, head[:]); err != nil {
		return 0, nil, err
	}
	size, err := frameSize(head[:], limit)
	if err != nil {
		return 0, nil, err
	}
	rest, err := serve.ReadN(in, size-frameHead)
	if err != nil {
		return 0, nil, err
	}
	return openFrame(head[:], rest)
}

// frameHandler passes whole frames to handle. A body lasts until that returns.
func frameHandler(limit int, handle func(k kind, body []byte) error) serve.Handler {
	return func(arrived []byte) (int, error) {
		if len(arrived) < frameHead {
			return frameHead, nil
		}
		size, err := frameSize(arrived, limit)
		if err != nil || size > len(arrived) {
			return size, err
		}
		k, body, err := openFrame(arrived[:frameHead], arrived[frameHead:size])
		if err != nil {
			return size, err
		}
		return size, handle(k, body)
	}
}

// frameSize returns the bytes of a whole frame, given its head.
func frameSize(head []byte, limit int) (int, error) {
	size := int(binary.LittleEndian.Uint32(head))
	if size > limit {
		return 0, errs.Damaged("a message claims %d bytes, and the limit is %d", size, limit)
	}
	return frameHead + size + frameTail, nil
}

func openFrame(head, rest []byte) (kind, []byte, error) {
	body := rest[:len(rest)-frameTail]
	if kernel.CRC(kernel.CRC(0, head), body) != binary.LittleEndian.Uint32(rest[len(body):]) {
		return 0, nil, errs.Damaged("a message fails its checksum")
	}
	return kind(head[4]), body, nil
}

// expect reads a frame of one kind. A goodbye becomes its reason.
func expect(in io.Reader, want kind, limit int) (*wire.Reader, error) {
	k, body, err := readFrame(in, limit)
	switch {
	case err != nil:
		return nil, err
	case k == goodbye:
		return nil, errors.New(wire.NewReader(body).Text())
	case k != want:
		return nil, unexpected(k)
	}
	return wire.NewReader(body), nil
}

func unexpected(k kind) error { return fmt.Errorf("a message of kind %d is out of place", k) }

func goodbyeFrame(why error) []byte {
	w := newFrame(nil, goodbye)
	w.String(why.Error())
	return finishFrame(w, 0)
}
