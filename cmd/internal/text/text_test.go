package text

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSafe(t *testing.T) {
	for in, want := range map[string]string{
		"":                 "",
		`fields/Δt "a\b"`:  `fields/Δt "a\b"`,
		"\uFFFD":           "\uFFFD",
		"\x1b]0;title\a!":  `\x1b]0;title\a!`,
		"a\r\nb\t\x00\x7f": `a\r\nb\t\x00\x7f`,
		"\u009b2J":         `\u009b2J`,
		"\x9b2J\xff":       `\x9b2J\xff`,
		"a\u202eb\u2028":   `a\u202eb\u2028`,
	} {
		assert.Equal(t, want, Safe(in))
	}
}
