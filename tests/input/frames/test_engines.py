"""Every dataframe library gives the same answers."""

from collections import Counter

import dask
import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fourfold as ff
from fourfold._input.sources import cluster as clusters
from input.frames import (
    changing,
    collations,
    scenarios_of_labels,  # noqa: F401 - which adds its scenarios
    scenarios_of_slices,  # noqa: F401 - which adds its scenarios
)
from input.frames.engines import EAGER, LAZY
from input.frames.scenarios import SCENARIOS, cells


@pytest.mark.parametrize("engine", EAGER)
@pytest.mark.parametrize("name", [name for name in SCENARIOS if "pushed_down" not in name])
def test_in_memory(engine, name):
    SCENARIOS[name](EAGER[engine])


@pytest.mark.parametrize("engine", LAZY)
@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=pytest.mark.slow) if "pushed_down" in n else n for n in SCENARIOS],
)
def test_lazy(engine, name):
    with dask.config.set(scheduler="synchronous"):
        SCENARIOS[name](LAZY[engine])


@pytest.mark.parametrize("category", [False, True])
def test_dask_partitions_with_repeating_indexes_and_their_own_categories(folder, category):
    (folder / "0.csv").write_text("truth,pred,w\n")
    (folder / "1.csv").write_text("truth,pred,w\na,a,0.5\na,,2\n")
    (folder / "2.csv").write_text("truth,pred,w\nb,c,1\nc,c,4\nb,c,0.25\n")
    kind = "category" if category else "string"
    frame = dd.read_csv("*.csv", dtype={"truth": kind, "pred": kind, "w": float})
    report = ff.evaluate(data=frame, sample_weight="w", missing="wrong")
    assert cells(report) == {("a", "a"): 0.5, ("a", None): 2, ("b", "c"): 1.25, ("c", "c"): 4}


@pytest.mark.parametrize("dtype", ["Int64", "int64[pyarrow]", "Float64"])
@pytest.mark.parametrize("class_count", [150, 300])
def test_dask_keeps_a_blank_apart_from_many_numbers(dtype, class_count):
    truth = pd.Series(np.arange(3000) * class_count // 3000)
    table = pd.DataFrame({"truth": truth, "pred": truth.astype(dtype).mask(truth.index % 7 == 0)})
    report = ff.evaluate(data=dd.from_pandas(table, npartitions=3), missing="wrong")
    assert cells(report) == cells(ff.evaluate(data=table, missing="wrong"))


def test_dask_columns_named_by_numbers():
    frame = dd.from_pandas(pd.DataFrame([[1, 1], [0, 1]]), npartitions=2)
    assert cells(ff.evaluate("0", "1", data=frame)) == {(0, 1): 1, (1, 1): 1}


def test_a_name_used_twice_is_refused():
    twice = pa.table([[1], [1], [0]], names=["truth", "pred", "pred"])
    for frame in (twice, duckdb.sql("SELECT 1 AS truth, 1 AS pred, 0 AS pred")):
        with pytest.raises(ff.InputError):
            ff.evaluate("truth", "pred", data=frame)


def test_a_lazy_polars_frame_points_at_the_first_bad_row():
    frame = pl.LazyFrame({"truth": [1, 0, 1, 0], "pred": [1, 0, None, None]})
    with pytest.raises(ff.InputError, match=r"2 rows \(the first at position 2\)"):
        ff.evaluate(data=frame)


@pytest.mark.parametrize(
    ("default", "column"),
    [
        ("", "{} COLLATE nocase.noaccent"),
        ("nocase.noaccent", "{}"),
        ("nocase", "{}::spelling"),
    ],
)
def test_duckdb_compares_text_exactly(default, column):
    session = duckdb.connect()
    session.register("cases", pa.table(collations.COLUMNS))
    session.execute("CREATE TYPE spelling AS ENUM ('cat', 'Cat', 'cát', 'cat ')")
    classes = ", ".join(f"{column.format(name)} AS {name}" for name in ("truth", "pred", "site"))
    session.execute(f"CREATE TABLE t AS SELECT {classes}, key COLLATE nocase AS key FROM cases")
    session.execute(f"SET default_collation = '{default}'")
    collations.assert_text_is_exact(session.table("t"))


def test_duckdb_compares_the_text_of_a_field_exactly():
    rows = duckdb.sql("SELECT 'a' AS truth, {'x': x COLLATE nocase} r FROM unnest(['a', 'A']) t(x)")
    assert cells(ff.evaluate("truth", "r.x", data=rows)) == {("a", "a"): 1, ("a", "A"): 1}


def changing_frame(rows, change):
    keys = np.arange(rows)
    cases = pd.DataFrame({"key": keys, "truth": keys % 2, "pred": keys % 3 % 2, "x": 1})
    return dd.from_pandas(cases, npartitions=2).map_partitions(change, meta=cases)


CHANGES = {
    "sample of any size": lambda part: part[np.random.default_rng().random(len(part)) < 0.9],
    "sample of one size": lambda part: part.sample(frac=0.9),
    "column": lambda part: part.assign(pred=np.random.default_rng().permutation(part["pred"])),
}


@pytest.mark.slow
@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.parametrize("call", changing.CALLS)
def test_a_dask_frame_that_changes_is_refused(call, change):
    changing.assert_refused(call, changing_frame(16_000, change))


def test_a_dask_frame_that_changes_is_refused_past_the_row_limit(monkeypatch):
    monkeypatch.setattr(clusters, "MOST_ROWS", 12_000)
    changing.assert_refused("ranges", changing_frame(16_000, CHANGES["column"]))


def test_a_small_dask_frame_that_changes_is_not_joined():
    changing.assert_refused("comparison", changing_frame(200, CHANGES["column"]))


def test_a_dask_frame_that_changes_is_accepted_once_persisted():
    frame = changing_frame(16_000, CHANGES["column"]).persist()
    rows = frame.compute()
    expected = Counter(zip(rows["truth"], rows["pred"], strict=True))
    assert cells(changing.CALLS["join"](frame)) == expected


def test_a_plain_report_accepts_a_dask_frame_that_changes():
    frame = changing_frame(16_000, CHANGES["sample of one size"])
    assert ff.evaluate("truth", "pred", data=frame).n == 14_400
