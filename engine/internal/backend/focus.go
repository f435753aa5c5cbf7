package backend

import (
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/selection"
)

// Focus says which of a variable's blocks a question needs. The zero Focus needs them all.
type Focus struct {
	Need Need
	// Box is for NeedCells. It is the caller's and may be wrong. With no axes, it is all cells.
	Box selection.Box
	// Block is for NeedBlock, and may be wrong too.
	Block int
}

// Need is what a question is about.
type Need uint8

// The needs.
const (
	NeedAllBlocks Need = iota
	// NeedInfo needs no block.
	NeedInfo
	// NeedCells needs the blocks that a Get of the box reads, if it selects no block by its number.
	NeedCells
	// NeedBlock needs the block of one number.
	NeedBlock
)

// FocusingStep is a Step that can decode some of a variable's blocks for less than all of them.
type FocusingStep interface {
	// Focus is Variable that may leave out blocks which are not needed. It reports
	// false if the caller is to call Variable, as it also does for any failure.
	Focus(name string, focus Focus, into *model.Variable) bool
}
