"""Dataclasses for arrays and for work in progress, which are never compared or printed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

Instance = TypeVar("Instance")


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def record(*, kw_only: bool = False) -> Callable[[type[Instance]], type[Instance]]:
    """A dataclass with only `__init__`. It is the type checker that keeps it frozen.

    Python compiles each generated method on every import. For a hundred classes, the five that
    are left out here would take a tenth of a short command's time.
    """
    return dataclass(eq=False, repr=False, kw_only=kw_only)
