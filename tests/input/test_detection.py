"""Which columns are taken when the user names none, and when that is a question."""

import numpy as np
import pytest
from running import advised, as_json, refusal, write

import fourfold as ff

pytestmark = pytest.mark.usefixtures("folder")


@pytest.mark.parametrize(
    ("truth", "pred"),
    [
        ("true_label", "predicted_label"),
        ("True Label", "Predicted Label"),
        ("gold", "pred"),
        ("groundtruth", "predictions"),
        ("labels", "predict"),
        ("obs", ".pred_class"),
        ("y_true", "y_pred"),
        ("actualClass", "predictedClass"),
        ("y", "y_hat"),
        ("species", "prediction"),
    ],
)
def test_names_that_people_use(truth, pred):
    write(f"id,{pred},{truth}\n1,a,a\n2,b,a\n3,b,b\n")
    assert as_json("report a.csv")["columns"] == {"truth": truth, "pred": pred}


def test_a_prediction_is_a_score_or_a_class_by_its_content():
    write("target,prediction\n1,0.9\n0,0.2\n")
    assert as_json("report a.csv")["columns"] == {"truth": "target", "score": "prediction"}
    write("target,prediction\n1.0,1\n0.0,1\n")
    assert as_json("report a.csv")["columns"] == {"truth": "target", "pred": "prediction"}


@pytest.mark.parametrize(
    ("classes", "column"),
    [
        (("ill", "well"), "prob_ill"),
        (("ill", "well"), "ill"),
        (("Very ill", "well"), ".pred_very_ill"),
        ((">50K", "<=50K"), "prediction_>50K"),
        (("spam", "not spam"), "P(spam)"),
    ],
)
def test_a_lone_score_named_after_a_class_makes_it_positive(classes, column):
    write(f"label,{column}\n{classes[0]},0.9\n{classes[1]},0.2\n")
    assert as_json("report a.csv")["positive"] == classes[0]


def test_of_two_class_probabilities_the_positive_one_is_the_score():
    write("label,prob_0,prob_1\n1,0.1,0.9\n0,0.8,0.2\n")
    found = as_json("report a.csv")
    assert (found["positive"], found["metrics"]["roc_auc"]["value"]) == (1, 1)


def test_naming_one_output_leaves_other_models_out():
    write("label,pred,mine\n1,0,0.9\n0,1,0.2\n")
    assert as_json("report a.csv --score mine")["counts"] == {"tp": 1, "fp": 0, "fn": 0, "tn": 1}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("alpha,beta,gamma\n1,0,1\n", ["--truth", "'alpha', 'beta' and 'gamma'"]),
        ("label,target,pred\n1,0,1\n", ["--truth", "'label' and 'target'"]),
        ("label,pred_a,pred_b\n1,0,1\n0,1,1\n", ["--pred", "'pred_a' and 'pred_b'"]),
        ("label,score_a,score_b\n1,0.5,0.1\n", ["--score", "'score_a' and 'score_b'"]),
        ("label,age\n1,30\n0,41\n", ["--pred", "--score", "'age'"]),
        ("label,score\ncat,0.9\ndog,0.1\n", ["--positive", "'cat' and 'dog'"]),
    ],
)
def test_when_unsure_it_lists_the_columns_and_names_the_option(text, named):
    said = refusal(f"report {write(text)}")
    assert all(part in said for part in named), said


def test_the_counts_of_a_long_form_are_adopted():
    write("truth,pred,n\na,a,5\na,b,1\nb,b,7\n")
    found = as_json("report a.csv")
    assert (found["columns"]["count"], found["n"]) == ("n", 13)
    write("truth,pred,n\na,a,5\na,a,1\nb,b,7\n")  # a pair repeats, so n may be anything
    assert [as_json(command)["n"] for command in advised("report a.csv")] == [13]


def test_a_weight_is_only_pointed_out():
    write("truth,pred,weight\n1,1,70.5\n0,0,82\n")
    found = as_json("report a.csv")
    assert found["counts"] == {"tp": 1, "fp": 0, "fn": 0, "tn": 1}
    assert any("--weight weight" in finding["message"] for finding in found["findings"])


@pytest.mark.parametrize(
    "text",
    [
        "true_positive,target,pred\n1,1,1\n0,0,1\n0,1,0\n",
        "target,pred,predict_time\n1,1,0.31\n0,0,0.02\n",
        "target,pred,credit_score\n1,1,710\n0,0,580\n",
        "target,pred,score\n1,1,0.98\n0,0,0.99\n1,0,0.61\n0,1,0.75\n",  # confidence in pred
    ],
)
def test_columns_that_only_sound_right_are_left_out(text):
    assert as_json(f"report {write(text)}")["columns"] == {"truth": "target", "pred": "pred"}


def test_whole_numbers_in_a_prediction_can_be_scores():
    write("target,prediction\n1,87\n1,45\n0,52\n0,3\n")
    found = as_json("report a.csv")
    assert (found["columns"]["score"], found["metrics"]["roc_auc"]["value"]) == ("prediction", 0.75)


@pytest.mark.parametrize("flags", ["", "--pred pred"])
def test_duplicate_names_are_refused(flags):
    write("truth,pred,pred\n1,1,0\n0,0,1\n")
    assert "different names" in refusal(f"report a.csv {flags}")


def test_a_score_named_after_the_other_class_is_refused():
    write("label,prob_cat\ncat,0.9\ndog,0.1\n")
    said = refusal("report a.csv --positive dog")
    assert "'prob_cat'" in said
    assert "dog" in said


def test_a_score_may_be_an_upright_array_in_a_dict():
    data = {"label": [1, 0, 1], "prediction": np.array([[0.9], [0.6], [0.4]])}
    assert ff.evaluate(data=data).to_dict()["counts"] == {"tp": 1, "fp": 1, "fn": 1, "tn": 0}
