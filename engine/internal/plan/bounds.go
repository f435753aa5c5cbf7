package plan

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/lazy"
	"github.com/paso/paso/internal/compress"
	"github.com/paso/paso/internal/machine/kernel"
	"github.com/paso/paso/variable"
)

// ErrBounds is evidence of damage to a block with no checksums, but no proof: its writer may have got them wrong.
var ErrBounds = errs.Damaged("the data does not have the least and greatest value that its writer recorded")

// maxStatsSize is the bytes of two long doubles.
const maxStatsSize = 32

// Stats returns the least element and then the greatest as the writer recorded them, or nil.
func (b *Block) Stats() []byte {
	if b.statsSize == 0 {
		return nil
	}
	return b.stats[:b.statsSize]
}

// IsExact reports whether the block reads as the very values that were put.
func (b *Block) IsExact(ctx context.Context) (bool, error) {
	if !b.Operator {
		return true, nil
	}
	return compress.Exact(b.Frame(ctx))
}

// HasBounds reports whether the block has statistics that its cells must agree with. A lossy block's need not.
func (b *Block) HasBounds(ctx context.Context) (bool, error) {
	t := b.array.Type
	if b.Stats() == nil || b.Size == 0 || !t.IsOrdered() || t == variable.Char {
		return false, nil
	}
	if least, greatest := splitStats(t, b.Stats()); least.Compare(greatest) > 0 {
		return false, nil // as ADIOS2 leaves them if it has seen no cell
	}
	exact, err := b.IsExact(ctx)
	return exact, UnlessUnsupported(err)
}

func splitStats(t variable.Type, stats []byte) (least, greatest variable.Value) {
	half := len(stats) / 2
	return variable.NewValue(t, stats[:half]), variable.NewValue(t, stats[half:])
}

// UnlessUnsupported returns nil for an error that only says that paso lacks an operator.
func UnlessUnsupported(err error) error {
	if errs.IsUnsupportedContent(err) {
		return nil
	}
	return err
}

// CheckBounds compares the block with its statistics, which is all that can speak for data
// with no checksums. With no error, confirmed is false if they say nothing about it.
func (b *Block) CheckBounds(ctx context.Context, threads int) (confirmed bool, err error) {
	if has, err := b.HasBounds(ctx); !has {
		return false, err
	}
	measured, err := b.Measure(ctx, threads)
	if err != nil {
		return false, UnlessUnsupported(err)
	}
	return b.CompareBounds(ctx, measured, threads)
}

// Measure reads all cells, and returns their statistics if their type is ordered.
func (b *Block) Measure(ctx context.Context, threads int) ([]byte, error) {
	cells, err := b.Cells(ctx)
	if err != nil {
		return nil, err
	}
	meter := NewMeter(b.array.Type)
	err = Scan(meter.Watch(cells), threads, nil)
	return meter.Stats(), err
}

// CompareBounds is CheckBounds for a block that HasBounds, given the statistics of all its cells.
func (b *Block) CompareBounds(ctx context.Context, measured []byte, threads int) (confirmed bool, err error) {
	if least, greatest := b.compare(measured); least == 0 && greatest == 0 {
		return true, nil
	}
	return false, b.explainBounds(ctx, threads)
}

// CheckWithinBounds is CompareBounds for the statistics of some of the cells.
func (b *Block) CheckWithinBounds(ctx context.Context, measured []byte, threads int) error {
	if least, greatest := b.compare(measured); least >= 0 && greatest <= 0 {
		return nil
	}
	return b.explainBounds(ctx, threads)
}

// compare compares the measured least and greatest value with the recorded ones.
func (b *Block) compare(measured []byte) (least, greatest int) {
	measuredLeast, measuredGreatest := splitStats(b.array.Type, measured)
	recordedLeast, recordedGreatest := splitStats(b.array.Type, b.Stats())
	return measuredLeast.Compare(recordedLeast), measuredGreatest.Compare(recordedGreatest)
}

// explainBounds returns ErrBounds, unless there is a harmless reason for statistics that do not fit.
func (b *Block) explainBounds(ctx context.Context, threads int) error {
	// Zeros stand in where ADIOS2 took no statistics, and a NaN spoils those that it takes.
	if slices.Max(b.Stats()) == 0 {
		return nil
	}
	if spoilt, err := b.spoilsStatistics(ctx, threads); spoilt || err != nil {
		return err
	}
	return ErrBounds
}

// CanBeNaN reports whether a type is one of the real numbers.
func CanBeNaN(t variable.Type) bool {
	return t == variable.Float32 || t == variable.Float64 || t == variable.LongDouble
}

// spoilsStatistics reports whether the block has a value with which its writer gets min and max wrong.
func (b *Block) spoilsStatistics(ctx context.Context, threads int) (bool, error) {
	t := b.array.Type
	if !CanBeNaN(t) {
		return false, nil
	}
	cells, err := b.Cells(ctx)
	if err != nil {
		return false, err
	}
	omitsInfinity := b.data.Traits().FiniteStatistics
	var found atomic.Bool
	err = Scan(cells, threads, func(piece []byte) {
		for at := 0; at < len(piece) && !found.Load(); at += t.Size() {
			value := variable.NewValue(t, piece[at:][:t.Size()])
			if value.IsNaN() || omitsInfinity && math.IsInf(value.Float64(), 0) {
				found.Store(true)
			}
		}
	})
	return found.Load(), err
}

// A Meter takes the least and the greatest of the cells that are read through it.
type Meter struct {
	number variable.Type
	mutex  sync.Mutex
	bounds kernel.Range
	isUsed bool
}

// NewMeter returns one for cells of a type. Unless that is ordered, it measures nothing.
func NewMeter(t variable.Type) *Meter {
	switch {
	case !t.IsOrdered():
		return new(Meter)
	case t == variable.Char:
		t = variable.Int8
	}
	return &Meter{number: t, bounds: kernel.NewRange(t)}
}

// Watch returns the same cells, to be measured as they are read.
func (m *Meter) Watch(cells lazy.Bytes) lazy.Bytes {
	return lazy.Bytes{Size: cells.Size, Read: func(offset int, buffer []byte) ([]byte, error) {
		piece, err := cells.Read(offset, buffer)
		if err != nil || m.number == 0 {
			return piece, err
		}
		bounds := kernel.NewRange(m.number)
		bounds.Add(piece)
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.bounds.Merge(&bounds)
		m.isUsed = true
		return piece, nil
	}}
}

// Stats returns what was measured, in the form of a block's statistics. It is nil if no cell was read.
func (m *Meter) Stats() []byte {
	if !m.isUsed {
		return nil
	}
	return m.bounds.Append(nil)
}
