"""The classification report, as text or as a dict."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fourfold._support.wording import plural
from fourfold.compat._alerts import warn
from fourfold.compat._averaging import PRECISION, RECALL, CountsToAverage
from fourfold.compat._counting import ClassPairCounts, IndicatorMatrices, count_predictions
from fourfold.compat._inputs import read_labels_option
from fourfold.compat._options import validate_arguments
from fourfold.errors import InputError

_HEADINGS = ("precision", "recall", "f1-score", "support")


class _ReportLine(NamedTuple):
    """One line of the classification report, for a label or an average."""

    name: str
    scores: tuple[float, ...]
    """Precision, recall and F1, or accuracy alone."""
    support: Any


@validate_arguments()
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
    counted = count_predictions(y_true, y_pred, sample_weight)
    listed = None if labels is None else read_labels_option(labels)
    names = _label_names(counted, labels, target_names)

    by_label = CountsToAverage.from_counts(counted, listed, None)
    label_scores = zip(*_precision_recall_f1(by_label, zero_division), strict=True)
    classes = [
        _ReportLine(name, scores, support)
        for name, scores, support in zip(names, label_scores, by_label.support, strict=False)
    ]
    total_support = by_label.support.sum()
    averages = []
    for average, name in _average_names(counted, listed).items():
        counts = CountsToAverage.from_counts(counted, listed, average)
        scores = _precision_recall_f1(counts, zero_division)
        averages.append(_ReportLine(name, scores, total_support))
    if averages[0].name == "accuracy":
        # scikit-learn stores the precision but prints the F1. They differ if a label is repeated.
        precision, _, f1 = averages[0].scores
        averages[0] = averages[0]._replace(scores=(precision if output_dict else f1,))
    if output_dict:
        return {line.name: _as_dict_value(line) for line in (*classes, *averages)}
    width = max(digits, *map(len, names), *(len(line.name) for line in averages))
    blocks = [_align_cells("", _HEADINGS, width)]
    for lines in (classes, averages):
        blocks.append("".join(_format_line(line, width, digits) for line in lines))
    return "\n".join(blocks)


def _label_names(
    counted: ClassPairCounts | IndicatorMatrices, labels: ArrayLike | None, target_names: Any
) -> list[str]:
    """What the report calls each label: its entry in `target_names`, or else the label as text."""
    if labels is None:
        names = counted.class_names()
    else:
        names = [str(label) for label in np.asarray(labels)]
    if target_names is None:
        return names
    if len(target_names) != len(names):
        mismatch = f"target_names has {plural(len(target_names), 'name')} for "
        mismatch += f"{plural(len(names), 'class')}. List the classes it names in labels=."
        if labels is None:
            raise InputError(mismatch)
        warn(mismatch)
    return list(target_names)


def _average_names(
    counted: ClassPairCounts | IndicatorMatrices, labels: list[Any] | None
) -> dict[str, str]:
    """The averages that the report shows, each with the name of its line."""
    names = {"micro": "micro avg", "macro": "macro avg", "weighted": "weighted avg"}
    if isinstance(counted, IndicatorMatrices):
        names["samples"] = "samples avg"
    elif labels is None or set(labels) >= set(counted.classes):
        names["micro"] = "accuracy"
    return names


def _precision_recall_f1(counts: CountsToAverage, zero_division: str | float) -> tuple[Any, ...]:
    """Precision, recall and F1: three averages, or three arrays with an entry for each label."""
    return (
        counts.score(PRECISION, zero_division),
        counts.score(RECALL, zero_division),
        counts.fscore(1, zero_division),
    )


def _as_dict_value(line: _ReportLine) -> float | dict[str, float]:
    """A line as `output_dict` gives it: a float for accuracy, else a dict by column heading."""
    if len(line.scores) == 1:
        return line.scores[0]
    return dict(zip(_HEADINGS, map(float, (*line.scores, line.support)), strict=True))


def _format_line(line: _ReportLine, width: int, digits: int) -> str:
    """A line as text, with scores to `digits` decimals and the name padded to `width`."""
    cells = [*(f"{score:.{digits}f}" for score in line.scores), f"{line.support}"]
    blanks = [""] * (len(_HEADINGS) - len(cells))
    return _align_cells(line.name, (*blanks, *cells), width)


def _align_cells(name: str, cells: tuple[str, ...], width: int) -> str:
    """A row of text: the name right-aligned in `width` characters, then each cell in nine."""
    return f"{name.rjust(width)}  {' '.join(cell.rjust(9) for cell in cells)}\n"
