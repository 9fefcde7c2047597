"""A cost matrix: what its actions cost, beside the model's own answers and the best single one."""

from collections.abc import Iterator
from functools import cached_property
from typing import Self

import numpy as np

from fourfold._columns.labels import Label
from fourfold._data.evaluation import Evaluation
from fourfold._decisions.actions import MatrixPricing
from fourfold._intervals.dispatch import estimate_share
from fourfold._intervals.estimate import Estimate, estimate_json, has_interval
from fourfold._metrics.exact import as_typed_decimal
from fourfold._metrics.scores import EVEN_ODDS
from fourfold._metrics.statistic import COST
from fourfold._report.analysis import Analysis
from fourfold._report.document import Section
from fourfold._report.estimates import flat_numbers, interval_text, interval_title
from fourfold._report.phrases import savings
from fourfold._report.sections.matrix import LARGEST_GRID
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import all_digits, amount, percent
from fourfold._support.records import record
from fourfold._support.wording import joined, option, quoted

_MOST_CELLS_LISTED = 6


@record()
class _PricedCell:
    """The cases of one true class that got one action, and what they cost."""

    true: Label
    action: Label
    count: float
    unit_cost: float

    @cached_property
    def cost(self) -> float:
        """The count times the cost of one case, without floating-point noise."""
        return float(as_typed_decimal(self.count) * as_typed_decimal(self.unit_cost))


@record()
class Actions(Section):
    """The section on the total cost under a cost matrix, and on the cells that it comes from."""

    analysis: Analysis
    pricing: MatrixPricing
    total: Estimate
    cost_of_own_answers: float
    """The cost of the model's own answers: its predicted classes, or else its highest scores."""

    @classmethod
    def from_analysis(cls, analysis: Analysis) -> Self | None:
        """Price the actions and the answers that they replace. None without a cost matrix."""
        pricing = analysis.pricing
        if not isinstance(pricing, MatrixPricing):
            return None
        pricing_of_answers = pricing
        if analysis.evaluation.cost_matrix is not None:
            threshold = None if analysis.predictions.has_own_answers else EVEN_ODDS
            pricing_of_answers = pricing.for_subset(Evaluation(analysis.predictions, threshold))
        total = analysis.estimates([COST])[COST]
        return cls(analysis, pricing, total, pricing_of_answers.value)

    @property
    def chooses_actions(self) -> bool:
        """Whether the matrix picks each case's action, and does not only price the predictions."""
        return self.analysis.evaluation.cost_matrix is not None

    def answer(self) -> Iterator[str]:
        """Sentences on which action to take, its total cost, and how many cases get no class."""
        action, constant_cost = self._best_constant_action
        alternatives = [(f"always {quoted(action)}", constant_cost)]
        total = self.total.value
        if not self.chooses_actions:
            yield f"The predictions cost {amount(total)}{savings(total, alternatives)}"
            return
        if self.analysis.options.rule is None:
            yield "Give each case the action with the lowest expected cost."
        alternatives.insert(0, (f"going by {self._name_of_own_answers}", self.cost_of_own_answers))
        yield f"The actions cost {amount(total)}{savings(total, alternatives)}"
        if self._has_other_actions:
            yield self._other_actions_sentence()

    def findings(self) -> Findings:
        """A finding if the scores could not choose the actions, as they are not probabilities."""
        predictions = self.analysis.predictions
        if predictions.has_scores and predictions.why_not_probabilities:
            yield Finding(
                "actions_not_chosen",
                "The cost matrix only prices the predictions, because "
                f"{predictions.why_not_probabilities}. For logits, use {option('logits', True)}.",
            )

    def evidence(self) -> Iterator[Block]:
        """Tables of the total costs, of each class's cases by action, and of the dearest cells."""
        yield Heading("Cost")
        yield self._totals_table()
        if self._has_other_actions:
            yield from self._class_by_action_blocks()
        costliest = [cell for cell in self._priced_cells if cell.cost > 0][:_MOST_CELLS_LISTED]
        if costliest:
            rows = [
                [
                    str(cell.true),
                    str(cell.action),
                    amount(cell.count),
                    amount(float(cell.unit_cost)),
                    amount(cell.cost),
                ]
                for cell in costliest
            ]
            yield Heading("What costs most")
            yield Table(["True", "Action", "Cases", "Each", "Cost"], rows, words=(0, 1))

    def methods(self) -> Iterator[str]:
        """Notes on whether the other metrics describe the actions, and on the cost's interval."""
        if self.analysis.evaluation.predicts_by_cost:
            yield "The matrix and its metrics are those of the actions."
        elif self.chooses_actions:
            yield (
                "Not every action is a class, so only the costs are those of the actions. The "
                f"other metrics, and checks on them, are of {self._name_of_own_answers}."
            )
        if has_interval(self.total):
            yield f"The interval of the cost: {self.total.method}."

    def to_dict(self) -> JsonObject:
        """The JSON key `cost`: the total, its alternatives, and the cost of each cell."""
        action, constant_cost = self._best_constant_action
        interval = estimate_json(self.total)
        total = interval.pop("value")
        cost: JsonObject = {
            "total": total,
            **interval,
            "predictions": self.cost_of_own_answers,
            "best_constant": constant_cost,
            "best_constant_action": action,
        }
        if self._has_other_actions:
            cost["other_actions"] = [
                {"action": name, "share": share} for name, share in self._shares_of_other_actions
            ]
        if self._selective_accuracy:
            cost["accuracy_of_the_rest"] = estimate_json(self._selective_accuracy)
        cost["cells"] = [
            {"true": cell.true, "action": cell.action, "count": cell.count, "cost": cell.cost}
            for cell in self._priced_cells
        ]
        return {"cost": cost}

    def flat(self) -> dict[str, float]:
        """The total cost and the ends of its interval, for an experiment tracker."""
        return flat_numbers({COST: self.total})

    @property
    def _has_other_actions(self) -> bool:
        """Whether a case can get an action that is not a class, such as "refer"."""
        return self.analysis.evaluation.has_other_actions

    @property
    def _best_constant_action(self) -> tuple[Label, float]:
        """The action that is cheapest if every case gets it, and its total cost."""
        place, cost = self.pricing.best_constant
        return self.pricing.matrix.actions[place], cost

    @property
    def _name_of_own_answers(self) -> str:
        """The words for how the model would answer without the cost matrix."""
        predictions = self.analysis.predictions
        if not predictions.has_own_answers:
            return f"a threshold of {all_digits(EVEN_ODDS)}"
        if predictions.answers_by_highest_score:
            return "the highest score"
        return "the predicted classes"

    @property
    def _shares_of_other_actions(self) -> list[tuple[Label, float]]:
        """Each action that is not a class, with the share of the cases that get it."""
        matrix = self.pricing.matrix
        by_action = self.pricing.amounts.sum(0)
        shares = by_action[len(matrix.classes) :] / by_action.sum()
        return list(zip(matrix.other_actions, shares.tolist(), strict=True))

    @cached_property
    def _selective_accuracy(self) -> Estimate | None:
        """The accuracy among the cases whose action is a class.

        It is None if every action of the matrix is a class, or if no case gets a class.
        """
        if not self._has_other_actions:
            return None
        actions = self.pricing.actions
        answered = np.flatnonzero(actions < len(self.pricing.matrix.classes))
        if not len(answered):
            return None
        cases = self.analysis.evaluation.answers.cases
        is_right = (actions == cases.true)[answered]
        return estimate_share(is_right, cases.design.take(answered), self.analysis.settings)

    @cached_property
    def _priced_cells(self) -> list[_PricedCell]:
        """Every pair of a true class and an action that has cases, the costliest first."""
        matrix = self.pricing.matrix
        amounts = self.pricing.amounts
        filled = np.nonzero(amounts)
        columns = [column.tolist() for column in (*filled, amounts[filled], matrix.costs[filled])]
        cells = [
            _PricedCell(matrix.classes[true], matrix.actions[action], count, unit_cost)
            for true, action, count, unit_cost in zip(*columns, strict=True)
        ]
        return sorted(cells, key=lambda cell: -cell.cost)

    def _other_actions_sentence(self) -> str:
        """A sentence on how many cases get no class, and on the accuracy among the others."""
        shares = [
            f"{percent(share)} to {quoted(action)}"
            for action, share in self._shares_of_other_actions
            if share
        ]
        if shares:
            sentence = f"Of the cases, they send {joined(shares)}"
            answered = "the rest"
        else:
            sentence = "They answer every case"
            answered = "them"
        if self._selective_accuracy:
            accuracy = percent(self._selective_accuracy.value)
            sentence += f", and are right in {accuracy} of {answered}"
        return f"{sentence}."

    def _totals_table(self) -> Table:
        """The total cost of the actions, of the model's own answers and of the best single one."""
        name = "the lowest expected cost" if self.chooses_actions else "the predictions"
        rows = [[name, amount(self.total.value), interval_text(COST, self.total)]]
        if self.chooses_actions:
            rows.append([self._name_of_own_answers, amount(self.cost_of_own_answers), ""])
        action, constant_cost = self._best_constant_action
        rows.append([f"always {quoted(action)}", amount(constant_cost), ""])
        return Table(["", "Total cost", interval_title(self.analysis.settings)], rows)

    def _class_by_action_blocks(self) -> Iterator[Block]:
        """A table of the cases by true class and action, and the accuracy of those answered."""
        matrix = self.pricing.matrix
        amounts = self.pricing.amounts
        yield Heading("Actions")
        if len(matrix.actions) <= LARGEST_GRID:
            lines = zip((*matrix.classes, "total"), (*amounts, amounts.sum(0)), strict=True)
            rows = [[str(name), *map(amount, counts.tolist())] for name, counts in lines]
            yield Table(["true \\ action", *map(str, matrix.actions)], rows)
        accuracy = self._selective_accuracy
        if accuracy:
            text = percent(accuracy.value)
            if has_interval(accuracy):
                text += f" ({percent(accuracy.low)} to {percent(accuracy.high)})"
            yield Paragraph(f"Where the action is a class, it is right in {text}.")
