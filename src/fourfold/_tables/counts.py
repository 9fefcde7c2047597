"""The four counts of a binary decision."""

import math
import operator
from collections.abc import Mapping
from dataclasses import InitVar, dataclass
from typing import Any, Self, TypeAlias

import numpy as np

from fourfold._columns.numbers import read_number
from fourfold._columns.single_values import check_zero_division
from fourfold._columns.weights import Weights, joint_norm
from fourfold._metrics.count_arrays import CELLS, CountArrays
from fourfold._metrics.statistic import count_metric
from fourfold._support.json_values import JsonObject, without_nones
from fourfold._tables.confusion import ZERO_AND_ONE, ConfusionTable
from fourfold.errors import InputError

_PerCell: TypeAlias = tuple[float, ...]
"""A number for each of tp, fp, fn and tn, in that order."""
_UNWEIGHTED = (1.0,) * 4
_MATRIX_ORDER = np.array([3, 1, 2, 0])
"""The places of tn, fp, fn and tp in a `_PerCell`."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Counts:
    """True and false positives and negatives, always given by name.

    Counts of weighted cases remember how heavy their cases were, since their intervals depend on
    it. They are equal only to counts that give the same intervals.

    Attributes:
        tp: The positives that were caught.
        fp: The false alarms.
        fn: The positives that were missed.
        tn: The negatives that were cleared.

    Examples:
        >>> counts = Counts(tp=8, fp=3, fn=2, tn=7)
        >>> counts.metric("recall")
        0.8
        >>> counts + Counts(tp=1, fp=0, fn=0, tn=1)
        Counts(tp=9, fp=3, fn=2, tn=8)
    """

    tp: float
    fp: float
    fn: float
    tn: float
    # Each cell's sum of squared weights over its sum of weights, and its mean weight. As InitVars
    # they are carried by `dataclasses.replace`, and left out of `asdict` and `astuple`.
    _case_weights: InitVar[_PerCell] = _UNWEIGHTED
    _mean_weights: InitVar[_PerCell] = _UNWEIGHTED

    def __post_init__(self, _case_weights: _PerCell, _mean_weights: _PerCell) -> None:
        for cell in CELLS:
            count = read_number(getattr(self, cell), cell)
            if not 0 <= count < math.inf:
                raise InputError(f"{cell}= is {count}. A count is finite and not negative.")
            object.__setattr__(self, cell, count)
        if _case_weights != _UNWEIGHTED:
            object.__setattr__(self, "_case_weights", _case_weights)
            object.__setattr__(self, "_mean_weights", _mean_weights)

    def metric(self, name: str, *, zero_division: float | None = None) -> float:
        """A metric by name or alias. It is NaN if undefined, unless `zero_division` is given.

        Examples:
            >>> Counts(tp=0, fp=0, fn=2, tn=8).metric("precision")
            nan
        """
        check_zero_division(zero_division)
        metric = count_metric(name, "on Counts")
        return metric.value(as_count_arrays(self), zero_division=zero_division)

    def __add__(self, other: Self) -> "Counts":
        if not isinstance(other, Counts):
            return NotImplemented
        totals = {cell: getattr(self, cell) + getattr(other, cell) for cell in CELLS}
        if not (_is_weighted(self) or _is_weighted(other)):
            return Counts(**totals)
        norms = tuple(map(math.hypot, _weight_norms(self), _weight_norms(other)))
        cases = tuple(map(operator.add, _case_counts(self), _case_counts(other)))
        return _weighted_counts(totals, norms, cases)

    def __radd__(self, other: int) -> Self:
        return self if other == 0 else NotImplemented

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Counts):
            return NotImplemented
        has_same_weights = all(map(math.isclose, _weight_norms(self), _weight_norms(other)))
        return as_count_arrays(self) == as_count_arrays(other) and has_same_weights

    def __hash__(self) -> int:
        return hash((self.tp, self.fp, self.fn, self.tn))


def counts_from_weights(cells: CountArrays) -> Counts:
    """The public Counts for four cells, each given as the `Weights` of its cases."""
    totals = vars(cells.map(lambda weights: weights.total))
    if not cells.tp.weighted:
        return Counts(**totals)
    norms = tuple(joint_norm(weights.root_sum_squares) for weights in vars(cells).values())
    cases = tuple(weights.total_cases for weights in vars(cells).values())
    return _weighted_counts(totals, norms, cases)


def as_count_arrays(counts: Counts) -> CountArrays:
    """The four numbers of a public Counts, without its weights, in the form that metrics take."""
    return CountArrays(tp=counts.tp, fp=counts.fp, fn=counts.fn, tn=counts.tn)


def counts_json(counts: Counts) -> JsonObject:
    """Counts as a JSON object, with all that `counts_from_json` needs to make equal Counts."""
    return as_count_arrays(counts).to_dict() | without_nones(
        case_weights=vars(counts).get("_case_weights"),
        mean_weights=vars(counts).get("_mean_weights"),
    )


def counts_from_json(content: Mapping[str, Any]) -> Counts:
    """The Counts in a JSON object from `counts_json`. Without means, a cell's weights are equal."""
    tp, fp, fn, tn = (content[cell] for cell in CELLS)
    case_weights = tuple(map(float, content.get("case_weights", _UNWEIGHTED)))
    mean_weights = tuple(map(float, content.get("mean_weights", case_weights)))
    for weights in (case_weights, mean_weights):
        if len(weights) != len(CELLS) or not all(0 < weight < math.inf for weight in weights):
            raise ValueError("its weights do not fit its counts")
    return Counts(
        tp=tp, fp=fp, fn=fn, tn=tn, _case_weights=case_weights, _mean_weights=mean_weights
    )


def as_confusion_table(counts: Counts) -> ConfusionTable:
    """Four counts as a confusion table whose negative class is 0 and whose positive class is 1."""
    amounts = np.array([counts.tn, counts.fp, counts.fn, counts.tp])  # the matrix, row by row
    filled = np.flatnonzero(amounts)
    if _is_weighted(counts):
        places = _MATRIX_ORDER[filled]
        cases = np.rint(np.take(_case_counts(counts), places)).clip(1, 2**40).astype(np.int64)
        weights = Weights(
            len(filled), cases, amounts[filled], np.take(_weight_norms(counts), places)
        )
    else:
        weights = Weights.from_totals(amounts[filled])
    true, pred = np.divmod(filled, 2)
    return ConfusionTable(ZERO_AND_ONE, true, pred, weights)


def _is_weighted(counts: Counts) -> bool:
    """Whether counts came from cases with weights other than 1."""
    return "_case_weights" in vars(counts)


def _weighted_counts(totals: dict[str, float], norms: _PerCell, cases: _PerCell) -> Counts:
    """Counts from each cell's sum of weights, root sum of squared weights and number of cases."""
    case_weights = tuple(
        norm * (norm / total) if total else 1.0
        for total, norm in zip(totals.values(), norms, strict=True)
    )
    mean_weights = tuple(
        total / count if total else 1.0 for total, count in zip(totals.values(), cases, strict=True)
    )
    tp, fp, fn, tn = totals.values()
    return Counts(
        tp=tp, fp=fp, fn=fn, tn=tn, _case_weights=case_weights, _mean_weights=mean_weights
    )


def _case_counts(counts: Counts) -> _PerCell:
    """The number of cases in each of the four cells."""
    mean_weights = vars(counts).get("_mean_weights", _UNWEIGHTED)
    return tuple(
        getattr(counts, cell) / weight for cell, weight in zip(CELLS, mean_weights, strict=True)
    )


def _weight_norms(counts: Counts) -> _PerCell:
    """The root of the sum of squared weights in each of the four cells."""
    case_weights = vars(counts).get("_case_weights", _UNWEIGHTED)
    return tuple(
        math.sqrt(getattr(counts, cell)) * math.sqrt(weight)
        for cell, weight in zip(CELLS, case_weights, strict=True)
    )
