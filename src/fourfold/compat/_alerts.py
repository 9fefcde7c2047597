"""Warnings and errors of the types that code written for scikit-learn expects."""

import inspect
import sys
import warnings


class InvalidParameterError(ValueError, TypeError):
    """An argument has the wrong type or value. Catching either base catches it."""


class UndefinedMetricWarning(UserWarning):
    """Stands in for scikit-learn's class of this name while scikit-learn is not loaded."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Issue a warning that points at the nearest calling line outside this package."""
    frame = inspect.currentframe()
    level = 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)


def warn_undefined(message: str) -> None:
    """Warn that a metric is undefined, with scikit-learn's warning class if that is loaded.

    Code that filters by that class must have imported it, so there is no need to import it here.
    """
    sklearn_exceptions = sys.modules.get("sklearn.exceptions")
    warn(message, getattr(sklearn_exceptions, "UndefinedMetricWarning", UndefinedMetricWarning))
