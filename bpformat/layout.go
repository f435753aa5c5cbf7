package bpformat

import (
	"strings"

	"github.com/paso/paso/bpformat/ffs"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/variable"
)

// recordLayout is the format of a variable record, compiled so that finding a
// variable costs one look-up and decoding it handles no text.
type recordLayout struct {
	id     ffs.ID
	format *ffs.Format
	at     []int // offsets of recordFields
	fields []variableField
	byName map[string]int // the last field of each name
}

const noField = -1

// lastField returns the last field of a name, or noField. It tries the one after *hint
// first, and sets *hint: programs mostly read in the order in which they wrote.
func (l *recordLayout) lastField(name string, hint *int) int {
	i := *hint + 1
	if i >= len(l.fields) || l.fields[i].repeated || l.fields[i].name != name {
		var found bool
		if i, found = l.byName[name]; !found {
			return noField
		}
	}
	*hint = i
	return i
}

// variableField says where a variable is in a record, and what it is.
type variableField struct {
	fieldName
	offset int
	array  *arrayLayout // nil for a value
	// earlier is the field of the same name before this one, or noField. ADIOS2 can
	// repeat a name that was removed and defined again.
	earlier int
	// repeated is set if a later field has the same name.
	repeated bool
}

// arrayLayout is the struct of an array, compiled for one element type.
type arrayLayout struct {
	arrayForm
	size    int
	at      []int // offsets of arrayFields
	statsAt int
	// hasStatsField is set even if the statistics in that field are not to be trusted.
	hasStatsField bool
}

func compileRecord(id ffs.ID, format *ffs.Format) (*recordLayout, error) {
	top := format.Top()
	// With no more fields than bytes, work on a record is bounded by its size.
	if top.Name != variablesStruct || len(top.Fields) > top.Size {
		return nil, errs.Damaged("format %.80q is not that of a variable record", top.Name)
	}
	at, err := top.Offsets(recordFields...)
	if err != nil {
		return nil, err
	}
	fields := top.Fields[len(recordFields):]
	layout := &recordLayout{
		id:     id,
		format: format,
		at:     at,
		fields: make([]variableField, len(fields)),
		byName: make(map[string]int, len(fields)),
	}
	compiler := fieldCompiler{format, map[arrayKey]*arrayLayout{}}
	for i, f := range fields {
		field, err := compiler.compile(f)
		if err != nil {
			return nil, err
		}
		if earlier, repeated := layout.byName[field.name]; repeated {
			field.earlier = earlier
			layout.fields[earlier].repeated = true
		}
		layout.fields[i] = field
		layout.byName[field.name] = i
	}
	return layout, nil
}

type arrayKey struct {
	structName string
	typ        variable.Type
}

type fieldCompiler struct {
	format *ffs.Format
	arrays map[arrayKey]*arrayLayout
}

func (c fieldCompiler) compile(f ffs.Field) (variableField, error) {
	name, ok := parseFieldName(f.Name)
	field := variableField{fieldName: name, offset: f.Offset, earlier: noField}
	if !ok {
		return field, errs.Damaged("field %.80q does not name a variable", f.Name)
	}
	width := f.Size
	if name.kind.IsValue() {
		field.typ, ok = elementTypeOf(f)
		ok = ok && f.Type == f.Base()
		field.size = field.typ.Size()
	} else {
		var err error
		if field.array, err = c.array(arrayKey{f.Type, name.typ}); err != nil {
			return field, err
		}
		ok = name.size > 0 && (name.size == name.typ.Size() || name.typ == variable.Struct)
		width = field.array.size
	}
	switch {
	case !ok:
		return field, errs.Unsupported("field %.80q has the type %.80q and size %d, which is not supported", f.Name, f.Type, f.Size)
	case width > c.format.Top().Size-f.Offset:
		return field, errs.Damaged("field %.80q lies outside its record", f.Name)
	}
	return field, nil
}

func (c fieldCompiler) array(key arrayKey) (*arrayLayout, error) {
	if a := c.arrays[key]; a != nil {
		return a, nil
	}
	s := c.format.Struct(key.structName)
	options, ok := strings.CutPrefix(key.structName, arrayStructPrefix)
	if s == nil || !ok {
		return nil, errs.Damaged("%.80q is not the struct of an array", key.structName)
	}
	a := &arrayLayout{size: s.Size}
	options, a.operator = strings.CutPrefix(options, "Op")
	trusted := key.typ != variable.Char || strings.HasSuffix(options, charStatsSuffix)
	a.hasStatsField = strings.HasPrefix(options, "MM") && key.typ.IsOrdered()
	if a.hasStatsField && trusted {
		a.statsOf = key.typ
	}
	var err error
	if a.at, err = s.Offsets(a.describe().Fields...); err != nil {
		return nil, err
	}
	if a.statsOf != 0 {
		a.statsAt = a.at[len(a.at)-1]
	}
	c.arrays[key] = a
	return a, nil
}
