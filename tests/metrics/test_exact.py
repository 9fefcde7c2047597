"""Arithmetic without rounding, against the standard library's fractions."""

import operator
from fractions import Fraction
from itertools import product
from math import inf, isnan, sqrt

import numpy as np
import pytest

from fourfold._metrics.exact import Exact, as_typed_decimal

NUMBERS = [Fraction(text) for text in ("-7/3", "-1", "-1/2", "0", "1/2", "1", "2", "5/3")]
PAIRS = list(product(NUMBERS, repeat=2))
OPERATORS = [operator.add, operator.sub, operator.mul, operator.truediv]
UNDEFINED = Exact(0, 0)


def fraction(exact):
    """An Exact without a square root, as a Fraction."""
    assert exact.root is None
    assert exact.bottom > 0
    return Fraction(exact.top, exact.bottom)


def column(numbers):
    """Several numbers as one Exact of arrays."""
    tops, bottoms = zip(*(number.as_integer_ratio() for number in numbers), strict=True)
    return Exact.from_number(np.array(tops)) / np.array(bottoms)


def root(number):
    """The exact square root of a number."""
    return Exact.from_number(Fraction(number)).sqrt()


@pytest.mark.parametrize("operation", OPERATORS)
def test_single_numbers_on_either_side(operation):
    for a, b in PAIRS:
        if b or operation is not operator.truediv:
            for sides in (
                (Exact.from_number(a), Exact.from_number(b)),
                (Exact.from_number(a), b),
                (a, Exact.from_number(b)),
            ):
                assert fraction(operation(*sides)) == operation(a, b)


@pytest.mark.parametrize("operation", OPERATORS)
def test_arrays_element_by_element(operation):
    pairs = [(a * 2**60, b) for a, b in PAIRS if b]
    actual = operation(*map(column, zip(*pairs, strict=True)))
    assert [fraction(actual[i]) for i in range(len(pairs))] == [operation(*pair) for pair in pairs]


def test_the_larger_and_the_mean_of_two():
    firsts, seconds = map(column, zip(*PAIRS, strict=True))
    for place, (a, b) in enumerate(PAIRS):
        for larger in (Exact.from_number(a).max(Exact.from_number(b)), firsts.max(seconds)[place]):
            assert fraction(larger) == max(a, b)
        for mean in (Exact.from_number(a).mean(Exact.from_number(b)), firsts.mean(seconds)[place]):
            assert fraction(mean) == (a + b) / 2


def test_a_mean_leaves_out_what_is_undefined():
    third = Exact(1, 3)
    assert fraction(third.mean(UNDEFINED)) == fraction(UNDEFINED.mean(third)) == Fraction(1, 3)
    assert isnan(float(UNDEFINED.mean(UNDEFINED)))


def test_choosing_between_integers_past_int64_keeps_them_whole():
    small = Exact.from_number(np.array([1, 2]))
    for huge in (Exact(2**63 + 1), Exact(2**70 + 1)):
        for larger in (small.max(huge), huge.max(small)):
            assert (larger + larger).top.tolist() == [2 * huge.top] * 2


def test_choosing_between_plain_integers_lets_none_overflow():
    third = Exact(1, np.array([3, 0], object))
    assert (third.mean(Exact(2**62, 1)) * 2**62).top.tolist()[1] == 2**124
    assert (Exact(1) / np.array([1, -1]) * 2**70).top.tolist() == [2**70, -(2**70)]


def test_numpy_numbers_and_floats_are_taken_as_they_are():
    assert fraction(Exact.from_number(np.int8(100)) * np.int8(100)) == 10_000
    assert (
        fraction(Exact.from_number(0.1))
        == Fraction(0.1)
        != as_typed_decimal(0.1)
        == Fraction(1, 10)
    )


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (lambda: root("9/4"), 1.5),
        (lambda: -root(2), -sqrt(2)),
        (lambda: root(2) * root(8), 4),
        (lambda: root(18) / root(2), 3),
        (lambda: -3 / root("4/9"), -4.5),
        (lambda: Exact(3, 2) * root(4), 3),
        (lambda: Exact(10**400), inf),
        (lambda: Exact(-(10**400)), -inf),
        (lambda: Exact(10**400, 10**399), 10),
    ],
)
def test_it_is_rounded_once_at_the_end(value, expected):
    assert repr(float(value())) == repr(float(expected))


def test_zero_has_no_sign():
    assert repr(float(0 / root(2))) == "0.0"


def test_comparing_sees_what_floats_cannot():
    ascending = [
        -root(3),
        Exact(-3, 2),
        Exact(0),
        Exact(1414213562373095048801, 10**21),
        root(2),
        Exact(1414213562373095048802, 10**21),
        root("9/4") * 1,
        3 / root(3),
    ]
    for (i, a), (j, b) in product(enumerate(ascending), repeat=2):
        assert np.sign(a.excess_over(b)) == np.sign(i - j)
    assert root("9/4").excess_over(1.5) == (2 / root(2)).excess_over(root(2)) == 0


@pytest.mark.parametrize("sides", [(root(2), 1), (Exact(1), root(2))])
def test_roots_cannot_be_added(sides):
    with pytest.raises(AssertionError, match=r"^a formula may multiply roots, but not add them$"):
        operator.add(*sides)


def test_a_factor_of_one_costs_no_pass_over_an_array():
    counts = Exact.from_number(np.arange(3))
    assert (counts * 1).top is (Exact(1) * counts).top is counts.top
