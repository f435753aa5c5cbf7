package backend

import "sync"

// PieceSize is how much of a block is handled at a time: small enough to stay
// in a core's L2 cache from one pass to the next, large enough to pay for a system call.
const PieceSize = 256 << 10

// Scratch holds a piece, and whatever around it a back end needs to check it.
type Scratch [PieceSize + ScratchMargin]byte

// ScratchMargin is how much longer than a read its scratch is.
const ScratchMargin = 32 << 10

// placedScratch starts its buffer in the middle of a page. A large array from malloc starts 16 bytes into one. If
// the source of a copy is that little behind it within their pages, the processor holds each load up for the store
// before it (4K aliasing), and reading 1 GiB took two thirds more of its time.
type placedScratch struct {
	_      [2 << 10]byte
	buffer Scratch
}

var scratches = sync.Pool{New: func() any { return &new(placedScratch).buffer }}

// NewScratch returns a buffer with arbitrary contents. Free gives it back.
func NewScratch() *Scratch { return scratches.Get().(*Scratch) }

// Free makes s available to another caller of NewScratch.
func (s *Scratch) Free() { scratches.Put(s) }
