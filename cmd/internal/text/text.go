// Package text makes names and strings from a dataset harmless to show.
package text

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Safe returns s with everything that a terminal could take as a command
// written as a Go escape, such as \n, \x1b or \u202e: control characters, the
// marks that reorder text, and bytes that are not UTF-8. The rest, quotes and
// backslashes included, is unchanged.
func Safe(s string) string {
	var b strings.Builder
	done := 0
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		if (r == utf8.RuneError && size == 1) || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			quoted := strconv.QuoteToASCII(s[i : i+size])
			b.WriteString(s[done:i])
			b.WriteString(quoted[1 : len(quoted)-1])
			done = i + size
		}
		i += size
	}
	if done == 0 {
		return s
	}
	b.WriteString(s[done:])
	return b.String()
}

// SafeJSON is Safe for encoded JSON, which lets some control characters through. The result has the same meaning.
func SafeJSON(encoded []byte) string {
	// Safe writes those as \uXXXX, except for DEL.
	return Safe(strings.ReplaceAll(string(encoded), "\x7f", `\u007f`))
}
