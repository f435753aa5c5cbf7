package arrow_test

import (
	"context"
	"fmt"
	"log"

	"github.com/apache/arrow/go/v14/arrow/tensor"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/engine/arrow"
	"github.com/paso/paso/selection"
)

// run is a dataset of two steps that ADIOS2 wrote.
const run = "../../internal/testing/testenv/testdata/2.12.1/bp5_types.bp"

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func ExampleReadTensor() {
	ctx := context.Background()
	r := must(engine.DeclareIO("analysis").Open(ctx, run, engine.ReadRandomAccess))
	u := must(engine.InquireVariable[float64](r, "a_f64"))

	box := selection.Box{Start: []int{0, 1}, Count: []int{2, 2}}
	t := must(arrow.ReadTensor(ctx, r, u, engine.AtStep(0), engine.In(box)))
	fmt.Println(t.Shape(), t.(*tensor.Float64).Value([]int64{1, 1}))
	if err := r.Close(ctx); err != nil {
		log.Fatal(err)
	}
	// Output: [2 2] 3.75
}

func ExampleReadColumn() {
	ctx := context.Background()
	r := must(engine.DeclareIO("analysis").Open(ctx, run, engine.ReadRandomAccess))
	u := must(engine.InquireVariable[float64](r, "a_f64"))

	column := must(arrow.ReadColumn(ctx, r, u, engine.StepRange(0, 2)))
	fmt.Println(column.Array.Len(), "rows of", column.Field.Metadata.Values())
	if err := r.Close(ctx); err != nil {
		log.Fatal(err)
	}
	// Output: 2 rows of [arrow.fixed_shape_tensor {"shape":[2,3]}]
}

func ExampleNewTensor() {
	field := []float64{0, 1, 2, 3, 4, 5}
	t := must(arrow.NewTensor(field, 2, 3))
	fmt.Println(t.(*tensor.Float64).Value([]int64{1, 0}))
	// Output: 3
}

func ExampleNewRecord() {
	ids, positions := []int64{7, 8}, []float32{0, 0, 1, 2, 2, 3}
	particles := must(arrow.NewRecord(
		must(arrow.NewColumn("id", ids)),
		must(arrow.NewColumn("position", positions, len(ids), 3)),
	))
	fmt.Println(particles.NumRows(), particles.Column(0), particles.Column(1))
	// Output: 2 [7 8] [[0 0 1] [2 2 3]]
}
