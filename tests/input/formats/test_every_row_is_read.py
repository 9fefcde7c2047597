"""Whatever its cells and however it is saved, a table gives the rows written or an InputError."""

import csv
import gzip
import io
import json
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import fourfold as ff
from fourfold._input.sources.files import Files
from fourfold._input.sources.paths import paths_in, readable
from fourfold._options import Options

NAMES = ["token", "truth", "pred"]
CLASSES = ["cat", "dog"]
HOSTILE = [*NAMES, "gt", "p", "time", "#", "#1", "# x", '"', '"a', 'b"', "a,b", "-DOCSTART-", ""]
USUAL_ROWS = [[f"w{n}", CLASSES[n % 2], CLASSES[n // 2 % 2]] for n in range(8)]
"""Every table has these too, since among nothing but odd rows no reader can tell a header."""


def as_csv(rows, header, sep=","):
    """A table as CSV. `header` is a list of one row, or is empty."""
    content = io.StringIO()
    csv.writer(content, delimiter=sep, lineterminator="\n").writerows([*header, *rows])
    return content.getvalue().encode()


def as_conll(rows, header):
    return "".join("\t".join(row) + "\n\n" for row in [*header, *rows]).encode()


def as_workbook(rows, header):
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for place, row in enumerate([*header, *rows]):
            sheet.write_row(place, 0, row)
    return content.getvalue()


def as_json(rows, _):
    return json.dumps([dict(zip(NAMES, row, strict=True)) for row in rows]).encode() + b"\n"


def as_archive(rows, _):
    np.savez(content := io.BytesIO(), **dict(zip(NAMES, np.array(rows).T, strict=True)))
    return content.getvalue()


def as_array(rows, _):
    np.save(content := io.BytesIO(), np.array(list(map(tuple, rows)), [(n, "U12") for n in NAMES]))
    return content.getvalue()


def by_polars(method):
    """A function that saves rows with the Polars method of this name, and gives the bytes."""

    def save(rows, _):
        getattr(pl.DataFrame(rows, NAMES, orient="row"), method)(content := io.BytesIO())
        return content.getvalue()

    return save


HEADER_IS_OPTIONAL = {
    "csv": as_csv,
    "csv.gz": lambda rows, header: gzip.compress(as_csv(rows, header)),
    "tsv": lambda rows, header: as_csv(rows, header, "\t"),
    "conll": as_conll,
    "xlsx": as_workbook,
}
FORMATS = HEADER_IS_OPTIONAL | {
    "json": as_json,
    "jsonl": by_polars("write_ndjson"),
    "parquet": by_polars("write_parquet"),
    "arrow": by_polars("write_ipc"),
    "arrows": by_polars("write_ipc_stream"),
    "npz": as_archive,
    "npy": as_array,
}


@st.composite
def tables(draw):
    """The usual rows and up to five hostile ones, in any order."""
    label = st.sampled_from(CLASSES) | st.sampled_from(HOSTILE)
    # A blank row is no case, and neither is the header itself.
    row = st.tuples(st.sampled_from(HOSTILE), label, label).map(list)
    odd = draw(st.lists(row.filter(lambda cells: any(cells) and cells != NAMES), max_size=5))
    return draw(st.permutations([*odd, *USUAL_ROWS]))


def starts_with_a_usual_class(rows):
    """Whether the first row has a class that recurs. One that is like no other is a header."""
    first, *others = rows
    return any(first[at] in CLASSES and row[at] == first[at] for row in others for at in (1, 2))


def rows_read(folder, options):
    """The rows that the readers give for the files of a folder, as text."""
    with ExitStack() as cleanup:
        source = Files([readable(path, cleanup) for path in paths_in(folder)], options, ())
        # Parts whose columns differ cannot give a report.
        for name in source.names:
            if any(part.place_of(name) is None for part in source._tables):
                raise ff.InputError(name)
        columns = ["0", "1", "2"]
        batches = [batch for part in source._tables for batch in part.batches(range(3))]
        return [[cell or "" for cell in row] for b in batches for row in b[columns].rows()]


@pytest.mark.parametrize("ending", FORMATS)
def test_the_rows_read_are_the_rows_written(ending):
    was_read = []

    @settings(
        max_examples=settings().max_examples * (2 if ending in HEADER_IS_OPTIONAL else 1) // 2
    )
    @given(
        rows=tables(),
        way=st.sampled_from(["whole", "in parts", "appended"]),
        has_header=st.booleans(),
        is_told=st.booleans(),
        cut=st.integers(1, 7),
    )
    def check(rows, way, has_header, is_told, cut):
        has_header = has_header or ending not in HEADER_IS_OPTIONAL
        header = [NAMES] if has_header else []
        parts = [rows] if way == "whole" else [rows[:cut], rows[cut:]]
        is_told = is_told or not (has_header or all(map(starts_with_a_usual_class, parts)))
        contents = [FORMATS[ending](part, header) for part in parts]
        with tempfile.TemporaryDirectory() as folder:
            for number, content in enumerate(
                contents if way == "in parts" else [b"".join(contents)]
            ):
                Path(folder, f"{number}.{ending}").write_bytes(content)
            try:
                rows_returned = rows_read(folder, Options(header=has_header if is_told else None))
            except ff.InputError:
                was_read.append(False)
            else:
                was_read.append(True)
                assert rows_returned == rows

    check()
    assert np.mean(was_read) > 1 / 3  # refusing everything would not do
