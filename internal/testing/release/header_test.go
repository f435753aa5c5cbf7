package release

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	cComment       = regexp.MustCompile(`(?s)/\*.*?\*/`)
	cMacro         = regexp.MustCompile(`(?m)^#define PASO_\w+ .*$`)
	cDirective     = regexp.MustCompile(`(?m)^(#.*|extern "C" \{|\})$`)
	cComposite     = regexp.MustCompile(`(?s)typedef (enum|struct) (\w+) \{(.*?)\} \w+;`)
	cParameterName = regexp.MustCompile(`(\w) \w+([,)])|(\*)\w+([,)])`)
)

// headerLines describes paso.h. A compiled program depends on the values of constants and the order of fields.
func headerLines(t *testing.T, text string) []string {
	text = cComment.ReplaceAllString(text, "")
	all := cMacro.FindAllString(text, -1)
	text = cDirective.ReplaceAllString(text, "")
	for _, composite := range cComposite.FindAllStringSubmatch(text, -1) {
		kind, name, body := composite[1], composite[2], composite[3]
		if kind == "enum" {
			all = append(all, enumLines(t, name, body)...)
			continue
		}
		for i, field := range declarations(body) {
			all = append(all, fmt.Sprintf("struct %s, field %d: %s", name, i, field))
		}
	}
	all = append(all, declarations(cComposite.ReplaceAllString(text, ""))...)
	for i, line := range all {
		all[i] = "paso.h: " + strings.TrimSpace(line)
	}
	return all
}

func enumLines(t *testing.T, enum, body string) (all []string) {
	value := 0
	for member := range strings.SplitSeq(body, ",") {
		name, given, isGiven := strings.Cut(strings.TrimSpace(member), " = ")
		if isGiven {
			var err error
			value, err = strconv.Atoi(given)
			require.NoError(t, err, name)
		}
		all = append(all, fmt.Sprintf("enum %s: %s = %d", enum, name, value))
		value++
	}
	return all
}

// declarations returns each on one line, without the names of parameters.
func declarations(text string) (all []string) {
	for declaration := range strings.SplitSeq(text, ";") {
		line := strings.Join(strings.Fields(declaration), " ")
		if last := strings.LastIndex(line, "("); last >= 0 {
			line = line[:last] + cParameterName.ReplaceAllString(line[last:], "$1$2$3$4")
		}
		if line != "" {
			all = append(all, line)
		}
	}
	return all
}

func TestHeaderLines(t *testing.T) {
	const header = `#define PASO_MOST 32 /* A comment; */
typedef enum paso_e { PASO_A = 1, PASO_B } paso_e;
typedef struct paso_s {
    int (*test)(size_t n, int *done);
} paso_s;
int paso_f(const char **name,
           paso_e e);
int paso_g(void);`
	assert.Equal(t, []string{
		"paso.h: #define PASO_MOST 32",
		"paso.h: enum paso_e: PASO_A = 1",
		"paso.h: enum paso_e: PASO_B = 2",
		"paso.h: struct paso_s, field 0: int (*test)(size_t, int *)",
		"paso.h: int paso_f(const char **, paso_e)",
		"paso.h: int paso_g(void)",
	}, headerLines(t, header))
}
