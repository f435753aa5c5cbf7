package tools

import (
	"context"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/core"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// sparseValues finds the local values that lack a writer in some step.
//
// In BP4 and BP3 a local value has a cell for each rank that wrote it, and in BP5
// one for each writer of the step. A copy of one that only some ranks wrote would
// gain cells. It becomes a global array, which is how ADIOS2 shows a local value to readers.
type sparseValues struct {
	r *core.Reader // nil if its format has none
	// isGrowing is set if more steps may come, in which any local value may lack a writer.
	isGrowing bool
	names     map[string]bool // nil until the first question
}

func sparseValuesOf(r *core.Reader) sparseValues {
	dataset := r.Dataset()
	members := r.Members()
	if !isOlderFormat(dataset) && !slices.ContainsFunc(members, func(m backend.Member) bool { return isOlderFormat(m.Dataset) }) {
		return sparseValues{}
	}
	return sparseValues{r: r, isGrowing: (dataset.Unfinished || members != nil) && !r.IsRandom()}
}

func isOlderFormat(d backend.Dataset) bool { return d.Format == "BP4" || d.Format == "BP3" }

// adjust makes a variable a global array if it is one of them.
func (s *sparseValues) adjust(ctx context.Context, info *variable.Info) error {
	if s.r == nil || info.Kind != variable.LocalValue {
		return nil
	}
	if s.names == nil {
		s.names = map[string]bool{}
		for n := range s.r.NumSteps() {
			s.search(ctx, n)
		}
	}
	isSparse := s.names[info.Name]
	isString := info.Type == variable.String
	switch {
	case isSparse && isString:
		return errs.Invalid("only some ranks wrote this local string, and BP5 would add empty ones for the others; leave the variable out")
	case isSparse, s.isGrowing && !isString:
		info.Kind = variable.GlobalArray
	}
	return ctx.Err() // which may have cut the search short
}

// search passes over what it cannot read. The copy reports that when it gets there.
func (s *sparseValues) search(ctx context.Context, n int) {
	names, _, _ := s.r.Names(ctx, n)
	writers := 0
	cells := map[string]int{}
	for _, name := range names {
		_ = eachFrame(ctx, s.r, n, name, func(f *core.Frame) error {
			writers = max(writers, int(f.Writer)+1)
			if f.Info.Kind == variable.LocalValue {
				cells[name] = f.Len
			}
			return nil
		})
	}
	for name, count := range cells {
		if count < writers {
			s.names[name] = true
		}
	}
}
