"""The page of several models."""

import numpy as np
from scipy.special import expit

import fourfold as ff

RANDOM = np.random.default_rng(0)
TRUTH = np.arange(120) % 2 == 1
RISKS = {n: expit(RANDOM.normal(s * (TRUTH - 0.5))) for n, s in (("<b>", 1), ("y", 3), ("z", 2))}


def test_it_ranks_the_models_draws_their_curves_and_shows_any_pair(visit):
    reader = visit(ff.compare(TRUTH, y_score=RISKS, fold=np.arange(120) // 30), width=375)
    page = reader.page
    assert page.locator(".ranked li > :first-child").all_inner_texts() == ["y", "z", "<b>"]
    assert page.locator(".ranked circle:not(.value)").count() == 12
    assert page.locator("#plots .line.model-2").count() == 3
    assert not reader.overflows()
    page.get_by_label("What changes").select_option("From y to z")
    shown = page.locator("#app section:visible")
    before, after = (RISKS[name] >= 0.5 for name in "yz")
    fixed = ((after == TRUTH) & (before != TRUTH)).sum()
    assert f"z fixes {fixed} and" in shown.inner_text()
    caught = after[TRUTH].sum() - before[TRUTH].sum()
    assert shown.locator("td").last.inner_text() == f"{caught:+d}"
