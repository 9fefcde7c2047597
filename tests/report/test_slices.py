"""A slice is named only when it is worse beyond noise, allowing for how many were tried."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from running import as_json, write
from scipy.stats import binomtest, fisher_exact

import fourfold as ff
from fourfold._columns.classes import Classes
from fourfold._columns.weights import Weights
from fourfold._data.cases import Cases
from fourfold._data.design import SamplingDesign
from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import PredictedClasses
from fourfold._data.sliced import Sliced
from fourfold._data.slicing import CodedColumn, Slicing
from fourfold._report.slices.significance import significant_weaknesses


def weak(truth, wrong, part, *, weight=None, group=None):
    """The p-value of each part and metric that is found to be worse."""
    weights, true, parts = (
        Weights.of_rows(len(truth), None, weight),
        truth.astype(int),
        np.unique(part),
    )
    cases = Cases(
        classes=Classes.from_labels([0, 1]),
        true=true,
        design=SamplingDesign(weights, group),
        slicings=(Slicing.from_columns({"part": CodedColumn(parts.searchsorted(part), parts)}),),
    )
    evaluation = Evaluation(PredictedClasses(cases=cases, pred=true ^ wrong))
    found = significant_weaknesses(Sliced.by_each_slicing(evaluation), 0.95)
    return {(k, w.metric): w.p_value for k, each in zip(parts, found, strict=True) for w in each}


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


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["plain", "weights", "groups", "crossed"])
def test_equal_slices_are_seldom_named(kind):
    random = np.random.default_rng(0)
    samples = (sample(random, kind) for _ in range(300))
    assert np.mean([bool(weak(*rows, **options)) for rows, options in samples]) <= 0.06


@pytest.mark.parametrize("kind", ["plain", "weights", "groups", "crossed"])
def test_a_weak_slice_is_found(kind):
    rows, options = sample(np.random.default_rng(0), kind, extra_errors=0.3, n=5000)
    assert {part for part, _ in weak(*rows, **options)} == {3}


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
    assert weak(truth, wrong, part) == pytest.approx(expected)


@pytest.mark.parametrize("scale", [1e-200, 1e-9, 1e200])
def test_a_slice_counts_by_its_cases_however_it_is_weighted(scale):
    (truth, wrong, part), _ = sample(np.random.default_rng(0), "plain", extra_errors=0.3)
    expected = weak(truth, wrong, part == 3)
    assert expected
    for weight in (np.full(len(part), scale), np.where(part == 3, 1e-9, 1) * scale):
        for each in (weight, 1 / weight):
            found = weak(truth, wrong, part == 3, weight=each)
            assert found == pytest.approx(expected, rel=1e-6, abs=0)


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


def test_each_column_has_its_own_table_with_the_metric_that_a_slice_is_worse_in():
    """Both wards are as accurate: one misses positives, and the other flags negatives."""
    truth, ward = np.arange(800) % 2, np.where(np.arange(800) < 400, "N", "S")
    pred = np.where(np.arange(800) % 4 < 2, ward == "S", truth)
    report = ff.evaluate(
        truth, pred, by={"ward": ward, "shift": np.arange(800) // 4 % 2}, metric="f2"
    )
    wards, shifts = str(report).split("Slices by ")[1:]
    header, north, south = (wards.splitlines()[at] for at in (2, 4, 5))
    assert north[: header.index("Recall") + 6].endswith("(!) 0.500")
    assert south[: header.index("Specificity") + 11].endswith("(!) 0.500")
    assert "F2" in wards
    assert "F2" in shifts
    assert "(!)" not in shifts
    assert report.to_pandas("slices")["worse_in"].dropna().tolist() == ["recall", "specificity"]


def test_a_site_of_fifteen_groups_that_is_always_wrong_is_named():
    group = np.arange(6000) // 40
    found = weak(np.arange(6000) % 2 == 0, group < 15, group // 15, group=group)
    assert {part for part, _ in found} == {0}


def test_groups_of_one_case_give_the_same_findings():
    (truth, wrong, part), _ = sample(np.random.default_rng(1), "plain", extra_errors=0.3)
    assert weak(truth, wrong, part).keys() == weak(truth, wrong, part, group=np.arange(1200)).keys()


@pytest.mark.parametrize("missing", [None, "drop"])
@pytest.mark.parametrize("route", ["file", "pandas", "lazy"])
def test_a_blank_key_is_a_slice_of_its_own(folder, route, missing):
    path = write("label,pred,region\n1,1,EU\n0,0,US\n1,0,\n0,1,\n")
    data = {"file": path, "pandas": pd.read_csv(path), "lazy": pl.scan_csv(path)}[route]
    report = ff.evaluate(data=data, by="region", missing=missing)
    assert report.metric("accuracy") == 0.5
    slices = [(each["key"]["region"], each["n"]) for each in report.to_dict()["slices"]]
    assert slices == [(None, 2), ("EU", 1), ("US", 1)]
    assert report.to_polars("slices")["slice"][0] == "region is blank"


SITES = {
    "label": [1, 1, 1, 1, 0, 1, 1, 0, 0, 0],
    "pred": [1, 1, 1, 1, 0, 1, 0, 1, 0, 0],
    "site": [*"aaaaabbbcc"],
}


def test_a_check_can_be_of_the_worst_slice():
    report = ff.evaluate(data=SITES, by="site", check=["recall>=0.8", "worst_slice_recall>=0.8"])
    overall, worst = report.to_dict()["checks"]
    assert overall["passed"]
    assert (worst["passed"], worst["value"], worst["key"]) == (False, 0.5, {"site": "b"})
    assert "leaves out 1 slice" in report.to_markdown()  # c, which has no positive
    assert report.metric("worst_slice_fpr") == 1
    assert report.metric("worst_slice_recall[0]") == 0
    assert report.metric("worst_slice_lift") == 0.75


def test_the_interval_of_the_worst_slice_allows_for_the_picking():
    found = ff.evaluate(data=SITES, by="site").metrics["worst_slice_recall"]
    low = binomtest(1, 2).proportion_ci(0.95, "wilson").low
    high = binomtest(1, 2).proportion_ci(0.975, "wilson").high
    assert (found.low, found.high) == pytest.approx((low, high))


def test_a_slice_in_which_nothing_is_flagged_fails_a_check_of_precision():
    data = SITES | {"pred": [1, 1, 1, 1, 0, 0, 0, 0, 0, 0]}
    report = ff.evaluate(data=data, by="site", check="worst_slice_precision>=0.1")
    assert not report.passed
    assert "where site = b" in report.metrics["worst_slice_precision"].undefined


@pytest.mark.parametrize(
    "call",
    [
        lambda name: ff.evaluate(data=SITES, metric=name),
        lambda name: ff.evaluate(data=SITES).matrix.metric(name),
        lambda name: ff.evaluate("label", y_score="pred", data=SITES, by="site", maximize=name),
        lambda name: ff.evaluate(
            "label", y_score="pred", data=SITES, by="site", require=f"{name}>=0.5"
        ),
        lambda name: ff.compare("label", ("pred", "pred"), data=SITES, metric=name),
    ],
)
def test_the_worst_slice_is_refused_where_it_has_no_meaning(call):
    with pytest.raises(ff.InputError, match="worst_slice_recall is only for"):
        call("worst_slice_recall")


def test_models_are_not_ranked_by_their_worst_slice():
    with pytest.raises(ff.InputError, match="rank_by= cannot be worst_slice_recall"):
        ff.compare("label", ("pred", "pred"), data=SITES, by="site", rank_by="worst_slice_recall")


def test_the_worst_slice_goes_with_folds_and_cutoffs():
    options = {"by": "site", "metric": "worst_slice_accuracy", "threshold": [0.5, 2]}
    report = ff.evaluate("label", y_score="pred", data=SITES, fold=np.arange(10) % 2, **options)
    assert report.metric("worst_slice_accuracy") == 1 / 3


def test_empty_text_is_blank_and_is_the_reference_only_by_name():
    options = {"by": ["", " ", None, "EU"], "y_pred": [1, 0, 1, 0]}
    for reference, expected in ((None, "EU"), ("(blank)", None)):
        slices = ff.evaluate([1, 1, 0, 0], **options, reference=reference).to_dict()["slices"]
        assert [each["n"] for each in slices] == [3, 1]
        assert [each["key"]["by"] for each in slices if "reference" in each] == [expected]


def test_a_column_with_a_comma_in_its_name_is_quoted(folder):
    write('label,pred,"city, state"\n1,1,x\n0,1,y\n')
    slices = as_json("""report a.csv --by '"city, state"'""")["slices"]
    assert sorted(part["key"]["city, state"] for part in slices) == ["x", "y"]


def test_slices_of_many_fractional_values_name_the_way_to_cut_them():
    columns = {"label": np.arange(90) % 2, "pred": np.arange(90) % 3 % 2, "age": np.arange(90) / 4}
    assert "use by='age:quartile'" in " ".join(str(ff.evaluate(data=columns, by="age")).split())


def test_columns_given_as_the_switch_of_the_search_are_pointed_to_data():
    with pytest.raises(ff.InputError, match=r"find_slices= is True or False\. Columns go in data="):
        ff.evaluate([1, 0], [1, 0], find_slices=pd.DataFrame({"age": [30, 40]}))
