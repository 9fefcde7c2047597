"""Texts that stay in Polars are ranked alike, whether or not they are all numbers."""

import polars as pl
import pytest

from fourfold._columns.texts import in_fixed_order


@pytest.mark.parametrize(
    "texts",
    [
        ["10", "9", "0", "10", "4294967295"],
        ["7", "007", "+7", "7"],
        ["7", "4294967296", "8"],
        ["7", "-1", "a"],
        ["b", "10", "9"],
    ],
)
def test_the_shorter_text_comes_first_and_no_two_spellings_merge(texts):
    codes, distinct = in_fixed_order(pl.Series(texts))
    assert list(distinct) == sorted(set(texts), key=lambda text: (len(text), text))
    assert [distinct[code] for code in codes] == texts
