// Package tools is the jobs on a whole dataset: Copy, Verify and Repair, and
// the search for values. They are clients of the core, like any user.
//
// Their errors name the dataset, but for those of a search.
package tools

import (
	"context"
	"fmt"

	"github.com/paso/paso/engine/internal/core"
)

// Options is what the caller asks of a job. The zero Options has all of a dataset copied as it is.
type Options struct {
	// OnProgress may be nil.
	OnProgress func(Progress)
	// KeepPartialSteps is for Repair, and Subset for Copy.
	KeepPartialSteps bool
	Subset
}

// Progress is documented in package engine.
type Progress struct {
	Steps, TotalSteps int
	Bytes             int64
}

// job is a pass over the steps of a reader.
type job struct {
	Options
	r        *core.Reader
	progress Progress
}

func (j *job) finishStep() {
	j.progress.Steps++
	j.reportProgress()
}

func (j *job) finishFrame(f *core.Frame) {
	if f.Data != nil {
		j.progress.Bytes += int64(f.Data.Size)
	}
	j.reportProgress()
}

func (j *job) reportProgress() {
	if j.OnProgress != nil {
		j.progress.TotalSteps = j.r.NumSteps()
		j.OnProgress(j.progress)
	}
}

func atStep(n int) []core.Selector { return []core.Selector{core.StepRange(n, 1)} }

// eachFrame shows the frames of a variable in step n. Its error names both.
func eachFrame(ctx context.Context, r *core.Reader, n int, name string, visit func(*core.Frame) error) error {
	var a core.Array
	if err := a.InquireIn(ctx, r, n, name, core.Untyped); err != nil {
		return err
	}
	return a.EachFrame(ctx, atStep(n), visit)
}

// readEachFrame is eachFrame for a visit that reads all of each.
func readEachFrame(ctx context.Context, r *core.Reader, n int, name string, visit func(*core.Frame) error) error {
	var a core.Array
	if err := a.InquireIn(ctx, r, n, name, core.Untyped); err != nil {
		return err
	}
	return a.ReadEachFrame(ctx, atStep(n), visit)
}

// inBlock says that an error, which may be nil, is of a frame.
func inBlock(f *core.Frame, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("block %d: %w", f.BlockID, err)
}
