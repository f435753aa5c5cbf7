/* Writes out.bp through the C interface, and fails if a call does. */
#include <adios2_c.h>
#include <stdlib.h>

static void check(adios2_error error) {
    if (error != adios2_error_none) {
        exit(1);
    }
}

int main(void) {
#if ADIOS2_USE_MPI
    MPI_Init(NULL, NULL);
    adios2_adios *adios = adios2_init_mpi(MPI_COMM_WORLD);
#else
    adios2_adios *adios = adios2_init_serial();
#endif
    const size_t count = 3;
    const double cells[] = {1, 2, 3};
    adios2_io *io = adios2_declare_io(adios, "out");
    adios2_variable *u =
        adios2_define_variable(io, "u", adios2_type_double, 1, NULL, NULL, &count, adios2_constant_dims_true);
    adios2_engine *writer = adios2_open(io, "out.bp", adios2_mode_write);
    check(adios2_put(writer, u, cells, adios2_mode_sync));
    check(adios2_close(writer));
    check(adios2_finalize(adios));
#if ADIOS2_USE_MPI
    MPI_Finalize();
#endif
    return 0;
}
