package mpi

import (
	"os"
	"strings"

	"github.com/paso/paso/internal/machine/device"
	"github.com/paso/paso/memspace"
	"github.com/paso/paso/transport"
)

// directVariable, if 0, keeps device memory from MPI. A library answers for how it
// was built, and the network layer under it may have been built otherwise.
const directVariable = "PASO_MPI_DIRECT"

// deviceQueries has the ways to ask about each kind of device.
var deviceQueries = map[string]struct {
	functions []string // int f(void)
	gpuType   int      // MPIX_GPU_SUPPORT_* in MPICH's mpi.h
}{
	"cuda": {[]string{"MPIX_Query_cuda_support"}, 0},
	"hip":  {[]string{"MPIX_Query_rocm_support", "MPIX_Query_hip_support"}, 2}, // Open MPI's, MPICH's
}

// Reaches reports whether the library says that it takes a space's addresses.
func (c *comm) Reaches(space memspace.Space) bool {
	kind, _, _ := strings.Cut(space.String(), ":")
	queries, known := deviceQueries[kind]
	if !known || os.Getenv(directVariable) == "0" || c.lib.finalized.Load() {
		return false
	}
	for _, name := range queries.functions {
		if query := symbol(name); query != 0 {
			return call(query) == 1
		}
	}
	query := symbol("MPIX_GPU_query_support")
	return query != 0 && callForInt(query, in(queries.gpuType)) == 1
}

// SendDevice is Send from a space that c reaches.
func (c *comm) SendDevice(to, tag int, data device.Memory) transport.Request {
	return c.start(sending, to, tag, data)
}

// ReceiveDevice is Receive into a space that c reaches.
func (c *comm) ReceiveDevice(from, tag int, into device.Memory) transport.Request {
	return c.start(receiving, from, tag, into)
}
