"""Every dataframe library gives the same answers."""

import dask
import dask.dataframe as dd
import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fourfold as ff
from input.frames import scenarios_of_slices  # noqa: F401 - which adds its scenarios
from input.frames.engines import EAGER, LAZY
from input.frames.scenarios import SCENARIOS, cells


@pytest.mark.parametrize("engine", EAGER)
@pytest.mark.parametrize("name", [name for name in SCENARIOS if "pushed_down" not in name])
def test_in_memory(engine, name):
    SCENARIOS[name](EAGER[engine])


@pytest.mark.parametrize("engine", LAZY)
@pytest.mark.parametrize("name", SCENARIOS)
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
