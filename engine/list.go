package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/variable"
)

// Dataset describes what a reader has open.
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
	// killed, it called Abandon, or its Close failed. A kill shows only where the writer
	// was paso and the file system has locks.
	WriterDied bool
}

// Dataset describes what a reader has open. For a writer it is the zero Dataset.
func (e *Engine) Dataset() Dataset {
	if e.reader == nil {
		return Dataset{}
	}
	return publicDataset(e.reader.source.Dataset())
}

func publicDataset(d backend.Dataset) Dataset {
	return Dataset{
		Format:      d.Format,
		Release:     d.Release,
		ColumnMajor: d.ColumnMajor,
		Flatten:     d.Flatten,
		Unfinished:  d.Unfinished,
		WriterDied:  d.WriterDied,
	}
}

// NumSteps returns the number of finished steps that are known to exist. With
// [AsyncWrite], those are the steps that would survive the death of this process.
func (e *Engine) NumSteps() int {
	switch {
	case e.writer != nil && e.writer.async != nil:
		return e.writer.async.Finished()
	case e.writer != nil:
		return e.writer.sink.Step()
	case e.reader.archive != nil:
		return e.reader.archive.Len()
	}
	return e.reader.number + 1
}

// Damage reports what is wrong with a dataset as a whole, such as a file that
// was cut short, so that steps may be missing. The others can still be read. It
// is quick, and does not look into each step as [Verify] does.
func (e *Engine) Damage() error {
	if err := e.reading("Damage"); err != nil || e.reader.archive == nil {
		return err
	}
	return e.fail(e.reader.archive.Damage())
}

// Variables lists a reader's variables by name: those of the selected steps,
// else of the open step or, in mode ReadRandomAccess, of all. Each is described
// as in the first of those steps that has it. With [ErrDamaged], it still
// returns those that can be read.
func (e *Engine) Variables(selectors ...Selector) ([]variable.Info, error) {
	if err := e.reading("Variables"); err != nil {
		return nil, err
	}
	r := e.reader
	first, count, failure := r.stepsToList(selectors)
	if failure != nil {
		return nil, e.fail(failure)
	}
	b := newBatch()
	defer b.free()
	var infos []variable.Info
	seen := map[string]bool{}
	for n := first; n < first+count; n++ {
		step, err := r.at(n)
		if err != nil {
			failure = cmp.Or(failure, err)
			continue
		}
		for _, name := range step.Names() {
			if seen[name] {
				continue
			}
			if _, err := b.load(step, name); err != nil {
				failure = cmp.Or(failure, inVariable(n, name, err))
				continue
			}
			infos = append(infos, r.order.info(b.variable.Info))
			if count > 1 {
				seen[name] = true
			}
		}
	}
	if count > 1 {
		slices.SortFunc(infos, func(a, b variable.Info) int { return cmp.Compare(a.Name, b.Name) })
	}
	return infos, e.fail(failure)
}

func (r *reader) stepsToList(selectors []Selector) (first, count int, err error) {
	if err := refuseOthers("A list of variables or attributes", selectors, datasetSteps); err != nil {
		return 0, 0, err
	}
	switch c := new(handle).choose(selectors); {
	case c.steps != 0:
		return c.first, c.count, r.checkSteps(c.first, c.count)
	case r.random:
		return 0, r.archive.Len(), nil
	}
	return r.number, 1, r.needStep()
}

// Variables lists the variables that are defined in the IO, by name.
func (io *IO) Variables() []variable.Info {
	infos := make([]variable.Info, 0, len(io.variables))
	for _, name := range slices.Sorted(maps.Keys(io.variables)) {
		v := io.variables[name].untyped()
		infos = append(infos, v.order.info(v.info))
	}
	return infos
}
