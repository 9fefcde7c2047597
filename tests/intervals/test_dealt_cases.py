"""Multilabel cases that nearly all differ are dealt into parts, and those are resampled."""

import numpy as np
import pytest

import fourfold as ff
from fourfold._intervals import confusion


@pytest.mark.parametrize("weight", [1, 3])
@pytest.mark.parametrize(("name", "side"), [("micro_recall", True), ("micro_specificity", False)])
def test_they_get_the_interval_of_independent_cells(monkeypatch, name, side, weight):
    monkeypatch.setattr(confusion, "_MOST_SETS", 100)
    random = np.random.default_rng(0)
    true = random.random((3000, 5)) < 0.4
    pred = true ^ (random.random(true.shape) < 0.3)
    weights = random.choice([1, weight], len(true))
    options = {"sample_weight": weights} if weight > 1 else {}
    found = ff.evaluate(true, pred, multilabel=True, **options).metrics[name]
    each = ((true == side) * weights[:, None]).ravel()
    reach = 1.96 * (0.7 * 0.3 * (each @ each)) ** 0.5 / each.sum()
    assert found.method == ("bootstrap" if weight == 1 else "bootstrap-wilson")
    assert found.value - found.low == pytest.approx(reach, rel=0.15)
    assert found.high - found.value == pytest.approx(reach, rel=0.15)
