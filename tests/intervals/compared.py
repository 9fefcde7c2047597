"""Models as a comparison holds them, without the cost of its whole report, and plain references."""

import numpy as np
import pytest
from scipy import stats

from fourfold._input.models import load_models
from fourfold._intervals.estimate import Settings
from fourfold._intervals.paired import differences
from fourfold._metrics.statistic import Statistic
from fourfold._options import Options
from fourfold._report.analysis import Analysis

Z = stats.norm.ppf(0.975)
MANY = 10_000
"""So many resamples put each of their percentiles within about a point of its true place."""

named = Statistic.named_or_cost


def models_of(y_true, y_pred=None, **options):
    """The models of the same call to `compare`."""
    read = Options.read({"y_true": y_true, "y_pred": y_pred, **options}, compares_models=True)
    return [Analysis.from_predictions(rows, read).model for rows in load_models(read).values()]


def difference(name, models, **settings):
    return differences([named(name)], *models, Settings(**settings))[named(name)]


def digits(text):
    """A column with a digit for each row. Spaces only help the eye."""
    return np.array([int(digit) for digit in text.replace(" ", "")])


def ends(estimate):
    return estimate.low, estimate.high


def around(middle, reach, **tolerance):
    return pytest.approx((middle - reach, middle + reach), **tolerance)


def wilson(share, cases):
    """The two shares from which the one seen is Z standard errors away."""
    return np.sort(np.roots([cases + Z**2, -2 * cases * share - Z**2, cases * share**2]))


def times_drawn(sizes):
    """For each of many resamples, how often each row is drawn. A row is worth so many cases."""
    sizes = np.asarray(sizes, float)
    return np.random.default_rng(1).multinomial(round(sizes.sum()), sizes / sizes.sum(), MANY)


def pairs_won(truth, score):
    """For each positive and each negative, 1 if they are ranked right and a half for a tie."""
    return np.array(
        [[(p > n) + (p == n) / 2 for n in score[truth == 0]] for p in score[truth == 1]]
    )


def resampled_auc(truth, score, times):
    """ROC AUC in each resample that has both classes."""
    positives, negatives = times[:, truth == 1], times[:, truth == 0]
    pairs = positives.sum(1) * negatives.sum(1)
    return (positives @ pairs_won(truth, score) * negatives).sum(1)[pairs > 0] / pairs[pairs > 0]
