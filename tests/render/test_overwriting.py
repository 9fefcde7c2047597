"""Saving destroys no input, and no file of another kind."""

import json
from pathlib import Path

import pandas as pd
import pytest
from running import refusal, run, write

import fourfold as ff

pytestmark = pytest.mark.usefixtures("folder")
ROWS = "id,truth,score\n1,1,0.9\n2,1,0.4\n3,0,0.6\n4,0,0.2\n"
COSTS = {"0": {"0": 0, "1": 1}, "1": {"0": 5, "1": 0}}
SWEEP = ff.Sweep.from_scores([1, 0], [0.9, 0.2])
MATRIX = ff.ConfusionMatrix([[2, 1], [0, 3]])
SAVABLE = {"sweep": SWEEP, "matrix": MATRIX, "decision": ff.choose_threshold(SWEEP)}
each_kind = pytest.mark.parametrize("kind", SAVABLE)


def check_is_kept(savable, path, cause="would be overwritten"):
    before = Path(path).read_bytes()
    with pytest.raises(ff.InputError, match=cause):
        savable.save(path)
    assert Path(path).read_bytes() == before


def test_nothing_that_comes_from_a_file_replaces_it():
    report = ff.evaluate(data=write(ROWS), cost_fn=2)
    report.sweep.save("a.fourfold")
    parts = report.sweep, report.matrix, report.decision
    for savable in (report, *parts, report.sweep + SWEEP, ff.load("a.fourfold")):
        check_is_kept(savable, "a.csv")


@each_kind
@pytest.mark.parametrize(
    "content", [ROWS, "\n", b"PAR1\xff", "[1]", '{"rule": {"format": "fourfold decision"}}']
)
def test_a_foreign_file_is_kept_whatever_its_name(kind, content):
    for name in ("a.fourfold", "a.decision", "a"):
        check_is_kept(SAVABLE[kind], write(content, name), f"is not a saved {kind}")
    Path("link").symlink_to("a")
    check_is_kept(SAVABLE[kind], "link")


@each_kind
def test_only_its_own_kind_is_replaced(kind):
    for other in SAVABLE.keys() - {kind}:
        SAVABLE[other].save(other)
        check_is_kept(SAVABLE[kind], other)


@each_kind
@pytest.mark.parametrize("name", ["a.fourfold", "a.decision", "a.json", "a"])
def test_an_empty_file_and_its_own_kind_are_replaced_under_any_name(kind, name):
    SAVABLE[kind].save(write("", name))
    SAVABLE[kind].save(name)
    assert ff.load(name) == SAVABLE[kind]


def test_a_running_total_is_saved_over_itself():
    MATRIX.save("total.fourfold")
    (ff.load("total.fourfold") + MATRIX).save("total.fourfold")
    assert ff.load("total.fourfold").to_numpy().tolist() == [[4, 2], [0, 6]]


def test_a_decision_that_was_laid_out_again_is_replaced():
    write(json.dumps(SAVABLE["decision"].to_dict(), sort_keys=True), "a.decision")
    ff.choose_threshold(SWEEP, cost_fn=7).save("a.decision")
    assert json.loads(Path("a.decision").read_text())["cost_fn"] == 7


def test_a_csv_that_came_by_a_frame_a_table_or_a_pipe_is_kept():
    write(ROWS)
    check_is_kept(ff.evaluate(pd.read_csv("a.csv")), "a.csv")
    check_is_kept(ff.evaluate(ff.evaluate("a.csv").sweep), "a.csv")
    assert run("report - -o a.csv", ROWS.encode()).status == 2
    assert Path("a.csv").read_text() == ROWS


@pytest.mark.parametrize(
    "layout",
    [{"orient": orient} for orient in ("records", "columns", "split", "table")]
    + [{"orient": "records", "lines": True}],
)
def test_json_that_came_by_a_frame_is_kept(layout):
    pd.read_csv(write(ROWS)).to_json("a.json", **layout)
    check_is_kept(ff.evaluate(pd.read_json("a.json", **layout)), "a.json")


def test_the_json_of_any_result_replaces_that_of_another():
    for result in [ff.evaluate(SWEEP), ff.compare([1, 0], y_pred=([1, 1], [1, 0]))] * 2:
        result.save("out.json")
        assert json.loads(Path("out.json").read_text()) == result.to_dict()


def test_the_csv_of_any_result_replaces_that_of_another():
    results = [
        ff.evaluate(SWEEP),
        ff.evaluate(MATRIX),
        ff.evaluate(["é", "b"], ["é", "é"]),
        ff.evaluate([{"a"}, {"b"}], [{"a"}, {"a"}], multilabel=True),
        ff.compare([1, 0], y_pred=([1, 1], [1, 0])),
    ]
    for number, result in enumerate(results * 2):
        if ".csv" in result._SUFFIXES:
            result.save("out.csv")
            result.save(f"{number}.csv")
            assert Path("out.csv").read_bytes() == Path(f"{number}.csv").read_bytes()


@pytest.fixture
def inputs(folder):
    """Files of each kind that a result reads."""
    rows = pd.read_csv(write(ROWS))
    Path("parts").mkdir()
    for name in ("parts/a.json", "b.json"):
        rows.to_json(name, orient="records")
    rows[["id", "truth"]].to_json("truth.json", orient="records")
    rows[["id", "score"]].to_json("scores.json", orient="records")
    write(json.dumps(COSTS), "costs.json")
    SAVABLE["decision"].save("rule.json")
    Path("soft.json").symlink_to("b.json")
    Path("hard.json").hardlink_to("b.json")


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize(
    ("data", "options", "target"),
    [
        (["parts"], {}, "parts/a.json"),
        (["parts/*.json"], {}, "parts/../parts/a.json"),
        (["b.json"], {}, "soft.json"),
        (["soft.json"], {}, "b.json"),
        (["b.json"], {}, "hard.json"),
        (["scores.json"], {"truth_from": "truth.json"}, "truth.json"),
        (["a.csv"], {"cost_matrix": "costs.json"}, "costs.json"),
        (["a.csv"], {"threshold": "rule.json"}, "rule.json"),
        (["a.csv", "parts"], {}, "parts/a.json"),
        (["a.csv", "b.json"], {"id": "id"}, "b.json"),
        (["a.csv", "b.json"], {"cost_matrix": "costs.json"}, "costs.json"),
        (["scores.json", "b.json"], {"truth_from": "truth.json", "id": "id"}, "truth.json"),
    ],
)
def test_a_result_replaces_none_of_its_inputs(data, options, target):
    function, command = (ff.evaluate, "report") if len(data) == 1 else (ff.compare, "compare")
    check_is_kept(function(data=data, **options), target, "is an input")
    flags = [f"--{name.replace('_', '-')} {value}" for name, value in options.items()]
    assert "is an input" in refusal(" ".join([command, *data, *flags, "-o", target]))


@pytest.mark.usefixtures("inputs")
def test_an_input_is_known_from_another_working_folder(monkeypatch):
    report = ff.evaluate("b.json")
    monkeypatch.chdir("parts")
    check_is_kept(report, "../b.json", "is an input")
