"""Several models on the same resamples, against rows that are drawn one by one."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import fourfold as ff
from fourfold._intervals.estimate import Settings
from fourfold._intervals.model import no_costs
from fourfold._intervals.paired_bootstrap import resample_costs, resample_counts, resample_ranks

from .compared import MANY, digits, models_of, named, resampled_auc, times_drawn

SETTINGS = Settings(resamples=MANY)
TRUTH = digits("1111 000000")
ANSWERS = digits("1100 100000"), digits("1110 011000"), digits("0111 000000")
SCORES = digits("8653 742210") / 10, digits("9472 153603") / 10


def assert_drawn_alike(found, expected):
    """Each model's values have the same distribution by both routes, and so have their gaps."""
    found, expected = ([*each, each[-1] - each[0]] for each in (found, expected))
    for both in zip(found, expected, strict=True):
        ours, theirs = (each[np.isfinite(each)].round(9) for each in both)
        assert stats.ks_2samp(ours, theirs, method="asymp").statistic < 0.03


def drawn(name, models):
    return resample_counts([named(name)], models, SETTINGS)[1][named(name)]


def with_imagined(truth, answers, mistaken_for):
    """The rows, and then for each model one of each class that only this model gets wrong."""
    rows = np.column_stack([truth, *answers]).tolist()
    for own in range(len(answers)):
        for true, wrong in mistaken_for.items():
            rows.append([true, *(wrong if each == own else true for each in range(len(answers)))])
    return np.transpose(rows)


def share(times, hits, among):
    with np.errstate(invalid="ignore"):
        return times @ (hits & among) / (times @ among)


@pytest.mark.parametrize("models", [2, 3])
@pytest.mark.parametrize("weight", [None, np.full(10, 0.01)])
def test_each_model_alone_gets_half_an_imagined_case_of_each_class_wrong(models, weight):
    truth, *answers = with_imagined(TRUTH, ANSWERS[:models], {0: 1, 1: 0})
    times = times_drawn([1] * 10 + [0.5] * 2 * models)
    found = drawn("precision", models_of(TRUTH, ANSWERS[:models], sample_weight=weight))
    assert_drawn_alike(found, [share(times, truth == 1, each == 1) for each in answers])


def test_one_of_three_classes_has_half_an_imagined_case_and_all_together_a_third_each():
    given = digits("000 111 22"), (digits("001 111 20"), digits("000 121 22"))
    truth, *answers = with_imagined(*given, {0: 2, 1: 0, 2: 1})
    times = times_drawn([1] * 8 + [1 / 2] * 6)
    found = drawn("precision[0]", models_of(*given))
    assert_drawn_alike(found, [share(times, truth == 0, each == 0) for each in answers])
    times = times_drawn([1] * 8 + [1 / 3] * 6)
    found = drawn("accuracy", models_of(*given))
    assert_drawn_alike(found, [share(times, truth == each, truth >= 0) for each in answers])


def test_no_imagined_case_is_taken_for_a_class_that_never_occurs():
    given = digits("0000 222"), (digits("0001 220"), digits("0000 222"))
    assert drawn("flagged[1]", models_of(*given, labels=[0, 1, 2]))[1].max() == 0


@pytest.mark.parametrize("only", [0, 1])
def test_the_only_true_class_is_mistaken_for_the_other(only):
    given = np.full(7, only), (digits("1100000"), digits("1111100"))
    truth, *answers = with_imagined(*given, {only: 1 - only})
    times = times_drawn([1] * 7 + [0.5] * 2)
    found = drawn(f"flag_rate[{1 - only}]", models_of(*given))
    assert_drawn_alike(found, [share(times, each != only, truth == only) for each in answers])


def test_with_groups_the_imagined_cases_still_weigh_as_one_case():
    truth, *answers = with_imagined(TRUTH, ANSWERS[:2], {0: 1, 1: 0})
    group = np.array([*np.arange(10) % 5, 5, 6, 7, 8])
    times = times_drawn([1] * 5 + [0.5] * 4)[:, group]
    found = drawn("accuracy", models_of(TRUTH, ANSWERS[:2], group=group[:10]))
    assert_drawn_alike(found, [share(times, each == truth, truth >= 0) for each in answers])


def test_every_resample_is_restated_at_the_prevalence():
    found = drawn("prevalence", models_of(TRUTH, ANSWERS, prevalence=0.2))
    assert (np.nanmin(found), np.nanmax(found)) == pytest.approx((0.2, 0.2))


def test_net_benefit_is_resampled_at_the_odds_of_the_threshold():
    truth, *flags = with_imagined(TRUTH, [score >= 0.25 for score in SCORES], {0: 1, 1: 0})
    times = times_drawn([1] * 10 + [0.5] * 4)
    found = drawn("net_benefit", models_of(TRUTH, y_score=SCORES, threshold=0.25))
    assert_drawn_alike(found, [times @ (each * np.where(truth, 1, -1 / 3)) / 12 for each in flags])


def test_sets_of_labels_get_no_imagined_cases():
    truth, *answers = (np.column_stack([each, each[::-1]]) for each in (TRUTH, *ANSWERS[:2]))
    times = times_drawn([1] * 10)
    found = drawn("recall[0]", models_of(truth, answers, multilabel=True))
    assert_drawn_alike(found, [share(times, each == 1, TRUTH == 1) for each in ANSWERS[:2]])


def test_costs_are_those_of_resampled_rows():
    _, found = resample_costs(models_of(TRUTH, ANSWERS, cost_fp=2, cost_fn=5), SETTINGS)
    times, price = times_drawn([1] * 10), np.where(TRUTH, 5, 2)
    assert_drawn_alike(found, [times @ (price * (each != TRUTH)) for each in ANSWERS])


def test_the_cheapest_threshold_is_chosen_again_in_each_resample():
    _, found = resample_costs(models_of(TRUTH, y_score=SCORES, cost_fp=2, cost_fn=5), SETTINGS)
    times, price = times_drawn([1] * 10), np.where(TRUTH, 5, 2)
    wrong = [(score >= np.arange(11)[:, None] / 10) != TRUTH for score in SCORES]
    assert_drawn_alike(found, [(times @ (price * each).T).min(1) for each in wrong])


@pytest.mark.parametrize("positive", [0, 1])
def test_counts_are_those_at_each_resamples_own_threshold(positive):
    """A miss costs so much that the cut is at the lowest positive that was drawn."""
    labels = TRUTH if positive else 1 - TRUTH
    models = models_of(labels, y_score=SCORES, pos_label=positive, cost_fn=1000)
    truth, *imagined = with_imagined(TRUTH, ANSWERS[:2], {0: 1, 1: 0})
    times, precision, npv, accuracy = times_drawn([1] * 10 + [0.5] * 4), [], [], []
    for score, answers in zip(SCORES, imagined, strict=True):
        cut = np.where(times[:, :10] * TRUTH, score, 1).min(1, keepdims=True)
        flags = np.column_stack([score >= cut, np.tile(answers[10:], (MANY, 1))])
        precision.append(share(times * flags, truth == 1, truth >= 0))
        npv.append(share(times * (1 - flags), truth == 0, truth >= 0))
        accuracy.append((times * (flags == truth)).sum(1) / 12)
    for name, expected in (("precision", precision), ("npv", npv), ("accuracy", accuracy)):
        assert_drawn_alike(drawn(name, models), expected)


def ranks(name, models, settings=SETTINGS):
    return resample_ranks(named(name), [model.evaluation for model in models], settings)[1]


@pytest.mark.parametrize("group", [None, np.arange(10) % 5])
def test_areas_are_those_of_resampled_rows_or_groups(group):
    times = times_drawn([1] * 10) if group is None else times_drawn([1] * 5)[:, group]
    found = ranks("roc_auc", models_of(TRUTH, y_score=SCORES, group=group))
    assert_drawn_alike(found, [resampled_auc(TRUTH, score, times) for score in SCORES])


def test_the_average_precision_of_a_constant_score_is_the_set_prevalence():
    models = models_of(TRUTH, y_score=(np.full(10, 0.5), SCORES[0]), prevalence=0.2)
    found = ranks("average_precision", models, Settings(resamples=50))[0]
    assert (np.nanmin(found), np.nanmax(found)) == pytest.approx((0.2, 0.2))


def test_resamples_of_binned_scores_centre_on_the_exact_area():
    """The scores are so many that they are binned, and so often counted that they barely vary."""
    random = np.random.default_rng(0)
    truth = np.arange(1200) % 2
    scores = random.normal(truth * [[1], [2]])
    models = models_of(truth, y_score=list(scores), count=np.full(1200, 10**12), threshold=0)
    found = ranks("roc_auc", models, Settings(resamples=5)).mean(1)
    assert found == pytest.approx([roc_auc_score(truth, score) for score in scores], abs=1e-7)


def test_very_many_kinds_of_row_are_dealt_into_fewer_by_the_seed():
    random = np.random.default_rng(0)
    truth, *answers = random.integers(0, 40, (3, 4500))
    models = models_of(truth, answers)
    first, again = (
        resample_counts([named("accuracy")], models, Settings(resamples=5)) for _ in range(2)
    )
    assert len(first[0].units.sizes) < 1000
    assert np.array_equal(first[1][named("accuracy")], again[1][named("accuracy")])


def test_a_cost_needs_prices():
    remedy = "needs costs. Give cost_fp= or cost_fn= in a binary problem, or cost_matrix=."
    with pytest.raises(ff.InputError) as refusal:
        ff.compare(TRUTH, ANSWERS, rank_by="cost")
    assert str(refusal.value) == f"The total cost {remedy}"
    assert str(no_costs("This check")) == f"This check {remedy}"
