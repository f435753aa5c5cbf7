package engine

import (
	"errors"

	"github.com/paso/paso/engine/internal/core"
	"github.com/paso/paso/variable"
)

// Dataset describes what a reader has open. Of several [Member]s, it has the format,
// release and order of the first, and the other flags if any has them.
type Dataset struct {
	// Format is the name of the engine that wrote it, such as "BP5".
	Format string
	// Release is the ADIOS2 release that a file names as its maker, such as "2.12.1".
	Release string
	// ColumnMajor is set if the writer's arrays were.
	ColumnMajor bool
	// Flatten is set if the writer asked for its steps to be shown as one.
	Flatten bool
	// Unfinished is set if a writer is still at work, died or gave up.
	Unfinished bool
	// WriterDied is set, with Unfinished, if the writer is known not to be at work: it was
	// killed, it called Abandon, or its Close failed. In a file, a kill shows only where the writer
	// was paso and the file system has locks. A stream's reader may know only after [ErrWriterDied].
	WriterDied bool
}

// Dataset describes what a reader has open. Several ranks all get what rank 0
// found in the latest Open or BeginStep. For a writer it is the zero Dataset.
func (e *Engine) Dataset() Dataset {
	if e.reader == nil {
		return Dataset{}
	}
	return Dataset(e.reader.Dataset())
}

// NumSteps returns the number of finished steps that are known to exist. With
// [AsyncWrite], those are the steps that would survive the death of this process.
func (e *Engine) NumSteps() int {
	return e.end().NumSteps()
}

// Damage reports what is wrong with a dataset as a whole, such as a file that
// was cut short, so that steps may be missing. The others can still be read. It
// is quick, and does not look into each step as [Verify] does, nor at more than four data files at a URL.
// Of a lattice file, it checks any field that no Get has checked yet, which takes a pass over that.
func (e *Engine) Damage() error {
	if err := e.checkReader("Damage"); err != nil {
		return err
	}
	return e.named(e.reader.Damage(e.context()))
}

// Variables lists a reader's variables by name: those of the selected steps,
// else of the open step or, in mode ReadRandomAccess, of all. Each is described
// as in the first of those steps that has it. With [ErrDamaged], it still
// returns those that can be read.
func (e *Engine) Variables(selectors ...Selector) ([]variable.Info, error) {
	if err := e.checkReader("Variables"); err != nil {
		return nil, err
	}
	infos, err := e.reader.Variables(e.context(), selectors)
	return infos, e.named(err)
}

// Varies stands in a [Summary] for a number that is not always the same.
//
// It is for paso's own commands, and may change.
const Varies = core.Varies

// Summary describes a variable over many steps.
//
// It is for paso's own commands, and may change.
type Summary struct {
	// Info describes it in the first of its Steps.
	variable.Info
	// Steps has the numbers of the dataset's steps that have the variable.
	Steps []int
	// Extents is the shape or, for a local array, the extents of a block. Each may be Varies.
	Extents []int
	// Blocks is the number of blocks in a step, or Varies.
	Blocks int
	// Min and Max are valid if the type is ordered and every block with cells has
	// statistics. Of a global value, only each step's first counts.
	Min, Max variable.Value
}

// Summaries describes a reader's variables, by name, over the steps that
// [Engine.Variables] covers. It decodes each step once, so it is much faster
// than asking each variable. A name whose type, kind or number of axes changes
// has a Summary for each.
//
// It leaves out what it cannot read, and then also returns the first 1000 errors,
// joined by [errors.Join]. With [ErrServer], or once the context has ended, it returns only that error.
//
// It is for paso's own commands, and may change.
func (e *Engine) Summaries(selectors ...Selector) ([]Summary, error) {
	if err := e.checkReader("Summaries"); err != nil {
		return nil, err
	}
	found, failures := e.reader.Summaries(e.context(), selectors)
	summaries := make([]Summary, len(found))
	for i, summary := range found {
		summaries[i] = Summary(summary)
	}
	for i, failure := range failures {
		failures[i] = e.named(failure)
	}
	return summaries, errors.Join(failures...)
}
