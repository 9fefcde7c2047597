"""What the errors cost, beside what could be done without choosing a threshold."""

from collections.abc import Iterator
from functools import partial
from typing import Self

from fourfold._columns.roles import Role
from fourfold._data.evaluation import Evaluation
from fourfold._decisions.choice import operating_points
from fourfold._decisions.expected_saving import OtherRanking
from fourfold._decisions.pricing import Pricing, operating_point
from fourfold._decisions.quantities import Cost, OperatingPoints
from fourfold._decisions.thresholds import default_threshold
from fourfold._metrics.count_arrays import CountArrays
from fourfold._report.analysis import Analysis
from fourfold._report.document import Section
from fourfold._report.phrases import rule_in_signs, savings, score_name
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject, present
from fourfold._support.number_format import amount, exact
from fourfold._support.records import record
from fourfold._support.wording import advice, option


@record(kw_only=True)
class Costs(Section):
    """The total cost of each way of flagging."""

    analysis: Analysis
    cost: Cost
    total: float
    flag_nothing: float
    flag_all: float
    predictions: float | None
    """That of the predicted classes, when a threshold has taken their place."""
    default_threshold: float | None
    at_default: float | None
    at_decision: float | None
    other: OtherRanking | None

    @classmethod
    def of(cls, analysis: Analysis) -> Self | None:
        """Price the report's own counts and their alternatives."""
        cost, evaluation, at = analysis.cost, analysis.evaluation, analysis.threshold
        if cost is None:
            return None
        here, default, at_default, at_decision = operating_point(evaluation), None, None, None
        other = None
        if at and at.points and at.choice and evaluation.scores:
            default, points = default_threshold(evaluation.scores)[0], at.points
            if evaluation.predictions.is_ranked_by_saving:
                points = operating_points(evaluation.binary_score, evaluation.design.prevalence)
            at_default = cost.value(points[evaluation.scores.index_of(default)])
            at_decision = cost.value(at.points[at.choice.index])
            other = OtherRanking.of(evaluation, at.choice.goal) if at.choice.is_feasible else None
        predictions = None
        if at and evaluation.predictions.own_answers is not None:
            as_predicted = Evaluation(evaluation.predictions)
            predictions = cost.value(operating_point(as_predicted))
        return cls(
            analysis=analysis,
            cost=cost,
            total=cost.value(here),
            flag_nothing=cost.value(_one_answer(here, flags_all=False)),
            flag_all=cost.value(_one_answer(here, flags_all=True)),
            predictions=predictions,
            default_threshold=default,
            at_default=at_default,
            at_decision=at_decision,
            other=other,
        )

    @property
    def by_probability(self) -> OtherRanking | None:
        """The best threshold on the probability, where the report flags by the expected saving."""
        return self.other if self.analysis.options.expected_saving else None

    def findings(self) -> Findings:
        """That the other way of ranking the cases would cost less."""
        at, own, other = self.analysis.threshold, self.analysis.pricing, self.other
        if not (at and at.source == "chosen" and other and isinstance(own, Pricing)):
            return
        if not other.is_clearly_cheaper_than(own, self.analysis.settings):
            return
        costs = f"would cost {amount(other.pricing.value)} instead of {amount(self.total)}"
        if self.by_probability:
            yield Finding(
                "probability_is_cheaper",
                f"Flagging by the probability alone {costs}. The expected saving is only as good "
                f"as the calibration, so leave out {option('expected_saving', True)}.",
            )
        else:
            yield Finding(
                "expected_saving_is_cheaper",
                f"Flagging by each case's expected saving, which weighs its probability by its own "
                f"cost, {costs}. For that, {advice(expected_saving=True)}",
            )

    def answer(self) -> Iterator[str]:
        """The cost, and what that saves."""
        if not self.cost.is_given:
            return
        at, choice, others = self.analysis.threshold, self.analysis.choice, []
        if at and choice and at.value != choice.threshold and self.at_decision is not None:
            others.append((f"at {exact(choice.threshold)}", self.at_decision))
        elif self.by_probability:
            others.append(("by the probability alone", self.by_probability.pricing.value))
        elif self.default_threshold is not None and self.at_default is not None:
            of = "a probability of " if self.analysis.options.expected_saving else ""
            others.append((f"at {of}{exact(self.default_threshold)}", self.at_default))
        constant = ("flagging nothing", self.flag_nothing), ("flagging everything", self.flag_all)
        others.append(min(constant, key=lambda pair: pair[1]))
        yield f"Its errors cost {amount(self.total)}{savings(self.total, others)}"

    def evidence(self) -> Iterator[Block]:
        """The prices, and the total of each way of flagging."""
        if not self.cost.is_given:
            return
        yield Heading("Cost")
        yield Paragraph(f"A false alarm costs {self._price('fp')} and a miss {self._price('fn')}.")
        rows = [[how, amount(price)] for how, price in self._totals() if price is not None]
        yield Table(["", "Total cost"], rows)

    def to_dict(self) -> JsonObject:
        """The key `cost`."""
        cost = self.cost
        found = present(
            per_fp="by row" if "fp" in cost.by_row else cost.fp,
            per_fn="by row" if "fn" in cost.by_row else cost.fn,
            default_threshold=self.default_threshold,
            total=self.total,
            flag_nothing=self.flag_nothing,
            flag_all=self.flag_all,
            predictions=self.predictions,
            at_default=self.at_default,
            at_decision=self.at_decision,
            by_probability=self.by_probability.pricing.value if self.by_probability else None,
        )
        return {"cost": found}

    def flat(self) -> dict[str, float]:
        """The total cost."""
        return {"cost": self.total}

    def _price(self, cell: str) -> str:
        if cell not in self.cost.by_row:
            return amount(getattr(self.cost, cell))
        names = self.analysis.predictions.provenance.columns.get(Role(f"cost_{cell}"))
        return f"its row's {names[0] if names else 'own cost'}"

    def _totals(self) -> Iterator[tuple[str, float | None]]:
        at, choice = self.analysis.threshold, self.analysis.choice
        name = score_name(self.analysis)
        rule = partial(rule_in_signs, lower_is_positive=self.analysis.predictions.lower_is_positive)
        if at and at.source in ("given", "saved"):
            yield f"{name} {rule(at.value)} ({at.source})", self.total
        if choice and self.default_threshold is not None:
            how = "chosen" if choice.goal.requirements else "cheapest"
            yield f"{name} {rule(choice.threshold)} ({how})", self.at_decision
            if choice.guarded and isinstance(choice.goal.objective, Cost):
                plain = choice.guarded.plain
                yield f"{name} {rule(plain.threshold)} (not guaranteed)", plain.value
            if other := self.by_probability:
                flagged = rule(other.choice.threshold)
                yield f"score {flagged} (best by the probability)", other.pricing.value
            yield f"score {rule(self.default_threshold)} (default)", self.at_default
        yield "the predicted classes", self.predictions if at else self.total
        yield "flag nothing", self.flag_nothing
        yield "flag everything", self.flag_all


def _one_answer(point: OperatingPoints, *, flags_all: bool) -> OperatingPoints:
    """The same cases if all of them were flagged, or none."""

    def moved(c: CountArrays) -> CountArrays:
        positives, negatives = c.tp + c.fn, c.fp + c.tn
        if flags_all:
            return CountArrays(tp=positives, fp=negatives, fn=0, tn=0)
        return CountArrays(tp=0, fp=0, fn=positives, tn=negatives)

    row_costs = point.row_costs and moved(point.row_costs)
    return OperatingPoints(moved(point.raw), row_costs, point.prevalence)
