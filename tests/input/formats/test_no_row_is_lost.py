"""Rows, parts of files and files of a folder are counted, or the run stops and names them."""

import bz2
import gzip
import io
import json
import zipfile
from collections import Counter
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from running import advised, as_json, refusal, write

from fourfold._input.formats import json_records

from ..trees import ILL, SAID, SEVEN_OF_TEN, P, T, csv, lines, size_and_accuracy
from .samples import HEADER, PET_CELLS, PETS, cells, report_on, text, workbook

FRAME = pl.DataFrame({"label": T, "pred": P})
DEEP = '{"a": ' * 12 + "1" + "}" * 12
TOKENS = ["gt", "label", "p", "-DOCSTART-", "&", "#", "#1", '"', ",", "true", "time", "1,000", "2"]


def message_of(report, code):
    """The message of a report's one finding with this code."""
    (message,) = [finding["message"] for finding in report["findings"] if finding["code"] == code]
    return message


def saved(frame, method):
    """The bytes that a Polars method, such as "write_csv", writes for a frame."""
    getattr(frame, method)(content := io.BytesIO())
    return content.getvalue()


class TestTokensAndTags:
    @staticmethod
    def save(name, token, sep, *tag_columns):
        words = [token, "Mira", token, "sold", "it", token, "to", "us", "today", "."]
        rows = [sep.join(map(str, row)) for row in zip(words, *tag_columns, strict=True)]
        return lines(name, [rows[0], "", *rows[1:4], "", *rows[4:]])

    @pytest.mark.parametrize("sep", ["\t", " "])
    @pytest.mark.parametrize("token", TOKENS)
    def test_two_files_stay_in_line(self, token, sep):
        self.save("a.conll", token, sep, T)
        self.save("b.conll", token, sep, P)
        report = as_json("report b.conll --truth-from a.conll --truth 2 --pred 2")
        assert cells(report) == Counter(zip(T, P, strict=True))

    @pytest.mark.parametrize("flags", ["", "--no-header"])
    @pytest.mark.parametrize("sep", ["\t", " "])
    @pytest.mark.parametrize("token", ["p", "#", '"'])
    def test_a_token_may_be_used(self, token, sep, flags):
        self.save("a.conll", token, sep, ILL, SAID)
        report = as_json(f"report a.conll --truth 2 --pred 3 --by 1 {flags}")
        assert size_and_accuracy(report) == SEVEN_OF_TEN
        assert {part["key"]["1"]: part["n"] for part in report["slices"]}[token] == 3

    def test_a_first_tag_that_never_recurs(self):
        lines("a.conll", ["label B-LOC B-ORG", "b O O", "c B-PER O", "d O O"])
        assert size_and_accuracy("report a.conll --truth 2 --pred 3") == (4, 0.5)

    def test_comments_of_a_treebank(self):
        rows = [f"w{n} {true} {pred}" for n, (true, pred) in enumerate(zip(T, P, strict=True))]
        lines("a.conll", ["# sent_id = 1", *rows[:5], "", "# sent_id = 2", *rows[5:]])
        assert size_and_accuracy("report a.conll --truth 2 --pred 3") == SEVEN_OF_TEN

    def test_a_header_whose_first_name_is_a_token_too(self):
        words = ["word", *(f"w{n}" for n in range(9))]
        for name, tags in (("a.txt", T), ("b.txt", P)):
            lines(name, map("\t".join, [("word", "label"), *zip(words, tags, strict=True)]))
        assert size_and_accuracy("report b.txt --truth-from a.txt") == SEVEN_OF_TEN

    def test_a_token_is_not_the_types_that_orange_writes(self):
        lines("a.txt", ["word\tlabel\tpred", "time\tO\tO", "", "flies\tO\tB-PER"])
        assert size_and_accuracy("report a.txt") == (2, 0.5)


class TestFirstRows:
    @pytest.mark.parametrize(
        ("first", "rest"),
        [
            (["elm"], []),
            (["to\tTO"], ["to\tTO"]),
            (["gt\tSYM"], [*(f"w{n}\tbirch" for n in range(300)), "lt\tSYM"]),
        ],
        ids=["alone", "repeated", "recurs late"],
    )
    def test_one_that_could_be_either_is_a_question(self, first, rest):
        start = "w\t" if "\t" in first[0] else ""
        for name, tags in (("a.txt", T), ("b.txt", P)):
            tagged = [f"{n}{start}{tag}" if start else tag for n, tag in enumerate(tags)]
            lines(name, [*first, *tagged, *rest])
        as_case, _ = advised("report b.txt --truth-from a.txt")
        extra = 1 + len(rest)
        columns = "--truth 2 --pred 2" if start else ""
        assert size_and_accuracy(f"{as_case} {columns}") == (10 + extra, (7 + extra) / (10 + extra))

    @pytest.mark.parametrize("header", [[], ["pred"]])
    def test_the_other_files_length_settles_it(self, header):
        lines("a.txt", ["species", *T])
        lines("b.txt", [*header, *P])
        assert size_and_accuracy("report b.txt --truth-from a.txt") == SEVEN_OF_TEN

    def test_names_that_say_no_role_are_still_a_header(self):
        images = [f"{n}.png" for n in range(10)]
        csv(image=images, species=T)
        csv("b.csv", image=images, species=P)
        assert size_and_accuracy("report b.csv --truth-from a.csv") == SEVEN_OF_TEN

    def test_a_part_of_one_row_is_not_an_empty_file(self):
        write(text(PETS[1:], PETS[0]))
        write("cat,dog\n", "b.csv")
        (command,) = advised("report a.csv b.csv --truth 1 --pred 2")
        assert cells(as_json(command)) == Counter(map(tuple, [*PETS, ["cat", "dog"]]))

    def test_classes_that_equal_the_numbers_of_the_columns(self):
        write("a,1,1\nb,1,2\nc,2,3\nd,3,3\n")
        assert size_and_accuracy("report a.csv --truth 2 --pred 3") == (4, 0.5)

    @pytest.mark.parametrize("first", ["#1,cat,cat", '"Hi,cat,cat'])
    def test_an_odd_one_is_no_title(self, first):
        write(f"{first}\n" + "".join(f"n{n},{t},{p}\n" for n, (t, p) in enumerate(PETS[1:])))
        assert cells(as_json("report a.csv --truth 2 --pred 3")) == PET_CELLS

    @pytest.mark.parametrize("flags", ["", "--no-header"])
    def test_one_that_starts_as_a_comment(self, flags):
        write("# 1 fan,cat,dog\n" + "".join(f"n{n},{t},{p}\n" for n, (t, p) in enumerate(PETS)))
        assert "Row 1 of a.csv" in refusal(f"report a.csv --truth 2 --pred 3 {flags}")

    def test_a_repeat_of_the_header_that_could_be_a_case(self):
        write(text([*PETS, ["truth", "cat"], HEADER]))
        assert "Row 10 of a.csv repeats the header" in refusal("report a.csv")

    @pytest.mark.parametrize("sep", [",", " "])
    def test_a_comment_among_numbers_is_still_one(self, sep):
        write(
            text([*zip(ILL, SAID, strict=True), ["#" if sep == " " else "# the", "end"]], sep=sep)
        )
        assert size_and_accuracy("report a.csv") == SEVEN_OF_TEN

    def test_a_ragged_row_that_starts_with_a_hash(self):
        write("text,truth,pred\nfine,cat,dog\n#cats, always,cat,dog\n")
        assert "Row 3 of a.csv has 4 fields" in refusal("report a.csv")


@pytest.mark.usefixtures("small_blocks")
def test_a_matrix_whose_blocks_take_different_readers():
    names = [f"c{number}" for number in range(60)]
    write(text([[name, *[1] * 60] for name in names], ["", *names]) + "# the end\n")
    assert size_and_accuracy("report a.csv") == (3600, 1 / 60)


class TestFolders:
    @pytest.fixture(autouse=True)
    def _january(self):
        Path("out").mkdir()
        FRAME.write_csv("out/jan.csv")

    @pytest.mark.parametrize(
        ("name", "content"),
        [
            ("feb.csv.bz2", bz2.compress(saved(FRAME, "write_csv"))),
            ("feb.zip", b"PK\x03\x04rest"),
            ("feb.xls", b"\xd0\xcf\x11\xe0rest"),
            ("feb.pkl", b"\x80\x04rest"),
            ("feb.json", saved(FRAME, "write_json")),
            ("cut.json", saved(FRAME, "write_json")[:-9]),
            ("feb.txt", saved(FRAME, "write_csv")),
            ("feb.out", b"job started\n" + saved(FRAME, "write_csv")),
            ("part-00000", saved(FRAME, "write_parquet")),
            ("part-00001", b"birch,birch\nbirch,larch\n"),
        ],
    )
    def test_a_file_that_may_hold_cases_stops_the_run(self, name, content):
        write(content, f"out/{name}")
        assert f"{name} may hold cases" in refusal("report out")
        assert size_and_accuracy("report 'out/**/*.csv'") == SEVEN_OF_TEN

    def test_other_endings_and_links_are_read(self):
        FRAME.write_parquet("out/feb.pq")
        FRAME.write_csv("out/mar.tab", separator="\t")
        Path("elsewhere").mkdir()
        FRAME.write_csv("elsewhere/apr.csv")
        Path("out/link").symlink_to("../elsewhere")
        Path("out/loop").symlink_to(".")
        assert size_and_accuracy("report out") == (40, 0.7)

    def test_a_broken_link_stops_the_run(self):
        Path("out/feb.csv").symlink_to("gone.csv")
        assert "feb.csv may hold cases" in refusal("report out")

    def test_a_log_and_an_archive_of_code_do_not_stop_the_run(self):
        write("job started\nwrote label and pred\n", "out/job.log")
        with ZipFile("out/code.zip", "w") as archive:
            archive.writestr("src/train.py", "pass")
        assert size_and_accuracy("report out") == SEVEN_OF_TEN

    def test_what_is_no_table_makes_no_difference(self):
        for name in ("_SUCCESS", ".jan.csv.crc", "README.md", "roc.png", "run.py", "~$a.xlsx"):
            write("label,pred\na,b\n", f"out/{name}")
        assert as_json("report out") == as_json("report out/jan.csv")

    def test_what_is_passed_over_is_named(self):
        write('{"seed": 1, "depth": 3, "rate": 0.1}', "out/config.json")
        write(b"\x80\x04rest", "out/model.pkl")
        FRAME.write_csv("out/_old.csv")
        write(json.dumps(as_json("report out/jan.csv")), "out/report.json")
        report = as_json("report out")
        assert size_and_accuracy(report) == SEVEN_OF_TEN
        named = "'config.json', 'model.pkl', 'report.json' and '_old.csv'"
        assert named in message_of(report, "files_passed_over")

    def test_a_deep_pattern_that_matches_a_folder(self):
        Path("out/june").mkdir()
        FRAME.write_csv("out/june/a.csv")
        assert size_and_accuracy("report 'out/**/j*'") == (20, 0.7)


class TestAppendedBatches:
    @pytest.mark.parametrize("method", ["write_parquet", "write_ipc"])
    @pytest.mark.parametrize("sizes", [(5, 5), (3, 200_000), (200_000, 3)])
    def test_files_are_refused(self, method, sizes):
        draw = np.random.default_rng(0)
        frames = (pl.DataFrame({"label": np.arange(n) % 2, "p": draw.random(n)}) for n in sizes)
        write(b"".join(saved(frame, method) for frame in frames))
        assert "one after another" in refusal("report a.csv")

    def test_arrow_streams_are_all_read(self):
        with Path("a.arrows").open("wb") as file:
            for part in FRAME.to_arrow().to_batches(4):
                with pa.ipc.new_stream(file, part.schema) as stream:
                    stream.write(part)
        assert size_and_accuracy("report a.arrows") == SEVEN_OF_TEN

    def test_gzip_members_are_all_read(self):
        write(gzip.compress(text(PETS[:3]).encode()) + gzip.compress(text(PETS[3:]).encode()))
        assert cells(as_json("report a.csv")) == PET_CELLS

    @pytest.mark.parametrize("save", [np.save, np.savez])
    def test_arrays_are_refused(self, save):
        with Path("a").open("wb") as file:
            save(file, np.c_[ILL, SAID])
            save(file, np.c_[ILL, SAID])
        assert "one after another" in refusal("report a --truth 1 --pred 2")

    @pytest.mark.parametrize("cut", [5, 7])
    def test_numbered_arrays_are_refused(self, cut):
        np.savez("a.npz", y_true=T[:cut], y_pred=P[:cut], y_true_2=T[cut:], y_pred_2=P[cut:])
        assert "look like batches" in refusal("report a.npz")

    def test_another_set_of_cases_is_a_question(self):
        np.savez("a.npz", train_true=T * 2, train_pred=T * 2, test_true=T, test_pred=P)
        report = as_json(advised("report a.npz")[1])
        assert size_and_accuracy(report) == SEVEN_OF_TEN
        assert "'train_true' and 'train_pred'" in message_of(report, "arrays_passed_over")

    def test_an_array_that_is_saved_again_is_refused(self):
        np.savez("a.npz", y_true=T, y_pred=P)
        with zipfile.ZipFile("a.npz", "a") as archive, pytest.warns(UserWarning, match="Duplicate"):
            archive.writestr("y_pred.npy", archive.read("y_true.npy"))
        assert "parts of one name" in refusal("report a.npz")

    def test_json_documents_are_refused(self):
        write(2 * f"{FRAME.write_json()}\n")
        assert "Line 2" in refusal("report a.csv")
        write(json.dumps({"first": FRAME[:9].to_dicts(), "last": FRAME[9:].to_dicts()}))
        assert "'first' and 'last'" in refusal("report a.csv")


class TestMergedCells:
    @pytest.mark.parametrize(("top", "left"), [(0, 0), (3, 2)])
    def test_an_index_of_several_levels(self, top, left):
        sites = ["north"] * 10 + ["south"] * 10
        frame = pd.DataFrame({"site": sites, "id": range(20), "label": T * 2, "pred": T + P})
        with pd.ExcelWriter("a.xlsx") as book:
            pd.DataFrame(["notes"]).to_excel(book, sheet_name="about", header=False, index=False)
            frame.set_index(["site", "id"]).to_excel(book, startrow=top, startcol=left)
        assert size_and_accuracy("report a.xlsx --where site=south") == SEVEN_OF_TEN

    @staticmethod
    def save(last):
        with xlsxwriter.Workbook("a.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.merge_range("A1:B1", "Results")
            sheet.write_row("A2", HEADER)
            sheet.merge_range("A3:A5", "cat")
            sheet.write_column("B3", ["cat", "cat", "dog"])
            sheet.write_row("A6", ["dog", "cat"])
            sheet.merge_range("A7:B9", last)

    def test_down_and_across_below_a_title(self):
        self.save("dog")
        assert cells(as_json("report a.xlsx")) == PET_CELLS

    def test_a_note_across_the_table_is_no_case(self):
        self.save("Checked on Monday")
        assert "Row 7 of a.xlsx, 'Checked on Monday'" in refusal("report a.xlsx")

    def test_a_sheets_cases_above_its_header(self):
        workbook(Sheet1=[*PETS[:2], HEADER, *PETS[2:]])
        assert "looks like a case" in refusal("report a.xlsx")


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("form", ["lines", "list"])
class TestRepeatedKeys:
    @staticmethod
    def save(form, odd, before):
        rows = ['{"label": 1, "pred": 1}'] * before + [odd, '{"label": 0, "pred": 0}']
        return write("\n".join(rows) if form == "lines" else f"[{','.join(rows)}]")

    @pytest.mark.parametrize("before", [0, 2100])
    @pytest.mark.parametrize(
        "fields",
        [
            '"pred": 1, "pred": 0',
            '"pred": null, "pred": 0',
            f'"pred": 1, "x": {DEEP}, "pred": 0',
            '"pred": 1, "pred": 0, "pred": 1',
            r'"pred": 1, "x": {"y": "}"}, "pr\u0065d" : 0',
        ],
    )
    def test_different_values_are_refused(self, form, fields, before):
        name = self.save(form, f'{{"label": 1, {fields}}}', before)
        message = refusal(f"report {name}")
        assert "'pred' two values" in message
        assert f" {before + 1:,}." in message

    @pytest.mark.parametrize("fields", ['"pred": 0', '"x": 1, "x": 2', '"x": {"pred": 1}'])
    def test_harmless_ones_are_read(self, form, fields):
        name = self.save(form, f'{{"label": 1, "pred": 0, {fields}}}', 2)
        assert size_and_accuracy(f"report {name}") == (4, 0.75)


def test_a_key_that_recurs_in_a_nested_record_keeps_the_quick_reader():
    block = b'{"old": {"pred": 1}, "text": "\\"pred\\": {", "pred": 0}\n{"pred": null}\n'
    assert json_records._parse_with_polars(block, {"pred": "0"})["0"].to_list() == ["0", None]


def test_a_repeated_key_above_the_records():
    rows = FRAME.write_json()
    write(f'{{"a": {rows}, "a": {FRAME[:4].write_json()}}}')
    assert "repeats a key" in refusal("report a.csv")
    assert size_and_accuracy(report_on(f'{{"v": 1, "v": 2, "a": {rows}}}')) == SEVEN_OF_TEN
