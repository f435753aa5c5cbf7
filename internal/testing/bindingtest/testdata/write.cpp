// Writes out.bp through the C++ interface.
#include <adios2.h>

#include <vector>

#if defined(EXPECT_PASO_HEADERS) && defined(ADIOS2_HAVE_HDF5)
#error "these are not the headers of paso, which has no HDF5"
#endif

namespace {

void write(adios2::ADIOS adios) {
    adios2::IO io = adios.DeclareIO("out");
    const std::vector<double> cells = {1, 2, 3};
    auto u = io.DefineVariable<double>("u", {}, {}, {cells.size()});
    adios2::Engine writer = io.Open("out.bp", adios2::Mode::Write);
    writer.Put(u, cells.data());
    writer.Close();
}

} // namespace

int main() {
#if ADIOS2_USE_MPI
    MPI_Init(nullptr, nullptr);
    write(adios2::ADIOS(MPI_COMM_WORLD));
    MPI_Finalize();
#else
    write(adios2::ADIOS());
#endif
    // ADIOS2 has this function in its core library, so a program that calls it links that.
    return adios2::ToString(adios2::Mode::Write) == "Mode::Write" ? 0 : 1;
}
