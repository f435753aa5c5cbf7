// Package layers_test keeps the packages in their layers, and the top level tidy.
package layers_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/testenv"
)

const module = "github.com/paso/paso/"

// layers has the top-level folders. Each imports only itself and those before it.
var layers = []string{"internal", "selection", "memspace", "variable", "bpformat", "transport", "engine", "cmd", "examples"}

// strangers has the earlier layers that a layer must not know either.
var strangers = map[string][]string{"transport": {"variable", "bpformat"}, "bpformat": {"memspace"}}

// testSupport is for tests alone, and may import anything.
var testSupport = []string{"internal/testing/blosctest", "internal/testing/campaign", "internal/testing/commtest", "internal/testing/devicetest", "internal/testing/mpitest", "internal/testing/history", "internal/testing/stock", "internal/testing/testenv", "internal/testing/vfstest"}

func isTestSupport(path string) bool {
	return slices.ContainsFunc(testSupport, func(s string) bool { return path == s || strings.HasPrefix(path, s+"/") })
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
		for _, imported := range fields[1:] {
			if to, ours := strings.CutPrefix(imported, module); ours && !isTestSupport(from) {
				assert.True(t, mayImport(from, to), "%s imports %s", from, to)
			}
		}
	}
}

func mayImport(from, to string) bool {
	fromLayer, _, _ := strings.Cut(from, "/")
	toLayer, _, _ := strings.Cut(to, "/")
	switch {
	case isTestSupport(to), slices.Contains(strangers[fromLayer], toLayer):
		return false
	case fromLayer == "cmd" || fromLayer == "examples":
		// They show what users can do. The benchmark also compiles its peer, and makes bare system calls.
		if toLayer == "internal" {
			return from == "cmd/pasobench"
		}
	}
	return slices.Index(layers, toLayer) <= slices.Index(layers, fromLayer)
}

func TestTopLevelHasOnlyTheLayers(t *testing.T) {
	entries, err := os.ReadDir(testenv.Root())
	require.NoError(t, err)
	allowed := append([]string{"docs"}, layers...)
	for _, entry := range entries {
		isDataset := strings.Contains(entry.Name(), ".bp") // as an example leaves, or its draft
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && !isDataset {
			assert.Contains(t, allowed, entry.Name())
		}
	}
}

func TestCoreNeedsNoCLibrary(t *testing.T) {
	for _, dependency := range list(t, "-deps", "./engine", "./cmd/bpls", "./cmd/paso") {
		assert.NotContains(t, dependency, "purego")
	}
}
