"""What the tables keep for the other layers, and how they stay small while they grow."""

import tracemalloc
from math import inf, sqrt

import numpy as np
import pandas as pd
import pytest
from strategies import binned, close_to, four

import fourfold as ff
from fourfold._columns import classes
from fourfold._columns.rows import MissingCounts
from fourfold._columns.weights import Weights
from fourfold._tables.confusion import ConfusionTable
from fourfold._tables.counts import as_confusion_table
from fourfold._tables.scores import ScoreTable, SortedScores, shortest_equal_numbers
from fourfold._tables.table import with_newest_merged, wrap_storage

matrix = ff.ConfusionMatrix.from_predictions
sweep_of = ff.Sweep.from_scores


def matrix_at(sweep, threshold):
    """A sweep's ConfusionMatrix at a threshold."""
    return wrap_storage(ff.ConfusionMatrix, sweep._storage.confusion_at(threshold))


def matrix_of(counts):
    """Four counts as a ConfusionMatrix."""
    return wrap_storage(ff.ConfusionMatrix, as_confusion_table(counts))


def with_chunks(chunks, newest):
    """The result of `with_newest_merged` for chunks that are strings."""
    return with_newest_merged((*chunks, *newest), len, "".join)


class TestIntegerArrays:
    @pytest.mark.parametrize("dtype", ["i8", "u1", "i2"])
    @pytest.mark.parametrize(
        ("truth", "pred", "labels", "rows"),
        [
            ([0, 1, 1, 2], [0, 2, 2, 1], (0, 1, 2), [[1, 0, 0], [0, 0, 2], [0, 1, 0]]),
            ([0, 0, 7], [7, 7, 7], (0, 7), [[0, 2], [0, 1]]),
            ([1, 2], [2, 2], (1, 2), [[0, 1], [0, 1]]),
            ([1, 1], [1, 1], (0, 1), [[0, 0], [0, 2]]),
            ([5], [5], (5,), [[1]]),
            ([[0, 1], [1, 1]], [[1, 1], [1, 0]], (0, 1), [[0, 1], [1, 2]]),
        ],
    )
    def test_they_give_the_same_matrix_as_lists(self, dtype, truth, pred, labels, rows):
        y_true = np.array(truth, dtype)
        y_pred = np.array(pred, dtype)
        cm = matrix(y_true, y_pred)
        assert cm == matrix(y_true.ravel().tolist(), y_pred.ravel().tolist())
        assert cm == wrap_storage(ff.ConfusionMatrix, ConfusionTable.from_integers(y_true, y_pred))
        assert (cm.labels, cm.to_numpy().tolist()) == (labels, rows)
        assert (cm._storage.missing, cm._storage.weights.size) == (
            MissingCounts(),
            np.count_nonzero(rows),
        )

    def test_the_largest_unsigned_classes_stay_apart(self):
        labels = np.array([1, 2**64 - 2, 2**64 - 1], np.uint64)
        assert matrix(labels, labels).to_numpy().tolist() == np.eye(3).tolist()

    @pytest.mark.parametrize("dtype", ["i8", "i1"])
    def test_their_matrices_add_and_take_any_metric(self, dtype):
        labels = np.arange(100, dtype=dtype)
        cm = matrix(labels, labels)
        assert cm.metric("quadratic_kappa") == cm.metric("macro_f1") == 1
        assert (cm + matrix([-1], [0])).to_numpy().tolist() == [
            [0, 1, *[0] * 99],
            *np.eye(101)[1:].tolist(),
        ]

    def test_a_negative_class_does_not_pass_for_a_position(self):
        cm = matrix(np.array([-1, 1]), np.array([1, 1]))
        assert cm.to_numpy().tolist() == [[0, 1], [0, 1]]

    @pytest.mark.parametrize("types", [("i1", "u8"), (">i4", ">i4"), ("?", "?"), ("f8", "f8")])
    def test_other_types_give_the_same(self, types):
        cm = matrix(np.array([0, 1, 1], types[0]), np.array([1, 1, 1], types[1]))
        assert (cm.labels, cm.to_numpy().tolist()) == ((0, 1), [[0, 1], [0, 2]])

    @pytest.mark.parametrize("shapes", [(2, 3), (0, 0), ((), ()), ((2, 3), (3, 2))])
    def test_unequal_or_empty_ones_are_refused(self, shapes):
        with pytest.raises(ff.InputError):
            matrix(*(np.ones(shape, int) for shape in shapes))

    def test_the_limit_on_classes_holds(self, monkeypatch):
        monkeypatch.setattr(classes, "MOST_CLASSES", 2)
        with pytest.raises(ff.InputError, match="different labels"):
            matrix(np.arange(3), np.arange(3))

    @pytest.mark.parametrize(
        ("options", "rows", "recall"),
        [
            ({"labels": [1, 0]}, [[1, 1], [0, 1]], 1 / 2),
            ({"pos_label": 0}, [[1, 0], [1, 1]], 1),
            ({"ignore": 0}, [[0, 0], [1, 1]], 1 / 2),
            ({"sample_weight": [1, 1, 3]}, [[1, 0], [1, 3]], 3 / 4),
            ({"count": [1, 3, 1]}, [[1, 0], [3, 1]], 1 / 4),
        ],
    )
    def test_no_option_is_overlooked(self, options, rows, recall):
        cm = matrix(np.array([0, 1, 1]), np.array([0, 0, 1]), **options)
        assert (cm.to_numpy().tolist(), cm.metric("recall")) == (rows, recall)


class TestMatrix:
    def test_an_ignored_label_may_be_text(self):
        assert matrix(["a", "skip"], ["a", "b"], ignore="skip").to_numpy().tolist() == [[1]]

    def test_an_ignored_number_is_a_value_and_not_a_code(self):
        truth = pd.Series([5, 0, 7], dtype="category")
        assert matrix(truth, [5, 5, 7], ignore=0).to_numpy().tolist() == [[1, 0], [0, 1]]

    @pytest.mark.parametrize("name", ["All", "Total", "total"])
    def test_a_last_class_is_a_margin_only_if_it_is_named_so_and_holds_the_totals(self, name):
        def classes_in(rows, index=name, column=name):
            frame = pd.DataFrame(rows, ["a", "b", index], ["a", "b", column])
            return len(ff.ConfusionMatrix(frame).labels)

        totals = np.array([[1, 2, 3], [4, 5, 9], [5, 7, 12]])
        assert classes_in(totals) == classes_in(totals * 0.1) == 2
        assert classes_in(totals, "c", "c") == 3
        assert classes_in(totals, column="c") == classes_in(totals, index="c") == 4
        rows_add_up = np.array([[1, 2, 3], [4, 5, 9], [6, 6, 12]])
        for rows in (rows_add_up, rows_add_up.T, rows_add_up * 1e-12):
            assert classes_in(rows) == 3

    def test_missing_values_are_counted_through_a_sum(self):
        dropped = matrix([0, None, 1], [0, 0, 1], missing="drop")
        wrong = matrix([0, 1, 1], [0, None, None], missing="wrong")
        assert (dropped + wrong)._storage.missing == MissingCounts(dropped=1, counted_wrong=2)
        assert ff.ConfusionMatrix([[1]])._storage.missing == MissingCounts()

    def test_a_table_of_counts_takes_a_positive_class_and_keeps_its_order(self):
        cm = ff.ConfusionMatrix([[1, 2], [3, 4]], labels=["z", "a"], pos_label="z")
        assert (cm.labels, vars(cm._storage.positive_counts)) == (
            ("z", "a"),
            {"tp": 1, "fp": 3, "fn": 2, "tn": 4},
        )
        assert {type(cell) for cell in vars(cm._storage.positive_counts).values()} == {int}
        assert ff.ConfusionMatrix([[1]], labels=["z"])._storage.positive_counts is None

    def test_a_frame_is_read_by_its_labels_unless_it_has_none(self):
        rows = [[1, 2], [3, 4]]
        assert ff.ConfusionMatrix(pd.DataFrame(rows), labels=["x", "y"]).labels == ("x", "y")
        named = pd.DataFrame(rows, ["y", "x"], ["x", "y"])
        assert ff.ConfusionMatrix(named).to_numpy().tolist() == [[3, 4], [1, 2]]
        cm = ff.ConfusionMatrix(named, labels=["y", "z", "x"])
        assert cm.to_numpy().tolist() == [[2, 0, 1], [0, 0, 0], [4, 0, 3]]

    def test_whole_floats_are_counts_and_each_unit_of_a_fraction_is_a_case(self):
        whole = ff.ConfusionMatrix([[1.0, 2.0], [0, 4.0]])
        assert (
            whole.to_numpy().dtype,
            whole._storage.weights.weighted,
            whole._storage.weights.size,
        ) == (
            np.int64,
            False,
            3,
        )
        weights = ff.ConfusionMatrix([[0.25, 2.25], [0, 2.0**100]])._storage.weights
        assert (weights.cases.tolist(), weights.cases.dtype) == ([1, 3, 2**40], np.int64)
        assert weights.root_sum_squares == close_to([0.5, 1.5, 2**50])
        assert matrix_of(ff.Counts(tp=0.5, fp=0, fn=1, tn=0))._storage.weights.size == 2

    def test_matrices_are_equal_if_their_labels_and_cells_are(self):
        cm = ff.ConfusionMatrix([[2, 0], [0, 0]])
        assert cm == matrix([0, 0], [0, 0])
        for rows in ([[3, 0], [0, 0]], [[0, 2], [0, 0]], [[0, 0], [2, 0]]):
            assert cm != ff.ConfusionMatrix(rows)
        assert cm != ff.ConfusionMatrix([[2, 0], [0, 0]], labels=[0, 2])
        assert cm != "text"

    def test_a_small_matrix_shows_its_cells_and_another_its_size(self):
        assert repr(matrix(["a"], ["b"])) == "ConfusionMatrix([[0, 1], [0, 0]], labels=['a', 'b'])"
        assert repr(matrix(range(6), range(6))).startswith("ConfusionMatrix([[1, 0,")
        assert repr(matrix(range(7), range(7))) == "<ConfusionMatrix of 7 cases in 7 classes>"
        assert repr(matrix([5], [6], labels=[5])) == "<ConfusionMatrix of 1 case in 1 class>"

    def test_it_shows_a_lone_class_and_a_positive_one_that_was_named(self):
        assert repr(matrix(["a"], ["a"])) == "ConfusionMatrix([[1]], labels=['a'])"
        assert repr(matrix(["a"], ["b"], pos_label="a")) == (
            "ConfusionMatrix([[0, 1], [0, 0]], labels=['a', 'b'], pos_label='a')"
        )

    def test_a_class_is_named_in_the_metric_or_beside_it_but_not_twice(self):
        cm = ff.ConfusionMatrix([[3, 1], [2, 2]])
        assert cm.metric("recall[0]") == cm.metric("recall", label=0) == 0.75
        with pytest.raises(ff.InputError, match=r"recall\[0\] names a class already"):
            cm.metric("recall[0]", label=1)

    def test_a_class_in_the_name_does_not_go_with_an_average(self):
        with pytest.raises(ff.InputError, match="both an average and of one class"):
            ff.ConfusionMatrix([[3, 1], [2, 2]]).metric("recall[0]", average="macro")

    def test_a_lone_part_takes_the_classes_of_the_sum(self):
        plain = matrix(["a"], ["b"])._storage
        named = matrix(["a"], ["b"], pos_label="b")._storage
        assert ConfusionTable.merged([plain], named.classes).equals(named)

    def test_an_array_may_stand_beside_a_list(self):
        assert matrix(np.array([0, 1]), [1, 1]) == matrix([0, 1], np.array([1, 1]))

    def test_an_average_may_be_named_twice_alike(self):
        assert ff.ConfusionMatrix([[1, 1], [0, 2]]).metric("macro_recall", average="macro") == 0.75

    def test_a_lone_part_is_not_pooled_again(self):
        part = matrix(["a"], ["b"])._storage
        assert ConfusionTable.merged([part], part.classes).true is part.true
        turned = classes.Classes.from_labels(["b", "a"], declared=True)
        assert ConfusionTable.merged([part], turned).true.tolist() == [1]

    def test_looking_at_a_sum_merges_its_parts_for_good(self):
        total = matrix([0], [1]) + matrix([1], [1])
        assert total.metric("accuracy") == 0.5
        assert len(total._pending_chunks) == 1


class TestTwoClassMatrices:
    @pytest.mark.parametrize(
        ("positive", "rows"), [("b", [[4, 3], [2, 1]]), ("a", [[3, 4], [1, 2]])]
    )
    def test_a_threshold_makes_a_matrix_of_the_sweeps_classes(self, positive, rows):
        truth = list("bbaaa")
        scores = [9, 1, 9, 1, None]
        counts = [1, 2, 3, 4, 1]
        sweep = sweep_of(truth, scores, pos_label=positive, count=counts, missing="drop")
        cm = matrix_at(sweep, 5)
        assert (cm.labels, cm.to_numpy().tolist(), cm._storage.missing) == (
            ("a", "b"),
            rows,
            MissingCounts(dropped=1),
        )

    def test_the_unseen_class_is_named_after_the_positive_one(self):
        cm = matrix_at(sweep_of(["ill", "ill"], [1, 9], pos_label="ill"), 5)
        assert (cm.labels, cm.to_numpy().tolist()) == (("not ill", "ill"), [[0, 0], [1, 1]])

    def test_four_counts_make_a_matrix_of_0_and_1(self):
        cm = matrix_of(ff.Counts(tp=1, fp=2, fn=3, tn=0))
        assert (cm.labels, cm.to_numpy().tolist()) == ((0, 1), [[0, 2], [3, 1]])
        assert ((cm + cm)._storage.missing, cm._storage.weights.size) == (MissingCounts(), 3)
        assert (cm + cm).to_numpy().tolist() == [[0, 4], [6, 2]]

    def test_weighted_counts_bring_their_norms_and_their_cases(self):
        sweep = sweep_of([1, 1, 1, 0], [9, 9, 1, 9], sample_weight=[3, 4, 0.5, 2])
        weights = matrix_of(sweep.at(5))._storage.weights
        assert (weights.size, weights.cases.tolist(), weights.amounts.tolist()) == (
            3,
            [1, 1, 2],
            [2, 0.5, 7],
        )
        assert weights.root_sum_squares == close_to([2, 0.5, 5])

    def test_plain_counts_weigh_one_beside_weighted_ones(self):
        weighted = sweep_of([1], [9], sample_weight=[4]).at(5)
        plain = sweep_of([1, 0], [9, 1], count=[9, 2]).at(5)
        for total in (weighted + plain, plain + weighted):
            assert four(total) == (13, 0, 0, 2)
            assert as_confusion_table(total).weights.root_sum_squares == close_to([sqrt(2), 5])
        assert not as_confusion_table(plain + plain).weights.weighted


@pytest.mark.parametrize("table", [matrix([1], [1]), sweep_of([1], [1])], ids=["matrix", "sweep"])
def test_a_table_adds_only_to_its_kind_and_to_the_zero_that_sum_starts_from(table):
    assert 0 + table is table
    for sides in ((1, table), (table, 0), (table, ff.Counts(tp=1, fp=0, fn=0, tn=0))):
        with pytest.raises(TypeError):
            sides[0] + sides[1]


@pytest.mark.parametrize("make", [matrix, sweep_of])
def test_the_limit_on_a_total_is_of_whole_counts_over_all_parts(make):
    third = make([1, 0], [1, 0], count=[2**60, 2**59])
    with pytest.raises(ff.InputError, match="counts add up to"):
        third + third + third
    heavy = make([1, 0], [1, 0], sample_weight=[1e30, 1e30])
    assert (heavy + heavy)._total == 4e30


class TestSweep:
    def test_rows_are_ignored_or_dropped_and_the_dropped_are_counted(self):
        sweep = sweep_of([1, 0, 255, 0], [0.9, None, 0.8, 0.1], ignore=255, missing="drop")
        assert four(sweep.at(0.5)) == (1, 0, 0, 1)
        assert (sweep + sweep)._storage.missing == MissingCounts(dropped=2)

    @pytest.mark.parametrize(("lower", "expected"), [(False, [4, 3, 2, 0]), (True, [0, 2, 2, 4])])
    def test_a_thresholds_index_is_how_many_distinct_scores_it_flags(self, lower, expected):
        table = sweep_of([0, 1, 0, 1, 1], [1, 2, 2, 3, 4], lower_is_positive=lower)._storage
        assert [table.index_of(threshold) for threshold in (0, 2, 2.5, 5)] == expected

    def test_at_a_prevalence_as_many_cases_have_that_share_of_positives(self):
        table = sweep_of([1, 1, 0, 0], [4, 2, 3, 1], count=[1, 3, 2, 4])._storage
        assert four(table.at_prevalence(None).counts_at(3)) == (1, 2, 3, 4)
        assert four(table.at_prevalence(0.1).counts_at(3)) == close_to([0.25, 3, 0.75, 6])

    @pytest.mark.parametrize(
        ("scores", "typed"),
        [
            (np.float16([0.7, -0.0]), "[0.7, 0.0]"),
            (np.float32([0.7]), "[0.7]"),
            (np.float64([0.1 + 0.2, -0.0]), "[0.30000000000000004, 0.0]"),
            (np.int64([2**60 + 1]), "[1152921504606846977]"),
        ],
    )
    def test_scores_read_as_they_were_typed(self, scores, typed):
        assert repr(shortest_equal_numbers(scores)) == typed

    def test_the_scores_of_both_classes_move_onto_the_grid(self):
        on_grid = binned(sweep_of([0, 1], [0.1234567, 0.7654321]))
        assert on_grid.curve("threshold")[0].tolist() == [inf, 0.765432, 0.123456]

    def test_it_shows_its_size(self):
        sweep = sweep_of([1, 0], [0.9, 0.1], count=[1, 2000])
        assert repr(sweep) == "<Sweep of 1 positive and 2,000 negatives>"

    @pytest.mark.parametrize("lower", [False, True])
    def test_each_sorted_score_knows_its_step(self, lower):
        sweep = sweep_of([1, 1, 1, 1, 0, 0, 0], [1, 3, 3, 4, 2, 2, 3], lower_is_positive=lower)
        steps = [1, 2, 3, 4] if lower else [4, 3, 2, 1]
        assert [places.tolist() for places in sweep._storage.distinct_score_indexes] == [
            [steps.index(score) for score in half] for half in ([1, 3, 3, 4], [2, 2, 3])
        ]

    @pytest.mark.parametrize(("lower", "moved"), [(False, 0.123456), (True, 0.123457)])
    def test_beside_binned_scores_others_move_onto_the_grid(self, lower, moved):
        coarse = binned(sweep_of([1], [0.5], lower_is_positive=lower))
        fine = sweep_of([0], [0.1234567], lower_is_positive=lower)
        for total in (coarse + fine, fine + coarse):
            assert (total._storage.is_binned, sorted(total.curve("threshold")[0][1:])) == (
                True,
                [moved, 0.5],
            )
        assert not (fine + fine)._storage.is_binned

    @pytest.mark.parametrize(
        ("scores", "dtype"), [([2**53, 1], float), ([-(2**53) - 1, 1], object), ([1e300, 1], float)]
    )
    def test_thresholds_are_floats_unless_floats_would_round_them(self, scores, dtype):
        (thresholds,) = sweep_of([1, 0], scores).curve("threshold")
        assert (thresholds.tolist(), thresholds.dtype) == ([inf, *sorted(scores)[::-1]], dtype)

    def test_one_class_may_be_pooled_and_the_other_not(self):
        total = sweep_of([1, 1, 1, 1, 0, 0], [2, 2, 2, 0, 1, 3])
        for _ in range(2):
            total += sweep_of([1], [2])
        assert total.metric("roc_auc") == 5 / 12

    def test_the_range_is_of_both_classes(self):
        assert sweep_of([1, 1, 1, 0, 0], [3, 4, 9, 2, 5])._storage.score_range == (2, 9)

    def test_the_area_of_unweighted_scores_is_exact_and_leaves_no_table_in_memory(self):
        cases = 200_000
        sweep = sweep_of(np.arange(cases) % 2, np.arange(cases, dtype=np.float64))
        tracemalloc.start()
        try:
            area = sweep.metric("roc_auc")
            retained, _ = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        assert area == (cases / 2 + 1) / cases
        assert retained < cases  # bytes, where a table of thresholds takes 24 for each case

    def test_looking_at_a_sum_merges_its_parts_for_good(self):
        total = sweep_of([1], [1]) + sweep_of([0], [2])
        assert total.metric("roc_auc") == 0
        assert len(total._pending_chunks) == 1


class TestSortedScores:
    @pytest.mark.parametrize(
        ("scores", "kept"),
        [
            ([1, 1, 2, 2], [1, 1, 2, 2]),
            ([1, 1, 1, 2, 2], [1, 2]),
            ([1, 1, 2, 3, 4], [1, 1, 2, 3, 4]),
        ],
    )
    def test_repeats_are_pooled_once_they_are_over_half(self, scores, kept):
        half = SortedScores(np.array(scores), Weights(len(scores))).compacted_if_smaller()
        assert (half.scores.tolist(), half.weights.total) == (kept, len(scores))

    def test_a_lone_part_is_not_sorted_again(self):
        half = SortedScores(np.array([1, 2]), Weights(2))
        assert SortedScores.merged([half]) is half

    def test_weighted_scores_are_split_by_class_with_their_weights(self):
        weights = Weights.of_rows(3, None, np.array([10, 20, 30]))
        halves = ScoreTable.from_cases(
            classes.Classes((0, 1)), np.array([3, 2, 1]), np.array([True, False, True]), weights
        ).sorted_by_class
        assert [(half.scores.tolist(), half.weights.amounts.tolist()) for half in halves] == [
            ([1, 3], [30, 10]),
            ([2], [20]),
        ]


class TestPendingChunks:
    def test_merging_is_put_off_until_there_are_many_parts(self):
        assert with_chunks(["a"] * 31, ["b"]) == ("a",) * 31 + ("b",)
        assert with_chunks(["a"] * 32, ["b"]) == ("a" * 32 + "b",)

    @pytest.mark.parametrize(
        ("newest", "after"),
        [([7, 2, 1], [7, 3]), ([6, 2, 1], [9]), ([19, 6, 2, 1], [19, 9]), ([18, 6, 1, 2], [27])],
    )
    def test_a_part_is_merged_only_with_parts_of_half_its_size_or_more(self, newest, after):
        chunks = with_chunks(["x" * 100] * 30, ["x" * size for size in newest])
        assert list(map(len, chunks)) == [100] * 30 + after
