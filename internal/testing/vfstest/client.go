package vfstest

import (
	"maps"
	"os"
)

// Client returns m as one more node of a cluster sees it over NFS. m itself is
// the server, and has no caches. A client caches, until Expire:
//
//   - Names, both those that it found and those that it did not. A name still
//     leads to a file or directory that another node has moved away. ReadDir
//     refreshes the names in that directory, and the client's own changes
//     refresh the names that they change.
//   - The size and the pages of files. Open, Lock and Revalidate refresh those of a file.
//   - Its writes. Sync, Truncate and Close send them to the server, as whole
//     pages of pageSize bytes: they overwrite what another node has written to
//     the same page in the meantime.
//
// Locks are never cached. A file that another node has removed gives ESTALE,
// other than for cached pages. The hook and the counters are the server's. Kill
// and Crash see only what has reached the server.
func (m *FS) Client(pageSize int) *FS {
	return &FS{
		server: m.server,
		cache:  &cache{pageSize: pageSize, names: map[slot]*node{}, files: map[*node]*cached{}},
	}
}

type cache struct {
	pageSize int
	names    map[slot]*node // nil for a name that was not found
	files    map[*node]*cached
}

// Expire does what time does to a client: it sends its writes to the server, and
// forgets all names, sizes and pages. On the server it does nothing.
func (m *FS) Expire() {
	if m.cache == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.cache.names)
	for _, file := range m.cache.files {
		_ = file.writeBack() // the pages stay dirty, so Sync or Close reports it
		file.revalidate()
	}
}

func (m *FS) uncached() *FS { return &FS{server: m.server} }

// lookUp returns what the client believes to be in the slot. Like Linux, it asks
// again if the server says that what it knew has been removed.
func (s slot) lookUp() *node {
	if s.fs.cache == nil {
		return s.get()
	}
	n, known := s.fs.cache.names[s]
	if !known || n != nil && n.removedBy != nil {
		return s.get()
	}
	return n
}

func (s slot) remember(n *node) {
	if s.fs.cache != nil {
		s.fs.cache.names[s] = n
	}
}

func (m *FS) forgetNamesIn(dir *node) {
	if m.cache != nil {
		maps.DeleteFunc(m.cache.names, func(s slot, _ *node) bool { return s.dir == dir })
	}
}

// openContents returns the way to the bytes of a file that was just opened.
func (m *FS) openContents(n *node, flag int) fileContents {
	if m.cache == nil {
		return stored{m, n}
	}
	file := m.cache.files[n]
	if file == nil {
		file = &cached{stored: stored{m, n}, pageSize: m.cache.pageSize, pages: map[int]*page{}}
		m.cache.files[n] = file
	}
	if flag&os.O_TRUNC != 0 {
		clear(file.pages)
	}
	file.revalidate()
	return file
}
