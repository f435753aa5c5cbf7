package mpi

// abi has the constants of mpi.h that differ between the families of libraries.
// The fields of MPI_Status differ too, so only MPI's own functions read one.
type abi struct {
	name string
	// narrowHandles is set where a handle is a C int, not a pointer.
	narrowHandles bool
	// overruns is set where a long message is copied whole into a shorter buffer,
	// and the error reported afterwards. Open MPI 5.0 does that within a node.
	overruns bool
	// fortranToC names the function that converts a communicator, if one is needed.
	fortranToC string

	world, self, nullComm uintptr
	bytes                 uintptr // MPI_BYTE
	errorsReturn          uintptr
	threadMultiple        int32
	errTruncate           int32
}

// What is the same in all, or the most that any needs.
const (
	undefined      = -32766
	statusBytes    = 32
	maxErrorString = 512
)

var mpichABI = abi{
	name: "MPICH", narrowHandles: true,
	world: 0x44000000, self: 0x44000001, nullComm: 0x04000000,
	bytes: 0x4c00010d, errorsReturn: 0x54000001,
	threadMultiple: 3, errTruncate: 14,
}

var standardABI = abi{
	name: "the standard ABI", fortranToC: "MPI_Comm_fromint",
	world: 0x101, self: 0x102, nullComm: 0x100,
	bytes: 0x247, errorsReturn: 0x143,
	threadMultiple: 4096, errTruncate: 15,
}

// openMPIABI has the addresses of the library's own variables as handles.
func openMPIABI(address func(symbol string) uintptr) abi {
	return abi{
		name: "Open MPI", fortranToC: "MPI_Comm_f2c", overruns: true,
		world: address("ompi_mpi_comm_world"), self: address("ompi_mpi_comm_self"), nullComm: address("ompi_mpi_comm_null"),
		bytes: address("ompi_mpi_byte"), errorsReturn: address("ompi_mpi_errors_return"),
		threadMultiple: 3, errTruncate: 15,
	}
}

// narrow clears the bits that are no part of a handle.
func (a *abi) narrow(handle uintptr) uintptr {
	if a.narrowHandles {
		return uintptr(uint32(handle))
	}
	return handle
}

// detectABI tells which family the loaded library is of.
func detectABI() abi {
	// MPICH's own ABI has this function too, and answers -1.
	if version := symbol("MPI_Abi_get_version"); version != 0 {
		var major, minor int32
		if call(version, out(&major), out(&minor)) == 0 && major >= 1 {
			return standardABI
		}
	}
	if symbol("ompi_mpi_comm_world") != 0 {
		return openMPIABI(symbol)
	}
	return mpichABI
}
