// Package vfstest is a file system in memory, on which a test can make any
// operation fail, and can see what a killed process or a power cut would leave.
// Its clients stand for the nodes of a cluster that share it over NFS.
package vfstest

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/paso/paso/internal/system/vfs"
)

// FS is a vfs.FS in memory. Its root always exists, and is also the working
// directory.
type FS struct {
	*server
	cache *cache // nil unless this is a client
}

// server is what a file system shares with its clients.
type server struct {
	hook      atomic.Pointer[func(Op) error]
	bytesRead atomic.Int64
	openFiles atomic.Int64

	mu       sync.Mutex // guards the rest, and every node, file and cache
	root     *node
	watchers map[*watcher]bool
}

// node is a file, or a directory if it has entries. The synced fields are what
// is on the disk.
type node struct {
	entries, syncedEntries map[string]*node
	data, syncedData       []byte
	holder                 *file // of the lock
	modified               time.Time
	removedBy              *FS // nil while the node has a name
}

func newDir() *node { return &node{entries: map[string]*node{}} }

func (n *node) isDir() bool { return n.entries != nil }

// New returns an empty file system.
func New() *FS {
	return &FS{server: &server{root: newDir(), watchers: map[*watcher]bool{}}}
}

// MovesOpenFiles implements vfs.FS.
func (*FS) MovesOpenFiles() bool { return true }

// BytesRead returns the bytes that ReadAt has delivered so far.
func (m *FS) BytesRead() int64 { return m.bytesRead.Load() }

// OpenFiles returns the number of files that are open now.
func (m *FS) OpenFiles() int { return int(m.openFiles.Load()) }

// split gives the parts of a name. The root has none.
func split(name string) []string {
	return strings.FieldsFunc(path.Clean("/"+filepath.ToSlash(name)), func(r rune) bool { return r == '/' })
}

func (m *FS) find(parts []string) (*node, error) {
	n := m.root
	for _, part := range parts {
		if !n.isDir() {
			return nil, syscall.ENOTDIR
		}
		if n = m.slotIn(n, part).lookUp(); n == nil {
			return nil, syscall.ENOENT
		}
	}
	return n, nil
}

func (m *FS) findDir(parts []string) (*node, error) {
	n, err := m.find(parts)
	if err == nil && !n.isDir() {
		return nil, syscall.ENOTDIR
	}
	return n, err
}

// slot is a place in a directory, which may be vacant.
type slot struct {
	dir  *node
	base string
	fs   *FS
}

func (m *FS) slotIn(dir *node, base string) slot { return slot{dir, base, m} }

// get asks the server what is in the slot.
func (s slot) get() *node {
	n := s.dir.entries[s.base]
	s.remember(n)
	return n
}

func (s slot) set(n *node) {
	s.dir.entries[s.base] = n
	s.remember(n)
}

func (s slot) clear() {
	delete(s.dir.entries, s.base)
	s.remember(nil)
}

func (m *FS) slot(name string) (slot, error) {
	parts := split(name)
	if len(parts) == 0 {
		return slot{}, syscall.EISDIR
	}
	last := len(parts) - 1
	dir, err := m.findDir(parts[:last])
	return m.slotIn(dir, parts[last]), err
}

// do runs an operation under the mutex, unless the hook fails it.
func (m *FS) do(op Op, run func() error) error {
	err := m.consult(op)
	if err == nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		err = run()
	}
	return op.wrap(err)
}

// Open implements vfs.FS.
func (m *FS) Open(name string, flag int) (vfs.File, error) {
	var opened vfs.File
	err := m.do(Op{Kind: OpOpen, Name: name, Flag: flag}, func() error {
		n, err := m.open(name, flag)
		if err != nil {
			return err
		}
		m.openFiles.Add(1)
		opened = &file{fs: m, node: n, contents: m.openContents(n, flag), name: name, access: flag & (os.O_WRONLY | os.O_RDWR)}
		return nil
	})
	return opened, err
}

func (m *FS) open(name string, flag int) (*node, error) {
	s, err := m.slot(name)
	if err != nil {
		return nil, err
	}
	n := s.lookUp()
	if flag&os.O_CREATE != 0 && (n == nil || flag&os.O_EXCL != 0) {
		n = s.get()
	}
	switch {
	case n == nil && flag&os.O_CREATE == 0:
		return nil, syscall.ENOENT
	case n == nil:
		n = &node{}
		s.set(n)
	case flag&os.O_CREATE != 0 && flag&os.O_EXCL != 0:
		return nil, fs.ErrExist
	case n.isDir():
		return nil, syscall.EISDIR
	case flag&os.O_TRUNC != 0:
		n.data = nil
	default:
		return n, nil
	}
	n.modified = time.Now()
	m.notify(n)
	return n, nil
}

// Create implements vfs.FS. There are no permissions here.
func (m *FS) Create(name string, _ ...string) (vfs.File, error) {
	return m.Open(name, os.O_RDWR|os.O_CREATE|os.O_EXCL)
}

// Mkdir implements vfs.FS.
func (m *FS) Mkdir(name string, _ ...string) error {
	return m.do(Op{Kind: OpMkdir, Name: name}, func() error {
		s, err := m.slot(name)
		if err != nil {
			return err
		}
		if s.get() != nil {
			return syscall.EEXIST
		}
		s.set(newDir())
		return nil
	})
}

// CheckWritable implements vfs.FS.
func (*FS) CheckWritable(string) error { return nil }

// Revalidate implements vfs.FS. The hook does not see it.
func (m *FS) Revalidate(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if dir, err := m.findDir(split(name)); err == nil {
		m.forgetNamesIn(dir)
	}
}

// MkdirAll implements vfs.FS.
func (m *FS) MkdirAll(name string) error {
	return m.do(Op{Kind: OpMkdir, Name: name}, func() error { return m.mkdirAll(split(name)) })
}

func (m *FS) mkdirAll(parts []string) error {
	n := m.root
	for _, part := range parts {
		s := m.slotIn(n, part)
		if s.lookUp() == nil && s.get() == nil {
			s.set(newDir())
		}
		if n = s.lookUp(); !n.isDir() {
			return syscall.ENOTDIR
		}
	}
	return nil
}

// ReadDir implements vfs.FS.
func (m *FS) ReadDir(name string) (names []string, err error) {
	err = m.do(Op{Kind: OpReadDir, Name: name}, func() error {
		dir, err := m.findDir(split(name))
		if err == nil {
			names = slices.Sorted(maps.Keys(dir.entries))
			m.forgetNamesIn(dir)
		}
		return err
	})
	return names, err
}

// SyncDir implements vfs.FS.
func (m *FS) SyncDir(name string) error {
	return m.do(Op{Kind: OpSyncDir, Name: name}, func() error {
		dir, err := m.findDir(split(name))
		if err == nil {
			dir.syncedEntries = maps.Clone(dir.entries)
		}
		return err
	})
}

// Remove implements vfs.FS.
func (m *FS) Remove(name string) error {
	return m.do(Op{Kind: OpRemove, Name: name}, func() error {
		s, err := m.slot(name)
		switch {
		case err != nil:
			return err
		case s.get() == nil:
			return syscall.ENOENT
		case len(s.get().entries) > 0:
			return syscall.ENOTEMPTY
		}
		m.notify(s.get())
		s.get().removedBy = m
		s.clear()
		return nil
	})
}

// Rename implements vfs.FS.
func (m *FS) Rename(from, to string) error {
	return m.move(OpRename, from, to, func(from, to slot) error {
		moved, replaced := from.get(), to.get()
		switch {
		case replaced != nil && replaced.isDir():
			return fs.ErrExist
		case replaced != nil && moved.isDir():
			return syscall.ENOTDIR
		}
		m.notify(moved)
		m.notify(replaced)
		if replaced != nil && replaced != moved {
			replaced.removedBy = m
		}
		from.clear()
		to.set(moved)
		return nil
	})
}

// Exchange implements vfs.FS, in one move.
func (m *FS) Exchange(a, b string) error {
	return m.move(OpExchange, a, b, func(a, b slot) error {
		first, second := a.get(), b.get()
		if second == nil {
			return syscall.ENOENT
		}
		a.set(second)
		b.set(first)
		return nil
	})
}

// move runs an operation on two names, of which the first must exist and
// neither may lie within the other.
func (m *FS) move(kind Kind, from, to string, run func(from, to slot) error) error {
	return m.do(Op{Kind: kind, Name: from, To: to}, func() error {
		source, sourceErr := m.slot(from)
		target, targetErr := m.slot(to)
		if err := errors.Join(sourceErr, targetErr); err != nil {
			return err
		}
		if source.get() == nil {
			return syscall.ENOENT
		}
		a, b := split(from), split(to)
		if common := min(len(a), len(b)); len(a) != len(b) && slices.Equal(a[:common], b[:common]) {
			return syscall.EINVAL
		}
		return run(source, target)
	})
}

// ReadFile returns a copy of a file. The hook and the counters do not see it, and
// it passes by a client's caches.
func (m *FS) ReadFile(name string) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	n, err := m.uncached().open(name, os.O_RDONLY)
	if err != nil {
		return nil, Op{Kind: OpOpen, Name: name}.wrap(err)
	}
	return append([]byte{}, n.data...), nil
}

// WriteFile sets the contents of a file, and makes it and its directories if
// need be. The hook does not see it, nothing is synced, and it passes by a
// client's caches.
func (m *FS) WriteFile(name string, data []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	op := Op{Kind: OpOpen, Name: name}
	if err := m.uncached().mkdirAll(split(filepath.Dir(name))); err != nil {
		return op.wrap(err)
	}
	n, err := m.uncached().open(name, os.O_CREATE|os.O_TRUNC)
	if err == nil {
		n.data = slices.Clone(data)
	}
	return op.wrap(err)
}

// CopyMode does nothing, since there are no permissions here.
func (*FS) CopyMode(_, _ string) error { return nil }
