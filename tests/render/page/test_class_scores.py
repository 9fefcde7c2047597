"""Each class's threshold explorer, against counts taken from the rows."""

import numpy as np
import pytest

import fourfold as ff

from .reader import CELLS, number


def problem(rows, classes, dtype=np.float64):
    random = np.random.default_rng(8)
    true = np.arange(rows) % classes
    scores = np.exp(2 * random.normal(size=(rows, classes)) + 4 * np.eye(classes)[true])
    return true, (scores / scores.sum(1, keepdims=True)).astype(dtype)


def figure(page, name):
    return number(page.text(f".explorer [data-figure={name}]"))


def check_counts(page, is_it, score):
    flagged = score >= page.threshold()
    expected = [is_it & flagged, ~is_it & flagged, is_it & ~flagged, ~is_it & ~flagged]
    assert [figure(page, cell) for cell in CELLS] == [rows.sum() for rows in expected]


def test_each_class_keeps_its_own_state(visit):
    true, scores = problem(90, 3)
    names = np.array(["ant", "</script><b>", "cat"])
    page = visit(ff.evaluate(names[true], y_score=scores, labels=names.tolist()))
    for row, threshold in ((1, "0.2"), (2, "0.7")):
        page.press(names[row])
        assert page.threshold() == 0.5
        page.box().fill(threshold)
        check_counts(page, true == row, scores[:, row])
    page.page.wait_for_function(
        "['chosen=2', '1.threshold=0.2', '2.threshold=0.7'].every((s) => location.hash.includes(s))"
    )
    page.page.reload()
    assert page.threshold() == 0.7
    page.press(names[1])
    assert page.threshold() == 0.2
    check_counts(page, true == 1, scores[:, 1])
    assert page.text(".explorer h2").startswith(names[1])
    page.press("Close")
    assert page.figures() == {}


def test_the_table_sorts_by_roc_auc(visit):
    true, scores = problem(200, 5)
    page = visit(ff.evaluate(true, y_score=scores), "sort=roc_auc&chosen=0", width=375)
    areas = [(scores[true == c, c, None] > scores[true != c, c]).mean() for c in range(5)]
    rows = [row.split() for row in page.page.locator(".classes tbody tr").all_inner_texts()]
    assert [int(row[0]) for row in rows] == np.argsort(areas, kind="stable").tolist()
    assert [float(row[4]) for row in rows] == pytest.approx(sorted(areas), abs=5.1e-4)
    assert not page.overflows()
    verdict = page.page.locator(".verdict p").first.bounding_box()
    assert verdict["width"] > verdict["height"]


def test_a_class_without_a_case_says_why(visit):
    true, scores = problem(90, 3)
    page = visit(ff.evaluate(true % 2, y_score=scores, labels=[0, 1, 2]), "chosen=2")
    assert "never occurs in the truth" in page.text(".explorer")
    assert not page.slider().count()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_few_thresholds_a_class_stay_exact(visit, tmp_path, dtype):
    true, scores = problem(4000, 400, dtype)
    page = visit(ff.evaluate(true, y_score=scores), "chosen=77")
    assert (tmp_path / "0.html").stat().st_size < 3_000_000
    assert "This page holds" in page.text(".explorer")
    is_it, score = true == 77, scores[:, 77]
    for step in range(1, 6):
        page.slider().press("ArrowLeft")
        assert page.threshold() == pytest.approx(0.5 - 0.02 * step)
        check_counts(page, is_it, score)
    for typed in ("0.00037", "0.0123", "0.111"):
        page.box().fill(typed)
        page.box().blur()
        check_counts(page, is_it, score)
    flagged = score >= np.append(score[is_it], 2)[:, None]
    for cost in (1, 7, 300, 5000):
        page.box("Cost of a miss").fill(str(cost))
        costs = (flagged & ~is_it).sum(1) + cost * (~flagged & is_it).sum(1)
        assert figure(page, "best") == costs.min()
