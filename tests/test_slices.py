"""A slice is named only when it is worse beyond noise, allowing for how many were tried."""

import numpy as np
import pytest
from scipy.stats import fisher_exact

import fourfold as ff
from fourfold._analysis.cases import Cases
from fourfold._analysis.slices import Slice, weaknesses
from fourfold._columns.classes import Classes
from fourfold._columns.mass import Mass


def weak(truth, wrong, part, *, weight=None, group=None):
    mass, true = Mass.of_rows(len(truth), None, weight), truth.astype(int)
    cases = Cases(classes=Classes.of([0, 1]), true=true, pred=true ^ wrong, mass=mass, group=group)
    return weaknesses(
        cases, [Slice({"part": k}, np.flatnonzero(part == k)) for k in np.unique(part)]
    )


def sample(random, kind, extra_errors=0.0, n=1200):
    """Eight slices. With "groups" a group lies in one slice, and with "crossed" in many."""
    group = np.arange(n) // 10
    part = random.integers(0, 8, n)[group if kind == "groups" else slice(None)]
    is_grouped = kind in ("groups", "crossed")
    chance = random.beta(0.4, 1.6, n)[group] if is_grouped else 0.2
    options = {"group": group} if is_grouped else {}
    if kind == "weights":
        options = {"weight": random.lognormal(size=n)}
    wrong = random.random(n) < chance + extra_errors * (part == 3)
    return (random.random(n) < 0.4, wrong, part), options


@pytest.mark.parametrize("kind", ["plain", "weights", "groups", "crossed"])
def test_equal_slices_are_seldom_named(kind):
    random = np.random.default_rng(0)
    samples = (sample(random, kind) for _ in range(300))
    assert np.mean([bool(weak(*rows, **options)) for rows, options in samples]) <= 0.06


@pytest.mark.parametrize("kind", ["plain", "weights", "groups", "crossed"])
def test_a_weak_slice_is_found(kind):
    rows, options = sample(np.random.default_rng(0), kind, extra_errors=0.3, n=5000)
    assert {found.key["part"] for found in weak(*rows, **options)} == {3}


@pytest.mark.parametrize("seed", range(8))
def test_findings_are_those_of_fisher_and_holm(seed):
    (truth, wrong, part), _ = sample(np.random.default_rng(seed), "plain", extra_errors=0.14)
    tried = {}
    for name, among in (("accuracy", truth | True), ("recall", truth), ("specificity", ~truth)):
        for k in range(8):
            table = [
                [np.sum(among & s & w) for w in (wrong, ~wrong)] for s in (part == k, part != k)
            ]
            tried[k, name] = fisher_exact(table, alternative="greater").pvalue
    expected = {}
    for key in sorted(tried, key=tried.get):
        if tried[key] > 0.05 / (24 - len(expected)):
            break
        expected[key] = tried[key]
    found = {(w.key["part"], w.metric): w.p_value for w in weak(truth, wrong, part)}
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("scale", [1e-200, 1e-9, 1e200])
def test_a_slice_counts_by_its_cases_however_it_is_weighted(scale):
    (truth, wrong, part), _ = sample(np.random.default_rng(0), "plain", extra_errors=0.3)
    expected = [w.p_value for w in weak(truth, wrong, part == 3)]
    assert expected
    for weight in (np.full(len(part), scale), np.where(part == 3, 1e-9, 1) * scale):
        for each in (weight, 1 / weight):
            found = weak(truth, wrong, part == 3, weight=each)
            assert [w.p_value for w in found] == pytest.approx(expected, rel=1e-6, abs=0)


def test_one_bad_group_is_not_a_weak_slice():
    group = np.arange(2000) // 50
    truth, wrong, part = group % 2 == 0, group % 5 == 0, group == 0
    assert weak(truth, wrong, part)
    assert not weak(truth, wrong, part, group=group)


def test_a_report_lists_the_worst_first_at_the_shared_threshold():
    (truth, wrong, part), _ = sample(np.random.default_rng(0), "plain", extra_errors=0.3)
    data = {"truth": truth, "score": np.where(truth ^ wrong, 0.4, 0.1), "part": part}
    report = ff.evaluate("truth", y_score="score", data=data, by="part", threshold=0.3)
    slices = report.to_dict()["slices"]
    assert [s["key"] for s in slices if "worse" in s] == [slices[0]["key"]] == [{"part": 3}]
    for each in slices:
        rows = part == each["key"]["part"]
        assert each["n"] == rows.sum()
        assert each["metrics"]["accuracy"]["value"] == pytest.approx(1 - wrong[rows].mean())


def test_one_slice_has_nothing_to_be_worse_than():
    assert not weak(np.arange(50) < 20, np.arange(50) % 2 == 0, np.zeros(50))


def test_too_many_slices_are_refused():
    with pytest.raises(ff.InputError, match="1,001 slices"):
        ff.evaluate([1] * 1001, [1] * 1001, by=np.arange(1001))
