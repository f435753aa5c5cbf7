// Package shm shares memory between processes of one user on one Linux host.
//
// A segment has no name. It is handed over a socket that has no file either,
// so the kernel frees both with the last process that holds them, however that ends.
package shm

import (
	"os"
	"sync/atomic"

	"github.com/paso/paso/internal/machine/raw"
)

// Access is what this process may do with a segment.
type Access int

// The kinds of access.
const (
	ReadOnly Access = iota
	ReadWrite
)

// Segment is shared memory, mapped into this process.
type Segment struct {
	// Bytes is valid until Resize or Close.
	Bytes   []byte
	mapping []byte // that Bytes lies in
	file    *os.File
	access  Access
}

// Word returns the 64 bits at an offset that is a multiple of 8.
func (s *Segment) Word(offset int) *atomic.Int64 {
	return &raw.Slice[atomic.Int64](s.Bytes[offset:])[0]
}
