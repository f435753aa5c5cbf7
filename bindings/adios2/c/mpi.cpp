// The functions that take a communicator. They are a library of their own, since its type differs between MPIs.

#include "enums.h"
#include "model/mpi_ranks.h"
#include "start.h"

using namespace capi;

adios2_adios *adios2_init_mpi(MPI_Comm comm) {
    return pointerFrom(__func__, [&] { return start("", model::ranksOf(comm), "C"); });
}

adios2_adios *adios2_init_config_mpi(const char *config_file, MPI_Comm comm) {
    return pointerFrom(__func__, [&] { return start(config_file, model::ranksOf(comm), "C"); });
}

// ADIOS2's Fortran library starts here.
extern "C" adios2_adios *adios2_init_config_glue_mpi(const char *config_file, MPI_Comm comm,
                                                     const char *host_language) {
    return pointerFrom("adios2_init", [&] { return start(config_file, model::ranksOf(comm), host_language); });
}

adios2_engine *adios2_open_new_comm(adios2_io *io, const char *name, adios2_mode mode, MPI_Comm comm) {
    return pointerFrom(__func__, [&] {
        const model::Ranks ranks = model::ranksOf(comm);
        return model::handleOf<adios2_engine>(&objectOf(io).open(required(name, "name"), toModel(mode), ranks));
    });
}
