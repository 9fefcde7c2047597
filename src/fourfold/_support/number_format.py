"""Numbers and users' text as people read them. Rounding never lies, and text stays text."""

import math
import re
from collections.abc import Iterable, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal

UNDEFINED = "—"

_WIDE = Context(prec=400, rounding=ROUND_HALF_UP)
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def decimal(value: float, digits: int = 3) -> str:
    """A ratio with halves rounded up. 0, 1 and -1 appear only when exact.

    >>> decimal(0.0625), decimal(0.99999), decimal(1e-9), decimal(1)
    ('0.063', '>0.999', '<0.001', '1.000')
    """
    return _rounded(value, digits, scale=1)


def percent(share: float, digits: int = 1) -> str:
    """A share in percent. 0% and 100% appear only when exact.

    >>> percent(0.625, 0), percent(0.99999), percent(float("nan"))
    ('63%', '>99.9%', '—')
    """
    return _rounded(share, digits, scale=100) + ("%" if math.isfinite(share) else "")


def stated_percent(share: float) -> str:
    """A share that the user gave, in percent and with all its digits.

    >>> stated_percent(0.00125)
    '0.125%'
    """
    return f"{100 * share:.10g}%"


def amount(value: float) -> str:
    """A count or a cost: in full if whole, else with two decimals or three digits.

    >>> amount(12345678), amount(1234.5), amount(0.000123456)
    ('12,345,678', '1,234.50', '0.000123')
    """
    if not math.isfinite(value):
        return decimal(value)
    if isinstance(value, int) or (value == int(value) and abs(value) < 1e15):
        return f"{int(value):,}"
    if not 1 <= abs(value) < 1e15:
        return f"{Context(prec=3, rounding=ROUND_HALF_UP).create_decimal(repr(float(value))):g}"
    return f"{_WIDE.quantize(Decimal(repr(float(value))), Decimal('0.01')):,f}"


def rounded_up(cases: float) -> int:
    """A rough number of cases, raised to two digits.

    >>> rounded_up(2301), rounded_up(58.2)
    (2400, 59)
    """
    step: int = 10 ** max(math.floor(math.log10(cases)) - 1, 0)
    return math.ceil(cases / step) * step


def exact(number: float) -> str:
    """A threshold with every digit that it needs to be typed back in.

    >>> exact(0.33), exact(5.0)
    ('0.33', '5')
    """
    return repr(number if isinstance(number, int) else float(number)).removesuffix(".0")


def told_apart(
    numbers: Sequence[float], *, beside: Iterable[float] = (), roundings: Sequence[str] = ()
) -> list[str]:
    """Thresholds or scores with three digits, or as many more as it takes to tell them apart.

    None moves by more than a quarter of the way to another, to one of `beside`, or to 0 or 1.
    `roundings` may give each a direction, as one of the `decimal` module's.

    >>> told_apart([0.123456, 0.5000012, 0.5000349])
    ['0.123', '0.5', '0.50003']
    """
    fixed = {0, 1, *beside}
    marks = [mark for mark in {*numbers, *fixed} if math.isfinite(mark)]

    def rounded_off(number: float, rounding: str) -> str:
        if number in fixed or not (math.isfinite(number) and abs(number) < 2**53):
            return exact(number)
        room = min(abs(number - mark) for mark in marks if mark != number) / 4
        typed = Decimal(repr(float(number)))
        for digits in range(max(3, typed.adjusted() + 1), 18):
            rounded = float(Context(prec=digits, rounding=rounding).create_decimal(typed))
            if abs(rounded - number) <= room:
                return exact(rounded)
        return exact(number)

    return list(map(rounded_off, numbers, roundings or [ROUND_HALF_UP] * len(numbers)))


def visible(label: object) -> str:
    r"""Users' text with control characters spelled out, so that it cannot move or recolour others.

    >>> print(visible("a\nb\x1b[31m"))
    a\nb\x1b[31m
    """
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(label))


def shortened(value: object, most: int) -> str:
    r"""A user's value on one line, and cut to so many characters. A blank is the empty text.

    >>> shortened("where is\nmy parcel", 12), shortened(None, 12)
    ('where is my…', '')
    """
    text = "" if value is None else " ".join(str(value).split())
    return text if len(text) <= most else f"{text[: most - 1].rstrip()}…"


def _rounded(value: float, digits: int, scale: int) -> str:
    if not math.isfinite(value):
        return UNDEFINED if math.isnan(value) else "∞" if value > 0 else "-∞"
    step = Decimal(1).scaleb(-digits)
    # The shortest decimal of a float is the fraction that it stands for, whenever that is a half.
    true = Decimal(repr(float(value))) * scale
    shown = _WIDE.quantize(true, step)
    if shown != true and abs(shown) in (0, scale):
        return f"<{shown + step:f}" if true > shown else f">{shown - step:f}"
    return f"{shown + 0:,f}"
