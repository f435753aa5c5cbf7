package main

import (
	"fmt"
	"regexp"
	"strings"
)

// masks choose names. With none, every name is chosen.
type masks []*regexp.Regexp

// parseMasks compiles shell patterns or regular expressions. Each has to match
// a whole name, whose leading slash it may leave out.
func parseMasks(patterns []string, areRegexps bool) (masks, error) {
	var all masks
	for _, pattern := range patterns {
		expr := pattern
		if !areRegexps {
			expr = globToRegexp(pattern)
		}
		// Alone first, or "a)(b" would pass inside the parentheses below.
		re, err := regexp.Compile(expr)
		if err == nil {
			re, err = regexp.Compile(`(?s)^/?(?:` + expr + `)$`)
		}
		if err != nil {
			return nil, fmt.Errorf("mask %q: %w", pattern, err)
		}
		all = append(all, re)
	}
	return all, nil
}

func (m masks) match(name string) bool {
	for _, re := range m {
		if re.MatchString(name) {
			return true
		}
	}
	return len(m) == 0
}

// globToken matches a bracket expression, an escaped character or a character.
var globToken = regexp.MustCompile(`(?s)\[([!^]?)(\]?(?:\[:\w+:\]|\\.|[^\]])*)\]|\\.|.`)

// globToRegexp translates a pattern of fnmatch(3), in which wildcards stop at a
// slash. path.Match knows neither [!a] nor [[:digit:]].
func globToRegexp(pattern string) string {
	var b strings.Builder
	for _, m := range globToken.FindAllStringSubmatch(pattern, -1) {
		token := m[0]
		negated := m[1] != ""
		set := m[2]
		switch {
		case token == "*":
			b.WriteString(`[^/]*`)
		case token == "?":
			b.WriteString(`[^/]`)
		case set != "" && negated:
			if strings.HasSuffix(set, "-") && !strings.HasSuffix(set, `\-`) {
				set = set[:len(set)-1] + `\-` // or it would make a range with the slash
			}
			b.WriteString(`[^` + set + `/]`)
		case set != "":
			b.WriteString(`[` + set + `]`)
		case len(token) > 1 && token[0] == '\\':
			b.WriteString(regexp.QuoteMeta(token[1:]))
		default:
			b.WriteString(regexp.QuoteMeta(token))
		}
	}
	return b.String()
}
