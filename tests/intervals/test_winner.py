"""The interval of the best of several models allows for its having been picked."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import binomtest, norm

import fourfold as ff
from fourfold._intervals.difference import Difference
from fourfold._intervals.estimate import Settings
from fourfold._intervals.many_models import Pair
from fourfold._intervals.winner import level_for_best

from .textbook import Z

CASES = 400
TRUTH = np.arange(CASES) % 2


def critical_value(models, correlation):
    """The standard errors to the bad end, for equal models with a standard error of 1."""
    estimates = [ff.Estimate(0, -Z, Z, "any")] * models
    half_width = 3 * (2 - 2 * correlation) ** 0.5
    difference = Difference(0, 0, ff.Estimate(0, -half_width, half_width, "any"), 1)
    pair = Pair(difference, 1, is_clear=False, level=2 * norm.cdf(3) - 1)
    pairs = dict.fromkeys(combinations(range(models), 2), pair)
    return norm.ppf((1 + level_for_best(estimates, pairs, Settings())) / 2)


@pytest.mark.parametrize("models", [3, 5, 20, 50])
@pytest.mark.parametrize("correlation", [0, 0.5, 0.9, 0.9999])
def test_the_largest_of_equal_errors_passes_the_bad_end_once_in_40_times(models, correlation):
    shared = norm.ppf((np.arange(20_000) + 0.5) / 20_000) * correlation**0.5

    def all_below(end):
        return np.mean(norm.cdf((end - shared) / (1 - correlation) ** 0.5) ** models)

    expected = brentq(lambda end: all_below(end) - 0.975, 1, 5)
    assert critical_value(models, correlation) == pytest.approx(expected, abs=0.04)


def wrong_at_random(errors):
    """Models with so many errors each, on cases that are drawn independently."""
    random = np.random.default_rng(0)
    return {
        f"m{place}": TRUTH ^ (random.permutation(CASES) < count)
        for place, count in enumerate(errors)
    }


def ranked(models, **options):
    return ff.compare(TRUTH, models, **options).to_dict()["ranking"]["models"]


def own(models, name, **options):
    return ff.evaluate(TRUTH, models[name], **options).to_dict()["metrics"]


CLOSE = wrong_at_random([80, 78, 70, 75, 82])


def test_only_the_bad_end_of_the_winner_moves():
    best, *others = ranked(CLOSE)
    level = 2 * 0.975 ** (1 / 5) - 1  # by which five independent models all hold, on one side
    hits = binomtest(CASES - 70, CASES)
    assert best["low"] == pytest.approx(hits.proportion_ci(level, "wilson").low, abs=0.001)
    assert best["high"] == pytest.approx(hits.proportion_ci(0.95, "wilson").high)
    assert best["metrics"]["accuracy"]["method"] == "wilson-selected"
    for model in others:
        assert model["metrics"]["accuracy"] == own(CLOSE, model["name"])["accuracy"]


def test_an_area_moves_in_log_odds_since_luck_also_shrinks_its_standard_error():
    noise = np.random.default_rng(0).normal(size=(5, CASES))
    scores = {f"m{place}": score for place, score in enumerate(noise + 1.5 * TRUTH)}
    best = ff.compare(TRUTH, y_score=scores).to_dict()["ranking"]["models"][0]
    plain = ff.evaluate(TRUTH, y_score=scores[best["name"]]).metrics["roc_auc"]
    area = plain.value
    error_of_log_odds = (area - plain.low) / Z / (area * (1 - area))
    expected = expit(logit(area) - norm.ppf(0.975 ** (1 / 5)) * error_of_log_odds)
    assert best["low"] == pytest.approx(expected, abs=0.001)


def test_the_other_metrics_move_on_their_own_bad_side():
    options = {"metric": ["error_rate", "flag_rate", "prevalence"]}
    moved = ranked(CLOSE, rank_by="error_rate", **options)[0]["metrics"]
    plain = own(CLOSE, "m2", **options)

    def ends_moved(name):
        return moved[name]["low"] < plain[name]["low"], moved[name]["high"] > plain[name]["high"]

    assert ends_moved("error_rate") == (False, True)
    assert ends_moved("recall") == (True, False)
    assert ends_moved("flag_rate") == (True, True)
    assert moved["prevalence"] == plain["prevalence"]


@pytest.mark.parametrize(
    "errors", [[70, 75], [20, 80, 82, 78], [70, 72, 160, 170]], ids=["two", "clear", "two of four"]
)
def test_with_at_most_one_rival_the_winner_has_the_intervals_of_its_own_report(errors):
    models = wrong_at_random(errors)
    best = ranked(models)[0]
    for name in ("accuracy", "mcc"):
        assert best["metrics"][name] == own(models, "m0")[name]
    assert "picking" not in str(ff.compare(TRUTH, models))


def test_near_copies_cost_almost_nothing():
    copies = {f"m{errors}": TRUTH ^ (np.arange(CASES) < errors) for errors in (80, 81, 82)}
    plain = own(copies, "m80")["accuracy"]
    allowance = plain["low"] - ranked(copies)[0]["low"]
    assert 0 <= allowance < 0.04 * (plain["high"] - plain["low"])


def test_models_that_tie_for_first_place_get_one_interval():
    models = wrong_at_random([70, 80, 70, 75])
    first, second, *_ = ranked(models)
    assert first["low"] == second["low"] < own(models, "m0")["accuracy"]["low"]
    assert (
        "top 2 intervals allow for picking the best of 4" in ff.compare(TRUTH, models).to_markdown()
    )


@pytest.mark.parametrize("design", ["group", "fold", "sample_weight"])
def test_the_choice_is_allowed_for_however_the_cases_were_drawn(design):
    options = {design: 1 + np.arange(CASES) // 2 % (40 if design == "group" else 5)}
    best = ranked(CLOSE, **options)[0]
    alone = ff.evaluate(TRUTH, CLOSE[best["name"]], **options).to_dict()
    plain = (alone["folds"] if design == "fold" else alone)["metrics"]["accuracy"]
    assert best["low"] < plain["low"]
    assert best["high"] == pytest.approx(plain["high"])


def test_every_format_shows_the_same_interval_and_says_why(tmp_path):
    comparison = ff.compare(TRUTH, CLOSE)
    best = comparison.to_dict()["ranking"]["models"][0]
    row = comparison.to_pandas("ranking").iloc[0]
    assert row["low"] == row["accuracy_low"] == best["metrics"]["accuracy"]["low"] == best["low"]
    comparison.save(tmp_path / "page.html")
    for text in (str(comparison), (tmp_path / "page.html").read_text(encoding="utf-8")):
        assert f"{best['low']:.3f} to {best['high']:.3f}" in text
        assert "Only the top interval allows for picking the best of 5." in " ".join(text.split())
