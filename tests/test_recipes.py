"""The recipes for scikit-learn, run as printed and judged by scikit-learn's own metrics."""

import doctest

import pytest
from running import ROOT
from sklearn.metrics import recall_score, roc_auc_score
from test_docs import blocks

import fourfold as ff


def names_after(word):
    """The variables of the recipe that holds a word, once it has run."""
    recipes = blocks((ROOT / "docs/recipes.md").read_text("utf-8"))
    (recipe,) = [block.text for block in recipes if word in block.text]
    names = {"ff": ff}
    for example in doctest.DocTestParser().get_examples(recipe):
        exec(example.source, names)
    return names


def test_the_shipped_estimator_catches_a_positive_class_that_sorts_first():
    names = names_after("FixedThresholdClassifier")
    truth = names["y"][names["test"]]
    predicted = names["shipped"].predict(names["x"][names["test"]])
    assert list(names["model"].classes_) == ["fraud", "legit"]
    assert recall_score(truth, predicted, pos_label="fraud") >= 0.8  # which the recipe requires
    assert recall_score(truth, predicted, pos_label="legit") >= 0.8


def test_the_compared_scores_are_of_a_positive_class_that_sorts_first():
    names = names_after("RepeatedStratifiedKFold")
    folds = names["folds"].groupby(["repeat", "fold"])
    areas = [roc_auc_score(fold["y"] == 0, fold["linear"]) for _, fold in folds]
    best = names["found"].to_pandas("ranking").iloc[0]
    assert min(areas) > 0.9
    assert (best["name"], best["roc_auc"]) == ("linear", pytest.approx(sum(areas) / len(areas)))
