// Prints how many blocks of 128 threads one multiprocessor holds at once, for each size of cluster.
#include <cstdio>

__device__ int resident[256], most;

__global__ void wait_a_while() {
    if (threadIdx.x == 0) {
        unsigned id;
        asm("mov.u32 %0, %%smid;" : "=r"(id));
        atomicMax(&most, atomicAdd(&resident[id], 1) + 1);
        for (long long start = clock64(); clock64() - start < 2000000;) {}
        atomicSub(&resident[id], 1);
    }
    __syncthreads();
}

int main() {
    for (unsigned size : {0, 1, 2, 4, 8}) {
        cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
        cluster.val.clusterDim = {size, 1, 1};
        cudaLaunchConfig_t launch = {dim3(8192), dim3(128), 0, nullptr, &cluster, size > 0};
        int found = 0;
        cudaMemcpyToSymbol(most, &found, sizeof found);
        cudaLaunchKernelEx(&launch, wait_a_while);
        cudaMemcpyFromSymbol(&found, most, sizeof found);
        std::printf("clusters of %u: %d blocks (%s)\n", size, found, cudaGetErrorName(cudaGetLastError()));
    }
}
