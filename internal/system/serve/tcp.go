package serve

import (
	"context"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/paso/paso/internal/system/forks"
)

// Listen opens a TCP port at one IPv4 address: one of $ADIOS2_PORT_RANGE, or else of the system's choice.
func Listen(ip netip.Addr) (net.Listener, netip.AddrPort, error) {
	listener, err := listenInRange(ip, os.Getenv(portRangeVariable))
	if err != nil {
		return nil, netip.AddrPort{}, err
	}
	forks.Exclude(listener)
	port := listener.Addr().(*net.TCPAddr).AddrPort().Port()
	return listener, netip.AddrPortFrom(ip, port), nil
}

// Dial opens a TCP connection over IPv4.
func Dial(ctx context.Context, address string, timeout time.Duration) (net.Conn, error) {
	dialer := net.Dialer{Timeout: timeout}
	conn, err := dialer.DialContext(ctx, "tcp4", address)
	forks.Exclude(conn)
	return conn, err
}
