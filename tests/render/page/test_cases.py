"""The cases behind a cell."""

import numpy as np
import pytest

import fourfold as ff

from .reader import CELLS
from .test_explorer import BOX, SCORES, TRUTH


def listed(page, within=""):
    return page.page.locator(f"{within} .cases bdi").all_text_contents()


@pytest.mark.parametrize("sign", [1, -1])
def test_the_surest_cases_follow_the_threshold(visit, sign):
    random = np.random.default_rng(0)
    truth, scores = random.integers(0, 2, 150), (random.permutation(150) / 150).astype(np.float32)
    ids = [f"</script><b>{row}" for row in range(150)]
    report = ff.evaluate(truth, y_score=sign * scores, id=ids, lower_is_positive=sign < 0)
    page = visit(report, width=375)
    for cell in CELLS:
        page.page.locator(f".cells .{cell} button").press("Enter")
        is_positive, is_flagged = cell in ("tp", "fn"), cell in ("tp", "fp")
        for threshold in (0.1, 0.7, 2):
            page.figures_at([{BOX: sign * threshold}])
            rows = np.flatnonzero((truth == is_positive) & ((scores >= threshold) == is_flagged))
            surest = sorted(rows, key=scores.__getitem__, reverse=is_flagged)[:20]
            assert listed(page) == [ids[row] for row in surest]
    assert not page.overflows()
    page.page.locator(".cells .tn").click()
    assert not listed(page)


def test_the_cells_of_the_heat_map_and_of_a_class(visit):
    truth, pred = list("aabbcc" + "a" * 30), list("abacbc" + "c" * 30)
    ids = [2**60 + row for row in range(36)]
    page = visit(ff.evaluate(truth, pred, id=ids))

    def rows():
        return [int(name) - 2**60 for name in listed(page)]

    page.page.locator('[data-cell="1 2"]').click()
    assert rows() == [3]
    page.page.locator('[data-cell="0 2"] button').press("Enter")
    assert rows() == list(range(6, 26))
    page.page.keyboard.press("Enter")
    assert rows() == []
    page.press("b")
    for cell, behind in {"tp": [], "fn": [2, 3], "fp": [1, 4]}.items():
        page.page.locator(f".cells .{cell}").click()
        assert rows() == behind
    page.page.locator(".cells .tn").click()
    assert len(rows()) == 20
    assert all("b" not in (truth[row], pred[row]) for row in rows())


def test_without_ids_no_cell_opens(visit):
    for given in ({"y_score": SCORES}, {"y_pred": TRUTH[::-1]}):
        page = visit(ff.evaluate(TRUTH, **given, by=list("xy" * 4)))
        assert not page.page.locator(".opener").count()
