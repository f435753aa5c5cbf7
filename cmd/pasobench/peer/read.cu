// The least that a kernel can do with every byte of an array. Its rate is the
// limit that pasobench holds the reductions to.

struct __attribute__((aligned(16))) Quad {
    unsigned a, b, c, d;
};

// Each thread reads four quads. The store keeps the loads alive, and does not happen if no cell is negative.
extern "C" __global__ void read_all(const Quad *quads, unsigned *sink) {
    quads += blockIdx.x * 4ull * blockDim.x + threadIdx.x;
    unsigned bits = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        Quad q = quads[i * blockDim.x];
        bits |= q.a | q.b | q.c | q.d;
    }
    if (bits >> 31) *sink = bits;
}
