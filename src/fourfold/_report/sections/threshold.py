"""The threshold: which to ship, which others do as well, and how stable the choice is."""

from collections.abc import Callable, Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR
from math import isfinite
from typing import Self

import numpy as np

from fourfold._decisions.choice import Choice
from fourfold._decisions.objectives import Goal
from fourfold._decisions.quantities import Cost
from fourfold._decisions.stability import Stability
from fourfold._decisions.thresholds import FEWEST_POSITIVES, LabelThresholds
from fourfold._metrics.prevalence import counts_at_prevalence
from fourfold._metrics.statistic import count_metric
from fourfold._report.analysis import Analysis
from fourfold._report.diagnostics import strays_that_were_ranked
from fourfold._report.document import FlatTable, Section
from fourfold._report.phrases import best_threshold, rule_in_words, score_name
from fourfold._support.blocks import Block, Heading, Paragraph
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import all_digits, format_distinctly, stated_percent
from fourfold._support.records import record
from fourfold._support.wording import in_sentence, joined, listing, option
from fourfold._tables.binning import DIGITS, is_on_grid
from fourfold._tables.scores import ScoreTable, shortest_equal_numbers

_MOST_TIES_NAMED = 8
_NOTE_ON_WIDENED_INTERVALS = (
    "A threshold does better on the cases that it was chosen on, so the intervals at it are "
    "widened by as much as choosing again in resamples shows."
)
_METRICS_AT_EVERY_THRESHOLD = ("precision", "recall", "specificity", "f1", "accuracy")


@record()
class Threshold(Section):
    """The section on the threshold that turns a binary problem's score into flags."""

    analysis: Analysis
    table: ScoreTable
    """The counts at every threshold of the score, or of the expected saving if that is used."""
    stability: Stability | None

    @classmethod
    def from_analysis(cls, analysis: Analysis) -> Self | None:
        """The section for an analysis, or None unless it is of a binary problem with a score."""
        if not analysis.predictions.has_binary_score:
            return None
        table = analysis.evaluation.with_ranking_score.binary_score.score_table
        return cls(analysis, table, analysis.reported_stability)

    def answer(self) -> Iterator[str]:
        """Sentences on the threshold to ship, if the report uses one that was chosen for a goal."""
        threshold = self.analysis.threshold
        if threshold is None or threshold.source != "chosen":
            return
        choice = threshold.choice
        if choice is None or not choice.is_feasible:
            return
        goal = choice.goal
        flagged = rule_in_words(threshold.value, lower_is_positive=self.table.lower_is_positive)
        description = best_threshold(goal)
        if goal.requirements:
            description += f" that meets {_requirements_text(goal)}"
        if goal.guarantee:
            description += f" on new data, with {stated_percent(goal.guarantee)} confidence"
        yield (
            f"Flag a case when its {score_name(self.analysis)} is {flagged}: "
            f"that is the {description}."
        )
        if choice.guarded:
            yield _price_of_guarantee_sentence(choice, choice.guarded.plain)

    def findings(self) -> Findings:
        """Findings on a default threshold chosen from the data, and on stray or binned scores."""
        threshold = self.analysis.threshold
        if threshold and threshold.choice and threshold.source == "data":
            objective = in_sentence(threshold.choice.goal.objective.title)
            yield Finding(
                "threshold_from_data",
                "The scores do not lie between 0 and 1, so the threshold was chosen from the data, "
                f"for the best {objective}. That flatters the results at it a little. To set it "
                f"yourself, use {option('threshold')}.",
            )
        yield from strays_that_were_ranked(self.analysis)
        if self.table.is_binned:
            message = (
                f"There are too many distinct scores to keep, so they were cut to {DIGITS} "
                "significant digits. Counts are exact at any threshold of that many digits, and "
                f"ROC AUC is off by at most {self._largest_auc_error_from_binning:.2g}."
            )
            if threshold and not is_on_grid(threshold.value):
                value = all_digits(threshold.value)
                message += f" The threshold {value} has more, so its counts are not."
            yield Finding("scores_binned", message)

    def evidence(self) -> Iterator[Block]:
        """A paragraph on the thresholds that tie with the chosen one, and on its stability."""
        threshold = self.analysis.threshold
        choice = self.analysis.choice
        if threshold is None or choice is None or not choice.is_feasible:
            return
        goal = choice.goal
        sentences = []
        if threshold.source == "given":
            allowed = " that is allowed" if goal.requirements else ""
            yield Heading(f"The {best_threshold(goal)}{allowed}: {all_digits(choice.threshold)}")
            is_in_cost_section = isinstance(goal.objective, Cost) and goal.objective.is_given
            if not is_in_cost_section:
                value = goal.objective.formatted(choice.value)
                sentences.append(f"There, the {in_sentence(goal.objective.title)} is {value}.")
        else:
            yield Heading("Threshold")
        sentences.append(self._ties_sentence(choice))
        if self.stability:
            sentences += self._stability_sentences(choice, self.stability)
        yield Paragraph(" ".join(sentences))

    def methods(self) -> Iterator[str]:
        """Notes on where the counts come from, on expected savings and on widened intervals."""
        if self.analysis.threshold is None:
            source = "actions" if self.analysis.evaluation.predicts_by_cost else "predictions"
            yield f"The counts come from the {source}, and the areas from the scores."
        if self._sets_predictions_aside:
            yield "The counts come from the scores. The predicted classes are set aside."
        if self.analysis.options.expected_saving:
            yield (
                "A case's expected saving is p × the cost of a miss − (1 − p) × the cost of a "
                "false alarm. The areas and the calibration are those of its probability p."
            )
        if self.analysis.optimism:
            note = _NOTE_ON_WIDENED_INTERVALS
            if self.analysis.cases.slicings:
                note += " Those of slices are not."
            yield note

    def to_dict(self) -> JsonObject:
        """The JSON keys on how the scores were treated, on the threshold and on any `decision`."""
        keys: JsonObject = {}
        if self.table.lower_is_positive:
            keys["lower_is_positive"] = True
        if self.table.is_binned:
            auc_error = self._largest_auc_error_from_binning
            keys["binned"] = {"digits": DIGITS, "roc_auc_error": auc_error}
        if self._sets_predictions_aside:
            keys["predictions_set_aside"] = True
        if self.analysis.options.expected_saving:
            keys["expected_saving"] = True
        if self.analysis.threshold:
            keys["threshold"] = self.analysis.threshold.value
            keys["threshold_source"] = self.analysis.threshold.source
        if self.analysis.choice:
            keys["decision"] = self._decision_json(self.analysis.choice)
        return keys

    def flat(self) -> dict[str, float]:
        """The threshold that the report uses, for an experiment tracker."""
        threshold = self.analysis.threshold
        return {"threshold": threshold.value} if threshold else {}

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """The dataframe `thresholds`, with a row for every threshold."""
        if self.analysis.evaluation.why_incomplete:
            return {}
        return {"thresholds": self._dataframe_columns}

    @property
    def _sets_predictions_aside(self) -> bool:
        """Whether a threshold takes the place of classes that the model itself predicted."""
        return self.analysis.threshold is not None and self.analysis.predictions.has_own_answers

    def _dataframe_columns(self) -> FlatTable:
        """The columns of a dataframe with the counts, metrics and cost at every threshold.

        The counts are as counted, and the metrics are adjusted to any target prevalence.
        """
        table = self.table
        counts = table.counts.cumulative[table.lowest_index :]
        adjusted_counts = counts_at_prevalence(counts, counts, self.analysis.design.prevalence)
        thresholds = table.curve("threshold")
        dtype = table.counts.scores.dtype
        if dtype in (np.float16, np.float32):  # as they would be typed: 0.7, not 0.699999988
            thresholds = np.array(shortest_equal_numbers(thresholds.astype(dtype)))
        columns = {"threshold": thresholds, **vars(counts)}
        for name in _METRICS_AT_EVERY_THRESHOLD:
            columns[name] = count_metric(name).values(adjusted_counts)
        cost = self.analysis.cost
        threshold = self.analysis.threshold
        if cost and threshold and threshold.points:
            columns["cost"] = cost.values(threshold.points[table.lowest_index :])
        return columns

    @property
    def _largest_auc_error_from_binning(self) -> float:
        """A bound on how far binning the scores can have moved ROC AUC.

        A positive and a negative case in one bin count as a tie, which is wrong by at most half.
        """
        counts = self.table.counts
        share_of_positives = counts.positives / (counts.positives.sum() or 1)
        share_of_negatives = counts.negatives / (counts.negatives.sum() or 1)
        return float(share_of_positives @ share_of_negatives) / 2

    def _decision_json(self, choice: Choice) -> JsonObject:
        """A chosen threshold as the JSON report holds it, with what resampling says of it."""
        decision = choice.to_dict()
        stability = self.stability
        if stability is None:
            return decision
        if choice.goal.requirements:
            pairs = zip(choice.requirements_json(), stability.failing, strict=True)
            decision["requirements"] = [
                requirement | {"fails_on_new_data": failure_rate}
                for requirement, failure_rate in pairs
            ]
        decision["stability"] = {
            "range": [stability.low, stability.high],
            "out_of_bag": stability.out_of_bag,
            "resamples": stability.resamples,
            "infeasible_resamples": stability.infeasible,
        }
        return decision

    def _ties_sentence(self, choice: Choice) -> str:
        """A sentence on the ranges of thresholds that do as well as the chosen one.

        The ends are rounded inwards, so that every threshold which is named does tie.
        """
        ties = choice.ties.with_open_ends()[:_MOST_TIES_NAMED]
        ends = [end for tie in choice.ties.bounds[:_MOST_TIES_NAMED] for end in tie]
        inwards = [ROUND_CEILING, ROUND_FLOOR] * len(ties)
        texts = format_distinctly(ends, beside=[choice.threshold], roundings=inwards)
        ranges = [
            _range_in_words(
                None if low is None else low_text,
                None if high is None else high_text,
                includes_low=self.table.lower_is_positive,
            )
            for (low, high), low_text, high_text in zip(ties, texts[::2], texts[1::2], strict=True)
        ]
        unnamed_count = len(choice.ties.bounds) - _MOST_TIES_NAMED
        if unnamed_count > 0:
            ranges.append(f"in {unnamed_count:,} more ranges, listed in the JSON report,")
        return f"Any threshold {joined(ranges, 'or')} does as well."

    def _stability_sentences(self, choice: Choice, stability: Stability) -> Iterator[str]:
        """Sentences on the chosen threshold's range in resamples, and its out-of-bag result."""
        low, high = format_distinctly([stability.low, stability.high], beside=[choice.threshold])
        level = stated_percent(self.analysis.settings.level)
        how_often = f"in {level} of {stability.resamples:,} resamples"
        if choice.guarded:
            yield (
                f"On other data the choice would differ: it lay from {low} to {high} {how_often}. "
                "The guarantee is for the chosen threshold, not for all of those."
            )
        else:
            yield (
                f"Thresholds from {low} to {high} could do as well on other data: the best one "
                f"lay there {how_often}."
            )
        if isfinite(stability.out_of_bag):
            objective = choice.goal.objective
            subject = in_sentence(objective.title)
            if isinstance(objective, Cost):
                subject = f"the {subject}"
            value = objective.formatted(stability.out_of_bag)
            yield f"On the cases that a resample left out, {subject} came to {value}."
        if stability.infeasible:
            yield f"In {stability.infeasible:,} resamples no threshold could be chosen."


@record()
class ThresholdOfEachLabel(Section):
    """The section on how each label's threshold came about. The table of labels lists them."""

    thresholds: LabelThresholds
    goal: Goal | None
    has_intervals: bool

    @classmethod
    def from_analysis(cls, analysis: Analysis) -> Self | None:
        """The section for an analysis, or None unless it puts thresholds on multilabel scores."""
        if analysis.label_thresholds is None:
            return None
        return cls(analysis.label_thresholds, analysis.goal, analysis.settings.method != "none")

    def is_gate(self) -> bool:
        """Whether the labels' thresholds have requirements to meet."""
        return self.goal is not None and bool(self.goal.requirements)

    def failures(self) -> Iterator[str]:
        """A sentence on the labels whose given or default threshold breaks a requirement."""
        if self.goal and self.thresholds.unmet:
            yield (
                "These labels' thresholds were not chosen, and do not meet "
                f"{_requirements_text(self.goal)}: {listing(self.thresholds.unmet, most=30)}."
            )

    def answer(self) -> Iterator[str]:
        """A sentence on the labels that fail the report, if any do."""
        return self.failures()

    def findings(self) -> Findings:
        """Findings on labels that kept the default, break a requirement or were fitted here."""
        if self.thresholds.kept_default:
            yield Finding(
                "too_few_positives",
                f"With fewer than {FEWEST_POSITIVES} positives, these labels keep the default "
                f"threshold: {listing(self.thresholds.kept_default, most=30)}.",
            )
        for failure in self.failures():
            yield Finding("threshold_breaks_requirement", failure)
        if self.thresholds.is_fitted:
            yield self._fitted_thresholds_finding()

    def methods(self) -> Iterator[str]:
        """A note that gives the threshold, if all the labels have the same one."""
        if len(set(self.thresholds.value)) == 1:
            yield f"Every label's threshold is {all_digits(self.thresholds.value[0])}."

    def _fitted_thresholds_finding(self) -> Finding:
        """The finding that choosing the thresholds on these cases flatters the results."""
        chosen_count = sum(choice is not None for choice in self.thresholds.choices)
        subject = "Each label's threshold"
        if chosen_count < len(self.thresholds.value):
            subject = f"For {chosen_count:,} of the labels, the threshold"
        about_intervals = " The intervals allow for that." if self.has_intervals else ""
        return Finding(
            "threshold_from_data",
            f"{subject} was chosen for its own {self._aim_in_words()}, on these very cases, which "
            f"flatters the results.{about_intervals}",
        )

    def _aim_in_words(self) -> str:
        """What each label's threshold was chosen for, such as `highest f1 with recall >= 0.9`."""
        goal = self.goal
        if goal is None:
            return "best Youden's J"
        if isinstance(goal.objective, Cost) and not goal.objective.is_given:
            aim = "fewest errors"
        else:
            aim = f"{'highest' if goal.sign > 0 else 'lowest'} {goal.objective.name}"
        if goal.requirements:
            aim += f" with {_requirements_text(goal)}"
        return aim


def _requirements_text(goal: Goal) -> str:
    """A goal's requirements, joined for a sentence."""
    return joined(str(requirement.condition) for requirement in goal.requirements)


def _range_in_words(low: str | None, high: str | None, *, includes_low: bool) -> str:
    """A half-open range of thresholds, as the words after "Any threshold". None is an open end."""
    if low is None and high is None:
        return "at all"
    if low is None:
        return f"below {high}" if includes_low else f"up to {high}"
    if high is None:
        return f"from {low} up" if includes_low else f"above {low}"
    return f"from {low} to below {high}" if includes_low else f"above {low} and up to {high}"


def _price_of_guarantee_sentence(guaranteed: Choice, unguaranteed: Choice) -> str:
    """A sentence on how much worse the objective is at the guaranteed threshold.

    `unguaranteed` is the best threshold that meets the requirements on these cases only.
    """
    if guaranteed.value == unguaranteed.value:
        return "The guarantee costs nothing here."
    objective = guaranteed.goal.objective
    with_guarantee = objective.formatted(guaranteed.value)
    without_guarantee = objective.formatted(unguaranteed.value)
    return (
        f"The guarantee has a price: the {in_sentence(objective.title)} is {with_guarantee}, "
        f"against {without_guarantee} at {all_digits(unguaranteed.threshold)}, which is best "
        "without it."
    )
