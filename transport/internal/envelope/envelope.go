// Package envelope has the rules for addressing a message, and the errors that
// every kind of Comm gives in the same words.
package envelope

import "github.com/paso/paso/internal/base/errs"

// LastTag is the highest tag that the MPI standard makes every library accept.
const LastTag = 32767

// The errors of a call that comes too late.
var (
	ErrClosed      = errs.Invalid("the communicator is closed")
	ErrWaitedTwice = errs.Invalid("Wait was called twice on one request")
)

// Check reports a rank or a tag that a group of the given size does not have.
func Check(rank, size, tag int) error {
	if rank < 0 || rank >= size {
		return errs.Invalid("there is no rank %d in a group of %d", rank, size)
	}
	if tag < 0 || tag > LastTag {
		return errs.Invalid("tag %d is out of range: tags are from 0 to %d", tag, LastTag)
	}
	return nil
}

// TooLong reports a message that does not fit the buffer of its Receive.
func TooLong(from, tag, room int) error {
	return errs.Invalid("the message from rank %d with tag %d is longer than its buffer of %d bytes", from, tag, room)
}
