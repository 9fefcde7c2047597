"""Sources that are paired by position: whether their indexes or their ids say otherwise."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from fourfold._columns.arrays import library_of
from fourfold._columns.cell_text import typed_value
from fourfold._columns.column import Column, Origin, column_title
from fourfold._columns.labels import Labels
from fourfold._input.detection.names import is_called_id
from fourfold._input.detection.preview import Preview
from fourfold._input.join.ids import SharedIds
from fourfold._input.sources.engines.dask_frames import index_restarts_per_partition
from fourfold._input.sources.source import STORED_INDEX, Source, is_on_a_cluster
from fourfold._kernels import Array
from fourfold._options import Options
from fourfold._support.wording import option, question
from fourfold.errors import InputError


def index_of(columns: Iterable[Column], data: Any) -> Any:
    """The pandas index that names the rows of some columns of `data`, or None."""
    indexed = next((column for column in columns if column.index is not None), None)
    if indexed is None:
        return None
    if is_on_a_cluster(data) and index_restarts_per_partition(indexed.index, data.npartitions):
        return None
    cases_a_row = math.prod(indexed.shape[1:])
    return indexed.index.repeat(cases_a_row) if cases_a_row > 1 else indexed.index


def check_same_index(indexes: Mapping[str, Any]) -> None:
    """Refuse sources whose pandas indexes differ. They come by name, with None for no index."""
    indexed = [(name, index) for name, index in indexes.items() if index is not None]
    for name, index in indexed[1:]:
        first_name, first = indexed[0]
        # Unequal lengths have a message of their own.
        if len(index) != len(first) or index.equals(first):
            continue
        pairs = zip(first, index, strict=True)
        differs = np.array([str(one) != str(other) for one, other in pairs])
        rows = Origin().describe(differs if differs.any() else ~differs)[1]
        raise InputError(
            f"The pandas indexes of {first_name} and {name} differ in {rows}. Line them up with "
            f".reindex(), or pair them with {option('id')}. If the rows are in one order already, "
            "use .reset_index(drop=True) on both."
        )


def may_store_an_index(source: Source) -> bool:
    """Whether a source is a file, or a table that pandas has put its index into."""
    return source.is_file or STORED_INDEX in source.names


def shuffled_order(source: Source, frame: object, options: Options) -> Array | None:
    """The pandas index of a source, stored or a `frame`'s, if it is 0, 1, 2... in another order.

    Any other index, such as that of a test split, says nothing to a source that has none.
    """
    if STORED_INDEX in source.names:
        index = whole_ids(source, STORED_INDEX, options).mapped(typed_value).as_numbers()
    elif library_of(frame) == "pandas" and not options.where:
        index = np.asarray(getattr(frame, "index", ()))
    else:
        return None
    in_order = np.arange(len(index))
    if index.dtype.kind not in "iuf" or np.array_equal(index, in_order):
        return None
    return index if np.array_equal(np.sort(index), in_order) else None


def check_shuffled_alike(orders: Mapping[str, Array | None]) -> None:
    """Refuse sources of which only some were shuffled. They come by name, with `shuffled_order`."""
    shuffled = [name for name, order in orders.items() if order is not None]
    for name, order in orders.items() if shuffled else ():
        if order is None or not np.array_equal(order, np.asarray(orders[shuffled[0]])):
            raise InputError(
                f"The pandas index of {shuffled[0]} shows that its rows were shuffled, and those "
                f"of {name} were not shuffled alike. Use .sort_index() first, or pair them "
                f"with {option('id')}. If they are in one order, use .reset_index(drop=True)."
            )


def id_names(source: Source, options: Options) -> list[str]:
    """The columns that are called ids, and whose first values do not repeat."""
    sample = Preview(source, (), options)
    named = [name for name in filter(is_called_id, source.names) if sample.column(name)]
    return [name for name in named if name not in source.unreadable and sample.is_unique(name)]


def whole_ids(source: Source, name: str, options: Options) -> Labels:
    """Every row of a column of ids."""
    (ids,) = source.load({"id": [name]}, options).columns["id"]
    assert isinstance(ids, Labels)
    return ids


def ids_agree(ids: SharedIds) -> bool:
    """Whether two columns have the same id in each row in which both have one."""
    ours, theirs = ids.codes
    if len(ours) != len(theirs):
        return False
    blank = len(ids.names)
    return bool(np.all((ours == theirs) | (ours == blank) | (theirs == blank)))


def check_one_order(name: str, ids: SharedIds) -> None:
    """Stop if two columns of one length have the same ids, but not in the same rows.

    They count as the same ids if most are in both. Otherwise each source has ids of its own, which
    say nothing about the order. Nor do row numbers that start at 0 in one and at 1 in the other.
    """
    ours, theirs = ids.codes
    if len(ours) != len(theirs) or ids_agree(ids):
        return
    is_ours = ids.times(0) > 0
    is_shared = is_ours & (ids.times(1) > 0)
    if 2 * is_shared.sum() <= is_ours.sum():
        return
    if {_first_row_number(ids, 0), _first_row_number(ids, 1)} == {0, 1}:
        return
    raise question(
        f"{column_title(name)} has its ids in two different orders. If it names each case in "
        f"both, use {option('id', name)}.",
        {"id": name},
    )


def _first_row_number(ids: SharedIds, side: int) -> int | None:
    """Where one column of ids starts to count, if it counts the rows from 0 or from 1."""
    names = [*ids.names, None]
    for start in (0, 1):
        numbered = enumerate(ids.codes[side], start)
        if all(names[code] == str(number) for number, code in numbered):
            return start
    return None
