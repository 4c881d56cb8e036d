"""Long columns are coded and figures are packed. Neither may change a result."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import BUILT, opened

from inspector.core.analysis.kernels import COLUMNS
from inspector.core.export import formats, text
from inspector.core.model.figures import Function
from inspector.core.model.functions import Functions
from inspector.core.model.records import Findings, Source
from inspector.core.report import Report
from inspector.core.table import columns, table

FIGURE = st.sampled_from([None, 0, 1, 255, 256, 70_000, 2**31 - 1, 2**31, 2**61 - 1])  # the last hashes as 0 does
ROW = st.builds(
    lambda symbol, arch, registers, stores: Function(symbol, arch, registers=registers, spill_store_bytes=stores),
    st.sampled_from(["a", "b,c", "=d", "_Z1fv", "_Z1fv@V1"]),
    st.sampled_from(["sm_90", "sm_100", None]),
    FIGURE,
    st.sampled_from([None, 0, 4]),
)


def code_all_columns(patch):
    patch.setattr(columns, "LONG", 1)
    patch.setattr(table, "_BLOCK_ROWS", 3)
    patch.setattr(columns.Converter, "_MOST_REMEMBERED", 2)


def written(result):
    writers = (formats.as_csv, formats.as_json, text.as_text)
    return list(result), *("".join(write(result)) for write in writers if len(result))


def source_of(pieces):
    findings = Findings()
    for rows, is_packed in pieces:
        functions = Functions.of(rows)
        if is_packed and rows:
            figures = np.array([[-1 if row.registers is None else row.registers for row in rows]])
            functions.stored["registers"] = columns.of_figures(figures[0])
        findings.functions.extend(functions)
    return Source("a", "a", 0, findings)


@given(st.lists(st.tuples(st.lists(ROW, max_size=9), st.booleans()), max_size=4), st.booleans())
def test_rows_are_merged_and_sorted_whatever_form_they_are_in(pieces, is_coded):
    rows = [row for own, _ in pieces for row in own]
    expected = [row._replace(copies=copies) for row, copies in Counter(rows).items()]
    source = source_of(pieces)
    with pytest.MonkeyPatch.context() as patch:
        if is_coded:
            code_all_columns(patch)
        report = Report([source])
        assert list(report.merged.rows) == expected and list(source.findings.functions) == rows
        results = [
            written(report.kernels()),
            written(report.spills().only(COLUMNS)),
            written(report.kernels("arch:sm_90")),
        ]
    names = {"_Z1fv": "f()", "_Z1fv@V1": "f()"}
    expected.sort(key=lambda row: (names.get(row.symbol, row.symbol), row.symbol, int((row.arch or "sm_0")[3:])))
    assert [(row["symbol"], row["arch"], row["registers"], row["copies"]) for row in results[0][0]] == [
        (row.symbol, row.arch, row.registers, row.copies) for row in expected
    ]
    for result in results:
        assert result == written(table.Table({name: [row[name] for row in result[0]] for name in COLUMNS}))


@pytest.mark.parametrize("paths", [[BUILT], ["sm_90.cubin", "sm_90.log", "libspills.so"]])
def test_real_inputs_give_the_same_answers_coded(paths, monkeypatch):
    sources, baseline = opened(*paths, strict=False).sources, opened("sm_90.cubin").sources

    def answers():
        report = Report(sources)
        sizes = [report.sizes(by, query) for by in ("family", "arch", "duplicates") for query in ("", "blend")]
        others = report.spills("blend"), report.occupancy(), report.summary(), Report(baseline).diff(report)
        return [written(result) for result in (report.kernels(), *sizes, *others)]

    expected = answers()
    code_all_columns(monkeypatch)
    assert isinstance(Report(sources).kernels().stored["registers"], columns.Coded)
    assert answers() == expected and len(expected[0][0]) > 20


def test_programs_get_plain_columns(monkeypatch):
    code_all_columns(monkeypatch)
    assert {type(column) for column in opened("libspills.so").kernels().columns.values()} <= {list, tuple}
