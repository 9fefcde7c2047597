"""A guaranteed threshold is the best of those that pass an exact test, here by brute force."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import EXAMPLES, as_json, codes, refusal, run, write
from scipy import stats

import fourfold as ff

from .cases import RATES, chances_of_breaking, every_cut, in_sequences, passes, sample


def cheapest(cuts, cost_fn):
    """The lowest cost among several sets of four counts, or None if there are none."""
    return min((c["fp"] + cost_fn * c["fn"] for c in cuts), default=None)


def guaranteed(truth, scores, rules, confidence=0.9, **options):
    """The objective's value at the guaranteed threshold, or None if there is no such threshold."""
    sweep = ff.Sweep.from_scores(truth, scores, lower_is_positive=options.pop("lower", False))
    try:
        return ff.choose_threshold(sweep, require=rules, guarantee=confidence, **options).value
    except ff.InputError as error:
        if "No threshold" not in str(error):
            raise
        return None


rules = st.tuples(
    st.sampled_from(list(RATES)), st.sampled_from([">=", "<="]), st.sampled_from([0.1, 0.5, 0.8])
)
costs = st.sampled_from([0.25, 1, 8])


@given(st.integers(0, 999), st.lists(rules, min_size=1, max_size=2), costs, st.booleans())
def test_rates_agree_with_a_binomial_test_at_every_cut(seed, asked, cost_fn, lower):
    truth, scores = sample(seed)
    safe = [
        c
        for c in every_cut(truth, scores)
        if all(passes(*RATES[name](c), sign, at, 0.1 / len(asked)) for name, sign, at in asked)
    ]
    texts = [f"{name}{sign}{at}" for name, sign, at in asked]
    result = guaranteed(truth, -scores if lower else scores, texts, cost_fn=cost_fn, lower=lower)
    assert result == cheapest(safe, cost_fn)


@given(st.integers(0, 999), st.integers(0, 150), st.sampled_from(["<=", "<", ">=", ">"]), costs)
def test_a_number_flagged_agrees_with_the_beta_binomial(seed, bound, sign, cost_fn):
    truth, scores = sample(seed, digits=2)
    cuts = list(every_cut(truth, scores))
    chances = chances_of_breaking([c["tp"] + c["fp"] for c in cuts], 150, sign, bound)
    safe = [c for c, broken in zip(cuts, chances, strict=True) if broken <= 0.1]
    assert guaranteed(truth, scores, f"flagged{sign}{bound}", cost_fn=cost_fn) == cheapest(
        safe, cost_fn
    )


@given(st.integers(0, 999), st.sampled_from([0.5, 0.7, 0.9]), st.integers(1, 2), costs)
def test_predictive_values_agree_with_walking_every_cut(seed, target, digits, cost_fn):
    truth, scores = sample(seed, 300, digits)
    cuts = list(every_cut(truth, scores))
    precise = in_sequences(cuts, lambda c: (c["tp"], c["fp"]), target, 0.1, 300)
    cleared = in_sequences(cuts[::-1], lambda c: (c["tn"], c["fn"]), target, 0.1, 300)
    for name, safe in (("precision", precise), ("npv", cleared)):
        assert guaranteed(truth, scores, f"{name}>={target}", cost_fn=cost_fn) == cheapest(
            safe, cost_fn
        )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "maximize"),
    [
        ("precision>=0.2", "recall"),
        ("npv>=0.985", "specificity"),
        ("flag_rate<=0.1", "recall"),
        ("flagged<=60", "recall"),
    ],
)
def test_at_a_set_prevalence_a_guarantee_is_seldom_broken_and_not_never(rule, maximize):
    random = np.random.default_rng(1)
    truth = np.arange(600) % 2
    broken = 0
    for _ in range(400):
        sweep = ff.Sweep.from_scores(truth, random.normal(2.0 * truth))
        cut = ff.choose_threshold(
            sweep, maximize=maximize, require=rule, guarantee=0.8, prevalence=0.05
        ).threshold
        caught = 0.05 * stats.norm.sf(cut - 2)
        alarms = 0.95 * stats.norm.sf(cut)
        broken += {
            "precision>=0.2": caught / (caught + alarms) < 0.2,
            "npv>=0.985": (0.95 - alarms) / (1 - caught - alarms) < 0.985,
            "flag_rate<=0.1": caught + alarms > 0.1,
            "flagged<=60": random.binomial(600, caught + alarms) > 60,
        }[rule]
    assert 0.02 * 400 <= broken <= stats.binom.ppf(0.99, 400, 0.2)


@pytest.mark.parametrize(("target", "needed"), [(0.8, 14), (0.9, 29), (0.95, 59), (0.99, 299)])
def test_one_positive_too_few_is_refused_with_the_number_that_would_do(target, needed):
    def decide(positives):
        truth = np.arange(positives + 40) >= 40
        sweep = ff.Sweep.from_scores(truth, np.arange(len(truth)))
        return ff.choose_threshold(sweep, require=f"recall>={target}", guarantee=0.95)

    assert decide(needed).counts.fn == 0
    with pytest.raises(
        ff.InputError, match=f"at least {needed} positive cases, and these have {needed - 1}"
    ):
        decide(needed - 1)


def test_the_cases_that_it_asks_for_are_enough_and_half_as_many_are_not():
    truth, scores = sample(3, 90, 2, gap=1.5)
    asked = {"y_score": scores, "require": ["recall>=0.7", "specificity>=0.7"], "guarantee": 0.95}
    with pytest.raises(ff.InputError, match="cases like these 90") as refused:
        ff.evaluate(truth, **asked)
    times = math.ceil(refused.value.closest.to_dict()["decision"]["cases_needed"] / 90)
    assert ff.evaluate(truth, count=[times] * 90, **asked).to_dict()["decision"]["feasible"]
    with pytest.raises(ff.InputError):
        ff.evaluate(truth, count=[times // 2] * 90, **asked)


def test_an_unsupported_guarantee_ends_with_1_and_writes_no_decision(folder):
    write("label,score\n" + "1,0.9\n" * 41 + "0,0.1\n" * 50)
    ran = run("report a.csv --require 'recall>=0.95' --guarantee 95% -o a.decision -o a.json")
    assert (ran.status, "59 positive cases" in ran.err, "a.decision is not written" in ran.err) == (
        1,
        True,
        True,
    )
    assert sorted(path.name for path in folder.iterdir()) == ["a.csv", "a.json"]


def test_the_fragility_finding_prints_a_command_that_ends_it():
    line = f"report {EXAMPLES}/breast_cancer.csv --maximize specificity --require 'recall>=0.9'"
    plain = as_json(line)
    (message,) = (f["message"] for f in plain["findings"] if f["code"] == "requirement_is_fragile")
    report = as_json(message.split("run: fourfold ")[1].replace("--format json", ""))
    assert "requirement_is_fragile" not in codes(report)
    assert report["counts"]["tp"] == stats.binom.isf(0.05, 212, 0.9) + 1
    unguarded = {key: plain["decision"][key] for key in ("threshold", "value", "counts")}
    assert (report["decision"]["guarantee"], report["decision"]["unguarded"]) == (0.95, unguarded)
    text = " ".join(run(f"{line} --guarantee 0.95").out.split())
    assert f"against {plain['decision']['value']:.3f} at {plain['threshold']}" in text


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--require 'f1>=0.5'", "does not cover f1"),
        ("--require 'cost<=9000'", "does not cover cost"),
        ("--require 'macro_recall>=0.5'", "does not cover macro_recall"),
        ("--cost-fn 3", "needs a requirement"),
        ("--require 'recall>=0.5' --weight amount", "count equally"),
        ("--require 'recall>=0.5' --group amount", "independent cases"),
        ("--require 'recall>=0.5' --threshold 0.3", "does not go with --threshold"),
    ],
)
def test_what_cannot_be_guaranteed_is_refused_by_name(options, words):
    assert words in refusal(f"report {EXAMPLES}/fraud.csv --guarantee 0.95 {options}")


def test_a_given_threshold_is_judged_first_in_every_output(folder):
    write("label,score\n" + "1,0.9\n" * 5 + "1,0.3\n" * 3 + "0,0.1\n" * 8)
    line = "report a.csv --threshold 0.4 --require 'recall>=0.9'"
    ran = run(f"{line} -o a.md -o a.html")
    report = as_json(line, status=1)
    assert (ran.status, report["passed"]) == (1, False)
    assert report["requirements"] == [
        {"rule": "recall>=0.9", "metric": "recall", "value": 5 / 8, "met": False}
    ]
    assert (report["decision"]["requirements"][0]["met"], report["cost"]["total"]) == (True, 3)
    assert ran.out.startswith(
        "The given threshold, 0.4, does not meet recall>=0.9: recall is 0.625"
    )
    assert ["recall>=0.9", "0.625", "NO", "1.000", "yes"] in [
        row.split() for row in ran.out.splitlines()
    ]
    assert "cost" not in ran.out.lower()
    assert all(
        "The given threshold, 0.4, does not meet" in (folder / n).read_text()
        for n in ("a.md", "a.html")
    )


def test_more_cases_are_not_promised_to_support_a_tiny_cap():
    report = as_json(f"report {EXAMPLES}/fraud.csv --require 'flagged<=2' --guarantee 0.95", 1)
    assert "cases_needed" not in report["decision"]
    assert "however many cases" in report["findings"][0]["message"]


def test_the_chance_that_a_test_set_falls_short_is_beta_binomial():
    report = as_json(f"report {EXAMPLES}/fraud.csv --require 'recall>=0.95' --guarantee 0.95")
    caught = report["counts"]["tp"]
    missed = report["counts"]["fn"]
    chance = stats.betabinom.sf(int(0.05 * (caught + missed)), caught + missed, missed + 1, caught)
    assert report["decision"]["requirements"][0]["fails_on_new_data"] == pytest.approx(chance)


def test_a_guarantee_that_would_be_refused_is_not_called_one_that_holds():
    messages = {
        rule: as_json(f"report {EXAMPLES}/fraud.csv --require '{rule}'")["findings"][0]["message"]
        for rule in ("recall>=0.9", "recall>=0.995")
    }
    assert "For one that holds" in messages["recall>=0.9"]
    assert "cannot support" in messages["recall>=0.995"]
