"""Give the ids of several sources one set of integer codes, so that they can be compared."""

from collections.abc import Sequence, Sized
from typing import TYPE_CHECKING, Self

import numpy as np

from fourfold._columns.labels import Labels
from fourfold._columns.roles import Role
from fourfold._columns.texts import Texts, encode_texts
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_objects
from fourfold._support.records import record

if TYPE_CHECKING:
    import polars as pl


@record()
class SharedIds:
    """Several columns of ids, coded so that an id has the same code in every column."""

    codes: list[Array]
    """For each column, the code of each row's id."""
    names: Sequence[str]
    """The text of the id that each code stands for."""

    @property
    def blank_code(self) -> int:
        """The code of a row without an id. It comes after the codes of all ids."""
        return len(self.names)

    @classmethod
    def from_columns(cls, *columns: Labels) -> Self:
        """Code columns of ids by their text, since one may hold 7 and another "7" or "7.0"."""
        text_columns = [
            (column.values, column) for column in columns if isinstance(column.values, Texts)
        ]
        if len(text_columns) < len(columns):
            return cls._from_python_values(columns)
        series = [texts.at(column.data, column.missing) for texts, column in text_columns]
        return cls._from_polars_texts(series)

    @classmethod
    def _from_python_values(cls, columns: Sequence[Labels]) -> Self:
        """Code columns of ids of any type, turning each distinct value into text once."""
        coded_columns = [column.with_missing_as_value().with_listed_values() for column in columns]
        distinct_values = [column.values or () for column in coded_columns]
        texts = [
            None if value is None else _id_as_text(value)
            for values in distinct_values
            for value in values
        ]
        # None goes first so that it is sure to get a code, 0, which is then rotated to the end.
        shared_codes, names = encode_objects([None, *texts])
        shared_codes = (shared_codes[1:] - 1) % len(names)
        lookups = split_like(shared_codes, distinct_values)
        codes = [lookup[column.data] for lookup, column in zip(lookups, coded_columns, strict=True)]
        return cls(codes, names[1:])

    @classmethod
    def _from_polars_texts(cls, columns: "list[pl.Series]") -> Self:
        """Code columns of ids that are Polars strings, without making a Python object of each."""
        import polars as pl

        texts = pl.concat(columns).alias(Role.ID)
        if texts.str.ends_with(".0").any():
            texts = texts.str.replace(r"^(-*\d+)\.0$", "$1")
        codes, distinct = encode_texts(texts)
        names = Texts(distinct.drop_nulls())
        is_named = distinct.is_not_null().to_numpy()
        with_blank_last = np.where(is_named, np.cumsum(is_named) - 1, len(names))
        return cls(split_like(with_blank_last[codes], columns), names)

    def pair(self, first: int, second: int) -> Self:
        """The two columns of ids at the given places, with their codes unchanged."""
        return type(self)([self.codes[first], self.codes[second]], self.names)


def split_like(concatenated: Array, parts: Sequence[Sized]) -> list[Array]:
    """Cut an array into consecutive pieces that have the lengths of `parts`."""
    ends = np.cumsum([len(part) for part in parts])
    return np.split(concatenated, ends[:-1])


def _id_as_text(value: object) -> str:
    """The text by which an id is matched: a whole number loses a final ".0"."""
    text = str(value)
    if text.endswith(".0") and text[:-2].lstrip("-").isdigit():
        return text[:-2]
    return text
