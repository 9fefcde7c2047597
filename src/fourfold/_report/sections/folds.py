"""The folds of a cross-validation: each one's value, their mean and their spread."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Self

import numpy as np

from fourfold._data.slicing import Folds
from fourfold._intervals.estimate import Estimates, Settings, estimate_json
from fourfold._intervals.folds import folds_of, mean_of_folds, spread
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

_FOLDS_SHOWN = 20


@record()
class FoldTable(Section):
    """One model's headline metrics, fold by fold."""

    analysis: Analysis
    means: Estimates

    @classmethod
    def of(cls, analysis: Analysis) -> Self | None:
        """Evaluate each fold by itself, at the report's threshold."""
        if analysis.design.folds is None:
            return None
        statistics = analysis.evaluation.predictions.headline_statistics
        statistics += [statistic.in_one_part for statistic in analysis.options.metric]
        statistics += [COST] if analysis.has_costs else []
        model, settings = analysis.model, Settings.of(analysis.options)
        return cls(analysis, {s: mean_of_folds(s, model, settings) for s in statistics})

    @property
    def folds(self) -> Folds:
        """The folds."""
        return folds_of(self.analysis.model)

    @property
    def leading(self) -> Statistic:
        """The one metric that the answer gives."""
        return next((s for s in self.means if s.metric.name == "roc_auc"), next(iter(self.means)))

    def answer(self) -> Iterator[str]:
        """How the leading metric varies."""
        statistic, values = self.leading, self._values(self.leading)
        if not np.isnan(values).all():
            mean, low, high = (
                statistic.formatted(float(f(values))) for f in (np.nanmean, np.nanmin, np.nanmax)
            )
            yield (
                f"Over {described(self.folds)}, its {in_sentence(statistic.title)} averages "
                f"{mean}, from {low} to {high}."
            )

    def findings(self) -> Findings:
        """Folds that are left out, and cases that count several times in the pooled figures."""
        yield from one_class_folds(self.analysis.model)
        if self.analysis.design.repeats_unknown_cases:
            yield Finding(
                "cases_repeat",
                f"Each case is in {self.folds.repeats:,} repetitions, so only the means under "
                f"Folds have intervals. For the others, name the cases with {option('id')}.",
            )

    def evidence(self) -> Iterator[Block]:
        """Each metric's mean and spread, and the leading one in each fold."""
        rows = [
            [
                s.title,
                s.formatted(mean.value),
                interval_text(s, mean),
                *summary(s, self._values(s)),
            ]
            for s, mean in self.means.items()
        ]
        yield Heading("Folds")
        yield Table(
            ["", "Mean", interval_title(Settings.of(self.analysis.options)), *SUMMARY], rows
        )
        yield from each_fold(
            self.folds, self.leading, {self.leading.title: self._values(self.leading)}
        )

    def methods(self) -> Iterator[str]:
        """What the folds' intervals are about."""
        yield f"{about_folds(self.analysis.model)} The other figures pool the folds' cases."

    def to_dict(self) -> JsonObject:
        """The key `folds`."""
        metrics = {
            s.name: estimate_json(mean) | folds_json(s, self.analysis.model)
            for s, mean in self.means.items()
        }
        return {"folds": {"keys": self.folds.keys, "metrics": metrics}}

    def flat(self) -> dict[str, float]:
        """Each metric's mean and standard deviation."""
        return {
            flat_key(s, ending): number
            for s, mean in self.means.items()
            for ending, number in (
                ("_fold_mean", mean.value),
                ("_fold_sd", spread(self._values(s))),
            )
        }

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """A row for each fold."""
        return {
            "folds": lambda: fold_columns(self.folds, {s.name: self._values(s) for s in self.means})
        }

    def _values(self, statistic: Statistic) -> Array:
        return self.analysis.model.in_each_fold(statistic)


SUMMARY = ("SD", "Lowest", "Highest")


def summary(statistic: Statistic, values: Array) -> list[str]:
    """How the folds' values spread, as cells under `SUMMARY`."""
    figures = spread(values), float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    return list(map(statistic.formatted, figures))


def each_fold(folds: Folds, statistic: Statistic, values: Mapping[str, Array]) -> Iterator[Block]:
    """A table with a row for each fold, if there are not too many, and what it leaves out."""
    if len(folds.keys) <= _FOLDS_SHOWN:
        rows = [
            [
                ", ".join(map(str, key.values())),
                *(statistic.formatted(v[at]) for v in values.values()),
            ]
            for at, key in enumerate(folds.keys)
        ]
        yield Table([", ".join(folds.keys[0]).capitalize(), *values], rows)
    else:
        yield Paragraph(f"The JSON report has all {len(folds.keys):,} folds' values.", quiet=True)
    if lacking := sum(
        any(math.isnan(v) for v in fold) for fold in zip(*values.values(), strict=True)
    ):
        yield Paragraph(
            f"{statistic.title} is undefined ({UNDEFINED}) in {plural(lacking, 'fold')}, which the "
            "mean leaves out.",
            quiet=True,
        )


def one_class_folds(model: Model) -> Findings:
    """The folds that most metrics leave out."""
    true = model.evaluation.cases.true
    if count := sum(np.ptp(true[rows]) == 0 for rows in folds_of(model).rows()):
        yield Finding(
            "undefined_in_average",
            f"With only one class in {plural(int(count), 'fold')}, the means of metrics that need "
            f"two leave that many out. To pool the cases instead, leave out {option('fold')}.",
        )


def described(folds: Folds) -> str:
    """How many folds there are, with their repetitions."""
    each, rest = divmod(len(folds.keys), folds.repeats)
    is_regular = folds.repeats > 1 and not rest
    return f"{folds.repeats:,} × {each:,} folds" if is_regular else plural(len(folds.keys), "fold")


def about_folds(model: Model) -> str:
    """What intervals and tests of folds mean."""
    text = (
        "Intervals and tests of folds are about the way of training, not about one fitted model. "
        "They allow for the training cases that folds share, as Nadeau and Bengio do."
    )
    fitted = " They do not allow for a threshold that was chosen on all the folds' cases."
    priced = " A cost is that of one fold." if model.pricing else ""
    return text + (fitted if model.refit else "") + priced


def folds_json(statistic: Statistic, model: Model) -> JsonObject:
    """A statistic over the folds, as the JSON report holds it."""
    values = model.in_each_fold(statistic)
    return {"mean": model.value(statistic), "sd": spread(values), "values": values.tolist()}


def fold_columns(folds: Folds, values: Mapping[str, Array]) -> FlatTable:
    """The folds' keys beside some of their values, as columns of a dataframe."""
    keys = {name: [key[name] for key in folds.keys] for name in folds.keys[0]}
    return {**keys, **{f"model_{n}" if n in keys else n: each for n, each in values.items()}}
