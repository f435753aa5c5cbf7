package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
)

// parallelWorkloads are those that are compared on several ranks. Of the others,
// most would have every rank write the same cells.
var parallelWorkloads = []string{"write-bulk", "write-ghost", "read-bulk"}

// slabRows returns how much of the cube's first axis each rank writes.
func slabRows(ranks int) (int, error) {
	if ranks < 1 || edge%ranks != 0 {
		return 0, fmt.Errorf("%d ranks cannot share the workloads' %d rows evenly", ranks, edge)
	}
	return edge / ranks, nil
}

// slabLen returns the cells of the array that a rank writes its rows from.
func slabLen(rows, ghost int) int { return (rows + 2*ghost) * (edge + 2*ghost) * (edge + 2*ghost) }

// onRanks returns the workload as each of so many ranks has it.
func (w workload) onRanks(ranks int) (workload, error) {
	rows, err := slabRows(ranks)
	switch {
	case ranks > 1 && !slices.Contains(parallelWorkloads, w.name):
		return w, fmt.Errorf("%s is for one rank; on several, choose from %v", w.name, parallelWorkloads)
	case w.name == "write-bulk":
		w.arrays = 8 * slabLen(rows, 0)
	case w.name == "write-ghost":
		w.arrays = 8 * slabLen(rows, ghostCells)
	}
	return w, err
}

// launcher returns what comes before a program to start it on so many ranks.
func launcher(prefix string, ranks int) []string {
	if ranks == 1 {
		return nil
	}
	return []string{filepath.Join(prefix, "bin", "mpirun"), "-n", strconv.Itoa(ranks)}
}
