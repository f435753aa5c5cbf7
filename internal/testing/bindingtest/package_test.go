package bindingtest

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/paso/paso/internal/testing/mpitest"
	"github.com/paso/paso/internal/testing/testenv"
)

func configureConsumer(t *testing.T, paso Install, build string, options ...string) *exec.Cmd {
	arguments := []string{"-S", "testdata/consumer", "-B", build, "-DADIOS2_ROOT=" + paso.ADIOS2().Root}
	return Command(t, "cmake", append(arguments, options...)...)
}

func TestCMakeProjectGetsPasoBesideAnotherADIOS2(t *testing.T) {
	paso := MPICH(t)
	build := t.TempDir()
	Output(t, configureConsumer(t, paso, build, "-DCOMPONENTS=C;CXX;MPI"))
	Output(t, Command(t, "cmake", "--build", build))
	for _, program := range []string{"c", "cxx"} {
		paso.RequireWrites(t, Command(t, filepath.Join(build, program)), 1)
	}
	for _, program := range []string{"all_of_it", "cxx_mpi"} {
		paso.RequireWrites(t, mpitest.MPICH(t).Command(t, 2, filepath.Join(build, program)), 2)
	}
}

func TestCMakeProjectWithFortran(t *testing.T) {
	paso := Serial(t)
	Need(t, "gfortran")
	build := t.TempDir()
	options := []string{"-DMORE_LANGUAGES=Fortran", "-DCOMPONENTS=Fortran"}
	assert.Contains(t, failure(t, configureConsumer(t, paso, build, options...)), "set ADIOS2_FORTRAN_ROOT")

	Output(t, configureConsumer(t, paso, build, "-DADIOS2_FORTRAN_ROOT="+testenv.ADIOS2(t)))
	Output(t, Command(t, "cmake", "--build", build, "--target", "fortran"))
	paso.RequireWrites(t, Command(t, filepath.Join(build, "fortran")), 1)
}

func TestCMakeProjectThatNeedsMPIIsToldOfASerialBuild(t *testing.T) {
	output := failure(t, configureConsumer(t, Serial(t), t.TempDir(), "-DCOMPONENTS=MPI"))
	assert.Contains(t, output, "paso was built without MPI")
}

// buildWithConfigScript compiles as a Makefile does, where a shell reads what adios2-config printed.
func buildWithConfigScript(t *testing.T, paso Install, compiler, source string, options ...string) string {
	flags := Output(t, Command(t, filepath.Join(paso.ADIOS2().Root, "bin", "adios2-config"), options...))
	program := filepath.Join(t.TempDir(), "program")
	Output(t, Command(t, "sh", "-c", compiler+` "$0" -o "$1" `+flags, source, program))
	return program
}

func TestConfigScript(t *testing.T) {
	paso := Serial(t)
	paso.RequireWrites(t, Command(t, buildWithConfigScript(t, paso, "g++", Sample("cpp"), "--cxx-flags", "--cxx-libs")), 1)

	script := filepath.Join(paso.ADIOS2().Root, "bin", "adios2-config")
	assert.Contains(t, failure(t, Command(t, script, "--mpi", "-c")), "built without MPI")
	assert.Contains(t, failure(t, Command(t, script, "--fortran")), "set ADIOS2_FORTRAN_ROOT")

	Need(t, "gfortran")
	t.Setenv("ADIOS2_FORTRAN_ROOT", testenv.ADIOS2(t))
	paso.RequireWrites(t, Command(t, buildWithConfigScript(t, paso, "gfortran", Sample("F90"), "--fortran")), 1)
}

func TestPkgConfigBuildsAgainstLibpaso(t *testing.T) {
	paso := Serial(t)
	Need(t, "pkg-config")
	t.Setenv("PKG_CONFIG_PATH", filepath.Join(paso.Prefix, "lib", "pkgconfig"))
	program := filepath.Join(t.TempDir(), "program")
	compile := Command(t, "sh", "-c", `gcc -x c - -o "$0" $(pkg-config --cflags --libs paso)`, program)
	compile.Stdin = strings.NewReader("#include <paso.h>\nint main(void) { return paso_perform(0) != PASO_INVALID; }")
	Output(t, compile)
	Output(t, Command(t, program))
}
