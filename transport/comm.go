// Package transport moves bytes between the ranks of a parallel program.
//
// A [Comm] is a group of ranks. [Self] is one of a single rank, [Run] makes
// ranks of goroutines, and package transport/mpi has those of an MPI job.
//
// # Collective calls
//
// [Broadcast], [Gather], [Merge], [AllGather], [Scatter], [Barrier], [AllReduce], [ExclusiveScan]
// and Comm.Split are collective: all ranks of the Comm make them, in the same order, and
// one goroutine of each rank at a time. They keep none of their arguments, and what
// they return is the caller's own memory.
//
// When a rank is gone or gives a bad argument, the ranks whose result depends on
// it get an error that names it. A collective call that its context cuts short
// closes the Comm, because the next one would take its messages for its own.
package transport

import "context"

// MaxTag is the highest tag for a program's own messages; the lowest is 0.
// The tags above it belong to this package.
const MaxTag = 32000

// Comm is one rank's view of a group of ranks that exchange messages.
// Goroutines may share it.
//
// A program may implement or wrap it: neither Comm nor [Request] will gain methods.
// It must then carry the tags above [MaxTag] too, up to 32767. If it has a method
// CallerOnly() bool that returns true, package engine uses it only on the goroutine that calls the engine.
type Comm interface {
	// Rank returns the number of the caller, from 0 to Size-1.
	Rank() int
	// Size returns the number of ranks.
	Size() int
	// Send starts to send a message, and uses data until Wait returns.
	// Messages from one rank to another with one tag meet their Receives in order.
	// A rank may send to itself. Wait may block until the Receive has started,
	// so two ranks that exchange messages start both halves before they wait.
	Send(to, tag int, data []byte) Request
	// Receive starts to receive a message, and may write to into until Wait returns.
	// A message that is longer than into is an error, and is lost.
	Receive(from, tag int, into []byte) Request
	// Split returns the group of the ranks that gave the same colour, in the order
	// of their keys and then of their ranks. Its messages never mix with those
	// of another Comm. A negative colour gives nil. Split is collective.
	Split(ctx context.Context, colour, key int) (Comm, error)
	// Close releases the Comm, but not those split from it. It does not wait for
	// other ranks, and closing twice does no harm.
	Close() error
}

// Request is a Send or Receive under way.
type Request interface {
	// Wait returns the length of the message once it has been sent or received.
	// It must be called, and only once.
	//
	// If ctx ends first, the error wraps [context.Cause], and the buffer is the
	// caller's again. The one exception is a message that MPI cannot take back:
	// see package transport/mpi.
	Wait(ctx context.Context) (int, error)
}
