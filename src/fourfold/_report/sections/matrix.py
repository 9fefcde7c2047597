"""The confusion matrix or, for many classes, its commonest confusions."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from fourfold._columns.labels import Label
from fourfold._report.analysis import Analysis
from fourfold._report.document import Section
from fourfold._report.phrases import INVALID
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject, present
from fourfold._support.number_format import amount, percent
from fourfold._support.records import record
from fourfold._support.wording import quoted
from fourfold._tables.confusion import ConfusionTable

LARGEST_GRID = 15
_LISTED, _ANSWERS_NAMED = 10, 5
_LONGEST_HEADER, _LONGEST_HEADERS = 12, 48


@record()
class Matrix(Section):
    """The cells as they were counted."""

    table: ConfusionTable
    invalid_answers: Sequence[tuple[Label | None, int]]

    @classmethod
    def of(cls, analysis: Analysis) -> Self | None:
        """The matrix, which a multilabel problem lacks."""
        table = analysis.evaluation.confusion
        answers = analysis.predictions.provenance.invalid_answers if table.counts.invalid else ()
        return None if table.classes.is_multilabel else cls(table, answers)

    def findings(self) -> Findings:
        """Predictions that are no class."""
        if invalid := self.table.counts.invalid:
            how_many = amount(invalid) + (" by weight" if self.table.weights.weighted else "")
            named = [
                f"{'no answer' if answer is None else quoted(answer)} × {times:,}"
                for answer, times in self.invalid_answers[:_ANSWERS_NAMED]
            ]
            if named:
                more = ", …" if len(self.invalid_answers) > _ANSWERS_NAMED else ""
                how_many += f" ({', '.join(named)}{more})"
            message = (
                f"Predictions that are not a class: {how_many}. Each is wrong, a miss for its true "
                "class and a false alarm for none."
            )
            if self.table.classes.positive is not None:
                message += " On a negative case it is thus a TN, and costs nothing."
            yield Finding("invalid_predictions", message)

    def evidence(self) -> Iterator[Block]:
        """The grid with its totals, or the commonest confusions."""
        if len(self.table.classes.labels) > LARGEST_GRID:
            yield Heading("Commonest confusions")
            yield self._confusions()
            return
        yield Heading("Confusion matrix")
        yield self._grid()

    def to_dict(self) -> JsonObject:
        """The keys `invalid`, `invalid_answers`, `counts` and `matrix`."""
        counts, labels = self.table.counts, [*self.table.classes.labels, None]
        cells = zip(
            counts.true.tolist(), counts.pred.tolist(), counts.amounts.tolist(), strict=True
        )
        of_positive = self.table.positive_counts
        return present(
            invalid=counts.invalid or None,
            invalid_answers=[{"answer": a, "count": n} for a, n in self.invalid_answers] or None,
            counts=of_positive.to_dict() if of_positive else None,
            matrix=[{"true": labels[t], "pred": labels[p], "count": n} for t, p, n in cells],
        )

    def flat(self) -> dict[str, float]:
        """The four counts of a binary problem."""
        counts = self.table.positive_counts
        return vars(counts) if counts else {}

    def _grid(self) -> Table:
        counts, positive = self.table.counts, self.table.classes.positive_row
        header = names = [str(label) for label in self.table.classes.labels]
        lengths = list(map(len, names))
        if len(names) > 2 and (max(lengths) > _LONGEST_HEADER or sum(lengths) > _LONGEST_HEADERS):
            header = [chr(ord("A") + place) for place in range(len(names))]
            names = [f"{letter}  {name}" for letter, name in zip(header, names, strict=True)]
        header = [*header, INVALID] if counts.invalid else header
        dense = np.zeros((len(names), len(header)), counts.amounts.dtype)
        dense[counts.true, counts.pred] = counts.amounts
        lines = zip([*names, "total"], [*dense, dense.sum(0)], strict=True)
        rows = [
            [name, *map(amount, line.tolist()), amount(line.sum().item())] for name, line in lines
        ]
        if positive is not None and len(names) == 2:
            yes, no = positive, 1 - positive
            for true, pred, cell in (
                (yes, yes, "TP"),
                (yes, no, "FN"),
                (no, yes, "FP"),
                (no, no, "TN"),
            ):
                rows[true][pred + 1] = f"{cell} {rows[true][pred + 1]}"
        cells = zip(counts.true.tolist(), counts.pred.tolist(), strict=True)
        errors = frozenset((true, pred + 1) for true, pred in cells if true != pred)
        return Table(["true \\ predicted", *header, "total"], rows, errors=errors)

    def _confusions(self) -> Block:
        counts, labels = self.table.counts, [*map(str, self.table.classes.labels), INVALID]
        wrong, support = (
            np.flatnonzero(counts.true != counts.pred),
            counts.by_class.tp + counts.by_class.fn,
        )
        if not len(wrong):
            return Paragraph("There are none: every prediction is right.")
        rows = []
        for cell in wrong[np.argsort(-counts.amounts[wrong], kind="stable")[:_LISTED]]:
            true, pred, count = counts.true[cell], counts.pred[cell], counts.amounts[cell].item()
            rows.append([labels[true], labels[pred], amount(count), percent(count / support[true])])
        return Table(["True", "Predicted", "Cases", "Of the true class"], rows, words=(0, 1))
