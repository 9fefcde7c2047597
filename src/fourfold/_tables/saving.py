"""The file format of a saved table: a signature line, a JSON header line, arrays and a checksum."""

import re
from pathlib import Path
from typing import TypeAlias, TypedDict

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._columns.labels import Label
from fourfold._columns.rows import MissingCounts
from fourfold._columns.weights import Weights, check_total
from fourfold._kernels import Array
from fourfold._support.writing import FileKind
from fourfold._tables.confusion import ConfusionTable
from fourfold._tables.scores import ScoreTable, SortedScores
from fourfold.errors import InputError

VERSION = 1
SIGNATURE = b"fourfold table\n"
_CHECKSUM_BYTES = 32
# Only these dtypes are read. NumPy's own parser accepts many more, and evaluates the text of some.
_DTYPES = {np.dtype(order + code).str for code in "bBhHiIqQefd" for order in "<>"}

_Groups: TypeAlias = dict[str, tuple[dict[str, Array], Weights]]
"""The arrays of a file by group: "cells" for a matrix, "positives" and "negatives" for a sweep.

A group has named key arrays of equal length, such as "scores", and the weights of their rows.
"""


class _Header(TypedDict):
    """The JSON header of a saved table. `arrays` has each array's name, dtype and length."""

    version: int
    kind: str
    labels: list[Label]
    declared: bool
    positive: Label | None
    missing: dict[str, int]
    flags: dict[str, bool]
    arrays: list[tuple[str, str, int]]


class _NotATableError(InputError):
    """The file is not a saved table or has a newer format, as opposed to being damaged."""


def file_kind(table: ConfusionTable | ScoreTable) -> FileKind:
    """The kind of existing file that saving this table may overwrite: a saved matrix, or a sweep.

    The two differ because a matrix that replaced a saved sweep would lose its scores.
    """
    kind = "matrix" if isinstance(table, ConfusionTable) else "sweep"
    opening = re.compile(SIGNATURE + rb'\{"version": \d+, "kind": "%b"' % kind.encode())
    return FileKind(f"a saved {kind}", opening.match)


def to_bytes(table: ConfusionTable | ScoreTable) -> bytes:
    """The complete content of the file in which a table is saved."""
    import hashlib
    import json

    groups: _Groups = {}
    if isinstance(table, ConfusionTable):
        kind = "matrix"
        flags = {}
        cells = {"true": table.true.astype(np.int64), "pred": table.pred.astype(np.int64)}
        groups["cells"] = (cells, table.weights)
    else:
        kind = "sweep"
        flags = {"lower_is_positive": table.lower_is_positive, "binned": table.is_binned}
        for name, sorted_scores in (("positives", table.positives), ("negatives", table.negatives)):
            stored = sorted_scores.compacted_if_smaller()
            groups[name] = ({"scores": stored.scores}, stored.weights)
    arrays = {
        f"{group}.{name}": np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
        for group, (keys, weights) in groups.items()
        for name, array in (keys | weights.columns()).items()
    }
    header = _Header(
        version=VERSION,
        kind=kind,
        labels=list(table.classes.known),
        declared=table.classes.declared,
        positive=table.classes.named_positive,
        missing=vars(table.missing),
        flags=flags,
        arrays=[(name, array.dtype.str, len(array)) for name, array in arrays.items()],
    )
    parts = [SIGNATURE, json.dumps(header).encode(), b"\n"]
    body = b"".join([*parts, *(array.data for array in arrays.values())])
    return body + hashlib.sha256(body).digest()


def read_table(path: Path) -> ConfusionTable | ScoreTable:
    """Read and validate the table in a saved file. No code in the file is ever run."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its name.") from None
    try:
        header, groups = _parse_file(content, path)
        missing = MissingCounts(**header["missing"])
        flags = header["flags"]
        _require(all(type(rows) is int and 0 <= rows < 2**63 for rows in vars(missing).values()))
        _require(all(type(flag) is bool for flag in (header["declared"], *flags.values())))
        _check_totals([weights for _, weights in groups.values()])
        _require(header["kind"] in ("matrix", "sweep"))
        if header["kind"] == "matrix":
            return _read_confusion_table(groups, _read_classes(header), missing)
        return _read_score_table(groups, _read_classes(header), missing, flags)
    except _NotATableError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        raise InputError(f"{path} is damaged or cut off. Copy or save it again.") from None


def _parse_file(content: bytes, path: Path) -> tuple[_Header, _Groups]:
    """The header and arrays in a file's content, once its version and checksum are verified."""
    import hashlib
    import json

    if not content.startswith(SIGNATURE):
        raise _NotATableError(
            f"{path} is not a saved table. Those are written by a table's save()."
        )
    start = content.index(b"\n", len(SIGNATURE)) + 1
    header: _Header = json.loads(content[len(SIGNATURE) : start])
    if header["version"] > VERSION:
        raise _NotATableError(
            f"{path} has format version {header['version']}, and this fourfold reads up to "
            f"{VERSION}. Upgrade fourfold."
        )
    body = memoryview(content)[:-_CHECKSUM_BYTES]
    _require(header["version"] == 1)
    _require(hashlib.sha256(body).digest() == content[len(body) :])
    columns: dict[str, dict[str, Array]] = {}
    for name, dtype, length in header["arrays"]:
        _require(dtype in _DTYPES and type(length) is int and length >= 0)
        array = np.frombuffer(body, dtype, length, start)
        start += array.nbytes
        group, column = name.split(".")
        group_columns = columns.setdefault(group, {})
        _require(column not in group_columns)
        group_columns[column] = array.astype(array.dtype.newbyteorder("="))
    _require(start == len(body))
    return header, {group: _split_off_weights(arrays) for group, arrays in columns.items()}


def _read_confusion_table(
    groups: _Groups, classes: Classes, missing: MissingCounts
) -> ConfusionTable:
    """The confusion table in a file's arrays, which are refused if they are inconsistent."""
    _require_keys(groups, {"cells": {"true", "pred"}})
    keys, weights = groups["cells"]
    true = keys["true"]
    pred = keys["pred"]
    _require(true.dtype == pred.dtype == np.int64)
    _require(((true >= 0) & (true < len(classes.labels))).all())
    _require(((pred >= 0) & (pred <= len(classes.labels))).all())
    return ConfusionTable.aggregate(classes, true, pred, weights, missing)


def _read_score_table(
    groups: _Groups, classes: Classes, missing: MissingCounts, flags: dict[str, bool]
) -> ScoreTable:
    """The score table in a file's arrays, which are refused if they are inconsistent."""
    _require_keys(groups, {"positives": {"scores"}, "negatives": {"scores"}})
    positive_keys, positive_weights = groups["positives"]
    negative_keys, negative_weights = groups["negatives"]
    positives = SortedScores(positive_keys["scores"], positive_weights)
    negatives = SortedScores(negative_keys["scores"], negative_weights)
    for scores in (positives.scores, negatives.scores):
        _require((scores[1:] >= scores[:-1]).all() and not np.isnan(scores).any())
    _require(positives.scores.dtype == negatives.scores.dtype)
    _require(positives.weights.weighted == negatives.weights.weighted)
    if positives or negatives:
        _require(classes.positive in classes.labels and len(classes.labels) <= 2)
    else:  # every case was ignored
        _require(not classes.known)
    return ScoreTable(
        classes,
        positives,
        negatives,
        lower_is_positive=flags["lower_is_positive"],
        is_binned=flags["binned"],
        missing=missing,
    )


def _require_keys(groups: _Groups, expected: dict[str, set[str]]) -> None:
    """Refuse a file unless it has exactly the expected groups, each with the expected key arrays.

    An extra array could be weights under a wrong name, and ignoring it would give wrong counts.
    """
    _require({group: set(keys) for group, (keys, _) in groups.items()} == expected)


def _require(condition: object) -> None:
    """Raise ValueError, which is reported as a damaged file, unless a condition holds."""
    if not condition:
        raise ValueError("inconsistent content")


def _read_classes(header: _Header) -> Classes:
    """The classes in a file's header, which must be distinct, of one type and in order."""
    labels = header["labels"]
    positive = header["positive"]
    _require(isinstance(labels, list) and len(labels) == len(set(labels)))
    _require(set(map(type, labels)) in ({int}, {bool}, {str}, set()))
    _require(isinstance(positive, int | str | None))
    classes = Classes.from_labels(labels, declared=header["declared"], positive=positive)
    _require(list(classes.known) == labels)  # the cells are indexes into this order
    return classes


def _split_off_weights(arrays: dict[str, Array]) -> tuple[dict[str, Array], Weights]:
    """Separate one group's arrays into its key arrays and its validated weights."""
    (size,) = {len(array) for array in arrays.values()}  # unequal lengths raise ValueError
    keys = {name: array for name, array in arrays.items() if name not in Weights.COLUMNS}
    weights = Weights(size, **{name: arrays[name] for name in Weights.COLUMNS if name in arrays})
    _require(weights.cases is None or weights.cases.dtype == np.int64)
    _require((weights.weight is None) == (weights.norm is None))
    for column in weights.columns().values():
        _require(column.dtype in (np.int64, np.float64))
        _require(((column > 0) & (column < np.inf)).all())
    if weights.weight is not None and weights.norm is not None:
        # A norm is the root sum of squared weights or, for a fractional count, that count's root.
        # Either kind lies within these bounds.
        root = np.sqrt(weights.weight)
        _require((weights.norm >= np.minimum(weights.weight / 2**32, root / 2)).all())
        _require((weights.norm / 2 <= weights.weight + root).all())
    return keys, weights


def _check_totals(groups: list[Weights]) -> None:
    """Refuse a file whose total number of cases, or total weight, is too large for a table."""
    with np.errstate(over="ignore"):
        cases = sum(float(weights.counts.sum(dtype=np.float64)) for weights in groups)
        amount = sum(float(weights.amounts.sum(dtype=np.float64)) for weights in groups)
    check_total(cases, whole=True)
    check_total(amount, whole=all(weights.amounts.dtype.kind == "i" for weights in groups))
