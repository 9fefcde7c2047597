"""Intervals against SciPy, textbook formulas in plain loops, and a bootstrap of the rows."""

import math
from functools import partial
from statistics import variance

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit
from scipy.stats import binomtest
from scipy.stats import t as student

import fourfold as ff
from fourfold._metrics.catalog import METRICS
from fourfold._metrics.entry import CountMetric, ScoreMetric

from .asking import ends
from .textbook import SIDES, Z

COUNTED = [metric for metric in METRICS if isinstance(metric, CountMetric)]
SCORED = [metric for metric in METRICS if isinstance(metric, ScoreMetric)]
AREAS = ("roc_auc", "average_precision")
COUNTS = ff.Counts(tp=60, fp=25, fn=15, tn=200)


def sample(n, gap=1.2):
    random = np.random.default_rng(0)
    truth = random.random(n) < 0.4
    return truth, random.normal(gap * (truth - 0.5)), random.lognormal(size=n)


def delong_error(truth, score):
    wins = [[(p > n) + (p == n) / 2 for n in score[~truth]] for p in score[truth]]
    sides = np.mean(wins, axis=1).tolist(), np.mean(wins, axis=0).tolist()
    return math.sqrt(sum(variance(side) / len(side) for side in sides))


def assert_sound(estimate, value, metric):
    if math.isnan(value):
        assert np.isnan([estimate.value, *ends(estimate)]).all(), metric.name
    else:
        assert estimate.value == pytest.approx(value), metric.name
        assert metric.low <= estimate.low <= estimate.value <= estimate.high <= metric.high


@pytest.mark.parametrize("method", ["wilson", "exact"])
@pytest.mark.parametrize("level", [0.8, 0.95, 0.999])
@pytest.mark.parametrize(("hits", "n"), [(0, 1), (1, 1), (0, 20), (20, 20), (3, 7), (999, 10**6)])
def test_proportions_agree_with_scipy(method, level, hits, n):
    counts = ff.Counts(tp=hits, fn=n - hits, fp=4, tn=9)
    found = ff.interval(counts, "recall", method=method, level=level)
    assert ends(found) == pytest.approx(tuple(binomtest(hits, n).proportion_ci(level, method)))
    assert found.method == method


@pytest.mark.parametrize(
    ("name", "hits", "n"),
    [
        ("accuracy", 260, 300),
        ("error_rate", 40, 300),
        ("baseline_accuracy", 225, 300),
        ("precision", 60, 85),
        ("specificity", 200, 225),
        ("npv", 200, 215),
        ("jaccard", 60, 100),
        ("flag_rate", 85, 300),
    ],
)
def test_each_proportion_has_its_own_denominator(name, hits, n):
    expected = binomtest(hits, n).proportion_ci(method="wilson")
    assert ends(ff.interval(COUNTS, name)) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(("name", "top", "bottom"), [("lr+", 60, 25), ("lr-", 15, 200)])
def test_likelihood_ratios(name, top, bottom):
    error = math.sqrt(1 / top - 1 / 75 + 1 / bottom - 1 / 225)
    expected = top / 75 / (bottom / 225) * np.exp(SIDES * Z * error)
    assert ends(ff.interval(COUNTS, name)) == pytest.approx(expected)
    assert ff.interval(COUNTS, name).method == "log"


def test_predictive_values_at_a_prevalence():
    se, sp, p = 60 / 75, 200 / 225, 0.02
    ppv = math.log(se * p / ((1 - sp) * (1 - p))), (1 - se) / se / 75 + sp / (1 - sp) / 225
    npv = math.log(sp * (1 - p) / ((1 - se) * p)), se / (1 - se) / 75 + (1 - sp) / sp / 225
    matrix = ff.ConfusionMatrix([[200, 25], [15, 60]], labels=[0, 1])
    for name, mirror, (middle, spread) in (("precision", "npv", ppv), ("npv", "precision", npv)):
        expected = expit(middle + SIDES * Z * math.sqrt(spread))
        assert ends(ff.interval(COUNTS, name, prevalence=p)) == pytest.approx(expected)
        assert ff.interval(COUNTS, name, prevalence=p).method == "logit"
        assert ends(ff.interval(matrix, mirror, label=0, prevalence=p)) == pytest.approx(expected)


@pytest.mark.parametrize("digits", [0, 9])
@pytest.mark.parametrize("sign", [1, -1])
def test_delong_agrees_with_all_pairs(digits, sign):
    truth, score, _ = sample(200)
    score = score.round(digits)
    sweep = ff.Sweep.from_scores(truth, sign * score, lower_is_positive=sign < 0)
    found = ff.interval(sweep, "roc_auc")
    assert ends(found) == pytest.approx(found.value + SIDES * Z * delong_error(truth, score))
    assert found.method == "delong"


def test_delong_past_the_range_is_cut_off_as_proc_does():
    truth, score = np.repeat([False, True], 20), np.r_[0:20, 18.5:38]
    sweep, reach = ff.Sweep.from_scores(truth, score), Z * delong_error(truth, score)
    found, auc = ff.interval(sweep, "roc_auc", method="delong"), sweep.metric("roc_auc")
    assert (ends(found), found.method) == (pytest.approx((auc - reach, 1)), "delong")


def test_an_area_that_few_cases_decide_is_taken_in_log_odds():
    truth, score, _ = sample(80)
    wins = score[truth][:, None] > score[~truth]
    parts = [side.var(ddof=1) / len(side) for side in (wins.mean(1), wins.mean(0))]
    freedom = sum(parts) ** 2 / sum(p**2 / (n - 1) for p, n in zip(parts, wins.shape, strict=True))
    auc, reach = wins.mean(), student.ppf(0.975, freedom) * math.sqrt(sum(parts))
    assert 3 < min(wins.shape) * (1 - auc) < 10
    found = ff.interval(ff.Sweep.from_scores(truth, score), "roc_auc")
    assert ends(found) == pytest.approx(expit(logit(auc) + SIDES * reach / (auc * (1 - auc))))


def test_a_rare_class_gets_score_intervals():
    truth = np.arange(500) < 10
    sweep = ff.Sweep.from_scores(truth, np.random.default_rng(0).normal(truth))
    auc, ap = ff.interval(sweep, "roc_auc", method="newcombe"), ff.interval(sweep, "ap")
    assert (auc.method, ap.method) == ("newcombe", "delta-exact")
    for a in ends(auc):  # Hanley and McNeil's variance, with the mean of the classes' sizes
        pairs = a * (1 - a) + 249 * (a / (2 - a) + 2 * a * a / (1 + a) - 2 * a * a)
        assert abs(auc.value - a) == pytest.approx(Z * math.sqrt(pairs / 4900))
    default = ff.interval(sweep, "roc_auc")
    assert default.method == "delong-logit-unseen"
    assert default.low <= auc.low


def test_resampled_counts_agree_with_resampled_rows():
    truth, score, weight = sample(600)
    rows = np.random.default_rng(1).integers(0, 600, (3000, 600))
    for each in (None, weight):
        t, p, w = truth[rows], score[rows] >= 0, 1 if each is None else each[rows]
        f1 = 2 * (w * (t & p)).sum(1) / ((w * t).sum(1) + (w * p).sum(1))
        matrix = ff.ConfusionMatrix.from_predictions(truth, score >= 0, sample_weight=each)
        found = ff.interval(matrix, "f1", resamples=3000)
        assert ends(found) == pytest.approx(np.quantile(f1, [0.025, 0.975]), abs=0.008)


def test_pooled_scores_agree_with_resampled_rows():
    truth, score, _ = sample(2000)
    rows = np.sort(np.random.default_rng(1).integers(0, 2000, (1000, 2000)))
    hits = truth[np.argsort(-score)][rows]
    areas = (hits * hits.cumsum(1) / np.arange(1, 2001)).sum(1) / hits.sum(1)
    for method in (None, "bootstrap"):
        found = ff.interval(ff.Sweep.from_scores(truth, score), "ap", method=method)
        assert ends(found) == pytest.approx(np.quantile(areas, [0.025, 0.975]), abs=0.005)


def test_heavy_negatives_take_no_certainty_from_the_positives():
    truth, pred, count = [1, 1, 0, 0], [1, 0, 1, 0], [60, 2, 20, 80]
    plain, heavy = (
        ff.interval(
            ff.ConfusionMatrix.from_predictions(truth, pred, count=count, sample_weight=w), "youden"
        )
        for w in (None, [1, 1, 500, 500])
    )
    assert heavy.method == "jeffreys"
    assert ends(heavy) == pytest.approx(ends(plain))


@pytest.mark.parametrize("scale", [1e-200, 3, 1e200])
@pytest.mark.parametrize("n", [12, 200])
def test_the_scale_of_the_weights_does_not_matter(scale, n):
    truth, score, weight = sample(n)
    first, second = (
        ff.Sweep.from_scores(truth, expit(score), sample_weight=weight * k) for k in (1, scale)
    )
    for metric in COUNTED + SCORED:
        for prevalence in (None, 0.1):
            a, b = (
                ff.interval(
                    s if metric in SCORED else s.at(0.5), metric.name, prevalence=prevalence
                )
                for s in (first, second)
            )
            factor = scale if metric.name == "flagged" else 1
            assert np.divide(ends(b), factor) == pytest.approx(ends(a)), metric.name


def test_counted_rows_are_repeated_rows():
    truth, score, _ = sample(40)
    score = expit(score)
    counted = ff.Sweep.from_scores(truth, score, count=[3] * 40)
    repeated = ff.Sweep.from_scores(truth.repeat(3), score.repeat(3))
    for metric in SCORED:
        a, b = (vars(ff.interval(sweep, metric.name)) for sweep in (counted, repeated))
        assert a == pytest.approx(b)


@pytest.mark.parametrize(("groups", "gap"), [(150, 1.2), (1200, 1.2)])
def test_copies_within_a_group_add_no_certainty(groups, gap):
    truth, score, _ = sample(groups, gap)
    alone = ff.evaluate(truth, y_score=score, threshold=0, interval="bootstrap").to_dict()
    group = np.arange(groups).repeat(8)
    copied = ff.evaluate(truth[group], y_score=score[group], threshold=0, group=group).to_dict()
    for name in ("accuracy", "recall", "f1", "mcc", "roc_auc", "average_precision"):
        a, b = (m[name]["high"] - m[name]["low"] for m in (alone["metrics"], copied["metrics"]))
        assert 0.85 < b / a < 1.2, name


def test_groups_that_are_all_right_count_as_one_case_each():
    truth, score, _ = sample(40, 50)
    group = np.arange(40).repeat(8)
    found = ff.evaluate(truth[group], y_score=score[group], threshold=0, group=group).metrics
    for name, groups in (("accuracy", 40), ("recall", int(truth.sum()))):
        assert found[name].low == pytest.approx(
            binomtest(groups, groups).proportion_ci(method="wilson").low
        )


def test_a_slice_within_one_group_tells_almost_nothing():
    truth, score, _ = sample(100)
    group = np.arange(100) % 2
    names = ["accuracy", "f1", "roc_auc", "average_precision", "ece"]
    report = ff.evaluate(truth, y_score=expit(score), group=group, by=group, metric=names)
    metrics = report.to_dict()["slices"][0]["metrics"]
    for name in names:
        assert metrics[name]["high"] - metrics[name]["low"] > 0.6, name


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("method", [None, "bootstrap"])
def test_perfect_and_all_wrong_scores_are_uncertain(sign, method):
    widths = []
    for n in (10, 100):
        sweep = ff.Sweep.from_scores([0] * n + [1] * n, sign * (np.arange(2 * n) - n + 0.5))
        found = [ff.interval(sweep, name, method=method) for name in AREAS]
        found += [ff.interval(sweep.at(0), m, method=method) for m in ("accuracy", "f1", "mcc")]
        widths.append(np.array([estimate.high - estimate.low for estimate in found]))
    assert (widths[0] > 0.05).all()
    assert (widths[1] > 0).all()
    assert (widths[1] < widths[0]).all()


@settings(max_examples=30)
@given(
    st.tuples(*[st.sampled_from([0, 0, 1, 2, 9, 0.25, 10**15])] * 4),
    st.sampled_from([None, "bootstrap"]),
)
def test_intervals_of_counts_hold_their_value_and_keep_in_range(cells, method):
    counts = ff.Counts(**dict(zip(("tp", "fp", "fn", "tn"), cells, strict=True)))
    for metric in COUNTED:
        found = ff.interval(counts, metric.name, method=method, resamples=30)
        assert_sound(found, counts.metric(metric.name), metric)


ROWS = st.lists(
    st.tuples(st.integers(0, 2), st.integers(0, 3), st.sampled_from([1, 1, 0.3, 1e-9, 1e12])),
    min_size=1,
    max_size=12,
)


@settings(max_examples=20)
@given(ROWS, st.sampled_from(["macro", "micro", "weighted"]))
def test_intervals_of_a_matrix_hold_their_value_and_keep_in_range(rows, average):
    truth, pred, weight = zip(*rows, strict=True)
    matrix = ff.ConfusionMatrix.from_predictions(
        truth, pred, labels=[0, 1, 2], sample_weight=weight
    )
    for metric in METRICS:
        if metric.name.endswith("_kappa"):
            asked = [{}]
        else:
            asked = [{"average": average}, {"label": 1}] * (metric in COUNTED)
        for options in asked:
            found = ff.interval(matrix, metric.name, resamples=30, **options)
            assert_sound(found, matrix.metric(metric.name, **options), metric)


@given(ROWS, st.sampled_from([None, "bootstrap"]))
def test_intervals_of_scores_hold_their_value_and_keep_in_range(rows, method):
    truth, score, weight = np.array(rows).T
    sweep = ff.Sweep.from_scores(truth > 0, score / 3, sample_weight=weight)
    for metric in SCORED:
        asked = method if metric.name in AREAS else None
        found = ff.interval(sweep, metric.name, method=asked, resamples=30)
        assert_sound(found, sweep.metric(metric.name), metric)


@pytest.mark.parametrize("truth", [[1], [0], [1, 1, 1], ["a"], ["a", "a"]])
@pytest.mark.parametrize("grouped", [False, True])
def test_one_case_or_one_class(truth, grouped):
    report = ff.evaluate(truth, truth, group=list(range(len(truth))) if grouped else None)
    accuracy = report.to_dict()["metrics"]["accuracy"]
    if grouped and len(truth) == 1:
        assert accuracy == {"value": 1}
    else:
        assert accuracy["low"] < 0.6
        assert accuracy["value"] == accuracy["high"] == 1


def test_an_empty_matrix():
    empty = ff.ConfusionMatrix([[0, 0], [0, 0]], labels=[0, 1])
    for metric in COUNTED:
        assert_sound(ff.interval(empty, metric.name), empty.metric(metric.name), metric)


def test_a_seed_fixes_the_resamples():
    sweep = ff.Sweep.from_scores(*sample(100)[:2])
    for resampled in (
        partial(ff.interval, COUNTS, "mcc"),
        partial(ff.interval, ff.Counts(tp=9, fp=0, fn=1, tn=9), "mcc"),
        partial(ff.interval, sweep, "ap", method="bootstrap"),
    ):
        assert resampled(seed=5) == resampled(seed=5) != resampled(seed=6)


def test_undefined_resamples_are_counted():
    counts = ff.Counts(tp=1, fp=1, fn=10, tn=88)
    found = ff.interval(counts, "precision", method="bootstrap", resamples=10_000)
    assert found.undefined_resamples / 10_000 == pytest.approx(0.98**100, abs=0.012)


def test_a_macro_average_over_many_classes_is_moved_against_its_bias():
    random, covered = np.random.default_rng(0), 0
    for _ in range(20):
        truth = random.integers(0, 500, 5000)
        pred = np.where(random.random(5000) < 0.7, truth, (truth + 1) % 500)
        matrix = ff.ConfusionMatrix.from_predictions(truth, pred)
        found = ff.interval(matrix, "f1", average="macro", resamples=100)
        covered += found.low <= 0.7 <= found.high
    assert covered >= 16


@pytest.mark.parametrize(
    "options",
    [{"level": 95}, {"seed": -1}, {"resamples": 1}, {"method": "delong"}, {"prevalence": 1}],
)
def test_bad_options_are_named(options):
    with pytest.raises(ff.InputError, match=next(iter(options))):
        ff.interval(COUNTS, "recall", **options)


def test_balanced_accuracy_doubts_a_small_class_that_is_all_right():
    """Nine right of nine is no surprise at a recall of 0.7, which takes 0.1 off the mean."""
    matrix = ff.ConfusionMatrix([[900, 100, 0], [100, 900, 0], [0, 0, 9]])
    found = ff.interval(matrix, "balanced_accuracy")
    assert (found.method, found.low < found.value - 0.05) == ("jeffreys-mover", True)


def test_a_class_whose_weights_vanish_beside_the_others_could_have_any_f1():
    weights = [1, 1e-170, 1e-170, 1]
    matrix = ff.ConfusionMatrix.from_predictions([0, 1, 1, 2], [0, 1, 2, 2], sample_weight=weights)
    found = ff.interval(matrix, "f1", label=1)
    assert (found.low, found.high) == (0, 1)


def test_a_set_prevalence_adds_no_spread_between_the_classes_to_the_calibration_error():
    scores = np.random.default_rng(0).uniform(0.7, 0.9, 2000)
    found = ff.evaluate(np.arange(2000) < 1000, y_score=scores, prevalence=0.3).metrics["ece"]
    error = scores.std() * np.hypot(0.3, 0.7) / 1000**0.5  # the error is their mean less 0.3
    assert found.high - found.value == pytest.approx(1.96 * error, rel=0.05)
