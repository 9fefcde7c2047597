"""Check that sources can be matched by position: no length, index or id says otherwise."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import combinations, product
from typing import Any, Self

import numpy as np

from fourfold._columns.arrays import library_of
from fourfold._columns.cell_text import typed_value
from fourfold._columns.column import Column, Origin, column_title
from fourfold._columns.labels import Labels
from fourfold._columns.roles import Role
from fourfold._input.detection.names import columns_called, is_called_id, squashed
from fourfold._input.detection.pooling.repeated_cases import case_id_column
from fourfold._input.detection.preview import Preview
from fourfold._input.join.ids import SharedIds
from fourfold._input.join.matching import Matching
from fourfold._input.sources.engines.dask_frames import index_restarts_per_partition
from fourfold._input.sources.source import (
    SAMPLE_ROWS,
    STORED_INDEX,
    Source,
    is_on_a_cluster,
    names_among,
)
from fourfold._kernels import Array
from fourfold._options import Options
from fourfold._support.records import record
from fourfold._support.wording import option, plural, question, quoted
from fourfold.errors import InputError

_MOST_ID_COLUMNS = 20
"""How many of a source's first columns are looked at, to find one that could hold ids."""


@record()
class RowOrder:
    """The evidence of the order of a source's rows, for checking a pairing by position."""

    unused_ids: dict[str, Labels]
    """The columns that look like ids, by name."""
    index: Any
    """The rows' pandas index, or None."""
    shuffle: Array | None
    """The source's pandas index, if it shows that the rows were shuffled."""

    @classmethod
    def read(cls, source: Source, rows: Iterable[Column], options: Options) -> Self:
        """The evidence in a source of `options.data`, and in the columns `rows` read from it."""
        shuffle = shuffled_order(source, options.data, options)
        if options.run is None:
            names = id_names(source, options)
            unused_ids = {name: whole_ids(source, name, options) for name in names}
        else:
            unused_ids = _ids_of_one_run(source, options)
        return cls(unused_ids, pandas_index(rows, options.data), shuffle)


def _ids_of_one_run(source: Source, options: Options) -> dict[str, Labels]:
    """The likeliest column of ids in a source of several runs, with each id only once, by name."""
    preview = Preview(source, names_among([options.run]), options)
    name = case_id_column(preview, {})
    if name is None or name in source.unreadable:
        return {}
    ids = whole_ids(source, name, options)
    _, first_rows = np.unique(ids.with_missing_as_value().dense_codes(), return_index=True)
    return {name: ids.take(np.sort(first_rows))}


def check_is_ordered(source: Source) -> None:
    """Refuse to pair by position the rows of a query that may return them in any order."""
    if not source.is_ordered:
        raise InputError(
            "Rows in a database or a cluster have no order. A query may not keep theirs if it "
            "joins, groups, sorts, samples, reshapes or calls a Python function. "
            f"Pair them with {option('id')}. If you know that it keeps their order, collect it "
            "first."
        )


def check_same_length(lengths: Mapping[str, int]) -> None:
    """Refuse sources whose numbers of rows differ. `lengths` has them by the source's name."""
    (first_name, first_length), *others = lengths.items()
    for name, length in others:
        if length == first_length:
            continue
        message = (
            f"{first_name} has {plural(first_length, 'row')}, and {name} has {length:,}. "
            f"Give both a row for each case, or pair them with {option('id')}."
        )
        if abs(length - first_length) == 1:
            message += (
                f" If a file's first row was misread, use {option('header', True)} or "
                f"{option('header', False)}."
            )
        raise InputError(message)


def pandas_index(columns: Iterable[Column], data: Any) -> Any:
    """The pandas index of `columns`, which were read from `data`, with an entry for each case.

    It is None if they have no index, or only the row numbers of Dask's partitions.
    """
    indexed = next((column for column in columns if column.index is not None), None)
    if indexed is None:
        return None
    if is_on_a_cluster(data) and index_restarts_per_partition(indexed.index, data.npartitions):
        return None
    cases_per_row = math.prod(indexed.shape[1:])
    return indexed.index.repeat(cases_per_row) if cases_per_row > 1 else indexed.index


def check_same_index(indexes: Mapping[str, Any]) -> None:
    """Refuse sources whose pandas indexes differ. `indexes` has each one's, or None, by name."""
    indexed = [(name, index) for name, index in indexes.items() if index is not None]
    if not indexed:
        return
    first_name, first_index = indexed[0]
    for name, index in indexed[1:]:
        # Unequal lengths have a message of their own.
        if len(index) != len(first_index) or index.equals(first_index):
            continue
        pairs = zip(first_index, index, strict=True)
        differs = np.array([str(one) != str(other) for one, other in pairs])
        if not differs.any():
            # The entries are written alike, so it is their type that differs, in every row.
            differs = ~differs
        _, which_rows = Origin().describe(differs)
        raise InputError(
            f"The pandas indexes of {first_name} and {name} differ in {which_rows}. Line them up "
            f"with .reindex(), or pair them with {option('id')}. If the rows are in one order "
            "already, use .reset_index(drop=True) on both."
        )


def may_store_an_index(source: Source) -> bool:
    """Whether a source is a file, or a table into which pandas has saved its index."""
    return source.is_file or STORED_INDEX in source.names


def shuffled_order(source: Source, frame: object, options: Options) -> Array | None:
    """The pandas index of a source if it shows a shuffle, by being 0, 1, 2... in another order.

    The index is one saved in the source, or that of `frame`, the data that the source reads. Any
    other index, such as that of a test split, gives None: it says nothing to a source without one.
    """
    if STORED_INDEX in source.names:
        index = whole_ids(source, STORED_INDEX, options).mapped(typed_value).as_numbers()
    elif library_of(frame) == "pandas" and not options.where:
        index = np.asarray(getattr(frame, "index", ()))
    else:
        return None
    row_numbers = np.arange(len(index))
    if index.dtype.kind not in "iuf" or np.array_equal(index, row_numbers):
        return None
    return index if np.array_equal(np.sort(index), row_numbers) else None


def check_shuffled_alike(orders: Mapping[str, Array | None]) -> None:
    """Refuse sources unless all or none were shuffled, and all in the same way.

    `orders` has each source's `shuffled_order` by the source's name.
    """
    shuffled = [(name, order) for name, order in orders.items() if order is not None]
    if not shuffled:
        return
    first_name, first_order = shuffled[0]
    for name, order in orders.items():
        if order is None or not np.array_equal(order, first_order):
            raise InputError(
                f"The pandas index of {first_name} shows that its rows were shuffled, and those "
                f"of {name} were not shuffled alike. Use .sort_index() first, or pair them "
                f"with {option('id')}. If they are in one order, use .reset_index(drop=True)."
            )


def id_names(source: Source, options: Options) -> list[str]:
    """The columns of a source that are named like ids, and whose first values do not repeat."""
    preview = Preview(source, (), options)
    named = [name for name in source.names if is_called_id(name) and preview.column(name)]
    return [name for name in named if name not in source.unreadable and preview.is_unique(name)]


def whole_ids(source: Source, name: str, options: Options) -> Labels:
    """Load every row of the column of ids called `name`."""
    (ids,) = source.load({Role.ID: [name]}, options).labels(Role.ID)
    return ids


def possible_id_columns(preview: Preview) -> list[str]:
    """The columns, under any name, whose sampled values do not repeat and are no model's output."""
    if len(preview.free) <= 1:
        return []
    names = preview.free[:_MOST_ID_COLUMNS]
    names = [name for name in names if preview.role_of(name) in (None, "index")]
    return [name for name in names if preview.is_unique(name) and not preview.list_width(name)]


def check_truth_in_same_order(predictions: Source, truths: Source, options: Options) -> None:
    """Refuse to match predictions and truth by position if they list their ids in two orders.

    In the sampled rows the ids may be under any name. Columns named like ids are compared in full.
    """
    prediction_preview = Preview(predictions, (), options)
    truth_preview = Preview(truths, (), options)
    pairs = product(possible_id_columns(prediction_preview), possible_id_columns(truth_preview))
    for name, truth_name in pairs:
        if _samples_show_two_orders(
            prediction_preview.column(name),
            truth_preview.column(truth_name),
            are_named_alike=_could_name_same_ids(name, truth_name),
        ):
            id_name = truth_name if truths.has_header and truth_name else name
            raise question(
                f"The ids in {quoted(id_name)} are not in one order in the predictions and in "
                f"the truth. Join them with {option('id', id_name)}.",
                {"id": id_name},
            )
    # The two orders may part only after the rows that were sampled.
    for name in id_names(predictions, options):
        truth_names = columns_called(name, id_names(truths, options))
        if truth_names and len(prediction_preview.column(name)) >= SAMPLE_ROWS:
            prediction_ids = whole_ids(predictions, name, options)
            truth_ids = whole_ids(truths, truth_names[0], options)
            check_ids_in_same_order([{name: prediction_ids}, {name: truth_ids}])


def _could_name_same_ids(name: str, other_name: str) -> bool:
    """Whether two columns are both named like ids, or have the same name however it is spelt."""
    if is_called_id(name) and is_called_id(other_name):
        return True
    return bool(name) and bool(columns_called(name, [other_name]))


def _samples_show_two_orders(
    ids: list[object], other_ids: list[object], *, are_named_alike: bool
) -> bool:
    """Whether the first values of two columns look like the same ids in different orders."""
    if ids[: len(other_ids)] == other_ids[: len(ids)]:
        return False
    has_row_numbers = _counts_from_zero(ids) or _counts_from_zero(other_ids)
    if has_row_numbers and _is_ascending(ids) and _is_ascending(other_ids):
        return False
    are_mostly_shared = 2 * len(set(ids) & set(other_ids)) > len(ids)
    # The first rows of two long files in other orders need not share any id.
    return are_mostly_shared or (are_named_alike and len(ids) >= SAMPLE_ROWS)


def _counts_from_zero(values: list[object]) -> bool:
    """Whether the values are 0, 1, 2 and so on."""
    return values == list(range(len(values)))


def _is_ascending(values: list[object]) -> bool:
    """Whether the values ascend as text, with shorter text first so that 2 comes before 10."""
    return values == sorted(values, key=lambda value: (len(str(value)), str(value)))


def check_ids_in_same_order(id_columns: Iterable[Mapping[str, Labels]]) -> list[str]:
    """Refuse sources if two of them have the same ids in different orders.

    `id_columns` has each source's columns of ids by name; those named alike are compared. Returns
    the names of the columns that differ in some other way, which says nothing about the order.
    """
    named_alike = defaultdict(list)
    for columns in id_columns:
        by_plain_name = {squashed(name): (name, ids) for name, ids in columns.items()}
        for plain_name, column in by_plain_name.items():
            named_alike[plain_name].append(column)
    differing = []
    for alike in named_alike.values():
        if len(alike) < 2:
            continue
        shared_ids = SharedIds.from_columns(*(ids for _, ids in alike))
        for first, second in combinations(range(len(alike)), 2):
            name, _ = alike[first]
            pair = shared_ids.pair(first, second)
            if _agree_row_by_row(pair):
                continue
            if _are_same_ids_reordered(pair):
                raise question(
                    f"{column_title(name)} has its ids in two different orders. If it names each "
                    f"case in both, use {option('id', name)}.",
                    {"id": name},
                )
            differing.append(name)
    return list(dict.fromkeys(differing))


def _agree_row_by_row(pair: SharedIds) -> bool:
    """Whether two columns have one length, and the same id in each row in which both have one."""
    first, second = pair.codes
    if len(first) != len(second):
        return False
    blank = pair.blank_code
    return bool(np.all((first == second) | (first == blank) | (second == blank)))


def _are_same_ids_reordered(pair: SharedIds) -> bool:
    """Whether two columns of ids that differ row by row hold the same ids in two orders.

    They count as the same ids if most are in both. Otherwise each source has ids of its own, which
    say nothing about the order. Nor do row numbers that start at 0 in one and at 1 in the other.
    """
    first, second = pair.codes
    if len(first) != len(second):
        return False
    is_in_first, is_in_second = Matching.by_id(pair).is_present
    if 2 * np.count_nonzero(is_in_first & is_in_second) <= np.count_nonzero(is_in_first):
        return False
    names = [*pair.names, None]
    return {_first_row_number(first, names), _first_row_number(second, names)} != {0, 1}


def _first_row_number(codes: Array, names: list[str | None]) -> int | None:
    """0 or 1 if a column of ids just numbers the rows from there, and otherwise None.

    `codes` has each row's id as a place in `names`.
    """
    for start in (0, 1):
        if all(names[code] == str(number) for number, code in enumerate(codes, start)):
            return start
    return None
