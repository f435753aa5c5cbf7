package web

import (
	"bytes"
	"context"
	"io"
	"log"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine/internal/store"
)

// network leads every address to one handler, through pipes in memory and with no TLS.
// So a test can use any host name, and a fake clock.
type network struct {
	t      *testing.T
	client *Client

	accepted chan net.Conn
	mutex    sync.Mutex
	handler  http.HandlerFunc
	dialErr  error
	dialed   []string
	requests []*http.Request
	open     int
}

// onNetwork runs a test with a fake clock. It fails if a goroutine is left over.
func onNetwork(t *testing.T, handler http.HandlerFunc, test func(t *testing.T, n *network)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		n := &network{t: t, handler: handler, accepted: make(chan net.Conn)}
		transport := NewTransport()
		transport.Proxy = nil
		transport.DialContext = n.dial
		transport.DialTLSContext = n.dial
		n.client = NewClient(transport, DefaultPolicy)
		server := &http.Server{Handler: n, ConnState: n.noteState, ErrorLog: log.New(io.Discard, "", 0)}
		go func() { _ = server.Serve(n) }()
		t.Cleanup(func() {
			synctest.Wait()
			require.NoError(t, server.Close())
			time.Sleep(time.Hour) // for handlers that are asleep
		})
		test(t, n)
	})
}

func (n *network) locked(do func()) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	do()
}

func (n *network) dial(_ context.Context, _, address string) (_ net.Conn, err error) {
	n.locked(func() {
		n.dialed = append(n.dialed, address)
		err = n.dialErr
	})
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: err}
	}
	near, far := net.Pipe()
	n.accepted <- far
	return near, nil
}

func (n *network) Accept() (net.Conn, error) {
	if connection, isOpen := <-n.accepted; isOpen {
		return connection, nil
	}
	return nil, net.ErrClosed
}

func (n *network) Close() error {
	close(n.accepted)
	return nil
}

func (*network) Addr() net.Addr { return &net.TCPAddr{} }

func (n *network) noteState(_ net.Conn, state http.ConnState) {
	n.locked(func() { n.open += map[http.ConnState]int{http.StateNew: 1, http.StateClosed: -1}[state] })
}

func (n *network) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var handler http.HandlerFunc
	n.locked(func() {
		n.requests = append(n.requests, r.Clone(context.Background()))
		handler = n.handler
	})
	handler(w, r)
}

// serve changes the handler, and forgets the requests so far.
func (n *network) serve(handler http.HandlerFunc) {
	n.locked(func() {
		n.handler = handler
		n.requests = nil
	})
}

func (n *network) seen() (requests []*http.Request) {
	n.locked(func() { requests = slices.Clone(n.requests) })
	return requests
}

func (n *network) ranges() (ranges []string) {
	for _, request := range n.seen() {
		ranges = append(ranges, request.Header.Get("Range"))
	}
	return ranges
}

const fileURL = "http://example.test/file"

func (n *network) locate(address string) store.Location {
	parsed, err := url.Parse(address)
	require.NoError(n.t, err)
	location, err := n.client.Locate(n.t.Context(), parsed)
	require.NoError(n.t, err)
	return location
}

func (n *network) mustOpen(address string) store.File {
	n.t.Helper()
	f, err := n.locate(address).Open(n.t.Context())
	require.NoError(n.t, err)
	n.t.Cleanup(func() { require.NoError(n.t, f.Close()) })
	return f
}

func (n *network) openError(address string) error {
	n.t.Helper()
	_, err := n.locate(address).Open(n.t.Context())
	require.Error(n.t, err)
	return err
}

// A read from farOffset on needs a request.
const (
	contentSize = 30000
	farOffset   = 10000
)

func randomBytes(seed byte, size int) []byte {
	random := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(random)
	return random
}

var (
	content = randomBytes(1, contentSize)
	other   = randomBytes(2, contentSize)
	longAgo = time.Date(1990, 1, 1, 0, 0, 0, 0, time.UTC)
)

// serving is Go's own server for one file. The ETag may be empty, and the time zero.
func serving(body []byte, etag string, modified time.Time) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if etag != "" {
			w.Header().Set("ETag", etag)
		}
		http.ServeContent(w, r, "", modified, bytes.NewReader(body))
	}
}

var plain = serving(content, `"1"`, longAgo)

// answering gives one answer to any request. Fields are names and values in turn.
func answering(status int, body []byte, fields ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for field := range slices.Chunk(fields, 2) {
			w.Header().Set(field[0], field[1])
		}
		w.WriteHeader(status)
		_, _ = w.Write(body)
	}
}

// inTurn gives each request to the next handler, and all further ones to the last.
func inTurn(handlers ...http.HandlerFunc) http.HandlerFunc {
	var mutex sync.Mutex
	next := 0
	return func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		handler := handlers[min(next, len(handlers)-1)]
		next++
		mutex.Unlock()
		handler(w, r)
	}
}

// recorded lets a handler answer, and sends the header. It returns the body, unsent.
func recorded(handler http.HandlerFunc, w http.ResponseWriter, r *http.Request, edit func(http.Header)) []byte {
	recorder := httptest.NewRecorder()
	handler(recorder, r)
	maps.Copy(w.Header(), recorder.Header())
	if edit != nil {
		edit(w.Header())
	}
	w.WriteHeader(recorder.Code)
	w.(http.Flusher).Flush()
	return recorder.Body.Bytes()
}

func editing(handler http.HandlerFunc, edit func(http.Header)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write(recorded(handler, w, r, edit)) }
}

// ignoring hides a field of the request from a handler.
func ignoring(field string, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del(field)
		handler(w, r)
	}
}

// breaking sends so many bytes of the body, and then stalls or cuts the connection.
func breaking(after int, stalls bool, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body := recorded(handler, w, r, nil)
		_, _ = w.Write(body[:min(after, len(body))])
		w.(http.Flusher).Flush()
		if stalls && after < len(body) {
			<-r.Context().Done()
		}
		panic(http.ErrAbortHandler)
	}
}

func cutting(after int, handler http.HandlerFunc) http.HandlerFunc {
	return breaking(after, false, handler)
}

func stalling(after int, handler http.HandlerFunc) http.HandlerFunc {
	return breaking(after, true, handler)
}

// readFar reads from farOffset to the end. What it counts as read must be right, even if it fails.
func readFar(t *testing.T, f store.File) error {
	t.Helper()
	buffer := make([]byte, contentSize-farOffset)
	n, err := f.ReadAt(t.Context(), buffer, farOffset)
	require.True(t, bytes.Equal(content[farOffset:farOffset+n], buffer[:n]), "wrong bytes")
	require.Equal(t, n == len(buffer), err == nil, err)
	require.NotErrorIs(t, err, io.EOF)
	return err
}
