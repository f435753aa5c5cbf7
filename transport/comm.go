// Package transport moves bytes between the ranks of a parallel program.
//
// A [Comm] is a group of ranks. [Self] is one of a single rank, [Run] makes
// ranks of goroutines, and package transport/mpi has those of an MPI job.
package transport

import "context"

// Comm is one rank's view of a group of ranks that exchange messages.
//
// Goroutines may share a Comm. Collective calls, which are Split and the
// functions of this package, must be made by all ranks in the same order, and
// by one goroutine of each at a time.
type Comm interface {
	// Rank returns the number of the caller, from 0 to Size-1.
	Rank() int
	Size() int
	// Send starts to send a message, and borrows data until Wait returns.
	// Messages between two ranks with one tag arrive in the order that they were sent.
	Send(to, tag int, data []byte) Request
	// Receive starts to receive a message, and borrows into until Wait returns.
	// A message that is longer than into is an error.
	Receive(from, tag int, into []byte) Request
	// Split returns the group of the ranks that gave the same colour, in the order
	// of their keys and then of their ranks. Its messages never mix with those
	// of another Comm. A negative colour gives nil.
	Split(ctx context.Context, colour, key int) (Comm, error)
	// Close releases the Comm. It does not wait for other ranks.
	Close() error
}

// Request is a Send or Receive under way.
type Request interface {
	// Wait returns the length of the message once it has been sent or received.
	// It must be called, and only once.
	Wait(ctx context.Context) (int, error)
}
