"""Which method a metric gets, and the intervals of each class and of the worst."""

from functools import partial
from math import inf, nan

import numpy as np
import pytest

import fourfold as ff
from fourfold import Estimate
from fourfold._intervals.dispatch import estimate, estimate_each_class, estimate_share, of_worst
from fourfold._intervals.estimate import Settings
from fourfold._metrics.statistic import Statistic

from .asking import (
    THREE,
    TWO,
    assert_interval,
    assert_same,
    counted,
    evaluated,
    interval,
    scored,
    scored_classes,
    uneven_weights,
)
from .textbook import (
    clopper_pearson,
    delta_reach,
    in_log_odds,
    macro_area,
    mover,
    moves,
    newcombe,
    outer,
    roc_auc,
    typical,
    weighted_wilson,
    wilson,
)


def metric(name):
    return Statistic.named(name).metric


def each_class(name, cases, **settings):
    return estimate_each_class(iter([metric(name)]), cases, Settings(**settings))[name]


def undefined(reason):
    return Estimate(nan, nan, nan, "none", undefined=reason)


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("recall", "wilson"),
        ("specificity", "wilson"),
        ("lr+", "log"),
        ("precision", "logit"),
        ("accuracy", "bootstrap"),
        ("f1", "bootstrap"),
        ("weighted_recall", "bootstrap"),
    ],
)
def test_only_what_a_prevalence_moves_changes_its_method(name, method):
    assert interval(name, counted(TWO, prevalence=0.1), resamples=20).method == method


@pytest.mark.parametrize(
    ("given", "names"),
    [
        ({"y_pred": np.arange(60) % 4 == 0}, ["mcc", "recall[False]", "kappa", "worst_class_f1"]),
        ({"y_score": scored(24, 36)[1]}, ["observed_expected", "brier", "calibration_slope"]),
    ],
)
def test_several_metrics_at_once_get_what_each_gets_alone(given, names):
    cases = evaluated(np.arange(60) < 24, **given)
    found = estimate(map(Statistic.named, names), cases, Settings(resamples=20))
    expected = [(name, interval(name, cases, resamples=20)) for name in names]
    assert [(statistic.name, each) for statistic, each in found.items()] == expected


@pytest.mark.parametrize("name", ["mcc", "roc_auc", "brier", "macro_roc_auc"])
def test_the_seed_also_fixes_how_very_many_groups_are_dealt(name):
    truth, score = scored_classes(200, 200, 200) if name == "macro_roc_auc" else scored(300, 300)
    cases = evaluated(truth, y_score=score, group=np.arange(600))
    ask = partial(interval, name, cases, method="bootstrap", resamples=10)
    assert ask(seed=5) == ask(seed=5) != ask(seed=6)


def test_an_undefined_metric_says_why():
    found = interval("precision", counted([[3, 0], [2, 0]]))
    assert_same(found, undefined("nothing is predicted positive"))


def test_intervals_can_be_left_out():
    found = interval("accuracy", counted(TWO), method="none")
    assert_same(found, Estimate(0.75, nan, nan, "none"))


@pytest.mark.parametrize(
    ("name", "options", "suitable"),
    [
        ("recall", {"label": 1}, {"wilson", "exact", "bootstrap"}),
        ("worst_class_recall", {}, {"wilson", "exact", "bootstrap"}),
        ("worst_class_mcc", {}, {"bootstrap"}),
        ("mcc", {}, {"bootstrap"}),
    ],
)
def test_a_method_is_refused_where_it_does_not_suit(name, options, suitable):
    ask = partial(ff.interval, ff.ConfusionMatrix(THREE), name, resamples=20, **options)
    for method in suitable:
        assert ask(method=method).method.startswith(method)
    for method in {"wilson", "exact", "delong", "newcombe"} - suitable:
        with pytest.raises(ff.InputError, match="does not suit"):
            ask(method=method)


def test_the_only_class_is_the_worst():
    found = ff.interval(
        ff.ConfusionMatrix([[5]], labels=["a"]), "worst_class_recall", method="exact"
    )
    assert_interval(found, clopper_pearson(1, 5), "exact-bonferroni")


def test_a_share_of_rows_is_weighted_and_grouped_as_they_are():
    is_hit = np.arange(60) % 3 == 0
    w = uneven_weights(60)
    found = estimate_share(is_hit, counted(THREE, sample_weight=w).design, Settings())
    assert_interval(found, weighted_wilson(w[is_hit], w[~is_hit], *[typical(w)] * 2), "wilson")
    # Each group has the same share, so each counts as one case.
    found = estimate_share(is_hit, counted(THREE, group=np.arange(60) // 6).design, Settings())
    assert_interval(found, wilson(1 / 3, 10), "wilson")


def test_each_class_has_the_interval_of_its_own_share():
    cases = counted([[5, 0, 0], [3, 0, 0], [1, 2, 4]])
    for found, (hits, n) in zip(each_class("recall", cases), [(5, 5), (0, 3), (4, 7)], strict=True):
        assert_same(found, Estimate(hits / n, *wilson(hits / n, n), "wilson"))


@pytest.mark.parametrize(
    ("name", "row", "reason"),
    [
        ("recall", 1, "it never occurs in the truth"),
        ("precision", 2, "it is never predicted"),
        ("f1", 2, "it is never predicted"),
        ("f1", 3, "it never occurs in the truth"),
    ],
)
def test_a_class_without_a_value_has_the_first_reason_that_applies(name, row, reason):
    cases = counted([[5, 1], [0, 0], [1, 2]], labels=range(4))
    assert_same(each_class(name, cases)[row], undefined(reason))


def test_a_class_whose_weights_all_but_vanish_may_have_any_share():
    cases = evaluated([0, 1, 1, 2], [0, 1, 2, 2], sample_weight=[1, 1e-200, 1e-200, 1])
    assert each_class("recall", cases)[1] == Estimate(0.5, 0, 1, "wilson")


@pytest.mark.parametrize("method", [None, "exact", "bootstrap", "none"])
@pytest.mark.parametrize(
    "design",
    [{}, {"group": np.arange(40) % 8}, {"prevalence": 0.1}, {"sample_weight": uneven_weights(40)}],
    ids="".join,
)
def test_a_list_of_classes_has_what_each_gets_when_it_is_named(design, method):
    truth, score = scored(15, 25)
    cases, names = evaluated(1 * truth, y_score=score, **design), ["mcc", "precision", "roc_auc"]
    settings = {"method": method, "resamples": 10}
    found = estimate_each_class(map(metric, names), cases, Settings(**settings))
    assert list(found) == names
    for name in names:
        for label, each in zip((0, 1), found[name], strict=True):
            assert_same(each, interval(f"{name}[{label}]", cases, **settings))


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "partial_auc_0.1"])
@pytest.mark.parametrize(
    "design", [{}, {"group": np.arange(40) % 8}, {"sample_weight": uneven_weights(40)}], ids="".join
)
def test_the_area_of_each_class_is_that_of_its_own_column(name, design):
    truth, scores = scored_classes(15, 0, 25)
    found = each_class(name, evaluated(truth, y_score=scores, labels=range(3), **design))
    for row in (0, 2):
        alone = evaluated(truth == row, y_score=scores[:, row], **design)
        assert_same(found[row], interval(name, alone))
    assert_same(found[1], undefined("it never occurs in the truth"))


def test_over_a_hundred_classes_are_listed_without_resampling():
    matrix = [[6, 5], [5, 7]]
    hundred, more = (counted(matrix, labels=range(classes)) for classes in (100, 101))
    assert each_class("youden", hundred, resamples=10)[0].method == "bootstrap"
    assert_same(each_class("youden", more)[0], Estimate(6 / 11 - 5 / 12, nan, nan, "none"))
    assert_same(each_class("recall", more)[0], Estimate(6 / 11, *wilson(6 / 11, 11), "wilson"))
    asked = each_class("recall", more, method="bootstrap")
    assert_same(asked[0], Estimate(6 / 11, nan, nan, "none"))


@pytest.mark.parametrize("weight", [None, np.full(8, 0.5)])
def test_over_a_hundred_areas_are_listed_without_resampling(weight):
    truth, scores = scored_classes(3, 5, *[0] * 99, gap=20)
    cases = evaluated(truth, y_score=scores, labels=range(101), sample_weight=weight)
    assert_interval(each_class("roc_auc", cases)[0], newcombe(1, 3, 5), "newcombe")
    asked = each_class("roc_auc", cases, method="bootstrap")
    assert_same(asked[0], Estimate(1, nan, nan, "none"))


def test_only_the_good_end_of_the_worst_class_is_corrected_for_the_choice():
    cases, strict = counted(THREE, labels=range(4)), 1 - 0.05 / 3  # the fourth class has no cases
    expected = np.array([wilson(12 / 20, 20)[0], wilson(12 / 20, 20, strict)[1]])
    assert_interval(interval("worst_class_recall", cases), expected, "wilson-bonferroni")
    assert_interval(interval("worst_class_fnr", cases), 1 - expected[::-1], "wilson-bonferroni")


def test_the_worst_net_benefit_is_at_the_risk_of_the_threshold():
    truth, score = scored(15, 25)
    cases = evaluated(truth, y_score=score, threshold=0.25)
    found = interval("worst_class_net_benefit", cases, resamples=20)
    assert found == interval("worst_class_net_benefit_0.25", cases, resamples=20)


@pytest.mark.parametrize(
    ("name", "parts", "expected"),
    [
        ("mcc", [(nan, nan, "none"), (0.2, 0.7, "log")], (-1, 0.7, "log-bonferroni")),
        ("fnr", [(0.2, 0.7, "log"), (nan, nan, "none")], (0.2, 1, "log-bonferroni")),
        ("mcc", [(nan, nan, "log")], (-1, 1, "none-bonferroni")),
        ("log_loss", [(0.2, inf, "delta"), (0.3, 2, "delta")], (0.3, inf, "delta-bonferroni")),
    ],
)
def test_a_part_without_an_interval_may_be_the_worst(name, parts, expected):
    each = [Estimate(0.5, *part) for part in parts]
    assert of_worst(metric(name), 0.5, lambda _: each, Settings()) == Estimate(0.5, *expected)


def test_an_infinite_loss_in_one_part_makes_both_ends_infinite():
    each = [Estimate(inf, inf, inf, "delta"), Estimate(1, 0.3, 2, "delta")]
    found = of_worst(metric("log_loss"), inf, lambda _: each, Settings())
    assert found == Estimate(inf, inf, inf, "delta-bonferroni")


def test_a_mean_of_the_areas_of_large_classes_has_the_spread_of_its_moves():
    (truth, scores), ones = scored_classes(50, 50, 50), np.ones(150)
    statistic = partial(macro_area, roc_auc, truth, scores)
    expected = in_log_odds(statistic(ones), delta_reach(moves(statistic, ones)))
    with_unused_class = evaluated(truth, y_score=np.c_[scores, np.zeros(150)], labels=range(4))
    assert_interval(interval("macro_roc_auc", with_unused_class), expected, "delta")


@pytest.mark.parametrize(("average", "shares"), [("macro", [1, 1, 1]), ("weighted", [2, 3, 20])])
def test_small_classes_widen_a_mean_of_areas_to_what_their_own_intervals_allow(average, shares):
    truth, scores = scored_classes(2, 3, 20, gap=20)
    cases = evaluated(truth, np.roll(truth, 1), y_score=scores)  # the predictions play no part
    expected = mover(shares, [1, 1, 1], [newcombe(1, n, 25 - n) for n in (2, 3, 20)])
    found = interval(f"{average}_roc_auc", cases)
    assert_interval(found, outer(expected, wilson(1, 25)), "wilson-mover")


def test_a_class_that_is_only_predicted_may_add_anything_to_a_mean_of_areas():
    scores = np.repeat([[0.8, 0.1, 0.1], [0.1, 0.4, 0.5]], 30, axis=0)
    cases = evaluated(np.arange(60) // 30, y_score=scores, labels=range(3))
    perfect = newcombe(1, 30, 30)
    expected = outer(mover([1, 1, 1], [1, 1, 0], [perfect, perfect, (0, 1)]), wilson(2 / 3, 60))
    assert_interval(interval("macro_roc_auc", cases), expected, "wilson-mover")


@pytest.mark.parametrize(
    ("name", "sizes", "method"),
    [
        ("macro_roc_auc", [49, 50, 50], "delta-mover"),
        ("ovo_roc_auc", [4, 9, 12], "delta"),
        ("macro_roc_auc", [1] * 100, "delta-mover"),
        ("macro_roc_auc", [1] * 101, "delta"),
    ],
)
def test_only_an_average_over_up_to_a_hundred_classes_heeds_a_small_one(name, sizes, method):
    truth, scores = scored_classes(*sizes)
    assert interval(name, evaluated(truth, y_score=scores)).method == method
