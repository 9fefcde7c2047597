"""The callback through which a long read reports its progress."""

from collections.abc import Callable
from contextvars import ContextVar

watcher: ContextVar[Callable[[str, float], None]] = ContextVar("watcher", default=lambda *_: None)
"""Holds a function that takes the name of what is being read, and the fraction that is done."""
