"""Text that stays in Polars until it is read, since few of millions of ids are ever shown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, overload

import numpy as np

from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_hashes, encode_numbers, inverse_of

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False)
class Texts(Sequence[str]):
    """A sequence of strings."""

    series: "pl.Series"
    is_in_fixed_order: bool = False
    """Whether they all differ and ascend, the shorter first."""

    def __len__(self) -> int:
        return len(self.series)

    def __iter__(self) -> Iterator[str]:
        return iter(self.series)

    @overload
    def __getitem__(self, place: int) -> str: ...
    @overload
    def __getitem__(self, place: slice) -> Sequence[str]: ...
    def __getitem__(self, place: int | slice) -> str | Sequence[str]:
        return Texts(self.series[place]) if isinstance(place, slice) else self.series[int(place)]

    def at(self, places: Array, missing: Array | None = None) -> "pl.Series":
        """The texts at some places, with a null for each that is marked as missing."""
        is_whole = len(places) == len(self) and bool((places[1:] > places[:-1]).all())
        found = self.series if is_whole else self.series.gather(places)
        return found if missing is None else found.clone().scatter(np.flatnonzero(missing), None)


def count_distinct(texts: "pl.Series") -> int:
    """How many different texts there are. Their hashes settle it if those all differ."""
    hashes = np.sort(texts.hash().to_numpy())
    return texts.n_unique() if (hashes[1:] == hashes[:-1]).any() else len(texts)


def encode_texts(texts: "pl.Series") -> tuple[Array, "pl.Series"]:
    """Codes in order of first appearance, and the distinct texts. A null is one of them.

    Among very many distinct texts, coding their hashes is several times quicker than Polars is.
    """
    for seed in count():  # a second round is needed only if two texts share a hash
        codes, rows = encode_hashes(texts.hash(seed).to_numpy())
        distinct = texts.gather(rows)
        if distinct.rechunk().gather(codes).eq_missing(texts).all():
            break
    return codes, distinct


def in_fixed_order(texts: "pl.Series") -> tuple[Array, Texts]:
    """Codes that rank some texts, the shorter first, and the distinct texts in that order."""
    import polars as pl

    if numbered := _as_whole_numbers(texts):
        return numbered
    codes, distinct = encode_texts(texts.alias("text"))
    ranked = distinct.to_frame().with_row_index().sort(pl.col("text").str.len_chars(), "text")
    ranks = inverse_of(ranked["index"].to_numpy())
    return ranks[codes], Texts(ranked["text"], is_in_fixed_order=True)


def _as_whole_numbers(texts: "pl.Series") -> tuple[Array, Texts] | None:
    """The same codes without hashing or sorting any text, if each is a number's plain digits."""
    import polars as pl

    for some in (texts.head(1), texts):  # the first usually settles that they are not
        if (numbers := some.cast(pl.UInt32, strict=False)).null_count() or not len(some):
            return None
    codes, distinct = encode_numbers(numbers.to_numpy())
    plain = pl.Series("text", distinct).cast(pl.String)
    # Any other spelling of a number, such as 007 or +7, is longer.
    if np.array_equal(plain.str.len_bytes().to_numpy().take(codes), texts.str.len_bytes()):
        return codes, Texts(plain, is_in_fixed_order=True)
    return None
