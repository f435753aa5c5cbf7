// A block fills one row of a box that lies inside a layer of ghosts. first is the
// value of the box's first cell.
template <typename T> __device__ void fill(T *u, int columns, int first) {
	long long i = blockIdx.y, j = blockIdx.x;
	T *row = u + ((i + 1) * (gridDim.x + 2) + j + 1) * (columns + 2) + 1;
	for (int k = threadIdx.x; k < columns; k += blockDim.x) row[k] = first + 100 * i + 10 * j + k;
}

#define FILL(name, T) \
	extern "C" __global__ void fill_##name(T *u, int columns, int first) { fill(u, columns, first); }

FILL(float64, double)
FILL(float32, float)
FILL(uint64, unsigned long long)
FILL(int32, int)
FILL(uint32, unsigned)
