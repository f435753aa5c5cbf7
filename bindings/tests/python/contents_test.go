package python

import (
	"archive/zip"
	"bytes"
	"debug/buildinfo"
	"debug/elf"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/bindingtest"
	"github.com/paso/paso/internal/testing/testenv"
)

// wheelFiles returns the wheel's files by name. The names of its own two folders are cut to "dist-info" and "data".
func wheelFiles(t *testing.T) map[string][]byte {
	t.Helper()
	wheel, err := zip.OpenReader(bindingtest.Wheel(t))
	require.NoError(t, err)
	defer wheel.Close() //nolint:errcheck // it was only read
	version := regexp.MustCompile(`^paso-[0-9.]+`)
	files := map[string][]byte{}
	for _, file := range wheel.File {
		files[version.ReplaceAllString(file.Name, "")], err = fs.ReadFile(wheel, file.Name)
		require.NoError(t, err)
	}
	return files
}

func TestWheelIsTypedAndNeedsOnlyNumPy(t *testing.T) {
	files := wheelFiles(t)
	assert.Contains(t, files, "paso/py.typed")
	metadata := string(files["dist-info/METADATA"])
	assert.Equal(t, []string{"Requires-Dist: numpy>=1.22", "Requires-Python: >=3.10"}, sortedMatches(`Requires-.*`, metadata))

	cmake, err := os.ReadFile(testenv.Root("bindings", "CMakeLists.txt"))
	require.NoError(t, err)
	version := regexp.MustCompile(`project\(paso VERSION (\S+)`).FindSubmatch(cmake)[1]
	assert.Contains(t, metadata, fmt.Sprintf("\nVersion: %s\n", version))
}

func sortedMatches(pattern, text string) []string {
	matches := regexp.MustCompile(pattern).FindAllString(text, -1)
	slices.Sort(matches)
	return matches
}

func TestWheelIsTaggedWithTheGlibcThatItNeeds(t *testing.T) {
	files := wheelFiles(t)
	needed := 17 // the oldest that has a tag on every architecture
	for _, name := range []string{"paso/libpaso.so", "paso/libpaso-engine.so", "data/scripts/bpls", "data/scripts/paso"} {
		file, err := elf.NewFile(bytes.NewReader(files[name]))
		require.NoError(t, err, name)
		if strings.HasPrefix(name, "data/") {
			assert.Nil(t, file.Section(".dynamic"), "%s is not static", name)
			continue
		}
		symbols, err := file.ImportedSymbols()
		require.NoError(t, err, name)
		for _, symbol := range symbols {
			var minor int
			if _, err := fmt.Sscanf(symbol.Version, "GLIBC_2.%d", &minor); err == nil {
				needed = max(needed, minor)
			}
		}
	}
	assert.Contains(t, filepath.Base(bindingtest.Wheel(t)), fmt.Sprintf("-py3-none-manylinux_2_%d_", needed))
}

func TestWheelHasNoPathOfThisMachine(t *testing.T) {
	paths := []string{testenv.Root(), testenv.Python(t), filepath.Join(os.TempDir(), "tmp"), filepath.Join(os.TempDir(), "go-")}
	goPaths := bindingtest.Output(t, exec.Command("go", "env", "GOROOT", "GOMODCACHE", "GOCACHE"))
	paths = append(paths, strings.Split(strings.TrimSpace(goPaths), "\n")...)
	for name, content := range wheelFiles(t) {
		for _, path := range paths {
			assert.False(t, bytes.Contains(content, []byte(path)), "%s has %s", name, path)
		}
	}
}

func TestWheelHasTheLicenceOfAllThatIsLinkedIn(t *testing.T) {
	files := wheelFiles(t)
	assert.Contains(t, string(files["dist-info/licenses/LICENSE"]), "Apache License")
	notices := string(files["dist-info/licenses/THIRD-PARTY-NOTICES"])
	for _, name := range []string{"paso/libpaso-engine.so", "data/scripts/bpls", "data/scripts/paso"} {
		info, err := buildinfo.Read(bytes.NewReader(files[name]))
		require.NoError(t, err, name)
		require.NotEmpty(t, info.Deps, name)
		for _, module := range info.Deps {
			assert.True(t, strings.Contains(notices, "= "+module.Path+"@"+module.Version+"/"), "no licence of %s", module.Path)
		}
	}
}

func TestSdistHasOnlyWhatTheBuildNeeds(t *testing.T) {
	listing := bindingtest.Output(t, exec.Command("tar", "-tf", bindingtest.Sdist(t)))
	assert.Empty(t, sortedMatches(`(?m)^.*(_test\.go$|\.so$|\.pyc$|_windows\.go$|/testdata/|/testing/|/examples/|/pasobench/).*`, listing))
	assert.Contains(t, listing, "/LICENSE\n")
}
