"""Read targets, scores and weights. Rows pair by position, whatever their pandas index."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np

from fourfold._columns.arrays import library_of, unwrap
from fourfold._columns.labels import Labels, plain_value, read_labels
from fourfold._kernels import Array
from fourfold._support.wording import listing
from fourfold.compat._alerts import InvalidParameterError
from fourfold.compat._options import is_sparse
from fourfold.errors import InputError


@dataclass(frozen=True)
class Target:
    """A column of true or predicted classes, one a row."""

    column: Labels
    dtype: np.dtype[Any]
    """The type that the classes came in, which decides whether one is called 1, 1.0 or True."""

    @property
    def shape(self) -> tuple[int]:
        """The number of rows, as an array would give it."""
        return (len(self.column.data),)

    @cached_property
    def classes(self) -> list[Any]:
        """The classes that occur, sorted."""
        return sorted(self.column.distinct())

    def equals(self, label: Any) -> Array:
        """Which rows hold a class."""
        if label not in self.classes:
            return np.zeros(self.shape, bool)
        return self.column.equals(self.classes[self.classes.index(label)])

    def positions(self, classes: list[Any]) -> Array:
        """Each row's place in a list that has all the classes that occur."""
        if unlisted := sorted(set(self.classes) - set(classes)):
            raise InputError(f"y_true has {listing(unlisted)}, which labels= lacks. Add them.")
        coded = self.column.coded()
        return positions_in(classes, coded.values or ()).take(coded.data)


def positions_in(classes: Sequence[Any], labels: Sequence[Any]) -> Array:
    """Each label's position among the classes, or -1 if it is none of them."""
    position = {label: i for i, label in enumerate(classes)}
    return np.fromiter(map(position.get, labels, repeat(-1)), np.intp, len(labels))


def read_target(given: Any, name: str) -> Any:
    """A `Target`, or an indicator matrix, dense or sparse, with one column a label."""
    if is_sparse(given):
        return _sparse_indicators(given, name)
    if (target := _coded_target(given, name)) is not None:
        return target
    array = _as_array(given, name)
    if array.ndim == 2 and array.shape[1] > 1:
        _check_indicators(array, name)
        return array
    first = array.flat[0]
    if isinstance(first, bytes):
        raise InvalidParameterError(f"{name} holds bytes. Decode them to text.")
    if array.dtype.kind not in "biuf" and not isinstance(first, str):
        raise InputError(f"{name} holds neither text nor plain numbers. Convert it with .astype().")
    column = read_labels(array, name)
    if column.values is not None and array.dtype.kind != "b":
        if array.dtype.kind != "f":
            _check_text(column)
        elif unfit := [value for value in column.values if not isinstance(value, int)]:
            found = "missing values" if None in unfit else f"values such as {unfit[0]}"
            raise InputError(
                f"{name} has {found}, which are not classes. Give a class in each row."
            )
    return Target(column, array.dtype)


def read_scores(given: Any, name: str, rows: int) -> Array:
    """Finite numbers in one or two dimensions. A single column counts as one dimension."""
    scores = _as_array(given, name)
    if scores.dtype == object:
        scores = scores.astype(np.float64)
    if scores.dtype.kind not in "biuf":
        raise InputError(f"{name} does not hold real numbers. Convert it with .astype(float).")
    if scores.dtype.kind == "f" and not np.isfinite(scores).all():
        raise InputError(f"{name} has missing or infinite values. Give a finite one in each row.")
    check_length(len(scores), name, rows)
    return scores[:, 0] if scores.shape[1:] == (1,) else scores


def read_weights(
    given: Any, rows: int, *, all_zero: bool = False, may_overflow: bool = False
) -> Array | None:
    """Weights as int64 or float64. They may be negative, but all zero only if that is allowed.

    Integers whose sum could pass int64 become floats, unless they `may_overflow`.
    """
    if given is None:
        return None
    weights = read_scores(given, "sample_weight", rows)
    if weights.ndim > 1:
        raise InputError("sample_weight has two dimensions. Give one weight a row.")
    if not all_zero and not weights.any():
        raise InputError("sample_weight is 0 in every row. Give some row a weight.")
    is_float = weights.dtype.kind == "f"
    if not (is_float or may_overflow):
        is_float = max(int(weights.max()), -int(weights.min())) * rows >= 2**63
    return weights.astype(np.float64 if is_float else np.int64, copy=False)


def read_listed(labels: Any) -> list[Any]:
    """The `labels=` option as Python values."""
    array = np.asarray(labels)
    if array.ndim != 1:
        raise InputError("labels= must be a flat list of classes.")
    listed: list[Any] = array.tolist()
    # A float stays one, since it names a text class by how it is written.
    return listed if array.dtype.kind == "f" else [plain_value(label) for label in listed]


def check_length(length: int, name: str, rows: int) -> None:
    """Refuse a column that is not as long as the truth."""
    if length != rows:
        raise InputError(
            f"The truth has {rows:,} rows but {name} has {length:,}. Give one for each case."
        )


def _as_array(given: Any, name: str) -> Array:
    if type(given) is not np.ndarray:
        library = library_of(given)
        if library == "torch":
            given = unwrap(given, name).items
        elif library == "pandas" and _is_nullable(given):
            given = given.to_numpy(np.float64, na_value=np.nan)
    array = np.asarray(given)
    if array.ndim not in (1, 2):
        raise InputError(f"{name} has {array.ndim} dimensions. Give a list or a matrix of rows.")
    if not array.size:
        raise InputError(f"{name} is empty. Give at least one case.")
    return array


def _is_nullable(given: Any) -> bool:
    """Whether pandas holds these numbers in types of its own, which count as floats."""
    dtypes = list(given.dtypes) if given.ndim == 2 else [given.dtype]
    numeric = all(
        dtype.categories.dtype == bool if dtype.name == "category" else dtype.kind in "biuf"
        for dtype in dtypes
    )
    return numeric and not all(isinstance(dtype, np.dtype) for dtype in dtypes)


def _coded_target(given: Any, name: str) -> Target | None:
    """Text in a list or a Series, coded without first being copied into an array."""
    if isinstance(given, list | tuple):
        is_text = bool(given) and isinstance(given[0], str)
    elif type(given) is np.ndarray or len(getattr(given, "shape", ())) != 1:
        return None
    else:
        kind = str(getattr(given, "dtype", "")).lower()
        is_text = len(given) > 0 and kind.startswith(("str", "categor", "enum"))
    if not is_text:
        return None
    column = read_labels(given, name)
    if column.missing is None and set(map(type, column.values or ())) == {str}:
        return Target(column, np.dtype(object))
    return None


def _check_text(column: Labels) -> None:
    if column.missing is not None or set(map(type, column.values or ())) != {str}:
        raise InvalidParameterError(
            f"{column.name} mixes text with missing or other values. Give text in every row."
        )


def _check_indicators(values: Array, name: str) -> None:
    """Refuse a matrix unless it has at most two values, both whole, as scikit-learn does."""
    if values.dtype.kind == "b" or not values.size:
        return
    if values.dtype.kind in "iuf":
        low, high = values.min(), values.max()
        are_whole = float(low).is_integer() and float(high).is_integer()
        if are_whole and ((values == low) | (values == high)).all():
            return
    raise InputError(
        f"{name} has several columns but is not a matrix of 0 and 1. "
        "Give one class a row, or one indicator column a label."
    )


def _sparse_indicators(given: Any, name: str) -> Any:
    from scipy.sparse import csr_array

    if given.ndim != 2 or given.shape[1] < 2:
        raise InvalidParameterError(f"{name} is sparse but has one column. Make it dense.")
    if not given.shape[0]:
        raise InputError(f"{name} is empty. Give at least one case.")
    matrix = csr_array(given, copy=True)  # SciPy tidies a matrix in place as it computes
    _check_indicators(np.append(matrix.data, matrix.dtype.type(0)), name)
    return matrix
