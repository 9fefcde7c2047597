"""Match the ids of two sources."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import numpy as np

from fourfold._columns.labels import Labels
from fourfold._columns.texts import Texts, encode_texts
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_objects
from fourfold._support.records import record

if TYPE_CHECKING:
    import polars as pl


@record()
class SharedIds:
    """Several columns of ids with one code for each id. A row without an id has the last code."""

    codes: list[Array]
    names: Sequence[str]

    @classmethod
    def of(cls, *columns: Labels) -> Self:
        """Ids match as text, since one source may hold 7 and another "7" or "7.0"."""
        held = [(c.values, c) for c in columns if isinstance(c.values, Texts)]
        if len(held) == len(columns):
            return cls._of_texts([texts.at(c.data, c.missing) for texts, c in held])
        coded = [column.with_missing_as_value().coded() for column in columns]
        texts = [
            None if value is None else _as_text(value) for c in coded for value in c.values or ()
        ]
        shared, names = encode_objects([None, *texts])
        shared = (shared[1:] - 1) % len(names)
        tables = np.split(shared, np.cumsum([len(c.values or ()) for c in coded])[:-1])
        return cls([table[c.data] for table, c in zip(tables, coded, strict=True)], names[1:])

    @classmethod
    def _of_texts(cls, columns: "list[pl.Series]") -> Self:
        import polars as pl

        texts = pl.concat(columns).alias("id")
        if texts.str.ends_with(".0").any():
            texts = texts.str.replace(r"^(-*\d+)\.0$", "$1")
        codes, distinct = encode_texts(texts)
        is_named, names = distinct.is_not_null().to_numpy(), Texts(distinct.drop_nulls())
        codes = np.where(is_named, np.cumsum(is_named) - 1, len(names))[codes]
        return cls(np.split(codes, np.cumsum(list(map(len, columns)))[:-1]), names)

    def between(self, one: int, other: int) -> Self:
        """Two of the columns, as sides 0 and 1."""
        return type(self)([self.codes[one], self.codes[other]], self.names)

    def times(self, side: int) -> Array:
        """How often each id occurs in one of the columns. Having none does not count."""
        times = np.bincount(self.codes[side], minlength=len(self.names) + 1)
        times[-1] = 0
        return times

    def row_of_each(self, side: int) -> Array:
        """For each id, a row of one column that has it, or -1."""
        rows = np.full(len(self.names) + 1, -1)
        rows[self.codes[side]] = np.arange(len(self.codes[side]))
        rows[-1] = -1
        return rows

    def names_of(self, is_chosen: Array) -> list[str]:
        """Some of the ids."""
        return [self.names[code] for code in np.flatnonzero(is_chosen[:-1]).tolist()]


def _as_text(value: object) -> str:
    text = str(value)
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdigit() else text
