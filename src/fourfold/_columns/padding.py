"""Detect padding: a value in the truth, such as -100, that marks a position to leave out."""

from collections.abc import Collection
from typing import Any

from fourfold._support.wording import option, question, quoted

IGNORE_INDEX = -100
"""The label that PyTorch's losses ignore, and that tokenizers pad with."""
_SURE_MARKS = (IGNORE_INDEX, str(IGNORE_INDEX), "[PAD]", "<pad>", "<PAD>")
_LIKELY_MARKS = (-9999, -999, -99, -9, -1, 255, "PAD")
MARKS = frozenset((*_SURE_MARKS, *_LIKELY_MARKS))
"""Every value that may be padding."""
_HIGHEST_CODE_BESIDE_255 = 99


def _find_padding(true: Collection[Any], predicted: Collection[Any]) -> Any:
    """The true value that looks like padding rather than a class, or None.

    `true` and `predicted` are the distinct values of the two columns.
    """
    for mark in (*_SURE_MARKS, *_LIKELY_MARKS):
        if mark not in true:
            continue
        others = [label for label in true if label != mark and label is not None]
        if mark in _SURE_MARKS:
            # Predictions are often padded alike, so only a scale from -100 to 100 makes it a class.
            is_class = mark in predicted and (100 in others or -99 in others)
        else:
            is_class = mark in predicted or not _is_outside_the_class_codes(mark, others)
        if not is_class:
            return mark
    return None


def check_not_padded(
    name: str, true: Collection[Any], predicted: Collection[Any], **other_changes: object
) -> None:
    """Refuse a truth with a value that looks like padding, and suggest `ignore=` for it.

    `name` is the name of the truth column. `true` and `predicted` are the distinct values of the
    two columns. `other_changes` are further options that the suggested command sets.
    """
    mark = _find_padding(true, predicted)
    if mark is not None:
        raise question(
            f"{name} has {quoted(mark)}, which looks like padding and not like a class. Leave "
            f"those cases out with {option('ignore', mark)}. If it is a class, list all the "
            f"classes in {option('labels')}.",
            {"ignore": mark, **other_changes},
        )


def _is_outside_the_class_codes(mark: object, others: list[Any]) -> bool:
    """Whether a possible padding mark stands apart from the other true values.

    A number does if the others are class codes from 0 up. It does not in -1/0/1, or in a mask of 0,
    128 and 255. A text does if there is any other value.
    """
    if isinstance(mark, str):
        return bool(others)
    if not all(isinstance(label, int) and label >= 0 for label in others):
        return False
    if mark == 255:
        return len(others) >= 2 and max(others) <= _HIGHEST_CODE_BESIDE_255
    if mark == -1:
        return len(others) >= 3
    return bool(others)
