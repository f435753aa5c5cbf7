package release

import (
	"encoding/json"
	"flag"
	"go/importer"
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

// publicPackages returns the import paths of the packages that other modules can import.
func publicPackages(t *testing.T) []string {
	all := lines(checkout().run(t, "go", "list", "-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./..."))
	return slices.DeleteFunc(all, func(path string) bool { return strings.Contains(path+"/", "/internal/") })
}

// packageLines reads what the compiler exports, which the build cache mostly has already.
func packageLines(t *testing.T) (all []string) {
	public, exports := publicPackages(t), map[string]string{}
	for _, line := range lines(checkout().run(t, "go", append([]string{"list", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, public...)...)) {
		path, file, _ := strings.Cut(line, " ")
		exports[path] = file
	}
	loader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for _, path := range public {
		pkg, err := loader.Import(path)
		require.NoError(t, err)
		all = append(all, describe(pkg)...)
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
		all = append(all, lines(checkout("PASO_ADIOS2=").run(t, "go", "run", "-overlay", file, path))...)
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
