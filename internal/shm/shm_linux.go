package shm

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// Available reports whether this system has what the package needs.
const Available = true

// Create returns a writable segment of zeros. It can grow but never shrink, so
// no process that has it can make another fault.
func Create(size int) (*Segment, error) {
	fd, err := unix.MemfdCreate("paso", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	s := &Segment{file: os.NewFile(uintptr(fd), "shared memory"), writable: true}
	_, err = unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK)
	if err = errors.Join(err, s.file.Chmod(0o600), s.Resize(size)); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Resize makes a segment from Create longer. Its contents stay, but may move.
func (s *Segment) Resize(size int) error {
	if err := s.file.Truncate(int64(size)); err != nil {
		return err
	}
	return s.mapBytes(size)
}

func (s *Segment) mapBytes(size int) (err error) {
	var bytes []byte
	switch {
	case s.Bytes != nil:
		bytes, err = unix.Mremap(s.Bytes, size, unix.MREMAP_MAYMOVE)
	case s.writable:
		bytes, err = unix.Mmap(int(s.file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	default:
		bytes, err = unix.Mmap(int(s.file.Fd()), 0, size, unix.PROT_READ, unix.MAP_SHARED)
	}
	if err != nil {
		return fmt.Errorf("mapping %d bytes of shared memory: %w", size, err)
	}
	s.Bytes = bytes
	return nil
}

// Populate gives a range its pages in one call, which costs far less than a fault for each.
func (s *Segment) Populate(offset, size int) error {
	err := unix.Madvise(s.Bytes[offset&^(os.Getpagesize()-1):offset+size], unix.MADV_POPULATE_WRITE)
	if errors.Is(err, unix.EINVAL) { // before Linux 5.14
		return nil
	}
	return os.NewSyscallError("allocating shared memory", err)
}

// Close lets go of the segment.
func (s *Segment) Close() (err error) {
	if s.Bytes != nil {
		err = unix.Munmap(s.Bytes)
	}
	if s.file != nil {
		err = errors.Join(err, s.file.Close())
	}
	s.Bytes, s.file = nil, nil
	return err
}

// Send writes one byte to a connection, and a segment from Create, or nil, with it.
func Send(conn *net.UnixConn, s *Segment) error {
	var rights []byte
	if s != nil {
		rights = unix.UnixRights(int(s.file.Fd()))
	}
	_, _, err := conn.WriteMsgUnix([]byte{0}, rights, nil)
	return err
}

// Receive reads what Send wrote, and maps the segment at its present size.
func Receive(conn *net.UnixConn, writable bool) (*Segment, error) {
	control := make([]byte, unix.CmsgLen(4))
	n, size, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err == nil && n == 0 {
		err = io.EOF
	}
	if err != nil || size == 0 {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:size])
	if err != nil || len(messages) != 1 {
		return nil, errors.Join(err, unix.EBADMSG)
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil || len(fds) != 1 {
		return nil, errors.Join(err, unix.EBADMSG)
	}
	s := &Segment{file: os.NewFile(uintptr(fds[0]), "shared memory"), writable: writable}
	err = errors.Join(s.mapAll(), s.file.Close())
	if s.file = nil; err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Segment) mapAll() error {
	if seals, err := unix.FcntlInt(s.file.Fd(), unix.F_GET_SEALS, 0); err != nil || seals&unix.F_SEAL_SHRINK == 0 {
		return errors.New("the peer sent memory that could shrink")
	}
	info, err := s.file.Stat()
	if err != nil {
		return err
	}
	return s.mapBytes(int(info.Size()))
}

// SameUser reports whether the other end of a connection belongs to this process's user.
func SameUser(conn *net.UnixConn) (same bool) {
	raw, err := conn.SyscallConn()
	return err == nil && raw.Control(func(fd uintptr) {
		peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
		same = err == nil && int(peer.Uid) == os.Geteuid()
	}) == nil && same
}

// Yield is one turn of a loop that watches a segment. It lets the other process
// run if they share a core. runtime.Gosched would instead wake this one's idle threads.
func Yield() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }
