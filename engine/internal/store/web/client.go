package web

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"syscall"
	"time"
)

// Client has the connections that stores share. Goroutines may share it.
type Client struct {
	transport *http.Transport
	policy    Policy

	mutex   sync.Mutex
	holders int         // files that are open, or being opened
	hangUp  *time.Timer // runs while there are none
}

const (
	// idleConnections is how many are kept to one host. It is above the number of requests that a reader has under way.
	idleConnections = 256
	// linger is how long connections outlast the last file. Opening a dataset tries several names in turn.
	linger = 200 * time.Millisecond
)

// NewTransport returns a transport that suits range requests, and honours the usual proxy variables.
func NewTransport() *http.Transport {
	// HTTP/2 would put all requests on one connection, and so behind one TCP window and on one core.
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &http.Transport{
		Protocols:              &protocols,
		Proxy:                  http.ProxyFromEnvironment,
		OnProxyConnectResponse: checkTunnel,
		DialContext:            (&net.Dialer{Timeout: time.Minute}).DialContext,
		TLSHandshakeTimeout:    time.Minute,
		DisableCompression:     true,
		MaxIdleConnsPerHost:    idleConnections,
		IdleConnTimeout:        time.Minute,
		MaxResponseHeaderBytes: 256 << 10,
	}
}

func NewClient(transport *http.Transport, policy Policy) *Client {
	return &Client{transport: transport, policy: policy}
}

func (c *Client) hold() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.holders++
	if c.hangUp != nil {
		c.hangUp.Stop()
	}
}

func (c *Client) release() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.holders--
	if c.holders == 0 {
		c.hangUp = time.AfterFunc(linger, c.transport.CloseIdleConnections)
	}
}

func newRequest(ctx context.Context, address *url.URL, header http.Header) *http.Request {
	request := &http.Request{Method: http.MethodGet, URL: address, Header: header.Clone()}
	request.Header.Set("User-Agent", "paso")
	return request.WithContext(ctx)
}

// Do sends one request, and follows no redirect.
func (c *Client) Do(request *http.Request) (*http.Response, error) {
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, explainNetwork(err)
	}
	return response, nil
}

// tunnelError is the status with which a proxy has declined to connect.
type tunnelError int

func (e tunnelError) Error() string { return "the proxy answers " + describeStatus(int(e)) }

func checkTunnel(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
	if response.StatusCode != http.StatusOK {
		return tunnelError(response.StatusCode)
	}
	return nil
}

// explainNetwork sorts the errors of net/http into those that may pass and those that
// will not. It keeps the text only of types that it knows, since others quote what the server sent.
func explainNetwork(err error) error {
	if status, is := errors.AsType[tunnelError](err); is {
		if isTemporaryStatus(int(status)) {
			return &temporary{error: status}
		}
		return status
	}
	if lookup, is := errors.AsType[*net.DNSError](err); is {
		return &temporary{error: fmt.Errorf("cannot find the host %s: %s", lookup.Name, lookup.Err), needsContact: !lookup.IsTimeout}
	}
	if certificate, is := errors.AsType[*tls.CertificateVerificationError](err); is {
		return fmt.Errorf("the server's certificate is not accepted (SSL_CERT_FILE names the authorities to trust): %+q", certificate.Err.Error())
	}
	if _, is := errors.AsType[tls.RecordHeaderError](err); is {
		return errors.New("the server does not speak TLS on this port; is it http://, and not https://?")
	}
	if operation, is := errors.AsType[*net.OpError](err); is {
		switch operation.Op {
		case "dial", "proxyconnect":
			mayPass := operation.Timeout() || errors.Is(err, syscall.ECONNRESET)
			return &temporary{error: fmt.Errorf("cannot connect: %w", operation), needsContact: !mayPass}
		case "remote error":
			return fmt.Errorf("the server has refused a secure connection: %w", operation.Err)
		}
		return &temporary{error: fmt.Errorf("the connection was lost: %w", operation.Err)}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return &temporary{error: errCut}
	}
	return &temporary{error: errors.New("the connection was lost, or the answer is not valid HTTP")}
}

// errCut does not match io.EOF, which would pass for the end of the file.
var errCut = errors.New("the connection was closed before the answer was complete")
