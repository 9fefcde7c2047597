"""The threshold: which to ship, which others do as well, and how sure the choice is."""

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
from fourfold._support.json_values import JsonObject, present
from fourfold._support.number_format import exact, stated_percent, told_apart
from fourfold._support.records import record
from fourfold._support.wording import in_sentence, joined, listing, option
from fourfold._tables.binning import DIGITS, is_on_grid
from fourfold._tables.scores import ScoreTable, as_typed_in

_MOST_TIES = 8
_WIDENED = (
    "A threshold does better on the cases that it was chosen on, so the intervals at it are "
    "widened by as much as choosing again in resamples shows."
)
_PER_THRESHOLD = ("precision", "recall", "specificity", "f1", "accuracy")


@record()
class Threshold(Section):
    """How the one score of a binary problem became flags."""

    analysis: Analysis
    table: ScoreTable
    stability: Stability | None

    @classmethod
    def of(cls, analysis: Analysis) -> Self | None:
        """The threshold of a problem with one score."""
        table = analysis.evaluation.ranked.scores
        return None if table is None else cls(analysis, table, analysis.stability)

    def answer(self) -> Iterator[str]:
        """The threshold to ship, if the report is at one that was chosen."""
        at, choice = self.analysis.threshold, self.analysis.choice
        if not (at and choice and choice.is_feasible and at.source == "chosen"):
            return
        goal = choice.goal
        flagged = rule_in_words(at.value, lower_is_positive=self.table.lower_is_positive)
        rules = joined(str(requirement.condition) for requirement in goal.requirements)
        meets = f" that meets {rules}" if goal.requirements else ""
        if goal.guarantee:
            meets += f" on new data, with {stated_percent(goal.guarantee)} confidence"
        yield (
            f"Flag a case when its {score_name(self.analysis)} is {flagged}: "
            f"that is the {best_threshold(goal)}{meets}."
        )
        if choice.guarded:
            yield _price_of_guarantee(choice, choice.guarded.plain)

    def findings(self) -> Findings:
        """What was done to the scores."""
        at, choice = self.analysis.threshold, self.analysis.choice
        if at and choice and at.source == "data":
            yield Finding(
                "threshold_from_data",
                "The scores do not lie between 0 and 1, so the threshold was chosen from the data, "
                f"for the best {in_sentence(choice.goal.objective.title)}. That flatters the "
                f"results at it a little. To set it yourself, use {option('threshold')}.",
            )
        yield from strays_that_were_ranked(self.analysis)
        if self.table.is_binned:
            message = (
                f"There are too many distinct scores to keep, so they were cut to {DIGITS} "
                "significant digits. Counts are exact at any threshold of that many digits, and "
                f"ROC AUC is off by at most {self._binning_error:.2g}."
            )
            if at and not is_on_grid(at.value):
                message += f" The threshold {exact(at.value)} has more, so its counts are not."
            yield Finding("scores_binned", message)

    def evidence(self) -> Iterator[Block]:
        """The ties and the stability of a chosen threshold."""
        at, choice = self.analysis.threshold, self.analysis.choice
        if at is None or choice is None or not choice.is_feasible:
            return
        goal, sentences = choice.goal, []
        if at.source == "given":
            allowed = " that is allowed" if goal.requirements else ""
            yield Heading(f"The {best_threshold(goal)}{allowed}: {exact(choice.threshold)}")
            if not (isinstance(goal.objective, Cost) and goal.objective.is_given):
                value = goal.objective.formatted(choice.value)
                sentences.append(f"There, the {in_sentence(goal.objective.title)} is {value}.")
        else:
            yield Heading("Threshold")
        sentences.append(self._ties(choice))
        if self.stability:
            sentences += self._how_sure(choice, self.stability)
        yield Paragraph(" ".join(sentences))

    def methods(self) -> Iterator[str]:
        """Whether the counts are those of the predictions or of a threshold."""
        if self.analysis.threshold is None:
            made = "actions" if self.analysis.evaluation.predicts_by_cost else "predictions"
            yield f"The counts come from the {made}, and the areas from the scores."
        elif self.analysis.predictions.own_answers is not None:
            yield "The counts come from the scores. The predicted classes are set aside."
        if self.analysis.options.expected_saving:
            yield (
                "A case's expected saving is p × the cost of a miss − (1 − p) × the cost of a "
                "false alarm. The areas and the calibration are those of its probability p."
            )
        if self.analysis.optimism:
            yield _WIDENED + (" Those of slices are not." if self.analysis.cases.slicings else "")

    def to_dict(self) -> JsonObject:
        """How the scores were treated, and the key `decision`."""
        at, choice, table = self.analysis.threshold, self.analysis.choice, self.table
        binned = (
            {"digits": DIGITS, "roc_auc_error": self._binning_error} if table.is_binned else None
        )
        return present(
            lower_is_positive=table.lower_is_positive or None,
            binned=binned,
            predictions_set_aside=True
            if at and self.analysis.predictions.own_answers is not None
            else None,
            expected_saving=self.analysis.options.expected_saving or None,
            threshold=at.value if at else None,
            threshold_source=at.source if at else None,
            decision=self._decision_json(choice) if choice else None,
        )

    def flat(self) -> dict[str, float]:
        """The threshold that the report is at."""
        at = self.analysis.threshold
        return {"threshold": at.value} if at else {}

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """A row for each threshold."""
        return {"thresholds": self._every_threshold}

    def _every_threshold(self) -> FlatTable:
        table, at, cost = self.table, self.analysis.threshold, self.analysis.cost
        counts = table.counts.cumulative[table.first_index :]
        restated = counts_at_prevalence(counts, counts, self.analysis.evaluation.design.prevalence)
        thresholds, dtype = table.curve("threshold"), table.counts.scores.dtype
        if dtype in (np.float16, np.float32):  # as they would be typed: 0.7, not 0.699999988
            thresholds = np.array(as_typed_in(thresholds.astype(dtype)))
        columns = {"threshold": thresholds, **vars(counts)}
        columns |= {name: count_metric(name).values(restated) for name in _PER_THRESHOLD}
        if cost and at and at.points:
            columns["cost"] = cost.values(at.points[table.first_index :])
        return columns

    @property
    def _binning_error(self) -> float:
        """A pair within one bin counts as a tie, which is at most half a pair from the truth."""
        sides = self.table.counts.positives, self.table.counts.negatives
        positives, negatives = (side / (side.sum() or 1) for side in sides)
        return float(positives @ negatives) / 2

    def _decision_json(self, choice: Choice) -> JsonObject:
        decision, found = choice.to_dict(), self.stability
        if found is None:
            return decision
        if choice.goal.requirements:
            pairs = zip(choice.requirements_json(), found.failing, strict=True)
            decision["requirements"] = [
                each | {"fails_on_new_data": share} for each, share in pairs
            ]
        decision["stability"] = {
            "range": [found.low, found.high],
            "out_of_bag": found.out_of_bag,
            "resamples": found.resamples,
            "infeasible_resamples": found.infeasible,
        }
        return decision

    def _ties(self, choice: Choice) -> str:
        """The ends are rounded inwards, so that every threshold which is named does tie."""
        ties, lower = choice.ties.with_open_ends()[:_MOST_TIES], self.table.lower_is_positive
        ends = [end for tie in choice.ties.bounds[:_MOST_TIES] for end in tie]
        inwards = [ROUND_CEILING, ROUND_FLOOR] * len(ties)
        texts = told_apart(ends, beside=[choice.threshold], roundings=inwards)
        spans = []
        for (low, high), start, end in zip(ties, texts[::2], texts[1::2], strict=True):
            if lower:
                words = f"from {start} to below {end}", f"from {start} up", f"below {end}"
            else:
                words = f"above {start} and up to {end}", f"above {start}", f"up to {end}"
            spans.append(
                "at all" if low is high is None else words[2 if low is None else high is None]
            )
        if (more := len(choice.ties.bounds) - _MOST_TIES) > 0:
            spans.append(f"in {more:,} more ranges, listed in the JSON report,")
        return f"Any threshold {joined(spans, 'or')} does as well."

    def _how_sure(self, choice: Choice, found: Stability) -> Iterator[str]:
        objective, level = choice.goal.objective, stated_percent(self.analysis.settings.level)
        low, high = told_apart([found.low, found.high], beside=[choice.threshold])
        resamples = f"in {level} of {found.resamples:,} resamples"
        yield (
            f"On other data the choice would differ: it lay from {low} to {high} {resamples}. The "
            "guarantee is for the chosen threshold, not for all of those."
            if choice.guarded
            else f"Thresholds from {low} to {high} could do as well on other data: the best one "
            f"lay there {resamples}."
        )
        if isfinite(found.out_of_bag):
            subject = ("the " if isinstance(objective, Cost) else "") + in_sentence(objective.title)
            value = objective.formatted(found.out_of_bag)
            yield f"On the cases that a resample left out, {subject} came to {value}."
        if found.infeasible:
            yield f"In {found.infeasible:,} resamples no threshold could be chosen."


@record()
class ThresholdOfEachLabel(Section):
    """How each label's threshold came about. The table of labels lists them."""

    thresholds: LabelThresholds
    goal: Goal | None
    is_allowed_for: bool
    """Whether the intervals allow for the choice of the thresholds."""

    @classmethod
    def of(cls, analysis: Analysis) -> Self | None:
        """The thresholds of a multilabel problem."""
        found = analysis.label_thresholds
        return cls(found, analysis.goal, analysis.optimism is not None) if found else None

    @property
    def _requirements(self) -> str:
        conditions = [str(r.condition) for r in self.goal.requirements] if self.goal else []
        return joined(conditions) if conditions else ""

    def is_gate(self) -> bool:
        """Whether there are requirements."""
        return bool(self._requirements)

    def failures(self) -> Iterator[str]:
        """The labels whose given or default threshold does not meet the requirements."""
        if unmet := self.thresholds.unmet:
            yield (
                f"These labels' thresholds were not chosen, and do not meet {self._requirements}: "
                f"{listing(unmet, most=30)}."
            )

    def answer(self) -> Iterator[str]:
        """The labels that fail the report, if any do."""
        return self.failures()

    def findings(self) -> Findings:
        """Labels that kept the default, and thresholds that were fitted to these cases."""
        if self.thresholds.kept_default:
            yield Finding(
                "too_few_positives",
                f"With fewer than {FEWEST_POSITIVES} positives, these labels keep the default "
                f"threshold: {listing(self.thresholds.kept_default, most=30)}.",
            )
        for failure in self.failures():
            yield Finding("threshold_breaks_requirement", failure)
        goal, rules = self.goal, self._requirements
        chosen = sum(map(bool, self.thresholds.choices))
        if chosen:
            aim = "best Youden's J"
            if goal:
                aim = f"{'highest' if goal.sign > 0 else 'lowest'} {goal.objective.name}"
            if goal and isinstance(goal.objective, Cost) and not goal.objective.is_given:
                aim = "fewest errors"
            aim += f" with {rules}" if rules else ""
            whose = "Each label's threshold was"
            if chosen < len(self.thresholds.value):
                whose = f"For {chosen:,} of the labels, the threshold was"
            yield Finding(
                "threshold_from_data",
                f"{whose} chosen for its own {aim}, on these very cases, which flatters "
                "the results. "
                + (
                    "The intervals allow for that, except those of subset accuracy, Hamming loss "
                    "and per-sample averages."
                    if self.is_allowed_for
                    else "No interval allows for that."
                ),
            )

    def methods(self) -> Iterator[str]:
        """The threshold, if all labels have the same."""
        if len(set(self.thresholds.value)) == 1:
            yield f"Every label's threshold is {exact(self.thresholds.value[0])}."


def _price_of_guarantee(choice: Choice, plain: Choice) -> str:
    """What is given up beside the threshold that only just meets the requirements."""
    objective = choice.goal.objective
    if choice.value == plain.value:
        return "The guarantee costs nothing here."
    return (
        f"The guarantee has a price: the {in_sentence(objective.title)} is "
        f"{objective.formatted(choice.value)}, against {objective.formatted(plain.value)} at "
        f"{exact(plain.threshold)}, which is best without it."
    )
