package launch

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/testing/bindingtest"
	"github.com/paso/paso/internal/testing/testenv"
)

// The MPIs and the drop-in are stand-ins that have only the sites' names, and PMPI_Init.
func TestTheNamesOfSitesMPIsAreJudged(t *testing.T) {
	if _, err := exec.LookPath("gcc"); err != nil {
		testenv.Missing(t, "gcc")
	}
	folder := t.TempDir()
	gcc := func(output, source string, flags ...string) {
		command := exec.Command("gcc", slices.Concat(
			[]string{"-fPIC", "-o", output, "-L.", "-Wl,--no-as-needed,-rpath," + folder}, flags, []string{"-xc", "-"})...)
		command.Dir = folder
		command.Stdin = strings.NewReader(source)
		bindingtest.Output(t, command)
	}
	linking := func(libraries string) (flags []string) {
		for name := range strings.FieldsSeq(libraries) {
			flags = append(flags, "-l:"+name)
		}
		return flags
	}
	const dropIn, mpi = "libadios2_c_mpi.so.2.12", "void PMPI_Init(void) {}"
	sources, err := filepath.Glob(testenv.Root("bindings", "run", "*.c"))
	require.NoError(t, err)
	gcc("audit.so", "", append(sources, "-shared", `-DPASO_ADIOS2_RELEASE="2.12"`, `-DPASO_MPI="its own"`, "-ldl")...)
	for _, name := range strings.Fields("libmpi_cray.so.12 libmpi_gnu_123.so.12 libmpi.so.0 libmpi.so libmpi.so.40 libmpi_ibm.so.3 libmpiprofilesupport.so.3") {
		gcc(name, mpi, "-shared", "-Wl,-soname,"+name)
	}
	gcc("libmpi_gtl_hsa.so.0", "int transport;", "-shared")
	gcc("libmpi.so.12", mpi, "-shared")

	for _, c := range []struct {
		paso, program string
		runs          bool
	}{
		{"libmpi_cray.so.12", "libmpi_cray.so.12 libmpi_gtl_hsa.so.0", true},
		{"libmpi_cray.so.12", "libmpi_gnu_123.so.12", false},
		{"libmpi.so.0", "libmpi.so.0", true},
		{"libmpi.so.0", "libmpi.so.40", false},
		{"libmpi.so.40", "libmpi.so", false},
		{"libmpi.so.40", "libmpi_ibm.so.3", false},
		{"libmpiprofilesupport.so.3 libmpi_ibm.so.3", "libmpiprofilesupport.so.3 libmpi_ibm.so.3", true},
	} {
		gcc(dropIn, "int adios2;", append(linking(c.paso), "-shared")...)
		gcc("program", "int main(void) {}", linking(dropIn+" "+c.program)...)
		output, err := runAudited(folder)
		assert.Equal(t, c.runs, err == nil, "%v: %s", c, output)
		assert.Equal(t, !c.runs, strings.Contains(output, "this paso was built for another"), "%v: %s", c, output)
	}

	// The module cray-mpich-abi has MPICH's name as a link to Cray's library.
	gcc(dropIn, "int adios2;", "-shared", "-l:libmpi.so.12")
	gcc("program", "int main(void) {}", linking(dropIn+" libmpi.so.12")...)
	require.NoError(t, os.Remove(filepath.Join(folder, "libmpi.so.12")))
	require.NoError(t, os.Symlink("libmpi_gnu_123.so.12", filepath.Join(folder, "libmpi.so.12")))
	output, err := runAudited(folder)
	assert.NoError(t, err, output)
}

func runAudited(folder string) (string, error) {
	command := exec.Command(filepath.Join(folder, "program"))
	command.Env = append(os.Environ(), "LD_AUDIT="+filepath.Join(folder, "audit.so"))
	output, err := command.CombinedOutput()
	return string(output), err
}
