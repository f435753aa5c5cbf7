package release

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
	"github.com/paso/paso/variable/operator"
)

// content is one thing in a dataset: how a rank writes it, and what a reader must find.
type content struct {
	put   func(w writer) error
	check func(t *testing.T, r reader)
}

type writer struct {
	*engine.Engine
	io                *engine.IO
	step, rank, ranks int
}

// reader has a step open, which so many ranks wrote.
type reader struct {
	*engine.Engine
	step, ranks int
}

func put[T any](w writer, name string, cells []T, definitions ...engine.Definition) error {
	w.io.RemoveVariable(name)
	v, err := engine.DefineVariable[T](w.io, name, definitions...)
	if err != nil {
		return err
	}
	return v.Put(w.Engine, cells)
}

func inquire[T any](t *testing.T, r reader, name string, kind variable.Kind) *engine.Variable[T] {
	v, err := engine.InquireVariable[T](r.Engine, name)
	require.NoError(t, err)
	require.Equal(t, kind, v.Kind(), name)
	return v
}

func read[T any](t *testing.T, r reader, v *engine.Variable[T], selectors ...engine.Selector) []T {
	cells, err := v.Read(t.Context(), r.Engine, selectors...)
	require.NoError(t, err)
	return cells
}

// formula gives cell i of a step, counted in the order of memory.
type formula[T any] func(step, i int) T

func (f formula[T]) cells(step, first, n int) []T {
	cells := make([]T, n)
	for i := range cells {
		cells[i] = f(step, first+i)
	}
	return cells
}

// array is a global array whose first axis is shared out evenly between the ranks.
func array[T comparable](name string, shape []int, f formula[T], more ...engine.Definition) content {
	size := selection.All(shape...).Size()
	return content{
		put: func(w writer) error {
			box := selection.All(shape...).Clone()
			box.Count[0] /= w.ranks
			box.Start[0] = w.rank * box.Count[0]
			definitions := append([]engine.Definition{engine.Shape(shape...), engine.Block(box)}, more...)
			return put(w, name, f.cells(w.step, w.rank*size/w.ranks, size/w.ranks), definitions...)
		},
		check: func(t *testing.T, r reader) {
			v := inquire[T](t, r, name, variable.GlobalArray)
			assert.Equal(t, shape, v.Shape(), name)
			assert.True(t, slices.Equal(f.cells(r.step, 0, size), read(t, r, v)), "%s in step %d", name, r.step)
			// A part of a block takes another way through checksums and segments.
			last, row := selection.All(shape...).Clone(), size/shape[0]
			last.Start[0], last.Count[0] = shape[0]-1, 1
			if !r.Dataset().ColumnMajor {
				assert.Equal(t, f.cells(r.step, size-row, row), read(t, r, v, engine.In(last)), name)
			}
		},
	}
}

// ofType is an array, a value, an attribute that changes and a list that does not, all of one type.
func ofType[T comparable](name string, stored variable.Type, f formula[T]) content {
	parts := []content{value(name+"/value", stored, f), attributes(name, f)}
	if stored != variable.String {
		parts = append(parts, array(name+"/array", []int{6, 2}, f))
	}
	return all(parts...)
}

func all(parts ...content) content {
	return content{
		put: func(w writer) (err error) {
			for _, part := range parts {
				err = errors.Join(err, part.put(w))
			}
			return err
		},
		check: func(t *testing.T, r reader) {
			for _, part := range parts {
				part.check(t, r)
			}
		},
	}
}

func value[T any](name string, stored variable.Type, f formula[T]) content {
	return content{
		put: func(w writer) error { return put(w, name, f.cells(w.step, 1, 1)) },
		check: func(t *testing.T, r reader) {
			v := inquire[T](t, r, name, variable.GlobalValue)
			assert.Equal(t, stored, v.Type(), name)
			assert.Equal(t, f.cells(r.step, 1, 1), read(t, r, v), name)
		},
	}
}

func attributes[T any](name string, f formula[T]) content {
	return content{
		put: func(w writer) error {
			return errors.Join(engine.DefineAttribute(w.io, name+"/changing", f(w.step, 2)),
				engine.DefineAttributeArray(w.io, name+"/list", f.cells(0, 0, 3)))
		},
		check: func(t *testing.T, r reader) {
			one, err := engine.InquireAttribute[T](r.Engine, name+"/changing")
			require.NoError(t, err)
			assert.Equal(t, f(r.step, 2), one, name)
			list, err := engine.InquireAttributeArray[T](r.Engine, name+"/list")
			require.NoError(t, err)
			assert.Equal(t, f.cells(0, 0, 3), list, name)
		},
	}
}

func ramp(step, i int) float64 { return float64(1000*step+i) + 0.25 }

// kinds has a local value, a local array, a joined array, and an array that grows and is in even steps only.
var kinds = content{
	put: func(w writer) error {
		f := formula[float64](ramp)
		err := errors.Join(
			put(w, "local value", f.cells(w.step, w.rank, 1), engine.LocalValue()),
			put(w, "local array", f.cells(w.step, 10*w.rank, w.rank+2), engine.LocalArray(w.rank+2)),
			put(w, "joined", f.cells(w.step, 6*w.rank, 6), engine.JoinedArray(0, 2, 3)))
		if w.step%2 == 0 && w.rank == 0 {
			err = errors.Join(err, put(w, "growing", f.cells(w.step, 0, w.step+2), engine.Shape(w.step+2)))
		}
		return err
	},
	check: func(t *testing.T, r reader) {
		f := formula[float64](ramp)
		assert.Equal(t, f.cells(r.step, 0, r.ranks), read(t, r, inquire[float64](t, r, "local value", variable.LocalValue)))
		joined := inquire[float64](t, r, "joined", variable.JoinedArray)
		assert.Equal(t, []int{2 * r.ranks, 3}, joined.Shape())
		assert.Equal(t, f.cells(r.step, 0, 6*r.ranks), read(t, r, joined))

		local := inquire[float64](t, r, "local array", variable.LocalArray)
		blocks, err := local.Blocks()
		require.NoError(t, err)
		require.Len(t, blocks, r.ranks)
		for rank, block := range blocks {
			want := f.cells(r.step, 10*rank, rank+2)
			assert.Equal(t, want, read(t, r, local, engine.BlockID(rank)))
			assert.Equal(t, rank, block.Writer)
			assert.Equal(t, [2]float64{want[0], want[rank+1]}, [2]float64{block.Min.Float64(), block.Max.Float64()})
		}

		if r.step%2 == 0 {
			assert.Equal(t, f.cells(r.step, 0, r.step+2), read(t, r, inquire[float64](t, r, "growing", variable.GlobalArray)))
		} else {
			_, err := engine.InquireVariable[float64](r.Engine, "growing")
			assert.ErrorIs(t, err, engine.ErrNotFound)
		}
	},
}

// takingTurns has variables of every kind that a different rank puts in each step, so that the others need stand-ins.
var takingTurns = content{
	put: func(w writer) error {
		if w.rank != w.step%w.ranks {
			return nil
		}
		cells := formula[float64](ramp).cells(w.step, 0, 6)
		return errors.Join(
			put(w, "value", cells[:1]),
			put(w, "text", []string{fmt.Sprint("step ", w.step)}),
			put(w, "local value", cells[:1], engine.LocalValue()),
			put(w, "global array", cells, engine.Shape(6)),
			put(w, "local array", cells, engine.LocalArray(6)),
			put(w, "joined", cells, engine.JoinedArray(0, 2, 3)))
	},
	check: func(t *testing.T, r reader) {
		cells := formula[float64](ramp).cells(r.step, 0, 6)
		assert.Equal(t, []string{fmt.Sprint("step ", r.step)}, read(t, r, inquire[string](t, r, "text", variable.GlobalValue)))
		for name, size := range map[string]int{"value": 1, "local value": 1, "global array": 6, "local array": 6, "joined": 6} {
			v, err := engine.InquireVariable[float64](r.Engine, name)
			require.NoError(t, err)
			blocks, err := v.Blocks()
			require.NoError(t, err)
			require.Len(t, blocks, 1, name)
			assert.Equal(t, r.step%r.ranks, blocks[0].Writer, name)
			assert.Equal(t, cells[:size], read(t, r, v, engine.BlockID(0)), name)
		}
	},
}

// flush cuts a step's data in two pieces.
var flush = content{
	put:   func(w writer) error { return w.PerformDataWrite(context.Background()) },
	check: func(*testing.T, reader) {},
}

// sawtooth repeats itself, so that many segments take little room, but no two segments are alike.
func sawtooth(step, i int) float64 { return float64(step + i%16 + i>>15) }

func compressed(name string, op operator.Operator, storedAs string, rows int) content {
	c := array(name, []int{rows, 128}, sawtooth, engine.Compressed(op))
	return all(c, operatorIs(name, storedAs))
}

func operatorIs(name, want string) content {
	return content{
		put: func(writer) error { return nil },
		check: func(t *testing.T, r reader) {
			got := ""
			for frame, err := range inquire[float64](t, r, name, variable.GlobalArray).Frames(t.Context()) {
				require.NoError(t, err)
				if frame.Compressed && frame.StoredSize > 0 {
					got, err = frame.Operator(t.Context())
					require.NoError(t, err)
					break
				}
			}
			assert.Equal(t, want, got, name)
		},
	}
}

// lossy is a smooth array through ZFP. It must be near its formula and, in step 0,
// decode to the same bits for ever: those whose SHA-256 starts with digest.
func lossy(name string, op operator.Operator, planes int, tolerance float64, digest string) content {
	const side = 16
	shape := []int{planes, side, side}
	f := formula[float64](func(step, i int) float64 {
		z, y, x := i/(side*side), i/side%side, i%side
		return float64(1024*step+3*z+x*y+x*x+i%3) / 1024
	})
	check := func(t *testing.T, r reader) {
		v := inquire[float64](t, r, name, variable.GlobalArray)
		got, worst := read(t, r, v), 0.0
		require.Len(t, got, planes*side*side)
		for i, cell := range got {
			worst = max(worst, math.Abs(cell-f(r.step, i)))
		}
		assert.LessOrEqual(t, worst, tolerance, name)
		last := selection.Box{Start: []int{planes - 1, 0, 0}, Count: []int{1, side, side}}
		assert.Equal(t, got[len(got)-side*side:], read(t, r, v, engine.In(last)), name)
		if r.step == 0 {
			sum := sha256.New()
			require.NoError(t, binary.Write(sum, binary.LittleEndian, got))
			assert.Equal(t, digest, fmt.Sprintf("%.8x", sum.Sum(nil)), name)
		}
	}
	return all(content{array(name, shape, f, engine.Compressed(op)).put, check}, operatorIs(name, "zfp"))
}
