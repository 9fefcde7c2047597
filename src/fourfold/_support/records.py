"""A light dataclass decorator, for internal objects that are never compared or printed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

Instance = TypeVar("Instance")


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def record(*, kw_only: bool = False) -> Callable[[type[Instance]], type[Instance]]:
    """Decorate a class as a dataclass with only `__init__`. Only the type checker freezes it.

    Python compiles each generated method on every import. For a hundred classes, the five that are
    left out here would take a tenth of a short command's time.
    """
    return dataclass(eq=False, repr=False, kw_only=kw_only)
