"""What the tables and the choice of a threshold say when they refuse, word for word."""

from math import inf

import numpy as np
import pandas as pd
import pytest

import fourfold as ff
from fourfold._cli.command_line import flag_spelling

matrix = ff.ConfusionMatrix.from_predictions
sweep = ff.Sweep.from_scores
COUNTS = ff.Counts(tp=1, fp=1, fn=1, tn=1)
PETS = ff.ConfusionMatrix([[1, 2], [3, 4]], labels=["cat", "dog"])
WORDS = matrix(["cat"], ["dog"])
SWEEP = sweep([0, 1, 1, 0], [0.9, 0.7, 0.5, 0.1])
USE_COUNTED = "Use a metric such as f1, recall, precision, youden or balanced_accuracy."
LISTED = "`fourfold metrics` lists them."
SQUARE = (
    "but a confusion matrix is square, with a row for each true class. "
    "To count labels, use ConfusionMatrix.from_predictions(y_true, y_pred)."
)
COST = "A cost is finite, not negative, and below 1e280."
TWO_GOALS = "are two different goals. Give one of them, or make the cost a requirement:"
SHARE = "Write a share such as 0.95, or 95%."


def choose(**options):
    """Choose a threshold on `SWEEP` with these options."""
    return ff.choose_threshold(SWEEP, **options)


OF_NAMES = {
    "A metric is given by its name, such as 'f1', not 3.": lambda: COUNTS.metric(3),
    f"No metric is called 'zzz'. {LISTED}": lambda: COUNTS.metric("zzz"),
    f"No metric is called 'fr'. Did you mean fpr or fnr? {LISTED}": lambda: COUNTS.metric("fr"),
    f"No metric is called 'macro_f'. Did you mean macro_f1 or macro_fpr? {LISTED}": (
        lambda: COUNTS.metric("macro_f")
    ),
    f"No metric is called 'error_rate_macro'. Did you mean macro_error_rate? {LISTED}": (
        lambda: COUNTS.metric("error_rate_macro")
    ),
    f"auc comes from more than the four counts, so it cannot be used on Counts. {USE_COUNTED}": (
        lambda: COUNTS.metric("auc")
    ),
    f"macro_f1 comes from several classes, so it cannot be used for each class. {USE_COUNTED}": (
        lambda: PETS.per_class("macro_f1")
    ),
    f"ap comes from more than the four counts, so it cannot be used in a curve. {USE_COUNTED}": (
        lambda: SWEEP.curve("ap")
    ),
    "dice is not a metric of all thresholds, as roc_auc is. "
    "Choose a threshold first, as in sweep.at(0.5).metric('f1').": lambda: SWEEP.metric("dice"),
    "zero_division= must be 0, 1 or NaN, not 2.": lambda: PETS.metric("mcc", zero_division=2),
    "zero_division= must be 0, 1 or NaN, not 'warn'.": (
        lambda: PETS.per_class("f1", zero_division="warn")
    ),
}
OF_MATRICES = {
    "tn= is -1. A count is finite and not negative.": lambda: ff.Counts(tp=1, fp=1, fn=1, tn=-1),
    f"counts has shape (3,), {SQUARE}": lambda: ff.ConfusionMatrix([1, 0, 1]),
    f"counts has shape (1, 2), {SQUARE}": lambda: ff.ConfusionMatrix([[1, 0]]),
    f"counts has shape (0, 0), {SQUARE}": lambda: ff.ConfusionMatrix(np.zeros((0, 0))),
    "counts has 3 cells with a negative, infinite or missing value, the first in row 0, column 1. "
    "Write 0 for an empty cell.": lambda: ff.ConfusionMatrix([[0, -1], [None, inf]]),
    "labels= has 3 classes but counts has 1 row. Give one label for each row.": (
        lambda: ff.ConfusionMatrix([[1]], labels=[1, 2, 3])
    ),
    "counts names 'b', which labels= lacks. List every class.": (
        lambda: ff.ConfusionMatrix(pd.DataFrame([[1, 2]], ["a"], ["a", "b"]), labels=["a"])
    ),
    "y_pred is None. Give the predicted class of each case.": lambda: matrix([1], None),
    "normalize= cannot be 'rows'. Use 'true', 'pred' or 'all'.": (
        lambda: PETS.to_numpy(normalize="rows")
    ),
    "A full matrix of 25,000 classes would take 5 GB. "
    "Use per_class(), or the non-zero cells in evaluate(cm).to_dict()['matrix'].": (
        lambda: matrix(np.arange(25_000), np.arange(25_000)).to_numpy()
    ),
    "average= cannot be 'mean'. Use 'macro', 'micro' or 'weighted'.": (
        lambda: PETS.metric("f1", average="mean")
    ),
    "macro_f1 contradicts average='micro'. Give one of the two.": (
        lambda: PETS.metric("macro_f1", average="micro")
    ),
    "Give average= for all classes or label= for one, not both.": (
        lambda: PETS.metric("macro_f1", label="cat")
    ),
    "linear_kappa is of all classes. Leave out the average or class.": (
        lambda: PETS.metric("macro_linear_kappa")
    ),
    "quadratic_kappa is of all classes. Leave out the average or class.": (
        lambda: PETS.metric("qwk", label="cat")
    ),
    "quadratic_kappa needs the classes in order, and text has none. "
    "List them from lowest to highest in labels=.": lambda: WORDS.metric("qwk"),
    "top_2_accuracy needs more than a matrix. Evaluate with a score for each class.": (
        lambda: PETS.metric("top_2")
    ),
    "samples_f1 needs more than a matrix. Evaluate with multilabel=True.": (
        lambda: PETS.metric("samples_f1")
    ),
    "roc_auc needs scores, and cannot be had from a matrix. Give them with y_score=.": (
        lambda: PETS.metric("auc")
    ),
    "f1 of which class? None of 'cat' and 'dog' is evidently the positive one. "
    "Name one, as in 'f1[dog]', or ask for macro_f1.": lambda: PETS.metric("f1"),
    "'fox' is not among the classes: 'cat' and 'dog'.": lambda: PETS.metric("f1", label="fox"),
}
OF_SWEEPS = {
    "macro_auc needs a score for each class, and there is one score. Use roc_auc.": (
        lambda: SWEEP.metric("macro_auc")
    ),
    "y_score is None. Give the score of each case.": lambda: sweep([1], None),
    "Name the metrics of the curve, as in curve('recall', 'precision').": SWEEP.curve,
    "threshold= must be a number, not '0.5'.": lambda: SWEEP.at("0.5"),
    "Only one of these sweeps has lower_is_positive=True. Make both in the same direction.": (
        lambda: SWEEP + sweep([1], [1], lower_is_positive=True)
    ),
    "These sweeps are of different problems: 1 among 0 and 1, and 'b' among 'a' and 'b'. "
    "Make both with the same two classes.": lambda: (
        SWEEP + sweep(["a", "b"], [1, 2], pos_label="b")
    ),
}
OF_GOALS = {
    "choose_threshold takes a Sweep, not Counts. "
    "Make one with Sweep.from_scores(y_true, y_score).": (lambda: ff.choose_threshold(COUNTS)),
    "Give maximize= or minimize=, not both.": lambda: choose(maximize="f1", minimize="fpr"),
    f"Costs and maximize= {TWO_GOALS} require='cost<=100'.": lambda: choose(
        maximize="f1", cost_fn=5
    ),
    f"Costs and minimize= {TWO_GOALS} require='cost<=100'.": (
        lambda: choose(minimize="fpr", cost_fp=5, require="recall>0")
    ),
    "require= has 'cost<1e999'. Write a smaller number.": lambda: choose(require="cost<1e999"),
    f"cost_fp= is -1. {COST}": lambda: choose(cost_fp=-1),
    f"cost_fn= is 1e+280. {COST}": lambda: choose(cost_fn=1e280),
    "roc_auc comes from more than the four counts, so it cannot be used to choose a threshold. "
    f"{USE_COUNTED}": lambda: choose(maximize="auc"),
    "samples_f1 comes from more than the four counts, so it cannot be used to choose a threshold. "
    f"{USE_COUNTED}": lambda: choose(maximize="samples_f1"),
    "require= cannot read 0.9. Write a metric, one of >=, >, <= and <, and a number, "
    "all in quotes: 'recall>=0.95'.": lambda: choose(require=0.9),
    f"require= has 'recall>=95', but that lies between 0 and 1. {SHARE}": (
        lambda: choose(require="recall>=95")
    ),
    f"require= has 'mcc>-1.5', but that lies between -1 and 1. {SHARE}": (
        lambda: choose(require="mcc>-1.5")
    ),
    "f1 is undefined at every threshold: with all flagged, there are no actual positives. "
    "Choose by another metric or by costs.": (
        lambda: ff.choose_threshold(sweep([0, 0], [1, 2]), maximize="f1")
    ),
    "lr_negative is undefined at every threshold: with all flagged, there are no true negatives. "
    "Choose by another metric or by costs.": (
        lambda: ff.choose_threshold(sweep([1, 0], [1, inf]), minimize="lr-")
    ),
    "mcc is undefined at every threshold: with all flagged, nothing is predicted negative. "
    "Choose by another metric or by costs.": (
        lambda: ff.choose_threshold(sweep([1, 0], [1, 1]), maximize="mcc")
    ),
    "No threshold meets precision>=0.9 and recall>=1. The closest is 0.3, where precision is "
    "0.6667 and recall is 1. Relax a requirement.": (
        lambda: choose(require=["precision>=90%", "recall>=1"])
    ),
    "No threshold meets recall>0. The closest is 3.0, where recall is undefined. "
    "Relax a requirement.": lambda: ff.choose_threshold(sweep([0], [2.95]), require="recall>0"),
    "prevalence= needs cases of both classes. Leave it out.": (
        lambda: ff.choose_threshold(sweep([0, 0], [1, 2]), prevalence=0.1)
    ),
}
REFUSALS = OF_NAMES | OF_MATRICES | OF_SWEEPS | OF_GOALS


def message_of(call, kind=ff.InputError):
    """The message of the error that a call raises."""
    with pytest.raises(kind) as caught:
        call()
    return str(caught.value)


@pytest.mark.parametrize("message", REFUSALS, ids=lambda message: message[:45])
def test_a_refusal_names_the_cause_and_the_remedy(message):
    assert message_of(REFUSALS[message]) == message


def test_a_sweep_says_how_it_is_made():
    assert (
        message_of(ff.Sweep, TypeError) == "Make a Sweep with Sweep.from_scores(y_true, y_score)."
    )


def test_the_largest_full_matrix_is_not_refused(monkeypatch):
    monkeypatch.setattr("fourfold._tables.matrix._LARGEST_DENSE", 2)
    assert PETS.to_numpy().shape == (2, 2)


def test_the_command_line_hears_of_flags():
    with flag_spelling():
        assert message_of(lambda: choose(cost_fn=-1)) == f"--cost-fn is -1. {COST}"


@pytest.mark.parametrize(
    ("call", "start"),
    [
        (lambda: ff.ConfusionMatrix([[1, "2"], [3, 4]]), "counts "),
        (lambda: PETS.metric("f1", label=0.5), "label= "),
        (lambda: sweep([1], [1], count=[2**61]) + sweep([0], [1], count=[2**61]), "The counts add"),
        (lambda: ff.evaluate(np.ones(2, int), np.ones(2, int), ignore=1), "No "),
    ],
)
def test_a_refusal_starts_with_what_is_at_fault(call, start):
    assert message_of(call).startswith(start)
