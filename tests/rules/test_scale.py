"""A decision refuses scores of another scale than it was made on, and takes new ones of its own."""

import json

import numpy as np
import pandas as pd
import pytest
from running import ROOT, refusal, run
from scipy.special import expit, logit

import fourfold as ff
from fourfold._rules.saving import checksum

SCALES = {
    "probability": lambda chance: chance,
    "percent": lambda chance: 100 * chance,
    "logit": logit,
    "marker": lambda chance: 60 + 300 * chance,
    "marker in other units": lambda chance: (60 + 300 * chance) / 18,
}
OTHER_SCALES = [
    ("probability", "percent"),
    ("probability", "logit"),
    ("percent", "probability"),
    ("logit", "probability"),
    ("percent", "logit"),
    ("marker", "marker in other units"),
    ("marker in other units", "marker"),
]


def cases(seed, size=400, prevalence=0.3):
    random = np.random.default_rng(seed)
    truth = (random.random(size) < prevalence).astype(int)
    return truth, expit(random.normal(size=size) + 1.5 * truth - 2)


def decision_on(scale, size=400):
    truth, chance = cases(0, size)
    return ff.evaluate(truth, y_score=SCALES[scale](chance), require="recall>=0.9").decision


def as_version_1(decision, folder):
    content = {key: value for key, value in decision.to_dict().items() if key != "scale"}
    content["version"] = 1
    (folder / "old.decision").write_text(json.dumps(content | {"checksum": checksum(content)}))
    return ff.load(folder / "old.decision")


def assert_refused(decision, scale):
    truth, chance = cases(1)
    scores = SCALES[scale](chance)
    for apply in (
        decision.predict,
        lambda scores: ff.evaluate(truth, y_score=scores, threshold=decision),
        lambda scores: ff.evaluate(ff.Sweep.from_scores(truth, scores), threshold=decision),
    ):
        with pytest.raises(ff.InputError, match="threshold does not fit"):
            apply(scores)


@pytest.mark.parametrize(("made_on", "given"), OTHER_SCALES)
def test_another_scale_is_refused(made_on, given, folder):
    decision_on(made_on).save("a.decision")
    assert_refused(ff.load("a.decision"), given)


@pytest.mark.parametrize(
    ("made_on", "given"),
    [("probability", "percent"), ("percent", "probability"), ("logit", "probability")],
)
def test_version_1_is_protected_where_its_threshold_tells(made_on, given, folder):
    assert_refused(as_version_1(decision_on(made_on), folder), given)


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("made_on", [20, 400])
def test_new_cases_of_any_number_and_prevalence_are_taken(scale, made_on, folder):
    decision = decision_on(scale, made_on)
    for each in (decision, as_version_1(decision, folder)):
        for seed, size in enumerate([1, 1, 2, 5, 30, 400, 5000] * 3):
            scores = SCALES[scale](cases(seed, size, prevalence=seed % 3 / 2)[1])
            assert each.predict(scores).tolist() == (scores >= decision.threshold).tolist()


def test_a_marker_that_is_mostly_under_1_takes_a_batch_that_all_is():
    truth, chance = cases(0)
    marker = 1.5 * chance
    decision = ff.evaluate(truth, y_score=marker, cost_fn=3).decision
    low = marker[marker < 1]
    assert decision.predict(low).tolist() == (low >= decision.threshold).tolist()


def test_one_stray_is_refused_by_a_rule_for_probabilities_and_rounding_is_not():
    decision = decision_on("probability")
    assert decision.predict([1.0000001, -1e-9]).tolist() == [1, 0]
    with pytest.raises(ff.InputError, match="made on probabilities"):
        decision.predict([0.3, -1])


def test_a_rule_for_logits_refuses_probabilities():
    truth, chance = cases(0)
    decision = ff.evaluate(truth, y_score=logit(chance), logits=True, cost_fn=3).decision
    for probabilities in (chance, np.round(3 * chance) / 3):
        with pytest.raises(ff.InputError, match="made on logits"):
            decision.predict(probabilities)


@pytest.mark.parametrize("version", [1, 2])
def test_a_rule_for_logits_refuses_percentages_but_takes_a_batch_of_flagged_cases(version, folder):
    truth, chance = cases(0)
    decision = ff.evaluate(truth, y_score=logit(chance), logits=True, cost_fn=3).decision
    decision = as_version_1(decision, folder) if version == 1 else decision
    with pytest.raises(ff.InputError, match="made on logits"):
        decision.predict(100 * chance)
    with pytest.raises(ff.InputError, match="made on logits"):
        ff.evaluate(truth, y_score=100 * chance, threshold=decision)
    assert decision.predict(logit(chance[chance > 0.5])).all()


def test_the_command_line_refuses_it_too(folder):
    truth, chance = cases(0)
    for name in ("probability", "percent"):
        pd.DataFrame({"label": truth, "score": SCALES[name](chance)}).to_csv(f"{name}.csv")
    assert run("report probability.csv --require 'recall>=0.9' -o a.decision").status == 0
    assert "made on probabilities" in refusal("report percent.csv --threshold a.decision")


def test_a_file_of_version_2_opens_with_its_scale():
    path = ROOT / "tests/fixtures/v2/fraud.decision"
    decision = ff.load(path)
    assert decision.to_dict() == json.loads(path.read_text())
    assert (decision.to_dict()["version"], decision.predict([0, 1]).tolist()) == (2, [0, 1])
    with pytest.raises(ff.InputError, match="made on probabilities"):
        decision.predict([50])
