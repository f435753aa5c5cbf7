package native

import (
	"encoding/binary"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/shm"
)

// ring carries announcements and releases between two ends on one host, with no
// system call while both are awake. Each word has one writer, and each end's
// words have a cache line of their own:
//
//	  0 W: bytes written so far       64 W: asleep
//	128 R: bytes read so far         192 R: asleep
//	256 R: steps released | 264 R: bytes of data taken
//	4096 the bodies of announce frames, each after its length u32, wrapping round
//
// An end that is about to sleep sets its flag and looks once more. The other
// end looks at that flag after each change, and sends a ping.
type ring struct{ *shm.Segment }

const (
	writtenAt      = 0
	writerAsleepAt = 64
	readAt         = 128
	readerAsleepAt = 192
	releasedAt     = 256
	takenAt        = 264

	ringHead  = 4096
	ringBytes = 256 << 10
)

func (r ring) load(at int) int     { return int(r.Word(at).Load()) }
func (r ring) store(at, value int) { r.Word(at).Store(int64(value)) }

func (r ring) setAsleep(at int, asleep bool) {
	if asleep {
		r.store(at, 1)
	} else {
		r.store(at, 0)
	}
}

// needsWaking reports whether the other end needs a ping, and clears its flag.
func (r ring) needsWaking(at int) bool { return r.load(at) != 0 && r.Word(at).Swap(0) != 0 }

// span returns the two parts of the ring from a position on.
func (r ring) span(position int) (first, second []byte) {
	data := r.Bytes[ringHead : ringHead+ringBytes]
	return data[position&(ringBytes-1):], data
}

func (r ring) copyIn(position int, b []byte) {
	first, second := r.span(position)
	copy(second, b[copy(first, b):])
}

func (r ring) copyOut(b []byte, position int) {
	first, second := r.span(position)
	copy(b[copy(b, first):], second)
}

// put reports whether the message had room.
func (r ring) put(message []byte) bool {
	written := r.load(writtenAt)
	if used := written - r.load(readAt); used < 0 || 4+len(message) > ringBytes-used {
		return false
	}
	var length [4]byte
	binary.LittleEndian.PutUint32(length[:], uint32(len(message)))
	r.copyIn(written, length[:])
	r.copyIn(written+4, message)
	r.store(writtenAt, written+4+len(message))
	return true
}

func (r ring) empty() bool { return r.load(writtenAt) == r.load(readAt) }

// get returns a copy of the oldest message. The ring must not be empty.
func (r ring) get() ([]byte, error) {
	read := r.load(readAt)
	var length [4]byte
	r.copyOut(length[:], read)
	size := int(binary.LittleEndian.Uint32(length[:]))
	if 4+size > min(r.load(writtenAt)-read, ringBytes) {
		return nil, errs.Damaged("a message in shared memory claims %d bytes", size)
	}
	message := make([]byte, size)
	r.copyOut(message, read+4)
	r.store(readAt, read+4+size)
	return message, nil
}
