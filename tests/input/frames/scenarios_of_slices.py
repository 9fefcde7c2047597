"""Ranges of numbers and the search for slices, within a cluster's row limit and past it."""

import pickle
from contextlib import contextmanager
from unittest import mock

import numpy as np
import pyarrow as pa
import pytest
from running import codes
from scipy.stats import fisher_exact

import fourfold as ff
from fourfold._input.sources import cluster as clusters
from fourfold._input.sources.cluster import sampling
from input.frames.scenarios import (
    NAN,
    assert_only_counts_came_back,
    assert_same,
    collected,
    is_on_a_cluster,
    scenario,
)

ROWS = 40_000


def patients():
    """The model fails on old patients in the north, and on one tablet."""
    random = np.random.default_rng(0)
    age, truth = random.uniform(18, 90, ROWS), random.integers(0, 2, ROWS)
    site = random.choice(["north", "south", "east"], ROWS)
    device = random.choice(["phone", "laptop", "tablet", " "], ROWS, p=[0.5, 0.4, 0.05, 0.05])
    risk = 0.1 + 0.3 * ((age > 68) & (site == "north")) + 0.25 * (device == "tablet")
    pred = truth ^ (random.random(ROWS) < risk)
    return {
        "truth": truth,
        "pred": pred,
        "age": age,
        "site": site,
        "device": device,
        "dose": random.lognormal(0, 2, ROWS).astype(np.float32),
    }


@contextmanager
def past_the_row_limit(sample_size=ROWS):
    """By default the sample has every row, so that the results must be those in memory."""
    with (
        mock.patch.object(clusters, "MOST_ROWS", ROWS - 1),
        mock.patch.object(sampling, "SAMPLE_SIZE", sample_size),
    ):
        yield


def both_reports(make, columns, *names, **options):
    table = pa.table(columns)
    with past_the_row_limit():
        found = ff.evaluate("truth", *names, data=(frame := make(table)), **options)
    assert ("slices_from_sample" in codes(found.to_dict())) == is_on_a_cluster(frame)
    assert "rows_collected" not in codes(found.to_dict())
    return found, ff.evaluate("truth", *names, data=table, **options)


def other_findings(report):
    return [finding for finding in report.findings if finding.code != "slices_from_sample"]


def keys(report):
    return [part["key"] for part in report.to_dict()["slices"]]


@scenario()
def pushed_down_quartiles(make):
    """The ages are 0 to 99.9975 in even steps, so each quarter holds a quarter of the rows."""
    ages = np.random.default_rng(0).permutation(ROWS) / 400
    columns = {"truth": np.arange(ROWS) % 2, "pred": (ages < 25).astype(int), "age": ages}
    found, expected = both_reports(make, columns, "pred", by="age:quartile")
    ranges = ["under 25", "25 to under 50", "50 to under 75", "75 or more"]
    assert [(part["key"]["age"], part["n"]) for part in found.to_dict()["slices"]] == [
        (words, ROWS // 4) for words in ranges
    ]
    assert_same(found, expected, "slices")
    assert other_findings(found) == other_findings(expected)


@scenario()
def pushed_down_ranges_of_awkward_numbers(make):
    random, columns = np.random.default_rng(1), patients()
    columns |= {
        "p": 10.0 ** -random.uniform(0, 300, ROWS),
        "visits": random.geometric(0.4, ROWS),
        "spent": np.where(random.random(ROWS) < 0.6, 0, random.normal(0, 50, ROWS).round()),
        "holes": random.choice([NAN, np.inf, -np.inf, *random.random(20)], ROWS),
        "empty": np.full(ROWS, NAN),
    }
    columns["spent"][7] = 20.5  # the one fraction, without which ranges are named as whole
    for names in (("p", "visits", "empty"), ("spent", "holes", "dose")):
        by = [f"{name}:decile" for name in names]
        found, expected = both_reports(make, columns, "pred", by=by, interval="none")
        assert_same(found, expected, "slices")


@scenario(drop=("drop",), wrong=("wrong",))
def pushed_down_ranges_among_the_cases_that_count(make, missing):
    """Each kind of row that is left out has only old patients, so that any would move the edges."""
    columns, rows = patients(), np.arange(ROWS)
    kind = np.where(columns["age"] > 60, rows % 5, -1)
    columns |= {
        "truth": np.where(kind == 0, 8, np.where(kind == 1, 9, columns["truth"])),
        "pred": pa.array(columns["pred"], mask=kind == 2),
        "w": np.where(kind == 3, 0, 0.5 + rows % 3),
        "n": np.where(columns["age"] < 30, 3, 1),
    }
    options = {"ignore": 9, "relabel": {8: 9}, "sample_weight": "w", "count": "n"}
    by = [("age:quartile", "site")]
    found, expected = both_reports(make, columns, "pred", by=by, missing=missing, **options)
    assert_same(found, expected, "n", "missing", "slices")


@scenario()
def pushed_down_ranges_say_when_few_rows_merge(make):
    """The digits of a row's number set nearly every row apart."""
    digits = {f"digit{place}": np.arange(12_000) // 10**place % 10 for place in range(5)}
    frame = make(pa.table(digits | {"truth": [0, 1] * 6000, "pred": [1, 1, 0] * 4000}))
    by = [f"{name}:decile" for name in digits]
    with mock.patch.object(clusters, "MOST_ROWS", 11_999):
        found = ff.evaluate("truth", "pred", data=frame, by=by, interval="none")
    assert ("rows_collected" in codes(found.to_dict())) == is_on_a_cluster(frame)


@scenario()
def pushed_down_ranges_in_a_comparison(make):
    columns = patients() | {"other": np.arange(ROWS) % 2}
    options = {"y_true": "truth", "y_pred": ["pred", "other"], "by": "age:quartile"}
    with past_the_row_limit():
        found = ff.compare(data=make(pa.table(columns)), **options)
    assert_same(found, ff.compare(data=columns, **options), "slices")


@scenario()
def pushed_down_searching(make):
    columns = patients()
    found, expected = both_reports(make, columns, "pred", find_slices=True)
    assert_same(found, expected, "n", "slices", "search")
    assert other_findings(found) == other_findings(expected)
    old, tablet = found.to_dict()["slices"]
    edge = float(old["key"]["age"].removesuffix(" or more"))
    assert (edge, tablet["key"]) == (pytest.approx(68, abs=1), {"device": "tablet"})
    assert old["n"] == ((columns["age"] >= edge) & (columns["site"] == "north")).sum()
    assert pickle.loads(pickle.dumps(found)).to_dict() == found.to_dict()


@scenario(
    chosen=({"cost_fn": 3, "sample_weight": "w", "id": "case", "by": "age:quartile"}, 1),
    lower=({"lower_is_positive": True, "logits": True}, -1),
)
def pushed_down_searching_at_a_threshold(make, options, sign):
    columns, rows = patients(), np.arange(ROWS)
    score = sign * ((2 * columns.pop("pred") - 1) * (1 + rows % 9) / 10).astype(np.float32)
    columns |= {"score": pa.array(score, mask=rows % 50 == 0), "w": rows % 4 / 3, "case": rows}
    if "id" not in options:
        del columns["w"], columns["case"]
    options = {"y_score": "score", "find_slices": True, "missing": "drop", **options}
    found, expected = both_reports(make, columns, **options)
    assert {"device": "tablet"} in keys(found)
    assert_same(found, expected, *expected.to_dict().keys() & {"slices", "search", "cases", "cost"})


@scenario()
def pushed_down_searching_of_dates_and_of_many_values(make):
    """All shops but the last have as many cases, so their names decide which thousand are tried."""
    random, rows = np.random.default_rng(2), np.arange(ROWS)
    seconds = random.integers(0, 60 * 86_400, ROWS)
    moments = np.datetime64("2026-01-01", "us") + seconds * np.timedelta64(1, "s")
    shop, truth = np.minimum(rows // 25, 1200), random.choice(["cat", "dog", "bird"], ROWS)
    is_wrong = (random.random(ROWS) < 0.05 + 0.3 * (seconds >= 54 * 86_400)) | np.isin(
        shop, [200, 900, 1050]
    )
    columns = {
        "truth": truth,
        "pred": pa.array(np.where(is_wrong, "fish", truth)).dictionary_encode(),
        "seen": moments,
        "sent": pa.array(random.permutation(moments)).cast(pa.string()),
        "shop": np.char.add("shop ", shop.astype(str)),
    }
    found, expected = both_reports(make, columns, "pred", find_slices=True)
    assert keys(found) == [
        {"seen": "2026-02-24 or later"},
        {"shop": "shop 200"},
        {"shop": "shop 900"},
    ]
    assert_same(found, expected, "slices", "search")
    assert other_findings(found) == other_findings(expected)


@scenario()
def pushed_down_searching_of_columns_that_are_not_what_they_seem(make):
    """One time is no date, a category holds numbers, and bytes begin after the first rows."""
    columns, rows = patients(), np.arange(ROWS)
    times = (np.datetime64("2026-03-01T00:00") + rows // 4 * 7).astype(str)
    times[9000] = "soon"
    columns = {
        "truth": columns["truth"],
        "pred": columns["truth"] ^ (rows % 10 == 0) ^ ((rows % 3 == 0) & (rows < 2400)),
        "seen": times,
        "level": pa.array(rows % 7).dictionary_encode(),
        "raw": pa.array([None] * 3000 + [bytes([200, row % 2]) for row in rows[3000:]]),
    }
    frame = make(pa.table(columns))
    with past_the_row_limit():
        found = ff.evaluate("truth", "pred", data=frame, find_slices=True).to_dict()
    assert "level" in found["search"]["columns"]
    assert not [part for part in found["slices"] if "seen" in part["key"]]


@scenario()
def pushed_down_searching_without_a_column_that_varies(make):
    columns = {name: patients()[name] for name in ("truth", "pred")} | {"year": [2026] * ROWS}
    refusal = pytest.raises(ff.InputError, match=r"no column to search\. 'year': a single value")
    with past_the_row_limit(), refusal:
        ff.evaluate(data=make(pa.table(columns)), find_slices=True)


@scenario(
    groups=({"group": "clinic"}, ["clinic"], "groups"),
    labels=({"multilabel": True}, [], "several labels or columns for the classes"),
)
def pushed_down_searching_says_when_it_needs_rows(make, options, more, reason):
    columns = patients() | dict.fromkeys(more, np.arange(ROWS) % 100)
    columns |= {name: np.array(["x", "y"])[columns[name]] for name in ("truth", "pred")}
    options = {"find_slices": True, "interval": "none", "labels": ["x", "y"], **options}
    found = ff.evaluate("truth", "pred", data=(frame := make(pa.table(columns))), **options)
    said = [finding.message for finding in found.findings if finding.code == "rows_collected"]
    assert [text.startswith(f"With {reason}") for text in said] == [True] * is_on_a_cluster(frame)
    assert {"device": "tablet"} in keys(found)
    if is_on_a_cluster(frame):
        refusal = pytest.raises(ff.InputError, match=f"With {reason} and a search for slices, more")
        with past_the_row_limit(), refusal:
            ff.evaluate("truth", "pred", data=frame, **options)


@scenario()
def pushed_down_slices_within_the_row_limit_are_those_in_memory(make):
    columns = patients() | {"n": 1 + np.arange(ROWS) % 3}
    options = {"find_slices": True, "by": "dose:decile", "count": "n"}
    found = ff.evaluate("truth", "pred", data=make(pa.table(columns)), **options)
    expected = ff.evaluate("truth", "pred", data=columns, **options)
    assert_same(found, expected, "n", "slices", "search", "findings")


@scenario()
def pushed_down_slices_from_a_sample_are_counted_in_all_rows(make):
    columns = patients()
    frame = make(pa.table(columns))
    options = {"find_slices": True, "by": "age:quartile", "interval": "none"}
    with past_the_row_limit(8000), collected() as heights:
        found = ff.evaluate("truth", "pred", data=frame, **options)
    assert_only_counts_came_back(frame, heights, 17_000)
    *quartiles, old, tablet = found.to_dict()["slices"]
    edges = [float(part["key"]["age"].split()[0]) for part in quartiles[1:]]
    assert edges == pytest.approx([36, 54, 72], abs=1.5)
    sizes = np.bincount(np.digitize(columns["age"], edges))
    assert [part["n"] for part in quartiles] == sizes.tolist()

    is_wrong = columns["truth"] != columns["pred"]
    is_old = columns["age"] >= float(old["key"]["age"].removesuffix(" or more"))
    masks = is_old & (columns["site"] == "north"), columns["device"] == "tablet"
    for part, mask in zip((old, tablet), masks, strict=True):
        assert part["n"] == mask.sum()
        table = [[np.sum(side & is_wrong), np.sum(side & ~is_wrong)] for side in (mask, ~mask)]
        (accuracy,) = (test for test in part["worse"] if test["metric"] == "accuracy")
        expected = fisher_exact(table, "greater").pvalue
        assert accuracy["p_value"] == pytest.approx(expected, rel=1e-6, abs=1e-300)


@scenario()
def pushed_down_sample_follows_the_seed(make):
    frame = make(pa.table(patients()))
    with past_the_row_limit(500):
        first, again, other = (
            keys(ff.evaluate("truth", "pred", data=frame, by="age:decile", seed=seed))
            for seed in (7, 7, 2**100)
        )
    assert first == again
    assert (first != other) == is_on_a_cluster(frame)


@scenario()
def pushed_down_slice_that_is_worse_only_in_the_sample_is_not_reported(make):
    """Each shop has a right and a wrong row of many cases, and a sample often has just one."""
    rows = np.arange(ROWS)
    columns = {
        "truth": np.array(["cat", "dog", "bird"])[rows // 2 % 3],
        "pred": np.array(["cat", "dog", "bird"])[(rows // 2 + rows % 2) % 3],
        "shop": np.char.add("shop ", np.minimum(rows // 2, 40).astype(str)),
        "n": np.where(rows < 80, 1000, 1),
    }
    with past_the_row_limit(ROWS // 2):
        found = ff.evaluate(data=make(pa.table(columns)), count="n", find_slices=True)
    assert keys(found) == []


@scenario()
def pushed_down_sample_leaves_the_threshold_and_the_errors_to_all_rows(make):
    columns = patients()
    noise = np.random.default_rng(3).normal(0, 0.3, ROWS)
    score = (columns.pop("pred") + noise).round(2)
    columns["score"] = pa.array(score, mask=np.arange(ROWS) < 123)
    frame = make(pa.table(columns))
    options = {"y_score": "score", "find_slices": True, "cost_fn": 2, "interval": "none"}
    with past_the_row_limit(8000):
        with pytest.raises(ff.InputError, match="no value in 123 rows"):
            ff.evaluate("truth", data=frame, **options)
        found = ff.evaluate("truth", data=frame, missing="drop", **options)
    expected = ff.evaluate("truth", data=columns, missing="drop", **options)
    assert_same(found, expected, "n", "counts", "decision")
    assert {"device": "tablet"} in keys(found)


@scenario()
def pushed_down_searching_of_blanks_booleans_and_whole_numbers(make):
    random, rows = np.random.default_rng(4), np.arange(ROWS)
    columns = {
        "visits": random.integers(0, 12, ROWS),
        "is_new": random.random(ROWS) < 0.05,
        "note": random.choice(np.array(["a", "b", " ", None]), ROWS, p=[0.5, 0.44, 0.03, 0.03]),
        "level": random.choice([NAN, *np.arange(19) / 10], ROWS).astype(np.float32),
    }
    faults = [
        columns["visits"] == 3,
        columns["is_new"],
        (columns["note"] != "a") & (columns["note"] != "b"),
        np.isnan(columns["level"]),
        columns["level"] == np.float32(0.7),
    ]
    is_wrong = random.random(ROWS) < 0.05 + 0.3 * np.any(faults, axis=0)
    columns |= {"truth": rows % 2, "pred": rows % 2 ^ is_wrong}
    found, expected = both_reports(make, columns, "pred", find_slices=True, interval="none")
    for key in ({"visits": 3}, {"is_new": True}, {"note": None}, {"level": None}):
        assert key in keys(found)
    assert_same(found, expected, "slices", "search")
