"""What a runtime provides, whether or not its libraries are on this machine."""

import re
from contextlib import suppress

from inspector.core.model.errors import InputError
from inspector.core.names.demangle import demangle, is_tame, undecorated
from inspector.core.names.structure import family

# The linker itself, interpreters that load extensions, GPU runtimes, and what compilers link in unasked.
_ALWAYS = re.compile(
    r"_?(?:_?Py[A-Z_]|Perl(?:IO)?_|perl_|PL_|napi_|node_api_|ps_(?:p[a-z]|l[gs]et|get)|cu[A-Z]|cuda[A-Z]|hip[A-Z]|nvml[A-Z]"
    r"|__cuda(?!RegisterLinkedBinary)|__hip|__fatbinwrap_|__(?:[amt]|ub|hwa)san_|__sanitizer_|__gcov_|__llvm_|GOMP_"
    r"|omp_|__kmpc_|__(?:start|stop)_|__\w+_array_(?:start|end)$|__rela_iplt_|__[a-z]+[sdtxhb][ifc][234]?$|__cpu_"
    r"|__aarch64_|__stack_chk_|__ImageBase$|(?:__dso_handle|_GLOBAL_OFFSET_TABLE_|_DYNAMIC|_TLS_MODULE_BASE_|\.TOC\.|atexit"
    r"|at_quick_exit|pthread_atfork|_?e(?:nd|text|data)|__bss_start|__ehdr_start|__executable_start|main|_init|_fini|_start"
    r"|dyld_stub_binder)$)"
)
_DEVICE = re.compile(
    r"(?:malloc|free|vprintf|__assertfail|__profile)$|__cuda|cuda[A-Z]|cnp[A-Z]|__nv_(?!static_)|__UFT|__UDT|cudaCDP"
    r"|shmem_reloc_"  # cuBLAS's hand-assembled kernels ship with these undefined
)
# The C++ standard library's own names, in Itanium's and Microsoft's mangling.
_STANDARD = re.compile(
    r"_?_Z(?:T[VISTC]|T[hv]\w*?_(?=N))?(?:N[KRO]*)?(?:S[tabsiod]|10__cxxabiv1|9__gnu_cxx)|_?_Z(?:n[wa]|d[la])|_?_ZT[IS]P?K?[a-z]$"
    r"|\?\?(?:[23]|_[UV]|_7type_info)@|_?__(?:cxa|gxx)_|_?_Unwind_"
)
_GPU_RUNTIME_LIBRARY = re.compile(r"(?:lib)?(?:cuda|nvcuda|cudart|nvidia-ml|amdhip64)(?:\d\d)?(?![a-z])", re.I)
_SYSTEM_LIBRARY = re.compile(
    r"/usr/lib/|/System/|api-ms-|ext-ms-|(?:kernel32|kernelbase|ntdll|user32|gdi32|advapi32|shell32|shlwapi|ole32|oleaut32"
    r"|ws2_32|bcrypt|crypt32|version|dbghelp|psapi|ucrtbased?|msvc[pr]\w*|vcruntime\w*|vcomp\w*|concrt\w*|python\d+t?)\.dll$",
    re.IGNORECASE,
)
# What a compiler driver adds to the link of ELF objects.
IMPLICIT_LIBRARIES = (
    "libc.so.6", "libstdc++.so.6", "libm.so.6", "libgcc_s.so.1", "libpthread.so.0", "libdl.so.2", "librt.so.1",
)  # fmt: skip


def provides(symbol: str, platform: str) -> bool:
    return bool((_DEVICE if platform == "cuda" else _ALWAYS).match(undecorated(symbol)))


def is_standard(symbol: str) -> bool:
    """Whether a name belongs to the C++ standard library, for when that cannot be looked at."""
    bare = undecorated(symbol)
    if _STANDARD.match(bare):
        return True
    with suppress(InputError):
        return bare.startswith("?") and is_tame(bare) and family(demangle(bare)).startswith("std::")
    return False


def is_runtime_library(name: str) -> bool:
    """Whether a dependency that is not on this machine can be taken on trust."""
    return bool(_GPU_RUNTIME_LIBRARY.match(name.rpartition("/")[2]) or _SYSTEM_LIBRARY.match(name))
