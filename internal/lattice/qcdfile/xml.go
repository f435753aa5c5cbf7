package qcdfile

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
)

// Elements are found by a scan, since real files are not always well-formed XML.
var (
	// leaf matches a comment, or else an innermost element's name and text.
	leaf       = regexp.MustCompile(`(?s)<!--.*?(?:-->|$)|<(?:[\w.-]+:)?([\w.-]+)(?:\s[^<>]*)?>([^<]*)</`)
	dimensions = regexp.MustCompile(`(?is)<(?:[\w.-]+:)?dimension(?:\s[^<>]*)?>.*?</(?:[\w.-]+:)?dimension\s*>`)
)

const maxElements = 1024

// elements returns the texts of a document's innermost elements, by their names in lower case.
func elements(document string) Notes {
	found := Notes{}
	for _, match := range leaf.FindAllStringSubmatch(document, maxElements) {
		if name := strings.ToLower(match[1]); name != "" {
			found[name] = append(found[name], html.UnescapeString(strings.TrimSpace(match[2])))
		}
	}
	return found
}

// withElements returns a document with other texts in the elements that values names.
func withElements(document string, values map[string]string) string {
	var b strings.Builder
	done := 0
	for _, at := range leaf.FindAllStringSubmatchIndex(document, maxElements) {
		if at[2] < 0 {
			continue
		}
		if value, ok := values[strings.ToLower(document[at[2]:at[3]])]; ok {
			b.WriteString(document[done:at[4]] + html.EscapeString(value))
			done = at[5]
		}
	}
	return b.String() + document[done:]
}

// gridExtents returns those of a grid-format record.
func gridExtents(document string) []string { return elements(dimensions.FindString(document))["elem"] }

// isUSQCDInfo tells the user record whose plaq and linktr have a known meaning.
func isUSQCDInfo(document string) bool {
	return strings.Contains(strings.ToLower(document), "usqcdinfo")
}

// document returns XML with an element for each name and value. Like QIO's, it ends in a NUL.
func document(root string, pairs ...string) string {
	var b strings.Builder
	for pair := range slices.Chunk(pairs, 2) {
		fmt.Fprintf(&b, "<%s>%s</%[1]s>", pair[0], html.EscapeString(pair[1]))
	}
	name, _, _ := strings.Cut(root, " ")
	return fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?><%s>%s</%s>`+"\x00", root, b.String(), name)
}
