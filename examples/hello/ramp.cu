extern "C" __global__ void ramp(float *floats, int length, int first) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < length) floats[i] = first + i;
}
