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
from fourfold._metrics.label_sets import marked
from fourfold._report.analysis import Analysis
from fourfold._report.document import FlatTable, Section
from fourfold._report.phrases import INVALID, some_ids
from fourfold._support.blocks import Block, Heading, Table
from fourfold._support.json_values import Json, JsonObject, present
from fourfold._support.number_format import shortened, told_apart
from fourfold._support.records import record
from fourfold._tables.scores import as_typed_in

_FEW_CELLS, _MOST_CELLS, _MOST_MISTAKES = 30, 2000, 10
_CELLS_SHOWN, _IDS_SHOWN, _MOST_READ = 8, 5, 16
_TEXT_SHOWN, TEXT_HELD = 80, 200
"""How many characters of a value a table shows, and the page and the JSON report hold."""


@record()
class Mistakes(Section):
    """The surest mistakes, and some of the cases in each cell."""

    evaluation: Evaluation

    @classmethod
    def of(cls, analysis: Analysis) -> Self | None:
        """The cases can be listed if they have ids, or columns to show."""
        return cls(analysis.evaluation) if analysis.cases.can_be_listed else None

    @cached_property
    def cells(self) -> dict[int, Array]:
        """By its place, some rows of each cell, the surest first.

        Of very many cells, the fullest errors are kept.
        """
        order, table = self._by_sureness(self._candidates), self.evaluation.confusion
        cell = self.evaluation.answers.row_cells[order].astype(np.min_scalar_type(len(table.true)))
        by_cell = np.argsort(cell, kind="stable")
        order, starts = order[by_cell], run_starts(cell[by_cell])
        sizes = np.bincount(self.evaluation.answers.row_cells)
        kept = np.sort(
            np.lexsort((-table.weights.counts, table.true == table.pred))[:_MOST_CELLS]
        ).tolist()
        return {at: order[starts[at] :][: min(sizes[at], MOST_LISTED)].copy() for at in kept}

    def evidence(self) -> Iterator[Block]:
        """The surest mistakes or, without scores, some of the commonest ones."""
        table, cases = self.evaluation.confusion, self.evaluation.cases
        errors = [at for at in self.cells if table.true[at] != table.pred[at]]
        errors = sorted(errors, key=lambda at: -table.counts.amounts[at])[:_CELLS_SHOWN]
        if not errors:
            return
        if self._scores is not None:
            yield Heading("The most confident mistakes")
            yield self._one_by_one(self._surest_mistakes)
            return
        yield Heading("Some of the mistakes")
        if cases.shown:
            each = _MOST_READ // len(errors)
            yield self._one_by_one(np.concatenate([self.cells[at][:each] for at in errors]))
            return
        lines = [
            [*self._names_of(at), some_ids(cases.ids_of(self.cells[at]), _IDS_SHOWN)]
            for at in errors
        ]
        yield Table(["True", "Predicted", "Ids"], lines, words=(0, 1, 2))

    def to_dict(self) -> JsonObject:
        """The key `cases`."""
        table, labels, cases = self.evaluation.confusion, self._labels, self.evaluation.cases
        found: JsonObject = {
            "cells": [
                {"true": labels[table.true[at]], "pred": labels[table.pred[at]]}
                | present(
                    ids=cases.ids_of(some) if cases.ids else None,
                    shown=self._shown_json(some) if cases.shown else None,
                )
                for at, some in self.cells.items()
            ]
        }
        if self._scores is not None:
            wrong = self._surest_mistakes
            columns: dict[str, Sequence[Json]] = {**self._described(wrong)}
            columns |= {"shown": self._shown_json(wrong)} if cases.shown else {}
            found["mistakes"] = [
                dict(zip(columns, values, strict=True))
                for values in zip(*columns.values(), strict=True)
            ]
        return {"cases": found}

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """A row for every mistake, the surest first."""
        return {"mistakes": self._every_mistake}

    def _every_mistake(self) -> FlatTable:
        self.evaluation.predictions.provenance.check_has_every_id()
        wrong = self._mistakes(np.arange(self.evaluation.design.weights.size))
        columns = self._described(wrong)
        shown = self.evaluation.cases.shown_of(wrong).items()
        return {**columns, **{f"shown_{n}" if n in columns else n: v for n, v in shown}}

    def _one_by_one(self, wrong: Array) -> Table:
        cases, cells = self.evaluation.cases, self.evaluation.answers.row_cells[wrong]
        true, pred = zip(*map(self._names_of, cells), strict=True)
        columns: list[tuple[str, Sequence[str]]] = [("True", true), ("Predicted", pred)]
        if cases.ids:
            columns.insert(0, ("Id", list(map(str, cases.ids_of(wrong)))))
        words = list(range(len(columns)))
        if self._scores is not None:
            at = self.evaluation.threshold
            beside = [at] if isinstance(at, int | float) else []
            columns.append(("Score", told_apart(as_typed_in(self._scores[wrong]), beside=beside)))
        for name, values in cases.shown_of(wrong).items():
            words.append(len(columns))
            columns.append((name, [shortened(value, _TEXT_SHOWN) for value in values]))
        header, texts = zip(*columns, strict=True)
        return Table(header, list(zip(*texts, strict=True)), words)

    def _names_of(self, cell: int) -> list[str]:
        """The true and the predicted class of a cell."""
        table = self.evaluation.confusion
        labels = (self._labels[side[cell]] for side in (table.true, table.pred))
        return [INVALID if label is None else _as_text(label) for label in labels]

    def _shown_json(self, rows: Array) -> list[JsonObject]:
        shown = self.evaluation.cases.shown_of(rows)
        return [
            {
                name: None if v is None else shortened(v, TEXT_HELD)
                for name, v in zip(shown, case, strict=True)
            }
            for case in zip(*shown.values(), strict=True)
        ]

    @cached_property
    def _labels(self) -> Sequence[Label | list[Label] | None]:
        """What each code in the matrix stands for: a class, none, or a set of labels."""
        labels, sets = self.evaluation.classes.labels, self.evaluation.confusion.label_sets
        if sets is None:
            return [*labels, None]
        return [[labels[place] for place in places] for places in marked(sets, 1).tolil().rows]

    @property
    def _scores(self) -> Array | None:
        return self.evaluation.predictions.score_to_list(self.evaluation.answers)

    @cached_property
    def _candidates(self) -> Array:
        """Ascending rows, among which are the surest of each cell. They spare sorting all."""
        evaluation, table, scores = self.evaluation, self.evaluation.confusion, self._scores
        if scores is None or len(table.true) > _FEW_CELLS:
            return np.arange(evaluation.cases.row_count)
        found = []
        for place, pred in enumerate(table.pred):
            own = np.flatnonzero(evaluation.answers.row_cells == place)
            given = scores[own]
            is_high = evaluation.predictions.is_more_confident_when_higher(pred)
            last = min(MOST_LISTED, len(own)) - 1
            last = len(own) - 1 - last if is_high else last
            edge = np.partition(given, last)[last]
            found.append(own[given >= edge if is_high else given <= edge])
        return np.sort(np.concatenate(found))

    def _by_sureness(self, some: Array) -> Array:
        """Some rows, by how strongly their score or confidence speaks for their predicted class."""
        confidence = self.evaluation.predictions.confidence_in(self.evaluation.answers, some)
        if confidence is None:
            return some
        return some[np.argsort(-confidence, kind="stable")]

    @cached_property
    def _surest_mistakes(self) -> Array:
        return self._mistakes(self._candidates)[:_MOST_MISTAKES].copy()

    def _mistakes(self, among: Array) -> Array:
        """The wrong ones of some rows, the surest first. Misses and false alarms take turns."""
        wrong = self._by_sureness(among[~self.evaluation.answers.is_right[among]])
        if self.evaluation.scores is None:
            return wrong
        # A score's two ends share no scale, so neither kind of error can be called the surer.
        is_miss = self.evaluation.cases.is_positive[wrong]
        turn = np.where(is_miss, is_miss.cumsum(), (~is_miss).cumsum())
        return wrong[np.argsort(turn, kind="stable")]

    def _described(self, wrong: Array) -> dict[str, list[Label | float | None]]:
        cases = self.evaluation.cases
        labels = [_as_text(label) if isinstance(label, list) else label for label in self._labels]
        columns: dict[str, list[Label | float | None]] = {
            **({"id": [*cases.ids_of(wrong)]} if cases.ids else {}),
            "true": [labels[row] for row in self.evaluation.answers.cases.true[wrong]],
            "pred": [labels[row] for row in self.evaluation.answers.pred[wrong]],
        }
        if self._scores is not None:
            columns["score"] = [*as_typed_in(self._scores[wrong])]
        return columns


def _as_text(label: Label | list[Label]) -> str:
    return "|".join(map(str, label)) or "(none)" if isinstance(label, list) else str(label)
