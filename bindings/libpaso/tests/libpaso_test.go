package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/bindingtest"
	"github.com/paso/paso/internal/testing/testenv"
)

// runIn runs a program that must succeed, and returns what it prints.
func runIn(t *testing.T, folder, program string, args ...string) string {
	t.Helper()
	command := bindingtest.Command(t, program, args...)
	command.Dir = folder
	return bindingtest.Output(t, command)
}

func runCases(t *testing.T, paso bindingtest.Install) {
	for _, name := range []string{"variables", "steps", "periods", "misuse", "threads", "config"} {
		program := paso.CompileLibpaso(t, filepath.Join("testdata", name+".c"))
		cases := strings.Fields(runIn(t, t.TempDir(), program))
		require.NotEmpty(t, cases)
		for _, c := range cases {
			t.Run(name+"/"+c, func(t *testing.T) {
				output := runIn(t, t.TempDir(), program, c)
				if c == "lenient" {
					assert.Regexp(t, `^paso: [^\n]*"Thraeds"[^\n]*\n$`, output)
					assert.NotContains(t, output, "IO ")
				} else {
					assert.Empty(t, output)
				}
			})
		}
	}
}

func TestCPrograms(t *testing.T) { runCases(t, bindingtest.MPICH(t)) }

func TestCProgramsSanitized(t *testing.T) { runCases(t, bindingtest.Sanitized(t)) }

func TestStockReadsWhatCWrote(t *testing.T) {
	folder := t.TempDir()
	runIn(t, folder, bindingtest.MPICH(t).CompileLibpaso(t, "testdata/variables.c"), "kinds")
	dump := runIn(t, folder, filepath.Join(testenv.ADIOS2(t), "bin", "bpls"), "--dump", "--attrs", "--noindex", "kinds.bp")
	words := strings.Join(strings.Fields(dump), " ")
	for _, want := range []string{
		"int32_t grid {2, 3} 1 2 3 4 5 6",
		"int16_t load {1} -7",
		`string note scalar "calm"`,
		"block 1: [0:2] 3 4 5",
		"uint8_t rows {3, 2} 1 2 3 4 5 6",
		"double time scalar 0.5",
		`string time/unit attr = "s"`,
	} {
		assert.Contains(t, words, want)
	}
}

func TestExampleBuildsWithPkgConfig(t *testing.T) {
	bindingtest.Need(t, "pkg-config")
	paso := bindingtest.MPICH(t)
	query := exec.Command("pkg-config", "--cflags", "--libs", "paso")
	query.Env = append(os.Environ(), "PKG_CONFIG_PATH="+filepath.Join(paso.Prefix, "lib", "pkgconfig"))
	flags := strings.Fields(bindingtest.Output(t, query))

	folder := t.TempDir()
	source := testenv.Root("bindings", "examples", "c", "heat.c")
	runIn(t, folder, "gcc", append([]string{"-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", source, "-o", "heat"}, flags...)...)
	assert.Equal(t, `step 0: 0 256 0
step 1: 64 128 64
step 2: 64 96 64
step 3: 60 80 60
step 4: 56 70 56
`, runIn(t, folder, filepath.Join(folder, "heat")))
}
