"""Findings about two models that are compared."""

from fourfold._report.evaluation import Evaluation
from fourfold._wording import Finding, Findings, plural


def of_comparison(sides: dict[str, Evaluation]) -> Findings:
    """What was done to either model's outputs before they were compared."""
    for side, evaluation in sides.items():
        matrix = evaluation.matrix
        if evaluation.class_scores is not None:
            yield Finding(
                "only_highest_score",
                f"Of {side}'s scores for each class, only the highest is compared.",
            )
        if evaluation.threshold_source == "data":
            yield Finding(
                "threshold_from_data",
                f"The threshold of {side} was chosen from the data, which flatters it.",
            )
        if invalid := int(matrix._mass.counts[matrix._grid.pred == len(matrix.labels)].sum()):
            yield Finding(
                "invalid_predictions",
                f"Counted as wrong for a missing or invalid prediction of {side}: "
                f"{plural(invalid, 'row')}.",
            )
    if dropped := sides["a"].matrix._gaps.dropped:
        yield Finding(
            "rows_dropped", f"Left out of both for a missing value: {plural(dropped, 'row')}."
        )
