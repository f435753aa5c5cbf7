package engine

import (
	"github.com/paso/paso/engine/internal/core"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
)

// Selector narrows one call to a part of a variable or dataset. With none, a
// call covers the whole array in the open step or, in mode ReadRandomAccess, in
// the first step that has it. The zero Selector changes nothing. A call refuses
// a selector that it cannot apply.
//
// It refers to the slices that it was made from. No call keeps them, not even a
// deferred one, so they can be changed between calls.
type Selector = core.Selector

// In selects a box of the shape, or of the block that [BlockID] selects. In a
// Put of a local or joined array it gives the block's extents, and starts at the origin.
func In(box selection.Box) Selector { return core.In(box) }

// Stride makes a Get take every nth cell of its box along each axis, starting
// with the first. A count of 10 with a stride of 3 gives 4 cells.
func Stride(n ...int) Selector { return core.Stride(n) }

// InMemory says that the caller's slice is a larger array, as one with ghost
// cells is. As in ADIOS2, within.Count is the shape of that array, and
// within.Start is where in it the selected cells begin. The rest is not touched.
func InMemory(within selection.Box) Selector { return core.InMemory(within) }

// AxisOrder makes a Get deliver its cells with their axes in another order: axis i
// of the result is axis order[i] of the selection, as in NumPy's transpose. [InMemory] is then in that order too.
func AxisOrder(order ...int) Selector { return core.InAxisOrder(order) }

// BlockID makes a Get read one block, by its index in what Blocks returns. A
// local array needs it, unless it has just one block.
func BlockID(id int) Selector { return core.BlockID(id) }

// AtStep selects the step of the dataset that has the number n. A negative n counts from the end: -1 is the last step.
func AtStep(n int) Selector { return StepRange(n, 1) }

// StepRange selects count steps of the dataset, from number first on, which may be negative
// as in [AtStep]. A Get puts them one after the other, and needs the variable to be in each.
func StepRange(first, count int) Selector { return core.StepRange(first, count) }

// OwnSteps is [StepRange] that counts only the steps that have the variable, as
// [Array.SetStepSelection] does: first is an index into what [Array.Steps] returns.
func OwnSteps(first, count int) Selector { return core.OwnSteps(first, count) }

// Fill makes a Get give value for the cells that no block covers, which are
// otherwise [ErrUnwritten]. T must be the variable's type, or [variable.Value].
func Fill[T any](value T) Selector { return core.Fill(value) }

// SkipUnwritten makes a Get leave the caller's memory as it is at the cells that no
// block covers, as ADIOS2 does. They are otherwise [ErrUnwritten]. [Fill] takes precedence.
func SkipUnwritten() Selector { return core.SkipUnwritten() }

// After makes a Put or Get wait for the work in one stream, and fail if that did.
// With a buffer, this takes the place of waiting for all work on its device.
func After(stream *memspace.Stream) Selector { return core.After(stream) }

// Reordered says that the caller's slice has element i of the selection at place(i),
// as with sites in even/odd order. Each element needs a place of its own, from 0 to
// their number less one. Several goroutines call place, until the data has been moved.
// It is for types with a codec, in host memory, and cannot go with [InMemory].
func Reordered(place func(i int) int) Selector { return core.Reordered(place) }

// TrustStatistics lets a search skip blocks by any min and max. Without it, it reads
// all of another writer's floats, whose min and max a NaN can spoil, and all blocks
// with a lossy operator, whose min and max may be those of the values before it. With it, cells of those can be missed.
func TrustStatistics() Selector { return core.TrustStatistics() }
