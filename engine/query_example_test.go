package engine_test

import (
	"context"
	"fmt"
	"math"

	"github.com/paso/paso/engine"
)

// Find where a field is above a threshold. The steps whose max is below it are not read.
func ExampleVariable_Find() {
	ctx := context.Background()
	path, remove := sampleRun()
	defer remove()
	r := valueOrPanic(engine.DeclareIO("analysis").Open(ctx, path, engine.ReadRandomAccess))
	u := valueOrPanic(engine.InquireVariable[float64](r, "u"))
	always := engine.StepRange(0, r.NumSteps())

	for block, err := range u.FindBlocks(ctx, r, 222, math.Inf(1), always) {
		orPanic(err)
		fmt.Println("step", block.Step, "block", block.BlockID, "reaches", block.Max)
	}
	for cell, err := range u.Find(ctx, r, 222, math.Inf(1), always) {
		orPanic(err)
		fmt.Println("step", cell.Step, "cell", cell.Position, "is", cell.Value)
	}
	orPanic(r.Close(ctx))
	// Output:
	// step 2 block 0 reaches 223
	// step 2 cell [2 2] is 222
	// step 2 cell [2 3] is 223
}
