"""From what was typed to the values that the Python functions take."""

import csv
from collections import Counter
from itertools import takewhile
from typing import Any

from typer.core import TyperCommand

from fourfold._wording import quoted
from fourfold.errors import InputError


class Command(TyperCommand):
    """A command that refuses a second value for a flag, which would silently replace the first."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Check the flags, then parse them as usual."""
        given = Counter(word.partition("=")[0] for word in takewhile("--".__ne__, args))
        for flag in self.params:
            takes_one = not (flag.multiple or getattr(flag, "is_flag", True))
            if takes_one and (times := sum(given[name] for name in flag.opts)) > 1:
                hint = " For two models, use fourfold compare." * ("--pred" in flag.opts)
                raise InputError(f"{flag.opts[-1]} is given {times} times. Give it once.{hint}")
        return super().parse_args(ctx, args)


def number_or_column(text: str | None) -> float | str | None:
    """A cost: a number if it reads as one, else a column's name."""
    try:
        return None if text is None else float(text)
    except ValueError:
        return text


def share(text: str | None, flag: str) -> float | None:
    """0.02, or 2%."""
    try:
        return None if text is None else float(text.strip().replace("%", "e-2"))
    except ValueError:
        raise InputError(f"{flag} cannot be {quoted(text)}. Give 0.02 or 2%, say.") from None


def split_crossings(texts: list[str] | None) -> list[tuple[str, ...]] | None:
    """Each `A,B` as the columns to cross."""
    return [tuple(names.split(",")) for names in texts] if texts else None


def split_labels(text: str | None) -> list[str] | str | None:
    """`A,B,C` as a list. A label with a comma in it is quoted, as in a CSV file."""
    if text is None or text == "truth":
        return text
    return next(csv.reader([text.replace("\n", " ")], skipinitialspace=True), [])
