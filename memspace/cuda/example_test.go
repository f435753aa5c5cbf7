package cuda_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/memspace/cuda"
	"github.com/paso/paso/selection"
)

// A program uses a GPU if there is one, and otherwise the host.
func ExampleOpen() {
	space := memspace.Host
	if card, err := cuda.Open(0); err == nil {
		space = card
	} else if !errors.Is(err, engine.ErrNotFound) && !errors.Is(err, errors.ErrUnsupported) {
		log.Fatal(err)
	}
	field, err := memspace.New[float32](space, 3)
	if err != nil {
		log.Fatal(err)
	}
	if err := memspace.Copy(nil, field, memspace.Wrap([]float32{1, 2, 3})); err != nil {
		log.Fatal(err)
	}
	sum, err := memspace.Sum[float64](nil, field, []int{3}, selection.All(3))
	fmt.Println(sum, errors.Join(err, field.Free()))
	// Output: 6 <nil>
}
