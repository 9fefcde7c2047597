"""The averages of the areas of a score for every class, against counting pairs in fractions."""

from fractions import Fraction
from itertools import permutations

import numpy as np
import oracle
import pytest
from strategies import close_to

import fourfold as ff
from fourfold._api.evaluate import analysis_of
from fourfold._metrics.statistic import Statistic

AREAS = {"roc_auc": oracle.roc_auc, "average_precision": oracle.average_precision}
AVERAGES = [f"{mean}_{name}" for mean in ("macro", "weighted") for name in AREAS]
TRUTH = [0, 0, 0, 1, 1, 2, 2]
WEIGHTS = [1, 2, 1, 3, 1, 2, 5]
SCORES = [[7, 2, 1], [3, 3, 4], [2, 5, 3], [3, 6, 1], [5, 2, 3], [1, 1, 8], [4, 4, 2]]
UNKNOWN = -1
LABELS = [[1, 0, 1], [1, UNKNOWN, 0], [0, 1, 0], [UNKNOWN, 1, 1], [0, 0, 1], [1, 1, 0], [0, 0, 0]]


def areas_of(truth=TRUTH, scores=SCORES, weights=WEIGHTS, **options):
    """The ClassAreas behind a report on a score for each class or label."""
    # With ids, the rows stay as they were given.
    rows = {"y_score": np.array(scores), "sample_weight": weights, "id": range(len(weights))}
    report = ff.evaluate(np.array(truth), interval="none", **rows, **options)
    return analysis_of(report).evaluation.class_areas


def cases_of(label, weights, truth=TRUTH):
    """One class against the rest, or one label on the rows where it is known."""
    marks = [true[label] if isinstance(true, list) else true == label for true in truth]
    rows = zip(marks, SCORES, weights, strict=True)
    return [(mark, scores[label], weight) for mark, scores, weight in rows if mark != UNKNOWN]


def hand_and_till(weights):
    """The mean over ordered pairs of classes, of the area between just those two."""
    areas = []
    for first, second in permutations(range(3), 2):
        only = [w * (true in (first, second)) for true, w in zip(TRUTH, weights, strict=True)]
        areas.append(oracle.roc_auc(cases_of(first, only)))
    return oracle.mean([area for area in areas if area is not None])


def average(name, weights, truth=TRUTH, *, lower=False):
    """A class that has no area is left out."""
    if name == "ovo_roc_auc":
        return hand_and_till(weights)
    mean, _, area = name.partition("_")
    total = shares = 0
    for label in range(3):
        support = sum(w for true, _, w in cases_of(label, weights, truth) if true)
        if (value := AREAS[area](cases_of(label, weights, truth), lower)) is not None:
            share = 1 if mean == "macro" else support
            total, shares = total + share * value, shares + share
    return oracle.divide(total, shares)


def influence(name, truth=TRUTH):
    """The slope of an average in each row's share of the weight."""
    step = Fraction(1, 10**15)
    slopes = []
    for row in range(len(WEIGHTS)):
        heavier = [weight + step * (place == row) for place, weight in enumerate(WEIGHTS)]
        moved = average(name, heavier, truth) - average(name, WEIGHTS, truth)
        slopes.append(moved / step * sum(WEIGHTS))
    return slopes


@pytest.mark.parametrize("name", [*AVERAGES, "ovo_roc_auc"])
class TestOneClassACase:
    def test_an_average_is_that_of_each_class_against_the_others(self, name):
        assert areas_of().means[name].value == close_to(average(name, WEIGHTS))

    def test_within_a_class_rows_differ_in_influence_as_they_move_the_average(self, name):
        neighbours = np.diff(TRUTH) == 0
        actual = areas_of().means[name].influence
        expected = influence(name)
        assert np.diff(actual)[neighbours] == close_to(np.diff(expected)[neighbours].tolist())

    def test_a_resample_is_averaged_over_the_classes_that_it_has(self, name):
        ways = [WEIGHTS, [2, 0, 1, 1, 4, 0, 3], [1, 1, 2, 0, 0, 3, 1], [1, 2, 1, 0, 0, 0, 0]]
        actual = areas_of().resampled(np.array(ways, float).T)[name]
        assert actual == close_to([average(name, way) for way in ways])


@pytest.mark.parametrize("name", [*AVERAGES, "ovo_roc_auc"])
def test_a_rows_influence_is_how_far_its_weight_moves_the_average(name):
    assert areas_of().means[name].influence == close_to(influence(name))
    if name in AVERAGES:
        of_labels = areas_of(LABELS, multilabel=True, ignore=UNKNOWN).means[name]
        assert of_labels.influence == close_to(influence(name, LABELS))


@pytest.mark.parametrize("name", AVERAGES)
def test_a_label_is_judged_on_the_rows_where_it_is_known(name):
    areas = areas_of(LABELS, multilabel=True, ignore=UNKNOWN)
    way = [2, 0, 1, 1, 4, 0, 3]
    assert areas.means[name].value == close_to(average(name, WEIGHTS, LABELS))
    actual = areas.resampled(np.array([way], float).T)
    assert list(actual) == AVERAGES
    assert actual[name] == close_to([average(name, way, LABELS)])


@pytest.mark.parametrize("name", AVERAGES)
def test_lower_scores_may_speak_for_a_label(name):
    areas = areas_of(LABELS, multilabel=True, ignore=UNKNOWN, lower_is_positive=True)
    assert areas.means[name].value == close_to(average(name, WEIGHTS, LABELS, lower=True))


@pytest.mark.parametrize("name", AREAS)
def test_each_class_keeps_a_small_table_with_its_own_areas_and_weights(name):
    for label, table in enumerate(areas_of().tables):
        cases = cases_of(label, WEIGHTS)
        assert table.value(Statistic.named(name).metric) == close_to(AREAS[name](cases))
        assert (table.positive, table.total) == (1, sum(WEIGHTS))
        assert table.positives.weights.total == sum(weight for true, _, weight in cases if true)


class TestAClassWithoutAnArea:
    """Classes 0 and 1 are told apart perfectly, and no case is truly of class 2."""

    @staticmethod
    def areas(last_score):
        scores = [[8, 1, 0], [7, 2, 0], [1, 6, 0], [2, 5, last_score]]
        return areas_of([0, 0, 1, 1], scores, [1] * 4, labels=[0, 1, 2])

    @pytest.mark.parametrize(("last_score", "macro"), [(9, 2 / 3), (0, 1)])
    def test_it_counts_as_0_if_it_is_predicted_and_else_not_at_all(self, last_score, macro):
        areas = self.areas(last_score)
        expected = dict.fromkeys(areas.means, 1) | {f"macro_{name}": macro for name in AREAS}
        assert {name: mean.value for name, mean in areas.means.items()} == pytest.approx(expected)
        resampled = areas.resampled(np.array([[2.0], [0], [1], [1]]))
        assert {name: values.item() for name, values in resampled.items()} == pytest.approx(
            expected
        )
        assert areas.tables[2] is None

    def test_no_row_moves_an_average_through_it(self):
        for mean in self.areas(9).means.values():
            assert mean.influence == close_to([0] * 4)

    def test_a_label_that_every_case_has_counts_as_0(self):
        areas = areas_of([[1, 1], [1, 0]], [[0.9, 0.9], [0.8, 0.1]], [1, 1], multilabel=True)
        for name, expected in (("macro_roc_auc", 1 / 2), ("weighted_roc_auc", 1 / 3)):
            assert areas.means[name].value == close_to(expected)
            assert areas.resampled(np.ones((2, 1)))[name] == close_to([expected])
        assert areas.means["macro_roc_auc"].influence == close_to([0, 0])

    def test_with_no_label_at_all_there_is_no_average(self):
        areas = areas_of([[0, 0], [0, 0]], [[0.1, 0.2], [0.3, 0.1]], [1, 1], multilabel=True)
        assert areas.means["macro_roc_auc"].value == close_to(None)
        assert areas.resampled(np.ones((2, 3)))["macro_roc_auc"].shape == (3,)
        assert areas.resampled(np.ones((2, 3)))["macro_roc_auc"] == close_to([None] * 3)
