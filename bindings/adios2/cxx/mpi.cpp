// The calls that take a communicator.
#include "handles.h"
#include "model/mpi_ranks.h"

namespace adios2 {

ADIOS::ADIOS(MPI_Comm comm) : ADIOS("", comm, "C++") {}

ADIOS::ADIOS(const std::string &configFile, MPI_Comm comm) : ADIOS(configFile, comm, "C++") {}

ADIOS::ADIOS(const std::string &configFile, MPI_Comm comm, const std::string &hostLanguage)
    : m_ADIOS(detail::newAdios(configFile, model::ranksOf(comm), hostLanguage)) {}

Engine IO::Open(const std::string &name, Mode mode, MPI_Comm comm) {
    return Handles::engine(Handles::object(*this, "IO::Open").open(name, mode, model::ranksOf(comm)));
}

fstream::fstream(const std::string &name, openmode mode, MPI_Comm comm, std::string engineType) {
    open(name, mode, comm, engineType);
}

fstream::fstream(const std::string &name, openmode mode, MPI_Comm comm, const std::string &configFile, std::string io) {
    open(name, mode, comm, configFile, io);
}

void fstream::open(const std::string &name, openmode mode, MPI_Comm comm, std::string engineType) {
    CheckOpen(name);
    m_Stream = detail::newStream(name, ToMode(mode), model::ranksOf(comm), {engineType, "", ""});
}

void fstream::open(const std::string &name, openmode mode, MPI_Comm comm, std::string configFile, std::string io) {
    CheckOpen(name);
    m_Stream = detail::newStream(name, ToMode(mode), model::ranksOf(comm), {"", configFile, io});
}

} // namespace adios2
