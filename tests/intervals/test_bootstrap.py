"""What is resampled and how often, and how the resamples become an interval."""

from math import inf, nan
from statistics import stdev

import numpy as np
import pytest

from fourfold import Estimate
from fourfold._columns.weights import Weights
from fourfold._data.design import SamplingDesign
from fourfold._data.resampling import ResamplingUnits
from fourfold._intervals.bootstrap import Bootstrap
from fourfold._intervals.estimate import Settings
from fourfold._intervals.score_bins import ScoreBins
from fourfold._metrics.statistic import Statistic

from .asking import assert_interval, ends, evaluated, scored
from .textbook import SIDES, kish, stretch, t_value

DRAWS = np.linspace(0.3, 0.7, 41)  # the middle 95% are 0.5 ± 0.19
NORMAL_REACH = t_value(40) * stdev(DRAWS)
HUGE = 10**6


def bootstrap(groups=None, width=0, **settings):
    return Bootstrap(
        ResamplingUnits(np.ones(groups or 3), group_count=groups), Settings(**settings), width
    )


def test_each_group_is_one_unit():
    units = ResamplingUnits.from_groups(np.array([7, 2, 7, 9, 2]), seed=0)
    assert (units.sizes.tolist(), units.unit_of_row.tolist(), units.group_count) == (
        [1, 1, 1],
        [1, 0, 1, 2, 0],
        3,
    )
    assert ResamplingUnits.from_groups(np.arange(500), seed=0).unit_of_row.tolist() == list(
        range(500)
    )


def test_very_many_groups_are_dealt_whole_and_evenly_into_500():
    group = np.arange(1000).repeat(2)
    units, again, other = (ResamplingUnits.from_groups(group, seed) for seed in (0, 0, 1))
    assert (units.sizes.tolist(), units.group_count) == ([1] * 500, 1000)
    assert np.bincount(units.unit_of_row).tolist() == [4] * 500
    assert units.unit_of_row[::2].tolist() == units.unit_of_row[1::2].tolist()
    assert units.unit_of_row.tolist() == again.unit_of_row.tolist() != other.unit_of_row.tolist()


def test_rows_that_agree_in_every_key_are_drawn_together():
    keys = np.array([5, 1, 5, 1, 5, 9]), np.array([0.5, 2, 0.5, 0.5, 2, 0.5])
    units = SamplingDesign(Weights(6)).resampling_units(0, *keys)
    assert units.unit_of_row.tolist() == [2, 1, 2, 0, 3, 4]
    assert (units.sizes.tolist(), units.group_count) == ([1, 1, 2, 1, 1], None)


def test_keys_of_many_values_do_not_run_into_each_other():
    keys = np.divmod(np.arange(400), 2)
    assert SamplingDesign(Weights(400)).resampling_units(0, *keys).unit_of_row.tolist() == list(
        range(400)
    )


def test_weighted_rows_are_worth_their_effective_number():
    weights = Weights.of_rows(3, None, np.array([1, 3, 0.5]))
    units = SamplingDesign(weights).resampling_units(0, np.array([0, 0, 1]))
    assert units.sizes == pytest.approx([4**2 / (1 + 9), 1])


def test_groups_go_before_keys():
    units = SamplingDesign(Weights(3), np.array([0, 1, 1])).resampling_units(0, np.array([4, 4, 5]))
    assert (units.unit_of_row.tolist(), units.group_count) == ([0, 1, 1], kish([1, 2]))


def test_too_many_kinds_of_rows_are_dealt_into_500_whatever_their_order():
    key = np.random.default_rng(0).permutation(1000)
    ordered, shuffled = (
        SamplingDesign(Weights(1000)).resampling_units(3, each, most=999)
        for each in (np.arange(1000), key)
    )
    assert (np.bincount(shuffled.unit_of_row).tolist(), shuffled.group_count) == ([2] * 500, None)
    assert shuffled.unit_of_row.tolist() == ordered.unit_of_row[key].tolist()
    assert len(SamplingDesign(Weights(1000)).resampling_units(3, key, most=1000).sizes) == 1000


def test_a_row_that_stands_for_several_cases_is_never_dealt_as_one():
    weights = Weights(3, cases=np.array([2, 1, 5]))
    assert SamplingDesign(weights).resampling_units(0, np.arange(3), most=1).sizes.tolist() == [
        2,
        1,
        5,
    ]


@pytest.mark.parametrize("copies", [1, 5])
def test_a_cell_holds_each_of_its_rows_as_often_as_that_rows_unit_is_drawn(copies):
    unit, cell, amounts = np.tile([[0, 0, 1, 1], [0, 1, 1, 1], [1, 2, 4, 8]], copies)
    table = ResamplingUnits(np.ones(3), unit).table(cell, amounts, 3)
    times = np.array([[1, 3], [2, 0], [0, 0]])  # the last unit and the last cell have no rows
    assert (table(times) / copies).tolist() == [[1, 3], [2 + 2 * 12, 6], [0, 0]]


@pytest.mark.parametrize(
    ("given", "count", "method"),
    [
        ({}, 1000, "bootstrap"),
        ({"level": 0.5}, 1000, "bootstrap"),
        ({"level": 0.999}, 5000, "bootstrap"),
        ({"groups": 5}, 1000, "group-bootstrap"),
        ({"width": 4000}, 1000, "bootstrap"),
        ({"width": 6000}, 666, "bootstrap-normal"),
        ({"groups": 8000}, 500, "group-bootstrap-normal"),
        ({"width": HUGE}, 50, "bootstrap-normal"),
        ({"width": HUGE, "resamples": 70}, 70, "bootstrap"),
    ],
)
def test_a_strict_level_gets_more_resamples_and_a_large_table_fewer(given, count, method):
    found = bootstrap(**given)
    assert (len(range(found.count)), found.method) == (count, method)


def test_a_resample_is_as_large_as_the_sample_and_drawn_with_replacement():
    sizes = np.array([2.0, 6, 12])
    times = Bootstrap(ResamplingUnits(sizes), Settings(resamples=5000)).run(
        lambda times: {0: times}
    )[0]
    assert sizes @ times == pytest.approx(np.full(5000, 20))
    drawn = sizes[:, None] * times
    assert drawn.mean(1) == pytest.approx(sizes, abs=0.1)
    assert drawn.var(1) == pytest.approx(sizes * (1 - sizes / 20), rel=0.08)


def test_less_than_one_case_is_drawn_as_one():
    times = Bootstrap(ResamplingUnits(np.array([0.1, 0.1])), Settings()).run(
        lambda times: {0: times}
    )[0]
    assert set(map(tuple, times.T)) == {(0, 2), (2, 0)}


def test_the_seed_fixes_the_resamples():
    first, again, other = (
        bootstrap(seed=seed).run(lambda times: {0: times})[0].tolist() for seed in (4, 4, 5)
    )
    assert first == again != other


@pytest.mark.parametrize(("width", "most"), [(1, 101), (20_000, 50), (100 * HUGE, 1)])
def test_wide_resamples_are_drawn_a_few_at_a_time(width, most):
    batches = []

    def statistics(resamples):
        batches.append(resamples)
        return {"batch": np.full((2, 3, resamples), len(batches))}

    found = bootstrap(width=width, resamples=101).in_batches(statistics)["batch"]
    assert 0 < min(batches) <= max(batches) <= most
    assert found.shape == (2, 3, 101)
    assert np.bincount(found[0, 0])[1:].tolist() == batches


def test_the_ends_are_percentiles_of_the_finite_resamples():
    found = bootstrap().estimate(0.45, np.r_[DRAWS, nan, nan, inf], (0, 1))
    assert_interval(found, (0.31, 0.69), "bootstrap")
    assert (found.value, found.undefined_resamples) == (0.45, 2)
    assert bootstrap(level=0.5).ends(0.45, DRAWS**2) == pytest.approx((0.4**2, 0.6**2))


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_the_few_resamples_of_a_large_table_give_only_their_spread(scale):
    found = bootstrap(width=HUGE).ends(0.45 * scale, DRAWS * scale)
    assert np.divide(found, scale) == pytest.approx(0.5 + SIDES * NORMAL_REACH)


@pytest.mark.parametrize("groups", [2, 30])
def test_few_groups_stretch_the_interval(groups):
    from_spread = 0.5 + SIDES * NORMAL_REACH * stretch(groups)
    assert bootstrap(groups).ends(0.45, DRAWS) == pytest.approx(from_spread)
    on_request = 0.5 + SIDES * 0.19 * stretch(groups)
    assert bootstrap(groups, method="bootstrap").ends(0.45, DRAWS) == pytest.approx(on_request)


def test_the_truth_is_as_far_from_a_biased_value_as_that_is_from_its_resamples():
    found = bootstrap().estimate(0.45, DRAWS, (0, 1), is_biased=True)
    assert_interval(found, (0.4 - 0.19, 0.4 + 0.19), "bootstrap")


def test_a_ratio_is_biased_by_a_factor():
    ratios = np.exp(DRAWS - 1)
    found = bootstrap().estimate(np.exp(-0.55), np.r_[ratios, 0], (0, inf), is_biased=True)
    assert_interval(found, np.exp([-0.6 - 0.19, -0.6 + 0.19]), "bootstrap")
    unbiased = bootstrap().estimate(np.exp(-0.55), ratios, (0, inf))
    assert_interval(unbiased, np.exp([-0.69, -0.31]), "bootstrap")


def test_a_ratio_of_zero_has_no_factor():
    found = bootstrap().estimate(0, np.repeat([0, 1], [38, 2]), (0, inf), is_biased=True)
    assert ends(found) == pytest.approx((0, 1 - 2 * 0.05))


@pytest.mark.parametrize(
    ("groups", "draws"),
    [(None, [0.5] * 9), (None, [0.5, 0.5 + 1e-14]), (None, [0.4, nan]), (None, [nan]), (1, DRAWS)],
)
def test_resamples_that_do_not_vary_tell_nothing(groups, draws):
    assert bootstrap(groups).estimate(0.5, np.array(draws), (0, 1)) is None


def test_resamples_that_are_all_zero_tell_nothing():
    assert bootstrap().estimate(0, np.zeros(9), (0, 1)) is None


def test_two_resamples_are_enough_to_vary():
    assert bootstrap().ends(0.5, np.array([0.3, 0.7])) == pytest.approx((0.31, 0.69))


def test_an_undefined_value_stays_undefined():
    found = bootstrap().estimate(nan, DRAWS, (0, 1))
    assert np.isnan([found.value, *ends(found)]).all()


def test_percentiles_keep_within_the_range():
    found = bootstrap(2, method="bootstrap").estimate(0.5, DRAWS, (0, 1))
    assert found == Estimate(0.5, 0, 1, "group-bootstrap")  # two groups stretch them past the range


def scores_of(truth, score, **given):
    return evaluated(truth, y_score=score, threshold=0.5, **given).predictions


def flagged_at_the_edges(bins, rows):
    """How many positives, and how many negatives, each edge between the bins flags."""
    cells = np.bincount(bins.cells_of(rows), minlength=2 * bins.size)
    return cells.reshape(2, -1).cumsum(1).tolist()


def test_up_to_a_thousand_scores_each_have_their_own_bin():
    few, many = (scores_of(*scored(500, n)).score_table for n in (500, 501))
    assert ScoreBins.from_table(few).indexes.tolist() == list(range(1001))
    assert ScoreBins.from_table(many).size < 700


@pytest.mark.parametrize("auc", [False, True])
def test_more_scores_are_cut_at_the_quantiles_of_both_classes(auc):
    rows, metric = scores_of(*scored(128 * 10, 128 * 20)), Statistic.named("roc_auc").metric
    table = rows.score_table
    bins = ScoreBins.for_metric(table, metric) if auc else ScoreBins.from_table(table)
    positives, negatives = flagged_at_the_edges(bins, rows)
    assert set(positives) >= set(range(10, 1281, 10))
    assert set(negatives) >= set(range(20, 2561, 20))
    assert bins.indexes[[0, -1]].tolist() == [0, 3840]
    assert bins.size < 4 * 128


def test_the_quantiles_count_the_cases_that_are_tied_at_the_lowest_score():
    truth, score = scored(128 * 10, 128 * 20)
    is_tied = np.r_[np.arange(1280) < 130, np.arange(2560) < 260]
    rows = scores_of(truth, np.where(is_tied, 0, score))
    positives, negatives = flagged_at_the_edges(ScoreBins.from_table(rows.score_table), rows)
    assert set(positives) >= set(range(10, 1151, 10))
    assert set(negatives) >= set(range(20, 2301, 20))


def test_a_few_positives_share_their_bins_with_no_negative():
    rows = scores_of(*scored(40, 3000))
    bins = ScoreBins.from_table(rows.score_table)
    assert np.diff(bins.indexes)[bins.cells_of(rows)[:40] % bins.size].tolist() == [1] * 40


@pytest.mark.parametrize("name", ["recall_at_fpr_0.25", "partial_auc_0.25", "average_precision"])
def test_bins_are_finest_where_a_metric_looks(name):
    truth, score = scored(1500, 2000)
    bins = ScoreBins.for_metric(
        scores_of(truth, score).score_table, Statistic.named(name).metric, 8
    )
    # A quarter of the negatives are flagged until the 501st of them is.
    cut = 0 if name == "average_precision" else np.sum(score > np.sort(score[~truth])[-501])
    steps = [0, *(int(3500 ** (power / 7)) for power in range(7))]
    near = {edge for step in steps for edge in (cut - step, cut + step) if edge >= 0}
    assert near <= set(bins.indexes.tolist())
    assert bins.indexes[[0, -1]].tolist() == [0, 3500]
    assert bins.size <= 5 * 8


@pytest.mark.parametrize("group", [None, np.arange(1200) % 7])
def test_drawing_everything_once_gives_the_cases_in_each_bin(group):
    truth, score = scored(500, 700)
    rows = scores_of(truth, score, group=group, sample_weight=1 + truth)
    bins = ScoreBins.from_table(rows.score_table, detail=4)
    units, amounts = bins.resampler(rows, seed=0)
    counts = bins.counts(amounts(np.ones((len(units.sizes), 1))))
    flags = score[:, None] >= counts.scores
    assert counts.positives.cumsum().tolist() == (2 * flags[truth].sum(0)).tolist()
    assert counts.negatives.cumsum().tolist() == flags[~truth].sum(0).tolist()
    assert units.sizes.sum() == pytest.approx(1200 if group is None else 7)
