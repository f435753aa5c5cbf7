package lattice

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/paso/paso/variable"
)

func TestAttributesOfEveryTypeComeBack(t *testing.T) {
	for kind := variable.Int8; kind < variable.Struct; kind++ {
		full := variable.Attribute{Name: "a; b", Type: kind, IsArray: true, Strings: []string{"", "a,b"}}
		if kind != variable.String {
			full.Strings = nil
			for _, b := range []byte{0, 1, 0x7f, 0x80, 0xff} {
				full.Data = append(full.Data, bytes.Repeat([]byte{b}, kind.Size())...)
			}
		}
		for _, want := range []variable.Attribute{full, {Name: "none", Type: kind, IsArray: true}} {
			text := formatAttribute(want)
			assert.False(t, strings.ContainsAny(text, "; \n"), text)
			got, ok := parseAttribute(text)
			assert.True(t, ok, text)
			assert.Equal(t, want, got)
			_, ok = parseAttribute("b" + text)
			assert.False(t, ok, "a changed text")
		}
	}
}

// Files have these texts, so they never change.
func TestAttributeTexts(t *testing.T) {
	assert.Equal(t, "n:int16[2]:1,-2:2097151b",
		formatAttribute(variable.Attribute{Name: "n", Type: variable.Int16, IsArray: true, Data: []byte{1, 0, 0xfe, 0xff}}))
	tail := strings.Repeat("c", 177)
	assert.Equal(t, "a+b:string:END%5FHEADER"+tail+":e315240c",
		formatAttribute(variable.Attribute{Name: "a b", Type: variable.String, Strings: []string{"END_HEADER" + tail}}))
}
