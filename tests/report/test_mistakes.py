"""Reading the mistakes: the columns beside each case, and the answers that are no class."""

import pandas as pd
import polars as pl
import pytest
from running import as_json, run, write

import fourfold as ff

LONG = "word " * 100
ROWS = {
    "text": ["late\nagain", "[bold]twice[/] \x1b[31m", None, LONG, "fine", "also fine"],
    "amount": [1.5, 20, 3, 4, 5, 6],
    "label": ["delivery", "billing", "billing", "returns", "delivery", "returns"],
    "pred": ["unsure", "unsure", "delivery", "?", "delivery", "returns"],
}


@pytest.mark.parametrize("route", ["file", "pandas", "polars", "lazy"])
def test_shown_columns_are_whole_in_the_table_of_mistakes(folder, route):
    frame = pd.DataFrame(ROWS)
    frame.to_csv("a.csv", index=False)
    routes = {"file": "a.csv", "pandas": frame, "polars": pl.from_pandas(frame)}
    data = routes.get(route, pl.from_pandas(frame).lazy())
    table = ff.evaluate(data=data, show=["text", "amount"], labels="truth").to_polars("mistakes")
    assert table.columns == ["true", "pred", "text", "amount", "invalid answer"]
    assert table["amount"].to_list() == [1.5, 20, 3, 4]
    assert table["invalid answer"].to_list() == ["unsure", "unsure", None, "?"]
    assert table["text"].to_list()[:3] == ROWS["text"][:3]
    assert table["text"][3].strip() == LONG.strip()


def test_printed_text_is_cut_and_stays_text(folder):
    pd.DataFrame(ROWS).to_csv("a.csv", index=False)
    printed = run("report a.csv --labels truth --show text").out.split("Some of the mistakes")[1]
    assert "late again" in printed
    assert r"[bold]twice[/] \x1b[31m" in printed
    assert printed.count("word") == 16
    assert "…" in printed
    assert "also fine" not in printed


def test_beside_scores_and_ids_the_most_confident_mistakes_are_shown():
    options = {"y_score": [0.9, 0.2, 0.7, 0.1], "id": [*"abcd"], "show": {"score": [*"wxyz"]}}
    report = ff.evaluate([1, 1, 0, 0], **options)
    assert report.to_dict()["cases"]["mistakes"][0] == {
        "id": "b",
        "true": 1,
        "pred": 0,
        "score": 0.2,
        "shown": {"score": "x"},
    }
    assert report.to_pandas("mistakes")["shown_score"].tolist() == ["x", "y"]


def test_showing_a_column_does_not_take_it_from_its_role_or_drop_its_blanks(folder):
    path = write("label,score,note\n1,0.9,\n0,0.8,odd\n")
    found = as_json(f"report {path} --show score --show note --missing drop")
    assert (found["n"], found["columns"]["score"]) == (2, "score")


def test_lists_can_be_shown():
    data = pl.DataFrame({"label": [1, 0], "pred": [0, 0], "turns": [["hi", "bye"], ["a", "b"]]})
    for each in (data, data.lazy(), data.to_dict(as_series=False)):
        assert "'hi', 'bye'" in str(ff.evaluate(data=each, show="turns"))


def test_the_commonest_invalid_answers_are_listed_by_their_cases(folder):
    path = write("label,pred,n\na,a,5\nb,b,5\na,unsure,20\nb,unsure,10\nb,B.,2\na,,1\n")
    found = as_json(f"report {path} --labels truth --count n --missing wrong")
    expected = [("unsure", 30), ("B.", 2), (None, 1)]
    assert [(each["answer"], each["count"]) for each in found["invalid_answers"]] == expected
    messages = " ".join(each["message"] for each in found["findings"])
    assert "'unsure' × 30, 'B.' × 2, no answer × 1" in messages
