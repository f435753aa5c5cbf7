package vfstest

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/paso/paso/internal/base/errs"
)

// maxSize makes a wild offset an error rather than the end of the test binary.
const maxSize = 1 << 32

type file struct {
	fs       *FS
	node     *node
	contents fileContents
	name     string
	access   int // os.O_RDONLY, O_WRONLY or O_RDWR
	closed   bool
}

// check refuses a closed file, and one that was opened for the wrong access.
func (f *file) check(op Op) error {
	writes := op.Kind == OpWrite || op.Kind == OpTruncate
	switch {
	case f.closed:
		return fs.ErrClosed
	case writes && f.access == os.O_RDONLY, op.Kind == OpRead && f.access == os.O_WRONLY:
		return syscall.EBADF
	case op.Offset < 0:
		return syscall.EINVAL
	case writes && op.Offset > maxSize-int64(op.Length):
		return syscall.EFBIG
	}
	return nil
}

func (f *file) do(op Op, run func() error) error {
	op.Name = f.name
	return f.fs.do(op, func() error {
		if err := f.check(op); err != nil {
			return err
		}
		return run()
	})
}

func (f *file) ReadAt(dst []byte, offset int64) (n int, err error) {
	err = f.do(Op{Kind: OpRead, Offset: offset, Length: len(dst)}, func() error {
		n, err = f.contents.read(dst, int(min(offset, maxSize)))
		f.fs.bytesRead.Add(int64(n))
		if err == nil && n < len(dst) {
			return io.EOF
		}
		return err
	})
	return n, err
}

func (f *file) WriteAt(src []byte, offset int64) (int, error) {
	op := Op{Kind: OpWrite, Name: f.name, Offset: offset, Length: len(src)}
	fault := f.fs.consult(op)
	if t, ok := errors.AsType[*torn](fault); ok {
		src = src[:t.after]
	} else if fault != nil {
		src = nil
	}
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	if err := f.check(op); err != nil {
		return 0, op.wrap(err)
	}
	if len(src) > 0 {
		if err := f.contents.write(src, int(offset)); err != nil {
			return 0, op.wrap(err)
		}
	}
	return len(src), op.wrap(fault)
}

func (f *file) Truncate(size int64) error {
	return f.do(Op{Kind: OpTruncate, Offset: size}, func() error {
		return f.contents.truncate(int(size))
	})
}

func (f *file) Size() (size int64, err error) {
	err = f.do(Op{Kind: OpSize}, func() error {
		size = int64(f.contents.size())
		return nil
	})
	return size, err
}

func (f *file) Modified() (time.Time, error) {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	return f.contents.modified(), nil
}

func (f *file) Cached() bool { return f.fs.cache != nil }

func (f *file) Revalidate() {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	f.contents.revalidate()
}

func (f *file) Sync() error {
	return f.do(Op{Kind: OpSync}, func() error {
		if err := f.contents.writeBack(); err != nil {
			return err
		}
		f.node.syncedData = bytes.Clone(f.node.data)
		return nil
	})
}

func (f *file) BlockSize() int {
	if f.fs.cache != nil {
		return f.fs.cache.pageSize
	}
	return 4096
}

func (f *file) Reserve(offset, length int64) {}

func (f *file) Lock() (bool, error) {
	err := f.do(Op{Kind: OpLock}, func() error {
		switch {
		case f.access == os.O_RDONLY:
			return syscall.EBADF
		case f.lockedByAnother():
			return errs.ErrLocked
		}
		f.node.holder = f
		f.contents.revalidate()
		return nil
	})
	if errors.Is(err, errors.ErrUnsupported) {
		return false, nil
	}
	return err == nil, err
}

func (f *file) Locked() (locked, known bool) {
	err := f.do(Op{Kind: OpLock}, func() error {
		locked = f.lockedByAnother()
		return nil
	})
	return locked, err == nil
}

func (f *file) lockedByAnother() bool { return f.node.holder != nil && f.node.holder != f }

func (f *file) Unlinked() bool {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	n, err := f.fs.find(split(f.name))
	return err != nil || n != f.node
}

func (f *file) Close() error {
	op := Op{Kind: OpClose, Name: f.name}
	fault := f.fs.consult(op)
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	if f.closed {
		return op.wrap(fs.ErrClosed)
	}
	f.closed = true
	f.fs.openFiles.Add(-1)
	if f.access != os.O_RDONLY && fault == nil {
		fault = f.contents.writeBack()
	}
	if f.node.holder == f {
		f.node.holder = nil
	}
	if f.access != os.O_RDONLY {
		f.fs.notify(f.node)
	}
	return op.wrap(fault)
}
