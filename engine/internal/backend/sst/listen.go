package sst

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/sst/evpath"
	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/engine/internal/backend/sst/native"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/internal/system/shm"
)

// station is what one writer rank has open to readers.
type station struct {
	store  hub.Store
	native *native.Server
	stock  *evpath.Server // nil in a secure stream

	// first is where rank 0 listens.
	first native.Contact

	// On rank 0:
	hub     *hub.Hub
	posting *posting
}

// open has all ranks listen, and rank 0 put up the contact file and wait for the first readers.
func (s *station) open(ctx context.Context, request backend.Request) error {
	ranks := request.Team
	reply, err := ranks.Round(ctx, collective.Report{Call: "Open"}, func([][]byte) ([]byte, error) {
		c, err := native.NewCredentials(settingsOf(request).Secure)
		var w wire.Writer
		w.Int(evpath.NewHandle())
		w.String(c.Secret)
		w.Bytes(c.Certificate)
		w.Bytes(c.Key)
		return w, err
	})
	if err != nil {
		return err
	}
	r := wire.NewReader(reply)
	handle, credentials := r.Int(), native.Credentials{Secret: r.Text(), Certificate: r.Bytes(), Key: r.Bytes()}
	report := collective.Report{Call: "Open"}
	if report.Data, report.Err = s.listen(&request.Settings, handle, credentials); report.Err == nil && ranks.Rank() > 0 {
		s.start(native.Welcome{}, nil)
	}
	reply, err = ranks.Round(ctx, report, func(addresses [][]byte) ([]byte, error) {
		first := addresses[0]
		if err := s.announce(request, credentials, addresses); err != nil {
			return nil, err
		}
		if request.OpenTimeout > 0 {
			limited, cancel := context.WithTimeout(ctx, request.OpenTimeout)
			defer cancel()
			return first, s.hub.AwaitReaders(limited, settingsOf(request).Readers)
		}
		return first, s.hub.AwaitReaders(ctx, settingsOf(request).Readers)
	})
	if err != nil {
		return err
	}
	s.first = native.Contact{
		Endpoint: native.DecodeEndpoint(wire.NewReader(reply)),
		Secret:   credentials.Secret,
	}
	if credentials.Secure() {
		s.first.Certificate = credentials.Certificate
	}
	return nil
}

// listen returns the rank's addresses.
func (s *station) listen(settings *backend.Settings, handle int, credentials native.Credentials) (w wire.Writer, err error) {
	ip, err := chooseAddress(cmp.Or(hub.Own.In(*settings).Interfaces.Chosen(), os.Getenv("ADIOS2_IP"), os.Getenv("ADIOS2_INTERFACE")))
	if err != nil {
		return nil, err
	}
	s.store.Shared = shm.Available && !hub.Own.In(*settings).NoSharedMemory
	if s.native, err = native.Listen(ip, credentials, &s.store, hub.Own.In(*settings).PeerTimeout); err != nil {
		return nil, err
	}
	if s.native.Endpoint.Encode(&w); credentials.Secure() {
		return w, nil
	}
	if s.stock, err = evpath.Listen(ip, handle, &s.store, *settings); err == nil {
		w.String(s.stock.Address())
	}
	return w, err
}

func (s *station) start(welcome native.Welcome, stockAddresses []string) {
	if s.native.Start(s.hub, welcome); s.stock != nil {
		s.stock.Start(s.hub, stockAddresses)
	}
}

func (s *station) announce(request backend.Request, credentials native.Credentials, addresses [][]byte) error {
	welcome := native.Welcome{ColumnMajor: request.ColumnMajor, OnDemand: settingsOf(request).Distribution == hub.OnDemand}
	var stockAddresses []string
	for _, encoded := range addresses {
		r := wire.NewReader(encoded)
		welcome.Endpoints, stockAddresses = append(welcome.Endpoints, native.DecodeEndpoint(r)), append(stockAddresses, r.Text())
	}
	s.hub = hub.New(request.Settings)
	s.start(welcome, stockAddresses)
	c := contact{evpath.ClosedContactLine(), &native.Contact{Endpoint: s.native.Endpoint, Secret: credentials.Secret, Certificate: credentials.Certificate}}
	if s.stock != nil {
		c.stock = s.stock.ContactLine()
	}
	path, err := filepath.Abs(request.Path + contactSuffix)
	if err == nil {
		s.posting, err = post(path, &c)
	}
	return err
}

func (s *station) close() error {
	err := s.posting.remove()
	if s.native != nil {
		s.native.Close()
	}
	if s.stock != nil {
		s.stock.Close()
	}
	return errors.Join(err, s.store.Close())
}
