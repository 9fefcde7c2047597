"""Where it fails: the cases split by a column, and which parts are worse beyond noise."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fourfold._analysis.cases import Cases, distinct_codes
from fourfold._columns.labels import Labels
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers
from fourfold._kernels.sums import rows_by_code
from fourfold._wording import joined, option
from fourfold.errors import InputError

MOST_SLICES = 1000
FALSE_FINDINGS = 0.05
"""The chance of naming any slice when none is worse."""


@dataclass(frozen=True)
class Slice:
    """Some of the cases."""

    key: dict[str, Any]
    rows: Array


@dataclass(frozen=True)
class Weakness:
    """A slice whose share of right answers is below that of the other cases."""

    key: dict[str, Any]
    metric: str
    inside: float
    outside: float
    p_value: float


def split(columns: dict[str, Labels]) -> Iterator[Slice]:
    """A slice for each value of a column, or for each combination of the values of several."""
    coded = {name: distinct_codes(column) for name, column in columns.items()}
    combined: Any = 0
    for codes, values in coded.values():
        combined = encode_numbers(combined * len(values) + codes.astype(np.int64))[0]
    if (count := int(combined.max()) + 1) > MOST_SLICES:
        raise InputError(
            f"{option('by')} would split by {joined(map(repr, columns))} into {count:,} slices, "
            f"and the limit is {MOST_SLICES:,}. Pool its values into bands first."
        )
    for rows in rows_by_code(combined.astype(np.uint16), count):  # which NumPy sorts by radix
        yield Slice(
            {name: _plain(values[codes[rows[0]]]) for name, (codes, values) in coded.items()}, rows
        )


def weaknesses(cases: Cases, slices: Sequence[Slice]) -> list[Weakness]:
    """The slices that are worse than the rest by Fisher's test, after Holm's correction."""
    among = {"accuracy": np.ones(len(cases.true), bool)}
    if cases.classes.positive is not None:
        among |= {"recall": cases.is_positive, "specificity": ~cases.is_positive}
    tried = [test for metric, rows in among.items() for test in _tests(cases, slices, metric, rows)]
    found = []
    for place, test in enumerate(sorted(tried, key=lambda test: test.p_value)):
        if test.p_value * (len(tried) - place) > FALSE_FINDINGS:
            break
        found.append(test)
    return found


def _tests(cases: Cases, slices: Sequence[Slice], metric: str, among: Array) -> Iterator[Weakness]:
    if not among.any():
        return
    # For each row: its amount, how much of that is wrong, and its squared weights.
    mass, total = cases.mass, cases.mass.take(among).total
    amounts, norms = (np.where(among, column, 0) / total for column in (mass.amounts, mass.norms))
    columns = amounts, amounts * (cases.true != cases.pred), np.square(norms)
    overall = np.array([column.sum() for column in columns])
    rate = overall[1] / overall[0]
    excess = columns[1] - rate * amounts
    by_group = None if cases.group is None else np.bincount(cases.group, excess)
    for part in slices:
        inside = np.array([column[part.rows].sum() for column in columns])
        outside = overall - inside
        if (outside < overall / 4)[::2].any():  # the difference may have lost its digits
            outside = np.array([np.delete(column, part.rows).sum() for column in columns])
        amount, wrong, squares = np.stack([inside, outside], axis=1)
        if not squares.all():
            continue
        rates, sizes = (wrong / amount).clip(0, 1), amount**2 / squares
        if cases.group is not None and by_group is not None and 0 < rate < 1:
            # Whole groups move the difference of the rates more than as many single cases would.
            within = np.bincount(cases.group[part.rows], excess[part.rows], len(by_group))
            moves = within / amount[0] - (by_group - within) / amount[1]
            sizes /= max(moves @ moves / (rate * (1 - rate) * (1 / sizes).sum()), 1)
        p_value = _fisher_tail(*np.rint(rates * sizes).tolist(), *np.rint(sizes).tolist())
        yield Weakness(part.key, metric, float(1 - rates[0]), float(1 - rates[1]), p_value)


def _fisher_tail(wrong: float, others_wrong: float, size: float, others: float) -> float:
    """The chance that a slice of this size holds at least this many of the errors."""
    from scipy.special import gammaln

    def log_ways(n: Any, k: Any) -> Any:
        return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)

    errors = wrong + others_wrong
    if wrong * (size + others) <= errors * size:
        return 1.0
    # Terms further out than this are too small to matter.
    last = min(size, errors, wrong + 12 * math.sqrt(min(size, errors)) + 12, wrong + 1e6)
    held = np.arange(wrong, last + 1)
    logs = log_ways(size, held) + log_ways(others, errors - held) - log_ways(size + others, errors)
    return min(float(np.exp(logs).sum()), 1)


def _plain(value: Any) -> Any:
    return value if isinstance(value, int | float | str) else str(value)
