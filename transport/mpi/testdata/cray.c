/* A stand-in for Cray's MPICH, over the real MPICH that it is linked to. With -DTRANSPORT, for its GPU transport. */
#ifdef TRANSPORT
int gpu_transport;
#else
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* It is bound when this library is loaded, so the transport must come first. */
extern int gpu_transport __attribute__((weak));

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    const char *enabled = getenv("MPICH_GPU_SUPPORT_ENABLED");
    if (enabled && atoi(enabled) && !&gpu_transport) {
        abort();
    }
    fprintf(stderr, "the stand-in starts %s its transport\n", &gpu_transport ? "with" : "without");
    return PMPI_Init_thread(argc, argv, required, provided);
}
#endif
