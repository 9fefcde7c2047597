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
from fourfold._support.json_values import JsonObject, without_nones
from fourfold._support.number_format import amount, percent
from fourfold._support.records import record
from fourfold._support.wording import quoted
from fourfold._tables.confusion import ConfusionTable

LARGEST_GRID = 15
"""The most classes for which the whole matrix is printed."""
_MOST_CONFUSIONS_LISTED = 10
_MOST_INVALID_ANSWERS_NAMED = 5
_LONGEST_COLUMN_NAME = 12
_LONGEST_HEADER_ROW = 48
"""Past either of these numbers of characters, the columns are headed by letters."""


@record()
class Matrix(Section):
    """The section with the confusion matrix as counted, not adjusted to any prevalence."""

    table: ConfusionTable
    invalid_answers: Sequence[tuple[Label | None, int]]
    """The commonest predictions that are not a class, each with its number of cases."""
    is_estimated: bool
    """Whether a labelled sample gives the counts, as estimates for all the cases."""

    @classmethod
    def from_analysis(cls, analysis: Analysis) -> Self | None:
        """The section for an analysis, or None for a multilabel problem, which has no matrix."""
        table = analysis.evaluation.confusion
        if table.classes.is_multilabel:
            return None
        invalid = analysis.predictions.provenance.invalid_answers if table.counts.invalid else ()
        return cls(table, invalid, is_estimated=analysis.design.strata is not None)

    def findings(self) -> Findings:
        """A finding on the predictions that are not a class, if there are any."""
        if not self.table.counts.invalid:
            return
        how_many = amount(self.table.counts.invalid)
        if self.table.weights.weighted and not self.is_estimated:
            how_many += " by weight"
        examples = [
            f"{'no answer' if answer is None else quoted(answer)} × {count:,}"
            for answer, count in self.invalid_answers[:_MOST_INVALID_ANSWERS_NAMED]
        ]
        if len(self.invalid_answers) > _MOST_INVALID_ANSWERS_NAMED:
            examples.append("…")
        if examples:
            how_many += f" ({', '.join(examples)})"
        message = (
            f"Predictions that are not a class: {how_many}. Each is wrong, a miss for its true "
            "class and a false alarm for none."
        )
        if self.table.classes.positive is not None:
            message += " On a negative case it is thus a TN, and costs nothing."
        yield Finding("invalid_predictions", message)

    def evidence(self) -> Iterator[Block]:
        """The matrix with its totals or, for many classes, a table of the commonest confusions."""
        estimated = ", estimated for all the cases" if self.is_estimated else ""
        if len(self.table.classes.labels) > LARGEST_GRID:
            yield Heading(f"Commonest confusions{estimated}")
            yield self._commonest_confusions()
        else:
            yield Heading(f"Confusion matrix{estimated}")
            yield self._matrix_with_totals()

    def to_dict(self) -> JsonObject:
        """The JSON keys `invalid`, `invalid_answers`, `counts` and `matrix`."""
        counts = self.table.counts
        labels = [*self.table.classes.labels, None]
        cells = zip(
            counts.true.tolist(), counts.pred.tolist(), counts.amounts.tolist(), strict=True
        )
        invalid_answers: list[JsonObject] = [
            {"answer": answer, "count": count} for answer, count in self.invalid_answers
        ]
        binary_counts = self.table.positive_counts
        return without_nones(
            invalid=counts.invalid or None,
            invalid_answers=invalid_answers or None,
            counts=binary_counts.to_dict() if binary_counts else None,
            matrix=[
                {"true": labels[true], "pred": labels[pred], "count": count}
                for true, pred, count in cells
            ],
        )

    def flat(self) -> dict[str, float]:
        """The four counts of a binary problem, for an experiment tracker."""
        counts = self.table.positive_counts
        return vars(counts) if counts else {}

    def _count_text(self, count: float) -> str:
        """A count as text. An estimate's decimals would suggest a precision that is not there."""
        return amount(round(count) if self.is_estimated else count)

    def _matrix_with_totals(self) -> Table:
        """The whole confusion matrix as a table, with its margins and its errors marked."""
        counts = self.table.counts
        row_names, column_names = _row_and_column_names(self.table.classes.labels)
        if counts.invalid:
            column_names = [*column_names, INVALID]
        dense = np.zeros((len(row_names), len(column_names)), counts.amounts.dtype)
        dense[counts.true, counts.pred] = counts.amounts
        rows = []
        for name, line in zip([*row_names, "total"], [*dense, dense.sum(0)], strict=True):
            rows.append([name, *map(self._count_text, [*line.tolist(), line.sum().item()])])
        # The table's first column holds the names, so a predicted class lies in column pred + 1.
        positive = self.table.classes.positive_index
        if positive is not None and len(row_names) == 2:
            negative = 1 - positive
            binary_cells = {
                "TP": (positive, positive),
                "FN": (positive, negative),
                "FP": (negative, positive),
                "TN": (negative, negative),
            }
            for name, (true, pred) in binary_cells.items():
                rows[true][pred + 1] = f"{name} {rows[true][pred + 1]}"
        cells = zip(counts.true.tolist(), counts.pred.tolist(), strict=True)
        errors = frozenset((true, pred + 1) for true, pred in cells if true != pred)
        return Table(["true \\ predicted", *column_names, "total"], rows, errors=errors)

    def _commonest_confusions(self) -> Block:
        """A table of the largest cells off the diagonal, or a sentence if there are none."""
        counts = self.table.counts
        error_cells = np.flatnonzero(counts.true != counts.pred)
        if not len(error_cells):
            return Paragraph("There are none: every prediction is right.")
        labels = [*map(str, self.table.classes.labels), INVALID]
        support = counts.by_class.tp + counts.by_class.fn
        largest_first = error_cells[np.argsort(-counts.amounts[error_cells], kind="stable")]
        rows = []
        for cell in largest_first[:_MOST_CONFUSIONS_LISTED]:
            true = counts.true[cell]
            pred = counts.pred[cell]
            count = counts.amounts[cell].item()
            share = percent(count / support[true])
            rows.append([labels[true], labels[pred], self._count_text(count), share])
        return Table(["True", "Predicted", "Cases", "Of the true class"], rows, words=(0, 1))


def _row_and_column_names(labels: Sequence[Label]) -> tuple[list[str], list[str]]:
    """The names of a matrix's rows and columns. Long names give way to letters in the header."""
    names = [str(label) for label in labels]
    if len(names) <= 2:
        return names, names
    lengths = [len(name) for name in names]
    if max(lengths) <= _LONGEST_COLUMN_NAME and sum(lengths) <= _LONGEST_HEADER_ROW:
        return names, names
    letters = [chr(ord("A") + place) for place in range(len(names))]
    return [f"{letter}  {name}" for letter, name in zip(letters, names, strict=True)], letters
