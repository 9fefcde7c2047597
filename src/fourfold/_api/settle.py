"""Decide which threshold a report is at, if any."""

from fourfold._analysis.goals import Goal
from fourfold._analysis.prevalence import check_restatable
from fourfold._analysis.thresholds import decide, default_threshold
from fourfold._metrics.outcomes import Outcomes
from fourfold._report.evaluation import Evaluation, ThresholdSource
from fourfold._tables.binary import matrix_at
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep
from fourfold._wording import option
from fourfold.errors import InputError


def settle(
    matrix: ConfusionMatrix | None,
    sweep: Sweep | None,
    threshold: float | None,
    goal: Goal | None = None,
    prevalence: float | None = None,
    row_costs: Outcomes | None = None,
) -> Evaluation:
    """The tables with the matrix to report: that of the predictions, or of a threshold."""
    if sweep is None:
        assert matrix is not None
        return _of_predictions(matrix, threshold, goal, prevalence)
    if prevalence is not None:
        check_restatable(sweep.at(0)._outcomes)
    decision = None if goal is None else decide(sweep, goal, prevalence, row_costs)
    source: ThresholdSource
    if threshold is not None:
        source = "given"
    elif decision:
        threshold, source = decision.threshold, "chosen"
    elif matrix is not None:
        return Evaluation(matrix=matrix, sweep=sweep)
    else:
        threshold, decision = default_threshold(sweep)
        source = "data" if decision else "default"
    return Evaluation(
        matrix=matrix_at(sweep, threshold),
        sweep=sweep,
        set_aside=matrix,
        threshold=threshold,
        threshold_source=source,
        goal=goal,
        decision=decision,
    )


def _of_predictions(
    matrix: ConfusionMatrix, threshold: float | None, goal: Goal | None, prevalence: float | None
) -> Evaluation:
    if threshold is not None or (goal and (goal.objective is not goal.cost or goal.requirements)):
        raise InputError(
            "A threshold needs scores for one positive class. Give one column of them with "
            f"{option('y_score')}, or test the predictions with {option('check')}."
        )
    if goal and matrix._classes.positive is None:
        raise InputError(
            "Costs need two classes and a positive one. If there are two, name it with "
            f"{option('pos_label')}."
        )
    if prevalence is not None:
        check_restatable(matrix._outcomes)
    return Evaluation(matrix=matrix, goal=goal)
