"""Flag by what each flag is expected to save, and compare that with flagging by the probability."""

from typing import Self

from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import BinaryScore
from fourfold._decisions.choice import Choice, choose, operating_points
from fourfold._decisions.objectives import Goal
from fourfold._decisions.pricing import Pricing
from fourfold._intervals.delta import Influence
from fourfold._intervals.estimate import Settings
from fourfold._support.records import record
from fourfold._support.wording import option
from fourfold.errors import InputError

_WORTH_SAYING = 0.02
"""The least share of the cost that another way of flagging must save."""


def with_expected_saving(score: BinaryScore, goal: Goal | None) -> BinaryScore:
    """The score with each row's expected saving, for a threshold to be on."""
    name = option("expected_saving", True)
    if goal is None or goal.cost is None or not goal.cost.is_given:
        raise InputError(f"{name} needs costs. Give {option('cost_fp')} or {option('cost_fn')}.")
    if reason := score.why_not_probabilities:
        raise InputError(
            f"{name} needs probabilities, but {reason}. For logits, use {option('logits', True)}."
        )
    return score.with_saving(goal.cost.fp, goal.cost.fn)


@record()
class OtherRanking:
    """The same goal by the probability where a report flags by the saving, and the reverse."""

    choice: Choice
    pricing: Pricing

    @classmethod
    def of(cls, evaluation: Evaluation, goal: Goal) -> Self | None:
        """The best threshold the other way, if the two ways differ and there is one."""
        score, cost = evaluation.predictions, goal.cost
        if cost is None or not isinstance(score, BinaryScore) or score.why_not_probabilities:
            return None
        if score.cases.costs.are_summed:  # which no longer tell what each case would save
            return None
        if score.is_ranked_by_saving:
            score = score.without_saving()
        elif cost.by_row:
            score = score.with_saving(cost.fp, cost.fn)
        else:
            return None
        points = operating_points(score.ranked, evaluation.design.prevalence)
        choice = choose(score.ranked.score_table, goal, points)
        there = Evaluation(score, choice.threshold)
        return cls(choice, Pricing(cost, there)) if choice.is_feasible else None

    def is_clearly_cheaper_than(self, own: Pricing, settings: Settings) -> bool:
        """Whether it saves a part worth having, and more than noise would on the same cases."""
        cases, saved = own.evaluation.cases, own.value - self.pricing.value
        if not saved > _WORTH_SAYING * own.value:
            return False
        mean = saved / cases.design.weights.total
        each = (own.paid - self.pricing.paid) / cases.design.weights.amounts
        return Influence.of(each / mean - 1, cases).reach(settings) < 1
