"""Each file format is read, and a damaged file is refused."""

import gzip
import json
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from running import as_json, codes, refusal, run, values, write

import fourfold as ff

from .samples import HEADER, PET_CELLS, PETS, cells, report_on, text, workbook

FRAME = pl.DataFrame(PETS, HEADER, orient="row")
SAVERS = {
    "csv": FRAME.write_csv,
    "tsv": lambda name: FRAME.write_csv(name, separator="\t"),
    "csv.gz": lambda name: write(gzip.compress(text().encode()), name),
    "jsonl.gz": lambda name: write(gzip.compress(FRAME.write_ndjson().encode()), name),
    "parquet": FRAME.write_parquet,
    "categories.parquet": FRAME.cast(pl.Categorical).write_parquet,
    "bytes.parquet": FRAME.cast(pl.Binary).write_parquet,
    "arrow": FRAME.write_ipc,
    "arrows": FRAME.write_ipc_stream,
    "jsonl": FRAME.write_ndjson,
    "json": FRAME.write_json,
    "xlsx": lambda name: workbook(name, Sheet1=[HEADER, *PETS]),
}


@pytest.mark.parametrize("ending", SAVERS)
def test_every_format_by_name_and_on_standard_input(ending):
    SAVERS[ending](name := f"a.{ending}")
    assert cells(as_json(f"report {name}")) == PET_CELLS
    assert cells(as_json("report -", stdin=Path(name).read_bytes())) == PET_CELLS


@pytest.mark.parametrize("ending", ["csv.gz", "parquet", "arrow", "arrows", "json", "xlsx"])
def test_a_cut_off_file_is_refused(ending):
    SAVERS[ending](name := f"a.{ending}")
    write(Path(name).read_bytes()[:-25], name)
    message = refusal(f"report {name}")
    assert "cut off" in message or "damaged" in message


@pytest.mark.parametrize("orient", ["records", "split", "index", "columns", "table"])
def test_the_json_layouts_of_pandas(orient):
    frame = pd.DataFrame(PETS, columns=HEADER, index=[f"img{n}" for n in range(len(PETS))])
    assert cells(report_on(frame.to_json(orient=orient))) == PET_CELLS


def test_json_with_columns_as_lists_or_records_under_a_key():
    assert cells(report_on(json.dumps(FRAME.to_dict(as_series=False)))) == PET_CELLS
    assert cells(report_on(json.dumps({"model": "m", "rows": FRAME.to_dicts()}))) == PET_CELLS


@pytest.mark.parametrize("save", ["write_ndjson", "write_json"])
def test_a_list_of_one_in_json_is_that_label(save):
    nested = FRAME.with_columns(top=pl.concat_list("pred"))
    assert cells(report_on(getattr(nested, save)())) == PET_CELLS
    assert cells(as_json("report a.csv --pred top")) == PET_CELLS


@pytest.mark.parametrize("save", ["write_csv", "write_ndjson", "write_json", "write_parquet", None])
def test_scores_keep_every_digit(save):
    rows = [[1, 0.12345678901234], [0, 0.12345678901233], [1, 2e-30], [0, 1e-30]]
    if save:
        getattr(pl.DataFrame(rows, ["truth", "score"], orient="row"), save)("a")
    else:
        workbook("a", Sheet1=[["truth", "score"], *rows])
    report = as_json("report a --threshold 0.12345678901234")
    assert (report["counts"]["tp"], report["counts"]["fp"], values(report)["roc_auc"]) == (
        1,
        0,
        0.75,
    )


def test_typed_columns():
    pl.DataFrame({"truth": [1, 0, 2], "pred": [1.0, 0.0, 1.0]}).write_parquet("a")
    assert cells(as_json("report a")) == {(0, 0): 1, (1, 1): 1, (2, 1): 1}
    scores = pl.Series([0.7, 0.1, -999], dtype=pl.Float32)
    pl.DataFrame({"truth": [True, False, True], "score": scores}).write_parquet("a")
    report = as_json("report a --threshold 0.7 --na -999 --missing drop")
    assert report["counts"] == {"tp": 1, "fp": 0, "fn": 0, "tn": 1}


def test_sheets():
    other = [HEADER, ["x", "y"]]
    workbook(Notes=[["made by", "me"], ["on", "Monday"]], Test=[HEADER, *PETS])
    report = as_json("report a.xlsx")
    assert (cells(report), "sheet_chosen" in codes(report)) == (PET_CELLS, True)
    workbook(Train=other, Test=[HEADER, *PETS])
    assert "--sheet" in refusal("report a.xlsx")
    assert cells(as_json("report a.xlsx --sheet test")) == PET_CELLS
    assert "'Train' and 'Test'" in refusal("report a.xlsx --sheet Dev")
    assert "for workbooks" in refusal(f"report {write(text())} --sheet Test")


def test_a_sheet_is_found_off_its_corner_and_keeps_its_row_numbers():
    rows = [["Results"], [], ["truth", "score"], [1, 0.9], [], [0, "oops"]]
    assert "'oops' at row 8" in refusal(f"report {workbook(top=2, left=3, Sheet1=rows)}")


def test_a_row_of_nothing_but_errors_has_missing_values():
    workbook(Sheet1=[HEADER, ["#N/A", "#N/A"], *PETS, [], ["#N/A", "#N/A"]])
    assert "no value in 2 rows (the first at row 2)" in refusal("report a.xlsx")
    report = as_json("report a.xlsx --missing drop")
    assert (cells(report), "rows_dropped" in codes(report)) == (PET_CELLS, True)


@pytest.mark.parametrize("names", ["out", "'out/*'", "'out/**'", "out/a.csv out/more out/_SUCCESS"])
def test_several_files_add_up(names):
    Path("out/more").mkdir(parents=True)
    write(text(PETS[:3]), "out/a.csv")
    write("", "out/_SUCCESS")
    FRAME[3:5].select(Pred="pred", Truth="truth").write_parquet("out/more/b.parquet")
    workbook("out/more/c.xlsx", Sheet1=[HEADER, *PETS[5:]])
    assert cells(as_json(f"report {names}")) == PET_CELLS


def test_nothing_counts_twice():
    write(text())
    assert "twice" in refusal("report a.csv ./a.csv")
    FRAME.write_parquet("a.parquet")
    assert "twice" in refusal("report .")


def test_a_fault_names_its_file():
    write(text())
    write("truth,pred\na,a\nb,\n", "b.csv")
    assert "row 3 of b.csv" in refusal("report a.csv b.csv")
    write("truth,x\na,b\n", "b.csv")
    assert "b.csv has no column" in refusal("report a.csv b.csv")


@pytest.mark.parametrize(
    "name", ["nothing.csv", "'*.csv'", ".", pytest.param("x" * 5000, id="long")]
)
def test_a_name_that_finds_nothing(name):
    assert run(f"report {name}").status == 2


@pytest.mark.parametrize("save", ["write_parquet", "write_ipc"])
def test_durations_are_neither_counts_nor_labels(save):
    counts = pl.DataFrame({"": ["cat", "dog"], "cat": [5, 2], "dog": [1, 7]})
    getattr(counts.cast({"cat": pl.Duration}), save)("a")
    assert "one plain value" in refusal("report a")
    assert "one plain value" in refusal("report a --truth cat --pred dog")


def test_an_impossible_date_matters_only_in_a_column_that_is_used():
    day = pl.lit(2**31 - 1).cast(pl.Date)
    FRAME.with_columns(day=day, days=pl.concat_list(day)).write_parquet("a")
    assert cells(as_json("report a")) == PET_CELLS
    assert "damaged" in refusal("report a --by day")


def test_json_whose_first_line_only_looks_like_a_record():
    assert cells(report_on('{"truth": {"0": 1}\n, "pred": {"0": 0}}')) == {(1, 0): 1}


@pytest.mark.parametrize("end", ["\n", ","])
def test_half_a_surrogate_pair_in_a_name_or_a_label(end):
    records = end.join(2 * [json.dumps({"\ud800 true": "\ud800", "pred": "\ud800"})])
    write(records if end == "\n" else f"[{records}]")
    report = as_json("report a.csv -o a.html -o b.csv -o a.md")
    assert cells(report) == {(r"\ud800", r"\ud800"): 2}


def test_counts_whose_sum_overflows():
    write("truth,pred,n\na,a,1e308\nb,b,1e308\n")
    with pytest.raises(ff.InputError, match="add up to"):
        ff.evaluate(data="a.csv", count="n")


def test_weights_further_apart_than_floats_reach():
    report = report_on("truth,pred,w\na,b,5e-324\nc,d,1e20\n", "--weight w --interval none")
    assert "vanish" in report["classes"][0]["metrics"]["recall"]["undefined"]


def test_a_score_beside_nothing_but_missing_labels():
    assert "no value" in refusal(f"report {write(text([['', '', 0.5]], [*HEADER, 'score']))}")


@pytest.mark.parametrize("sep", ["c", "0"])
def test_a_separator_may_be_a_letter_or_a_digit(sep):
    content = text([["a", "a"], ["b", "a"]], sep=sep)
    assert cells(report_on(content, f"--sep {sep}")) == {("a", "a"): 1, ("b", "a"): 1}


@pytest.mark.parametrize("codec", ["unicode_escape", "idna", "punycode", "base64"])
def test_a_codec_that_is_not_for_files(codec):
    assert "names no encoding" in refusal(f"report {write(text())} --encoding {codec}")
