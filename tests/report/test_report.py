"""What a report holds and says: its keys, its findings and its text."""

import json
import tracemalloc
from math import inf

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len
from running import codes, values

import fourfold as ff
from fourfold._support.number_format import amount, decimal, percent

TRUTH = [1] * 10 + [0] * 10
SCORES = [
    hundredths / 100
    for hundredths in [
        95,
        88,
        82,
        76,
        71,
        65,
        58,
        52,
        43,
        34,
        72,
        60,
        53,
        46,
        36,
        31,
        25,
        19,
        12,
        5,
    ]
]


def report(*columns, **options):
    return ff.evaluate(*columns, **options).to_dict()


def message(found, code):
    (text,) = [finding["message"] for finding in found["findings"] if finding["code"] == code]
    return text


def test_costs_choose_the_threshold_and_are_set_beside_the_alternatives():
    found = report(TRUTH, y_score=SCORES, cost_fn=10)
    assert (found["schema"], found["n"], found["labels"], found["positive"]) == (1, 20, [0, 1], 1)
    assert (found["threshold"], found["counts"]) == (0.33, {"tp": 10, "fp": 5, "fn": 0, "tn": 5})
    assert (found["decision"]["value"], found["decision"]["ties"]) == (5, [[0.31, 0.34]])
    prices = [found["cost"][key] for key in ("total", "at_default", "flag_nothing", "flag_all")]
    assert prices == [5, 23, 100, 10]
    assert {"true": 0, "pred": 1, "count": 5} in found["matrix"]
    assert len(found["matrix"]) == 3


def test_a_given_threshold_is_priced_beside_the_cheapest():
    found = report(TRUTH, y_score=SCORES, cost_fn=10, threshold=0.7)
    assert (found["threshold"], found["cost"]["total"]) == (0.7, 51)
    assert (found["decision"]["threshold"], found["decision"]["value"]) == (0.33, 5)


def test_the_default_threshold_is_half_only_for_scores_between_0_and_1():
    assert report(TRUTH, y_score=SCORES)["threshold"] == 0.5
    found = report([0, 0, 1, 1], y_score=[1, 2, 4, 9])
    assert found["threshold"] == 3
    assert "threshold_from_data" in codes(found)


def test_predictions_make_the_matrix_unless_a_threshold_is_given():
    found = report([1, 0], [0, 0], y_score=[0.9, 0.1])
    assert (found["counts"]["tp"], values(found)["roc_auc"], "threshold" in found) == (0, 1, False)
    assert report([1, 0], [0, 0], y_score=[0.9, 0.1], threshold=0.5)["counts"]["tp"] == 1


def test_infinities_and_open_ends_are_strict_json():
    found = report([1, 0, 0], y_score=[inf, 0.5, -inf], maximize="f1")
    assert found["decision"]["ties"] == [[0.5, "inf"]]
    assert report([1, 1], y_score=[0.2, 0.4], cost_fn=1)["decision"]["ties"] == [[None, 0.2]]
    json.dumps(found, allow_nan=False)


def test_changing_the_dict_leaves_the_report_alone():
    result = ff.evaluate([1, 0], [1, 0])
    result.to_dict()["counts"]["tp"] = 99
    assert result.to_dict()["counts"]["tp"] == 1


def test_undefined_is_null_with_a_reason():
    result = ff.evaluate([1, 0, 0], [0, 0, 0])
    precision = result.to_dict()["metrics"]["precision"]
    assert precision == {"value": None, "undefined": "nothing is predicted positive"}
    (line,) = [line for line in str(result).splitlines() if line.startswith("Precision")]
    assert "—" in line
    assert "nothing is predicted" in line


def test_findings_of_a_model_that_always_answers_the_same():
    found = report(ff.ConfusionMatrix([[900, 0, 0], [70, 0, 0], [30, 0, 0]], labels=list("abc")))
    assert "90.0% of always answering 'a'" in message(found, "no_better_than_baseline")
    assert "'b' and 'c' are never predicted" in message(found, "class_never_predicted")
    assert "every prediction is the same" in message(found, "undefined_metric")
    assert "'b' and 'c'" in message(found, "undefined_in_average")


def test_a_good_model_has_no_findings():
    assert codes(report(ff.ConfusionMatrix([[90, 10], [5, 95]]))) == []


def test_invented_labels_are_named_and_can_be_made_invalid():
    truth, pred = ["a", "a", "b"], ["a", "Sure!", "b"]
    assert "labels='truth'" in message(report(truth, pred), "predicted_not_in_truth")
    found = report(truth, pred, labels="truth")
    assert (found["labels"], found["invalid"]) == (["a", "b"], 1)
    assert {"true": "a", "pred": None, "count": 1} in found["matrix"]


def test_reversed_scores_are_pointed_out_and_not_flipped():
    found = report(TRUTH, y_score=[1 - score for score in SCORES])
    assert values(found)["roc_auc"] == 16 / 100  # of the 100 pairs, 84 were ranked right
    assert "lower_is_positive=True" in message(found, "scores_look_reversed")
    assert "scores_look_reversed" not in codes(report(TRUTH, y_score=SCORES))


def test_few_positives_and_dropped_rows_are_stated():
    found = report([1, 1, None] + [0] * 50, [1, 0, 1] + [0] * 50, missing="drop")
    assert "only 2 positive cases" in message(found, "too_few_positives")
    assert (found["n"], found["missing"]["dropped"]) == (52, 1)
    assert "1 row" in message(found, "rows_dropped")


def test_weights_report_their_effective_size():
    found = report([1, 0, 1], [1, 0, 0], sample_weight=[1, 2, 3])
    assert (found["n"], found["total_weight"]) == (3, 6)
    assert found["effective_n"] == pytest.approx(36 / 14)


def test_columns_of_a_frame_are_named_or_detected():
    frame = pd.DataFrame({"Actual": [1, 0, 1], "Predicted": [1, 1, 1], "other": [0, 0, 1]})
    assert report(data=frame)["columns"] == {"truth": "Actual", "pred": "Predicted"}
    assert report("actual", "other", data=frame)["counts"] == {"tp": 1, "fp": 0, "fn": 1, "tn": 1}


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({}, "y_pred or y_score"),
        ({"y_pred": [1, 0], "threshold": 0.5}, "needs scores"),
        ({"y_pred": [1, 0], "maximize": "f1"}, "needs scores"),
        ({"y_pred": [1, 0], "lower_is_positive": True}, "about scores"),
        ({"y_score": [0.9, 0.1], "threshold": float("nan")}, "threshold="),
        ({"y_score": [0.9, 0.1], "labels": [1, 2]}, "labels="),
        ({"y_pred": [1, 0], "ignore": "1"}, "same type"),
    ],
)
def test_options_that_cannot_apply_are_refused(options, named):
    with pytest.raises(ff.InputError, match=named):
        ff.evaluate([1, 0], **options)


def test_a_table_takes_no_options_about_rows():
    with pytest.raises(ff.InputError, match="already counted"):
        ff.evaluate(ff.ConfusionMatrix([[1]]), sample_weight=[1])


@pytest.mark.parametrize("classes", [3, 15, 16, 200])
def test_text_fits_80_columns_and_cuts_no_count(classes):
    names = [f"긴 이름 a long name for class number {number}" for number in range(classes)]
    counts = np.eye(classes, dtype=int) * 12_345_678
    counts[0, 1] = 7_654_321
    text = str(ff.evaluate(ff.ConfusionMatrix(counts, labels=names)))
    assert max(map(cell_len, text.splitlines())) <= 80
    assert "7,654,321" in text
    assert ("Commonest confusions" in text) == (classes > 15)


def test_users_text_stays_text(folder):
    names = ["[red]x[/red]", "a|b", "<b>*c*</b>", "\x1b[2J", "_d_ `e` [f](g) &amp;"]
    result = ff.evaluate(names, names)
    assert "[red]x[/red]" in str(result)
    assert "\x1b" not in str(result)
    result.save("report.md")
    tokens = MarkdownIt().enable("table").parse((folder / "report.md").read_text("utf-8"))
    inline = [child for token in tokens for child in token.children or ()]
    assert [child.type for child in inline if child.type != "text"] == [
        "strong_open",
        "strong_close",
    ]
    assert tokens[1].children[-2].type == "strong_close"  # only the answer is bold
    assert set(names) - {child.content for child in inline} == {"\x1b[2J"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (percent(1 / 8, 0), "13%"),
        (percent(0.145, 0), "15%"),
        (percent(0.996, 0), ">99%"),
        (percent(0.0004), "<0.1%"),
        (percent(1), "100.0%"),
        (decimal(0.0005), "0.001"),
        (decimal(-0.0001), ">-0.001"),
        (decimal(-0.9999), "<-0.999"),
        (decimal(-0.0), "0.000"),
        (amount(10**17 + 1), "100,000,000,000,000,001"),
        (amount(2.675), "2.68"),
    ],
)
def test_rounding_never_lies(text, expected):
    assert text == expected


@pytest.mark.slow
def test_a_report_on_50_000_classes_fits_in_300_mb():
    truth = np.arange(50_000)
    tracemalloc.start()
    found = report(truth, np.roll(truth, 1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(found["classes"]), values(found)["accuracy"]) == (50_000, 0)
    assert peak < 300e6
