package bindingtest

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/paso/paso/internal/testing/testenv"
)

// ADIOS2 is an installation of ADIOS2's interfaces, stock's or paso's, to compile programs against.
type ADIOS2 struct {
	// Root is what ADIOS2_ROOT would name.
	Root string

	mpi       string
	sanitized bool
}

// Stock returns stock ADIOS2 2.12 and its MPICH.
func Stock(t testing.TB) ADIOS2 {
	t.Helper()
	return StockAt(testenv.ADIOS2(t))
}

// StockAt returns the ADIOS2 and MPI that are installed in prefix.
func StockAt(prefix string) ADIOS2 { return ADIOS2{Root: prefix, mpi: prefix} }

// ADIOS2 returns the drop-in. Programs that are compiled against it need no paso run.
func (i Install) ADIOS2() ADIOS2 {
	return ADIOS2{Root: filepath.Join(i.Prefix, "lib", "paso", "adios2"), mpi: i.mpi, sanitized: i.sanitized}
}

// WithoutMPI returns the installation as a serial program uses it.
func (a ADIOS2) WithoutMPI() ADIOS2 {
	a.mpi = ""
	return a
}

// Compile builds a program from a .c, .cpp or .F90 file, and returns its path, which lasts
// as long as the test. C++ is C++11 unless flags say otherwise. Only stock has Fortran.
func (a ADIOS2) Compile(t testing.TB, source string, flags ...string) string {
	t.Helper()
	var libraries []string
	if a.mpi != "" {
		libraries = []string{"-DADIOS2_USE_MPI", "-ladios2_cxx_mpi", "-ladios2_c_mpi"}
	}
	libraries = append(libraries, "-ladios2_cxx", "-ladios2_c")
	if isFortran(source) {
		libraries = []string{"-I" + filepath.Join(a.Root, "include", "adios2", "fortran"), "-ladios2_fortran"}
		if a.mpi != "" {
			libraries = append(libraries, "-DADIOS2_USE_MPI", "-ladios2_fortran_mpi", "-lmpifort")
		}
	}
	return a.compile(t, source, slices.Concat(flags, libraries))
}

// CompileLibpaso is Compile for a program that uses paso.h, and MPI if the installation has one.
func (i Install) CompileLibpaso(t testing.TB, source string, flags ...string) string {
	t.Helper()
	libpaso := ADIOS2{Root: i.Prefix, mpi: i.mpi, sanitized: i.sanitized}
	return libpaso.compile(t, source, slices.Concat(flags, []string{"-lpaso"}))
}

func (a ADIOS2) compile(t testing.TB, source string, flags []string) string {
	t.Helper()
	folder := t.TempDir()
	program := filepath.Join(folder, strings.TrimSuffix(filepath.Base(source), filepath.Ext(source)))
	var command []string
	switch {
	case isFortran(source):
		command = []string{"gfortran", "-cpp", "-J" + folder}
	case filepath.Ext(source) == ".c":
		command = []string{"gcc", "-std=gnu11"}
	default:
		command = []string{"g++", "-std=c++11"}
	}
	Need(t, command[0])

	command = append(command, source, "-o", program, "-pthread", "-Wall", "-Wextra", "-Wl,--as-needed")
	if warningsAreErrors() {
		command = append(command, "-Werror")
	}
	if a.sanitized {
		command = append(command, "-g", "-fsanitize="+sanitizers, "-fno-sanitize-recover=all")
	}
	command = slices.Concat(command, searchFlags(a.Root, source), flags)
	if a.mpi != "" {
		command = slices.Concat(command, searchFlags(a.mpi, source), []string{"-lmpi"})
	}
	Output(t, exec.Command(command[0], append(command[1:], "-lm")...))
	return program
}

// searchFlags make the compiler, the linker and the loader look in prefix.
func searchFlags(prefix, source string) []string {
	include := "-isystem"
	if isFortran(source) {
		include = "-I" // where it looks for modules
	}
	lib := filepath.Join(prefix, "lib")
	return []string{include + filepath.Join(prefix, "include"), "-L" + lib, "-Wl,-rpath," + lib}
}

func isFortran(source string) bool { return strings.EqualFold(filepath.Ext(source), ".f90") }
