package export

import (
	"fmt"
	"maps"
	"slices"

	"github.com/paso/paso/cmd/paso/internal/table"
	"github.com/paso/paso/variable"
)

// An attribute that is longer than this is not repeated in every row of a step, unless the user asks for it.
const (
	mostRepeatedElements = 16
	mostRepeatedBytes    = 256
)

// An attributeSurvey is what the chosen steps have of one attribute.
type attributeSurvey struct {
	first variable.Attribute
	// storedName is the latest. It differs from the column's in an openPMD iteration.
	storedName string
	// changesForm is set if the type or the length changes.
	changes, changesForm bool
	// mostElements and mostBytes are of the largest value.
	mostElements, mostBytes int
}

func (s *attributeSurvey) add(a variable.Attribute) {
	s.storedName = a.Name
	s.changesForm = s.changesForm || a.Type != s.first.Type || a.Len() != s.first.Len()
	s.changes = s.changes || s.changesForm || !hasSameValue(a, s.first)
	size := len(a.Data)
	for _, text := range a.Strings {
		size += len(text)
	}
	s.mostElements = max(s.mostElements, a.Len())
	s.mostBytes = max(s.mostBytes, size)
}

func (s *attributeSurvey) isLong() bool {
	return s.mostElements > mostRepeatedElements || s.mostBytes > mostRepeatedBytes
}

// hasSameValue needs attributes of one type and length.
func hasSameValue(a, b variable.Attribute) bool {
	if a.Type == variable.LongDouble { // behind whose ten bytes a C++ writer leaves whatever its memory had
		const significant = 10
		for at := 0; at < len(a.Data); at += a.Type.Size() {
			if !slices.Equal(a.Data[at:][:significant], b.Data[at:][:significant]) {
				return false
			}
		}
		return true
	}
	return slices.Equal(a.Data, b.Data) && slices.Equal(a.Strings, b.Strings)
}

// An attributeColumn has an attribute's value in each row of a step.
type attributeColumn struct {
	table.Column
	// attribute is the name that an attributeCursor knows it by.
	attribute string
	// mostBytes is about the memory of one row.
	mostBytes int
}

// attributeColumns finds the attributes that are to be columns, and then has their values.
type attributeColumns struct {
	cursor  *attributeCursor
	surveys map[string]*attributeSurvey
	columns []attributeColumn
}

// survey looks at the attributes of a step that the plan is made of. It returns the names that may have a new value.
func (c *attributeColumns) survey(n int) ([]string, error) {
	names, err := c.cursor.moveTo(n)
	for _, name := range names {
		a, found := c.cursor.current[name]
		if !found {
			continue
		}
		if c.surveys[name] == nil {
			c.surveys[name] = &attributeSurvey{first: a}
		}
		c.surveys[name].add(a)
	}
	return names, err
}

// addAttributeColumns follows the survey. The columns get names that are not yet taken.
func (e *exporter) addAttributeColumns(taken map[string]bool) error {
	c := &e.attributeColumns
	names := slices.Sorted(maps.Keys(c.surveys))
	asked, err := e.PickAttributes(names)
	if err != nil {
		return err
	}
	for _, name := range names {
		if !e.wantsColumn(name, slices.Contains(asked, name)) {
			continue
		}
		column := e.columnOf(name, c.surveys[name])
		for taken[column.Name] {
			column.Name = "_" + column.Name
		}
		taken[column.Name] = true
		c.columns = append(c.columns, column)
		e.columns = append(e.columns, column.Column)
	}
	c.cursor = newAttributeCursor(e.Reader)
	return nil
}

func (e *exporter) wantsColumn(name string, isAsked bool) bool {
	s := e.attributeColumns.surveys[name]
	// These are columns also for one step or a live stream, in which no change can be seen.
	isClock := e.attributeColumns.cursor.isOpenPMD && (name == openPMDTime || name == openPMDSnapshot)
	switch {
	case e.OmitsAttribute(name):
		return false
	case isAsked, isClock:
		return true
	case !s.changes || len(e.sources) > 0 && !e.concernsChosen(s.storedName):
		return false
	case e.Format == Zarr && s.isLong():
		e.Note("attribute %q changes by step, but is long, so only its last value is kept; --attribute keeps them all", name)
		return false
	case e.layout != perStep && s.isLong():
		e.Note("attribute %q changes by step, but is long to repeat in each row; --attribute makes it a column", name)
		return false
	}
	return true
}

// columnOf makes text, as in Arrow's metadata, of values that no one type of column can hold.
func (e *exporter) columnOf(name string, s *attributeSurvey) attributeColumn {
	column := attributeColumn{Column: table.Column{Name: name, Type: s.first.Type}, attribute: name, mostBytes: s.mostBytes}
	length := s.first.Len()
	switch {
	case s.changesForm, length == 0, length > maxParticleCells, s.first.Type == variable.LongDouble && e.Format == Arrow:
		column.Type = variable.String
	case length > 1 && s.first.Type != variable.String:
		column.Shape = []int{length}
	}
	return column
}

// lacks reports whether an attribute of the present step has no column. It is false
// for what the cursor leaves out or renames, since openPMD has new ones of those in every step.
func (c *attributeColumns) lacks(name string) bool {
	a, isCurrent := c.cursor.current[name]
	return isCurrent && a.Name == name && !slices.ContainsFunc(c.columns, func(column attributeColumn) bool { return column.attribute == name })
}

// moveTo makes step n the present one.
func (c *attributeColumns) moveTo(n int) error {
	_, err := c.cursor.moveTo(n)
	return err
}

// appendChunks adds the present step's values, each repeated in so many rows.
func (c *attributeColumns) appendChunks(chunks []table.Chunk, rows int) ([]table.Chunk, error) {
	for _, column := range c.columns {
		a, found := c.cursor.current[column.attribute]
		switch {
		case !found:
			chunks = append(chunks, table.Chunk{Absent: true})
		case column.Type == variable.String:
			chunks = append(chunks, table.Chunk{Strings: slices.Repeat([]string{table.AttributeText(a)}, rows)})
		case a.Type != column.Type || len(a.Data) != column.RowSize(): // in a live stream
			return nil, fmt.Errorf("attribute %q has changed its type or length since the columns were settled: "+
				"record the stream with paso convert, and export that", a.Name)
		default:
			chunks = append(chunks, table.Chunk{Data: slices.Repeat(a.Data, rows)})
		}
	}
	return chunks, nil
}
