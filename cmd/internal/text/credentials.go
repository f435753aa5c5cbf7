package text

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/paso/paso/engine"
)

// WithoutCredentials returns a message in which the URLs of a command line are as the engine shows them.
// A URL in the wrong place is quoted by whatever refuses it: as a number, a variable or a command.
func WithoutCredentials(message string, args []string) string {
	// The longest come first, since one may begin with another.
	args = slices.SortedFunc(slices.Values(args), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") {
			arg = arg[max(strings.IndexAny(arg, "=:"), 0):] // a message has the value apart from its flag
			arg = strings.TrimPrefix(arg, "=")
		}
		if shown := engine.Redact(arg); shown != arg {
			message = strings.NewReplacer(arg, shown, escaped(arg), escaped(shown)).Replace(message)
		}
	}
	return message
}

// escaped returns what %q puts between its quotes.
func escaped(s string) string {
	quoted := strconv.Quote(s)
	return quoted[1 : len(quoted)-1]
}
