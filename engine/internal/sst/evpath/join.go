package evpath

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/paso/paso/engine/internal/sst/hub"
	"github.com/paso/paso/engine/internal/team"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/internal/serve"
	"github.com/paso/paso/internal/wire"
)

// NewClient returns a reader rank's end, which is not connected yet. A writer
// may dial it to answer, so it listens.
func NewClient(ip netip.Addr, rank int, timeout time.Duration) (_ *Client, err error) {
	c := &Client{
		rank: rank, timeout: timeout, handle: NewHandle(),
		conns: map[int]*conn{}, waiting: map[int]*waiter{}, changed: make(chan struct{}, 1),
	}
	var listener net.Listener
	if listener, c.self, err = listen(ip); err != nil {
		return nil, err
	}
	c.group.Accept(listener, func(accepted *serve.Conn) {
		if conn := newConn(accepted.Conn, timeout, maxReply); conn.greet(c.self) == nil {
			_ = c.listen(conn, accepted, false) // the requests' own connections tell whether the writer lives
		}
	})
	return c, nil
}

// LocalAddress returns the address by which this host reaches the writer of a contact line.
func LocalAddress(line string) (netip.Addr, error) {
	_, to, err := parseContactLine(line)
	if err != nil {
		return netip.Addr{}, err
	}
	probe, err := net.DialUDP("udp4", nil, net.UDPAddrFromAddrPort(to.AddrPort)) // which sends nothing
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
		if plane := m.text("writer_data_plane"); plane != tcpPlane {
			err = errs.Unsupported("the writer chose the data plane %.40q, and paso speaks TCP: set DataTransport=WAN on the writer", plane)
		}
	}
	if err != nil {
		conn.hangUp()
		return fmt.Errorf("asking %v for its data plane: %w", to.AddrPort, err)
	}
	c.control, c.stream = conn, handle
	return nil
}

func ask(ctx context.Context, conn *conn, question draft, answer *layout) (m view, err error) {
	defer context.AfterFunc(ctx, conn.hangUp)()
	for err = conn.send(question); err == nil; {
		if m, err = conn.receive(true); err == nil && m.is(answer) {
			return m, nil
		}
	}
	if ctx.Err() != nil {
		return m, fmt.Errorf("it took the connection and did not answer: %w", ctx.Err())
	}
	return m, err
}

// Register joins the stream with all ranks. ADIOS2 answers in its Open, or else in its next EndStep.
func (c *Client) Register(ctx context.Context, ranks *team.Team) error {
	var mine wire.Writer
	mine.String(c.self.encode())
	mine.Int(c.handle)
	reply, err := ranks.Round(ctx, team.Report{Call: "Open", Data: mine}, func(all [][]byte) ([]byte, error) { return c.register(ctx, all) })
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

func (c *Client) register(ctx context.Context, ranks [][]byte) (reply wire.Writer, err error) {
	d := register.draft().number("writer_ID", c.stream).number("writer_response_condition", 2).number("ReaderCohortSize", len(ranks))
	control, data := d.list("CP_ReaderInfo", len(ranks)), d.list("DP_ReaderInfo", len(ranks))
	for i, rank := range ranks {
		r := wire.NewReader(rank)
		address, handle := r.Text(), r.Int()
		control[i].text("ContactInfo", address).number("reader_ID", handle)
		data[i].text("ContactString", address).number("reader_ID", handle)
	}
	m, err := ask(ctx, c.control, d, response)
	if err != nil {
		return nil, fmt.Errorf("waiting for the writer to end a step and let this reader in: %w", err)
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
	err, c.active = c.control.send(activate.draft().number("WSR_Stream", c.stream)), true
	switch {
	case settings[0].number("MarshalMethod") != marshalBP5:
		err = errs.Unsupported("paso reads streams of BP5: leave the writer's MarshalMethod unset")
	case settings[0].number("CPCommPattern") != 0:
		err = errs.Unsupported("paso speaks to the writer's rank 0: leave its CPCommPattern unset")
	}
	return reply, errors.Join(err, m.err)
}
