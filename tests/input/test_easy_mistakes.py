"""Input that a user could give in good faith, and that would silently give the wrong number."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from running import as_json, codes, refusal, run, values, write

import fourfold as ff

pytestmark = pytest.mark.usefixtures("folder")
BOTH = "label,pred,score,amount\n1,1,0.9,3\n1,0,0.6,20\n0,0,0.55,5\n0,1,0.7,7\n0,0,0.1,1\n"


def test_a_confidence_under_a_tuned_threshold_is_not_taken_for_the_score():
    chance = np.random.default_rng(0).random(200)
    flagged = chance >= 0.2
    data = {"label": chance > 0.5, "pred": flagged, "prob": np.where(flagged, chance, 1 - chance)}
    found = ff.evaluate(data=data).to_dict()
    assert ("score" in found["columns"], "column_not_used" in codes(found)) == (False, True)
    assert values(ff.evaluate(data=data | {"prob": chance}).to_dict())["roc_auc"] == 1


def test_a_confidence_is_not_taken_for_the_score_when_nothing_is_flagged():
    data = {"label": [1, 0, 0], "pred": [0, 0, 0], "prob": [0.6, 0.9, 0.8]}
    assert "score" not in ff.evaluate(data=data).to_dict()["columns"]


@pytest.mark.parametrize(
    ("pred", "score", "options"),
    [
        ([1, 1, 0, 0, 1], [0.1, 0.2, 0.8, 0.9, 0.1], {"lower_is_positive": True}),
        ([1, 1, 0, 0, None], [0.9, 0.7, 0.2, 0.1, 0.95], {"missing": "drop"}),
    ],
)
def test_a_score_that_ranks_the_predictions_is_adopted(pred, score, options):
    data = {"label": [1, 1, 0, 0, 1], "pred": pred, "score": score}
    assert values(ff.evaluate(data=data, **options).to_dict())["roc_auc"] == 1


def test_a_named_confidence_is_used_beside_a_detected_prediction():
    data = {"label": [*"abc"], "pred": [*"abb"], "sure": [1, 1, 0.6]}
    assert values(ff.evaluate(data=data, confidence="sure").to_dict())["ece"] == pytest.approx(0.2)


def test_a_score_that_pandas_called_0_is_not_that_of_class_0():
    write("label,0\n1,0.9\n0,0.2\n1,0.7\n")
    assert as_json("report a.csv --score 0")["positive"] == 1


def test_logits_of_each_class_are_pointed_out():
    logits = np.array([[3.0, 1.0], [8.0, 9.0], [-2.0, -4.0]])
    assert "scores_not_normalized" in codes(ff.evaluate([*"aba"], y_score=logits).to_dict())
    shares = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)
    assert "scores_not_normalized" not in codes(ff.evaluate([*"aba"], y_score=shares).to_dict())


def test_ids_in_two_orders_are_not_paired_by_position():
    write("id,label,pred\n1,a,a\n2,a,b\n3,b,b\n", "a.csv")
    write("id,label,pred\n2,a,a\n1,a,b\n3,b,b\n", "b.csv")
    assert "--id id" in refusal("compare a.csv b.csv")
    found = as_json("compare a.csv b.csv --id id")
    assert (found["fixed"], found["broken"]) == (1, 1)
    assert "column_not_used" not in codes(as_json("compare a.csv a.csv"))
    write("ID,label,pred\n0,a,a\n1,a,b\n2,b,b\n", "c.csv")
    assert "column_not_used" in codes(as_json("compare a.csv c.csv"))
    write("id,label,pred\n2,a,b\n3,b,b\n", "d.csv")
    assert "a has 3 rows, and d has 2" in refusal("compare a.csv d.csv")


def test_many_ids_in_one_order_need_no_finding():
    data = {"id": np.arange(3000), "label": np.arange(3000) % 2, "pred": np.ones(3000, int)}
    assert "column_not_used" not in codes(ff.compare(data=(data | {"run_id": 7}, data)).to_dict())


def test_two_files_in_the_wrong_arguments_are_told_the_right_one():
    with pytest.raises(ff.InputError, match=r"data=\(a, b\)"):
        ff.compare("a.csv", "b.csv")


def test_repeated_ids_are_pointed_out():
    assert "ids_repeat" in codes(ff.evaluate([1, 0, 1], [1, 0, 0], id=[*"aba"]).to_dict())
    assert "ids_repeat" not in codes(ff.evaluate([1, 0, 1], [1, 0, 0], id=[*"abc"]).to_dict())


@pytest.mark.parametrize("flags", ["--ignore 0 --ignore=1", "--maximize f1 --maximize mcc"])
def test_a_second_value_never_replaces_the_first(flags):
    assert f"{flags.split()[0]} is given 2 times" in refusal(f"report {write(BOTH)} {flags}")


def test_a_prevalence_may_be_a_percentage():
    assert as_json(f"report {write(BOTH)} --prevalence 2.5%")["target_prevalence"] == 0.025
    assert "0.02 or 2%" in refusal("report a.csv --prevalence rare")


def test_a_saved_table_never_swaps_the_predictions_for_the_scores():
    said = refusal(f"report {write(BOTH)} --pred pred --score score -o t.fourfold")
    assert ("only --pred or only --score" in said, Path("t.fourfold").exists()) == (True, False)
    run("report a.csv --pred pred -o t.fourfold")
    assert as_json("report t.fourfold")["counts"] == {"tp": 1, "fp": 1, "fn": 1, "tn": 2}


@pytest.mark.parametrize("labels", [["ham", "spam"], [3, 7], [True, False]])
def test_a_saved_matrix_can_be_told_its_positive_class(labels):
    ff.ConfusionMatrix([[5, 1], [2, 4]], labels=labels).save("t.fourfold")
    found = as_json(f"report t.fourfold --positive {str(labels[1]).lower()} --cost-fn 3")
    assert (found["counts"], found["cost"]["total"]) == ({"tp": 4, "fp": 1, "fn": 2, "tn": 5}, 7)


def test_a_saved_sweep_keeps_its_positive_class():
    ff.Sweep.from_scores([1, 0], [0.9, 0.2]).save("t.fourfold")
    assert as_json("report t.fourfold --positive 1")["positive"] == 1
    assert "counted for 1" in refusal("report t.fourfold --positive 0")


def test_the_predictions_are_priced_with_costs_by_row():
    found = as_json(f"report {write(BOTH)} --pred pred --score score --cost-fn amount")
    assert found["cost"]["predictions"] == 20 + 1


def test_an_unanswered_case_needs_no_confidence():
    options = {"confidence": [0.9, None, 0.8, 0.7], "missing": "wrong"}
    found = ff.evaluate([*"abab"], ["a", None, "a", "b"], **options).to_dict()
    assert found["coverage"][-2:] == [
        {"confidence": 0.7, "coverage": 0.75, "accuracy": 1},
        {"confidence": 0, "coverage": 1, "accuracy": 0.75},
    ]
    with pytest.raises(ff.InputError, match="confidence has no value"):
        ff.evaluate([*"abab"], [None, "b", "a", "b"], **options)


@pytest.mark.parametrize("goal", [{"maximize": "micro_f1"}, {"require": "macro_recall>=0.6"}])
def test_an_average_cannot_choose_each_labels_threshold(goal):
    with pytest.raises(ff.InputError, match="applies to every label"):
        ff.evaluate([[1, 0], [0, 1]], y_score=[[0.9, 0.2], [0.3, 0.6]], multilabel=True, **goal)


def test_a_tuple_of_names_crosses_them_alone_as_in_a_list():
    data = {"label": [1, 0, 1], "pred": [1, 0, 0], "a": [*"xxy"], "b": [*"uvv"]}
    for by in (("a", "b"), [("a", "b")]):
        slices = ff.evaluate(data=data, by=by).to_dict()["slices"]
        assert (len(slices), slices[0]["key"]) == (3, {"a": "y", "b": "v"})


def test_the_cheapest_under_a_requirement_is_not_drawn_as_the_cheapest():
    run(f"report {write(BOTH)} --score score --cost-fn 9 --require 'flagged<=1' -o r.svg")
    assert "Cheapest thresholds allowed: cost 9" in Path("r.svg").read_text("utf-8")


def test_every_kind_of_result_says_that_it_is_weighted_or_grouped():
    options = {"sample_weight": [1, 1, 1, 3], "group": [*"aabc"]}
    sets = [[1, 0], [0, 1], [1, 1], [0, 0]]
    for result in (
        ff.compare([1, 0, 1, 0], ([1, 0, 0, 0], [1, 1, 1, 0]), **options),
        ff.evaluate(sets, sets, multilabel=True, **options),
    ):
        found = result.to_dict()
        assert (found["total_weight"], found["groups"]) == (6, 3)
        assert found["effective_n"] == pytest.approx(36 / 12)
        assert "3 groups" in str(result)
        assert "too_few_groups" in codes(found)


def test_one_score_cannot_stand_for_every_label():
    write("truth,score\na|b,0.9\nb,0.2\n")
    assert "needs one for each label" in refusal("report a.csv --multilabel --score score")


def test_a_number_that_no_float_holds_is_no_score():
    write(f'truth,scores\n0,"[0.7, 0.3]"\n1,"[{"9" * 400}, 0.5]"\n')
    assert "fault in fourfold" not in refusal("report a.csv")


def test_an_archive_that_is_packed_in_an_unknown_way_is_called_damaged():
    np.savez("a.npz", truth=[1, 0], score=[0.9, 0.2])
    content = bytearray(Path("a.npz").read_bytes())
    content[content.index(b"PK\1\2") + 10] = 77
    assert "damaged" in refusal(f"report {write(bytes(content), 'a.npz')}")


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_named_scores_where_ignoring_leaves_only_the_positive_class(order):
    scores = pd.DataFrame([[0.2, 0.8], [0.6, 0.4], [0.3, 0.7]], columns=["prob_-1", "prob_1"])
    named = ff.evaluate([1, -1, 1], y_score=scores.iloc[:, order], ignore=-1)
    assert (
        named.to_dict() == ff.evaluate([1, -1, 1], y_score=scores.to_numpy(), ignore=-1).to_dict()
    )


def test_the_ignored_label_s_score_is_not_taken_for_the_positive_class_s():
    scores = pd.DataFrame([[0.2, 0.8], [0.6, 0.4], [0.3, 0.7]], columns=["prob_-1", "prob_0"])
    with pytest.raises(ff.InputError, match="none is for 1"):
        ff.evaluate([0, -1, 0], y_score=scores, ignore=-1)
