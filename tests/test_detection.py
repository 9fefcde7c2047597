import pytest
from running import as_json, refusal, write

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
