"""What is read, named or searched many at a time equals what each gives alone."""

import csv
import io
import json
import random
import re
import struct
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import ahocorasick_rs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import BUILT, KINSPECT, needs, opened, picked, shell

from inspector.core.export import formats, text
from inspector.core.model.errors import InputError
from inspector.core.model.figures import Function
from inspector.core.names.demangle import demangle_all
from inspector.core.names.families import families
from inspector.core.names.structure import family
from inspector.core.readers.containers import compression
from inspector.core.readers.device.spills import Spills
from inspector.core.readers.elf_tables import SHT_SYMTAB, Elf, defined_functions
from inspector.core.readers.logs.scanning import Scanner
from inspector.core.readers.span import Span
from inspector.core.readers.strings import packed_strings, strings_at
from inspector.core.table import name_blocks, text_index

CUBINS = {int(re.search(r"\d+", path.name)[0]): path.read_bytes() for path in sorted(BUILT.glob("sm_*.cubin"))}


def fat_binary(images):
    entries = b"".join(
        struct.pack("<HHIQIIIIIIQQQ", 2, 0x101, 64, len(image), 0, 0, 0, sm, 0, 0, 0, 0, 0) + image
        for sm, image in images
    )
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def archive(members):
    headers = (f"{name + '/':48}{len(data):<10}`\n".encode() + data + b"\n" * (len(data) % 2) for name, data in members)
    return b"!<arch>\n" + b"".join(headers)


def all_that_is_found(path):
    return all_of(opened(path, strict=False).sources[0].findings)


def all_of(found):
    return Counter([
        *found.calls, *{*found.requirements}, *found.bare_kernels,
        *(row._replace(image_offset=None) for row in found.functions), *found.spill_lines, *found.images, *{*found.debugged},
        *((table.arch, table.member, table.flags, *table.names) for table in found.tables),
        *((extent, *sizes) for extent, sizes in found.extents.items()),
        *(re.sub(r"at byte [\d,]+", "", problem) for problem in found.problems),
    ])  # fmt: skip


def damaged(image, chance):
    """In the section table, or in the symbols and attributes that come first."""
    data = bytearray(image)
    table = struct.unpack_from("<Q", data, 0x28)[0]
    for _ in range(3):
        at = chance.choice((chance.randrange(table, len(data)), chance.randrange(9000))) & ~3
        data[at : at + 4] = chance.choice((b"\xff" * 4, bytes(4), struct.pack("<I", chance.randrange(1 << 17))))
    return bytes(data)


@pytest.mark.parametrize("seed", range(25))
def test_an_image_reads_the_same_whatever_its_neighbours_hold(write, seed):
    chance = random.Random(seed)
    images = chance.sample(sorted(CUBINS.items()), len(CUBINS))
    if seed:
        images[2] = images[2][0], damaged(images[2][1], chance)
    members = [(f"m{sm}", fat_binary([(sm, image)])) for sm, image in images]
    alone = sum((all_that_is_found(write("one.a", archive([member]))) for member in members), Counter())
    together = all_that_is_found(write("all.a", archive(members)))
    assert together == alone and sum(isinstance(item, Function) for item in together) > 40


@pytest.mark.parametrize("seed", range(12))
def test_a_file_reads_the_same_whatever_its_neighbours_hold(write, seed):
    chance = random.Random(seed)
    contents = [*CUBINS.values(), *(fat_binary([image]) for image in CUBINS.items())]
    contents += [path.read_bytes() for path in sorted(BUILT.glob("*.o"))]
    if seed:
        contents += [damaged(CUBINS[75], chance), fat_binary([(75, damaged(CUBINS[75], chance))]), CUBINS[75][:40]]
    chance.shuffle(contents)
    paths = [write(f"file{number}", content) for number, content in enumerate(contents)]
    together = [all_of(source.findings) for source in opened(*paths, strict=False).sources]
    assert together == list(map(all_that_is_found, paths))
    assert sum(isinstance(item, Function) for found in together for item in found) > 80


def test_damage_is_blamed_on_its_own_member(write):
    members = [(name, fat_binary([(75, CUBINS[75][:size])])) for name, size in (("a", None), ("b", 999), ("c", None))]
    report = opened(write("lib.a", archive(members)), strict=False)
    assert [problem.split(": ")[1] for problem in report.problems] == ["b"]
    assert set(picked(report.kernels(), "member", "copies")) == {("a", 2)}


@given(st.lists(st.integers(0, 30)), st.lists(st.tuples(st.integers(0, 32), st.integers(0, 9))))
def test_spills_are_summed_over_any_ranges(offsets, ranges):
    offsets = np.array(sorted(offsets), np.int64)
    spills = Spills(offsets, np.full(len(offsets), 200, np.uint8), offsets.astype(np.uint8), offsets == 3, offsets == 4)
    starts, lengths = np.array(ranges, np.int64).reshape(-1, 2).T
    inside = [[at for at in offsets.tolist() if start <= at < start + length] for start, length in ranges]
    expected = [
        [200 * len(own) for own in inside],
        list(map(sum, inside)),
        [own.count(3) for own in inside],
        [own.count(4) for own in inside],
    ]
    assert [totals.tolist() for totals in spills.totals(starts, starts + lengths)] == expected


PIECES = st.sampled_from(
    [*"<>(){}, *&\n%é7", "a", "::", "void ", "operator", "operator<", "(anonymous namespace)", " (.cold)", "->", " < "]
)


@given(st.lists(st.lists(PIECES, max_size=14).map("".join), max_size=6))
def test_families_of_many_names(names):
    names += ["void n::f<a<" + "b<" * depth + "int" + ">" * depth + ">>(int)" for depth in (0, 11, 30, 60)]
    assert families(names) == list(map(family, names)) and families(names)[-2] == "n::f"


def test_names_stay_in_line_around_those_that_do_not_demangle():
    names = {"_Z1fv": "f()", "_Zbad": "_Zbad", "i": "i", "_Z1gv$1": "g() [clone $1]", "_Z1hv@V1": "h()", "_Z1kv": "k()"}
    assert demangle_all(list(names) * 2) == list(names.values()) * 2


@given(st.lists(st.binary(max_size=4) | st.just(b"aa"), min_size=1), st.data())
def test_packed_names(pieces, data):
    table = b"\0".join([*pieces, b""])
    offsets = data.draw(st.lists(st.integers(0, len(table) - 1)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(name_blocks, "BLOCK", 3)
        names = name_blocks.Packed(packed_strings(table, np.array(offsets, np.uint32)))
        in_blocks = [name for block in name_blocks.in_blocks(names) for name in block]
        find = ahocorasick_rs.BytesAhoCorasick([b"a\0", b"\1"]).find_matches_as_indexes
        mask = bytes(offset % 2 for offset in offsets)
        found = list(name_blocks.holding(name_blocks.Packed(packed_strings(table, np.array(offsets, np.uint32))), find))
        assert found == list(name_blocks.holding(names, find))
        chosen = list(name_blocks.chosen(name_blocks.Packed(packed_strings(table, np.array(offsets, np.uint32))), mask))
    expected = [table[at:].partition(b"\0")[0].decode(errors="replace") for at in offsets]
    assert in_blocks == list(names) == strings_at(table, offsets) == expected
    assert found == [(at, name) for at, name in enumerate(expected) if name.endswith("a") or "\1" in name]
    assert chosen == [name for name, offset in zip(expected, offsets, strict=True) if offset % 2]


@pytest.mark.parametrize("offset", [2, 3, 4, 99, 2**32, 2**64 - 1])
def test_no_name_is_read_past_its_table(offset):
    table = memoryview(b"a\0bc\0")[:4]
    assert strings_at(table, [0, 1]) == ["a", ""]
    with pytest.raises(InputError, match="outside its string table"):
        strings_at(table, [0, offset])


def test_names_that_overlap_without_end_are_refused():
    with pytest.raises(InputError, match="overlap"):
        strings_at(b"a" * 50_000 + b"\0", range(50_000))


def test_a_cubins_names_are_held_to_the_size_of_its_string_table_and_not_of_its_code(write):
    image = bytearray(CUBINS[75])
    elf = Elf(Span.over(CUBINS[75]))
    symbols = elf.of_type(SHT_SYMTAB)[0]
    functions = elf.symbols(symbols)[defined_functions(elf.symbols(symbols))]
    names = np.concatenate([elf.symbols(symbols), np.tile(functions, 500)])
    names["name"] = 0
    for index, content in ((symbols, names.tobytes()), (elf.sections["link"][symbols], b"a" * 9999 + b"\0")):
        header = struct.unpack_from("<Q", image, 0x28)[0] + int(index) * 64
        struct.pack_into("<QQ", image, header + 24, len(image), len(content))
        image += content
    (problem,) = opened(write("a.cubin", bytes(image) + bytes(2 << 20)), strict=False).problems
    assert "names overlap" in problem


PATTERNS = (
    "W", "^W", "W?b", "W{0}A$", "W|aa", "W|", "W.*b", "(W|b)", "(W|b)a", "(W)(b)", "(W)*", "(a|W)+b", "a{2}W", "[W|]b", r"\|W", "[A-_]W", "aW+", "(?:a)W", "[^W]", "a|^W",
    r"(?i)\x41W", r"\x61W", "aW|b.",
)  # fmt: skip


@given(st.lists(st.tuples(st.text("abAé<", max_size=8), st.booleans())), st.text("abé<", min_size=1, max_size=4))
def test_search_in_pieces(rows, word):
    texts, among = [name for name, _ in rows], np.array([wanted for _, wanted in rows], bool)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_index, "_PIECE", 3)
        patch.setattr(text_index, "_FEW", 2)
        index = text_index.TextIndex(texts)
        assert index.holding(word, among).tolist() == [wanted and word in name.lower() for name, wanted in rows]
        for pattern in (shape.replace("W", word) for shape in PATTERNS):
            expected = [wanted and bool(re.search(pattern, name, re.IGNORECASE)) for name, wanted in rows]
            assert index.matching(pattern, among).tolist() == expected


@needs("gcc")
def test_symbols_that_workers_write_equal_the_whole_table(write, tmp_path):
    hostile = "_Z1f" + "P" * 30_000 + "i"
    symbols = [f"_ZN1n5f{number:04}IiEEvT_" for number in range(9000)]
    symbols[5000] = hostile
    write("a.s", "".join(f"{f'.globl {symbol}' * (at % 3 > 0)}\n{symbol}:\n" for at, symbol in enumerate(symbols)))
    shell("gcc -c a.s", tmp_path)
    paths = tmp_path / "a.o", BUILT / "libspills.so"
    report = opened(*paths, strict=False)
    table = report.symbols()

    def printed(*options):
        result = subprocess.run([*KINSPECT, "symbols", *options, *paths], capture_output=True)
        assert (result.returncode, b"stay mangled" in result.stderr) == ((2, True) if report.problems else (0, False))
        return result.stdout.decode()

    assert json.loads(printed("--format", "json"))["rows"] == list(table) and len(table) > len(symbols)
    assert printed("--format", "csv") == "".join(formats.as_csv(table))
    assert printed() == "".join(text.as_text(table.only(("side", "defined", "binding", "source", "name"))))
    chosen = csv.DictReader(io.StringIO(printed("--format", "csv", "--filter", "family:n::f899")))
    assert sorted(row["name"] for row in chosen) == [f"void n::f899{digit}<int>(int)" for digit in range(10)]


def test_threads_that_open_files_at_once_get_their_own_results(write):
    paths = [write(f"{sm}.fatbin", fat_binary([(sm, image)] * 3)) for sm, image in CUBINS.items()] * 8
    expected = list(map(all_that_is_found, paths))
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(all_that_is_found, paths)) == expected


def test_the_buffer_gives_back_what_a_large_image_needed():
    assert len(compression.buffer(100 << 20).obj.base) == 100 << 20
    assert len(compression.buffer(60 << 20).obj.base) == 60 << 20
    held = compression.buffer(60 << 20)
    held[-1] = 7
    assert len(compression.buffer(1)) == 1 and held[-1] == 7


@pytest.mark.parametrize("seed", range(40))
def test_a_dense_log_gives_what_its_lines_give_one_by_one(seed, write, monkeypatch):
    chance, lines = random.Random(seed), (BUILT / "sm_90.log").read_bytes().splitlines() * 2
    for _ in range(seed % 4):
        at = chance.randrange(len(lines))
        lines[at] = chance.choice([b"", lines[at][:-1] + b"\xa2", lines[at][:-9], chance.choice(lines)])
    path = write("dense.log", b"\n".join(lines) + b"\n")
    in_bulk = list(opened(path).kernels())
    monkeypatch.setattr(Scanner, "_scan_densely", lambda self, chunk, number, bulk: self._scan(chunk, number))
    assert in_bulk == list(opened(path).kernels()) != []
