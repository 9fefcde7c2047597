"""Gaps from a reference slice, against SciPy's intervals."""

import math

import numpy as np
import pytest
from running import as_json, refusal, run, write
from scipy import stats
from scipy.stats.contingency import relative_risk

import fourfold as ff

CELLS = {"a": (90, 40, 30, 240), "b": (35, 45, 25, 95), "c": (12, 0, 8, 30)}  # tp, fp, fn, tn
TEXT = "site,label,pred,n\n" + "".join(
    f"{site},{true},{pred},{n}\n"
    for site, cells in CELLS.items()
    for (true, pred), n in zip(((1, 1), (0, 1), (1, 0), (0, 0)), cells, strict=True)
)
SHARES = {
    "flag_rate": lambda tp, fp, fn, tn: (tp + fp, tp + fp + fn + tn),
    "recall": lambda tp, fp, fn, tn: (tp, tp + fn),
    "fpr": lambda tp, fp, fn, tn: (fp, fp + tn),
    "precision": lambda tp, fp, fn, tn: (tp, tp + fp),
}
LEVEL = 1 - 0.05 / 8  # two slices, with four gaps each


def by_site(extra=""):
    slices = as_json(f"report {write(TEXT)} --count n --by site {extra}")["slices"]
    return {each["key"]["site"]: each for each in slices}


@pytest.mark.parametrize("metric", SHARES)
def test_a_gap_has_newcombes_interval_and_the_log_methods(folder, metric):
    ours, theirs = (SHARES[metric](*CELLS[site]) for site in "ba")
    (p, q), gap = (hits / n for hits, n in (ours, theirs)), by_site()["b"]["gaps"][metric]
    one, other = (stats.binomtest(*each).proportion_ci(LEVEL, "wilson") for each in (ours, theirs))
    ratio = relative_risk(*ours, *theirs).confidence_interval(LEVEL)
    assert gap == pytest.approx(
        {
            "difference": p - q,
            "low": p - q - math.hypot(p - one.low, other.high - q),
            "high": p - q + math.hypot(one.high - p, q - other.low),
            "ratio": p / q,
            "ratio_low": ratio.low,
            "ratio_high": ratio.high,
        }
    )


def test_the_reference_is_the_largest_slice_unless_one_is_named(folder):
    assert [site for site, each in by_site().items() if "gaps" not in each] == ["a"]
    named = by_site("--reference c")
    assert named["c"]["reference"]
    assert named["a"]["gaps"]["recall"]["ratio"] == pytest.approx(0.75 / 0.6)
    assert named["a"]["gaps"]["fpr"]["ratio"] is None  # c has no false alarm
    assert by_site("--reference site=c") == named


def test_a_reference_that_would_be_ignored_is_refused(folder):
    start = f"report {write(TEXT)} --count n"
    assert "'a', 'b' and 'c'" in refusal(f"{start} --by site --reference d")
    assert "one value of each column" in refusal(f"{start} --by site --reference a --reference b")
    assert "Slice the cases with --by" in refusal(f"{start} --reference a")


def test_gaps_are_printed_without_a_verdict_and_come_as_a_table(folder):
    printed = run(f"report {write(TEXT)} --count n --by site").out
    assert "Gaps from site = a" in printed
    assert "fair" not in printed
    table = ff.evaluate(data="a.csv", count="n", by="site").to_pandas("slices").set_index("site")
    assert table.loc["c", "recall_gap"] == pytest.approx(0.6 - 0.75)
    assert math.isnan(table.loc["a", "recall_ratio"])
    assert "low" not in by_site("--interval none")["b"]["gaps"]["recall"]


def test_among_many_classes_the_gap_is_in_accuracy():
    first, _ = ff.evaluate([*"abcabcab"], [*"abcabaaa"], by=[*"xxxxxyyy"]).to_dict()["slices"]
    assert first["gaps"].keys() == {"accuracy"}
    assert first["gaps"]["accuracy"]["difference"] == pytest.approx(1 / 3 - 1)


def test_cases_repeated_within_groups_give_no_narrower_interval_than_one_of_each():
    random = np.random.default_rng(0)
    truth, pred, site = random.integers(0, 2, (3, 400))
    rows = np.repeat(np.arange(400), 20)
    once = ff.evaluate(truth, pred, by=site, reference=0)
    often = ff.evaluate(truth[rows], pred[rows], by=site[rows], reference=0, group=rows)
    widths = [
        (table["recall_gap_high"] - table["recall_gap_low"]).max()
        for table in (once.to_pandas("slices"), often.to_pandas("slices"))
    ]
    assert widths[0] <= widths[1] <= 1.05 * widths[0]
