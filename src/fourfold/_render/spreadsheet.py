"""A report's main table as CSV: one row a threshold if there are scores, else one row a class."""

import csv
import io

import numpy as np

from fourfold._analysis.prevalence import restated
from fourfold._kernels import Array
from fourfold._metrics.names import find_counted
from fourfold._metrics.outcomes import CELLS
from fourfold._report.evaluation import Evaluation
from fourfold._report.records import Record
from fourfold._report.selection import PER_CLASS
from fourfold._tables.sweep import Sweep

_PER_THRESHOLD = ("precision", "recall", "specificity", "f1", "accuracy")
_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r", "＝", "＋", "－", "＠")


def as_csv(evaluation: Evaluation, model: Record) -> bytes:
    """The table, with an empty field for an undefined value."""
    return _per_class(model) if evaluation.sweep is None else _per_threshold(evaluation)


def _per_class(model: Record) -> bytes:
    counts = ("support", "predicted", *CELLS)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["label", *counts, *PER_CLASS])
    for entry in model["classes"]:
        values = [entry["metrics"][name]["value"] for name in PER_CLASS]
        writer.writerow([_inert(entry["label"]), *(entry[key] for key in counts), *values])
    content = text.getvalue()
    # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    return content.encode("ascii" if content.isascii() else "utf-8-sig", "backslashreplace")


def _per_threshold(evaluation: Evaluation) -> bytes:
    import polars as pl

    sweep = evaluation.sweep
    assert sweep is not None
    outcomes = sweep._steps.outcomes[sweep._first_state :]
    at_prevalence = restated(outcomes, outcomes, evaluation.settings.prevalence)
    columns = {
        "threshold": _as_typed(sweep),
        **vars(outcomes),
        **{name: find_counted(name).values(at_prevalence) for name in _PER_THRESHOLD},
    }
    if evaluation.cost is not None and evaluation.decision is not None:
        columns["cost"] = evaluation.cost.values(evaluation.decision._ledger[sweep._first_state :])
    return pl.DataFrame(columns, nan_to_null=True).write_csv().encode()


def _as_typed(sweep: Sweep) -> Array:
    """The thresholds as they would be typed: 0.7, not float32's 0.699999988."""
    (thresholds,), dtype = sweep.curve("threshold"), sweep._steps.scores.dtype
    if dtype in (np.float16, np.float32):
        return thresholds.astype(dtype).astype(str)
    return thresholds.astype(str) if thresholds.dtype == object else thresholds


def _inert(label: object) -> object:
    """An apostrophe tells a spreadsheet that what follows is text."""
    is_risky = isinstance(label, str) and label.lstrip(" \n").startswith(_STARTS_A_FORMULA)
    return f"'{label}" if is_risky else label
