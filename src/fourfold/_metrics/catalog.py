"""Every metric. To add one, add an entry: tables, reports, docs and the page read this list."""

from fractions import Fraction
from functools import partial
from math import inf

from fourfold._metrics import multiclass, probability, ranking
from fourfold._metrics.entry import (
    CountMetric,
    MatrixMetric,
    Metric,
    ProbabilityMetric,
    RowMetric,
    ScoreMetric,
    Total,
)

CASES = Total("tp + fp + fn + tn", "there are no cases")
POSITIVES = Total("tp + fn", "there are no actual positives", "it never occurs in the truth")
NEGATIVES = Total("fp + tn", "there are no actual negatives", "it is the only true class")
FLAGGED = Total("tp + fp", "nothing is predicted positive", "it is never predicted")
CLEARED = Total("fn + tn", "nothing is predicted negative", "nothing else is ever predicted")
INVOLVED = Total("tp + fp + fn", "no case is positive or predicted positive", "it occurs nowhere")
FALSE_ALARMS = Total("fp", "there are no false alarms")
TRUE_NEGATIVES = Total("tn", "there are no true negatives")
DISAGREEMENT_BY_CHANCE = Total(
    "(tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)",
    "the truth and the predictions are all one class",
)
_CLASS_SCORES = "a score for each class"


def f_beta(beta: str, aliases: tuple[str, ...] = ()) -> CountMetric:
    """The F-score for a beta written in decimals, with whole coefficients."""
    miss, alarm = (Fraction(beta) ** 2).as_integer_ratio()
    hits = f"{miss + alarm} * tp"
    errors = f"{alarm} * fp + {miss} * fn" if miss != alarm else "fp + fn"
    leaning = f", recall counting {beta} times as much" if miss != alarm else ""
    return CountMetric(
        name=f"f{beta}",
        title=f"F{beta}",
        aliases=aliases,
        meaning=f"the harmonic mean of precision and recall{leaning}",
        formula=f"{hits} / ({hits} + {errors})",
        needs=(POSITIVES, FLAGGED),
    )


def top_k(k: int) -> RowMetric:
    """Top-k accuracy."""
    return RowMetric(
        name=f"top_{k}_accuracy",
        title=f"Top-{k} accuracy",
        meaning=f"the share of cases whose true class is among the {k} with the highest scores",
        formula=f"cases with fewer than {k} classes before the true one / cases; a tie goes to "
        "the earlier label",
        given_by=_CLASS_SCORES,
        k=k,
    )


def calibration_error(bins: int) -> ProbabilityMetric:
    """The expected calibration error over equal bins."""
    suffix = "" if bins == probability.BINS else f"_{bins}"
    return ProbabilityMetric(
        name=f"ece{suffix}",
        title="Calibration error" + (f" in {bins} bins" if suffix else ""),
        aliases=() if suffix else ("expected_calibration_error", f"ece_{bins}"),
        meaning="how far, on average, a probability is from how often it comes true",
        formula=f"sum over {bins} equal, right-closed bins of share of cases * |mean score - "
        "share positive|",
        better="lower",
        compute=partial(probability.calibration_error, bins=bins),
        bins=bins,
    )


def _ordinal_kappa(name: str, power: int, distance: str, aliases: tuple[str, ...]) -> MatrixMetric:
    return MatrixMetric(
        name=f"{name}_kappa",
        title=f"{name.title()} kappa",
        aliases=aliases,
        meaning=f"kappa for ordered classes, an error weighing its {distance}",
        formula=f"1 - mean {distance} / mean {distance} by chance",
        low=-1,
        compute=partial(multiclass.ordinal_kappa, power=power),
        undefined=f"{DISAGREEMENT_BY_CHANCE.if_zero}, or a prediction is invalid",
        ordinal=True,
    )


METRICS: tuple[Metric, ...] = (
    CountMetric(
        name="accuracy",
        title="Accuracy",
        aliases=("acc",),
        meaning="the share of cases that are right",
        formula="(tp + tn) / (tp + fp + fn + tn)",
        needs=(CASES,),
        of_matrix=multiclass.accuracy,
    ),
    CountMetric(
        name="baseline_accuracy",
        title="Baseline accuracy",
        aliases=("baseline", "no_information_rate"),
        meaning="the accuracy of always answering the commonest class",
        formula="max(tp + fn, fp + tn) / (tp + fp + fn + tn)",
        better=None,
        needs=(CASES,),
        of_matrix=multiclass.baseline_accuracy,
    ),
    CountMetric(
        name="balanced_accuracy",
        title="Balanced accuracy",
        meaning="the mean recall of the classes that occur in the truth",
        formula="mean(tp / (tp + fn), tn / (fp + tn))",
        needs=(CASES,),
        of_matrix=multiclass.balanced_accuracy,
    ),
    CountMetric(
        name="error_rate",
        title="Error rate",
        aliases=("misclassification_rate",),
        meaning="the share of cases that are wrong",
        formula="(fp + fn) / (tp + fp + fn + tn)",
        better="lower",
        needs=(CASES,),
        of_matrix=multiclass.error_rate,
    ),
    CountMetric(
        name="precision",
        title="Precision",
        aliases=("ppv", "positive_predictive_value"),
        meaning="the share of flagged cases that are positive",
        formula="tp / (tp + fp)",
        needs=(FLAGGED,),
    ),
    CountMetric(
        name="recall",
        title="Recall",
        aliases=("sensitivity", "tpr", "true_positive_rate", "hit_rate"),
        meaning="the share of positives that are caught",
        formula="tp / (tp + fn)",
        needs=(POSITIVES,),
    ),
    CountMetric(
        name="specificity",
        title="Specificity",
        aliases=("tnr", "true_negative_rate", "selectivity"),
        meaning="the share of negatives that are cleared",
        formula="tn / (fp + tn)",
        needs=(NEGATIVES,),
    ),
    CountMetric(
        name="npv",
        title="NPV",
        aliases=("negative_predictive_value",),
        meaning="the share of unflagged cases that are negative",
        formula="tn / (fn + tn)",
        needs=(CLEARED,),
    ),
    CountMetric(
        name="fpr",
        title="False alarm rate",
        aliases=("false_positive_rate", "fall_out"),
        meaning="the share of negatives that are flagged",
        formula="fp / (fp + tn)",
        better="lower",
        needs=(NEGATIVES,),
    ),
    CountMetric(
        name="fnr",
        title="Miss rate",
        aliases=("false_negative_rate", "miss_rate"),
        meaning="the share of positives that are missed",
        formula="fn / (tp + fn)",
        better="lower",
        needs=(POSITIVES,),
    ),
    f_beta("1", aliases=("dice", "f1_score", "f_measure")),
    CountMetric(
        name="jaccard",
        title="IoU",
        aliases=("iou", "threat_score", "csi"),
        meaning="the overlap of the positives and the flagged cases, over their union",
        formula="tp / (tp + fp + fn)",
        needs=(INVOLVED,),
    ),
    CountMetric(
        name="mcc",
        title="MCC",
        aliases=("matthews_corrcoef", "phi"),
        meaning="the correlation of truth and prediction; 0 is chance",
        formula="(tp * tn - fp * fn) / sqrt(((tp + fp) * (fn + tn)) * ((tp + fn) * (fp + tn)))",
        low=-1,
        needs=(POSITIVES, NEGATIVES, FLAGGED, CLEARED),
        of_matrix=multiclass.mcc,
    ),
    CountMetric(
        name="kappa",
        title="Kappa",
        aliases=("cohen_kappa",),
        meaning="agreement beyond chance; 0 is chance",
        formula=f"2 * (tp * tn - fp * fn) / ({DISAGREEMENT_BY_CHANCE.formula})",
        low=-1,
        needs=(CASES, DISAGREEMENT_BY_CHANCE),
        of_matrix=multiclass.kappa,
    ),
    _ordinal_kappa("linear", 1, "distance", ()),
    _ordinal_kappa("quadratic", 2, "squared distance", ("qwk",)),
    CountMetric(
        name="youden",
        title="Youden's J",
        aliases=("youden_j", "informedness"),
        meaning="recall + specificity - 1; 0 is chance",
        formula="(tp * tn - fp * fn) / ((tp + fn) * (fp + tn))",
        low=-1,
        needs=(POSITIVES, NEGATIVES),
    ),
    CountMetric(
        name="lr_positive",
        title="LR+",
        aliases=("lr+", "positive_likelihood_ratio"),
        meaning="the factor by which a flag multiplies the odds of being positive",
        formula="(tp * (fp + tn)) / (fp * (tp + fn))",
        high=inf,
        needs=(POSITIVES, NEGATIVES, FALSE_ALARMS),
    ),
    CountMetric(
        name="lr_negative",
        title="LR-",
        aliases=("lr-", "negative_likelihood_ratio"),
        meaning="the factor by which no flag multiplies the odds of being positive",
        formula="(fn * (fp + tn)) / (tn * (tp + fn))",
        high=inf,
        better="lower",
        needs=(POSITIVES, NEGATIVES, TRUE_NEGATIVES),
    ),
    CountMetric(
        name="prevalence",
        title="Prevalence",
        aliases=("base_rate",),
        meaning="the share of cases that are positive",
        formula="(tp + fn) / (tp + fp + fn + tn)",
        better=None,
        needs=(CASES,),
    ),
    CountMetric(
        name="flag_rate",
        title="Flag rate",
        aliases=("selection_rate",),
        meaning="the share of cases that are flagged",
        formula="(tp + fp) / (tp + fp + fn + tn)",
        better=None,
        needs=(CASES,),
    ),
    CountMetric(
        name="flagged",
        title="Flagged",
        meaning="the number of cases that are flagged",
        formula="tp + fp",
        high=inf,
        better=None,
        is_ratio=False,
    ),
    ScoreMetric(
        name="roc_auc",
        title="ROC AUC",
        aliases=("auc", "auroc"),
        meaning="the chance that a positive outranks a negative; 0.5 is chance",
        formula="(pairs ranked right + tied pairs / 2) / (positives * negatives)",
        needs=(POSITIVES, NEGATIVES),
        compute=ranking.roc_auc,
    ),
    ScoreMetric(
        name="average_precision",
        title="Average precision",
        aliases=("ap", "pr_auc", "auprc"),
        meaning="the area under the precision-recall steps; chance is the prevalence",
        formula="sum over thresholds of precision * gain in recall",
        needs=(POSITIVES,),
        compute=ranking.average_precision,
    ),
    RowMetric(
        name="ovo_roc_auc",
        title="One-against-one AUC",
        meaning="how well the scores tell any two classes apart, whatever their sizes",
        formula="mean over ordered pairs of true classes of the first one's ROC AUC against the "
        "second",
        given_by=_CLASS_SCORES,
        undefined="the truth has only one class",
    ),
    top_k(5),
    ProbabilityMetric(
        name="brier",
        title="Brier score",
        aliases=("brier_score",),
        meaning="the mean squared error of the probabilities; up to 1 for two classes",
        formula="mean of (probability - outcome)^2, summed over the classes if there are more "
        "than two",
        high=2,
        better="lower",
        compute=partial(probability.mean_loss, loss=probability.squared_error),
        loss=probability.squared_error,
    ),
    ProbabilityMetric(
        name="log_loss",
        title="Log loss",
        aliases=("cross_entropy", "logloss"),
        meaning="the mean surprise at the true class; infinite if one had probability 0",
        formula="mean of -ln(probability of the true class)",
        high=inf,
        better="lower",
        compute=partial(probability.mean_loss, loss=probability.binary_surprise),
        loss=probability.binary_surprise,
    ),
    calibration_error(probability.BINS),
    RowMetric(
        name="subset_accuracy",
        title="Subset accuracy",
        aliases=("exact_match",),
        meaning="the share of cases whose labels are all right",
        formula="cases with no wrong label / cases",
        given_by="multilabel=True",
    ),
    RowMetric(
        name="hamming_loss",
        title="Hamming loss",
        meaning="the share of all labels of all cases that are wrong",
        formula="(false alarms + misses) / (cases * labels)",
        better="lower",
        given_by="multilabel=True",
    ),
)
