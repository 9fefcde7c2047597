"""ConfusionMatrix against exact fractions: its cells, metrics, averages and sums."""

import tracemalloc
from collections import Counter
from fractions import Fraction
from itertools import permutations
from math import isnan, sqrt

import numpy as np
import oracle
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import SCALES, Problem, close_to, predictions

import fourfold as ff

matrix = ff.ConfusionMatrix.from_predictions
RATIOS = [name for name in oracle.FOUR_COUNT_METRICS if name != "flagged"]


def labels_of(problem):
    """A problem's declared classes, or else those that occur in it."""
    return problem.labels or oracle.classes_of(problem.cases)


def check_cells(cm, cases, labels):
    """Assert that a matrix has the oracle's classes and cells."""
    assert list(cm.labels) == labels
    assert cm.to_numpy() == close_to(oracle.matrix(cases, labels), floor=0)


def check_whole_matrix_metrics(cm, rows, *, ordered=True):
    """Assert that the metrics of a whole matrix, such as kappa, are the oracle's."""
    for name in oracle.WHOLE_MATRIX_METRICS:
        if ordered or not name.endswith("_kappa"):
            assert cm.metric(name) == close_to(oracle.of_matrix(name, rows)), name


def check_class_metrics(cm, cases, labels, names):
    """Assert that each class's metrics, and their averages, are the oracle's."""
    fours = [oracle.against_rest(cases, label) for label in labels]
    for name in names:
        expected = close_to([oracle.of_four(name, four) for four in fours])
        assert list(cm.per_class(name)) == labels
        assert list(cm.per_class(name).values()) == expected, name
        assert [cm.metric(name, label=label) for label in labels] == expected, name
        for average in ("macro", "micro", "weighted"):
            expected = close_to(oracle.averaged(name, average, fours))
            assert cm.metric(name, average=average) == expected, (name, average)


def cases_in(rows):
    """The oracle's cases, as (true, predicted, weight), for a dense matrix."""
    return [(i, j, Fraction(cell)) for i, row in enumerate(rows) for j, cell in enumerate(row)]


def square(cells):
    """A strategy for square matrices of two to four classes that are not all zero."""
    return (
        st.integers(2, 4)
        .flatmap(
            lambda size: st.lists(
                st.lists(cells, min_size=size, max_size=size), min_size=size, max_size=size
            )
        )
        .filter(lambda rows: any(map(any, rows)))
    )


class TestAgainstTheOracle:
    @given(predictions())
    def test_cells_and_their_shares(self, problem):
        cm = problem.matrix()
        labels = labels_of(problem)
        check_cells(cm, problem.cases, labels)
        for by in ("true", "pred", "all"):
            expected = oracle.normalized(oracle.matrix(problem.cases, labels), by)
            assert cm.to_numpy(normalize=by) == close_to(expected), by

    @given(predictions())
    def test_metrics_of_the_whole_matrix(self, problem):
        rows = oracle.matrix(problem.cases, labels_of(problem))
        ordered = problem.labels or isinstance(problem.truth[0], int)
        check_whole_matrix_metrics(problem.matrix(), rows, ordered=ordered)

    @given(predictions())
    def test_metrics_of_each_class_and_their_averages(self, problem):
        names = oracle.FOUR_COUNT_METRICS
        check_class_metrics(problem.matrix(), problem.cases, labels_of(problem), names)

    @given(predictions(), SCALES)
    def test_no_ratio_depends_on_the_scale_of_the_weights(self, problem, scale):
        cm = problem.scaled(scale).matrix()
        labels = labels_of(problem)
        ordered = problem.labels or isinstance(problem.truth[0], int)
        check_whole_matrix_metrics(cm, oracle.matrix(problem.cases, labels), ordered=ordered)
        check_class_metrics(cm, problem.cases, labels, RATIOS)

    @given(square(st.integers(0, 3) | st.integers(0, 2 * 10**17) | st.just(2 * 10**17)))
    def test_huge_counts_beside_small_ones(self, rows):
        cm = ff.ConfusionMatrix(rows)
        assert cm.to_numpy().tolist() == rows
        check_whole_matrix_metrics(cm, rows)
        check_class_metrics(cm, cases_in(rows), list(range(len(rows))), RATIOS)

    @given(square(st.sampled_from([0, 1e-18, 3e-9, 0.3, 1.5, 7e11, 1e20])))
    def test_heavy_weights_do_not_swallow_light_ones(self, rows):
        cm = ff.ConfusionMatrix(rows)
        cases = cases_in(rows)
        labels = list(range(len(rows)))
        check_whole_matrix_metrics(cm, oracle.matrix(cases, labels))
        check_class_metrics(cm, cases, labels, RATIOS)

    @pytest.mark.parametrize("classes", [3, 300, 5_000])
    @pytest.mark.parametrize("spacing", [1, 10**9])
    def test_many_rows(self, classes, spacing):
        truth, pred = np.random.default_rng(0).integers(classes, size=(2, 70_000)) * spacing
        right = Counter(truth[truth == pred].tolist())
        expected = {label: right[label] / size for label, size in Counter(truth.tolist()).items()}
        recalls = matrix(truth, pred).per_class("recall")
        assert {label: recalls[label] for label in expected} == expected


class TestRules:
    def test_rows_are_the_truth(self):
        assert matrix(["a", "a", "a"], ["b", "b", "a"]).to_numpy().tolist() == [[1, 2], [0, 0]]

    @pytest.mark.parametrize(
        ("amounts", "dtype"),
        [
            ({}, np.int64),
            ({"count": [2.0, 3.0]}, np.int64),
            ({"sample_weight": [2.0, 3.0]}, np.int64),
            ({"sample_weight": np.array([0.5, 3], np.float32)}, np.float64),
        ],
    )
    def test_counts_are_integers_unless_weights_are_fractional(self, amounts, dtype):
        assert matrix([0, 1], [1, 1], **amounts).to_numpy().dtype == dtype

    def test_counts_past_the_precision_of_floats_stay_exact(self):
        cm = matrix([1, 1, 0], [1, 1, 0], count=[2**60, 1, 2**53 + 1])
        assert (cm + cm).to_numpy().tolist() == [[2**54 + 2, 0], [0, 2**61 + 2]]

    def test_a_class_never_predicted_costs_the_average(self):
        cm = matrix(["common"] * 9 + ["rare"], ["common"] * 10)
        assert isnan(cm.metric("f1", label="rare"))
        assert cm.metric("macro_f1") == close_to(9 / 19)
        assert cm.metric("macro_precision") == close_to(9 / 20)

    def test_a_class_that_occurs_nowhere_is_left_out_of_the_average(self):
        cm = matrix(["a", "b", "b"], ["a", "b", "a"], labels=["z", "b", "a"])
        assert cm.metric("macro_recall") == 3 / 4

    def test_balanced_accuracy_skips_a_class_that_is_only_predicted(self):
        cm = matrix(["a", "a", "b"], ["a", "c", "b"])
        assert cm.metric("balanced_accuracy") == 3 / 4
        assert cm.metric("macro_recall") == 1 / 2

    def test_an_invalid_prediction_is_a_miss_and_no_false_alarm(self):
        cm = matrix(list("aaabb"), ["a", "a", "?", "b", "!"], labels=["a", "b"])
        assert cm.labels == ("a", "b")
        assert cm.to_numpy().tolist() == [[2, 0, 1], [0, 1, 1]]
        assert cm.metric("accuracy") == 3 / 5
        assert cm.metric("micro_precision") == 1
        assert cm.metric("micro_f1") == 3 / 4
        assert cm.metric("kappa") == close_to(7 / 17)
        assert cm.metric("mcc") == close_to(7 / sqrt(12 * 16))
        assert isnan(cm.metric("linear_kappa"))

    def test_ordinal_kappa_measures_distance_by_position(self):
        truth = [1, 2, 100, 100]
        pred = [1, 100, 100, 2]
        assert matrix(truth, pred).metric("linear_kappa") == close_to(3 / 7)
        assert matrix(truth, pred).metric("quadratic_kappa") == close_to(7 / 11)

    def test_a_perfect_model_scores_exactly_one_with_any_weights(self):
        truth = np.arange(1000) % 7
        cm = matrix(truth, truth, sample_weight=np.random.default_rng(0).random(1000))
        for name in ("accuracy", "balanced_accuracy", "mcc", "kappa", "qwk", "weighted_f1"):
            assert cm.metric(name) == 1, name

    def test_a_matrix_without_cases_has_no_metrics(self):
        cm = ff.ConfusionMatrix([[0, 0], [0, 0]])
        for name in (*oracle.WHOLE_MATRIX_METRICS, "f1", "macro_f1", "micro_f1", "weighted_f1"):
            assert isnan(cm.metric(name)), name

    def test_changing_the_array_leaves_the_matrix_alone(self):
        source = np.array([[1, 2], [3, 4]])
        cm = ff.ConfusionMatrix(source)
        source[:] = 0
        cm.to_numpy()[:] = 0
        assert cm.to_numpy().tolist() == [[1, 2], [3, 4]]

    def test_a_crosstab_is_read_by_its_labels(self):
        crosstab = pd.crosstab(pd.Series(["a", "b", "b"]), pd.Series(["b", "c", "c"]))
        cm = ff.ConfusionMatrix(crosstab)
        assert cm.labels == ("a", "b", "c")
        assert cm.to_numpy().tolist() == [[0, 1, 0], [0, 0, 2], [0, 0, 0]]

    @pytest.mark.parametrize("labels", [["a", "b"], [0, 1]])
    @pytest.mark.parametrize("name", ["All", "Grand Total", "sum"])
    def test_a_crosstabs_totals_are_no_class(self, labels, name):
        true = pd.Series(labels).take([0, 1, 1])
        pred = pd.Series(labels).take([0, 0, 1])
        crosstab = pd.crosstab(true.to_numpy(), pred.to_numpy(), margins=True, margins_name=name)
        assert ff.ConfusionMatrix(crosstab).to_numpy().tolist() == [[1, 0], [1, 1]]

    def test_a_crosstab_of_a_model_that_always_answers_alike_has_one_column(self):
        cm = ff.ConfusionMatrix(pd.crosstab(np.array(["a", "b", "b"]), np.array(["b"] * 3)))
        assert (cm.labels, cm.to_numpy().tolist()) == (("a", "b"), [[0, 1], [0, 2]])

    def test_a_crosstab_with_totals_may_lack_a_column(self):
        crosstab = pd.crosstab(np.array(["a", "b", "b"]), np.array(["b"] * 3), margins=True)
        assert ff.ConfusionMatrix(crosstab).to_numpy().tolist() == [[0, 1], [0, 2]]

    def test_a_class_may_be_called_all(self):
        crosstab = pd.DataFrame([[5, 5], [5, 5]], ["AML", "All"], ["AML", "All"])
        assert ff.ConfusionMatrix(crosstab).labels == ("AML", "All")


class TestAdding:
    @given(predictions(), st.integers(1, 5))
    def test_batches_add_up_to_the_whole(self, problem, size):
        batches = [batch.matrix() for batch in problem.batches(size)]
        check_cells(sum(batches), problem.cases, labels_of(problem))
        check_cells(sum(reversed(batches)), problem.cases, labels_of(problem))

    def test_hundreds_of_batches_that_keep_bringing_new_classes(self):
        rng = np.random.default_rng(1)
        truth, pred = rng.integers(1 + np.arange(1500) // 50, size=(2, 1500)).tolist()
        problem = Problem(truth, pred)
        total = 0
        for number, batch in enumerate(problem.batches(3)):
            total += batch.matrix()
            if number % 150 == 0:
                total.metric("accuracy")  # looking on the way must change nothing
        check_cells(total, problem.cases, labels_of(problem))

    def test_the_parts_are_unchanged(self):
        first = matrix(["a"], ["b"])
        second = matrix(["c"], ["a"])
        total = first
        total += second
        assert total.to_numpy().tolist() == [[0, 1, 0], [0, 0, 0], [1, 0, 0]]
        assert first.to_numpy().tolist() == [[0, 1], [0, 0]]
        assert second.to_numpy().tolist() == [[0, 0], [1, 0]]

    def test_cells_are_matched_by_label_not_position(self):
        first = ff.ConfusionMatrix([[1, 2], [3, 4]], labels=["x", "y"])
        second = ff.ConfusionMatrix([[10, 20], [30, 40]], labels=["y", "x"])
        assert (first + second).to_numpy().tolist() == [[41, 32], [23, 14]]

    @pytest.mark.parametrize(
        ("seen", "labels"),
        [
            ([1, 1], (0, 1)),
            ([1, 2], (1, 2)),
            ([0, 5, 7], (0, 5, 7)),
            ([1, -1], (-1, 1)),
            ([True, 1, 2], (1, 2)),
            (["yes", "maybe"], ("maybe", "yes")),
        ],
    )
    def test_an_implied_class_does_not_survive_other_classes(self, seen, labels):
        for order in permutations(seen):
            assert sum(matrix([label], [label]) for label in order).labels == labels

    def test_a_declared_order_survives_a_batch_without_one(self):
        order = ["low", "mid", "high"]
        declared = matrix(["low"], ["mid"], labels=order)
        plain = matrix(["high"], ["low"])
        assert list((declared + plain).labels) == list((plain + declared).labels) == order

    def test_the_positive_class_survives(self):
        total = matrix(["ok"], ["ok"]) + matrix(["bad", "bad"], ["bad", "ok"], pos_label="bad")
        assert total.metric("recall") == 1 / 2

    def test_invalid_predictions_stay_invalid_when_classes_are_added(self):
        total = matrix(["a", "b"], ["?", "b"], labels=["a", "b"]) + matrix(["c"], ["c"])
        assert total.to_numpy().tolist() == [[0, 0, 0, 1], [0, 1, 0, 0], [0, 0, 1, 0]]

    def test_unweighted_cases_weigh_one_beside_weighted_ones(self):
        weighted = matrix([0, 1], [0, 1], sample_weight=[0.5, 3])
        plain = matrix([1, 1], [1, 0], count=[4, 1])
        for total in (weighted + plain, plain + weighted):
            assert total.to_numpy().tolist() == [[0.5, 0], [1, 7]]
            assert total._storage.weights.root_sum_squares**2 == close_to([0.25, 1, 13])

    @given(predictions(invalid=False), st.integers(1, 5), SCALES)
    def test_sums_of_squared_weights_are_carried(self, problem, size, scale):
        ones = [1] * len(problem.truth)
        rows = zip(problem.cases, problem.weights or ones, strict=True)
        squared = [(true, pred, amount * weight) for (true, pred, amount), weight in rows]
        expected = [
            cell for row in oracle.matrix(squared, labels_of(problem)) for cell in row if cell
        ]
        total = sum(batch.matrix() for batch in problem.scaled(scale).batches(size))
        assert (total._storage.weights.root_sum_squares / scale) ** 2 == close_to(expected)

    @pytest.mark.parametrize(
        ("first", "second", "message"),
        [
            (matrix([1], [2]), matrix(["1"], ["2"]), "mix numbers and text"),
            (matrix([1], [2], pos_label=1), matrix([1], [2], pos_label=2), "different positive"),
            (matrix([1], [2], pos_label=1), matrix([3], [3]), "3 classes"),
            (ff.ConfusionMatrix([[2**61]]), ff.ConfusionMatrix([[2**61]]), "counts add up to"),
        ],
    )
    def test_tables_that_cannot_add_are_refused(self, first, second, message):
        with pytest.raises(ff.InputError, match=message):
            first + second


@pytest.mark.parametrize(
    "name_of", [lambda code: code * 10**6, "class {:05}".format], ids=["ids", "text"]
)
@pytest.mark.slow
def test_fifty_thousand_classes_fit_in_300_megabytes(name_of):
    size = 50_000
    labels = [name_of(code) for code in range(size)]
    # Each class is right three times, and once taken for the next.
    truth = labels * 4
    pred = labels * 3 + labels[1:] + labels[:1]
    beyond_chance = (3 / 4 - 1 / size) / (1 - 1 / size)
    tracemalloc.start()
    try:
        cm = matrix(np.array(truth), np.array(pred), labels=labels)
        cm += cm
        assert cm.metric("macro_f1") == close_to(3 / 4)
        assert cm.metric("mcc") == close_to(beyond_chance)
        assert cm.metric("kappa") == close_to(beyond_chance)
        assert cm.metric("linear_kappa") == close_to(1 - 3 / (2 * (size + 1)))
        assert cm.metric("quadratic_kappa") == close_to(1 - 3 / (2 * (size + 1)))
        assert set(cm.per_class("precision").values()) == {3 / 4}
        assert "50,000 classes" in repr(cm)
        with pytest.raises(ff.InputError, match="per_class"):
            cm.to_numpy()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 300e6


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("f1", {}, "of which class.*macro_f1"),
        ("f1", {"label": "fox"}, "'fox' is not among.*'cat' and 'dog'"),
        ("f1", {"average": "mean"}, "'macro', 'micro' or 'weighted'"),
        ("f1", {"average": "macro", "label": "cat"}, "not both"),
        ("macro_f1", {"average": "micro"}, "contradicts"),
        ("quadratic_kappa", {}, "in order.*labels="),
        ("roc_auc", {}, "needs scores.*y_score"),
    ],
)
def test_an_unclear_request_is_refused(name, options, message):
    with pytest.raises(ff.InputError, match=message):
        matrix(["cat", "dog"], ["dog", "dog"]).metric(name, **options)


@pytest.mark.parametrize(
    ("counts", "labels", "message"),
    [
        ([1, 0, 1], None, "square.*from_predictions"),
        ([[1, 2, 3], [4, 5, 6]], None, r"\(2, 3\).*square"),
        ([[1, 2], [3]], None, "different lengths"),
        ([], None, "square"),
        ([[1, 2], [-3, 4]], None, "1 cell.*negative.*row 1, column 0"),
        ([[1, None], [np.inf, 4]], None, "2 cells.*row 0, column 1"),
        ([[1, "2"], [3, 4]], None, "not numbers"),
        ([[1, 2], [3, 4]], ["a"], "1 class.*2 rows"),
        ([[1, 2], [3, 4]], ["a", "a"], "repeats 'a'"),
        ([[2**62, 0], [0, 2**62]], None, "counts add up to"),
    ],
)
def test_a_bad_table_of_counts_is_refused(counts, labels, message):
    with pytest.raises(ff.InputError, match=message):
        ff.ConfusionMatrix(counts, labels=labels)
