package main

import (
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"
)

// A distantServer is Go's file server on loopback, with a delay before each answer.
type distantServer struct {
	url    string
	server *http.Server
	files  http.Handler
	delay  time.Duration

	requests, bytes atomic.Int64
}

func serveFolder(folder string, delay time.Duration) (*distantServer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &distantServer{
		url:   "http://" + listener.Addr().String(),
		files: http.FileServer(http.Dir(folder)),
		delay: delay,
	}
	s.server = &http.Server{Handler: s}
	go s.server.Serve(listener) //nolint:errcheck // it ends with Close, and the clients report any other failure
	return s, nil
}

func (s *distantServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.requests.Add(1)
	time.Sleep(s.delay)
	// A writer that counted the bytes would keep the file server from using sendfile.
	s.files.ServeHTTP(w, r)
	length, err := strconv.ParseInt(w.Header().Get("Content-Length"), 10, 64)
	if err == nil && r.Method == http.MethodGet {
		s.bytes.Add(length)
	}
}

// traffic is what a server was asked for.
type traffic struct{ requests, bytes int }

// takeTraffic returns what there has been since the last call.
func (s *distantServer) takeTraffic() traffic {
	return traffic{requests: int(s.requests.Swap(0)), bytes: int(s.bytes.Swap(0))}
}

func (s *distantServer) Close() error { return s.server.Close() }
