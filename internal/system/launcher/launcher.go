// Package launcher tells which launcher has started a process as an MPI rank, and where that
// launcher's library may be. It loads nothing, so static programs can use it.
package launcher

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/paso/paso/internal/base/errs"
)

// Launcher is a family of launchers, known by the variables that they give a rank.
type Launcher struct {
	Name string
	// RankVariable has the number of this rank.
	RankVariable string

	mark      string // a variable that must be set too, if any
	size      string
	localSize string   // has the number of ranks on this node
	libraries []family // the likeliest first
}

const (
	hydraLocalSize = "MPI_LOCALNRANKS"
	slurmRank      = "SLURM_PROCID"
	slurmSize      = "SLURM_STEP_NUM_TASKS"
)

var (
	forHydra = []family{mpich, debianMPICH, standard, cray, openMPI}
	forPMI   = []family{cray, mpich, debianMPICH, standard, openMPI}
	forAny   = []family{cray, mpich, debianMPICH, openMPI, standard}
)

// launchers has the more particular first: mpirun inside a Slurm job leaves
// Slurm's variables set, and Open MPI's sets those of PMIx too.
var launchers = []Launcher{
	{
		Name: "jsrun", RankVariable: "JSM_NAMESPACE_RANK",
		size: "JSM_NAMESPACE_SIZE", localSize: "JSM_NAMESPACE_LOCAL_SIZE", libraries: []family{spectrum, openMPI},
	}, {
		Name: "Open MPI's or Spectrum MPI's mpirun", RankVariable: "OMPI_COMM_WORLD_RANK",
		size: "OMPI_COMM_WORLD_SIZE", localSize: "OMPI_COMM_WORLD_LOCAL_SIZE", libraries: []family{openMPI, standard},
	}, {
		Name: "Hydra's mpiexec", RankVariable: "PMI_RANK", mark: hydraLocalSize,
		size: "PMI_SIZE", localSize: hydraLocalSize, libraries: forHydra,
	}, {
		Name: "mpiexec -pmi-port", RankVariable: "PMI_ID", mark: "PMI_PORT",
		localSize: hydraLocalSize, libraries: forHydra,
	}, {
		Name: "a PMI launcher, such as srun --mpi=pmi2 or Cray's", RankVariable: "PMI_RANK",
		size: "PMI_SIZE", localSize: "PMI_LOCAL_SIZE", libraries: forPMI,
	}, {
		Name: "a PMIx launcher, such as srun --mpi=pmix", RankVariable: "PMIX_RANK",
		size: slurmSize, localSize: "PALS_LOCAL_SIZE", libraries: []family{openMPI, standard, cray, mpich, debianMPICH},
	}, {
		Name: "Cray's PALS", RankVariable: "PALS_RANKID",
		localSize: "PALS_LOCAL_SIZE", libraries: forPMI,
	}, {
		Name: "srun", RankVariable: slurmRank,
		size: slurmSize, libraries: forAny,
	},
}

func environmentInt(variable string) (int, bool) {
	n, err := strconv.Atoi(os.Getenv(variable))
	return n, err == nil
}

// Find returns the launcher that started this process as a rank. If none did, the result still has Candidates.
func Find() (Launcher, bool) {
	for _, l := range launchers {
		if l.startedThisProcess() {
			return l, true
		}
	}
	return Launcher{libraries: forAny}, false
}

func (l Launcher) startedThisProcess() bool {
	_, hasRank := environmentInt(l.RankVariable)
	if l.RankVariable == slurmRank {
		// A batch script and an interactive shell have it too, and are no ranks.
		tasks, _ := environmentInt(l.size)
		return hasRank && tasks > 1
	}
	return hasRank && (l.mark == "" || os.Getenv(l.mark) != "")
}

// isSlurm reports whether srun itself started the ranks, and not an mpirun within its job.
func (l Launcher) isSlurm() bool {
	rank := os.Getenv(slurmRank)
	size := os.Getenv(slurmSize)
	return size != "" && rank == os.Getenv(l.RankVariable) && size == os.Getenv(l.size) && os.Getenv(l.localSize) == ""
}

// LocalRanks returns how many ranks the launcher has started on this node, or 1 if it does not say.
func (l Launcher) LocalRanks() int {
	if l.isSlurm() {
		return strings.Count(os.Getenv("SLURM_GTIDS"), ",") + 1 // which lists them
	}
	n, _ := environmentInt(l.localSize)
	return max(n, 1)
}

// Check compares MPI's view of the job with the launcher's. A library that cannot
// talk to the launcher does not fail: it makes every process rank 0 of 1.
func (l Launcher) Check(library string, rank, size int) error {
	variable := l.contradiction(size)
	if variable == "" {
		return nil
	}
	evidence := fmt.Sprintf("makes this process rank %d of %d, but %s is %s", rank, size, variable, os.Getenv(variable))
	if l.isSlurm() {
		return errs.Invalid("srun has not connected the ranks: %s %s. Give srun --mpi=pmi2 for MPICH and its kin, "+
			"or --mpi=pmix for Open MPI; srun --mpi=list shows what this site has, such as cray_shasta. If that library is the wrong one, set %s",
			library, evidence, LibraryVariable)
	}
	return errs.Invalid("%s does not match the launcher: it %s; set %s to the launcher's own MPI library", library, evidence, LibraryVariable)
}

// contradiction returns a variable which shows that the job does not have that size, or "".
func (l Launcher) contradiction(size int) string {
	if want, known := environmentInt(l.size); known && want != size {
		return l.size
	}
	if rank, known := environmentInt(l.RankVariable); known && rank >= size {
		return l.RankVariable
	}
	if local, known := environmentInt(l.localSize); known && local > size {
		return l.localSize
	}
	return ""
}
