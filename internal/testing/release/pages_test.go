package release

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/testenv"
)

// page is the fenced blocks of a page that can be followed: go is code, text is
// what that prints, and console is commands, after "$ ", with what they print.
type page struct {
	code     []string
	output   string
	commands []transcript
}

type transcript struct{ line, output string }

var fenced = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")

func parsePage(text string) (p page) {
	for _, block := range fenced.FindAllStringSubmatch(text, -1) {
		switch body := block[2]; block[1] {
		case "go":
			p.code = append(p.code, body)
		case "text":
			p.output += body
		case "console":
			for _, entry := range regexp.MustCompile(`(?m)^\$ `).Split(body, -1)[1:] {
				line, output, _ := strings.Cut(entry, "\n")
				p.commands = append(p.commands, transcript{line, output})
			}
		}
	}
	return p
}

// program returns the blocks of code, which together are one file.
func (p page) program() string { return strings.Join(p.code, "\n") }

var (
	link    = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	noSlug  = regexp.MustCompile(`[^a-z0-9 _-]`)
)

func TestLinksLeadSomewhere(t *testing.T) {
	root := os.DirFS(testenv.Root())
	pages, err := fs.Glob(root, "docs/*.md")
	require.NoError(t, err)
	for _, name := range pages {
		assert.True(t, strings.Contains(readText(t, "README.md"), "("+name+")"), "README.md has no link to %s", name)
	}
	code := regexp.MustCompile("(?m)`[^`\n]*`|^    .*$")
	for _, name := range append(pages, "README.md") {
		for _, l := range link.FindAllStringSubmatch(code.ReplaceAllString(fenced.ReplaceAllString(readText(t, name), ""), ""), -1) {
			target := name
			if l[1] != "" {
				target = path.Join(path.Dir(name), l[1])
			}
			if _, err := fs.Stat(root, target); !assert.NoError(t, err, name) || l[2] == "" {
				continue
			}
			assert.True(t, slices.ContainsFunc(heading.FindAllStringSubmatch(readText(t, target), -1), func(h []string) bool {
				return strings.ReplaceAll(noSlug.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == l[2]
			}), "%s links to the heading %q, which %s lacks", name, l[2], target)
		}
	}
}
