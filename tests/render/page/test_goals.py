"""Objectives, requirements and rows' own costs on the page, against trying every threshold."""

import operator
import re
from fractions import Fraction
from urllib.parse import urlencode

import numpy as np
import oracle
import pytest

import fourfold as ff
from fourfold._render.page import payload
from fourfold._render.page import sweep as page_sweep

from .reader import CELLS, number
from .test_explorer import BOX, SCORES, TRUTH, ranges_in, restated

OPERATORS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
OBJECTIVES = ["cost", "f1", "f2", "f0.5", "mcc", "kappa", "youden", "precision", "specificity",
              "balanced_accuracy", "lr_negative", "macro_f1", "micro_jaccard", "weighted_precision",
              "macro_fnr"]  # fmt: skip
REQUIREMENTS = ["", "recall>=0.75", "recall>0.75", "flagged<=20,precision>=0.5", "mcc>0,cost<40",
                "macro_recall>=0.6", "fpr<0.25,recall>=1", "precision>1"]  # fmt: skip


def rows(size=60, digits=2):
    """Two fifths are positive, so that round bounds can be met exactly."""
    random = np.random.default_rng(size)
    truth = (np.arange(size) % 5 < 2).astype(int)
    scores = (1 / (1 + np.exp(-random.normal(size=size) - truth))).round(digits)
    return truth, scores, random.integers(1, 12, size) ** 2


def weighed(truth, scores, weights=None):
    weights = np.ones(len(truth), int) if weights is None else weights
    exact = [Fraction(str(weight)) for weight in weights]
    return list(zip(truth.tolist(), scores.tolist(), exact, strict=True))


def value_of(name, four):
    if name == "cost":
        return four.fp + 3 * four.fn
    average, _, bare = name.partition("_")
    if average not in ("macro", "micro", "weighted"):
        return oracle.of_four(name, four)
    other = oracle.Four(tp=four.tn, fp=four.fn, fn=four.fp, tn=four.tp)
    return oracle.averaged(bare, average, [four, other])


def judge(require, four):
    """Whether the counts meet each requirement, and by how much they miss them all."""
    met, missed = [], 0
    for name, sign, bound in re.findall(r"([\w.]+)([<>]=?)([\d.]+)", require):
        value, limit = value_of(name, four), Fraction(bound)
        met.append(value is not None and OPERATORS[sign](value, limit))
        if not met[-1]:
            missed += float("inf") if value is None else abs(value - limit) / (limit or 1)
    return met, missed


def brute_force(cases, objective, pick, require, prevalence=0, lower=False):
    """The best ranges of those allowed or else of the closest, and whether any is allowed."""
    fours = [restated(four, prevalence) for *_, four in oracle.stretches(cases, lower)]
    fours = [four for four in fours if value_of(objective, four) is not None]
    allowed = [four for four in fours if all(judge(require, four)[0])]
    least = min(judge(require, four)[1] for four in fours)
    left = allowed or [four for four in fours if judge(require, four)[1] == least]

    def merit(four):
        four = restated(four, prevalence)
        return value_of(objective, four) if four in left else None

    return oracle.best_thresholds(cases, merit, pick, lower)[1], bool(allowed)


def follow(page, **state):
    """The figures after following a link, and then after going to the best threshold."""
    page.page.evaluate(
        """(fragment) => {
          history.replaceState(null, "", `#${fragment}`);
          dispatchEvent(new Event("hashchange"));
          document.querySelector(".verdict button").click();
        }""",
        urlencode(state),
    )
    return page.figures()


@pytest.fixture
def thinned(monkeypatch):
    monkeypatch.setattr(payload, "MOST_THRESHOLDS", 100)
    for module in (payload, page_sweep):
        monkeypatch.setattr(module, "SPREAD", 5)


@pytest.mark.parametrize(("prevalence", "lower"), [(0, False), (12.5, True)])
def test_every_goal_agrees_with_brute_force(visit, monkeypatch, prevalence, lower):
    truth, scores, _ = rows()
    scores = -scores if lower else scores
    cases = weighed(truth, scores)
    stretches = oracle.stretches(cases, lower)
    monkeypatch.setattr(oracle, "stretches", lambda *_: stretches)
    page = visit(ff.evaluate(truth, y_score=scores, cost_fn=3, lower_is_positive=lower))
    for objective in OBJECTIVES:
        pick = min if objective in ("cost", "lr_negative", "macro_fnr") else max
        for require in REQUIREMENTS:
            goal = {"objective": objective, "direction": f"{pick.__name__}imize"}
            shown = follow(page, **goal, require=require, prevalence=prevalence)
            ties, is_feasible = brute_force(cases, objective, pick, require, prevalence, lower)
            assert ranges_in(shown["ranges"]) == (ties[:6], len(ties[6:])), (objective, require)
            assert shown["here"] == shown["best"]
            four = oracle.Four(**{cell: Fraction(shown[cell]) for cell in CELLS})
            met = [text.startswith("Met") for key, text in shown.items() if "requirement" in key]
            assert met == judge(require, restated(four, prevalence))[0]
            assert all(met) == is_feasible


@pytest.mark.parametrize(
    "options",
    [
        {"maximize": "specificity", "require": "recall>=0.95", "prevalence": 0.02},
        {"maximize": "weighted_f1.5", "require": ["f0.25>0.3", "flagged<=40"]},
        {"minimize": "fnr", "require": "cost<=35", "cost_fn": 2, "prevalence": 1 / 3},
        {"cost_fn": 4, "prevalence": 1e-7},
    ],
)
def test_the_page_opens_at_the_goal_of_the_report(visit, options):
    truth, scores, _ = rows()
    report = ff.evaluate(truth, y_score=scores, **options)
    page = visit(report, width=375)
    assert ranges_in(page.figures()["ranges"]) == (report.decision.ties, 0)
    assert page.text(".verdict button").startswith("This is the")
    assert not page.overflows()


def test_a_bound_is_compared_exactly(visit):
    """A third is above 0.3333333333333333, though it is the same float."""
    page = visit(ff.evaluate([1, 1, 1, 0], y_score=[0.9, 0.3, 0.2, 0.1]))
    for sign, verdict in ((">", "Met"), ("<=", "Not met")):
        page.page.evaluate("(f) => (location.hash = f)", f"require=recall{sign}{1 / 3}")
        page.page.get_by_text(f"{verdict}: 0.333").wait_for()


def test_requirements_are_controls(visit):
    page = visit(ff.evaluate(TRUTH, y_score=SCORES))
    labelled = page.page.get_by_label
    page.press("Add a requirement")
    assert page.read("requirement_1", "ranges") == "Not met: 0.750 above 0.1 and up to 0.3"
    page.press("Add a requirement")
    labelled("Metric of requirement 2").select_option("flagged")
    labelled("Operator of requirement 2").select_option("<")
    page.box("Bound of requirement 2").fill("7")
    assert "No threshold meets the requirements. The closest is 0.2, where" in page.text(".verdict")
    page.press("Remove requirement 1")
    labelled("Objective").select_option("recall")
    page.page.wait_for_url("**#direction=maximize&objective=recall&require=flagged%3C7")
    page.page.reload()
    assert page.read("requirement_1", "best", "ranges") == "Met: 4 75.0% above 0.3 and up to 0.6"
    page.box("Cost of a miss").fill("2")
    assert labelled("Objective").input_value() == "cost"


def test_a_removed_requirement_stays_removed(visit):
    page = visit(ff.evaluate(TRUTH, y_score=SCORES, require="recall>=1"))
    page.press("Remove requirement 1")
    page.page.wait_for_url("**#require=")
    page.page.reload()
    assert "requirement_1" not in page.figures()
    page.press("Reset")
    assert page.read("requirement_1") == "Met: 1.000"


def test_a_fragment_that_makes_no_sense_is_ignored(visit):
    page = visit(
        ff.evaluate(TRUTH, y_score=SCORES),
        "objective=constructor&direction=up&require=toString>1,recall>e,f1&cell=valueOf",
    )
    assert page.read("here", "best") == "2 2"
    assert "requirement_1" not in page.figures()


def test_a_thinned_page_says_when_its_choice_may_not_be_the_best(visit, thinned):
    truth, scores, _ = rows(300, 6)
    page = visit(ff.evaluate(truth, y_score=scores, maximize="f1", require="flagged<=77"))
    ties, _ = brute_force(weighed(truth, scores), "f1", max, "flagged<=77")
    assert ranges_in(page.figures()["ranges"]) == (ties, 0)
    assert "embedded" not in page.text(".verdict")
    page.box("Bound of requirement 1").fill("90")
    assert "Highest allowed of those embedded" in page.text(".verdict")
    assert "may do better" in page.text("[role=status]")


@pytest.mark.parametrize(("size", "unit"), [(60, 1), (300, 1), (300, 4)])
def test_rows_with_their_own_costs(visit, thinned, size, unit):
    truth, scores, amounts = rows(size, 6)
    data = {"y": truth, "p": scores, "<b>": amounts / unit}
    page = visit(ff.evaluate("y", y_score="p", data=data, cost_fp=5, cost_fn="<b>"))
    assert not page.box("Cost of a miss").count()
    assert "each row's <b>" in page.text(".fields")
    cases = weighed(truth, scores, np.where(truth, amounts / unit, 1))
    for price, prevalence in ((5, 0), (0.5, 0), (17, 0), (40, 0), (3, 10)):
        share = Fraction(prevalence, 100) or Fraction(2, 5)
        miss, alarm = share / Fraction(2, 5), Fraction(price) * (1 - share) / Fraction(3, 5)
        shown = follow(page, costFp=price, prevalence=prevalence)
        least, ties = oracle.best_thresholds(
            cases, lambda c, miss=miss, alarm=alarm: alarm * c.fp + miss * c.fn, min
        )
        assert ranges_in(shown["ranges"]) == (ties, 0)
        assert number(shown["best"]) == pytest.approx(least, abs=0.0051)
        (shown,) = page.figures_at([{BOX: 0.6}])
        four = oracle.at(cases, 0.6)
        assert shown["tp_cost"] == shown["tn_cost"] == ""
        for cell, each in {"fn": miss, "fp": alarm}.items():
            money = shown[f"{cell}_cost"].removeprefix("cost ")
            assert number(money) == pytest.approx(each * getattr(four, cell), abs=0.0051)


def test_predicted_classes_show_their_money(visit):
    page = visit(ff.evaluate([1, 1, 1, 0, 0], [1, 1, 0, 1, 0], cost_fp=2, cost_fn=10))
    assert [page.read(f"{cell}_cost") for cell in CELLS] == ["", "cost 2", "cost 10", ""]
