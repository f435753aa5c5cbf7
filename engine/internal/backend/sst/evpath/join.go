package evpath

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/internal/system/serve"
)

// NewClient returns a reader rank's end, which is not connected yet. A writer
// may dial it to answer, so it listens.
func NewClient(ip netip.Addr, rank int, timeout time.Duration) (_ *Client, err error) {
	c := &Client{
		rank: rank, timeout: timeout, handle: NewHandle(),
		conns: map[int]*conn{}, waiting: map[int]*waiter{}, changed: make(chan struct{}, 1), heard: make(chan struct{}),
	}
	var listener net.Listener
	if listener, c.self, err = listen(ip); err != nil {
		return nil, err
	}
	c.group.Accept(listener, func(accepted *serve.Conn) {
		admit, isWriter := probation(accepted, timeout), false
		defer admit()
		conn := newConn(accepted.Conn, timeout, maxReply)
		if conn.greet(c.self) != nil {
			return
		}
		if err := c.listen(conn, false, func() { admit(); isWriter = true }); isWriter {
			c.lose(hub.Died(err, timeout), false) // no more answers will come from that rank
		}
	})
	return c, nil
}

// lookUpTime limits the search for a host that goes by its name.
const lookUpTime = 5 * time.Second

// LocalAddress returns the address by which this host reaches the writer of a contact line.
func LocalAddress(line string) (netip.Addr, error) {
	_, to, err := parseContactLine(line)
	if err != nil {
		return netip.Addr{}, err
	}
	probe, err := net.DialTimeout("udp4", to.String(), lookUpTime) // which sends the writer nothing
	if err != nil {
		return netip.Addr{}, err
	}
	return probe.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap(), probe.Close()
}

// Probe connects rank 0 to the writer of a contact line, and makes sure that it
// is there and can be read. Whatever can fail should do so before Register: a
// reader that goes away after that can hang ADIOS2.
func (c *Client) Probe(ctx context.Context, line string) error {
	handle, to, err := parseContactLine(line)
	if err != nil {
		return err
	}
	conn, err := dial(ctx, to, c.self, c.timeout)
	if err != nil {
		return err
	}
	m, err := ask(ctx, conn, planeQuery.draft().number("writer_ID", handle).number("writer_response_condition", 1), planeAnswer)
	if err == nil {
		if plane := m.text("writer_data_plane"); m.err != nil {
			err = m.err
		} else if plane != tcpPlane {
			err = errs.Unsupported("the writer chose the data plane %.40q, and paso speaks TCP: set DataTransport=WAN on the writer", plane)
		}
	}
	if err != nil {
		conn.hangUp()
		return fmt.Errorf("asking %v for its data plane: %w", to, err)
	}
	c.control, c.stream = conn, handle
	return nil
}

func ask(ctx context.Context, conn *conn, question draft, answer *layout) (m view, err error) {
	stop := context.AfterFunc(ctx, conn.hangUp)
	for err = conn.send(question); err == nil; {
		if m, err = conn.receive(); err == nil && m.is(answer) {
			break
		}
	}
	switch {
	case !stop():
		return m, fmt.Errorf("it took the connection and did not answer: %w", ctx.Err())
	case err != nil:
		return m, hub.Died(err, conn.timeout)
	}
	return m, nil
}

// Register joins the stream with all ranks. ADIOS2 answers in its Open, or else in its next EndStep.
func (c *Client) Register(ctx context.Context, ranks *collective.Team) error {
	var mine wire.Writer
	mine.String(c.self.encode())
	mine.Int(c.handle)
	reply, err := ranks.Round(ctx, collective.Report{Call: "Open", Data: mine}, func(all [][]byte) ([]byte, error) { return c.register(ctx, all) })
	if err != nil {
		return err
	}
	r := wire.NewReader(reply)
	c.peer = hub.Peer{Path: hub.Stock, ColumnMajor: r.Bool()}
	for r.More() {
		c.writers = append(c.writers, writerRank{r.Text(), r.Int()})
	}
	if c.peer.Ranks = len(c.writers); c.control != nil {
		c.conns[0] = c.control
		c.serve(c.control, 0)
	}
	return nil
}

// register stops waiting when ctx ends, but lets the exchange go on: ADIOS2 crashes
// when it comes to answer a reader that has gone.
func (c *Client) register(ctx context.Context, ranks [][]byte) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var reply []byte
	var err error
	done, d := make(chan struct{}), draftRegistration(c.stream, ranks)
	go func() {
		defer close(done)
		reply, err = c.enrol(context.WithoutCancel(ctx), d)
	}()
	select {
	case <-done:
		return reply, err
	case <-ctx.Done():
		c.enrolled = done
		return nil, fmt.Errorf(waitingToJoin, ctx.Err())
	}
}

const waitingToJoin = "waiting for the writer to end a step and let this reader in: %w"

func draftRegistration(stream int, ranks [][]byte) draft {
	d := register.draft().number("writer_ID", stream).number("writer_response_condition", 2).number("ReaderCohortSize", len(ranks))
	control, data := d.list("CP_ReaderInfo", len(ranks)), d.list("DP_ReaderInfo", len(ranks))
	for i, rank := range ranks {
		r := wire.NewReader(rank)
		address, handle := r.Text(), r.Int()
		control[i].text("ContactInfo", address).number("reader_ID", handle)
		data[i].text("ContactString", address).number("reader_ID", handle)
	}
	return d
}

func (c *Client) enrol(ctx context.Context, registration draft) (reply wire.Writer, err error) {
	m, err := ask(ctx, c.control, registration, response)
	if err != nil {
		return nil, fmt.Errorf(waitingToJoin, err)
	}
	count := m.number("WriterCohortSize")
	settings, controls, planes := m.list("WriterConfigParams", 1), m.list("cp_WriterInfo", count), m.list("dp_WriterInfo", count)
	if len(settings) != 1 || count < 1 || len(controls) != count || len(planes) != count {
		return nil, errors.Join(m.err, errs.Damaged("the writer's answer lacks its ranks or settings"))
	}
	c.stream, c.onDemand = controls[0].number("WriterID"), settings[0].number("StepDistributionMode") == onDemand
	reply.Bool(settings[0].number("IsRowMajor") == 0)
	for i := range count {
		reply.String(controls[i].text("ContactInfo"))
		if reply.Int(planes[i].number("writer_ID")); len(reply) > 2*len(m.body) {
			return nil, errs.Damaged("the writer's addresses overlap")
		}
	}
	err, c.activated = c.control.send(activate.draft().number("WSR_Stream", c.stream)), time.Now()
	refusal := refusalOf(settings[0])
	if settings[0].number("CPCommPattern") != 0 {
		c.activateAll(ctx, controls[1:])
	}
	if refusal != nil {
		c.settle() // before the other ranks learn of it, and leave
	}
	return reply, errors.Join(refusal, err, m.err)
}

func refusalOf(settings view) error {
	switch {
	case settings.number("MarshalMethod") != marshalBP5:
		return errs.Unsupported("paso reads streams of BP5: leave the writer's MarshalMethod unset")
	case settings.number("CPCommPattern") != 0:
		return errs.Unsupported("paso speaks to the writer's rank 0: leave its CPCommPattern unset")
	}
	return nil
}

// activateAll is for a writer whose ranks each wait to hear from the reader. They
// would wait for ever for one that just went away.
func (c *Client) activateAll(ctx context.Context, ranks []view) {
	c.others = map[*conn]int{}
	for i, rank := range ranks {
		to, err := parseAddress(rank.text("ContactInfo"))
		if err != nil {
			return
		}
		conn, err := dial(ctx, to, c.self, c.timeout)
		if err != nil {
			return
		}
		c.serve(conn, i+1)
		c.others[conn] = rank.number("WriterID")
		_ = conn.send(activate.draft().number("WSR_Stream", c.others[conn])) // the reader fails either way
	}
	c.activated = time.Now()
}

// settleTime is how long ADIOS2 is given to finish its Open. It overlooks a reader
// that leaves before then, and waits for ever for it to release the steps.
const settleTime = time.Second

// settle returns when it is safe to leave.
func (c *Client) settle() {
	select {
	case <-time.After(time.Until(c.activated.Add(settleTime))):
	case <-c.heard:
	}
}
