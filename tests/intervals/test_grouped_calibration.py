"""The calibration bins and the calibration error of cases that come in groups."""

import numpy as np
import pytest
from running import codes
from scipy import stats

import fourfold as ff


def bins_of(truth, score, **options):
    """The calibration bins in a report's JSON."""
    return ff.evaluate(truth, y_score=score, **options).to_dict()["calibration"]["bins"]


def ends(bins):
    """The bins' intervals, with a row for each."""
    return np.array([(bin_["low"], bin_["high"]) for bin_ in bins])


def calibrated_groups(random, group_count, group_size, likeness):
    """Calibrated scores that a group shares. `likeness` is the chance to share its luck as well."""
    group = np.repeat(np.arange(group_count), group_size)
    score = random.random(group_count)[group]
    follows_group = random.random(len(group)) < likeness
    luck = np.where(follows_group, random.random(group_count)[group], random.random(len(group)))
    return (luck < score).astype(int), score, group


@pytest.mark.parametrize("copies", [3, 2000])  # with many rows, the bins come from sorted scores
def test_groups_of_copies_get_wilsons_interval_of_the_originals(copies):
    truth, score, group = calibrated_groups(np.random.default_rng(0), 150, copies, likeness=1)
    order = np.random.default_rng(1).permutation(len(truth))
    bins = bins_of(truth[order], score[order], group=group[order])
    assert len(bins) == 10
    for bin_ in bins:
        originals = truth[(score > bin_["from"]) & (score <= bin_["to"])][::copies]
        expected = stats.binomtest(originals.sum(), len(originals)).proportion_ci(method="wilson")
        assert (bin_["low"], bin_["high"]) == pytest.approx(tuple(expected))


def test_a_group_for_each_row_changes_no_bin():
    truth, score, group = calibrated_groups(np.random.default_rng(2), 300, 1, likeness=1)
    assert ends(bins_of(truth, score, group=group)) == pytest.approx(ends(bins_of(truth, score)))


def test_a_bin_has_korn_and_graubards_effective_size():
    random = np.random.default_rng(3)
    group = np.repeat(np.arange(30), 10)
    truth = (random.random(300) < random.beta(2, 2, 30)[group]).astype(int)
    share = truth.mean()
    variance = truth.reshape(30, 10).mean(axis=1).var(ddof=1) / 30
    z = stats.norm.ppf(0.975)
    size = share * (1 - share) / variance * (z / stats.t.ppf(0.975, 29)) ** 2
    wilson = np.roots([1 + z**2 / size, -2 * share - z**2 / size, share**2])
    bins = bins_of(truth, np.full(300, 0.55), group=group)
    assert ends(bins)[0] == pytest.approx(np.sort(wilson))


def test_counted_rows_give_the_bins_of_repeated_rows():
    truth, score, group = calibrated_groups(np.random.default_rng(4), 80, 5, likeness=0.6)
    count = np.random.default_rng(5).integers(1, 4, len(truth))
    repeated = bins_of(truth.repeat(count), score.repeat(count), group=group.repeat(count))
    assert ends(bins_of(truth, score, group=group, count=count)) == pytest.approx(ends(repeated))


def test_noise_between_groups_is_not_called_miscalibration():
    truth, score, group = calibrated_groups(np.random.default_rng(6), 100, 50, likeness=1)
    assert "miscalibrated" in codes(ff.evaluate(truth, y_score=score).to_dict())
    assert "miscalibrated" not in codes(ff.evaluate(truth, y_score=score, group=group).to_dict())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("group_count", "group_size", "likeness"), [(200, 20, 1), (200, 20, 0.5), (40, 10, 0.7)]
)
def test_coverage_of_the_bins_and_of_the_calibration_error(group_count, group_size, likeness):
    random = np.random.default_rng(7)
    bins_cover = []
    outer_bins_cover = []
    errors_cover = []
    for _ in range(200):
        truth, score, group = calibrated_groups(random, group_count, group_size, likeness)
        report = ff.evaluate(
            truth, y_score=score, group=group, resamples=10, metric="ece"
        ).to_dict()
        errors_cover.append(report["metrics"]["ece"]["low"] == 0)
        for bin_ in report["calibration"]["bins"]:
            true_share = (bin_["from"] + bin_["to"]) / 2  # since the scores are uniform
            bins_cover.append(bin_["low"] <= true_share <= bin_["high"])
            if not 0.1 < true_share < 0.9:  # where one outcome is rare
                outer_bins_cover.append(bins_cover[-1])
    assert 0.93 <= np.mean(bins_cover) <= 0.99
    assert np.mean(outer_bins_cover) >= 0.93
    assert np.mean(errors_cover) >= 0.93
