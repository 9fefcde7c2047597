"""Flag by what each flag is expected to save, and compare that with flagging by the probability."""

from dataclasses import replace
from typing import Self

from fourfold._data.dataset import Dataset
from fourfold._data.evaluation import Evaluation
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


def with_expected_saving(dataset: Dataset, goal: Goal | None) -> Dataset:
    """The dataset with each row's expected saving, for a threshold to be on."""
    name = option("expected_saving", True)
    if goal is None or goal.cost is None or not goal.cost.is_given:
        raise InputError(f"{name} needs costs. Give {option('cost_fp')} or {option('cost_fn')}.")
    if reason := dataset.why_not_probabilities:
        raise InputError(
            f"{name} needs probabilities, but {reason}. For logits, use {option('logits', True)}."
        )
    return dataset.with_saving(goal.cost.fp, goal.cost.fn)


@record()
class OtherRanking:
    """The same goal by the probability where a report flags by the saving, and the reverse."""

    choice: Choice
    pricing: Pricing

    @classmethod
    def of(cls, evaluation: Evaluation, goal: Goal) -> Self | None:
        """The best threshold the other way, if the two ways differ and there is one."""
        rows, cost = evaluation.dataset, goal.cost
        if cost is None or (rows.saving is None and not cost.by_row) or rows.why_not_probabilities:
            return None
        if rows.has_summed_costs:  # which no longer tell what each case would save
            return None
        if rows.saving is None:
            rows = rows.with_saving(cost.fp, cost.fn)
        else:
            rows = replace(rows, saving=None)
        assert rows.ranked.score_table is not None
        points = operating_points(rows.ranked, evaluation.prevalence)
        choice = choose(rows.ranked.score_table, goal, points)
        there = Evaluation(rows, choice.threshold, evaluation.prevalence)
        return cls(choice, Pricing(cost, there)) if choice.is_feasible else None

    def is_clearly_cheaper_than(self, own: Pricing, settings: Settings) -> bool:
        """Whether it saves a part worth having, and more than noise would on the same cases."""
        rows, saved = own.evaluation.dataset, own.value - self.pricing.value
        if not saved > _WORTH_SAYING * own.value:
            return False
        mean = saved / rows.weights.total
        each = (own.paid - self.pricing.paid) / rows.weights.amounts
        return Influence.of(each / mean - 1, rows, own.evaluation.prevalence).reach(settings) < 1
