package bindingtest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/testenv"
)

// install builds and installs a variant, unless that was done from the same sources and options.
func install(t testing.TB, name string, variant Install) Install {
	t.Helper()
	Need(t, "cmake", "make", "gcc", "g++")
	folder := checkoutCache(t)
	variant.Prefix = filepath.Join(folder, name)
	// Variants that differ only in their MPI share a build folder, so most files are compiled once.
	build := filepath.Join(folder, "build")
	if variant.sanitized {
		build += "-sanitized"
	}
	unlock := lock(t, build+".lock")
	defer unlock()

	sources, err := sourceDigest()
	require.NoError(t, err)
	options := variant.cmakeOptions()
	stamp := fmt.Sprintf("%x %q", sources, options)
	stampPath := filepath.Join(variant.Prefix, "stamp")
	installed, err := os.ReadFile(stampPath)
	if err == nil && string(installed) == stamp {
		return variant
	}

	require.NoError(t, os.RemoveAll(variant.Prefix))
	Output(t, exec.Command("cmake", append([]string{"-S", testenv.Root("bindings"), "-B", build}, options...)...))
	Output(t, exec.Command("cmake", "--build", build))
	Output(t, exec.Command("cmake", "--install", build, "--prefix", variant.Prefix))
	require.NoError(t, os.WriteFile(stampPath, []byte(stamp), 0o644))
	return variant
}

func (i Install) cmakeOptions() []string {
	options := []string{
		"-DCMAKE_INSTALL_LIBDIR=lib",
		"-DMPI_HOME=" + i.mpi,
		fmt.Sprint("-DCMAKE_DISABLE_FIND_PACKAGE_MPI=", i.mpi == ""),
		fmt.Sprint("-DPASO_WERROR=", warningsAreErrors()),
	}
	// The build type None compiles fastest.
	if i.sanitized {
		return append(options, "-DCMAKE_BUILD_TYPE=None", "-DPASO_SANITIZE="+sanitizers)
	}
	return append(options, "-DCMAKE_BUILD_TYPE="+cmp.Or(os.Getenv("CMAKE_BUILD_TYPE"), "None"))
}

// checkoutCache returns the folder for this checkout's builds. It removes those of checkouts that are gone.
func checkoutCache(t testing.TB) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	cache = filepath.Join(cache, "paso", "bindings")
	folder := filepath.Join(cache, fmt.Sprintf("%.6x", sha256.Sum256([]byte(testenv.Root()))))
	require.NoError(t, os.MkdirAll(folder, 0o755))
	_ = os.Symlink(testenv.Root(), filepath.Join(folder, "checkout")) // it is there from the second time on

	links, _ := filepath.Glob(filepath.Join(cache, "*", "checkout"))
	for _, link := range links {
		if _, err := os.Stat(link); os.IsNotExist(err) {
			_ = os.RemoveAll(filepath.Dir(link)) // another process may be at it too
		}
	}
	return folder
}

// sourceDigest sums the files that the bindings are built from.
var sourceDigest = sync.OnceValues(func() ([]byte, error) {
	digest := sha256.New()
	tree := os.DirFS(testenv.Root())
	err := fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		name := entry.Name()
		if entry.IsDir() {
			unused := []string{"__pycache__", "dist", "docs", "examples", "testdata", "testing", "tests"}
			if strings.HasPrefix(name, ".") || slices.Contains(unused, name) {
				return fs.SkipDir
			}
			return nil
		}
		isGo := slices.Contains([]string{".go", ".s", ".mod"}, filepath.Ext(name))
		if strings.HasSuffix(name, "_test.go") || strings.HasSuffix(name, ".so") || !isGo && !strings.HasPrefix(path, "bindings/") {
			return nil
		}
		text, err := fs.ReadFile(tree, path)
		digest.Write(fmt.Appendf(nil, "%q %x\n", path, sha256.Sum256(text)))
		return err
	})
	return digest.Sum(nil), err
})
