"""By every route, the rows read are those counted plus those that the report says it left out."""

from collections import Counter

import duckdb
import pandas as pd
import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from running import run, write

import fourfold as ff
from fourfold._input.sources import aggregator, frames
from fourfold._input.sources.source_table import SourceTable

ROW = st.fixed_dictionaries(
    {
        "label": st.sampled_from([0, 1, 2, 9, None]),
        "pred": st.sampled_from([0, 1, 2, None]),
        "w": st.sampled_from([0.0, 1.0, 2.5, None]),
        "site": st.sampled_from(["north", "south", None]),
    }
)
SCHEMA = {"label": pl.Int64, "pred": pl.Int64, "w": pl.Float64, "site": pl.String}
OPTIONS = {"where": {"site": "north"}, "ignore": 9, "missing": "drop", "labels": [0, 1, 2]}


def as_files(frame, folder, suffix):
    paths = [folder / f"part{place}.{suffix}" for place in range(2)]
    for path, part in zip(paths, (frame[:3], frame[3:]), strict=True):
        getattr(part, f"write_{suffix}")(path)
    return paths


ROUTES = {
    "dict": lambda frame, _: {"data": frame.to_dict(as_series=False)},
    "pandas": lambda frame, _: {"data": frame.to_pandas()},
    "polars lazy": lambda frame, _: {"data": frame.lazy()},
    "duckdb": lambda frame, _: {"data": duckdb.connect().from_arrow(frame.to_arrow())},
    "csv": lambda frame, folder: {"data": as_files(frame, folder, "csv")},
    "parquet": lambda frame, folder: {"data": as_files(frame, folder, "parquet")},
    "json lines": lambda frame, folder: {"data": as_files(frame, folder, "ndjson")},
    "joined by position": lambda frame, _: {
        "data": frame.select("pred", "w"),
        "truth_from": frame.select("label", "site"),
    },
    "joined by id": lambda frame, _: {
        "data": frame.select("pred", "w", "id").reverse(),
        "truth_from": frame.select("label", "site", "id"),
        "id": "id",
    },
}


def fate_of(row, amount):
    if row["site"] != "north":
        return "where"
    if row["w"] == 0 and amount:
        return "zero_weight"
    if row["label"] == 9:
        return "ignore"
    is_blank = None in (row["label"], row["pred"]) or (amount and row["w"] is None)
    return "missing" if is_blank else "counted"


@pytest.mark.parametrize("route", ROUTES)
@settings(max_examples=25)
@given(rows=st.lists(ROW, min_size=4, max_size=12), is_weighted=st.booleans())
def test_every_row_is_counted_or_left_out_for_a_reason(tmp_path_factory, route, rows, is_weighted):
    rows = [{"label": 1, "pred": 1, "w": 1.0, "site": "north"}, *rows]
    fates = Counter(fate_of(row, is_weighted) for row in rows)
    assume(fates.keys() - {"counted", "missing"})
    frame = pl.DataFrame(rows, SCHEMA).with_row_index("id")
    source = ROUTES[route](frame, tmp_path_factory.getbasetemp())
    weight = "w" if is_weighted else None
    report = ff.evaluate(
        "label", "pred", sample_weight=weight, interval="none", **source, **OPTIONS
    )
    assert report.n == fates.pop("counted")
    assert report.to_dict()["rows"] == {"read": len(rows), "left_out": fates}


def test_the_text_says_so_only_if_something_is_left_out():
    write("site,label,pred,n\nnorth,1,1,5\nnorth,0,1,0\nnorth,9,0,2\nsouth,0,0,3\nnorth,0,0,4\n")
    text = " ".join(run("report a.csv --count n --where site=north --ignore 9").out.split())
    reasons = "1 by --where, 1 for a count of 0 and 1 by --ignore"
    assert f"Left out of the 5 rows read: {reasons}." in text
    plain = ff.evaluate([0, 1], [0, 1])
    assert ("Left out" in str(plain), "rows" in plain.to_dict()) == (False, False)


def test_ids_that_do_not_match_are_accounted_for():
    said = pd.DataFrame({"id": [1, 2, 3, 3, 7], "pred": [0, 1, 1, 0, 1]})
    truths = pd.DataFrame({"id": [1, 2, 3, 4], "label": [0, 1, 1, 0]})
    found = ff.evaluate(data=said, truth_from=truths, id="id", missing="drop").to_dict()
    # The truths of 3 and 4 have no one prediction, and 3 and 7 are predicted in three rows.
    assert found["rows"] == {"read": 7, "left_out": {"unmatched": 3, "missing": 2}}
    assert found["n"] == 2


def test_a_comparison_says_so_too():
    frame = {"label": [0, 1, 1, 0], "a": [0, 1, 0, 0], "b": [1, 1, 1, 0], "site": list("nnns")}
    found = ff.compare("label", ("a", "b"), data=frame, where={"site": "n"})
    assert "Left out of the 4 rows read: 1 by where=." in str(found)


class TestARowThatVanishes:
    FRAME = pl.DataFrame({"label": [0, 1, 1, 0], "pred": [0, 1, 0, 1], "site": list("nnns")})

    def assert_stops(self, data):
        with pytest.raises(ff.InputError, match="4 rows were read and 1 left out, but 2 were"):
            ff.evaluate(data=data, where={"site": "n"})

    def test_from_a_file_stops_the_run(self, monkeypatch):
        add = aggregator.Aggregator.add
        monkeypatch.setattr(aggregator.Aggregator, "add", lambda own, rows: add(own, rows[1:]))
        self.FRAME.write_csv("a.csv")
        self.assert_stops("a.csv")

    def test_from_a_query_stops_the_run(self, monkeypatch):
        collect = frames._collect
        monkeypatch.setattr(frames, "_collect", lambda rows, *rest: collect(rows.head(2), *rest))
        self.assert_stops(self.FRAME.lazy())

    def test_from_memory_stops_the_run(self, monkeypatch):
        take = SourceTable.take
        monkeypatch.setattr(SourceTable, "take", lambda own, rows: take(own, rows[1:]))
        self.assert_stops(self.FRAME)
