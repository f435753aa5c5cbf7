// Device arrays have the order of axes that a GPU build of ADIOS2 gives them. The device is the stand-in in driver.c.
#include <adios2.h>
#include <adios2_c.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

#define CHECK(condition)                                                                                               \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            std::fprintf(stderr, "line %d: not true: %s\n", __LINE__, #condition);                                     \
            std::exit(1);                                                                                              \
        }                                                                                                              \
    } while (0)

extern "C" {
void *standin_allocate();
void *standin_bytes();
void *standin_managed();
}

namespace {

using adios2::ArrayOrdering;
using adios2::Dims;
using adios2::MemorySpace;
using adios2::Mode;
using Cells = std::vector<double>;

double *const onDevice = static_cast<double *>(standin_allocate());
double *const deviceCells = static_cast<double *>(standin_bytes());
double *const managed = static_cast<double *>(standin_managed());

// The stand-in has no kernels to take statistics with.
adios2::IO declare(adios2::ADIOS &adios, const std::string &name, ArrayOrdering order = ArrayOrdering::Auto) {
    adios2::IO io = adios.DeclareIO(name, order);
    io.SetParameter("StatsLevel", "0");
    return io;
}

void writeFromCxx() {
    adios2::ADIOS adios;
    adios2::IO io = declare(adios, "out");
    const auto define = [&](const char *name) { return io.DefineVariable<double>(name, {2, 3}, {0, 0}, {2, 3}); };
    auto detected = define("detected");
    auto declared = define("declared");
    auto rowMajor = define("row-major");
    auto inManaged = define("managed");
    auto hostFirst = define("host first");
    auto row = io.DefineVariable<double>("row", {6}, {0}, {6});
    declared.SetMemorySpace(MemorySpace::GPU);
    rowMajor.SetArrayLayout(ArrayOrdering::RowMajor);

    adios2::Engine writer = io.Open("cxx.bp", Mode::Write);
    for (int step = 0; step < 2; step++) {
        writer.BeginStep();
        detected.SetSelection({{0, 0}, {2, 1}});
        writer.Put(detected, onDevice);
        detected.SetSelection({{0, 1}, {2, 2}});
        writer.Put(detected, onDevice + 2);
        writer.Put(declared, onDevice);
        writer.Put(rowMajor, onDevice);
        writer.Put(inManaged, managed);
        writer.Put(hostFirst, step == 0 ? deviceCells : onDevice);
        writer.Put(row, onDevice);
        writer.EndStep();
    }
    writer.Close();
    CHECK(detected.GetMemorySpace() == MemorySpace::GPU && detected.GetArrayLayout() == ArrayOrdering::ColumnMajor);
    CHECK(row.GetMemorySpace() == MemorySpace::GPU && row.GetArrayLayout() == ArrayOrdering::ColumnMajor);
    CHECK(inManaged.GetMemorySpace() == MemorySpace::Host && inManaged.GetArrayLayout() == ArrayOrdering::RowMajor);
}

// ADIOS2's Fortran library calls the same functions, on an IO that is column-major.
void writeFromC(const char *path, adios2_arrayordering order) {
    const size_t shape[] = {2, 3};
    const size_t start[] = {0, 0};
    adios2_adios *adios = adios2_init_serial();
    adios2_io *io = adios2_declare_io_order(adios, "out", order);
    CHECK(adios2_set_parameter(io, "StatsLevel", "0") == adios2_error_none);
    adios2_variable *variable =
        adios2_define_variable(io, "detected", adios2_type_double, 2, shape, start, shape, adios2_constant_dims_true);
    adios2_engine *writer = adios2_open(io, path, adios2_mode_write);
    CHECK(adios2_put(writer, variable, onDevice, adios2_mode_sync) == adios2_error_none);
    CHECK(adios2_close(writer) == adios2_error_none && adios2_finalize(adios) == adios2_error_none);
}

// A row-major reader on the host finds the cells in the order of the memory that they came from.
void expectOnHost(const char *path, const char *name, const Dims &shape) {
    adios2::ADIOS adios;
    adios2::IO io = declare(adios, "in");
    adios2::Engine reader = io.Open(path, Mode::Read);
    while (reader.BeginStep() == adios2::StepStatus::OK) {
        auto variable = io.InquireVariable<double>(name);
        Cells cells;
        reader.Get(variable, cells, Mode::Sync);
        CHECK(variable.Shape() == shape && cells == Cells({0, 1, 2, 3, 4, 5}));
        reader.EndStep();
    }
    reader.Close();
}

void readToDevice() {
    adios2::ADIOS adios;
    adios2::IO io = declare(adios, "in");
    adios2::Engine reader = io.Open("cxx.bp", Mode::Read);
    const auto get = [&](adios2::Variable<double> variable, const Dims &start, const Dims &count) {
        variable.SetSelection({start, count});
        reader.Get(variable, onDevice, Mode::Sync);
        return Cells(deviceCells, deviceCells + count[0] * count[1]);
    };
    // Each step has new variables.
    while (reader.BeginStep() == adios2::StepStatus::OK) {
        auto declared = io.InquireVariable<double>("declared");
        CHECK(declared.GetArrayLayout() == ArrayOrdering::Auto);
        declared.SetMemorySpace(MemorySpace::GPU);
        CHECK(declared.Shape(MemorySpace::GPU) == Dims({2, 3}));
        CHECK(get(declared, {0, 1}, {2, 1}) == Cells({2, 3}));

        // The Get that detects the device still has its selection in the stored order.
        auto detected = io.InquireVariable<double>("detected");
        CHECK(get(detected, {2, 0}, {1, 2}) == Cells({4, 5}));
        CHECK(get(detected, {0, 1}, {2, 1}) == Cells({2, 3}));
        reader.EndStep();
    }
    reader.Close();
}

} // namespace

int main() {
    std::iota(deviceCells, deviceCells + 6, 0);
    std::iota(managed, managed + 6, 0);
    writeFromCxx();
    writeFromC("c.bp", adios2_arrayordering_rowmajor);
    writeFromC("fortran.bp", adios2_arrayordering_columnmajor);

    for (const char *name : {"detected", "declared"}) {
        expectOnHost("cxx.bp", name, {3, 2});
    }
    for (const char *name : {"row-major", "managed", "host first"}) {
        expectOnHost("cxx.bp", name, {2, 3});
    }
    expectOnHost("c.bp", "detected", {3, 2});
    expectOnHost("fortran.bp", "detected", {3, 2});
    readToDevice();
}
