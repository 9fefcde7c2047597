"""Batches in which every case is ignored, and which tables are equal."""

import json
import math

import numpy as np
import pytest
from strategies import binned, close_to, four

import fourfold as ff
from fourfold._tables.counts import counts_from_json, counts_json
from fourfold._tables.table import storage_of

matrix = ff.ConfusionMatrix.from_predictions
sweep_of = ff.Sweep.from_scores
TRUTH = [1, 1, 0, 0]
SCORES = [0.75, 0.5, 0.5, 0.25]


class TestEveryCaseIgnored:
    @pytest.mark.parametrize(
        ("labels", "expected"), [(None, ()), ("truth", ()), ([2, 9, 1], (2, 1))]
    )
    def test_a_matrix_has_only_the_classes_that_were_listed(self, labels, expected):
        cm = matrix([9, 9], [1, 2], ignore=9, labels=labels)
        assert cm.labels == expected
        assert cm.to_numpy().tolist() == [[0] * len(expected)] * len(expected)

    def test_listed_classes_may_come_as_an_array_and_keep_their_order_in_a_sum(self):
        total = matrix([9], [1], ignore=9, labels=np.array([2, 1])) + matrix([1, 2], [1, 1])
        assert (total.labels, repr(total.to_numpy().tolist())) == ((2, 1), "[[0, 1], [0, 1]]")

    def test_a_matrix_adds_nothing_but_its_positive_class_and_its_dropped_rows(self):
        empty = matrix(["-", "a"], ["a", None], ignore="-", pos_label="a", missing="drop")
        total = empty + matrix(["a", "b"], ["a", "a"])
        assert (total.positive, total.to_numpy().tolist()) == ("a", [[1, 0], [1, 0]])
        assert storage_of(total).missing.dropped == 1

    def test_so_it_does_among_whole_numbers(self):
        truth = np.array([9, 1])
        pred = np.array([1, np.nan])
        total = matrix(truth, pred, ignore=9, missing="drop") + matrix([1], [1])
        assert storage_of(total).missing.dropped == 1

    def test_a_matrix_has_no_metrics_and_says_how_small_it_is(self):
        empty = matrix([9], [1], ignore=9)
        assert math.isnan(empty.metric("accuracy"))
        assert repr(empty) == "<ConfusionMatrix of 0 cases in 0 classes>"
        with pytest.raises(ff.InputError, match="Did you mean accuracy"):
            empty.metric("acuracy")

    def test_a_sweep_adds_nothing(self):
        empty = sweep_of([9], [0.5], ignore=9)
        sweep = sweep_of(TRUTH, np.float32(SCORES))
        assert repr(empty) == "<Sweep of 0 positives and 0 negatives>"
        assert empty + sweep == sweep + empty == sweep
        assert len({empty + empty, empty}) == 1

    def test_a_sweep_keeps_its_positive_class(self):
        empty = sweep_of(["-"], [0.5], ignore="-", pos_label="ill")
        assert empty.positive == "ill"
        assert storage_of(empty + sweep_of([*"a"], [1], pos_label="ill")).positive == "ill"

    @pytest.mark.parametrize("make", [matrix, sweep_of])
    def test_it_can_be_saved_and_still_adds_nothing(self, make, tmp_path):
        make([9], [1], ignore=9).save(tmp_path / "empty.fourfold")
        loaded = ff.load(tmp_path / "empty.fourfold")
        some = make([0, 1], [1, 1])
        assert "of 0 " in repr(loaded)
        assert loaded + some == some

    def test_listed_classes_have_no_cases_to_weigh(self):
        counts = storage_of(matrix([9], [1], ignore=9, labels=[0, 1])).label_counts
        assert four(counts.effective_counts(1)) == (0, 0, 0, 0)

    @pytest.mark.parametrize("make", [matrix, sweep_of])
    def test_there_is_nothing_to_evaluate(self, make):
        with pytest.raises(ff.InputError) as refused:
            ff.evaluate(make([9], [1], ignore=9))
        assert str(refused.value) == (
            "This table has no cases: all were ignored. Add one that has some."
        )


class TestEqualSweeps:
    SWEEP = sweep_of(TRUTH, SCORES)

    def test_order_and_storage_make_no_difference(self):
        twice = sweep_of(TRUTH, SCORES, count=[2] * 4)
        assert sweep_of(TRUTH[::-1] * 2, SCORES[::-1] * 2) == twice == self.SWEEP + self.SWEEP
        assert len({twice, self.SWEEP + self.SWEEP, self.SWEEP}) == 2

    def test_whole_scores_equal_the_same_as_floats(self):
        assert sweep_of([0, 1], np.int8([1, 2])) == sweep_of([0, 1], [1.0, 2.0])

    @pytest.mark.parametrize(
        "other",
        [
            sweep_of(TRUTH, [0.75, 0.5, 0.5, 0.3]),
            sweep_of(TRUTH, SCORES, count=[1, 2, 1, 1]),
            sweep_of(TRUTH, SCORES, lower_is_positive=True),
            sweep_of(TRUTH, np.float32(SCORES)),
            sweep_of([1, 1, -1, -1], SCORES),
            sweep_of([0, 0, 1, 1], SCORES, pos_label=0),
            binned(SWEEP),
            "a sweep",
        ],
        ids=["score", "count", "direction", "precision", "class", "positive", "binned", "text"],
    )
    def test_whatever_could_change_a_result_does(self, other):
        assert other != self.SWEEP

    def test_sweeps_of_other_ranges_hash_apart(self):
        assert hash(self.SWEEP) != hash(sweep_of(TRUTH, [9, 8, 7, 6]))


class TestEqualCounts:
    PLAIN = ff.Counts(tp=2, fp=1, fn=0, tn=1)
    WEIGHTED = sweep_of(TRUTH, SCORES, sample_weight=[0.5, 1.5, 1, 1]).at(0.5)

    def test_the_same_totals_of_other_weights_are_other_counts(self):
        assert four(self.WEIGHTED) == four(self.PLAIN)
        assert len({self.PLAIN, self.WEIGHTED, ff.Counts(tp=2.0, fp=1, fn=0, tn=1)}) == 2

    def test_other_totals_hash_apart(self):
        assert hash(self.PLAIN) != hash(self.PLAIN + self.PLAIN)

    @pytest.mark.parametrize("counts", [PLAIN, WEIGHTED])
    def test_they_come_back_equal_from_json(self, counts):
        assert counts_from_json(json.loads(json.dumps(counts_json(counts)))) == counts

    def test_as_json_they_have_the_usual_weight_in_each_cell_if_they_are_weighted(self):
        assert counts_json(self.PLAIN) == {"tp": 2, "fp": 1, "fn": 0, "tn": 1}
        assert counts_json(self.WEIGHTED)["case_weights"] == close_to([2.5 / 2, 1, 1, 1])

    @pytest.mark.parametrize("weights", [[1, 1, 1], [0, 1, 1, 1], [1, 1, 1, math.inf]])
    def test_weights_that_no_cases_could_have_are_refused(self, weights):
        with pytest.raises(ValueError, match=r"^its weights do not fit its counts$"):
            counts_from_json(counts_json(self.PLAIN) | {"case_weights": weights})
