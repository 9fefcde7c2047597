"""The measures of a clinical paper, against scikit-learn, SciPy and counting by hand."""

import json

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

import fourfold as ff
from fourfold._metrics.catalog import METRICS

RANDOM = np.random.default_rng(3)
ODDS = RANDOM.normal(-0.5, 1.4, 400)
TRUTH = RANDOM.random(400) < expit(ODDS)
RISK = expit(1.6 * ODDS + 0.3).round(2).clip(0.01, 0.99)  # with ties
WEIGHT = RANDOM.lognormal(size=400)
WARD = RANDOM.choice(["east", "west"], 400)
NEW = [metric.name for metric in METRICS if metric.on_request]


def expected(true, risk, weight, threshold=0.3):
    """The clinical metrics by name, computed independently with scikit-learn and SciPy."""

    def mean(values):
        return np.average(values, weights=weight)

    flagged = risk >= threshold
    tp, fp, fn, tn = (
        mean((true == a) & (flagged == b)) for a, b in ((1, 1), (0, 1), (1, 0), (0, 0))
    )
    fpr, tpr, _ = metrics.roc_curve(true, risk, sample_weight=weight, drop_intermediate=False)
    line = LogisticRegression(C=np.inf, tol=1e-12).fit(logit(risk)[:, None], true, weight)
    refitted = mean(
        (IsotonicRegression().fit_transform(risk, true, sample_weight=weight) - true) ** 2
    )
    return {
        "dor": tp * tn / (fp * fn),
        "lift": tp / (tp + fp) / mean(true),
        "net_benefit": tp - fp * threshold / (1 - threshold),
        "partial_auc_0.1": metrics.roc_auc_score(true, risk, max_fpr=0.1, sample_weight=weight),
        "recall_at_fpr_0.1": tpr[fpr <= 0.1].max(),
        "calibration_slope": line.coef_.item(),
        "calibration_intercept": optimize.brentq(
            lambda a: mean(expit(logit(risk) + a) - true), -9, 9
        ),
        "observed_expected": mean(true) / mean(risk),
        "brier_miscalibration": mean((risk - true) ** 2) - refitted,
        "brier_discrimination": mean(true) * (1 - mean(true)) - refitted,
    }


@pytest.mark.parametrize("weight", [None, WEIGHT])
def test_values_and_their_intervals(weight):
    report = ff.evaluate(TRUTH, y_score=RISK, sample_weight=weight, threshold=0.3, metric=NEW)
    actual = {name: report.metrics[name] for name in NEW}
    assert {n: e.value for n, e in actual.items()} == pytest.approx(
        expected(TRUTH, RISK, weight), rel=1e-5
    )
    assert all(e.low < e.value < e.high for e in actual.values())


def test_a_report_holds_them_only_on_request():
    assert not set(NEW) & set(ff.evaluate(TRUTH, y_score=RISK).to_dict()["metrics"])


def test_in_slices_checks_and_comparisons():
    options = {"threshold": 0.3, "metric": NEW}
    report = ff.evaluate(TRUTH, y_score=RISK, by={"ward": WARD}, check="dor>=2", **options)
    assert report.passed
    for actual in report.to_dict()["slices"]:
        rows = actual["key"]["ward"] == WARD
        values = {name: actual["metrics"][name]["value"] for name in NEW}
        assert values == pytest.approx(expected(TRUTH[rows], RISK[rows], None), rel=1e-5)
    other = expit(ODDS + RANDOM.normal(size=400))
    comparison = ff.compare(TRUTH, y_score=(RISK, other), **options)
    a = expected(TRUTH, RISK, None)
    b = expected(TRUTH, other, None)
    for name in NEW:
        actual = comparison.metrics[name]
        assert actual.low < actual.value == pytest.approx(b[name] - a[name], abs=1e-5), name


@pytest.mark.parametrize("goal", ["dor", "net_benefit_0.3"])
def test_as_goals(goal):
    cuts = [
        cut for cut in np.unique(RISK) if TRUTH[cut > RISK].any() and not TRUTH[cut <= RISK].all()
    ]
    counts = [metrics.confusion_matrix(TRUTH, cut <= RISK).ravel() for cut in cuts]
    each = [
        tp * tn / (fp * fn) if goal == "dor" else (tp - fp * 3 / 7) / 400
        for tn, fp, fn, tp in counts
    ]
    assert ff.evaluate(TRUTH, y_score=RISK, maximize=goal).decision.value == pytest.approx(
        max(each)
    )


@pytest.mark.parametrize(
    "options",
    [
        {"y_pred": RISK > 0.5, "metric": "net_benefit"},
        {"y_score": ODDS, "metric": "net_benefit"},
        {"y_score": RISK, "maximize": "net_benefit"},
    ],
)
def test_net_benefit_asks_for_its_risk_where_no_threshold_gives_one(options):
    with pytest.raises(ff.InputError, match=r"net_benefit_0\.1"):
        ff.evaluate(TRUTH, **options)


def test_the_interval_of_the_odds_ratio():
    actual = ff.interval(ff.Counts(tp=30, fp=12, fn=9, tn=70), "dor")
    peer = stats.contingency.odds_ratio([[30, 12], [9, 70]], kind="sample").confidence_interval()
    assert (actual.low, actual.high) == pytest.approx(tuple(peer))


@pytest.mark.parametrize(
    ("scores", "reason"),
    [([1, 0.4, 0.6, 0.2], "no logit"), ([0.9, 0.8, 0.6, 0.2], "do not overlap")],
)
def test_a_slope_that_cannot_be_fitted_says_why(scores, reason):
    assert (
        reason in ff.evaluate([1, 1, 0, 0], y_score=scores).metrics["calibration_slope"].undefined
    )


def test_net_benefit_at_a_named_risk_is_the_decision_curve_unless_a_threshold_is_set():
    name = "net_benefit_0.1"
    other = expit(ODDS)
    ours, theirs = (expected(TRUTH, risk, None, 0.1)["net_benefit"] for risk in (RISK, other))
    report = ff.evaluate(TRUTH, y_score=RISK, metric=name, by={"ward": WARD})
    actual = report.metrics[name]
    assert actual.low < actual.value == pytest.approx(ours)
    assert actual == ff.evaluate(TRUTH, y_score=RISK, metric=name, threshold=0.1).metrics[name]
    for part in report.to_dict()["slices"]:
        rows = part["key"]["ward"] == WARD
        own = expected(TRUTH[rows], RISK[rows], None, 0.1)["net_benefit"]
        assert part["metrics"][name]["value"] == pytest.approx(own)
    assert "Net benefit at 0.1" in str(report).split("Slices by")[1]
    change = ff.compare(TRUTH, y_score=(RISK, other), metric=name).metrics[name]
    assert change.low < change.value == pytest.approx(theirs - ours)
    assert change.high - change.low < 0.05
    flagged = RISK >= 0.5
    at_half = ((flagged & TRUTH).sum() - (flagged & ~TRUTH).sum() / 9) / 400
    assert ff.evaluate(TRUTH, y_score=RISK, threshold=0.5).metric(name) == pytest.approx(at_half)


def test_models_are_not_compared_at_two_prices_of_a_false_alarm():
    with pytest.raises(ff.InputError, match=r"Name one risk for both"):
        ff.compare(TRUTH, y_score=(RISK, expit(ODDS)), threshold=[0.2, 0.4], metric="net_benefit")


def test_a_ratio_of_groups_is_no_surer_than_one_of_single_cases():
    options = {"y_score": RISK, "threshold": 0.97, "metric": ["dor", "lr_positive"]}
    single, grouped = (ff.evaluate(TRUTH, group=g, **options) for g in (None, np.arange(400)))
    for name in options["metric"]:
        assert grouped.metrics[name].high >= single.metrics[name].high > 20


def test_a_check_without_a_value_says_why():
    report = ff.evaluate([1, 1, 0, 0], [1, 0, 0, 0], check="dor>=5")
    assert "as it has no value" in " ".join(str(report).split())


def test_calibration_of_class_probabilities_asks_for_a_class():
    scores = RANDOM.dirichlet([1, 1, 1], 60)
    with pytest.raises(ff.InputError, match="Name one class"):
        ff.evaluate(np.arange(60) % 3, y_score=scores, metric="observed_expected")


def test_a_calibration_bin_keeps_its_cases_at_another_prevalence():
    true = [1] * 9 + [0] * 12 + [1] * 11 + [0] * 8
    risk = [0.55] * 21 + [0.95] * 19
    actual = ff.evaluate(true, y_score=risk, prevalence=0.1).to_dict()["calibration"]["bins"][0]
    ends = np.array(stats.binomtest(9, 21).proportion_ci(method="wilson"))
    assert [actual["low"], actual["high"]] == pytest.approx(expit(logit(ends) + logit(0.1)))


def test_a_strict_level_can_still_name_a_winner():
    comparison = ff.compare(TRUTH, y_score=(RISK, RISK), threshold=[0.1, 0.8], level=0.999)
    actual = json.loads(json.dumps(comparison.to_dict()))["metrics"]["recall"]
    assert (actual["better"], actual["p_value_is_bound"]) == ("a", True)
