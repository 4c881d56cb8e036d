// Prints what the driver says of each kernel in a cubin, to compare with `kinspect kernels` and `kinspect occupancy`.
// Build: nvcc driver.cpp -lcuda -o driver     Output: symbol, registers, stack, shared, then blocks for each block size
#include <cstdio>
#include <vector>
#include <cuda.h>

int main(int, char** arguments) {
    CUdevice device;
    CUcontext context;
    CUmodule module;
    unsigned count = 0;
    if (cuInit(0) || cuDeviceGet(&device, 0) || cuDevicePrimaryCtxRetain(&context, device) || cuCtxSetCurrent(context) ||
        cuModuleLoad(&module, arguments[1]) || cuModuleGetFunctionCount(&count, module))
        return 1;
    std::vector<CUfunction> functions(count);
    if (count && cuModuleEnumerateFunctions(functions.data(), count, module)) return 1;
    for (CUfunction function : functions) {
        const char* name;
        if (cuFuncLoad(function) || cuFuncGetName(&name, function)) return 1;
        std::printf("%s", name);
        int value;
        for (auto attribute : {CU_FUNC_ATTRIBUTE_NUM_REGS, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
                               CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES}) {
            cuFuncGetAttribute(&value, attribute, function);
            std::printf(" %d", value);
        }
        for (int block : {32, 96, 128, 256, 512, 1024}) {
            cuOccupancyMaxActiveBlocksPerMultiprocessor(&value, function, block, 0);
            std::printf(" %d:%d", block, value);
        }
        std::printf("\n");
    }
}
