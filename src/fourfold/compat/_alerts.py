"""Warnings and errors of the types that code written for scikit-learn expects."""

import inspect
import sys
import warnings


class InvalidParameterError(ValueError, TypeError):
    """An argument has the wrong type or value. Catching either base catches it."""


class UndefinedMetricWarning(UserWarning):
    """Stands in for scikit-learn's class of this name while scikit-learn is not loaded."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn, pointing at the nearest line outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_undefined(message: str) -> None:
    """Warn of an undefined value. Whoever filters by scikit-learn's class has loaded it."""
    loaded = sys.modules.get("sklearn.exceptions")
    warn(message, getattr(loaded, "UndefinedMetricWarning", UndefinedMetricWarning))
