"""Several files, folders that clusters write, and columns of unusual types."""

import decimal
import gzip
import itertools
import os
import pickle
import uuid
import zipfile
from pathlib import Path

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from running import as_json, refusal, write

import fourfold as ff
from fourfold._input.sources import files
from fourfold._input.sources.query import explaining_row_limit

from ..trees import (
    CHANCES,
    ILL,
    PRED,
    SAID,
    SEVEN_OF_TEN,
    TREES,
    TRUE,
    P,
    T,
    csv,
    lines,
    size_and_accuracy,
)
from .samples import workbook


class TestSeveralFiles:
    @pytest.mark.parametrize("cut", range(1, 6))
    @pytest.mark.parametrize(
        "classes",
        [["250.1", "250.10", "401.9"], ["1", "1.0", "2"], ["1", "01", "2"], ["NA", "0", "x"]],
    )
    def test_equal_their_concatenation(self, classes, cut):
        column = [classes[place] for place in (0, 0, 2, 1, 1, 2)]
        frame = pd.DataFrame({"label": column, "pred": column[1:] + column[:1]})
        frame = frame.assign(
            ward=column, doctor=column, name=[f"{c}{'0' * (n % 2)}" for n, c in enumerate(column)]
        )
        csv("all.csv", **frame), csv(**frame[:cut]), csv("b.csv", **frame[cut:])
        flags = "--by ward --group doctor --id name"
        parts, whole = (as_json(f"report {names} {flags}") for names in ("a.csv b.csv", "all.csv"))
        assert parts | {"files": None} == whole | {"files": None}

    def test_a_class_that_only_a_later_file_scores_is_not_dropped(self):
        csv(label=["a", "b"], p_a=[0.6, 0.3], p_b=[0.4, 0.7])
        csv("b.csv", label=["a", "b"], p_a=[0.3, 0.1], p_b=[0.1, 0.2], p_c=[0.6, 0.7])
        assert "a.csv has no column 'p_c', which b.csv has" in refusal("report a.csv b.csv")

    @pytest.mark.parametrize("order", ["a.csv b.csv", "b.csv a.csv"])
    def test_counts_in_only_one_are_refused(self, order):
        csv(label=T, pred=P), csv("b.csv", label=TREES, pred=TREES, count=[50, 60, 70])
        assert "a.csv has no column 'count'" in refusal(f"report {order}")

    def test_counted_tables_add(self):
        for name in ("a.csv", "b.csv"):
            csv(name, label=TREES, pred=TREES, n=[50, 60, 70])
        assert as_json("report a.csv b.csv")["n"] == 360

    def test_one_table_in_two_formats_is_refused(self):
        pl.read_csv(csv(label=T, pred=P)).write_parquet("a.parquet")
        assert "saved twice" in refusal("report a.csv a.parquet")
        assert "saved twice" in refusal("report 'a.*'")

    def test_a_file_that_changes_while_it_is_read_is_refused(self, monkeypatch):
        load = files.Files.load

        def load_after_a_change(*arguments):
            Path(csv("b.csv", pred=T, label=P)).replace("a.csv")
            return load(*arguments)

        monkeypatch.setattr(files.Files, "load", load_after_a_change)
        assert "changed while it was being read" in refusal(f"report {csv(label=T, pred=P)}")


class TestFolders:
    @pytest.mark.parametrize("given", ["out", "'out/*/*/*.parquet'", "out/label=0 out/label=1"])
    def test_partitions_are_columns(self, given):
        frame = pd.DataFrame(
            {"label": ILL, "pred": SAID, "member": [0, 1] * 5, "city": ["a b/c", "d"] * 5}
        )
        frame.to_parquet("out", partition_cols=["label", "city"])
        report = as_json(f"report {given} --by city")
        assert size_and_accuracy(report) == SEVEN_OF_TEN
        assert {part["key"]["city"] for part in report["slices"]} == {"a b/c", "d"}

    def test_a_folder_named_after_a_setting_changes_nothing(self):
        Path("target=age").mkdir()
        assert size_and_accuracy(f"report {csv('target=age/a.csv', y=T, pred=P)}") == SEVEN_OF_TEN

    @pytest.mark.parametrize(
        ("mark", "advice"),
        [
            ("_delta_log/0.json", "pl.scan_delta"),
            ("metadata/1.metadata.json", "Iceberg"),
            (".hoodie/a", "Hudi"),
        ],
    )
    @pytest.mark.parametrize("given", ["out", "'out/data/*.parquet'"])
    def test_a_table_that_keeps_old_rows_is_refused(self, mark, advice, given):
        for name in (mark, "data/old.parquet", "data/new.parquet"):
            Path("out", name).parent.mkdir(parents=True, exist_ok=True)
            pl.DataFrame({"label": T, "pred": P}).write_parquet(Path("out", name))
        assert advice in refusal(f"report {given}")

    @pytest.mark.parametrize("method", ["to_csv", "to_parquet", "to_json"])
    def test_dask_writes_parts_in_order(self, method):
        getattr(dd.from_pandas(pd.DataFrame({"pred": P * 3, "n": 1}), 15), method)("out")
        lines("a.txt", T * 3)
        assert size_and_accuracy("report out --truth-from a.txt") == (30, 0.7)


class TestUnusedColumns:
    @pytest.mark.parametrize(
        "expression", ["INTERVAL 3 DAY", "label::VARIANT", "uuid()", "MAP {'a': 1}"]
    )
    def test_that_duckdb_writes(self, expression, capfd):
        duckdb.from_df(pd.DataFrame({"label": T, "pred": P})).project(
            f"*, {expression} AS x"
        ).write_parquet("a.parquet")
        assert size_and_accuracy("report a.parquet") == SEVEN_OF_TEN
        assert capfd.readouterr().err == ""

    @pytest.mark.parametrize(
        "column",
        [
            pa.array([0] * 10, pa.timestamp("s", "+05:30")),
            pa.array([decimal.Decimal(1)] * 10, pa.decimal256(50)),
        ],
    )
    @pytest.mark.parametrize("flags", ["", "--where n=1"])
    def test_that_arrow_writes(self, column, flags):
        before = dict(os.environ)
        pq.write_table(pa.table({"x": column, "label": T, "pred": P, "n": [1] * 10}), "a.parquet")
        assert size_and_accuracy(f"report a.parquet {flags}") == SEVEN_OF_TEN
        assert dict(os.environ) == before

    @pytest.mark.parametrize(
        ("sep", "texts"),
        [
            ("\t", ['"Great" film', "plain"]),
            ("\t", ['"opens and never', 'closes until here"']),
            (",", ['5" disk', '"Great" film']),
            (",", [r'"she said \"no, thanks\""', r'"ends in a backslash \\"']),
            (",", ['"a \\"quote\\", and\na break"', "plain"]),
        ],
    )
    @pytest.mark.parametrize("repeats", [1, 90])
    def test_quotes(self, sep, texts, repeats, small_blocks):
        rows = zip(itertools.cycle(texts), T * repeats, P * repeats)
        lines("a.csv", map(sep.join, [("text", "label", "pred"), *rows]))
        assert size_and_accuracy("report a.csv") == (10 * repeats, 0.7)


class TestUsedColumns:
    @pytest.mark.parametrize(
        ("values", "keys"),
        [
            (pd.period_range("2026-01", periods=2, freq="M"), ["2026-01", "2026-02"]),
            (pd.period_range("2026-01", periods=2, freq="Q"), ["2026Q1", "2026Q2"]),
            (pd.interval_range(0, 2), ["(0, 1]", "(1, 2]"]),
            (
                [uuid.UUID(int=255), uuid.UUID(int=2**127)],
                [str(uuid.UUID(int=255)), str(uuid.UUID(int=2**127))],
            ),
        ],
    )
    def test_as_classes_and_as_slices(self, values, keys):
        frame = pd.DataFrame({"label": [values[c] for c in ILL], "pred": [values[c] for c in SAID]})
        duckdb.from_df(frame).write_parquet("a.parquet") if isinstance(
            values, list
        ) else frame.to_parquet("a.parquet")
        for data in (frame, "a.parquet"):
            report = ff.evaluate(data=data, by="label").to_dict()
            assert (report["labels"], size_and_accuracy(report)) == (keys, SEVEN_OF_TEN)

    def test_a_time_with_an_offset(self):
        when = pd.to_datetime(["2026-01-01T01:00+05:30"] * 10)
        pd.DataFrame({"label": T, "pred": P, "when": when}).to_parquet("a.parquet")
        (only,) = as_json("report a.parquet --by when")["slices"]
        assert only["key"]["when"].startswith("2026-01-01 01:00")

    def test_arrow_booleans_with_a_gap(self):
        truth = pd.Series([True, None, False], dtype="bool[pyarrow]")
        assert size_and_accuracy(ff.evaluate(truth, [True] * 3, missing="drop")) == (2, 0.5)

    def test_a_dictionary_of_string_views(self):
        kind = pa.dictionary(pa.uint32(), pa.string_view())
        true, pred = (
            pa.DictionaryArray.from_arrays(
                pa.array(c, pa.uint32()), pa.array(TREES, pa.string_view())
            )
            for c in (TRUE, PRED)
        )
        assert true.type == kind
        assert size_and_accuracy(ff.evaluate(true, pred)) == SEVEN_OF_TEN

    def test_more_rows_than_polars_can_number(self):
        rows = pl.LazyFrame({"label": ILL}).with_row_index(offset=2**32 - 3)
        with pytest.raises(ff.InputError, match=r"polars\[rt64\]"), explaining_row_limit():
            rows.collect()


class TestWorkbooks:
    @staticmethod
    def save(pred, note, *, hidden=False):
        with xlsxwriter.Workbook("a.xlsx") as book:
            sheet = book.add_worksheet("new")
            other = book.add_worksheet("old")
            sheet.write_row(0, 0, ["ill", "pred", "note"])
            for row, (ill, predicted) in enumerate(zip(ILL, SAID, strict=True), 1):
                sheet.write(row, 0, ill)
                sheet.write_formula(row, 1, f"={predicted}", None, pred(predicted))
                sheet.write_formula(row, 2, "=A1:A9", None, note)
            for row, cells in enumerate(
                [("truth", "pred"), *zip(ILL, ILL, strict=True)] if hidden else ()
            ):
                other.write_row(row, 0, cells)
            other.hide()

    def test_formulas_that_were_never_calculated_are_refused_where_used(self):
        self.save(lambda predicted: 0, 0)
        assert "'pred' of a.xlsx has formulas that were never" in refusal(
            "report a.xlsx --truth ill"
        )
        self.save(lambda predicted: predicted, 0)
        assert size_and_accuracy("report a.xlsx --truth ill") == SEVEN_OF_TEN

    def test_a_newer_error_in_an_unused_column(self):
        self.save(lambda predicted: predicted, "#REF!")
        with zipfile.ZipFile("a.xlsx") as old, zipfile.ZipFile("b.xlsx", "w") as new:
            for name in old.namelist():
                new.writestr(name, old.read(name).replace(b"#REF!", b"#SPILL!"))
        assert size_and_accuracy("report b.xlsx --truth ill") == SEVEN_OF_TEN

    def test_a_hidden_sheet_is_read_only_by_name(self):
        self.save(lambda predicted: predicted, 0, hidden=True)
        assert size_and_accuracy("report a.xlsx --truth ill") == SEVEN_OF_TEN
        assert size_and_accuracy("report a.xlsx --sheet old") == (10, 1)

    def test_a_stray_cell_is_refused(self):
        with xlsxwriter.Workbook("a.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["label", "pred"]), sheet.write("CP1048576", 1)
        assert "reaches to CP1048576, but only 3" in refusal("report a.xlsx")

    def test_without_a_header(self):
        workbook(cases=list(zip(T, P, strict=True)))
        assert size_and_accuracy("report a.xlsx --truth 1 --pred 2") == SEVEN_OF_TEN


class TestNumpy:
    @pytest.mark.parametrize("truth", [TRUE, T, np.eye(3)[TRUE], np.array(TRUE, ">i2")[:, None]])
    @pytest.mark.parametrize("kind", [np.float16, np.float32, np.float64])
    def test_an_array_of_scores(self, truth, kind):
        np.save("y.npy", truth), np.save("p.npy", CHANCES.astype(kind))
        assert size_and_accuracy("report p.npy --truth-from y.npy") == SEVEN_OF_TEN

    def test_an_archive_with_other_things_in_it(self):
        np.savez_compressed(
            "a.npz", classes=TREES, labels=TRUE, probs=CHANCES, model=np.array([{}]), seed=1
        )
        assert size_and_accuracy("report a.npz") == SEVEN_OF_TEN

    def test_float32_reaches_its_own_threshold(self):
        np.savez("a.npz", y_true=[1, 0], y_score=np.array([0.7, 0.1], np.float32))
        assert size_and_accuracy("report a.npz --threshold 0.7") == (2, 1)

    def test_nothing_is_unpickled(self):
        np.save("a.npy", np.array([{"label": 1}]))
        assert "need pickle" in refusal("report a.npy")


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"% from Weka\n\n@RELATION trees\n@attribute a {x,y}\n@data\nx\n", "ARFF"),
        (gzip.compress(b"RDX3\nX\n\0\0\0\3"), "R data"),
        (gzip.compress(b"X\n\0\0\0\3\0\4"), "R data"),
        (pickle.dumps([1, 0]), "pickle"),
    ],
)
def test_other_formats_are_named(content, name):
    assert name in refusal(f"report {write(content)}")
