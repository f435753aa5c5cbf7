package launcher

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// setOnly leaves the process with no other variables than these.
func setOnly(t *testing.T, settings string) {
	for _, setting := range os.Environ() {
		if variable, _, _ := strings.Cut(setting, "="); variable != "" {
			t.Setenv(variable, "")
		}
	}
	for setting := range strings.FieldsSeq(settings) {
		variable, value, _ := strings.Cut(setting, "=")
		t.Setenv(variable, value)
	}
}

func TestLauncherIsKnownByItsVariables(t *testing.T) {
	const srun = "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=8 SLURM_GTIDS=0,1,2 "
	const blamesLibrary, blamesSrun = "does not match the launcher", "--mpi=pmi2 for MPICH and its kin, or --mpi=pmix"
	for name, c := range map[string]struct {
		env         string
		library     string // the first choice, if there is a launcher
		size, local int
		advice      string
	}{
		"none":            {local: 1},
		"batch script":    {env: "SLURM_PROCID=0 SLURM_NTASKS=8", local: 1},
		"srun of a shell": {env: "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1", local: 1},
		"a stray PMI_ID":  {env: "PMI_ID=0", local: 1},
		"srun":            {srun, "libmpi.so.12", 8, 3, blamesSrun},
		"srun with PMI-2": {srun + "PMI_RANK=0 PMI_SIZE=8", "libmpi.so.12", 8, 3, blamesSrun},
		"srun with PMIx":  {srun + "PMIX_RANK=0", "libmpi.so.40", 8, 3, blamesSrun},
		"PMIx alone":      {"PMIX_RANK=3", "libmpi.so.40", 4, 1, blamesLibrary},
		"Hydra in Slurm":  {srun + "PMI_RANK=0 PMI_SIZE=16 MPI_LOCALNRANKS=2", "libmpi.so.12", 16, 2, blamesLibrary},
		"Hydra by a port": {"PMI_PORT=host:1 PMI_ID=0 MPI_LOCALNRANKS=2", "libmpi.so.12", 4, 2, blamesLibrary},
		"mpirun in Slurm": {srun + "PMIX_RANK=0 OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=8 OMPI_COMM_WORLD_LOCAL_SIZE=4", "libmpi.so.40", 8, 4, blamesLibrary},
		"jsrun":           {"PMIX_RANK=0 JSM_NAMESPACE_RANK=0 JSM_NAMESPACE_SIZE=12 JSM_NAMESPACE_LOCAL_SIZE=6", "libmpi_ibm.so.3", 12, 6, blamesLibrary},
		"PALS":            {"PALS_RANKID=0 PALS_LOCAL_SIZE=4", "libmpi.so.12", 8, 4, blamesLibrary},
	} {
		t.Run(name, func(t *testing.T) {
			setOnly(t, c.env)
			l, found := Find()
			require.Equal(t, c.library != "", found)
			assert.Equal(t, c.local, l.LocalRanks())
			candidates := l.Candidates()
			assert.Equal(t, "libmpi.so", filepath.Base(candidates[len(candidates)-1]))
			if found {
				assert.Equal(t, c.library, candidates[0])
				assert.NoError(t, l.Check("libmpi", 0, c.size))
				assert.ErrorContains(t, l.Check("libmpi", 0, 1), c.advice)
			}
		})
	}
}

func TestOnACrayItsLibraryComesFirstUnlessAnotherMPILaunched(t *testing.T) {
	prefix := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(prefix, "lib"), 0o777))
	for _, name := range []string{"libmpi_gnu_141.a", "libmpi_gnu_141.so", "libmpi_gnu_141.so.12", "libmpi_gtl_hsa.so.0", "libmpifort_gnu_141.so.12"} {
		require.NoError(t, os.WriteFile(filepath.Join(prefix, "lib", name), nil, 0o666))
	}
	for env, want := range map[string]string{
		"":                                      "libmpi_gnu_141.so.12",
		"SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2": "libmpi_gnu_141.so.12",
		"PALS_RANKID=1 PMI_RANK=1":              "libmpi_gnu_141.so.12",
		"PMI_RANK=1 MPI_LOCALNRANKS=2":          "libmpi.so.12",
		"OMPI_COMM_WORLD_RANK=1":                "libmpi.so.40",
	} {
		setOnly(t, env)
		t.Setenv("CRAY_MPICH_DIR", prefix)
		l, _ := Find()
		assert.Equal(t, want, filepath.Base(l.Candidates()[0]), env)
	}
}
