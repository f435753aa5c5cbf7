// Package export turns the steps of a dataset into the rows of a table, or the arrays of a Zarr store.
//
// Every layout of a table is the same walk. Some leading axes of the arrays count the rows,
// and the others are the shape of a row: none lead in a row per step, the first
// in a row per particle, and all in a row per cell.
package export

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/paso/paso/cmd/paso/internal/table"
	"github.com/paso/paso/engine"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// A Format is a kind of output.
type Format int

const (
	Arrow Format = iota + 1
	NPY
	CSV
	Zarr
)

// A Job says what to export, and how.
type Job struct {
	Reader *engine.Engine
	Format Format
	// The output is one of a file, an Arrow stream, and the folder of a Zarr store.
	File   io.WriteSeeker
	Stream *bufio.Writer
	Folder string

	// Steps yields the chosen steps. Of a stored dataset it is used twice.
	Steps iter.Seq2[int, error]
	// OneStep leaves the axis of steps out of a NumPy or Zarr array.
	OneStep bool
	// Table, unless it is nil, asks for a row per particle. It puts the chosen variables in their order.
	Table func(names []string) []string
	// Chosen picks the variables, each by its stored name and that in the output. CheckNames is told of all those names.
	Chosen     func(stored, exported string) bool
	CheckNames func(names []string) error
	Region     func(name string, shape []int) (selection.Region, error)
	// DropsAxis reports whether the output lacks an axis, along which Region takes one cell.
	DropsAxis func(axis int) bool
	// PickAttributes returns those of some attributes that are to be columns whether or not they change. OmitsAttribute overrules it.
	PickAttributes func(names []string) ([]string, error)
	OmitsAttribute func(name string) bool
	// Block is the one block to take of local arrays, or -1.
	Block int
	// Fill is the number for unwritten cells, or empty.
	Fill string

	// Note is told what the output cannot say.
	Note     func(format string, args ...any)
	Progress func(engine.Progress)
}

// layout says what a row stands for.
type layout int

const (
	perStep layout = iota
	perParticle
	perCell
)

type exporter struct {
	Job
	layout  layout
	sources []*source
	// named has the sources by the variables' names, and byColumn by their own.
	named, byColumn     map[string]*source
	hasFilePerIteration bool
	seen                map[string]bool // the names of all variables
	inStep              []variable.Info // all variables of the present step
	// present has the sources of that step. They are few of all if each step brings new names.
	present []*source

	planned    bool
	planSteps  int
	lastStep   int // of those that the plan is made of
	attributes []variable.Attribute
	noted      int             // the changes of the steps before this one have been looked at
	changed    map[string]bool // the attributes that were reported to change

	attributeColumns attributeColumns // which has no cursor for a NumPy file

	columns  []table.Column
	hasBlock bool  // there is a column of block numbers
	indexed  []int // the axes that have a column of indexes
	out      table.Writer
	chunks   []table.Chunk
	numbers  [][]byte // the memory of the columns that are no variables
	progress engine.Progress
	lacking  int // steps that are not in a NumPy array
}

// Run does the job. A stored dataset's metadata is gone through first, so that
// what cannot be exported is refused before any is. A stream has the columns of its first step.
func Run(ctx context.Context, job Job) error {
	e := &exporter{Job: job, named: map[string]*source{}, byColumn: map[string]*source{}, seen: map[string]bool{}, changed: map[string]bool{}}
	switch {
	case job.Table != nil:
		e.layout = perParticle
	case job.Format != Arrow && job.Format != Zarr:
		e.layout = perCell
	}
	if job.Format != NPY {
		e.attributeColumns = attributeColumns{cursor: newAttributeCursor(job.Reader), surveys: map[string]*attributeSurvey{}}
	}
	if job.Format == Zarr {
		return e.writeZarr(ctx)
	}
	if !e.live() {
		if err := e.plan(ctx, job.Steps); err != nil {
			return err
		}
	}
	for n, err := range job.Steps {
		if err == nil && !e.planned {
			err = e.plan(ctx, func(yield func(int, error) bool) { yield(n, nil) })
		}
		if err == nil {
			err = e.writeStep(ctx, n)
		}
		if err != nil {
			return err
		}
	}
	if !e.planned {
		if err := e.plan(ctx, func(func(int, error) bool) {}); err != nil {
			return err
		}
	}
	if e.lacking > 0 {
		e.Note("the array leaves out %d of the %d steps, which lack variable %q", e.lacking, e.progress.Steps, e.sources[0].Name)
	}
	return e.out.Close()
}

func (e *exporter) live() bool { return e.Reader.Mode() != engine.ReadRandomAccess }

// bare reports whether the output is just the cells of one variable.
func (e *exporter) bare() bool { return e.Format == NPY && e.layout == perCell }

func (e *exporter) open() (err error) {
	switch {
	case e.Stream != nil && e.live():
		e.out, err = table.NewArrowStream(e.Stream, e.columns, e.attributes, e.Stream.Flush)
	case e.Stream != nil:
		e.out, err = table.NewArrowStream(e.Stream, e.columns, e.attributes, nil)
	case e.Format == Arrow:
		e.out, err = table.NewArrowFile(e.File, e.columns, e.attributes)
	case e.Format == CSV:
		e.out, err = table.NewCSV(e.File, e.columns)
	case e.bare():
		s := e.sources[0]
		e.out, err = table.NewNPY(e.File, e.columns, table.NPY{Fields: s.Type == variable.Struct, Shape: func(steps, _ int) []int {
			if e.OneStep {
				return s.fixed
			}
			return slices.Concat([]int{steps}, s.fixed)
		}})
	default:
		e.out, err = table.NewNPY(e.File, e.columns, table.NPY{Fields: true, Shape: func(_, rows int) []int { return []int{rows} }})
	}
	return err
}

// noteChanges reports the attributes of step n that neither the metadata nor a column has.
func (e *exporter) noteChanges(n int) error {
	now, err := e.Reader.AttributesSince(e.noted, engine.AtStep(n))
	e.noted = n + 1
	for _, a := range now {
		i, same := slices.BinarySearchFunc(e.attributes, a.Name, func(k variable.Attribute, name string) int { return cmp.Compare(k.Name, name) })
		same = same && hasSameValue(e.attributes[i], a)
		if !same && !e.changed[a.Name] && e.attributeColumns.lacks(a.Name) && e.concernsChosen(a.Name) {
			e.changed[a.Name] = true
			e.Note("attribute %q is different in step %d; the metadata is that of step %d", a.Name, n, e.lastStep)
		}
	}
	return err
}

// concernsChosen reports whether an attribute is of a chosen variable, of a group that holds one, or of the whole dataset.
func (e *exporter) concernsChosen(attribute string) bool {
	attribute = e.columnName(attribute)
	owner := attribute[:max(strings.LastIndexByte(attribute, '/'), 0)]
	isWithin := func(name string) bool { return name == owner || strings.HasPrefix(name, owner+"/") }
	allAreChosen := len(e.named) == len(e.seen)
	return owner == "" || allAreChosen || slices.ContainsFunc(e.sources, func(s *source) bool { return isWithin(s.Name) })
}
