"""The page for scores, against the oracle."""

import re
from fractions import Fraction
from math import inf

import numpy as np
import oracle
import pytest

import fourfold as ff
from fourfold._render.page import payload
from fourfold._render.page import sweep as page_sweep

from .reader import CELLS, cells, number, percent

SHARES = ("recall", "precision", "specificity", "f1", "accuracy", "baseline_accuracy")
BOX = "Threshold as a number"
TRUTH, SCORES = [1, 1, 0, 1, 0, 0, 1, 0], [0.9, 0.8, 0.7, 0.6, 0.4, 0.35, 0.3, 0.1]
PRICES = [(1, 1, 0), (1, 10, 0), (0.3, 0.1, 0), (0, 1, 0), (1, 0, 0), (0, 0, 0),
          (1, 1, 50), (2, 7, 12.5), (1, 99, 1)]  # fmt: skip


def problem(kind, rows=60):
    """A report, and its cases for the oracle."""
    random = np.random.default_rng(list(kind.encode()))
    truth = (random.random(rows) < 0.4).astype(int)
    signal = random.normal(size=rows) + truth
    shares = (1 / (1 + np.exp(-signal))).round(2 if rows < 100 else 6)
    scores = {
        "lower": -signal.round(1 if rows < 100 else 5),
        "float32": shares.astype(np.float32),
        "float16": shares.astype(np.float16),
        "integers": (signal * 3).astype(int),
        "infinite": np.where(abs(signal) > 1.2, signal * inf, signal.round(2)),
        "heavy tail": np.exp(4 * signal),
        "tiny": shares * 1e-12,
        "constant": np.full(rows, 3.0),
    }.get(kind, shares)
    truth = np.ones(rows, int) if kind == "one class" else truth
    weights, options = np.ones(rows, int), {"lower_is_positive": kind == "lower"}
    if kind == "counts":
        weights = options["count"] = random.integers(1, 10**9, rows)
    if kind == "weights":
        weights = options["sample_weight"] = random.integers(4, 20, rows) / 4
    typed = [float(str(score)) for score in scores]
    cases = list(zip(truth.tolist(), typed, map(Fraction, weights.tolist()), strict=True))
    return ff.evaluate(truth, y_score=scores, cost_fn=3, **options), cases


def restated(four, prevalence):
    positives, negatives = four.tp + four.fn, four.fp + four.tn
    if not (prevalence and positives and negatives):
        return four
    share, total = Fraction(str(prevalence)) / 100, positives + negatives
    up, down = share * total / positives, (1 - share) * total / negatives
    return oracle.Four(tp=four.tp * up, fp=four.fp * down, fn=four.fn * up, tn=four.tn * down)


def ranges_in(words):
    """The ranges that a sentence lists, and how many it leaves out."""
    words, _, more = words.partition(" or in ")
    ranges = []
    for span in re.split(", | or ", words):
        low, high = (re.search(rf"(?:{w}) (\S+)", span) for w in ("above|from", "up to|below"))
        ranges.append((number(low[1]) if low else -inf, number(high[1]) if high else inf))
    return ranges, int(more.split()[0]) if more else 0


def check_prices(page, cases, lower):
    for fp, fn, prevalence in PRICES:

        def cost(four, fp=fp, fn=fn, prevalence=prevalence):
            four = restated(four, prevalence)
            return Fraction(str(fp)) * four.fp + Fraction(str(fn)) * four.fn

        setting = {"Cost of a false alarm": fp, "Cost of a miss": fn}
        (shown,) = page.figures_at(
            [setting | ({"Prevalence, %": prevalence} if prevalence else {})]
        )
        least, ties = oracle.best_thresholds(cases, cost, min, lower)
        assert ranges_in(shown["ranges"]) == (ties[:6], len(ties[6:])), setting
        assert number(shown["best"]) == pytest.approx(least, abs=0.0051)

        typed, shown = page.page.evaluate(GO_TO_CHEAPEST), page.figures()
        four = oracle.at(cases, float(typed), lower)
        assert cost(four) == least
        assert shown["here"] == shown["best"]
        assert [number(shown[cell]) for cell in CELLS] == list(four)
        for name in SHARES:
            share, nudge = oracle.of_four(name, restated(four, prevalence)), Fraction(1, 10**14)
            # Restated counts are floats, so an exact half may fall on either side.
            near = [share - nudge, share + nudge] if prevalence and share and share < 1 else [share]
            assert shown[name] in map(percent, near)


GO_TO_CHEAPEST = f"""() => {{
  document.querySelector(".verdict button").click();
  return document.querySelector('[aria-label="{BOX}"]').value;
}}"""


@pytest.fixture(autouse=True)
def remembering_oracle(monkeypatch):
    """Each test has one problem, whose stretches need be counted only once."""
    count, known = oracle.stretches, []

    def stretches(*problem):
        known[:] = known or count(*problem)
        return known

    monkeypatch.setattr(oracle, "stretches", stretches)


@pytest.mark.parametrize(
    "kind",
    ["plain", "lower", "float32", "float16", "integers", "infinite", "heavy tail", "tiny",
     "constant", "one class", "counts", "weights"],
)  # fmt: skip
def test_figures_on_random_data(visit, kind):
    report, cases = problem(kind)
    page, lower = visit(report), kind == "lower"
    assert page.threshold() == report.decision.threshold
    scores = [score for score in oracle.distinct_scores(cases) if abs(score) < inf]
    thresholds = [*scores, scores[0] - 1, scores[-1] + 1]
    for threshold, shown in zip(
        thresholds, page.figures_at([{BOX: t} for t in thresholds]), strict=True
    ):
        four = oracle.at(cases, threshold, lower)
        assert [number(shown[cell]) for cell in CELLS] == list(four)
        assert [shown[name] for name in SHARES] == [
            percent(oracle.of_four(n, four)) for n in SHARES
        ]
        assert number(shown["here"]) == four.fp + 3 * four.fn
        if (mcc := oracle.of_four("mcc", four)) is None:
            assert shown["mcc"] == "—"
        else:
            assert float(shown["mcc"].lstrip("<>")) == pytest.approx(mcc, abs=0.001)
    check_prices(page, cases, lower)


@pytest.mark.parametrize("kind", ["plain", "lower", "float32", "weights"])
def test_thinned_thresholds_stay_exact(visit, monkeypatch, kind):
    monkeypatch.setattr(payload, "MOST_THRESHOLDS", 100)
    for module in (payload, page_sweep):
        monkeypatch.setattr(module, "SPREAD", 5)
    report, cases = problem(kind, rows=300)
    page, lower = visit(report), kind == "lower"
    held, distinct = re.search(r"holds (\d+) of the (\d+) thresholds", page.text()).groups()
    assert int(held) < 150 < int(distinct)
    assert page.threshold() == report.decision.threshold

    replaced = 0
    for asked in oracle.distinct_scores(cases)[5::30]:
        (shown,) = page.figures_at([{BOX: asked}])
        nearest = re.search(r"the nearest that is: (\S+)\.$", page.text("[role=status]"))
        replaced += bool(nearest)
        four = oracle.at(cases, float(nearest[1]) if nearest else asked, lower)
        assert [number(shown[cell]) for cell in CELLS] == list(four)
    assert replaced
    check_prices(page, cases, lower)


def test_every_step_of_the_slider_is_exact_on_many_rows(visit):
    random = np.random.default_rng(1)
    truth = random.random(200_000) < 0.1
    scores = 1 / (1 + np.exp(1 - random.normal(size=len(truth)) - 2 * truth))
    page = visit(ff.evaluate(truth, y_score=scores))
    assert "of the 200,001 thresholds" in page.text()
    steps = [step / 1000 for step in range(0, 1001, 7)]
    for step, shown in zip(steps, page.figures_at([{"Threshold": s} for s in steps]), strict=True):
        flagged = truth[scores >= step]
        assert (number(shown["tp"]), number(shown["fp"])) == (flagged.sum(), (~flagged).sum())


def test_dragging_keys_and_curves(visit):
    page = visit(ff.evaluate(TRUTH, y_score=SCORES))
    mouse = page.page.mouse
    assert "This is the report's threshold" in page.text()
    mouse.move(*page.spot("The scores", 0.5))
    mouse.down()
    mouse.move(*page.spot("The scores", 0.2), steps=3)
    mouse.up()
    assert page.read(*CELLS) == "4 3 0 1"
    assert "Moved: the report is at 0.5" in page.text()
    assert "0.5" not in page.text("header").replace("50.0%", "")
    assert (
        page.page.evaluate("document.querySelector('.cells').getBoundingClientRect().bottom") < 720
    )

    page.box().fill("0.6")
    page.slider().press("ArrowRight")
    assert (page.threshold(), page.read(*CELLS)) == (0.601, "2 1 2 3")
    for chart, place, figures in [
        ("ROC", (0.25, 0.75), "3 1 1 3"),
        ("Precision and recall", (0.5, 1), "2 0 2 4"),
        ("Cost", (0.85, 0.5), "1 0 3 4"),
    ]:
        mouse.click(*page.spot(chart, *place))
        assert page.read(*CELLS) == figures


def test_the_cheapest_ranges_are_shaded(visit):
    page = visit(ff.evaluate(TRUTH, y_score=SCORES))
    start, end = (page.spot("The scores", share)[0] for share in (0, 1))
    for cost, shaded in {"1": [0.4, 0.8], "10": [0.1, 0.3]}.items():
        page.box("Cost of a miss").fill(cost)
        box = page.drawn_box(".distribution .band")
        ends = [(x - start) / (end - start) for x in (box["x"], box["x"] + box["width"])]
        assert ends == pytest.approx(shaded, abs=0.005)


def test_the_fragment_restores_the_controls(visit):
    page = visit(ff.evaluate(TRUTH, y_score=SCORES))
    page.figures_at([{BOX: 0.75, "Cost of a miss": 4, "Prevalence, %": 25}])
    page.page.wait_for_url("**#threshold=0.75&costFn=4&prevalence=25")
    page.page.reload()
    assert page.read(*CELLS, "here", "accuracy") == "2 0 2 4 4 87.5%"
    page.press("Reset")
    assert page.read(*CELLS, "here", "accuracy") == "3 1 1 3 2 75.0%"


def test_infinite_scores_are_never_beyond_reach(visit):
    cases = [(1, inf, 1), (0, inf, 1), (0, 1.0, 1), (1, -inf, 1)]
    report = ff.evaluate([1, 0, 0, 1], y_score=[inf, inf, 1, -inf], cost_fn=5)
    page = visit(report)
    assert page.figures()["ranges"] == "at -∞"
    assert cells(oracle.at(cases, -inf)).items() <= page.figures().items()
    page.slider().press("End")
    assert page.read(*CELLS) == "1 1 1 1"
