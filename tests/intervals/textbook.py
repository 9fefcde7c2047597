"""Statistics and intervals as a textbook writes them. Nothing here uses fourfold.

A statistic takes the rows' weights last, or a stack of such weights. So one definition gives its
value, its derivatives and its resamples.
"""

import math

import numpy as np
from scipy.optimize import brentq, isotonic_regression
from scipy.special import expit, logit
from scipy.stats import beta, gamma, norm
from scipy.stats import t as student

Z = norm.ppf(0.975)
SIDES = np.array([-1, 1])
TAILS = [0.025, 0.975]


def t_value(freedom):
    return student.ppf(0.975, freedom)


def kish(weights):
    return np.sum(weights) ** 2 / np.square(weights).sum()


def wilson(share, n, level=0.95):
    """The two p for which (share - p)² = z² p (1 - p) / n."""
    k = norm.ppf((1 + level) / 2) ** 2 / n
    return np.sort(np.roots([1 + k, -2 * share - k, share**2]))


def clopper_pearson(share, n):
    hits, misses = share * n, (1 - share) * n
    low = beta.ppf(0.025, hits, misses + 1) if hits else 0
    return np.array([low, beta.ppf(0.975, hits + 1, misses) if misses else 1])


def typical(weights):
    """The weight of the case that a random unit of weight lies in, on average."""
    return np.average(weights, weights=weights)


def unseen(weights, expected):
    """The heavier of an expected weight and E w³ / E w² of the log-normal with these moments."""
    if not len(weights):
        return expected
    variance_of_log = math.log(np.mean(np.square(weights)) / np.mean(weights) ** 2)
    in_tail = np.mean(weights) * math.exp(2 * variance_of_log)
    return max(expected, min(in_tail, np.linalg.norm(weights)))


def cautious(weights, expected):
    """The typical weight, once two unseen cases are added."""
    return typical([*weights, *[unseen(weights, expected)] * 2])


def weighted_wilson(hits, misses, expected_hit, expected_miss, formula=wilson):
    """Each end from the odds of a binomial end, with the side that grows weighed cautiously."""

    def lowest_odds(hits, misses, expected):
        if not len(hits):
            return 0
        from_tail = 0
        if len(misses):
            from_tail = max(unseen(misses, expected) - max(expected, typical(misses)), 0)
            effect = len(hits) / kish(hits)
            if_spread_alike = np.mean(misses) * effect
            if if_spread_alike > expected:
                expected = min(if_spread_alike**2 / expected, if_spread_alike * effect)
        cases = kish(hits), (sum(misses) + from_tail) / cautious(misses, expected)
        low = formula(cases[0] / sum(cases), sum(cases))[0]
        return low / (1 - low) * typical(hits) / cautious(misses, expected)

    odds = lowest_odds(hits, misses, expected_miss)
    return odds / (1 + odds), 1 / (1 + lowest_odds(misses, hits, expected_hit))


def newcombe(auc, positives, negatives):
    """Hanley and McNeil's variance with the mean of the classes' sizes, taken at each end."""

    def excess(a):
        others = ((positives + negatives) / 2 - 1) * (a / (2 - a) + 2 * a * a / (1 + a) - 2 * a * a)
        return abs(auc - a) - Z * math.sqrt((a * (1 - a) + others) / (positives * negatives))

    low = brentq(excess, 0, auc - 1e-6) if auc > 0 else 0
    return np.array([low, brentq(excess, auc + 1e-6, 1) if auc < 1 else 1])


def in_log_odds(share, reach):
    return expit(logit(share) + SIDES * reach / (share * (1 - share)))


def outer(*intervals):
    return np.min(intervals), np.max(intervals)


def mover(shares, values, intervals):
    """Zou and Donner's interval of a weighted mean."""
    shares, values = np.divide(shares, sum(shares)), np.array(values)
    gaps = shares[:, None] * (np.array(intervals) - values[:, None])
    return shares @ values + SIDES * np.sqrt(np.square(gaps).sum(0))


def mean(values, w):
    return w @ values / w.sum(-1)


def roc_auc(truth, score, w):
    wins = (np.sign(score[:, None] - score) + 1) / 2
    up, down = w * truth, w * ~truth
    return (up @ wins * down).sum(-1) / (up.sum(-1) * down.sum(-1))


def average_precision(truth, score, w):
    flags = score[:, None] >= score
    precision = (w * truth) @ flags / np.maximum(w @ flags, 1e-300)
    return (w * truth * precision).sum(-1) / (w * truth).sum(-1)


def macro_area(area, truth, scores, w):
    return np.mean([area(truth == c, scores[:, c], w) for c in np.unique(truth)], axis=0)


def rates(among, score, w):
    """The share of some rows that each row's score flags, as a threshold."""
    return (w * among) @ (score[:, None] >= score) / (w * among).sum(-1, keepdims=True)


def partial_auc(fpr, truth, score, w):
    """On McClish's scale, for scores without ties: each negative adds a strip under the curve."""
    right = rates(~truth, score, w)
    left = right - w * ~truth / (w * ~truth).sum(-1, keepdims=True)
    area = ((right.clip(0, fpr) - left.clip(0, fpr)) * rates(truth, score, w)).sum(-1)
    return (1 + (area - fpr**2 / 2) / (fpr - fpr**2 / 2)) / 2


def recall_at_fpr(fpr, truth, score, w):
    return (rates(truth, score, w) * (rates(~truth, score, w) <= fpr)).max(-1)


def isotonic_fit(truth, score, w):
    order = np.argsort(score)
    return isotonic_regression(truth[order], weights=w[order]).x[np.argsort(order)]


def at_prevalence(prevalence, truth, w):
    """Weights under which the positives have this share."""
    seen = mean(truth, w)[..., None]
    return w * np.where(truth, prevalence / seen, (1 - prevalence) / (1 - seen))


def moves(statistic, w):
    """How far each row moves a statistic: its weight times a numerical derivative."""
    step = 1e-5 * np.diag(w)
    return (statistic(w + step) - statistic(w - step)) / 2e-5


def standard_error(moved, n):
    return math.sqrt(np.square(moved).sum() * n / (n - 1))


def delta_reach(moved, *, w=None, group=None, deciding=math.inf):
    """The standard error times t, with a degree of freedom for each case that makes it up."""
    n = len(moved) if w is None else kish(w)
    error = standard_error(moved, n)
    if group is not None:  # each group's move is as if it were left out
        totals = np.bincount(group, w)
        moved = np.bincount(group, moved) / (1 - totals / totals.sum())
        error = math.sqrt(np.sum(moved**2) * (1 - 1 / len(totals)))
        n = kish(totals)
    fourths = np.sum(moved**4)
    if w is not None and group is None:  # the weights' fourth powers are those of a gamma
        influence = (moved / w) ** 4
        middle = np.average(w, weights=influence)
        spread = np.average((w - middle) ** 2, weights=influence)
        fourths = influence.sum() * gamma.moment(4, middle**2 / spread, scale=spread / middle)
    freedom = min(np.sum(moved**2) ** 2 / fourths, deciding - 1, n - 1)
    return error * t_value(max(freedom, 4))


def resampled(statistic, n, count=4000, group=None):
    """A statistic in each resample of n rows, or of n groups, in which it is defined."""
    times = np.random.default_rng(1).multinomial(n, np.full(n, 1 / n), count).astype(float)
    with np.errstate(invalid="ignore", divide="ignore"):
        draws = statistic(times if group is None else times[:, group])
    return draws[np.isfinite(draws)]


def stretch(groups):
    """Student's t in place of z, and n - 1 in place of n under the variance."""
    return t_value(groups - 1) / Z * math.sqrt(groups / (groups - 1))


def percentiles(draws, groups=None, unbiased_for=None):
    """Stretched about the draws' mean for few groups, and moved by twice their bias on request."""
    middle = draws.mean()
    sides = (np.quantile(draws, TAILS) - middle) * (stretch(groups) if groups else 1)
    return sides + (middle if unbiased_for is None else 2 * unbiased_for - middle)
