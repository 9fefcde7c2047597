"""The simulator's scores in exact fractions, and two ways of counting them.

Like the oracle, this imports neither fourfold nor NumPy, and no score or threshold is ever a float.
"""

from bisect import bisect_left
from fractions import Fraction
from functools import cache
from itertools import pairwise

import oracle

POSITIVE = (95, 88, 82, 76, 71, 65, 58, 52, 43, 34)
NEGATIVE = (72, 60, 53, 46, 36, 31, 25, 19, 12, 5)
SIZES = range(100)
THRESHOLDS = [Fraction(step, 100) for step in range(101)]


@cache
def scores(anchors, size):
    """A class's scores, from the highest down, evenly spaced along its anchors."""

    def at(place):
        before, share = divmod(place, 1)
        return ((1 - share) * anchors[before] + share * anchors[min(before + 1, 9)]) / 100

    return [at(Fraction(9 * i, size - 1) if size > 1 else Fraction(9, 2)) for i in range(size)]


@cache
def by_filtering(anchors, size):
    """How many each threshold flags and clears, with the engines' condition turned round."""
    found = []
    for threshold in THRESHOLDS:
        is_cleared = [threshold > score for score in scores(anchors, size)]
        found.append((is_cleared.count(False), is_cleared.count(True)))
    return found


@cache
def by_bisection(anchors, size):
    """The same from each threshold's place among the scores."""
    ascending = scores(anchors, size)[::-1]
    assert all(low < high for low, high in pairwise(ascending))
    places = [bisect_left(ascending, threshold) for threshold in THRESHOLDS]
    return [(len(ascending[place:]), len(ascending[:place])) for place in places]


def counts(positives, negatives, step):
    """The four counts of a mix of classes at one of the thresholds."""
    tp, fn = by_bisection(POSITIVE, positives)[step]
    fp, tn = by_bisection(NEGATIVE, negatives)[step]
    return oracle.Four(tp=tp, fp=fp, fn=fn, tn=tn)
