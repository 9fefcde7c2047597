"""Slices along dates and numbers, against pandas, and what is said to move."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from running import as_json, codes, refusal, write

import fourfold as ff

START = np.datetime64("2025-12-24")


def cases(seed=0, size=3000):
    random = np.random.default_rng(seed)
    seconds = random.integers(0, 200 * 86400, size)
    truth = random.random(size) < 0.3
    frame = {"label": truth, "pred": truth ^ (random.random(size) < 0.1)}
    return pd.DataFrame(
        frame | {"day": START + seconds.astype("m8[s]"), "x": random.normal(size=size)}
    )


def sizes(data, by, **options):
    slices = ff.evaluate(data=data, by=by, interval="none", **options).to_dict()["slices"]
    return [(*each["key"].values(), each["n"]) for each in slices]


@pytest.mark.parametrize(
    ("period", "frequency", "pattern"),
    [
        ("day", "D", "%Y-%m-%d"),
        ("week", "W-SUN", "week of %Y-%m-%d"),
        ("month", "M", "%Y-%m"),
        ("quarter", "Q", "%Y-Q%q"),
        ("year", "Y", "%Y"),
    ],
)
def test_periods_are_those_of_pandas_by_every_route(folder, period, frequency, pattern):
    frame = cases(size=500)
    counted = frame["day"].dt.to_period(frequency).value_counts().sort_index()
    expected = [(p.asfreq("D", "start").strftime(pattern), n) for p, n in counted.items()]
    frame.to_csv("a.csv", index=False)
    frame.to_parquet("a.parquet")
    others = (
        frame.astype({"day": "M8[ns]"}),
        frame.assign(day=frame["day"].dt.tz_localize("Asia/Seoul")),
    )
    for data in (
        frame,
        *others,
        pl.from_pandas(frame),
        pl.scan_parquet("a.parquet"),
        "a.csv",
        "a.parquet",
    ):
        assert sizes(data, f"day:{period}") == expected


def dated(*days):
    return write("day,label,pred\n" + "".join(f'"{day}",1,1\n' for day in days))


@pytest.mark.parametrize(
    "days",
    [
        ("31/01/2026", "02/03/2026"),
        ("1/31/2026 9:30 PM", "3/2/2026 1:00 AM"),
        ("31.01.2026", "02.03.2026"),
        ("20260131", "20260302"),
        ("Jan 31, 2026", "March 2, 2026"),
        ("31-Jan-26", "02-Mar-26"),
        ("2026-01-31T23:30:00-05:00", "2026-03-02T00:00:00Z"),
    ],
)
def test_dates_are_read_as_they_are_written(folder, days):
    found = sizes(dated(*days, "", "NA"), "day:day")
    assert found == [("2026-01-31", 1), ("2026-03-02", 1), (None, 2)]


def test_dates_that_can_be_read_two_ways_are_refused(folder):
    message = refusal(f"report {dated('03/03/2026', '03/04/2026')} --by day:month")
    assert "'03/04/2026', which could be 2026-04-03 or 2026-03-04" in message
    assert "'soon'" in refusal(f"report {dated('2026-03-04', 'soon')} --by day:month")
    assert "its year" in refusal(f"report {dated('03/04')} --by day:month")
    assert "cannot cut 'day' by 'hour'" in refusal("report a.csv --by day:hour")
    assert "not a number" in refusal("report a.csv --by day:quartile")


def test_a_column_with_exactly_the_name_wins():
    data = {"label": [1, 0], "pred": [1, 0], "day": [datetime.date(2026, 1, 5)] * 2}
    assert sizes(data | {"day:week": ["a", "b"]}, "day:week") == [("a", 1), ("b", 1)]
    assert sizes(data | {"day_week": ["a", "b"]}, "day:week") == [("week of 2026-01-05", 2)]


@pytest.mark.parametrize(("cut", "parts"), [("quartile", 4), ("decile", 10)])
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_ranges_hold_what_their_words_say_and_equal_shares(cut, parts, dtype):
    frame = cases().round({"x": 3}).astype({"x": dtype})
    found = sizes(frame, f"x:{cut}")
    edges = [float(words.split()[0]) for words, _ in found[1:]]
    typed = frame["x"].astype(str).astype(float)
    expected = pd.cut(typed, [-np.inf, *edges, np.inf], right=False).value_counts(sort=False)
    assert (
        [n for _, n in found] == expected.tolist() == pytest.approx([3000 / parts] * parts, abs=8)
    )


def test_quantiles_are_of_cases_and_never_part_equal_numbers(folder):
    rows = "".join(
        f"{age},1,1,{n}\n" for age, n in [(20, 70), (30, 5), (44, 10), (50, 15), ("", 3)]
    )
    found = sizes(write("age,label,pred,n\n" + rows), "age:quartile", count="n")
    assert found == [("under 30", 70), ("30 to 39", 5), ("40 or more", 25), (None, 3)]


def test_the_score_can_be_cut_and_still_be_detected():
    data = {"label": [0, 0, 1, 1], "score": [0.1, 0.3, 0.6, 0.9]}
    assert [n for _, n in sizes(data, "score:quartile")] == [1, 1, 1, 1]


def found_moves(frame, by="day:week", **options):
    findings = ff.evaluate(data=frame, by=by, interval="none", **options).findings
    return {each.code: each.message for each in findings if each.code.endswith("_moved")}


def test_a_prevalence_that_moves_is_found_with_its_figures():
    frame = cases()
    late = frame["day"] >= "2026-04-01"
    frame["label"] |= late & (frame["x"] > 0)
    before, after = frame["label"].groupby(late).mean()
    expected = f"rises from {before:.1%} before 2026-04 to {after:.1%} from then on"
    assert expected in found_moves(frame, "day:month")["prevalence_moved"]


def test_one_week_that_stands_out_is_found():
    frame = cases()
    frame.loc[frame["day"].between("2026-03-02", "2026-03-09"), ["label", "pred"]] = True
    assert "100.0% where day = week of 2026-03-02" in found_moves(frame)["prevalence_moved"]


def test_a_metric_that_moves_with_a_number_is_found_and_the_prevalence_is_not():
    frame = cases()
    frame["pred"] &= frame["x"] < 1
    found = found_moves(frame, "x:decile")
    assert found.keys() == {"metric_moved"}
    assert "recall falls" in found["metric_moved"]


def test_an_area_that_falls_is_found_though_the_counts_stay():
    frame = cases(size=6000)
    is_wrong = (frame["pred"] != frame["label"]) & (frame["day"] > "2026-04-01")
    margin = np.where(is_wrong, 0.49, np.where(frame["pred"] == frame["label"], 0.3, 0.01))
    frame["score"] = 0.5 + np.where(frame.pop("pred"), margin, -margin)
    assert found_moves(frame)["metric_moved"].startswith("Over time (day), ROC AUC falls")


def test_a_class_that_grows_among_many_is_found():
    frame = cases()
    frame["label"] = frame["pred"] = np.where(
        frame["x"] > 1, "a", np.where(frame["label"], "b", "c")
    )
    frame.loc[(frame["day"] > "2026-05-01") & (frame["x"] < -1), ["label", "pred"]] = "a"
    assert "prevalence of a rises" in found_moves(frame)["prevalence_moved"]
    assert "Prevalence of a" in ff.evaluate(data=frame, by="day:month").to_markdown()
    assert "prevalence of a rises" in found_moves(frame, multilabel=True)["prevalence_moved"]


def test_a_chart_does_not_bridge_a_long_stretch_without_cases(folder):
    path = dated("1970-01-01", "2026-03-02", "2026-03-03", "2026-03-04", "2026-03-06")
    ax = ff.plot(ff.evaluate(data=path, by="day:day"), kind="trend", ax=Figure().subplots())
    assert ax.lines[0].get_xdata() == pytest.approx([0, np.nan, 4.5, 5.5, 6.5, 8.5], nan_ok=True)


@pytest.mark.slow
def test_little_moves_in_noise():
    assert sum(bool(found_moves(cases(seed, 1000), "day:month")) for seed in range(100)) <= 7


def test_the_chart_has_each_periods_value_and_interval():
    frame = cases()
    report = ff.evaluate(data=frame, by="day:month")
    ax = ff.plot(report, kind="trend", ax=Figure().subplots())
    drawn = {artist.get_gid(): artist for artist in ax.get_children()}
    expected = frame["label"].groupby(frame["day"].dt.to_period("M")).mean()
    assert drawn["prevalence"].get_ydata() == pytest.approx(expected.to_numpy())
    band = drawn["prevalence-band"].get_paths()[0].vertices[:, 1]
    assert band.max() == report.to_pandas("slices")["prevalence_high"].max()
    with pytest.raises(ff.InputError, match="along dates or numbers"):
        ff.plot(ff.evaluate(data=frame), kind="trend")


def test_a_comparison_keeps_the_order_of_the_periods(folder):
    cases().assign(other=lambda frame: frame["x"] > 0).to_csv("a.csv")
    found = as_json("compare a.csv --pred pred --pred other --by day:quarter")
    quarters = [each["key"]["day"] for each in found["slices"]]
    assert quarters == ["2025-Q4", "2026-Q1", "2026-Q2", "2026-Q3"]
    assert "slice_got_worse" in codes(found)
