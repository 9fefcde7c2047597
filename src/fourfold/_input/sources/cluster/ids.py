"""Ids on a cluster: whether they name one row each, and frames joined by them."""

from collections.abc import Sequence

import narwhals.stable.v2 as nw

from fourfold._input.sources.query import Query, alias, run, size_of
from fourfold._support.records import record

ID = alias("id")


@record()
class Side:
    """One of the frames of a join."""

    kept: Query
    unfiltered: Query | None = None
    """Its ids before the conditions that only it has, if it has any."""


def fault_of_ids(frame: Query) -> str | None:
    """What keeps the ids from naming one row each on a cluster, if anything does."""
    dtype, ids = frame.collect_schema()[ID], nw.col(ID)
    if not (dtype.is_integer() or dtype == nw.String):
        return "ids whose type is neither an integer nor a string"
    counts = frame.select(rows=nw.len(), distinct=ids.n_unique(), present=ids.count())
    return None if len(set(run(counts).row(0))) == 1 else "ids that repeat or are missing"


def joined_by_id(sides: Sequence[Side]) -> Query | None:
    """Frames side by side, if they have the same ids once each, and agree in any shared column.

    Otherwise their rows are needed, to say what differs or to leave it out.
    """
    # Ids that repeat could make the join vast, so they are looked at first.
    if any(fault_of_ids(side.kept) for side in sides):
        return None
    if len(types := {side.kept.collect_schema()[ID] for side in sides}) > 1:
        if not all(dtype.is_integer() and dtype != nw.UInt64 for dtype in types):
            return None
        sides = list(map(_with_wide_ids, sides))
    frames = [side.kept for side in sides]
    for place, side in enumerate(sides):
        if (excused := _filtered_out(side)) is not None:
            frames = [
                frame if at == place else frame.join(excused, on=ID, how="anti")
                for at, frame in enumerate(frames)
            ]
    return _one_to_one(frames)


def _with_wide_ids(side: Side) -> Side:
    ids, unfiltered = nw.col(ID).cast(nw.Int64), side.unfiltered
    return Side(side.kept.with_columns(ids), None if unfiltered is None else unfiltered.select(ids))


def _filtered_out(side: Side) -> Query | None:
    """The ids of the cases that one frame's conditions leave out of the others too."""
    if side.unfiltered is None:
        return None
    out = side.unfiltered.join(side.kept.select(ID), on=ID, how="anti")
    # Where an id is both kept and not, the conditions pick a model or a run, and excuse no case.
    is_parted = size_of(out) + size_of(side.kept) == size_of(side.unfiltered)
    return out.drop_nulls() if is_parted else None


def _one_to_one(frames: Sequence[Query]) -> Query | None:
    if len(sizes := set(map(size_of, frames))) > 1 or 0 in sizes:
        return None
    whole, schema, disagreements = frames[0], frames[0].collect_schema(), []
    for place, frame in enumerate(frames[1:]):
        theirs = frame.collect_schema()
        shared = [name for name in theirs if name in schema]
        if not all(_can_compare(schema[name], theirs[name]) for name in shared):
            return None
        copies = {name: f"{name}_of_{place}" for name in shared if name != ID}
        whole = whole.join(frame.rename(copies), on=ID)
        disagreements += [_differ(name, copy, schema[name]) for name, copy in copies.items()]
        schema = nw.Schema({**theirs, **schema})
    if size_of(whole) not in sizes:
        return None
    if disagreements and size_of(
        whole.filter(nw.any_horizontal(*disagreements, ignore_nulls=True))
    ):
        return None
    return whole.select(schema.names())


def _can_compare(one: nw.dtypes.DType, other: nw.dtypes.DType) -> bool:
    return (one == other and not one.is_nested()) or (one.is_integer() and other.is_integer())


def _differ(name: str, other: str, dtype: nw.dtypes.DType) -> nw.Expr:
    one, two = nw.col(name), nw.col(other)
    if dtype == nw.Categorical:  # whose codes need not agree
        one, two = one.cast(nw.String), two.cast(nw.String)
    return (one.is_null() != two.is_null()) | (~one.is_null() & (one != two))
