package vfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/forks"
)

// OS is the operating system's file system.
var OS FS = osFS{}

type osFS struct{}

var errNotRegular = errors.New("not a regular file")

func (osFS) Open(name string, flag int) (File, error) { return openRegular(name, flag, 0o666) }

func openRegular(name string, flag int, mode fs.FileMode) (File, error) {
	file, err := open(name, flag, mode)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "open", Path: name, Err: errNotRegular}
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &osFile{File: file, info: info, path: anchor(name)}, nil
}

// anchor makes name independent of later changes of the working directory. It
// does not clean the name: ".." after a symbolic link is not a step back.
func anchor(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	if filepath.Separator != '/' { // Windows has drives, and does resolve ".." by text
		if path, err := filepath.Abs(name); err == nil {
			return path
		}
	} else if dir, err := syscall.Getwd(); err == nil {
		return dir + "/" + name
	}
	return name
}

func (osFS) MkdirAll(name string) error   { return os.MkdirAll(name, 0o777) }
func (osFS) Remove(name string) error     { return os.Remove(name) }
func (osFS) Rename(from, to string) error { return rename(from, to) }
func (osFS) MovesOpenFiles() bool         { return movesOpenFiles }
func (osFS) SyncDir(name string) error    { return syncDir(name) }
func (osFS) Watch(name string) Watcher    { return &watcher{name: anchor(name)} }

// Revalidate reads the start of a directory, at which NFS and FUSE compare it with what they have cached.
func (osFS) Revalidate(name string) {
	if knownToBeLocal(name) {
		return
	}
	if dir, err := openDir(name); err == nil {
		_, _ = dir.Readdirnames(1) // whoever uses the directory meets the same error
		_ = dir.Close()
	}
}

func (osFS) ReadDir(name string) ([]string, error) {
	entries, err := os.ReadDir(name)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, nil
}

// errKernelUnsupported is Linux's ENOTSUPP. It is meant to stay in the kernel, but Cray's DVS and NFS let it out.
const errKernelUnsupported = syscall.Errno(524)

func isUnsupported(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, errKernelUnsupported)
}

// lacksOperation reports whether an error says that the file system has no such operation. Lustre mounted
// noflock says that with ENOSYS, and a kernel that is older than a flag or a kind of lock with EINVAL.
func lacksOperation(err error) bool {
	return isUnsupported(err) || errors.Is(err, syscall.EINVAL)
}

// lockOffset is where the lock lies. Some systems bar others from reading
// locked bytes, so it is far past the end of any file.
const lockOffset = 1 << 62

type osFile struct {
	*os.File
	info fs.FileInfo
	path string
	held atomic.Bool

	checkScope  sync.Once
	globalLocks bool
}

// control runs do with the descriptor, which stays open meanwhile.
func (f *osFile) control(do func(fd uintptr) error) error {
	conn, err := f.SyscallConn()
	if err != nil {
		return err
	}
	if closed := conn.Control(func(fd uintptr) { err = do(fd) }); closed != nil {
		return closed
	}
	return err
}

func (f *osFile) Size() (int64, error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (f *osFile) BlockSize() int { return blockSize(f.info) }

func (f *osFile) Lock() (bool, error) {
	if f.held.Load() {
		return true, nil
	}
	forks.Exclude(f.File)
	err := f.control(lock)
	switch {
	case err == nil:
		f.held.Store(true)
		return true, nil
	case lockIsTaken(err):
		return false, &fs.PathError{Op: "lock", Path: f.Name(), Err: errs.ErrLocked}
	case lacksLocks(err):
		return false, nil
	}
	return false, &fs.PathError{Op: "lock", Path: f.Name(), Err: err}
}

func (f *osFile) Locked() (locked, known bool) {
	if !f.held.Load() {
		err := f.control(func(fd uintptr) (err error) {
			locked, err = probeLock(fd)
			return err
		})
		if err != nil {
			return false, false
		}
	}
	if locked {
		return true, true
	}
	f.checkScope.Do(func() {
		_ = f.control(func(fd uintptr) error { // a closed file stays unknown
			f.globalLocks = locksAreGlobal(fd)
			return nil
		})
	})
	return false, f.globalLocks
}

func (f *osFile) Unlinked() bool {
	now, err := os.Stat(f.path)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	}
	return !os.SameFile(f.info, now)
}

func (f *osFile) Close() error {
	// Closing alone may not free the lock at once: a child process shares it
	// between fork and exec. If unlocking fails, closing still frees it.
	if f.held.Swap(false) {
		_ = f.control(unlock)
	}
	return f.File.Close()
}
