package bindingtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/mpitest"
	"github.com/paso/paso/internal/testing/testenv"
)

// failure runs a command that must fail, and returns its output with the lines joined again that CMake breaks.
func failure(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	output, err := command.CombinedOutput()
	require.Error(t, err, "%s", output)
	return strings.Join(strings.Fields(string(output)), " ")
}

func configureBindings(t *testing.T, options ...string) *exec.Cmd {
	Need(t, "cmake", "make", "gcc", "g++")
	if runtime.GOOS != "linux" {
		testenv.Missing(t, "Linux")
	}
	return Command(t, "cmake", append([]string{"-S", testenv.Root("bindings"), "-B", t.TempDir()}, options...)...)
}

func TestConfigureSaysThatGoIsMissing(t *testing.T) {
	output := failure(t, configureBindings(t, "-DPASO_GO="))
	assert.Contains(t, output, "the go command was not found")
}

func TestConfigureRefusesAnMPIHomeWithoutMPI(t *testing.T) {
	output := failure(t, configureBindings(t, "-DMPI_HOME="+t.TempDir()))
	assert.Contains(t, output, "no MPI is installed there")
}

func TestSerialBuildRunsPrograms(t *testing.T) {
	paso := Serial(t)
	paso.RequireWrites(t, Command(t, paso.ADIOS2().Compile(t, Sample("cpp"))), 1)
	assert.NoFileExists(t, filepath.Join(paso.ADIOS2().Root, "lib", "libadios2_cxx_mpi.so"))
	config, err := os.ReadFile(filepath.Join(paso.ADIOS2().Root, "include", "adios2", "common", "ADIOSConfig.h"))
	require.NoError(t, err)
	assert.NotContains(t, string(config), "#define ADIOS2_HAVE_MPI")
}

func TestOpenMPIBuildRunsTwoRanks(t *testing.T) {
	paso := OpenMPI(t)
	launcher := mpitest.OpenMPI(t)
	for _, extension := range []string{"c", "cpp"} {
		program := paso.ADIOS2().Compile(t, Sample(extension))
		paso.RequireWrites(t, launcher.Command(t, 2, paso.Paso(), "run", "--", program), 2)
	}
}

func TestPrefixCanMoveToAPathWithSpaces(t *testing.T) {
	moved := MPICH(t)
	original := moved.Prefix
	moved.Prefix = filepath.Join(t.TempDir(), "my software")
	Output(t, Command(t, "cp", "-a", original, moved.Prefix))

	program := Stock(t).Compile(t, Sample("c"))
	moved.RequireWrites(t, moved.Run(t, program), 1)
	traced := Output(t, moved.Run(t, "env", "LD_TRACE_LOADED_OBJECTS=1", program))
	assert.Contains(t, traced, moved.Prefix)
	assert.NotContains(t, traced, original)

	serial := buildWithConfigScript(t, moved, "gcc", Sample("c"), "--serial", "-c")
	moved.RequireWrites(t, Command(t, serial), 1)
}

func TestNothingShadowsADIOS2Unasked(t *testing.T) {
	paso := MPICH(t)
	for _, pattern := range []string{"*/*adios2*", "lib/cmake/*"} {
		found, err := filepath.Glob(filepath.Join(paso.Prefix, pattern))
		require.NoError(t, err)
		assert.Empty(t, found)
	}
}
