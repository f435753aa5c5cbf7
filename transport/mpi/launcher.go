package mpi

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/paso/paso/internal/base/errs"
)

const libraryVariable = "PASO_MPI_LIBRARY"

// The names under which the libraries are installed.
var (
	mpichNames    = []string{"libmpi.so.12", "libmpich.so.12"}
	openMPINames  = []string{"libmpi.so.40"}
	standardNames = []string{"libmpi_abi.so.1"}
	allNames      = slices.Concat(mpichNames, openMPINames, standardNames)
)

// launcher is a family of launchers, known by the variables that they give a rank.
type launcher struct {
	rank, size string
	libraries  []string // the likeliest first
}

const slurmSize = "SLURM_STEP_NUM_TASKS"

// launchers has the more particular first: mpirun inside a Slurm job leaves
// Slurm's variables set, and Open MPI's sets those of PMIx too.
var launchers = []launcher{
	{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", slices.Concat(openMPINames, standardNames)},
	{"PMI_RANK", "PMI_SIZE", slices.Concat(mpichNames, standardNames, openMPINames)}, // Hydra, srun --mpi=pmi2
	{"PMIX_RANK", slurmSize, slices.Concat(openMPINames, standardNames, mpichNames)}, // srun --mpi=pmix
	{"SLURM_PROCID", slurmSize, allNames},
}

func environmentInt(variable string) (int, bool) {
	n, err := strconv.Atoi(os.Getenv(variable))
	return n, err == nil
}

func findLauncher() (launcher, bool) {
	for _, l := range launchers {
		_, found := environmentInt(l.rank)
		if l.rank == "SLURM_PROCID" {
			// A batch script and an interactive shell have it too, and are no ranks.
			tasks, _ := environmentInt(l.size)
			found = found && tasks > 1
		}
		if found {
			return l, true
		}
	}
	return launcher{libraries: allNames}, false
}

// check compares MPI's view of the job with the launcher's. A library that cannot
// talk to the launcher does not fail: it makes every process rank 0 of 1.
func (l launcher) check(library string, rank, size int) error {
	variable := ""
	if want, known := environmentInt(l.size); known && want != size {
		variable = l.size
	} else if want, known := environmentInt(l.rank); known && want >= size {
		variable = l.rank
	}
	if variable == "" {
		return nil
	}
	return errs.Invalid("%s does not match the launcher: it makes this process rank %d of %d, but %s is %s; set %s to the launcher's own MPI library",
		library, rank, size, variable, os.Getenv(variable), libraryVariable)
}

// candidates returns what to ask the dynamic loader for, in order: each name on
// the loader's own path, and then beside the launcher, where a conda environment
// or a private build keeps it.
func (l launcher) candidates() []string {
	if chosen := os.Getenv(libraryVariable); chosen != "" {
		return []string{chosen}
	}
	folders := []string{""}
	for _, program := range launcherPrograms() {
		prefix := filepath.Dir(filepath.Dir(program))
		folders = append(folders, filepath.Join(prefix, "lib"), filepath.Join(prefix, "lib64"))
	}
	var paths []string
	for _, name := range l.libraries {
		for _, folder := range folders {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

// launcherPrograms returns the programs that may be the launcher: the parent and,
// as a script may stand in between, its ancestors, and then the mpiexec on the path.
func launcherPrograms() []string {
	var programs []string
	for id := strconv.Itoa(os.Getppid()); id != "0"; {
		program, err := os.Readlink("/proc/" + id + "/exe")
		status, _ := os.ReadFile("/proc/" + id + "/status")
		parent := parentLine.FindSubmatch(status)
		if err != nil || parent == nil {
			break
		}
		programs = append(programs, program)
		id = string(parent[1])
	}
	if program, err := exec.LookPath("mpiexec"); err == nil {
		programs = append(programs, program)
	}
	return programs
}

var parentLine = regexp.MustCompile(`(?m)^PPid:\s*(\d+)$`)
