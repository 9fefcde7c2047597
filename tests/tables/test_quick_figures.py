"""Each figure of the quick way through many scores, on few enough to work out plainly."""

import math
from statistics import fmean, variance

import numpy as np
import oracle
import pytest
from strategies import close_to, four

import fourfold as ff
from fourfold._kernels import backend
from fourfold._metrics.statistic import Statistic
from fourfold._tables import many_scores
from fourfold._tables.table import storage_of

pytestmark = pytest.mark.skipif(
    backend.loops is None, reason="the NumPy kernels take the general way"
)
POSITIVES = [0.2, 0.45, 0.8, 0.85, 0.9]
NEGATIVES = [0.05, 0.1, 0.2, 0.3, 0.4, 0.85]
CASES = [(1, score, 1) for score in POSITIVES] + [(0, score, 1) for score in NEGATIVES]
QUARTERS = [[(y, p) for y, p, _ in CASES if math.floor(4 * p) == place] for place in range(4)]
LOSSES = {
    "brier": lambda true, chance: (chance - true) ** 2,
    "log_loss": lambda true, chance: -math.log(chance if true else 1 - chance),
}


@pytest.fixture(autouse=True)
def _few_are_many(monkeypatch):
    """Lower the size limits, so that the fast path takes a few scores in several blocks."""
    monkeypatch.setattr(many_scores, "FEWEST", 6)
    monkeypatch.setattr(many_scores, "_BLOCK", 2)


def quick(dtype=np.float64, scale=1):
    """The fast path for `CASES`, with the scores scaled and cast to a dtype."""
    truth, scores, _ = zip(*CASES, strict=True)
    return storage_of(
        ff.Sweep.from_scores(truth, (scale * np.array(scores)).astype(dtype))
    ).fast_path


def metric(name):
    """The catalog's entry for a metric's name."""
    return Statistic.named(name).metric


def test_average_precision_is_the_mean_precision_at_the_positives():
    assert quick().value(metric("average_precision")) == close_to(oracle.average_precision(CASES))


@pytest.mark.parametrize("name", LOSSES)
def test_a_loss_has_its_mean_and_the_sums_of_the_powers_of_its_deviations(name):
    losses = [LOSSES[name](true, chance) for true, chance, _ in CASES]
    mean = fmean(losses)
    assert quick().value(metric(name)) == close_to(mean)
    assert quick().influence_moments(metric(name), mean) == close_to(
        [sum((loss - mean) ** power for loss in losses) for power in (2, 4)]
    )


def test_average_precision_has_the_sums_of_the_powers_of_each_cases_influence():
    step = oracle.divide(1, 10**20)
    area = oracle.average_precision(CASES)
    nudged = ([*CASES, (true, score, step)] for true, score, _ in CASES)
    influence = [(oracle.average_precision(cases) - area) / step * len(CASES) for cases in nudged]
    assert quick().influence_moments(metric("average_precision"), float(area)) == close_to(
        [sum(case_influence**power for case_influence in influence) for power in (2, 4)]
    )


def test_each_class_adds_the_variance_of_its_placements_to_delongs():
    wins = (np.sign(np.subtract.outer(POSITIVES, NEGATIVES)) + 1) / 2
    expected = [variance(wins.mean(1)) / len(POSITIVES), variance(wins.mean(0)) / len(NEGATIVES)]
    assert quick().roc_auc_variances == close_to(expected)


def test_other_metrics_are_left_to_the_general_formulas():
    for name in ("partial_auc_0.1", "calibration_slope"):
        assert quick().value(metric(name)) is None
        assert quick().influence_moments(metric(name), 0.5) is None


def test_the_gaps_are_summed_in_each_bin_and_make_the_calibration_error():
    gaps = [[sum((p - y) ** power for y, p in cases) for cases in QUARTERS] for power in (1, 2)]
    assert quick().calibration_gaps(4) == close_to(gaps)
    assert quick().value(metric("ece_4")) == close_to(sum(map(abs, gaps[0])) / len(CASES))


def test_each_bin_has_its_cases_what_they_promised_and_what_came_true():
    cases, promised, came_true = vars(quick().reliability(4)).values()
    assert cases.tolist() == list(map(len, QUARTERS))
    for actual, column in ((came_true, 0), (promised, 1)):
        assert actual == close_to([oracle.mean([case[column] for case in c]) for c in QUARTERS])


def test_narrow_floats_are_summed_as_wide_ones():
    many = quick(np.float32)
    chances = [*many.positives.tolist(), *many.negatives.tolist()]
    assert many.calibration_gaps(1)[0] == close_to([sum(chances) - len(POSITIVES)])
    assert list(vars(many.reliability(1)).values())[1] == close_to([fmean(chances)])


@pytest.mark.parametrize(("dtype", "scale"), [(np.float64, 1), (np.float32, 1), (np.int64, 100)])
def test_a_score_reaches_the_threshold_that_it_was_typed_as(dtype, scale):
    thresholds = [0, 0.2, 0.205, 0.45, 0.9, 1]
    actual = quick(dtype, scale).counts_at(scale * np.array(thresholds))
    expected = [oracle.at(CASES, threshold) for threshold in thresholds]
    assert list(zip(*four(actual), strict=True)) == expected


class TestWhoTakesTheQuickWay:
    @staticmethod
    def is_quick(positives, negatives, **options):
        truth = np.arange(positives + negatives) < positives
        sweep = ff.Sweep.from_scores(truth, np.linspace(1, 0, len(truth)), **options)
        return storage_of(sweep).fast_path is not None

    @pytest.mark.parametrize(
        ("positives", "negatives", "expected"),
        [(2, 4, True), (4, 2, True), (2, 3, False), (1, 9, False), (9, 1, False)],
    )
    def test_it_takes_enough_scores_and_two_of_each_class(self, positives, negatives, expected):
        assert self.is_quick(positives, negatives) == expected

    def test_weighted_or_reversed_scores_take_the_general_way(self):
        assert not self.is_quick(4, 4, sample_weight=np.arange(1, 9))
        assert not self.is_quick(4, 4, lower_is_positive=True)

    def test_it_builds_no_table_of_thresholds(self):
        sweep = ff.Sweep.from_scores([1, 0, 1, 0, 0, 0], [0.9, 0.8, 0.7, 0.3, 0.2, 0.1])
        assert sweep.metric("average_precision") == pytest.approx((1 + 2 / 3) / 2)
        assert sweep.metric("brier") == pytest.approx(0.88 / 6)
        assert sweep.metric("ece") == pytest.approx(1.8 / 6)
        assert "counts" not in vars(storage_of(sweep))
