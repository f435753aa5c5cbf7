package native

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"github.com/paso/paso/internal/system/serve"
)

// A writer rank that gives up must serve its share of the finished steps until the readers
// have released them, and only rank 0 knows when that is. The ranks can have no more rounds
// then, and rank 0's program may be anywhere. So the rank asks rank 0's server.

// drainInterval is how often that server looks.
const drainInterval = 20 * time.Millisecond

// notAReader stands for the reader's number in the hello of a writer's rank.
const notAReader = -1

// AwaitDrained returns when the readers need nothing more of the stream whose rank 0 is at c, or that rank has gone.
func (c *Contact) AwaitDrained(ctx context.Context, timeout time.Duration) error {
	conn, err := c.dialNearest(ctx, timeout)
	if err != nil {
		return ctx.Err() // unless that has ended, rank 0 has gone
	}
	defer serve.HangUp(conn)
	stop := context.AfterFunc(ctx, func() { serve.HangUp(conn) })
	// However the connection ends, the stream is over.
	_, _ = conn.Write(append(c.helloFrame(notAReader), numbersFrame(drain)...))
	_, _ = io.Copy(io.Discard, conn)
	if !stop() {
		return ctx.Err()
	}
	return nil
}

// holdUntilDrained also returns when the connection ends.
func (s *Server) holdUntilDrained(conn net.Conn) {
	for !s.hub.Drained() {
		err := conn.SetReadDeadline(time.Now().Add(drainInterval))
		if err == nil {
			_, err = conn.Read(make([]byte, 1))
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
	}
}

func (c *Contact) dialNearest(ctx context.Context, timeout time.Duration) (net.Conn, error) {
	if local := dialLocal(c.Endpoint); local != nil {
		return local, nil
	}
	return c.dialRemote(ctx, c.Endpoint, timeout)
}
