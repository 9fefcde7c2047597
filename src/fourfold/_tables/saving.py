"""The file that a table is saved in: a line that names it, a line of JSON, arrays, a checksum."""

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
# NumPy's own parser takes much more, some of it by evaluating the text.
_DTYPES = {np.dtype(order + code).str for code in "bBhHiIqQefd" for order in "<>"}

_Groups: TypeAlias = dict[str, tuple[dict[str, Array], Weights]]
"""Named arrays of equal length, with the weights of their rows."""


class _Header(TypedDict):
    version: int
    kind: str
    labels: list[Label]
    declared: bool
    positive: Label | None
    missing: dict[str, int]
    flags: dict[str, bool]
    arrays: list[tuple[str, str, int]]


class _NotATableError(InputError):
    """The file is something else, or too new, rather than damaged."""


def file_kind(table: ConfusionTable | ScoreTable) -> FileKind:
    """The files that a table may replace. A matrix would lose the scores of a saved sweep."""
    kind = "matrix" if isinstance(table, ConfusionTable) else "sweep"
    opening = re.compile(SIGNATURE + rb'\{"version": \d+, "kind": "%b"' % kind.encode())
    return FileKind(f"a saved {kind}", opening.match)


def to_bytes(table: ConfusionTable | ScoreTable) -> bytes:
    """The content of a table's file."""
    import hashlib
    import json

    groups: _Groups
    if isinstance(table, ConfusionTable):
        cells = {"true": table.true.astype(np.int64), "pred": table.pred.astype(np.int64)}
        kind, flags, groups = "matrix", {}, {"cells": (cells, table.weights)}
    else:
        halves = {"positives": table.positives.shrunk(), "negatives": table.negatives.shrunk()}
        kind, flags = "sweep", {"lower_is_positive": table.lower_is_positive}
        flags["binned"] = table.is_binned
        groups = {name: ({"scores": half.scores}, half.weights) for name, half in halves.items()}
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
    """The table in a file. No code in the file is ever run."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its name.") from None
    try:
        header, groups = _parsed(content, path)
        missing, flags = MissingCounts(**header["missing"]), header["flags"]
        _require(all(type(rows) is int and 0 <= rows < 2**63 for rows in vars(missing).values()))
        _require(all(type(flag) is bool for flag in (header["declared"], *flags.values())))
        _check_totals([weights for _, weights in groups.values()])
        _require(header["kind"] in ("matrix", "sweep"))
        if header["kind"] == "matrix":
            return _confusion_table(groups, _classes(header), missing)
        return _score_table(groups, _classes(header), missing, flags)
    except _NotATableError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        raise InputError(f"{path} is damaged or cut off. Copy or save it again.") from None


def _parsed(content: bytes, path: Path) -> tuple[_Header, _Groups]:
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
    _require(header["version"] == 1 and hashlib.sha256(body).digest() == content[len(body) :])
    columns: dict[str, dict[str, Array]] = {}
    for name, dtype, length in header["arrays"]:
        _require(dtype in _DTYPES and type(length) is int and length >= 0)
        array = np.frombuffer(body, dtype, length, start)
        start += array.nbytes
        group, column = name.split(".")
        _require(column not in columns.setdefault(group, {}))
        columns[group][column] = array.astype(array.dtype.newbyteorder("="))
    _require(start == len(body))
    return header, {group: _with_weights(arrays) for group, arrays in columns.items()}


def _confusion_table(groups: _Groups, classes: Classes, missing: MissingCounts) -> ConfusionTable:
    _require(_key_names(groups) == {"cells": {"true", "pred"}})
    keys, weights = groups["cells"]
    true, pred = keys["true"], keys["pred"]
    _require(true.dtype == pred.dtype == np.int64)
    _require(((true >= 0) & (true < len(classes.labels))).all())
    _require(((pred >= 0) & (pred <= len(classes.labels))).all())
    return ConfusionTable.aggregate(classes, true, pred, weights, missing)


def _score_table(
    groups: _Groups, classes: Classes, missing: MissingCounts, flags: dict[str, bool]
) -> ScoreTable:
    _require(_key_names(groups) == {"positives": {"scores"}, "negatives": {"scores"}})
    positives, negatives = (
        SortedScores(keys["scores"], weights)
        for keys, weights in (groups["positives"], groups["negatives"])
    )
    for scores in (positives.scores, negatives.scores):
        _require((scores[1:] >= scores[:-1]).all() and not np.isnan(scores).any())
    _require(positives.scores.dtype == negatives.scores.dtype)
    _require(positives.weights.weighted == negatives.weights.weighted)
    if positives or negatives:
        _require(classes.positive in classes.labels and len(classes.labels) <= 2)
    else:  # every case was ignored
        _require(not classes.known)
    lower_is_positive, is_binned = flags["lower_is_positive"], flags["binned"]
    return ScoreTable(classes, positives, negatives, lower_is_positive, is_binned, missing)


def _key_names(groups: _Groups) -> dict[str, set[str]]:
    """With any other array, such as weights under a wrong name, the counts would be wrong."""
    return {group: set(keys) for group, (keys, _) in groups.items()}


def _require(condition: object) -> None:
    """Refuse content that no table could have written."""
    if not condition:
        raise ValueError("inconsistent content")


def _classes(header: _Header) -> Classes:
    labels, positive = header["labels"], header["positive"]
    _require(isinstance(labels, list) and len(labels) == len(set(labels)))
    _require(set(map(type, labels)) in ({int}, {bool}, {str}, set()))
    _require(isinstance(positive, int | str | None))
    classes = Classes.of(labels, declared=header["declared"], positive=positive)
    _require(list(classes.known) == labels)  # the cells go by this order
    return classes


def _with_weights(arrays: dict[str, Array]) -> tuple[dict[str, Array], Weights]:
    (size,) = {len(array) for array in arrays.values()}
    weights = Weights(size, **{n: arrays.pop(n) for n in Weights.COLUMNS if n in arrays})
    _require(weights.cases is None or weights.cases.dtype == np.int64)
    _require((weights.weight is None) == (weights.norm is None))
    for column in weights.columns().values():
        _require(column.dtype in (np.int64, np.float64))
        _require(((column > 0) & (column < np.inf)).all())
    if weights.weight is not None and weights.norm is not None:
        # Norms lie between these whether they come from weights, or from fractions as their roots.
        root = np.sqrt(weights.weight)
        _require((weights.norm >= np.minimum(weights.weight / 2**32, root / 2)).all())
        _require((weights.norm / 2 <= weights.weight + root).all())
    return arrays, weights


def _check_totals(groups: list[Weights]) -> None:
    with np.errstate(over="ignore"):
        cases = sum(float(weights.counts.sum(dtype=np.float64)) for weights in groups)
        amount = sum(float(weights.amounts.sum(dtype=np.float64)) for weights in groups)
    check_total(cases, whole=True)
    check_total(amount, whole=all(weights.amounts.dtype.kind == "i" for weights in groups))
