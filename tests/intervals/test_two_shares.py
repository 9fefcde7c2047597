"""A share in a slice against that in the rest, by Fisher, Newcombe, Katz and Kish."""

from math import hypot, inf, isnan, sqrt
from statistics import mean, variance

import numpy as np
import pytest
from scipy import stats
from scipy.stats.contingency import relative_risk

from fourfold._input.load import load_predictions
from fourfold._intervals.estimate import Settings
from fourfold._intervals.two_proportions import Trials
from fourfold._options import Options

from .compared import Z, digits, ends, wilson
from .textbook import cautious, typical

USUAL = Settings()


def trials(hits, is_trial=None, **options):
    hits = np.asarray(hits)
    given = {"y_true": hits, "y_pred": hits, "id": np.arange(len(hits))}  # ids keep the rows apart
    design = load_predictions(Options.read(given | options)).cases.design
    return Trials(design, np.full(len(hits), True) if is_trial is None else is_trial, hits == 1)


def column(hits, cases):
    return [1] * hits + [0] * (cases - hits)


def two(first, second):
    """Two shares of independent cases, each given as its hits and its cases."""
    return trials(column(*first) + column(*second)).against_rest(np.arange(first[1]))


def grouped(first, second="", *, same_groups=False, count=1):
    """Two shares whose cases are written as 1 for a hit, with a space after each group."""
    parts = first.split(), second.split()
    starts = 0, 0 if same_groups else len(parts[0])
    group = [
        place
        for part, start in zip(parts, starts, strict=True)
        for place, cases in enumerate(part, start)
        for _ in cases
    ]
    found = trials(digits(first + second), group=group, count=np.full(len(group), count))
    return found.against_rest(np.arange(len(digits(first))))


def rates(groups):
    return [digits(group).mean() for group in groups.split()]


def newcombe(p, m, q, n):
    """The interval of p - q, which are shares of m and n cases."""
    (a, b), (c, d) = wilson(p, m), wilson(q, n)
    return pytest.approx((p - q - hypot(p - a, d - q), p - q + hypot(b - p, q - c)))


def katz(x, m, y, n):
    """The interval of x hits in m cases over y in n."""
    factor = np.exp(Z * sqrt(1 / x - 1 / m + 1 / y - 1 / n))
    return pytest.approx((x / m / (y / n) / factor, x / m / (y / n) * factor))


def fisher(first, second):
    table = [[hits, cases - hits] for hits, cases in (first, second)]
    return stats.fisher_exact(table, alternative="less").pvalue


def for_few(groups):
    """By how much a size shrinks for a normal interval to be as wide as Student's."""
    return (Z / stats.t.ppf(0.975, groups - 1)) ** 2


def test_a_share_counts_only_the_trials_among_its_rows():
    found = trials(digits("110110"), digits("101111") == 1).among(np.array([0, 1, 2, 3]))
    assert (found.amount, found.rate, found.size) == (3, 2 / 3, 3)
    assert found.is_grouped is False


def effective_size(hits, misses):
    """The rate's p (1 - p) over its variance, if unseen cases weigh as the heavier outcome's do."""
    total = sum(hits) + sum(misses)
    rate = sum(hits) / total
    expected = max(typical(hits), typical(misses))
    of_hits = (1 - rate) ** 2 * sum(hits) * cautious(hits, expected)
    of_misses = rate**2 * sum(misses) * cautious(misses, expected)
    return rate * (1 - rate) * total**2 / (of_hits + of_misses)


def test_a_count_is_so_many_cases():
    found = trials([1, 0, 1], count=[3, 4, 1]).overall
    assert (found.amount, found.rate, found.size) == (8, 1 / 2, 8)


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_weighted_cases_have_one_effective_size_at_any_scale(scale):
    found = trials([1, 0, 1], sample_weight=np.array([1, 2, 4]) * scale).overall
    assert (found.rate, found.size) == pytest.approx((5 / 7, effective_size([1, 4], [2])))


def test_the_shares_of_two_parts_add_up_to_that_of_both():
    parts = two((1, 3), (4, 5))
    both = parts.first + parts.second
    assert (both.rate, both.size) == (5 / 8, 8)


@pytest.mark.parametrize("heavy", [1, 30, 1e9, 1e20])
def test_the_rest_keeps_its_digits_beside_heavy_rows(heavy):
    weight = [heavy, heavy, 1, 2, 4]
    rest = trials(digits("10 101"), sample_weight=weight).against_rest(np.arange(2)).second
    assert (rest.rate, rest.size) == pytest.approx((5 / 7, effective_size([1, 4], [2])), rel=1e-12)


def test_many_light_cases_keep_their_size_beside_one_heavy_one():
    found = trials([1, 1, 0], sample_weight=[1e12, 1, 1], count=[1, 10**12, 10**12])
    assert found.against_rest(np.arange(1)).second.size == pytest.approx(2e12)


def test_rounding_never_takes_the_share_of_the_rest_past_one():
    for weight in np.random.default_rng(0).uniform(1, 2, (10, 6)):
        rest = trials(digits("01 1111"), sample_weight=weight).against_rest(np.arange(2)).second
        assert 1 - 1e-12 < rest.rate <= 1


def test_a_group_that_lies_within_a_slice_is_not_in_the_rest():
    weight, group = [0.1, 0.2, 0.3, 1, 1, 1], [0, 0, 0, 1, 2, 2]
    found = trials(digits("101 110"), sample_weight=weight, group=group)
    assert found.against_rest(np.array([2, 1, 0])).second.group_count == 2


@pytest.mark.parametrize("sides", [((0, 0), (2, 3)), ((2, 3), (0, 0))])
def test_nothing_is_said_of_a_part_without_cases(sides):
    found = two(*sides)
    assert not found.are_defined
    assert (found.p_of_lower, found.p_value) == (1, 1)
    for estimate in (found.difference(USUAL), found.ratio(USUAL)):
        assert np.isnan([estimate.value, *ends(estimate)]).all()
        assert estimate.method == "none"


@pytest.mark.parametrize(
    ("lower", "higher"), [((2, 9), (11, 14)), ((0, 4), (5, 5)), ((1, 3), (1, 2)), ((5, 9), (7, 8))]
)
def test_independent_cases_get_fishers_exact_test(lower, higher):
    expected = fisher(lower, higher)
    assert two(lower, higher).p_of_lower == pytest.approx(expected)
    assert two(higher, lower).p_of_lower == 1
    for found in (two(lower, higher), two(higher, lower)):
        assert found.p_value == pytest.approx(min(2 * expected, 1))


def test_equal_shares_are_no_evidence():
    """Rounded to whole cases, the second would have one miss in three."""
    found = trials(digits("10 110"), sample_weight=[2, 2, 1, 1, 2]).against_rest(np.arange(2))
    assert found.p_of_lower == 1


def test_a_difference_has_the_interval_of_newcombes_example():
    found = two((56, 70), (48, 80)).difference(USUAL)
    assert (found.value, *ends(found)) == pytest.approx((0.2, 0.0524, 0.3339), abs=5e-5)
    assert found.method == "newcombe"


@pytest.mark.parametrize(("p", "q"), [(0, 1), (1, 0), (0, 0)])
def test_a_difference_of_sure_shares_still_has_a_width(p, q):
    assert ends(two((5 * p, 5), (7 * q, 7)).difference(USUAL)) == newcombe(p, 5, q, 7)


@pytest.mark.parametrize("counts", [(3, 10, 12, 15), (1, 9, 4, 5), (8, 9, 1, 20)])
def test_a_ratio_agrees_with_scipy(counts):
    found, expected = two(counts[:2], counts[2:]).ratio(USUAL), relative_risk(*counts)
    assert found.value == pytest.approx(expected.relative_risk)
    assert ends(found) == pytest.approx(tuple(expected.confidence_interval()))
    assert found.method == "log"


@pytest.mark.parametrize(("x", "y"), [(6, 3), (2, 9), (6, 9)])
def test_an_empty_cell_gives_every_cell_of_a_ratio_half_a_case(x, y):
    assert ends(two((x, 6), (y, 9)).ratio(USUAL)) == katz(x + 0.5, 7, y + 0.5, 10)


def test_a_ratio_may_be_zero_but_cannot_divide_by_it():
    found = two((0, 6), (3, 9)).ratio(USUAL)
    assert found.value == found.low == 0 < found.high < inf
    assert isnan(two((3, 9), (0, 6)).ratio(USUAL).value)


def test_intervals_can_be_left_out():
    shares, settings = two((1, 4), (3, 4)), Settings(method="none")
    for found, value in ((shares.difference(settings), -1 / 2), (shares.ratio(settings), 1 / 3)):
        assert (found.value, found.method) == (value, "none")


ALIKE, LESS_ALIKE = "1111 1110 0000 0001 0000", "1111 1111 1100 1111 1000 1111"
MIXED = "1100 1010 0110 1110"


def design_effect(groups):
    """The variance of the mean of equal groups, over that of as many independent cases."""
    p = mean(rates(groups))
    return variance(rates(groups)) / len(rates(groups)) / (p * (1 - p) / len(digits(groups)))


@pytest.mark.parametrize("groups", [ALIKE, LESS_ALIKE, "11 11 10 00", "1110 0001"])
def test_the_correlation_within_groups_is_the_one_in_kishs_design_effect(groups):
    found, size = grouped(groups).first, len(groups.split()[0])
    assert found.is_grouped
    assert found.group_count == len(groups.split())
    assert found.intracluster_correlation == pytest.approx((design_effect(groups) - 1) / (size - 1))


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        (MIXED, 0),
        ("111 000 111", 1),
        ("1100", None),
        ("1 0 1 1", None),
        ("11 11", None),
        ("00 00", None),
    ],
)
def test_a_correlation_lies_between_0_and_1_and_needs_groups_that_can_vary(groups, expected):
    assert grouped(groups).first.intracluster_correlation == expected


@pytest.mark.parametrize(
    ("first", "second"), [(ALIKE, LESS_ALIKE), (LESS_ALIKE, ALIKE), (MIXED, ALIKE)]
)
def test_separate_groups_divide_both_sizes_by_the_larger_design_effect(first, second):
    (p, m), (q, n) = ((mean(rates(part)), len(digits(part))) for part in (first, second))
    kept = for_few(min(m, n) // 4) / max(design_effect(first), design_effect(second))
    found = grouped(first, second)
    assert ends(found.difference(USUAL)) == newcombe(p, m * kept, q, n * kept)
    assert ends(found.ratio(USUAL)) == katz(p * m * kept, m * kept, q * n * kept, n * kept)


def test_groups_never_add_certainty():
    found, kept = grouped(MIXED, "1000 0100 0010 0011").difference(USUAL), for_few(4)
    assert ends(found) == newcombe(9 / 16, 16 * kept, 5 / 16, 16 * kept)


def test_groups_on_both_sides_that_move_together_count_as_their_cases():
    found = grouped(ALIKE, "1111 1111 1000 0011 0001", same_groups=True).difference(USUAL)
    assert ends(found) == newcombe(8 / 20, 20 * for_few(5), 12 / 20, 20 * for_few(5))


@pytest.mark.parametrize("count", [1, 10**6])
def test_groups_on_both_sides_vary_as_their_own_differences_do(count):
    other = "0001 0011 1111 1110 1111"
    gaps = np.subtract(rates(ALIKE), rates(other))
    size = (0.4 * 0.6 + 0.7 * 0.3) / (variance(gaps) / 5) * for_few(5)
    found = grouped(ALIKE, other, same_groups=True, count=count).difference(USUAL)
    assert ends(found) == newcombe(0.4, size, 0.7, size)


@pytest.mark.parametrize(("other", "share"), [(MIXED, 9 / 16), ("1111 " * 4, 1)])
def test_a_part_that_is_always_wrong_counts_each_group_as_one_case(other, share):
    found = grouped("0000 " * 3, other).difference(USUAL)
    assert ends(found) == newcombe(0, 3 * for_few(3), share, 4 * for_few(3))


def test_sure_parts_of_the_same_groups_count_as_their_cases():
    found = grouped("00 " * 3, "11 " * 3, same_groups=True)
    assert ends(found.difference(USUAL)) == newcombe(0, 6 * for_few(3), 1, 6 * for_few(3))
    assert found.p_of_lower == pytest.approx(fisher((0, 6), (6, 6)))


def test_with_groups_fishers_test_is_of_the_effective_cases():
    assert grouped("000 " * 4, "111 " * 5).p_of_lower == pytest.approx(fisher((0, 4), (5, 5)))


@pytest.mark.parametrize("hits", [(2, 4), (2, 4, 3)])
def test_with_few_groups_students_test_must_agree(hits):
    low, high = (" ".join("1" * k + "0" * (20 - k) for k in each) for each in (hits, (17, 18, 16)))
    t = stats.ttest_ind(rates(low), rates(high), equal_var=False).statistic
    assert grouped(low, high).p_of_lower == pytest.approx(stats.t.cdf(t, len(hits) - 1))


def test_one_group_tells_nothing():
    found = grouped("1000000000", "1111 1111 1110")
    assert found.p_value == found.p_of_lower == 1
    assert ends(found.difference(USUAL)) == newcombe(1 / 10, 0, 11 / 12, 0)
