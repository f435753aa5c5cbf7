package disk

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/block"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/lazy"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/variable"
)

// ErrBounds is evidence of damage to a block with no checksums, but no proof: its writer may have got them wrong.
var ErrBounds = errs.Damaged("the data does not have the least and greatest value that its writer recorded")

// CheckBounds compares a block with its statistics, which is all that can speak for data
// with no checksums. With no error, confirmed is false if they say nothing about it.
func CheckBounds(ctx context.Context, step backend.Step, info *variable.Info, block *backend.Block, threads int) (confirmed bool, err error) {
	if has, err := HasBounds(ctx, step, info, block); !has {
		return false, err
	}
	cells, err := plan.Cells(ctx, step, info, block)
	if err != nil {
		return false, unlessUnsupported(err)
	}
	meter := NewMeter(info.Type, cells)
	if err := plan.Scan(meter.Cells(), threads); err != nil {
		return false, unlessUnsupported(err)
	}
	if least, greatest := meter.compare(block.Stats); least == 0 && greatest == 0 {
		return true, nil
	}
	return false, meter.disagreement(block.Stats, threads)
}

// HasBounds reports whether a block has statistics that its cells must agree with. A lossy block's need not.
func HasBounds(ctx context.Context, step backend.Step, info *variable.Info, block *backend.Block) (bool, error) {
	switch {
	case block.Stats == nil || block.Size == 0 || !info.Type.IsOrdered() || info.Type == variable.Char:
		return false, nil
	case isEmptyRange(info.Type, block.Stats):
		return false, nil
	case !block.Operator:
		return true, nil
	}
	exact, err := compress.Exact(plan.Stored(ctx, step, block))
	return exact, unlessUnsupported(err)
}

// isEmptyRange reports whether the least value is above the greatest, as ADIOS2 leaves them if it has seen no cell.
func isEmptyRange(t variable.Type, stats []byte) bool {
	return variable.NewValue(t, stats[:t.Size()]).Compare(variable.NewValue(t, stats[t.Size():][:t.Size()])) > 0
}

// A Meter takes the least and the greatest of the cells that are read through it.
type Meter struct {
	element variable.Type
	cells   lazy.Bytes
	read    block.Block
	used    atomic.Bool
}

// NewMeter returns one for a block's cells.
func NewMeter(element variable.Type, cells lazy.Bytes) *Meter {
	m := &Meter{element: element, cells: cells}
	m.read.Reset(element, true)
	m.read.FromFetch(cells.Read)
	return m
}

// Cells returns the cells, to be measured as they are read.
func (m *Meter) Cells() lazy.Bytes {
	return lazy.Bytes{Size: m.cells.Size, Read: func(offset int, buffer []byte) ([]byte, error) {
		m.used.Store(true)
		return m.read.Piece(offset, buffer)
	}}
}

// Stats returns what was measured, in the form of a block's statistics.
func (m *Meter) Stats() []byte { return m.read.Stats() }

// Check returns ErrBounds if the cells that were read speak against a block's statistics.
// Unless the block was read whole, they need only lie within those.
func (m *Meter) Check(stated []byte, whole bool, threads int) error {
	least, greatest := m.compare(stated)
	switch {
	case !m.used.Load(), least == 0 && greatest == 0:
		return nil
	case !whole && least >= 0 && greatest <= 0:
		return nil
	}
	return m.disagreement(stated, threads)
}

// compare compares the measured least and greatest value with the stated ones.
func (m *Meter) compare(stated []byte) (least, greatest int) {
	measured, size := m.Stats(), m.element.Size()
	at := func(offset int) int {
		return variable.NewValue(m.element, measured[offset:][:size]).Compare(variable.NewValue(m.element, stated[offset:][:size]))
	}
	return at(0), at(size)
}

// disagreement returns ErrBounds, unless there is a harmless reason for statistics that do not fit.
func (m *Meter) disagreement(stated []byte, threads int) error {
	// Zeros stand in where ADIOS2 took no statistics, and a NaN spoils those that it takes.
	if slices.Max(stated) == 0 {
		return nil
	}
	if spoilt, err := hasNaN(m.cells, m.element, threads); spoilt || err != nil {
		return err
	}
	return ErrBounds
}

func unlessUnsupported(err error) error {
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

func hasNaN(cells lazy.Bytes, t variable.Type, threads int) (bool, error) {
	if t != variable.Float32 && t != variable.Float64 && t != variable.LongDouble {
		return false, nil
	}
	var found atomic.Bool
	err := plan.Scan(lazy.Bytes{Size: cells.Size, Read: func(offset int, buffer []byte) ([]byte, error) {
		piece, err := cells.Read(offset, buffer)
		for at := 0; err == nil && at < len(piece) && !found.Load(); at += t.Size() {
			if variable.NewValue(t, piece[at:][:t.Size()]).IsNaN() {
				found.Store(true)
			}
		}
		return piece, err
	}}, threads)
	return found.Load(), err
}
