"""A cost matrix: what its actions cost, beside the model's own answers and the best single one."""

from collections.abc import Iterator
from functools import cached_property
from typing import Self

import numpy as np

from fourfold._columns.labels import Label
from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import ClassScores
from fourfold._decisions.actions import MatrixPricing
from fourfold._decisions.thresholds import EVEN_ODDS
from fourfold._intervals.dispatch import estimate_share
from fourfold._intervals.estimate import Estimate, estimate_json, has_interval
from fourfold._metrics.exact import as_typed
from fourfold._metrics.statistic import COST
from fourfold._report.analysis import Analysis
from fourfold._report.document import Section
from fourfold._report.estimates import flat_numbers, interval_text, interval_title
from fourfold._report.phrases import savings
from fourfold._report.sections.matrix import LARGEST_GRID
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject, present
from fourfold._support.number_format import amount, exact, percent
from fourfold._support.records import record
from fourfold._support.wording import joined, option, quoted

_MOST_LISTED = 6


@record()
class Actions(Section):
    """The total cost by a matrix, and where it comes from."""

    analysis: Analysis
    pricing: MatrixPricing
    total: Estimate
    predictions: float
    """The cost of the model's own answers: its predicted classes, or else its highest scores."""

    @classmethod
    def of(cls, analysis: Analysis) -> Self | None:
        """Price the actions, and the answers that they take the place of."""
        pricing, evaluation = analysis.pricing, analysis.evaluation
        if not isinstance(pricing, MatrixPricing):
            return None
        own = pricing
        if evaluation.cost_matrix is not None:
            predictions = evaluation.predictions
            threshold = EVEN_ODDS if predictions.own_answers is None else None
            own = pricing.of_part(Evaluation(predictions, threshold))
        return cls(analysis, pricing, analysis.estimates([COST])[COST], own.value)

    @property
    def acts(self) -> bool:
        """Whether each case gets the action of lowest expected cost."""
        return self.analysis.evaluation.cost_matrix is not None

    def answer(self) -> Iterator[str]:
        """What to do, what that costs, and how much of it is no answer."""
        action, constant = self.pricing.best_constant
        others = [(f"always {quoted(self.pricing.matrix.actions[action])}", constant)]
        total = amount(self.total.value)
        if not self.acts:
            yield f"The predictions cost {total}{savings(self.total.value, others)}"
            return
        if self.analysis.options.rule is None:
            yield "Give each case the action with the lowest expected cost."
        others.insert(0, (f"going by {self._own_answers}", self.predictions))
        yield f"The actions cost {total}{savings(self.total.value, others)}"
        if self.pricing.matrix.other_actions:
            shares = [
                f"{percent(share)} to {quoted(name)}" for name, share in self._shares if share
            ]
            sent = (
                f"Of the cases, they send {joined(shares)}" if shares else "They answer every case"
            )
            right = self._accuracy_of_the_rest
            among = "the rest" if shares else "them"
            yield sent + (
                f", and are right in {percent(right.value)} of {among}." if right else "."
            )

    def findings(self) -> Findings:
        """Scores that could have chosen the actions, had they been probabilities."""
        predictions = self.analysis.predictions
        if predictions.has_scores and (reason := predictions.why_not_probabilities):
            yield Finding(
                "actions_not_chosen",
                f"The cost matrix only prices the predictions, because {reason}. For logits, use "
                f"{option('logits', True)}.",
            )

    def evidence(self) -> Iterator[Block]:
        """The totals, the cases of each class by action, and the cells that cost most."""
        matrix, (action, constant) = self.pricing.matrix, self.pricing.best_constant
        name = "the lowest expected cost" if self.acts else "the predictions"
        rows = [[name, amount(self.total.value), interval_text(COST, self.total)]]
        rows += [[self._own_answers, amount(self.predictions), ""]] if self.acts else []
        rows.append([f"always {quoted(matrix.actions[action])}", amount(constant), ""])
        yield Heading("Cost")
        yield Table(["", "Total cost", interval_title(self.analysis.settings)], rows)
        if self.acts and matrix.other_actions:
            yield from self._grid()
        if paid := [cell for cell in self._cells if cell[3] > 0][:_MOST_LISTED]:
            yield Heading("What costs most")
            lines = [
                [
                    str(matrix.classes[true]),
                    str(matrix.actions[done]),
                    amount(cases),
                    amount(float(matrix.costs[true, done])),
                    amount(cost),
                ]
                for true, done, cases, cost in paid
            ]
            yield Table(["True", "Action", "Cases", "Each", "Cost"], lines, words=(0, 1))

    def methods(self) -> Iterator[str]:
        """What the other figures are of, and the method of the interval."""
        if self.analysis.evaluation.predicts_by_cost:
            yield "The matrix and its metrics are those of the actions."
        elif self.acts:
            yield (
                "Not every action is a class, so only the costs are those of the actions. The "
                f"other metrics, and checks on them, are of {self._own_answers}."
            )
        if has_interval(self.total):
            yield f"The interval of the cost: {self.total.method}."

    def to_dict(self) -> JsonObject:
        """The key `cost`."""
        matrix, (action, constant) = self.pricing.matrix, self.pricing.best_constant
        total, right = estimate_json(self.total), self._accuracy_of_the_rest
        has_others = self.acts and bool(matrix.other_actions)
        found: JsonObject = {"total": total.pop("value"), **total}
        found |= present(
            predictions=self.predictions,
            best_constant=constant,
            best_constant_action=matrix.actions[action],
            other_actions=[{"action": a, "share": s} for a, s in self._shares]
            if has_others
            else None,
            accuracy_of_the_rest=estimate_json(right) if has_others and right else None,
            cells=[
                {
                    "true": matrix.classes[true],
                    "action": matrix.actions[done],
                    "count": n,
                    "cost": cost,
                }
                for true, done, n, cost in self._cells
            ],
        )
        return {"cost": found}

    def flat(self) -> dict[str, float]:
        """The total cost with the ends of its interval."""
        return flat_numbers({COST: self.total})

    @property
    def _own_answers(self) -> str:
        predictions = self.analysis.predictions
        if predictions.own_answers is None:
            return f"a threshold of {exact(EVEN_ODDS)}"
        is_highest = isinstance(predictions, ClassScores) and predictions.answers_by_highest_score
        return "the highest score" if is_highest else "the predicted classes"

    @property
    def _shares(self) -> list[tuple[Label, float]]:
        """How often each action that is no class is taken."""
        matrix, taken = self.pricing.matrix, self.pricing.amounts.sum(0)
        shares = taken[len(matrix.classes) :] / taken.sum()
        return list(zip(matrix.other_actions, shares.tolist(), strict=True))

    @cached_property
    def _accuracy_of_the_rest(self) -> Estimate | None:
        cases, actions = self.analysis.evaluation.answers.cases, self.pricing.actions
        answered = np.flatnonzero(actions < len(self.pricing.matrix.classes))
        if not (len(answered) and self.acts and self.pricing.matrix.other_actions):
            return None
        is_right = (actions == cases.true)[answered]
        return estimate_share(is_right, cases.design.take(answered), self.analysis.settings)

    @cached_property
    def _cells(self) -> list[tuple[int, int, float, float]]:
        """Each filled cell's class, action, cases and cost, the costliest first."""
        amounts, costs = self.pricing.amounts, self.pricing.matrix.costs
        filled = np.nonzero(amounts)
        columns = (*filled, amounts[filled], costs[filled])
        cells = zip(*(column.tolist() for column in columns), strict=True)
        priced = [(t, a, n, float(as_typed(n) * as_typed(each))) for t, a, n, each in cells]
        return sorted(priced, key=lambda cell: -cell[3])

    def _grid(self) -> Iterator[Block]:
        matrix, amounts, right = (
            self.pricing.matrix,
            self.pricing.amounts,
            self._accuracy_of_the_rest,
        )
        yield Heading("Actions")
        if len(matrix.actions) <= LARGEST_GRID:
            lines = zip((*matrix.classes, "total"), (*amounts, amounts.sum(0)), strict=True)
            rows = [[str(name), *map(amount, line.tolist())] for name, line in lines]
            yield Table(["true \\ action", *map(str, matrix.actions)], rows)
        if right:
            ends = (
                f" ({percent(right.low)} to {percent(right.high)})" if has_interval(right) else ""
            )
            yield Paragraph(
                f"Where the action is a class, it is right in {percent(right.value)}{ends}."
            )
