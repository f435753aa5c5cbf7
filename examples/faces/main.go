// Faces packs, transposes, exchanges and sums the six faces of each rank's part of
// a periodic 3-D array, in five element types, and checks the sums against a formula.
//
//	go run ./examples/faces                        # 8 goroutine ranks
//	go run ./examples/faces --ranks 6 --shape 200,90,31 --space cuda
//	go build ./examples/faces && mpirun -n 4 ./faces
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"

	"github.com/spf13/pflag"

	"github.com/paso/paso/examples/internal/launch"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/memspace/gpu"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
)

const maxExtent, maxRanks = 1024, 4096

func main() {
	ranks := pflag.Int("ranks", 8, "goroutine ranks, where there is no MPI launcher")
	shape := pflag.IntSlice("shape", []int{96, 80, 64}, "extents of the whole array")
	var space string
	launch.SpaceFlag(&space)
	log.SetFlags(0)
	pflag.Parse()
	if err := run(context.Background(), space, *ranks, *shape, os.Stdout); err != nil {
		log.Fatal("faces: ", err)
	}
}

func run(ctx context.Context, spaceName string, ranks int, shape []int, out io.Writer) error {
	if len(shape) != 3 || slices.Min(shape) < 1 || slices.Max(shape) > maxExtent || ranks < 1 || ranks > maxRanks {
		return fmt.Errorf("shape must be three extents from 1 to %d, and ranks from 1 to %d", maxExtent, maxRanks)
	}
	return launch.Ranks(ctx, ranks, func(ctx context.Context, comm transport.Comm) error {
		space, err := launch.Space(ctx, comm, spaceName)
		if err != nil {
			return err
		}
		kernels, err := launch.Kernels(space, code)
		if err != nil {
			return err
		}
		for _, exchange := range exchanges {
			if err := exchange(ctx, comm, space, kernels, shape, out); err != nil {
				return err
			}
		}
		return nil
	})
}

var exchanges = []func(context.Context, transport.Comm, memspace.Space, *gpu.Module, []int, io.Writer) error{
	exchange[float64], exchange[float32], exchange[uint64], exchange[int32], exchange[uint32],
}

func exchange[T memspace.Real](ctx context.Context, comm transport.Comm, space memspace.Space, kernels *gpu.Module,
	shape []int, out io.Writer,
) (err error) {
	all := []bool{true, true, true}
	halo, err := transport.NewHalo[T](ctx, comm, transport.HaloSpec{
		Shape: shape, Width: []int{1, 1, 1}, Periodic: all, Transpose: all, Space: space,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, halo.Close()) }()
	mine := halo.Box()
	u, err := memspace.New[T](space, halo.Memory().Size())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, u.Free()) }()
	if err := fill(kernels, u, mine); err != nil {
		return err
	}
	if err := halo.Start(ctx, u); err != nil {
		return err
	}
	if err := halo.Wait(ctx); err != nil {
		return err
	}

	var sums []int64
	for axis, extent := range shape {
		low, high := halo.Transposed(0, axis)
		for side, face := range []memspace.Buffer[T]{low, high} {
			from := mine.Clone()
			from.Start[axis] = (mine.Start[axis] - 1 + side*(mine.Count[axis]+1) + extent) % extent
			from.Count[axis] = 1
			sum, err := checkedSum(face, from)
			if err != nil {
				return fmt.Errorf("%T: %w", T(0), err)
			}
			sums = append(sums, sum)
		}
	}
	if err := transport.AllReduce(ctx, comm, transport.Sum, sums); err != nil || comm.Rank() != 0 {
		return err
	}
	_, err = fmt.Fprintf(out, "%-7T face sums over %d ranks %v agree with the formula\n", T(0), comm.Size(), sums)
	return err
}

// checkedSum adds up a face, which should be a box of the global array, transposed.
func checkedSum[T memspace.Real](face memspace.Buffer[T], from selection.Box) (sum int64, err error) {
	shape := []int{from.Count[2], from.Count[1], from.Count[0]}
	// The whole has the same sum in any order, so a quarter is checked too.
	quarter := []int{(shape[0] + 1) / 2, (shape[1] + 1) / 2, (shape[2] + 1) / 2}
	for _, count := range [][]int{quarter, shape} {
		if sum, err = memspace.Sum[int64](nil, face, shape, selection.All(count...)); err != nil {
			return 0, err
		}
		part := selection.Box{Start: from.Start, Count: []int{count[2], count[1], count[0]}}
		if want := formula(part); sum != want {
			return 0, fmt.Errorf("the cells from (%v) sum to %d, not %d", part, sum, want)
		}
	}
	return sum, nil
}

// value is the global array. All five types hold it exactly.
func value(i, j, k int) int { return 1 + 100*i + 10*j + k }

// formula is the sum of value over a box. As value is linear, its mean is that of
// the first and last cells.
func formula(box selection.Box) int64 {
	start, count := box.Start, box.Count
	return int64(box.Size()) * int64(value(start[0], start[1], start[2])+value(start[0]+count[0]-1, start[1]+count[1]-1, start[2]+count[2]-1)) / 2
}
