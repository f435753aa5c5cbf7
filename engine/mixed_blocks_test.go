package engine_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/vfstest"
	"github.com/paso/paso/selection"
)

const mixedRows, mixedColumns = 1500, 900

// mixedBoxes returns blocks from one cell to several requests, in bands of rows. They overlap, and leave holes.
func mixedBoxes(random *rand.Rand) (boxes []selection.Box) {
	for row := 0; row < mixedRows; {
		rows := min(1+random.IntN(1<<random.IntN(11)), mixedRows-row)
		for range 1 + random.IntN(8) {
			box := mixedBox(random, rows, mixedColumns)
			box.Start[0] += row
			boxes = append(boxes, box)
		}
		row += max(rows-random.IntN(2), 1)
	}
	return boxes
}

func mixedBox(random *rand.Rand, shape ...int) selection.Box {
	box := selection.All(shape...)
	for axis, extent := range shape {
		if random.IntN(3) > 0 {
			box.Start[axis] = random.IntN(extent)
			box.Count[axis] = 1 + random.IntN(extent-box.Start[axis])
		}
	}
	return box
}

// mixedCells returns the cells of a block, and also puts them into the whole array.
func mixedCells(whole []int64, box selection.Box, block int) []int64 {
	cells := make([]int64, box.Size())
	for i := range cells {
		at := (box.Start[0]+i/box.Count[1])*mixedColumns + box.Start[1] + i%box.Count[1]
		cells[i] = int64(block+1)<<32 + int64(at)
		whole[at] = cells[i]
	}
	return cells
}

// mixedWrite writes one step, and spoils the memory of each block once its Put has returned.
func mixedWrite(ctx context.Context, t *testing.T, io *engine.IO, path string, boxes []selection.Box) error {
	u := apiDefine[int64](t, io, "u", engine.Shape(mixedRows, mixedColumns))
	whole := make([]int64, mixedRows*mixedColumns)
	return apiSteps(ctx, apiOpen(t, io, path, engine.Write), 1, func(w *engine.Engine, _ int) (err error) {
		for block, box := range boxes {
			cells := mixedCells(whole, box, block)
			err = errors.Join(err, u.Put(w, cells, engine.In(box)))
			clear(cells)
		}
		return err
	})
}

// mixedCheck gets several selections together, with and without a stride and a transposition.
func mixedCheck(ctx context.Context, t *testing.T, io *engine.IO, path string, boxes []selection.Box, seed uint64) error {
	whole := make([]int64, mixedRows*mixedColumns)
	for block, box := range boxes {
		mixedCells(whole, box, block)
	}
	r := apiOpen(t, io, path, engine.Read)
	if err := r.BeginStep(ctx); err != nil {
		return err
	}
	u := apiInquire[int64](t, r, "u")
	random := rand.New(rand.NewPCG(seed, 2))
	var wants, gots [][]int64
	for i := range 4 {
		box := mixedBox(random, mixedRows, mixedColumns)
		selectors := []engine.Selector{engine.In(box), engine.Fill(int64(0))}
		stride := []int{1, 1}
		if i&1 != 0 {
			stride = []int{1 + random.IntN(3), 1 + random.IntN(3)}
			selectors = append(selectors, engine.Stride(stride...))
		}
		rows := (box.Count[0]-1)/stride[0] + 1
		columns := (box.Count[1]-1)/stride[1] + 1
		rowStep, columnStep := columns, 1
		if i&2 != 0 {
			rowStep, columnStep = 1, rows
			selectors = append(selectors, engine.AxisOrder(1, 0))
		}
		want := make([]int64, rows*columns)
		for cell := range want {
			row, column := cell/columns, cell%columns
			want[row*rowStep+column*columnStep] = whole[(box.Start[0]+row*stride[0])*mixedColumns+box.Start[1]+column*stride[1]]
		}
		wants = append(wants, want)
		gots = append(gots, slices.Repeat([]int64{-1}, len(want)))
		assert.NoError(t, u.GetDeferred(r, gots[i], selectors...))
	}
	err := r.EndStep(ctx)
	for i := range wants {
		assert.True(t, slices.Equal(wants[i], gots[i]), "seed %d, Get %d", seed, i)
	}
	return errors.Join(err, r.Close(ctx))
}

func TestTheLaterBlockCountsWhateverTheSizeOfRequests(t *testing.T) {
	const seeds = 12
	threads := engine.Threads(4)
	for seed := range uint64(seeds) {
		boxes := mixedBoxes(rand.New(rand.NewPCG(seed, 1)))
		files := vfstest.New()
		if seed%2 == 1 {
			files = files.Client(1 << 20) // which asks for the requests of a file server
		}
		io := engine.DeclareIO("sim", threads, engine.OnFS(files), engine.Checksums(seed%4 < 3))
		assert.NoError(t, mixedWrite(t.Context(), t, io, diskPath, boxes))
		assert.NoError(t, mixedCheck(t.Context(), t, io, diskPath, boxes, seed))
	}
	streamEachPath(t, func(t *testing.T, p streamPath) {
		for seed := range uint64(seeds / 4) {
			boxes := mixedBoxes(rand.New(rand.NewPCG(seed, 1)))
			path := apiPath(t)
			streamRanks(t, 1, func(ctx context.Context, _ int, _ engine.Option) error {
				return mixedWrite(ctx, t, streamEngine(t, engine.DeclareIO("sim", p.options(threads)...)), path, boxes)
			}, 1, func(ctx context.Context, _ int, _ engine.Option) error {
				return mixedCheck(ctx, t, streamEngine(t, engine.DeclareIO("analysis", p.options(threads)...)), path, boxes, seed)
			})
		}
	})
}
