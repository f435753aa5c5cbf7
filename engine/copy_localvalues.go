package engine

import (
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// In BP4 and BP3 a local value has a cell for each rank that wrote it, and in BP5
// one for each writer of the step. A copy of one that only some ranks wrote would
// gain cells. It becomes a global array, which is how ADIOS2 shows a local value to readers.

// sparseValues finds the local values that lack a writer in some step.
type sparseValues struct {
	dataset backend.Dataset
	// steps is the number of steps, and step returns one, or nil if it cannot be read.
	steps int
	step  func(n int) backend.Step
	// growing is set if more steps may come, in which any local value may lack a writer.
	growing bool
	names   map[string]bool // nil until the first question
}

func sparseValuesOf(r *reader) sparseValues {
	if r.archive == nil {
		return sparseValues{}
	}
	dataset := r.source.Dataset()
	return sparseValues{
		dataset: dataset,
		growing: dataset.Unfinished && !r.random,
		steps:   r.archive.Len(),
		step: func(n int) backend.Step {
			step, _ := r.archive.At(n) // the copy reports a failure when it gets there
			return step
		},
	}
}

// has reports whether a variable must become an array.
func (s *sparseValues) has(info *variable.Info) bool {
	if info.Kind != variable.LocalValue || s.dataset.Format != "BP4" && s.dataset.Format != "BP3" {
		return false
	}
	if s.names == nil {
		s.names = map[string]bool{}
		for n := range s.steps {
			if step := s.step(n); step != nil {
				s.search(step)
			}
		}
	}
	return s.names[info.Name] || s.growing && info.Type != variable.String
}

func (s *sparseValues) search(step backend.Step) {
	var v backend.Variable
	writers := 0
	cells := map[string]int{}
	for _, name := range step.Names() {
		if found, _ := step.Variable(name, &v); !found || len(v.Blocks) == 0 {
			continue
		}
		writers = max(writers, v.Blocks[len(v.Blocks)-1].Writer+1)
		if v.Kind == variable.LocalValue {
			cells[name] = len(v.Blocks)
		}
	}
	for name, count := range cells {
		if count < writers {
			s.names[name] = true
		}
	}
}

// value copies a block of a global or local value.
func (c *copier) value(block *backend.Block) error {
	v, w := &c.variable, c.w.writer
	if !c.sparse.has(&v.Info) {
		return w.send(&v.Info, block, true)
	}
	if v.Type == variable.String {
		return errs.Invalid("only some ranks wrote this local string, and BP5 would add empty ones for the others; leave the variable out")
	}
	array := v.Info
	array.Kind = variable.GlobalArray
	w.payload.Reset(v.Type, !w.request.NoStatistics)
	w.payload.FromMemory(block.Value, len(block.Value), nil, selection.Box{})
	return w.send(&array, &backend.Block{Box: block.Box, Writer: block.Writer, Size: len(block.Value)}, false)
}
