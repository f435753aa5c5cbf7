package disk

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/payload"
	"github.com/paso/paso/engine/internal/plan"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/internal/operate"
	"github.com/paso/paso/variable"
)

// ErrBounds is evidence of damage to a block with no checksums, but no proof: its writer may have got them wrong.
var ErrBounds = errs.Damaged("the data does not have the least and greatest value that its writer recorded")

// CheckBounds compares a block with its statistics, which is all that can speak for data
// with no checksums. With no error, confirmed is false if they say nothing about it.
func CheckBounds(ctx context.Context, step backend.Step, info *variable.Info, block *backend.Block, threads int) (confirmed bool, err error) {
	t := info.Type
	if block.Stats == nil || block.Size == 0 || !t.IsOrdered() || t == variable.Char {
		return false, nil
	}
	if block.Operator {
		if exact, err := operate.Exact(plan.Stored(ctx, step, block)); !exact {
			return false, unlessUnsupported(err)
		}
	}
	cells, err := plan.Cells(ctx, step, info, block)
	var measured payload.Block
	measured.Reset(t, true)
	if measured.FromFetch(cells.Read); err == nil {
		err = plan.Scan(operate.Bytes{Size: cells.Size, Read: measured.Piece}, threads)
	}
	if err != nil {
		return false, unlessUnsupported(err)
	}
	same := func(at int) bool {
		a, b := variable.NewValue(t, measured.Stats()[at:][:t.Size()]), variable.NewValue(t, block.Stats[at:][:t.Size()])
		return a.Compare(b) == 0
	}
	if same(0) && same(t.Size()) {
		return true, nil
	}
	// Zeros stand in where ADIOS2 took no statistics, and a NaN spoils those that it takes.
	if spoilt, err := hasNaN(cells, t, threads); spoilt || err != nil || slices.Max(block.Stats) == 0 {
		return false, err
	}
	return false, ErrBounds
}

func unlessUnsupported(err error) error {
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

func hasNaN(cells operate.Bytes, t variable.Type, threads int) (bool, error) {
	if t != variable.Float32 && t != variable.Float64 && t != variable.LongDouble {
		return false, nil
	}
	var found atomic.Bool
	err := plan.Scan(operate.Bytes{Size: cells.Size, Read: func(offset int, buffer []byte) ([]byte, error) {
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
