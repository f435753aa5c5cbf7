package serve

import (
	"net"
	"runtime"
	"slices"
	"sync"
	"time"
)

// Handler takes the first message of the bytes that have arrived, which last until it returns,
// and gives its size. If it is not whole yet, the handler does nothing, and gives the size that it needs to go on.
type Handler func(arrived []byte) (size int, err error)

// Intake passes the messages of a connection to a handler, one at a time.
//
// That is the work of the goroutine in Run. But waking it takes longer than a small
// step of a stream does, so one that is waiting for a message may Poll for it instead.
type Intake struct {
	// AfterRead, if set, is called when the messages that one read has brought are handled.
	AfterRead func()

	conn   net.Conn
	socket *socket // nil if the connection cannot be polled

	mutex  sync.Mutex
	handle Handler // nil outside Run
	err    error
	// buffer has the bytes from start on that are not handled yet. The handler needs so many of them.
	buffer      []byte
	start, need int

	// While isMuted, a small message does not wake the goroutine in Run.
	isMuted  bool
	unmuting *time.Timer
	sleepers int
}

const (
	// muteTime is the longest that a message lies unseen once polling has stopped.
	muteTime = 2 * time.Millisecond
	// A read has room for minRead bytes or more, and takes at most readAhead beyond what the handler needs.
	minRead   = 4 << 10
	readAhead = 64 << 10
	// maxKeptBuffer is the largest that outlasts its message.
	maxKeptBuffer = 8 << 20
)

// NewIntake returns the intake of a connection, which nothing else may read from then on.
func NewIntake(conn net.Conn) *Intake { return &Intake{conn: conn, socket: socketOf(conn)} }

// Run returns the first error of the connection or the handler. After one of a handler
// that nobody has polled, it may be called again, and goes on with the next message.
func (in *Intake) Run(handle Handler) error {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.handle = handle
	in.err = in.handleArrived()
	for in.err == nil {
		if in.socket == nil {
			in.take(in.conn.Read(in.room()))
			continue
		}
		in.mutex.Unlock()
		err := in.socket.awaitReadable()
		in.mutex.Lock()
		switch {
		case in.err != nil: // Poll has met it
		case err != nil:
			in.err = err
		default:
			in.take(in.socket.tryRead(in.room()))
		}
	}
	in.handle = nil
	return in.err
}

// room returns the memory for the next read. It is little more than has
// arrived, so a peer cannot cost memory by claiming a length.
func (in *Intake) room() []byte {
	rest := in.buffer[in.start:]
	switch {
	case cap(in.buffer) > maxKeptBuffer && in.start > 0:
		in.buffer = slices.Clone(rest)
	case in.start > 0:
		in.buffer = append(in.buffer[:0], rest...)
	}
	in.start = 0
	have := len(in.buffer)
	missing := in.need - have
	if cap(in.buffer)-have < minRead || cap(in.buffer) < min(in.need, readAhead) {
		in.buffer = slices.Grow(in.buffer, min(missing, max(have, 1<<20))+minRead)
	}
	return in.buffer[have:min(cap(in.buffer), have+max(missing, readAhead))]
}

// take has the outcome of a read into room.
func (in *Intake) take(count int, err error) {
	if count > 0 {
		in.buffer = in.buffer[:len(in.buffer)+count]
		in.err = in.handleArrived()
		if in.AfterRead != nil {
			in.AfterRead()
		}
	}
	if in.err == nil {
		in.err = err
	}
}

func (in *Intake) handleArrived() error {
	for {
		arrived := in.buffer[in.start:]
		size, err := in.handle(arrived)
		if size > len(arrived) {
			in.need = size
			return err
		}
		in.start += size
		if err != nil {
			return err
		}
	}
}

// IsWorthPolling reports whether a goroutine that spins will see the messages: by Poll, or else from Run on another core.
func (in *Intake) IsWorthPolling() bool { return in.socket != nil || runtime.GOMAXPROCS(0) > 1 }

// Poll handles what has arrived, and reports whether anything had. It does not wait.
// The caller must hold no lock that the handler takes.
func (in *Intake) Poll() bool {
	if in.socket == nil || !in.mutex.TryLock() {
		return false
	}
	defer in.mutex.Unlock()
	if !in.isMuted && in.sleepers == 0 {
		in.mute()
	}
	return in.poll()
}

func (in *Intake) poll() bool {
	if in.handle == nil || in.err != nil {
		return false
	}
	count, err := in.socket.tryRead(in.room())
	in.take(count, err)
	if in.err != nil {
		_ = in.conn.SetReadDeadline(time.Now()) // which ends Run, as does a connection that is closed
	}
	return count > 0
}

// SetAsleep says that a goroutine is about to sleep until a message has been handled, or that it has woken.
// The caller must hold no lock that the handler takes.
func (in *Intake) SetAsleep(asleep bool) {
	if in.socket == nil {
		return
	}
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if asleep {
		in.sleepers++
		in.unmute()
	} else {
		in.sleepers--
	}
}

func (in *Intake) mute() {
	in.isMuted = true
	in.socket.setMuted(true)
	if in.unmuting != nil {
		in.unmuting.Reset(muteTime)
		return
	}
	in.unmuting = time.AfterFunc(muteTime, func() {
		in.mutex.Lock()
		defer in.mutex.Unlock()
		in.unmute()
	})
}

func (in *Intake) unmute() {
	if !in.isMuted {
		return
	}
	in.isMuted = false
	in.unmuting.Stop()
	in.socket.setMuted(false)
	for in.poll() { // before Linux 4.18, what came meanwhile wakes nobody
	}
}
