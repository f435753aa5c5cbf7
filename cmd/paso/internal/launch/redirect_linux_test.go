package launch

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/bindingtest"
	"github.com/paso/paso/internal/testing/mpitest"
	"github.com/paso/paso/internal/testing/testenv"
)

// likeConda links with DT_RPATH, which comes before LD_LIBRARY_PATH.
const likeConda = "-Wl,--disable-new-dtags"

func TestProgramsRunOnPaso(t *testing.T) {
	paso := bindingtest.MPICH(t)
	mpirun := mpitest.MPICH(t)
	program := bindingtest.Stock(t).Compile(t, bindingtest.Sample("cpp"), likeConda, "-ladios2_core")

	paso.RequireWrites(t, paso.Run(t, program), 1)
	paso.RequireWrites(t, paso.Run(t, "env", "sh", "-c", `"$0" && true`, program), 1)
	paso.RequireWrites(t, mpirun.Command(t, 2, paso.Paso(), "run", "--", program), 2)
	paso.RequireWrites(t, paso.Run(t, filepath.Join(mpirun.Prefix, "bin", "mpirun"), "-n", "2", program), 2)
}

func TestFortranRunsOnPaso(t *testing.T) {
	program := bindingtest.Stock(t).WithoutMPI().Compile(t, bindingtest.Sample("F90"))
	for _, paso := range []bindingtest.Install{bindingtest.MPICH(t), bindingtest.Serial(t)} {
		paso.RequireWrites(t, paso.Run(t, program), 1)
	}
}

func TestADIOS2NeedNotBeInstalled(t *testing.T) {
	paso := bindingtest.Serial(t)
	link := filepath.Join(t.TempDir(), "adios2")
	require.NoError(t, os.Symlink(testenv.ADIOS2(t), link))
	program := bindingtest.StockAt(link).WithoutMPI().Compile(t, bindingtest.Sample("cpp"), "-ladios2_core")
	require.NoError(t, os.Remove(link))

	requireStatus(t, StatusNotFound, bindingtest.Command(t, program))
	paso.RequireWrites(t, paso.Run(t, program), 1)
}

func TestTheProgramsOwnCXXRuntimeWins(t *testing.T) {
	paso := bindingtest.Serial(t)
	// A C program does not ask for libstdc++ itself, and its DT_RUNPATH does not hold for its libraries.
	program := bindingtest.Stock(t).WithoutMPI().Compile(t, bindingtest.Sample("c"), "-Wl,--enable-new-dtags")
	loaded := bindingtest.Output(t, paso.Run(t, "env", "LD_TRACE_LOADED_OBJECTS=1", program))
	assert.Contains(t, loaded, filepath.Join(testenv.ADIOS2(t), "lib", "libstdc++.so.6"))
}

func TestLibrariesThatPythonLoadsGetPaso(t *testing.T) {
	paso := bindingtest.MPICH(t)
	prefix := testenv.OpenPMD(t)
	for _, script := range []string{
		"import openpmd_api",
		"import ctypes, sys; ctypes.CDLL(sys.prefix + '/lib/libadios2_c.so')",
	} {
		script += "; print(open('/proc/self/maps').read())"
		loaded := bindingtest.Output(t, paso.Run(t, filepath.Join(prefix, "bin", "python"), "-c", script))
		assert.Contains(t, loaded, "libpaso_adios2.so")
		assert.Contains(t, loaded, filepath.Join(prefix, "lib", "libstdc++"))
		assert.NotContains(t, loaded, filepath.Join(prefix, "lib", "libadios2"))
	}
}

// requireRefusal demands that a command does not run, by itself or as a child, and says why.
func requireRefusal(t *testing.T, paso bindingtest.Install, reason string, command ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	assert.Contains(t, requireStatus(t, StatusCannotRun, paso.Run(t, command[0], command[1:]...)), reason)
	assert.Contains(t, requireStatus(t, StatusCannotRun, paso.Run(t, "env", command...)), reason)
	assert.NoDirExists(t, "out.bp")
}

func TestAnotherReleaseIsRefused(t *testing.T) {
	paso := bindingtest.MPICH(t)
	older := testenv.ADIOS211(t)
	requireRefusal(t, paso, "from ADIOS2 2.11", bindingtest.StockAt(older).Compile(t, bindingtest.Sample("c")))
	requireRefusal(t, paso, "from ADIOS2 2.11",
		filepath.Join(older, "bin", "python"), "-c", "import ctypes, sys; ctypes.CDLL(sys.prefix + '/lib/libadios2_c.so')")
}

func TestAnotherMPIIsRefused(t *testing.T) {
	mpich := bindingtest.Stock(t).Compile(t, bindingtest.Sample("c"))
	requireRefusal(t, bindingtest.Serial(t), "this paso was built without", mpich)
	requireRefusal(t, bindingtest.OpenMPI(t), "this paso was built for another", mpich)

	openMPI := bindingtest.OpenMPI(t).ADIOS2().Compile(t, bindingtest.Sample("c"))
	requireRefusal(t, bindingtest.MPICH(t), "this paso was built for another", openMPI)
}

func TestUsersOfTheCoreAreRefused(t *testing.T) {
	paso := bindingtest.MPICH(t)
	bin := filepath.Join(testenv.ADIOS2(t), "bin")
	requireRefusal(t, paso, "calls ADIOS2's core directly", filepath.Join(bin, "bpls"), "--version")
	requireRefusal(t, paso, "calls ADIOS2's core directly", filepath.Join(bin, "python"), "-c", "import adios2")
}

func TestAStaticADIOS2IsRefused(t *testing.T) {
	paso := bindingtest.MPICH(t)
	compile := func(name string, flags ...string) string {
		path := filepath.Join(t.TempDir(), name)
		bindingtest.Output(t, exec.Command("g++", append(flags, "-s", "testdata/static.cpp", "-o", path)...))
		return path
	}
	whole := compile("whole", "-static")
	program := compile("program")
	library := compile("libsolver.so", "-shared", "-fPIC")
	module := compile("solver.cpython-312.so", "-shared", "-fPIC", "-fvisibility=hidden")

	const reason = "has ADIOS2 linked in statically"
	assert.Contains(t, requireStatus(t, StatusCannotRun, paso.Run(t, whole)), reason)
	requireRefusal(t, paso, reason, program)
	requireRefusal(t, paso, reason, "env", "LD_PRELOAD="+library, "true")
	requireRefusal(t, paso, reason, "env", "LD_PRELOAD="+module, "true")
}
