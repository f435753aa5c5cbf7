package engine_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/paso/paso/engine"
)

// Save what is left of a dataset that has lost its index, and a byte of its first step.
func ExampleIO_Repair() {
	path, remove := sampleRun()
	defer remove()
	orPanic(os.Remove(filepath.Join(path, "md.idx")))
	data := valueOrPanic(os.ReadFile(filepath.Join(path, "data.0")))
	data[20]++
	orPanic(os.WriteFile(filepath.Join(path, "data.0"), data, 0o644))

	report := valueOrPanic(engine.DeclareIO("rescue").Repair(context.Background(), path, path+".saved"))
	for old, step := range report.Steps {
		if step.New < 0 {
			fmt.Println("dropped:", step.Damage[0].Err)
		} else {
			fmt.Println("step", old, "is now step", step.New)
		}
	}
	// Output:
	// dropped: step 0, variable "u": block 0: data.0, byte 0: damaged: the data fails its checksum
	// step 1 is now step 0
	// step 2 is now step 1
}
