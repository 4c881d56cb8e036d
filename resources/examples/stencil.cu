// A family of stencil kernels. Wide stencils over wide types run out of registers and spill.
namespace wave {

template <typename T, int Radius>
__global__ void __launch_bounds__(1024, BLOCKS) smooth(T* field, const T* weights, int steps) {
    T window[2 * Radius + 1];
#pragma unroll
    for (int i = 0; i <= 2 * Radius; ++i) window[i] = field[threadIdx.x + i];
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
#pragma unroll
        for (int i = 1; i < 2 * Radius; ++i) window[i] += weights[step] * (window[i - 1] + window[i + 1]);
    }
    field[threadIdx.x] = window[Radius];
}

template <typename T, int Terms>
__global__ void __launch_bounds__(1024, BLOCKS) moments(T* sums, const T* field, int count) {
    T total[Terms] = {};
#pragma unroll 1
    for (int at = threadIdx.x; at < count; at += 1024) {
        T power = 1;
#pragma unroll
        for (int i = 0; i < Terms; ++i) total[i] += power *= field[at];
    }
#pragma unroll
    for (int i = 0; i < Terms; ++i) sums[i * 1024 + threadIdx.x] = total[i];
}

template <typename T>
__global__ void transpose(T* out, const T* in) {
    __shared__ T tile[32][33];
    tile[threadIdx.y][threadIdx.x] = in[threadIdx.y * 32 + threadIdx.x];
    __syncthreads();
    out[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

#define INSTANTIATE(T)                                              \
    template __global__ void smooth<T, 2>(T*, const T*, int);       \
    template __global__ void smooth<T, 8>(T*, const T*, int);       \
    template __global__ void smooth<T, 16>(T*, const T*, int);      \
    template __global__ void moments<T, 4>(T*, const T*, int);      \
    template __global__ void moments<T, 16>(T*, const T*, int);     \
    template __global__ void transpose<T>(T*, const T*);
INSTANTIATE(float)
INSTANTIATE(double)

}  // namespace wave
