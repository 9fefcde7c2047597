"""What holds for every metric's entry, so that a new metric is covered without being asked.

Values that should be equal may differ by the order of a sum. The tolerance is a relative 1e-12, or
1e-14 near zero; the largest difference measured is 1.1e-15 (relative, for values above 1).
"""

from math import inf, isnan, nan
from typing import NamedTuple

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fourfold as ff
from fourfold._metrics.catalog import METRICS
from fourfold._metrics.entry import (
    CountMetric,
    MatrixMetric,
    RowMetric,
    ScoreMetric,
    ThresholdMetric,
)
from fourfold._metrics.statistic import Statistic

OF_COUNTS = [m for m in METRICS if isinstance(m, CountMetric)]
OF_TABLES = [m for m in METRICS if isinstance(m, CountMetric | MatrixMetric | ScoreMetric)]
AVERAGES = ("macro", "micro", "weighted")

# Six classes, so that top-5 accuracy can fail, and then the name of an invalid prediction.
NAMES = ("a", "b", "c", "d", "e", "f", "?")
OTHER_NAMES = (9, -4, 70, 2, 3, -50, 8)
INVALID = 6


class Row(NamedTuple):
    """A case, with enough in it to serve any kind of input."""

    true: int
    pred: int
    tenths: list[int]
    """A score for each class."""
    times: int

    @property
    def is_positive(self):
        return self.true % 2

    @property
    def score(self):
        return self.tenths[0] / 10

    @property
    def probabilities(self):
        return [part / sum(self.tenths) for part in self.tenths]

    @property
    def indicators(self):
        return [self.true >> bit & 1 for bit in range(3)]


TENTHS = st.lists(st.integers(0, 10), min_size=6, max_size=6).filter(any)
ROW = st.builds(Row, st.integers(0, 5), st.integers(0, INVALID), TENTHS, st.integers(1, 4))
ROWS = st.lists(ROW, min_size=2, max_size=12)
RANDOM = st.randoms(use_true_random=False)
SCALES = st.sampled_from([1e-200, 0.1, 7, 1e200])


def for_each(things):
    return pytest.mark.parametrize(
        "kind" if callable(things[0]) else "metric",
        things,
        ids=lambda thing: thing.__name__ if callable(thing) else thing.name,
    )


def same_as(value):
    """A value that compares equal within rounding error, and NaN to NaN."""
    return pytest.approx(value, rel=1e-12, abs=1e-14, nan_ok=True)


# Each kind of input, as the arguments of `evaluate`


def every_average(averages):
    """The averages that a report would leave out unless they are named."""
    return [f"{average}_{m.name}" for m in OF_COUNTS if m.is_ratio for average in averages]


def two_classes(rows, names):
    """The arguments of `evaluate` for the rows as a binary score."""
    return {
        "y_true": [names[row.is_positive] for row in rows],
        "y_score": [row.score for row in rows],
        "labels": names[:2],
        "pos_label": names[1],
        "metric": [metric.name for metric in METRICS if metric.on_request],
    }


def many_classes(rows, names):
    """The arguments of `evaluate` for the rows as predicted classes."""
    return {
        "y_true": [names[row.true] for row in rows],
        "y_pred": [names[row.pred] for row in rows],
        "confidence": [row.score for row in rows],
        "labels": names[:6],
        "metric": every_average(AVERAGES),
    }


def class_scores(rows, names):
    """The arguments of `evaluate` for the rows as a score for each class."""
    return {
        "y_true": [names[row.true] for row in rows],
        "y_score": [row.probabilities for row in rows],
        "labels": names[:6],
    }


def multilabel(rows, names):
    """The arguments of `evaluate` for the rows as a score for each of three labels."""
    return {
        "y_true": np.array([row.indicators for row in rows]),
        "y_score": np.array([row.tenths[:3] for row in rows]) / 10,
        "labels": names[:3],
        "multilabel": True,
        "metric": every_average([*AVERAGES, "samples"]),
    }


KINDS = [two_classes, many_classes, class_scores, multilabel]


def report(kind, rows, names=NAMES, **options):
    """The JSON report, without intervals, of the rows as one kind of input."""
    return ff.evaluate(**kind(rows, names) | options, interval="none").to_dict()


def values(kind, rows, names=NAMES, **options):
    """Every value in a report, by its class's place (None for the whole) and its name."""
    actual = report(kind, rows, names, **options)
    return {
        (place, name): nan if record["value"] is None else float(record["value"])
        for place, part in [(None, actual), *enumerate(actual["classes"])]
        for name, record in part["metrics"].items()
    }


def entry(name):
    """The catalog's entry for a metric's name."""
    return Statistic.named(name).metric


def unscaled(metric, value, scale):
    """A metric's value with the scale of the weights divided out, if it has one."""
    return value if getattr(metric, "is_ratio", True) else value / scale


# Every entry, in a report


def test_every_entry_has_a_value_in_some_kind_of_report():
    """An entry that no kind gives would escape all that follows. Add its kind of input above."""
    rows = [Row(true, (true + true // 4) % 6, [1, 2, 3, 9, 7, 5], 1) for true in range(6)]
    rows += [Row(true, true, [8, 7, 6, 1, 1, 1], 1) for true in range(6)]
    rows += [Row(0, 0, [5, 7, 6, 1, 1, 1], 1)]
    given = {
        name
        for kind in KINDS
        for (_, name), value in values(kind, rows).items()
        if abs(value) < inf
    }
    assert [metric.name for metric in METRICS if metric.name not in given] == []


@for_each(KINDS)
@given(ROWS, RANDOM)
def test_a_value_is_in_range_whatever_the_order_and_the_names(kind, rows, random):
    actual = values(kind, rows)
    for (_, name), value in actual.items():
        assert isnan(value) or entry(name).low <= value <= entry(name).high, name
    assert values(kind, random.sample(rows, len(rows))) == same_as(actual)
    assert values(kind, rows, OTHER_NAMES) == same_as(actual)


@for_each(KINDS)
@given(ROWS, SCALES)
def test_weights_equal_repeated_rows_and_their_scale_changes_no_ratio(kind, rows, scale):
    times = np.array([row.times for row in rows])
    repeated = values(kind, [row for row in rows for _ in range(row.times)])
    assert values(kind, rows, count=times) == same_as(repeated)
    assert values(kind, rows, sample_weight=times) == same_as(repeated)
    scaled = values(kind, rows, sample_weight=times * scale)
    assert {key: unscaled(entry(key[1]), v, scale) for key, v in scaled.items()} == same_as(
        repeated
    )


@for_each(KINDS)
@given(ROWS, ROW)
def test_a_row_of_no_weight_is_as_if_absent(kind, rows, extra):
    weighed = values(kind, [extra, *rows], sample_weight=[0] + [1] * len(rows))
    assert weighed == same_as(values(kind, rows))


def is_mean_over_cases(metric):
    """Whether a metric is the mean of a value that each case has."""
    if isinstance(metric, RowMetric):
        return metric.name != "ovo_roc_auc"
    return getattr(metric, "loss", None) is not None


@for_each([two_classes, class_scores, multilabel])
@given(ROWS, RANDOM)
def test_a_mean_over_cases_is_the_mean_of_its_batches(kind, rows, random):
    """What adding is to the metrics that have no table."""
    cut = random.randrange(1, len(rows))
    whole, head, tail = (values(kind, part) for part in (rows, rows[:cut], rows[cut:]))
    means = {key: value for key, value in whole.items() if is_mean_over_cases(entry(key[1]))}
    share = cut / len(rows)
    assert means
    assert {key: share * head[key] + (1 - share) * tail[key] for key in means} == same_as(means)


# Every entry that a table gives


def binary_matrix(rows, **options):
    """The confusion matrix of the rows' binary scores at the threshold 0.5."""
    truth = [row.is_positive for row in rows]
    pred = [row.score >= 0.5 for row in rows]
    return ff.ConfusionMatrix.from_predictions(truth, pred, **options)


def multiclass_matrix(rows, **options):
    """The confusion matrix of the rows' predicted classes."""
    truth = [row.true for row in rows]
    pred = [row.pred for row in rows]
    return ff.ConfusionMatrix.from_predictions(truth, pred, labels=range(6), **options)


def sweep(rows, **options):
    """The Sweep of the rows' binary scores."""
    truth = [row.is_positive for row in rows]
    scores = [row.score for row in rows]
    return ff.Sweep.from_scores(truth, scores, **options)


def counts(rows, **options):
    """The Counts of the rows' binary scores at the threshold 0.5."""
    return sweep(rows, **options).at(0.5)


ASKED_OF = {
    counts: [m.name for m in OF_COUNTS],
    binary_matrix: [m.name for m in OF_TABLES if not isinstance(m, ScoreMetric)],
    multiclass_matrix: [
        *(m.name for m in METRICS if isinstance(m, MatrixMetric) or getattr(m, "of_matrix", None)),
        *(f"{average}_{m.name}" for m in OF_COUNTS if m.is_ratio for average in AVERAGES),
    ],
    sweep: [m.name for m in METRICS if isinstance(m, ScoreMetric)],
}


def test_every_entry_is_asked_of_a_table_unless_it_needs_the_rows():
    asked = {name for names in ASKED_OF.values() for name in names}
    needs_more = RowMetric | ThresholdMetric
    assert [m.name for m in METRICS if m.name not in asked and not isinstance(m, needs_more)] == []


@for_each(list(ASKED_OF))
@given(ROWS, RANDOM, SCALES)
def test_splitting_then_adding_equals_the_whole_with_any_weights(kind, rows, random, scale):
    def asked(table, scale=1):
        return {name: unscaled(entry(name), table.metric(name), scale) for name in ASKED_OF[kind]}

    def repeated(part):
        return kind([row for row in part for _ in range(row.times)])

    def counted(part):
        return kind(part, count=[row.times for row in part])

    def weighed(part):
        return kind(part, sample_weight=[row.times * scale for row in part])

    whole = asked(repeated(rows))
    cut = random.randrange(1, len(rows))
    head = rows[:cut]
    tail = rows[cut:]
    assert asked(repeated(tail) + repeated(head)) == same_as(whole)
    assert asked(counted(head) + repeated(tail)) == same_as(whole)
    assert asked(weighed(head) + weighed(tail), scale) == same_as(whole)


@pytest.mark.parametrize("average", ["macro", "micro", "weighted"])
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_an_averaged_count_grows_with_the_weights(average, scale):
    matrix = ff.ConfusionMatrix.from_predictions(
        [0, 1, 2, 2], [0, 0, 1, 2], sample_weight=[scale] * 4
    )
    by_hand = {"macro": 4 / 3, "micro": 4, "weighted": 5 / 4}
    assert matrix.metric("flagged", average=average) / scale == same_as(by_hand[average])


# Undefined exactly when the entry says


def empty_totals(metric, cells):
    """The totals that a metric needs and that are zero for these four counts."""
    return [total for total in metric.needs if eval(total.formula, dict(cells)) == 0]


@for_each(OF_COUNTS)
def test_counts_are_undefined_exactly_when_a_total_that_the_entry_needs_is_empty(metric):
    for tp, fp, fn, tn in np.ndindex(3, 3, 3, 3):
        cells = {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
        value = ff.Counts(**cells).metric(metric.name)
        assert isnan(value) == bool(empty_totals(metric, cells)), cells
        assert isnan(value) or metric.low <= value <= metric.high, cells
        matrix = ff.ConfusionMatrix([[tn, fp], [fn, tp]])
        assert matrix.metric(metric.name) == same_as(value), cells
        assert matrix.per_class(metric.name)[1] == same_as(value), cells


@for_each(KINDS)
@given(ROWS)
def test_a_class_has_no_value_exactly_when_a_total_that_the_entry_needs_is_empty(kind, rows):
    for actual in report(kind, rows)["classes"]:
        cells = {cell: actual[cell] for cell in oracle.Four._fields}
        for name, record in actual["metrics"].items():
            assert (record["value"] is None) == bool(empty_totals(entry(name), cells)), name


@given(ROWS)
def test_a_binary_report_gives_the_entrys_reason(rows):
    cells = oracle.at([(row.is_positive, row.score, 1) for row in rows], 0.5)._asdict()
    records = report(two_classes, rows)["metrics"]
    for metric in filter(lambda metric: metric.needs, METRICS):
        reasons = [total.if_zero for total in empty_totals(metric, cells)]
        reasons += (
            [
                reason
                for reason, _ in getattr(metric, "undefined", ())
                if reason == records[metric.name].get("undefined")
            ]
            if isinstance(metric, ScoreMetric)
            else []
        )
        assert (records[metric.name]["value"] is None) == bool(reasons), metric.name
        if reasons and not getattr(metric, "of_matrix", None):  # those speak of the whole matrix
            assert records[metric.name]["undefined"] in reasons, metric.name


def is_one_class_or_invalid(given):
    """Whether the arguments of `evaluate` have only one class, or an invalid prediction."""
    seen = {*given["y_true"], *given.get("y_pred", ())}
    if "y_pred" not in given:
        seen |= {given["labels"][place] for place in np.argmax(given["y_score"], axis=1)}
    return len(seen) == 1 or NAMES[INVALID] in seen


def are_no_probabilities(given):
    """Whether the scores among the arguments of `evaluate` cannot be probabilities."""
    scores = np.array(given.get("y_score", 0))
    return scores.max() > 1 or (scores.ndim == 2 and not np.allclose(scores.sum(axis=1), 1))


# The entries that need no total say in words when they are undefined.
IN_WORDS = {
    "": lambda given: False,
    "the truth has only one class": lambda given: len(set(given["y_true"])) == 1,
    "the scores are not probabilities": are_no_probabilities,
    "the scores are not probabilities, or every probability is 0": lambda given: (
        are_no_probabilities(given) or not np.any(given["y_score"])
    ),
    "the truth and the predictions are all one class, or a prediction is invalid": (
        is_one_class_or_invalid
    ),
}


@for_each(KINDS)
@given(ROWS, st.sampled_from([1, 0.5, 3]))
def test_the_rest_are_undefined_exactly_when_the_entrys_words_hold(kind, rows, stretch):
    given = kind(rows, NAMES)
    if "y_score" in given:
        given["y_score"] = np.multiply(given["y_score"], stretch)
    if "net_benefit" in given.get("metric", ()):  # which would need a threshold between 0 and 1
        given["metric"].remove("net_benefit")
    records = report(kind, rows, **given)["metrics"]
    for metric in METRICS:
        if metric.name in records and not metric.needs:
            is_undefined = IN_WORDS[metric.undefined_when](given)
            assert (records[metric.name]["value"] is None) == is_undefined, metric.name
