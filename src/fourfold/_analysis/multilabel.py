"""Cases that each have any number of labels."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fourfold._analysis import binomial
from fourfold._analysis.estimate import Estimate, Settings, bounded
from fourfold._analysis.influence import Sample
from fourfold._analysis.resampling import Bootstrap, Units
from fourfold._columns.labels import Label
from fourfold._kernels import Array
from fourfold._kernels.sums import sum_by
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.measure import averaged, occurring, pooled
from fourfold._metrics.multiclass import ratio
from fourfold._metrics.outcomes import Outcomes, in_floats


@dataclass(frozen=True)
class Multilabel:
    """The labels that are there and those predicted, each as `row * len(labels) + label`."""

    labels: tuple[Label, ...]
    true: Array
    pred: Array
    sample: Sample

    @cached_property
    def by_label(self) -> Outcomes:
        """Each label's counts."""
        return self._summed(self.sample.mass.amounts)

    @cached_property
    def by_row(self) -> Outcomes:
        """Each row's counts, over its labels."""
        tp, fp, fn = (np.bincount(rows, minlength=self.sample.mass.size) for rows, _ in self._cells)
        return Outcomes(tp=tp, fp=fp, fn=fn, tn=len(self.labels) - tp - fp - fn)

    def subset_accuracy(self, settings: Settings) -> Estimate:
        """The share of cases whose labels are all right."""
        return self.sample.mean_estimate(self.by_row.fp + self.by_row.fn == 0, 1, settings)

    def hamming_loss(self, settings: Settings) -> Estimate:
        """The share of all labels of all cases that are wrong."""
        return self.sample.mean_estimate(
            (self.by_row.fp + self.by_row.fn) / len(self.labels), 1, settings
        )

    def per_sample(self, metric: CountMetric, settings: Settings) -> Estimate:
        """The mean over the cases. As with classes, one with no label at all is left out."""
        rows = np.flatnonzero(occurring(self.by_row))
        if not len(rows):
            return Estimate(math.nan, math.nan, math.nan, "delta")
        values = np.nan_to_num(metric.values(self.by_row[rows]), nan=metric.worst, posinf=np.inf)
        group = None if self.sample.group is None else self.sample.group[rows]
        sample = Sample(self.sample.mass.take(rows), group)
        high = metric.high if metric.is_ratio else math.inf
        found = sample.mean_estimate(values - metric.low, high - metric.low, settings)
        return bounded(
            sample.mean(values),
            np.add((found.low, found.high), metric.low),
            (metric.low, high),
            found.method,
        )

    def averages(self, wanted: list[tuple[CountMetric, str]], settings: Settings) -> list[Estimate]:
        """Averages over the labels, with intervals from resampling the rows or their groups."""
        values = [float(_average(metric, average, self.by_label)) for metric, average in wanted]
        if settings.method == "none":
            return [Estimate(value, value, value, "none") for value in values]
        mass, group, width = self.sample.mass, self.sample.group, len(self.labels)
        units = (
            Units.of_cells(mass, np.arange(mass.size))
            if group is None
            else Units.of_groups(group, settings.seed)
        )
        assert units.of_row is not None
        everyone = units.table(np.zeros(mass.size, np.intp), mass.amounts, 1)
        tables = [
            Units(units.sizes, units.of_row[rows]).table(labels, mass.amounts[rows], width)
            for rows, labels in self._cells
        ]

        def statistics(times: Array) -> dict[int, Array]:
            tp, fp, fn = (table(times) for table in tables)
            drawn = Outcomes(tp=tp, fp=fp, fn=fn, tn=np.maximum(everyone(times) - tp - fp - fn, 0))
            return {place: _average(*item, drawn) for place, item in enumerate(wanted)}

        bootstrap = Bootstrap(units, settings, width=width)
        draws = bootstrap.run(statistics)
        return [
            bootstrap.estimate(
                value, draws[place], (metric.low, metric.high), is_biased=average != "micro"
            )
            or bounded(
                value,
                binomial.proportion(value, self.sample.size, settings),
                (metric.low, metric.high),
                binomial.name(settings),
            )
            for place, (value, (metric, average)) in enumerate(zip(values, wanted, strict=True))
        ]

    def cases_behind(self, share: CountMetric) -> Array:
        """For each label, how many equal cases a proportion is a share of."""
        assert share.trials is not None
        mass = self.sample.mass
        squares = self._summed(np.square(mass.norms / mass.total))
        return ratio(
            np.square(in_floats(share.trials, self.by_label) / mass.total),
            in_floats(share.trials, squares),
        )

    @cached_property
    def _cells(self) -> list[tuple[Array, Array]]:
        """The rows and labels of the true positives, the false alarms and the misses."""
        hits = np.intersect1d(self.true, self.pred, assume_unique=True)
        errors = (np.setdiff1d(keys, hits, assume_unique=True) for keys in (self.pred, self.true))
        return [np.divmod(keys, len(self.labels)) for keys in (hits, *errors)]

    def _summed(self, amounts: Array) -> Outcomes:
        width = len(self.labels)
        tp, fp, fn = (sum_by(labels, amounts[rows], width) for rows, labels in self._cells)
        # What is left of a sum of fractions may be only rounding, so the rows are counted too.
        others = len(amounts) - sum(
            np.bincount(labels, minlength=width) for _, labels in self._cells
        )
        tn = np.where(others, np.maximum(amounts.sum() - tp - fp - fn, amounts.min()), 0)
        return Outcomes(tp=tp, fp=fp, fn=fn, tn=tn)


def _average(metric: CountMetric, average: str, by_label: Outcomes) -> Array:
    if average != "micro":
        return averaged(metric, metric.values(by_label), by_label, average)
    return metric.values(pooled(by_label.map(np.float64), np.ones(by_label.tp.shape, bool)))
