"""How one model's confusion matrix differs from another's."""

from collections import defaultdict
from functools import cached_property
from typing import Self

import numpy as np

from fourfold._columns.labels import Label
from fourfold._kernels import Array
from fourfold._report.comparison.models import Contrast
from fourfold._report.phrases import INVALID
from fourfold._support.blocks import Table
from fourfold._support.number_format import amount
from fourfold._support.records import record

_MOST_CLASSES = 12


@record()
class MatrixChange:
    """The later model's counts less the earlier one's, for the classes that changed most."""

    labels: list[Label]
    columns: list[str]
    amounts: Array
    caption: str
    """Which classes these are, unless they are all."""

    @classmethod
    def of(cls, contrast: Contrast) -> Self:
        """Match the cells by their labels, since one model may predict a class of its own."""
        cells: dict[tuple[Label, Label | None], float] = defaultdict(float)
        moved: dict[Label | None, float] = {}
        for sign, model in ((-1, contrast.a), (1, contrast.b)):
            counts, labels = model.evaluation.confusion.counts, model.evaluation.classes.labels
            moved |= dict.fromkeys(labels, 0)
            for true, pred, size in zip(
                counts.true, counts.pred, counts.amounts.tolist(), strict=True
            ):
                cells[labels[true], (*labels[pred : pred + 1], None)[0]] += sign * size
        every = [label for label in moved if label is not None]
        for cell, change in cells.items():
            for label in cell:
                moved[label] = moved.get(label, 0) + abs(change)
        most = sorted(every, key=lambda label: -moved[label])[:_MOST_CLASSES]
        shown = [label for label in every if label in most]
        columns = [*shown, *([None] if moved.get(None) else [])]
        caption = f"The {len(shown)} of {len(every):,} classes that changed most"
        return cls(
            shown,
            [INVALID if label is None else str(label) for label in columns],
            np.array([[cells.get((true, pred), 0) for pred in columns] for true in shown]),
            caption if len(shown) < len(every) else "",
        )

    @property
    def gains(self) -> Array:
        """Each change, with the sign that is positive if it is for the better."""
        return np.where(np.eye(*self.amounts.shape), self.amounts, -self.amounts)

    @cached_property
    def texts(self) -> list[list[str]]:
        """Each change with its sign."""
        return [[("+" if c > 0 else "") + amount(c) for c in row] for row in self.amounts.tolist()]

    def table(self) -> Table:
        """The changes, with those for the worse emphasised."""
        rows = [[str(label), *texts] for label, texts in zip(self.labels, self.texts, strict=True)]
        worse = frozenset((row, column + 1) for row, column in np.argwhere(self.gains < 0).tolist())
        return Table(["True \\ predicted", *self.columns], rows, errors=worse)
