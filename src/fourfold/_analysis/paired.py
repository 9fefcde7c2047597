"""Two models on the same cases: by how much the second differs, and whether that is noise."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any

import numpy as np

from fourfold._analysis.cases import Cases
from fourfold._analysis.coarse import Coarse, joint_units
from fourfold._analysis.delong import Placements, class_sizes, variance_of_mean
from fourfold._analysis.estimate import Estimate, Settings, bounded
from fourfold._analysis.resampling import Bootstrap, Units, is_biased
from fourfold._kernels import Array
from fourfold._metrics.entry import Metric, ScoreMetric
from fourfold._metrics.multiclass import Grid
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep


@dataclass(frozen=True)
class Model:
    """One model's rows, in the order that both share, and its tables."""

    cases: Cases
    matrix: ConfusionMatrix
    sweep: Sweep | None

    def take(self, rows: Array) -> "Model":
        """Its predictions for some of the rows."""
        cases = self.cases.take(rows)
        return Model(cases, cases.matrix(), None)


@dataclass(frozen=True)
class Difference:
    """A metric of both models, and b - a with its interval."""

    a: float
    b: float
    change: Estimate
    p_value: float

    def mirrored(self) -> "Difference":
        """The same with the models swapped."""
        c = self.change
        change = replace(c, value=0 - c.value, low=0 - c.high, high=0 - c.low)
        return Difference(self.b, self.a, change, self.p_value)


def of_classes(
    a: Model, b: Model, names: Sequence[str], settings: Settings
) -> dict[str, Difference]:
    """McNemar's exact test for accuracy where cases are alike, and a paired bootstrap otherwise."""
    if _is_reversed(a.cases.pred, b.cases.pred):
        return {name: found.mirrored() for name, found in of_classes(b, a, names, settings).items()}
    measures = {name: (a.matrix._measure(name), b.matrix._measure(name)) for name in names}
    units = _units(a.cases, settings, a.cases.true, a.cases.pred, b.cases.pred)
    classes = [
        (a.cases.classes.position[label], b.cases.classes.position[label])
        for label in _true_labels(a)
    ]
    # Half an imagined case of each class is fixed and half is broken. Without them, models that
    # agree on a few cases would seem to agree for certain.
    share = 1 / max(len(classes), 2)
    each = a.cases.mass.total / (units.groups or units.sizes.sum()) * share
    grids = [
        _with_doubt(model, units, [pair[side] for pair in classes], side, each)
        for side, model in enumerate((a, b))
    ]
    doubtful = replace(units, sizes=np.append(units.sizes, np.full(2 * len(classes), share)))

    def statistics(times: Array) -> dict[str, Array]:
        first, second = (grid_of(times) for grid_of in grids)
        with np.errstate(invalid="ignore"):  # two infinite ratios have no difference
            return {name: pair[1].of(second) - pair[0].of(first) for name, pair in measures.items()}

    bootstrap = Bootstrap(doubtful, settings, width=len(a.matrix._grid.true))
    draws = bootstrap.run(statistics)
    found = {}
    for name, (first, second) in measures.items():
        values = float(first.of(a.matrix._grid)), float(second.of(b.matrix._grid))
        if name == "accuracy" and _are_alike(a.cases):
            found[name] = _mcnemar(a.cases, b.cases, values, settings)
        else:
            biased = is_biased(first, len(a.matrix.labels))
            found[name] = _resampled(bootstrap, draws[name], values, first.metric, biased=biased)
    return found


def of_accuracy(a: Model, b: Model, settings: Settings) -> Difference:
    """For one test among many, whose p-value must reach lower than resamples can count."""
    if _are_alike(a.cases):
        values = a.matrix.metric("accuracy"), b.matrix.metric("accuracy")
        return _mcnemar(a.cases, b.cases, values, settings)
    found = of_classes(a, b, ["accuracy"], settings)["accuracy"]
    low, high = found.change.low, found.change.high
    return replace(found, p_value=_normal_p((low + high) / 2, (high - low) / 2 / settings.z))


def of_scores(
    a: Model, b: Model, metrics: Sequence[ScoreMetric], settings: Settings
) -> dict[str, Difference]:
    """DeLong's paired test for ROC AUC, and a paired bootstrap for the rest."""
    assert a.sweep is not None
    assert b.sweep is not None
    if _is_reversed(a.cases.score, b.cases.score):
        swapped = of_scores(b, a, metrics, settings)
        return {name: found.mirrored() for name, found in swapped.items()}
    has_delong = a.cases.group is None and all(a.sweep._tallies)
    resampled = [metric for metric in metrics if not (has_delong and metric.name == "roc_auc")]
    coarse = Coarse.of(a.sweep, detail=32), Coarse.of(b.sweep, detail=32)
    cells = coarse[0].cells_of(a.cases), coarse[1].cells_of(b.cases)
    units = _units(a.cases, settings, *cells)
    tables = [
        units.table(c, a.cases.mass.amounts, 2 * k.bins) for c, k in zip(cells, coarse, strict=True)
    ]

    def statistics(times: Array) -> dict[ScoreMetric, Array]:
        first, second = (k.steps(table(times)) for k, table in zip(coarse, tables, strict=True))
        return {metric: metric.compute(second) - metric.compute(first) for metric in resampled}

    bootstrap = Bootstrap(units, settings, width=coarse[0].bins)
    draws, undrawn = bootstrap.run(statistics), statistics(np.ones((len(units.sizes), 1)))
    found, cases = {}, min(class_sizes(a.sweep, a.cases))
    for metric in metrics:
        values = a.sweep.metric(metric.name), b.sweep.metric(metric.name)
        if metric not in resampled:
            difference = _delong(a, b, values, settings)
        else:
            moved = draws[metric] - undrawn[metric] + values[1] - values[0]
            difference = _resampled(bootstrap, moved, values, metric, biased=False)
        if (difference.change.method == "none" or cases < 2) and not math.isnan(sum(values)):
            difference = _without_spread(values, cases, settings)
        found[metric.name] = difference
    return found


def _are_alike(cases: Cases) -> bool:
    return not cases.mass.weighted and cases.group is None


def _is_reversed(first: Any, second: Any) -> bool:
    """Whether to swap two models, so that a seed gives the same resamples either way round."""
    row = np.argmax(first != second)
    return bool(first[row] > second[row])


def _units(cases: Cases, settings: Settings, *keys: Array) -> Units:
    if cases.group is not None:
        return Units.of_groups(cases.group, settings.seed)
    return joint_units(cases.mass, *keys)


def _true_labels(model: Model) -> list[int | str]:
    return [model.matrix.labels[row] for row in np.unique(model.matrix._grid.true)]


def _with_doubt(
    model: Model, units: Units, rows: list[int], side: int, each: float
) -> Callable[[Array], Grid]:
    """A model's resampled matrix, with the imagined cases: wrong first for a, and last for b."""
    grid, right = model.matrix._grid, np.array(rows)
    wrong = np.roll(right, 1) if len(right) > 1 else (right + 1) % max(grid.size, 2)
    true = np.concatenate([grid.true, right, right])
    pred = np.concatenate([grid.pred, *((right, wrong) if side else (wrong, right))])
    table = units.table(
        model.cases.cells_in(model.matrix), model.cases.mass.amounts, len(grid.true)
    )
    real = len(units.sizes)
    return lambda times: Grid(
        grid.size, true, pred, np.concatenate([table(times[:real]), each * times[real:]])
    )


def _resampled(
    bootstrap: Bootstrap, draws: Array, values: tuple[float, float], metric: Metric, biased: bool
) -> Difference:
    change, reach = values[1] - values[0], metric.high - metric.low
    estimate = bootstrap.estimate(change, draws, (-reach, reach), is_biased=biased)
    if estimate is None or math.isnan(change):
        return Difference(
            *values, bounded(change, (-reach, reach), (-reach, reach), "none"), math.nan
        )
    defined = draws[np.isfinite(draws)]
    if bootstrap.is_normal or bootstrap.units.groups or biased:
        low, high = bootstrap.ends(change, draws, is_biased=biased)
        p_value = _normal_p((low + high) / 2, (high - low) / 2 / bootstrap.settings.z)
    else:
        rarer = min(np.count_nonzero(defined <= 1e-12), np.count_nonzero(defined >= -1e-12))
        p_value = min(2 * (int(rarer) + 1) / (len(defined) + 1), 1)
    return Difference(*values, replace(estimate, method=f"paired-{estimate.method}"), p_value)


def _mcnemar(a: Cases, b: Cases, values: tuple[float, float], settings: Settings) -> Difference:
    """The exact test, with Bonett and Price's interval, which keeps a width when few disagree."""
    from scipy.special import betainc

    fixed, broken = (int(a.mass.counts[rows].sum()) for rows in changed_rows(a, b))
    fewer, more = sorted((fixed, broken))
    p_value = min(2 * float(betainc(more, fewer + 1, 0.5)), 1) if more else 1
    cases = a.mass.total_cases
    up, down = (fixed + 1) / (cases + 2), (broken + 1) / (cases + 2)
    reach = settings.z * math.sqrt((up + down - (up - down) ** 2) / (cases + 2))
    ends = up - down - reach, up - down + reach
    return Difference(*values, bounded((fixed - broken) / cases, ends, (-1, 1), "mcnemar"), p_value)


def changed_rows(a: Cases, b: Cases) -> tuple[Array, Array]:
    """Which rows b gets right and a wrong, and which the reverse."""
    was_right, is_right = a.true == a.pred, b.true == b.pred
    return is_right & ~was_right, was_right & ~is_right


def _delong(a: Model, b: Model, values: tuple[float, float], settings: Settings) -> Difference:
    is_positive, placed = a.cases.is_positive, []
    for model in (a, b):
        assert model.sweep is not None
        placements, places = Placements.of(model.sweep._steps), model.cases.steps_in(model.sweep)
        placed.append(
            np.where(is_positive, placements.of_positives[places], placements.of_negatives[places])
        )
    gains = np.round(placed[1] - placed[0], 14)
    error = math.sqrt(
        sum(variance_of_mean(gains[s], a.cases.mass.take(s)) for s in (is_positive, ~is_positive))
    )
    change = values[1] - values[0]
    ends = change - settings.z * error, change + settings.z * error
    return Difference(
        *values,
        bounded(change, ends, (-1, 1), "delong" if error else "none"),
        _normal_p(change, error),
    )


def _without_spread(values: tuple[float, float], cases: float, settings: Settings) -> Difference:
    """For areas whose difference never varies: a share of cases unlike any seen may undo it."""
    change, unseen = values[1] - values[0], settings.z**2 / (cases + settings.z**2)
    low, high = ((1 - unseen) * change + side * unseen for side in (-1, 1))
    p_value = _normal_p(change, (change - low if change > 0 else high - change) / settings.z)
    return Difference(*values, bounded(change, (low, high), (-1, 1), "wilson-bound"), p_value)


def _normal_p(change: float, error: float) -> float:
    if math.isnan(change):
        return change
    return 2 * NormalDist().cdf(-abs(change) / error) if error else float(change == 0)
