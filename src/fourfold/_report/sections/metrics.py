"""The overall metrics, each with its interval and beside what no skill would score."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Self

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._columns.labels import Label
from fourfold._data.evaluation import Evaluation
from fourfold._data.slicing import slice_name
from fourfold._decisions.thresholds import ScoreThreshold
from fourfold._intervals.estimate import Estimates, has_interval, without_interval
from fourfold._metrics.averages import occurring_classes
from fourfold._metrics.catalog import METRICS, net_benefit_in_floats
from fourfold._metrics.entry import AreaMetric, CountMetric, MatrixMetric, Metric, ScoreMetric
from fourfold._metrics.exact import NOISE
from fourfold._metrics.label_sets import SetConfusion
from fourfold._metrics.statistic import USUAL_AVERAGES, Statistic
from fourfold._report.analysis import Analysis, overlap_statistics
from fourfold._report.diagnostics import reversed_scores
from fourfold._report.document import FlatTable, Section
from fourfold._report.estimates import (
    estimates_json,
    flat_numbers,
    in_percent,
    interval_text,
    interval_title,
    methods_used,
)
from fourfold._report.phrases import is_named_in_words, rule_in_words
from fourfold._support.blocks import Block, Table
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import all_digits, decimal, percent, stated_percent
from fourfold._support.records import record
from fourfold._support.wording import joined, plural, quoted

_PROBABILITY_METRICS = ("brier", "log_loss", "ece")
_METRICS_AVERAGED_OVER_CLASSES = ("precision", "recall", "f1", "jaccard")
_ACCURACY = Statistic.named("accuracy")
_CONSTANT_BASELINES = {
    "roc_auc": (0.5, "chance"),
    "macro_roc_auc": (0.5, "chance"),
    "dor": (1, "chance"),
    "lift": (1, "chance"),
    "calibration_slope": (1, "calibrated"),
    "calibration_intercept": (0, "calibrated"),
    "observed_expected": (1, "calibrated"),
}
"""The reference values that do not depend on the cases, each with what it stands for."""


@record()
class Metrics(Section):
    """The section with every overall metric that applies. A reader is shown the headline ones."""

    analysis: Analysis
    estimates: Estimates

    @classmethod
    def from_analysis(cls, analysis: Analysis) -> Self:
        """Estimate every statistic that applies, and those that the user asked for."""
        evaluation = analysis.evaluation
        usual = map(Statistic.named, _names_of_reported_statistics(evaluation))
        statistics = dict.fromkeys([*usual, *analysis.requested_statistics])
        with_intervals = analysis.estimates(
            statistic for statistic in statistics if _needs_interval(statistic, evaluation)
        )
        estimates = {}
        for statistic in statistics:
            if statistic in with_intervals:
                estimates[statistic] = with_intervals[statistic]
            else:
                estimates[statistic] = without_interval(analysis.value_of(statistic))
        return cls(analysis, estimates)

    @property
    def shown(self) -> Estimates:
        """The estimates in the headline table: the usual ones, and any that the user asked for."""
        evaluation = self.analysis.evaluation
        defined = [
            statistic.name
            for statistic, estimate in self.estimates.items()
            if not estimate.undefined
        ]
        names = []
        if evaluation.design.prevalence is not None:
            names += ["lr_positive", "lr_negative"]
        if evaluation.classes.declared:
            names.append("quadratic_kappa")
        names += [statistic.name for statistic in overlap_statistics(evaluation)]
        top_k_accuracies = [name for name in defined if name.startswith("top_")]
        if top_k_accuracies:
            names.append(top_k_accuracies[-1])
        names += [name for name in _PROBABILITY_METRICS if name in defined]
        is_binary_sample = evaluation.design.strata and evaluation.classes.positive is not None
        wanted = [
            *map(Statistic.named, ("prevalence", "flag_rate") if is_binary_sample else ()),
            *evaluation.predictions.headline_statistics,
            *map(Statistic.named, names),
            *self.analysis.requested_statistics,
        ]
        return {
            statistic: self.estimates[statistic]
            for statistic in wanted
            if statistic in self.estimates
        }

    def answer(self) -> Iterator[str]:
        """Sentences on how often the model is right, in plain words."""
        value = self.analysis.value
        classes = self.analysis.evaluation.classes
        weights = self.analysis.evaluation.confusion.weights
        cases = "the cases by weight" if self.analysis.design.has_sample_weights else "the cases"
        if self.analysis.evaluation.why_incomplete:
            yield from self._what_some_labels_tell()
        elif not weights.size:
            yield "There are no cases."
        elif classes.is_multilabel:
            subset_accuracy = percent(value("subset_accuracy"))
            yield f"The model gets every label right in {subset_accuracy} of {cases}."
            yield _recall_and_precision_sentence(
                subject="It",
                positives="the labels that are there",
                flags="the labels that it gives",
                recall=value("micro_recall"),
                precision=value("micro_precision"),
            )
        elif classes.positive is None:
            accuracy = percent(value("accuracy"))
            sentence = f"{self._subject_of_answer()} is right in {accuracy} of {cases}"
            sentence += self._interval_if_sampled("accuracy")
            if not self._is_no_better_than_baseline:  # else a finding gives the baseline
                baseline = percent(value("baseline_accuracy"))
                commonest = quoted(self._commonest_class)
                sentence += f", against {baseline} for always answering {commonest}"
            yield f"{sentence}."
        else:
            yield _recall_and_precision_sentence(
                subject=self._subject_of_answer(),
                positives=positives_in_words(classes),
                flags="its flags",
                recall=value("recall"),
                precision=value("precision"),
                remarks=(
                    self._interval_if_sampled("recall"),
                    self._interval_if_sampled("precision"),
                ),
            )

    def _interval_if_sampled(self, name: str) -> str:
        """A share's interval in brackets, if it comes from a labelled sample and may be far off."""
        estimate = self.estimates[Statistic.named(name)]
        if self.analysis.design.strata is None or not has_interval(estimate):
            return ""
        return f" ({in_percent(estimate)})"

    def _what_some_labels_tell(self) -> Iterator[str]:
        """A sentence on precision or NPV, if only the flagged or the other cases have labels."""
        if self.analysis.evaluation.classes.positive is None:
            return
        for name, cases in (("precision", "its flags"), ("npv", "the cases that it clears")):
            if not math.isnan(value := self.analysis.value(name)):
                interval = self._interval_if_sampled(name)
                yield f"About {percent(value)} of {cases} are right{interval}."

    def findings(self) -> Findings:
        """Findings on reversed scores, an accuracy that needs no model, and undefined values."""
        yield from reversed_scores(self.analysis)
        if not self.analysis.evaluation.classes.is_multilabel:
            yield from self.analysis.about_predictions(self._no_better_than_baseline_finding())
            yield from self.analysis.about_predictions(self._baseline_within_noise_finding())
        yield from self._undefined_metric_findings()
        yield from self._cases_without_labels_finding()

    def headline(self) -> Iterator[Block]:
        """The table of the headline metrics."""
        yield self.table(self.shown)

    def table(self, estimates: Estimates) -> Table:
        """A table of these estimates, each with its interval, its baseline and a remark."""
        rows = []
        has_intervals = False
        has_baselines = False
        for statistic, estimate in estimates.items():
            value = statistic.formatted(estimate.value)
            interval = interval_text(statistic, estimate)
            baseline, remark = self._baseline_cells(statistic)
            worst = self.analysis.worst_slice(statistic)
            if worst and worst.key:
                baseline = ""
                remark = f"where {slice_name(worst.key)}"
            if statistic.name == "log_loss" and math.isinf(estimate.value):
                interval = ""
                remark = self._why_log_loss_is_infinite()
            rows.append([statistic.title, value, interval, baseline, estimate.undefined or remark])
            has_intervals |= bool(interval)
            has_baselines |= bool(baseline)
        interval_heading = interval_title(self.analysis.settings) if has_intervals else ""
        baseline_heading = "Baseline" if has_baselines else ""
        return Table(["", "Value", interval_heading, baseline_heading, ""], rows, words=(0, 4))

    def methods(self) -> list[str]:
        """A note on which method made the interval of each headline metric."""
        return methods_used(self.shown)

    def to_dict(self) -> JsonObject:
        """The JSON keys `level` and `metrics`."""
        return {"level": self.analysis.settings.level, "metrics": estimates_json(self.estimates)}

    def flat(self) -> dict[str, float]:
        """Each metric and the ends of its interval, for an experiment tracker."""
        return flat_numbers(self.estimates)

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """The dataframe `metrics`, with a row for each metric."""
        return {"metrics": self._dataframe_columns}

    def _dataframe_columns(self) -> FlatTable:
        """The columns of a dataframe with each metric's value, interval and method."""
        estimates = self.estimates.values()
        return {
            "metric": [statistic.name for statistic in self.estimates],
            "value": [estimate.value for estimate in estimates],
            "low": [estimate.low for estimate in estimates],
            "high": [estimate.high for estimate in estimates],
            "method": [
                estimate.method if has_interval(estimate) else None for estimate in estimates
            ],
            "undefined": [estimate.undefined for estimate in estimates],
        }

    def _subject_of_answer(self) -> str:
        """The words that open the answer: "the model", at its threshold and target prevalence."""
        evaluation = self.analysis.evaluation
        if evaluation.predicts_by_cost:
            return "Acting so, the model"
        if evaluation.has_other_actions:
            return "Without the cost matrix, the model"
        conditions = []
        if self.analysis.threshold:
            conditions.append(self._threshold_in_words(self.analysis.threshold))
        if evaluation.design.prevalence is not None:
            conditions.append(f"a prevalence of {stated_percent(evaluation.design.prevalence)}")
        return f"At {joined(conditions)}, the model" if conditions else "The model"

    def _threshold_in_words(self, threshold: ScoreThreshold) -> str:
        """The report's threshold as the answer names it, such as `the given threshold of 0.3`."""
        if threshold.source in ("chosen", "saved"):  # an earlier sentence has given its value
            return "that threshold"
        article = {"given": "the given", "default": "the default"}.get(threshold.source, "a")
        value = all_digits(threshold.value)
        if self.analysis.predictions.lower_is_positive:  # the usual side goes without saying
            value = rule_in_words(threshold.value, lower_is_positive=True)
        if self.analysis.options.expected_saving:
            value += " on the expected saving"
        return f"{article} threshold of {value}"

    @property
    def _commonest_class(self) -> Label:
        """The commonest true class at the target prevalence, which the baseline always answers."""
        evaluation = self.analysis.evaluation
        by_class = evaluation.adjusted_counts.by_class
        return evaluation.classes.labels[int(np.argmax(by_class.tp + by_class.fn))]

    def _baseline_cells(self, statistic: Statistic) -> tuple[str, str]:
        """A statistic's reference value as text, and what it stands for. Both may be empty."""
        baseline = self._baseline(statistic)
        if baseline is None:
            return "", ""
        value, description = baseline
        return decimal(value), description

    def _baseline(self, statistic: Statistic) -> tuple[float, str] | None:
        """A statistic's reference value, mostly that of no skill, and the words for it."""
        evaluation = self.analysis.evaluation
        value = self.analysis.value
        name = statistic.name
        if not evaluation.confusion.size or evaluation.why_incomplete:
            return None
        if name in _CONSTANT_BASELINES:
            return _CONSTANT_BASELINES[name]
        if name == "accuracy":
            return value("baseline_accuracy"), f"always {quoted(self._commonest_class)}"
        if name == "balanced_accuracy":
            return 1 / len(np.unique(evaluation.confusion.true)), "chance"
        if name in ("precision", "average_precision"):
            return value("prevalence"), "chance"
        if name == "brier" and evaluation.predictions.has_binary_score:
            prevalence = value("prevalence")
            return prevalence * (1 - prevalence), "always the prevalence"
        is_of_positive_class = "[" not in name and evaluation.classes.positive is not None
        if name.startswith("net_benefit") and is_of_positive_class:
            return self._net_benefit_baseline(statistic)
        if isinstance(statistic.metric, AreaMetric):
            if name.startswith("partial_auc"):
                return 0.5, "chance"
            if name.startswith("recall_at_fpr"):
                return statistic.metric.fpr, "chance"
        if statistic.metric.low == -1:  # such as a correlation
            return 0, "chance"
        return None

    def _net_benefit_baseline(self, statistic: Statistic) -> tuple[float, str]:
        """The net benefit of the better of flagging everything and nothing, and which that is.

        These are the reference lines of Vickers and Elkin (2006), "Decision curve analysis".
        """
        prevalence = self.analysis.value("prevalence")
        # The lowest possible net benefit is minus the odds of the threshold.
        odds = -statistic.at_risk(self.analysis.evaluation.risk).metric.low
        flag_all = float(net_benefit_in_floats(prevalence, 1 - prevalence, cases=1, odds=odds))
        return max(flag_all, 0), "flag everything" if flag_all > 0 else "flag nothing"

    @property
    def _is_no_better_than_baseline(self) -> bool:
        """Whether the accuracy is at most that of always answering the commonest class."""
        baseline = self.analysis.value("baseline_accuracy")
        return self.analysis.value("accuracy") <= baseline * (1 + NOISE)

    def _no_better_than_baseline_finding(self) -> Findings:
        """A finding if always answering the commonest class is at least as accurate."""
        if not self._is_no_better_than_baseline:
            return
        accuracy = self.analysis.value("accuracy")
        baseline = self.analysis.value("baseline_accuracy")
        verdict = "worse" if accuracy < baseline * (1 - NOISE) else "no better"
        message = (
            f"Accuracy is {percent(accuracy)}, {verdict} than the {percent(baseline)} of always "
            f"answering {quoted(self._commonest_class)}."
        )
        threshold = self.analysis.threshold
        goal = self.analysis.goal
        was_chosen = threshold is not None and threshold.source in ("chosen", "saved")
        if was_chosen and goal and goal.objective.name != "accuracy":
            message += " That can be right here, as the threshold was not chosen for accuracy."
        elif self.analysis.evaluation.predicts_by_cost:
            message += " That can be right here, as the actions were chosen for their cost."
        yield Finding("no_better_than_baseline", message)

    def _baseline_within_noise_finding(self) -> Findings:
        """A finding if the accuracy beats the baseline, but its interval includes the baseline."""
        if self.analysis.goal or self.analysis.evaluation.predicts_by_cost:
            return  # the answers aim at something other than accuracy
        accuracy = self.estimates[_ACCURACY]
        baseline = self.analysis.value("baseline_accuracy")
        if self._surely_beats_baseline_in_sample():
            return
        if accuracy.low <= baseline < accuracy.value / (1 + NOISE):
            yield Finding(
                "baseline_within_noise",
                f"Accuracy is {percent(accuracy.value)}, which could be noise above the "
                f"{percent(baseline)} of always answering {quoted(self._commonest_class)}.",
            )

    def _surely_beats_baseline_in_sample(self) -> bool:
        """Whether a labelled sample shows that the rarer of two answers is mostly right.

        That is just when accuracy beats its baseline. The two have wide intervals, but move as one.
        """
        positive = self.analysis.evaluation.classes.positive
        if self.analysis.design.strata is None or positive is None:
            return False
        of_rarer_answer = "npv" if self._commonest_class == positive else "precision"
        return self.estimates[Statistic.named(of_rarer_answer)].low > 1 / 2

    def _undefined_metric_findings(self) -> Findings:
        """A finding for each reason that a headline metric, other than an average, is undefined."""
        titles_by_reason = defaultdict(list)
        for statistic, estimate in self.shown.items():
            if estimate.undefined and not statistic.average:
                titles_by_reason[estimate.undefined].append(statistic.title)
        for reason, titles in titles_by_reason.items():
            verb = "is" if len(titles) == 1 else "are"
            yield Finding(
                "undefined_metric", f"{joined(titles)} {verb} undefined, because {reason}."
            )

    def _cases_without_labels_finding(self) -> Findings:
        """A finding on the multilabel cases that per-sample averages leave out, if any are."""
        confusion = self.analysis.evaluation.confusion
        if not isinstance(confusion.counts, SetConfusion):
            return
        is_unlabelled = ~occurring_classes(confusion.counts.by_cell)
        case_count = int(confusion.weights.counts[is_unlabelled].sum())
        if case_count:
            yield Finding(
                "cases_without_labels",
                f"Per-sample averages leave out the {plural(case_count, 'case')} with no true and "
                "no predicted label.",
            )

    def _why_log_loss_is_infinite(self) -> str:
        """A remark on how many cases gave their true class a probability of 0."""
        losses, cases = self.analysis.evaluation.case_values(Statistic.named("log_loss"))
        case_count = int(cases.design.weights.counts[np.isinf(losses)].sum())
        return f"the true class had probability 0 in {plural(case_count, 'case')}"


def positives_in_words(classes: Classes) -> str:
    """The words for the positive class's cases: `the positive cases`, or `the 'ill' cases`."""
    positive = classes.positive
    if is_named_in_words(positive):
        return f"the {quoted(positive)} cases"
    return "the positive cases"


def _names_of_reported_statistics(evaluation: Evaluation) -> Iterator[str]:
    """The name of every statistic that a report on these predictions holds without being asked."""
    predictions = evaluation.predictions
    averages = list(USUAL_AVERAGES)
    if evaluation.classes.is_multilabel:
        yield from ("subset_accuracy", "hamming_loss")
        averages.append("samples")
    else:
        yield from (metric.name for metric in METRICS if _is_reported(metric, evaluation))
    for average in averages:
        yield from (f"{average}_{name}" for name in _METRICS_AVERAGED_OVER_CLASSES)
    if predictions.has_score_for_each_class:
        yield from (
            predictions.HEADLINE_AREAS
            if evaluation.why_incomplete
            else evaluation.class_areas.means
        )
    yield from predictions.multiclass_score_metrics
    # A confidence is about the model's own answers, which a threshold would replace.
    if predictions.has_confidence and evaluation.threshold is None:
        yield "ece"


def _is_reported(metric: Metric, evaluation: Evaluation) -> bool:
    """Whether a report on a problem with one class a case holds a catalogued metric unasked."""
    classes = evaluation.classes
    if metric.on_request:
        return False
    if isinstance(metric, CountMetric):
        return classes.positive is not None or metric.of_matrix is not None
    if isinstance(metric, MatrixMetric):
        return classes.ordinal and len(classes.labels) > 2
    return isinstance(metric, ScoreMetric) and evaluation.predictions.has_binary_score


def _needs_interval(statistic: Statistic, evaluation: Evaluation) -> bool:
    """Whether a statistic is neither an exact count nor fixed by the target prevalence."""
    if evaluation.design.prevalence and statistic.name in ("prevalence", "baseline_accuracy"):
        return False
    is_estimated = evaluation.design.strata is not None and statistic.needs_truth
    return bool(statistic.metric.is_ratio or statistic.average or is_estimated)


def _recall_and_precision_sentence(
    *,
    subject: str,
    positives: str,
    flags: str,
    recall: float,
    precision: float,
    remarks: tuple[str, str] = ("", ""),
) -> str:
    """A sentence that gives recall and precision in plain words.

    `positives` and `flags` are the words for the denominators of recall and of precision, and
    `remarks` follow the two clauses.
    """
    on_recall, on_precision = remarks
    if math.isnan(recall):
        recall_clause = "has nothing to catch"
    else:
        recall_clause = f"catches {percent(recall)} of {positives}"
    if math.isnan(precision):
        precision_clause = "it flags nothing"
    else:
        precision_clause = f"{percent(precision)} of {flags} are right"
    return f"{subject} {recall_clause}{on_recall}, and {precision_clause}{on_precision}."
