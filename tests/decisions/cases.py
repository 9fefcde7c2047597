"""What the tests of decisions share: small problems, and guarantees by brute force."""

import math
import operator

import numpy as np
import pytest
from scipy import stats

import fourfold as ff
from fourfold._input.cost_matrix import read_cost_matrix
from fourfold._input.load import load_predictions
from fourfold._options import Options
from fourfold._report.analysis import Analysis

OPERATORS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
RATES = {
    "recall": lambda c: (c["tp"], c["fn"]),
    "fnr": lambda c: (c["fn"], c["tp"]),
    "specificity": lambda c: (c["tn"], c["fp"]),
    "recall[0]": lambda c: (c["tn"], c["fp"]),
    "fpr": lambda c: (c["fp"], c["tn"]),
    "flag_rate": lambda c: (c["tp"] + c["fp"], c["fn"] + c["tn"]),
}


def analysed(y_true, y_score=None, **options):
    """What `evaluate` works out, before it makes intervals and a report of it."""
    options = Options.read({"y_true": y_true, "y_score": y_score, **options})
    predictions = load_predictions(options)
    return Analysis.from_predictions(predictions, options, read_cost_matrix(predictions, options))


def refusal_of(function, *arguments, **options):
    """The message of the InputError that a call raises."""
    with pytest.raises(ff.InputError) as refused:
        function(*arguments, **options)
    return str(refused.value)


def sample(seed, size=150, digits=1, gap=2):
    """A random truth, with normal scores that are higher for the positives."""
    random = np.random.default_rng(seed)
    truth = np.arange(size) % 3 == 0
    return truth.astype(int), random.normal(gap * truth).round(digits)


def every_cut(truth, scores):
    """The counts from flagging nothing to flagging everything."""
    for cut in [math.inf, *np.unique(scores)[::-1]]:
        flagged = scores >= cut
        ill = truth == 1
        cells = flagged & ill, flagged & ~ill, ~flagged & ill, ~flagged & ~ill
        yield dict(zip(("tp", "fp", "fn", "tn"), (int(c.sum()) for c in cells), strict=True))


def passes(hits, misses, sign, bound, risk):
    """The exact binomial test, of one side."""
    counts = range(hits, hits + misses + 1) if sign == ">=" else range(hits + 1)
    return stats.binom.pmf(counts, hits + misses, bound).sum() <= risk


def chances_of_breaking(flagged, cases, sign, bound):
    """How often as many new cases break a limit on flags, for each number flagged among these."""
    k = np.array(flagged)[:, None]
    new = np.arange(cases + 1)
    is_cap = sign[0] == "<"  # the rate is then at most that at the next score down
    chances = stats.betabinom.pmf(new, cases, k + is_cap, cases + 1 - k - is_cap)
    chances = np.where(k == cases * is_cap, new == k, chances)
    return chances @ ~OPERATORS[sign](new, bound)


def in_sequences(cuts, sides, target, risk, cases):
    """Walk every cut. The starts double, from the fewest cases that could pass."""
    count = 1
    starts = []
    while True:
        first = next(n for n in range(1, 999) if target**n <= risk / count * (1 + 1e-9))
        if first * 2 ** (count - 1) > cases:
            break
        starts = [first * 2**k for k in range(count)]
        count = count + 1
    alpha = 0
    part = risk / max(len(starts), 1)
    waiting = list(starts)
    for c in cuts:
        while waiting and sum(sides(c)) >= waiting[0]:
            alpha = alpha + part
            waiting = waiting[1:]
        if alpha and passes(*sides(c), ">=", target, alpha):
            yield c
        else:
            alpha = 0
