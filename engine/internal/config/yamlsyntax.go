package config

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	// silentLine matches lines that say nothing, and that ADIOS2 takes while the
	// library does not: a tab before a comment or the line's end, and a version other than 1.1.
	silentLine = regexp.MustCompile(`(?m)^( *\t[ \t]*(#.*)?\r?|%YAML .*)$`)
	// These match where YAML needs plain spaces. An editor shows no difference.
	tabAsIndent  = regexp.MustCompile(`(?m)^[ -]*\t`)
	noBreakSpace = regexp.MustCompile(`(?m)^([ -]*|[^#"'\n]*[:,{\[] *)[\x{a0}\x{202f}]`)
	plainSpaces  = strings.NewReplacer("\u00a0", " ", "\u202f", " ")

	yamlPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)
)

// yamlDocument returns the root of the first document, or nil if there is none to read.
func (p *parser) yamlDocument(data []byte) *yaml.Node {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // decoders replace what is invalid, and do not fail
	if len(bytes.TrimSpace(text)) == 0 {
		p.remarks.mistake(1, "the file has no text")
		return nil
	}
	if line := lineOf(noBreakSpace, text); line != 0 {
		p.remarks.mistake(line, "a no-break space, as copied from a web page, stands for a space; type plain spaces")
		text = []byte(plainSpaces.Replace(string(text)))
	}
	text = silentLine.ReplaceAll(text, nil)
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	root, err := nextDocument(decoder)
	if err != nil {
		p.refuseSyntax(text, err)
		return nil
	}
	switch second, err := nextDocument(decoder); {
	case err != nil:
		p.remarks.warn(0, "ignored what follows the first YAML document, as ADIOS2 does")
	case second != nil:
		p.remarks.warn(second.Line, "ignored a second YAML document, as ADIOS2 does; remove the --- before it")
	}
	return root
}

// nextDocument returns the root of the next that is not empty, or nil.
func nextDocument(decoder *yaml.Decoder) (*yaml.Node, error) {
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nil, nil
		case err != nil:
			return nil, err
		case !isEmpty(document.Content[0]):
			return document.Content[0], nil
		}
	}
}

func (p *parser) refuseSyntax(text []byte, err error) {
	line := faultyLine(text, err)
	if tab := lineOf(tabAsIndent, text); tab != 0 && tab <= line {
		p.refuse(tab, "not valid YAML: the line is indented with a tab; use spaces")
		return
	}
	start := bytes.TrimSpace(bytes.Split(text, []byte("\n"))[line-1])
	p.refuse(line, "not valid YAML, at %.12q: %s", start, printable(yamlPrefix.ReplaceAllString(err.Error(), "")))
}

// lineOf returns the line of the first match, or 0.
func lineOf(pattern *regexp.Regexp, text []byte) int {
	match := pattern.FindIndex(text)
	if match == nil {
		return 0
	}
	return 1 + bytes.Count(text[:match[0]], []byte("\n"))
}

// faultyLine finds how many lines it takes to get an error. The library gives
// no line for some errors, and for a wrong indent that where the block began.
func faultyLine(text []byte, fault error) int {
	var ends []int
	end := 0
	for line := range bytes.Lines(text) {
		end += len(line)
		ends = append(ends, end)
	}
	return 1 + sort.Search(len(ends)-1, func(i int) bool {
		_, err := nextDocument(yaml.NewDecoder(bytes.NewReader(text[:ends[i]])))
		return err != nil && err.Error() == fault.Error()
	})
}
