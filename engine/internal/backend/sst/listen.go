package sst

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/sst/evpath"
	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/engine/internal/backend/sst/native"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/internal/system/shm"
)

// station is what one writer rank has open to readers.
type station struct {
	settings hub.Settings
	store    hub.Store
	native   *native.Server
	adios2   *evpath.Server // nil in a secure stream
	rank0    native.Contact
	// columnMajor is rank 0's order of axes, in which all ranks describe their blocks.
	columnMajor bool

	// On rank 0:
	hub     *hub.Hub
	posting *store.Posting
}

// open has all ranks listen, and rank 0 put up the contact file and wait for the first readers.
func (s *station) open(ctx context.Context, request backend.Request) error {
	s.settings = settingsOf(request)
	s.columnMajor = request.ColumnMajor
	terms, err := request.Team.Round(ctx, collective.Report{Call: "Open"}, s.makeTerms)
	if err != nil {
		return err
	}
	r := wire.NewReader(terms)
	s.columnMajor = r.Bool()
	handle := r.Int()
	credentials := native.DecodeCredentials(r)

	report := collective.Report{Call: "Open"}
	report.Data, report.Err = s.listen(request, handle, credentials)
	if report.Err == nil && request.Team.Rank() > 0 {
		s.start(native.Welcome{}, nil)
	}
	rank0, err := request.Team.Round(ctx, report, func(addresses [][]byte) ([]byte, error) {
		if err := s.announce(request, credentials, addresses); err != nil {
			return nil, err
		}
		return addresses[0], s.awaitReaders(ctx, request)
	})
	s.rank0 = credentials.Contact(native.DecodeEndpoint(wire.NewReader(rank0)))
	return err
}

// makeTerms returns what rank 0 settles for all: the order of axes, and what admits a reader by each protocol.
func (s *station) makeTerms([][]byte) ([]byte, error) {
	credentials, err := native.NewCredentials(s.settings)
	var w wire.Writer
	w.Bool(s.columnMajor)
	w.Int(evpath.NewHandle())
	credentials.Encode(&w)
	return w, err
}

// listen returns the rank's addresses.
func (s *station) listen(request backend.Request, handle int, credentials native.Credentials) ([]byte, error) {
	ip, err := chooseAddress(cmp.Or(s.settings.Interfaces.Chosen(), os.Getenv("ADIOS2_IP"), os.Getenv("ADIOS2_INTERFACE")))
	if err != nil {
		return nil, err
	}
	s.store.Shared = shm.Available && !s.settings.NoSharedMemory
	s.native, err = native.Listen(ip, credentials, &s.store, s.settings.PeerTimeout)
	if err != nil {
		return nil, err
	}
	var w wire.Writer
	s.native.Endpoint.Encode(&w)
	if credentials.Secure() {
		return w, nil
	}
	s.adios2, err = evpath.Listen(ip, handle, &s.store, request.Settings)
	if err != nil {
		return nil, err
	}
	w.String(s.adios2.Address())
	return w, nil
}

func (s *station) start(welcome native.Welcome, adios2Addresses []string) {
	s.native.Start(s.hub, welcome)
	if s.adios2 != nil {
		s.adios2.Start(s.hub, adios2Addresses)
	}
}

// announce starts rank 0, given the addresses of all ranks, and puts up the contact file.
func (s *station) announce(request backend.Request, credentials native.Credentials, addresses [][]byte) error {
	welcome := native.Welcome{ColumnMajor: request.ColumnMajor, OnDemand: s.settings.Distribution == hub.OnDemand}
	var adios2Addresses []string
	for _, encoded := range addresses {
		r := wire.NewReader(encoded)
		welcome.Endpoints = append(welcome.Endpoints, native.DecodeEndpoint(r))
		adios2Addresses = append(adios2Addresses, r.Text())
	}
	s.hub = hub.New(request.Settings)
	s.start(welcome, adios2Addresses)

	c := contact{adios2: evpath.ClosedContactLine(), native: new(credentials.Contact(s.native.Endpoint))}
	if s.adios2 != nil {
		c.adios2 = s.adios2.ContactLine()
	}
	path, err := contactPath(request)
	if err == nil {
		s.posting, err = c.post(path)
	}
	return err
}

func (s *station) awaitReaders(ctx context.Context, request backend.Request) error {
	if request.OpenTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, request.OpenTimeout)
		defer cancel()
	}
	return s.hub.AwaitReaders(ctx, s.settings.Readers)
}

func (s *station) close() error {
	err := s.posting.Remove()
	if s.native != nil {
		s.native.Close()
	}
	if s.adios2 != nil {
		s.adios2.Close()
	}
	return errors.Join(err, s.store.Close())
}
