// A fused multiply-add rounds once, and the serial run twice. nvcc is given -fmad=false.
#ifdef __clang__
#pragma clang fp contract(off)
#endif

// sweep is tile.sweep, for the box that starts at cell first. A thread walks down
// a band of one column, and keeps the cells above and below it in registers.
extern "C" __global__ void sweep(double *__restrict__ next, const double *__restrict__ u,
                                 int row, int first, int rows, int columns, double weight) {
	int band = (rows + gridDim.y - 1) / gridDim.y;
	int x = blockIdx.x * blockDim.x + threadIdx.x, top = blockIdx.y * band;
	if (x >= columns || top >= rows) return;
	int i = first + top * row + x;
	double up2 = u[i - 2 * row], up = u[i - row], here = u[i], down = u[i + row];
#pragma unroll 4
	for (int left = min(band, rows - top); left > 0; left--, i += row) {
		double down2 = u[i + 2 * row];
		double near = u[i - 1] + u[i + 1] + up + down;
		double far = u[i - 2] + u[i + 2] + up2 + down2;
		next[i] = here + weight * (16 * near - far - 60 * here);
		up2 = up, up = here, here = down, down = down2;
	}
}
