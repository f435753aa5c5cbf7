package gpu

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/testing/testenv"
)

// withEachHIP runs a test with the HIP that has headers, and with HIP 6.
func withEachHIP(t *testing.T, test func(t *testing.T, library uintptr)) {
	for _, variable := range []string{"PASO_HIP", "PASO_HIP_6"} {
		t.Run(variable, func(t *testing.T) { withHIP(t, variable, test) })
	}
}

// withHIP runs the test again in a process whose loader finds the HIP that a
// variable names, and which sees no device. Two versions cannot share a process.
func withHIP(t *testing.T, variable string, test func(t *testing.T, library uintptr)) {
	const inside = "PASO_TEST_HIP"
	if testenv.Race {
		t.Skip("the race detector runs C's exit handlers, and with no device those of HIP 6.3 now and then crash")
	}
	prefix := testenv.Prefix(t, variable, "HIP's library")
	if os.Getenv(inside) != "" {
		before := signalHandlers(t)
		library, err := openLibrary(HIP.libraries)
		require.NoError(t, err)
		test(t, library)
		assert.Equal(t, before, signalHandlers(t), "Go needs its own signal handlers")
		return
	}
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	command.Env = append(os.Environ(), inside+"=1", "LD_LIBRARY_PATH="+filepath.Join(prefix, "lib"), "ROCR_VISIBLE_DEVICES=-1")
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), "--- PASS: "+t.Name())
}

// signalHandlers returns the handler and the flags of each standard signal.
func signalHandlers(t *testing.T) (handlers [32][2]uint64) {
	for signal := 1; signal < len(handlers); signal++ {
		var action [4]uint64
		_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), 0, uintptr(unsafe.Pointer(&action)), 8, 0, 0)
		require.Zero(t, errno)
		const restorer = 0x04000000 // the C library's own flag
		handlers[signal] = [2]uint64{action[0], action[1] &^ restorer}
	}
	return handlers
}

func TestHIPLibraryHasEverySymbolAndSaysThatItHasNoDevice(t *testing.T) {
	withEachHIP(t, func(t *testing.T, library uintptr) {
		_, err := HIP.Open(0, nil)
		require.ErrorIs(t, err, errs.ErrNotFound)
		assert.Regexp(t, `^memory space hip: no device: hip\w+: \w.* \(10[01]\)$`, err.Error())
		for f, names := range symbols {
			assert.Equal(t, names[HIP.column] != "", HIP.addresses[f] != 0, names)
		}
		if strings.HasSuffix(t.Name(), "_6") {
			assert.Equal(t, 6, hipMajor(library))
		}
	})
}

// kernelSources returns the text of each .cu file in the repository, by its path. Those of the bindings are whole programs.
func kernelSources(t *testing.T) map[string]string {
	sources := map[string]string{}
	require.NoError(t, filepath.WalkDir(testenv.Root(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") && path != testenv.Root() {
			return fs.SkipDir
		}
		if path == testenv.Root("bindings") {
			return fs.SkipDir
		}
		if err != nil || filepath.Ext(path) != ".cu" {
			return err
		}
		text, err := os.ReadFile(path)
		sources[path] = string(text)
		return err
	}))
	return sources
}

// layout returns C++ which asserts that a struct of the kernels has the fields of a Go struct, at the same offsets.
func layout[T any](name string) string {
	goType := reflect.TypeFor[T]()
	text := fmt.Sprintf("\nstatic_assert(sizeof(%s) == %d, \"size\");\n", name, goType.Size())
	for field := range goType.Fields() {
		if field.Name == "_" {
			continue
		}
		text += fmt.Sprintf("static_assert(__builtin_offsetof(%s, %s) == %d, \"offset\");\n", name, field.Name, field.Offset)
	}
	return text
}

func TestEveryKernelCompilesForAMD(t *testing.T) {
	withEachHIP(t, func(t *testing.T, library uintptr) {
		sources, own := kernelSources(t), testenv.Root("internal", "machine", "gpu", "kernels.cu")
		require.Contains(t, sources, own)
		sources[own] += layout[loops]("Loops") + layout[plane]("Plane") + layout[share]("Share")
		for path, source := range sources {
			code, err := compileHIP(library, source, "--offload-arch=gfx90a")
			require.NoError(t, err, path)
			ptx, err := os.ReadFile(strings.TrimSuffix(path, ".cu") + ".ptx")
			require.NoError(t, err)
			var want []string
			for _, entry := range regexp.MustCompile(`\.entry (\w+)`).FindAllSubmatch(ptx, -1) {
				want = append(want, string(entry[1]))
			}
			require.NotEmpty(t, want, path)
			assert.ElementsMatch(t, want, amdKernels(t, code), path)
		}

		_, err := compileHIP(library, "__global__ void f() { nonsense(); }", "--offload-arch=gfx90a")
		require.ErrorContains(t, err, "undeclared identifier 'nonsense'")
		assert.NotContains(t, err.Error(), "\x00")
	})
}

// amdKernels returns the kernels in a code object, each of which has a descriptor.
func amdKernels(t *testing.T, code []byte) (names []string) {
	object, err := elf.NewFile(bytes.NewReader(code))
	require.NoError(t, err)
	require.Equal(t, elf.EM_AMDGPU, object.Machine)
	exported, err := object.DynamicSymbols()
	require.NoError(t, err)
	for _, symbol := range exported {
		if name, ok := strings.CutSuffix(symbol.Name, ".kd"); ok {
			names = append(names, name)
		}
	}
	return names
}
