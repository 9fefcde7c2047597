"""Notice a truth and predictions that name the classes differently, and work out the remedy."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from fourfold._columns.cell_text import typed_value
from fourfold._columns.classes import evident_pair
from fourfold._input.detection.names import words
from fourfold._input.detection.score_columns import FEWEST_TOO_GOOD
from fourfold._kernels import Array
from fourfold._support.wording import joined, listing, option, question
from fourfold._tables.confusion import ConfusionTable
from fourfold.errors import InputError

_MOST_PAIRS = 200
_CASES_A_CLASS, _FEWEST_CASES = 2, 8
"""With fewer, a model may well miss every class that it was shown."""


def check_one_vocabulary(table: ConfusionTable) -> None:
    """Stop where nearly all that is wrong would be the names. A model that always errs goes on."""
    labels, valid = table.classes.labels, table.pred < len(table.classes.labels)
    true_rows, said_rows = np.unique(table.true), np.unique(table.pred[valid])
    if not len(said_rows) or np.isin(said_rows, true_rows).all():
        return
    true, said = ([labels[row] for row in side.tolist()] for side in (true_rows, said_rows))
    start = f"The truth has {listing(true)}, but the predictions have {listing(said)}"
    has_enough = table.weights.total_cases >= _CASES_A_CLASS * (len(true) + len(said))
    if set(true).isdisjoint(said):
        pairs = _by_affix(true, said) or _by_both_affixes(true, said)
        are_unlike = _are_numbers(true) != _are_numbers(said)
        has_enough |= not _are_numbers(true) and table.weights.total_cases >= _FEWEST_CASES
        if pairs:
            raise _no_shared_class(start, [pairs], "")
        if are_unlike or (has_enough and min(len(true), len(said)) > 1):
            raise _no_shared_class(start, *_possible_pairings(table, true_rows, said_rows))
    elif has_enough and len(true) == len(said) > 1:
        _check_same_codes(table, true, said, start)


def check_no_row_of_totals(table: ConfusionTable) -> None:
    """Stop at one row that holds the sums of a truth and predictions of 0 and 1, as in a sheet."""
    labels = table.classes.labels
    if not 3 <= len(labels) <= 4 or labels[:2] != (0, 1) or table.pred.max() == len(labels):
        return
    true, said = np.take(labels, table.true), np.take(labels, table.pred)
    is_other = (true > 1) | (said > 1)
    cases = table.weights.counts
    if cases[is_other].sum() != 1:
        return
    sums = [int(side[~is_other] @ cases[~is_other]) for side in (true, said)]
    if sums == [true[is_other][0], said[is_other][0]] and min(sums) >= _FEWEST_CASES:
        raise question(
            f"One row has {sums[0]} and {sums[1]}, the sums of the others' 0 and 1, so it seems to "
            f"be a row of totals. Remove it, or leave it out with {option('ignore', sums[0])}.",
            {"ignore": sums[0]},
        )


def refusal_of_headers(message: str, classes: Sequence[Any], named: Sequence[Any]) -> InputError:
    """The refusal of score columns, with a remedy if they name classes that the truth numbers."""
    is_coded = (
        _are_numbers(classes)
        and not _are_numbers(named)
        and min(len(named), 3) <= len(classes) <= len(named)
    )
    if not (set(classes).isdisjoint(named) and len(named) <= _MOST_PAIRS):
        return InputError(message)
    pairs = _by_affix(classes, named)
    if is_coded and not pairs and {typed_value(c) for c in classes} <= set(range(len(named))):
        pairs = dict(enumerate(named))
    remedy = f"If they are the same classes under other names, say which with {option('relabel')}"
    if is_coded and pairs:
        remedy += "; the command here takes the columns to be in the order of the numbers"
    return question(f"{message} {remedy}.", *([{"relabel": pairs}] if pairs else []))


def check_order_of_scores(table: ConfusionTable) -> None:
    """Refuse unnamed score columns if permuting them makes their argmax far more accurate.

    `table` is the confusion matrix of the argmax in the order that they were taken to be in.
    """
    labels = table.classes.labels
    if len(labels) > _MOST_PAIRS:
        return
    cells = _cells(table, table.weights.counts)[:, :-1]
    best = _best_assignment(cells)
    gain = cells[np.arange(len(labels)), best].sum() - cells.trace()
    # By luck, the gain of one order has a standard deviation under the root of the number of cases,
    # and the best of all orders gains about a case a class more.
    critical_value = len(labels) + 3 * math.sqrt(cells.sum())
    if gain > critical_value:
        orders = tuple(labels[row] for row in np.argsort(best)), labels
        raise question(
            f"The scores do not name their classes. They fit the truth badly in the order "
            f"{listing(labels)}, and far better in the order {listing(orders[0])}. Only you know "
            f"which they are in: list it in {option('labels')}.",
            *({"labels": order} for order in orders),
        )


def _no_shared_class(start: str, pairings: list[dict[Any, Any]], caveat: str) -> InputError:
    is_short = pairings and len(pairings[0]) <= 3
    examples = [option("relabel", pairs) for pairs in pairings] if is_short else [option("relabel")]
    return question(
        f"{start}, so no prediction could be right. If they are the same classes under other "
        f"names, use {joined(examples, 'or')}.{caveat} If every prediction is indeed wrong, list "
        f"the classes in {option('labels')}.",
        *({"relabel": pairs} for pairs in pairings),
    )


def _check_same_codes(table: ConfusionTable, true: list[Any], said: list[Any], start: str) -> None:
    """Stop at -1/1 against 0/1, and at classes numbered from 1 against those numbered from 0."""
    remedy = f"If these are the classes, list them all in {option('labels')}."
    if evident_pair(true) and evident_pair(said) and true[1] == said[1]:
        pairs = {said[0]: true[0]}
        raise question(
            f"{start}. If both mean the same two classes, use {option('relabel', pairs)}. {remedy}",
            {"relabel": pairs},
        )
    if any(isinstance(label, str) for label in true) or {true[0], said[0]} != {0, 1}:
        return
    shift, labels = said[0] - true[0], np.array([*table.classes.labels, -2])
    gaps, amounts = labels[table.pred] - labels[table.true], table.weights.amounts
    is_shifted = said == [label + shift for label in true]
    if is_shifted and len(true) == 2:
        raise InputError(
            f"{start}, so they seem to code two classes in two ways. Only you know which class is "
            f"which: give both the same codes in the data. {remedy}"
        )
    if is_shifted and amounts[gaps == shift].sum() > amounts[gaps == 0].sum():
        raise InputError(
            f"{start}, and they agree best when one is moved by 1. If one counts from 0 and the "
            f"other from 1, renumber one in the data, since {option('relabel')} would change both. "
            f"{remedy}"
        )


def _are_numbers(labels: Sequence[Any]) -> bool:
    return not any(isinstance(typed_value(label), str) for label in labels)


def _by_affix(true: Sequence[Any], said: Sequence[Any]) -> dict[Any, Any]:
    """The new names, if one side is the other with something around it, as in `LABEL_1`."""
    for long, short in ((said, true), (true, said)):
        if len(long) > _MOST_PAIRS:
            continue
        bare = {str(label).casefold(): label for label in short}
        first = str(long[0]).casefold()
        cuts = [0, *(gap.end() for gap in re.finditer(r"[\W_]+|(?<=\D)(?=\d)", first))]
        ends = [len(first), *(gap.start() for gap in re.finditer(r"[\W_]+", first))]
        for head, tail in ((first[:cut], first[end:]) for cut in cuts for end in ends if cut < end):
            stems = [str(x).casefold().removeprefix(head).removesuffix(tail) for x in long]
            if 2 * sum(stem in bare for stem in stems) > len(stems):
                return {old: bare.get(stem, stem) for old, stem in zip(long, stems, strict=True)}
    return {}


def _by_both_affixes(true: Sequence[Any], said: Sequence[Any]) -> dict[Any, Any]:
    """The new names, if each side has its own word around the class, as in `Actual 1`."""
    if min(len(true), len(said)) < 2 or max(len(true), len(said)) > _MOST_PAIRS:
        return {}
    true_by_stem = dict(zip(_without_shared_words(true), true, strict=True))
    stems = _without_shared_words(said)
    if len(true_by_stem) < len(true) or not set(stems) <= true_by_stem.keys():
        return {}
    return {old: true_by_stem[stem] for old, stem in zip(said, stems, strict=True)}


def _without_shared_words(labels: Sequence[Any]) -> list[tuple[str, ...]]:
    shared = set.intersection(*(set(words(label)) for label in labels))
    return [tuple(word for word in words(label) if word not in shared) for label in labels]


def _possible_pairings(
    table: ConfusionTable, true_rows: Array, said_rows: Array
) -> tuple[list[dict[Any, Any]], str]:
    """The ways to pair classes whose names give no clue, and what to say of them.

    The best-scoring way flatters a bad model, so it is never offered alone.
    """
    if len(true_rows) != len(said_rows) or len(true_rows) > _MOST_PAIRS:
        return [], ""
    if len(table.true) == len(true_rows) and table.weights.total_cases >= FEWEST_TOO_GOOD:
        return [], (
            " But first check the truth: it matches the predictions one to one in every case, so "
            "it may be the predictions under other names."
        )
    in_order = np.arange(len(true_rows))
    orders = [in_order, in_order[::-1]] if len(true_rows) == 2 else [in_order]
    caveat = " Only you know which pairing is right: the one that scores better need not be."
    if len(true_rows) > 2:
        best = _best_assignment(_cells(table, table.weights.amounts)[np.ix_(true_rows, said_rows)])
        basis = "this pairs them in sorted order"
        if (best != in_order).any():
            orders = [best, in_order]
            basis = "the first scores best but need not be right, and the other is sorted"
        caveat = f" Only you know which class is which: {basis}."
    labels = table.classes.labels
    true = [labels[row] for row in true_rows]
    pairings = []
    for order in orders:
        said = [labels[row] for row in said_rows[order]]
        # Numbers get the names, and otherwise the predictions get the truth's.
        old, new = (true, said) if _are_numbers(true) and not _are_numbers(said) else (said, true)
        pairings.append(dict(zip(old, new, strict=True)))
    return pairings, caveat


def _cells(table: ConfusionTable, amounts: Array) -> Array:
    """The whole matrix, with a last column for invalid predictions."""
    classes = len(table.classes.labels)
    cells = np.zeros((classes, classes + 1))
    cells[table.true, table.pred] = amounts
    return cells


def _best_assignment(cells: Array) -> Array:
    """For each row of a square matrix its own column, such that they hold the most cases."""
    from scipy.optimize import linear_sum_assignment

    return np.asarray(linear_sum_assignment(cells, maximize=True)[1])
