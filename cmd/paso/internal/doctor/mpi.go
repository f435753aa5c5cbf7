package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/paso/paso/internal/system/launcher"
)

func examineMPI(ctx context.Context, libraries loader) []Finding {
	started, isRank := launcher.Find()
	findings := []Finding{
		{"MPI launcher", describeLauncher(started, isRank)},
		{"MPI library", describeMPILibrary(ctx, started.Candidates(), libraries)},
	}
	if transports := launcher.GPUTransports(); transports != nil {
		found := cmp.Or(libraries.describeFirst(ctx, transports), "none, so Cray's MPI would run without GPU support")
		findings = append(findings, Finding{"GPU transport", found})
	}
	return findings
}

func describeLauncher(started launcher.Launcher, isRank bool) string {
	if isRank {
		return fmt.Sprintf("%s; this is rank %s, of %d on this node", started.Name, os.Getenv(started.RankVariable), started.LocalRanks())
	}
	var programs []string
	for _, name := range []string{"mpiexec", "mpirun", "srun", "jsrun"} {
		if path, err := exec.LookPath(name); err == nil {
			programs = append(programs, path)
		}
	}
	if programs == nil {
		return "none started this process, and none is on PATH"
	}
	return "none started this process; PATH has " + strings.Join(programs, ", ")
}

func describeMPILibrary(ctx context.Context, candidates []string, libraries loader) string {
	// As in transport/mpi, the search ends at a file that is asked for by its path, even if that does not load.
	last := slices.IndexFunc(candidates, func(name string) bool { return libraries.find(name) == name })
	if last >= 0 {
		candidates = candidates[:last+1]
	}
	found := libraries.describeFirst(ctx, candidates)
	if chosen := os.Getenv(launcher.LibraryVariable); chosen != "" {
		return fmt.Sprintf("%s (%s is %s)", cmp.Or(found, "none"), launcher.LibraryVariable, chosen)
	}
	return cmp.Or(found, "none; load the site's MPI module, or set "+launcher.LibraryVariable)
}
