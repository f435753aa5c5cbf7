// Package layers_test keeps the packages in their layers, and the top level tidy.
package layers_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/testenv"
)

const module = "github.com/paso/paso/"

// layers has the folders of the product. Each imports only itself and those before it.
// A package belongs to the nearest of them that it is in, and every package needs one.
var layers = []string{
	"internal/base",
	"internal/machine/raw",
	"internal/system",
	"internal/machine",
	"internal/compress",
	"internal/lattice",

	"selection",
	"memspace",
	"variable",
	"bpformat",
	"transport",

	"engine/internal/collective",
	"engine/internal/model",
	"engine/internal/store",
	"engine/internal/backend",
	"engine/internal/pinned",
	"engine/internal/transcode",
	"engine/internal/catalog",
	"engine/internal/block",
	"engine/internal/plan",
	"engine/internal/core",
	"engine/internal/config",
	"engine/internal/tools",
	"engine",

	"cmd",
	"examples",
	"bindings",
}

// strangers has the earlier folders that a folder must not know either.
var strangers = map[string][]string{
	"bpformat":              {"memspace"},
	"transport":             {"variable", "bpformat"},
	"engine/internal/model": {"bpformat"},

	// Programs show what users can do.
	"cmd":      {"internal", "bpformat"},
	"examples": {"internal", "bpformat"},
	"bindings": {"internal", "bpformat"},
}

// benchmark is no ordinary program: it compiles its peer, and makes bare system calls.
const benchmark = "cmd/pasobench"

// doctor reports on the machine by the rules that the leaves have.
const doctor = "cmd/paso/internal/doctor"

// pacing is how a rank waits for a message, which libpaso's ranks share with transport/mpi.
const pacing = "internal/system/pace"

// isTestSupport reports whether a package is for tests alone. Such a one may import anything.
func isTestSupport(path string) bool {
	return isIn(path, "internal/testing") || isIn(path, "engine/internal/testing")
}

func isIn(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, folder+"/")
}

// layerOf returns the place of a package in layers, or -1.
func layerOf(path string) int {
	for folder := path; folder != "." && folder != "engine/internal"; folder = filepath.ToSlash(filepath.Dir(folder)) {
		if layer := slices.Index(layers, folder); layer >= 0 {
			return layer
		}
	}
	return -1
}

func mayImport(from, to string) bool {
	if isTestSupport(from) {
		return true
	}
	fromLayer := layerOf(from)
	toLayer := layerOf(to)
	if toLayer < 0 || toLayer > fromLayer {
		return false
	}
	isStranger := slices.ContainsFunc(strangers[layers[fromLayer]], func(folder string) bool { return isIn(to, folder) })
	return !isStranger || from == benchmark || from == doctor || to == pacing && isIn(from, "bindings")
}

func list(t *testing.T, args ...string) []string {
	t.Helper()
	command := exec.Command("go", append([]string{"list"}, args...)...)
	command.Dir = testenv.Root()
	out, err := command.Output()
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func TestImportsFollowTheLayers(t *testing.T) {
	for _, line := range list(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		fields := strings.Fields(line)
		from := strings.TrimPrefix(fields[0], module)
		if layerOf(from) < 0 && !isTestSupport(from) {
			t.Errorf("%s is in no layer", from)
		}
		for _, imported := range fields[1:] {
			to, isOurs := strings.CutPrefix(imported, module)
			if isOurs && !mayImport(from, to) {
				t.Errorf("%s must not import %s", from, to)
			}
		}
	}
}

func TestTheRuleRefusesWhatItShould(t *testing.T) {
	for from, to := range map[string]string{
		"internal/base/errs":          "internal/machine/raw",
		"internal/compress/zfp":       "selection",
		"transport/mpi":               "variable/operator",
		"engine/internal/backend/bp5": "engine/internal/core",
		"engine/internal/tools":       "engine",
		"engine/arrow":                "engine/internal/unheard-of",
		"engine":                      "internal/testing/vfstest",
		"engine/internal/core":        "engine/internal/testing/fake",
		"cmd/paso":                    "internal/base/errs",
		benchmark:                     "internal/testing/stock",
	} {
		assert.False(t, mayImport(from, to), "%s may import %s", from, to)
	}
}

func TestEngineIsAThinFacade(t *testing.T) {
	names, err := filepath.Glob(testenv.Root("engine", "*.go"))
	require.NoError(t, err)
	require.NotEmpty(t, names)
	lines := 0
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		source, err := os.ReadFile(name)
		require.NoError(t, err)
		lines += bytes.Count(source, []byte("\n"))
	}
	assert.LessOrEqual(t, lines, 3000, "lines in package engine, whose work belongs in engine/internal")
}

func TestTopLevelHasOnlyTheLayers(t *testing.T) {
	allowed := append([]string{"internal", "docs", "go.mod", "go.sum", "README.md", "CHANGELOG.md", "LICENSE"}, layers...)
	// Only git can tell what was committed from what a run has left.
	command := exec.Command("git", "ls-files")
	command.Dir = testenv.Root()
	files, err := command.Output()
	if err != nil || len(files) == 0 {
		testenv.Missing(t, "git, and a checkout of paso")
	}
	for file := range strings.Lines(string(files)) {
		top, _, _ := strings.Cut(strings.TrimSpace(file), "/")
		if !strings.HasPrefix(top, ".") {
			require.Contains(t, allowed, top)
		}
	}
}

func TestCoreNeedsNoCLibrary(t *testing.T) {
	for _, dependency := range list(t, "-deps", "./engine", "./cmd/bpls", "./cmd/paso") {
		assert.NotContains(t, dependency, "purego")
	}
}
