"""Paired tests against SciPy, all pairs in plain loops, and a bootstrap of the rows."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest, norm

import fourfold as ff

Z = norm.ppf(0.975)


def sample(n, gaps=(1.0, 1.4)):
    random = np.random.default_rng(0)
    truth, shared = random.random(n) < 0.4, random.normal(size=n)
    return truth, *(random.normal(gap * (truth - 0.5) + 0.8 * shared, 0.6) for gap in gaps)


def metrics(*arguments, **options):
    return ff.compare(*arguments, **options).to_dict()["metrics"]


def changed(fixed, broken, same=2000):
    count = [fixed, broken, same // 2, same // 2]
    return ff.compare([1, 0, 1, 0], ([0, 0, 1, 0], [1, 1, 1, 0]), count=count).to_dict()


@pytest.mark.parametrize(("fixed", "broken"), [(163, 161), (9, 1), (0, 6), (5, 5), (700, 600)])
def test_mcnemar_agrees_with_scipy(fixed, broken):
    found = changed(fixed, broken)
    accuracy = found["metrics"]["accuracy"]
    assert (found["fixed"], found["broken"], accuracy["method"]) == (fixed, broken, "mcnemar")
    assert accuracy["p_value"] == pytest.approx(binomtest(fixed, fixed + broken).pvalue)
    assert accuracy["difference"] == pytest.approx((fixed - broken) / (2000 + fixed + broken))


def test_only_a_clear_difference_has_a_winner():
    assert changed(163, 161)["metrics"]["accuracy"]["better"] is None
    assert changed(163, 161)["metrics"]["macro_f1"]["better"] is None
    assert changed(163, 100)["metrics"]["accuracy"]["better"] == "b"
    assert changed(100, 163)["metrics"]["macro_f1"]["better"] == "a"


@pytest.mark.parametrize("digits", [0, 9])
def test_paired_delong_agrees_with_all_pairs(digits):
    truth, *scores = sample(100)
    scores = [score.round(digits) for score in scores]
    a, b = (
        np.array([[(p > n) + (p == n) / 2 for n in s[~truth]] for p in s[truth]]) for s in scores
    )
    error = (
        sum(
            np.array([-1, 1]) @ np.cov(a.mean(k), b.mean(k)) @ [-1, 1] / a.shape[1 - k]
            for k in (0, 1)
        )
        ** 0.5
    )
    found, change = metrics(truth, y_score=scores, threshold=0)["roc_auc"], (b - a).mean()
    assert (found["low"], found["high"]) == pytest.approx((change - Z * error, change + Z * error))
    assert found["p_value"] == pytest.approx(2 * norm.sf(abs(change) / error))
    assert found["method"] == "delong"


def test_the_paired_bootstrap_agrees_with_resampled_rows():
    truth, *scores = sample(1500)
    times = np.random.default_rng(1).multinomial(1500, np.full(1500, 1 / 1500), 1000)

    def f1(score):
        return 2 * (times @ (truth & (score >= 0))) / (times @ truth + times @ (score >= 0))

    def average_precision(score):
        order = np.argsort(-score)
        hits, flagged = times[:, order] * truth[order], times[:, order].cumsum(1)
        return (hits * hits.cumsum(1) / flagged.clip(1)).sum(1) / hits.sum(1)

    found = metrics(truth, y_score=scores, threshold=0)
    for metric in (f1, average_precision):
        expected = np.quantile(metric(scores[1]) - metric(scores[0]), [0.025, 0.975])
        ends = found[metric.__name__]["low"], found[metric.__name__]["high"]
        assert ends == pytest.approx(expected, abs=0.004)


@pytest.mark.parametrize("name", ["accuracy", "macro_f1", "recall", "roc_auc", "average_precision"])
@pytest.mark.parametrize(("n", "passes"), [(20, False), (3000, True)])
def test_an_unchanged_model_is_not_inferior_only_on_enough_cases(name, n, passes):
    truth, score, _ = sample(n)
    result = ff.compare(truth, y_score=(score, score), threshold=0, check=f"{name}>=-0.01")
    assert result.to_dict()["passed"] is passes
    assert result.to_dict()["metrics"][name]["p_value"] > 0.9


@pytest.mark.parametrize("options", [{}, {"group": np.arange(90) // 3}, {"count": [2] * 90}])
def test_swapping_the_models_mirrors_the_result(options):
    truth, a, b = sample(90)
    forth, back = (metrics(truth, y_score=s, threshold=0, **options) for s in ((a, b), (b, a)))
    for name, m in forth.items():
        mirrored = [back[name][key] for key in ("b", "a", "difference", "high", "low", "p_value")]
        assert mirrored == [m["a"], m["b"], -m["difference"], -m["low"], -m["high"], m["p_value"]]


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_scale_of_the_weights_does_not_matter(scale):
    truth, *scores = sample(80)
    weight = np.random.default_rng(2).lognormal(size=80)
    a, b = (
        metrics(truth, y_score=scores, threshold=0, sample_weight=weight * k) for k in (1, scale)
    )
    for name in a:
        assert b[name] == pytest.approx(a[name]), name


def test_copies_within_a_group_add_no_certainty():
    truth, a, b = sample(200)
    group = np.arange(200).repeat(6)
    alone = metrics(truth, y_score=(a, b), threshold=0)
    copied = metrics(truth[group], y_score=(a[group], b[group]), threshold=0, group=group)
    for name in ("accuracy", "f1", "roc_auc", "average_precision"):
        widths = [m[name]["high"] - m[name]["low"] for m in (alone, copied)]
        assert widths[1] == pytest.approx(widths[0], rel=0.15), name


def test_one_positive_or_one_group_shows_no_winner():
    score = np.arange(60.0)
    lone = metrics(score == 59, y_score=(np.roll(score, 30), score), threshold=30)
    assert lone["roc_auc"]["better"] is lone["average_precision"]["better"] is None
    truth, *scores = sample(300, gaps=(0, 3))
    found = metrics(truth, y_score=scores, threshold=0, group=[1] * 300)
    assert not any(metric.get("better") for metric in found.values())


@settings(max_examples=40)
@given(
    st.lists(st.tuples(*[st.integers(0, 2)] * 4), min_size=1, max_size=10),
    st.booleans(),
    st.booleans(),
)
def test_an_interval_holds_its_difference(rows, scored, grouped):
    truth, a, b, group = np.array(rows).T
    options = {"group": group if grouped else None, "resamples": 30}
    if scored:
        found = metrics(truth > 0, y_score=(a / 2, b / 2), **options)
    else:
        found = metrics(truth, (a, b), **options)
    for name, m in found.items():
        if m["difference"] is not None:
            assert m["low"] <= m["difference"] <= m["high"], name
            assert m["low"] < m["high"], name
            assert m["p_value"] is None or 0 <= m["p_value"] <= 1, name


def test_slices_name_a_winner_only_after_allowing_for_their_number():
    """In the north b breaks 12 cases, and in the south it fixes 6, at p = 2 / 64."""
    site, truth = np.repeat(["north", "south"], 20), np.arange(40) % 2
    a, b = truth.copy(), truth.copy()
    b[:12], a[20:26] = 1 - truth[:12], 1 - truth[20:26]
    result = ff.compare(truth, (a, b), by={"site": site})
    north, south = result.to_dict()["slices"]
    assert (north["key"], north["broken"], south["fixed"]) == ({"site": "north"}, 12, 6)
    assert south["metrics"]["accuracy"]["p_value"] == pytest.approx(2 / 64)
    assert [part["metrics"]["accuracy"]["better"] for part in (north, south)] == ["a", None]
    assert "site = north" in str(result)


def test_a_ruined_slice_is_named_among_many_weighted_ones():
    site, truth = np.arange(30).repeat(40), np.arange(1200) % 2
    b = np.where(site == 7, 1 - truth, truth)
    result = ff.compare(truth, (truth, b), by=site, sample_weight=1 + truth)
    better = [part["metrics"]["accuracy"]["better"] for part in result.to_dict()["slices"]]
    assert better == ["a", *[None] * 29]
    assert "The JSON report has every model in every slice" in " ".join(str(result).split())


@pytest.mark.parametrize("output", ["y_pred", "y_score"])
def test_the_order_of_the_rows_changes_no_resample(output):
    random = np.random.default_rng(0)
    true, *models = random.integers(0, 2 if output == "y_pred" else [[2], [9], [9]], (3, 200))
    found = [
        ff.compare(true[order], **{output: [model[order] for model in models]}).to_dict()["metrics"]
        for order in (random.permutation(200) for _ in range(6))
    ]
    ends = [[each[name]["low"] for name in found[0]] for each in found]
    assert ends[1:] == [pytest.approx(ends[0])] * 5


def test_the_answer_says_that_fixed_and_broken_cases_are_not_weighted():
    answers = ([0, 0, 1, 0], [1, 1, 0, 0])
    text = " ".join(str(ff.compare([1, 1, 1, 0], answers, sample_weight=[1, 1, 9, 1])).split())
    assert "b fixes 2 and breaks 1, whatever they weigh." in text
