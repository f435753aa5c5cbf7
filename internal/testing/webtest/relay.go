package webtest

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"
)

// Relay is a server in front of a handler. Goroutines may share it.
type Relay struct {
	// URL is like "http://127.0.0.1:1234".
	URL string

	behind http.Handler

	mutex   sync.Mutex
	traffic Traffic
	active  int
	decide  func(n int, request *http.Request) Fault
}

// Traffic is what has gone through a relay.
type Traffic struct {
	// Requests are like "/run.bp/md.idx bytes=0-4095", in the order of their arrival.
	Requests []string
	// Bytes counts the bodies of the answers.
	Bytes int
	// Connections is how many were made, and MostAtOnce how many requests were under way together.
	Connections, MostAtOnce int
}

// Fault is what a relay does to one request. The zero value passes it on.
type Fault struct {
	// Delay comes before anything else.
	Delay time.Duration
	// Status, unless 0, is the answer. RetryAfter goes with it.
	Status     int
	RetryAfter string
	// Cut closes the connection, and Stall leaves it silent, once After bytes of the body
	// have been sent. With After at 0, not even the header is. A shorter body is sent whole.
	Cut, Stall bool
	After      int
}

// NewRelay starts a relay, which ends with the test.
func NewRelay(t testing.TB, behind http.Handler) *Relay {
	t.Helper()
	relay := &Relay{behind: behind}
	server := httptest.NewUnstartedServer(http.HandlerFunc(relay.serve))
	server.Config.BaseContext = func(net.Listener) context.Context { return t.Context() }
	server.Config.ConnState = relay.noteConnection
	server.Start()
	t.Cleanup(server.Close)
	relay.URL = server.URL
	return relay
}

// SetFaults has decide called for each request, with its number since the last Take, from 0. It may be nil.
func (r *Relay) SetFaults(decide func(n int, request *http.Request) Fault) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.decide = decide
}

// Gather holds requests back until so many have been under way together since the last Take. Each waits
// only for a while, since some come by themselves. It takes the place of SetFaults.
func (r *Relay) Gather(together int) {
	r.SetFaults(func(int, *http.Request) (fault Fault) {
		r.update(func() {
			if r.traffic.MostAtOnce < together {
				fault.Delay = 100 * time.Millisecond
			}
		})
		return fault
	})
}

// Take returns the traffic since the last call.
func (r *Relay) Take() Traffic {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	traffic := r.traffic
	r.traffic = Traffic{}
	return traffic
}

func (r *Relay) update(change func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	change()
}

func (r *Relay) noteConnection(_ net.Conn, state http.ConnState) {
	if state == http.StateNew {
		r.update(func() { r.traffic.Connections++ })
	}
}

// admit counts a request, and returns what to do to it.
func (r *Relay) admit(request *http.Request) Fault {
	r.mutex.Lock()
	n := len(r.traffic.Requests)
	r.traffic.Requests = append(r.traffic.Requests, request.URL.Path+" "+request.Header.Get("Range"))
	r.active++
	r.traffic.MostAtOnce = max(r.traffic.MostAtOnce, r.active)
	decide := r.decide
	r.mutex.Unlock()
	if decide == nil {
		return Fault{}
	}
	return decide(n, request)
}

func (r *Relay) serve(w http.ResponseWriter, request *http.Request) {
	fault := r.admit(request)
	defer r.update(func() { r.active-- })
	time.Sleep(fault.Delay)
	if fault.Status != 0 {
		if fault.RetryAfter != "" {
			w.Header().Set("Retry-After", fault.RetryAfter)
		}
		w.WriteHeader(fault.Status)
		return
	}
	out := &answer{ResponseWriter: w, relay: r, fault: fault, ended: request.Context().Done()}
	if out.breaksWithin(1) {
		out.breakOff()
	}
	r.behind.ServeHTTP(out, request)
}

// answer is the way back through the relay.
type answer struct {
	http.ResponseWriter
	relay *Relay
	fault Fault
	ended <-chan struct{}
	sent  int
}

func (a *answer) Unwrap() http.ResponseWriter { return a.ResponseWriter }

func (a *answer) breaksWithin(bytes int) bool {
	return (a.fault.Cut || a.fault.Stall) && a.sent+bytes > a.fault.After
}

func (a *answer) breakOff() {
	if a.fault.Stall {
		<-a.ended
	}
	panic(http.ErrAbortHandler)
}

func (a *answer) Write(body []byte) (int, error) {
	breaks := a.breaksWithin(len(body))
	if breaks {
		body = body[:a.fault.After-a.sent]
	}
	a.sent += len(body)
	a.relay.update(func() { a.relay.traffic.Bytes += len(body) })
	n, err := a.ResponseWriter.Write(body)
	if breaks {
		_ = http.NewResponseController(a.ResponseWriter).Flush() // the connection ends either way
		a.breakOff()
	}
	return n, err
}
