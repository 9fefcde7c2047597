"""The overall metrics, each with its interval and beside what no skill would score."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Self

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._columns.labels import Label
from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import ClassScores, ScoresByClass
from fourfold._data.slicing import slice_name
from fourfold._intervals.estimate import Estimates, has_interval, without_interval
from fourfold._metrics.averages import occurring
from fourfold._metrics.catalog import METRICS, net_benefit_in_floats
from fourfold._metrics.entry import AreaMetric, CountMetric, MatrixMetric, ScoreMetric
from fourfold._metrics.exact import NOISE
from fourfold._metrics.label_sets import SetConfusion
from fourfold._metrics.statistic import USUAL_AVERAGES, Statistic
from fourfold._report.analysis import Analysis, is_mask
from fourfold._report.diagnostics import reversed_scores
from fourfold._report.document import FlatTable, Section
from fourfold._report.estimates import (
    estimates_json,
    flat_numbers,
    interval_text,
    interval_title,
    methods_used,
)
from fourfold._report.phrases import rule_in_words
from fourfold._support.blocks import Block, Table
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import decimal, exact, percent, stated_percent
from fourfold._support.records import record
from fourfold._support.wording import joined, plural, quoted

_OF_PROBABILITIES = ("brier", "log_loss", "ece")
_AVERAGED = ("precision", "recall", "f1", "jaccard")
_ACCURACY = Statistic.named("accuracy")
_BASELINES = {
    "dor": (1, "chance"),
    "lift": (1, "chance"),
    "calibration_slope": (1, "calibrated"),
    "calibration_intercept": (0, "calibrated"),
    "observed_expected": (1, "calibrated"),
}
_USUAL_K = (2, 3, 5)


@record()
class Metrics(Section):
    """Every metric that applies. A reader is shown the headline ones."""

    analysis: Analysis
    estimates: Estimates

    @classmethod
    def of(cls, analysis: Analysis) -> Self:
        """Estimate every statistic that applies, and those that were asked for."""
        evaluation = analysis.evaluation
        statistics = dict.fromkeys(
            [*map(Statistic.named, _every_name(evaluation)), *analysis.asked]
        )
        found = analysis.estimates(s for s in statistics if not _is_certain(s, evaluation))
        return cls(
            analysis,
            {s: found.get(s) or without_interval(analysis.value_of(s)) for s in statistics},
        )

    @property
    def shown(self) -> Estimates:
        """The metrics that a reader is shown."""
        evaluation, defined = self.analysis.evaluation, self._defined_names()
        names = []
        if evaluation.design.prevalence is not None:
            names += ["lr_positive", "lr_negative"]
        if evaluation.classes.declared:
            names.append("quadratic_kappa")
        if is_mask(evaluation):
            names.append("macro_jaccard" if evaluation.classes.positive is None else "jaccard")
        names += [name for name in defined if name.startswith("top_")][-1:]
        names += [name for name in _OF_PROBABILITIES if name in defined]
        wanted = [
            *evaluation.predictions.headline_statistics,
            *map(Statistic.named, names),
            *self.analysis.asked,
        ]
        return {s: self.estimates[s] for s in wanted if s in self.estimates}

    def answer(self) -> Iterator[str]:
        """How often the model is right, in plain words."""
        analysis, classes = self.analysis, self.analysis.evaluation.classes
        weights = analysis.evaluation.confusion.weights
        cases = "the cases by weight" if weights.weighted else "the cases"
        if not weights.size:
            yield "There are no cases."
        elif classes.is_multilabel:
            whole = percent(analysis.value("subset_accuracy"))
            yield f"The model gets every label right in {whole} of {cases}."
            yield from _catches(
                "It",
                "the labels that are there",
                "the labels that it gives",
                *map(analysis.value, ("micro_recall", "micro_precision")),
            )
        elif classes.positive is None:
            sentence = (
                f"{self._subject()} is right in {percent(analysis.value('accuracy'))} of {cases}"
            )
            if not any(self._against_baseline()):
                baseline = percent(analysis.value("baseline_accuracy"))
                sentence += f", against {baseline} for always answering {quoted(self._commonest)}"
            yield f"{sentence}."
        else:
            rates = map(analysis.value, ("recall", "precision"))
            yield from _catches(self._subject(), positive_cases(classes), "its flags", *rates)

    def findings(self) -> Findings:
        """Scores that look reversed, an accuracy that needs no model, and undefined values."""
        yield from reversed_scores(self.analysis)
        if not self.analysis.evaluation.classes.is_multilabel:
            found_by_accuracy = (*self._against_baseline(), *self._near_baseline())
            yield from self.analysis.about_predictions(found_by_accuracy)
        titles_by_reason = defaultdict(list)
        for statistic, found in self.shown.items():
            if found.undefined and not statistic.average:
                titles_by_reason[found.undefined].append(statistic.title)
        for reason, titles in titles_by_reason.items():
            verb = "is" if len(titles) == 1 else "are"
            yield Finding(
                "undefined_metric", f"{joined(titles)} {verb} undefined, because {reason}."
            )
        confusion = self.analysis.evaluation.confusion
        if isinstance(confusion.counts, SetConfusion):
            is_unlabelled = ~occurring(confusion.counts.by_cell)
            if cases := int(confusion.weights.counts[is_unlabelled].sum()):
                yield Finding(
                    "cases_without_labels",
                    f"Per-sample averages leave out the {plural(cases, 'case')} with no true and "
                    "no predicted label.",
                )

    def headline(self) -> Iterator[Block]:
        """The table of the headline metrics."""
        yield self.table(self.shown)

    def table(self, estimates: Estimates) -> Table:
        """Some metrics, each with its interval and its baseline."""
        rows = []
        for statistic, found in estimates.items():
            baseline, how = self._baseline(statistic)
            value, ends = statistic.formatted(found.value), interval_text(statistic, found)
            if (worst := self.analysis.worst_slice(statistic)) and worst.key:
                baseline, how = "", f"where {slice_name(worst.key)}"
            if statistic.name == "log_loss" and math.isinf(found.value):
                ends, how = "", self._why_infinite()
            rows.append([statistic.title, value, ends, baseline, found.undefined or how])
        has_ends, has_baselines = (any(row[column] for row in rows) for column in (2, 3))
        title = interval_title(self.analysis.settings) if has_ends else ""
        return Table(
            ["", "Value", title, "Baseline" if has_baselines else "", ""], rows, words=(0, 4)
        )

    def methods(self) -> list[str]:
        """Which method made which interval."""
        return methods_used(self.shown)

    def to_dict(self) -> JsonObject:
        """The keys `level` and `metrics`."""
        return {"level": self.analysis.settings.level, "metrics": estimates_json(self.estimates)}

    def flat(self) -> dict[str, float]:
        """Each metric with the ends of its interval."""
        return flat_numbers(self.estimates)

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """A row for each metric."""
        each = self.estimates.values()
        return {
            "metrics": lambda: {
                "metric": [statistic.name for statistic in self.estimates],
                **{key: [getattr(e, key) for e in each] for key in ("value", "low", "high")},
                "method": [e.method if has_interval(e) else None for e in each],
                "undefined": [e.undefined for e in each],
            }
        }

    def _defined_names(self) -> list[str]:
        return [s.name for s, found in self.estimates.items() if not found.undefined]

    def _subject(self) -> str:
        """The model, with the threshold and the prevalence that it is described at."""
        at, prevalence, where = (
            self.analysis.threshold,
            self.analysis.evaluation.design.prevalence,
            [],
        )
        if self.analysis.evaluation.predicts_by_cost:
            return "Acting so, the model"
        if self.analysis.evaluation.cost_matrix:
            return "Without the cost matrix, the model"
        if at and at.source in ("chosen", "saved"):
            where.append("that threshold")
        elif at:
            kind = {"given": "the given", "default": "the default"}.get(at.source, "a")
            value = exact(at.value)
            if self.analysis.predictions.lower_is_positive:  # the usual side goes without saying
                value = rule_in_words(at.value, lower_is_positive=True)
            value += " on the expected saving" if self.analysis.options.expected_saving else ""
            where.append(f"{kind} threshold of {value}")
        if prevalence is not None:
            where.append(f"a prevalence of {stated_percent(prevalence)}")
        return f"At {joined(where)}, the model" if where else "The model"

    @property
    def _commonest(self) -> Label:
        """The class that the baseline always answers."""
        by_class = self.analysis.evaluation.adjusted_counts.by_class
        return self.analysis.evaluation.classes.labels[int(np.argmax(by_class.tp + by_class.fn))]

    def _baseline(self, statistic: Statistic) -> tuple[str, str]:
        """What no skill would score, and how."""
        evaluation, name, value = self.analysis.evaluation, statistic.name, self.analysis.value
        if not evaluation.confusion.size:
            return "", ""
        if name == "accuracy":
            return decimal(value("baseline_accuracy")), f"always {quoted(self._commonest)}"
        if name == "balanced_accuracy":
            return decimal(1 / len(np.unique(evaluation.confusion.true))), "chance"
        if name in ("precision", "average_precision"):
            return decimal(value("prevalence")), "chance"
        if name == "brier" and evaluation.scores is not None:
            return decimal(value("prevalence") * (1 - value("prevalence"))), "always the prevalence"
        if name in ("roc_auc", "macro_roc_auc"):
            return decimal(0.5), "chance"
        if (
            name.startswith("net_benefit")
            and "[" not in name
            and evaluation.classes.positive is not None
        ):
            share, odds = value("prevalence"), -statistic.at_risk(evaluation.risk).metric.low
            of_all = float(net_benefit_in_floats(share, 1 - share, cases=1, odds=odds))
            return decimal(max(of_all, 0)), "flag everything" if of_all > 0 else "flag nothing"
        if name.startswith(("partial_auc", "recall_at_fpr")) and isinstance(
            statistic.metric, AreaMetric
        ):
            return decimal(0.5 if name.startswith("partial") else statistic.metric.fpr), "chance"
        if name in _BASELINES:
            return decimal(_BASELINES[name][0]), _BASELINES[name][1]
        return (decimal(0), "chance") if statistic.metric.low == -1 else ("", "")

    def _against_baseline(self) -> Findings:
        accuracy, baseline = map(self.analysis.value, ("accuracy", "baseline_accuracy"))
        if not accuracy <= baseline * (1 + NOISE):
            return
        verdict = "worse" if accuracy < baseline * (1 - NOISE) else "no better"
        message = (
            f"Accuracy is {percent(accuracy)}, {verdict} than the {percent(baseline)} of always "
            f"answering {quoted(self._commonest)}."
        )
        at, goal = self.analysis.threshold, self.analysis.goal
        if at and goal and at.source in ("chosen", "saved") and goal.objective.name != "accuracy":
            message += " That can be right here, as the threshold was not chosen for accuracy."
        elif self.analysis.evaluation.predicts_by_cost:
            message += " That can be right here, as the actions were chosen for their cost."
        yield Finding("no_better_than_baseline", message)

    def _near_baseline(self) -> Findings:
        accuracy, baseline = self.estimates[_ACCURACY], self.analysis.value("baseline_accuracy")
        has_other_aim = self.analysis.goal or self.analysis.evaluation.predicts_by_cost
        if accuracy.low <= baseline < accuracy.value / (1 + NOISE) and not has_other_aim:
            yield Finding(
                "baseline_within_noise",
                f"Accuracy is {percent(accuracy.value)}, which could be noise above the "
                f"{percent(baseline)} of always answering {quoted(self._commonest)}.",
            )

    def _why_infinite(self) -> str:
        """Log loss is infinite if a case's true class was given no chance."""
        values, cases = self.analysis.evaluation.case_values(Statistic.named("log_loss"))
        count = int(cases.design.weights.counts[np.isinf(values)].sum())
        return f"the true class had probability 0 in {plural(count, 'case')}"


def positive_cases(classes: Classes) -> str:
    """`the positive cases`, or `the 'ill' cases`."""
    positive = classes.positive
    is_plain = not isinstance(positive, str) or positive.lower() in ("yes", "true")
    return f"the {'positive' if is_plain else quoted(positive)} cases"


def _every_name(evaluation: Evaluation) -> Iterator[str]:
    """The name of every statistic that a report on this task holds."""
    classes, predictions = evaluation.classes, evaluation.predictions
    if classes.is_multilabel:
        yield from ("subset_accuracy", "hamming_loss")
    for metric in () if classes.is_multilabel else METRICS:
        if isinstance(metric, CountMetric):
            applies = classes.positive is not None or metric.of_matrix is not None
        elif isinstance(metric, MatrixMetric):
            applies = classes.ordinal and len(classes.labels) > 2
        else:
            applies = isinstance(metric, ScoreMetric) and evaluation.scores is not None
        if applies and not metric.on_request:
            yield metric.name
    averages = (*USUAL_AVERAGES, "samples") if classes.is_multilabel else USUAL_AVERAGES
    yield from (f"{average}_{name}" for average in averages for name in _AVERAGED)
    if isinstance(predictions, ScoresByClass):
        yield from evaluation.class_areas.means
    if isinstance(predictions, ClassScores):
        yield from (f"top_{k}_accuracy" for k in _USUAL_K if k < len(classes.labels))
        yield from ("log_loss", "brier", *(["ece"] if predictions.why_not_probabilities else []))
    if evaluation.confidence is not None:
        yield "ece"


def _is_certain(statistic: Statistic, evaluation: Evaluation) -> bool:
    """Whether a value is a plain count, or follows from the prevalence that was set."""
    is_set = evaluation.design.prevalence and statistic.name in ("prevalence", "baseline_accuracy")
    return bool(is_set) or not (statistic.metric.is_ratio or statistic.average)


def _catches(
    subject: str, wanted: str, given: str, recall: float, precision: float
) -> Iterator[str]:
    """Recall and precision in plain words."""
    caught = (
        "has nothing to catch" if math.isnan(recall) else f"catches {percent(recall)} of {wanted}"
    )
    right = (
        "it flags nothing"
        if math.isnan(precision)
        else f"{percent(precision)} of {given} are right"
    )
    yield f"{subject} {caught}, and {right}."
