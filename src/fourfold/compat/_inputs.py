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
class ClassColumn:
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
        """A mask of the rows whose class is `label`."""
        if label not in self.classes:
            return np.zeros(self.shape, bool)
        return self.column.equals(self.classes[self.classes.index(label)])

    def positions(self, classes: list[Any]) -> Array:
        """The position of each row's class in `classes`, which must list all that occur."""
        unlisted = sorted(set(self.classes) - set(classes))
        if unlisted:
            raise InputError(f"y_true has {listing(unlisted)}, which labels= lacks. Add them.")
        coded = self.column.with_listed_values()
        return positions_in(classes, coded.values or ()).take(coded.data)


def positions_in(classes: Sequence[Any], labels: Sequence[Any]) -> Array:
    """Each label's position among the classes, or -1 if it is none of them."""
    position = {label: i for i, label in enumerate(classes)}
    return np.fromiter(map(position.get, labels, repeat(-1)), np.intp, len(labels))


def read_target(argument: Any, name: str) -> Any:
    """Read true or predicted labels, from the argument that messages call `name`.

    One class a row gives a `ClassColumn`. Multilabel input gives an indicator matrix, dense or
    sparse, with one column a label.
    """
    if is_sparse(argument):
        return _read_sparse_indicators(argument, name)
    text_column = _read_text_column(argument, name)
    if text_column is not None:
        return text_column
    array = _as_array(argument, name)
    if array.ndim == 2 and array.shape[1] > 1:
        _check_indicators(array, name)
        return array
    first = array.flat[0]
    if isinstance(first, bytes):
        raise InvalidParameterError(f"{name} holds bytes. Decode them to text.")
    if array.dtype.kind not in "biuf" and not isinstance(first, str):
        raise InputError(f"{name} holds neither text nor plain numbers. Convert it with .astype().")
    column = read_labels(array, name)
    if column.values is not None:
        if array.dtype.kind == "f":
            _check_whole_numbers(column.values, name)
        elif array.dtype.kind != "b":
            _check_text(column)
    return ClassColumn(column, array.dtype)


def read_scores(argument: Any, name: str, n_rows: int) -> Array:
    """Read finite numbers as a vector or a matrix of `n_rows`. One column becomes a vector."""
    scores = _as_array(argument, name)
    if scores.dtype == object:
        scores = scores.astype(np.float64)
    if scores.dtype.kind not in "biuf":
        raise InputError(f"{name} does not hold real numbers. Convert it with .astype(float).")
    if scores.dtype.kind == "f" and not np.isfinite(scores).all():
        raise InputError(f"{name} has missing or infinite values. Give a finite one in each row.")
    check_length(len(scores), name, n_rows)
    return scores[:, 0] if scores.shape[1:] == (1,) else scores


def read_weights(
    argument: Any, n_rows: int, *, allow_all_zero: bool = False, may_overflow: bool = False
) -> Array | None:
    """Read `sample_weight` as int64 or float64. Weights may be negative.

    Integers whose sum could pass int64 become floats, unless they `may_overflow`.
    """
    if argument is None:
        return None
    weights = read_scores(argument, "sample_weight", n_rows)
    if weights.ndim > 1:
        raise InputError("sample_weight has two dimensions. Give one weight a row.")
    if not allow_all_zero and not weights.any():
        raise InputError("sample_weight is 0 in every row. Give some row a weight.")
    if weights.dtype.kind == "f":
        return weights.astype(np.float64, copy=False)
    if not may_overflow:
        largest = max(int(weights.max()), -int(weights.min()))
        if largest * n_rows >= 2**63:
            return weights.astype(np.float64)
    return weights.astype(np.int64, copy=False)


def read_labels_option(labels: Any) -> list[Any]:
    """The `labels=` option as Python values."""
    array = np.asarray(labels)
    if array.ndim != 1:
        raise InputError("labels= must be a flat list of classes.")
    listed: list[Any] = array.tolist()
    if array.dtype.kind == "f":
        return listed  # 1.0 must not become 1, since it matches a text class by how it is written
    return [plain_value(label) for label in listed]


def check_length(length: int, name: str, n_rows: int) -> None:
    """Refuse a column that is not as long as the truth."""
    if length != n_rows:
        raise InputError(
            f"The truth has {n_rows:,} rows but {name} has {length:,}. Give one for each case."
        )


def _as_array(argument: Any, name: str) -> Array:
    """Convert a list, Series, frame or tensor to a non-empty array of one or two dimensions."""
    if type(argument) is not np.ndarray:
        library = library_of(argument)
        if library == "torch":
            argument = unwrap(argument, name).items
        elif library == "pandas" and _is_nullable(argument):
            argument = argument.to_numpy(np.float64, na_value=np.nan)
    array = np.asarray(argument)
    if array.ndim not in (1, 2):
        raise InputError(f"{name} has {array.ndim} dimensions. Give a list or a matrix of rows.")
    if not array.size:
        raise InputError(f"{name} is empty. Give at least one case.")
    return array


def _is_nullable(argument: Any) -> bool:
    """Whether a pandas Series or frame holds numbers in extension types, which count as floats."""
    dtypes = list(argument.dtypes) if argument.ndim == 2 else [argument.dtype]
    numeric = all(
        dtype.categories.dtype == bool if dtype.name == "category" else dtype.kind in "biuf"
        for dtype in dtypes
    )
    return numeric and not all(isinstance(dtype, np.dtype) for dtype in dtypes)


def _read_text_column(argument: Any, name: str) -> ClassColumn | None:
    """Read a list or Series of text without copying it into an array. Anything else gives None."""
    if isinstance(argument, list | tuple):
        is_text = bool(argument) and isinstance(argument[0], str)
    elif type(argument) is np.ndarray or len(getattr(argument, "shape", ())) != 1:
        return None
    else:
        dtype_name = str(getattr(argument, "dtype", "")).lower()
        is_text = len(argument) > 0 and dtype_name.startswith(("str", "categor", "enum"))
    if not is_text:
        return None
    column = read_labels(argument, name)
    return ClassColumn(column, np.dtype(object)) if _is_all_text(column) else None


def _is_all_text(column: Labels) -> bool:
    """Whether every row of a column holds a string."""
    return column.missing is None and set(map(type, column.values or ())) == {str}


def _check_whole_numbers(values: Sequence[Any], name: str) -> None:
    """Refuse a float column whose distinct `values` include a fraction or a missing value."""
    invalid = [value for value in values if not isinstance(value, int)]
    if invalid:
        problem = "missing values" if None in invalid else f"values such as {invalid[0]}"
        raise InputError(f"{name} has {problem}, which are not classes. Give a class in each row.")


def _check_text(column: Labels) -> None:
    """Refuse a column of text that also has missing values or values of another type."""
    if not _is_all_text(column):
        raise InvalidParameterError(
            f"{column.name} mixes text with missing or other values. Give text in every row."
        )


def _check_indicators(values: Array, name: str) -> None:
    """Refuse a matrix unless it has at most two values, both whole, as scikit-learn does."""
    if values.dtype.kind == "b" or not values.size:
        return
    if values.dtype.kind in "iuf":
        low = values.min()
        high = values.max()
        are_whole = float(low).is_integer() and float(high).is_integer()
        if are_whole and ((values == low) | (values == high)).all():
            return
    raise InputError(
        f"{name} has several columns but is not a matrix of 0 and 1. "
        "Give one class a row, or one indicator column a label."
    )


def _read_sparse_indicators(argument: Any, name: str) -> Any:
    """Check a sparse multilabel indicator matrix, and return a copy of it in CSR format."""
    from scipy.sparse import csr_array

    if argument.ndim != 2 or argument.shape[1] < 2:
        raise InvalidParameterError(f"{name} is sparse but has one column. Make it dense.")
    if not argument.shape[0]:
        raise InputError(f"{name} is empty. Give at least one case.")
    matrix = csr_array(argument, copy=True)  # SciPy tidies a matrix in place as it computes
    _check_indicators(np.append(matrix.data, matrix.dtype.type(0)), name)
    return matrix
