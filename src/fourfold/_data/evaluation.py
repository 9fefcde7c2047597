"""One model on some cases: its tables at a threshold, and the value of any statistic.

A report, a slice, one class against the rest and a model in a comparison are each an Evaluation,
which is why the same cases give the same answer by every route.
"""

import math
from dataclasses import field, replace
from enum import Enum, auto
from functools import cached_property

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._data.dataset import Dataset
from fourfold._kernels import Array
from fourfold._metrics.averages import averaged, occurring
from fourfold._metrics.confusion import SparseConfusion
from fourfold._metrics.count_arrays import in_floats
from fourfold._metrics.entry import (
    AreaMetric,
    CountMetric,
    Metric,
    ProbabilityMetric,
    RowMetric,
    ScoreMetric,
)
from fourfold._metrics.label_sets import SetConfusion
from fourfold._metrics.prevalence import check_both_classes, confusion_at_prevalence
from fourfold._metrics.scores import surprise
from fourfold._metrics.statistic import Statistic
from fourfold._options import Task
from fourfold._rules.costs import CostMatrix, both_chances
from fourfold._support.records import record
from fourfold._support.wording import quoted
from fourfold._tables.class_areas import AREAS, ClassAreas
from fourfold._tables.confusion import ConfusionTable
from fourfold._tables.scores import ScoreTable
from fourfold.errors import InputError


class Kind(Enum):
    """How a statistic is worked out, which decides the methods that can give its interval."""

    COUNTS = auto()
    """From the cells of the confusion matrix."""
    AREA = auto()
    """From how one score ranks the cases."""
    MEAN_AREA = auto()
    """As an average of the areas of a score for every class."""
    MEAN = auto()
    """As the mean of one value for each case."""
    CALIBRATION = auto()
    """From bins of one probability, or from a fit to it."""


@record()
class Evaluation:
    """A dataset, at a threshold if its predictions come from its scores."""

    dataset: Dataset
    """The cases as they were given."""
    threshold: float | tuple[float, ...] | None = None
    """In a multilabel problem, each label has its own."""
    prevalence: float | None = None
    """The share of positives that values are restated for."""
    cut_at: float | None = None
    """For a part of another evaluation, the probability at which that made its predictions."""
    has_default_threshold: bool = False
    """Whether its threshold was neither given nor chosen."""
    cost_matrix: CostMatrix | None = None
    """The costs by which it acts on each case's probabilities, if it does."""
    _parts: dict[tuple[int, bool], "Evaluation"] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def __post_init__(self) -> None:
        if self.prevalence is not None:
            counts = self.scores.counts_at(0) if self.scores else self.confusion.positive_counts
            assert counts is not None
            check_both_classes(counts)

    @cached_property
    def rows(self) -> Dataset:
        """The dataset with the predictions that are evaluated: those of the threshold, if any."""
        if isinstance(self.threshold, tuple):
            return self.dataset.at_thresholds(self.threshold)
        if self.predicts_by_cost:
            return self._rows_by_cost()
        return self.dataset if self.threshold is None else self.dataset.at_threshold(self.threshold)

    @cached_property
    def confusion(self) -> ConfusionTable:
        """The table of those predictions, as counted."""
        if isinstance(self.threshold, int | float) and (ranked := self.dataset.ranked.score_table):
            return ranked.confusion_at(self.threshold)  # which needs no pass over the rows
        assert self.rows.confusion is not None
        return self.rows.confusion

    @property
    def ranked(self) -> "Evaluation":
        """Itself with whatever its threshold is on as the score."""
        return self if self.dataset.saving is None else self._by_saving

    @cached_property
    def _by_saving(self) -> "Evaluation":
        return Evaluation(self.dataset.ranked, self.threshold, self.prevalence)

    @property
    def predicts_by_cost(self) -> bool:
        """Whether its predictions are a cost matrix's actions, which must then all be classes."""
        return self.cost_matrix is not None and not self.cost_matrix.other_actions

    @property
    def has_other_actions(self) -> bool:
        """Whether it acts by a cost matrix, while its predictions stay the model's own answers."""
        return self.cost_matrix is not None and not self.predicts_by_cost

    @cached_property
    def actions(self) -> Array:
        """For each row, the place of the action with the lowest expected cost."""
        rows, matrix = self.dataset, self.cost_matrix
        assert matrix is not None
        if rows.class_scores is not None:
            return matrix.cheapest(rows.class_scores.dense, rows.class_scores.column_of_class)
        assert rows.score is not None
        return matrix.cheapest(
            *both_chances(rows.score, matrix.classes.index(rows.classes.positive))
        )

    def _rows_by_cost(self) -> Dataset:
        rows = self.dataset
        if rows.class_scores is None:
            return rows.with_flags(self.actions == rows.classes.with_negative().positive_row)
        confidence = rows.class_scores.of_classes(self.actions)
        return replace(rows, pred=self.actions, confidence=confidence, counted=None)

    @property
    def scores(self) -> ScoreTable | None:
        """The table of the positive class's score, as counted."""
        return self.dataset.score_table

    @property
    def classes(self) -> Classes:
        """The classes of the matrix."""
        is_as_given = self.threshold is None and not self.predicts_by_cost
        return self.dataset.classes if is_as_given else self.confusion.classes

    @property
    def risk(self) -> float | None:
        """The threshold, if it is a probability. Its odds say what a false alarm is worth."""
        at, scores = self.threshold, self.scores if self.threshold is not None else None
        if not (scores and isinstance(at, float)) or self.dataset.saving is not None:
            return self.cut_at
        return at if 0 < at < 1 and not scores.why_not_probabilities else None

    @cached_property
    def restated_counts(self) -> SparseConfusion:
        """The matrix at the prevalence."""
        return self.restate(self.confusion.counts)

    @cached_property
    def restated_scores(self) -> ScoreTable | None:
        """The scores at the prevalence."""
        return self.scores and self.scores.at_prevalence(self.prevalence)

    def restate(self, counts: SparseConfusion) -> SparseConfusion:
        """Its matrix, or resamples of it, at the prevalence."""
        return confusion_at_prevalence(counts, self.classes.positive_row, self.prevalence)

    @cached_property
    def class_areas(self) -> ClassAreas:
        """The areas of the score for every class."""
        rows = self.rows
        assert rows.class_scores is not None
        return ClassAreas(
            rows.class_scores,
            rows.rows_of_each_class(),
            occurring(self.confusion.counts.by_class),
            rows.weights,
            None if self.classes.is_multilabel else rows.true,
            rows.lower_is_positive,
            rows.rows_of_each_class(-1) if self.classes.is_multilabel else None,
        )

    @cached_property
    def confidence(self) -> "Evaluation | None":
        """Being right, scored by the probability that the predicted class was given."""
        is_known = self.dataset.confidence is not None and self.threshold is None
        return Evaluation(self.dataset.being_right()) if is_known else None

    def take(self, rows: Array) -> "Evaluation":
        """Some rows with the same predictions. They keep their own mix of classes."""
        return Evaluation(
            (self.dataset if self.predicts_by_cost else self.rows).take(rows),
            cut_at=self.risk,
            has_default_threshold=self.has_default_threshold,
            cost_matrix=self.cost_matrix,
        )

    def at_risk_of(self, statistic: Statistic) -> "Evaluation":
        """Itself, or at the risk that a statistic names, as on a decision curve."""
        risk = statistic.metric.risk if isinstance(statistic.metric, CountMetric) else None
        if risk is None or self.risk in (None, risk) or not self.has_default_threshold:
            return self
        return Evaluation(self.dataset, risk, self.prevalence)

    def against_rest(self, row: int, *, with_score: bool = False) -> "Evaluation":
        """The binary problem of one class or label, from its predictions or with its score."""
        if (found := self._parts.get((row, with_score))) is not None:
            return found
        if with_score or self.dataset.group is not None:
            dataset = self.rows.against_rest(row, with_score=with_score)
        else:
            dataset = Dataset.of_table(self.confusion.against_rest(row))
        share = self.prevalence
        if share is not None and row != self.classes.positive_row:
            share = 1 - share
        found = Evaluation(dataset, prevalence=share)
        if self.dataset.class_scores is None or not with_score:  # each would hold all the rows
            self._parts[row, with_score] = found
        return found

    def narrowed(self, statistic: Statistic) -> tuple["Evaluation", Statistic]:
        """The simplest problem that has a statistic, and what the statistic is called there.

        Whatever is about one class becomes the binary problem of that class, with its cells in
        one order, so that its interval does not depend on how it was reached.
        """
        if (there := self.at_risk_of(statistic)) is not self:
            return there.narrowed(statistic)
        statistic = statistic.at_risk(self.risk)
        kind, bare = self.kind_of(statistic), replace(statistic, label=None)
        if kind is Kind.COUNTS:
            row = statistic.row_in(self.classes)
            if row is None and not self.confusion.counts.invalid:
                row = self.classes.positive_row
            return (self, statistic) if row is None else (self.against_rest(row), bare)
        if statistic.label is not None:
            row = self.classes.row_of(statistic.label)
            is_own = self.scores is not None and row == self.classes.positive_row
            return self if is_own else self.against_rest(row, with_score=True), bare
        if kind is Kind.CALIBRATION and self.scores is None and not statistic.average:
            return self.confidence or self, statistic
        return self, statistic

    def kind_of(self, statistic: Statistic) -> Kind:
        """How a statistic is worked out here. One that this task cannot give is refused."""
        statistic = statistic.at_risk(self.risk)
        metric, task = statistic.metric, self.dataset.task
        if isinstance(metric, ScoreMetric):
            return self._kind_of_scored(statistic, metric)
        is_of_case = isinstance(metric, RowMetric) and bool(metric.of_case)
        is_of_labels = statistic.average == "samples" or is_of_case
        if is_of_labels and self.classes.is_multilabel:
            return Kind.MEAN
        if isinstance(metric, RowMetric) and not is_of_labels and task is Task.CLASS_SCORES:
            return Kind.MEAN if metric.k else Kind.MEAN_AREA
        statistic.check_countable(self.classes)
        statistic.row_in(self.classes)
        return Kind.COUNTS

    def value(self, statistic: Statistic) -> float:
        """A statistic's value at the prevalence, or NaN if it is undefined."""
        statistic = statistic.at_risk(self.risk)
        kind, metric = self.kind_of(statistic), statistic.metric
        if kind is Kind.COUNTS:
            counts = self.at_risk_of(statistic).restated_counts
            return float(statistic.of_counts(counts, self.classes))
        if kind is Kind.MEAN_AREA:
            return self.class_areas.means[statistic.name].value
        if statistic.average == "worst_class":
            by_class = self.confusion.counts.by_class
            return float(averaged(metric, self.of_each_class(metric), by_class, "worst_class"))
        narrowed, bare = self.narrowed(statistic)
        if narrowed is not self:
            return narrowed.value(bare)
        if self.scores and self.restated_scores and isinstance(metric, ScoreMetric):
            is_moved = metric.name != "roc_auc"  # by a prevalence
            return (self.restated_scores if is_moved else self.scores).value(metric)
        if self.why_not_probabilities(statistic):
            return math.nan
        values, rows = self.case_values(statistic)
        return (
            float(rows.weights.amounts @ values / rows.weights.total) if len(values) else math.nan
        )

    def of_each_class(self, metric: Metric) -> Array:
        """A metric of every class against the rest."""
        if isinstance(metric, CountMetric):
            return metric.values(self.restated_counts.by_class)
        return np.array([self.value(Statistic(metric, label=c)) for c in self.classes.labels])

    def why_undefined(self, statistic: Statistic) -> str:
        """The reason that a statistic's value is NaN."""
        statistic = statistic.at_risk(self.risk)
        kind, metric = self.kind_of(statistic), statistic.metric
        if kind is Kind.COUNTS:
            return statistic.why_undefined_for(self.restated_counts, self.classes)
        narrowed, _ = self.narrowed(statistic)
        if reason := narrowed.why_not_probabilities(statistic):
            return reason
        if narrowed.scores is not None:
            totals, for_class = narrowed.scores.counts_at(0), statistic.label is not None
            others = metric.undefined if isinstance(metric, ProbabilityMetric) else ()
            own = (why for why, applies in others if applies(narrowed.scores.counts))
            return metric.why_undefined(totals, for_class=for_class) or next(
                own, "there are no cases"
            )
        is_multilabel = self.classes.is_multilabel
        return "no case has a label" if is_multilabel else "the truth has only one class"

    def case_values(self, statistic: Statistic) -> tuple[Array, Dataset]:
        """The values that a statistic is the mean of, and the rows that they belong to."""
        metric, rows = statistic.metric, self.dataset
        if isinstance(metric, ProbabilityMetric) and metric.loss and rows.score is not None:
            return metric.loss(rows.score, rows.is_positive), rows
        if self.classes.is_multilabel:
            return self._values_of_labelled_cases(statistic)
        assert rows.class_scores is not None
        if isinstance(metric, RowMetric):
            return self._ranks < metric.k, rows
        if metric.name == "brier":
            return rows.class_scores.squared_errors(rows.true), rows
        return surprise(rows.class_scores.of_classes(rows.true)), rows

    @cached_property
    def _ranks(self) -> Array:
        assert self.dataset.class_scores is not None
        return self.dataset.class_scores.ranks(self.dataset.true)

    @cached_property
    def row_cells(self) -> Array:
        """Each row's place among the stored cells of the matrix."""
        assert self.rows.pred is not None
        return self.confusion.cells_of(self.rows.true, self.rows.pred)

    @cached_property
    def labelled_rows(self) -> Array:
        """In a multilabel problem, the rows that have a true or a predicted label."""
        counts = self.confusion.counts
        assert isinstance(counts, SetConfusion)
        return np.flatnonzero(occurring(counts.by_cell)[self.row_cells])

    def _values_of_labelled_cases(self, statistic: Statistic) -> tuple[Array, Dataset]:
        metric, counts = statistic.metric, self.confusion.counts
        assert isinstance(counts, SetConfusion)
        if isinstance(metric, RowMetric):
            rows = self.rows
            if metric.name == "hamming_loss" and counts.unknown.nnz:  # each known cell counts once
                known = in_floats("tp + fp + fn + tn", counts.by_cell)[self.row_cells]
                rows = replace(rows, weights=rows.weights.scaled(known))
            return in_floats(metric.of_case, counts.by_cell)[self.row_cells], rows
        assert isinstance(metric, CountMetric)
        # As with classes, a case with no label at all is left out, and undefined is the worst.
        values = np.nan_to_num(metric.values(counts.by_cell), nan=metric.worst, posinf=np.inf)
        return values[self.row_cells[self.labelled_rows]], self._labelled

    @cached_property
    def _labelled(self) -> Dataset:
        return replace(self.rows, class_scores=None).take(self.labelled_rows)

    def why_not_probabilities(self, statistic: Statistic) -> str | None:
        """What keeps the scores from being probabilities, if a statistic needs them to be."""
        scores = self.scores or self.dataset.class_scores
        is_needed = isinstance(statistic.metric, ProbabilityMetric)
        return scores.why_not_probabilities if scores and is_needed else None

    def _kind_of_scored(self, statistic: Statistic, metric: ScoreMetric) -> Kind:
        task, is_area = self.dataset.task, isinstance(metric, AreaMetric)
        is_fitted = isinstance(metric, ProbabilityMetric) and metric.loss is None
        kind = Kind.AREA if is_area else Kind.CALIBRATION if is_fitted else Kind.MEAN
        row = None if statistic.label is None else self.classes.row_of(statistic.label)
        is_by_class = row is not None or statistic.average == "worst_class"
        if task is Task.SCORE:
            is_of_positive = not statistic.average and row in (None, self.classes.positive_row)
            if is_of_positive or (is_area and is_by_class):
                return kind
            raise InputError(
                f"{statistic.name} needs a score for each class, and there is one score, for "
                f"{quoted(self.classes.positive)}. Use {metric.name}."
            )
        is_bare = not (statistic.average or is_by_class)
        is_of_confidence = self.dataset.class_scores is None or metric.name.startswith("ece")
        if is_bare and is_fitted and is_of_confidence and self.confidence is not None:
            return kind
        if self.dataset.class_scores is None:
            statistic.check_countable(self.classes)  # which refuses it
        if metric.name in AREAS and statistic.average in ("macro", "weighted"):
            return Kind.MEAN_AREA
        is_of_rows = is_bare and task is Task.CLASS_SCORES and not is_area
        is_undefined = is_of_confidence and self.why_not_probabilities(statistic)
        if is_by_class or (is_of_rows and (not is_fitted or is_undefined)):
            return kind
        example = quoted(f"{metric.name}[{self.classes.labels[-1]}]")
        average = f"{'macro' if metric.name in AREAS else 'worst_class'}_{metric.name}"
        raise InputError(
            f"{statistic.name} is not offered for a score for each class. Name one class, as in "
            f"{example}{f', or ask for {average}' if metric.better else ''}."
        )
