"""A decision is saved, loaded, applied and judged, and always gives the report's own counts."""

import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import EXAMPLES, ROOT, as_json, codes, refusal, run, write
from scipy import special
from strategies import scored

import fourfold as ff
from fourfold._rules.saving import checksum

FIXTURES = ROOT / "tests/fixtures/v1"
TUNE = "label,score\n" + "1,0.9\n" * 90 + "1,0.2\n" * 10 + "0,0.1\n" * 100


def reloaded(decision, folder):
    decision.save(folder / "a.decision")
    return ff.load(folder / "a.decision")


@given(scored(zeros=False), st.sampled_from([0, 0.5, 1, 7]))
def test_a_loaded_decision_gives_the_counts_of_its_report(tmp_path_factory, problem, cost_fn):
    decision = ff.choose_threshold(problem.sweep(), cost_fn=cost_fn)
    loaded = reloaded(decision, tmp_path_factory.getbasetemp())
    assert (loaded, loaded.to_dict()) == (decision, decision.to_dict())
    predicted = ff.ConfusionMatrix.from_predictions(
        problem.truth, loaded.predict(problem.output), labels=[0, 1], **problem.amounts
    )
    judged = ff.evaluate(
        problem.truth, y_score=problem.output, threshold=loaded, interval="none", **problem.amounts
    )
    expected = [[decision.counts.tn, decision.counts.fp], [decision.counts.fn, decision.counts.tp]]
    assert predicted.to_numpy() == pytest.approx(np.array(expected))
    assert judged.matrix.to_numpy() == pytest.approx(np.array(expected))


def test_it_is_small_and_the_same_by_every_route(folder):
    random = np.random.default_rng(0)
    truth = random.random(50_000) < 0.3
    scores, goal = (
        random.normal(truth),
        {"maximize": "specificity", "require": "recall>=0.9", "guarantee": 0.9},
    )
    report = ff.evaluate(truth, y_score=scores, **goal)
    report.save("a.decision")
    assert json.loads((folder / "a.decision").read_text()) == report.decision.to_dict()
    assert ff.choose_threshold(report.sweep, **goal).to_dict() == report.decision.to_dict()
    assert max((folder / "a.decision").stat().st_size, len(pickle.dumps(report.decision))) < 3000
    assert pickle.loads(pickle.dumps(report.decision)).predict([9, -9]).tolist() == [True, False]


def test_logits_and_a_column_for_each_class_are_taken_as_the_report_took_them(folder):
    truth, logits = ["ill", "well", "ill", "well"], np.array([[5, 1], [5, 6], [0, -1], [2, 2.5]])
    options = {"pos_label": "ill", "logits": True, "cost_fn": 2}
    of_two = reloaded(ff.evaluate(truth, y_score=logits, **options).decision, folder)
    assert of_two.predict(logits).tolist() == truth
    assert (
        of_two.predict(pd.DataFrame(logits[:, ::-1], columns=["p_well", "p_ill"])).tolist() == truth
    )
    assert ff.evaluate(truth, y_score=logits, threshold=of_two).metric("accuracy") == 1
    of_one = reloaded(ff.evaluate(truth, y_score=logits @ [1, -1], **options).decision, folder)
    assert of_one.predict(
        special.logit([of_one.threshold - 0.01, of_one.threshold + 0.01])
    ).tolist() == ["well", "ill"]
    for decision, other in ((of_two, logits[:, 0]), (of_one, logits)):
        with pytest.raises(ff.InputError, match="for each"):
            decision.predict(other)
        with pytest.raises(ff.InputError, match="logit"):
            ff.evaluate(truth, y_score=other, threshold=decision)


def test_the_order_of_the_labels_is_that_of_a_plain_array():
    scores, costs = [[0.9, 0.1], [0.2, 0.8]], {"b": {"a": 1, "b": 0}, "a": {"a": 0, "b": 1}}
    decision = ff.evaluate(
        ["b", "a"], y_score=scores, labels=["b", "a"], cost_matrix=costs
    ).decision
    assert decision.predict(scores).tolist() == ["b", "a"]
    assert ff.evaluate(["b", "a"], y_score=scores, threshold=decision).metric("cost") == 0


@pytest.mark.parametrize(
    ("scores", "options", "words"),
    [
        ([0.5, math.nan], {"cost_fn": [1, 2]}, "missing values"),
        ([0.5, 1.5], {"cost_fn": [1, 2]}, "needs probabilities"),
        ([0.5, 0.6], {}, "own cost"),
        ([0.5, 0.6], {"cost_fn": [1]}, "1 row but scores has 2"),
        ([0.5, 0.6], {"cost_fn": [1, -2]}, "negative"),
        ([[0.2, 0.3, 0.5]], {"cost_fn": [1]}, "a column for each of 0 and 1"),
        (pd.Series([0.5, 0.6]), {"cost_fn": pd.Series([1, 2], [1, 0])}, "indexes"),
    ],
)
def test_predict_refuses_what_it_cannot_apply_the_rule_to(scores, options, words):
    report = ff.evaluate([1, 0], y_score=[0.9, 0.1], cost_fn=[5, 5], expected_saving=True)
    with pytest.raises(ff.InputError, match=words):
        report.decision.predict(scores, **options)


def test_a_decision_is_judged_and_not_tuned_again(folder):
    write(TUNE)
    cut = as_json("report a.csv --cost-fn 5 --require 'recall>=0.95' -o a.decision")["threshold"]
    same = as_json("report a.csv --threshold a.decision")
    assert (same["passed"], "not_as_expected" in codes(same)) == (True, False)
    write(TUNE.replace("1,0.2", "1,0.11").replace("0,0.1", "0,0.01") + "1,0.11\n" * 100, "b.csv")
    found = as_json("report b.csv --threshold a.decision", status=1)
    assert (found["threshold"], found["threshold_source"], "decision" in found) == (
        cut,
        "saved",
        False,
    )
    assert (found["counts"]["fn"], found["cost"]["total"], found["passed"]) == (110, 550, False)
    recall = found["saved_decision"]["metrics"]["recall"]
    assert (recall["expected"], recall["value"], recall["as_expected"]) == (1, 90 / 200, False)
    ran = run("report b.csv --threshold a.decision")
    assert ran.out.startswith("The requirement recall>=0.95 FAILED, at 0.450.")
    assert ran.err == "failed: The requirement recall>=0.95 does not hold.\n"


def test_new_cases_of_the_same_kind_are_seldom_called_unexpected():
    random, truth, alarms = np.random.default_rng(0), np.arange(300) % 3 == 0, 0
    for _ in range(100):
        decision = ff.choose_threshold(
            ff.Sweep.from_scores(truth, random.normal(1.5 * truth)), maximize="youden"
        )
        found = ff.evaluate(
            truth, y_score=random.normal(1.5 * truth), threshold=decision, resamples=50
        )
        alarms += "not_as_expected" in codes(found.to_dict())
    assert alarms <= 7


def test_it_brings_its_own_columns_class_direction_and_prevalence(folder):
    frame = pd.read_csv(EXAMPLES / "marker.csv").assign(score=0.5)
    frame.to_csv("a.csv", index=False)
    options = "--score marker --positive ill --lower-is-positive --prevalence 0.02 --maximize f1"
    tuned = as_json(f"report a.csv {options} -o a.decision -o a.fourfold")
    for source in ("a.csv", "a.fourfold"):
        found = as_json(f"report {source} --threshold a.decision")
        assert found["counts"] == tuned["counts"]
        assert found["metrics"]["precision"]["value"] == tuned["metrics"]["precision"]["value"]
    assert "flags 'ill'" in refusal("report a.csv --threshold a.decision --positive well")
    assert "--maximize does not apply" in refusal(
        "report a.csv --threshold a.decision --maximize f1"
    )
    assert "is an input" in refusal("report a.csv --threshold a.decision -o a.decision")
    assert "a saved decision" in refusal("report a.decision")


def test_totals_are_expected_in_proportion_and_a_cap_is_held_as_written(folder):
    write(TUNE)
    run("report a.csv --cost-fn 5 --require 'flagged<=95' -o a.decision")
    write(TUNE + TUNE.partition("\n")[2], "b.csv")
    found = as_json("report b.csv --threshold a.decision", status=1)
    assert found["saved_decision"]["metrics"]["cost"]["expected"] == found["cost"]["total"] == 100
    assert "batch_size_differs" in codes(found)
    assert (
        "cost"
        not in as_json("report b.csv --threshold a.decision --cost-fn 9", 1)["saved_decision"][
            "metrics"
        ]
    )


def test_a_report_saves_the_threshold_that_it_is_at(folder):
    write(TUNE)
    run("report a.csv --threshold 0.4 --require 'recall>=0.85' -o a.decision")
    assert (ff.load("a.decision").threshold, ff.load("a.decision").counts.fn) == (0.4, 10)
    assert "no decision to save" in refusal(f"report {EXAMPLES}/wine.csv -o b.decision")


def test_files_of_version_1_open_and_predict_as_they_did():
    marker, saving, triage = (
        ff.load(FIXTURES / f"{n}.decision") for n in ("marker", "saving", "triage")
    )
    assert marker.predict([marker.threshold, marker.threshold + 0.01]).tolist() == ["ill", "well"]
    assert (saving.threshold, saving.counts.tp) == (18.55, 127)
    assert saving.predict([0.5, 0.5], cost_fn=[42, 43]).tolist() == [0, 1]  # 18.5 and 19 are saved
    assert triage.predict([[1, 0, 0], [0.8, 0.1, 0.1], [0, 0, 1]]).tolist() == [
        "healthy",
        "refer",
        "severe",
    ]
    for path in FIXTURES.glob("*.decision"):
        assert ff.load(path).to_dict() == json.loads(path.read_text())


def test_a_file_that_was_laid_out_again_opens(folder):
    content = json.loads((FIXTURES / "saving.decision").read_text())
    write(
        json.dumps(content, sort_keys=True, indent=1).replace("5.0,", "5,").encode("utf-16"),
        "a.decision",
    )
    assert ff.load("a.decision") == ff.load(FIXTURES / "saving.decision")


def test_a_damaged_or_newer_file_is_refused(folder):
    text = (FIXTURES / "saving.decision").read_text()
    for content, words in (
        (text[:200], "not a saved decision, or is damaged"),
        ("", "not a saved decision"),
        ("[1]", "not a saved decision"),
        (text.replace("18.55", "18.65"), "damaged or was edited"),
        (text.replace('"version": 1', '"version": 4'), "version 4.*Upgrade"),
    ):
        with pytest.raises(ff.InputError, match=words):
            ff.load(write(content, "a.decision"))
    assert "no such file" in refusal(f"report {EXAMPLES}/fraud.csv --threshold b.decision")


@pytest.mark.parametrize("name", ["marker", "saving", "triage"])
@pytest.mark.parametrize("value", ["x", None, [], {}, [[1]]])
def test_a_value_out_of_place_is_refused_even_under_a_right_checksum(name, value, folder):
    content = json.loads((FIXTURES / f"{name}.decision").read_text())
    may_be_empty = {"value": None, "ties": [], "requirements": [], "columns": {}}
    for key in content.keys() - {"checksum"}:
        changed = content | {key: value}
        write(json.dumps(changed | {"checksum": checksum(changed)}), "a.decision")
        if may_be_empty.get(key, ...) != value:
            with pytest.raises(ff.InputError):
                ff.load("a.decision")


FRAUD = f"report {EXAMPLES}/fraud.csv"


def test_a_threshold_is_not_saved_with_what_it_would_lose_or_break(folder):
    write("true,0,1\n0,0,5\n1,100,0\n", "costs.csv")
    assert "not both" in refusal(f"{FRAUD} --threshold 0.3 --cost-matrix costs.csv -o a.decision")
    missed = refusal(f"{FRAUD} --threshold 0.4 --require 'recall>=0.9' -o a.decision")
    assert "does not meet recall>=0.9" in missed
    assert not (folder / "a.decision").exists()


def test_a_rule_that_ranks_by_its_costs_takes_no_others(folder):
    run(f"{FRAUD} --cost-fp 5 --cost-fn amount --expected-saving -o a.decision")
    assert "another rule" in refusal(f"{FRAUD} --threshold a.decision --cost-fp 50")
    assert run(f"{FRAUD} --threshold a.decision --cost-fp 5 --cost-fn amount").status == 0


def test_messages_do_not_blame_options_that_came_from_the_decision(folder):
    logits = write("label,score\n" + "1,2.5\n0,-1.5\n" * 20, "logits.csv")
    run(f"report {logits} --logits --threshold 0.5 -o a.decision")
    message = refusal(f"{FRAUD} --threshold a.decision")
    assert ("made on logits" in message, "--logits" in message) == (True, False)
    three = write("label,score\n" + "ash,2.5\nelm,-1.5\noak,0\n" * 20, "three.csv")
    assert "is for 0 and 1" in refusal(f"report {three} --threshold a.decision")


def test_minimizing_the_cost_does_not_reprice_a_decision():
    cases = {"y_true": [1, 1, 0, 0], "y_score": [0.9, 0.4, 0.6, 0.2]}
    decision = ff.evaluate(**cases, cost_fp=5, cost_fn=20).decision
    with pytest.raises(ff.InputError, match="so minimize= does not apply"):
        ff.evaluate(**cases, threshold=decision, minimize="cost")
    with pytest.raises(ff.InputError, match="cost_matrix= does not go with minimize="):
        ff.evaluate(**cases, cost_matrix={0: {0: 0, 1: 1}, 1: {0: 5, 1: 0}}, minimize="cost")


def test_decisions_that_flag_other_classes_are_not_equal():
    def flagging(label, true):
        return ff.evaluate(list(true), y_score=[0.9, 0.2], pos_label=label, cost_fn=2).decision

    assert flagging("a", "ab") == flagging("a", "ab") != flagging("b", "ba")


def test_a_failed_requirement_is_called_one_beside_a_check():
    decision = ff.evaluate([1, 0], y_score=[0.9, 0.2], require="recall>=0.9").decision
    report = ff.evaluate([1, 0], y_score=[0.3, 0.2], threshold=decision, check="specificity>=0.5")
    assert "The requirement recall>=0.9 FAILED" in " ".join(str(report).split())


def test_cases_of_other_classes_are_told_the_decisions_own():
    decision = ff.evaluate([1, 0], y_score=[0.9, 0.2], cost_fn=2).decision
    with pytest.raises(
        ff.InputError, match="is for 0 and 1, and these cases have 'ill' and 'well'"
    ):
        ff.evaluate(["ill", "well"], y_score=[0.9, 0.2], threshold=decision)
