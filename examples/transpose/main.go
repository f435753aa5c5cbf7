// Transpose times the six orders of a 3-D float32 array, and checks each.
//
//	go run ./examples/transpose [--space host|cuda|hip] [--shape 512,512,512] [--repeats 10]
//
// Order [0 1 2] is a plain copy, so it is the limit for the others. Rates count
// the bytes read and the bytes written.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"time"

	"github.com/spf13/pflag"

	"github.com/paso/paso/examples/internal/launch"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/transport"
)

var orders = [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}}

type options struct {
	space   string
	shape   []int
	repeats int
}

func main() {
	log.SetFlags(0)
	var o options
	launch.SpaceFlag(&o.space)
	pflag.IntSliceVar(&o.shape, "shape", []int{512, 512, 512}, "the array's three extents")
	pflag.IntVar(&o.repeats, "repeats", 10, "how many times each order is timed")
	pflag.Parse()
	if err := run(context.Background(), os.Stdout, o); err != nil {
		log.Fatal("transpose: ", err)
	}
}

func run(ctx context.Context, out io.Writer, o options) (err error) {
	n, ok := selection.Size(o.shape...)
	if !ok || len(o.shape) != 3 || n < 1 || n > maxCells || o.repeats < 1 {
		return fmt.Errorf("--shape must be three extents with 1 to %d cells in all, and --repeats at least 1", maxCells)
	}
	space, err := launch.Space(ctx, transport.Self(), o.space)
	if err != nil {
		return err
	}
	src, err := memspace.New[float32](space, n)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, src.Free()) }()
	dst, err := memspace.New[float32](space, n)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dst.Free()) }()
	s, err := memspace.NewStream(space)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()

	return compareOrders(ctx, out, o, s, dst, src)
}

func compareOrders(ctx context.Context, out io.Writer, o options, s *memspace.Stream, dst, src memspace.Buffer[float32]) error {
	cells := make([]float32, src.Len())
	for i := range cells {
		cells[i] = label(i)
	}
	if err := memspace.Copy(nil, src, memspace.Wrap(cells)); err != nil {
		return err
	}
	var copying time.Duration
	for i, order := range orders {
		took, err := timed(ctx, s, o.repeats, func() error { return memspace.Permute(s, dst, src, o.shape, order...) })
		if err == nil {
			err = memspace.Copy(nil, memspace.Wrap(cells), dst)
		}
		if err == nil {
			err = check(cells, o.shape, order)
		}
		if err != nil {
			return err
		}
		if i == 0 {
			copying = took
		}
		if _, err := fmt.Fprintf(out, "%v  order %v  %8.3f ms  %7.1f GB/s  %3.0f%% of a copy  correct\n",
			src.Space(), order, took.Seconds()*1e3, 8*float64(len(cells))/took.Seconds()/1e9, 100*copying.Seconds()/took.Seconds()); err != nil {
			return err
		}
	}
	return nil
}

// timed returns the mean time of work, after a first call that loads its kernel.
func timed(ctx context.Context, s *memspace.Stream, repeats int, work func() error) (time.Duration, error) {
	_ = work() // a stream keeps its first error for Flush
	if err := s.Flush(ctx); err != nil {
		return 0, err
	}
	began := time.Now()
	for range repeats {
		_ = work()
	}
	err := s.Flush(ctx)
	return time.Since(began) / time.Duration(repeats), err
}

// maxCells is how many finite float32 values there are from 0 up.
const maxCells = 0x7f800000

// label gives each cell its own value, which float32(i) would not beyond 2^24.
func label(i int) float32 { return math.Float32frombits(uint32(i)) }

// check works out where each cell came from, without paso's help.
func check(cells []float32, shape, order []int) error {
	steps := []int{shape[1] * shape[2], shape[2], 1}
	at := 0
	for i := range shape[order[0]] {
		for j := range shape[order[1]] {
			for k := range shape[order[2]] {
				if want := label(i*steps[order[0]] + j*steps[order[1]] + k*steps[order[2]]); cells[at] != want {
					return fmt.Errorf("order %v: cell [%d %d %d] is %v, not %v", order, i, j, k, cells[at], want)
				}
				at++
			}
		}
	}
	return nil
}
