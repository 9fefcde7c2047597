"""Requirements and checks, such as `recall>=0.95`."""

import math
import operator
import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fourfold._kernels import Array
from fourfold._metrics.statistic import Statistic
from fourfold._support.number_format import amount
from fourfold._support.wording import option, quoted
from fourfold.errors import InputError

_OPERATORS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
_NUMBER = r"[+-]?(?:\d{1,40}(?:\.\d{0,40})?|\.\d{1,40})(?:[eE][+-]?\d{1,3})?"
# A class in brackets may hold the signs of a comparison, as <=50K does.
_CONDITION = re.compile(
    rf"([^<>=≥≤\[]+(?:\[.+\]\s*)?)(>=|<=|≥|≤|>|<)\s*({_NUMBER})\s*(%?)", re.ASCII | re.DOTALL
)


@dataclass(frozen=True)
class Condition:
    """A statistic or the cost, compared with a number."""

    statistic: Statistic | None
    """None stands for the total cost."""
    operator: str
    bound: float
    as_typed: str = field(default="", compare=False)

    @classmethod
    def read(cls, text: object, argument: str) -> Self:
        """The condition that a user gave for an argument."""
        found = _CONDITION.fullmatch(str(text).strip())
        if found is None:
            raise InputError(
                f"{option(argument)} cannot read {quoted(text)}. Write a metric, one of >=, >, <= "
                "and <, and a number, all in quotes: 'recall>=0.95'."
            )
        name, sign, number, percent = found.groups()
        bound = float(_hundredth(number) if percent else number)
        if math.isinf(bound):
            raise InputError(f"{option(argument)} has {quoted(text)}. Write a smaller number.")
        statistic = None if name.strip().lower() == "cost" else Statistic.named(name)
        return cls(statistic, {"≥": ">=", "≤": "<="}.get(sign, sign), bound, str(text))

    def check_bound(self, argument: str, *, of_difference: bool = False) -> None:
        """Refuse a bound that the statistic, or a difference in it, could never cross."""
        if self.statistic is None:
            return
        metric = self.statistic.metric
        reach = metric.high - metric.low
        low, high = (-reach, reach) if of_difference else (metric.low, metric.high)
        if not low <= self.bound <= high:
            raise InputError(
                f"{option(argument)} has {quoted(self.as_typed)}, but that lies between {low} and "
                f"{high}. Write a share such as 0.95, or 95%."
            )

    def __str__(self) -> str:
        return f"{self.name}{self.operator}{repr(self.bound).removesuffix('.0')}"

    @property
    def name(self) -> str:
        """The name of what it is about."""
        return "cost" if self.statistic is None else self.statistic.name

    @property
    def is_floor(self) -> bool:
        """Whether the value must be high enough, rather than low enough."""
        return self.operator.startswith(">")

    def holds_for(self, excess: ArrayLike) -> Array:
        """Whether values that exceed the bound by this much meet it. NaN never does."""
        return np.asarray(_OPERATORS[self.operator](np.asarray(excess), 0))

    def is_met(self, values: ArrayLike, noise: float) -> Array:
        """Whether values meet it, taking those within the noise of the bound as equal to it."""
        excess = np.asarray(values, np.float64) - self.bound
        return self.holds_for(np.where(np.abs(excess) <= noise, 0, excess))

    def formatted(self, value: float) -> str:
        """A value, with enough digits that it does not seem to equal a bound that it misses."""
        shown = amount if self.statistic is None else self.statistic.formatted
        seems_equal = value != self.bound and shown(value) == shown(self.bound)
        return f"{value:.10g}" if seems_equal else shown(value)


def _hundredth(number: str) -> Decimal:
    sign, digits, exponent = Decimal(number).as_tuple()
    return Decimal((sign, digits, int(exponent) - 2))
