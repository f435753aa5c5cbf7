package native

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/paso/paso/engine/internal/backend/sst/hub"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/internal/system/forks"
	"github.com/paso/paso/internal/system/serve"
	"github.com/paso/paso/internal/system/shm"
)

// Endpoint is where one rank of a writer listens.
type Endpoint struct {
	Address netip.AddrPort `json:"address"`
	// Socket is the name of an abstract Unix socket, or empty.
	Socket string `json:"socket,omitempty"`
}

const socketPrefix = "@paso-"

// Contact is what a reader needs to get in. It goes into the contact file.
type Contact struct {
	Endpoint
	// Secret also tells this run from an earlier one on the same port.
	Secret string `json:"secret"`
	// Certificate is the only one that the writer may show. With it, TCP connections use TLS.
	Certificate []byte `json:"certificate,omitempty"`
}

// Welcome is what a reader learns when it joins.
type Welcome struct {
	Reader      int
	Endpoints   []Endpoint
	ColumnMajor bool
	OnDemand    bool
}

// Credentials are those of all ranks of a writer.
type Credentials struct {
	Secret           string
	Certificate, Key []byte
}

// NewCredentials makes a secret and, for a secure stream, a certificate for this run alone.
func NewCredentials(settings hub.Settings) (c Credentials, err error) {
	c.Secret = rand.Text()
	if !settings.Secure {
		return c, nil
	}
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return c, err
	}
	c.Key = private
	c.Certificate, err = x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
	return c, err
}

// Encode appends the credentials, for the writer's other ranks.
func (c *Credentials) Encode(w *wire.Writer) {
	w.String(c.Secret)
	w.Bytes(c.Certificate)
	w.Bytes(c.Key)
}

// DecodeCredentials reads what Encode wrote.
func DecodeCredentials(r *wire.Reader) Credentials {
	return Credentials{Secret: r.Text(), Certificate: r.Bytes(), Key: r.Bytes()}
}

// Contact returns what lets a reader in at an endpoint.
func (c *Credentials) Contact(at Endpoint) Contact {
	return Contact{Endpoint: at, Secret: c.Secret, Certificate: c.Certificate}
}

// Secure reports whether TCP connections use TLS.
func (c *Credentials) Secure() bool { return len(c.Certificate) > 0 }

// Secure reports whether TCP connections use TLS.
func (c *Contact) Secure() bool { return len(c.Certificate) > 0 }

func (c *Credentials) serverTLS() *tls.Config {
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		SessionTicketsDisabled: true,
		Certificates:           []tls.Certificate{{Certificate: [][]byte{c.Certificate}, PrivateKey: ed25519.PrivateKey(c.Key)}},
	}
}

func (c *Contact) clientTLS() *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS13,
		// No authority is involved: the certificate must be the very one in the contact file.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || !bytes.Equal(state.PeerCertificates[0].Raw, c.Certificate) {
				return errors.New("the writer's certificate is not the one in the contact file")
			}
			return nil
		},
	}
}

// dialLocal connects to a rank on this host. It returns nil if the rank is elsewhere.
func dialLocal(to Endpoint) *net.UnixConn {
	if !shm.Available || !strings.HasPrefix(to.Socket, socketPrefix) {
		return nil
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: to.Socket, Net: "unix"})
	if err != nil {
		return nil
	}
	forks.Exclude(conn)
	if !shm.SameUser(conn) {
		_ = conn.Close() // nothing was sent
		return nil
	}
	return conn
}

// dialRemote connects to a rank by TCP. Its address is a number, so no name is looked up.
func (c *Contact) dialRemote(ctx context.Context, to Endpoint, timeout time.Duration) (net.Conn, error) {
	if ip := to.Address.Addr(); !ip.IsValid() || ip.IsUnspecified() || ip.IsMulticast() {
		return nil, fmt.Errorf("the writer's address %q is not that of a host", to.Address)
	}
	conn, err := serve.Dial(ctx, to.Address.String(), timeout)
	if err != nil {
		return nil, err
	}
	serve.WatchHost(conn, timeout)
	if c.Secure() {
		// The handshake comes with the first write. It needs the writer's process, which may be stopped, so it has no timeout.
		return tls.Client(conn, c.clientTLS()), nil
	}
	return conn, nil
}

func (c *Contact) helloFrame(reader int) []byte {
	w := newFrame(nil, hello)
	w.Int(version)
	w.String(c.Secret)
	w.Int(reader)
	w.Bool(true) // it takes attributes as changes
	return finishFrame(w, 0)
}

// Encode appends an endpoint.
func (e Endpoint) Encode(w *wire.Writer) {
	w.String(e.Address.String())
	w.String(e.Socket)
}

// DecodeEndpoint reads what Encode wrote. An address that is not one is refused when it is dialled.
func DecodeEndpoint(r *wire.Reader) Endpoint {
	address, _ := netip.ParseAddrPort(r.Text())
	return Endpoint{Address: address, Socket: r.Text()}
}

// Encode appends a welcome.
func (m *Welcome) Encode(w *wire.Writer) {
	w.Int(m.Reader)
	w.Bool(m.ColumnMajor)
	w.Bool(m.OnDemand)
	w.Int(len(m.Endpoints))
	for _, e := range m.Endpoints {
		e.Encode(w)
	}
}

func decodeWelcome(r *wire.Reader) (Welcome, error) {
	m := Welcome{Reader: r.Int(), ColumnMajor: r.Bool(), OnDemand: r.Bool()}
	n := r.Count()
	if n < 1 || n > maxRanks || m.Reader < 1 {
		return m, errs.Damaged("the writer claims %d ranks, and calls this reader %d", n, m.Reader)
	}
	for ; n > 0 && r.Err() == nil; n-- {
		m.Endpoints = append(m.Endpoints, DecodeEndpoint(r))
	}
	return m, r.Err()
}
