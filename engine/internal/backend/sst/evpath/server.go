package evpath

import (
	"crypto/rand"
	"net"
	"net/netip"
	"time"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/internal/system/serve"
)

// Server is one writer rank's end, for readers that are ADIOS2. It never dials:
// it answers where it was asked.
type Server struct {
	self        address
	handle      int
	settings    hub.Settings
	columnMajor bool
	store       *hub.Store
	hub         *hub.Hub // nil but on rank 0
	ranks       []string // their addresses
	listener    net.Listener
	group       serve.Group
}

// NewHandle returns a number for a stream. A reader needs it to get in, and has it from the contact file.
func NewHandle() int {
	var b [8]byte
	_, _ = rand.Read(b[:]) // it never fails
	return int(le.Uint64(b[:])>>2 | 1<<61)
}

func listen(ip netip.Addr) (net.Listener, address, error) {
	listener, at, err := serve.Listen(ip)
	return listener, address{AddrPort: at, process: newProcessID()}, err
}

// Listen opens the rank's socket. Nothing is accepted before Start.
func Listen(ip netip.Addr, handle int, store *hub.Store, settings backend.Settings) (s *Server, err error) {
	s = &Server{handle: handle, settings: hub.Section.In(settings), columnMajor: settings.ColumnMajor, store: store}
	if s.listener, s.self, err = listen(ip); err != nil {
		return nil, err
	}
	return s, nil
}

// Address is what rank 0 needs to know of this rank.
func (s *Server) Address() string { return s.self.encode() }

// ContactLine is rank 0's line for the contact file.
func (s *Server) ContactLine() string { return contactLine(s.handle, s.self) }

// Start serves data and, given a hub and all ranks' addresses, lets readers join.
func (s *Server) Start(h *hub.Hub, ranks []string) {
	s.hub = h
	s.ranks = ranks
	s.group.Accept(s.listener, s.serve)
	s.listener = nil
}

// Close ends all connections, after a moment for readers to take the last messages.
func (s *Server) Close() {
	if s.listener != nil {
		_ = s.listener.Close() // it never accepted
	}
	s.group.Close(time.Second)
}

// readerOf returns the number of the reader that was given a handle, or 0.
func (s *Server) readerOf(handle int) int {
	if id := handle - s.handle; 0 < id && id <= hub.MaxReaderID {
		return id
	}
	return 0
}
