"""How sure the choice of a threshold is: choose again in each resample, and see what happens."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fourfold._analysis.cases import Cases
from fourfold._analysis.coarse import Coarse, joint_units
from fourfold._analysis.estimate import Settings
from fourfold._analysis.quantities import Ledger, noise_near
from fourfold._analysis.resampling import Bootstrap, Units
from fourfold._analysis.thresholds import Decision
from fourfold._analysis.ties import as_typed_in
from fourfold._kernels import Array
from fourfold._tables.sweep import Sweep

_RESAMPLES = 400


@dataclass(frozen=True)
class Stability:
    """What resampling says about a decision."""

    low: float
    high: float
    """The best threshold lay between these in 95% of the resamples."""
    out_of_bag: float
    """The objective's mean on the cases that a resample did not choose on."""
    failing: list[float]
    """For each requirement, how often the threshold chosen on one resample breaks it on another."""
    resamples: int
    infeasible: int
    """The resamples in which no threshold could be chosen."""


def stability(
    sweep: Sweep, decision: Decision, settings: Settings, cases: Cases | None
) -> Stability:
    """Resample the cases or their groups. `cases` are needed for groups or row costs only."""
    goal, chosen = decision._goal, decision._state
    coarse = Coarse.of(sweep, around=chosen)
    units, ledger_of = _sampled(coarse, settings, cases)
    at_chosen = int(coarse.states.searchsorted(chosen))
    # A case is left out of a resample with this chance, for each draw from its unit.
    spared = np.maximum(1 - 1 / units.sizes, 0)[:, None]
    total = sum(vars(ledger_of(np.ones((len(units.sizes), 1))).raw[0]).values())

    def statistics(times: Array) -> dict[str, Array]:
        drawn, each = ledger_of(times), np.arange(times.shape[1])
        met = [
            r.condition.is_met(r.quantity.values(drawn), noise_near(r.quantity, r.condition.bound))
            for r in goal.requirements
        ]
        merit = goal.sign * goal.objective.values(drawn)
        allowed = np.logical_and.reduce([~np.isnan(merit), *met])
        allowed[: sweep._first_state] = False
        best, found = _middle_best(np.where(allowed, merit, -np.inf)), allowed.any(0)

        left_out = ledger_of(spared ** np.rint(times * units.sizes[:, None]))[best, each]
        value = goal.objective.values(_scaled(left_out, total))
        # Another resample stands for new data. Its own would flatter the threshold chosen on it.
        tried, other = np.where(found, best, at_chosen), np.roll(each, 1)
        broken = np.array([~is_met[tried, other] for is_met in met]).reshape(len(met), len(each))
        return {"best": best, "found": found, "value": value, "broken": broken}

    settings = Settings(seed=settings.seed, resamples=settings.resamples or _RESAMPLES)
    draws = Bootstrap(units, settings, width=2 * coarse.bins).run(statistics)
    found = draws["found"]
    values = draws["value"][found & np.isfinite(draws["value"])]
    states = coarse.states[draws["best"][found]] if found.any() else np.array([chosen])
    ends = np.quantile(states, [settings.tail, 1 - settings.tail], method="nearest")
    thresholds = as_typed_in(sweep._steps.scores.take(ends - 1, mode="clip"))
    return Stability(
        low=min(*thresholds, decision.threshold),
        high=max(*thresholds, decision.threshold),
        out_of_bag=float(values.mean()) if len(values) else np.nan,
        failing=draws["broken"].mean(axis=1).tolist(),
        resamples=len(found),
        infeasible=int(np.count_nonzero(~found)),
    )


def _sampled(
    coarse: Coarse, settings: Settings, cases: Cases | None
) -> tuple[Units, Callable[[Array], Ledger]]:
    costs = None
    if cases is None or (cases.group is None and cases.cost is None):
        units, amounts = coarse.sampled()
    else:
        cells = coarse.cells_of(cases)
        if cases.group is not None:
            units = Units.of_groups(cases.group, settings.seed)
        else:
            assert cases.cost is not None
            # Rows pool only with those of a like cost, so that a few dear ones still make it vary.
            units = joint_units(cases.mass, cells, np.frexp(cases.cost / cases.mass.amounts)[1])
        amounts = units.table(cells, cases.mass.amounts, 2 * coarse.bins)
        costs = None if cases.cost is None else units.table(cells, cases.cost, 2 * coarse.bins)

    def ledger_of(times: Array) -> Ledger:
        row_costs = None if costs is None else coarse.steps(costs(times)).outcomes
        return Ledger(coarse.steps(amounts(times)).outcomes, row_costs, settings.prevalence)

    return units, ledger_of


def _middle_best(merit: Array) -> Array:
    """In each column, the middle one of the rows that tie for the best."""
    best = merit.max(0)
    so_far = np.cumsum(merit >= best - 1e-12 * np.abs(best), axis=0)
    return np.asarray((2 * so_far >= so_far[-1]).argmax(0))


def _scaled(ledger: Ledger, total: float) -> Ledger:
    """As if it had as many cases as the data, so that a cost or a count can be compared."""
    with np.errstate(all="ignore"):
        factor = total / sum(vars(ledger.raw).values())
        row_costs = ledger.row_costs and ledger.row_costs.map(lambda cell: cell * factor)
        return Ledger(ledger.raw.map(lambda cell: cell * factor), row_costs, ledger.prevalence)
