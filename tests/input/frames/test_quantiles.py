"""The few numbers that a cluster sends have the same edges as all of them."""

from unittest import mock

import narwhals.stable.v2 as nw
import numpy as np
import polars as pl
import pytest

from fourfold._columns.column import Column
from fourfold._input.parsing.ranges import Numbers
from fourfold._input.sources.cluster import quantiles

SHARES = [0.02, 0.05, *np.arange(1, 10) / 10, 0.25, 0.75, 0.95, 0.98]
SPREADS = {
    "even": lambda random, n: random.uniform(-3, 90, n),
    "skewed": lambda random, n: random.lognormal(0, 4, n),
    "tiny": lambda random, n: 10.0 ** -random.uniform(0, 320, n),
    "vast": lambda random, n: random.uniform(-1, 1, n) * 1.79e308,
    "crowded": lambda random, n: 1 + random.integers(0, 300, n) * 2.0**-52,
    "whole": lambda random, n: random.integers(0, random.integers(1, 120), n).astype(float),
    "nearly whole": lambda random, n: np.append(random.integers(0, 900, n - 1), 444.5),
    "tied": lambda random, n: np.where(
        random.random(n) < random.random(), 0, random.normal(size=n)
    ),
    "steps": lambda random, n: random.geometric(random.uniform(0.01, 0.9), n) / 10,
    "float32": lambda random, n: random.random(n).round(3).astype(np.float32),
    "holes": lambda random, n: random.choice(
        [np.nan, np.inf, -np.inf, -0.0, *random.random(99)], n
    ),
}


def sent(numbers, cases, wanted):
    """With NumPy in the cluster's place, which the scenarios test."""

    def count(_, codings):
        (coding,), wide = codings, numbers.astype(float)
        codes = np.where(
            np.isnan(wide), coding.blank, coding.codes[np.digitize(wide, coding.edges)]
        )
        bins = []
        for code in set(codes) - {-1}:
            own = wide[codes == code]
            fraction = own[own != np.floor(own)].max(initial=-np.inf)
            bins.append([own.min(), own.max(), fraction, cases[codes == code].sum()])
        return {"x": np.array(bins)}

    frame = nw.from_native(pl.LazyFrame({"x": numbers}))
    with mock.patch.object(quantiles, "_count", side_effect=count) as queries:
        return quantiles.abridged(frame, {"x": wanted})["x"], queries.call_count


@pytest.mark.parametrize("spread", SPREADS)
@pytest.mark.parametrize("leeway", [0.001, 0.005])
def test_the_edges_are_those_of_all_the_numbers(spread, leeway):
    random = np.random.default_rng(0)
    for size in (1, 2, 7, 60, 200, 1000, 1000, 5000):
        numbers, cases = (
            SPREADS[spread](random, size),
            random.geometric(random.choice([1, 0.2]), size),
        )
        few, queries = sent(numbers, cases, quantiles.Wanted(SHARES, leeway, most_listed=50))
        every = Numbers.of(Column(name="x", data=numbers), cases)
        for share in SHARES:
            assert few.edges([share], leeway) == every.edges([share], leeway)
        assert few.are_whole == every.are_whole
        assert min(len(few.distinct), 51) == min(len(every.distinct), 51)
        assert queries <= 8
