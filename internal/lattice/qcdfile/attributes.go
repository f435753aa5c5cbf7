package qcdfile

import (
	"fmt"
	"slices"
	"strings"
)

// A program's attributes are kept in a NERSC header, which LIME also carries.
// The text of each ends in a semicolon, and a long one goes on in the next line:
//
//	PASO_ATTRIBUTE_1 = TEXT;
const (
	attributeKey = "PASO_ATTRIBUTE_"
	// attributeWidth keeps lines short, for readers that have a fixed buffer.
	attributeWidth = 200
)

// AttributeRoom returns how many bytes of attributes a format can keep, as AttributeSize counts them.
func (format Format) AttributeRoom() int {
	return map[Format]int{NERSC: 64 << 10, ILDG: 4 << 20, SciDAC: 4 << 20}[format]
}

// AttributeSize returns about how many bytes of a file the text of an attribute takes.
func AttributeSize(text string) int { return len(attributeKey) + len(text) + len(";") }

func attributeLines(attributes []string) (lines []string) {
	for _, text := range attributes {
		for part := range slices.Chunk([]byte(text+";"), attributeWidth) {
			lines = append(lines, fmt.Sprintf("%s%d = %s", attributeKey, len(lines)+1, part))
		}
	}
	return lines
}

// takeAttributes moves the attributes out of the note that has the NERSC header.
func (f *File) takeAttributes() {
	var others []string
	var kept strings.Builder
	for _, line := range f.Notes[nerscNote] {
		if key, value := splitLine(line); strings.HasPrefix(key, attributeKey) {
			kept.WriteString(value)
		} else {
			others = append(others, line)
		}
	}
	f.Notes[nerscNote] = others
	if len(others) == 0 {
		delete(f.Notes, nerscNote)
	}
	f.Attributes = slices.Collect(strings.FieldsFuncSeq(kept.String(), func(r rune) bool { return r == ';' }))
}
