"""A table that is already a confusion matrix, with labelled rows and columns."""

import math
import re
from dataclasses import replace
from typing import Any

import polars as pl

from fourfold._sources.files.part import Part, in_memory
from fourfold._sources.headers import squashed, suggested_role
from fourfold._sources.query import ROW
from fourfold._sources.spelling import sampled_value, tidy
from fourfold.errors import InputError, option, quoted

_MARGINS = {"all", "total", "totals", "sum"}
_AXIS_WORD = re.compile(r"(?i)(true|truth|actual|pred|predicted|prediction)[\s_:.=-]+(?=\S)")


def as_long_form(part: Part, *, transpose: bool) -> Part | None:
    """The matrix as rows of truth, prediction and count, or None if the part is no matrix."""
    used = [p for p, name in enumerate(part.names) if name or any(map(tidy, part.head[p]))]
    if len(used) < 3:
        return None
    corner, *places = used
    row_names, row_word = _without_axis_word([tidy(name) for name in part.head[corner]])
    column_names, column_word = _without_axis_word([part.names[place] for place in places])
    rows, columns = ({sampled_value(n) for n in names} for names in (row_names, column_names))
    numbers = (sampled_value(cell) for place in places[:50] for cell in part.head[place][:50])
    if len(set(row_names)) < len(row_names) or 2 * len(rows & columns) <= max(
        len(rows), len(columns)
    ):
        return None
    if any(isinstance(number, str) for number in numbers):
        return None

    table = pl.concat(part.batches(used))
    row_names, _ = _without_axis_word([tidy(name) for name in table[str(corner)]])
    cells = table.select(map(str, places))
    if squashed(column_names[-1]) in _MARGINS and _is_margin(cells.rows()):
        cells, column_names = cells[:, :-1], column_names[:-1]
    if squashed(row_names[-1]) in _MARGINS and _is_margin([column.to_list() for column in cells]):
        cells, row_names = cells[:-1], row_names[:-1]
    _check_counts(cells, part.title)

    hint = row_word or suggested_role(re.split(r"[\\/|]", part.names[corner])[0])
    rows_are_predictions = transpose or hint == "pred" or column_word == "truth"
    long = pl.DataFrame(
        {
            "0": row_names * cells.width,
            "1": [name for name in column_names for _ in row_names],
            "2": pl.concat([column.cast(pl.String) for column in cells]).fill_null("0"),
            ROW: pl.concat([table[ROW][: cells.height]] * cells.width),
        }
    )
    sides = ["pred", "truth"] if rows_are_predictions else ["truth", "pred"]
    message = f"{part.title} is a counted matrix, read with the true classes as its "
    if rows_are_predictions:
        message += "columns and the predictions as its rows."
    else:
        message += "rows and the predictions as its columns. If it is the other way round, use "
        message += f"{option('transpose', True)}."
    long_form = in_memory(part.title, [*sides, "count"], long.filter(pl.col("2") != "0"))
    return replace(long_form, notes=[*part.notes, ("read_as_matrix", message)], is_counted=True)


def _without_axis_word(names: list[str]) -> tuple[list[str], str | None]:
    """`cat` and `dog` for `Actual cat` and `Actual dog`, with the role that the word gives."""
    matches = [_AXIS_WORD.match(name) for name in names if squashed(name) not in _MARGINS]
    if not matches or not all(matches) or matches[0] is None:
        return names, None
    return [_AXIS_WORD.sub("", name, count=1) for name in names], suggested_role(matches[0][1])


def _is_margin(lines: list[Any]) -> bool:
    """Whether the last value of every line is the sum of the others."""
    numbers = [[sampled_value(cell) or 0 for cell in line] for line in lines]
    if any(isinstance(number, str) for line in numbers for number in line):
        return False
    return all(math.isclose(sum(line[:-1]), line[-1]) for line in numbers)


def _check_counts(cells: pl.DataFrame, title: str) -> None:
    values = {cell for column in cells for cell in column.unique()}
    if shares := [cell for cell in values if isinstance(sampled_value(cell), float)]:
        raise InputError(
            f"{title} is a matrix with values such as {quoted(min(shares))}, which are shares and "
            "do not tell how many cases there were. Save the counts instead."
        )
    if not any(map(sampled_value, values)):
        raise InputError(f"{title} is a matrix of zeros. It needs at least one case.")
