"""A table that is already a confusion matrix, with labelled rows and columns."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import polars as pl

from fourfold._columns.cell_text import tidy_text, typed_value, whole_number_in
from fourfold._input.detection.names import squashed, suggested_role
from fourfold._input.formats.column_values import is_number
from fourfold._input.formats.file_table import FileTable, table_in_memory
from fourfold._input.sources.query import ROW
from fourfold._support.findings import Finding
from fourfold._support.wording import option, quoted
from fourfold._tables.dense import is_margin
from fourfold.errors import InputError

_ROLE_PREFIX = re.compile(r"(?i)(true|truth|actual|pred|predicted|prediction)[\s_:.=-]+(?=\S)")


def matrix_as_long_form(table: FileTable, *, transpose: bool) -> FileTable | None:
    """A confusion matrix as rows of truth, prediction and count, or None if `table` is not one.

    Its rows are the truth, unless `transpose` is set or its labels say otherwise.
    """
    positions = [
        position
        for position, name in enumerate(table.names)
        if name or any(map(tidy_text, table.head[position]))
    ]
    # Under a class in the corner stand counts: that matrix has no row labels.
    if len(positions) < 3 or is_number(table.names[positions[0]]):
        return None
    label_position, *count_positions = positions
    row_names, row_role = _without_role_prefix(list(map(tidy_text, table.head[label_position])))
    column_names, column_role = _without_role_prefix(
        [table.names[position] for position in count_positions]
    )
    if not _name_mostly_the_same_classes(row_names, column_names):
        return None
    first_cells = (cell for position in count_positions[:50] for cell in table.head[position][:50])
    if any(isinstance(whole_number_in(cell), str) for cell in first_cells):
        return None

    frame = pl.concat(table.batches(positions), how="diagonal")  # batches may differ in order
    row_names, _ = _without_role_prefix(list(map(tidy_text, frame[str(label_position)])))
    counts = frame.select(
        pl.col(str(position)).cast(pl.String).str.strip_chars() for position in count_positions
    )
    counts = counts.select(pl.all().replace("", "0").fill_null("0"))
    class_columns = _positions_without_margin(column_names, counts.iter_rows(), table.title)
    class_rows = _positions_without_margin(row_names, counts.iter_columns(), table.title)
    counts = counts[class_rows, class_columns]
    row_numbers = frame[ROW][class_rows]
    row_names = [row_names[position] for position in class_rows]
    column_names = [column_names[position] for position in class_columns]
    _check_cells_are_counts(counts, table.title)

    if row_role is None:  # the corner may read `pred\true`
        row_role = suggested_role(re.split(r"[\\/|]", table.names[label_position])[0])
    rows_are_predictions = transpose or row_role == "pred" or column_role == "truth"
    cells = pl.DataFrame(
        {
            "0": row_names * counts.width,
            "1": [name for name in column_names for _ in row_names],
            "2": pl.concat(counts.get_columns()),
            ROW: pl.concat([row_numbers] * counts.width),
        }
    )
    names = ["pred", "truth", "count"] if rows_are_predictions else ["truth", "pred", "count"]
    long_form = table_in_memory(table.title, names, cells.filter(pl.col("2") != "0"))
    note = _orientation_note(table.title, rows_are_predictions=rows_are_predictions)
    return replace(long_form, notes=[*table.notes, note], is_counted=True)


def _orientation_note(title: str, *, rows_are_predictions: bool) -> Finding:
    """The finding that a file was read as a confusion matrix, and which way round."""
    message = f"{title} is a counted matrix, read with the true classes as its "
    if rows_are_predictions:
        message += "columns and the predictions as its rows."
    else:
        message += "rows and the predictions as its columns. If it is the other way round, use "
        message += f"{option('transpose', True)}."
    return Finding("read_as_matrix", message)


def _without_role_prefix(names: list[str]) -> tuple[list[str], str | None]:
    """Strip a prefix such as "Actual" from an axis's labels. Also return the role that it names.

    Unless the label of every class has such a prefix, the labels stay and the role is None.
    """
    prefixes = []
    for name in names:
        if is_margin(name):
            continue
        match = _ROLE_PREFIX.match(name)
        if match is None:
            return names, None
        prefixes.append(match[1])
    if not prefixes:
        return names, None
    return [_ROLE_PREFIX.sub("", name, count=1) for name in names], suggested_role(prefixes[0])


def _name_mostly_the_same_classes(row_names: list[str], column_names: list[str]) -> bool:
    """Whether no label repeats on either axis, and over half of the classes are on both."""
    if any(len(set(names)) < len(names) for names in (row_names, column_names)):
        return False
    row_classes = _classes_named(row_names)
    column_classes = _classes_named(column_names)
    return 2 * len(row_classes & column_classes) > max(len(row_classes), len(column_classes))


def _classes_named(names: list[str]) -> set[Any]:
    """The classes that an axis's labels name, ignoring letter case and any total."""
    return {typed_value(name.casefold()) for name in names if not is_margin(name)}


def _positions_without_margin(
    names: list[str], lines: Iterable[Iterable[object]], title: str
) -> list[int]:
    """The positions of the classes on one axis of a matrix, leaving out a marginal total.

    `names` are the axis's labels, and each of `lines` has one count for each label. A total that is
    not the sum of its counts is refused.
    """
    positions = list(range(len(names)))
    margins = [position for position in positions if is_margin(names[position])]
    if not margins:
        return positions
    margin = margins[-1]
    adds_up = all(_has_its_total_at(line, margin) for line in lines)
    # ALL is a leukaemia and support a department, but hardly any class is called Total.
    could_be_class = squashed(names[margin]) in ("all", "support")
    if not adds_up and not could_be_class:
        raise InputError(
            f"{title} is a matrix whose {quoted(names[margin])} is not the sum of its counts. "
            "Correct it, or remove the totals."
        )
    is_total = not could_be_class or (adds_up and len(names) > 2)
    if is_total:
        positions.remove(margin)
    return positions


def _has_its_total_at(line: Iterable[object], margin: int) -> bool:
    """Whether the cell at index `margin` of a matrix's row or column is the sum of the others."""
    counts = [0 if count is None else count for count in map(whole_number_in, line)]
    if any(isinstance(count, str) for count in counts):
        return False
    return math.isclose(sum(counts), 2 * counts[margin])


def _check_cells_are_counts(cells: pl.DataFrame, title: str) -> None:
    """Refuse a matrix that holds proportions, or nothing but zeros."""
    values = {cell for column in cells for cell in column.unique()}
    fractions = [cell for cell in values if isinstance(typed_value(cell), float)]
    if fractions:
        raise InputError(
            f"{title} is a matrix with values such as {quoted(min(fractions))}, which are shares "
            "and do not tell how many cases there were. Save the counts instead."
        )
    if not any(map(whole_number_in, values)):
        raise InputError(f"{title} is a matrix of zeros. It needs at least one case.")
