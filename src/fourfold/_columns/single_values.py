"""Read options that hold one value: a switch, a text or a name. `read_number` reads numbers."""

import math
from numbers import Real
from typing import Any

from fourfold._support.wording import option, quoted
from fourfold.errors import InputError


def read_switch(value: Any, name: str) -> bool:
    """Read the option `name` as on or off: a boolean, or 1 or 0. None means off.

    Anything else is refused, since Python takes nearly any object for true, even the text "False".
    """
    if getattr(value, "shape", ()) != ():
        raise InputError(
            f"{option(name)} is True or False. Columns go in {option('data')}, as a dataframe."
        )
    setting = value.item() if hasattr(value, "shape") else value
    if setting is None:
        return False
    if isinstance(setting, int) and setting in (0, 1):
        return bool(setting)
    raise InputError(f"{option(name)} must be True or False, not {quoted(value)}.")


def read_text(value: object, name: str) -> str:
    """Read the option `name` as text, such as a delimiter, refusing any other type."""
    if not isinstance(value, str):
        raise InputError(f"{option(name)} must be text, not {quoted(value)}.")
    return str(value)


def read_text_or_number(value: object, name: str) -> str:
    """Read the option `name` as text, where a number stands for its digits, as in sheet 2024."""
    return str(value) if _is_number(value) else read_text(value, name)


def check_zero_division(value: Any) -> None:
    """Refuse a `zero_division=` that is not 0, 1 or NaN."""
    if value is None:
        return
    if not (_is_number(value) and (value in (0, 1) or math.isnan(value))):
        raise InputError(f"zero_division= must be 0, 1 or NaN, not {quoted(value)}.")


def _is_number(value: object) -> bool:
    """Whether a value is a real number, and not a boolean."""
    return isinstance(value, Real) and not isinstance(value, bool)
