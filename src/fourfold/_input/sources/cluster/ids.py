"""Ids on a cluster: whether they name one row each, and frames joined by them."""

import re
from collections.abc import Sequence

import narwhals.stable.v2 as nw

from fourfold._columns.roles import Role
from fourfold._input.sources.query import Query, alias, run, size_of
from fourfold._support.records import record

ID = alias(Role.ID)
_MOST_IDS_SENT = 100_000
_INTEGER = re.compile("-?[0-9]{1,100}")


@record()
class Side:
    """One of the frames of a join."""

    kept: Query
    """The frame's columns, in the rows that meet the conditions of `where=`."""
    unfiltered: Query | None = None
    """The frame's ids before the conditions that apply to it alone, if there are any."""


def fault_of_ids(frame: Query) -> str | None:
    """What keeps a frame's ids from naming one row each, in words, or None if nothing does."""
    dtype = frame.collect_schema()[ID]
    if not (dtype.is_integer() or dtype == nw.String):
        return "ids whose type is neither an integer nor a string"
    ids = nw.col(ID)
    counts = frame.select(rows=nw.len(), distinct=ids.n_unique(), present=ids.count())
    return None if len(set(run(counts).row(0))) == 1 else "ids that repeat or are missing"


def has_id_among(frame: Query, ids: Sequence[str]) -> nw.Expr | None:
    """Whether a row's id reads as one of some texts. None if a cluster cannot tell that cheaply."""
    if len(ids) > _MOST_IDS_SENT:
        return None
    dtype = frame.collect_schema()[ID]
    if dtype == nw.String:
        # An id that was once saved as a float matches too.
        return nw.col(ID).is_in([*ids, *(f"{text}.0" for text in ids if _INTEGER.fullmatch(text))])
    if not dtype.is_integer() or dtype == nw.UInt64:
        return None
    integers = (int(text) for text in ids if _INTEGER.fullmatch(text))
    return nw.col(ID).is_in([integer for integer in integers if -(2**63) <= integer < 2**63])


def joined_by_id(sides: Sequence[Side]) -> Query | None:
    """Frames side by side, if they have the same ids once each, and agree in any shared column.

    Otherwise their rows are needed, to say what differs or to leave it out.
    """
    # Ids that repeat could make the join vast, so they are looked at first.
    if any(fault_of_ids(side.kept) for side in sides):
        return None
    types = {side.kept.collect_schema()[ID] for side in sides}
    if len(types) > 1:
        if not all(dtype.is_integer() and dtype != nw.UInt64 for dtype in types):
            return None
        sides = list(map(_with_int64_ids, sides))
    frames = [side.kept for side in sides]
    for index, side in enumerate(sides):
        excused = _ids_filtered_out(side)
        if excused is not None:
            frames = [
                frame if other == index else frame.join(excused, on=ID, how="anti")
                for other, frame in enumerate(frames)
            ]
    return _join_one_to_one(frames)


def with_unlabelled_ids(truths: Side, predictions: Side) -> Side:
    """A frame of the truth with a blank row for each further id that the predictions have.

    It is unchanged if it has an id that they lack or of another type, which no join then accepts.
    """
    all_ids = predictions.kept.select(ID)
    has_other_type = truths.kept.collect_schema()[ID] != all_ids.collect_schema()[ID]
    if has_other_type or truths.unfiltered is not None:
        return truths
    if fault_of_ids(truths.kept) or size_of(truths.kept.join(all_ids, on=ID, how="anti")):
        return truths
    return Side(all_ids.join(truths.kept, on=ID, how="left"))


def _with_int64_ids(side: Side) -> Side:
    """A frame with its integer ids in 64 bits, so that they match those of any other frame."""
    ids = nw.col(ID).cast(nw.Int64)
    unfiltered = None if side.unfiltered is None else side.unfiltered.select(ids)
    return Side(side.kept.with_columns(ids), unfiltered)


def _ids_filtered_out(side: Side) -> Query | None:
    """The ids of the cases that one frame's conditions leave out of the other frames too."""
    if side.unfiltered is None:
        return None
    left_out = side.unfiltered.join(side.kept.select(ID), on=ID, how="anti")
    # Where an id is both kept and not, the conditions pick a model or a run, and excuse no case.
    are_disjoint = size_of(left_out) + size_of(side.kept) == size_of(side.unfiltered)
    return left_out.drop_nulls() if are_disjoint else None


def _join_one_to_one(frames: Sequence[Query]) -> Query | None:
    """Frames joined by id, or None unless every id is in all and their shared columns agree."""
    sizes = set(map(size_of, frames))
    if len(sizes) > 1 or 0 in sizes:
        return None
    joined = frames[0]
    schema = joined.collect_schema()
    disagreements = []
    for index, frame in enumerate(frames[1:]):
        other_schema = frame.collect_schema()
        shared = [name for name in other_schema if name in schema]
        if not all(_can_compare(schema[name], other_schema[name]) for name in shared):
            return None
        copies = {name: f"{name}_of_{index}" for name in shared if name != ID}
        joined = joined.join(frame.rename(copies), on=ID)
        disagreements += [_differ(name, copy, schema[name]) for name, copy in copies.items()]
        schema = nw.Schema({**other_schema, **schema})
    if size_of(joined) not in sizes:
        return None
    if disagreements:
        disagreeing = joined.filter(nw.any_horizontal(*disagreements, ignore_nulls=True))
        if size_of(disagreeing):
            return None
    return joined.select(schema.names())


def _can_compare(one: nw.dtypes.DType, other: nw.dtypes.DType) -> bool:
    """Whether a cluster can test columns of two types for equality, exactly."""
    return (one == other and not one.is_nested()) or (one.is_integer() and other.is_integer())


def _differ(name: str, other: str, dtype: nw.dtypes.DType) -> nw.Expr:
    """Whether a row has different values in two columns of one type. Two nulls are equal."""
    first, second = nw.col(name), nw.col(other)
    if dtype == nw.Categorical:  # whose codes need not agree
        first, second = first.cast(nw.String), second.cast(nw.String)
    return (first.is_null() != second.is_null()) | (~first.is_null() & (first != second))
