"""The classification report, as text or as a dict."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fourfold._support.wording import plural
from fourfold.compat._alerts import warn
from fourfold.compat._averaging import PRECISION, RECALL, Averaged
from fourfold.compat._counting import Indicators, Pairs, count
from fourfold.compat._inputs import read_listed
from fourfold.compat._options import checked
from fourfold.errors import InputError

_HEADINGS = ("precision", "recall", "f1-score", "support")


class _Line(NamedTuple):
    name: str
    scores: tuple[float, ...]
    """Precision, recall and F1, or accuracy alone."""
    support: Any


@checked()
def classification_report(
    y_true: Any,
    y_pred: Any,
    *,
    labels: ArrayLike | None = None,
    target_names: Any = None,
    sample_weight: ArrayLike | None = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: str | float = "warn",
) -> Any:
    """Precision, recall, F1 and support of each label, and their averages, as text or a dict.

    >>> print(classification_report(["cat", "cat", "dog"], ["cat", "dog", "dog"]), end="")
                  precision    recall  f1-score   support
    <BLANKLINE>
             cat       1.00      0.50      0.67         2
             dog       0.50      1.00      0.67         1
    <BLANKLINE>
        accuracy                           0.67         3
       macro avg       0.75      0.75      0.67         3
    weighted avg       0.83      0.67      0.67         3
    """
    counted = count(y_true, y_pred, sample_weight)
    listed = None if labels is None else read_listed(labels)
    names = counted.names() if labels is None else [str(label) for label in np.asarray(labels)]
    if target_names is not None:
        if len(target_names) != len(names):
            mismatch = f"target_names has {plural(len(target_names), 'name')} for "
            mismatch += f"{plural(len(names), 'class')}. List the classes it names in labels=."
            if labels is None:
                raise InputError(mismatch)
            warn(mismatch)
        names = list(target_names)

    each = Averaged.of(counted, listed, None)
    scores = zip(*_scores(each, zero_division), strict=True)
    classes = [_Line(*line) for line in zip(names, scores, each.support, strict=False)]
    total = each.support.sum()
    averages = [
        _Line(name, _scores(Averaged.of(counted, listed, average), zero_division), total)
        for average, name in _average_names(counted, listed).items()
    ]
    if averages[0].name == "accuracy":
        # scikit-learn stores the precision but prints the F1. They differ if a label is repeated.
        precision, _, f1 = averages[0].scores
        averages[0] = averages[0]._replace(scores=(precision if output_dict else f1,))
    if output_dict:
        return {line.name: _entry(line) for line in (*classes, *averages)}
    width = max(digits, *map(len, names), *(len(line.name) for line in averages))
    blocks = [_row("", _HEADINGS, width)]
    for lines in (classes, averages):
        blocks.append("".join(_text(line, width, digits) for line in lines))
    return "\n".join(blocks)


def _average_names(counted: Pairs | Indicators, labels: list[Any] | None) -> dict[str, str]:
    """The averages that the report shows, each with the name of its line."""
    names = {"micro": "micro avg", "macro": "macro avg", "weighted": "weighted avg"}
    if isinstance(counted, Indicators):
        names["samples"] = "samples avg"
    elif labels is None or set(labels) >= set(counted.classes):
        names["micro"] = "accuracy"
    return names


def _scores(counts: Averaged, zero_division: str | float) -> tuple[Any, ...]:
    return (
        counts.score(PRECISION, zero_division),
        counts.score(RECALL, zero_division),
        counts.fscore(1, zero_division),
    )


def _entry(line: _Line) -> float | dict[str, float]:
    if len(line.scores) == 1:
        return line.scores[0]
    return dict(zip(_HEADINGS, map(float, (*line.scores, line.support)), strict=True))


def _text(line: _Line, width: int, digits: int) -> str:
    cells = [*(f"{score:.{digits}f}" for score in line.scores), f"{line.support}"]
    blanks = [""] * (len(_HEADINGS) - len(cells))
    return _row(line.name, (*blanks, *cells), width)


def _row(name: str, cells: tuple[str, ...], width: int) -> str:
    return f"{name.rjust(width)}  {' '.join(cell.rjust(9) for cell in cells)}\n"
