"""The four counts of a binary decision."""

import math
from collections.abc import Mapping
from dataclasses import InitVar, dataclass
from typing import Any, Self, TypeAlias

import numpy as np

from fourfold._columns.numbers import read_number
from fourfold._columns.single_values import check_zero_division
from fourfold._columns.weights import Weights, joint_norm
from fourfold._metrics.count_arrays import CELLS, CountArrays
from fourfold._metrics.statistic import count_metric
from fourfold._support.json_values import JsonObject, present
from fourfold._tables.confusion import ZERO_AND_ONE, ConfusionTable
from fourfold.errors import InputError

_EachCell: TypeAlias = tuple[float, ...]
_UNWEIGHTED = (1.0,) * 4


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
    # Each cell's sum of squared weights over its sum of weights. As an InitVar it is carried by
    # `dataclasses.replace`, and left out of `asdict` and `astuple`.
    _case_weights: InitVar[_EachCell] = _UNWEIGHTED

    def __post_init__(self, _case_weights: _EachCell) -> None:
        for cell in CELLS:
            count = read_number(getattr(self, cell), cell)
            if not 0 <= count < math.inf:
                raise InputError(f"{cell}= is {count}. A count is finite and not negative.")
            object.__setattr__(self, cell, count)
        if _case_weights != _UNWEIGHTED:
            object.__setattr__(self, "_case_weights", _case_weights)

    def metric(self, name: str, *, zero_division: float | None = None) -> float:
        """A metric by name or alias. It is NaN if undefined, unless `zero_division` is given.

        Examples:
            >>> Counts(tp=0, fp=0, fn=2, tn=8).metric("precision")
            nan
        """
        check_zero_division(zero_division)
        metric = count_metric(name, "on Counts")
        return metric.value(arrays_of(self), zero_division=zero_division)

    def __add__(self, other: Self) -> "Counts":
        if not isinstance(other, Counts):
            return NotImplemented
        totals = {cell: getattr(self, cell) + getattr(other, cell) for cell in CELLS}
        if "_case_weights" not in vars(self) | vars(other):
            return Counts(**totals)
        return _weighted(totals, tuple(map(math.hypot, _norms(self), _norms(other))))

    def __radd__(self, other: int) -> Self:
        return self if other == 0 else NotImplemented

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Counts):
            return NotImplemented
        has_same_weights = all(map(math.isclose, _norms(self), _norms(other)))
        return arrays_of(self) == arrays_of(other) and has_same_weights

    def __hash__(self) -> int:
        return hash((self.tp, self.fp, self.fn, self.tn))


def counts_of(cells: CountArrays) -> Counts:
    """The Counts that a user gets for the Weights of the cases in each cell."""
    totals = vars(cells.map(lambda weights: weights.total))
    if not cells.tp.weighted:
        return Counts(**totals)
    return _weighted(totals, tuple(joint_norm(weights.norms) for weights in vars(cells).values()))


def arrays_of(counts: Counts) -> CountArrays:
    """The four numbers alone."""
    return CountArrays(tp=counts.tp, fp=counts.fp, fn=counts.fn, tn=counts.tn)


def counts_json(counts: Counts) -> JsonObject:
    """Counts as plain data, with all that `counts_from_json` needs to make equal ones."""
    return arrays_of(counts).to_dict() | present(case_weights=vars(counts).get("_case_weights"))


def counts_from_json(content: Mapping[str, Any]) -> Counts:
    """The Counts that `counts_json` gave as plain data."""
    tp, fp, fn, tn = (content[cell] for cell in CELLS)
    case_weights = tuple(map(float, content.get("case_weights", _UNWEIGHTED)))
    if len(case_weights) != len(CELLS) or not all(0 < each < math.inf for each in case_weights):
        raise ValueError("its weights do not fit its counts")
    return Counts(tp=tp, fp=fp, fn=fn, tn=tn, _case_weights=case_weights)


def table_of(counts: Counts) -> ConfusionTable:
    """Four counts as a matrix of the classes 0 and 1."""
    amounts = np.array([counts.tn, counts.fp, counts.fn, counts.tp])
    (filled,) = np.nonzero(amounts)
    weights = Weights.of_amounts(amounts[filled])
    if "_case_weights" in vars(counts):
        norms = np.array(_norms(counts))[[3, 1, 2, 0]]
        weights = Weights(len(filled), weights.cases, amounts[filled], norms[filled])
    return ConfusionTable(ZERO_AND_ONE, filled // 2, filled % 2, weights)


def _weighted(totals: dict[str, float], norms: _EachCell) -> Counts:
    pairs = zip(totals.values(), norms, strict=True)
    case_weights = tuple(norm * (norm / total) if total else 1.0 for total, norm in pairs)
    tp, fp, fn, tn = totals.values()
    return Counts(tp=tp, fp=fp, fn=fn, tn=tn, _case_weights=case_weights)


def _norms(counts: Counts) -> _EachCell:
    """Each cell's root sum of squared weights."""
    pairs = zip(CELLS, vars(counts).get("_case_weights", _UNWEIGHTED), strict=True)
    return tuple(math.sqrt(getattr(counts, cell)) * math.sqrt(weight) for cell, weight in pairs)
