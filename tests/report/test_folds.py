"""Folds, against Nadeau and Bengio's formula worked out here."""

import numpy as np
import pandas as pd
import pytest
from running import as_json, codes
from scipy import stats
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import fourfold as ff

RANDOM = np.random.default_rng(4)
TRUTH = np.arange(200) % 2
FOLDS = pd.concat(
    pd.DataFrame(
        {"row": range(200), "repeat": repeat, "fold": RANDOM.permutation(200) % 5, "y": TRUTH}
        | {name: RANDOM.normal(skill * TRUTH) for name, skill in (("x", 1), ("u", 1.3), ("v", 2.5))}
    )
    for repeat in range(3)
)
SKILLS = {"a": 0.6, "b": 1, "c": 0.3}
AREAS = {
    name: np.array([roc_auc_score(f["y"], f[name]) for _, f in FOLDS.groupby(["repeat", "fold"])])
    for name in "xuv"
}


def error(values):
    return values.std(ddof=1) * (1 / 15 + 1 / 4) ** 0.5


def p_value(a, b):
    gains = AREAS[b] - AREAS[a]
    return 2 * stats.t.sf(abs(gains.mean()) / error(gains), 14)


def test_models_are_ranked_by_their_mean_with_holms_correction():
    found = ff.compare("y", y_score=list("xuv"), data=FOLDS, fold=("repeat", "fold"), id="row")
    ranking = found.to_dict()["ranking"]
    for model in ranking["models"]:
        areas = AREAS[model["name"]]
        assert model["folds"]["values"] == pytest.approx(areas.tolist())
        assert (model["value"], model["folds"]["sd"]) == pytest.approx(
            (areas.mean(), areas.std(ddof=1))
        )
        first = FOLDS[FOLDS["repeat"] == 0]
        pooled = ff.evaluate("y", y_score=model["name"], data=first).metrics["roc_auc"]
        below = max(stats.t.ppf(0.975, 14) * error(areas), pooled.value - pooled.low)
        assert model["low"] == pytest.approx(areas.mean() - below)
    pairs = sorted(ranking["pairs"], key=lambda pair: pair["p_value"])
    plain = np.array([p_value(pair["a"], pair["b"]) for pair in pairs])
    assert [pair["p_value"] for pair in pairs] == pytest.approx(plain)
    holm = np.maximum.accumulate(plain * [3, 2, 1])
    assert [pair["adjusted_p_value"] for pair in pairs] == pytest.approx(holm)
    assert "way of training" in " ".join(str(found).split())
    assert "ids_repeat" not in codes(found.to_dict())
    assert found.to_pandas("folds")["v"].tolist() == pytest.approx(AREAS["v"].tolist())


@pytest.mark.parametrize(
    "line",
    [
        "wide.csv --score x --score u",
        "x.csv u.csv --id row",
        "long.csv --model learner --id row",
    ],
)
def test_every_layout_gives_the_corrected_test(line, folder):
    FOLDS.to_csv("wide.csv", index=False)
    own = {n: FOLDS[["row", "repeat", "fold", "y"]].assign(score=FOLDS[n].to_numpy()) for n in "xu"}
    own["u"] = own["u"].sample(frac=1, random_state=0)
    for name, frame in own.items():
        frame.to_csv(f"{name}.csv", index=False)
    pd.concat(frame.assign(learner=n) for n, frame in own.items()).to_csv("long.csv", index=False)
    found = as_json(f"compare {line} --truth y --fold repeat,fold")
    assert found["metrics"]["roc_auc"]["p_value"] == pytest.approx(p_value("x", "u"))


def test_a_report_has_each_fold_and_warns_of_repetitions():
    columns = FOLDS["repeat"].to_numpy(), FOLDS["fold"].to_numpy()
    report = ff.evaluate(FOLDS["y"].to_numpy(), y_score=FOLDS["x"].to_numpy(), fold=columns)
    found = report.to_dict()
    assert found["folds"]["keys"][6] == {"repeat": 1, "fold": 1}
    assert found["folds"]["metrics"]["roc_auc"]["values"] == pytest.approx(AREAS["x"].tolist())
    assert report.to_dict(flat=True)["roc_auc_fold_mean"] == pytest.approx(AREAS["x"].mean())
    assert report.to_polars("folds").height == 15
    assert "cases_repeat" in codes(found)
    assert "3 × 5 folds" in str(report)


def test_folds_that_are_not_named_are_pointed_out():
    found = ff.compare("y", y_score=("x", "u"), data=FOLDS, id="row")
    assert {"folds_not_used", "ids_repeat"} <= set(codes(found.to_dict()))
    assert "fold=('repeat', 'fold')" in found.findings[0].message


def test_a_fold_without_a_value_is_left_out_and_said_to_be():
    report = ff.evaluate(
        [1, 0, 1, 0, 0, 0], y_score=[0.9, 0.1, 0.4, 0.6, 0.3, 0.2], fold=[1, 1, 2, 2, 3, 3]
    )
    found = report.to_dict()["folds"]["metrics"]["roc_auc"]
    assert (found["values"], found["mean"]) == ([1, 0, None], 0.5)
    assert "in 1 fold" in str(report)


def test_one_fold_is_refused():
    with pytest.raises(ff.InputError, match="at least two folds"):
        ff.evaluate([1, 0], [1, 0], fold=[3, 3])


def test_a_model_gains_nothing_by_flagging_nothing_in_a_fold():
    true, fold = np.tile([1, 1, 0, 0, 0], 6), np.arange(30) // 5
    steady, lazy = np.tile([1, 0, 0, 0, 0], 6), true * (fold < 2)
    found = ff.compare(true, {"steady": steady, "lazy": lazy}, fold=fold, rank_by="f1").to_dict()
    values = {model["name"]: model["value"] for model in found["ranking"]["models"]}
    assert values == pytest.approx({"steady": 2 / 3, "lazy": 2 / 6})


def test_folds_of_one_case_give_only_the_means_over_cases():
    report = ff.evaluate([1, 1, 0, 0], [1, 0, 0, 0], fold=[1, 2, 3, 4])
    found = report.to_dict()["folds"]["metrics"]
    assert (found["accuracy"]["mean"], found["f1"]["mean"]) == (0.75, None)
    assert "undefined_in_average" in codes(report.to_dict())


@pytest.mark.parametrize("fold", ["fold", "repeat", ("fold", "repeat")])
def test_other_columns_than_the_repetition_and_then_the_fold_are_pointed_out(fold):
    found = ff.compare("y", y_score=("x", "u"), data=FOLDS, fold=fold, threshold=0)
    assert found.findings[0].code == "folds_not_used"


def folds_with_one_class(only_class):
    """Four folds of 50 cases, the last of one class, and two models' scores."""
    random = np.random.default_rng(7)
    fold = np.arange(200) // 50
    truth = np.where(fold == 3, only_class, random.random(200) < 0.4).astype(int)
    scores = {name: expit(random.normal(skill * (2 * truth - 1))) for name, skill in SKILLS.items()}
    return truth, scores, fold


def accuracies_at_a_tenth(truth, score, fold):
    """The first three folds' accuracies at a prevalence of 0.1, from their two recalls."""
    recalls = pd.Series((score >= 0.5) == truth).groupby([fold, truth]).mean()
    return [0.1 * recalls[index, 1] + 0.9 * recalls[index, 0] for index in range(3)]


@pytest.mark.parametrize("only_class", [0, 1])
def test_a_fold_of_one_class_has_no_values_at_a_prevalence(only_class):
    truth, scores, fold = folds_with_one_class(only_class)
    report = ff.evaluate(truth, y_score=scores["a"], fold=fold, prevalence=0.1, metric="brier")
    metrics = report.to_dict()["folds"]["metrics"]
    expected = accuracies_at_a_tenth(truth, scores["a"], fold)
    assert metrics["accuracy"]["values"][:3] == pytest.approx(expected)
    assert metrics["accuracy"]["mean"] == pytest.approx(np.mean(expected))
    assert {metric["values"][3] for metric in metrics.values()} == {None}
    text = " ".join(str(report).split())
    assert "undefined (—) in 1 fold" in text
    assert "every mean leaves that many out" in text


@pytest.mark.parametrize("names", ["ab", "abc"])
def test_a_comparison_at_a_prevalence_leaves_out_a_fold_of_one_class(names):
    truth, scores, fold = folds_with_one_class(0)
    models = {name: scores[name] for name in names}
    comparison = ff.compare(truth, y_score=models, fold=fold, prevalence=0.1, rank_by="accuracy")
    ranking = comparison.to_dict()["ranking"]
    expected = {name: accuracies_at_a_tenth(truth, scores[name], fold) for name in names}
    for model in ranking["models"]:
        assert model["folds"]["values"][:3] == pytest.approx(expected[model["name"]])
        assert model["folds"]["values"][3] is None
    for pair in ranking["pairs"]:
        gains = np.subtract(expected[pair["b"]], expected[pair["a"]])
        t = gains.mean() / (gains.std(ddof=1) * (1 / 3 + 1 / 3) ** 0.5)
        assert pair["p_value"] == pytest.approx(2 * stats.t.sf(abs(t), 2))
    assert "undefined (—) in 1 fold" in " ".join(str(comparison).split())


def test_costs_at_a_prevalence_leave_out_a_fold_of_one_class():
    truth, scores, fold = folds_with_one_class(0)
    options = {"fold": fold, "prevalence": 0.1, "cost_fp": 1, "cost_fn": 1, "threshold": 0.5}
    costs = ff.evaluate(truth, y_score=scores["a"], **options).to_dict()["folds"]["metrics"]["cost"]
    error_rates = 1 - np.array(accuracies_at_a_tenth(truth, scores["a"], fold))
    assert costs["values"][:3] == pytest.approx((50 * error_rates).tolist())
    assert costs["values"][3] is None


def test_at_a_prevalence_no_mean_is_defined_if_every_fold_has_one_class():
    report = ff.evaluate([1, 1, 0, 0], [1, 0, 0, 0], fold=[1, 1, 2, 2], prevalence=0.1)
    assert {metric["mean"] for metric in report.to_dict()["folds"]["metrics"].values()} == {None}
    assert report.metric("accuracy") == pytest.approx(0.1 * 0.5 + 0.9)


@pytest.mark.parametrize("function", [ff.evaluate, ff.compare])
def test_folds_that_split_a_group_are_refused(function):
    truth = np.arange(40) % 2
    predictions = truth if function is ff.evaluate else (truth, 1 - truth)
    group = np.arange(40) // 4
    with pytest.raises(ff.InputError, match="groups of group= lie in more than one fold="):
        function(truth, predictions, group=group, fold=np.arange(40) // 10)
    assert function(truth, predictions, group=group, fold=group % 5).to_dict()["groups"] == 10


def test_a_group_may_be_in_another_fold_in_each_repetition():
    group = np.tile(np.arange(40) // 4, 2)
    repeat = np.arange(80) // 40
    data = {"y": np.arange(80) % 2, "p": np.arange(80) % 3 % 2, "patient": group}
    data |= {"repeat": repeat, "fold": (group + repeat) % 5}
    report = ff.evaluate("y", "p", data=data, group="patient", fold=("repeat", "fold"))
    assert len(report.to_dict()["folds"]["keys"]) == 10


def test_a_check_that_only_noise_keeps_from_passing_is_inconclusive():
    gain = (AREAS["u"] - AREAS["x"]).mean()
    options = {"y_score": ["x", "u"], "data": FOLDS, "fold": ("repeat", "fold")}
    nearly = ff.compare("y", check=f"roc_auc>={gain - 0.01}", **options)
    assert not nearly.passed
    assert "FAILED" not in str(nearly)
    assert "FAILED" in str(ff.compare("y", check=f"roc_auc>={gain + 0.01}", **options))
