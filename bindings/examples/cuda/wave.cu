// Writes ten steps of a travelling wave from a GPU's memory, and reads them back into it.
//
// Put and Get take device pointers as they take any other. They wait for the kernels before them.
#include <cstdint>
#include <iostream>
#include <stdexcept>

#include <adios2.h>
#include <cuda_runtime.h>

namespace {

constexpr size_t points = 6000;
constexpr uint64_t steps = 10;
constexpr unsigned threads = 256;
constexpr unsigned blocks = (points + threads - 1) / threads;

// All of it is on the device.
struct State {
    float height[points];
    uint64_t step;
    unsigned mistakes;
};

__device__ float heightAt(size_t point, uint64_t step) {
    return sinf(0.01f * point - 0.5f * step);
}

__global__ void advance(State *state, uint64_t step) {
    size_t point = blockIdx.x * blockDim.x + threadIdx.x;
    if (point < points) {
        state->height[point] = heightAt(point, step);
    }
    if (point == 0) {
        state->step = step;
    }
}

__global__ void compare(State *state, uint64_t step) {
    size_t point = blockIdx.x * blockDim.x + threadIdx.x;
    if (point < points && (state->height[point] != heightAt(point, step) || state->step != step)) {
        atomicAdd(&state->mistakes, 1);
    }
}

void check(cudaError_t status) {
    if (status != cudaSuccess) {
        throw std::runtime_error(cudaGetErrorString(status));
    }
}

void write(adios2::IO io, State *state) {
    auto height = io.DefineVariable<float>("height", {points}, {0}, {points});
    auto counter = io.DefineVariable<uint64_t>("step");
    adios2::Engine writer = io.Open("wave.bp", adios2::Mode::Write);
    for (uint64_t step = 0; step < steps; step++) {
        advance<<<blocks, threads>>>(state, step);
        check(cudaGetLastError());
        writer.BeginStep();
        writer.Put(height, state->height);
        writer.Put(counter, &state->step);
        writer.EndStep();
    }
    writer.Close();
}

// Returns how many steps there were.
uint64_t readAndCompare(adios2::IO io, State *state) {
    adios2::Engine reader = io.Open("wave.bp", adios2::Mode::Read);
    uint64_t step = 0;
    for (; reader.BeginStep() == adios2::StepStatus::OK; step++) {
        reader.Get(io.InquireVariable<float>("height"), state->height);
        reader.Get(io.InquireVariable<uint64_t>("step"), &state->step);
        reader.EndStep();
        compare<<<blocks, threads>>>(state, step);
        check(cudaGetLastError());
    }
    reader.Close();
    return step;
}

} // namespace

int main() {
    try {
        State *state = nullptr;
        check(cudaMalloc(&state, sizeof(State)));
        check(cudaMemset(state, 0, sizeof(State)));

        adios2::ADIOS adios;
        write(adios.DeclareIO("output"), state);
        uint64_t stepsRead = readAndCompare(adios.DeclareIO("input"), state);

        unsigned mistakes = 0;
        check(cudaMemcpy(&mistakes, &state->mistakes, sizeof mistakes, cudaMemcpyDeviceToHost));
        check(cudaFree(state));
        std::cout << "read " << stepsRead << " steps of " << points << " floats, " << mistakes << " of them wrong\n";
        return stepsRead == steps && mistakes == 0 ? 0 : 1;
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
