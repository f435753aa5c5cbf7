package native

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/internal/system/serve"
	"github.com/paso/paso/internal/system/shm"
)

// Client is the hub.Upstream of one reader rank.
type Client struct {
	*session // nil but on rank 0
	*fetcher
	path string
}

// Join opens the control connection. It is for rank 0, which gives the others its Welcome.
func Join(ctx context.Context, contact Contact, settings hub.Settings) (_ *Client, err error) {
	var local *net.UnixConn
	if !settings.NoSharedMemory {
		local = dialLocal(contact.Endpoint)
	}
	var conn net.Conn = local
	if local == nil {
		conn, err = contact.dialRemote(ctx, contact.Endpoint, settings.PeerTimeout)
		if err != nil {
			return nil, err
		}
	}
	stop := context.AfterFunc(ctx, func() { serve.HangUp(conn) })
	segment, greeting, err := greet(conn, local, &contact)
	if !stop() {
		err = fmt.Errorf("%v took the connection and did not answer: %w", contact.Address, ctx.Err())
	}
	if err != nil {
		if segment != nil {
			err = errors.Join(err, segment.Close())
		}
		serve.HangUp(conn)
		return nil, err
	}
	path := hub.TCP
	switch {
	case local != nil:
		path = hub.SharedMemory
	case contact.Secure():
		path = hub.TLS
	}
	session := newSession(conn, settings.PeerTimeout, ring{segment}, greeting)
	return &Client{session: session, fetcher: newFetcher(contact, greeting, settings), path: path}, nil
}

func greet(conn net.Conn, local *net.UnixConn, contact *Contact) (segment *shm.Segment, greeting Welcome, err error) {
	_, err = conn.Write(contact.helloFrame(0))
	if err == nil && local != nil {
		segment, err = shm.Receive(local, shm.ReadWrite)
	}
	if err != nil {
		return segment, greeting, err
	}
	r, err := expect(conn, welcome, maxWelcome)
	if err != nil {
		return segment, greeting, err
	}
	if local != nil && (segment == nil || len(segment.Bytes) != ringHead+ringBytes) {
		return segment, greeting, errors.New("the writer's shared memory did not arrive")
	}
	greeting, err = decodeWelcome(r)
	return segment, greeting, err
}

// Share appends what the reader's other ranks give to Accompany.
func (c *Client) Share(w *wire.Writer) {
	w.String(c.path)
	c.welcome.Encode(w)
}

// Accompany returns the client of a rank other than 0.
func Accompany(contact Contact, shared *wire.Reader, settings hub.Settings) (*Client, error) {
	path := shared.Text()
	greeting, err := decodeWelcome(shared)
	return &Client{fetcher: newFetcher(contact, greeting, settings), path: path}, err
}

// Peer implements hub.Upstream.
func (c *Client) Peer() hub.Peer {
	peer := hub.Peer{Ranks: len(c.welcome.Endpoints), ColumnMajor: c.welcome.ColumnMajor, Path: c.path, Shortcuts: c.fetcher}
	if c.path != hub.SharedMemory {
		peer.RequestSize = requestSize
	}
	return peer
}

// Close implements hub.Upstream.
func (c *Client) Close(parting hub.Parting) error {
	err := c.fetcher.close()
	if c.session != nil {
		err = errors.Join(err, c.session.close(parting))
	}
	return err
}
