"""A statistic is a metric with an optional average or class. This module parses their names."""

import math
import re
from dataclasses import dataclass, fields, replace
from decimal import Context, Decimal
from functools import cached_property, lru_cache
from typing import Literal, TypeAlias, get_args

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._columns.labels import Label
from fourfold._kernels import Array
from fourfold._metrics.averages import averaged, micro_sum, occurring_classes
from fourfold._metrics.catalog import (
    METRICS,
    calibration_error,
    f_beta,
    net_benefit,
    partial_auc,
    recall_at_fpr,
    top_k,
)
from fourfold._metrics.confusion import SparseConfusion
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.entry import (
    CountMetric,
    MatrixMetric,
    Metric,
    RowMetric,
    ScoreMetric,
    ThresholdMetric,
)
from fourfold._support.number_format import amount, decimal
from fourfold._support.wording import in_sentence, joined, listing, option, quoted
from fourfold.errors import InputError

Average: TypeAlias = Literal["macro", "micro", "weighted", "samples", "worst_class"]
USUAL_AVERAGES: tuple[Average, ...] = ("macro", "micro", "weighted")
_WORST_SLICE = "worst_slice_"
_BY_NAME = {name: metric for metric in METRICS for name in (metric.name, *metric.aliases)}


@dataclass(frozen=True, eq=False)
class Statistic:
    """One number that can be asked for, such as `f1`, `macro_f1` or `recall[severe]`."""

    metric: Metric
    average: Average | None = None
    label: Label | None = None
    """The class to take against the rest. From a name, it is text for `class_index_in` to find."""

    @staticmethod
    def named(name: object) -> "Statistic":
        """The statistic with a name or alias that a user gave, such as "macro_f1"."""
        if not isinstance(name, str):
            raise InputError(f"A metric is given by its name, such as 'f1', not {quoted(name)}.")
        return _named(name)

    @staticmethod
    def named_or_cost(name: object) -> "Statistic":
        """The statistic with a name that a user gave, or `COST` if the name is "cost"."""
        is_cost = isinstance(name, str) and name.strip().lower() == COST.name
        return COST if is_cost else Statistic.named(name)

    @cached_property
    def name(self) -> str:
        """The statistic's canonical name, which is its key in a report: `macro_f1`, `f1[cat]`."""
        name = self.metric.name
        if self.average:
            name = f"{self.average}_{name}"
        if self.label is not None:
            name = f"{name}[{self.label}]"
        return name

    @property
    def title(self) -> str:
        """The statistic's title for readers, such as `Macro F1` or `Recall of severe`."""
        title = self.metric.title
        if self.average:
            return f"{self.average.capitalize().replace('_', '-')} {in_sentence(title)}"
        if self.label is not None:
            return f"{title} of {self.label}"
        return title

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Statistic) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def without_worst_slice(self) -> "Statistic":
        """The statistic without any `worst_slice_` prefix.

        That is what is computed in one slice, in one fold or at one cut-off, since those are not
        sliced again.
        """
        return self.metric.statistic if isinstance(self.metric, WorstSlice) else self

    @property
    def depends_on_threshold(self) -> bool:
        """Whether the statistic changes with the threshold, unlike an area or the prevalence."""
        metric = self.without_worst_slice.metric
        is_of_truth_alone = metric.name in ("prevalence", "baseline_accuracy")
        return not (is_of_truth_alone or isinstance(metric, ScoreMetric))

    @property
    def needs_truth(self) -> bool:
        """Whether the statistic depends on the true classes, unlike the flag rate."""
        return bool(self.average) or self.metric.name not in ("flag_rate", "flagged")

    def formatted(self, value: float) -> str:
        """A value of this statistic as text for a report."""
        if not self.metric.is_ratio:
            return amount(value)
        if self.metric.better is None and not math.isfinite(self.metric.high):
            # `decimal` shows 0.000 and 1.000 only when exact, since they are the limits of a
            # proportion. They are not limits of a slope, which may round to them.
            value = round(value, 3)
        return decimal(value)

    def at_risk(self, risk: float | None) -> "Statistic":
        """This statistic with the threshold probability `risk` filled into its formula.

        It is unchanged if `risk` is None or, unlike net benefit, its formula has no threshold.
        """
        if risk is None or not isinstance(self.metric, ThresholdMetric):
            return self
        return replace(self, metric=self.metric.at_threshold(risk))

    def class_index_in(self, classes: Classes) -> int | None:
        """The index of the one class that the statistic is about, or None if it is about all.

        A metric such as recall, with no class or average named, is about the positive class. It is
        refused if there is none.
        """
        metric = self.metric
        if self.label is not None:
            return classes.index_of(self.label)
        if self.average or not isinstance(metric, CountMetric):
            return None
        if metric.of_matrix and not classes.is_multilabel:
            return None
        if classes.positive_index is None:
            noun = "label" if classes.is_multilabel else "class"
            example = quoted(f"{metric.name}[{classes.labels[-1]}]")
            overall = f"macro_{metric.name}"
            if metric.name == "accuracy":
                overall = "subset_accuracy, the share of cases with every label right"
            raise InputError(
                f"{metric.name} of which {noun}? None of {listing(classes.labels)} is evidently "
                f"the positive one. Name one, as in {example}, or ask for {overall}."
            )
        return classes.positive_index

    def check_matrix_suffices(self, classes: Classes) -> None:
        """Refuse this statistic if a confusion matrix of these classes is not enough for it."""
        metric = self.metric
        if isinstance(metric, WorstSlice):
            raise metric.refusal()
        if isinstance(metric, RowMetric) or self.average == "samples":
            given_by = metric.given_by if isinstance(metric, RowMetric) else "multilabel=True"
            raise InputError(f"{self.name} needs more than a matrix. Evaluate with {given_by}.")
        if isinstance(metric, ScoreMetric):
            raise InputError(
                f"{self.name} needs scores, and cannot be had from a matrix. Give them with "
                f"{option('y_score')}."
            )
        if isinstance(metric, ThresholdMetric):
            raise InputError(
                f"{metric.name} weighs a false alarm by the odds of the threshold, so it needs one "
                f"between 0 and 1 on a probability. Or name the risk, as in {metric.name}_0.1."
            )
        if isinstance(metric, MatrixMetric) and classes.is_multilabel:
            raise InputError(f"{self.name} needs one class a case. Use one such as macro_f1.")
        if isinstance(metric, MatrixMetric) and metric.ordinal and not classes.ordinal:
            raise InputError(
                f"{metric.name} needs the classes in order, and text has none. "
                f"List them from lowest to highest in {option('labels')}."
            )

    def value_for(self, confusion: SparseConfusion, classes: Classes) -> Array:
        """The statistic's value for a confusion matrix, or one value for each resample of it.

        The statistic must be one that `check_matrix_suffices` accepts.
        """
        metric = self.metric
        class_index = self.class_index_in(classes)
        if isinstance(metric, MatrixMetric):
            return metric.compute(confusion)
        if not isinstance(metric, CountMetric):
            raise TypeError(f"{self.name} is not a statistic of a confusion matrix")
        if self.average and self.average != "micro":
            by_class = confusion.by_class
            return averaged(metric, metric.values(by_class), by_class, self.average)
        if class_index is not None:
            counts = confusion.by_class[class_index]
        elif metric.of_matrix is not None and not self.average:
            return metric.of_matrix(confusion)
        else:
            counts = _micro_counts(confusion)
        is_resampled = confusion.amounts.ndim > 1
        if is_resampled:
            return metric.values(counts)
        return np.array(metric.value(counts))

    def why_undefined_for(self, confusion: SparseConfusion, classes: Classes) -> str:
        """The reason that the statistic is undefined for a confusion matrix, given that it is."""
        metric = self.metric
        class_index = self.class_index_in(classes)
        if not confusion.amounts.sum():
            return "there are no cases"
        if isinstance(metric, MatrixMetric):
            return metric.undefined
        if class_index is not None:
            for_class = self.label is not None or classes.positive is None
            reason = metric.why_undefined(confusion.by_class[class_index], for_class=for_class)
            return "its weights vanish beside the largest" if reason is None else reason
        support = confusion.by_class.tp + confusion.by_class.fn
        if self.average and classes.is_multilabel:
            return "no label is predicted" if support.any() else "no case has a label"
        if self.average:
            for_class = classes.positive is None
            reason = metric.why_undefined(_micro_counts(confusion), for_class=for_class)
            return "no class has a value" if reason is None else reason
        if np.count_nonzero(support) == 1:
            return "the truth has only one class"
        return "every prediction is the same"

    @property
    def has_average_or_class(self) -> bool:
        """Whether the statistic names an average over the classes, or one class."""
        return bool(self.average) or self.label is not None

    def checked(self) -> "Statistic":
        """Return this statistic, or refuse it if its metric cannot take its average or class."""
        metric = self.metric
        if self.average and self.label is not None:
            raise InputError(f"{self.name} is both an average and of one class. Ask for one.")
        if self.has_average_or_class and isinstance(metric, MatrixMetric | RowMetric):
            raise InputError(f"{metric.name} is of all classes. Leave out the average or class.")
        if self.average == "worst_class" and metric.better is None:
            raise InputError(
                f"{metric.name} is neither better nor worse when higher, so no class is the "
                f"worst in it. Name a class, as in '{metric.name}[cat]'."
            )
        return self


@dataclass(frozen=True, kw_only=True)
class WorstSlice(Metric):
    """The worst value of a statistic over a report's slices, which no single table gives."""

    statistic: Statistic
    """The statistic that is computed in each slice."""

    @classmethod
    def from_statistic(cls, statistic: Statistic) -> "WorstSlice":
        """The entry for a statistic's worst value over slices, such as `worst_slice_recall`."""
        metric = statistic.metric
        if metric.better is None or isinstance(metric, WorstSlice):
            raise InputError(
                f"No slice is the worst in {statistic.name}. Use a metric that is better when "
                "higher or lower, as in worst_slice_recall."
            )
        traits = {field.name: getattr(metric, field.name) for field in fields(Metric)}
        traits["name"] = _WORST_SLICE + statistic.name
        traits["title"] = f"Worst-slice {in_sentence(statistic.title)}"
        return cls(**traits, statistic=statistic)

    def refusal(self) -> InputError:
        """The error for a worst-slice statistic that is asked for where there are no slices."""
        return InputError(
            f"{self.name} is only for the checks and metrics of cases that are sliced with "
            f"{option('by')}, and cannot choose a threshold. Use {self.statistic.name}."
        )


COST = Statistic(
    Metric(
        name="cost",
        title="Cost",
        meaning="the total price of the errors",
        formula="cost_fp * fp + cost_fn * fn",
        high=math.inf,
        better="lower",
        is_ratio=False,
    )
)
"""The total cost of the errors. It is not in the catalog, since it needs a user's prices."""


def count_metric(name: object, purpose: str = "here") -> CountMetric:
    """Look up a metric of the four counts by name, and refuse any other kind of statistic.

    `purpose` completes the refusal's "so it cannot be used ...", as in "in a curve".
    """
    statistic = Statistic.named(name)
    if isinstance(statistic.metric, WorstSlice):
        raise statistic.metric.refusal()
    needs_classes = statistic.has_average_or_class
    if needs_classes or not isinstance(statistic.metric, CountMetric):
        source = "several classes" if needs_classes else "more than the four counts"
        raise InputError(
            f"{name} comes from {source}, so it cannot be used {purpose}. "
            "Use a metric such as f1, recall, precision, youden or balanced_accuracy."
        )
    return statistic.metric


def score_metric(name: object) -> ScoreMetric:
    """Look up a threshold-free metric of one score by name, and refuse any other statistic."""
    statistic = Statistic.named(name)
    metric = statistic.metric
    if not isinstance(metric, ScoreMetric):
        raise InputError(
            f"{name} is not a metric of all thresholds, as roc_auc is. "
            f"Choose a threshold first, as in sweep.at(0.5).metric({metric.name!r})."
        )
    if statistic.has_average_or_class:
        raise InputError(
            f"{name} needs a score for each class, and there is one score. Use {metric.name}."
        )
    return metric


def _micro_counts(confusion: SparseConfusion) -> CountArrays:
    """The four counts summed over the classes, from which a micro average is computed."""
    by_class = confusion.by_class
    return micro_sum(by_class, occurring_classes(by_class) | confusion.counts_every_label)


@lru_cache(maxsize=256)
def _named(name: str) -> Statistic:
    """Parse a statistic's name, of the form `[worst_slice_][average_]metric[[class]]`.

    Outside the brackets, case is ignored, and a space or a hyphen stands for an underscore.
    """
    with_class = re.fullmatch(r"([^\[]*)\[(.+)\]\s*", name, re.DOTALL)
    if with_class:
        key, label = with_class.groups()
    else:
        key = name
        label = None
    key = re.sub(r"[ -](?=.)", "_", key.strip().lower())
    if key.startswith(_WORST_SLICE):
        in_each_slice = _named(name.strip()[len(_WORST_SLICE) :])
        return Statistic(WorstSlice.from_statistic(in_each_slice))
    average, metric_name = _split_average(key)
    metric = _find_metric(metric_name)
    if metric is None:
        raise _unknown_name_error(name, key)
    return Statistic(metric, average, label).checked()


def _split_average(key: str) -> tuple[Average | None, str]:
    """Split a name such as "macro_f1" into its average, if it has one, and the metric's name."""
    for average in get_args(Average):
        if key.startswith(f"{average}_"):
            return average, key.removeprefix(f"{average}_")
    return None, key


def _find_metric(key: str) -> Metric | None:
    """The metric with a lower-case name, or None if there is none.

    A name with a parameter, such as `f2`, `top_3` or `net_benefit_0.1`, gets a new entry.
    """
    if key in _BY_NAME:
        return _BY_NAME[key]
    if re.fullmatch(r"f[0-9]{1,6}(\.[0-9]{1,6})?", key):
        return _f_beta_metric(Decimal(key[1:]))
    if match := re.fullmatch(r"top_?([1-9][0-9]{0,6})(_accuracy)?", key):
        return top_k(int(match[1]))
    if match := re.fullmatch(r"ece_([1-9][0-9]{0,3})", key):
        return calibration_error(int(match[1]))
    if match := re.fullmatch(r"([a-z_]+)_(0?\.[0-9]{1,17}|0|1|1\.0)", key):
        family = match[1]
        parameter = float(match[2])
        if family == "net_benefit" and 0 < parameter < 1:
            return net_benefit(parameter)
        if family == "partial_auc" and parameter > 0:
            return partial_auc(parameter)
        if family == "recall_at_fpr":
            return recall_at_fpr(parameter)
    return None


def _f_beta_metric(beta: Decimal) -> Metric | None:
    """The F-beta score's entry, which is the catalog's own for F1, or None if beta is 0."""
    if beta == 0:
        return None
    text = f"{beta.normalize(Context()):f}"
    if f"f{text}" in _BY_NAME:
        return _BY_NAME[f"f{text}"]
    return f_beta(text)


def _unknown_name_error(name: str, key: str) -> InputError:
    """The error for an unknown metric, with similar names. `key` is `name` in normalised form."""
    from difflib import get_close_matches

    averages = (*USUAL_AVERAGES, "worst_class")
    averaged_names = [f"{average}_{metric.name}" for metric in METRICS for average in averages]
    suffix_first = "_".join(reversed(key.rsplit("_", 1)))  # scikit-learn says f1_macro
    if suffix_first in averaged_names:
        suggestions = [suffix_first]
    else:
        suggestions = get_close_matches(key, [*_BY_NAME, *averaged_names], 2)
    hint = f"Did you mean {joined(suggestions, 'or')}? " if suggestions else ""
    return InputError(f"No metric is called {quoted(name)}. {hint}`fourfold metrics` lists them.")
