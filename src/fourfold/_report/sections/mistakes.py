"""The cases behind the counts, by their ids or by the columns that are shown."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from fourfold._columns.labels import Label
from fourfold._data.evaluation import Evaluation
from fourfold._data.provenance import MOST_LISTED
from fourfold._kernels import Array
from fourfold._kernels.sums import run_starts
from fourfold._metrics.label_sets import entries_equal_to
from fourfold._report.analysis import Analysis
from fourfold._report.document import FlatTable, Section
from fourfold._report.listing import Entries, Listing
from fourfold._report.phrases import INVALID, some_ids
from fourfold._support.blocks import Block, Heading, Table
from fourfold._support.json_values import Json, JsonObject
from fourfold._support.number_format import format_distinctly, shortened
from fourfold._support.records import record
from fourfold._tables.scores import shortest_equal_numbers

_MOST_CELLS_SEARCHED_SINGLY = 30
"""Up to this many cells, a pass over the rows for each cell is faster than sorting the rows."""
_MOST_CELLS_KEPT = 2000
_MOST_CONFIDENT_MISTAKES = 10
_MOST_CELLS_SHOWN = 8
_MOST_IDS_SHOWN = 5
_MOST_EXAMPLES_SHOWN = 16
_TEXT_SHOWN = 80
"""How many characters of a value a table shows."""
TEXT_HELD = 200
"""How many characters of a value the page and the JSON report hold."""


@record()
class Mistakes(Section):
    """The section that lists the most confident mistakes, and example cases of each cell."""

    evaluation: Evaluation

    @classmethod
    def from_analysis(cls, analysis: Analysis) -> Self | None:
        """The section for an analysis, or None if the cases have no ids and no columns to show."""
        return cls(analysis.evaluation) if analysis.cases.can_be_listed else None

    @cached_property
    def listing(self) -> Listing:
        """How the rows are listed."""
        return Listing(self.evaluation.predictions)

    @cached_property
    def cells(self) -> dict[int, Entries]:
        """Examples of each cell, the most confident first, by the cell's place in the table.

        Of very many cells, the errors with the most cases are kept.
        """
        table = self.evaluation.confusion
        row_cells = self.evaluation.answers.row_cells
        entries = self._candidates
        cell_of_entry = row_cells[entries.rows].astype(np.min_scalar_type(len(table.true)))
        by_cell = np.argsort(cell_of_entry, kind="stable")
        starts = run_starts(cell_of_entry[by_cell])
        example_counts = np.minimum(np.bincount(cell_of_entry), MOST_LISTED)
        largest_errors_first = np.lexsort((-table.weights.counts, table.true == table.pred))
        kept_cells = np.sort(largest_errors_first[:_MOST_CELLS_KEPT]).tolist()
        return {
            cell: entries.take(by_cell[starts[cell] :][: example_counts[cell]])
            for cell in kept_cells
        }

    def evidence(self) -> Iterator[Block]:
        """A table of the most confident mistakes or, without scores, examples of the commonest."""
        table = self.evaluation.confusion
        cases = self.evaluation.cases
        error_cells = [cell for cell in self.cells if table.true[cell] != table.pred[cell]]
        error_cells.sort(key=lambda cell: -table.counts.amounts[cell])
        error_cells = error_cells[:_MOST_CELLS_SHOWN]
        if not error_cells:
            return
        if self._listed_scores is not None:
            yield Heading("The most confident mistakes")
            yield self._table_of_cases(self._most_confident_mistakes)
            return
        yield Heading("Some of the mistakes")
        if cases.shown:
            per_cell = _MOST_EXAMPLES_SHOWN // len(error_cells)
            examples = [self.cells[cell].first(per_cell) for cell in error_cells]
            yield self._table_of_cases(Entries.stacked(examples))
            return
        lines = []
        for cell in error_cells:
            entries = self.cells[cell]
            ids = some_ids(entries.with_counts(cases.ids_of(entries.rows)), _MOST_IDS_SHOWN)
            lines.append([*self._true_and_predicted_names(cell), ids])
        yield Table(["True", "Predicted", "Ids"], lines, words=(0, 1, 2))

    def to_dict(self) -> JsonObject:
        """The JSON key `cases`: examples of each cell and, with scores, the confident mistakes."""
        entry: JsonObject = {
            "cells": [self._cell_json(cell, entries) for cell, entries in self.cells.items()]
        }
        if self._listed_scores is not None:
            mistakes = self._most_confident_mistakes
            columns: dict[str, Sequence[Json]] = {**self._case_columns(mistakes.rows)}
            if self.listing.has_counts:
                columns["count"] = mistakes.counts.tolist()
            if self.evaluation.cases.shown:
                columns["shown"] = self._shown_json(mistakes.rows)
            entry["mistakes"] = [
                dict(zip(columns, values, strict=True))
                for values in zip(*columns.values(), strict=True)
            ]
        return {"cases": entry}

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """The dataframe `mistakes`, with a row for every mistake, the most confident first."""
        return {"mistakes": self._dataframe_columns}

    def _dataframe_columns(self) -> FlatTable:
        """The columns of a dataframe of all the mistakes, with the user's columns to show."""
        self.evaluation.predictions.provenance.check_has_every_id()
        wrong = self._most_confident_first(np.flatnonzero(~self.evaluation.answers.is_right))
        mistakes = self._with_kinds_alternating(self.listing.each_row(wrong))
        rows = mistakes.rows
        columns = self._case_columns(rows)
        if self.listing.rows_have_counts:
            columns["count"] = mistakes.counts.tolist()
        shown = {
            f"shown_{name}" if name in columns else name: values
            for name, values in self.evaluation.cases.shown_values(rows).items()
        }
        return {**columns, **shown}

    def _table_of_cases(self, entries: Entries) -> Table:
        """A table with each entry's id, classes, score, count and the columns to show."""
        cases = self.evaluation.cases
        rows = entries.rows
        cells = self.evaluation.answers.row_cells[rows]
        true, pred = zip(*map(self._true_and_predicted_names, cells), strict=True)
        columns: list[tuple[str, Sequence[str]]] = [("True", true), ("Predicted", pred)]
        if cases.ids:
            columns.insert(0, ("Id", list(map(str, cases.ids_of(rows)))))
        text_columns = list(range(len(columns)))
        if self._listed_scores is not None:
            threshold = self.evaluation.threshold
            thresholds = [threshold] if isinstance(threshold, int | float) else []
            scores = shortest_equal_numbers(self._listed_scores[rows])
            columns.append(("Score", format_distinctly(scores, beside=thresholds)))
        if (entries.counts > 1).any():
            columns.append(("Count", [f"{count:,}" for count in entries.counts.tolist()]))
        for name, values in cases.shown_values(rows).items():
            text_columns.append(len(columns))
            columns.append((name, [shortened(value, _TEXT_SHOWN) for value in values]))
        header, texts = zip(*columns, strict=True)
        return Table(header, list(zip(*texts, strict=True)), text_columns)

    def _true_and_predicted_names(self, cell: int) -> list[str]:
        """The true and the predicted class of a cell of the confusion table, as text."""
        table = self.evaluation.confusion
        labels = [self._labels_by_code[code] for code in (table.true[cell], table.pred[cell])]
        return [INVALID if label is None else _label_text(label) for label in labels]

    def _cell_json(self, cell: int, examples: Entries) -> JsonObject:
        """A cell's true and predicted class, with its examples' ids, counts and shown values."""
        table = self.evaluation.confusion
        cases = self.evaluation.cases
        entry: JsonObject = {
            "true": self._labels_by_code[table.true[cell]],
            "pred": self._labels_by_code[table.pred[cell]],
        }
        if cases.ids:
            entry["ids"] = cases.ids_of(examples.rows)
        if self.listing.has_counts:
            entry["counts"] = examples.counts.tolist()
        if cases.shown:
            entry["shown"] = self._shown_json(examples.rows)
        return entry

    def _shown_json(self, rows: Array) -> list[JsonObject]:
        """For each row, its values in the columns to show, as shortened text."""
        columns = self.evaluation.cases.shown_values(rows)
        return [
            {
                name: None if value is None else shortened(value, TEXT_HELD)
                for name, value in zip(columns, values, strict=True)
            }
            for values in zip(*columns.values(), strict=True)
        ]

    @cached_property
    def _labels_by_code(self) -> Sequence[Label | list[Label] | None]:
        """What each code in the matrix stands for: a class, None if invalid, or a set of labels."""
        labels = self.evaluation.classes.labels
        label_sets = self.evaluation.confusion.label_sets
        if label_sets is None:
            return [*labels, None]
        places_by_set = entries_equal_to(label_sets, 1).tolil().rows
        return [[labels[place] for place in places] for places in places_by_set]

    @property
    def _listed_scores(self) -> Array | None:
        """Each row's score or confidence to print beside it, or None if there is neither."""
        return self.evaluation.predictions.score_to_list(self.evaluation.answers)

    @property
    def _candidates(self) -> Entries:
        """Entries that include each cell's examples: the most confident first, else the largest."""
        entries = self.listing.each_row(self._most_confident_first(self._candidate_rows))
        row_cells = self.evaluation.answers.row_cells
        return self.listing.merged(entries, row_cells, keeps_order=self._listed_scores is not None)

    @cached_property
    def _candidate_rows(self) -> Array:
        """Rows, in ascending order, that include the most confident ones of every cell.

        Only these need to be sorted by confidence. Rows that are merged must all be counted.
        """
        evaluation = self.evaluation
        table = evaluation.confusion
        scores = self._listed_scores
        if (
            scores is None
            or self.listing.merges_rows
            or len(table.true) > _MOST_CELLS_SEARCHED_SINGLY
        ):
            return np.arange(evaluation.cases.row_count)
        candidates = []
        for cell, pred in enumerate(table.pred):
            rows = np.flatnonzero(evaluation.answers.row_cells == cell)
            highest = evaluation.predictions.is_more_confident_when_higher(pred)
            candidates.append(rows[_is_among_extremes(scores[rows], highest=highest)])
        return np.sort(np.concatenate(candidates))

    def _most_confident_first(self, rows: Array) -> Array:
        """The rows, sorted by how strongly their score or confidence speaks for their answer."""
        confidence = self.evaluation.predictions.confidence_in(self.evaluation.answers, rows)
        if confidence is None:
            return rows
        return rows[np.argsort(-confidence, kind="stable")]

    @cached_property
    def _most_confident_mistakes(self) -> Entries:
        """The few wrong answers that the model was most confident in."""
        candidates = self._candidates
        wrong = candidates.take(~self.evaluation.answers.is_right[candidates.rows])
        return self._with_kinds_alternating(wrong).first(_MOST_CONFIDENT_MISTAKES)

    def _with_kinds_alternating(self, wrong: Entries) -> Entries:
        """Mistakes that come with the most confident first, in the order in which they are listed.

        With one score, misses and false alarms alternate: the two ends of a score share no scale,
        so neither kind of error can be called the more confident.
        """
        if not self.evaluation.predictions.has_binary_score:
            return wrong
        is_miss = self.evaluation.cases.is_positive[wrong.rows]
        rank_within_kind = np.where(is_miss, is_miss.cumsum(), (~is_miss).cumsum())
        return wrong.take(np.argsort(rank_within_kind, kind="stable"))

    def _case_columns(self, rows: Array) -> dict[str, list[Label | float | None]]:
        """The columns `id`, `true`, `pred` and `score` of these rows, as far as they exist."""
        cases = self.evaluation.cases
        answers = self.evaluation.answers
        labels = [
            _label_text(label) if isinstance(label, list) else label
            for label in self._labels_by_code
        ]
        columns: dict[str, list[Label | float | None]] = {}
        if cases.ids:
            columns["id"] = [*cases.ids_of(rows)]
        columns["true"] = [labels[code] for code in answers.cases.true[rows]]
        columns["pred"] = [labels[code] for code in answers.pred[rows]]
        if self._listed_scores is not None:
            columns["score"] = [*shortest_equal_numbers(self._listed_scores[rows])]
        return columns


def _is_among_extremes(scores: Array, *, highest: bool) -> Array:
    """Which scores are among the `MOST_LISTED` highest, or lowest, or tie with the last of them."""
    count = min(MOST_LISTED, len(scores))
    place = len(scores) - count if highest else count - 1
    cutoff = np.partition(scores, place)[place]
    return np.asarray(scores >= cutoff if highest else scores <= cutoff)


def _label_text(label: Label | list[Label]) -> str:
    """A class as text, or a set of labels as `a|b`, with `(none)` for the empty set."""
    if not isinstance(label, list):
        return str(label)
    return "|".join(map(str, label)) or "(none)"
