package release

import (
	"bytes"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/modfile"
	gomodule "golang.org/x/mod/module"
	modzip "golang.org/x/mod/zip"

	"github.com/paso/paso/internal/testing/testenv"
)

const version = "v1.0.0"

// go install refuses a module that has either.
func TestGoModReplacesAndExcludesNothing(t *testing.T) {
	file, err := modfile.Parse("go.mod", []byte(readText(t, "go.mod")), nil)
	require.NoError(t, err)
	assert.Empty(t, file.Replace)
	assert.Empty(t, file.Exclude)
}

// A new user follows the manual in an empty folder, with no more of paso than its module zip has.
func TestManualFromAModuleZip(t *testing.T) {
	dir, cache, bin, readme := t.TempDir(), t.TempDir(), t.TempDir(), readText(t, "README.md")
	fresh := shell{dir, []string{
		"GOPROXY=" + fileURL(publish(t)) + "," + fileURL(dependencies(t)), "GOMODCACHE=" + cache, "GOBIN=" + bin,
		"GOSUMDB=off", "GONOPROXY=none", "GOWORK=off", "GOFLAGS=-modcacherw",
	}}
	fresh.run(t, "go", "mod", "init", "example.com/first")
	require.Contains(t, readme, "go get "+module+"/engine")
	fresh.run(t, "go", "get", module+"/engine")
	require.Contains(t, readme, "go install "+module+"/cmd/...@latest")
	fresh.run(t, "go", "install", "-n", module+"/cmd/...@latest")

	// To compile there would be to compile every dependency again, for minutes. So
	// what was unpacked is compiled against the usual module cache, in a workspace.
	// With -trimpath in GOFLAGS, the build cache has all of it from the checkout.
	unpacked := filepath.Join(t.TempDir(), "paso") // a workspace takes no folder with a version in its name
	require.NoError(t, os.Rename(filepath.Join(cache, module+"@"+version), unpacked))
	user := shell{dir, []string{"GOPROXY=off", "GOWORK=" + filepath.Join(dir, "go.work"), "GOBIN=" + bin}}
	user.run(t, "go", "work", "init", ".", unpacked)
	user.run(t, "go", "work", "edit", "-replace", module+"@"+version+"="+unpacked)
	user.run(t, "go", "install", "-buildvcs=false", module+"/cmd/...")
	follow := func(t *testing.T, command string) string {
		words := strings.Fields(command)
		return user.run(t, filepath.Join(bin, words[0]), words[1:]...)
	}
	assert.Contains(t, follow(t, "pasobench --help"), "compare")

	for _, name := range []string{"README.md", "docs/tour.md"} {
		t.Run(name, func(t *testing.T) {
			page := parsePage(readText(t, name))
			require.NotEmpty(t, page.output)
			require.NotEmpty(t, page.commands)
			writeText(t, filepath.Join(user.dir, "main.go"), page.program())
			assert.Equal(t, page.output, user.run(t, "go", "run", "."))
			for _, c := range page.commands {
				assert.Equal(t, c.output, follow(t, c.line), c.line)
			}
		})
	}
}

func fileURL(dir string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(dir), "/")}).String()
}

// dependencies returns the part of this machine's module cache that has the form of a proxy.
func dependencies(t *testing.T) string {
	for _, args := range [][]string{{"mod", "graph"}, {"list", "-deps", "./cmd/..."}} {
		if checkout("GOPROXY=off").command(t, "go", args...).Run() != nil {
			testenv.Missing(t, "a whole module cache, which go mod download and go mod graph fill")
		}
	}
	return filepath.Join(strings.TrimSpace(checkout().run(t, "go", "env", "GOMODCACHE")), "cache", "download")
}

// publish returns a module proxy that has the files which git would commit.
func publish(t *testing.T) string {
	listed, err := checkout().command(t, "git", "ls-files", "-z", "--deduplicate", "--cached", "--others", "--exclude-standard").Output()
	if err != nil || len(listed) == 0 {
		testenv.Missing(t, "git, and a checkout of paso")
	}
	var files []modzip.File
	for path := range strings.SplitSeq(strings.TrimSuffix(string(listed), "\x00"), "\x00") {
		if _, err := sourceFile(path).Lstat(); err == nil { // git also lists those that were deleted
			files = append(files, sourceFile(path))
		}
	}

	var archive bytes.Buffer
	require.NoError(t, modzip.Create(&archive, gomodule.Version{Path: module, Version: version}, files))
	proxy := t.TempDir()
	dir := filepath.Join(proxy, module, "@v")
	require.NoError(t, os.MkdirAll(dir, 0o777))
	writeText(t, filepath.Join(dir, "list"), version+"\n")
	writeText(t, filepath.Join(dir, version+".info"), `{"Version": "`+version+`"}`)
	writeText(t, filepath.Join(dir, version+".mod"), readText(t, "go.mod"))
	writeText(t, filepath.Join(dir, version+".zip"), archive.String())
	return proxy
}

type sourceFile string

func (f sourceFile) Path() string                 { return string(f) }
func (f sourceFile) Lstat() (fs.FileInfo, error)  { return os.Lstat(testenv.Root(string(f))) }
func (f sourceFile) Open() (io.ReadCloser, error) { return os.Open(testenv.Root(string(f))) }
