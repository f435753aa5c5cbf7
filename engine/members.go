package engine

import (
	"context"
	"slices"

	"github.com/paso/paso/internal/base/errs"
)

// OpenAll opens datasets for reading, as one that has all their steps in the order given.
// Each path may be a pattern. One path is the same as in [IO.Open].
//
// The datasets, its members, may differ in all else. A step has the attributes of its own member
// only. Where no step is selected or open, an attribute is that of the last member which has it.
// A member that is too damaged to open stands for one step, which is [ErrDamaged].
// One that is replaced or removed meanwhile gives [ErrRewound]. Errors name the member.
//
// Mode ReadRandomAccess reads each member's index at once, and mode Read when it gets there. That follows
// only the last one's writer. A member is opened when a step of it is needed, and at most 8 stay open.
func (io *IO) OpenAll(ctx context.Context, paths []string, mode Mode, options ...Option) (*Engine, error) {
	switch {
	case len(paths) == 0 || slices.Contains(paths, ""):
		return nil, errs.Invalid("OpenAll needs the names of one or more datasets, and none may be empty")
	case len(paths) == 1:
		return io.Open(ctx, paths[0], mode, options...)
	}
	e := &Engine{io: io, path: Redact(paths[0]) + " ... " + Redact(paths[len(paths)-1]), mode: mode}
	if err := io.open(ctx, e, paths, options); err != nil {
		return nil, e.named(err)
	}
	return e, nil
}

// Member is one of the datasets that a pattern or [IO.OpenAll] has opened as one.
type Member struct {
	// Path is as in [Engine.Name].
	Path string
	// The member has so many Steps of the whole, from FirstStep on.
	FirstStep, Steps int
	// Dataset is the zero Dataset if the member cannot be opened.
	Dataset Dataset
}

// Members lists the datasets that a reader shows as one, in order: in mode Read, those that it
// has come to. It returns nil for a single dataset that was opened by its name, and for a writer.
func (e *Engine) Members() (members []Member) {
	if e.reader == nil {
		return nil
	}
	for _, m := range e.reader.Members() {
		members = append(members, Member{Path: m.Path, FirstStep: m.FirstStep, Steps: m.Steps, Dataset: Dataset(m.Dataset)})
	}
	return members
}
