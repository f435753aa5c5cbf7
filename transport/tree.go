package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"sync"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/transport/internal/envelope"
)

// What crosses an edge of the tree starts with a frame, in package wire's encoding:
//
//	Int     the kind of call, or failedCall if the payload is an error's text
//	Int     the length of a payload that is too long for the frame and is the next message, or 0
//	Bytes   the payload, if it fits
const (
	headerBytes   = 8 // room for all that comes before a payload that fits
	frameBytes    = 8 << 10
	collectiveTag = envelope.LastTag
)

var frames = sync.Pool{New: func() any { return new([frameBytes]byte) }}

type callKind byte

const (
	failedCall callKind = iota
	broadcastCall
	gatherCall
	scatterCall
	barrierCall
	reduceCall
	splitCall
	allGatherCall
	scanCall
	mergeCall
)

// collective is one rank's part in one collective call, on a binomial tree.
//
// Places count from the root. The subtree of place p is p and the places after
// it, span in all, and its children are p+1, p+2, p+4 and so on. A rank that has
// met a failure still visits all its edges and passes that on in place of data,
// so that no rank is left waiting and the next call finds all in step.
type collective struct {
	ctx         context.Context
	comm        Comm
	kind        callKind
	place, span int
	root, size  int
	err         error // the first failure
}

func begin(ctx context.Context, comm Comm, kind callKind, root int) collective {
	size := comm.Size()
	c := collective{ctx: ctx, comm: comm, kind: kind, root: root, size: size, span: size}
	c.place = (comm.Rank() - root + size) % size
	if c.place > 0 {
		c.span = min(c.place&-c.place, size-c.place)
	}
	return c
}

func (c *collective) isRoot() bool       { return c.place == 0 }
func (c *collective) rank(place int) int { return (place + c.root) % c.size }
func (c *collective) parent() int        { return c.rank(c.place & (c.place - 1)) }
func (c *collective) child(step int) int { return c.rank(c.place + step) }

// lastStep is the distance to the farthest child, or 0 for a leaf.
func (c *collective) lastStep() int { return 1 << bits.Len(uint(c.span-1)) >> 1 }

func (c *collective) fail(err error) { c.err = cmp.Or(c.err, err) }

// wait returns the length of a message, and whether it went through.
func (c *collective) wait(request Request) (int, bool) {
	n, err := request.Wait(c.ctx)
	if err == nil {
		return n, true
	}
	c.fail(err)
	if c.ctx.Err() != nil {
		_ = c.comm.Close() // the first failure is the one to report
	}
	return 0, false
}

// send passes on the payload, or the failure if there has been one.
func (c *collective) send(to int, payload []byte) {
	kind := c.kind
	if c.err != nil {
		kind = failedCall
		payload = []byte(c.failureText())
	}
	frame := frames.Get().(*[frameBytes]byte)
	var inFrame, after []byte
	if len(payload) > frameBytes-headerBytes {
		after = payload
	} else {
		inFrame = payload
	}
	message := wire.Writer(frame[:0])
	message.Int(int(kind))
	message.Int(len(after))
	message.Bytes(inFrame)
	if !c.deliver(to, message) {
		return // MPI may still hold the frame
	}
	frames.Put(frame)
	if after != nil {
		c.deliver(to, after)
	}
}

// deliver sends one message. If the other rank is gone that is no failure of
// this one, whose result is sound, and its other children must still get theirs.
func (c *collective) deliver(to int, message []byte) bool {
	before := c.err
	_, ok := c.wait(c.comm.Send(to, collectiveTag, message))
	if !ok && before == nil && errors.As(c.err, new(peerError)) {
		c.err = nil
	}
	return ok
}

// failureText describes the failure for other ranks.
func (c *collective) failureText() string {
	if errors.As(c.err, new(peerError)) {
		return c.err.Error()
	}
	return fmt.Sprintf("rank %d has failed: %v", c.comm.Rank(), c.err)
}

// receive appends a payload to dst. The result means nothing after a failure.
func (c *collective) receive(from int, dst []byte) []byte {
	frame := frames.Get().(*[frameBytes]byte)
	n, ok := c.wait(c.comm.Receive(from, collectiveTag, frame[:]))
	if !ok {
		return dst // MPI may still hold the frame
	}
	defer frames.Put(frame)
	message := wire.NewReader(frame[:n])
	kind := callKind(message.Int())
	following := message.Int()
	start := len(dst)
	dst = append(dst, message.Bytes()...)
	if message.Err() != nil || message.More() || following < 0 {
		c.fail(errs.Invalid("rank %d sent a message with a tag above MaxTag", from))
		return dst
	}
	if following > 0 {
		dst = slices.Grow(dst, following)[:start+following]
		c.wait(c.comm.Receive(from, collectiveTag, dst[start:]))
	}
	if kind == failedCall {
		c.fail(peerError(dst[start:]))
	} else if kind != c.kind {
		c.fail(errs.Invalid("rank %d is in another collective call", from))
	}
	return dst
}
