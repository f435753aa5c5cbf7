package mpi

import (
	"fmt"
	"strings"
)

// The most room that paso gives MPI to write in.
const StatusBytes, MaxErrorString = statusBytes, maxErrorString

// RunExitHandlers is for a test that plays the application, and so ends MPI itself.
func RunExitHandlers() { runExitHandlers(symbol("PMPI_Finalize")) }

// Constants returns the first line that testdata/constants.c should print.
func Constants(family string) string {
	names := map[uintptr]string{}
	a := map[string]abi{"MPICH": mpichABI, "Standard": standardABI, "OpenMPI": openMPIABI(func(symbol string) uintptr {
		names[uintptr(len(names)+1)] = symbol
		return uintptr(len(names))
	})}[family]
	var line strings.Builder
	for _, handle := range []uintptr{a.world, a.self, a.nullComm, a.bytes, a.errorsReturn} {
		if name, known := names[handle]; known {
			fmt.Fprintf(&line, "%s ", name)
		} else {
			fmt.Fprintf(&line, "%#x ", handle)
		}
	}
	width := 8
	if a.narrowHandles {
		width = 4
	}
	fmt.Fprint(&line, a.threadMultiple, a.errTruncate, undefined, width, width, width, 8, 8)
	return line.String()
}
