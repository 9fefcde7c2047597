"""Every metric. To add one, add an entry: tables, reports, docs and the page read this list.

An entry names its paper in a comment, unless the function that computes it does.
"""

from decimal import Decimal
from fractions import Fraction
from functools import partial
from math import inf

import numpy as np

from fourfold._kernels import Array
from fourfold._metrics import calibration, confusion, scores
from fourfold._metrics.entry import (
    AreaMetric,
    CountMetric,
    MatrixMetric,
    Metric,
    ProbabilityMetric,
    RowMetric,
    ThresholdMetric,
    Total,
)
from fourfold._support.number_format import stated_percent

CASES = Total("tp + fp + fn + tn", "there are no cases")
POSITIVES = Total("tp + fn", "there are no actual positives", "it never occurs in the truth")
NEGATIVES = Total("fp + tn", "there are no actual negatives", "it is the only true class")
FLAGGED = Total("tp + fp", "nothing is predicted positive", "it is never predicted")
CLEARED = Total("fn + tn", "nothing is predicted negative", "nothing else is ever predicted")
INVOLVED = Total("tp + fp + fn", "no case is positive or predicted positive", "it occurs nowhere")
FALSE_ALARMS = Total("fp", "there are no false alarms")
MISSES = Total("fn", "there are no misses")
TRUE_NEGATIVES = Total("tn", "there are no true negatives")
DISAGREEMENT_BY_CHANCE = Total(
    "(tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)",
    "the truth and the predictions are all one class",
)
_NO_LOGIT = "a score of exactly 0 or 1 has no logit", calibration.has_score_of_zero_or_one
_NO_OVERLAP = "the classes' scores do not overlap", calibration.are_classes_separated
_CLASS_SCORES = "a score for each class"


def f_beta(beta: str, aliases: tuple[str, ...] = ()) -> CountMetric:
    """The entry of the F-beta score, for a beta given as decimal text such as "0.5".

    The formula has integer coefficients, so that it can be evaluated exactly. Van Rijsbergen
    (1979), Information Retrieval.
    """
    fn_weight, fp_weight = (Fraction(beta) ** 2).as_integer_ratio()
    hits = f"{fn_weight + fp_weight} * tp"
    if fn_weight == fp_weight:
        errors = "fp + fn"
        emphasis = ""
    else:
        errors = f"{fp_weight} * fp + {fn_weight} * fn"
        emphasis = f", recall counting {beta} times as much"
    return CountMetric(
        name=f"f{beta}",
        title=f"F{beta}",
        aliases=aliases,
        meaning=f"the harmonic mean of precision and recall{emphasis}",
        formula=f"{hits} / ({hits} + {errors})",
        needs=(POSITIVES, FLAGGED),
    )


def top_k(k: int) -> RowMetric:
    """The entry of top-k accuracy: how often the true class is among the k highest scores."""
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
    """The entry of the expected calibration error (ECE) over a number of equal-width bins."""
    aliases: tuple[str, ...] = ()
    if bins == calibration.BINS:
        name = "ece"
        title = "Calibration error"
        aliases = ("expected_calibration_error", f"ece_{bins}")
    else:
        name = f"ece_{bins}"
        title = f"Calibration error in {bins} bins"
    return ProbabilityMetric(
        name=name,
        title=title,
        aliases=aliases,
        meaning="how far, on average, a probability is from how often it comes true",
        formula=f"sum over {bins} equal, right-closed bins of share of cases * |mean score - "
        "share positive|",
        better="lower",
        compute=partial(calibration.calibration_error, bins=bins),
        influence=partial(calibration.calibration_error_influence, bins=bins),
        bins=bins,
    )


def net_benefit(risk: float) -> CountMetric:
    """The entry of net benefit at `risk`, the threshold probability from which one would act.

    Vickers and Elkin (2006), "Decision curve analysis: a novel method for evaluating prediction
    models", Medical Decision Making.
    """
    text = _decimal_text(risk)
    # The odds of the risk are fp_weight / tp_weight, in integers so that the formula is exact.
    fp_weight, denominator = Fraction(text).as_integer_ratio()
    tp_weight = denominator - fp_weight
    return CountMetric(
        name=f"net_benefit_{text}",
        title=f"Net benefit at {text}",
        meaning=f"true positives a case, less the false alarms at the odds of a risk of {text}",
        formula=f"({tp_weight} * tp - {fp_weight} * fp) / ({tp_weight} * ({CASES.formula}))",
        low=-fp_weight / tp_weight,
        risk=risk,
        needs=(CASES,),
        on_request=True,
    )


def net_benefit_in_floats(
    hits: Array | float, alarms: Array | float, *, cases: Array | float, odds: Array | float
) -> Array:
    """Net benefit from true positives (`hits`), false positives (`alarms`) and threshold odds.

    Unlike an entry, which is for one threshold, it takes an array of odds and so gives a whole
    decision curve. Vickers and Elkin (2006), Medical Decision Making.
    """
    return np.asarray((hits - alarms * odds) / cases)


def partial_auc(fpr: float) -> AreaMetric:
    """The entry of the partial area under the ROC curve, up to the false positive rate `fpr`."""
    return AreaMetric(
        name=f"partial_auc_{_decimal_text(fpr)}",
        title=f"Partial AUC to FPR {_decimal_text(fpr)}",
        meaning=f"ROC AUC up to {stated_percent(fpr)} of negatives flagged; 0.5 is chance",
        formula="0.5 + (area up to that rate - its area by chance) / (2 * (rate - area by chance))",
        needs=(POSITIVES, NEGATIVES),
        compute=partial(scores.partial_roc_auc, fpr=fpr),
        influence=partial(scores.partial_roc_auc_influence, fpr=fpr),
        fpr=fpr,
        on_request=True,
    )


def recall_at_fpr(fpr: float) -> AreaMetric:
    """The entry of the best recall at a false positive rate of at most `fpr`."""
    return AreaMetric(
        name=f"recall_at_fpr_{_decimal_text(fpr)}",
        title=f"Recall at FPR {_decimal_text(fpr)}",
        meaning=f"the best recall that flags at most {stated_percent(fpr)} of negatives",
        formula="highest recall of a threshold within that rate, without interpolating",
        needs=(POSITIVES, NEGATIVES),
        compute=partial(scores.recall_at_fpr, fpr=fpr),
        fpr=fpr,
        on_request=True,
    )


def _decimal_text(number: float) -> str:
    """A number as the shortest decimal text that gives it back, with no exponent: "0.00001"."""
    return f"{Decimal(repr(float(number))).normalize():f}"


def _logistic_coefficient(name: str, meaning: str, formula: str) -> ProbabilityMetric:
    """The entry of the calibration slope or intercept. `name` is "slope" or "intercept"."""
    is_slope = name == "slope"
    return ProbabilityMetric(
        name=f"calibration_{name}",
        title=f"Calibration {name}",
        meaning=meaning,
        formula=formula,
        low=-inf,
        high=inf,
        better=None,
        needs=(POSITIVES, NEGATIVES),
        undefined=(_NO_LOGIT, _NO_OVERLAP) if is_slope else (_NO_LOGIT,),
        compute=partial(calibration.logistic_coefficient, is_slope=is_slope),
        influence=partial(calibration.logistic_coefficient_influence, is_slope=is_slope),
        on_request=True,
    )


def _brier_component(name: str, meaning: str, reference: str) -> ProbabilityMetric:
    """The entry of the "miscalibration" or "discrimination" component of the Brier score.

    `reference` describes the forecast with which the isotonic fit is compared.
    """
    is_miscalibration = name == "miscalibration"
    return ProbabilityMetric(
        name=f"brier_{name}",
        title=f"Brier {name}",
        meaning=meaning,
        formula=f"Brier score of {reference} - Brier score of the scores' isotonic fit",
        high=1 if is_miscalibration else 0.25,
        better="lower" if is_miscalibration else "higher",
        compute=partial(calibration.brier_component, is_miscalibration=is_miscalibration),
        influence=partial(
            calibration.brier_component_influence, is_miscalibration=is_miscalibration
        ),
        bias_times_size=calibration.isotonic_optimism,
        on_request=True,
    )


def _ordinal_kappa(name: str, power: int, distance: str, aliases: tuple[str, ...]) -> MatrixMetric:
    """The entry of "linear" or "quadratic" weighted kappa. `distance` words an error's weight."""
    return MatrixMetric(
        name=f"{name}_kappa",
        title=f"{name.title()} kappa",
        aliases=aliases,
        meaning=f"kappa for ordered classes, an error weighing its {distance}",
        formula=f"1 - mean {distance} / mean {distance} by chance",
        low=-1,
        compute=partial(confusion.ordinal_kappa, power=power),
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
        of_matrix=confusion.accuracy,
    ),
    CountMetric(
        name="baseline_accuracy",
        title="Baseline accuracy",
        aliases=("baseline", "no_information_rate"),
        meaning="the accuracy of always answering the commonest class",
        formula="max(tp + fn, fp + tn) / (tp + fp + fn + tn)",
        better=None,
        needs=(CASES,),
        of_matrix=confusion.baseline_accuracy,
    ),
    CountMetric(  # Brodersen et al. (2010), ICPR
        name="balanced_accuracy",
        title="Balanced accuracy",
        meaning="the mean recall of the classes that occur in the truth",
        formula="mean(tp / (tp + fn), tn / (fp + tn))",
        needs=(CASES,),
        of_matrix=confusion.balanced_accuracy,
    ),
    CountMetric(
        name="error_rate",
        title="Error rate",
        aliases=("misclassification_rate",),
        meaning="the share of cases that are wrong",
        formula="(fp + fn) / (tp + fp + fn + tn)",
        better="lower",
        needs=(CASES,),
        of_matrix=confusion.error_rate,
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
    CountMetric(  # Jaccard (1912), New Phytologist
        name="jaccard",
        title="IoU",
        aliases=("iou", "threat_score", "csi"),
        meaning="the overlap of the positives and the flagged cases, over their union",
        formula="tp / (tp + fp + fn)",
        needs=(INVOLVED,),
    ),
    CountMetric(  # Matthews (1975), Biochimica et Biophysica Acta
        name="mcc",
        title="MCC",
        aliases=("matthews_corrcoef", "phi"),
        meaning="the correlation of truth and prediction; 0 is chance",
        formula="(tp * tn - fp * fn) / sqrt(((tp + fp) * (fn + tn)) * ((tp + fn) * (fp + tn)))",
        low=-1,
        needs=(POSITIVES, NEGATIVES, FLAGGED, CLEARED),
        of_matrix=confusion.mcc,
    ),
    CountMetric(
        name="kappa",
        title="Kappa",
        aliases=("cohen_kappa",),
        meaning="agreement beyond chance; 0 is chance",
        formula=f"2 * (tp * tn - fp * fn) / ({DISAGREEMENT_BY_CHANCE.formula})",
        low=-1,
        needs=(CASES, DISAGREEMENT_BY_CHANCE),
        of_matrix=confusion.kappa,
    ),
    _ordinal_kappa("linear", 1, "distance", ()),
    _ordinal_kappa("quadratic", 2, "squared distance", ("qwk",)),
    CountMetric(  # Youden (1950), "Index for rating diagnostic tests", Cancer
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
    CountMetric(  # Glas et al. (2003), Journal of Clinical Epidemiology
        name="dor",
        title="Diagnostic odds ratio",
        aliases=("diagnostic_odds_ratio", "odds_ratio"),
        meaning="the odds of a flag among positives over those among negatives; 1 is chance",
        formula="(tp * tn) / (fp * fn)",
        high=inf,
        needs=(POSITIVES, NEGATIVES, FALSE_ALARMS, MISSES),
        on_request=True,
    ),
    CountMetric(
        name="lift",
        title="Lift",
        meaning="how many times commoner positives are among the flagged than in all; 1 is chance",
        formula="(tp * (tp + fp + fn + tn)) / ((tp + fp) * (tp + fn))",
        high=inf,
        needs=(POSITIVES, FLAGGED),
        on_request=True,
    ),
    ThresholdMetric(
        name="net_benefit",
        title="Net benefit",
        meaning="true positives a case, less the false alarms weighed by the threshold's odds",
        formula="(tp - fp * threshold / (1 - threshold)) / (tp + fp + fn + tn)",
        low=-inf,
        needs=(CASES,),
        at_threshold=net_benefit,
        on_request=True,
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
    AreaMetric(
        name="roc_auc",
        title="ROC AUC",
        aliases=("auc", "auroc"),
        meaning="the chance that a positive outranks a negative; 0.5 is chance",
        formula="(pairs ranked right + tied pairs / 2) / (positives * negatives)",
        needs=(POSITIVES, NEGATIVES),
        compute=scores.roc_auc,
        influence=scores.roc_auc_influence,
    ),
    AreaMetric(
        name="average_precision",
        title="Average precision",
        aliases=("ap", "pr_auc", "auprc"),
        meaning="the area under the precision-recall steps; chance is the prevalence",
        formula="sum over thresholds of precision * gain in recall",
        needs=(POSITIVES,),
        compute=scores.average_precision,
        influence=scores.average_precision_influence,
    ),
    partial_auc(0.1),
    recall_at_fpr(0.1),
    RowMetric(  # Hand and Till (2001), Machine Learning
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
        compute=partial(scores.mean_loss, loss=scores.squared_error),
        loss=scores.squared_error,
    ),
    ProbabilityMetric(
        name="log_loss",
        title="Log loss",
        aliases=("cross_entropy", "logloss"),
        meaning="the mean surprise at the true class; infinite if one had probability 0",
        formula="mean of -ln(probability of the true class)",
        high=inf,
        better="lower",
        compute=partial(scores.mean_loss, loss=scores.binary_log_loss),
        loss=scores.binary_log_loss,
    ),
    calibration_error(calibration.BINS),
    _logistic_coefficient(
        "slope",
        "1 if the probabilities are as bold as they should be, and less if they are too bold",
        "slope of a logistic fit of the outcome on logit(probability)",
    ),
    _logistic_coefficient(
        "intercept",
        "0 if the probabilities are right on the whole, and more if they are too low",
        "intercept of a logistic fit of the outcome, with logit(probability) as an offset",
    ),
    ProbabilityMetric(
        name="observed_expected",
        title="Observed / expected",
        aliases=("oe_ratio",),
        meaning="how many positives there are for each that the probabilities promise",
        formula="positives / sum of the probabilities",
        high=inf,
        better=None,
        undefined=(("every probability is 0", lambda counts: not counts.scores.any()),),
        compute=calibration.observed_over_expected,
        influence=calibration.observed_over_expected_influence,
        on_request=True,
    ),
    _brier_component(
        "miscalibration",
        "the part of the Brier score that recalibrating would remove",
        "the scores",
    ),
    _brier_component(
        "discrimination",
        "what the ranking of the cases takes off the Brier score",
        "always giving the prevalence",
    ),
    RowMetric(
        name="subset_accuracy",
        title="Subset accuracy",
        aliases=("exact_match",),
        meaning="the share of cases whose labels are all right",
        formula="cases with no wrong label / cases",
        given_by="multilabel=True",
        of_case="fp + fn == 0",
    ),
    RowMetric(
        name="hamming_loss",
        title="Hamming loss",
        meaning="the share of all labels of all cases that are wrong",
        formula="(false alarms + misses) / (cases * labels)",
        better="lower",
        given_by="multilabel=True",
        of_case="(fp + fn) / (tp + fp + fn + tn)",
    ),
)
