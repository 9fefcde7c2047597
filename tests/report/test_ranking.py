"""Several models ranked, against SciPy, scikit-learn and sums worked out here."""

import json
from itertools import combinations

import numpy as np
import pytest
from running import codes, run, write
from scipy import stats
from scipy.special import expit, softmax
from sklearn import metrics

import fourfold as ff

RANDOM = np.random.default_rng(5)
TRUTH = RANDOM.random(600) < 0.35
SHARED = RANDOM.normal(size=600)
RISKS = {
    name: expit(skill * (TRUTH - 0.6) + 0.6 * SHARED + 0.8 * RANDOM.normal(size=600))
    for name, skill in {"weak": 0.6, "best": 1.9, "close": 1.8, "middling": 1.2}.items()
}
PEERS = {
    "roc_auc": metrics.roc_auc_score,
    "average_precision": metrics.average_precision_score,
    "brier": metrics.brier_score_loss,
    "log_loss": metrics.log_loss,
    "accuracy": lambda true, risk: metrics.accuracy_score(true, risk >= 0.5),
    "f1": lambda true, risk: metrics.f1_score(true, risk >= 0.5),
}


def ranking(*columns, **options):
    found = ff.compare(*columns, **options).to_dict()
    return json.loads(json.dumps(found, allow_nan=False))["ranking"]


def contenders(found):
    return {model["name"] for model in found["models"] if model["could_be_best"]}


@pytest.mark.parametrize("name", PEERS)
def test_values_order_and_contenders(name):
    found = ranking(TRUTH, y_score=RISKS, rank_by=name)
    expected = {model: PEERS[name](TRUTH, risk) for model, risk in RISKS.items()}
    order = sorted(expected, key=expected.get, reverse=name not in ("brier", "log_loss"))
    assert [model["name"] for model in found["models"]] == order
    assert {m["name"]: m["value"] for m in found["models"]} == pytest.approx(expected)
    assert contenders(found) == {"best", "close"}
    assert [(pair["a"], pair["b"]) for pair in found["pairs"]] == list(combinations(RISKS, 2))
    for pair in found["pairs"]:
        difference = expected[pair["b"]] - expected[pair["a"]]
        assert pair["low"] < pair["difference"] == pytest.approx(difference)
        assert pair["p_value"] <= pair["adjusted_p_value"] <= 6 * pair["p_value"]
    blind = PEERS[name](TRUTH, np.full(600, TRUTH.mean()))
    is_undefined = name == "f1"  # since nothing is flagged
    assert found["baseline"]["value"] == (None if is_undefined else pytest.approx(blind))


def test_independent_models_of_equal_spread_get_tukeys_correction():
    random = np.random.default_rng(1)
    true = random.integers(0, 2, 20_000)
    right = random.random((5, 20_000)) < 0.8
    found = ranking(true, tuple(np.where(right, true, 1 - true)))
    for pair, (a, b) in zip(found["pairs"], combinations(right, 2), strict=True):
        error = stats.sem(b.astype(int) - a)
        critical = stats.studentized_range.ppf(0.95, 5, np.inf) / 2**0.5
        assert (pair["high"] - pair["low"]) / 2 == pytest.approx(critical * error, rel=0.02)
        by_chance = stats.studentized_range.sf(abs(pair["difference"]) / error * 2**0.5, 5, np.inf)
        assert pair["adjusted_p_value"] == pytest.approx(by_chance, abs=0.02)
        exact = stats.binomtest((b & ~a).sum(), (b ^ a).sum()).pvalue
        assert pair["p_value"] == pytest.approx(exact)


def test_a_pair_among_several_has_the_delong_test_of_that_pair_alone():
    pair = ranking(TRUTH, y_score=RISKS)["pairs"][3]
    wins = [RISKS[name][TRUTH, None] > RISKS[name][~TRUTH] for name in ("best", "close")]
    gains = wins[1].astype(float) - wins[0]
    error = np.hypot(stats.sem(gains.mean(0)), stats.sem(gains.mean(1)))
    assert pair["p_value"] == pytest.approx(2 * stats.norm.sf(abs(gains.mean()) / error))


def test_the_answer_names_the_best_or_those_that_could_be():
    text = " ".join(str(ff.compare(TRUTH, y_score=RISKS)).split())
    assert text.startswith(("best and close could each be best", "close and best could each"))
    assert "cases would tell them apart" in text
    clear = {name: RISKS[name] for name in ("weak", "best", "middling")}
    assert str(ff.compare(TRUTH, y_score=clear)).startswith("best is best")


@pytest.mark.parametrize("amount", [7, RANDOM.integers(1, 30, 600)])
def test_with_costs_each_model_stands_at_its_own_cheapest_threshold(amount):
    def cheapest(risk):
        flagged = risk >= np.append(risk, 2)[:, None]
        return ((flagged & ~TRUTH) + (~flagged & TRUTH) * amount).sum(1).min()

    found = ranking(TRUTH, y_score=RISKS, cost_fn=amount, rank_by="cost")
    assert {m["name"]: m["value"] for m in found["models"]} == {
        name: cheapest(risk) for name, risk in RISKS.items()
    }
    assert {"best", "close"} <= contenders(found) <= {"best", "close", "middling"}
    assert found["baseline"] == {"name": "always True", "value": (~TRUTH).sum()}


def test_the_cost_of_two_models_is_tested_and_checked():
    a, b = (RISKS[name] >= 0.5 for name in ("weak", "best"))
    found = ff.compare(TRUTH, (a, b), cost_fn=5, check="cost<0")
    gains = np.where(TRUTH, 5, 1) * ((b != TRUTH).astype(int) - (a != TRUTH))
    change, reach = found.metrics["cost"], 1.96 * 600 * stats.sem(gains)
    assert found.passed
    assert change.value == found.metric("cost") == gains.sum()
    assert [change.low, change.high] == pytest.approx(
        gains.sum() + np.array([-1, 1]) * reach, rel=0.06
    )


def test_a_threshold_for_each_model():
    cuts = [0.2, 0.4, 0.6, 0.8]
    found = ranking(TRUTH, y_score=RISKS, threshold=cuts, rank_by="recall")
    assert {m["name"]: (m["threshold"], m["value"]) for m in found["models"]} == {
        name: (cut, pytest.approx((RISKS[name][TRUTH] >= cut).mean()))
        for name, cut in zip(RISKS, cuts, strict=True)
    }


def test_checks_hold_each_model_against_the_first():
    models = {name: RISKS[name] for name in ("middling", "weak", "best")}
    found = ff.compare(TRUTH, y_score=models, check="roc_auc>=0")
    checks = {check["model"]: check["passed"] for check in found.to_dict()["checks"]}
    assert (checks, found.passed) == ({"weak": False, "best": True}, False)
    assert "for weak" in found.to_markdown()


def test_class_probabilities_are_ranked_by_their_areas():
    true = np.arange(300) % 3
    scores = {
        name: softmax(skill * np.eye(3)[true] + RANDOM.normal(size=(300, 3)), axis=1)
        for name, skill in {"x": 0.5, "y": 2, "z": 1}.items()
    }
    found = ranking(true, y_score=scores)
    assert (found["metric"], contenders(found)) == ("macro_roc_auc", {"y"})
    for model in found["models"]:
        area = metrics.roc_auc_score(true, scores[model["name"]], multi_class="ovr")
        assert model["value"] == pytest.approx(area)
    assert ranking(true, y_score=scores, rank_by="log_loss")["baseline"]["value"] == pytest.approx(
        np.log(3)
    )


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("name", [None, "micro_f1"])
def test_multilabel_models(count, name):
    true = RANDOM.random((300, 4)) < 0.3
    preds = [true ^ (RANDOM.random((300, 4)) < noise) for noise in (0.2, 0.05, 0.3)[:count]]
    comparison = ff.compare(true, preds, multilabel=True, rank_by=name, by=np.arange(300) % 2)
    found = comparison.to_dict()["ranking"]
    peer = (
        metrics.f1_score(true, preds[1], average="micro")
        if name
        else (true == preds[1]).all(1).mean()
    )
    assert (contenders(found), found["models"][0]["value"]) == ({"b"}, pytest.approx(peer))
    assert "no label" in str(comparison)


def test_models_without_a_value_or_a_spread():
    same = {"one": RISKS["best"], "copy": RISKS["best"], "logit": np.log(RISKS["weak"])}
    assert contenders(ranking(TRUTH, y_score=same)) == {"one", "copy"}
    assert "undefined for logit" in " ".join(
        str(ff.compare(TRUTH, y_score=same, rank_by="brier")).split()
    )
    certain = RISKS | {"certain": (RISKS["best"] > 0.5).astype(float)}
    assert "certain" not in contenders(ranking(TRUTH, y_score=certain, rank_by="log_loss"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rank_by": "cost"}, "cost_fp="),
        ({"rank_by": "calibration_slope"}, "cannot rank"),
        ({"threshold": [0.1, 0.2]}, "2 values for 4 models"),
        ({"y_score": [RISKS["best"]] * 51}, "the limit is 50"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ff.InputError, match=message):
        ff.compare(TRUTH, **{"y_score": RISKS} | options)


def test_the_numbers_of_several_models_come_out_by_name():
    found, area = ff.compare(TRUTH, y_score=RISKS), metrics.roc_auc_score(TRUTH, RISKS["weak"])
    assert found.to_dict(flat=True)["roc_auc/weak"] == pytest.approx(area)
    assert found.to_pandas().set_index("name").loc["weak", "roc_auc"] == pytest.approx(area)
    assert found.to_polars("pairs").height == 6
    with pytest.raises(ff.InputError, match="ranking"):
        found.metric("roc_auc")


class TestRegressions:
    truth = np.repeat(np.arange(20), [200] * 19 + [30])
    old = np.where((np.arange(len(truth)) % 4 == 0) & (truth < 19), (truth + 1) % 19, truth)
    new = np.where(truth == 19, 0, truth)

    @pytest.mark.parametrize("more", [{}, {"sample_weight": 1 + np.arange(len(truth)) % 3}])
    def test_a_class_that_collapses_is_a_finding_and_comes_first(self, more):
        found = ff.compare(self.truth, (self.old, self.new), **more)
        assert [c["label"] for c in found.to_dict()["classes"] if c.get("worse")] == [19]
        assert "from 100.0% to 0.0% for the class 19" in found.findings[0].message
        assert str(found).split("moved most")[1].split("─\n")[1].startswith("19 (!)")

    def test_among_several_the_classes_are_tested_in_those_that_could_be_best(self):
        models = {"old": self.old, "new": self.new, "bad": np.roll(self.truth, 150)}
        found = ff.compare(self.truth, models, by={"rare": self.truth == 19}).to_dict()
        *regressions, steepest_class = found["regressions"]
        label = int(steepest_class["metric"].removeprefix("recall[").removesuffix("]"))
        assert steepest_class["b"] == np.mean(models["bad"][self.truth == label] == label)
        assert regressions == [
            {"model": "new", "label": 19, "a": 1, "b": 0},
            {"model": "new", "key": {"rare": True}, "metric": "accuracy", "a": 1, "b": 0},
            {"model": "new", "key": {"rare": True}, "metric": "recall[19]", "a": 1, "b": 0},
            {"model": "bad", "key": {"rare": True}, "metric": "accuracy", "a": 1, "b": 0},
            {"model": "bad", "key": {"rare": True}, "metric": "recall[19]", "a": 1, "b": 0},
            {
                "model": "bad",
                "key": {"rare": False},
                "metric": "accuracy",
                "a": pytest.approx(np.mean((self.old == self.truth)[self.truth != 19])),
                "b": pytest.approx(np.mean((models["bad"] == self.truth)[self.truth != 19])),
            },
        ]
        (rare,) = (part for part in found["slices"] if part["key"]["rare"])
        assert rare["values"] == {"new": 0, "old": 1, "bad": 0}

    def test_noise_among_many_classes_is_no_finding(self):
        random = np.random.default_rng(2)
        a, b = np.where(random.random((2, len(self.truth))) < 0.3, 0, self.truth)
        assert not {"class_got_worse", "slice_got_worse"} & set(
            codes(ff.compare(self.truth, (a, b), by=self.truth).to_dict())
        )


def test_a_best_model_that_needs_no_skill_is_a_finding():
    found = ff.compare(TRUTH, y_score=RISKS, lower_is_positive=True)
    assert "no_better_than_baseline" in codes(found.to_dict())
    assert "no_better_than_baseline" not in codes(ff.compare(TRUTH, y_score=RISKS).to_dict())


def test_few_errors_widen_the_intervals_of_a_resampled_metric_as_tukeys_range_does():
    truth, place = np.arange(400) % 2 == 0, np.arange(400)
    wrong = {"a": place < 10, "b": (place >= 20) & (place < 28), "c": (place >= 40) & (place < 52)}
    preds = {name: truth ^ is_wrong for name, is_wrong in wrong.items()}
    pair = ff.compare(truth, preds, rank_by="f1").to_dict()["ranking"]["pairs"][0]
    freedom = 10 - 1  # the models make ten errors on average
    error = abs(pair["difference"]) / stats.t.isf(pair["p_value"] / 2, freedom)
    critical = stats.studentized_range.ppf(0.95, 3, freedom) / np.sqrt(2)
    assert (pair["high"] - pair["low"]) / 2 == pytest.approx(critical * error, rel=0.03)


class TestThreeNoisyScores:
    random = np.random.default_rng(0)
    true = random.random(300) < 0.3
    scores = expit(2 * true - 1 + random.normal(size=(3, 300)))

    @pytest.mark.parametrize("count", [2, 3])
    def test_a_matrix_prices_thresholds_from_the_data_as_their_counts_do(self, count):
        prices, raw = {0: {0: 0, 1: 1}, 1: {0: 5, 1: 0}}, tuple(100 * self.scores[:count])
        found = ff.compare(self.true.astype(int), y_score=raw, cost_matrix=prices, rank_by="cost")
        ranking = found.to_dict()["ranking"]
        for model in ranking["models"]:
            flagged = raw["abc".index(model["name"])] >= model["threshold"]
            assert model["value"] == (flagged & ~self.true).sum() + 5 * (~flagged & self.true).sum()
        assert all(pair["low"] < pair["difference"] < pair["high"] for pair in ranking["pairs"])

    def test_the_cost_at_a_threshold_from_the_data_reaches_higher_than_at_a_given_one(self):
        options = {
            "y_score": 100 * self.scores[0],
            "cost_matrix": {0: {0: 0, 1: 1}, 1: {0: 2, 1: 0}},
        }
        fitted = ff.evaluate(self.true.astype(int), **options)
        given = ff.evaluate(
            self.true.astype(int), threshold=fitted.to_dict()["threshold"], **options
        )
        assert fitted.metrics["cost"].low == given.metrics["cost"].low
        assert fitted.metrics["cost"].high > given.metrics["cost"].high

    def test_no_model_is_called_the_cheapest_of_equal_ones(self):
        first, second = self.scores[:2]
        assert "lowest for" not in str(ff.compare(self.true, y_score=(first, first), cost_fn=3))
        found = ff.compare(self.true, y_score=(self.true * 1.0, second, self.true * 1.0), cost_fn=3)
        assert "the cost is lowest for a and c." in " ".join(str(found).split())

    def test_suspect_scores_are_findings_with_their_models_name(self):
        marked = np.where(np.arange(300) < 3, -999, self.scores[1])
        scores = {"old": 1 - self.scores[0], "new": marked}
        found = ff.compare(self.true, y_score=scores, threshold=0.5)
        starts = {finding.code: finding.message.split(":")[0] for finding in found.findings}
        assert (starts["scores_look_reversed"], starts["scores_out_of_range"]) == ("old", "new")

    def test_slices_say_that_they_keep_their_own_prevalence(self):
        found = ff.compare(
            self.true, y_score=tuple(self.scores), by=np.arange(300) % 2, prevalence=0.01
        )
        assert "Each slice is at its own prevalence" in " ".join(str(found).split())

    def test_a_models_name_replaces_no_other_column(self):
        models, halves = dict(zip(("n", "fold", "c"), self.scores, strict=True)), np.arange(300) % 2
        found = ff.compare(self.true, y_score=models, by=halves, fold=np.arange(300) % 3)
        slices, folds = found.to_pandas("slices"), found.to_pandas("folds")
        assert (slices["n"].tolist(), folds["fold"].tolist()) == ([150, 150], [0, 1, 2])
        assert ("model_n" in slices, "model_fold" in folds) == (True, True)


@pytest.mark.parametrize(
    ("classes", "named"),
    [(3, "proba_0, proba_1 and proba_2"), (10, "proba_0, proba_1, proba_2 and 7 more")],
)
def test_a_long_list_of_class_scores_is_shortened(folder, classes, named):
    random, header = np.random.default_rng(0), [f"proba_{c}" for c in range(classes)]
    for name in ("old.csv", "new.csv"):
        chances = random.dirichlet(np.ones(classes), 60).tolist()
        rows = [["truth", *header], *([n % classes, *row] for n, row in enumerate(chances))]
        write("\n".join(",".join(map(str, row)) for row in rows), name)
    shown = run("compare old.csv new.csv").out
    assert f"old.csv: {named}\n" in shown
    assert f"new.csv: {named}\n" in shown
