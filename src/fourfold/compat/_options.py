"""Check the type and range of arguments. A name means the same in every function that has it."""

import sys
from collections.abc import Callable
from functools import wraps
from inspect import signature
from numbers import Integral, Real
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

from fourfold._support.wording import joined, quoted
from fourfold.compat._alerts import InvalidParameterError

_P = ParamSpec("_P")
_R = TypeVar("_R")


class Constraint(NamedTuple):
    """The values that an argument may take, as a predicate and in words for a message."""

    description: str
    allows: Callable[[Any], Any]

    def __or__(self, other: "Constraint") -> "Constraint":
        """The constraint that allows whatever either of the two allows."""
        description = f"{self.description} or {other.description}"
        return Constraint(description, lambda value: self.allows(value) or other.allows(value))


def is_sparse(value: object) -> bool:
    """Whether a value is a SciPy sparse matrix, which it cannot be unless SciPy is loaded."""
    module = sys.modules.get("scipy.sparse")
    return module is not None and bool(module.issparse(value))


def one_of(*choices: str | None) -> Constraint:
    """The constraint that an argument is one of `choices`."""
    description = joined(map(repr, choices), "or")
    return Constraint(description, lambda value: isinstance(value, str | None) and value in choices)


def _is_dense(value: object) -> bool:
    """Whether a value is array-like, and neither a scalar nor a sparse matrix."""
    if isinstance(value, np.ndarray | list):
        return True
    has_rows = any(hasattr(value, name) for name in ("__len__", "shape", "__array__"))
    return has_rows and not np.isscalar(value) and not is_sparse(value)


def _number(description: str, test: Callable[[Any], Any], kind: type = Real) -> Constraint:
    """The constraint that an argument is a number of this `kind` that passes `test`."""
    return Constraint(description, lambda value: isinstance(value, kind) and test(value))


NONE = one_of(None)
DENSE = Constraint("a list or a dense array", _is_dense)
ZERO_OR_ONE = one_of("warn") | _number("0 or 1", lambda value: value in (0, 1))
FLAG = Constraint("True or False", lambda value: isinstance(value, bool | np.bool_))
LABEL = Constraint("a label", lambda value: isinstance(value, str | Real | np.bool_))
_ANY_ARRAY = DENSE | Constraint("a sparse matrix", is_sparse)
_NAN = _number("NaN", lambda value: value != value)

_CONSTRAINTS = {
    **dict.fromkeys(("y_true", "y_pred"), _ANY_ARRAY),
    **dict.fromkeys(("y1", "y2", "y_score", "y_proba"), DENSE),
    **dict.fromkeys(("labels", "sample_weight", "target_names"), NONE | DENSE),
    **dict.fromkeys(("adjusted", "drop_intermediate", "normalize"), FLAG),
    **dict.fromkeys(("output_dict", "samplewise"), FLAG),
    "average": one_of("binary", "micro", "macro", "weighted", "samples", None),
    "beta": _number("a number from 0 up", lambda value: value >= 0),
    "digits": _number("a whole number from 0 up", lambda value: value >= 0, Integral),
    "k": _number("a whole number from 1 up", lambda value: value >= 1, Integral),
    "max_fpr": NONE | _number("a number above 0 and at most 1", lambda value: 0 < value <= 1),
    "multi_class": one_of("raise", "ovr", "ovo"),
    "pos_label": NONE | LABEL,
    "replace_undefined_by": _number("a number from -1 to 1", lambda value: -1 <= value <= 1) | _NAN,
    "scale_by_half": one_of("auto") | FLAG,
    "warn_for": Constraint(
        "a list, tuple or set", lambda value: isinstance(value, list | tuple | set)
    ),
    "weights": one_of("linear", "quadratic", None),
    "zero_division": ZERO_OR_ONE | _NAN,
}


def validate_arguments(**overrides: Constraint) -> Callable[[Callable[_P, _R]], Callable[_P, _R]]:
    """A decorator that checks each argument of a call against the constraint for its name.

    The constraints are those of `_CONSTRAINTS`, except where `overrides` gives another.
    """

    def decorate(function: Callable[_P, _R]) -> Callable[_P, _R]:
        """Wrap a metric so that its arguments are checked before it runs."""
        known = _CONSTRAINTS | overrides
        constraints = {name: known[name] for name in signature(function).parameters}

        @wraps(function)
        def check_and_call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
            """Raise `InvalidParameterError` for the first bad argument, or else call the metric."""
            positional = zip(constraints, args[:2], strict=False)  # the others are keyword-only
            for name, value in (*positional, *kwargs.items()):
                if name in constraints and not constraints[name].allows(value):
                    raise InvalidParameterError(
                        f"{name}= of {function.__name__} cannot be {quoted(value)}. "
                        f"Use {constraints[name].description}."
                    )
            return function(*args, **kwargs)

        return check_and_call

    return decorate
