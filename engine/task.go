package engine

import "math"

// TaskOption is a setting for a job on a whole dataset: [Copy], [IO.Verify] or [IO.Repair].
// The zero TaskOption changes nothing.
type TaskOption struct {
	apply func(*task)
}

// Progress says how far a job on a whole dataset has come.
type Progress struct {
	// Steps is the number of steps that are done, of TotalSteps known so far.
	Steps, TotalSteps int
	// Bytes is the array data that has been read.
	Bytes int64
}

// OnProgress has report called after each block and step, on the caller's goroutine.
func OnProgress(report func(Progress)) TaskOption {
	return TaskOption{func(t *task) { t.report = report }}
}

type task struct {
	progress Progress
	report   func(Progress)
	partial  bool // of Repair
	subset
}

func newTask(options []TaskOption) *task {
	t := &task{subset: subset{end: math.MaxInt, stride: 1}}
	for _, option := range options {
		if option.apply != nil {
			option.apply(t)
		}
	}
	return t
}

func (t *task) advance(r *Engine, steps, bytes int) {
	t.progress.Steps += steps
	t.progress.Bytes += int64(bytes)
	if t.report != nil {
		t.progress.TotalSteps = r.NumSteps()
		t.report(t.progress)
	}
}
