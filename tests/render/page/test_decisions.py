"""A page recommends the threshold that its report does, under a guarantee and by the saving."""

import pandas as pd
import pytest
from running import EXAMPLES

import fourfold as ff

from .reader import cells, number

FRAUD = {
    "data": EXAMPLES / "fraud.csv",
    "cost_fp": 5,
    "cost_fn": "amount",
    "require": "flagged<=300",
}


def test_the_best_threshold_keeps_to_the_guarantee_until_its_settings_change(visit):
    guarded, plain = ff.evaluate(**FRAUD, guarantee=0.95), ff.evaluate(**FRAUD)
    reader = visit(guarded)
    assert number(reader.read("best")) == round(guarded.decision.value, 2) > plain.decision.value
    assert "Cheapest guaranteed" in reader.text(".verdict")
    reader.box("Prevalence, %").fill("10")
    assert "The guarantee does not cover these settings." in reader.text()


@pytest.mark.parametrize("seed", range(3))
def test_the_threshold_that_a_labelled_sample_guarantees_is_within_the_guarantee(visit, seed):
    frame = pd.read_csv(FRAUD["data"])
    sheet = ff.sample(frame.drop(columns="label"), n=600, seed=seed, threshold=0.1)
    sheet["truth"] = frame["label"]
    report = ff.evaluate(data=sheet, maximize="recall", require="fpr<=0.05", guarantee=0.9)
    assert "on new data, with 90% confidence" in visit(report).text()


@pytest.mark.parametrize("limit", range(200, 1400, 200))
def test_a_labelled_sample_holds_a_limit_on_the_flags_of_all_the_rows(visit, limit):
    frame = pd.read_csv(FRAUD["data"])
    frame["label"] = frame["label"].where(frame.index % 20 == 0)
    goal = {"maximize": "flag_rate", "require": f"flagged<={limit}"}
    report = ff.evaluate(data=frame, missing="unlabelled", **goal)
    text = visit(report).text()
    assert "This is the highest" in text
    assert f"Met: {(frame['score'] >= report.decision.threshold).sum():,}" in text


def test_the_threshold_is_on_the_expected_saving(visit):
    frame, reader = (
        pd.read_csv(FRAUD["data"]),
        visit(ff.evaluate(**FRAUD, expected_saving=True), "threshold=40"),
    )
    flagged = frame.score * frame.amount - (1 - frame.score) * 5 >= 40
    (tn, fp), (fn, tp) = pd.crosstab(frame.label, flagged).to_numpy().tolist()
    assert cells(ff.Counts(tp=tp, fp=fp, fn=fn, tn=tn)).items() <= reader.figures().items()
    assert "Expected saving" in reader.text("#app")
