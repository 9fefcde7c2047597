"""The codes of the searched columns of a frame, worked out from a few rows for each."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw

from fourfold._columns.labels import read_labels
from fourfold._columns.rows import SEARCHED
from fourfold._input.detection.names import is_called_id
from fourfold._input.parsing.by import categories
from fourfold._input.parsing.dates import looks_like_date
from fourfold._input.parsing.search_columns import (
    LEEWAY,
    MOST_VALUES,
    MOST_VALUES_ALONE,
    SHARES,
    SearchedColumn,
    as_days,
)
from fourfold._input.sources.cluster.coding import ByRange, ByValue, Coding, by_day
from fourfold._input.sources.cluster.quantiles import Wanted, abridged
from fourfold._input.sources.query import Plan, Query, run
from fourfold._input.sources.source import SourceRows
from fourfold._options import Options

_MOST_DAYS = 100_000
_SPELLINGS_OF_BLANK = 100


def coded_columns(
    kept: Query, plan: Plan, read: SourceRows, options: Options
) -> Iterator[tuple[SearchedColumn, Coding]]:
    """Each column as it would be in memory, and the rule that gives a row its code."""
    schema, numeric = kept.collect_schema(), plan.aliases_of("searched_numbers")
    names = {key: plan.aliases[key][1] for role in SEARCHED for key in plan.aliases_of(role)}
    numeric += [key for key in names if schema[key].is_numeric() and not is_called_id(names[key])]
    numbers = abridged(kept, dict.fromkeys(numeric, Wanted(SHARES, LEEWAY, MOST_VALUES)))
    for key, name in names.items():
        if key in numbers:
            column = SearchedColumn.of_numbers(name, numbers[key])
            yield column, ByRange.of(key, column.edges or (), numbers[key].of_row.dtype)
        else:
            yield from _of_labels(kept, key, name, read, options)


def _of_labels(
    kept: Query, key: str, name: str, read: SourceRows, options: Options
) -> Iterator[tuple[SearchedColumn, Coding]]:
    """Ranges if every value is a date, and else the commonest values."""
    counted = _commonest(kept, key, MOST_VALUES_ALONE + _SPELLINGS_OF_BLANK)
    days, is_by_day = None, False
    if any(map(looks_like_date, counted[key].to_list())):
        each_day = _commonest(by_day(kept, [key]), key, _MOST_DAYS)
        labels = read_labels(each_day[key].to_native(), name)
        if len(each_day) < _MOST_DAYS:
            days = as_days(labels, each_day["cases"].to_numpy(), options)
        if is_by_day := days is not None or counted[key].dtype.is_temporal():
            counted = each_day
    if days is None:
        coded = categories(read_labels(counted[key].to_native(), name), read, options)
        columns = list(SearchedColumn.of_categories(name, coded, counted["cases"].to_numpy()))
    else:
        columns = [SearchedColumn.of_numbers(name, days)]
    for column in columns:
        coding = ByValue.of(counted[key], column.of_row, other=column.code_count - 1)
        yield column, replace(coding, is_by_day=is_by_day)


def _commonest(frame: Query, key: str, most: int) -> nw.DataFrame[Any]:
    """A column's blanks, and its commonest values with ties in the order that `categories` has."""
    counted = frame.group_by(key, drop_null_keys=False).agg(nw.sum("cases"))
    order = {"is_there": ~nw.col(key).is_null(), "rarity": -nw.col("cases")}
    if frame.collect_schema()[key] not in (nw.Binary, nw.Object, nw.Unknown):
        text = nw.col(key).cast(nw.String).fill_null("")
        order |= {
            "is_there": text.str.strip_chars() != "",
            "length": text.str.len_chars(),
            "text": text,
        }
    return run(counted.with_columns(**order).top_k(most, by=list(order), reverse=True))
