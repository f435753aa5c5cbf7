/* The C side of `pasobench halo`: a halo exchange as it is written by hand.
 *
 * Usage: mpirun -n 2 halo_peer ROUNDS AXIS WIDTH EXTENT...
 *
 * Each rank has an interior of 2 or 3 EXTENTs of doubles, with WIDTH ghost cells
 * all around. The ranks form a ring along AXIS and exchange both faces across it.
 * Prints "SECONDS CHECK": the time of one exchange, and a sum over rank 0's array
 * that depends on where each value lies. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A 2-D array is a 3-D one whose first extent is 1. */
static long shape[3] = {1, 1, 1}, face[3] = {1, 1, 1};

/* A call of memcpy costs more than a short row does. */
static inline void copy_row(double *to, const double *from, long n) {
  if (n > 8)
    memcpy(to, from, n * sizeof(double));
  else if (n == 1)
    *to = *from;
  else
    for (long k = 0; k < n; k++) to[k] = from[k];
}

static void pack(double *buffer, const double *corner) {
  for (long i = 0; i < face[0]; i++)
    for (long j = 0; j < face[1]; j++, buffer += face[2])
      copy_row(buffer, corner + (i * shape[1] + j) * shape[2], face[2]);
}

static void unpack(double *corner, const double *buffer) {
  for (long i = 0; i < face[0]; i++)
    for (long j = 0; j < face[1]; j++, buffer += face[2])
      copy_row(corner + (i * shape[1] + j) * shape[2], buffer, face[2]);
}

static double *doubles(long n) {
  double *p = (double *)malloc(n * sizeof(double));
  if (!p) MPI_Abort(MPI_COMM_WORLD, 1);
  return p;
}

int main(int argc, char **argv) {
  int rank, axes = argc - 4;
  if (axes != 2 && axes != 3) {
    fputs("usage: halo_peer ROUNDS AXIS WIDTH EXTENT...\n", stderr);
    return 2;
  }
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  long rounds = atol(argv[1]), axis = atol(argv[2]) + 3 - axes, width = atol(argv[3]);
  long interior = 0, stride = 1;
  for (int a = 3 - axes; a < 3; a++) {
    face[a] = atol(argv[1 + a + axes]);
    shape[a] = face[a] + 2 * width;
    interior = interior * shape[a] + width;
    if (a > axis) stride *= shape[a];
  }
  long extent = face[axis], cells = shape[0] * shape[1] * shape[2];
  face[axis] = width;
  int count = (int)(face[0] * face[1] * face[2]);

  double *u = doubles(cells);
  for (long i = 0; i < cells; i++) u[i] = (double)((i + rank) % 1021);
  double *edge[2] = {u + interior, u + interior + (extent - width) * stride};
  double *ghost[2] = {u + interior - width * stride, u + interior + extent * stride};
  double *out[2] = {doubles(count), doubles(count)}, *in[2] = {doubles(count), doubles(count)};

  double start = 0;
  for (long round = -rounds / 10; round < rounds; round++) { /* negative rounds warm up */
    MPI_Request requests[4];
    MPI_Status statuses[4];
    if (round == 0) start = MPI_Wtime();
    for (int side = 0; side < 2; side++)
      MPI_Irecv(in[side], count, MPI_DOUBLE, 1 - rank, 1 - side, MPI_COMM_WORLD, &requests[side]);
    for (int side = 0; side < 2; side++) {
      pack(out[side], edge[side]);
      MPI_Isend(out[side], count, MPI_DOUBLE, 1 - rank, side, MPI_COMM_WORLD, &requests[2 + side]);
    }
    MPI_Waitall(4, requests, statuses);
    for (int side = 0; side < 2; side++) unpack(ghost[side], in[side]);
  }
  double seconds = (MPI_Wtime() - start) / rounds;

  long check = 0;
  for (long i = 0; i < cells; i++) check += (long)u[i] * (i % 509);
  if (rank == 0) printf("%.9g %ld\n", seconds, check);
  MPI_Finalize();
  return 0;
}
