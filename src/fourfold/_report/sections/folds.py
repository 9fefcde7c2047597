"""The folds of a cross-validation: each one's value, their mean and their spread."""

from collections.abc import Callable, Iterator, Mapping
from typing import Self

import numpy as np

from fourfold._data.cases import Cases
from fourfold._data.replicates import Folds
from fourfold._intervals.estimate import Estimates, Settings, estimate_json
from fourfold._intervals.folds import mean_of_folds, spread
from fourfold._intervals.model import Model
from fourfold._kernels import Array
from fourfold._metrics.statistic import COST, Statistic
from fourfold._report.analysis import Analysis
from fourfold._report.document import FlatTable, Section
from fourfold._report.estimates import flat_key, interval_text, interval_title
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import UNDEFINED
from fourfold._support.records import record
from fourfold._support.wording import in_sentence, option, plural

SPREAD_HEADINGS = ("SD", "Lowest", "Highest")
_FOLDS_SHOWN = 20


@record()
class FoldTable(Section):
    """One model's headline metrics, fold by fold."""

    analysis: Analysis
    folds: Folds
    means: Estimates

    @classmethod
    def from_analysis(cls, analysis: Analysis) -> Self | None:
        """Evaluate each fold by itself at the report's threshold, if the cases have folds."""
        folds = analysis.design.folds
        if folds is None:
            return None
        statistics = analysis.predictions.headline_statistics
        statistics += [statistic.without_worst_slice for statistic in analysis.options.metric]
        if analysis.has_costs:
            statistics.append(COST)
        settings = Settings.from_options(analysis.options)
        means = {
            statistic: mean_of_folds(statistic, analysis.model, settings)
            for statistic in statistics
        }
        return cls(analysis, folds, means)

    @property
    def leading_statistic(self) -> Statistic:
        """The one metric that the answer gives: ROC AUC if there is one, or else the first."""
        areas = [statistic for statistic in self.means if statistic.metric.name == "roc_auc"]
        return next(iter(areas or self.means))

    def answer(self) -> Iterator[str]:
        """How the leading metric varies over the folds."""
        statistic = self.leading_statistic
        values = self._in_each_fold(statistic)
        if np.isnan(values).all():
            return
        mean = statistic.formatted(float(np.nanmean(values)))
        _, lowest, highest = spread_cells(statistic, values)
        yield (
            f"Over {folds_in_words(self.folds)}, its {in_sentence(statistic.title)} averages "
            f"{mean}, from {lowest} to {highest}."
        )

    def findings(self) -> Findings:
        """Folds that are left out, and cases that count several times in the pooled figures."""
        yield from one_class_folds(self.analysis.cases, self.folds)
        if self.analysis.design.repeats_unknown_cases:
            yield Finding(
                "cases_repeat",
                f"Each case is in {self.folds.repeats:,} repetitions, so only the means under "
                f"Folds have intervals. For the others, name the cases with {option('id')}.",
            )

    def evidence(self) -> Iterator[Block]:
        """Each metric's mean and spread, and the leading metric in each fold."""
        rows = [
            [
                statistic.title,
                statistic.formatted(mean.value),
                interval_text(statistic, mean),
                *spread_cells(statistic, self._in_each_fold(statistic)),
            ]
            for statistic, mean in self.means.items()
        ]
        interval = interval_title(Settings.from_options(self.analysis.options))
        leading = self.leading_statistic
        yield Heading("Folds")
        yield Table(["", "Mean", interval, *SPREAD_HEADINGS], rows)
        yield from table_of_folds(self.folds, leading, {leading.title: self._in_each_fold(leading)})

    def methods(self) -> Iterator[str]:
        """What the folds' intervals are about."""
        yield f"{about_folds(self.analysis)} The other figures pool the folds' cases."

    def to_dict(self) -> JsonObject:
        """The key `folds`."""
        metrics = {
            statistic.name: estimate_json(mean) | folds_json(statistic, self.analysis.model)
            for statistic, mean in self.means.items()
        }
        return {"folds": {"keys": self.folds.keys, "metrics": metrics}}

    def flat(self) -> dict[str, float]:
        """Each metric's mean and standard deviation over the folds."""
        numbers = {}
        for statistic, mean in self.means.items():
            numbers[flat_key(statistic, "_fold_mean")] = mean.value
            numbers[flat_key(statistic, "_fold_sd")] = spread(self._in_each_fold(statistic))
        return numbers

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """The dataframe `folds`, with a row for each fold and a column for each metric."""
        return {"folds": self._columns}

    def _columns(self) -> FlatTable:
        """The columns of the dataframe `folds`."""
        values = {statistic.name: self._in_each_fold(statistic) for statistic in self.means}
        return {**fold_key_columns(self.folds), **values}

    def _in_each_fold(self, statistic: Statistic) -> Array:
        """A statistic's value in each fold, with NaN for a fold that cannot give it."""
        return self.analysis.model.in_each_fold(statistic)


def spread_cells(statistic: Statistic, values: Array) -> list[str]:
    """The standard deviation, the lowest and the highest of the folds' values, for a table."""
    figures = spread(values), float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    return [statistic.formatted(figure) for figure in figures]


def table_of_folds(
    folds: Folds, statistic: Statistic, columns: Mapping[str, Array]
) -> Iterator[Block]:
    """A table with a row for each fold, unless they are too many, and a note on undefined values.

    `columns` has a statistic's value in each fold, under the heading of each column.
    """
    by_fold = np.array(list(columns.values())).T
    if len(folds.keys) <= _FOLDS_SHOWN:
        rows = [
            [", ".join(map(str, key.values())), *map(statistic.formatted, values)]
            for key, values in zip(folds.keys, by_fold.tolist(), strict=True)
        ]
        yield Table([", ".join(folds.keys[0]).capitalize(), *columns], rows)
    else:
        yield Paragraph(f"The JSON report has all {len(folds.keys):,} folds' values.", quiet=True)
    undefined_folds = int(np.isnan(by_fold).any(axis=1).sum())
    if undefined_folds:
        yield Paragraph(
            f"{statistic.title} is undefined ({UNDEFINED}) in {plural(undefined_folds, 'fold')}, "
            "which the mean leaves out.",
            quiet=True,
        )


def one_class_folds(cases: Cases, folds: Folds) -> Findings:
    """A finding if any fold has only one true class, so that most means leave it out."""
    count = sum(np.ptp(cases.true[rows]) == 0 for rows in folds.rows())
    if not count:
        return
    if cases.design.prevalence is None:
        consequence = "the means of metrics that need two leave that many out"
    else:
        consequence = "every mean leaves that many out, since adjusting to a prevalence needs two"
    yield Finding(
        "undefined_in_average",
        f"With only one class in {plural(int(count), 'fold')}, {consequence}. "
        f"To pool the cases instead, leave out {option('fold')}.",
    )


def folds_in_words(folds: Folds) -> str:
    """How many folds there are, as in "5 folds", times the number of any repetitions."""
    per_repetition, remainder = divmod(len(folds.keys), folds.repeats)
    if folds.repeats > 1 and not remainder:
        return f"{folds.repeats:,} × {per_repetition:,} folds"
    return plural(len(folds.keys), "fold")


def about_folds(analysis: Analysis) -> str:
    """Sentences on what intervals and tests of folds mean, and what they do not allow for."""
    text = (
        "Intervals and tests of folds are about the way of training, not about one fitted model. "
        "They allow for the training cases that folds share, as Nadeau and Bengio do."
    )
    if analysis.model.refit:
        text += " They do not allow for a threshold that was chosen on all the folds' cases."
    if analysis.model.pricing:
        text += " A cost is that of one fold."
    return text


def folds_json(statistic: Statistic, model: Model) -> JsonObject:
    """A statistic's mean, standard deviation and values over the folds, as JSON holds them."""
    values = model.in_each_fold(statistic)
    return {"mean": model.value(statistic), "sd": spread(values), "values": values.tolist()}


def fold_key_columns(folds: Folds) -> dict[str, list[object]]:
    """The columns of a dataframe that name each fold: `fold`, after any `repeat`."""
    return {name: [key[name] for key in folds.keys] for name in folds.keys[0]}
