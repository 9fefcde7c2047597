"""One table gives one answer, whatever separator, encoding or title it was saved with."""

import unicodedata

import numpy as np
import pandas as pd
import pytest
from running import as_json, codes, refusal, values, write

from .samples import HEADER, PET_CELLS, PETS, cells, report_on, text

NUMBERED = [[n, *row] for n, row in enumerate(PETS, 1)]
QUOTED = [[f'"{cell}"' for cell in row] for row in NUMBERED]
WAYS = {
    "semicolons": text(sep=";"),
    "bars": text(sep="|"),
    "aligned with spaces": text(sep="   "),
    "Excel's sep line": "sep=;\n" + text(sep=";"),
    "CRLF": text(end="\r\n"),
    "CR": text(end="\r"),
    "CRCRLF": text(end="\r\r\n"),
    "no last line end": text().strip(),
    "BOM": text().encode("utf-8-sig"),
    "UTF-16": text(sep="\t", end="\r\n").encode("utf-16"),
    "UTF-16 without a mark": text().encode("utf-16-be"),
    "UTF-32": text().encode("utf-32"),
    "title": "Results, model 3\n\n" + text(),
    "title with a stray quote": '"Results\n' + text(),
    "padded title": "Results,,\n,,\n" + text(NUMBERED, ["id", *HEADER]),
    "comments": "# made today\n# by me\n" + text() + "# the end\n",
    "comment that names the columns": "# columns: label, prediction\n" + text(),
    "NumPy's header": "# " + text(),
    "groups above the header": "Case,,Model\n" + text(NUMBERED, ["id", "species", "pred_species"]),
    "wrapped header": text(header=['"true\nlabel"', '"predicted\nlabel"']),
    "empty rows": "\n" + text(end="\n\n,\n"),
    "rows of spaces": text(end='\n , \n"",""\n'),
    "empty columns": text([["", t, "", p, ""] for t, p in PETS], ["", "truth", "", "pred", ""]),
    "trailing separators": text([[*row, ""] for row in PETS]),
    "pandas' index": pd.DataFrame(PETS, columns=HEADER).to_csv(),
    "R's write.csv": text(QUOTED, ['""', '"truth"', '"pred"']),
    "R's write.table": text(QUOTED, ['"truth"', '"pred"']),
    "R's write.table with tabs": text(NUMBERED, sep="\t"),
    "header in capitals": text(header=[" TRUE LABEL", "Predicted  Label "]),
    "spaces around values": text(sep=" , ", end="\xa0\n"),
    "spaces around quotes": text(QUOTED, ["id", *HEADER], sep=" , "),
    "joined files": text(PETS[:3]) + ",\n\ufeff" + text(PETS[3:]),
    "code fence": "```csv\n" + text() + "```\n",
    "NUL in another column": text(
        [[*PETS[0], "\0"], *([*r, ""] for r in PETS[1:])], [*HEADER, "x"]
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_same_as_clean(way):
    assert cells(report_on(WAYS[way])) == PET_CELLS


def test_numpy_savetxt():
    np.savetxt("a.txt", [[1, 0.9], [0, 0.6], [0, 0.1]], header="y_true y_score")
    assert as_json("report a.txt")["counts"] == {"tp": 1, "fp": 1, "fn": 0, "tn": 1}


def test_a_case_that_looks_like_a_header_of_numbers_counts():
    report = report_on("0,1\n0,1\n1,1\n0,1\n", "--truth 0 --pred 1")
    assert cells(report) == {(0, 1): 2, (1, 1): 1}


def test_a_row_that_could_be_a_case_is_never_skipped_in_silence():
    content = 'truth,pred\n#1,#1\n"# 2",#1\n'
    assert report_on(content)["labels"] == ["# 2", "#1"]
    write(content + "# 3,#1\n")
    assert "Row 4 of a.csv, '# 3,#1', could be a case" in refusal("report a.csv")
    write("cat,dog\n" + text())
    assert "Row 1 of a.csv, 'cat, dog', looks like a case" in refusal("report a.csv")


def test_a_title_or_a_comment_as_wide_as_the_table_is_pointed_out():
    report = report_on("Model,forest\n" + text() + "# made today, by me\n")
    assert cells(report) == PET_CELLS
    assert {"rows_above_header", "rows_taken_for_comments"} <= set(codes(report))


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        *(
            ("cp1252", labels)
            for labels in [
                "bénin malin",
                "Müller Größe",
                "año niño",
                "brûlée crème",
                "modéré élevé",
                "blå grøn",
            ]
        ),
        *(
            ("cp949", labels)
            for labels in ["불량 정상", "개 고양이", "양성 음성", "남 여", "A등급 B등급", "1급 2급"]
        ),
        ("cp1251", "кошка собака"),
        ("cp932", "スパム 正常"),
    ],
)
def test_legacy_encodings_give_the_right_text(encoding, labels):
    one, other = labels.split()
    report = report_on(text([[one, one], [one, other], [other, other]]).encode(encoding))
    assert cells(report) == {(one, one): 1, (one, other): 1, (other, other): 1}
    assert "encoding_guessed" in codes(report)


@pytest.mark.parametrize("labels", ["no sí", "não sim", "AÇÃO OPÇÃO", "d’or €5"])
def test_labels_too_short_to_tell_by_need_the_option_but_are_counted_right(labels):
    one, other = labels.split()
    guessed = report_on(text([[one, one], [one, other], [other, other]]).encode("cp1252"))
    assert "encoding_guessed" in codes(guessed)
    assert guessed["metrics"]["accuracy"]["value"] == 2 / 3
    named = as_json("report a.csv --encoding cp1252")
    assert cells(named) == {(one, one): 1, (one, other): 1, (other, other): 1}


def test_an_encoding_can_be_named():
    report = report_on(text([["kočka", "pes"]]).encode("cp1250"), "--encoding cp1250")
    assert (report["labels"], "encoding_guessed" in codes(report)) == (["kočka", "pes"], False)
    assert "Line 2" in refusal("report a.csv --encoding utf-8")
    assert "names no encoding" in refusal("report a.csv --encoding klingon")


def test_composed_and_decomposed_accents_are_one_class():
    assert cells(report_on(text([["é", unicodedata.normalize("NFD", "é")]]))) == {("é", "é"): 1}


@pytest.mark.parametrize(
    ("sep", "scores"),
    [
        (";", ["0,701", "0,7", "0,05"]),
        (",", ['"0,701"', '"0,7"', '"0,05"']),
        (",", ["70.1%", "70%", "5%"]),
        (";", ["70,1 %", "70 %", "5 %"]),
        (",", [" 7.01E-1 ", ".7", "−1"]),
    ],
)
def test_ways_to_write_a_score(sep, scores):
    content = text(zip([1, 0, 0], scores, strict=True), ["truth", "score"], sep)
    report = report_on(content, "--threshold 0.701")
    assert (report["counts"], values(report)["roc_auc"]) == (
        {"tp": 1, "fp": 0, "fn": 0, "tn": 2},
        1,
    )


def test_a_comma_that_could_mark_thousands_needs_the_option():
    write("truth;pred;w\n1;1;1,500\n0;0;2\n")
    assert "--decimal" in refusal("report a.csv --weight w")
    assert as_json("report a.csv --weight w --decimal ,")["counts"]["tp"] == 1.5
    assert as_json("report a.csv --weight w --decimal .")["counts"]["tp"] == 1500


def test_a_separator_can_be_named():
    assert "--sep" in refusal(f"report {write(text(sep=':'))}")
    assert cells(as_json("report a.csv --sep :")) == PET_CELLS
    assert "no separator" in refusal("report a.csv --sep ::")


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("", "empty"),
        ("truth,pred\n", "empty below its header"),
        ("cat,dog\ndog,dog\ncat,cat\n", "no header"),
        ("truth,score\n1,0,9\n0,0,2\n", "Row 2 of a.csv has 3 fields"),
        ("truth,pred\na,b\npred,truth\nb,a\n", "Row 3 of a.csv repeats the header"),
        ('// run 3\n[{"truth": 1, "pred": 1}]', "not valid JSON"),
        (b"\xd0\xcf\x11\xe0rest", "Excel"),
        (bytes(range(256)) * 4, "known format"),
    ],
)
def test_a_refusal_names_the_cause(content, named):
    assert named in refusal(f"report {write(content)}")
