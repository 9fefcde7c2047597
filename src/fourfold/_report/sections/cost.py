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
from fourfold._intervals.estimate import Estimate, has_interval
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.statistic import COST
from fourfold._report.analysis import Analysis
from fourfold._report.document import Section
from fourfold._report.estimates import interval_text, interval_title
from fourfold._report.phrases import rule_as_inequality, savings, score_name
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject, without_nones
from fourfold._support.number_format import all_digits, amount
from fourfold._support.records import record
from fourfold._support.wording import advice, option


@record(kw_only=True)
class Costs(Section):
    """The section on a binary problem's total cost, under each way of flagging cases."""

    analysis: Analysis
    cost: Cost
    total: float
    """The cost at the report's threshold or, without one, of the predicted classes."""
    flag_nothing: float
    flag_all: float
    predictions: float | None
    """The cost of the predicted classes, if a threshold has taken their place."""
    default_threshold: float | None
    at_default: float | None
    """The cost at the default threshold, if a threshold was chosen."""
    at_decision: float | None
    """The cost at the chosen threshold, if there is one."""
    other_ranking: OtherRanking | None
    """The best threshold by expected saving if the report goes by probability, and vice versa."""

    @classmethod
    def from_analysis(cls, analysis: Analysis) -> Self | None:
        """Price the report's errors and those of its alternatives. None without costs."""
        cost = analysis.cost
        if cost is None:
            return None
        evaluation = analysis.evaluation
        threshold = analysis.threshold
        point = operating_point(evaluation)
        default = None
        at_default = None
        at_decision = None
        other_ranking = None
        if threshold and threshold.points and threshold.choice:
            score = evaluation.binary_score
            default, _ = default_threshold(score.score_table)
            points_by_score = threshold.points
            if score.is_ranked_by_saving:
                points_by_score = operating_points(score, evaluation.design.prevalence)
            at_default = cost.value(points_by_score[score.score_table.index_of(default)])
            at_decision = cost.value(threshold.points[threshold.choice.index])
            if threshold.choice.is_feasible:
                other_ranking = OtherRanking.from_evaluation(evaluation, threshold.choice.goal)
        cost_of_predictions = None
        if threshold and evaluation.predictions.has_own_answers:
            as_predicted = Evaluation(evaluation.predictions)
            cost_of_predictions = cost.value(operating_point(as_predicted))
        return cls(
            analysis=analysis,
            cost=cost,
            total=cost.value(point),
            flag_nothing=cost.value(_constant_operating_point(point, flags_all=False)),
            flag_all=cost.value(_constant_operating_point(point, flags_all=True)),
            predictions=cost_of_predictions,
            default_threshold=default,
            at_default=at_default,
            at_decision=at_decision,
            other_ranking=other_ranking,
        )

    @property
    def by_probability(self) -> OtherRanking | None:
        """The best threshold on the probability, if the report flags by the expected saving."""
        return self.other_ranking if self.analysis.options.expected_saving else None

    def findings(self) -> Findings:
        """A finding if ranking the other way, by probability or by expected saving, is cheaper."""
        threshold = self.analysis.threshold
        pricing = self.analysis.pricing
        other = self.other_ranking
        is_chosen = threshold is not None and threshold.source == "chosen"
        if not is_chosen or other is None or not isinstance(pricing, Pricing):
            return
        if not other.is_clearly_cheaper_than(pricing, self.analysis.settings):
            return
        comparison = f"would cost {amount(other.pricing.value)} instead of {amount(self.total)}"
        if self.by_probability:
            yield Finding(
                "probability_is_cheaper",
                f"Flagging by the probability alone {comparison}. The expected saving is only as "
                f"good as the calibration, so leave out {option('expected_saving', True)}.",
            )
        else:
            yield Finding(
                "expected_saving_is_cheaper",
                f"Flagging by each case's expected saving, which weighs its probability by its own "
                f"cost, {comparison}. For that, {advice(expected_saving=True)}",
            )

    def answer(self) -> Iterator[str]:
        """A sentence on the total cost, and on what it saves over the nearest alternatives."""
        if not self.cost.is_given:
            return
        alternatives = []
        if other_threshold := self._threshold_to_compare_with():
            alternatives.append(other_threshold)
        if self.flag_all < self.flag_nothing:
            alternatives.append(("flagging everything", self.flag_all))
        else:
            alternatives.append(("flagging nothing", self.flag_nothing))
        if self.analysis.design.strata is not None and has_interval(self._estimate):
            ends = interval_text(COST, self._estimate)  # which dwarfs most savings
            yield f"Its errors cost about {amount(float(f'{self.total:.3g}'))} ({ends})."
        else:
            yield f"Its errors cost {amount(self.total)}{savings(self.total, alternatives)}"

    def evidence(self) -> Iterator[Block]:
        """The costs of the two errors, and a table of the total under each way of flagging."""
        if not self.cost.is_given:
            return
        false_alarm = self._unit_cost_text("fp")
        miss = self._unit_cost_text("fn")
        yield Heading("Cost")
        yield Paragraph(f"A false alarm costs {false_alarm} and a miss {miss}.")
        rows = [[name, amount(total)] for name, total in self._named_totals() if total is not None]
        yield Table(["", "Total cost"], rows)
        if has_interval(self._estimate):
            title = interval_title(self.analysis.settings)
            ends = interval_text(COST, self._estimate)
            yield Paragraph(f"The {title} of its total cost is {ends}.", quiet=True)

    def to_dict(self) -> JsonObject:
        """The JSON key `cost`: the costs of the two errors, the total and its alternatives."""
        cost = self.cost
        entry = without_nones(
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
        if has_interval(self._estimate):
            entry.update(
                low=self._estimate.low, high=self._estimate.high, method=self._estimate.method
            )
        return {"cost": entry}

    def flat(self) -> dict[str, float]:
        """The total cost, for an experiment tracker."""
        return {"cost": self.total}

    @property
    def _estimate(self) -> Estimate:
        """The total cost with its interval."""
        return self.analysis.estimates([COST])[COST]

    def _threshold_to_compare_with(self) -> tuple[str, float] | None:
        """The other threshold that the answer sets the total beside, in words, and its cost.

        It is the chosen one if the report uses another, else the best on the probability if the
        report flags by expected saving, else the default.
        """
        threshold = self.analysis.threshold
        choice = self.analysis.choice
        if threshold is None or choice is None:
            return None
        if threshold.value != choice.threshold and self.at_decision is not None:
            return f"at {all_digits(choice.threshold)}", self.at_decision
        if self.by_probability:
            return "by the probability alone", self.by_probability.pricing.value
        if self.default_threshold is None or self.at_default is None:
            return None
        scale = "a probability of " if self.analysis.options.expected_saving else ""
        return f"at {scale}{all_digits(self.default_threshold)}", self.at_default

    def _unit_cost_text(self, cell: str) -> str:
        """The cost of one error in `cell`, "fp" or "fn": a number, or the column that holds it."""
        if cell not in self.cost.by_row:
            return amount(getattr(self.cost, cell))
        names = self.analysis.predictions.provenance.columns.get(Role(f"cost_{cell}"))
        return f"its row's {names[0] if names else 'own cost'}"

    def _named_totals(self) -> Iterator[tuple[str, float | None]]:
        """Each way of flagging in words, with its total cost, or None if it does not apply."""
        threshold = self.analysis.threshold
        choice = self.analysis.choice
        name = score_name(self.analysis)
        rule = partial(
            rule_as_inequality, lower_is_positive=self.analysis.predictions.lower_is_positive
        )
        if threshold and threshold.source in ("given", "saved"):
            yield f"{name} {rule(threshold.value)} ({threshold.source})", self.total
        if choice and self.default_threshold is not None:
            remark = "chosen" if choice.goal.requirements else "cheapest"
            yield f"{name} {rule(choice.threshold)} ({remark})", self.at_decision
            if choice.guarded and isinstance(choice.goal.objective, Cost):
                unguaranteed = choice.guarded.plain
                yield f"{name} {rule(unguaranteed.threshold)} (not guaranteed)", unguaranteed.value
            if other := self.by_probability:
                flagged = rule(other.choice.threshold)
                yield f"score {flagged} (best by the probability)", other.pricing.value
            yield f"score {rule(self.default_threshold)} (default)", self.at_default
        yield "the predicted classes", self.predictions if threshold else self.total
        yield "flag nothing", self.flag_nothing
        yield "flag everything", self.flag_all


def _constant_operating_point(point: OperatingPoints, *, flags_all: bool) -> OperatingPoints:
    """The operating point of the same cases if all of them were flagged, or none."""
    counts = _constant_counts(point.raw, flags_all=flags_all)
    row_costs = None
    if point.row_costs is not None:
        row_costs = _constant_counts(point.row_costs, flags_all=flags_all)
    return OperatingPoints(counts, row_costs, point.prevalence)


def _constant_counts(counts: CountArrays, *, flags_all: bool) -> CountArrays:
    """The four counts of the same cases if all of them were flagged, or none."""
    positives = counts.tp + counts.fn
    negatives = counts.fp + counts.tn
    if flags_all:
        return CountArrays(tp=positives, fp=negatives, fn=0, tn=0)
    return CountArrays(tp=0, fp=0, fn=positives, tn=negatives)
