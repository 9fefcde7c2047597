"""Counts at another prevalence: as many cases, with the same rates within each class."""

import numpy as np
import pytest
from strategies import close_to

import fourfold as ff
from fourfold._metrics.confusion import SparseConfusion
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.prevalence import (
    check_both_classes,
    confusion_at_prevalence,
    depends_on_prevalence,
    scores_at_prevalence,
)
from fourfold._metrics.scores import ScoreCounts
from fourfold._metrics.statistic import count_metric

# A column for each of two resamples, of 20 and of 40 cases.
POSITIVES = np.array([[6, 10], [2, 10]])
NEGATIVES = np.array([[3, 5], [9, 15]])
# At a tenth, they have 2 and 4 positives.
AT_A_TENTH = [[1.5, 2], [0.5, 2]], [[4.5, 9], [13.5, 27]]


@pytest.mark.parametrize("positive", [0, 1])
def test_each_resample_of_a_matrix_is_restated_by_its_own_totals(positive):
    true = np.repeat([positive, 1 - positive], 2)
    pred = np.array([0, 1, 0, 1])
    matrix = SparseConfusion(2, true, pred, np.vstack([POSITIVES, NEGATIVES]))
    restated = confusion_at_prevalence(matrix, positive, 0.1)
    assert restated.amounts == close_to([*AT_A_TENTH[0], *AT_A_TENTH[1]])
    assert confusion_at_prevalence(matrix, positive, None) is matrix


def test_each_resample_of_scores_is_restated_by_its_own_totals():
    counts = ScoreCounts(np.array([0.7, 0.2]), POSITIVES, NEGATIVES)
    restated = scores_at_prevalence(counts, 0.1)
    assert np.array([restated.positives, restated.negatives]) == close_to(AT_A_TENTH)
    assert restated.scores.tolist() == [0.7, 0.2]
    assert scores_at_prevalence(counts, None) is counts


def test_only_a_class_without_cases_cannot_be_reweighted():
    check_both_classes(CountArrays(tp=1, fp=2, fn=1, tn=2))
    for lacking in (CountArrays(tp=0, fp=2, fn=0, tn=2), CountArrays(tp=1, fp=0, fn=1, tn=0)):
        with pytest.raises(ff.InputError, match="needs cases of both classes"):
            check_both_classes(lacking)


@pytest.mark.parametrize("name", ["recall", "fpr", "youden", "balanced_accuracy", "lr+", "dor"])
def test_what_the_rates_within_the_classes_give_ignores_the_prevalence(name):
    assert not depends_on_prevalence(count_metric(name))


@pytest.mark.parametrize("name", ["precision", "npv", "accuracy", "f1", "mcc", "lift"])
def test_what_mixes_the_classes_depends_on_the_prevalence(name):
    assert depends_on_prevalence(count_metric(name))


def test_the_total_is_that_of_all_four_counts():
    assert CountArrays(tp=1, fp=20, fn=300, tn=4000).total == 4321
