"""Read one value as a person types it, in a cell of a file or in an option."""

import re
import unicodedata
from decimal import Decimal
from typing import Any

from fourfold._columns.labels import plain_value

NA_WORDS = ("na", "n/a", "#n/a", "nan", "null", "none", "<na>")
BOOLEAN_WORDS = {"yes": 1, "true": 1, "no": 0, "false": 0}
START_OF_A_FORMULA = r"[ \n]*[-=+@\t\r＝＋－＠]"
"""A pattern for the start of text that a spreadsheet program would run."""
ESCAPED_FORMULA = f"^'({START_OF_A_FORMULA})"
"""A pattern for such a start behind the apostrophe that keeps it text. Its group is the start."""
ENTITY_TAG = re.compile(r"O|-X-|[BIESLU]-\S+")

_NUMBER = re.compile(r"[+-]?(\d{1,40}([.,]\d{0,40})?|\.\d{1,40})([eE][+-]?\d{1,3})?", re.ASCII)
_USUAL_NUMBER = re.compile(r"-?\d{1,15}(?P<fraction>\.\d{0,30}[1-9])?", re.ASCII)
_GROUPED_THOUSANDS = re.compile(r"[1-9]\d{0,2}([,\s'’]\d{3})+")
_PADDING = re.compile(r"^[\s\ufeff\u200b]+|(?<![\s\ufeff\u200b])[\s\ufeff\u200b]+$")
_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(?:\.0+)?")


def tidy_text(value: Any) -> str:
    """A value as text, without surrounding spaces and with its accents composed (Unicode NFC)."""
    if type(value) is str and value.isascii():
        return value.strip()
    return "" if value is None else unicodedata.normalize("NFC", _PADDING.sub("", str(value)))


def typed_value(value: Any) -> Any:
    """The int, float, text or None (for missing) that one cell most likely means.

    Words such as yes and false become 1 and 0, and a percent sign is dropped. The cell is read
    without the rest of its column, so this is good enough to tell columns apart, not to count by.
    """
    if isinstance(value, float):
        if value.is_integer() and abs(value) < 2**53:
            return int(value)
        is_nan = value != value
        return None if is_nan else value
    if isinstance(value, int | None):
        return value
    text = tidy_text(value)
    if usual := _USUAL_NUMBER.fullmatch(text):  # most cells, which need no exact arithmetic
        return float(text) if usual["fraction"] else int(text)
    if not text or text.casefold() in NA_WORDS:
        return None
    number = number_in(text.removesuffix("%").strip())
    if number is None:
        return BOOLEAN_WORDS.get(text.casefold(), text)
    return int(number) if number == int(number) and "%" not in text else float(number)


def whole_number_in(cell: object) -> Any:
    """The `typed_value` of a cell of counts, where 1,400 is 1400. It may not be a whole number."""
    text = tidy_text(cell)
    if _GROUPED_THOUSANDS.fullmatch(text):
        return typed_value(re.sub(r"\D", "", text))
    return typed_value(cell)


def boolean_in(text: str) -> int | None:
    """1 for the text yes or true, 0 for no or false, and None for any other text."""
    return BOOLEAN_WORDS.get(text.casefold())


def number_in(text: str) -> Decimal | None:
    """The number that a text spells, or None if it is not one or can be read two ways."""
    if not _NUMBER.fullmatch(text) or re.search(r",\d{3}$", text):  # 1,000 may be a thousand
        return None
    number = Decimal(text.replace(",", "."))
    return number if number.adjusted() < 40 else None


def matching_key(value: object) -> object:
    """A key for matching a value that a user typed with the values of a column.

    It is equal for 1, 1.0, "1" and true, but not for codes such as "01" or "1.10". A day equals
    its own midnight, whether either is a date or text.
    """
    text = tidy_text(plain_value(value))
    if timestamp := _TIMESTAMP.fullmatch(text):
        day, time = timestamp.groups()
        return day if time == "00:00:00" else f"{day} {time}"
    number = number_in(text)
    if number is not None and text.rstrip("0") == f"{int(number)}.":
        return str(int(number))
    boolean = boolean_in(text)
    return text if boolean is None else str(boolean)
