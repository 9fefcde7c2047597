"""Sources without `id=` pair by position only if nothing says that their orders differ."""

import uuid

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow.dataset
import pytest
from running import advised, as_json, codes

import fourfold as ff

ROWS = np.arange(60)
FRAME = pd.DataFrame({"label": ROWS % 2, "pred": ROWS % 3 % 2, "split": ROWS // 20 % 2})
ACCURACY = (FRAME["label"] == FRAME["pred"]).mean()
ORDER = np.argsort(ROWS % 2 + np.random.default_rng(0).random(60)).reshape(2, 30).T.ravel()
"""Another order of the rows, in which the labels and so the truths of a comparison are the same."""
SHUFFLED = FRAME.iloc[ORDER]

INDEXED = {
    "pandas": lambda frame: frame,
    "series": lambda frame: dict(frame.items()),
    "dask": lambda frame: dd.from_pandas(frame, npartitions=3, sort=False),
}


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def accuracy(said, truths, **options):
    return ff.evaluate("label", "pred", data=said, truth_from=truths, **options).metric("accuracy")


def changed(*data, **options):
    found = ff.compare("label", "pred", data=data, **options).to_dict()
    return found["fixed"] + found["broken"]


@pytest.mark.parametrize("make", INDEXED.values(), ids=INDEXED)
class TestIndexes:
    def test_that_differ_are_refused(self, make):
        moved = np.count_nonzero(ORDER != ROWS)
        with pytest.raises(ff.InputError, match=f"predictions and the truth differ in {moved} r"):
            accuracy(make(FRAME), make(SHUFFLED))
        with pytest.raises(ff.InputError, match=rf"a and c differ in {moved} rows.*\.reindex"):
            changed(make(FRAME), pl.from_pandas(FRAME), make(SHUFFLED))

    def test_that_differ_are_refused_beside_a_truth_without_one(self, make):
        with pytest.raises(ff.InputError, match="indexes of a and b differ"):
            changed(make(FRAME), make(SHUFFLED), truth_from={"label": ROWS % 2})

    def test_that_differ_are_refused_with_a_condition_on_the_truth(self, make):
        with pytest.raises(ff.InputError, match="indexes"):
            accuracy(make(SHUFFLED[["pred"]]), make(FRAME), where={"split": 0})

    def test_that_differ_are_refused_with_a_condition_on_both(self, make):
        is_kept = FRAME["split"].to_numpy() == 0
        other = SHUFFLED.assign(split=FRAME["split"].to_numpy())
        moved = np.count_nonzero((ORDER != ROWS) & is_kept)
        for call in (accuracy, changed):
            with pytest.raises(ff.InputError, match=f"indexes .* differ in {moved} rows"):
                call(make(FRAME), make(other), where={"split": 0})

    def test_that_differ_are_refused_with_a_condition_on_the_predictions(self, make):
        with pytest.raises(ff.InputError, match="indexes"):
            accuracy(make(SHUFFLED), make(FRAME[["label"]]), where={"split": 0})

    def test_of_the_rows_that_a_condition_keeps_may_be_the_same(self, make):
        kept = SHUFFLED[SHUFFLED["split"] == 1]
        found = accuracy(make(kept[["pred"]]), make(SHUFFLED), where={"split": 1})
        assert found == (kept["label"] == kept["pred"]).mean()

    def test_that_are_equal_or_alone_are_paired(self, make):
        assert accuracy(make(SHUFFLED), make(SHUFFLED)) == ACCURACY
        assert accuracy(make(SHUFFLED), pl.from_pandas(SHUFFLED)) == ACCURACY
        assert changed(make(SHUFFLED), pl.from_pandas(SHUFFLED)) == 0

    def test_do_not_matter_with_ids(self, make):
        one, other = make(FRAME.assign(id=ROWS)), make(SHUFFLED.assign(id=ORDER))
        assert accuracy(one, other, id="id") == ACCURACY
        assert changed(one, other, id="id") == 0


def test_a_series_is_held_to_the_index_of_the_truth():
    with pytest.raises(ff.InputError, match="indexes"):
        ff.evaluate(y_pred=SHUFFLED["pred"], truth_from=FRAME[["label"]])


def test_rows_of_several_cases_share_their_index():
    masks = pd.DataFrame({"label": [[0, 1], [1, 1]], "pred": [[0, 1], [1, 0]]})
    said = pd.DataFrame(masks["pred"].tolist())
    truths = {"label": np.array(masks["label"].tolist()).ravel()}
    assert ff.evaluate("label", said, truth_from=truths).metric("accuracy") == 3 / 4


def test_the_row_numbers_of_dask_partitions_are_no_index():
    FRAME[:25].to_csv("0.csv", index=False)
    FRAME[25:].to_csv("1.csv", index=False)
    assert accuracy(dd.read_csv("*.csv"), FRAME) == ACCURACY
    assert changed(dd.read_csv("*.csv"), FRAME) == 0


LAZY = pl.from_pandas(FRAME).lazy()
PRED = pl.col("pred")


def scanned(kind):
    getattr(LAZY, f"sink_{kind}")("a")
    return getattr(pl, f"scan_{kind}")("a")


def partitioned():
    FRAME.assign(part=ROWS // 30).to_parquet("parts", partition_cols=["part"])
    return "parts"


def in_dask():
    return dd.from_pandas(FRAME, npartitions=3)


IN_ORDER = {
    "csv": lambda: scanned("csv"),
    "parquet": lambda: scanned("parquet"),
    "ipc": lambda: scanned("ipc"),
    "ndjson": lambda: scanned("ndjson"),
    "hive": lambda: pl.scan_parquet(partitioned(), hive_partitioning=True),
    "dataset": lambda: pl.scan_pyarrow_dataset(pyarrow.dataset.dataset(partitioned())),
    "names": lambda: LAZY.with_columns(JOIN_DATE=pl.lit("SORT BY x.shuffle(")),
    "filters": lambda: LAZY.filter(PRED.is_in([0, 1])).drop_nulls().drop("split"),
    "renames": lambda: LAZY.rename({"pred": "x"}).select("label", pred="x").cast(pl.Int8),
    "slices": lambda: pl.concat([LAZY.head(7), LAZY.slice(7, 3), LAZY.tail(50)]),
    "numbered": lambda: LAZY.with_row_index().unique("index", maintain_order=True),
    "records": lambda: LAZY.select(x=pl.struct("label", "pred")).unnest("x"),
    "arithmetic": lambda: LAZY.with_columns(((PRED * 3).exp().round(1) > 2).cast(pl.Int8)),
    "choices": lambda: LAZY.with_columns(pred=pl.when(PRED.mean() < PRED).then(1).otherwise(0)),
    "windows": lambda: LAZY.with_columns(PRED // PRED.max().over("split")),
    "text": lambda: LAZY.with_columns(PRED.cast(pl.String).str.strip_chars().str.to_integer()),
    "lists": lambda: LAZY.with_columns(pred=pl.concat_list(1 - PRED, PRED).list.arg_max()),
    "dask filters": lambda: in_dask().query("pred < 2").dropna().drop(columns="split"),
    "dask columns": lambda: in_dask().assign(Merge=lambda f: f.pred.cumsum()).astype(float),
    "dask mask": lambda: in_dask().loc[in_dask()["pred"] < 2].optimize(),
    "dask slices": lambda: dd.concat([in_dask().head(7, compute=False), in_dask().loc[7:]]),
    "dask persisted": lambda: in_dask().repartition(npartitions=2).persist(),
}
OUT_OF_ORDER = {
    "unpivot": lambda: LAZY.unpivot("pred", index="label").rename({"value": "pred"}),
    "union": lambda: pl.union([LAZY.head(7), LAZY.tail(53)]),
    "reversed frame": lambda: LAZY.reverse(),
    "python function": lambda: LAZY.map_batches(lambda part: part.reverse()),
    "shuffle": lambda: LAZY.with_columns(PRED.shuffle() + 0),
    "sample": lambda: LAZY.select("label", PRED.sample(fraction=1, shuffle=True)),
    "sort": lambda: LAZY.with_columns(pl.when(PRED >= 0).then(PRED.sort()).otherwise(0)),
    "sort_by": lambda: LAZY.with_columns(PRED.sort_by("label").cast(pl.Int8)),
    "reverse": lambda: LAZY.with_columns(PRED.reverse().over("split")),
    "gather": lambda: LAZY.with_columns(PRED.gather(ORDER)),
    "by group": lambda: LAZY.select(pl.all().over("split", mapping_strategy="explode")),
    "in a later part": lambda: pl.concat([LAZY.head(7), LAZY.tail(53).sort("pred")]),
    "dask melt": lambda: in_dask().melt("label", "pred").rename(columns={"value": "pred"}),
    "dask function": lambda: in_dask().map_partitions(lambda part: part[::-1]),
    "dask largest": lambda: in_dask().nlargest(60, "pred"),
    "dask rows by label": lambda: in_dask().loc[ORDER.tolist()],
}


@pytest.mark.parametrize("query", IN_ORDER.values(), ids=IN_ORDER)
def test_steps_that_keep_the_order_are_paired(query):
    assert accuracy(query(), pl.from_pandas(FRAME)) == ACCURACY


@pytest.mark.parametrize("query", OUT_OF_ORDER.values(), ids=OUT_OF_ORDER)
def test_other_steps_are_refused(query):
    with pytest.raises(ff.InputError, match="Pair them with id="):
        accuracy(query(), pl.from_pandas(FRAME))


LONG = np.arange(6000)


def written(name, ids, order=LONG):
    """A file of one model, in which every truth is the same, so that only ids show the order."""
    pl.DataFrame({"id": ids, "label": 1, "pred": LONG % 3 % 2})[order].write_csv(name)


@pytest.mark.parametrize(
    "order",
    [np.roll(LONG, 1), LONG[::-1], np.append(LONG[:5998], [5999, 5998])],
    ids=["shifted", "reversed", "last two swapped"],
)
def test_long_files_in_two_orders_are_paired_by_id(order):
    written("a.csv", LONG)
    written("b.csv", LONG, order)
    (command,) = advised("compare a.csv b.csv")
    found = as_json(command)
    assert (found["n"], found["fixed"], found["broken"]) == (6000, 0, 0)


def test_every_two_files_are_held_to_one_order():
    written("a.csv", [f"own-{number}" for number in LONG])
    written("b.csv", LONG)
    written("c.csv", LONG, np.roll(LONG, 1))
    assert advised("compare a.csv b.csv c.csv") == ["compare a.csv b.csv c.csv --id id"]


def test_files_with_ids_of_their_own_are_paired_by_position():
    for name in ("a.csv", "b.csv"):
        written(name, [str(uuid.uuid4()) for _ in LONG])
    found = as_json("compare a.csv b.csv")
    assert (found["fixed"], found["broken"]) == (0, 0)
    assert "column_not_used" in codes(found)


def test_a_truth_whose_order_parts_after_many_rows_is_joined_by_id():
    pl.DataFrame({"id": LONG, "label": LONG % 2}).write_csv("a.csv")
    order = np.append(LONG[:3000], LONG[3000:][::-1])
    pl.DataFrame({"id": order, "pred": order % 2}).write_csv("b.csv")
    (command,) = advised("report b.csv --truth-from a.csv")
    assert as_json(command)["metrics"]["accuracy"]["value"] == 1


@pytest.mark.parametrize("call", [accuracy, changed], ids=["truth_from", "compare"])
def test_unequal_lengths_are_refused_alike(call):
    frame = pl.from_pandas(FRAME)
    with pytest.raises(ff.InputError, match=r"has 60 rows, and .* has 50\. .* with id=\.$"):
        call(frame, frame[:50])
    with pytest.raises(ff.InputError, match=r"has 60 rows, and .* has 59\. .* header=True"):
        call(frame, frame[:59])
