package evpath

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/sst/hub"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/internal/serve"
)

// maxReply is enough for the most that is asked for at once.
const maxReply = len(backend.Scratch{}) + 1024

// Client is the hub.Upstream of one reader rank, for a writer that is ADIOS2.
type Client struct {
	self         address
	rank, handle int
	timeout      time.Duration
	peer         hub.Peer
	writers      []writerRank
	group        serve.Group
	dialling     sync.Mutex

	// On rank 0:
	control                 *conn
	stream                  int // the writer's handle for this reader
	active, onDemand, asked bool

	mutex     sync.Mutex
	conns     map[int]*conn // by writer rank
	waiting   map[int]*waiter
	condition int
	changed   chan struct{}
	inbox     hub.Inbox
	// err is what comes after the inbox, and lost why no data can be fetched.
	err, lost error
}

type writerRank struct {
	address string
	handle  int
}

type waiter struct {
	buffer []byte
	done   chan error
}

func (c *Client) update(change func()) {
	c.mutex.Lock()
	change()
	c.mutex.Unlock()
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// serve listens to a connection that this rank has dialled. Its loss is the writer's death.
func (c *Client) serve(conn *conn, writer int) {
	c.group.Go(conn.raw, func(dialled *serve.Conn) {
		dialled.Admit()
		err := hub.Died(c.listen(conn, dialled, conn == c.control), c.timeout)
		c.update(func() {
			if c.lost = err; c.err == nil && conn == c.control {
				c.err = err
			}
			for condition, w := range c.waiting {
				w.done <- fmt.Errorf("rank %d: %w", writer, err)
				delete(c.waiting, condition)
			}
		})
	})
}

func (c *Client) listen(conn *conn, group *serve.Conn, control bool) error {
	for admit := sync.OnceFunc(group.Admit); ; admit() {
		m, err := conn.receive(true)
		switch {
		case err != nil:
			return err
		case m.number("RS_Stream") != c.handle:
			return errStranger
		case m.is(readReply):
			c.deliver(m.number("NotifyCondition"), m.data("Data", "DataLength"))
		case control && m.is(timestep):
			if a, size := announcement(m); m.err == nil {
				c.update(func() { err = c.inbox.Add(a, size) })
			}
		case control && m.is(writerClose):
			c.update(func() { c.err = errs.ErrEndOfStream })
		}
		if err = cmp.Or(err, m.err); err != nil {
			return err
		}
	}
}

func (c *Client) deliver(condition int, data []byte) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if w := c.waiting[condition]; w != nil {
		delete(c.waiting, condition)
		if copy(w.buffer, data); len(data) != len(w.buffer) {
			w.done <- errs.Damaged("the writer sent %d bytes for %d", len(data), len(w.buffer))
		} else {
			w.done <- nil
		}
	}
}

// announcement copies a step's message out of the connection's buffer, and returns the bytes that takes.
func announcement(m view) (*hub.Announcement, int) {
	m.body = slices.Clone(m.body)
	a, ranks := &hub.Announcement{Step: m.number("timestep")}, m.number("cohort_size")
	for next := m.list("formats", 1); len(next) > 0 && m.err == nil; next = next[0].list("Next", 1) {
		id, description := next[0].data("FormatIDRep", "FormatIDRepLen"), next[0].data("FormatServerRep", "FormatServerRepLen")
		a.Formats = le.AppendUint64(le.AppendUint64(a.Formats, uint64(len(id))), uint64(len(description)))
		if a.Formats = append(append(a.Formats, id...), description...); len(a.Formats) > len(m.body) {
			m.fail("formats") // the list goes round in a circle
		}
	}
	for _, rank := range m.list("metadata", ranks) {
		a.Parts = append(a.Parts, hub.Part{Record: rank.data("BlockData", "BlockSize")})
	}
	size := 0
	for _, rank := range m.list("attribute_data", ranks) {
		record := rank.data("BlockData", "BlockSize")
		if size += len(record); size > len(m.body) {
			m.fail("attribute_data")
			break
		}
		if last := len(a.Attributes) - 1; len(record) > 0 && (last < 0 || !bytes.Equal(record, a.Attributes[last])) {
			a.Attributes = append(a.Attributes, record)
		}
	}
	return a, len(m.body)
}

// Pending implements hub.Upstream.
func (c *Client) Pending() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.inbox.HasStep()
}

// Next implements hub.Upstream.
func (c *Client) Next(ctx context.Context) (*hub.Announcement, error) {
	for {
		c.mutex.Lock()
		a, err := c.inbox.Take(), c.err
		c.mutex.Unlock()
		if a != nil {
			c.asked = c.asked && a.Parts == nil
			return a, nil
		}
		if err != nil {
			return nil, err
		}
		if c.onDemand && !c.asked {
			c.asked = true
			c.tell(requestStep.draft())
		}
		select {
		case <-c.changed:
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for the writer's next step: %w", ctx.Err())
		}
	}
}

// tell leaves a failure for listen to find and explain.
func (c *Client) tell(d draft) { _ = c.control.send(d.number("WSR_Stream", c.stream)) }

// Release implements hub.Upstream.
func (c *Client) Release(step, _ int) error {
	c.tell(release.draft().number("Timestep", step))
	return nil
}

func (c *Client) connection(ctx context.Context, writer int) (*conn, error) {
	c.dialling.Lock()
	defer c.dialling.Unlock()
	if conn := c.conns[writer]; conn != nil {
		return conn, nil
	}
	to, err := parseAddress(c.writers[writer].address)
	if err != nil {
		return nil, err
	}
	conn, err := dial(ctx, to, c.self, c.timeout)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), hub.Died(err, c.timeout))
	}
	c.conns[writer] = conn
	c.serve(conn, writer)
	return conn, nil
}

// Fetch implements hub.Upstream. Requests from many goroutines overlap on one connection.
func (c *Client) Fetch(ctx context.Context, a *hub.Announcement, writer, offset int, buffer []byte) ([]byte, error) {
	conn, err := c.connection(ctx, writer)
	if err != nil {
		return nil, err
	}
	w := &waiter{buffer, make(chan error, 1)}
	c.mutex.Lock()
	c.condition = c.condition%(1<<30) + 1
	condition, err := c.condition, c.lost
	c.waiting[condition] = w
	c.mutex.Unlock()
	defer c.update(func() { delete(c.waiting, condition) })
	if err != nil {
		return nil, err
	}
	request := readRequest.draft().number("Timestep", a.Step).number("Offset", offset).number("Length", len(buffer))
	request.number("WS_Stream", c.writers[writer].handle).number("RS_Stream", c.handle)
	if err := conn.send(request.number("RequestingRank", c.rank).number("NotifyCondition", condition)); err != nil {
		return nil, hub.Died(err, c.timeout)
	}
	select {
	case err := <-w.done:
		return buffer, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Peer implements hub.Upstream.
func (c *Client) Peer() hub.Peer { return c.peer }

// Close implements hub.Upstream.
func (c *Client) Close(bool) error {
	if c.active {
		c.tell(readerClose.draft())
	}
	if c.control != nil {
		c.control.hangUp()
	}
	c.group.Close(0)
	return nil
}
