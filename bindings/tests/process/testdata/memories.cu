// Put and Get with each kind of CUDA memory, on a real card.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <adios2.h>
#include <cuda.h>
#include <cuda_runtime.h>

#define CHECK(condition)                                                                                               \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            std::fprintf(stderr, "line %d, %s: not true: %s\n", __LINE__, scenario, #condition);                       \
            std::exit(1);                                                                                              \
        }                                                                                                              \
    } while (0)

namespace {

const char *scenario = "start";
constexpr size_t rows = 300;
constexpr size_t columns = 500;
constexpr size_t cells = rows * columns;
constexpr size_t bytes = cells * sizeof(double);

// It dawdles, so that a Put which did not wait for it would find the cells as they were.
__global__ void count(double *array, double first) {
    for (long long start = clock64(); clock64() - start < 100000000;) {
    }
    for (size_t i = threadIdx.x; i < cells; i += blockDim.x) {
        array[i] = first + i;
    }
}

std::vector<double> download(const double *array) {
    std::vector<double> copy(cells);
    CHECK(cudaMemcpy(copy.data(), array, bytes, cudaMemcpyDefault) == cudaSuccess);
    return copy;
}

CUcontext currentContext() {
    CUcontext context = nullptr;
    cuCtxGetCurrent(&context);
    return context;
}

// The array is row-major, and one on a GPU would be taken for column-major.
void describeMemory(adios2::Variable<double> variable, adios2::MemorySpace space) {
    variable.SetArrayLayout(adios2::ArrayOrdering::RowMajor);
    variable.SetMemorySpace(space);
}

void write(adios2::IO io, double *array, adios2::MemorySpace space) {
    adios2::Engine writer = io.Open("memories.bp", adios2::Mode::Write);
    auto whole = io.DefineVariable<double>("whole", {rows, columns}, {0, 0}, {rows, columns});
    auto inner = io.DefineVariable<double>("inner", {rows - 2, columns - 2}, {0, 0}, {rows - 2, columns - 2});
    auto value = io.DefineVariable<double>("value");
    inner.SetMemorySelection({{1, 1}, {rows, columns}});
    for (auto variable : {whole, inner, value}) {
        describeMemory(variable, space);
    }
    for (adios2::Mode mode : {adios2::Mode::Sync, adios2::Mode::Deferred}) {
        writer.BeginStep();
        count<<<1, 256>>>(array, 1000.0 * (writer.CurrentStep() + 1));
        if (space == adios2::MemorySpace::Host) {
            cudaDeviceSynchronize();
        }
        writer.Put(whole, array, mode);
        writer.Put(inner, array, mode);
        writer.Put(value, array + 7, mode);
        writer.EndStep();
    }
    writer.Close();
}

void read(adios2::IO io, double *array, adios2::MemorySpace space) {
    adios2::Engine reader = io.Open("memories.bp", adios2::Mode::Read);
    for (adios2::Mode mode : {adios2::Mode::Deferred, adios2::Mode::Sync}) {
        CHECK(reader.BeginStep() == adios2::StepStatus::OK);
        double first = 1000.0 * (reader.CurrentStep() + 1);
        auto whole = io.InquireVariable<double>("whole");
        auto inner = io.InquireVariable<double>("inner");
        auto value = io.InquireVariable<double>("value");
        CHECK(whole.Min() == first && whole.Max() == first + cells - 1);
        CHECK(inner.Min() == first + columns + 1);
        auto get = [&](adios2::Variable<double> variable) {
            CHECK(cudaMemset(array, 0, bytes) == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess);
            describeMemory(variable, space);
            reader.Get(variable, array, mode);
            reader.PerformGets();
            return download(array);
        };

        whole.SetSelection({{10, 20}, {30, 40}});
        std::vector<double> got = get(whole);
        for (size_t i = 0; i < cells; i++) {
            CHECK(got[i] == (i < 30 * 40 ? first + (10 + i / 40) * columns + 20 + i % 40 : 0));
        }

        inner.SetMemorySelection({{1, 1}, {rows, columns}});
        got = get(inner);
        for (size_t i = 0; i < cells; i++) {
            bool isGhost = i / columns % (rows - 1) == 0 || i % columns % (columns - 1) == 0;
            CHECK(got[i] == (isGhost ? 0 : first + i));
        }

        CHECK(get(value)[0] == first + 7);
        reader.EndStep();
    }
    reader.Close();
}

void roundTrip(const char *name, double *array, adios2::MemorySpace space) {
    scenario = name;
    CUcontext context = currentContext();
    adios2::ADIOS adios;
    write(adios.DeclareIO("write"), array, space);
    read(adios.DeclareIO("read"), array, space);
    CHECK(currentContext() == context);
    CHECK(cudaGetLastError() == cudaSuccess);
    std::printf("%s: ok\n", name);
}

void hostMemoryLeavesCudaUnstarted() {
    adios2::ADIOS adios;
    adios2::IO io = adios.DeclareIO("host");
    adios2::Engine writer = io.Open("host.bp", adios2::Mode::Write);
    std::vector<double> array(cells);
    writer.Put(io.DefineVariable<double>("x", {cells}, {0}, {cells}), array.data());
    writer.Close();
    int devices = 0;
    CHECK(cuDeviceGetCount(&devices) == CUDA_ERROR_NOT_INITIALIZED);
}

} // namespace

int main() {
    using adios2::MemorySpace;
    hostMemoryLeavesCudaUnstarted();

    double *array = nullptr;
    CHECK(cudaMalloc(&array, bytes) == cudaSuccess);
    roundTrip("device memory, detected", array, MemorySpace::Detect);
    roundTrip("device memory, declared", array, MemorySpace::GPU);

    CHECK(cudaMallocAsync(&array, bytes, nullptr) == cudaSuccess);
    roundTrip("memory of a pool", array, MemorySpace::Detect);

    CHECK(cudaMallocManaged(&array, bytes) == cudaSuccess);
    roundTrip("managed memory, detected", array, MemorySpace::Detect);
    roundTrip("managed memory, as the host's", array, MemorySpace::Host);

    CHECK(cudaMallocHost(&array, bytes) == cudaSuccess);
    roundTrip("pinned memory, as the device's", array, MemorySpace::GPU);

    CUcontext own;
#if CUDA_VERSION >= 13000
    CHECK(cuCtxCreate(&own, nullptr, 0, 0) == CUDA_SUCCESS);
#else
    CHECK(cuCtxCreate(&own, 0, 0) == CUDA_SUCCESS);
#endif
    CHECK(cudaMalloc(&array, bytes) == cudaSuccess);
    roundTrip("memory of the program's own context", array, MemorySpace::Detect);
}
