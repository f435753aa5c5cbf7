package mpi

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLauncherIsKnownByItsVariables(t *testing.T) {
	for name, c := range map[string]struct {
		env     string
		library string // the first choice, if there is a launcher
		size    int
	}{
		"none":            {},
		"batch script":    {env: "SLURM_PROCID=0 SLURM_NTASKS=8"},
		"srun of a shell": {env: "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1"},
		"srun":            {"SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=8", "libmpi.so.12", 8},
		"srun with PMI-2": {"SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=8 PMI_RANK=0 PMI_SIZE=8", "libmpi.so.12", 8},
		"srun with PMIx":  {"SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=8 PMIX_RANK=0", "libmpi.so.40", 8},
		"PMIx alone":      {"PMIX_RANK=3", "libmpi.so.40", 4},
		"Hydra in Slurm":  {"SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2 PMI_RANK=0 PMI_SIZE=8", "libmpi.so.12", 8},
		"mpirun in Slurm": {"SLURM_STEP_NUM_TASKS=2 PMIX_RANK=0 OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=8", "libmpi.so.40", 8},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(libraryVariable, "")
			for _, l := range launchers {
				t.Setenv(l.rank, "")
				t.Setenv(l.size, "")
			}
			for setting := range strings.FieldsSeq(c.env) {
				variable, value, _ := strings.Cut(setting, "=")
				t.Setenv(variable, value)
			}
			assert.Equal(t, c.library != "", Launched())
			if l, found := findLauncher(); found {
				assert.Equal(t, c.library, l.candidates()[0])
				assert.NoError(t, l.check("libmpi", 0, c.size))
				assert.ErrorContains(t, l.check("libmpi", 0, 1), "does not match the launcher")
			}
		})
	}
}
