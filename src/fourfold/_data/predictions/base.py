"""What every kind of prediction can do."""

from abc import ABC, abstractmethod
from dataclasses import field, replace
from enum import Enum, auto
from typing import TYPE_CHECKING, ClassVar, Self, TypeAlias

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._data.cases import Cases
from fourfold._data.design import SamplingDesign
from fourfold._data.provenance import Provenance
from fourfold._data.strata import Strata
from fourfold._kernels import Array
from fourfold._metrics.entry import AreaMetric, ProbabilityMetric, RowMetric, ScoreMetric
from fourfold._metrics.statistic import Statistic
from fourfold._options import Task
from fourfold._rules.costs import CostMatrix
from fourfold._support.records import record
from fourfold._tables.class_areas import ClassAreas
from fourfold._tables.confusion import NONE_MISSING, ConfusionTable
from fourfold._tables.scores import ScoreTable

if TYPE_CHECKING:
    from fourfold._data.predictions.answers import Answers

Threshold: TypeAlias = float | tuple[float, ...]
"""One threshold on a score or, in a multilabel problem, one for each label."""

_BINARY_HEADLINE = (
    "accuracy",
    "balanced_accuracy",
    "precision",
    "recall",
    "specificity",
    "npv",
    "f1",
    "mcc",
)
_MULTICLASS_HEADLINE = ("accuracy", "balanced_accuracy", "macro_f1", "weighted_f1", "mcc", "kappa")
_MULTILABEL_HEADLINE = (
    "subset_accuracy",
    "hamming_loss",
    "micro_f1",
    "macro_f1",
    "weighted_f1",
    "samples_f1",
)


class StatisticKind(Enum):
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

    @classmethod
    def of_score_metric(cls, metric: ScoreMetric) -> "StatisticKind":
        """How a metric of one score is worked out."""
        if isinstance(metric, AreaMetric):
            return cls.AREA
        if isinstance(metric, ProbabilityMetric) and metric.loss is None:
            return cls.CALIBRATION
        return cls.MEAN


@record()
class AllRows:
    """Every row that was read beside a labelled sample, whether or not it has a label."""

    predictions: "Predictions"
    """The model's output for those rows. Their truth is a stand-in, which nothing may use."""
    strata: Strata
    """Their strata. These are a census, unless only the rows of a sheet to label were read."""
    has_bands_of_score: bool = False
    """Whether a sheet's strata are known to be bands of this score, in the unread rows too."""

    @property
    def shows_ranges_of_strata(self) -> bool:
        """Whether these rows tell how low and how high the scores of each stratum can be."""
        return self.strata.has_every_row or self.has_bands_of_score


@record(kw_only=True)
class Predictions(ABC):
    """One model's output for some cases, with a value for each of their rows."""

    HEADLINE_AREAS: ClassVar[tuple[str, ...]] = ()
    """The areas under curves that are among the headline metrics of this kind."""

    cases: Cases
    provenance: Provenance = field(default_factory=Provenance)
    """It is the model's own, since models that share their cases may come from different files."""
    lower_is_positive: bool = False
    """Whether a lower score speaks for the positive class."""
    all_rows: AllRows | None = None
    """If the cases are a labelled sample: the unlabelled rows too, for what needs no truth."""

    @property
    def of_all_rows(self) -> "Predictions":
        """The output for every row that was read, with the unlabelled ones if there are any."""
        return self if self.all_rows is None else self.all_rows.predictions

    @property
    @abstractmethod
    def task(self) -> Task:
        """The name under which the table of options accepts or refuses this kind."""

    @property
    @abstractmethod
    def own_answers(self) -> "Answers | None":
        """The classes or labels that the model itself predicted, unless it gave only scores."""

    @abstractmethod
    def with_answers(self, answers: "Answers") -> "Predictions":
        """The same scores, with other answers to the same cases in place of the model's own."""

    @abstractmethod
    def select(self, rows: Array | slice, cases: Cases) -> Self:
        """The output in some rows, as the predictions for `cases`, which has just those rows."""

    @abstractmethod
    def as_binary(self, class_index: int, binary_cases: Cases) -> "Predictions":
        """The output for the class at one index, given `cases.against_rest(class_index)`."""

    @property
    def headline_statistics(self) -> list[Statistic]:
        """The statistics that say the most about this kind, in a report, a slice or a ranking."""
        classes = self.cases.classes
        of_counts: tuple[str, ...]
        if classes.is_multilabel:
            of_counts = _MULTILABEL_HEADLINE
        elif classes.positive is None:
            of_counts = _MULTICLASS_HEADLINE
        else:
            of_counts = _BINARY_HEADLINE
        return [Statistic.named(name) for name in (*of_counts, *self.HEADLINE_AREAS)]

    @property
    def score_table(self) -> ScoreTable | None:
        """The counts at every threshold, if there is one score to put a threshold on."""
        return None

    @property
    def stored_scores(self) -> Array | None:
        """Every score in one array, without a sparse matrix's zeros; or None without scores."""
        return None

    @property
    def has_scores(self) -> bool:
        """Whether the model gave any scores."""
        return self.stored_scores is not None

    @property
    def has_binary_score(self) -> bool:
        """Whether the model gave one score, for the positive one of two classes."""
        return False

    @property
    def has_score_for_each_class(self) -> bool:
        """Whether every class or label has a score, and so areas under its own curves."""
        return False

    @property
    def has_own_answers(self) -> bool:
        """Whether the model itself predicted classes or labels, and not only scores."""
        return self.own_answers is not None

    @property
    def has_confidence(self) -> bool:
        """Whether each of the model's own answers comes with the probability that it is right."""
        return self.own_answers is not None and self.own_answers.confidence is not None

    @property
    def answers_by_highest_score(self) -> bool:
        """Whether the model's answer is always the class with the highest score."""
        return False

    @property
    def multiclass_score_metrics(self) -> list[str]:
        """The names of the reported metrics that judge the scores of all the classes together."""
        return []

    @property
    def are_between_0_and_1(self) -> bool:
        """Whether there are scores, and all lie between 0 and 1, give or take rounding."""
        return False

    @property
    def why_not_probabilities(self) -> str | None:
        """What keeps the output from giving each class a probability, if anything does."""
        return "there are no scores"

    @property
    def with_ranking_score(self) -> Self:
        """The predictions with whatever a threshold applies to as their score."""
        return self

    @property
    def is_ranked_by_saving(self) -> bool:
        """Whether a threshold applies to each case's expected saving, and not to its score."""
        return False

    def answers_at(self, threshold: Threshold) -> "Answers":
        """The classes or labels that a threshold on the scores predicts."""
        raise TypeError(f"{type(self).__name__} takes no threshold.")

    def table_at(self, threshold: Threshold) -> ConfusionTable | None:
        """The confusion table at a threshold, if it can be had without a pass over the rows."""
        return None

    def cheapest_actions(self, matrix: CostMatrix) -> Array:
        """For each row, the place of the action with the lowest expected cost."""
        raise TypeError(f"{type(self).__name__} has no probability for each class.")

    def answers_from_actions(self, actions: Array) -> "Answers":
        """The actions of a cost matrix, which must all be classes, as predicted classes."""
        raise TypeError(f"{type(self).__name__} has no probability for each class.")

    def class_areas(self, confusion: ConfusionTable) -> ClassAreas:
        """Each class's areas against the rest. The classes that occur in `confusion` count."""
        raise TypeError(f"{type(self).__name__} has no score for each class.")

    def case_values(self, statistic: Statistic) -> tuple[Array, Cases]:
        """The values that a statistic of the kind `MEAN` is the mean of, and their cases."""
        raise TypeError(f"{statistic.name} is no mean over the cases of {type(self).__name__}.")

    def score_to_list(self, answers: "Answers") -> Array | None:
        """The number to print beside each listed case: the confidence in its answer, if any."""
        return answers.confidence

    def is_more_confident_when_higher(self, predicted_index: int) -> bool:
        """Whether a higher `score_to_list` speaks more strongly for one predicted class."""
        return True

    def confidence_in(self, answers: "Answers", rows: Array) -> Array | None:
        """How strongly the output speaks for the answers in some rows, or None if it cannot say."""
        if answers.confidence is None:
            return None
        return answers.confidence[rows].astype(np.float64)

    def judges_confidence_by(self, metric: ScoreMetric) -> bool:
        """Whether a metric of calibration is about the confidence in the predicted class."""
        return True

    def kind_of(self, statistic: Statistic, classes: Classes) -> StatisticKind:
        """How a statistic is worked out for a matrix of `classes`, or else a refusal."""
        metric = statistic.metric
        is_mean_of_cases = isinstance(metric, RowMetric) and bool(metric.of_case)
        is_mean_of_cases = is_mean_of_cases or statistic.average == "samples"
        if classes.is_multilabel and is_mean_of_cases and not isinstance(metric, ScoreMetric):
            return StatisticKind.MEAN
        statistic.check_matrix_suffices(classes)
        statistic.class_index_in(classes)
        return StatisticKind.COUNTS

    def take(self, rows: Array, prevalence: float | None = None) -> Self:
        """The predictions for a subset of the rows, at its own prevalence unless one is given."""
        part = self.select(rows, self.cases.take(rows, prevalence))
        if part.all_rows is not None:
            part = replace(part, all_rows=None)
        return part.without_missing_counts()

    def without_missing_counts(self) -> Self:
        """The predictions without the count of missing values, which is of all the rows read."""
        if self.provenance.missing == NONE_MISSING:
            return self
        return replace(self, provenance=replace(self.provenance, missing=NONE_MISSING))

    def with_design(self, design: SamplingDesign) -> Self:
        """The same rows, as if they had been drawn by another design."""
        return self.select(slice(None), replace(self.cases, design=design))

    def against_rest(self, class_index: int) -> "Predictions":
        """The binary problem of one class or label, without the rows where it is unknown."""
        binary = self.as_binary(class_index, self.cases.against_rest(class_index))
        known_rows = self.cases.rows_with_known_truth(class_index)
        return binary if known_rows is None else binary.take(known_rows)
