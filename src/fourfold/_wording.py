"""What errors and findings share: options as the reader types them, and values in sentences."""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import NamedTuple, TypeAlias

from fourfold.errors import InputError


class Finding(NamedTuple):
    """Something that a reader should know. Programs rely on its code, never on its message."""

    code: str
    message: str


Findings: TypeAlias = Iterator[Finding]

_ON_COMMAND_LINE = ContextVar("on_command_line", default=False)
_FLAGS = {
    "y_true": "truth",
    "y_pred": "pred",
    "y_score": "score",
    "pos_label": "positive",
    "sample_weight": "weight",
}


@contextmanager
def flag_spelling() -> Iterator[None]:
    """Make messages name options as flags, since that is what the reader typed."""
    token = _ON_COMMAND_LINE.set(True)
    try:
        yield
    finally:
        _ON_COMMAND_LINE.reset(token)


def option(name: str, value: object = None) -> str:
    """An option as the reader would type it: `missing='drop'` or `--missing drop`."""
    if not _ON_COMMAND_LINE.get():
        return f"{name}=" if value is None else f"{name}={value!r}"
    flag = "--" + _FLAGS.get(name, name).replace("_", "-")
    return flag if value is None or value is True else f"{flag} {shlex.quote(str(value))}"


def quoted(value: object) -> str:
    """A user's value, safe to print and short enough to read."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:50]}…{text[-5:]}"


def listing(values: Iterable[object], *, most: int = 6) -> str:
    """Users' values in a sentence: `'a', 'b' and 3 more`."""
    rest = iter(values)
    words = [quoted(value) for value in islice(rest, most)]
    if more := sum(1 for _ in rest):
        words.append(f"{more:,} more")
    return joined(words)


def joined(words: Iterable[str], last: str = "and") -> str:
    """Words in a sentence: `a, b and c`."""
    *first, final = list(words) or ["none"]
    return f"{', '.join(first)} {last} {final}" if first else final


def plural(number: int, noun: str) -> str:
    """A number with its noun: `1 row`, `2,000 classes`."""
    ending = "" if number == 1 else "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{ending}"


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a value that is neither None nor one of an option's choices."""
    choices = list(choices)
    if value is not None and not (isinstance(value, str) and value in choices):
        allowed = joined(map(repr, choices), "or")
        raise InputError(f"{option(name)} cannot be {quoted(value)}. Use {allowed}.")
