"""Cells that list a class for each position, such as a sentence's tags. Each position is a case.

The positions of one list are not independent, so the lists become groups.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from fourfold._columns.cell_text import ENTITY_TAG
from fourfold._columns.column import Column
from fourfold._columns.labels import Labels, read_labels
from fourfold._columns.padding import IGNORE_INDEX
from fourfold._columns.roles import Role
from fourfold._columns.rows import check_aligned
from fourfold._columns.weights import Weights
from fourfold._input.parsing.list_cells import as_cells, parsed
from fourfold._input.parsing.masks import with_rows_as_groups
from fourfold._input.sources.source_table import SourceTable
from fourfold._kernels import Array
from fourfold._support.findings import Finding
from fourfold._support.wording import plural
from fourfold.errors import InputError

_INDICATOR_VALUES = {0, 1, -1, None}
"""Lists of only these, mostly of one length, say which labels a case has. -1 is unknown."""


def explode_sequences(table: SourceTable) -> SourceTable:
    """One row for each position, if the truth and predictions are sequences; else `table`."""
    truths = table.labels(Role.TRUTH)
    preds = table.labels(Role.PREDS)
    if len(truths) != 1 or not preds or Role.SCORES in table.columns or not _has_lists(truths[0]):
        return table
    truth = truths[0].mapped(parsed)
    preds = [column.mapped(parsed) for column in preds]
    if not are_sequences(truth.values or ()):
        return table
    check_aligned([truth, *table.all_columns])
    lengths = _list_lengths(truth)
    if any((_list_lengths(pred) != lengths).any() for pred in preds):
        _refuse_if_surely_sequences(truth, preds, table)
        return table
    may_come_apart = not (Role.GROUP in table.columns or table.provenance.has_summed_costs)
    if may_come_apart and table.merged_rows is not None and table.merged_rows.max() > 1:
        return explode_sequences(_unmerged(table, table.merged_rows))
    rows = np.repeat(np.arange(len(lengths)), lengths)
    exploded = with_rows_as_groups(table, len(lengths), "list").take(rows)
    finding = Finding(
        "read_as_mask",
        f"The truth and the predictions are lists of equal length in each of "
        f"{plural(table.count_rows(), 'row')}, and each position counts as one case.",
    )
    classes: dict[Role, list[Column]] = {
        Role.TRUTH: [_concatenated(truth)],
        Role.PREDS: list(map(_concatenated, preds)),
    }
    account = table.provenance.account.adding(exploded.count_rows() - table.count_rows())
    exploded = replace(exploded, columns=exploded.columns | classes)
    return exploded.with_account(account).with_notes(finding)


def _unmerged(table: SourceTable, merged_rows: Array) -> SourceTable:
    """A table with each merged row taken apart again, since equal lists are still separate units.

    The rows share their total weight equally, and their count as evenly as whole numbers can.
    """
    rows = np.repeat(np.arange(table.size), merged_rows)
    copies = merged_rows[rows]
    copy_number = np.arange(len(rows)) - np.repeat(merged_rows.cumsum() - merged_rows, merged_rows)
    apart = table.take(rows)
    assert apart.weights is not None
    totals = apart.weights
    weights = Weights(len(rows), (totals.counts + copy_number) // copies)
    if totals.weighted:
        shares = weights.counts / totals.counts
        norm = totals.root_sum_squares * np.sqrt(shares)
        weights = replace(weights, weight=totals.amounts * shares, norm=norm)
    return replace(apart, merged_rows=None, weights=weights)


def _has_lists(column: Labels) -> bool:
    """Whether the first value of a column that is not missing is a list, or spells one."""
    first = next((value for value in column.values or () if value is not None), None)
    return isinstance(parsed(first), list)


def are_sequences(values: Iterable[object]) -> bool:
    """Whether the cells are lists with padding, repeats or entity tags, unlike sets of labels."""
    cells: list[Any] = list(values)
    if not all(isinstance(cell, list) for cell in cells):
        return False
    items = list(chain.from_iterable(cells))
    if any(isinstance(item, list | dict) for item in items):
        return False
    lengths = Counter(map(len, cells))
    if max(lengths, default=0) <= 1:
        return False
    if set(items) <= _INDICATOR_VALUES and 2 * max(lengths.values()) > len(cells):
        return False
    return _are_entity_tags(items) or any(
        len(set(cell)) < len(cell) or (IGNORE_INDEX in cell and len(cell) > 1) for cell in cells
    )


def _are_entity_tags(items: Iterable[object]) -> bool:
    """Whether the items are all tags such as B-PER and O, and some of them start an entity."""
    tags = set(map(str, items))
    return all(map(ENTITY_TAG.fullmatch, tags)) and any(tag.startswith("B-") for tag in tags)


def _refuse_if_surely_sequences(truth: Labels, preds: list[Labels], table: SourceTable) -> None:
    """Raise the error for predictions of other lengths than a truth that is padded or has tags.

    Other lists of unequal length may be sets of labels.
    """
    items = set(chain.from_iterable(truth.values or ()))
    if IGNORE_INDEX not in items and not _are_entity_tags(items):
        return
    lists = "padded lists" if IGNORE_INDEX in items else "lists of tags"
    differs = np.logical_or.reduce([_list_lengths(pred) != _list_lengths(truth) for pred in preds])
    _, where = table.origin.describe(differs)
    raise InputError(
        f"{truth.name} has {lists}, but the predictions do not have one class for each of "
        f"their positions in {where}. Give lists of equal length."
    )


def _list_lengths(column: Labels) -> Array:
    """The length of each row's list, or -1 if it has none."""
    length_by_value = [len(cell) if isinstance(cell, list) else -1 for cell in column.values or ()]
    return np.asarray(np.array(length_by_value)[column.data])


def _concatenated(column: Labels) -> Labels:
    """One column with the items of all the rows' lists, end to end."""
    items = list(chain.from_iterable(column.decode(column.data)))
    return read_labels(as_cells(items), column.name)
