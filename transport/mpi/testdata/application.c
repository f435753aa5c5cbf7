// The part of an application that starts MPI itself and has a communicator.
#include <mpi.h>
#include <stdint.h>

static MPI_Comm reversed;

void start(int multiple) {
    int provided, rank;
    MPI_Init_thread(0, 0, multiple ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0, -rank, &reversed);
}

uintptr_t c_handle(void) { return (uintptr_t)reversed; }
uintptr_t null_handle(void) { return (uintptr_t)MPI_COMM_NULL; }

#ifdef MPI_ABI
int fortran_handle(void) { return MPI_Comm_toint(reversed); }
#else
int fortran_handle(void) { return MPI_Comm_c2f(reversed); }
#endif

// Returns 0 if MPI and the communicator were still fit for use.
int finish(void) { return MPI_Barrier(reversed) | MPI_Comm_free(&reversed) | MPI_Finalize(); }
