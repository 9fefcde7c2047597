"""Several given thresholds side by side, as a paper's table of cut-offs."""

from collections.abc import Callable, Iterator
from typing import Self

from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import StatisticKind
from fourfold._decisions.pricing import operating_point
from fourfold._intervals.estimate import Estimate, Estimates, has_interval
from fourfold._intervals.runs import estimate_over_runs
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
from fourfold._report.phrases import rule_as_inequality, score_name
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.json_values import JsonObject, without_nones
from fourfold._support.number_format import amount, decimal
from fourfold._support.records import record

_CLINICAL_TITLES = {
    "recall": "Sensitivity",
    "specificity": "Specificity",
    "precision": "PPV",
    "npv": "NPV",
    "lr_positive": "LR+",
    "lr_negative": "LR-",
}
"""The metrics of every cut-off, under the names that a diagnostic study gives them."""


@record()
class Cutoff:
    """The counts and the metrics at one threshold."""

    threshold: float
    counts: CountArrays
    estimates: Estimates
    cost: float | None


@record()
class Cutoffs(Section):
    """The section that sets several given thresholds side by side, in the order given."""

    analysis: Analysis
    cutoffs: list[Cutoff]

    @classmethod
    def from_analysis(cls, analysis: Analysis) -> Self | None:
        """Evaluate the score at each threshold. None unless a list of thresholds was given."""
        thresholds = analysis.options.threshold
        if not analysis.predictions.has_binary_score or not isinstance(thresholds, tuple):
            return None
        statistics = _statistics_of_cutoffs(analysis)
        cutoffs = []
        for threshold in thresholds:
            evaluation = Evaluation(analysis.predictions, threshold)
            evaluation.check_is_complete("Several thresholds cannot be set side by side")
            counts = operating_point(evaluation).raw
            cost = None
            if analysis.pricing and analysis.has_costs:
                cost = analysis.pricing.for_subset(evaluation).value
            estimates = estimate_over_runs(statistics, evaluation, analysis.settings)
            cutoffs.append(Cutoff(threshold, counts, estimates, cost))
        return cls(analysis, cutoffs)

    def evidence(self) -> Iterator[Block]:
        """The table of cut-offs, with a note on any undefined values."""
        interval = interval_title(self.analysis.settings)
        yield Heading(f"Cut-offs, with {interval}s" if interval else "Cut-offs")
        yield self._table()
        footnote = dashes_explained(
            metric for cutoff in self.cutoffs for metric in cutoff.estimates.values()
        )
        if footnote:
            yield Paragraph(footnote, quiet=True)

    def to_dict(self) -> JsonObject:
        """The JSON key `cutoffs`: each threshold's counts, cost and metrics."""
        entries = [
            without_nones(
                threshold=cutoff.threshold,
                counts=cutoff.counts.to_dict(),
                cost=cutoff.cost,
                metrics=estimates_json(cutoff.estimates),
            )
            for cutoff in self.cutoffs
        ]
        return {"cutoffs": entries}

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """The dataframe `thresholds`, with only the given thresholds in place of all of them."""
        return {"thresholds": self._dataframe_columns}

    def _table(self) -> Table:
        """A table of the counts, the metrics and the cost, with a column for each threshold."""
        cutoffs = self.cutoffs
        lower_is_positive = self.analysis.predictions.lower_is_positive
        header = [score_name(self.analysis).capitalize()]
        row_of_positives = ["TP / FN"]
        row_of_negatives = ["FP / TN"]
        for cutoff in cutoffs:
            header.append(rule_as_inequality(cutoff.threshold, lower_is_positive=lower_is_positive))
            row_of_positives.append(_pair_of_counts(cutoff.counts, "tp", "fn"))
            row_of_negatives.append(_pair_of_counts(cutoff.counts, "fp", "tn"))
        rows = [row_of_positives, row_of_negatives]
        for statistic in cutoffs[0].estimates:
            title = _CLINICAL_TITLES.get(statistic.name, statistic.title)
            cells = [_estimate_text(statistic, cutoff.estimates[statistic]) for cutoff in cutoffs]
            rows.append([title, *cells])
        if self.analysis.has_costs:
            rows.append(["Cost", *(amount(cutoff.cost or 0) for cutoff in cutoffs)])
        return Table(header, rows)

    def _dataframe_columns(self) -> FlatTable:
        """The columns of a dataframe with each threshold's counts, metrics and cost."""
        cutoffs = self.cutoffs
        columns = {"threshold": [cutoff.threshold for cutoff in cutoffs]}
        for cell in CELLS:
            columns[cell] = [getattr(cutoff.counts, cell) for cutoff in cutoffs]
        for statistic in cutoffs[0].estimates:
            estimates = [cutoff.estimates[statistic] for cutoff in cutoffs]
            columns |= estimate_columns(statistic.name, estimates)
        if self.analysis.has_costs:
            columns["cost"] = [cutoff.cost or 0 for cutoff in cutoffs]
        return columns


def _statistics_of_cutoffs(analysis: Analysis) -> list[Statistic]:
    """The clinical metrics, and those that the user asked for which depend on the threshold."""
    statistics = [Statistic.named(name) for name in _CLINICAL_TITLES]
    for asked in analysis.requested_statistics:
        statistic = asked.without_worst_slice
        if analysis.evaluation.kind_of(statistic) is StatisticKind.COUNTS:
            statistics.append(statistic)
    return list(dict.fromkeys(statistics))


def _pair_of_counts(counts: CountArrays, *cells: str) -> str:
    """The counts in the named cells as one entry of a table, such as `40 / 10`."""
    return " / ".join(amount(getattr(counts, cell)) for cell in cells)


def _estimate_text(statistic: Statistic, result: Estimate) -> str:
    """An estimate as one cell of a table: its value, then its interval in brackets."""
    value = _number_text(statistic, result.value)
    if not has_interval(result):
        return value
    low = _number_text(statistic, result.low)
    high = _number_text(statistic, result.high)
    separator = " to " if result.low < 0 else "–"  # a dash would read as a minus sign
    return f"{value} ({low}{separator}{high})"


def _number_text(statistic: Statistic, number: float) -> str:
    """A statistic's value as text, with only two decimals for a ratio that can exceed 1."""
    if statistic.metric.is_ratio and statistic.metric.high > 1:
        return decimal(number, 2)
    return statistic.formatted(number)
