"""The CSV of Nsight Compute (`ncu --csv`, either page) and of Nsight Systems (`nsys stats --format csv`)."""

import csv
import io
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, groupby

from inspector.core.model.errors import InputError
from inspector.core.model.gpus import gpu_named
from inspector.core.model.records import Content
from inspector.core.readers.formats import NSIGHT_HEADER, encoding_of
from inspector.core.readers.logs import log
from inspector.core.readers.profiles.tally import Tally
from inspector.core.readers.reading import Reading

Record = dict[str, str]
Metrics = dict[str, tuple[str, str]]  # by name: the value and its unit
_SCALES = {
    "ns": 1, "nsecond": 1, "us": 1e3, "µs": 1e3, "μs": 1e3, "usecond": 1e3, "ms": 1e6, "msecond": 1e6, "s": 1e9,
    "second": 1e9, "byte": 1, "B": 1, "Kbyte": 1e3, "KB": 1e3, "KiB": 1 << 10, "Mbyte": 1e6, "MB": 1e6, "MiB": 1 << 20,
    "": 1,
}  # fmt: skip
_TIMES = "gpu__time_duration.sum", "gpu__time_duration.avg", "Duration", "Total Time"
_STATIC = "launch__shared_mem_per_block_static", "Static Shared Memory Per Block", "StcSMem"
_DYNAMIC = "launch__shared_mem_per_block_dynamic", "Dynamic Shared Memory Per Block", "DymSMem"


def read(reading: Reading) -> None:
    tally = Tally()
    for records, decimal_mark in _tables(reading):
        is_compute = "Kernel Name" in records[0]
        reading.recognised("Nsight Compute profile" if is_compute else "Nsight Systems profile", Content.PROFILE)
        for record, metrics in _of_compute(records) if is_compute else _of_systems(records):
            _add(tally, record, _Numbers(metrics, decimal_mark))
        if list(tally):  # A second report would count the same launches again.
            break
    reading.findings.launches += tally
    if not list(tally):  # It only mentions the profiler, and may be a build log.
        log.read(reading)


def _tables(reading: Reading) -> Iterator[tuple[list[Record], str]]:
    """Each table among the tool's other output, and its decimal mark. Spreadsheets that write `;` also write 1,5."""
    lines = io.TextIOWrapper(reading.span.stream(), encoding_of(reading.span.head(4)), errors="replace")
    for line in lines:
        if header := re.match(NSIGHT_HEADER, line):
            delimiter = header["compute"] or header["systems"]
            rows = csv.reader(chain([line], lines), delimiter=delimiter)
            try:
                names = next(rows)
                records = list(_records(names, rows))
            except csv.Error as error:
                raise InputError(f"the profile is not valid CSV: {error}") from None
            if records:
                has_point = "." in records[-1].get("CC", "")
                yield records, "," if delimiter == ";" and not has_point else "."


def _records(names: list[str], rows: Iterator[list[str]]) -> Iterator[Record]:
    for row in rows:
        if not "".join(row).strip() or row == names or row[0].startswith(("==", "```")):
            continue
        # Nsight Compute numbers each launch. Its row of units has no number, and nor has a line that someone added.
        if "Kernel Name" in names and not _is_number(row[0]) and (row[0] or len(row) < len(names)):
            continue
        if len(row) == 1 and not _is_number(row[0]):
            return  # The tool's own words follow the table.
        if len(row) < len(names) and "Metric Value" not in names[: len(row)]:
            raise InputError("truncated or damaged: a row of the profile lacks some of its columns")
        yield dict(zip(names, row, strict=False))


def _is_number(text: str) -> bool:
    return text.strip().replace(".", "").isdecimal()


def _of_compute(records: list[Record]) -> Iterator[tuple[Record, Metrics]]:
    """The details page has a row for each metric of a launch. The raw page has a column, and a row of units."""
    if "Metric Value" in records[0]:
        launches = (record for record in records if record["ID"])
        for _, group in groupby(launches, lambda record: record["ID"]):
            own = list(group)
            yield own[0], {r.get("Metric Name", ""): (r["Metric Value"], r.get("Metric Unit", "")) for r in own}
        return
    units = records[0] if not records[0]["ID"] else {}
    for record in records:
        if record["ID"]:
            yield record, {name: (value, units.get(name, "")) for name, value in record.items()}


def _of_systems(records: list[Record]) -> Iterator[tuple[Record, Metrics]]:
    """Units stand in the headings, as in `Duration (ns)`."""
    headings = {name: name.removesuffix(")").partition(" (")[::2] for name in records[0]}
    for record in records:
        name = record.get("Name") or record.get("Operation") or ""
        if name and not name.startswith("[CUDA mem") and record.get("Category", "CUDA_KERNEL") == "CUDA_KERNEL":
            metrics = {headings[name][0]: (value, headings[name][1]) for name, value in record.items()}
            yield {**record, "Kernel Name": name}, metrics


class _Numbers:
    def __init__(self, metrics: Metrics, decimal_mark: str) -> None:
        self._metrics, self._decimal_mark = metrics, decimal_mark

    def first(self, *names: str) -> float | None:
        """The first of these metrics that is stated, in nanoseconds or bytes."""
        for name in names:
            text, unit = self._metrics.get(name, ("", ""))
            if text not in ("", "n/a", "nan") and (scale := _SCALES.get(unit.partition("/")[0])):
                # Nanoseconds and bytes are whole, so three digits after either mark are thousands.
                if scale == 1 and re.fullmatch(r"\d{1,3}(?:[.,]\d{3}){1,6}", text):
                    return float(re.sub("[.,]", "", text))
                return self._parsed(text) * scale
        return None

    def _parsed(self, text: str) -> float:
        plain = text.translate(str.maketrans(",.", ".,")) if self._decimal_mark == "," else text
        if not re.fullmatch(r"(?:\d{1,3}(?:,\d{3}){1,6}|\d{1,20})(?:\.\d+)?(?:[eE][+-]?\d\d?)?", plain):
            raise InputError(
                f"the profile has the number {text!r}, whose separators are unclear; write it with LC_ALL=C"
            )
        return float(plain.replace(",", ""))


def _add(tally: Tally, record: Record, numbers: _Numbers) -> None:
    block = record.get("Block Size") or record.get("BlockXYZ") or " ".join(record.get(f"Blk{c}", "") for c in "XYZ")
    sides = re.findall(r"\d{1,4}", block)[:3]
    threads = math.prod(map(int, sides)) if sides else numbers.first("launch__block_size", "Block Size")
    static, dynamic = numbers.first(*_STATIC), numbers.first(*_DYNAMIC)
    shared = None if static is None or dynamic is None else round(static + dynamic)
    configuration = int(threads) if threads else None, shared
    count = int(numbers.first("Instances") or 1)
    tally.add(record["Kernel Name"], _arch(record), numbers.first(*_TIMES), configuration, count)


def _arch(record: Record) -> str | None:
    capability = record.get("CC", "").replace(",", ".")
    with suppress(InputError):
        if capability:
            return gpu_named(capability if "." in capability else f"{capability}.0")  # A spreadsheet writes 9.0 as 9.
        return gpu_named(re.sub(r" ?\(\d+\)$|^\d+$", "", record.get("Device", "")))
    return None
