"""Tell whoever is watching how far a long read has come."""

from collections.abc import Callable
from contextvars import ContextVar

watcher: ContextVar[Callable[[str, float], None]] = ContextVar("watcher", default=lambda *_: None)
"""Called with what is being read, and the share of it that is done."""
