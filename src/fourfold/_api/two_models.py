"""Read the outputs of two models: two columns of one source, or one of each of two sources."""

from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from fourfold._api.arguments import is_data
from fourfold._api.pairing import paired_rows
from fourfold._sources.headers import squashed
from fourfold._sources.reading import is_unordered, paths_in, read, saved_total
from fourfold._sources.source import FileOptions, Reading, Request, Roles, column_title
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep
from fourfold._wording import Finding, option, quoted
from fourfold.errors import InputError

_Read: TypeAlias = tuple[list[Reading], list[list[Path]]]


def read_both(
    data: Any, shared: Roles, outputs: dict[str, Any], request: Request, options: FileOptions
) -> _Read:
    """Both readings with their rows in one order, and the files of each source.

    `outputs` holds the predictions or scores by role: a pair, or one name for both sources.
    """
    is_two = isinstance(data, tuple | list) and len(data) == 2
    return (_read_two if is_two else _read_one)(data, shared, outputs, request, options)


def _read_one(
    data: Any, shared: Roles, outputs: dict[str, Any], request: Request, options: FileOptions
) -> _Read:
    truth = shared.get("truth", [None])[0]
    _refuse_tables(truth, data)
    if (
        data is None
        and is_data(truth)
        and not _is_pair(outputs.get("preds", outputs.get("scores")))
    ):
        raise InputError("Two files or dataframes go in one argument: compare(data=(a, b)).")
    if not outputs or not all(map(_is_pair, outputs.values())):
        raise InputError(
            f"A comparison needs two models. Give {option('y_pred')} or {option('y_score')} "
            "twice, once for each, or give two files."
        )
    paths = paths_in(data)
    both = read(
        data, paths, shared | {role: list(pair) for role, pair in outputs.items()}, request, options
    )
    readings = []
    for side in (slice(0, 1), slice(1, 2)):
        rows = replace(both.rows, preds=both.rows.preds[side], scores=both.rows.scores[side])
        names = both.names | {role: both.names.get(role, [])[side] for role in outputs}
        readings.append(replace(both, rows=rows, names=names))
    return readings, [paths]


def _read_two(
    data: Any, shared: Roles, outputs: dict[str, Any], request: Request, options: FileOptions
) -> _Read:
    _refuse_tables(*data)
    if "id" not in shared and any(map(is_unordered, data)):
        raise InputError(
            f"Rows in a database or a cluster have no order. Pair them with {option('id')}."
        )
    request = replace(request, pairs_by_position="id" not in shared)
    readings, paths = [], [paths_in(source) for source in data]
    for side, source in enumerate(data):
        own = {role: [given[side] if _is_pair(given) else given] for role, given in outputs.items()}
        if side:  # the first source says which slice a case is in
            shared = {role: columns for role, columns in shared.items() if role != "by"}
        readings.append(read(source, paths[side], shared | own, request, options))
    a, b = (reading.rows for reading in readings)
    gaps = replace(a.gaps, dropped=0)
    a, b = paired_rows(a, b)
    readings[0] = _checked_for_ids(*readings)
    if any(reading.rows.gaps.dropped for reading in readings):
        gaps = replace(gaps, dropped=a.given - a.mass.size)
    pairs = zip(readings, (a, b), strict=True)
    return [replace(reading, rows=replace(rows, gaps=gaps)) for reading, rows in pairs], paths


def _checked_for_ids(a: Reading, b: Reading) -> Reading:
    """Pairing by position is wrong, and the truths need not show it, if ids say otherwise."""
    others = {squashed(name): ids for name, ids in b.unused_ids.items()}
    for name, ours in a.unused_ids.items():
        theirs = others.get(squashed(name))
        if theirs is None or (ours == theirs and len(ours) == a.rows.given):
            continue
        remedy = f"If it names each case in both, use {option('id', name)}."
        if ours != theirs and set(ours) == set(theirs):
            raise InputError(f"{column_title(name)} has its ids in two different orders. {remedy}")
        message = f"Rows were paired by position, not by {quoted(name)}. {remedy}"
        a = a.noting(Finding("column_not_used", message))
    return a


def _is_pair(given: Any) -> bool:
    return (
        isinstance(given, tuple | list)
        and len(given) == 2
        and all(hasattr(x, "__len__") for x in given)
    )


def _refuse_tables(*sources: Any) -> None:
    for source in sources:
        is_path = isinstance(source, str | Path) and Path(source).is_file()
        if isinstance(source, ConfusionMatrix | Sweep) or (is_path and saved_total([Path(source)])):
            raise InputError(
                "A counted table cannot be paired: it does not say which case is which. "
                "Give both models' predictions, a row for each case."
            )
