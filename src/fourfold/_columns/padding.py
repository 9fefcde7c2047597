"""Padding: a value in the truth that marks a position to leave out, and is no class."""

from collections.abc import Collection
from typing import Any

from fourfold._support.wording import option, question, quoted

IGNORE_INDEX = -100
"""The label that PyTorch's losses ignore, and that tokenizers pad with."""
_SURE_MARKS = (IGNORE_INDEX, str(IGNORE_INDEX), "[PAD]", "<pad>", "<PAD>")
_LIKELY_MARKS = (-9999, -999, -99, -9, -1, 255, "PAD")
MARKS = frozenset((*_SURE_MARKS, *_LIKELY_MARKS))
_HIGHEST_CODE_BESIDE_255 = 99


def padding_among(true: Collection[Any], predicted: Collection[Any]) -> Any:
    """The true value that looks like padding rather than a class, or None."""
    for mark in (mark for mark in (*_SURE_MARKS, *_LIKELY_MARKS) if mark in true):
        others = [label for label in true if label != mark and label is not None]
        if mark in _SURE_MARKS:
            # Predictions are often padded alike, so only a scale from -100 to 100 makes it a class.
            is_class = mark in predicted and (100 in others or -99 in others)
        else:
            is_class = mark in predicted or not _stands_apart(mark, others)
        if not is_class:
            return mark
    return None


def check_not_padded(
    name: str, true: Collection[Any], predicted: Collection[Any], **other_changes: object
) -> None:
    """Ask whether to leave out a true value that looks like padding.

    `name` is the truth's, and `other_changes` are the options that the remedy changes too.
    """
    if (mark := padding_among(true, predicted)) is not None:
        raise question(
            f"{name} has {quoted(mark)}, which looks like padding and not like a class. Leave "
            f"those cases out with {option('ignore', mark)}. If it is a class, list all the "
            f"classes in {option('labels')}.",
            {"ignore": mark, **other_changes},
        )


def _stands_apart(mark: object, others: list[Any]) -> bool:
    """Whether the other classes are codes from 0 up, unlike -1/0/1 or a mask of 0, 128 and 255."""
    if isinstance(mark, str):
        return bool(others)
    if not all(isinstance(label, int) and label >= 0 for label in others):
        return False
    if mark == 255:
        return len(others) >= 2 and max(others) <= _HIGHEST_CODE_BESIDE_255
    return len(others) >= (3 if mark == -1 else 1)
