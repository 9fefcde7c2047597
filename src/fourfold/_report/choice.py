"""The records of a chosen threshold, and of what the errors cost."""

from fourfold._analysis.quantities import Cost, Ledger
from fourfold._analysis.stability import stability
from fourfold._analysis.thresholds import Decision, default_threshold
from fourfold._analysis.ties import state_at
from fourfold._metrics.outcomes import Outcomes
from fourfold._report.checks import condition_record
from fourfold._report.evaluation import Evaluation
from fourfold._report.records import Record, or_none


def decision_record(evaluation: Evaluation, decision: Decision) -> Record:
    """The threshold with its ties, its requirements, and how sure the choice is."""
    goal, sweep, settings = decision._goal, evaluation.sweep, evaluation.settings
    assert sweep is not None
    here = decision._ledger[decision._state : decision._state + 1]
    requirements = [
        condition_record(r.condition) | {"value": or_none(value), "met": bool(r.is_met(here)[0])}
        for r, value in zip(goal.requirements, decision._required_values, strict=True)
    ]
    record: Record = {
        "objective": goal.objective.name,
        "direction": "maximize" if goal.sign > 0 else "minimize",
        "threshold": decision.threshold,
        "value": decision.value,
        "counts": vars(decision.counts._outcomes).copy(),
        "ties": decision._ties.with_open_ends(),
    }
    if requirements:
        record |= {"feasible": decision._is_feasible, "requirements": requirements}
    if settings.method != "none" and decision._is_feasible:
        found = stability(sweep, decision, settings, evaluation.cases)
        record["stability"] = {
            "range": [found.low, found.high],
            "out_of_bag": or_none(found.out_of_bag),
            "resamples": found.resamples,
            "infeasible_resamples": found.infeasible,
        }
        for requirement, share in zip(requirements, found.failing, strict=True):
            requirement["fails_on_new_data"] = share
    return record


def cost_record(evaluation: Evaluation, cost: Cost) -> Record:
    """The price of the report's own counts, beside what could be done without choosing."""
    here = evaluation.ledger
    counts, prevalence = here.raw, here.prevalence
    ledgers = {"total": here}
    for name, flag_all in (("flag_nothing", False), ("flag_all", True)):
        row_costs = here.row_costs and _extreme(here.row_costs, flag_all=flag_all)
        ledgers[name] = Ledger(_extreme(counts, flag_all=flag_all), row_costs, prevalence)
    record: Record = {
        f"per_{cell}": "by row" if cell in cost.by_row else getattr(cost, cell)
        for cell in ("fp", "fn")
    }
    if predicted := evaluation.set_aside and evaluation.set_aside._outcomes:
        ledgers["predictions"] = Ledger(predicted, evaluation.set_aside_costs, prevalence)
    if (sweep := evaluation.sweep) is not None and (decision := evaluation.decision) is not None:
        record["default_threshold"] = default_threshold(sweep)[0]
        ledgers["at_default"] = decision._ledger[state_at(sweep, record["default_threshold"])]
        ledgers["at_decision"] = decision._ledger[decision._state]
    return record | {name: cost.value(ledger) for name, ledger in ledgers.items()}


def _extreme(c: Outcomes, *, flag_all: bool) -> Outcomes:
    positives, negatives = c.tp + c.fn, c.fp + c.tn
    if flag_all:
        return Outcomes(tp=positives, fp=negatives, fn=0, tn=0)
    return Outcomes(tp=0, fp=0, fn=positives, tn=negatives)
