"""The libraries that most builds use, told by their symbols' names. This serves where the library is not at hand."""

from functools import lru_cache
from typing import NamedTuple

from inspector.core.model.patterns import Lazy
from inspector.core.names.demangle import undecorated
from inspector.core.readers.logs.link_commands import library_stem


class Known(NamedTuple):
    title: str
    flag: str
    stems: Lazy[str]  # of its files
    families: Lazy[str]  # how its families begin
    is_routine: bool = False  # Compiler drivers link it unasked, so an object may count on it.
    is_framework: bool = False  # Its C++ interface changes with each release.


def _library(title: str, flag: str, families: str, stems: str = "", **traits: bool) -> Known:
    return Known(title, flag, Lazy(stems or rf"{flag[2:]}(?:64_\d+|_static|_\w+)?"), Lazy(families), **traits)


_CUDA_NOUNS = (
    "Array|Bind|Choose|Configure|Create|Ctx|D3D|Destroy|Dev|Driver|EGL|Event|Execution|External|Free|Func|GL|Get|Graph|Green"
    "|Host|Import|Init|Ipc|Kernel|Launch|Library|Link|Logs|Malloc|Mem|Mipmapped|Module|Multicast|Occupancy|Peek|Pointer"
    "|Profiler|Runtime|Set|Signal|Stream|Surf|TensorMap|Tex|Thread|Unbind|User|Wait"
)
CXX_RUNTIME = _library(
    "the C++ runtime", "-lstdc++",
    (r"std::|__gnu_cxx::|__cxxabiv1::|operator (?:new|delete)|__gxx_personality|__dynamic_cast$|__cxa_(?!atexit"
r"|finalize)"),
    r"stdc\+\+\w*|c\+\+\w*", is_routine=True,
)  # fmt: skip
CUDA_DRIVER = _library("the CUDA driver", "-lcuda", rf"cu(?:{_CUDA_NOUNS})", "cuda|nvcuda", is_routine=True)
KNOWN = (
    CXX_RUNTIME,
    CUDA_DRIVER,
    _library("the CUDA runtime", "-lcudart", rf"cuda(?:{_CUDA_NOUNS})|__cuda(?!RegisterLinkedBinary)", is_routine=True),
    _library("the CUDA device runtime", "-lcudadevrt", r"__fatbinwrap_\w+cuda_device_runtime", is_routine=True),
    _library("the HIP runtime", "-lamdhip64", rf"hip(?:{_CUDA_NOUNS}|Ext)|__hip(?!_fatbin|_gpubin)", is_routine=True),
    _library("GCC's OpenMP runtime", "-fopenmp", "GOMP_|omp_", r"g?omp\S*|iomp5\w*", is_routine=True),
    _library("LLVM's OpenMP runtime", "-fopenmp", "__kmpc_|__tgt_", r"omp\w*|iomp5\w*", is_routine=True),
    _library("NVML", "-lnvidia-ml", "nvml[A-Z]", "nvidia-ml|nvml"),
    _library("cuBLASLt", "-lcublasLt", "cublasLt"),
    _library("cuSPARSELt", "-lcusparseLt", "cusparseLt"),
    _library("cuBLAS", "-lcublas", "cublas[A-Z]"),
    _library("cuSPARSE", "-lcusparse", "cusparse[A-Z]"),
    _library("cuSOLVER", "-lcusolver", "cusolver[A-Z]"),
    _library("cuFFT", "-lcufft", "cufft[A-Z]"),
    _library("cuRAND", "-lcurand", "curand[A-Z]"),
    _library("cuDNN", "-lcudnn", "cudnn[A-Z]"),
    _library("cuFile", "-lcufile", "cuFile"),
    _library("CUPTI", "-lcupti", "cupti[A-Z]"),
    _library("NVRTC", "-lnvrtc", "nvrtc[A-Z]"),
    _library("nvJitLink", "-lnvJitLink", "(?:__)?nvJitLink"),
    _library("nvJPEG", "-lnvjpeg", "nvjpeg[A-Z]"),
    _library("NVTX", "-lnvToolsExt", "nvtx[A-Z]"),
    _library("NVSHMEM", "-lnvshmem_host", "nvshmem"),
    _library("NCCL", "-lnccl", "p?nccl[A-Z]", r"[nr]ccl\w*"),
    _library("hipBLAS", "-lhipblas", "hipblas[A-Z]"),
    _library("rocBLAS", "-lrocblas", "rocblas_"),
    _library("MPI", "-lmpi", "P?MPI_|ompi_"),
    _library("PyTorch", "-lc10_cuda -ltorch_cuda", r"(?:c10|at)::cuda::", r"(?:c10|torch)(?:_\w+)?", is_framework=True),
    _library(
        "PyTorch",
        "-ltorch_python",
        r"THP[A-Z]|pybind11::detail::type_caster::(?:load|cast)",
        r"(?:c10|torch)(?:_\w+)?",
        is_framework=True,
    ),
    _library(
        "PyTorch",
        "-lc10 -ltorch_cpu",
        r"(?:c10d?|at|torch|caffe2)::|(?:aoti_)?torch_",
        r"(?:c10|torch)(?:_\w+)?|shm",
        is_framework=True,
    ),
    _library("TensorFlow", "-ltensorflow_framework", r"(?:tensorflow|tsl)::", r"tensorflow\w*", is_framework=True),
    _library("Python", "-lpython3", "_?Py[A-Z_]", r"python[\d.]+\w*", is_routine=True),
    _library("the thread library", "-pthread", "pthread_|sem_(?:init|wait|post)", "pthread"),
    _library("the loader's library", "-ldl", "dl(?:open|close|sym|error|addr)$"),
    _library(
        "the maths library",
        "-lm",
        r"(?:a?(?:sin|cos|tan)h?|atan2|exp2?|log(?:2|10|1p)?|pow|sqrt|cbrt|fmod|floor|ceil|l?round|erfc?)[fl]?$",
        "m",
    ),
    _library("the atomics library", "-latomic", r"__atomic_\w+"),
    _library("the sanitizer's runtime", "-fsanitize=address", "__asan_", r"asan|clang_rt\S*", is_routine=True),
    _library("the sanitizer's runtime", "-fsanitize=undefined", "__ubsan_", r"ubsan|clang_rt\S*", is_routine=True),
    _library("the coverage runtime", "--coverage", "__gcov_|llvm_gcda_", "gcov", is_routine=True),
)


@lru_cache(maxsize=1 << 16)
def of_family(family: str, platform: str) -> Known | None:
    bare = undecorated(family).removeprefix("__imp_")
    if platform == "macho" and "::" not in bare:  # It writes an underscore before each C name.
        bare = bare.removeprefix("_")
    return next((known for known in KNOWN if known.families.match(bare)), None)


def of_file(name: str) -> list[Known]:
    stem = library_stem(name)
    return [known for known in KNOWN if known.stems.fullmatch(stem)]


def may_supply(file: str, owner: Known | None, is_mangled: bool) -> bool:
    """Whether a library that is absent, or one that it loads in turn, may define a symbol of this owner."""
    libraries = of_file(file)
    if not libraries or owner in libraries:
        return True
    if any(library.is_framework for library in libraries):
        # A framework loads many other libraries, and exports the C functions of those that it has built in.
        return not owner.is_framework if owner else not is_mangled
    if owner is None or owner.is_framework or owner.is_routine:
        return False
    return not any(library.is_routine for library in libraries)  # cuSOLVER loads cuBLAS, which loads cuBLASLt.
