"""Text columns that stay in Polars until a value is needed: few of millions of ids are shown."""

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
    """A sequence of strings that is backed by a Polars Series."""

    series: "pl.Series"
    is_in_fixed_order: bool = False
    """Whether the texts are distinct and sorted, by length and then alphabetically."""

    def __len__(self) -> int:
        return len(self.series)

    def __iter__(self) -> Iterator[str]:
        return iter(self.series)

    @overload
    def __getitem__(self, position: int) -> str: ...
    @overload
    def __getitem__(self, position: slice) -> Sequence[str]: ...
    def __getitem__(self, position: int | slice) -> str | Sequence[str]:
        if isinstance(position, slice):
            return Texts(self.series[position])
        text: str = self.series[int(position)]
        return text

    def at(self, positions: Array, missing: Array | None = None) -> "pl.Series":
        """The texts at the given positions as a Series, with nulls where `missing` is true."""
        is_every_row = len(positions) == len(self) and bool((positions[1:] > positions[:-1]).all())
        selected = self.series if is_every_row else self.series.gather(positions)
        if missing is None:
            return selected
        return selected.clone().scatter(np.flatnonzero(missing), None)


def count_distinct(texts: "pl.Series") -> int:
    """The number of distinct texts in a Series. If their hashes all differ, no text is compared."""
    hashes = np.sort(texts.hash().to_numpy())
    has_repeated_hash = (hashes[1:] == hashes[:-1]).any()
    return texts.n_unique() if has_repeated_hash else len(texts)


def encode_texts(texts: "pl.Series") -> tuple[Array, "pl.Series"]:
    """Encode texts in order of first appearance. Returns the codes and the distinct texts.

    A null counts as a text. With very many distinct texts, encoding their hashes is several times
    quicker than Polars' own encoding.
    """
    for seed in count():  # a second round is needed only if two texts share a hash
        codes, rows = encode_hashes(texts.hash(seed).to_numpy())
        distinct = texts.gather(rows)
        if distinct.rechunk().gather(codes).eq_missing(texts).all():
            break
    return codes, distinct


def in_fixed_order(texts: "pl.Series") -> tuple[Array, Texts]:
    """Rank texts by length and then alphabetically. Returns the ranks and the distinct texts."""
    import polars as pl

    ranked_as_integers = _rank_as_integers(texts)
    if ranked_as_integers is not None:
        return ranked_as_integers
    codes, distinct = encode_texts(texts.alias("text"))
    ranked = distinct.to_frame().with_row_index().sort(pl.col("text").str.len_chars(), "text")
    ranks = inverse_of(ranked["index"].to_numpy())
    return ranks[codes], Texts(ranked["text"], is_in_fixed_order=True)


def _rank_as_integers(texts: "pl.Series") -> tuple[Array, Texts] | None:
    """Rank texts that are all plain digits by their numeric value, or else return None.

    The result is that of `in_fixed_order`, without hashing or sorting any text.
    """
    import polars as pl

    if not len(texts):
        return None
    for part in (texts.head(1), texts):  # the first text usually shows that they are not integers
        numbers = part.cast(pl.UInt32, strict=False)
        if numbers.null_count():
            return None
    codes, distinct = encode_numbers(numbers.to_numpy())
    plain = pl.Series("text", distinct).cast(pl.String)
    # Any other spelling of a number, such as 007 or +7, is longer.
    if np.array_equal(plain.str.len_bytes().to_numpy().take(codes), texts.str.len_bytes()):
        return codes, Texts(plain, is_in_fixed_order=True)
    return None
