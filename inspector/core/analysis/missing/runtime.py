"""What the linker, an interpreter or the operating system provides, with no library that could be looked at."""

from contextlib import suppress

from inspector.core.model.errors import InputError
from inspector.core.model.patterns import Lazy
from inspector.core.model.records import SymbolTable
from inspector.core.names.demangle import demangle, is_tame, undecorated
from inspector.core.names.structure import family

# What a program that loads a library gives it: interpreters, debuggers, and the sanitizers that clang links into it.
_FROM_HOST_PROGRAM = Lazy(
    r"_?(?:_?Py[A-Z_]|Perl(?:IO)?_|perl_|PL_|napi_|node_api_|ps_(?:p[a-z]|l[gs]et|get)|__(?:[amt]|ub|hwa)san_"
    r"|__sanitizer_|dyld_stub_binder$)"
)
# What the linker defines itself, and what compilers link in unasked.
_FROM_LINKER = Lazy(
    r"_?(?:__fatbinwrap_|__llvm_|__(?:start|stop)_|__\w+_array_(?:start|end)$|__rela_iplt_"
    r"|__[a-z]+[sdtxhb][ifc][234]?$|__cpu_"
    r"|__aarch64_|__stack_chk_|__ImageBase$|(?:__dso_handle|_GLOBAL_OFFSET_TABLE_|_DYNAMIC|_TLS_MODULE_BASE_"
    r"|\.TOC\.|atexit"
    r"|at_quick_exit|pthread_atfork|_?e(?:nd|text|data)|__bss_start|__ehdr_start|__executable_start|main|_init"
    r"|_fini|_start)$)"
)
_DEVICE = Lazy(
    r"(?:malloc|free|vprintf|__assertfail|__profile)$|__cuda|cuda[A-Z]|cnp[A-Z]|__nv_(?!static_)|__UFT|__UDT|cudaCDP"
    r"|shmem_reloc_"  # cuBLAS's hand-assembled kernels ship with these undefined
)
# The C++ standard library's own names, in Itanium's and Microsoft's mangling.
_STANDARD = Lazy(
    r"_?_Z(?:T[VISTC]|T[hv]\w*?_(?=N))?(?:N[KRO]*)?(?:S[tabsiod]|10__cxxabiv1|9__gnu_cxx)|_?_Z(?:n[wa]|d[la])"
    r"|_?_ZT[IS]P?K?[a-z]$"
    r"|\?\?(?:[23]|_[UV]|_7type_info)@|_?__(?:cxa|gxx)_|_?_Unwind_"
)
# A GPU's driver is installed with the GPU, and seldom on the machine that builds.
_DRIVER_LIBRARY = Lazy(
    r"(?i)lib(?:cuda|nvidia-\w+|nvcuvid|nvoptix)\.so[.\d]*|(?:nvcuda|nvml|nvcuvid|amdhip64(?:_\d+)?)\.dll"
)
_SYSTEM_LIBRARY = Lazy(
    r"(?i)/usr/lib/.*\.dylib|/System/|api-ms-|ext-ms-|(?:kernel32|kernelbase|ntdll|user32|gdi32|advapi32|shell32"
    r"|shlwapi"
    r"|ole32|oleaut32|ws2_32|bcrypt|crypt32|version|dbghelp|psapi|ucrtbased?|msvc[pr]\w*|vcruntime\w*|vcomp\w*"
    r"|concrt\w*|python\d+t?)\.dll$"
)
# What a compiler driver adds to the link of ELF objects.
IMPLICIT_LIBRARIES = (
    "libc.so.6", "libstdc++.so.6", "libm.so.6", "libgcc_s.so.1", "libpthread.so.0", "libdl.so.2", "librt.so.1",
    "libmvec.so.1",
)  # fmt: skip


def provides(symbol: str, table: SymbolTable) -> bool:
    bare = undecorated(symbol)
    if table.platform == "cuda":
        return bool(_DEVICE.match(bare))
    if table.role == "object" and _FROM_LINKER.match(bare):
        return True
    return table.role != "program" and bool(_FROM_HOST_PROGRAM.match(bare))


def is_standard(symbol: str) -> bool:
    """Whether a name belongs to the C++ standard library, for when that cannot be looked at."""
    bare = undecorated(symbol)
    if _STANDARD.match(bare):
        return True
    with suppress(InputError):
        return bare.startswith("?") and is_tame(bare) and family(demangle(bare)).startswith("std::")
    return False


def is_trusted_library(name: str) -> bool:
    """Whether a dependency that is not on this machine can be taken on trust."""
    return bool(_DRIVER_LIBRARY.fullmatch(name.rpartition("/")[2]) or _SYSTEM_LIBRARY.match(name))
