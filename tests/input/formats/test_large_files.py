"""Faults far from the start, with blocks so small that a few thousand rows make many."""

import csv
import gzip
import random
import zipfile
from collections import Counter
from pathlib import Path

import polars as pl
import pytest
from running import as_json, refusal, write

from fourfold._columns import classes
from fourfold._input.formats import excel_survey, json_records
from fourfold._input.formats.limits import LONGEST_LINE

from .samples import HEADER, PETS, cells, report_on, text, workbook

GOOD = "1,0.9,x\n0,0.2,y\n" * 1100
START = "Title\n\ntruth,score,note\n" + GOOD  # so the next row is 2,204
LINES = '{"truth": 1, "score": 0.9}\n{"truth": 0, "score": 0.2}\n' * 1010 + "\n"


@pytest.mark.usefixtures("small_blocks")
class TestAcrossBlocks:
    @pytest.mark.parametrize(
        ("rest", "named"),
        [
            ("1,oops,x\n" + GOOD, "'oops' at row 2,204"),
            ("1,,x\n" + GOOD, "row 2,204"),
            ("2,0.5,x\n" + GOOD, "row 2,204"),
            ('\n1,0.5,"two\nlines"\n# note\n1,oops,x\n', "'oops' at row 2,207"),
            ("1,0.5\n" + GOOD, "Row 2,204 of a.csv has 2 fields"),
            ("1,0.5,x,y\n1,0.5\n" + GOOD, "Row 2,204 of a.csv has 4 fields"),
            ('1,"0.5,x\n' + GOOD, "quote opens in row 2,204"),
            ('1,"0.5,x\n' + GOOD + '1,0.5,"y"\n', "Row 2,204 of a.csv has a quote"),
            ("1,0.", "Row 2,204 of a.csv has 2 fields"),
            ("1,0.5,x\0\0\0\0", "cut off"),
        ],
        ids=lambda value: repr(value[:12]),
    )
    def test_a_late_fault_is_reported_with_its_row(self, rest, named):
        assert named in refusal(f"report {write(START + rest)}")

    @pytest.mark.parametrize(
        "line", ['{"truth": 1, "score": "oops"}', '{"truth": 1}', '{"truth": [1]}', "5", '{"tru']
    )
    def test_a_late_fault_in_json_lines(self, line):
        assert "line 2,022" in refusal(f"report {write(LINES + line)}").lower()

    def test_a_late_fault_in_parquet(self):
        pl.DataFrame({"truth": [1, 0] * 1100, "score": [0.5] * 2199 + [None]}).write_parquet("a")
        assert "row 2,200" in refusal("report a")

    def test_a_cut_off_gzip(self):
        assert "cut off" in refusal(f"report {write(gzip.compress(START.encode())[:-9])}")

    def test_a_late_label_is_not_retyped(self):
        report = report_on(text([[1, 1]] * 2200 + [["other", 1]]))
        assert cells(report) == {("1", "1"): 2200, ("other", "1"): 1}

    @pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp949"])
    def test_characters_may_come_late_and_span_blocks(self, encoding):
        report = report_on(text([["a", "a"]] * 1500 + [["고양이", "개"]] * 500).encode(encoding))
        assert cells(report) == {("a", "a"): 1500, ("고양이", "개"): 500}

    def test_two_encodings_in_one_file_are_refused(self):
        write(text([["é", "é"]] * 2000).encode() + "é,é\n".encode("cp1252"))
        assert "Line 2,002" in refusal("report a.csv")

    @pytest.mark.parametrize(("sep", "end"), [(",", "\n"), (";", "\r\n"), ("\t", "\n")])
    def test_quoted_fields_agree_with_what_was_written(self, sep, end):
        draw = random.Random(0)
        labels = ["a", 'b" ,c', "d\ne", "f;g\th", "#i"]
        pieces = ["x", '"', ",", ";", "\n", "\r\n", "\n\n", "\n# ", "\ntruth,pred\n", "y" * 40]
        rows = [
            [
                "".join(draw.choices(pieces, k=draw.choice([0, 3, 6, 200]))),
                *draw.choices(labels, k=2),
            ]
            for _ in range(80)
        ]
        with Path("a.csv").open("w", newline="") as file:
            csv.writer(file, delimiter=sep, lineterminator=end).writerows(
                [["text", *HEADER], *rows]
            )
        assert cells(as_json("report a.csv")) == Counter((t, p) for _, t, p in rows)


def test_the_longest_line():
    assert "16 MB" in refusal(f"report {write(text() + 'x' * (LONGEST_LINE + 1))}")
    assert report_on(text([["a", "a", "x" * (2 << 20)]], [*HEADER, "note"]))["n"] == 1


def test_the_most_columns():
    assert "limit is 50,000" in refusal(f"report {write(text([range(60_000)], range(60_000)))}")


@pytest.mark.parametrize("before", ["", LINES], ids=["first", "late"])
def test_the_deepest_json(before):
    write(before + '{"truth": 1, "score": 1, "x": ' + "[" * 100_000 + "]" * 100_000 + "}\n")
    assert "more than 100 deep" in refusal("report a.csv")


def test_the_largest_json(monkeypatch):
    monkeypatch.setattr(json_records, "LARGEST_JSON", 100)
    write("[" + ",\n".join(['{"truth": 1, "pred": 1}'] * 9) + "]")
    assert "JSON Lines" in refusal("report a.csv")


def test_the_largest_workbook(monkeypatch):
    with zipfile.ZipFile(workbook(Sheet1=[HEADER, *PETS]), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding", bytes(2 << 20))
    monkeypatch.setattr(excel_survey, "LARGEST_WORKBOOK", 1 << 20)
    assert "unpacks to" in refusal("report a.xlsx")


def test_a_stray_cell_far_out_in_a_sheet():
    workbook(top=1_000_000, left=16_000, Sheet1=[["x"]])
    assert "stray cells" in refusal("report a.xlsx")


def changed_workbook(old, new):
    """Save the pets' workbook with `old` replaced by `new` in its XML, and return its name."""
    with (
        zipfile.ZipFile(workbook(Sheet1=[HEADER, *PETS])) as sound,
        zipfile.ZipFile("b.xlsx", "w") as changed,
    ):
        for name in sound.namelist():
            changed.writestr(name, sound.read(name).decode().replace(old, new))
    return "b.xlsx"


@pytest.mark.parametrize("address", ['"XFD1048576"', "'xfd1048576'", '"B4294967295"', '"ZZZZZZ2"'])
def test_a_cell_whose_address_is_far_from_its_row(address):
    name = changed_workbook('"B2"', address)
    assert "stray cells" in refusal(f"report {name}")


def test_a_workbook_that_claims_more_texts_than_it_could_hold():
    name = changed_workbook('uniqueCount="', 'uniqueCount="429496729')
    assert "damaged" in refusal(f"report {name}")


def test_the_most_classes(monkeypatch):
    monkeypatch.setattr(classes, "MOST_CLASSES", 10)
    assert "over 10 different" in refusal(f"report {write(text([n, n] for n in range(11)))}")


def test_ids_given_as_labels_get_a_hint():
    write(text([[f"img{n}", "cat", "cat"] for n in range(100)], ["id", *HEADER]))
    assert "looks like ids" in refusal("report a.csv --truth id")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_rows_keep_their_numbers_after_runs_of_blank_lines(ending):
    write(ending.join(["label,score", "1,0.9", *[""] * 3000, "0,0.1", "", "", "0,high", ""]))
    assert "'high' at row 3,006" in refusal("report a.csv")


@pytest.mark.usefixtures("small_blocks")
def test_quoted_line_breaks_that_cross_blocks_lose_no_row():
    texts = [f'"say ""{n}"",' + "\n" * (n % 4) + 'then, go"' for n in range(2000)]
    rows = [f"{text},{n % 2},{n % 3 % 2}" for n, text in enumerate(texts)]
    write("\n".join(["text,label,pred", *rows, ""]))
    assert cells(as_json("report a.csv")) == Counter((n % 2, n % 3 % 2) for n in range(2000))
    write("\n".join(["text,label,pred", *rows, "last,1,"]))
    assert "row 2,002" in refusal("report a.csv")


@pytest.mark.parametrize("text", ['"Hello there', r'"nail 5\""', '"Hi" she said "'])
def test_an_odd_quote_near_the_end_of_an_unused_column_changes_nothing(text):
    write(f"truth,pred,text\n1,1,good\n0,0,fine\n1,0,{text}\n0,1,bad\n")
    assert as_json("report a.csv")["n"] == 4


def test_stray_quotes_on_either_side_of_a_blocks_end_swallow_no_row():
    texts = {25_300: '"Hello there', 25_900: 'a nail of 5"'}
    rows = (f"{n % 2},{n // 3 % 2},{texts.get(n, 'x' * 36)}\n" for n in range(40_000))
    write("truth,pred,text\n" + "".join(rows))
    assert as_json("report a.csv")["n"] == 40_000
