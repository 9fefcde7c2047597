"""Notice a truth and predictions that name the classes differently, and work out the remedy."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from fourfold._columns.cell_text import typed_value
from fourfold._columns.classes import conventional_binary_pair
from fourfold._input.detection.names import words
from fourfold._input.detection.score_columns import MIN_ROWS_TO_DOUBT_PERFECTION
from fourfold._kernels import Array
from fourfold._support.wording import joined, listing, option, question
from fourfold._tables.confusion import ConfusionTable
from fourfold.errors import InputError

_MAX_CLASSES_TO_PAIR = 200
# With fewer cases than these, a model may well miss every class that it was shown.
_MIN_CASES_PER_CLASS = 2
_MIN_CASES = 8


def check_one_vocabulary(table: ConfusionTable) -> None:
    """Raise an error if the truth and the predictions seem to use different names for the classes.

    A model that is merely always wrong passes.
    """
    labels = table.classes.labels
    is_valid = table.pred < len(labels)
    true_codes = np.unique(table.true)
    predicted_codes = np.unique(table.pred[is_valid])
    if not len(predicted_codes) or np.isin(predicted_codes, true_codes).all():
        return
    true = [labels[code] for code in true_codes.tolist()]
    predicted = [labels[code] for code in predicted_codes.tolist()]
    mismatch = f"The truth has {listing(true)}, but the predictions have {listing(predicted)}"
    cases = table.weights.total_cases
    has_enough_cases = cases >= _MIN_CASES_PER_CLASS * (len(true) + len(predicted))
    if not set(true).isdisjoint(predicted):
        if has_enough_cases and len(true) == len(predicted) > 1:
            _check_same_coding(table, true, predicted, mismatch)
        return
    relabelling = _relabelling_by_affix(true, predicted)
    if not relabelling:
        relabelling = _relabelling_by_shared_words(true, predicted)
    if relabelling:
        raise _no_shared_class_question(mismatch, [relabelling], caveat="")
    if not _are_numbers(true) and cases >= _MIN_CASES:
        has_enough_cases = True
    is_one_side_numeric = _are_numbers(true) != _are_numbers(predicted)
    if is_one_side_numeric or (has_enough_cases and min(len(true), len(predicted)) > 1):
        relabellings, caveat = _possible_relabellings(table, true_codes, predicted_codes)
        raise _no_shared_class_question(mismatch, relabellings, caveat)


def check_no_row_of_totals(table: ConfusionTable) -> None:
    """Raise a question if one row holds the column sums of a 0/1 truth and 0/1 predictions.

    Spreadsheets often end in such a row.
    """
    labels = table.classes.labels
    if not 3 <= len(labels) <= 4 or labels[:2] != (0, 1) or table.pred.max() == len(labels):
        return
    true = np.take(labels, table.true)
    predicted = np.take(labels, table.pred)
    is_outlier = (true > 1) | (predicted > 1)
    cases = table.weights.counts
    if cases[is_outlier].sum() != 1:
        return
    sums = [int(side[~is_outlier] @ cases[~is_outlier]) for side in (true, predicted)]
    if sums == [true[is_outlier][0], predicted[is_outlier][0]] and min(sums) >= _MIN_CASES:
        raise question(
            f"One row has {sums[0]} and {sums[1]}, the sums of the others' 0 and 1, so it seems to "
            f"be a row of totals. Remove it, or leave it out with {option('ignore', sums[0])}.",
            {"ignore": sums[0]},
        )


def refusal_of_headers(
    message: str, classes: Sequence[Any], header_classes: Sequence[Any]
) -> InputError:
    """The error for score columns that are named after other classes than the truth has.

    If the two share no class, it suggests `relabel=`, with the pairs where they can be worked out.
    """
    if not set(classes).isdisjoint(header_classes) or len(header_classes) > _MAX_CLASSES_TO_PAIR:
        return InputError(message)
    width = len(header_classes)
    truth_numbers_the_columns = (
        _are_numbers(classes)
        and not _are_numbers(header_classes)
        and min(width, 3) <= len(classes) <= width
    )
    relabelling = _relabelling_by_affix(classes, header_classes)
    remedy = f"If they are the same classes under other names, say which with {option('relabel')}"
    if truth_numbers_the_columns:
        if not relabelling and set(map(typed_value, classes)) <= set(range(width)):
            relabelling = dict(enumerate(header_classes))
        if relabelling:
            remedy += "; the command here takes the columns to be in the order of the numbers"
    answers = [{"relabel": relabelling}] if relabelling else []
    return question(f"{message} {remedy}.", *answers)


def check_order_of_scores(table: ConfusionTable) -> None:
    """Refuse unnamed score columns if permuting them makes their argmax far more accurate.

    `table` is the confusion matrix of the argmax in the order that they were taken to be in.
    """
    labels = table.classes.labels
    if len(labels) > _MAX_CLASSES_TO_PAIR:
        return
    matrix = _dense_matrix(table, table.weights.counts)[:, :-1]
    best_columns = _best_assignment(matrix)
    gain = matrix[np.arange(len(labels)), best_columns].sum() - matrix.trace()
    # By luck, the gain of one order has a standard deviation under the root of the number of cases,
    # and the best of all orders gains about one case more for each class.
    critical_value = len(labels) + 3 * math.sqrt(matrix.sum())
    if gain > critical_value:
        best_order = tuple(labels[code] for code in np.argsort(best_columns))
        raise question(
            f"The scores do not name their classes. They fit the truth badly in the order "
            f"{listing(labels)}, and far better in the order {listing(best_order)}. Only you know "
            f"which they are in: list it in {option('labels')}.",
            {"labels": best_order},
            {"labels": labels},
        )


def _no_shared_class_question(
    mismatch: str, relabellings: list[dict[Any, Any]], caveat: str
) -> InputError:
    """The error for a truth and predictions with no class in common, offering each relabelling."""
    if relabellings and len(relabellings[0]) <= 3:
        examples = [option("relabel", relabelling) for relabelling in relabellings]
    else:
        examples = [option("relabel")]
    return question(
        f"{mismatch}, so no prediction could be right. If they are the same classes under other "
        f"names, use {joined(examples, 'or')}.{caveat} If every prediction is indeed wrong, list "
        f"the classes in {option('labels')}.",
        *({"relabel": relabelling} for relabelling in relabellings),
    )


def _check_same_coding(
    table: ConfusionTable, true: list[Any], predicted: list[Any], mismatch: str
) -> None:
    """Raise an error for -1/1 against 0/1, or for classes numbered from 1 against from 0.

    `true` and `predicted` are each side's sorted classes, and `mismatch` opens the message.
    """
    remedy = f"If these are the classes, list them all in {option('labels')}."
    if (
        conventional_binary_pair(true)
        and conventional_binary_pair(predicted)
        and true[1] == predicted[1]
    ):
        relabelling = {predicted[0]: true[0]}
        raise question(
            f"{mismatch}. If both mean the same two classes, use "
            f"{option('relabel', relabelling)}. {remedy}",
            {"relabel": relabelling},
        )
    if any(isinstance(label, str) for label in true) or {true[0], predicted[0]} != {0, 1}:
        return
    shift = predicted[0] - true[0]
    if predicted != [label + shift for label in true]:
        return
    if len(true) == 2:
        raise InputError(
            f"{mismatch}, so they seem to code two classes in two ways. Only you know which class "
            f"is which: give both the same codes in the data. {remedy}"
        )
    labels = np.array([*table.classes.labels, -2])  # an invalid prediction is next to no class
    differences = labels[table.pred] - labels[table.true]
    amounts = table.weights.amounts
    if amounts[differences == shift].sum() > amounts[differences == 0].sum():
        raise InputError(
            f"{mismatch}, and they agree best when one is moved by 1. If one counts from 0 and the "
            f"other from 1, renumber one in the data, since {option('relabel')} would change both. "
            f"{remedy}"
        )


def _are_numbers(labels: Sequence[Any]) -> bool:
    """Whether every label is a number or a boolean, or text that spells one."""
    return not any(isinstance(typed_value(label), str) for label in labels)


def _relabelling_by_affix(true: Sequence[Any], predicted: Sequence[Any]) -> dict[Any, Any]:
    """Old names to new, if one side's classes are the other's with an affix: `LABEL_1` and `1`."""
    for affixed, bare in ((predicted, true), (true, predicted)):
        if len(affixed) > _MAX_CLASSES_TO_PAIR:
            continue
        bare_by_text = {str(label).casefold(): label for label in bare}
        texts = [str(label).casefold() for label in affixed]
        for prefix, suffix in _possible_affixes(texts[0]):
            stems = [text.removeprefix(prefix).removesuffix(suffix) for text in texts]
            if 2 * sum(stem in bare_by_text for stem in stems) > len(stems):
                new_names = [bare_by_text.get(stem, stem) for stem in stems]
                return dict(zip(affixed, new_names, strict=True))
    return {}


def _possible_affixes(text: str) -> Iterator[tuple[str, str]]:
    """Each prefix and suffix that can be cut off a text at word boundaries, leaving a stem."""
    starts = [0, *(gap.end() for gap in re.finditer(r"[\W_]+|(?<=\D)(?=\d)", text))]
    ends = [len(text), *(gap.start() for gap in re.finditer(r"[\W_]+", text))]
    for start, end in product(starts, ends):
        if start < end:
            yield text[:start], text[end:]


def _relabelling_by_shared_words(true: Sequence[Any], predicted: Sequence[Any]) -> dict[Any, Any]:
    """Predicted names to true ones, if each side adds its own word: `Predicted 1`, `Actual 1`."""
    sizes = (len(true), len(predicted))
    if min(sizes) < 2 or max(sizes) > _MAX_CLASSES_TO_PAIR:
        return {}
    true_by_stem = dict(zip(_without_shared_words(true), true, strict=True))
    stems = _without_shared_words(predicted)
    if len(true_by_stem) < len(true) or not set(stems) <= true_by_stem.keys():
        return {}
    return {old: true_by_stem[stem] for old, stem in zip(predicted, stems, strict=True)}


def _without_shared_words(labels: Sequence[Any]) -> list[tuple[str, ...]]:
    """The words of each label, without the words that all the labels have."""
    shared = set.intersection(*(set(words(label)) for label in labels))
    return [tuple(word for word in words(label) if word not in shared) for label in labels]


def _possible_relabellings(
    table: ConfusionTable, true_codes: Array, predicted_codes: Array
) -> tuple[list[dict[Any, Any]], str]:
    """The ways to pair true and predicted classes whose names give no clue, and a caveat to show.

    The codes are positions in the table's classes. The best-scoring pairing flatters a bad model,
    so it is never offered alone.
    """
    class_count = len(true_codes)
    if class_count != len(predicted_codes) or class_count > _MAX_CLASSES_TO_PAIR:
        return [], ""
    has_one_cell_per_class = len(table.true) == class_count
    if has_one_cell_per_class and table.weights.total_cases >= MIN_ROWS_TO_DOUBT_PERFECTION:
        return [], (
            " But first check the truth: it matches the predictions one to one in every case, so "
            "it may be the predictions under other names."
        )
    sorted_order = np.arange(class_count)
    orders = [sorted_order, sorted_order[::-1]] if class_count == 2 else [sorted_order]
    caveat = " Only you know which pairing is right: the one that scores better need not be."
    if class_count > 2:
        matrix = _dense_matrix(table, table.weights.amounts)
        best_order = _best_assignment(matrix[np.ix_(true_codes, predicted_codes)])
        basis = "this pairs them in sorted order"
        if (best_order != sorted_order).any():
            orders = [best_order, sorted_order]
            basis = "the first scores best but need not be right, and the other is sorted"
        caveat = f" Only you know which class is which: {basis}."
    labels = table.classes.labels
    true = [labels[code] for code in true_codes]
    relabellings = []
    for order in orders:
        predicted = [labels[code] for code in predicted_codes[order]]
        # Numbers get the names, and otherwise the predictions get the truth's.
        if _are_numbers(true) and not _are_numbers(predicted):
            relabellings.append(dict(zip(true, predicted, strict=True)))
        else:
            relabellings.append(dict(zip(predicted, true, strict=True)))
    return relabellings, caveat


def _dense_matrix(table: ConfusionTable, amounts: Array) -> Array:
    """The confusion matrix with `amounts` in its cells. The last column is invalid predictions."""
    class_count = len(table.classes.labels)
    matrix = np.zeros((class_count, class_count + 1))
    matrix[table.true, table.pred] = amounts
    return matrix


def _best_assignment(matrix: Array) -> Array:
    """The column for each row of a square matrix, one to one, that maximises the sum of the cells.

    This is the linear assignment problem (Kuhn, 1955).
    """
    from scipy.optimize import linear_sum_assignment

    _, columns = linear_sum_assignment(matrix, maximize=True)
    return np.asarray(columns)
