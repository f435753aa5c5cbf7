package evpath

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/serve"
)

const (
	// maxRequest is the most that is asked for at once.
	maxRequest = len(backend.Scratch{})
	maxReply   = maxRequest + 1024
)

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
	control         *conn
	stream          int // the writer's handle for this reader
	minStep         int // the least number that the next step can have
	onDemand, asked bool
	activated       time.Time
	heard           chan struct{}   // closed once the writer has spoken since, or is gone
	abandonedJoin   <-chan struct{} // set if Register gave up, and closed when its exchange is over
	others          map[*conn]int   // the handles of the further ranks that activateAll spoke to

	mutex     sync.Mutex
	conns     map[int]*conn // by writer rank
	waiting   map[int]*waiter
	condition int // the number of the latest request for data
	changed   serve.Signal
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
	c.changed.Notify()
}

// serve listens to a connection that this rank has dialled. Its loss is the writer's death.
func (c *Client) serve(conn *conn, writer int, plane plane) {
	c.group.Go(conn.raw, func(dialled *serve.Conn) {
		dialled.Admit()
		heard := func() {}
		if plane == controlPlane {
			heard = sync.OnceFunc(func() { close(c.heard) })
		}
		defer heard()
		err := c.listen(conn, plane, heard)
		c.lose(fmt.Errorf("rank %d: %w", writer, hub.Died(err, c.timeout)), plane)
	})
}

// plane is what a connection carries.
type plane int

const (
	dataPlane    plane = iota
	controlPlane       // steps, and the data of rank 0
)

// lose fails all requests for data, and for the control connection the stream too.
func (c *Client) lose(err error, plane plane) {
	c.update(func() {
		c.lost = cmp.Or(c.lost, err)
		if plane == controlPlane {
			c.err = cmp.Or(c.err, err)
		}
		for _, w := range c.waiting {
			w.done <- c.lost
		}
		clear(c.waiting)
	})
}

// listen returns why the connection ended. It calls recognised for each message that has this rank's handle.
func (c *Client) listen(conn *conn, plane plane, recognised func()) error {
	return conn.listen(func(m view) (err error) {
		switch {
		case plane == controlPlane && m.is(response):
			return nil // a paso writer offers each release's form, until it hears from the reader
		case m.number("RS_Stream") != c.handle:
			return errStranger
		}
		recognised()
		switch {
		case m.is(readReply):
			condition := m.number("NotifyCondition")
			data := m.data("Data", "DataLength")
			if m.err == nil {
				c.deliver(condition, data)
			}
		case plane == controlPlane && m.is(timestep):
			err = c.takeAnnouncement(m)
		case plane == controlPlane && m.is(writerClose):
			c.update(func() { c.err = errs.ErrEndOfStream })
		}
		return cmp.Or(err, m.err)
	})
}

func (c *Client) takeAnnouncement(m view) (err error) {
	a, size := decodeStep(m, len(c.writers))
	switch {
	case m.err != nil:
		return m.err
	case a.Parts == nil: // the notice of a discarded step can overtake older ones
	case a.Step < c.minStep:
		return errs.Damaged("step %d came when %d or a later one was due", a.Step, c.minStep)
	default:
		c.minStep = a.Step + 1
	}
	c.update(func() { err = c.inbox.Add(a, size) })
	return err
}

func (c *Client) deliver(condition int, data []byte) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if w := c.waiting[condition]; w != nil {
		delete(c.waiting, condition)
		copy(w.buffer, data)
		if len(data) != len(w.buffer) {
			w.done <- errs.Damaged("the writer sent %d bytes for %d", len(data), len(w.buffer))
		} else {
			w.done <- nil
		}
	}
}

// hasEnded reports whether the writer will announce no more.
func (c *Client) hasEnded() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.err != nil
}

// Pending implements hub.Upstream.
func (c *Client) Pending() bool {
	c.control.intake.Poll()
	return c.hasStep()
}

func (c *Client) hasStep() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.inbox.HasStep()
}

// Next implements hub.Upstream.
func (c *Client) Next(ctx context.Context) (*hub.Announcement, error) {
	for {
		c.mutex.Lock()
		a := c.inbox.Take()
		err := c.err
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
		if err := c.awaitChange(ctx); err != nil {
			return nil, fmt.Errorf("waiting for the writer's next step: %w", err)
		}
	}
}

func (c *Client) awaitChange(ctx context.Context) error {
	intake := c.control.intake
	hasNews := func() bool { return c.hasStep() || c.hasEnded() }
	if intake.IsWorthPolling() && hub.Spin(hasNews, intake) {
		return nil
	}
	intake.SetAsleep(true)
	defer intake.SetAsleep(false)
	select {
	case <-c.changed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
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
		return nil, hub.FetchFailed(ctx, err, c.timeout)
	}
	c.conns[writer] = conn
	c.serve(conn, writer, dataPlane)
	return conn, nil
}

// Fetch implements hub.Upstream. Requests from many goroutines overlap on one connection.
func (c *Client) Fetch(ctx context.Context, a *hub.Announcement, writer, offset int, buffer []byte) ([]byte, error) {
	conn, err := c.connection(ctx, writer)
	for at := 0; err == nil && at < len(buffer); at += maxRequest {
		err = c.request(ctx, conn, a.Step, writer, offset+at, buffer[at:min(at+maxRequest, len(buffer))])
	}
	return buffer, err
}

func (c *Client) request(ctx context.Context, conn *conn, step, writer, offset int, buffer []byte) error {
	w := &waiter{buffer: buffer, done: make(chan error, 1)}
	c.mutex.Lock()
	c.condition = c.condition%(1<<30) + 1
	condition := c.condition
	err := c.lost
	c.waiting[condition] = w
	isAlone := len(c.waiting) == 1
	c.mutex.Unlock()
	defer c.forget(condition)
	if err != nil {
		return err
	}
	request := readRequest.draft().number("Timestep", step).number("Offset", offset).number("Length", len(buffer))
	request.number("WS_Stream", c.writers[writer].handle).number("RS_Stream", c.handle)
	request.number("RequestingRank", c.rank).number("NotifyCondition", condition)
	if err := conn.send(request); err != nil {
		return hub.Died(err, c.timeout)
	}
	isAnswered := func() bool { return len(w.done) > 0 }
	if isAlone && len(buffer) <= smallTail && conn.intake.IsWorthPolling() && hub.Spin(isAnswered, conn.intake) {
		return <-w.done
	}
	conn.intake.SetAsleep(true)
	defer conn.intake.SetAsleep(false)
	select {
	case err := <-w.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// forget makes sure that nothing writes to the buffer of a request any more.
func (c *Client) forget(condition int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	delete(c.waiting, condition)
}

// Peer implements hub.Upstream.
func (c *Client) Peer() hub.Peer { return c.peer }

// Close implements hub.Upstream. A reader that gave up in Register stays connected
// in the background, until the writer has answered or ended.
func (c *Client) Close(hub.Parting) error {
	if c.abandonedJoin == nil {
		c.leave()
		return nil
	}
	go func() {
		<-c.abandonedJoin
		c.leave()
	}()
	return nil
}

func (c *Client) leave() {
	if !c.activated.IsZero() {
		c.awaitSafeToLeave()
		c.tell(readerClose.draft())
		for conn, stream := range c.others {
			_ = conn.send(readerClose.draft().number("WSR_Stream", stream)) // hanging up says the same
		}
		if !c.hasEnded() {
			time.Sleep(closeTime) // ADIOS2 can crash if the connection closes while it sends a step
		}
	}
	if c.control != nil {
		c.control.hangUp()
	}
	c.group.Close(0)
}
