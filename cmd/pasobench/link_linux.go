package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A link joins two new network namespaces, which have no route to anywhere else.
// It is a veth pair with netem. Where the kernel lacks either, it is a TUN device
// in each namespace, and this process relays their packets. TCP runs from end to end either way.
type link struct {
	kind       string
	namespaces [linkEnds]*os.File
	tunnels    [linkEnds]*os.File
}

// linkAddresses are of a range that is reserved for benchmarks.
var linkAddresses = [linkEnds]string{"198.18.0.1", "198.18.0.2"}

// Large packets and long queues leave the link's rate to TCP's window.
const linkMTU, linkQueue = 65000, 10000

func newLink(ctx context.Context) (_ *link, err error) {
	l := &link{kind: "a veth pair with netem"}
	defer func() {
		if err != nil {
			l.close()
		}
	}()
	for end := range linkEnds {
		if l.namespaces[end], err = newNamespace(); err != nil {
			return nil, fmt.Errorf("making a network namespace: %w", err)
		}
	}
	if noNetem := l.joinWithNetem(ctx); noNetem != nil {
		l.kind = "a relay of packets, as the kernel has no netem"
		if err := l.joinWithRelay(); err != nil {
			return nil, errors.Join(noNetem, err)
		}
	}
	for end, address := range linkAddresses {
		err := l.configure(ctx, end,
			"ip link set lo up",
			fmt.Sprintf("ip address add %s/30 dev %s", address, linkDevice),
			fmt.Sprintf("ip link set %s mtu %d txqueuelen %d up", linkDevice, linkMTU, linkQueue))
		if err != nil {
			return nil, err
		}
	}
	return l, nil
}

// close ends the relay, and the namespaces go with their last descriptors.
func (l *link) close() {
	for end := range linkEnds {
		_ = l.tunnels[end].Close()
		_ = l.namespaces[end].Close()
	}
}

// onSpareThread runs f on a thread that runs nothing afterwards, so f may move it to another namespace.
func onSpareThread(f func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		done <- f()
	}()
	return <-done
}

func newNamespace() (namespace *os.File, err error) {
	err = onSpareThread(func() (err error) {
		if err = unix.Unshare(unix.CLONE_NEWNET); err == nil {
			namespace, err = os.Open("/proc/thread-self/ns/net")
		}
		return err
	})
	return namespace, err
}

// at calls f so that its sockets and child processes are at one end of the link.
func (l *link) at(end int, f func() error) error {
	return onSpareThread(func() error {
		if err := unix.Setns(int(l.namespaces[end].Fd()), unix.CLONE_NEWNET); err != nil {
			return fmt.Errorf("entering a network namespace: %w", err)
		}
		return f()
	})
}

// configure runs commands at one end.
func (l *link) configure(ctx context.Context, end int, commands ...string) error {
	return l.at(end, func() error {
		for _, command := range commands {
			args := strings.Fields(command)
			if output, err := exec.CommandContext(ctx, args[0], args[1:]...).CombinedOutput(); err != nil {
				return fmt.Errorf("%s: %w: %s", command, err, output)
			}
		}
		return nil
	})
}

func (l *link) joinWithNetem(ctx context.Context) error {
	other := fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), l.namespaces[readerEnd].Fd())
	veth := fmt.Sprintf("ip link add name %s type veth peer name %[1]s netns %s", linkDevice, other)
	if err := l.configure(ctx, writerEnd, veth); err != nil {
		return err
	}
	netem := fmt.Sprintf("tc qdisc add dev %s root netem delay %v limit %d", linkDevice, linkDelay, linkQueue)
	if err := errors.Join(l.configure(ctx, writerEnd, netem), l.configure(ctx, readerEnd, netem)); err != nil {
		return errors.Join(err, l.configure(ctx, writerEnd, "ip link delete "+linkDevice))
	}
	return nil
}

func (l *link) joinWithRelay() error {
	for end := range linkEnds {
		err := l.at(end, func() (err error) {
			l.tunnels[end], err = newTunnel()
			return err
		})
		if err != nil {
			return fmt.Errorf("making a TUN device: %w", err)
		}
	}
	go relay(l.tunnels[writerEnd], l.tunnels[readerEnd])
	go relay(l.tunnels[readerEnd], l.tunnels[writerEnd])
	return nil
}

// newTunnel makes a network device whose packets are the reads and writes of a file.
func newTunnel() (*os.File, error) {
	request, err := unix.NewIfreq(linkDevice)
	if err != nil {
		return nil, err
	}
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.IoctlIfreq(fd, unix.TUNSETIFF, request); err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), linkDevice), nil
}

type packet struct {
	bytes [linkMTU]byte
	size  int
	due   time.Time
}

// relay passes each packet on linkDelay after it came, however many are on their way, until from is closed.
func relay(from, to *os.File) {
	spare := sync.Pool{New: func() any { return new(packet) }}
	onTheWay := make(chan *packet, linkQueue)
	defer close(onTheWay)
	go func() {
		for p := range onTheWay {
			sleepUntil(p.due)
			_, _ = to.Write(p.bytes[:p.size]) // a network may lose a packet
			spare.Put(p)
		}
	}()
	for {
		p := spare.Get().(*packet)
		size, err := from.Read(p.bytes[:])
		if err != nil {
			return
		}
		p.size = size
		p.due = time.Now().Add(linkDelay)
		onTheWay <- p
	}
}

// sleepUntil asks the kernel, as time.Sleep rounds up to a millisecond in an idle process.
func sleepUntil(due time.Time) {
	for left := time.Until(due); left > 0; left = time.Until(due) {
		span := unix.NsecToTimespec(left.Nanoseconds())
		_ = unix.Nanosleep(&span, nil) // if interrupted, it goes round again
	}
}

// roundTrip returns the median seconds that the other end takes to refuse a connection.
func (l *link) roundTrip(ctx context.Context) (float64, error) {
	var trips []float64
	err := l.at(writerEnd, func() error {
		dialer := net.Dialer{Timeout: streamPatience}
		for range 51 {
			began := time.Now()
			_, err := dialer.DialContext(ctx, "tcp4", linkAddresses[readerEnd]+":9")
			if !errors.Is(err, unix.ECONNREFUSED) {
				return fmt.Errorf("timing a round trip: %w", err)
			}
			trips = append(trips, time.Since(began).Seconds())
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return median(trips), nil
}
