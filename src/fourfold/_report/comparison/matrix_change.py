"""How one model's confusion matrix differs from another's."""

from collections import defaultdict
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np

from fourfold._columns.labels import Label
from fourfold._kernels import Array
from fourfold._report.comparison.contrast import Contrast
from fourfold._report.phrases import INVALID
from fourfold._support.blocks import Table
from fourfold._support.number_format import amount
from fourfold._support.records import record

_MOST_CLASSES = 12
_Cell: TypeAlias = tuple[Label, Label | None]
"""A true class and a predicted one, which is None if the prediction is invalid."""


@record()
class MatrixChange:
    """The later model's counts less the earlier one's, for the classes that changed most."""

    labels: list[Label]
    columns: list[str]
    amounts: Array
    caption: str
    """Which classes these are, unless they are all."""

    @classmethod
    def from_contrast(cls, contrast: Contrast) -> Self:
        """Subtract the matrices by their labels, since one model may predict a class of its own."""
        changes = _change_by_cell(contrast)
        total_change: dict[Label | None, float] = defaultdict(float)
        for cell, change in changes.items():
            for label in cell:
                total_change[label] += abs(change)
        models = (contrast.a.evaluation, contrast.b.evaluation)
        labels = list(dict.fromkeys(label for model in models for label in model.classes.labels))
        most_changed = sorted(labels, key=lambda label: -total_change[label])[:_MOST_CLASSES]
        shown = [label for label in labels if label in most_changed]
        columns: list[Label | None] = [*shown, None] if total_change[None] else [*shown]
        caption = ""
        if len(shown) < len(labels):
            caption = f"The {len(shown)} of {len(labels):,} classes that changed most"
        amounts = np.array([[changes.get((true, pred), 0) for pred in columns] for true in shown])
        if contrast.a.evaluation.design.strata is not None:  # whose counts are only estimates
            amounts = amounts.round()
        names = [INVALID if label is None else str(label) for label in columns]
        return cls(shown, names, amounts, caption)

    @property
    def gains(self) -> Array:
        """Each cell's change, with the sign that is positive if it is for the better."""
        return np.where(np.eye(*self.amounts.shape), self.amounts, -self.amounts)

    @cached_property
    def texts(self) -> list[list[str]]:
        """Each cell's change as text, with its sign."""
        return [
            [f"+{amount(change)}" if change > 0 else amount(change) for change in row]
            for row in self.amounts.tolist()
        ]

    def table(self) -> Table:
        """The changes as a table, with those for the worse emphasised."""
        rows = [[str(label), *texts] for label, texts in zip(self.labels, self.texts, strict=True)]
        worse = frozenset((row, column + 1) for row, column in np.argwhere(self.gains < 0).tolist())
        return Table(["True \\ predicted", *self.columns], rows, errors=worse)


def _change_by_cell(contrast: Contrast) -> dict[_Cell, float]:
    """The later model's amount less the earlier one's, in each cell that either has filled."""
    changes: dict[_Cell, float] = defaultdict(float)
    for sign, model in ((-1, contrast.a.evaluation), (1, contrast.facing_b)):
        counts = model.confusion.counts
        labels = model.classes.labels
        answers = (*labels, None)
        for true, pred, size in zip(counts.true, counts.pred, counts.amounts.tolist(), strict=True):
            changes[labels[true], answers[pred]] += sign * size
    return changes
