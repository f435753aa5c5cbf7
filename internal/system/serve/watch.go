package serve

import (
	"net"
	"time"
)

// WatchHost makes reads and writes on a TCP connection fail, with os.ErrDeadlineExceeded,
// once the peer's host has confirmed nothing for the timeout. The watch ends with the connection.
//
// Silence of the peer itself proves nothing: a process that is stopped in a debugger, or
// suspended with its job, says nothing either. But its kernel still answers. A Unix
// socket needs no watch, as it closes with its process.
func WatchHost(conn net.Conn, timeout time.Duration) {
	tcp, ok := underlying(conn).(*net.TCPConn)
	if !ok {
		return
	}
	// This gives the host something to confirm while the connection is idle.
	// Without it the connection still works.
	_ = tcp.SetKeepAliveConfig(net.KeepAliveConfig{Enable: true, Idle: timeout / 2, Interval: timeout / 10, Count: 5})
	var check func()
	check = func() {
		lost, err := hostIsLost(tcp, timeout)
		if err != nil {
			return
		}
		if lost {
			_ = tcp.SetDeadline(time.Now()) // it fails only on a closed connection
		}
		time.AfterFunc(min(timeout/4, maxWatchInterval), check)
	}
	check()
}

// maxWatchInterval bounds how long a closed connection is remembered.
const maxWatchInterval = 2 * time.Second

// underlying returns the connection that carries TLS, or else conn.
func underlying(conn net.Conn) net.Conn {
	if wrapped, ok := conn.(interface{ NetConn() net.Conn }); ok {
		return wrapped.NetConn()
	}
	return conn
}
