"""The answer comes first, and nothing on the page contradicts its controls."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from running import EXAMPLES, run, write

import fourfold as ff
from fourfold._render.page import slices as page_slices

from .reader import CELLS, number
from .test_decisions import FRAUD
from .test_explorer import BOX, SCORES, TRUTH, problem
from .test_goals import follow

MARKER = {
    "data": EXAMPLES / "marker.csv",
    "y_score": "marker",
    "pos_label": "ill",
    "lower_is_positive": True,
}
RECIPE = MARKER | {"prevalence": 0.02, "maximize": "specificity", "require": "recall>=0.95"}


def page_of(line):
    assert run(f"{line} -o page.html").status in (0, 1)
    return Path("page.html").read_text("utf-8")


def call_of(page):
    return page.page.locator("[data-figure=command]").text_content()


def test_the_answer_gives_net_savings_and_follows_the_controls(visit):
    frame, report = pd.read_csv(FRAUD["data"]), ff.evaluate(**FRAUD)

    def cost(threshold, price=5):
        flagged, fraud = frame["score"] >= threshold, frame["label"] == 1
        return price * (flagged & ~fraud).sum() + frame["amount"][fraud & ~flagged].sum()

    page, best = visit(report, width=375), report.decision.threshold
    assert page.text("header .answer").startswith(
        f"Flag at {best} or above: {cost(0.5) - cost(best):,.0f} cheaper than 0.5, and "
        f"{cost(2) - cost(best):,.0f} cheaper than flagging nothing."
    )
    assert page.page.locator("header .answer").bounding_box()["y"] < 150
    page.figures_at([{BOX: 0.1, "Cost of a false alarm": 100}])
    answer = page.text("header .answer")
    assert f"is {cost(0.1, 100) - cost(0.5, 100):,.0f} dearer than 0.5" in answer
    assert "It does not meet flagged ≤ 300" in answer
    assert "saved" not in page.text()


def test_without_costs_the_page_speaks_of_none(visit):
    page = visit(ff.evaluate(TRUTH, y_score=SCORES, threshold=0.7, require="recall>=0.9"))
    assert "does not meet recall ≥ 0.9: recall is 0.500" in page.text("header")
    assert page.text(".verdict").startswith("Errors here: 3")
    assert "cost" not in page.text(".cells") + page.text("header")


@pytest.mark.parametrize("interval", [None, "exact"])
@pytest.mark.parametrize("prevalence", [None, 10])
def test_live_intervals_are_those_of_a_report_at_the_same_settings(visit, interval, prevalence):
    page = visit(ff.evaluate(**MARKER, threshold=15, interval=interval))
    names = ["recall", "specificity", "precision", "npv", "lr_positive", "lr_negative"]
    for threshold in (8, 20, 45):
        page.figures_at([{BOX: threshold} | ({"Prevalence, %": prevalence} if prevalence else {})])
        there = ff.evaluate(
            **MARKER, threshold=threshold, interval=interval, prevalence=prevalence and 0.1
        )
        for name in names if prevalence else [*names, "f1", "accuracy"]:
            found, text = there.metrics[name], page.text(f"[data-detail={name}]")
            if found.undefined:
                assert found.undefined == text
                continue
            scale = 1 if name.startswith("lr") else 100
            ends = [number(end.strip("<>%")) / scale for end in text.split(" to ")]
            assert ends == pytest.approx([found.low, found.high], abs=0.0011), (threshold, name)
        assert not page.text("[data-detail=mcc]").count(" to ")


def test_intervals_that_no_formula_gives_are_shown_only_at_the_reports_settings(visit):
    report = ff.evaluate(**MARKER, threshold=15, sample_weight="id")
    page = visit(report)
    assert page.text("[data-detail=recall]").startswith(f"{report.metrics['recall'].low:.1%}")
    page.figures_at([{BOX: 20}])
    assert (page.text("[data-detail=recall]"), "need a report" in page.text()) == ("", True)


def test_what_cannot_follow_is_marked_once_its_control_moves(visit):
    page = visit(ff.evaluate(**RECIPE))

    def marked():
        headings = page.page.locator(".stale h2").all_inner_texts()
        return {heading.removesuffix("At the report's own settings") for heading in headings}

    assert not marked()
    assert "2%" not in page.text("h1")
    page.figures_at([{BOX: 20}])
    assert {"Findings", "Requirements"} <= marked()
    assert not {"At any threshold", "Threshold"} & marked()
    page.figures_at([{"Prevalence, %": 10}])
    assert {"At any threshold", "Threshold"} <= marked()
    assert page.read("precision", "npv") == "37.7% 98.3%"
    assert "at a prevalence of 10%" in page.text("header")
    page.press("Reset")
    assert not marked()


@pytest.mark.parametrize("room", [200_000, 3000])
def test_slices_are_at_the_present_threshold(visit, monkeypatch, room):
    monkeypatch.setattr(page_slices, "_ROOM", room)
    frame = pd.read_csv(EXAMPLES / "orders.csv")
    page = visit(ff.evaluate(data=frame, by="region", find_slices=True))
    assert "(!)" in page.text("[data-slices='1']")
    page.figures_at([{BOX: 0.3137}])
    at = float(re.search(r"At ([\d.]+),", page.text("[data-slices='1'] .live"))[1])
    assert (at == 0.3137) == (room > 3000)
    recalls = (frame["score"] >= at)[frame["label"] == 1].groupby(frame["region"]).mean()
    rows = [
        row.split()
        for row in page.page.locator("[data-slices='1'] .live tbody tr").all_inner_texts()
    ]
    assert {row[0]: float(row[5]) for row in rows} == pytest.approx(recalls.to_dict(), abs=5.1e-4)
    assert "(!)" not in page.text("[data-slices='1']") + page.text("[data-slices='0']")
    assert "Gaps from" in "".join(page.page.locator(".stale h2").all_inner_texts())


@pytest.mark.parametrize(
    "kind", ["plain", "lower", "float32", "integers", "infinite", "heavy tail", "tiny", "constant"]
)
def test_the_page_recommends_the_very_threshold_that_a_report_does(visit, kind):
    report, _ = problem(kind)
    page = visit(report)
    for fp, fn in ((1, 1), (1, 10), (10, 1), (0, 1), (1, 0), (0, 0), (1, 1000), (1000, 1), (2, 3)):
        expected = ff.choose_threshold(report.sweep, cost_fp=fp, cost_fn=fn).threshold
        # The command leaves the threshold out only where it would choose the same.
        shown = follow(
            page, costFp=fp, costFn=fn, threshold=str(expected).replace("inf", "Infinity")
        )
        assert "threshold" not in shown["command"], (fp, fn)


@pytest.mark.parametrize(
    "start",
    [
        "--cost-fp 5 --cost-fn amount --require 'flagged<=300' --guarantee 0.95",
        "--threshold a.decision",
    ],
)
def test_the_command_gives_the_present_view(visit, folder, start):
    write((EXAMPLES / "fraud.csv").read_bytes(), "my fraud.csv")
    run("report 'my fraud.csv' --cost-fp 5 --cost-fn amount --expected-saving -o a.decision")
    page = visit(page_of(f"report {shlex.quote(str(folder / 'my fraud.csv'))} {start}"))
    states = [
        {},
        {"costFp": 20, "prevalence": 10},
        {"objective": "f2", "direction": "maximize", "require": "negative_class_recall>0.9"},
    ]
    for state in states:
        for shown in (follow(page, **state), *page.figures_at([{BOX: 0.3}])):
            ran = run(f"{shown['command'].removeprefix('fourfold ')} --format json")
            found = json.loads(ran.out)
            assert ran.status == (0 if found.get("passed", True) else 1)
            assert found["counts"] == {cell: number(shown[cell]) for cell in CELLS}
            assert f"{found['metrics']['precision']['value']:.1%}" == shown["precision"]


def test_thresholds_that_break_a_requirement_are_shaded(visit):
    page = visit(ff.evaluate(TRUTH, y_score=SCORES, require="recall>=0.75"))
    start, end = (page.spot("The scores", share)[0] for share in (0, 1))
    box = page.drawn_box(".distribution .broken")
    ends = [(x - start) / (end - start) for x in (box["x"], box["x"] + box["width"])]
    assert ends == pytest.approx([0.6, 1], abs=0.005)


@pytest.mark.parametrize("positive", [0, 1])
def test_the_four_cells_are_in_the_order_of_the_matrix(visit, positive):
    truth, pred = [0] * 7 + [1] * 3, [0, 0, 0, 0, 1, 1, 1, 0, 1, 1]
    for output in ({"y_pred": pred}, {"y_score": np.array(pred) == positive}):
        page = visit(ff.evaluate(truth, **output, pos_label=positive))
        assert page.page.locator(".cells strong").all_inner_texts() == [*"4312"]


@pytest.mark.parametrize(
    "line",
    [
        "report {0}/a.csv --require 'recall>=0.9' -o {0}/b.json",
        "report {0}/ --require 'recall>=0.9'",
        "report {0}/*.csv --truth-from={0}/truth.txt --require 'recall>=0.9'",
        "report {0}/a.csv --threshold {0}/a.decision",
        "compare {0}/x/run/a.csv {0}/y/run/a.csv",
    ],
)
def test_a_page_does_not_name_the_folder_of_its_input(folder, line):
    secret = folder / "o'Neil secret"
    for part in (secret, *([secret / "x/run", secret / "y/run"] if "compare" in line else [])):
        part.mkdir(parents=True, exist_ok=True)
        write((EXAMPLES / "fraud.csv").read_bytes(), part / "a.csv")
    if "truth" in line:
        pd.read_csv(EXAMPLES / "fraud.csv")[["label"]].to_csv(secret / "truth.txt", index=False)
    if "decision" in line:
        ff.evaluate(data=secret / "a.csv", cost_fn=9).save(secret / "a.decision")
    assert "secret" not in page_of(line.format(shlex.quote(str(secret))))
    assert "secret" not in ff.evaluate(data=secret / "a.csv")._repr_html_()


def test_a_saved_decision_is_not_advised_to_move_to_the_best_of_its_test_set(visit, tmp_path):
    ff.evaluate(TRUTH, y_score=SCORES, cost_fn=10).decision.save(tmp_path / "a.decision")
    rule = ff.load(tmp_path / "a.decision")
    page = visit(ff.evaluate(TRUTH[::-1], y_score=SCORES, threshold=rule))
    assert "flag at" not in page.text("header")
    page.figures_at([{"Cost of a miss": 0.01}])
    assert "For the lowest cost, flag at" in page.text("header")


def test_cutoffs_come_before_the_explorer_and_stay_in_its_call(visit):
    page = visit(ff.evaluate(**MARKER, threshold=[15, 20, 25]))
    assert page.text("main").index("Cut-offs") < page.text("main").index("Drag the threshold")
    assert call_of(page) == "ff.evaluate(..., threshold=[15,20,25])"
    page.figures_at([{BOX: 20}])
    assert call_of(page) == "ff.evaluate(..., threshold=[20,25])"


def test_a_percentage_is_no_threshold_for_scores_that_are_no_shares(visit):
    page = visit(ff.evaluate(**MARKER, threshold=15))
    page.page.get_by_label(BOX).fill("20%")
    assert "Give a number, not a percentage. It is still 15." in page.text()


def test_the_call_keeps_the_costs_when_they_are_maximised(visit):
    page = visit(ff.evaluate(TRUTH, y_score=SCORES, cost_fn=10))
    follow(page, direction="maximize")
    page.figures_at([{BOX: 0.3}])
    assert call_of(page) == "ff.evaluate(..., cost_fp=1, cost_fn=10, threshold=0.3)"
