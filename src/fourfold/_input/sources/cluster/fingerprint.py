"""Notice a frame on a cluster that gives other rows when it is read again."""

from typing import Self

import narwhals.stable.v2 as nw

from fourfold._input.sources.engines import cluster_engine
from fourfold._input.sources.query import Query, run
from fourfold._support.records import record
from fourfold.errors import InputError

_HASH_MODULUS = 2**24
"""Each hash is taken modulo this, which lets those of 500 billion rows add up in 64 bits."""


@record()
class Fingerprint:
    """The number of a frame's rows and the sum of their hashes, neither of which needs an order.

    Floats are hashed in 32 bits, since a cluster's own sums vary in their last digits.
    """

    frame: Query
    rows: int
    hash_sum: int

    @classmethod
    def from_frame(cls, frame: Query) -> Self:
        """Count and hash a frame's rows, without its columns of lists, records or unknown types."""
        hashed = [
            name
            for name, dtype in frame.collect_schema().items()
            if not dtype.is_nested() and dtype != nw.Unknown
        ]
        native = frame.select(*hashed, constant=nw.lit(0)).to_native()
        hashes: Query = nw.from_native(cluster_engine(frame).row_hashes(native, _HASH_MODULUS))
        rows, hash_sum = run(hashes.select(rows=nw.len(), hash_sum=nw.sum("hash"))).row(0)
        return cls(frame, int(rows), int(hash_sum or 0))

    def check(self) -> None:
        """Read the frame again, and refuse it if its rows are no longer the same."""
        again = self.from_frame(self.frame)
        check_unchanged((again.rows, again.hash_sum), (self.rows, self.hash_sum))


def check_unchanged(now: object, before: object) -> None:
    """Refuse a frame of which two queries have given different totals."""
    if now != before:
        raise InputError(
            "The frame gave other rows when it was read again, as a random sample or a random "
            "column does. These options take several queries, so persist it first."
        )
