"""Which metrics a report holds, and which of them a reader is shown."""

from fourfold._metrics.catalog import METRICS
from fourfold._metrics.entry import CountMetric, MatrixMetric, ScoreMetric
from fourfold._metrics.names import AVERAGES
from fourfold._report.records import Record
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep

PER_CLASS = ("precision", "recall", "specificity", "f1", "jaccard")
AVERAGED = ("precision", "recall", "f1", "jaccard")
_BINARY = (
    "accuracy",
    "balanced_accuracy",
    "precision",
    "recall",
    "specificity",
    "npv",
    "f1",
    "mcc",
)
_MULTICLASS = ("accuracy", "balanced_accuracy", "macro_f1", "weighted_f1", "mcc", "kappa")
_OF_SCORES = ("roc_auc", "average_precision")
_OF_PROBABILITIES = ("macro_roc_auc", "macro_average_precision", "brier", "log_loss", "ece")


def all_names(matrix: ConfusionMatrix, sweep: Sweep | None) -> list[str]:
    """Every metric that applies."""
    is_binary = matrix._classes.positive is not None
    is_ordinal = matrix._classes.ordinal and len(matrix.labels) > 2
    names = [
        metric.name
        for metric in METRICS
        if (isinstance(metric, CountMetric) and (is_binary or metric.of_matrix))
        or (isinstance(metric, MatrixMetric) and is_ordinal)
        or (isinstance(metric, ScoreMetric) and sweep is not None)
    ]
    return names + [f"{average}_{name}" for average in AVERAGES for name in AVERAGED]


def headline_names(*, is_binary: bool, has_scores: bool) -> list[str]:
    """The metrics that say the most."""
    return [*(_BINARY if is_binary else _MULTICLASS), *_OF_SCORES * has_scores]


def headline_metrics(model: Record) -> dict[str, Record]:
    """The metrics that a reader is shown. The JSON report has more."""
    names = headline_names(is_binary="positive" in model, has_scores=True)
    if "target_prevalence" in model:
        names += ["lr_positive", "lr_negative"]
    if model.get("ordered"):
        names.append("quadratic_kappa")
    if "shape" in model:
        names.append("jaccard" if "positive" in model else "macro_jaccard")
    defined = [name for name, record in model["metrics"].items() if record["value"] is not None]
    names += [name for name in defined if name.startswith("top_")][-1:]
    names += [name for name in _OF_PROBABILITIES if name in defined]
    decision = model.get("decision", {})
    conditions = [*decision.get("requirements", ()), *model.get("checks", ())]
    names += [decision.get("objective"), *(condition["metric"] for condition in conditions)]
    return {name: model["metrics"][name] for name in names if name in model["metrics"]}
