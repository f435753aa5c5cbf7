package engine_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
)

// orPanic and valueOrPanic keep the examples short. A program handles its errors.
func orPanic(err error) {
	if err != nil {
		panic(err)
	}
}

func valueOrPanic[T any](value T, err error) T {
	orPanic(err)
	return value
}

func scratchPath() (path string, remove func()) {
	dir := valueOrPanic(os.MkdirTemp("", "example"))
	return filepath.Join(dir, "run.bp"), func() { orPanic(os.RemoveAll(dir)) }
}

// sampleRun writes three steps of a 3×4 array u, whose cells are 100*step + 10*row + column.
func sampleRun() (path string, remove func()) {
	ctx, sim := context.Background(), engine.DeclareIO("sim")
	path, remove = scratchPath()
	u := valueOrPanic(engine.DefineVariable[float64](sim, "u", engine.Shape(3, 4)))
	w := valueOrPanic(sim.Open(ctx, path, engine.Write))
	field := make([]float64, 12)
	for step := range 3 {
		for i := range field {
			field[i] = float64(100*step + 10*(i/4) + i%4)
		}
		orPanic(errors.Join(w.BeginStep(ctx), u.Put(w, field), w.EndStep(ctx)))
	}
	orPanic(w.Close(ctx))
	return path, remove
}

// Write steps, and read them one after the other.
func Example() {
	ctx := context.Background()
	path, remove := scratchPath()
	defer remove()

	sim := engine.DeclareIO("sim")
	u := valueOrPanic(engine.DefineVariable[float64](sim, "u", engine.Shape(3)))
	w := valueOrPanic(sim.Open(ctx, path, engine.Write))
	for _, field := range [][]float64{{0, 8, 0}, {2, 4, 2}} {
		orPanic(w.BeginStep(ctx))
		orPanic(u.Put(w, field))
		orPanic(w.EndStep(ctx))
	}
	orPanic(w.Close(ctx))

	r := valueOrPanic(engine.DeclareIO("analysis").Open(ctx, path, engine.Read))
	field := make([]float64, 3)
	for step, err := range r.Steps(ctx) {
		orPanic(err)
		u := valueOrPanic(engine.InquireVariable[float64](r, "u"))
		orPanic(u.Get(ctx, r, field))
		fmt.Println(step, field)
	}
	orPanic(r.Close(ctx))
	// Output:
	// 0 [0 8 0]
	// 1 [2 4 2]
}

// Selectors pick a box, every nth cell, and steps.
func ExampleSelector() {
	ctx := context.Background()
	path, remove := sampleRun() // u is 3×4, and holds 100*step + 10*row + column
	defer remove()

	r := valueOrPanic(engine.DeclareIO("analysis").Open(ctx, path, engine.ReadRandomAccess))
	u := valueOrPanic(engine.InquireVariable[float64](r, "u"))
	corner := selection.Box{Start: []int{1, 2}, Count: []int{2, 2}}
	probe := selection.Box{Start: []int{2, 1}, Count: []int{1, 1}}

	fmt.Println(valueOrPanic(u.Read(ctx, r, engine.In(corner), engine.AtStep(2))))
	fmt.Println(valueOrPanic(u.Read(ctx, r, engine.Stride(2, 2))))
	fmt.Println(valueOrPanic(u.Read(ctx, r, engine.In(probe), engine.StepRange(0, 3))))
	_, err := u.Read(ctx, r, engine.In(selection.All(4, 4)))
	fmt.Println(errors.Is(err, engine.ErrOutOfRange))
	orPanic(r.Close(ctx))
	// Output:
	// [212 213 222 223]
	// [0 2 20 22]
	// [21 121 221]
	// true
}

// Ghost cells stay out of the dataset, and a restart leaves them untouched.
func ExampleInMemory() {
	ctx := context.Background()
	path, remove := scratchPath()
	defer remove()

	field := []int{
		9, 9, 9, 9,
		9, 1, 2, 9,
		9, 3, 4, 9,
		9, 9, 9, 9,
	}
	interior := engine.InMemory(selection.Box{Start: []int{1, 1}, Count: []int{4, 4}})

	sim := engine.DeclareIO("sim")
	u := valueOrPanic(engine.DefineVariable[int](sim, "u", engine.Shape(2, 2)))
	w := valueOrPanic(sim.Open(ctx, path, engine.Write))
	orPanic(u.Put(w, field, interior))
	orPanic(w.Close(ctx))

	r := valueOrPanic(engine.DeclareIO("restart").Open(ctx, path, engine.ReadRandomAccess))
	stored := valueOrPanic(engine.InquireVariable[int](r, "u"))
	fmt.Println(valueOrPanic(stored.Read(ctx, r)))
	restarted := make([]int, 16)
	orPanic(stored.Get(ctx, r, restarted, interior))
	fmt.Println(restarted)
	orPanic(r.Close(ctx))
	// Output:
	// [1 2 3 4]
	// [0 0 0 0 0 1 2 0 0 3 4 0 0 0 0 0]
}

// An attribute holds from the step it is stored with until it is defined again.
func ExampleDefineAttribute() {
	ctx := context.Background()
	path, remove := scratchPath()
	defer remove()

	sim := engine.DeclareIO("sim")
	orPanic(engine.DefineAttributeArray(sim, "spacing", []float64{0.5, 0.25}))
	w := valueOrPanic(sim.Open(ctx, path, engine.Write))
	for _, phase := range []string{"warm-up", "production"} {
		orPanic(w.BeginStep(ctx))
		orPanic(engine.DefineAttribute(sim, "phase", phase))
		orPanic(w.EndStep(ctx))
	}
	orPanic(w.Close(ctx))

	r := valueOrPanic(engine.DeclareIO("analysis").Open(ctx, path, engine.ReadRandomAccess))
	fmt.Println(valueOrPanic(engine.InquireAttributeArray[float64](r, "spacing")))
	fmt.Println(valueOrPanic(engine.InquireAttribute[string](r, "phase", engine.AtStep(0))))
	fmt.Println(valueOrPanic(engine.InquireAttribute[string](r, "phase")))
	orPanic(r.Close(ctx))
	// Output:
	// [0.5 0.25]
	// warm-up
	// production
}

// A restart keeps the steps up to its checkpoint, and writes on from there.
// Without the option, Append keeps every step.
func ExampleAppendAfterSteps() {
	ctx := context.Background()
	path, remove := sampleRun() // three steps
	defer remove()

	sim := engine.DeclareIO("sim")
	u := valueOrPanic(engine.DefineVariable[float64](sim, "u", engine.Shape(3, 4)))
	w := valueOrPanic(sim.Open(ctx, path, engine.Append, engine.AppendAfterSteps(1)))
	orPanic(w.BeginStep(ctx))
	fmt.Println("writing step", w.CurrentStep())
	orPanic(u.Put(w, make([]float64, 12)))
	orPanic(w.EndStep(ctx))
	orPanic(w.Close(ctx))

	report := valueOrPanic(sim.Verify(ctx, path))
	fmt.Println(report.Steps, "steps,", len(report.Damage), "damaged")
	// Output:
	// writing step 1
	// 2 steps, 0 damaged
}

func ExampleLoad() {
	path, remove := sampleRun()
	defer remove()

	cells, shape, err := engine.Load[float64](context.Background(), path, "u", engine.AtStep(1))
	orPanic(err)
	fmt.Println(shape, cells)
	// Output: [3 4] [100 101 102 103 110 111 112 113 120 121 122 123]
}
