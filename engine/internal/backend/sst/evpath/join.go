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
func NewClient(ip netip.Addr, rank int, timeout time.Duration) (*Client, error) {
	listener, self, err := listen(ip)
	if err != nil {
		return nil, err
	}
	c := &Client{
		self:    self,
		rank:    rank,
		timeout: timeout,
		handle:  NewHandle(),
		conns:   map[int]*conn{},
		waiting: map[int]*waiter{},
		changed: serve.NewSignal(),
		heard:   make(chan struct{}),
	}
	c.group.Accept(listener, c.serveAccepted)
	return c, nil
}

// serveAccepted listens to a connection that a rank of the writer, or a stranger, has dialled.
func (c *Client) serveAccepted(accepted *serve.Conn) {
	admit := startProbation(accepted, c.timeout)
	defer admit()
	conn := newConn(accepted.Conn, c.timeout, maxReply)
	if conn.greet(c.self) != nil {
		return
	}
	isWriter := false
	err := c.listen(conn, dataPlane, func() {
		admit()
		isWriter = true
	})
	if isWriter {
		c.lose(hub.Died(err, c.timeout), dataPlane) // no more answers will come from that rank
	}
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
	if err := checkDataPlane(ctx, conn, handle); err != nil {
		conn.hangUp()
		return fmt.Errorf("asking %v for its data plane: %w", to, err)
	}
	c.control = conn
	c.stream = handle
	return nil
}

func checkDataPlane(ctx context.Context, conn *conn, handle int) error {
	question := planeQuery.draft().number("writer_ID", handle).number("writer_response_condition", 1)
	m, err := ask(ctx, conn, question, planeAnswer)
	if err != nil {
		return err
	}
	name := m.text("writer_data_plane")
	if m.err == nil && name != tcpPlane {
		return errs.Unsupported("the writer chose the data plane %.40q, and paso speaks TCP: set DataTransport=WAN on the writer", name)
	}
	return m.err
}

// ask sends a question, and passes over all messages but its answer.
func ask(ctx context.Context, conn *conn, question draft, answer *layout) (m view, err error) {
	stop := context.AfterFunc(ctx, conn.hangUp)
	err = conn.send(question)
	for err == nil {
		m, err = conn.receive()
		if err == nil && m.is(answer) {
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
	reply, err := ranks.Round(ctx, collective.Report{Call: "Open", Data: mine}, func(all [][]byte) ([]byte, error) {
		return c.register(ctx, all)
	})
	if err != nil {
		return err
	}
	r := wire.NewReader(reply)
	c.peer = hub.Peer{Path: hub.ADIOS2TCP, ColumnMajor: r.Bool()}
	for r.More() {
		c.writers = append(c.writers, writerRank{address: r.Text(), handle: r.Int()})
	}
	c.peer.Ranks = len(c.writers)
	if c.control != nil {
		c.conns[0] = c.control
		c.serve(c.control, 0, controlPlane)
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
	done := make(chan struct{})
	d := draftRegistration(c.stream, ranks)
	go func() {
		defer close(done)
		reply, err = c.join(context.WithoutCancel(ctx), d)
	}()
	select {
	case <-done:
		return reply, err
	case <-ctx.Done():
		c.abandonedJoin = done
		return nil, fmt.Errorf(waitingToJoin, ctx.Err())
	}
}

const waitingToJoin = "waiting for the writer to end a step and let this reader in: %w"

func draftRegistration(stream int, ranks [][]byte) draft {
	d := register.draft().number("writer_ID", stream).number("writer_response_condition", 2).number("ReaderCohortSize", len(ranks))
	control := d.list("CP_ReaderInfo", len(ranks))
	data := d.list("DP_ReaderInfo", len(ranks))
	for i, rank := range ranks {
		r := wire.NewReader(rank)
		address := r.Text()
		handle := r.Int()
		control[i].text("ContactInfo", address).number("reader_ID", handle)
		data[i].text("ContactString", address).number("reader_ID", handle)
	}
	return d
}

func (c *Client) join(ctx context.Context, registration draft) (reply wire.Writer, err error) {
	m, err := ask(ctx, c.control, registration, response)
	if err != nil {
		return nil, fmt.Errorf(waitingToJoin, err)
	}
	count := m.number("WriterCohortSize")
	settings := m.list("WriterConfigParams", 1)
	controls := m.list("cp_WriterInfo", count)
	planes := m.list("dp_WriterInfo", count)
	if len(settings) != 1 || count < 1 || len(controls) != count || len(planes) != count {
		return nil, errors.Join(m.err, errs.Damaged("the writer's answer lacks its ranks or settings"))
	}
	c.stream = controls[0].number("WriterID")
	c.onDemand = settings[0].number("StepDistributionMode") == onDemand
	reply.Bool(settings[0].number("IsRowMajor") == 0)
	for i := range count {
		reply.String(controls[i].text("ContactInfo"))
		reply.Int(planes[i].number("writer_ID"))
		if len(reply) > 2*len(m.body) {
			return nil, errs.Damaged("the writer's addresses overlap")
		}
	}
	err = c.control.send(activate.draft().number("WSR_Stream", c.stream))
	c.activated = time.Now()
	refusal := checkSettings(settings[0])
	if settings[0].number("CPCommPattern") != 0 {
		c.activateAll(ctx, controls[1:])
	}
	if refusal != nil {
		c.awaitSafeToLeave() // before the other ranks learn of it, and leave
	}
	return reply, errors.Join(refusal, err, m.err)
}

func checkSettings(settings view) error {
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
		c.serve(conn, i+1, dataPlane)
		c.others[conn] = rank.number("WriterID")
		_ = conn.send(activate.draft().number("WSR_Stream", c.others[conn])) // the reader fails either way
	}
	c.activated = time.Now()
}

// settleTime is how long ADIOS2 is given to finish its Open. It overlooks a reader
// that leaves before then, and waits for ever for it to release the steps.
const settleTime = time.Second

// awaitSafeToLeave returns when it is safe to leave.
func (c *Client) awaitSafeToLeave() {
	select {
	case <-time.After(time.Until(c.activated.Add(settleTime))):
	case <-c.heard:
	}
}
