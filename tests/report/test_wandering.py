"""Findings along time, which must be beyond how much the days differ anyway."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, ndtri

import fourfold as ff
from fourfold._intervals import wandering
from fourfold._intervals.wandering import Stretches, Wandering

FIRST_DAY = np.datetime64("2026-01-05")
DAYS = 84
DAY = np.arange(DAYS * 250) // 250
WAVES = 0.3 * np.sin(np.arange(DAYS) / 2.3) + 0.25 * np.sin(np.arange(DAYS) / 4.9 + 1)
"""Day effects on the log odds of an error, which come and go over a week or two."""


def cases(log_odds, seed=0):
    """250 cases a day, whose log odds of an error lie by so much above the usual ones."""
    random = np.random.default_rng(seed)
    truth = random.random(len(DAY)) < 0.3
    wrong = random.random(len(DAY)) < expit(log_odds - 2.2)
    region = random.choice(["north", "south"], len(DAY))
    return {"label": truth, "pred": truth ^ wrong, "day": FIRST_DAY + DAY, "region": region}


def said(data, **options):
    """The messages of a report's findings on slices and moves, by code."""
    findings = ff.evaluate(data=data, interval="none", resamples=200, **options).findings
    codes = ("metric_moved", "prevalence_moved", "slice_is_worse")
    return {each.code: each.message for each in findings if each.code in codes}


def worse_keys(data, **options):
    slices = ff.evaluate(data=data, interval="none", **options).to_dict()["slices"]
    return [tuple(part["key"].values()) for part in slices if "worse" in part]


class TestTheFit:
    def test_sums_of_day_effects_have_the_covariance_of_an_autoregression(self):
        weights = np.random.default_rng(0).normal(size=(3, 32))
        correlation = 0.8 ** np.abs(np.arange(32)[:, None] - np.arange(32))
        covariance = wandering._covariance_of_day_effects(weights, -1 / np.log(0.8))
        assert covariance == pytest.approx(weights @ correlation @ weights.T)

    def test_the_posterior_follows_the_restricted_likelihood(self):
        random = np.random.default_rng(0)
        variances = random.uniform(0.5, 2, 12)
        values = random.normal(0, 3, 12)
        fit = Wandering.fit(Stretches(values, variances, np.eye(12)))
        steps = np.diff(np.eye(12), axis=0)  # which are free of the level too

        def likelihood(memory, dispersion, inflation):
            lags = np.abs(np.arange(12)[:, None] - np.arange(12))
            of_days = fit.day_variances[memory, inflation] * np.exp(-lags / fit.memories[memory])
            covariance = fit.dispersions[dispersion] * np.diag(variances) + of_days
            return stats.multivariate_normal(cov=steps @ covariance @ steps.T).pdf(steps @ values)

        expected = likelihood(0, 7, 2) / likelihood(3, 2, 5)
        assert fit.posterior[0, 7, 2] / fit.posterior[3, 2, 5] == pytest.approx(expected)

    def test_with_overdispersion_alone_it_is_students_test(self, monkeypatch):
        monkeypatch.setattr(wandering, "_ODDS_OF_INFLATION_ABOUT_CHANGE", 0)
        values = np.random.default_rng(0).normal(0, 20, 16) + 25 * (np.arange(16) >= 8)
        later = np.arange(16) >= 8
        fit = Wandering.fit(Stretches(values, np.ones(16), np.eye(16)), later - 0.5)
        weights = (2 * later - 1) / 8
        expected = stats.ttest_ind(values[later], values[~later]).pvalue / 2
        assert fit.tail(weights @ values, 1 / 4, weights) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("period", ["day", "week", "month"])
def test_days_that_wander_give_no_finding(period):
    assert said(cases(WAVES[DAY]), by=f"day:{period}") == {}


def test_the_same_waves_along_a_number_are_found():
    found = said(cases(WAVES[DAY]) | {"age": DAY}, by="age:decile")
    assert found.keys() == {"metric_moved", "slice_is_worse"}
    assert found["metric_moved"].endswith("That is beyond noise.")


@pytest.mark.parametrize("period", ["day", "week", "month"])
@pytest.mark.parametrize("fault", [2.0 * (DAY >= 45), 4 * DAY / DAYS], ids=["drop", "trend"])
def test_a_lasting_change_is_found_among_them(period, fault):
    message = said(cases(WAVES[DAY] + fault), by=f"day:{period}")["metric_moved"]
    assert "accuracy falls" in message
    assert message.endswith("That is beyond day-to-day noise.")


@pytest.mark.parametrize(
    ("is_broken", "weeks"),
    [
        (DAY // 7 == 8, ["2026-03-02"]),
        (np.isin(DAY // 7, [1, 8]), ["2026-01-12", "2026-03-02"]),
    ],
)
def test_broken_weeks_are_found_among_them_and_are_no_lasting_change(is_broken, weeks):
    data = cases(WAVES[DAY] + 2.5 * is_broken)
    assert worse_keys(data, by="day:week") == [(f"week of {week}",) for week in weeks]
    assert "from then on" not in said(data, by="day:week").get("metric_moved", "")


def test_one_broken_day_does_not_excuse_its_week():
    assert worse_keys(cases(9.0 * (DAY == 58)), by="day:week") == [("week of 2026-03-02",)]


def test_a_prevalence_that_wanders_has_not_moved():
    data = cases(0)
    data["label"] = data["pred"] = np.random.default_rng(0).random(len(DAY)) < expit(WAVES[DAY] - 1)
    assert said(data, by="day:week") == {}
    assert "prevalence_moved" in said(data | {"age": DAY}, by="age:decile")


@pytest.mark.parametrize(("drop", "is_found"), [(0, False), (2.5, True)])
def test_an_area_between_the_halves(drop, is_found):
    data = cases(0)
    del data["pred"]
    gap = -2 * ndtri(expit(2 * np.roll(WAVES, 14)[DAY] + drop * (DAY >= 42) - 2.5))
    data["score"] = expit(np.random.default_rng(1).normal(gap * (data["label"] - 0.5)))
    assert ("ROC AUC" in said(data, by="day:week").get("metric_moved", "")) == is_found
    assert "ROC AUC" in said(data | {"age": DAY}, by="age:decile")["metric_moved"]


def test_time_crossed_with_another_column():
    by = [("day:week", "region")]
    assert worse_keys(cases(WAVES[DAY]), by=by) == []
    is_broken = (cases(0)["region"] == "south") & (DAY // 7 == 8)
    assert worse_keys(cases(WAVES[DAY] + 3 * is_broken), by=by) == [("week of 2026-03-02", "south")]


def test_the_search_passes_over_wandering_dates_but_not_over_a_fault():
    is_south = cases(0)["region"] == "south"
    assert worse_keys(cases(WAVES[DAY] + 0.5 * is_south), find_slices=True) == [("south",)]
    ((dates, *_), *_) = worse_keys(cases(WAVES[DAY] + 3.0 * (DAY >= 67)), find_slices=True)
    assert dates == "2026-03-13 or later"


@pytest.mark.parametrize("design", ["sample_weight", "group"])
def test_with_weights_or_groups(design):
    rows = np.arange(len(DAY))
    options = {"by": "day:week", design: rows // 5 if design == "group" else 1e150 * (1 + rows % 4)}
    assert said(cases(WAVES[DAY]), **options) == {}
    assert "metric_moved" in said(cases(WAVES[DAY] + 2.0 * (DAY >= 45)), **options)


def test_counted_rows_and_blank_dates_give_the_p_value_of_single_rows():
    data = cases(WAVES[DAY] + 2.5 * (DAY // 7 == 8))
    data["day"][::50] = np.datetime64("NaT")
    rows = np.stack([data["label"], data["pred"], data["day"].view(np.int64)], axis=1)
    distinct, count = np.unique(rows, axis=0, return_counts=True)
    counted = {"label": distinct[:, 0], "pred": distinct[:, 1], "day": distinct[:, 2].view("M8[D]")}
    single, merged = (
        ff.evaluate(data=each, by="day:week", **options).to_dict()["slices"][8]["worse"][0]
        for each, options in ((data, {}), (counted, {"count": count}))
    )
    assert 0 < single["p_value"] == pytest.approx(merged["p_value"], rel=1e-6, abs=0)


def test_with_too_few_dates_the_finding_says_what_was_not_tested():
    data = cases(1.0 * (DAY >= 56)) | {"day": FIRST_DAY + DAY // 28}
    found = said(data, by="day:day")
    for code in ("metric_moved", "slice_is_worse"):
        assert found[code].endswith("but there are too few dates to rule out day-to-day noise.")


@pytest.mark.parametrize("rank_by", ["accuracy", "f1"])
@pytest.mark.parametrize(
    ("fault", "weeks"), [(0, []), (2.5 * (DAY // 7 == 8), [8]), (3.0 * (DAY >= 56), [8, 9, 10, 11])]
)
def test_a_model_is_worse_in_a_week_only_beyond_the_wandering(rank_by, fault, weeks):
    data = cases(WAVES[DAY] + fault)
    old = data["label"] ^ (np.random.default_rng(1).random(len(DAY)) < expit(-2.2))
    options = {"by": "day:week", "rank_by": rank_by, "resamples": 200}
    comparison = ff.compare("label", ["old", "pred"], data=data | {"old": old}, **options)
    winners = [part["better"] for part in comparison.to_dict()["slices"]]
    assert winners == ["a" if week in weeks else None for week in range(12)]


def test_a_steady_rise_over_three_months_is_not_called_one_odd_month():
    data = cases(0)
    data["label"] = data["pred"] = (
        np.random.default_rng(0).random(len(DAY)) < 0.1 + 0.3 * DAY / DAYS
    )
    assert "prevalence rises" in said(data, by="day:month")["prevalence_moved"]


def test_an_outage_in_every_third_week_is_no_wandering():
    broken = DAY // 7 % 3 == 1
    assert len(worse_keys(cases(2.2 * broken), by="day:week")) == 4
