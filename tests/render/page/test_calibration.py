"""The calibration charts, read back from their pixels and worked out again from the rows."""

import numpy as np
import pytest
from sklearn.isotonic import IsotonicRegression

import fourfold as ff

_random = np.random.default_rng(6)
SCORE = _random.random(400).round(3)
TRUTH = _random.random(400) < SCORE**2

_DRAWN = """(chart) => {
  const scale = (selector, attribute) => {
    const [a, b] = [...chart.querySelectorAll(selector)].slice(0, 2).map((line) => {
      const text = line.nextSibling.textContent;
      return [+line.getAttribute(attribute), parseFloat(text) / (text.endsWith("%") ? 100 : 1)];
    });
    return (pixel) => a[1] + ((pixel - a[0]) * (b[1] - a[1])) / (b[0] - a[0]);
  };
  const [x, y] = [scale(".axis", "x1"), scale(".grid", "y1")];
  const line = (kind) => [...chart.querySelectorAll(`.line.${kind}`)]
    .flatMap((path) => path.getAttribute("d").split(/[ML]/).slice(1))
    .map((point) => point.split(" ")).map(([a, b]) => [x(a), y(b)]);
  const bins = [...chart.querySelectorAll(".bin")].map(
    (dot) => [x(dot.cx.baseVal.value), y(dot.cy.baseVal.value)]);
  return { main: line("main"), other: line("other"), chance: line("chance"), bins };
}"""


def drawn(page, name):
    found = page.page.get_by_role("img", name=name).evaluate(_DRAWN)
    return {kind: np.array(points) for kind, points in found.items()}


def weights(prevalence):
    share = prevalence or TRUTH.mean()
    return np.where(TRUTH, share / TRUTH.sum(), (1 - share) / (~TRUTH).sum())


def check_reliability(page, weight):
    found = drawn(page, "Reliability diagram")
    inside = [((b + 1) / 10 >= SCORE) & ((b / 10 < SCORE) | (b == 0)) for b in range(10)]
    bins = [[np.average(v[rows], weights=weight[rows]) for v in (SCORE, TRUTH)] for rows in inside]
    assert found["bins"] == pytest.approx(np.array(bins), abs=1e-4)
    fitted = IsotonicRegression().fit(SCORE, TRUTH, weight).predict(SCORE)
    left, right = (np.interp(SCORE + shift, *found["main"].T) for shift in (-0.003, 0.003))
    assert ((left - 0.003 <= fitted) & (fitted <= right + 0.003)).all()


@pytest.mark.parametrize("prevalence", [None, 0.1])
def test_probabilities(visit, prevalence):
    page = visit(ff.evaluate(TRUTH, y_score=SCORE, prevalence=prevalence))
    weight = weights(prevalence)
    check_reliability(page, weight)

    def benefit(risk, flagged):
        return (weight * np.where(TRUTH, 1, -risk / (1 - risk)))[flagged].sum()

    found = drawn(page, "Decision curve")
    for kind, treats_all in (("main", False), ("other", True)):
        in_sight = found[kind][found[kind][:, 1] > found["other"][:, 1].min() + 1e-3]
        assert len(in_sight) > 5
        for risk, height in zip(in_sight[:, 0].round(2), in_sight[:, 1], strict=True):
            assert height == pytest.approx(benefit(risk, (risk <= SCORE) | treats_all), abs=1e-3)
    page.page.get_by_text("Its figures").last.click()
    row = page.page.locator("#plots section").last.locator("tr:has(th:text-is('0.3'))").inner_text()
    expected = [0.3, benefit(0.3, SCORE >= 0.3), benefit(0.3, SCORE >= 0), 0]
    assert list(map(float, row.split())) == pytest.approx(expected, abs=5.1e-5)


def test_a_confidence(visit):
    true = np.arange(len(TRUTH)) % 3
    page = visit(ff.evaluate(true, np.where(TRUTH, true, (true + 1) % 3), confidence=SCORE))
    check_reliability(page, weights(None))
    found = drawn(page, "Accuracy against coverage")
    surest = TRUTH[np.argsort(-SCORE)]
    assert len(found["main"]) > 100
    for coverage, accuracy in found["main"]:
        assert accuracy == pytest.approx(surest[: round(coverage * 400)].mean(), abs=1e-3)
    assert found["chance"][:, 1] == pytest.approx(TRUTH.mean(), abs=1e-3)
    assert "Decision curve" not in page.text()


@pytest.mark.parametrize("score", [SCORE * 3, np.column_stack([SCORE, -SCORE, SCORE * 2])])
def test_other_scores_get_the_reason(visit, score):
    page = visit(ff.evaluate(np.arange(400) % (score.ndim + 1), y_score=score))
    assert "do not lie between 0 and 1" in page.text("#plots")
    assert not page.page.locator("#plots svg").count()


@pytest.mark.parametrize("truth", [[0, 0], [1, 1], [0, 1]])
def test_one_score_on_a_phone(visit, truth):
    page = visit(ff.evaluate(truth, y_score=[1.0, 1.0]), width=375)
    assert drawn(page, "Reliability diagram")["bins"][0] == pytest.approx([1, np.mean(truth)])
    assert not page.overflows()


def test_a_multilabel_report(visit):
    true, pred = np.random.default_rng(7).random((2, 50, 4)) < 0.5
    page = visit(ff.evaluate(true, pred, multilabel=True), width=375)
    row = page.page.get_by_role("row", name="Hamming loss").inner_text()
    assert f"{(true != pred).mean():.3f}" in row
    assert not page.overflows()
