"""Which spellings of a label in a file are one class."""

import pytest
from running import as_json, codes, refusal, values, write

from .samples import report_on, text


def table(truth, pred):
    return text(zip(truth.split(), pred.split(), strict=True))


@pytest.mark.parametrize(
    ("truth", "pred", "labels", "accuracy", "finding"),
    [
        ("TRUE false True", "true FALSE true", [False, True], 1, None),
        ("Yes no YES", "yes No yes", ["no", "yes"], 1, None),
        ("TRUE Yes 1 no", "1 1 true 0", [0, 1], 1, None),
        ("Yes no maybe", "yes NO maybe", ["maybe", "no", "yes"], 1, None),
        ("1.0 2.0 10.0", "1 2 10", [1, 2, 10], 1, None),
        ("1.1 1.10", "1.1 1.1", ["1.1", "1.10"], 0.5, "labels_differ_in_spelling"),
        ("01 1", "1 1", ["01", "1"], 0.5, "labels_differ_in_spelling"),
        ("1.1 1.2", "1.1 1.1", ["1.1", "1.2"], 0.5, None),
        ("9007199254740993 7", "9007199254740992 7", [7, 2**53, 2**53 + 1], 0.5, None),
        ("EU NA", "EU NA", ["EU", "NA"], 1, "na_is_a_class"),
        ("cat Cat", "cat cat", ["Cat", "cat"], 0.5, "labels_differ_in_case"),
    ],
)
def test_only_what_is_surely_the_same_merges(truth, pred, labels, accuracy, finding):
    report = report_on(table(truth, pred))
    assert (repr(report["labels"]), values(report)["accuracy"]) == (repr(labels), accuracy)
    about_labels = [code for code in codes(report) if code.startswith(("labels_", "na_"))]
    assert about_labels == ([finding] if finding else [])


def test_case_can_be_ignored():
    message = report_on(table("cat Cat dog", "cat cat dog"))["findings"][0]["message"]
    assert "'Cat' and 'cat'" in message
    assert values(as_json("report a.csv --ignore-case"))["accuracy"] == 1


@pytest.mark.parametrize("truth", ["1 NA 0", "yes NA no", "1 nan 2"])
def test_na_is_missing_among_numbers_and_booleans(truth):
    assert "row 3" in refusal(f"report {write(table(truth, truth))}")
    assert as_json("report a.csv --missing drop")["n"] == 2


def test_the_words_for_missing_can_be_named():
    assert report_on(table("EU NA ?", "EU EU EU"), "--na NA --na ? --missing drop")["n"] == 1
    assert report_on(table("1 0 0", "1.0 -1.0 0.0"), "--na -1 --missing drop")["n"] == 2
    assert report_on(table("1.1 1.10", "1.10 1.10"), "--na 1.1 --missing drop")["n"] == 1
    scored = "truth,score\n1,0.9\n0,-999.0\n0,-\n0,0.1\n"
    assert report_on(scored, "--na -999 --na - --missing drop")["n"] == 2
