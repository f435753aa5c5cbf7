// For the two MPI libraries. The model itself never includes it, so that it serves every MPI.
#pragma once

#include <stdexcept>

#include "paso_mpi.h"
#include "types.h"

namespace paso::model {

// Returns the ranks of a duplicate of comm, and is collective. Programs give MPI_COMM_NULL on the
// ranks that take no part in their I/O, so it is not an error, and means this process alone.
static inline Ranks ranksOf(MPI_Comm comm) {
    if (comm == MPI_COMM_NULL) {
        return nullptr;
    }
    const auto release = [](paso_ranks *ranks) {
        paso_mpi_release(ranks);
        delete ranks;
    };
    std::shared_ptr<paso_ranks> ranks(new paso_ranks(), release);
    const char *problem = paso_mpi_ranks(comm, ranks.get());
    if (problem != nullptr) {
        throw std::invalid_argument(std::string("cannot use the communicator: ") + problem);
    }
    return ranks;
}

} // namespace paso::model
