"""Format numbers and users' text for display, without misleading rounding or control codes."""

import math
import re
from collections.abc import Iterable, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal

UNDEFINED = "—"

_HIGH_PRECISION = Context(prec=400, rounding=ROUND_HALF_UP)
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def decimal(value: float, digits: int = 3) -> str:
    """Format a ratio with halves rounded up. 0, 1 and -1 appear only when exact.

    >>> decimal(0.0625), decimal(0.99999), decimal(1e-9), decimal(1)
    ('0.063', '>0.999', '<0.001', '1.000')
    """
    return _format_ratio(value, digits, scale=1)


def percent(share: float, digits: int = 1) -> str:
    """Format a proportion as a percentage. 0% and 100% appear only when exact.

    >>> percent(0.625, 0), percent(0.99999), percent(float("nan"))
    ('63%', '>99.9%', '—')
    """
    text = _format_ratio(share, digits, scale=100)
    return f"{text}%" if math.isfinite(share) else text


def stated_percent(share: float) -> str:
    """Format a proportion that the user gave as a percentage, keeping all its digits.

    >>> stated_percent(0.00125)
    '0.125%'
    """
    return f"{100 * share:.10g}%"


def amount(value: float) -> str:
    """Format a count or a cost: in full if whole, else to two decimals or three digits.

    >>> amount(12345678), amount(1234.5), amount(0.000123456)
    ('12,345,678', '1,234.50', '0.000123')
    """
    if not math.isfinite(value):
        return decimal(value)
    if isinstance(value, int) or (value == int(value) and abs(value) < 1e15):
        return f"{int(value):,}"
    shortest = Decimal(repr(float(value)))
    if 1 <= abs(value) < 1e15:
        two_decimals = _HIGH_PRECISION.quantize(shortest, Decimal("0.01"))
        return f"{two_decimals:,f}"
    three_digits = Context(prec=3, rounding=ROUND_HALF_UP).create_decimal(shortest)
    return f"{three_digits:g}"


def rounded_up(cases: float) -> int:
    """Round an approximate number of cases up to two significant digits.

    >>> rounded_up(2301), rounded_up(58.2)
    (2400, 59)
    """
    step: int = 10 ** max(math.floor(math.log10(cases)) - 1, 0)
    return math.ceil(cases / step) * step


def all_digits(number: float) -> str:
    """Format a number, such as a threshold, with every digit needed to type it back in.

    >>> all_digits(0.33), all_digits(5.0)
    ('0.33', '5')
    """
    return repr(number if isinstance(number, int) else float(number)).removesuffix(".0")


def format_distinctly(
    numbers: Sequence[float], *, beside: Iterable[float] = (), roundings: Sequence[str] = ()
) -> list[str]:
    """Format thresholds or scores with three digits, or as many more as tell them apart.

    Rounding moves no number more than a quarter of the way to another, to one of `beside`, or to 0
    or 1. `roundings` may give each number a rounding mode of the `decimal` module.

    >>> format_distinctly([0.123456, 0.5000012, 0.5000349])
    ['0.123', '0.5', '0.50003']
    """
    landmarks = {0, 1, *beside}
    neighbours = [other for other in {*numbers, *landmarks} if math.isfinite(other)]

    def format_one(number: float, rounding: str) -> str:
        """Format a number with the fewest digits that keep it clear of its neighbours."""
        if number in landmarks or not (math.isfinite(number) and abs(number) < 2**53):
            return all_digits(number)
        tolerance = min(abs(number - other) for other in neighbours if other != number) / 4
        shortest = Decimal(repr(float(number)))
        for digits in range(max(3, shortest.adjusted() + 1), 18):
            rounded = float(Context(prec=digits, rounding=rounding).create_decimal(shortest))
            if abs(rounded - number) <= tolerance:
                return all_digits(rounded)
        return all_digits(number)

    if not roundings:
        roundings = [ROUND_HALF_UP] * len(numbers)
    return list(map(format_one, numbers, roundings))


def printable(label: object) -> str:
    r"""A user's text with control characters escaped, so that it cannot disturb a terminal.

    >>> print(printable("a\nb\x1b[31m"))
    a\nb\x1b[31m
    """
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(label))


def shortened(value: object, most: int) -> str:
    r"""A user's value as one line of at most `most` characters. None gives the empty text.

    >>> shortened("where is\nmy parcel", 12), shortened(None, 12)
    ('where is my…', '')
    """
    text = "" if value is None else " ".join(str(value).split())
    return text if len(text) <= most else f"{text[: most - 1].rstrip()}…"


def _format_ratio(value: float, digits: int, scale: int) -> str:
    """Format `value * scale` with `digits` decimals, rounding halves up.

    A value that is not exactly 0, 1 or -1, but would round to it, is shown as a bound: `>0.999`.
    """
    if math.isnan(value):
        return UNDEFINED
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    step = Decimal(1).scaleb(-digits)
    # A ratio that ends in an exact half has that as its shortest decimal, so round from there.
    unrounded = Decimal(repr(float(value))) * scale
    rounded = _HIGH_PRECISION.quantize(unrounded, step)
    if rounded != unrounded and abs(rounded) in (0, scale):
        return f"<{rounded + step:f}" if unrounded > rounded else f">{rounded - step:f}"
    return f"{rounded + 0:,f}"  # adding 0 turns -0 into 0
