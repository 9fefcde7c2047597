"""One model's cases, whatever the task and wherever they came from."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._columns.labels import Label, Labels
from fourfold._columns.rows import MissingCounts
from fourfold._columns.weights import Weights, as_amounts
from fourfold._data.accounting import RowAccount
from fourfold._data.candidates import Searched
from fourfold._data.slicing import Folds, SliceKey, Slicing
from fourfold._kernels import Array
from fourfold._kernels.scores import dense_ranks, flags, rows_by_class
from fourfold._kernels.sums import rows_by_code, sum_by
from fourfold._metrics.class_scores import ScoreMatrix
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.label_sets import (
    Indicators,
    encode_sets,
    has_class,
    has_label,
    indicators_by_label,
    marked,
    with_unknown,
)
from fourfold._metrics.scores import ScoreCounts
from fourfold._options import Task
from fourfold._rules.costs import expected_saving
from fourfold._support.findings import Finding
from fourfold._support.records import record
from fourfold._tables.confusion import NONE_MISSING, ZERO_AND_ONE, ConfusionTable
from fourfold._tables.scores import ScoreTable
from fourfold.errors import InputError


@record(kw_only=True)
class Provenance:
    """Where a dataset came from, and what a reader should know of how it was read."""

    files: tuple[Path, ...] = ()
    columns: dict[str, list[str]] = field(default_factory=dict)
    """The names of the columns that were used, by role."""
    account: RowAccount | None = None
    """The rows that were read and left out. A counted table has none."""
    shape: tuple[int, ...] = ()
    """The shape that the truth came in."""
    notes: tuple[Finding, ...] = ()
    had_class_scores: bool = False
    """Whether a score came for each class, even if only the positive one's is used."""
    invalid_answers: Sequence[tuple[Label | None, int]] = ()
    """The commonest predictions that are no class, each with its number of cases."""
    has_every_id: bool = True
    """Whether each row came with its own id. A cluster sends only those that a report lists."""

    @property
    def about_rows_left_out(self) -> str | None:
        """A sentence that accounts for the rows, if any is left out that needs it.

        Missing values have a finding of their own, and a count of 0 stands for no case.
        """
        if self.account is None or self.account.left_out.keys() <= {"missing", "zero_count"}:
            return None
        return self.account.in_words()

    def check_has_every_id(self) -> None:
        """Refuse to name every case if most of them were only counted."""
        if not self.has_every_id:
            raise InputError(
                "The cluster sent only a few cases of each cell, which to_dict() has under "
                "'cases'. For a table of them all, collect the frame first."
            )


@record(kw_only=True)
class Dataset:
    """Aligned rows, with their task and their classes. A row may stand for many cases."""

    task: Task
    classes: Classes
    weights: Weights
    true: Array
    """Each row's class, by its row in the matrix; or in a multilabel problem, its set's code."""
    pred: Array | None = None
    label_sets: "Indicators | None" = None
    score: Array | None = None
    """The positive class's score."""
    class_scores: ScoreMatrix | None = None
    lower_is_positive: bool = False
    is_binned: bool = False
    confidence: Array | None = None
    """The probability that the predicted class was given."""
    cost_fp: Array | None = None
    cost_fn: Array | None = None
    has_summed_costs: bool = False
    """Whether a row's cost is the total of its cases, which a cluster has added up."""
    saving: Array | None = None
    """What flagging each row is expected to save, if a threshold is on that, not on the score."""
    group: Array | None = None
    ids: Labels | None = None
    shown: dict[str, Labels] = field(default_factory=dict)
    """The columns to print beside a case that is listed."""
    by: tuple[Slicing, ...] = ()
    searched: Searched | None = None
    folds: Folds | None = None
    missing: MissingCounts = NONE_MISSING
    provenance: Provenance = field(default_factory=Provenance)
    counted: ConfusionTable | ScoreTable | None = None
    """The table of these rows, if it is already at hand."""

    @classmethod
    def of_table(
        cls, table: ConfusionTable | ScoreTable, provenance: Provenance | None = None
    ) -> Self:
        """A table as the rows that it stores."""
        if isinstance(table, ConfusionTable):
            task = Task.CLASSES if table.classes.positive is None else Task.BINARY
            true, pred, score, weights = table.true, table.pred, None, table.weights
        else:
            is_positive = np.arange(table.size) < len(table.positives)
            task, true, pred = Task.SCORE, binary_rows(table.classes, is_positive), None
            score = np.concatenate([half.scores for half in table.halves])
            weights = Weights.stacked([half.weights for half in table.halves])
        return cls(
            task=task,
            classes=table.classes,
            weights=weights,
            true=true,
            pred=pred,
            score=score,
            lower_is_positive=isinstance(table, ScoreTable) and table.lower_is_positive,
            missing=table.missing,
            provenance=provenance or Provenance(),
            counted=table,
        )

    @cached_property
    def confusion(self) -> ConfusionTable | None:
        """The table of the predictions, if there are any."""
        if self.pred is None or isinstance(self.counted, ConfusionTable):
            return self.counted if isinstance(self.counted, ConfusionTable) else None
        return ConfusionTable.aggregate(
            self.classes, self.true, self.pred, self.weights, self.missing, self.label_sets
        )

    @cached_property
    def score_table(self) -> ScoreTable | None:
        """The table of the positive class's score, if there is one."""
        if self.score is None or isinstance(self.counted, ScoreTable):
            return self.counted if isinstance(self.counted, ScoreTable) else None
        return ScoreTable.of(
            self.classes,
            self.score,
            self.is_positive,
            self.weights,
            lower_is_positive=self.lower_is_positive,
            is_binned=self.is_binned,
            missing=self.missing,
        )

    @property
    def ranked(self) -> Self:
        """The rows with whatever a threshold is on as their score."""
        return self if self.saving is None else self._by_saving

    @cached_property
    def _by_saving(self) -> Self:
        return replace(self, score=self.saving, saving=None, is_binned=False, counted=None)

    @property
    def why_not_probabilities(self) -> str | None:
        """What keeps it from having a probability for each class, if anything does."""
        scores = self.score_table or self.class_scores
        return scores.why_not_probabilities if scores else "there are no scores"

    def with_saving(self, cost_fp: float, cost_fn: float) -> Self:
        """The rows with their expected saving. The prices serve where rows have no costs."""
        assert self.score is not None
        assert not self.has_summed_costs
        fp = cost_fp if self.cost_fp is None else self.cost_fp
        fn = cost_fn if self.cost_fn is None else self.cost_fn
        return replace(self, saving=expected_saving(self.score, fp, fn), counted=self.score_table)

    @property
    def is_positive(self) -> Array:
        """Which rows are of the positive class."""
        return np.asarray(self.true == self.classes.positive_row)

    @property
    def binary_cells(self) -> Array:
        """Each row's cell in a binary problem: 0 to 3 for tn, fp, fn and tp."""
        return np.asarray(
            2 * self.is_positive.view(np.uint8) + (self.pred == self.classes.positive_row)
        )

    @property
    def is_right(self) -> Array:
        """Which rows have the right class, or exactly the right labels."""
        return np.asarray(self.true == self.pred)

    @cached_property
    def group_count(self) -> int | None:
        """How many groups the rows come in, if they have groups."""
        return None if self.group is None else int(np.count_nonzero(np.bincount(self.group)))

    @cached_property
    def groups_by_class(self) -> list[int]:
        """How many groups have a positive, and how many a negative."""
        return [int(some.sum()) for some in self._groups_with(self.is_positive, 2)[::-1]]

    @cached_property
    def groups_by_cell(self) -> Array:
        """For each of `binary_cells`, which groups have a case in it."""
        return self._groups_with(self.binary_cells, 4)

    def _groups_with(self, kind_of_row: Array, kinds: int) -> Array:
        assert self.group is not None
        has = np.zeros((kinds, int(self.group.max()) + 1), bool)
        places = np.multiply(kind_of_row, has.shape[1], dtype=np.intp)
        has.ravel()[np.add(places, self.group, out=places)] = True
        return has

    @property
    def repeats_cases(self) -> bool:
        """Whether each case is there once for each of several repetitions of folds."""
        return self.folds is not None and self.folds.repeats > 1

    @property
    def repeats_unknown_cases(self) -> bool:
        """Whether the cases repeat so, with no ids or groups to tell which rows are one case."""
        return self.repeats_cases and self.group is None

    @property
    def independent_size(self) -> float:
        """How many independent cases of equal weight the rows are worth, at the most."""
        return min(self.weights.effective_size, self.group_count or math.inf)

    @cached_property
    def score_places(self) -> Array:
        """Each row's place among the distinct scores, in the order that they are flagged."""
        assert self.score is not None
        places = dense_ranks(self.score)
        return places if self.lower_is_positive else places.max(initial=0) - places

    @cached_property
    def sorted_groups(self) -> Array:
        """The group of each of the sorted scores, the positives' first."""
        assert self.score is not None
        assert self.group is not None
        return self.group.take(rows_by_class(self.score, self.is_positive))

    def rows_of_each_class(self, mark: int = 1) -> list[Array]:
        """For each class or label, the rows that truly have it or, with -1, that may have it."""
        if self.label_sets is None:
            return rows_by_code(self.true, len(self.classes.labels))
        by_label = marked(self.label_sets, mark)[self.true].tocsc()
        return np.split(by_label.indices, by_label.indptr[1:-1])

    def take(self, rows: Array) -> Self:
        """Some of the rows, with the same task and classes, to be evaluated by themselves."""
        return replace(
            self,
            **{name: v[rows] for name in _ROW_ARRAYS if (v := getattr(self, name)) is not None},
            weights=self.weights.take(rows),
            class_scores=self.class_scores and self.class_scores.take(rows),
            folds=self.folds and self.folds.take(rows),
            ids=None,
            shown={},
            by=(),
            searched=None,
            missing=NONE_MISSING,
            counted=None,
        )

    def at_threshold(self, threshold: float) -> Self:
        """The rows with the predictions that a threshold on their score makes."""
        assert self.ranked.score is not None
        return self.with_flags(
            flags(self.ranked.score, threshold, lower_is_positive=self.lower_is_positive)
        )

    def with_flags(self, flagged: Array) -> Self:
        """The rows with some of them predicted to be positive, and the others negative."""
        classes = self.classes.with_negative()
        true, pred = binary_rows(classes, self.is_positive), binary_rows(classes, flagged)
        return replace(
            self, classes=classes, true=true, pred=pred, confidence=None, counted=self.score_table
        )

    def at_thresholds(self, thresholds: Sequence[float]) -> Self:
        """The rows with the labels that a threshold on each label's score gives them."""
        assert self.class_scores is not None
        assert self.label_sets is not None
        columns = zip(self.class_scores.columns(len(thresholds)), thresholds, strict=True)
        lower = self.lower_is_positive
        rows = [np.flatnonzero(flags(s, cut, lower_is_positive=lower)) for s, cut in columns]
        flagged = indicators_by_label(rows, len(self.true))
        unknown = marked(self.label_sets, -1)[self.true]
        sets, (codes, pred) = encode_sets([self.label_sets, with_unknown(flagged, unknown)])
        return replace(self, label_sets=sets, true=codes[self.true], pred=pred, counted=None)

    def against_rest(self, row: int, *, with_score: bool) -> "Dataset":
        """One class or label as the positive one of a binary problem, with its score if wanted."""

        def as_binary(codes: Array) -> Array:
            return has_class(codes, row, self.label_sets).view(np.uint8)

        score, is_turned = None, False
        if with_score and self.class_scores is not None:
            score = self.class_scores.column(row)
        elif with_score:  # one score speaks against the negative class
            score, is_turned = self.score, row != self.classes.positive_row
        binary = Dataset(
            task=Task.SCORE if with_score else Task.BINARY,
            classes=ZERO_AND_ONE,
            weights=self.weights,
            true=as_binary(self.true),
            pred=None if self.pred is None else as_binary(self.pred),
            score=score,
            lower_is_positive=self.lower_is_positive != is_turned,
            cost_fp=self.cost_fp,
            cost_fn=self.cost_fn,
            has_summed_costs=self.has_summed_costs,
            group=self.group,
        )
        if self.label_sets is None or self.label_sets.data.min(initial=0) >= 0:
            return binary
        return binary.take(np.flatnonzero(~has_label(self.label_sets, row, -1)[self.true]))

    def being_right(self) -> "Dataset":
        """The binary problem of whether a prediction is right, scored by its confidence."""
        return Dataset(
            task=Task.SCORE,
            classes=Classes.against_rest("right"),
            weights=self.weights,
            true=self.is_right.view(np.uint8),
            score=self.confidence,
            group=self.group,
        )

    def slices(self) -> Iterator[tuple[SliceKey, Array]]:
        """The key and the rows of each slice, for each way of slicing."""
        for slicing in self.by:
            yield from slicing.slices()

    def ids_of(self, rows: Array) -> list[int | str]:
        """The ids of some rows, as JSON can hold them."""
        assert self.ids is not None
        found = self.ids.decode(self.ids.data[rows])
        return [name if isinstance(name, int | str) else str(name) for name in found]

    @property
    def lists_cases(self) -> bool:
        """Whether a case can be listed, by its id or by the columns that are shown."""
        return self.ids is not None or bool(self.shown)

    def shown_of(self, rows: Array) -> dict[str, list[object]]:
        """What each shown column has in some rows, with None for a blank."""
        parts = {
            name: column.take(rows).with_missing_as_value() for name, column in self.shown.items()
        }
        return {name: part.decode(part.data) for name, part in parts.items()}

    @cached_property
    def cost_if_wrong(self) -> Array | None:
        """What each row's cases cost if they are wrong, where rows have their own costs."""
        if self.cost_fp is None and self.cost_fn is None:
            return None
        amounts = self.weights.amounts
        times = 1 if self.has_summed_costs else amounts
        fn, fp = (
            amounts if costs is None else costs.astype(np.float64) * times
            for costs in (self.cost_fn, self.cost_fp)
        )
        return as_amounts(np.where(self.is_positive, fn, fp))

    def costs_by_threshold(self) -> CountArrays | None:
        """The rows' own costs in each cell, at every threshold."""
        if self.cost_if_wrong is None or self.score_table is None:
            return None
        scores, sides = self.score_table.counts.scores, (self.is_positive, ~self.is_positive)
        sums = (sum_by(self.score_places[s], self.cost_if_wrong[s], len(scores)) for s in sides)
        return ScoreCounts(scores, *sums).cumulative

    def costs_as_predicted(self) -> CountArrays | None:
        """The rows' own costs in each cell of their predictions."""
        if self.cost_if_wrong is None:
            return None
        tn, fp, fn, tp = sum_by(self.binary_cells, self.cost_if_wrong, 4).tolist()
        return CountArrays(tp=tp, fp=fp, fn=fn, tn=tn)


_ROW_ARRAYS = ("true", "pred", "score", "confidence", "cost_fp", "cost_fn", "saving", "group")


def binary_rows(classes: Classes, is_positive: Array) -> Array:
    """Rows of the matrix from whether each case is positive, in one byte each."""
    return (is_positive if classes.positive_row else ~is_positive).view(np.uint8)
