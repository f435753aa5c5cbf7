package mpi

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"sync"

	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/internal/system/pace"
	"github.com/paso/paso/transport"
	"github.com/paso/paso/transport/internal/envelope"
)

// slot is the memory that C sees of one message. Slots are used again, so that a
// message allocates only its request.
type slot struct {
	words  [7]uintptr
	handle uintptr // MPI_Request
	status [statusBytes / 8]uint64
	flag   int32
	count  int64
	pinner runtime.Pinner
	message
}

type message struct {
	comm            *comm
	direction       direction
	peer, tag, size int
}

func (s *slot) call(function uintptr, words ...uintptr) int32 {
	return int32(invoke(function, s.words[:copy(s.words[:], words)]))
}

// slots keeps every slot alive, and so the buffer of a message that nobody waits for.
type slots struct {
	mu        sync.Mutex
	all, free []*slot
}

func (p *slots) take() *slot {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.free) == 0 {
		p.all = append(p.all, new(slot))
		return p.all[len(p.all)-1]
	}
	s := p.free[len(p.free)-1]
	p.free = p.free[:len(p.free)-1]
	return s
}

func (p *slots) release(s *slot) {
	s.pinner.Unpin()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free = append(p.free, s)
}

// request has a slot until Wait, or else an error.
type request struct {
	slot *slot
	err  error
}

type direction int

const (
	sending direction = iota
	receiving
)

func (c *comm) Send(to, tag int, data []byte) transport.Request {
	return c.SendDevice(to, tag, device.Wrap(data))
}

func (c *comm) Receive(from, tag int, into []byte) transport.Request {
	return c.ReceiveDevice(from, tag, device.Wrap(into))
}

func (c *comm) start(way direction, peer, tag int, buffer device.Memory) *request {
	if err := envelope.Check(peer, c.size, tag); err != nil {
		return &request{err: err}
	}
	if err := c.enter(); err != nil {
		return &request{err: err}
	}
	s := c.lib.slots.take()
	s.message = message{comm: c, direction: way, peer: peer, tag: tag, size: buffer.Size()}
	if err := s.post(buffer); err != nil {
		c.lib.slots.release(s)
		return &request{err: err}
	}
	return &request{slot: s}
}

func (s *slot) post(buffer device.Memory) error {
	lib := s.comm.lib
	memory := address(&s.count)
	count := buffer.Size()
	datatype := lib.bytes
	if count > 0 {
		if buffer.OnHost() {
			s.pinner.Pin(&buffer.Bytes()[0])
		}
		memory = buffer.Address()
	}
	if count > math.MaxInt32 {
		long, err := lib.longType(count)
		if err != nil {
			return err
		}
		defer call(lib.typeFree, out(&long)) // MPI keeps it while the message needs it
		count = 1
		datatype = long
	}
	function := lib.irecv
	name := "MPI_Irecv"
	if s.direction == sending {
		function = lib.isend
		name = "MPI_Isend"
	}
	return lib.errorOf(name, s.call(function, memory, uintptr(count), datatype, uintptr(s.peer), uintptr(s.tag), s.comm.handle, address(&s.handle)))
}

// longType returns a datatype of more bytes than a C int can count. Unlike the
// large counts of MPI 4 it works in every library, and unlike several messages it
// needs no agreement between the two sides about the length.
func (l *library) longType(bytes int) (uintptr, error) {
	const piece = 1 << 30
	var lengths []int32
	var offsets []int64
	for offset := 0; offset < bytes; offset += piece {
		lengths = append(lengths, int32(min(piece, bytes-offset)))
		offsets = append(offsets, int64(offset))
	}
	var datatype uintptr
	if code := call(l.typeHindexed, in(len(lengths)), out(&lengths[0]), out(&offsets[0]), in(l.bytes), out(&datatype)); code != 0 {
		return 0, l.errorOf("MPI_Type_create_hindexed", code)
	}
	err := l.errorOf("MPI_Type_commit", call(l.typeCommit, out(&datatype)))
	return datatype, err
}

func (r *request) Wait(ctx context.Context) (int, error) {
	s := r.slot
	err := r.err
	*r = request{err: envelope.ErrWaitedTwice}
	if s == nil {
		return 0, err
	}
	if s.comm.lib.finalized.Load() {
		return 0, errFinalized
	}
	var pacer pace.Pacer
	for {
		if code, done := s.poll(); done {
			return s.finish(code)
		}
		if pacer.Pause() {
			if reason := s.reasonToStop(ctx); reason != nil {
				return s.giveUp(reason)
			}
		}
	}
}

func (s *slot) poll() (code int32, done bool) {
	code = s.call(s.comm.lib.test, address(&s.handle), address(&s.flag), address(&s.status))
	return code, code != 0 || s.flag != 0
}

func (s *slot) reasonToStop(ctx context.Context) error {
	if ctx.Err() != nil {
		return fmt.Errorf("waiting for rank %d: %w", s.peer, context.Cause(ctx))
	}
	if s.comm.closed.Load() {
		return envelope.ErrClosed
	}
	return nil
}

func (s *slot) finish(code int32) (int, error) {
	lib := s.comm.lib
	defer lib.slots.release(s)
	s.comm.pending.Add(-1)
	switch {
	case code != 0 && callForInt(lib.errorClass, in(code)) == lib.errTruncate:
		err := envelope.TooLong(s.peer, s.tag, s.size)
		if lib.overruns {
			err = fmt.Errorf("%w, and %s may have written past the buffer: end the program", err, lib.name)
		}
		return 0, err
	case code != 0:
		return 0, fmt.Errorf("waiting for rank %d: %w", s.peer, lib.errorOf("MPI_Test", code))
	case s.direction == sending:
		return s.size, nil
	}
	code = s.call(lib.elements, address(&s.status), lib.bytes, address(&s.count))
	return int(s.count), lib.errorOf("MPI_Get_elements_x", code)
}

func (s *slot) giveUp(reason error) (int, error) {
	lib := s.comm.lib
	if s.direction == sending {
		s.call(lib.requestFree, address(&s.handle))
		return 0, reason // the slot stays taken, and its buffer pinned
	}
	s.call(lib.cancel, address(&s.handle))
	var pacer pace.Pacer
	code, done := s.poll()
	for !done {
		pacer.Pause()
		code, done = s.poll()
	}
	if code != 0 || callForInt(lib.testCancelled, out(&s.status)) == 0 {
		return s.finish(code)
	}
	lib.slots.release(s)
	return 0, reason
}
