// exchange BYTES ROUNDS: the plain C twin of BenchmarkExchange. Prints the
// nanoseconds of a round in the fastest of 300 batches.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    int bytes = atoi(argv[1]), rounds = atoi(argv[2]), rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    char *out = malloc(bytes), *in = malloc(bytes);
    memset(out, 1, bytes);
    double best = 1e9;
    for (int batch = 0; batch < 300; batch++) {
        double start = MPI_Wtime();
        for (int i = 0; i < rounds; i++) {
            MPI_Request requests[2];
            MPI_Status statuses[2];
            MPI_Irecv(in, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
            MPI_Isend(out, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
            MPI_Waitall(2, requests, statuses);
        }
        double took = MPI_Wtime() - start;
        best = took < best ? took : best;
    }
    if (rank == 0)
        printf("%.0f\n", best * 1e9 / rounds);
    return MPI_Finalize();
}
