"""The part of a matrix that a heat map shows. The whole is never made dense."""

from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np

from fourfold._columns.labels import Label
from fourfold._kernels import Array
from fourfold._kernels.sums import sum_by
from fourfold._metrics.multiclass import Grid, ratio
from fourfold._tables.matrix import ConfusionMatrix

Normalize: TypeAlias = Literal["true", "pred", "all"] | None

_MOST_CONFUSED = 20


@dataclass(frozen=True)
class Window:
    """Whole rows of a matrix, with the columns of the classes left out added into one."""

    labels: list[Label]
    extra_columns: list[str]
    counts: Array
    shares: Array | None
    normalize: Normalize
    caption: str
    """Which classes these are, unless they are all."""

    @classmethod
    def of(cls, matrix: ConfusionMatrix, normalize: Normalize, room: int) -> Self:
        """All classes if there is room for that many, else the most confused."""
        grid = matrix._grid
        shown, caption = list(range(grid.size)), ""
        if grid.size > room:
            shown, caption = _chosen(grid, min(room, _MOST_CONFUSED))
        size = len(shown)
        extra = ["(others)"] * (size < grid.size) + ["(invalid)"] * matrix._has_invalid
        width = size + len(extra)
        place = np.full(grid.size + 1, size)
        place[shown], place[-1] = range(size), width - 1
        rows, columns = place[grid.true], place[grid.pred]
        kept = rows < size
        counts = sum_by(rows[kept] * width + columns[kept], grid.amounts[kept], size * width)
        counts = counts.reshape(size, width)
        wholes = {
            "true": counts.sum(1, keepdims=True),
            "pred": sum_by(columns, grid.amounts, width),
            "all": grid.amounts.sum(),
        }
        shares = None if normalize is None else ratio(counts, wholes[normalize])
        return cls([matrix.labels[row] for row in shown], extra, counts, shares, normalize, caption)


def _chosen(grid: Grid, most: int) -> tuple[list[int], str]:
    if shown := _most_confused(grid, most):
        return shown, f"The {len(shown)} most confused of {grid.size:,} classes"
    largest = np.argsort(-grid.by_class.tp, kind="stable")[:most]
    caption = f"The {most} largest of {grid.size:,} classes; none is confused"
    return sorted(largest.tolist()), caption


def _most_confused(grid: Grid, most: int) -> list[int]:
    """The pairs with the most errors between them, in either direction, side by side."""
    wrong = grid.true != grid.pred
    true, pred = grid.true[wrong], grid.pred[wrong]
    keys = np.minimum(true, pred) * (grid.size + 1) + np.maximum(true, pred)
    pairs, pair_of = np.unique(keys, return_inverse=True)
    errors = sum_by(pair_of, grid.amounts[wrong], len(pairs))
    shown: list[int] = []
    # No more pairs than these fit among the classes shown.
    for key in pairs[np.argsort(-errors, kind="stable")[: most * most]].tolist():
        pair = [row for row in divmod(key, grid.size + 1) if row < grid.size]
        new = [row for row in pair if row not in shown]
        if len(shown) + len(new) > most:
            break
        after = next((shown.index(row) + 1 for row in pair if row in shown), len(shown))
        shown[after:after] = new
    return shown
