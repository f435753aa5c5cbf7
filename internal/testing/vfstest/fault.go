package vfstest

import (
	"errors"
	"io"
	"io/fs"
	"slices"
)

// Kind tells operations apart.
type Kind string

// The operations that a hook sees.
const (
	OpOpen     Kind = "open"
	OpMkdir    Kind = "mkdir"
	OpReadDir  Kind = "readdir"
	OpRemove   Kind = "remove"
	OpRename   Kind = "rename"
	OpExchange Kind = "exchange"
	OpSyncDir  Kind = "syncdir"
	OpRead     Kind = "read"
	OpWrite    Kind = "write"
	OpSize     Kind = "size"
	OpTruncate Kind = "truncate"
	OpSync     Kind = "sync"
	// OpClose closes the file even when it fails, as on a real system.
	OpClose Kind = "close"
	// OpLock is both Lock and Locked. Failing it with errors.ErrUnsupported
	// gives a file system without locks.
	OpLock Kind = "lock"
)

// Op is an operation that is about to happen.
type Op struct {
	Kind   Kind
	Name   string // as the caller gave it; for an open file, as it was opened
	To     string // the second name of a rename or an exchange
	Flag   int    // of an open
	Offset int64  // of a read or a write; the new size of a truncation
	Length int    // of a read or a write
}

// Tear returns an error for a hook to return. With it, a write stores its first
// n bytes and then fails with err. Any other operation just fails.
func (op Op) Tear(n int, err error) error { return &torn{min(max(n, 0), op.Length), err} }

type torn struct {
	after int
	error
}

func (t *torn) Unwrap() error { return t.error }

func (op Op) wrap(err error) error {
	if err == nil || op.Kind == OpRead && errors.Is(err, io.EOF) {
		return err
	}
	return &fs.PathError{Op: string(op.Kind), Path: op.Name, Err: err}
}

// Fail has hook called before every operation; nil stops that. If hook returns
// an error, the operation fails with it and changes nothing. The hook may block
// or use the file system, Crash and Kill included. It runs on the goroutine of
// the operation, so it may run on several at once.
func (m *FS) Fail(hook func(op Op) error) { m.hook.Store(&hook) }

func (m *FS) consult(op Op) error {
	if hook := m.hook.Load(); hook != nil && *hook != nil {
		return (*hook)(op)
	}
	return nil
}

// Crash returns the least that a power cut now would leave: the contents of
// each file as of its last Sync, and the names in each directory, the root too,
// as of its last SyncDir. The result has no hook, and m carries on unchanged.
func (m *FS) Crash() *FS { return m.snapshot(true) }

// Kill returns what the death of the process now would leave: all that was
// written, synced or not, and no locks. The result has no hook, and m carries
// on unchanged.
func (m *FS) Kill() *FS { return m.snapshot(false) }

func (m *FS) snapshot(onlySynced bool) *FS {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := copier{onlySynced, map[*node]*node{}}
	result := New()
	result.root = c.node(m.root)
	return result
}

type copier struct {
	onlySynced bool
	copies     map[*node]*node
}

func (c copier) node(n *node) *node {
	if done := c.copies[n]; done != nil {
		return done
	}
	data := n.data
	entries := n.entries
	if c.onlySynced {
		data = n.syncedData
		entries = n.syncedEntries
	}
	// Synced data is replaced but never changed, so it can be shared.
	result := &node{data: slices.Clone(data), syncedData: n.syncedData, modified: n.modified}
	c.copies[n] = result
	if n.isDir() {
		result.entries, result.syncedEntries = c.entries(entries), c.entries(n.syncedEntries)
	}
	return result
}

func (c copier) entries(entries map[string]*node) map[string]*node {
	result := make(map[string]*node, len(entries))
	for name, n := range entries {
		result[name] = c.node(n)
	}
	return result
}
