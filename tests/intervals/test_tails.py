"""The chance of a count, against sums of exact fractions."""

from fractions import Fraction
from math import comb

import pytest
from scipy import stats
from scipy.stats import hypergeom

from fourfold._intervals.tails import binomial_tail, fisher_tail, tail_of_fair_coin


@pytest.mark.parametrize(("hits", "misses"), [(0, 0), (0, 5), (1, 0), (1, 5), (4, 3), (9, 0)])
@pytest.mark.parametrize("share", [0, Fraction(3, 10), 1])
def test_a_binomial_tail_is_the_sum_of_its_terms(hits, misses, share):
    n = hits + misses
    terms = (comb(n, k) * share**k * (1 - share) ** (n - k) for k in range(hits, n + 1))
    assert binomial_tail(hits, misses, float(share)) == pytest.approx(float(sum(terms)))


@pytest.mark.parametrize(
    ("hits", "others_hits", "size", "others"),
    [(1, 0, 1, 1), (3, 1, 4, 4), (2, 1, 10, 30), (4, 9, 5, 20), (3, 5, 10, 20), (40, 70, 90, 200)],
)
def test_fishers_tail_counts_the_ways_to_share_out_the_hits(hits, others_hits, size, others):
    total = hits + others_hits
    ways = sum(comb(size, k) * comb(others, total - k) for k in range(hits, total + 1))
    expected = ways / comb(size + others, total)
    assert fisher_tail(hits, others_hits, size, others) == pytest.approx(expected, rel=1e-10)


def test_fishers_tail_of_a_large_table_leaves_out_nothing_that_matters():
    expected = hypergeom.sf(10_019, 60_000, 30_000, 20_000)
    assert fisher_tail(10_020, 19_980, 20_000, 40_000) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("hits", [0, 2, 3])
def test_a_part_with_no_more_than_its_share_is_no_surprise(hits):
    assert fisher_tail(hits, 6, 10, 20) == 1


@pytest.mark.parametrize(
    ("hits", "misses"),
    [(0, 0), (5, 0), (7, 7), (40, 21), (900, 100), (30_100, 29_900), (30_101, 29_900)],
)
def test_the_tail_of_a_fair_coin_is_the_binomials(hits, misses):
    expected = stats.binom.sf(hits - 1, hits + misses, 0.5)
    assert tail_of_fair_coin(hits, misses) == pytest.approx(expected, rel=1e-10, abs=0)
