package qcdfile

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAttributesComeBack(t *testing.T) {
	for _, format := range []Format{NERSC, ILDG, SciDAC} {
		f := small(format, Notes{})
		f.Attributes = []string{"a=b", strings.Repeat("c", 3*attributeWidth), "d"}
		assert.Equal(t, f.Attributes, mustParse(t, render(t, f)).Attributes)
	}
}

// Files have these lines, so they never change.
func TestAttributeLines(t *testing.T) {
	long := strings.Repeat("c", 200)
	assert.Equal(t, []string{"PASO_ATTRIBUTE_1 = a;", "PASO_ATTRIBUTE_2 = " + long, "PASO_ATTRIBUTE_3 = d;"}, attributeLines([]string{"a", long + "d"}))
}

// QIO takes the record that follows the file's two, or a checksum, for the private record of a field.
func TestLIMEHasNoRecordOutsideAField(t *testing.T) {
	for _, format := range []Format{ILDG, SciDAC} {
		f := small(format, Notes{otherNote: {"xlf-info", "x"}, lfnNote: {"a", "b", "c"}, nerscNote: {"A = b"}})
		f.Fields = append(f.Fields, f.Fields[0])
		f.Fields[1].Name = "second"
		f.Attributes = []string{"n"}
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
