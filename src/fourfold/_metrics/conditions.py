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
_ASCII_OPERATORS = {"≥": ">=", "≤": "<="}
_NUMBER = r"[+-]?(?:\d{1,40}(?:\.\d{0,40})?|\.\d{1,40})(?:[eE][+-]?\d{1,3})?"
# The name of a class in brackets may contain a comparison sign, as <=50K does.
_CONDITION = re.compile(
    rf"([^<>=≥≤\[]+(?:\[.+\]\s*)?)(>=|<=|≥|≤|>|<)\s*({_NUMBER})\s*(%?)", re.ASCII | re.DOTALL
)


@dataclass(frozen=True)
class Condition:
    """An inequality between a statistic, or the total cost, and a number."""

    statistic: Statistic | None
    """None stands for the total cost."""
    operator: str
    bound: float
    as_typed: str = field(default="", compare=False)
    """The condition as the user wrote it, for messages."""

    @classmethod
    def read(cls, text: object, argument: str) -> Self:
        """Parse a condition such as "recall>=95%". `argument` names the option, for messages."""
        match = _CONDITION.fullmatch(str(text).strip())
        if match is None:
            raise InputError(
                f"{option(argument)} cannot read {quoted(text)}. Write a metric, one of >=, >, <= "
                "and <, and a number, all in quotes: 'recall>=0.95'."
            )
        name, sign, number, percent_sign = match.groups()
        bound = float(_percent_to_proportion(number) if percent_sign else number)
        if math.isinf(bound):
            raise InputError(f"{option(argument)} has {quoted(text)}. Write a smaller number.")
        is_cost = name.strip().lower() == "cost"
        statistic = None if is_cost else Statistic.named(name)
        return cls(statistic, _ASCII_OPERATORS.get(sign, sign), bound, str(text))

    def check_bound(self, argument: str, *, of_difference: bool = False) -> None:
        """Refuse a bound outside the range of the statistic, or of a difference between two values.

        `argument` names the option, for the message.
        """
        if self.statistic is None:
            return
        low, high = self.statistic.metric.range
        if of_difference:
            width = high - low
            low, high = -width, width
        if not low <= self.bound <= high:
            raise InputError(
                f"{option(argument)} has {quoted(self.as_typed)}, but that lies between {low} and "
                f"{high}. Write a share such as 0.95, or 95%."
            )

    def __str__(self) -> str:
        return f"{self.name}{self.operator}{repr(self.bound).removesuffix('.0')}"

    @property
    def name(self) -> str:
        """The name of the bounded statistic, or "cost"."""
        return "cost" if self.statistic is None else self.statistic.name

    @property
    def is_floor(self) -> bool:
        """Whether the bound is a lower bound on the value, rather than an upper bound."""
        return self.operator.startswith(">")

    def holds_for(self, excess: ArrayLike) -> Array:
        """Whether the condition holds for each value, given as `value - bound`. NaN fails."""
        return np.asarray(_OPERATORS[self.operator](np.asarray(excess), 0))

    def is_met(self, values: ArrayLike, noise: float) -> Array:
        """Whether each value meets the condition. One within `noise` of the bound equals it."""
        excess = np.asarray(values, np.float64) - self.bound
        return self.holds_for(np.where(np.abs(excess) <= noise, 0, excess))

    def formatted(self, value: float) -> str:
        """A value as text, with more digits if rounding would make it look equal to the bound."""
        to_text = amount if self.statistic is None else self.statistic.formatted
        if value != self.bound and to_text(value) == to_text(self.bound):
            return f"{value:.10g}"
        return to_text(value)


def _percent_to_proportion(number: str) -> Decimal:
    """A decimal number divided by 100, without any rounding."""
    sign, digits, exponent = Decimal(number).as_tuple()
    return Decimal((sign, digits, int(exponent) - 2))
