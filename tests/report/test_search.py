"""The search for slices: it finds what was planted, once, and stays silent otherwise."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from running import as_json, refusal, write
from scipy.stats import fisher_exact

import fourfold as ff


def cases(chance, seed=0, size=6000):
    """`chance` gives each row's chance of an error beyond the usual 10%."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({f"c{place}": random.choice([*"abcd"], size) for place in range(4)})
    frame["age"] = random.integers(18, 90, size)
    frame["label"] = random.integers(0, 2, size)
    is_wrong = random.random(size) < 0.1 + chance(frame)
    return frame.assign(pred=np.where(is_wrong, 1 - frame["label"], frame["label"]))


def corner(frame):
    return 0.4 * ((frame["c1"] == "b") & (frame["c3"] == "d"))


def search(data, **options):
    return ff.evaluate(data=data, find_slices=True, interval="none", **options)


def keys(data, **options):
    return [each["key"] for each in search(data, **options).to_dict()["slices"]]


def test_a_corner_is_named_in_words_with_its_own_figures():
    frame = cases(corner)
    is_in, wrong = corner(frame) > 0, frame["label"] != frame["pred"]
    (finding,) = (each for each in search(frame).findings if each.code == "slice_is_worse")
    assert finding.message == (
        f"Where c1 = b and c3 = d: {is_in.sum()} cases, {wrong[is_in].mean():.1%} wrong against "
        f"{wrong[~is_in].mean():.1%} elsewhere. They hold "
        f"{wrong[is_in].sum() / wrong.sum():.0%} of all errors."
    )
    table = [[np.sum(side & w) for w in (wrong, ~wrong)] for side in (is_in, ~is_in)]
    (found,) = search(frame).to_dict()["slices"]
    assert found["worse"][0]["p_value"] == pytest.approx(
        fisher_exact(table, "greater").pvalue, rel=1e-9, abs=0
    )


def test_the_number_tried_is_that_of_the_slices_with_ten_cases():
    frame = cases(corner, size=150).drop(columns="age")
    columns = [c for size in (1, 2) for c in combinations(frame.columns[:4], size)]
    expected = sum((frame.groupby(list(each)).size() >= 10).sum() for each in columns)
    assert search(frame).to_dict()["search"]["tried"] == expected


@pytest.mark.parametrize("seed", range(5))
def test_one_condition_is_not_dressed_up_with_a_second_or_repeated_by_a_proxy(seed):
    frame = cases(lambda f: 0.15 * (f["c0"] == "a"), seed)
    frame["town"] = frame["c0"] + frame["c2"]
    assert keys(frame) == [{"c0": "a"}]


@pytest.mark.parametrize("seed", range(5))
def test_a_gradient_is_one_range(seed):
    (key,) = keys(cases(lambda f: 0.4 * ((f["age"] - 18) / 72) ** 3, seed, 20_000))
    assert key.keys() == {"age"}
    assert key["age"].endswith(" or more")


def test_causes_that_overlap_are_each_named_without_their_overlap():
    frame = cases(lambda f: 0.2 * (f["c0"] == "a") + 0.1 * (f["c2"] == "c"), size=40_000)
    assert keys(frame) == [{"c0": "a"}, {"c2": "c"}]


def test_a_worse_part_of_a_bad_slice_is_named_too():
    frame = cases(lambda f: 0.3 * (f["c1"] == "b") + corner(f) / 2, size=20_000)
    assert keys(frame) == [{"c1": "b", "c3": "d"}, {"c1": "b"}]


def test_misses_are_found_though_accuracy_hides_them():
    frame = cases(lambda f: np.where(f["c2"] == "a", np.where(f["label"], 0.1, -0.1), 0))
    found = search(frame).to_dict()["slices"][0]
    assert (found["key"], [each["metric"] for each in found["worse"]]) == ({"c2": "a"}, ["recall"])


def test_blanks_dates_and_single_whole_numbers_are_searched():
    frame = cases(lambda f: 0.4 * (f["age"] < 25))
    young = frame["age"] < 25
    assert keys(frame.assign(age=frame["age"].where(~young))) == [{"age": None}]
    assert keys(frame.assign(age=np.where(young, 17, frame["age"] % 30 + 20))) == [{"age": 17}]
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(frame.pop("age") - 18, "D")
    assert keys(frame.assign(day=days)) == [{"day": "before 2026-01-08"}]


def test_every_route_finds_the_same(folder):
    frame = cases(lambda f: corner(f) + 0.3 * (f["age"] > 80))
    frame["ok"], frame["day"] = frame["c0"] == "a", pd.date_range("2026", periods=6000, freq="h")
    frame.to_csv("a.csv", index=False)
    frame.to_parquet("a.parquet")
    frame[["label", "c1", "c2", "c0"]].to_csv("truth.csv", index=False)
    counted = frame.groupby(["c1", "c3", "age", "label", "pred"]).size().reset_index(name="n")

    def result(data, **options):
        found = search(data, **options).to_dict()
        return found["slices"], found["search"]["tried"]

    first = result(frame)
    assert len(first[0]) == 2
    for data in (pl.from_pandas(frame), pl.scan_parquet("a.parquet"), "a.csv", "a.parquet"):
        assert result(data) == first
    assert result(frame.drop(columns=["label", "c1"]), truth_from="truth.csv") == first
    assert result(counted, count="n")[0] == first[0]
    assert as_json("report a.csv --find-slices --interval none")["slices"] == first[0]


def test_ids_free_text_and_what_the_model_gave_are_left_out():
    frame = cases(lambda f: 0)
    score = np.where(frame["pred"], 0.5, 0) + np.linspace(0, 0.49, 6000)[::-1]
    others = {
        "row": range(6000),
        "text": [f"message {n}" for n in range(6000)],
        "correct": frame["label"] == frame["pred"],
        "answer": frame["pred"].map({0: "keep", 1: "block"}),
        "raw": 7 * score - 3,
        "old_prob": np.linspace(0, 1, 6000),
        "tags": [["a", "b"]] * 6000,
        "source": "web",
        "empty": pd.Series([None] * 6000, dtype=str),
    }
    kept = {"credit_score": frame["age"] * 9, "store_id": frame["age"] % 7}
    found = search(frame.assign(score=score, **others, **kept), y_pred="pred", y_score="score")
    assert found.to_dict()["search"]["left_out"].keys() == others.keys()
    assert set(found.to_dict()["search"]["columns"]) >= kept.keys()
    assert found.to_dict()["slices"] == []
    assert "found none" in found.to_markdown()
    assert found.to_pandas("slices").empty


def test_a_word_among_numbers_does_not_stop_the_report(folder):
    frame = cases(lambda f: 0.5 * (f["age"] < 22)).astype({"age": object})
    frame.loc[frame["age"] < 22, "age"] = "unknown"
    frame.to_csv("a.csv", index=False)
    assert keys(frame) == keys("a.csv") == [{"age": None}]


def test_a_column_that_cannot_be_read_does_not_stop_the_report(folder):
    cases(corner).assign(wait=pd.to_timedelta(np.arange(6000) % 9, "s")).to_parquet("a.parquet")
    assert keys("a.parquet") == [{"c1": "b", "c3": "d"}]


def test_columns_past_the_limit_are_a_finding():
    frame = cases(corner, size=200)
    wide = frame.assign(**{f"x{place}": np.roll(frame["c0"], place) for place in range(1, 40)})
    (finding,) = (each for each in search(wide).findings if each.code == "column_not_used")
    assert "'x36', 'x37', 'x38' and 'x39'" in finding.message


@pytest.mark.slow
@pytest.mark.parametrize(("weighted", "grouped"), list(product([False, True], repeat=2)))
def test_little_is_found_in_noise(weighted, grouped):
    def finds(seed):
        random, frame = np.random.default_rng([1, seed]), cases(lambda f: 0, seed, 200)
        frame = frame.loc[frame.index.repeat(8 if grouped else 1)]  # a group is always as right
        options = {"group": frame.index.to_numpy()} if grouped else {}
        weights = random.lognormal(size=len(frame)) if weighted else None
        return bool(keys(frame, sample_weight=weights, **options))

    assert sum(map(finds, range(60))) <= 5


def test_many_classes_and_labels_are_searched_by_their_accuracy():
    frame = cases(corner)
    true = frame["age"] % 3
    three = frame.assign(label=true, pred=(true + (frame["label"] != frame["pred"])) % 3)
    assert keys(three) == [{"c1": "b", "c3": "d"}]
    sets = three.assign(label=[[v] for v in three["label"]], pred=[[v] for v in three["pred"]])
    assert keys(sets, multilabel=True) == [{"c1": "b", "c3": "d"}]


def test_a_search_with_nothing_to_search_is_refused(folder):
    path = write("id,label,pred\n1,1,1\n2,0,1\n")
    assert "no column to search. 'id': ids." in refusal(f"report {path} --find-slices")
    with pytest.raises(ff.InputError, match="data="):
        ff.evaluate([1, 0], [1, 0], find_slices=True)
    frame = cases(corner).assign(repeat=np.arange(6000) % 2)
    with pytest.raises(ff.InputError, match="2 repetitions"):
        search(frame, fold=("repeat", "c0"))


def test_numbers_that_begin_late_are_searched_in_ranges(folder):
    frame = cases(lambda f: 0.5 * (f["age"] > 80))
    frame["age"] = frame["age"].where(frame.index >= 2500)
    frame.to_csv("a.csv", index=False)
    assert keys(frame) == keys("a.csv") == keys(frame[::-1])
    assert keys(frame)[0]["age"].endswith(" or more")


def test_a_rare_value_among_many_is_tried():
    frame = cases(lambda f: 0.8 * (f.index < 30))
    store = np.where(frame.index < 30, "rare", [f"s{n % 99}" for n in range(6000)])
    assert keys(frame.assign(store=store)) == [{"store": "rare"}]


@pytest.mark.parametrize("seed", range(12))
def test_a_fault_that_spills_over_a_decile_is_not_blamed_on_its_other_condition(seed):
    found = keys(cases(lambda f: 0.7 * ((f["c0"] == "a") & (f["age"] >= 66)), seed))
    assert [key.keys() for key in found] == [{"c0", "age"}]


def test_what_follows_from_the_score_and_the_truth_is_left_out():
    frame = cases(corner)
    p = np.where(frame.pop("pred"), 0.5, 0.001) + np.random.default_rng(1).random(6000) * 0.49
    others = {
        "surprise": -np.log(np.where(frame["label"], p, 1 - p)).round(3),
        "margin": np.abs(2 * p - 1),
        "result": np.array(["TN", "FP", "FN", "TP"])[2 * frame["label"] + (p >= 0.5)],
    }
    found = search(frame.assign(score=p, **others)).to_dict()
    assert found["search"]["left_out"].keys() == others.keys()
    assert [each["key"] for each in found["slices"]] == [{"c1": "b", "c3": "d"}]


def test_lists_that_begin_after_the_first_rows_are_left_out():
    frame = cases(corner).assign(tags=[None] * 2500 + [["a", "b"]] * 3500)
    assert search(frame).to_dict()["search"]["left_out"] == {"tags": "neither text nor numbers"}


def test_dates_are_cut_into_ranges_even_if_the_first_is_a_word_for_a_blank():
    frame = cases(lambda frame: 0.4 * (frame.index >= 5400))
    days = (np.datetime64("2026-01-01") + np.arange(6000) // 60).astype(str)
    frame["day"] = ["NA", *days[1:]]
    assert keys(frame) == [{"day": "2026-04-01 or later"}]
