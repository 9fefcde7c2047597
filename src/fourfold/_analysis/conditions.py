"""Requirements and checks, such as `recall>=0.95`."""

import math
import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from fourfold._metrics.measure import prefixed
from fourfold._metrics.names import find
from fourfold._wording import option, quoted
from fourfold.errors import InputError

_OPERATORS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
_NUMBER = r"[+-]?(?:\d{1,40}(?:\.\d{0,40})?|\.\d{1,40})(?:[eE][+-]?\d{1,3})?"
_CONDITION = re.compile(rf"([^<>=]+)(>=|<=|>|<)\s*({_NUMBER})\s*(%?)", re.ASCII)


@dataclass(frozen=True)
class Condition:
    """A metric or the cost, compared with a number."""

    name: str
    operator: str
    bound: float

    def __str__(self) -> str:
        return f"{self.name}{self.operator}{repr(self.bound).removesuffix('.0')}"

    @property
    def is_floor(self) -> bool:
        """Whether the value must be high enough, rather than low enough."""
        return self.operator.startswith(">")

    def holds_for(self, excess: Any) -> Any:
        """Whether values that exceed the bound by this much meet it. NaN never does."""
        return _OPERATORS[self.operator](excess, 0)

    def is_met(self, values: Any, noise: float) -> Any:
        """Whether values meet it, taking those within the noise of the bound as equal to it."""
        excess = np.asarray(values, np.float64) - self.bound
        return self.holds_for(np.where(np.abs(excess) <= noise, 0, excess))


def read_conditions(texts: Any, argument: str, *, of_differences: bool = False) -> list[Condition]:
    """The conditions of an option that is given once or several times."""
    if texts is None:
        return []
    is_one = isinstance(texts, str) or not isinstance(texts, Iterable)
    return [_read(text, argument, of_differences) for text in ([texts] if is_one else texts)]


def _read(text: object, argument: str, of_differences: bool) -> Condition:
    found = _CONDITION.fullmatch(str(text).strip().replace("≥", ">=").replace("≤", "<="))
    if found is None:
        raise InputError(
            f"{option(argument)} cannot read {quoted(text)}. Write a metric, one of >=, >, <= and "
            "<, and a number, all in quotes: 'recall>=0.95'."
        )
    name, comparison, number, percent = found.groups()
    bound = float(_hundredth(number) if percent else number)
    if math.isinf(bound):
        raise InputError(f"{option(argument)} has {quoted(text)}. Write a smaller number.")
    if name.strip().lower() == "cost":
        return Condition("cost", comparison, bound)
    metric, average = find(name)
    reach = metric.high - metric.low
    low, high = (-reach, reach) if of_differences else (metric.low, metric.high)
    if not low <= bound <= high:
        raise InputError(
            f"{option(argument)} has {quoted(text)}, but that lies between {low} and {high}. "
            "Write a share such as 0.95, or 95%."
        )
    return Condition(prefixed(metric, average), comparison, bound)


def _hundredth(number: str) -> Decimal:
    sign, digits, exponent = Decimal(number).as_tuple()
    return Decimal((sign, digits, int(exponent) - 2))
