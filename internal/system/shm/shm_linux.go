package shm

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/paso/paso/internal/base/parallel"
	"github.com/paso/paso/internal/system/cores"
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
	s := &Segment{file: os.NewFile(uintptr(fd), "shared memory"), access: ReadWrite}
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

// hugePage is the size of the large pages that x86-64, and most arm64, have.
const hugePage = 2 << 20

// mapBytes maps the segment at a multiple of hugePage, within addresses that it sets aside for that.
func (s *Segment) mapBytes(size int) error {
	protection := unix.PROT_READ
	if s.access == ReadWrite {
		protection |= unix.PROT_WRITE
	}
	mapping, err := unix.Mmap(-1, 0, size+hugePage, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return fmt.Errorf("mapping %d bytes of shared memory: %w", size, err)
	}
	padding := -uintptr(unsafe.Pointer(&mapping[0])) % hugePage
	bytes := mapping[padding:][:size:size]
	_, err = unix.MmapPtr(int(s.file.Fd()), 0, unsafe.Pointer(unsafe.SliceData(bytes)), uintptr(size), protection, unix.MAP_SHARED|unix.MAP_FIXED)
	if err != nil {
		return errors.Join(fmt.Errorf("mapping %d bytes of shared memory: %w", size, err), unix.Munmap(mapping))
	}
	if s.mapping != nil {
		err = unix.Munmap(s.mapping)
	}
	s.mapping = mapping
	s.Bytes = bytes
	return err
}

// Populate gives a range its pages, on several cores, which costs far less than a
// fault for each. It asks for large ones, which are also quicker for a reader to map.
func (s *Segment) Populate(offset, size int) error {
	first := offset / hugePage
	end := offset + size
	return parallel.Do((end+hugePage-1)/hugePage-first, cores.Own(), func(tasks *parallel.Tasks) error {
		for i, ok := tasks.Next(); ok; i, ok = tasks.Next() {
			from := max((first+i)*hugePage, offset&^(os.Getpagesize()-1))
			pages := s.Bytes[from:min((first+i+1)*hugePage, end)]
			// A large page can only be made around a small one.
			if len(pages) == hugePage && populate(pages[:1]) == nil && unix.Madvise(pages, unix.MADV_COLLAPSE) == nil {
				continue
			}
			if err := populate(pages); err != nil {
				return err
			}
		}
		return nil
	})
}

func populate(pages []byte) error {
	err := unix.Madvise(pages, unix.MADV_POPULATE_WRITE)
	if errors.Is(err, unix.EINVAL) { // before Linux 5.14
		return nil
	}
	return os.NewSyscallError("allocating shared memory", err)
}

// Close lets go of the segment.
func (s *Segment) Close() (err error) {
	if s.mapping != nil {
		err = unix.Munmap(s.mapping)
	}
	if s.file != nil {
		err = errors.Join(err, s.file.Close())
	}
	s.Bytes = nil
	s.mapping = nil
	s.file = nil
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

// SendRange writes head to a connection, and then a range of a segment from Create. The kernel takes
// the pages themselves and no copy, so they must not change until the peer has read them.
func (s *Segment) SendRange(conn *net.TCPConn, head []byte, offset, size int) error {
	socket, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	at := int64(offset)
	end := at + int64(size)
	var failure error
	err = socket.Write(func(fd uintptr) (done bool) {
		for at < end {
			var sent int
			if len(head) > 0 {
				sent, failure = unix.SendmsgN(int(fd), head, nil, nil, unix.MSG_MORE|unix.MSG_NOSIGNAL)
				head = head[max(sent, 0):]
			} else {
				_, failure = unix.Sendfile(int(fd), int(s.file.Fd()), &at, int(end-at))
			}
			if failure != nil && !errors.Is(failure, unix.EINTR) {
				return !errors.Is(failure, unix.EAGAIN)
			}
		}
		return true
	})
	return cmp.Or(err, os.NewSyscallError("sendfile", failure))
}

// Receive reads what Send wrote, and maps the segment at its present size.
func Receive(conn *net.UnixConn, access Access) (*Segment, error) {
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
	s := &Segment{file: os.NewFile(uintptr(fds[0]), "shared memory"), access: access}
	err = errors.Join(s.mapWholeFile(), s.file.Close())
	s.file = nil
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Segment) mapWholeFile() error {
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
func SameUser(conn *net.UnixConn) bool {
	socket, err := conn.SyscallConn()
	if err != nil {
		return false
	}
	same := false
	err = socket.Control(func(fd uintptr) {
		peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
		same = err == nil && int(peer.Uid) == os.Geteuid()
	})
	return err == nil && same
}

// Yield is one turn of a loop that watches a segment. It lets the other process
// run if they share a core. runtime.Gosched would instead wake this one's idle threads.
func Yield() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }
