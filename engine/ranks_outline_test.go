package engine_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/testing/testenv"
	"github.com/paso/paso/internal/testing/vfstest"
	"github.com/paso/paso/selection"
)

// writeCrowd writes two steps in which each of many ranks has a row of two blocks of "u", and variables of the other kinds.
// Cells hold 1000 times their step, plus their row. Rank 7 leaves a hole, and the last rank also writes over row 0.
func writeCrowd(t *testing.T, files *vfstest.FS, writers int) {
	ranksSucceed(t, writers, func(ctx context.Context, rank int, ranks engine.Option) error {
		io := engine.DeclareIO("writer", ranks, engine.OnFS(files), engine.DataFiles(writers))
		u := apiDefine[int32](t, io, "u", engine.Shape(writers, 2))
		own := apiDefine[int32](t, io, "own", engine.LocalArray(1))
		each := apiDefine[int32](t, io, "each", engine.LocalValue())
		late := apiDefine[int32](t, io, "late")
		joined := apiDefine[int32](t, io, "joined", engine.JoinedArray(0, 1))
		w := apiOpen(t, io, diskPath, engine.Write)
		for step := range 2 {
			value := int32(1000*step + rank)
			cell := []int32{value}
			err := errors.Join(w.BeginStep(ctx), engine.DefineAttribute(io, "step", int32(step)))
			err = errors.Join(err, own.Put(w, cell), each.PutValue(w, value), joined.Put(w, cell))
			for column := 0; column < 2 && rank != 7; column++ {
				err = errors.Join(err, u.Put(w, cell, cellsAt(rank, column, 1, 1)))
			}
			if rank == writers-1 {
				err = errors.Join(err, late.PutValue(w, value), u.Put(w, cell, cellsAt(0, 1, 1, 1)))
			}
			assert.NoError(t, errors.Join(err, w.EndStep(ctx)))
		}
		return w.Close(ctx)
	})
}

func cellsAt(row, column, rows, columns int) engine.Selector {
	return engine.In(selection.Box{Start: []int{row, column}, Count: []int{rows, columns}})
}

// askCrowd returns the answers to questions of every kind about each step of writeCrowd.
func askCrowd(ctx context.Context, t *testing.T, r *engine.Engine) (answers []string) {
	note := func(results ...any) { answers = append(answers, fmt.Sprint(results...)) }
	for r.BeginStep(ctx) == nil {
		u := apiInquire[int32](t, r, "u")
		note(u.Shape())
		note(u.Read(ctx, r, engine.BlockID(598)))
		note(u.Read(ctx, r, cellsAt(0, 0, 2, 2)))
		note(u.Read(ctx, r, cellsAt(300, 0, 1, 2)))
		note(u.Read(ctx, r, cellsAt(5, 0, 4, 2)))
		note(u.Read(ctx, r, cellsAt(5000, 0, 1, 2)))
		for row := 0; row < 400; row += 40 {
			note(u.Read(ctx, r, cellsAt(row, 1, 90, 1), engine.Fill(int32(-1))))
		}
		note(u.Read(ctx, r, engine.BlockID(700)))
		note(u.Read(ctx, r, engine.Fill(int32(-1))))
		each := apiInquire[int32](t, r, "each")
		note(each.Shape())
		note(each.Read(ctx, r, engine.In(selection.Box{Start: []int{350}, Count: []int{3}})))
		note(apiInquire[int32](t, r, "own").Read(ctx, r, engine.BlockID(400)))
		note(apiInquire[int32](t, r, "own").Read(ctx, r, engine.BlockID(512)))
		note(apiInquire[int32](t, r, "late").GetValue(ctx, r))
		joined := apiInquire[int32](t, r, "joined")
		note(joined.Shape())
		note(joined.Read(ctx, r, engine.In(selection.Box{Start: []int{350}, Count: []int{3}})))
		note(engine.InquireVariable[int32](r, "missing"))
		note(engine.InquireAttribute[int32](r, "step"))
		assert.NoError(t, r.EndStep(ctx))
	}
	return answers
}

func TestRanksReadAStepOfManyWritersAsOneDoes(t *testing.T) {
	files := vfstest.New()
	writeCrowd(t, files, 512)
	// The error for this names a block by its number among all.
	diskEdit(t, files, "data.300", func(b []byte) []byte { return bytes.Repeat([]byte{1}, len(b)) })
	want := askCrowd(t.Context(), t, apiOpen(t, diskIO(files), diskPath, engine.Read))
	require.Contains(t, strings.Join(want, "\n"), "[1000 1511 1001 1001]")
	require.Contains(t, strings.Join(want, "\n"), "block 598")
	ranksSucceed(t, 3, func(ctx context.Context, _ int, ranks engine.Option) error {
		r := apiOpen(t, engine.DeclareIO("reader", ranks, engine.OnFS(files)), diskPath, engine.Read)
		assert.Equal(t, want, askCrowd(ctx, t, r))
		return r.Close(ctx)
	})
}

func TestAReaderPaysForTheWritersThatItReads(t *testing.T) {
	testenv.CountsAllocations(t)
	const writers, readers = 2048, 32
	files := vfstest.New()
	writeCrowd(t, files, writers)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	ranksSucceed(t, readers, func(ctx context.Context, rank int, ranks engine.Option) error {
		r := apiOpen(t, engine.DeclareIO("reader", ranks, ranksOnlyData(t, files, rank)), diskPath, engine.Read)
		for step := range 2 {
			assert.NoError(t, r.BeginStep(ctx))
			row := 10 + 60*rank
			assert.Equal(t, []int32{int32(1000*step + row)}, apiRead[int32](t, r, "u", cellsAt(row, 0, 1, 1)))
			assert.Equal(t, []int32{int32(1000*step + row)}, apiRead[int32](t, r, "own", engine.BlockID(row)))
			got, err := engine.InquireAttribute[int32](r, "step")
			assert.NoError(t, errors.Join(err, r.EndStep(ctx)))
			assert.EqualValues(t, step, got)
		}
		return r.Close(ctx)
	})
	runtime.ReadMemStats(&after)
	assert.Less(t, int(after.TotalAlloc-before.TotalAlloc)/readers, len(diskBytes(t, files, "md.0"))*2/3)
}
