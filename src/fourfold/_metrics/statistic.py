"""A metric with its average or its class, found by any of its names."""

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
from fourfold._metrics.averages import averaged, micro_sum, occurring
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
    """The class to take against the rest. From a name it is text, until `row_in` looks it up."""

    @staticmethod
    def named(name: object) -> "Statistic":
        """The statistic that a user named."""
        if not isinstance(name, str):
            raise InputError(f"A metric is given by its name, such as 'f1', not {quoted(name)}.")
        return _named(name)

    @staticmethod
    def named_or_cost(name: object) -> "Statistic":
        """The statistic that a user named, where the total cost may stand for one."""
        is_cost = isinstance(name, str) and name.strip().lower() == COST.name
        return COST if is_cost else Statistic.named(name)

    @cached_property
    def name(self) -> str:
        """Its key in a report."""
        name = f"{self.average}_{self.metric.name}" if self.average else self.metric.name
        return name if self.label is None else f"{name}[{self.label}]"

    @property
    def title(self) -> str:
        """What a reader sees, such as `Macro F1` or `Recall of severe`."""
        title = self.metric.title
        if self.average:
            return f"{self.average.capitalize().replace('_', '-')} {in_sentence(title)}"
        return title if self.label is None else f"{title} of {self.label}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Statistic) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def in_one_part(self) -> "Statistic":
        """What stands for it in a slice, in a fold or at a cut-off, which are not sliced again."""
        return self.metric.of if isinstance(self.metric, WorstSlice) else self

    @property
    def depends_on_threshold(self) -> bool:
        """Whether its value changes with the threshold, unlike an area or the prevalence."""
        metric = self.in_one_part.metric
        is_of_truth_alone = metric.name in ("prevalence", "baseline_accuracy")
        return not (is_of_truth_alone or isinstance(metric, ScoreMetric))

    def formatted(self, value: float) -> str:
        """One of its values, as people read it."""
        if not self.metric.is_ratio:
            return amount(value)
        is_bounded = self.metric.better is not None or math.isfinite(self.metric.high)
        return decimal(value if is_bounded else round(value, 3))  # 0 and 1 are no ends of a slope

    def at_risk(self, risk: float | None) -> "Statistic":
        """Itself with the threshold put into its formula, if it holds one and there is one."""
        if risk is None or not isinstance(self.metric, ThresholdMetric):
            return self
        return replace(self, metric=self.metric.at(risk))

    def row_in(self, classes: Classes) -> int | None:
        """The class that it is about, by its row. None if it is about all of them."""
        metric = self.metric
        if self.label is not None:
            return classes.row_of(self.label)
        if self.average or not isinstance(metric, CountMetric):
            return None
        if metric.of_matrix and not classes.is_multilabel:
            return None
        if classes.positive_row is None:
            noun = "label" if classes.is_multilabel else "class"
            example = quoted(f"{metric.name}[{classes.labels[-1]}]")
            overall = f"macro_{metric.name}"
            if metric.name == "accuracy":
                overall = "subset_accuracy, the share of cases with every label right"
            raise InputError(
                f"{metric.name} of which {noun}? None of {listing(classes.labels)} is evidently "
                f"the positive one. Name one, as in {example}, or ask for {overall}."
            )
        return classes.positive_row

    def check_countable(self, classes: Classes) -> None:
        """Refuse a statistic that a confusion matrix of these classes cannot give."""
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

    def of_counts(self, confusion: SparseConfusion, classes: Classes) -> Array:
        """Its value for a matrix, or one value for each resample of it."""
        metric, row = self.metric, self.row_in(classes)
        if isinstance(metric, MatrixMetric):
            return metric.compute(confusion)
        assert isinstance(metric, CountMetric)
        if self.average and self.average != "micro":
            by_class = confusion.by_class
            return averaged(metric, metric.values(by_class), by_class, self.average)
        if row is None and not self.average:
            assert metric.of_matrix is not None
            return metric.of_matrix(confusion)
        counts = _four_counts(confusion, row)
        is_resampled = confusion.amounts.ndim > 1
        return metric.values(counts) if is_resampled else np.array(metric.value(counts))

    def why_undefined_for(self, confusion: SparseConfusion, classes: Classes) -> str:
        """The reason that its value for a matrix is NaN."""
        metric, row = self.metric, self.row_in(classes)
        if not confusion.amounts.sum():
            return "there are no cases"
        if isinstance(metric, MatrixMetric):
            return metric.undefined
        if row is not None:
            for_class = self.label is not None or classes.positive is None
            reason = metric.why_undefined(confusion.by_class[row], for_class=for_class)
            return reason or "its weights vanish beside the largest"
        if self.average and classes.is_multilabel:
            has_labels = (confusion.by_class.tp + confusion.by_class.fn).any()
            return "no label is predicted" if has_labels else "no case has a label"
        if self.average:
            summed, for_class = _four_counts(confusion, None), classes.positive is None
            return metric.why_undefined(summed, for_class=for_class) or "no class has a value"
        if np.count_nonzero(confusion.by_class.tp + confusion.by_class.fn) == 1:
            return "the truth has only one class"
        return "every prediction is the same"

    def checked(self) -> "Statistic":
        """Itself, unless its metric cannot take its average or its class."""
        metric = self.metric
        if self.average and self.label is not None:
            raise InputError(f"{self.name} is both an average and of one class. Ask for one.")
        is_of_part = self.average or self.label is not None
        if is_of_part and isinstance(metric, MatrixMetric | RowMetric):
            raise InputError(f"{metric.name} is of all classes. Leave out the average or class.")
        if self.average == "worst_class" and metric.better is None:
            raise InputError(
                f"{metric.name} is neither better nor worse when higher, so no class is the "
                f"worst in it. Name a class, as in '{metric.name}[cat]'."
            )
        return self


@dataclass(frozen=True, kw_only=True)
class WorstSlice(Metric):
    """A statistic in whichever of a report's slices it is worst. No one table gives it."""

    of: Statistic

    @classmethod
    def wrapping(cls, statistic: Statistic) -> "WorstSlice":
        """The entry of `worst_slice_` before a statistic's name."""
        metric = statistic.metric
        if metric.better is None or isinstance(metric, WorstSlice):
            raise InputError(
                f"No slice is the worst in {statistic.name}. Use a metric that is better when "
                "higher or lower, as in worst_slice_recall."
            )
        traits = {entry.name: getattr(metric, entry.name) for entry in fields(Metric)}
        title = f"Worst-slice {in_sentence(statistic.title)}"
        return replace(cls(**traits, of=statistic), name=_WORST_SLICE + statistic.name, title=title)

    def refusal(self) -> InputError:
        """What to say wherever it is asked for without slices."""
        return InputError(
            f"{self.name} is only for the checks and metrics of a report that is sliced with "
            f"{option('by')}, not for a comparison or a choice of threshold. Use {self.of.name}."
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
"""It is no entry of the catalog, since its value hangs on prices that only a user knows."""


def count_metric(name: object, purpose: str = "here") -> CountMetric:
    """The entry of a metric that four counts give, for a purpose that has no more."""
    statistic = Statistic.named(name)
    if isinstance(statistic.metric, WorstSlice):
        raise statistic.metric.refusal()
    is_of_part = statistic.average or statistic.label is not None
    if is_of_part or not isinstance(statistic.metric, CountMetric):
        source = "several classes" if is_of_part else "more than the four counts"
        raise InputError(
            f"{name} comes from {source}, so it cannot be used {purpose}. "
            "Use a metric such as f1, recall, precision, youden or balanced_accuracy."
        )
    return statistic.metric


def score_metric(name: object) -> ScoreMetric:
    """The entry of a metric that one score gives, over all thresholds."""
    statistic = Statistic.named(name)
    metric = statistic.metric
    if not isinstance(metric, ScoreMetric):
        raise InputError(
            f"{name} is not a metric of all thresholds, as roc_auc is. "
            f"Choose a threshold first, as in sweep.at(0.5).metric({metric.name!r})."
        )
    if statistic.average or statistic.label is not None:
        raise InputError(
            f"{name} needs a score for each class, and there is one score. Use {metric.name}."
        )
    return metric


def _four_counts(confusion: SparseConfusion, row: int | None) -> CountArrays:
    """The counts of one class, or the sums behind a micro average."""
    by_class = confusion.by_class
    if row is not None:
        return by_class[row]
    return micro_sum(by_class, occurring(by_class) | confusion.counts_every_label)


@lru_cache(maxsize=256)
def _named(name: str) -> Statistic:
    of_class = re.fullmatch(r"([^\[]*)\[(.+)\]\s*", name, re.DOTALL)
    key = re.sub(r"[ -](?=.)", "_", (of_class[1] if of_class else name).strip().lower())
    if key.startswith(_WORST_SLICE):
        return Statistic(WorstSlice.wrapping(_named(name.strip()[len(_WORST_SLICE) :])))
    average = next((a for a in get_args(Average) if key.startswith(f"{a}_")), None)
    metric = _entry(key.removeprefix(f"{average}_") if average else key)
    if metric is None:
        raise _unknown_name(name, key)
    return Statistic(metric, average, of_class[2] if of_class else None).checked()


def _entry(key: str) -> Metric | None:
    if key in _BY_NAME:
        return _BY_NAME[key]
    if re.fullmatch(r"f[0-9]{1,6}(\.[0-9]{1,6})?", key) and (beta := Decimal(key[1:])):
        spelled = f"{beta.normalize(Context()):f}"
        return _BY_NAME.get(f"f{spelled}") or f_beta(spelled)
    if found := re.fullmatch(r"top_?([1-9][0-9]{0,6})(_accuracy)?", key):
        return top_k(int(found[1]))
    if found := re.fullmatch(r"ece_([1-9][0-9]{0,3})", key):
        return calibration_error(int(found[1]))
    if found := re.fullmatch(r"([a-z_]+)_(0?\.[0-9]{1,17}|0|1|1\.0)", key):
        share = float(found[2])
        if found[1] == "net_benefit" and 0 < share < 1:
            return net_benefit(share)
        if found[1] in ("partial_auc", "recall_at_fpr") and (share or found[1] != "partial_auc"):
            return (partial_auc if found[1] == "partial_auc" else recall_at_fpr)(share)
    return None


def _unknown_name(name: str, key: str) -> InputError:
    from difflib import get_close_matches

    averages = (*USUAL_AVERAGES, "worst_class")
    prefixed = [f"{average}_{metric.name}" for metric in METRICS for average in averages]
    turned = "_".join(reversed(key.rsplit("_", 1)))  # scikit-learn says f1_macro
    close = [turned] if turned in prefixed else get_close_matches(key, [*_BY_NAME, *prefixed], 2)
    hint = f"Did you mean {joined(close, 'or')}? " if close else ""
    return InputError(f"No metric is called {quoted(name)}. {hint}`fourfold metrics` lists them.")
