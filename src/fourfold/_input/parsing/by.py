"""The option `by=`: how each of its columns is cut, and the slices that they give."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fourfold._columns.column import Column
from fourfold._columns.labels import Labels
from fourfold._columns.roles import SLICING, Role
from fourfold._data.slicing import Axis, CodedColumn, SliceValue, Slicing
from fourfold._data.timeline import Timeline
from fourfold._input.detection.names import columns_called
from fourfold._input.parsing.column_argument import ColumnArgument
from fourfold._input.parsing.dates import PERIODS, Period, period_name, period_numbers, read_days
from fourfold._input.parsing.labels import Spelling
from fourfold._input.parsing.ranges import QUANTILES, Ranges
from fourfold._input.parsing.rows_to_parse import RowsToParse
from fourfold._input.sources.source import Roles, names_among
from fourfold._kernels.encoding import encode_numbers
from fourfold._options import Options
from fourfold._support.wording import joined, option, quoted
from fourfold.errors import InputError

_CUTS = (*PERIODS, *QUANTILES)
"""What may follow a column's name and a colon, as in `day:week` or `age:quartile`."""


def read_slicings(source: RowsToParse, options: Options) -> tuple[Slicing, ...]:
    """The rows split into slices, once for each column or crossing of columns in `by=`."""
    by = ColumnArgument.read(options, Role.BY)
    columns = list(_coded_columns(by, source, options))
    slicings = []
    for crossing in by.entries:
        by_name = dict(columns[index] for index in crossing)
        if len(by_name) < len(crossing):  # one column is cut in two ways
            by_name = {str(by.columns[index]): columns[index][1] for index in crossing}
        slicings.append(Slicing.from_columns(by_name))
    return tuple(slicings)


def _coded_columns(
    by: ColumnArgument, source: RowsToParse, options: Options
) -> Iterator[tuple[str, CodedColumn]]:
    """Each column of `by=` with its name, coded by category, by period or by range."""
    labels = iter(source.rows.by)
    dates = iter(source.rows.by_dates)
    numbers = iter(source.rows.by_numbers)
    names = {role: iter(source.column_names(role)) for role in SLICING}
    for name, cut in zip(by.names, source.cuts, strict=True):
        if cut in QUANTILES:
            coded = _cut_into_ranges(next(numbers), cut, source)
        elif cut in PERIODS:
            coded = _cut_into_periods(next(dates), cut, options)
        else:
            coded = read_categories(next(labels), options, is_text=source.provenance.is_text)
        yield name or next(names[_role_for_cut(cut)]), coded


def with_cuts(
    roles: Roles, names_for: Callable[[str], Sequence[str]]
) -> tuple[Roles, list[str | None]]:
    """Take the cut off each `by` column such as `day:week`, and give the column the cut's role.

    `names_for` gives the names of the source that a column is in. The result is the new roles, and
    the cut of each `by` column, or None if it has none.
    """
    new_roles = {role: list(columns) for role, columns in roles.items()}
    by_columns = new_roles.pop(Role.BY, [])
    cuts = []
    for column in by_columns:
        cut = None
        if isinstance(column, str):
            column, cut = _split_off_cut(column, names_for)
        new_roles.setdefault(_role_for_cut(cut), []).append(column)
        cuts.append(cut)
    return dict(new_roles), cuts


def quantile_cuts(roles: Roles, options: Options) -> list[str]:
    """The cut, "quartile" or "decile", of each column that `with_cuts` made one of `by_numbers`."""
    uncut_names = names_among(roles.get(Role.BY))
    _, cuts = with_cuts(ColumnArgument.read(options, Role.BY).roles, lambda _: uncut_names)
    return [cut for cut in cuts if cut in QUANTILES]


def without_cut(name: str) -> str:
    """The part of a column's name before its last colon, or the whole name if it has none."""
    return name.rpartition(":")[0] or name


def read_categories(column: Labels, options: Options, *, is_text: bool) -> CodedColumn:
    """Code a column by value, with blanks as one. A file's text is read as its labels are."""
    if is_text:
        column = column.mapped(Spelling([column.distinct()], na=options.na).label)
    elif any(map(_is_blank, column.values or ())):
        column = column.mapped(lambda value: None if _is_blank(value) else value)
    # Codes decide how tied slices rank, so they must not vary.
    return CodedColumn.from_labels(column.with_missing_as_value().in_fixed_order())


def _split_off_cut(name: str, names_for: Callable[[str], Sequence[str]]) -> tuple[str, str | None]:
    """Split `day:week` into the column and the cut, unless a column has that very name."""
    base = without_cut(name)
    if name in names_for(name) or base == name:
        return name, None
    cut = name.rpartition(":")[2].strip().lower()
    if cut in _CUTS:
        return base, cut
    if columns_called(base, names_for(base)) and not columns_called(name, names_for(name)):
        raise InputError(
            f"{option('by')} cannot cut {quoted(base)} by {quoted(cut)}. Cut dates by "
            f"{joined(PERIODS, 'or')}, and numbers by {joined(QUANTILES, 'or')}."
        )
    return name, None


def _is_blank(value: object) -> bool:
    """Whether a cell is text that is empty or only white space."""
    return isinstance(value, str) and not value.strip()


def _role_for_cut(cut: str | None) -> Role:
    """The role under which a `by` column with this cut is read: as labels, numbers or dates."""
    if cut is None:
        return Role.BY
    return Role.BY_NUMBERS if cut in QUANTILES else Role.BY_DATES


def _cut_into_periods(column: Labels, period: Period, options: Options) -> CodedColumn:
    """Code a column of dates by day, week, month, quarter or year, with the blanks last."""
    days = read_days(column, options.na)
    is_blank = np.isnan(days)
    numbers = period_numbers(np.nan_to_num(days), period)
    blank_number = numbers[~is_blank].max(initial=0) + 1
    numbers[is_blank] = blank_number
    codes, used = encode_numbers(numbers)
    positions = used[used != blank_number].tolist()
    starts = [period_name(position, period) for position in positions]
    names: list[SliceValue] = [
        f"week of {start}" if period == "week" else start for start in starts
    ]
    axis = Axis(positions, starts, period, is_time=True)
    return CodedColumn(codes, [*names, None], axis, Timeline.from_days(days))


def _cut_into_ranges(column: Column, cut: str, source: RowsToParse) -> CodedColumn:
    """Code a column of numbers by quartile or decile, with the blanks last."""
    if not isinstance(column, Ranges):  # A cluster may have cut it already.
        column = Ranges.from_numbers(column, cut, source.rows.weights.cases)
    numbers = column.distribution
    edges = column.edges
    codes, used = encode_numbers(column.data)
    positions = used[used <= len(edges)].tolist()
    starts = [numbers.formatted(edges[code - 1]) if code else "" for code in positions]
    names: list[SliceValue] = [numbers.range_name(edges, code, code + 1) for code in positions]
    return CodedColumn(codes, [*names, None], Axis(positions, starts, cut, is_time=False))
