package model

import (
	"bytes"
	"slices"

	"github.com/paso/paso/variable"
)

// TypeAttribute follows a variable's name in that of the attribute which
// tells a bool from a uint8, and says what the numbers of a codec make.
const TypeAttribute = "/paso.type"

// TextAttribute returns an attribute that is one string.
func TextAttribute(name, text string) variable.Attribute {
	return variable.Attribute{Name: name, Type: variable.String, Strings: []string{text}}
}

// SameAttribute reports whether two attributes have the same type and value.
func SameAttribute(a, b variable.Attribute) bool {
	return a.Type == b.Type && a.IsArray == b.IsArray && bytes.Equal(a.Data, b.Data) && slices.Equal(a.Strings, b.Strings)
}
