"""A table that is already a confusion matrix, with labelled rows and columns."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import polars as pl

from fourfold._columns.cell_text import tidy, typed_value, whole_number_in
from fourfold._input.detection.names import squashed, suggested_role
from fourfold._input.formats.file_table import FileTable, in_memory
from fourfold._input.sources.query import ROW
from fourfold._support.findings import Finding
from fourfold._support.wording import option, quoted
from fourfold._tables.dense import is_margin
from fourfold.errors import InputError

_AXIS_WORD = re.compile(r"(?i)(true|truth|actual|pred|predicted|prediction)[\s_:.=-]+(?=\S)")


def as_long_form(given: FileTable, *, transpose: bool) -> FileTable | None:
    """The matrix as rows of truth, prediction and count, or None if the table is no matrix."""
    used = [p for p, name in enumerate(given.names) if name or any(map(tidy, given.head[p]))]
    # Under a class in the corner stand counts: that matrix has no row labels.
    if len(used) < 3 or isinstance(typed_value(given.names[used[0]]), int | float):
        return None
    corner, *places = used
    row_names, row_word = _without_axis_word([tidy(name) for name in given.head[corner]])
    column_names, column_word = _without_axis_word([given.names[place] for place in places])
    rows, columns = _classes(row_names), _classes(column_names)
    if any(len(set(names)) < len(names) for names in (row_names, column_names)):
        return None
    if 2 * len(rows & columns) <= max(len(rows), len(columns)):
        return None
    numbers = (whole_number_in(cell) for place in places[:50] for cell in given.head[place][:50])
    if any(isinstance(number, str) for number in numbers):
        return None

    table = pl.concat(given.batches(used), how="diagonal")  # their columns' order may differ
    row_names, _ = _without_axis_word([tidy(name) for name in table[str(corner)]])
    cells = table.select(pl.col(str(place)).cast(pl.String).str.strip_chars() for place in places)
    cells = cells.select(pl.all().replace("", "0").fill_null("0"))
    kept_columns = _without_margin(column_names, cells.iter_rows(), given.title)
    kept_rows = _without_margin(row_names, cells.iter_columns(), given.title)
    cells, row_numbers = cells[kept_rows, kept_columns], table[ROW][kept_rows]
    row_names = [row_names[place] for place in kept_rows]
    column_names = [column_names[place] for place in kept_columns]
    _check_counts(cells, given.title)

    hint = row_word or suggested_role(re.split(r"[\\/|]", given.names[corner])[0])
    rows_are_predictions = transpose or hint == "pred" or column_word == "truth"
    long = pl.DataFrame(
        {
            "0": row_names * cells.width,
            "1": [name for name in column_names for _ in row_names],
            "2": pl.concat(cells.get_columns()),
            ROW: pl.concat([row_numbers] * cells.width),
        }
    )
    sides = ["pred", "truth"] if rows_are_predictions else ["truth", "pred"]
    message = f"{given.title} is a counted matrix, read with the true classes as its "
    if rows_are_predictions:
        message += "columns and the predictions as its rows."
    else:
        message += "rows and the predictions as its columns. If it is the other way round, use "
        message += f"{option('transpose', True)}."
    long_form = in_memory(given.title, [*sides, "count"], long.filter(pl.col("2") != "0"))
    return replace(
        long_form, notes=[*given.notes, Finding("read_as_matrix", message)], is_counted=True
    )


def _without_axis_word(names: list[str]) -> tuple[list[str], str | None]:
    """`cat` and `dog` for `Actual cat` and `Actual dog`, with the role that the word gives."""
    matches = [_AXIS_WORD.match(name) for name in names if not is_margin(name)]
    if not matches or not all(matches) or matches[0] is None:
        return names, None
    return [_AXIS_WORD.sub("", name, count=1) for name in names], suggested_role(matches[0][1])


def _classes(names: list[str]) -> set[Any]:
    return {typed_value(name.casefold()) for name in names if not is_margin(name)}


def _without_margin(names: list[str], lines: Iterable[Iterable[object]], title: str) -> list[int]:
    """The places of the classes: all but one that holds the sum of every line."""
    places = list(range(len(names)))
    margin = next((place for place in reversed(places) if is_margin(names[place])), None)
    if margin is None:
        return places
    numbers = ([whole_number_in(cell) or 0 for cell in line] for line in lines)
    adds_up = all(
        not any(isinstance(n, str) for n in line) and math.isclose(sum(line), 2 * line[margin])
        for line in numbers
    )
    # ALL is a leukaemia and support a department, but hardly any class is called Total.
    could_be_class = squashed(names[margin]) in ("all", "support")
    if not adds_up and not could_be_class:
        raise InputError(
            f"{title} is a matrix whose {quoted(names[margin])} is not the sum of its counts. "
            "Correct it, or remove the totals."
        )
    is_class = could_be_class and not (adds_up and len(names) > 2)
    return [place for place in places if is_class or place != margin]


def _check_counts(cells: pl.DataFrame, title: str) -> None:
    values = {cell for column in cells for cell in column.unique()}
    if shares := [cell for cell in values if isinstance(typed_value(cell), float)]:
        raise InputError(
            f"{title} is a matrix with values such as {quoted(min(shares))}, which are shares and "
            "do not tell how many cases there were. Save the counts instead."
        )
    if not any(map(whole_number_in, values)):
        raise InputError(f"{title} is a matrix of zeros. It needs at least one case.")
