"""Rows as classes and scores, for the analyses that counts cannot give."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._columns.labels import Labels
from fourfold._columns.mass import Mass, as_amounts
from fourfold._columns.rows import Gaps, Rows
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers, encode_objects
from fourfold._kernels.scores import flags
from fourfold._kernels.sums import sum_by
from fourfold._metrics.outcomes import Outcomes
from fourfold._metrics.ranking import Steps
from fourfold._tables.cells import Cells, positions
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep
from fourfold._tables.tally import tallies_by_class


@dataclass(frozen=True, kw_only=True)
class Cases:
    """For each row, its true and predicted class by their place in the matrix."""

    classes: Classes
    true: Array
    pred: Array
    mass: Mass
    score: Array | None = None
    lower_is_positive: bool = False
    confidence: Array | None = None
    """The probability that the predicted class was given."""
    group: Array | None = None
    cost: Array | None = None
    """What the row's cases cost if they are wrong, where rows have their own costs."""

    @classmethod
    def of(
        cls, rows: Rows, classes: Classes, threshold: float | None, *, lower_is_positive: bool
    ) -> Self:
        """The rows with their predictions, or with their scores cut at a threshold."""
        rows = rows.without_ignored()
        true = places_in(rows.truth, classes)
        score = rows.scores[0].data if rows.scores else None
        yes = -1 if classes.positive_row is None else classes.positive_row
        if threshold is None or score is None:
            pred = places_in(rows.preds[0], classes)
        else:
            flagged = flags(score, threshold, lower_is_positive=lower_is_positive)
            pred = np.where(flagged, yes, 1 - yes)
        cost = None
        if rows.cost_fp is not None or rows.cost_fn is not None:
            fn, fp = (
                1.0 if c is None else c.data.astype(np.float64)
                for c in (rows.cost_fn, rows.cost_fp)
            )
            cost = as_amounts(np.where(true == yes, fn, fp) * rows.mass.amounts)
        return cls(
            classes=classes,
            true=true,
            pred=pred,
            mass=rows.mass,
            score=score,
            lower_is_positive=lower_is_positive,
            group=groups_in(rows),
            cost=cost,
        )

    @property
    def is_positive(self) -> Array:
        """Which rows are of the positive class."""
        return np.asarray(self.true == self.classes.positive_row)

    def take(self, rows: Array) -> Self:
        """The given rows only."""
        arrays: dict[str, Any] = {
            k: v[rows] for k, v in vars(self).items() if isinstance(v, np.ndarray)
        }
        return replace(self, **arrays, mass=self.mass.take(rows))

    def matrix(self) -> ConfusionMatrix:
        """Their confusion matrix."""
        cells = Cells.pooled(self.classes.labels, self.true, self.pred, self.mass)
        return ConfusionMatrix._of(self.classes, cells, Gaps())

    def sweep(self) -> Sweep | None:
        """Their sweep, if they have scores."""
        if self.score is None:
            return None
        tallies = tallies_by_class(self.score, self.is_positive, self.mass)
        return Sweep._of(self.classes, tallies, Gaps(), lower_is_positive=self.lower_is_positive)

    def cells_in(self, matrix: ConfusionMatrix) -> Array:
        """Each row's cell, by its place among the matrix's non-zero cells."""
        grid = matrix._grid
        keys = grid.true * (grid.size + 1) + grid.pred
        return np.asarray(keys.searchsorted(self.true * (grid.size + 1) + self.pred))

    def steps_in(self, sweep: Sweep) -> Array:
        """Each row's score, by its place among the sweep's distinct scores."""
        assert self.score is not None
        places = encode_numbers(self.score)[0]
        return places if self.lower_is_positive else len(sweep._steps.scores) - 1 - places

    def cost_by_state(self, sweep: Sweep) -> Outcomes | None:
        """The rows' own costs in each cell, at every threshold."""
        if self.cost is None:
            return None
        scores, places = sweep._steps.scores, self.steps_in(sweep)
        sides = (self.is_positive, ~self.is_positive)
        return Steps(
            scores, *(sum_by(places[s], self.cost[s], len(scores)) for s in sides)
        ).outcomes

    def cost_by_cell(self) -> Outcomes | None:
        """The rows' own costs in each cell, as they are predicted."""
        if self.cost is None or self.classes.positive is None:
            return None
        flagged = self.pred == self.classes.positive_row
        tn, fp, fn, tp = sum_by(2 * self.is_positive + flagged, self.cost, 4).tolist()
        return Outcomes(tp=tp, fp=fp, fn=fn, tn=tn)


def distinct_codes(column: Labels) -> tuple[Array, list[Any]]:
    """Codes from 0 up for the values that occur, and those values."""
    codes, used = encode_numbers(column.data)
    merged, values = encode_objects(column.decode(used))  # two spellings may be one value
    return merged[codes], values


def groups_in(rows: Rows) -> Array | None:
    """Each row's group, if they have groups."""
    return None if rows.group is None else distinct_codes(rows.group)[0]


def places_in(column: Labels, classes: Classes) -> Array:
    """Each row's place among the classes."""
    coded = column.coded()
    return positions(coded.values or (), classes.position).take(coded.data)
