"""The folds of a cross-validation, or repeated runs: each one's value, their mean and spread."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Self

import numpy as np

from fourfold._data.cases import Cases
from fourfold._data.predictions import Predictions
from fourfold._data.replicates import Replicates
from fourfold._data.slicing import SliceKey
from fourfold._intervals.estimate import Estimates, Settings, estimate_json, has_interval
from fourfold._intervals.folds import means_of_folds
from fourfold._intervals.model import Model
from fourfold._intervals.replicates import spread
from fourfold._intervals.runs import means_of_runs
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
from fourfold._support.wording import in_sentence, joined, option, plural, quoted

SPREAD_HEADINGS = ("SD", "Lowest", "Highest")
_REPLICATES_SHOWN = 20


@record()
class ReplicateTable(Section):
    """One model's headline metrics, fold by fold or run by run."""

    analysis: Analysis
    replicates: Replicates
    means: Estimates

    @classmethod
    def from_analysis(cls, analysis: Analysis) -> Self | None:
        """Evaluate each fold or run by itself at the report's threshold, if there are any."""
        replicates = analysis.design.replicates
        if replicates is None:
            return None
        statistics = analysis.predictions.headline_statistics
        statistics += [statistic.without_worst_slice for statistic in analysis.options.metric]
        if analysis.has_costs:
            statistics.append(COST)
        settings = Settings.from_options(analysis.options)
        return cls(analysis, replicates, replicate_means(statistics, analysis, settings))

    @property
    def leading_statistic(self) -> Statistic:
        """The one metric that the answer gives: ROC AUC if there is one, or else the first."""
        areas = [statistic for statistic in self.means if statistic.metric.name == "roc_auc"]
        return next(iter(areas or self.means))

    @property
    def _key(self) -> str:
        """The name of the section's JSON key and of its dataframe: "folds" or "runs"."""
        return f"{self.replicates.noun}s"

    def answer(self) -> Iterator[str]:
        """How the leading metric varies over the folds or runs, and what one run costs."""
        statistic = self.leading_statistic
        values = self._values(statistic)
        if np.isnan(values).all():
            return
        mean = self.means[statistic]
        _, lowest, highest = spread_cells(statistic, values)
        yield (
            f"Over {self.replicates.in_words}, its {in_sentence(statistic.title)} averages "
            f"{statistic.formatted(mean.value)}, from {lowest} to {highest}."
        )
        if self.analysis.design.runs is None:
            return
        if has_interval(mean):
            yield f"New runs on new cases would average {interval_text(statistic, mean)}."
        if COST in self.means:
            cost = COST.formatted(self.means[COST].value)
            yield f"One run costs {cost} on average; every other total adds up all the runs."

    def findings(self) -> Findings:
        """Parts that are left out or lack cases, and cases that count several times if pooled."""
        design = self.analysis.design
        yield from one_class_replicates(self.analysis.cases)
        yield from counted_as_worst(self.analysis.model, self.means)
        yield from incomplete_runs(self.analysis.predictions)
        if design.folds and design.repeats_unknown_cases:
            yield Finding(
                "cases_repeat",
                f"Each case is in {design.folds.repeats:,} repetitions, so only the means under "
                f"Folds have intervals. For the others, name the cases with {option('id')}.",
            )

    def evidence(self) -> Iterator[Block]:
        """Each metric's mean and spread, and the leading metric in each fold or run."""
        rows = [
            [
                statistic.title,
                statistic.formatted(mean.value),
                interval_text(statistic, mean),
                *spread_cells(statistic, self._values(statistic)),
            ]
            for statistic, mean in self.means.items()
        ]
        interval = interval_title(Settings.from_options(self.analysis.options))
        leading = self.leading_statistic
        yield Heading(self._key.capitalize())
        yield Table(["", "Mean", interval, *SPREAD_HEADINGS], rows)
        columns = {leading.title: self._values(leading)}
        yield from table_of_replicates(self.replicates.noun, self.replicates.keys, leading, columns)

    def methods(self) -> Iterator[str]:
        """What the intervals of the means are about, and what the other figures are."""
        if self.analysis.design.runs is None:
            others = "The other figures pool the folds' cases."
        else:
            others = (
                "The metrics, also of slices and in checks, are means over the runs. Counts, "
                "costs, curves and the figures of each class pool the runs' rows: their intervals "
                "take each case once, and are about these runs only."
            )
        yield f"{about_replicates(self.analysis)} {others}"

    def to_dict(self) -> JsonObject:
        """The key `folds` or `runs`."""
        metrics = {
            statistic.name: estimate_json(mean) | replicates_json(statistic, self.analysis.model)
            for statistic, mean in self.means.items()
        }
        return {self._key: {"keys": self.replicates.keys, "metrics": metrics}}

    def flat(self) -> dict[str, float]:
        """Each metric's mean and standard deviation over the folds or runs."""
        noun = self.replicates.noun
        numbers = {}
        for statistic, mean in self.means.items():
            numbers[flat_key(statistic, f"_{noun}_mean")] = mean.value
            numbers[flat_key(statistic, f"_{noun}_sd")] = spread(self._values(statistic))
        return numbers

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """The dataframe `folds` or `runs`, with a row for each and a column for each metric."""
        return {self._key: self._columns}

    def _columns(self) -> FlatTable:
        """The columns of the section's dataframe."""
        values = {statistic.name: self._values(statistic) for statistic in self.means}
        return {**key_columns(self.replicates.keys), **values}

    def _values(self, statistic: Statistic) -> Array:
        """A statistic's value in each fold or run, with NaN for one that cannot give it."""
        return self.analysis.model.in_each_replicate(statistic)


def replicate_means(
    statistics: Sequence[Statistic], analysis: Analysis, settings: Settings
) -> Estimates:
    """Each statistic's mean over a model's folds or runs, with its interval."""
    if analysis.design.runs is None:
        return means_of_folds(statistics, analysis.model, settings)
    pooled = analysis.pooled_estimates(list(dict.fromkeys(statistics)))
    return means_of_runs(pooled, analysis.model, settings)


def spread_cells(statistic: Statistic, values: Array) -> list[str]:
    """The standard deviation, the lowest and the highest of some values, for a table."""
    figures = spread(values), float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    return [statistic.formatted(figure) for figure in figures]


def table_of_replicates(
    noun: str,
    keys: Sequence[SliceKey],
    statistic: Statistic,
    columns: Mapping[str, Array],
    is_present: Array | bool = True,
) -> Iterator[Block]:
    """A table with a row for each fold or run, unless too many, and a note on undefined values.

    `columns` has a statistic's value for each key, under the heading of each column. A cell is
    left blank where `is_present`, which is by row and column, says that there is no such run.
    """
    values = np.array(list(columns.values())).T
    if len(keys) <= _REPLICATES_SHOWN:
        texts = [list(map(statistic.formatted, row)) for row in values.tolist()]
        cells = np.where(is_present, texts, "").tolist()
        rows = [
            [", ".join(map(str, key.values())), *row] for key, row in zip(keys, cells, strict=True)
        ]
        yield Table([", ".join(keys[0]).capitalize(), *columns], rows)
    else:
        yield Paragraph(f"The JSON report has all {len(keys):,} {noun}s' values.", quiet=True)
    undefined_count = int((np.isnan(values) & is_present).any(axis=1).sum())
    if undefined_count:
        yield Paragraph(
            f"{statistic.title} is undefined ({UNDEFINED}) in {plural(undefined_count, noun)}, "
            "which the mean leaves out.",
            quiet=True,
        )


def one_class_replicates(cases: Cases) -> Findings:
    """A finding if any fold or run has only one true class, so that most means leave it out."""
    replicates = cases.design.replicates
    assert replicates is not None
    count = sum(np.ptp(cases.true[rows]) == 0 for rows in replicates.rows())
    if not count or (cases.design.runs and np.ptp(cases.true) == 0):
        return
    if cases.design.prevalence is None:
        consequence = "the means of metrics that need two leave that many out"
    else:
        consequence = "every mean leaves that many out, since adjusting to a prevalence needs two"
    yield Finding(
        "undefined_in_average",
        f"With only one class in {plural(int(count), replicates.noun)}, {consequence}. "
        f"To pool the cases instead, leave out {option(replicates.noun)}.",
    )


def counted_as_worst(model: Model, statistics: Iterable[Statistic], whose: str = "the") -> Findings:
    """A finding if a model's own answers leave some statistics undefined in some folds or runs."""
    counts = {statistic: model.replicates_at_worst(statistic) for statistic in statistics}
    titles = [in_sentence(statistic.title) for statistic, count in counts.items() if count]
    if titles:
        yield Finding(
            "undefined_in_average",
            f"In {max(counts.values()):,} of {whose} {model.replicates.in_words}, the answers "
            f"leave {joined(titles)} undefined, as when nothing is flagged. The mean takes the "
            "worst value there, such as a precision of 0, so that it never profits from that.",
        )


def incomplete_runs(predictions: Predictions, whose: str = "the") -> Findings:
    """A finding if some of a model's runs lack cases that its others have."""
    runs = predictions.cases.design.runs
    if runs is None:
        return
    case_count = len(runs.row_of_each_case)
    incomplete_count = int(np.count_nonzero(runs.sizes < case_count))
    if not incomplete_count:
        return
    verb = "lacks" if incomplete_count == 1 else "lack"
    smallest = runs.keys[int(runs.sizes.argmin())]["run"]
    if predictions.has_own_answers and not predictions.has_binary_score:
        remedy = (
            "To count those as wrong, give them rows with no prediction, and use "
            f"{option('missing', 'wrong')}."
        )
    else:
        remedy = f"Give the missing predictions, or keep the other runs with {option('where')}."
    yield Finding(
        "runs_incomplete",
        f"Of {whose} {runs.in_words}, {incomplete_count:,} {verb} some of the "
        f"{plural(case_count, 'case')}: run {quoted(smallest)} has {runs.sizes.min():,}. A run is "
        f"judged on those that it has, which flatters it if it skipped hard ones. {remedy}",
    )


def about_replicates(analysis: Analysis) -> str:
    """Sentences on what intervals and tests of folds or runs mean, and what they leave out."""
    noun = analysis.model.replicates.noun
    text = (
        f"Intervals and tests of {noun}s are about the way of training, not about one fitted model."
    )
    if analysis.design.runs is None:
        text += " They allow for the training cases that folds share, as Nadeau and Bengio do."
        if analysis.model.refit:
            text += " They do not allow for a threshold that was chosen on all the folds' cases."
    else:
        text += " They allow for how both runs and cases vary, as Obuchowski and Rockette do."
        if analysis.model.refit:
            text += " One threshold was chosen for all the runs together."
            if analysis.options.compares_models:
                text += " The tests take it as fixed."
    if analysis.model.pricing:
        text += f" A cost is that of one {noun}."
    return text


def replicates_json(statistic: Statistic, model: Model) -> JsonObject:
    """A statistic's mean, standard deviation and values over the folds or runs, as JSON."""
    values = model.in_each_replicate(statistic)
    return {"mean": model.value(statistic), "sd": spread(values), "values": values.tolist()}


def key_columns(keys: Sequence[SliceKey]) -> dict[str, list[object]]:
    """The columns of a dataframe that name each part: `run`, or `fold` after any `repeat`."""
    return {name: [key[name] for key in keys] for name in keys[0]}
