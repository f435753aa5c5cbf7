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
	"github.com/paso/paso/internal/system/forks"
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
	tcp, address, err := serve.Listen(ip)
	if err != nil {
		return nil, err
	}
	s := &Server{credentials: credentials, timeout: timeout, store: store, listeners: []net.Listener{tcp}}
	s.Endpoint.Address = address
	if credentials.Secure() {
		s.listeners[0] = tls.NewListener(tcp, credentials.serverTLS())
	}
	if store.Shared {
		s.Endpoint.Socket = socketPrefix + rand.Text()
		local, err := net.Listen("unix", s.Endpoint.Socket)
		if err != nil {
			return nil, errors.Join(err, tcp.Close())
		}
		forks.Exclude(local)
		s.listeners = append(s.listeners, local)
	}
	return s, nil
}

// Start serves data and, given a hub, lets readers join.
func (s *Server) Start(h *hub.Hub, welcome Welcome) {
	s.hub = h
	s.welcome = welcome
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
	if isLocal && !shm.SameUser(local) {
		return
	}
	_ = conn.SetDeadline(time.Now().Add(min(helloTime, s.timeout))) // it fails only on a closed connection
	r, err := expect(conn, hello, maxRequest)
	if err != nil {
		return
	}
	_ = conn.SetDeadline(time.Time{})
	serve.WatchHost(conn.Conn, s.timeout)
	theirVersion := r.Int()
	secret := r.Bytes()
	reader := r.Int()
	takesChanges := r.More() && r.Bool()
	switch {
	case subtle.ConstantTimeCompare(secret, []byte(s.credentials.Secret)) != 1:
		err = errors.New("the secret is wrong: the contact file is from another run")
	case theirVersion != version:
		err = fmt.Errorf("the writer speaks version %d of paso's protocol, and the reader %d", version, theirVersion)
	case reader == 0 && s.hub == nil:
		err = errors.New("readers join at rank 0")
	case reader == 0:
		s.admit(conn)
		err = s.serveControl(conn, local, takesChanges)
	default:
		s.admit(conn)
		s.serveData(conn, local, reader)
	}
	if err != nil {
		if isLocal {
			_ = shm.Send(local, nil)
		}
		_, _ = conn.Write(goodbyeFrame(err))
	}
}

func (s *Server) admit(conn *serve.Conn) {
	conn.Admit()
	if _, isLocal := conn.Conn.(*net.UnixConn); !isLocal {
		s.store.ExpectChecksums()
	}
}

// serveData answers requests for data, one after the other.
func (s *Server) serveData(conn *serve.Conn, local *net.UnixConn, reader int) {
	in := bufio.NewReaderSize(conn, 256)
	for {
		k, body, err := readFrame(in, maxRequest)
		switch {
		case err != nil:
		case k == drain && s.hub != nil:
			s.holdUntilDrained(conn)
		case k == lease && local != nil:
			s.grantLease(local, wire.NewReader(body).Int())
		case k == fetch:
			err = s.answerFetch(conn.Conn, local, reader, wire.NewReader(body))
		}
		if err != nil || k != fetch {
			return
		}
	}
}

func (s *Server) answerFetch(conn net.Conn, local *net.UnixConn, reader int, r *wire.Reader) error {
	step := r.Int()
	runs, ok := decodeRuns(r)
	if !ok {
		return unexpected(fetch)
	}
	var segment *shm.Segment
	var crc uint32
	data, buffer, err := s.store.Lend(reader, step, runs.Src, runs.Span(), runs.Size())
	if err == nil {
		defer s.store.Return(buffer)
		segment = buffer.Segment()
		if len(runs.Axes) > 0 {
			scratch := backend.NewScratch()
			defer scratch.Free()
			runs.Src = 0
			runs.Do(scratch[:], data)
			data = scratch[:runs.Size()]
			crc = kernel.CRC(0, data)
		} else {
			crc = buffer.Checksum(runs.Src, len(data))
		}
	}
	if local != nil {
		if err := shm.Send(local, segment); err != nil {
			return err
		}
	}
	w := newFrame(make([]byte, 0, 32), fetched)
	w.Error(err)
	w.Int(int(crc))
	head := finishFrame(w, 0)
	if tcp, ok := conn.(*net.TCPConn); ok && segment != nil && len(runs.Axes) == 0 && len(data) >= minUncopied {
		// The pages stay as they are until the reader has them, as it releases the step only after that.
		return segment.SendRange(tcp, head, runs.Src, len(data))
	}
	_, err = (&net.Buffers{head, data}).WriteTo(conn)
	return err
}

// minUncopied is the least data that pays for a system call of its own.
const minUncopied = 64 << 10

// decodeRuns returns a copy to packed bytes, if neither those nor the source's span exceed a scratch buffer.
func decodeRuns(r *wire.Reader) (strided.Copy, bool) {
	fits := func(n int) bool { return 0 <= n && n <= len(backend.Scratch{}) }
	runs := strided.Copy{Src: r.Int(), Run: r.Int()}
	if !fits(runs.Run) {
		return runs, false
	}
	for r.More() {
		axis := strided.Axis{Count: r.Int(), Src: r.Int(), Dst: runs.Size()}
		runs.Axes = append(runs.Axes, axis)
		if !fits(axis.Count) || !fits(axis.Src) || !fits(runs.Size()) || runs.Size() == 0 {
			return runs, false
		}
	}
	return runs, r.Err() == nil && runs.Span() <= len(backend.Scratch{})
}
