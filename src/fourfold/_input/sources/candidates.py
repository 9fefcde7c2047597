"""A random part of a lazy frame, of which some regions are sampled more densely than others."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

import narwhals.stable.v2 as nw

from fourfold._columns.roles import Role
from fourfold._input.sources.engines import dask_frames, duckdb_frames, polars_frames, spark_frames
from fourfold._input.sources.query import Query, alias
from fourfold._support.records import record

_RANDOM_NUMBER = "random_number"
_ENGINES = {
    nw.Implementation.POLARS: polars_frames,
    nw.Implementation.DUCKDB: duckdb_frames,
    nw.Implementation.DASK: dask_frames,
}


@record()
class Region:
    """The rows with some predicted classes and scores, and the fraction of them to draw."""

    answers: Sequence[object] | None
    """None stands for any, here and in the range."""
    score_range: tuple[float, float] | None
    fraction: float

    def is_drawn(self, frame: Query) -> nw.Expr:
        """Whether a row is in the region, and has a random number below the fraction."""
        condition = nw.col(_RANDOM_NUMBER) < float(self.fraction)
        pred = alias(Role.PREDS)
        if self.answers is not None and frame.collect_schema()[pred] == nw.Boolean:
            condition &= nw.col(pred).is_in(list(map(bool, self.answers)))
        elif self.answers is not None and not frame.collect_schema()[pred].is_nested():
            condition &= nw.col(pred).is_in(list(self.answers))
        if self.score_range is not None:
            condition &= nw.col(alias(Role.SCORES)).cast(nw.Float64).is_between(*self.score_range)
        return condition


def drawn_from(frame: Query, regions: Sequence[Region], seed: int) -> Query:
    """The rows that any region draws, in order of a random number.

    Regions may overlap. Among the rows of one, those that its own fraction draws still come first.
    """
    engine = _ENGINES.get(frame.implementation, spark_frames)
    native = engine.with_random_numbers(frame.to_native(), _RANDOM_NUMBER, seed)
    numbered: Query = nw.from_native(native)
    is_drawn = reduce(or_, (region.is_drawn(frame).fill_null(False) for region in regions))
    return numbered.filter(is_drawn).sort(_RANDOM_NUMBER).drop(_RANDOM_NUMBER)
