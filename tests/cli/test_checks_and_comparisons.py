"""Checks, slices, ids and comparisons through the command line."""

from pathlib import Path

import pandas as pd
import pytest
from running import as_json, codes, refusal, run, values, write

import fourfold as ff

pytestmark = pytest.mark.usefixtures("folder")
SCORED = """case,label,score,amount,site,kind
a,1,0.9,10,1,x
b,1,0.4,50,1,y
c,0,0.6,7,2,x
d,0,0.2,7,2 ,y
e,1,0.1,2,2,y
"""
OLD = "case,label,pred\na,x,x\nb,x,y\nc,y,y\nd,y,x\ne,y,x\n"
NEW_SHUFFLED = "case,label,pred\ne,y,y\nd,y,y\nc,y,x\nb,x,y\na,x,x\n"
NEW = "label,pred\nx,x\nx,y\ny,x\ny,y\ny,y\n"


@pytest.mark.parametrize(
    ("check", "status"),
    [
        ("accuracy>=0.4", 0),
        ("accuracy>0.4", 1),
        ("f2<0.5", 0),
        ("macro_f1>=0.8", 1),
        ("auc>=50%", 0),
    ],
)
def test_a_check_sets_the_exit_status(check, status):
    found = as_json(f"report {write(SCORED)} --check '{check}'", status)
    assert found["passed"] is (status == 0)


def test_an_undefined_value_passes_no_check():
    write(SCORED)
    for check in ("precision>=0", "precision<=1"):
        assert as_json(f"report a.csv --threshold 1 --check '{check}'", 1)["passed"] is False


def test_a_value_just_short_of_its_bound_does_not_seem_to_reach_it():
    text = str(ff.evaluate(ff.ConfusionMatrix([[7999, 2001], [0, 0]]), check="accuracy>=0.8"))
    assert "0.7999  FAILED" in text


def test_an_infeasible_requirement_exits_1_with_the_closest():
    ran = run(f"report {write(SCORED)} --require 'recall>=1' --require 'flagged<=4' -o r.json")
    assert (ran.status, "The closest" in ran.err, Path("r.json").exists()) == (1, True, True)
    assert "No threshold meets the requirements" in ran.out


def test_a_cost_may_be_a_column():
    found = as_json(f"report {write(SCORED)} --cost-fp 5 --cost-fn amount")
    assert (found["decision"]["value"], found["decision"]["ties"]) == (7, [[0.2, 0.4]])
    assert (found["cost"]["at_default"], found["cost"]["flag_nothing"]) == (57, 62)


def test_slices_share_the_threshold_and_come_worst_first():
    slices = as_json(f"report {write(SCORED)} --by site --by site,kind")["slices"]
    assert [(part["key"], part["n"], values(part)["accuracy"]) for part in slices] == [
        ({"site": 1, "kind": "y"}, 1, 0),
        ({"site": 2, "kind": "x"}, 1, 0),
        ({"site": 2}, 3, 1 / 3),
        ({"site": 1}, 2, 0.5),
        ({"site": 2, "kind": "y"}, 2, 0.5),
        ({"site": 1, "kind": "x"}, 1, 1),
    ]


def test_slices_come_from_arrays_and_frames_alike():
    frame = pd.DataFrame({"label": [1, 0, 1], "pred": [1, 1, 1], "site": ["a", "b", "b"]})
    expected = [({"site": "b"}, 0.5), ({"site": "a"}, 1)]
    for result in (
        ff.evaluate(data=frame, by="site"),
        ff.evaluate(frame.label, frame.pred, by=frame.site),
        ff.evaluate([1, 0, 1], [1, 1, 1], by={"site": ["a", "b", "b"]}),
    ):
        slices = result.to_dict()["slices"]
        assert [(part["key"], values(part)["accuracy"]) for part in slices] == expected


def test_ids_are_listed_only_when_asked_for():
    assert "cases" not in as_json(f"report {write(SCORED)}")
    cases = as_json("report a.csv --id case")["cases"]
    assert [mistake["id"] for mistake in cases["mistakes"]] == ["e", "c", "b"]
    assert {"true": 1, "pred": 0, "ids": ["e", "b"]} in cases["cells"]


def test_the_ids_of_a_cell_are_capped():
    (cell,) = ff.evaluate([1] * 99, [0] * 99, id=range(99)).to_dict()["cases"]["cells"]
    assert cell["ids"] == list(range(20))


def test_rows_pair_by_id_or_else_by_position():
    write(OLD), write(NEW_SHUFFLED, "b.csv"), write(NEW, "c.csv")
    by_id, by_position = as_json("compare a.csv b.csv --id case"), as_json("compare a.csv c.csv")
    assert by_id["cases"] == {"fixed": ["d", "e"], "broken": ["c"]}
    for found in (by_id, by_position):
        assert (found["n"], found["fixed"], found["broken"]) == (5, 2, 1)
        assert found["metrics"]["accuracy"]["difference"] == 0.2
        assert [(c["label"], c["fixed"], c["broken"]) for c in found["classes"]] == [("y", 2, 1)]
    assert "is inconclusive" in run("compare a.csv c.csv -o c.html -o c.md").out


def test_a_row_missing_in_one_is_dropped_from_both():
    write(OLD), write(NEW.replace("x,x", "x,"), "b.csv")
    found = as_json("compare a.csv b.csv --missing drop")
    assert (found["n"], found["metrics"]["accuracy"]["a"], codes(found)) == (
        4,
        0.25,
        ["no_better_than_baseline", "small_classes", "rows_dropped"],
    )


@pytest.mark.parametrize(
    ("other", "flags", "named"),
    [
        (NEW_SHUFFLED, "", "truths differ"),
        (NEW + "x,x\n", "", "5 rows"),
        (NEW_SHUFFLED.replace("\ne,", "\nz,"), "--id case", "ids differ"),
        (NEW_SHUFFLED.replace("d,y", "c,y"), "--id case", "a has 'd', and b does not"),
        (",x,y\nx,2,0\ny,0,3\n", "", "cannot be paired"),
    ],
)
def test_what_cannot_be_paired_is_refused(other, flags, named):
    assert named in refusal(f"compare {write(OLD)} {write(other, 'b.csv')} {flags}")


def test_a_saved_table_says_what_it_cannot_support():
    ff.ConfusionMatrix([[2, 1], [0, 3]]).save("t.fourfold")
    assert "cannot be paired" in refusal("compare t.fourfold t.fourfold")
    assert "needs rows" in refusal("report t.fourfold --by site")


def test_two_scores_are_for_compare():
    assert "fourfold compare" in refusal(f"report {write(SCORED)} --score score --score amount")
    assert "two models" in refusal("compare a.csv --score score")


def test_a_given_threshold_that_breaks_a_requirement_is_named():
    found = as_json(f"report {write(SCORED)} --threshold 0.8 --require 'recall>=0.6'", status=1)
    assert "threshold_breaks_requirement" in codes(found)


def test_only_missing_drop_leaves_out_a_case_that_one_model_lacks():
    a = pd.DataFrame({"id": [1, 2, 3], "y": [0, 1, 1], "p": [0, 1, None]})
    options = {"id": "id", "missing": "drop"}
    assert ff.compare("y", "p", data=(a, a.fillna(1)), **options).to_dict()["n"] == 2
    assert ff.compare("y", "p", data=(a, a.assign(id=[9, 2, 3])), **options).n == 1
    with pytest.raises(ff.InputError, match="ids differ"):
        ff.compare("y", "p", data=(a[:2], a[:2].assign(id=[9, 2])), id="id")
    with pytest.raises(ff.InputError, match="only some of the models"):
        ff.compare("y", "y2", data=(a.assign(y2=1), a.assign(y=[255, 1, 1], y2=1)), ignore=255)


def test_a_comparison_says_what_it_did_to_each_model():
    chosen = ff.compare([0, 1], y_score=([2, 7], [0.2, 0.7])).to_dict()
    blank = ff.compare([0, 1], ([0, 1], [0, None]), missing="wrong").to_dict()
    too_few = ["too_few_positives", "too_few_negatives"]
    assert codes(chosen) == [*too_few, "threshold_from_data"]
    assert codes(blank) == ["invalid_predictions", *too_few]


def test_the_truth_can_be_sliced_by():
    slices = as_json(f"report {write(SCORED)} --by label")["slices"]
    assert [(part["key"], part["n"]) for part in slices] == [({"label": 1}, 3), ({"label": 0}, 2)]


def test_the_table_and_the_picture_are_restated_too():
    # At 0.4, recall is 2/3 and the false alarm rate 1/2, so at 10% precision is 4/31.
    run(f"report {write(SCORED)} --prevalence 0.1 --threshold 0.4 -o r.csv -o r.svg")
    row = pd.read_csv("r.csv").set_index("threshold").loc[0.4]
    assert row[["tp", "fp", "fn", "tn"]].tolist() == [2, 1, 1, 1]
    assert row["precision"] == pytest.approx(4 / 31)
    drawn = Path("r.svg").read_text("utf-8")
    for words in ("precision 0.129", "Chance 0.100", "prevalence of 10%", "Predicted at score"):
        assert words in drawn
