"""`cuobjdump -res-usage` and `cuobjdump -symbols`."""

import re

from inspector.core.model import records
from inspector.core.model.arch import own_shared_bytes, reserved_shared_bytes
from inspector.core.model.figures import Function
from inspector.core.model.patterns import Lazy
from inspector.core.model.records import SymbolTable
from inspector.core.names.demangle import is_assembler_label
from inspector.core.readers.logs.dialect import Dialect, Sink

_MEMBER = Lazy(r"member .*?\.(?:a|lib|so[.\d]*|rlib):(.+):$")
_ARCH = Lazy(r"arch = (sm_\w+)$")
_FUNCTION = Lazy(r"Function (\S.*):$")
_USAGE = Lazy(r"REG:(\d{1,4}) STACK:(\d{1,9}|UNKNOWN) SHARED:(\d{1,9})")
_SYMBOL = Lazy(
    r"(?:STT_)?(?P<type>FUNC|(?:CUDA_)?(?:OBJECT|TEXTURE|SURFACE)|NOTYPE)\s+(?:STB_)?(?P<binding>LOCAL|GLOBAL|WEAK)\s+"
    r"(?:(?:DEFAULT|INTERNAL|HIDDEN|PROTECTED)\s+)?(?P<other>\S+)\s+(?:(?P<undefined>U)(?:\s+|$))?(?P<name>.*)"
)


class Cuobjdump(Dialect):
    name = "cuobjdump"
    triggers = ("member ", "arch = sm_", "Function ", "REG:", "STB_", "symbols:", "--compile-only")

    def __init__(self, sink: Sink) -> None:
        super().__init__(sink)
        self._member: str | None = None
        self._arch: str | None = None
        self._function: tuple[int, str] | None = None
        self._image = 0
        self._usages: dict[tuple[int, str], Function] = {}
        self._listed: dict[tuple[int, str], Function] = {}
        self._tables: dict[tuple[str | None, str | None], dict[str, int]] = {}
        self._relocatable: set[str | None] = set()

    def feed(self, number: int, text: str) -> bool:
        if match := _FUNCTION.match(text):
            self._function = number, match[1]
        elif match := _SYMBOL.match(text):
            self._symbol(number, match)
            return True
        elif self._function and (match := _USAGE.search(text)):
            self._usage(*self._function, match, "CONSTANT[0]" in text)
            self._function = None
            return True
        elif match := _MEMBER.match(text):
            self._member = match[1]
            self.sink.findings.members.append(match[1])
        elif match := _ARCH.match(text):
            self._arch = match[1]
            self._image += 1
        elif text == "symbols:":
            self.lines_wanted = 2
        elif text.startswith("ptxasOptions") and "--compile-only" in text:
            self._relocatable.add(self._member)
        return False

    def _usage(self, number: int, symbol: str, match: re.Match[str], has_parameters: bool) -> None:
        self._usages[self._image, symbol] = Function(
            symbol,
            self._arch,
            "kernel" if has_parameters else None,
            registers=int(match[1]) or None,  # it prints 0 for what it does not know
            total_stack_bytes=int(match[2]) if match[2].isdigit() and has_parameters else None,
            shared_bytes=int(match[3]),
            member=self._member,
            log_line=number,
        )

    def _symbol(self, number: int, match: re.Match[str]) -> None:
        self.lines_wanted = 2
        name, is_code, is_kernel = match["name"], match["type"] == "FUNC", "ENTRY" in match["other"]
        if not name or is_assembler_label(name) or "SHARED" in match["other"]:
            return
        flags = records.flags_of(
            not match["undefined"], match["binding"] == "WEAK", match["binding"] == "LOCAL", is_code, is_kernel
        )
        self._tables.setdefault((self._member, self._arch), {})[name] = flags
        if is_code and not match["undefined"]:
            row = Function(name, self._arch, "kernel" if is_kernel else "device", member=self._member, log_line=number)
            self._listed[self._image, name] = row

    def finish(self) -> None:
        for key, row in {**self._listed, **self._usages}.items():
            if row.member in self._relocatable:  # its stack is not known until it is linked
                row = row._replace(total_stack_bytes=None)
            elif row.shared_bytes:
                row = row._replace(shared_bytes=own_shared_bytes(row.shared_bytes, reserved_shared_bytes(row.arch)))
            self.sink.function(row._replace(kind=self._listed.get(key, row).kind), row.log_line or 0)
        self.sink.findings.tables += [
            SymbolTable("object", "cuda", list(symbols), bytes(symbols.values()), member, arch)
            for (member, arch), symbols in self._tables.items()
        ]
