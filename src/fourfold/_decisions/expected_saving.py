"""Flag by what each flag is expected to save, and compare that with flagging by the probability.

Where costs differ from case to case, the two rank the cases differently (Elkan 2001, "The
foundations of cost-sensitive learning", IJCAI).
"""

from typing import Self

from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import BinaryScore
from fourfold._decisions.choice import Choice, choose, operating_points
from fourfold._decisions.objectives import Goal
from fourfold._decisions.pricing import Pricing
from fourfold._intervals.estimate import Settings
from fourfold._intervals.influence import Influence
from fourfold._support.records import record
from fourfold._support.wording import option
from fourfold.errors import InputError

_MIN_RELATIVE_SAVING = 0.02
"""The least share of the cost that another way of flagging must save, to be worth reporting."""


def with_expected_saving(score: BinaryScore, goal: Goal | None) -> BinaryScore:
    """The predictions ranked by each row's expected saving. It needs costs and probabilities."""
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
    """The best threshold and its cost under the ranking that a report does not use.

    That is by probability if the report flags by expected saving, and the reverse.
    """

    choice: Choice
    pricing: Pricing

    @classmethod
    def from_evaluation(cls, evaluation: Evaluation, goal: Goal) -> Self | None:
        """Choose under the other ranking. None if that is no different, or is infeasible."""
        score = evaluation.predictions
        cost = goal.cost
        if cost is None or not isinstance(score, BinaryScore) or score.why_not_probabilities:
            return None
        if score.cases.costs.are_summed:  # sums do not tell what each case would save
            return None
        if score.is_ranked_by_saving:
            score = score.without_saving()
        elif cost.by_row:
            score = score.with_saving(cost.fp, cost.fn)
        else:
            return None
        points = operating_points(score.with_ranking_score, evaluation.design.prevalence)
        choice = choose(score.with_ranking_score.score_table, goal, points)
        if not choice.is_feasible:
            return None
        return cls(choice, Pricing(cost, Evaluation(score, choice.threshold)))

    def is_clearly_cheaper_than(self, reported: Pricing, settings: Settings) -> bool:
        """Whether this ranking saves a useful share of the reported cost, beyond paired noise."""
        cases = reported.evaluation.cases
        weights = cases.design.weights
        total_saving = reported.value - self.pricing.value
        if not total_saving > _MIN_RELATIVE_SAVING * reported.value:
            return False
        mean_saving = total_saving / weights.total
        case_savings = (reported.paid - self.pricing.paid) / weights.amounts
        relative_deviations = case_savings / mean_saving - 1
        return Influence.from_cases(relative_deviations, cases).half_width(settings) < 1
