package serve

import (
	"cmp"
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// hostIsLost reports whether the kernel has asked the peer's host more than once, and heard nothing for the timeout.
//
// TCP_USER_TIMEOUT cannot do this job. It also ends a connection whose window stays
// shut, as that of a stopped process does, although every probe of it is answered.
func hostIsLost(conn *net.TCPConn, timeout time.Duration) (bool, error) {
	socket, err := conn.SyscallConn()
	if err != nil {
		return false, err
	}
	var info *unix.TCPInfo
	var infoErr error
	err = socket.Control(func(fd uintptr) {
		info, infoErr = unix.GetsockoptTCPInfo(int(fd), unix.IPPROTO_TCP, unix.TCP_INFO)
	})
	if err = cmp.Or(err, infoErr); err != nil {
		return false, err
	}
	silence := time.Duration(min(info.Last_ack_recv, info.Last_data_recv)) * time.Millisecond
	// Probes of a shut window come up to two minutes apart, and one of them may be on its way.
	unanswered := max(info.Retransmits, info.Probes)
	return silence >= timeout && unanswered > 1, nil
}
