"""The options `by=` and `show=`: the columns that they name, and the slices that those give."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Self

import numpy as np

from fourfold._columns.column import Column
from fourfold._columns.labels import Labels, plain_value
from fourfold._columns.rows import SLICING
from fourfold._data.slicing import Axis, Coded, SliceValue, Slicing
from fourfold._input.detection.names import columns_called
from fourfold._input.parsing.dates import PERIODS, Period, period_name, period_numbers, read_days
from fourfold._input.parsing.labels import Spelling
from fourfold._input.parsing.ranges import QUANTILES, Ranges
from fourfold._input.sources.source import Roles, SourceRows, is_names
from fourfold._kernels.encoding import encode_numbers
from fourfold._options import Options
from fourfold._support.records import record
from fourfold._support.wording import joined, option, quoted
from fourfold.errors import InputError

_CUTS = (*PERIODS, *QUANTILES)
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?", re.ASCII)


@record()
class SliceBy:
    """An option that takes several columns, of which some may be crossed."""

    role: str
    columns: list[object]
    names: list[str | None]
    """None for a column of the data, which has its own."""
    crossings: list[list[int]]
    """For each way of slicing, the places of its columns."""

    @classmethod
    def read(cls, options: Options, role: str = "by") -> Self:
        """An array, a dict of them, a name, a tuple of names to cross, or a list of those."""
        given = getattr(options, role)
        if given is None:
            return cls(role, [], [], [])
        if isinstance(given, Mapping):
            each = [[place] for place in range(len(given))]
            return cls(role, list(given.values()), list(map(str, given)), each)
        listed = [given] if isinstance(given, str | tuple) else given
        if (
            options.has_named_columns
            and isinstance(listed, list)
            and all(map(_names_columns, listed))
        ):
            crossings = [[item] if isinstance(item, str) else list(item) for item in listed]
            names = list(dict.fromkeys(name for crossing in crossings for name in crossing))
            places = dict.fromkeys(tuple(map(names.index, crossing)) for crossing in crossings)
            return cls(role, names, [None] * len(names), list(map(list, places)))
        name = getattr(given, "name", None)
        return cls(role, [given], [name if isinstance(name, str) and name else role], [[0]])

    @property
    def roles(self) -> Roles:
        """Its columns, to be read with the others."""
        return {self.role: self.columns} if self.columns else {}

    def shown(self, source: SourceRows) -> dict[str, Labels]:
        """The columns of `show=`, by name."""
        names = [name or source.names["show"][place] for place, name in enumerate(self.names)]
        columns = map(_numbers_as_such, source.rows.show) if source.is_text else source.rows.show
        return dict(zip(names, columns, strict=True))

    def slicings(self, source: SourceRows, options: Options) -> tuple[Slicing, ...]:
        """Each way of slicing."""
        found = list(self._coded(source, options))

        def slicing(places: list[int]) -> Slicing:
            by_name = dict(found[place] for place in places)
            if len(by_name) < len(places):  # one column is cut in two ways
                by_name = {str(self.columns[place]): found[place][1] for place in places}
            return Slicing.of(by_name)

        return tuple(map(slicing, self.crossings))

    def _coded(self, source: SourceRows, options: Options) -> Iterator[tuple[str, Coded]]:
        labels, dates = iter(source.rows.by), iter(source.rows.by_dates)
        numbers = iter(source.rows.by_numbers)
        names = {role: iter(source.names.get(role, ())) for role in SLICING}
        for given, cut in zip(self.names, source.cuts, strict=True):
            if cut in QUANTILES:
                coded = _by_quantile(next(numbers), cut, source)
            elif cut in PERIODS:
                coded = _by_period(next(dates), cut, options)
            else:
                coded = categories(next(labels), source, options)
            yield given or next(names[_role_of(cut)]), coded


def with_cuts(
    given: Roles, names_for: Callable[[str], Sequence[str]]
) -> tuple[Roles, list[str | None]]:
    """The roles without the cut in any name such as `day:week`, and each `by` column's cut."""
    roles, cuts = {role: list(held) for role, held in given.items() if role != "by"}, []
    for column in given.get("by", ()):
        name, cut = _parted(column, names_for) if isinstance(column, str) else (column, None)
        roles.setdefault(_role_of(cut), []).append(name)
        cuts.append(cut)
    return dict(roles), cuts


def without_cut(name: str) -> str:
    """What a name has before its last colon, or all of it."""
    return name.rpartition(":")[0] or name


def categories(column: Labels, source: SourceRows, options: Options) -> Coded:
    """A column's values, with a file's text read as its labels are."""
    if source.is_text:
        column = column.mapped(Spelling([column.distinct()], na=options.na).label)
    elif any(map(_is_blank, column.values or ())):
        column = column.mapped(lambda value: None if _is_blank(value) else value)
    # Codes decide how tied slices rank, so they must not vary.
    return Coded.of(column.with_missing_as_value().in_fixed_order())


def _parted(name: str, names_for: Callable[[str], Sequence[str]]) -> tuple[str, str | None]:
    base, cut = without_cut(name), name.rpartition(":")[2].strip().lower()
    if name in names_for(name) or base == name:
        return name, None
    if cut in _CUTS:
        return base, cut
    if columns_called(base, names_for(base)) and not columns_called(name, names_for(name)):
        raise InputError(
            f"{option('by')} cannot cut {quoted(base)} by {quoted(cut)}. Cut dates by "
            f"{joined(PERIODS, 'or')}, and numbers by {joined(QUANTILES, 'or')}."
        )
    return name, None


def _numbers_as_such(column: Labels) -> Labels:
    """A file's column as numbers if it has nothing else. Digits after a leading 0 are a code."""
    texts = column.values or ()
    if not all(isinstance(text, str) and _PLAIN_NUMBER.fullmatch(text) for text in texts):
        return column
    return replace(column, values=[plain_value(Decimal(text)) for text in texts] or None)


def _is_blank(value: object) -> bool:
    return isinstance(value, str) and not value.strip()


def _role_of(cut: str | None) -> str:
    return "by" if cut is None else "by_numbers" if cut in QUANTILES else "by_dates"


def _by_period(column: Labels, period: Period, options: Options) -> Coded:
    days = read_days(column, options.na)
    is_blank = np.isnan(days)
    numbers = period_numbers(np.nan_to_num(days), period)
    numbers[is_blank] = blank = numbers[~is_blank].max(initial=0) + 1
    codes, used = encode_numbers(numbers)
    places = used[used != blank].tolist()
    starts = [period_name(place, period) for place in places]
    values: list[SliceValue] = [
        f"week of {start}" if period == "week" else start for start in starts
    ]
    return Coded(codes, [*values, None], Axis(places, starts, period, is_time=True))


def _by_quantile(column: Column, cut: str, source: SourceRows) -> Coded:
    if not isinstance(column, Ranges):  # which a cluster sends
        column = Ranges.of(column, cut, source.rows.weights.cases)
    numbers, edges, (codes, used) = column.numbers, column.edges, encode_numbers(column.data)
    places = used[used <= len(edges)].tolist()
    starts = [numbers.spelled(edges[place - 1]) if place else "" for place in places]
    values: list[SliceValue] = [numbers.words(edges, place, place + 1) for place in places]
    return Coded(codes, [*values, None], Axis(places, starts, cut, is_time=False))


def _names_columns(item: object) -> bool:
    return isinstance(item, str) or (isinstance(item, tuple) and is_names(item))
