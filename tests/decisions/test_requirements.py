"""Requirements, prevalence and per-row costs, against brute force in fractions."""

from fractions import Fraction
from math import inf

import oracle
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from strategies import close_to

import fourfold as ff

from .cases import OPERATORS

NAMES = ["recall", "precision", "specificity", "f1", "accuracy", "npv", "macro_f1", "flag_rate"]
SHARES = st.sampled_from(["0", "0.2", "0.25", "0.5", "0.6", "0.75", "1"])
RULES = st.tuples(st.sampled_from(NAMES), st.sampled_from(list(OPERATORS)), SHARES) | st.tuples(
    st.just("flagged"), st.sampled_from(list(OPERATORS)), st.integers(0, 8).map(str)
)
ROWS = st.lists(
    st.tuples(st.booleans(), st.integers(0, 9).map(lambda tenth: tenth / 10), st.integers(0, 9)),
    min_size=2,
    max_size=14,
)
PREVALENCES = st.sampled_from([None, "0.02", "0.5", "0.9"])
MORE = settings(max_examples=5 * settings().max_examples)


def at_prevalence(four, prevalence):
    """The four counts adjusted to a prevalence, as exact fractions."""
    if prevalence is None:
        return four
    total = sum(four)
    share = Fraction(prevalence)
    up = share * total / (four.tp + four.fn)
    down = (1 - share) * total / (four.fp + four.tn)
    return four._replace(tp=four.tp * up, fn=four.fn * up, fp=four.fp * down, tn=four.tn * down)


def value_of(name, four):
    """The exact value of a metric, or of the cost, for four counts."""
    if name == "cost":
        return 2 * four.fp + Fraction("0.3") * four.fn
    if name == "macro_f1":
        other = four._replace(tp=four.tn, tn=four.tp, fp=four.fn, fn=four.fp)
        return oracle.averaged("f1", "macro", [four, other])
    return oracle.of_four(name, four)


def meets(rules, four):
    """Whether four counts meet every rule."""
    values = [
        (value_of(name, four), OPERATORS[sign], Fraction(bound)) for name, sign, bound in rules
    ]
    return all(value is not None and holds(value, bound) for value, holds, bound in values)


@MORE
@given(
    ROWS, st.lists(RULES, max_size=3), st.sampled_from(["cost", *NAMES]), PREVALENCES, st.booleans()
)
def test_any_objective_under_any_requirements(rows, rules, name, prevalence, lower):
    truth, scores, _ = zip(*rows, strict=True)
    assume(len(set(truth)) == 2)

    def objective(four):
        four = at_prevalence(four, prevalence)
        return value_of(name, four) if meets(rules, four) else None

    cases = [(true, score, 1) for true, score, _ in rows]
    best, ties = oracle.best_thresholds(cases, objective, min if name == "cost" else max, lower)
    options = {"cost_fp": 2, "cost_fn": 0.3} if name == "cost" else {"maximize": name}
    options |= {
        "require": list(map("".join, rules)),
        "prevalence": prevalence and float(prevalence),
    }
    sweep = ff.Sweep.from_scores(truth, scores, lower_is_positive=lower)
    if best is None:
        with pytest.raises(ff.InputError, match="No threshold meets"):
            ff.choose_threshold(sweep, **options)
    else:
        decision = ff.choose_threshold(sweep, **options)
        assert (decision.value, decision.ties) == (close_to(best), ties)


@MORE
@given(ROWS, st.sampled_from([1, 100]), st.integers(0, 14))
@pytest.mark.slow
def test_costs_that_differ_by_row(rows, unit, cap):
    truth, scores, amounts = zip(*rows, strict=True)

    def cost(threshold):
        if sum(score >= threshold for score in scores) > cap:
            return inf
        return sum(
            Fraction(amount, unit) * (score < threshold) if true else 2 * (score >= threshold)
            for true, score, amount in rows
        )

    result = ff.evaluate(
        truth,
        y_score=scores,
        cost_fp=2,
        cost_fn=[amount / unit for amount in amounts],
        require=f"flagged<={cap}",
        interval="none",
    )
    tried = [step / 20 for step in range(-1, 21)]
    least = min(map(cost, tried))
    assert result.decision.value == result.to_dict()["cost"]["at_decision"] == close_to(least)
    in_ties = [t for t in tried if any(low < t <= high for low, high in result.decision.ties)]
    assert in_ties == [t for t in tried if cost(t) == least]
    assert result.to_dict()["cost"]["flag_nothing"] == close_to(cost(2))


def test_predictions_are_priced_by_row_too():
    report = ff.evaluate([1, 1, 0, 0], [1, 0, 1, 0], cost_fp=[9, 9, 3, 4], cost_fn=[10, 20, 9, 9])
    cost = report.to_dict()["cost"]
    assert (cost["total"], cost["flag_nothing"], cost["flag_all"]) == (23, 30, 7)


def test_the_cost_can_be_a_requirement():
    sweep = ff.Sweep.from_scores([1, 0, 1, 0, 0, 1], [6, 5, 4, 3, 2, 1])
    decision = ff.choose_threshold(sweep, maximize="recall", cost_fp=10, require="cost<=11")
    assert (decision.value, decision.ties) == (2 / 3, [(3, 4)])


def test_when_nothing_is_feasible_the_closest_is_named():
    sweep = ff.Sweep.from_scores([0, 1, 1, 0], [0.9, 0.7, 0.5, 0.1])
    with pytest.raises(ff.InputError, match=r"closest is 0\.3, where precision is 0\.6667"):
        ff.choose_threshold(sweep, require="precision >= 90%")


@pytest.mark.parametrize(
    ("rule", "named"),
    [
        ("recall", "cannot read"),
        ("recall=0.9", "cannot read"),
        ("recall>=high", "cannot read"),
        ("recall>=95", "between 0 and 1"),
        ("recal>=0.9", "Did you mean recall"),
        ("roc_auc>=0.9", "four counts"),
    ],
)
def test_a_bad_requirement_is_explained(rule, named):
    with pytest.raises(ff.InputError, match=named):
        ff.choose_threshold(ff.Sweep.from_scores([0, 1], [0, 1]), require=rule)


def test_a_prevalence_adjusts_the_metrics_and_leaves_the_counts():
    report = ff.evaluate(ff.ConfusionMatrix([[80, 20], [10, 90]]), prevalence=0.02).to_dict()
    assert report["counts"] == {"tp": 90, "fp": 20, "fn": 10, "tn": 80}
    assert report["metrics"]["precision"]["value"] == close_to(Fraction(18, 18 + 196))
    assert report["metrics"]["recall"]["value"] == close_to(Fraction(9, 10))
    assert report["metrics"]["baseline_accuracy"] == {"value": close_to(Fraction(98, 100))}
    assert report["target_prevalence"] == 0.02
