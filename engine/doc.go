// Package engine writes and reads steps of named arrays, in ADIOS2's formats.
//
// There are three types to learn. An [IO] holds definitions and settings. It
// opens an [Engine], which is one dataset being written or read. A [Variable]
// moves data between the two and the caller's memory. Check each error:
//
//	sim := engine.DeclareIO("sim")
//	u, err := engine.DefineVariable[float64](sim, "u", engine.Shape(nx, ny))
//	w, err := sim.Open(ctx, "run.bp", engine.Write)
//	defer w.Abandon(ctx) // which does nothing after Close
//	for range steps {
//		err = w.BeginStep(ctx)
//		err = u.Put(w, field)
//		err = w.EndStep(ctx)
//	}
//	err = w.Close(ctx)
//
// An [Array] is a Variable whose type is known only at run time.
//
// # Memory
//
// The plain calls are the safe ones. After Put the caller may reuse its memory,
// and after Get that memory is filled and checked. PutDeferred and GetDeferred
// borrow it until PerformPuts, PerformGets or EndStep. After a failed Get the
// memory holds nothing of use.
//
// # Steps
//
// A step is there whole or not at all. Steps are numbered from 0 through the
// whole dataset, and errors, [AtStep] and [Engine.Steps] use those numbers. Only
// [OwnSteps] and [Variable.SetStepSelection] count just the steps that have the
// variable, as ADIOS2 does.
//
// # Goroutines
//
// An IO and a writing Engine belong to one goroutine at a time. On a reading
// Engine, any number of goroutines may inquire, list and Get at once, as long
// as none calls a setter of a Variable that they share, BeginStep, EndStep or Close.
//
// # Errors
//
// An error names the dataset, and the step and variable where there is one.
// Test its kind with errors.Is and the Err values of this package. Sound input
// that paso cannot handle matches errors.ErrUnsupported.
package engine
