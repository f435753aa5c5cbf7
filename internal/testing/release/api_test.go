package release

import (
	"encoding/json"
	"flag"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/testenv"
)

var update = flag.Bool("update", false, "rewrite docs/api.txt")

const updateCommand = "go test ./internal/testing/release -run TestAPI -update"

const apiHeader = `# The public API of paso. Later releases keep every line, and may add others.
# Written by: ` + updateCommand + "\n"

func TestAPI(t *testing.T) {
	now := append(packageLines(t), commandLines(t)...)
	now = append(now, headerLines(t, readText(t, "bindings", "libpaso", "paso.h"))...)
	slices.Sort(now)
	if *update {
		writeText(t, testenv.Root("docs", "api.txt"), apiHeader+strings.Join(now, "\n")+"\n")
	}
	recorded := lines(strings.TrimPrefix(readText(t, "docs", "api.txt"), apiHeader))
	if gone := without(recorded, now); len(gone) > 0 {
		t.Errorf("BREAK: these lines of docs/api.txt were removed or changed, and users may rely on them:\n- %s", strings.Join(gone, "\n- "))
	}
	if added := without(now, recorded); len(added) > 0 {
		t.Errorf("ADDED: these lines are not in docs/api.txt. To promise them for ever, run %s\n+ %s", updateCommand, strings.Join(added, "\n+ "))
	}
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(line string) bool { return slices.Contains(some, line) })
}

// isPublic reports whether a package is part of the API. Other modules can import bpformat, but it is for paso's own use.
func isPublic(path string) bool {
	return !strings.Contains(path+"/", "/internal/") && !strings.HasPrefix(path+"/", module+"/bpformat/")
}

// publicPackages returns their import paths.
func publicPackages(t *testing.T) []string {
	all := lines(checkout().run(t, "go", "list", "-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./..."))
	return slices.DeleteFunc(all, func(path string) bool { return !isPublic(path) })
}

// packageLines reads what the compiler exports, which the build cache mostly has already.
func packageLines(t *testing.T) (all []string) {
	listed := checkout().run(t, "go", append([]string{"list", "-export", "-json=ImportPath,Export,Dir,GoFiles"}, publicPackages(t)...)...)
	for decoder := json.NewDecoder(strings.NewReader(listed)); decoder.More(); {
		var built struct {
			ImportPath, Export, Dir string
			GoFiles                 []string
		}
		require.NoError(t, decoder.Decode(&built))
		positions := token.NewFileSet()
		openExport := func(string) (io.ReadCloser, error) { return os.Open(built.Export) }
		pkg, err := importer.ForCompiler(positions, "gc", openExport).Import(built.ImportPath)
		require.NoError(t, err)
		var sources []*ast.File
		for _, name := range built.GoFiles {
			source, err := parser.ParseFile(positions, filepath.Join(built.Dir, name), nil, parser.ParseComments)
			require.NoError(t, err)
			sources = append(sources, source)
		}
		all = append(all, describe(pkg, unpromisedNames(sources...))...)
	}
	return all
}

// commandLines builds each command with one more file, which prints its flags in
// place of running it. The help would not do: it leaves out the hidden ones.
func commandLines(t *testing.T) (all []string) {
	for _, path := range lines(checkout().run(t, "go", "list", "-f", `{{if eq .Name "main"}}{{.ImportPath}}{{end}}`, "./cmd/...")) {
		name, probes := filepath.Base(path), testenv.Root("internal", "testing", "release", "testdata", "commands")
		overlay, err := json.Marshal(map[string]map[string]string{"Replace": {
			testenv.Root("cmd", name, "zz_print.go"): filepath.Join(probes, "print.go"),
			testenv.Root("cmd", name, "zz_probe.go"): filepath.Join(probes, name+".go"),
		}})
		require.NoError(t, err)
		file := filepath.Join(t.TempDir(), "overlay.json")
		writeText(t, file, string(overlay))
		all = append(all, lines(checkout("PASO_ADIOS2=", "PASO_OPENPMD=").run(t, "go", "run", "-overlay", file, path))...)
	}
	return all
}

func TestEveryPublicPackageHasACommentAndAnExample(t *testing.T) {
	const format = `{{.Dir}}|{{.Doc}}|{{join .TestGoFiles " "}} {{join .XTestGoFiles " "}}`
	for _, line := range lines(checkout().run(t, "go", append([]string{"list", "-f", format}, publicPackages(t)...)...)) {
		fields := strings.Split(line, "|")
		assert.NotEmpty(t, fields[1], "%s has no doc comment", fields[0])
		assert.True(t, slices.ContainsFunc(strings.Fields(fields[2]), func(name string) bool {
			text, err := os.ReadFile(filepath.Join(fields[0], name))
			require.NoError(t, err)
			return strings.Contains(string(text), "\nfunc Example")
		}), "%s has no Example", fields[0])
	}
}
