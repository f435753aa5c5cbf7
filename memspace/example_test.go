package memspace_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/paso/paso/memspace"
	"github.com/paso/paso/selection"
)

// The last two columns of one array become the first two of another.
func Example() {
	shape := []int{2, 4}
	left := []float64{
		1, 2, 3, 4,
		5, 6, 7, 8,
	}
	right := make([]float64, 8)
	edge := selection.Box{Start: []int{0, 2}, Count: []int{2, 2}}
	ghosts := selection.Box{Start: []int{0, 0}, Count: []int{2, 2}}

	message, err := memspace.New[float64](memspace.Host, edge.Size())
	if err != nil {
		log.Fatal(err)
	}
	stream, err := memspace.NewStream(memspace.Host)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _, _ = stream.Close(), message.Free() }()

	// Flush reports the first error of these.
	_ = memspace.Pack(stream, message, memspace.Wrap(left), shape, edge)
	_ = memspace.Unpack(stream, memspace.Wrap(right), message, shape, ghosts)
	if err := stream.Flush(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(right)
	// Output: [3 4 0 0 7 8 0 0]
}

func ExamplePack_transposed() {
	cube := []int32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}
	face := selection.Box{Start: []int{0, 0, 1}, Count: []int{2, 3, 1}}
	packed := make([]int32, face.Size())
	err := memspace.Pack(nil, memspace.Wrap(packed), memspace.Wrap(cube), []int{2, 3, 2}, face, 1, 0, 2)
	fmt.Println(packed, err)
	// Output: [1 7 3 9 5 11] <nil>
}

func ExamplePermute() {
	matrix := []float32{
		1, 2, 3,
		4, 5, 6,
	}
	transposed := make([]float32, 6)
	err := memspace.Permute(nil, memspace.Wrap(transposed), memspace.Wrap(matrix), []int{2, 3}, 1, 0)
	fmt.Println(transposed, err)
	// Output: [1 4 2 5 3 6] <nil>
}

// A periodic boundary within one array.
func ExampleCopyBox() {
	line := []int{0, 1, 2, 3, 0}
	b, shape := memspace.Wrap(line), []int{5}
	cell := func(i int) selection.Box { return selection.Box{Start: []int{i}, Count: []int{1}} }
	err := memspace.CopyBox(nil, b, shape, cell(0), b, shape, cell(3))
	fmt.Println(line, err)
	// Output: [3 1 2 3 0] <nil>
}

func ExampleSum() {
	pixels := memspace.Wrap([]uint8{200, 200, 200, 200})
	fmt.Println(memspace.Sum[int](nil, pixels, []int{2, 2}, selection.All(2, 2)))
	// Output: 800 <nil>
}

func ExampleMin() {
	readings := memspace.Wrap([]float64{math.NaN(), 3, -1, 2})
	fmt.Println(memspace.Min(nil, readings, []int{4}, selection.All(4)))
	// Output: -1 <nil>
}
