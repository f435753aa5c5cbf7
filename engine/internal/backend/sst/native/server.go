package native

import (
	"bufio"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/internal/machine/kernel"
	"github.com/paso/paso/internal/machine/strided"
	"github.com/paso/paso/internal/system/serve"
	"github.com/paso/paso/internal/system/shm"
)

// Server is one writer rank's end.
type Server struct {
	Endpoint Endpoint

	credentials Credentials
	timeout     time.Duration
	store       *hub.Store
	hub         *hub.Hub // nil but on rank 0
	welcome     Welcome
	listeners   []net.Listener
	group       serve.Group
}

// Listen opens the rank's sockets. Nothing is accepted before Start.
func Listen(ip netip.Addr, credentials Credentials, store *hub.Store, timeout time.Duration) (*Server, error) {
	tcp, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.AddrPortFrom(ip, 0)))
	if err != nil {
		return nil, err
	}
	s := &Server{credentials: credentials, timeout: timeout, store: store, listeners: []net.Listener{tcp}}
	s.Endpoint.Address = netip.AddrPortFrom(ip, tcp.Addr().(*net.TCPAddr).AddrPort().Port())
	if credentials.Secure() {
		s.listeners[0] = tls.NewListener(tcp, credentials.serverTLS())
	}
	if store.Shared {
		s.Endpoint.Socket = socketPrefix + rand.Text()
		local, err := net.Listen("unix", s.Endpoint.Socket)
		if err != nil {
			return nil, errors.Join(err, tcp.Close())
		}
		s.listeners = append(s.listeners, local)
	}
	return s, nil
}

// Start serves data and, given a hub, lets readers join.
func (s *Server) Start(h *hub.Hub, welcome Welcome) {
	s.hub, s.welcome = h, welcome
	for _, l := range s.listeners {
		s.group.Accept(l, s.serve)
	}
	s.listeners = nil
}

// Close ends all connections, after a moment for readers to take the last messages.
func (s *Server) Close() {
	for _, l := range s.listeners {
		_ = l.Close() // it never accepted
	}
	s.group.Close(time.Second)
}

// helloTime is how long a new connection has to say who it is.
const helloTime = 5 * time.Second

// serve returns when the connection is of no more use. What went wrong with it concerns nobody else.
func (s *Server) serve(conn *serve.Conn) {
	local, isLocal := conn.Conn.(*net.UnixConn)
	if isLocal && !shm.SameUser(local) || conn.SetDeadline(time.Now().Add(min(helloTime, s.timeout))) != nil {
		return
	}
	r, err := expect(conn, hello, maxRequest)
	if err != nil {
		return
	}
	if conn.SetDeadline(time.Time{}) != nil {
		return
	}
	serve.WatchHost(conn.Conn, s.timeout)
	theirs, secret, reader := r.Int(), r.Bytes(), r.Int()
	switch {
	case subtle.ConstantTimeCompare(secret, []byte(s.credentials.Secret)) != 1:
		err = errors.New("the secret is wrong: the contact file is from another run")
	case theirs != version:
		err = fmt.Errorf("the writer speaks version %d of paso's protocol, and the reader %d", version, theirs)
	case reader == 0 && s.hub == nil:
		err = errors.New("readers join at rank 0")
	case reader == 0:
		conn.Admit()
		err = s.control(conn, local)
	default:
		conn.Admit()
		s.data(conn, local, reader)
	}
	if err != nil {
		if isLocal {
			_ = shm.Send(local, nil)
		}
		_, _ = conn.Write(goodbyeFrame(err))
	}
}

// data answers requests for data, one after the other.
func (s *Server) data(conn *serve.Conn, local *net.UnixConn, reader int) {
	in := bufio.NewReaderSize(conn, 256)
	for {
		k, body, err := readFrame(in, maxRequest)
		if k == drain && s.hub != nil {
			s.holdUntilDrained(conn)
		}
		if k == lease && local != nil {
			s.lease(local, wire.NewReader(body).Int())
		}
		if err != nil || k != fetch || s.lend(conn.Conn, local, reader, wire.NewReader(body)) != nil {
			return
		}
	}
}

func (s *Server) lend(conn net.Conn, local *net.UnixConn, reader int, r *wire.Reader) error {
	step := r.Int()
	runs, ok := decodeRuns(r)
	if !ok {
		return unexpected(fetch)
	}
	var segment *shm.Segment
	data, buffer, err := s.store.Lend(reader, step, runs.Src, runs.Span(), runs.Size())
	if err == nil {
		defer s.store.Return(buffer)
		if segment = buffer.Shared(); len(runs.Axes) > 0 {
			scratch := backend.NewScratch()
			defer scratch.Free()
			runs.Src = 0
			runs.Do(scratch[:], data)
			data = scratch[:runs.Size()]
		}
	}
	if local != nil {
		if err := shm.Send(local, segment); err != nil {
			return err
		}
	}
	w := newFrame(make([]byte, 0, 32), fetched)
	w.Error(err)
	w.Int(int(kernel.CRC(0, data)))
	_, err = (&net.Buffers{seal(w, 0), data}).WriteTo(conn)
	return err
}

// decodeRuns returns a copy to packed bytes, if neither those nor the source's span exceed a scratch buffer.
func decodeRuns(r *wire.Reader) (runs strided.Copy, ok bool) {
	const limit = len(backend.Scratch{})
	runs = strided.Copy{Src: r.Int(), Run: r.Int()}
	for ok = 0 <= runs.Run && runs.Run <= limit; ok && r.More(); {
		axis := strided.Axis{Count: r.Int(), Src: r.Int(), Dst: runs.Size()}
		runs.Axes = append(runs.Axes, axis)
		ok = 0 < axis.Count && axis.Count <= limit && 0 <= axis.Src && axis.Src <= limit && 0 < runs.Size() && runs.Size() <= limit
	}
	return runs, ok && r.Err() == nil && runs.Span() <= limit
}
