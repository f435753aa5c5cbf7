package transport_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
)

func ExampleHalo() {
	err := transport.Run(context.Background(), 2, func(ctx context.Context, comm transport.Comm) error {
		halo, err := transport.NewHalo[int32](ctx, comm, transport.HaloSpec{
			Shape: []int{6}, Width: []int{1}, Periodic: []bool{true},
		})
		if err != nil {
			return err
		}
		first := int32(10 + halo.Box().Start[0])
		u := []int32{0, first, first + 1, first + 2, 0}
		if err := halo.Start(ctx, memspace.Wrap(u)); err != nil {
			return err
		}
		// Work that needs no ghost cells goes here.
		err = halo.Wait(ctx)
		if comm.Rank() == 0 {
			fmt.Println(u)
		}
		return errors.Join(err, halo.Close())
	})
	fmt.Println(err)
	// Output:
	// [15 10 11 12 13]
	// <nil>
}

// drawHalo returns settings with every list filled in.
func drawHalo(t *rapid.T, grid selection.Grid) transport.HaloSpec {
	axes := len(grid)
	largest := []int{1: 40, 12, 7, 4, 3}[axes]
	return transport.HaloSpec{
		Grid:       grid,
		Shape:      rapid.SliceOfN(rapid.OneOf(rapid.IntRange(1, largest), rapid.IntRange(0, largest), rapid.Just(largest)), axes, axes).Draw(t, "shape"),
		Width:      rapid.SliceOfN(rapid.IntRange(0, largest/2+1), axes, axes).Draw(t, "width"),
		Periodic:   rapid.SliceOfN(rapid.Bool(), axes, axes).Draw(t, "periodic"),
		Transpose:  rapid.SliceOfN(rapid.SampledFrom([]bool{false, false, true}), axes, axes).Draw(t, "transpose"),
		Corners:    rapid.Bool().Draw(t, "corners"),
		Fields:     rapid.IntRange(1, 3).Draw(t, "fields"),
		BatchLimit: rapid.SampledFrom([]int{0, 1, 100, 1 << 20}).Draw(t, "limit"),
	}
}

// A haloModel says from global coordinates alone what a rank must hold.
type haloModel[T memspace.Number] struct {
	transport.HaloSpec
	box   selection.Box
	shape []int
	value func(int) T
}

// cell returns the value of the global array at a place in the rank's array,
// whether there is one, and the axes on which that place is a ghost.
func (m haloModel[T]) cell(at []int, salt int) (value T, exists bool, ghostOn []int) {
	index, exists := 0, true
	for axis, n := range m.Shape {
		i := at[axis] - m.Width[axis]
		if i < 0 || i >= m.box.Count[axis] {
			ghostOn = append(ghostOn, axis)
		}
		i += m.box.Start[axis]
		if m.Periodic[axis] && n > 0 {
			i = (i%n + n) % n
		}
		index, exists = index*n+i, exists && i >= 0 && i < n
	}
	return m.value(1 + index*7 + salt), exists, ghostOn
}

// field returns the array before and after an exchange.
func (m haloModel[T]) field(salt int) (before, after []T) {
	size := selection.All(m.shape...).Size()
	before, after = make([]T, size), make([]T, size)
	for i := range size {
		at, _ := selection.Grid(m.shape).Coords(i)
		value, exists, ghostOn := m.cell(at, salt)
		before[i], after[i] = m.value(-1-i), m.value(-1-i)
		if len(ghostOn) == 0 {
			before[i] = value
		}
		if exists && (len(ghostOn) == 0 || len(ghostOn) == 1 && !m.Transpose[ghostOn[0]] || len(ghostOn) > 1 && m.Corners) {
			after[i] = value
		}
	}
	return before, after
}

func (m haloModel[T]) transposed(axis, side, salt int) []T {
	reversed := slices.Clone(m.box.Count)
	reversed[axis] = m.Width[axis]
	slices.Reverse(reversed)
	face := make([]T, selection.All(reversed...).Size())
	for i := range face {
		at, _ := selection.Grid(reversed).Coords(i)
		slices.Reverse(at)
		for a := range at {
			at[a] += m.Width[a]
		}
		at[axis] += side*(m.box.Count[axis]+m.Width[axis]) - m.Width[axis]
		if value, exists, _ := m.cell(at, salt); exists {
			face[i] = value
		}
	}
	return face
}

// checkHalo exchanges a few times, with each rank flushing at other moments.
func checkHalo[T memspace.Number](ctx context.Context, comm transport.Comm, spec transport.HaloSpec, value func(int) T) (err error) {
	halo, err := transport.NewHalo[T](ctx, comm, spec)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, halo.Close()) }()
	m := haloModel[T]{spec, halo.Box(), halo.Memory().Count, value}
	for round := range 2 {
		var results []memspace.Buffer[T]
		var got, want [][]T
		for f := range spec.Fields {
			before, after := m.field(3*round + f)
			u, noRoom := memspace.New[T](cmp.Or(spec.Space, memspace.Host), len(before))
			defer func() { err = errors.Join(err, u.Free()) }()
			results, want = append(results, u), append(want, after)
			err = errors.Join(err, noRoom, memspace.Copy(spec.Stream, u, memspace.Wrap(before)), halo.Start(ctx, u))
			if (comm.Rank()+round+f)%3 == 0 {
				err = errors.Join(err, halo.Flush(ctx))
			}
		}
		err = errors.Join(err, halo.Wait(ctx))
		for f := range spec.Fields {
			for axis, transposed := range spec.Transpose {
				if transposed {
					low, high := halo.Transposed(f, axis)
					results = append(results, low, high)
					want = append(want, m.transposed(axis, 0, 3*round+f), m.transposed(axis, 1, 3*round+f))
				}
			}
		}
		for _, result := range results {
			cells, lost := download(result)
			got, err = append(got, cells), errors.Join(err, lost)
		}
		if !slices.EqualFunc(got, want, slices.Equal) {
			err = errors.Join(err, fmt.Errorf("%+v, round %d:\ngot  %v\nwant %v", spec, round, got, want))
		}
	}
	return err
}

func download[T memspace.Number](b memspace.Buffer[T]) ([]T, error) {
	cells := make([]T, b.Len())
	return cells, memspace.Copy(nil, memspace.Wrap(cells), b)
}

func checkHaloOf[T memspace.Real](ctx context.Context, comm transport.Comm, spec transport.HaloSpec) error {
	return checkHalo(ctx, comm, spec, func(i int) T { return T(i) })
}

var haloChecks = []func(context.Context, transport.Comm, transport.HaloSpec) error{
	checkHaloOf[float64], checkHaloOf[float32], checkHaloOf[int8], checkHaloOf[int16], checkHaloOf[int32], checkHaloOf[int64],
	checkHaloOf[uint8], checkHaloOf[uint16], checkHaloOf[uint32], checkHaloOf[uint64],
	func(ctx context.Context, comm transport.Comm, spec transport.HaloSpec) error {
		return checkHalo(ctx, comm, spec, func(i int) complex64 { return complex(float32(i), float32(-i)) })
	},
	func(ctx context.Context, comm transport.Comm, spec transport.HaloSpec) error {
		return checkHalo(ctx, comm, spec, func(i int) complex128 { return complex(float64(i), float64(-i)) })
	},
}

func TestHaloMatchesTheGlobalArray(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		axes := rapid.IntRange(1, 5).Draw(t, "axes")
		grid := selection.Grid(rapid.SliceOfN(rapid.IntRange(1, []int{1: 7, 4, 3, 2, 2}[axes]), axes, axes).Draw(t, "grid"))
		spec, check := drawHalo(t, grid), haloChecks[rapid.IntRange(0, len(haloChecks)-1).Draw(t, "type")]
		require.NoError(t, transport.Run(t.Context(), grid.Size(), func(ctx context.Context, comm transport.Comm) error {
			return check(ctx, comm, spec)
		}))
	})
}
