package bp5

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/s2"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bpstep"
	"github.com/paso/paso/engine/internal/model"
	"github.com/paso/paso/internal/base/wire"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable"
)

// outlinedStep is a step that was sent as an outline. The step within has no Records, and only gives the data.
type outlinedStep struct {
	*step
	formats      *bpformat.Formats
	columnMajor  bool
	sections     []section
	firstWriters []int // of each section
	packedSize   int64 // of all sections
	names        []string
	variables    []outlinedVariable // in the order of names
	// whole has the records of all writers.
	whole func() (*bpformat.Records, error)
}

type section struct {
	packed []byte

	once    sync.Once
	list    [][]byte
	records *bpformat.Records
	err     error
}

type outlinedVariable struct {
	footprints []byte
	// decoded adds up the packed bytes of each section from which Focus has decoded it, each time.
	decoded atomic.Int64
}

// stepAttributes is the attribute records of a step.
type stepAttributes struct {
	step    int
	records [][]byte
}

// sectionVariables has memory for one section's blocks of a variable.
var sectionVariables = sync.Pool{New: func() any { return new(model.Variable) }}

// FromOutline implements disk.Outliner.
func (d *dataset) FromOutline(ctx context.Context, n int, outline []byte) (backend.Step, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	r := wire.NewReader(outline)
	if d.formatsSize < r.Int() {
		if err := d.loadFormats(ctx); err != nil {
			return nil, err
		}
	}
	s := &outlinedStep{formats: d.formats, columnMajor: d.header.ColumnMajor()}
	s.step = &step{dataset: d, number: n, entry: d.index.Entry(n), sizes: s}
	s.whole = sync.OnceValues(s.openAll)
	s.Bytes = s.step
	s.ByPaso = r.Bool()
	s.Seal.Checksums = r.Bool()
	s.Seal.Salt = uint32(r.Int())
	d.given = &stepAttributes{step: n}
	for range r.Count() {
		d.given.records = append(d.given.records, bytes.Clone(r.Bytes())) // or they would keep the outline alive
	}
	s.sections = make([]section, r.Count())
	for i := range s.sections {
		s.firstWriters = append(s.firstWriters, r.Int())
		s.sections[i].packed = r.Bytes()
		s.packedSize += int64(len(s.sections[i].packed))
	}
	for r.More() {
		s.names = append(s.names, r.Text())
		s.variables = append(s.variables, outlinedVariable{footprints: r.Bytes()})
	}
	return s, r.Err()
}

func (s *outlinedStep) open(number int) *section {
	c := &s.sections[number]
	c.once.Do(func() {
		var plain []byte
		plain, c.err = s2.Decode(nil, c.packed)
		if c.err != nil {
			return
		}
		for r := wire.NewReader(plain); r.More(); {
			c.list = append(c.list, r.Bytes())
		}
		c.records, c.err = s.formats.Records(c.list, s.columnMajor)
	})
	return c
}

func (s *outlinedStep) openAll() (*bpformat.Records, error) {
	list := make([][]byte, 0, s.entry.Writers())
	for number := range s.sections {
		c := s.open(number)
		if c.err != nil {
			return nil, c.err
		}
		list = append(list, c.list...)
	}
	return s.formats.Records(list, s.columnMajor)
}

func (s *outlinedStep) Names() []string { return s.names }

// MetadataSize is what the step comes to hold if all its sections are opened.
func (s *outlinedStep) MetadataSize() int {
	_, size := s.entry.Extent()
	return size
}

// DataSize is asked only about a writer whose blocks were decoded, so whose section is sound.
func (s *outlinedStep) DataSize(writer int) int {
	number, isFirst := slices.BinarySearch(s.firstWriters, writer)
	if !isFirst {
		number--
	}
	return s.open(number).records.DataSize(writer - s.firstWriters[number])
}

func (s *outlinedStep) Variable(_ context.Context, name string, into *model.Variable) (bool, error) {
	if _, found := slices.BinarySearch(s.names, name); !found {
		into.Reset()
		return false, nil
	}
	records, err := s.whole()
	if err != nil {
		return false, err
	}
	return (&bpstep.Step{Records: records}).Decode(name, into)
}

// Focus implements backend.FocusingStep. It takes the first section that has the variable, which
// defines it, and those that may have what is needed. Once that has cost as much as decoding
// all, it declines: the caller keeps a whole variable, and gives it an index.
func (s *outlinedStep) Focus(name string, focus backend.Focus, into *model.Variable) bool {
	i, found := slices.BinarySearch(s.names, name)
	if !found || s.variables[i].decoded.Load() >= s.packedSize {
		return false
	}
	v := &s.variables[i]
	r := wire.NewReader(v.footprints)
	if !r.More() {
		return false
	}
	kind := variable.Kind(r.Int())
	axes := r.Int()
	if focus.Need == backend.NeedCells && kind == variable.GlobalValue {
		focus.Need = backend.NeedInfo // its first block counts
	}
	if focus.Need == backend.NeedCells && (kind == variable.LocalArray || !fitsAxes(focus.Box, axes)) {
		return false
	}
	into.Reset()
	blocksBefore := 0
	for isFirst := true; r.More() && (isFirst || focus.Need != backend.NeedInfo); isFirst = false {
		number := r.Int()
		blocks := r.Int()
		isNeeded := meetsFootprint(focus.Box, r, axes)
		if focus.Need == backend.NeedBlock {
			isNeeded = blocksBefore <= focus.Block && focus.Block < blocksBefore+blocks
		}
		if isNeeded || isFirst {
			v.decoded.Add(int64(len(s.sections[number].packed)))
			if !s.addSection(into, name, number, blocksBefore) {
				return false
			}
		}
		blocksBefore += blocks
	}
	// It takes the whole variable to say what is wrong with a block's number.
	return focus.Need != backend.NeedBlock || 0 <= focus.Block && focus.Block < blocksBefore
}

// fitsAxes reports whether a box has the first of so many axes. The rest are those of its elements.
func fitsAxes(box selection.Box, axes int) bool {
	return len(box.Count) > 0 && len(box.Count) <= axes && len(box.Start) == len(box.Count)
}

// meetsFootprint reads the bounds of a footprint, and reports whether they may share a cell with a box.
func meetsFootprint(box selection.Box, r *wire.Reader, axes int) bool {
	meets := true
	for axis := range axes {
		start := r.Int()
		end := r.Int()
		if axis < min(len(box.Start), len(box.Count)) {
			meets = meets && box.Start[axis] < end && start < box.Start[axis]+box.Count[axis]
		}
	}
	return meets
}

// addSection appends a section's blocks of a variable, and reports whether it could.
func (s *outlinedStep) addSection(into *model.Variable, name string, number, blocksBefore int) bool {
	c := s.open(number)
	if c.err != nil {
		return false
	}
	part := sectionVariables.Get().(*model.Variable)
	defer sectionVariables.Put(part)
	firstWriter := s.firstWriters[number]
	if decodeSection(c.records, firstWriter, name, part) != nil {
		return false
	}
	if part.Kind == variable.LocalValue {
		part.Shape[0] = s.entry.Writers()
	}
	if into.Name == "" {
		into.SetInfo(&part.Info)
	}
	for i := range part.Len() {
		block := part.Block(i)
		block.Writer += int32(firstWriter)
		into.Add(&block)
		into.Numbers = append(into.Numbers, blocksBefore+i)
	}
	return true
}
