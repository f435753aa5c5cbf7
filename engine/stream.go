package engine

import (
	"time"

	"github.com/paso/paso/engine/internal/backend/sst"
	"github.com/paso/paso/engine/internal/backend/sst/hub"
)

// RendezvousReaders sets how many readers a stream's writer waits for in Open. The default is 1.
func RendezvousReaders(n int) Option { return Option{apply: sst.RendezvousReaders(n)} }

// DiscardWhenFull makes a stream's writer drop a step for which the queue has no room, instead of waiting.
func DiscardWhenFull(discard bool) Option { return Option{apply: sst.DiscardWhenFull(discard)} }

// ReserveSteps makes a stream's writer keep its latest n steps for readers that join late.
func ReserveSteps(n int) Option { return Option{apply: sst.ReserveSteps(n)} }

// FirstStepPrecious makes a stream's writer keep step 0, which may hold a mesh, for every reader.
func FirstStepPrecious(keep bool) Option { return Option{apply: sst.FirstStepPrecious(keep)} }

// Preload makes a stream's writer send whole steps, ahead of any Get, to a reader that
// is ADIOS2 and asks for that, if both have one rank. It suits a reader that takes everything.
func Preload(send bool) Option { return Option{apply: sst.Preload(send)} }

// LatestStepOnly makes a stream's reader pass over all but the newest of the steps that wait for it.
func LatestStepOnly(latest bool) Option { return Option{apply: sst.LatestStepOnly(latest)} }

// Distribution says which of a stream's readers get a step.
type Distribution uint8

const (
	// AllToAll gives each step to every reader. It is the default.
	AllToAll = Distribution(hub.AllToAll)
	// RoundRobin gives each step to one reader, in turn.
	RoundRobin = Distribution(hub.RoundRobin)
	// OnDemand gives each step to one reader that is waiting in BeginStep.
	OnDemand = Distribution(hub.OnDemand)
)

// Distribute sets how a stream's writer hands out its steps.
func Distribute(d Distribution) Option { return Option{apply: sst.Distribute(hub.Distribution(d))} }

// NetworkInterface sets where a stream listens, by an interface's name or IPv4
// address. "127.0.0.1" keeps it on this host. The default is what the variable
// ADIOS2_IP or ADIOS2_INTERFACE says, or else the first interface that leads off the host.
func NetworkInterface(name string) Option { return Option{apply: sst.NetworkInterface(name)} }

// SharedMemory says whether two paso ends on one Linux host share the steps' memory. By default they do.
func SharedMemory(use bool) Option { return Option{apply: sst.SharedMemory(use)} }

// SecureStream makes a writer use TLS, and admit only readers that can read its
// contact file. That shuts ADIOS2's out. A reader with it refuses any other stream.
func SecureStream(secure bool) Option { return Option{apply: sst.SecureStream(secure)} }

// PeerTimeout sets how long the host at the other end of a stream may fail to answer
// before it counts as lost. A process that is busy or stopped is never lost, since
// its host answers for it. The default is 10 seconds, and the least is 1.
func PeerTimeout(d time.Duration) Option { return Option{apply: sst.PeerTimeout(d)} }

// ReaderTimeout makes a stream's writer drop a reader that has held it up for so long. By default it waits.
func ReaderTimeout(d time.Duration) Option { return Option{apply: sst.ReaderTimeout(d)} }

// Counters says how a stream is doing.
type Counters struct {
	// Steps is how many were written or read.
	Steps int
	// Queued is how many a writer holds for its readers.
	Queued int
	// Dropped is how many a reader did not get. For a writer it is how many
	// found no reader when they ended, or lost all their readers before any had taken them.
	Dropped int
	// Blocked is the time spent waiting for the other end.
	Blocked time.Duration
	// WaitingFor says what holds a writer up just now, and is otherwise empty.
	WaitingFor string
	// Readers has a writer's present readers, or a reader itself.
	Readers []ReaderCounters
}

// ReaderCounters is one reader's share of [Counters].
type ReaderCounters struct {
	Name string
	// Path is how its data travels: "shared memory", "TCP", "TLS" or "ADIOS2 TCP".
	Path string
	// Steps is how many it was given, and Held how many of those it has not released.
	Steps, Held int
	// Bytes is the array data that it has asked for.
	Bytes int64
}

// Counters returns a stream's counters, and zeros for any other dataset. Of a
// writer's ranks, rank 0 has them. Any goroutine may call it, at any time.
func (e *Engine) Counters() Counters {
	c := e.end().Counters()
	counters := Counters{Steps: c.Steps, Queued: c.Queued, Dropped: c.Dropped, Blocked: c.Blocked, WaitingFor: c.WaitingFor}
	for _, reader := range c.Readers {
		counters.Readers = append(counters.Readers, ReaderCounters(reader))
	}
	return counters
}
