"""Several given thresholds side by side, as a paper's table of cut-offs."""

from collections.abc import Callable, Iterator
from typing import Self

from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import Kind
from fourfold._decisions.pricing import operating_point
from fourfold._intervals.dispatch import estimate
from fourfold._intervals.estimate import Estimate, Estimates, has_interval
from fourfold._metrics.count_arrays import CELLS, CountArrays
from fourfold._metrics.statistic import Statistic
from fourfold._report.analysis import Analysis
from fourfold._report.document import FlatTable, Section
from fourfold._report.estimates import (
    dashes_explained,
    estimate_columns,
    estimates_json,
    interval_title,
)
from fourfold._report.phrases import rule_in_signs, score_name
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.json_values import JsonObject, present
from fourfold._support.number_format import amount, decimal
from fourfold._support.records import record

_TITLES = {
    "recall": "Sensitivity",
    "specificity": "Specificity",
    "precision": "PPV",
    "npv": "NPV",
    "lr_positive": "LR+",
    "lr_negative": "LR-",
}


@record()
class Cutoff:
    """The counts and the metrics at one threshold."""

    threshold: float
    counts: CountArrays
    estimates: Estimates
    cost: float | None


@record()
class Cutoffs(Section):
    """Every threshold that was given, in that order."""

    analysis: Analysis
    cutoffs: list[Cutoff]

    @classmethod
    def of(cls, analysis: Analysis) -> Self | None:
        """Evaluate the score at each threshold, if a list of them was given."""
        thresholds, whole, cutoffs = analysis.options.threshold, analysis.evaluation, []
        if whole.scores is None or not isinstance(thresholds, tuple):
            return None
        asked = [
            s for s in (a.in_one_part for a in analysis.asked) if whole.kind_of(s) is Kind.COUNTS
        ]
        statistics = dict.fromkeys([*map(Statistic.named, _TITLES), *asked])
        for threshold in thresholds:
            there = Evaluation(whole.predictions, threshold)
            point, pricing = operating_point(there), analysis.pricing
            cost = pricing.of_part(there).value if pricing and analysis.has_costs else None
            cutoffs.append(
                Cutoff(threshold, point.raw, estimate(statistics, there, analysis.settings), cost)
            )
        return cls(analysis, cutoffs)

    def evidence(self) -> Iterator[Block]:
        """A column for each threshold."""
        ends = interval_title(self.analysis.settings)
        yield Heading(f"Cut-offs, with {ends}s" if ends else "Cut-offs")
        yield self._table(self.cutoffs)
        if dashes := dashes_explained(e for each in self.cutoffs for e in each.estimates.values()):
            yield Paragraph(dashes, quiet=True)

    def to_dict(self) -> JsonObject:
        """The key `cutoffs`."""
        entries = [
            present(
                threshold=each.threshold,
                counts=each.counts.to_dict(),
                cost=each.cost,
                metrics=estimates_json(each.estimates),
            )
            for each in self.cutoffs
        ]
        return {"cutoffs": entries}

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """A row for each of these thresholds, in place of one for every threshold."""
        return {"thresholds": self._columns}

    def _table(self, some: list[Cutoff]) -> Table:
        lower = self.analysis.predictions.lower_is_positive
        rows = [
            [
                f"{a.upper()} / {b.upper()}",
                *(" / ".join(amount(getattr(c.counts, x)) for x in (a, b)) for c in some),
            ]
            for a, b in (("tp", "fn"), ("fp", "tn"))
        ]
        for statistic in some[0].estimates:
            cells = (_with_interval(statistic, each.estimates[statistic]) for each in some)
            rows.append([_TITLES.get(statistic.name, statistic.title), *cells])
        if self.analysis.has_costs:
            rows.append(["Cost", *(amount(each.cost or 0) for each in some)])
        return Table(
            [
                score_name(self.analysis).capitalize(),
                *(rule_in_signs(each.threshold, lower_is_positive=lower) for each in some),
            ],
            rows,
        )

    def _columns(self) -> FlatTable:
        cutoffs = self.cutoffs
        columns = {"threshold": [each.threshold for each in cutoffs]}
        columns |= {cell: [getattr(each.counts, cell) for each in cutoffs] for cell in CELLS}
        for statistic in cutoffs[0].estimates:
            columns |= estimate_columns(statistic.name, [c.estimates[statistic] for c in cutoffs])
        return columns | (
            {"cost": [each.cost or 0 for each in cutoffs]} if self.analysis.has_costs else {}
        )


def _with_interval(statistic: Statistic, found: Estimate) -> str:
    def shown(number: float) -> str:
        is_factor = statistic.metric.is_ratio and statistic.metric.high > 1
        return decimal(number, 2) if is_factor else statistic.formatted(number)

    between = " to " if found.low < 0 else "–"
    ends = f" ({shown(found.low)}{between}{shown(found.high)})" if has_interval(found) else ""
    return shown(found.value) + ends
