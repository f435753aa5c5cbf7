package qcdfile

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/variable"
)

func TestAttributesOfEveryTypeComeBack(t *testing.T) {
	for kind := variable.Int8; kind < variable.Struct; kind++ {
		a := variable.Attribute{Name: "a", Type: kind, IsArray: true, Strings: []string{"", "a,b"}}
		if kind != variable.String {
			a.Strings = nil
			for _, b := range []byte{0, 1, 0x7f, 0x80, 0xff} {
				a.Data = append(a.Data, bytes.Repeat([]byte{b}, kind.Size())...)
			}
		}
		for _, format := range []Format{NERSC, ILDG, SciDAC} {
			f := small(format, Notes{})
			f.Attributes = []variable.Attribute{a, {Name: "none", Type: kind, IsArray: true}}
			assert.Equal(t, f.Attributes, mustParse(t, render(t, f)).Attributes)
		}
	}
}

// Files have these lines, so they never change.
func TestAttributeLines(t *testing.T) {
	lines := attributeLines([]variable.Attribute{
		{Name: "n", Type: variable.Int16, IsArray: true, Data: []byte{1, 0, 0xfe, 0xff}},
		{Name: "a b", Type: variable.String, Strings: []string{"END_HEADER" + strings.Repeat("c", 177)}},
	})
	assert.Equal(t, []string{
		"PASO_ATTRIBUTE_1 = n:int16[2]:1,-2:2097151b;",
		"PASO_ATTRIBUTE_2 = a+b:string:END%5FHEADER" + strings.Repeat("c", 177),
		"PASO_ATTRIBUTE_3 = :e315240c;",
	}, lines)
}

// QIO takes the record that follows the file's two, or a checksum, for the private record of a field.
func TestLIMEHasNoRecordOutsideAField(t *testing.T) {
	for _, format := range []Format{ILDG, SciDAC} {
		f := small(format, Notes{otherNote: {"xlf-info", "x"}, lfnNote: {"a", "b", "c"}, nerscNote: {"A = b"}})
		f.Fields = append(f.Fields, f.Fields[0])
		f.Fields[1].Name = "second"
		f.Attributes = []variable.Attribute{{Name: "n", Type: variable.Int8, Data: []byte{1}}}
		file := render(t, f)
		records, err := readRecords(bytes.NewReader(file), len(file))
		require.NoError(t, err)
		assert.Equal(t, checksum, records[len(records)-1].kind)
		for i, r := range records[:len(records)-1] {
			assert.Equal(t, r.kind == userFile || r.kind == checksum, records[i+1].kind == privateRecord, "after record %d", i)
			assert.Equal(t, r.isPayload(), records[i+1].kind == checksum, "after record %d", i)
		}
		assert.Equal(t, f.Notes[lfnNote], mustParse(t, file).Notes[lfnNote])
	}
}
