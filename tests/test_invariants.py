"""What holds for every metric's entry, so that a new metric is covered without being asked."""

from math import isnan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fourfold as ff
from fourfold._metrics.catalog import METRICS
from fourfold._metrics.entry import CountMetric, MatrixMetric, ScoreMetric

OF_TABLES = [m for m in METRICS if isinstance(m, CountMetric | MatrixMetric | ScoreMetric)]
OF_COUNTS = [m for m in METRICS if isinstance(m, CountMetric)]
ROWS = st.lists(
    st.tuples(st.booleans(), st.integers(0, 10).map(lambda tenths: tenths / 10), st.integers(1, 4)),
    min_size=2,
    max_size=20,
)


def each(metrics):
    return pytest.mark.parametrize("metric", metrics, ids=lambda metric: metric.name)


def table(metric, rows, names=("a", "b"), **options):
    """The table that gives the metric, with the second name as the positive class."""
    truth, scores = [names[row[0]] for row in rows], [row[1] for row in rows]
    if isinstance(metric, ScoreMetric):
        return ff.Sweep.from_scores(truth, scores, pos_label=names[1], **options)
    pred = [names[score >= 0.5] for score in scores]
    return ff.ConfusionMatrix.from_predictions(
        truth, pred, labels=names, pos_label=names[1], **options
    )


def same_as(value):
    return pytest.approx(value, rel=1e-12, abs=1e-14, nan_ok=True)


@each(OF_TABLES)
@given(ROWS, st.randoms(use_true_random=False))
def test_a_value_is_in_range_whatever_the_order_the_names_or_the_batches(metric, rows, random):
    value = table(metric, rows).metric(metric.name)
    assert isnan(value) or metric.low <= value <= metric.high
    shuffled = random.sample(rows, len(rows))
    assert table(metric, shuffled, names=(9, -4)).metric(metric.name) == same_as(value)
    cut = random.randrange(1, len(rows))
    total = table(metric, rows[:cut]) + table(metric, rows[cut:])
    assert total.metric(metric.name) == same_as(value)


@each(OF_TABLES)
@given(ROWS, st.sampled_from([1e-200, 0.1, 7, 1e200]))
def test_weights_equal_repeated_rows_and_their_scale_changes_no_ratio(metric, rows, scale):
    times = np.array([row[2] for row in rows])
    value = table(metric, [row for row in rows for _ in range(row[2])]).metric(metric.name)
    for option in ("count", "sample_weight"):
        assert table(metric, rows, **{option: times}).metric(metric.name) == same_as(value)
    scaled = table(metric, rows, sample_weight=times * scale).metric(metric.name)
    assert scaled / (1 if getattr(metric, "is_ratio", True) else scale) == same_as(value)


@each(OF_COUNTS)
def test_undefined_exactly_when_the_entry_says(metric):
    for tp, fp, fn, tn in np.ndindex(3, 3, 3, 3):
        cells = {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
        has_empty_total = any(eval(total.formula, cells.copy()) == 0 for total in metric.needs)
        value = ff.Counts(**cells).metric(metric.name)
        assert isnan(value) == has_empty_total, cells
        assert ff.ConfusionMatrix([[tn, fp], [fn, tp]]).metric(metric.name) == same_as(value), cells
