"""Files that hold a counted matrix instead of one case a row."""

import pandas as pd
import pytest
from running import as_json, refusal, write

from .samples import cells, report_on, workbook

COUNTS = {("a", "a"): 5, ("a", "b"): 1, ("b", "a"): 2, ("b", "b"): 7}


def test_long_form():
    assert cells(report_on("truth,pred,k\na,a,5\na,b,1\nb,a,2\nb,b,7\n", "--count k")) == COUNTS


@pytest.mark.parametrize(
    "content",
    [
        ",a,b\na,5,1\nb,2,7\n",
        "x;b;a\na;1;5\nb;7;2\n",
        '"a" "b"\n"a" 5 1\n"b" 2 7\n',
        ",Predicted a,Predicted b\nActual a,5,1\nActual b,2,7\n",
        ",Predicted,\nActual,a,b\na,5,1\nb,2,7\n",
        "Prediction,a,b\na,5,2\nb,1,7\n",
        ",Actual a,Actual b\na,5,2\nb,1,7\n",
        ",a,b,All\na,5,1,6\nb,2,7,9\nAll,7,8,15\n",
        "Row Labels,a,b,Grand Total\na,5,1,6\nb,2,7,9\nGrand Total,7,8,15\n",
        ",Total,a,b\nTotal,15,7,8\na,6,5,1\nb,9,2,7\n",
        ",a,b,support\na,5,1,6\nb,2,7,9\n",
    ],
)
def test_square_matrices(content):
    assert cells(report_on(content)) == COUNTS


def test_a_matrix_says_which_way_it_was_read_and_can_be_turned():
    (message,) = (f["message"] for f in report_on(",a,b\na,5,2\nb,1,7\n")["findings"][:1])
    assert "true classes as its rows" in message
    assert "--transpose" in message
    assert cells(as_json("report a.csv --transpose")) == COUNTS


def test_matrices_from_pandas_and_excel_add_up():
    pd.crosstab([0, 0, 1, 1, 1], [0, 1, 1, 1, 0], margins=True).to_csv("a.csv")
    workbook(top=1, left=1, Sheet1=[["", 0, 1], [0, 10, ""], [1, 20, 30]])
    assert as_json("report a.csv a.xlsx")["counts"] == {"tp": 32, "fp": 1, "fn": 21, "tn": 11}


def test_a_class_may_be_called_all():
    report = report_on(",AML,ALL\nAML,5,5\nALL,3,3\n")
    assert (report["labels"], report["n"]) == (["ALL", "AML"], 16)


def test_thousands_in_a_matrix():
    assert report_on(",a,b\na,5 000,1\nb,2,7\n")["n"] == 5010


@pytest.mark.parametrize(
    ("content", "flags", "named"),
    [
        (",a,b\na,0.8,0.2\nb,0.1,0.9\n", "", "shares"),
        (",a,b\na,0,0\nb,0,0\n", "", "zeros"),
        (",a,b\na,5,-1\nb,2,7\n", "", "negative"),
        (",a,b,Total\na,5,1,6\nb,2,7,10\n", "", "'Total' is not the sum"),
        ("0,1,2\n1,1,0\n2,7,1\n0,0,4\n", "", "--truth"),
        ("truth,pred\na,b\n", "--transpose", "square matrix"),
    ],
)
def test_what_is_no_matrix_of_counts(content, flags, named):
    assert named in refusal(f"report {write(content)} {flags}")
