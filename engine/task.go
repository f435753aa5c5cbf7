package engine

import (
	"github.com/paso/paso/engine/internal/tools"
	"github.com/paso/paso/internal/base/errs"
)

// TaskOption is a setting for a job on a whole dataset: [Copy], [IO.Verify] or [IO.Repair].
// The zero TaskOption changes nothing. A job refuses an option that is for another.
type TaskOption struct {
	name string
	// job is the only one that heeds it, or empty if all do.
	job   string
	apply func(*tools.Options)
	err   error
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
	if report == nil {
		return TaskOption{}
	}
	return TaskOption{apply: func(o *tools.Options) {
		o.OnProgress = func(p tools.Progress) { report(Progress(p)) }
	}}
}

func optionsOf(job string, options []TaskOption) (chosen tools.Options, err error) {
	for _, option := range options {
		switch {
		case option.job != "" && option.job != job:
			return chosen, errs.Invalid("%s does not take %s, which is an option of %s", job, option.name, option.job)
		case option.err != nil:
			return chosen, option.err
		case option.apply != nil:
			option.apply(&chosen)
		}
	}
	return chosen, nil
}
