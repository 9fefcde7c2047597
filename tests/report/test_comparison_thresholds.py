"""Under a goal, a requirement or a cost matrix, each compared model acts as in its own report."""

import json

import numpy as np
import pandas as pd
import pytest
from running import run
from scipy import special, stats
from sklearn.metrics import precision_recall_curve

import fourfold as ff

_RANDOM = np.random.default_rng(0)
TRUTH = (_RANDOM.random(300) < 0.4).astype(int)
SCORES = {
    name: special.expit(_RANDOM.normal(separation * (TRUTH - 0.5)))
    for name, separation in {"fair": 1.5, "good": 2.5, "poor": 0.5}.items()
}


def first_models(count):
    return dict(list(SCORES.items())[:count])


def ranked(comparison):
    """Each model's entry in the ranking by its name, the best first."""
    return {model["name"]: model for model in comparison.to_dict()["ranking"]["models"]}


class TestGoals:
    @pytest.mark.parametrize("model_count", [2, 3])
    @pytest.mark.parametrize(
        ("goal", "ranked_by"),
        [
            ({"maximize": "f1"}, "f1"),
            ({"minimize": "error_rate"}, "error_rate"),
            ({"require": "recall>=0.9"}, "roc_auc"),
            ({"maximize": "precision", "require": "recall>=0.8", "guarantee": 0.9}, "precision"),
            ({"maximize": "f1", "rank_by": "mcc"}, "mcc"),
        ],
    )
    def test_each_model_has_the_threshold_and_figures_of_its_report(
        self, goal, ranked_by, model_count
    ):
        options = goal | {"resamples": 50}
        comparison = ff.compare(TRUTH, y_score=first_models(model_count), **options)
        assert comparison.to_dict()["ranking"]["metric"] == ranked_by
        options.pop("rank_by", None)
        for name, model in ranked(comparison).items():
            report = ff.evaluate(TRUTH, y_score=SCORES[name], **options).to_dict()
            assert model["threshold"] == report["threshold"]
            assert model["value"] == report["metrics"][ranked_by]["value"]
            for metric in ("accuracy", "precision", "recall", "f1", "roc_auc"):
                assert model["metrics"][metric] == pytest.approx(report["metrics"][metric])

    def test_the_best_f1_is_that_of_scikit_learns_curve(self):
        models = ranked(ff.compare(TRUTH, y_score=SCORES, maximize="f1", resamples=50))
        assert list(models) == ["good", "fair", "poor"]
        for name, model in models.items():
            precision, recall, _ = precision_recall_curve(TRUTH, SCORES[name])
            f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
            assert model["value"] == pytest.approx(f1.max())

    def test_a_guarantee_gives_each_model_the_least_recall_that_passes_a_binomial_test(self):
        positives = TRUTH.sum()
        caught = np.arange(positives + 1)
        least = caught[stats.binom.sf(caught - 1, positives, 0.8) <= 0.05].min()
        goal = {"maximize": "specificity", "require": "recall>=0.8", "guarantee": 0.95}
        comparison = ff.compare(TRUTH, y_score=SCORES, resamples=50, **goal)
        for name, model in ranked(comparison).items():
            lowest_caught = np.sort(SCORES[name][TRUTH == 1])[-least]
            assert model["value"] == pytest.approx(
                np.mean(SCORES[name][TRUTH == 0] < lowest_caught)
            )
        assert "holds for each model by itself" in " ".join(str(comparison).split())


class TestRequirements:
    # 100 positives and then 100 negatives. "sharp" has the higher ROC AUC, 0.9 against 0.8, but
    # ranks ten positives below every negative. "steady" finds them all with 40 false alarms.
    TRUTH = np.repeat([1, 0], 100)
    SHARP = np.repeat([0.9, 0.1, 0.3], [90, 10, 100])
    STEADY = np.repeat([0.7, 0.2], [140, 60])
    RULES = ("recall>=0.95", "specificity>=0.5")

    def compared(self, rules=RULES, **options):
        scores = {"sharp": self.SHARP, "steady": self.STEADY}
        return ff.compare(self.TRUTH, y_score=scores, require=rules, resamples=50, **options)

    def test_a_model_that_cannot_meet_them_is_last_whatever_its_value(self):
        comparison = self.compared()
        places = [
            (name, model["value"], model["rank"], model["could_be_best"])
            for name, model in ranked(comparison).items()
        ]
        assert places == [("steady", 0.8, 1, True), ("sharp", 0.9, 2, False)]
        assert (comparison.best, comparison.passed) == ("steady", True)
        assert comparison.to_dict()["requirements"] == {
            "rules": list(self.RULES),
            "not_met_by": ["sharp"],
        }
        assert "sharp does not meet recall>=0.95" in " ".join(str(comparison).split())

    def test_a_model_that_meets_them_but_not_their_guarantee_is_last(self):
        """90 of 100 positives meet a recall of 0.88, but are likely enough at a lower one."""
        rules = ("recall>=0.88", "specificity>=0.4")
        assert self.compared(rules).best == "sharp"
        guaranteed = self.compared(rules, guarantee=0.95)
        assert guaranteed.best == "steady"
        assert guaranteed.to_dict()["requirements"]["not_met_by"] == ["sharp"]

    def test_given_thresholds_are_judged_as_they_are(self):
        """At 0.8 the steady model flags nothing, though a lower threshold would do."""
        comparison = self.compared(threshold=0.8)
        assert comparison.to_dict()["requirements"]["not_met_by"] == ["sharp", "steady"]
        assert comparison.passed is False

    def test_if_no_model_can_meet_them_it_is_an_error(self):
        with pytest.raises(ff.InputError, match=r"No model meets recall>=0\.95 and specificity>="):
            self.compared(("recall>=0.95", "specificity>=0.9"))

    def test_the_command_line_then_fails_and_still_writes_the_comparison(self, folder):
        columns = {"truth": self.TRUTH, "sharp": self.SHARP, "steady": self.STEADY}
        pd.DataFrame(columns).to_csv("a.csv", index=False)
        rules = "--require 'recall>=0.95' --require 'specificity>=0.9' --resamples 50"
        ran = run(f"compare a.csv --score sharp --score steady {rules} --format json")
        written = json.loads(ran.out)
        assert (ran.status, written["passed"]) == (1, False)
        assert written["requirements"]["not_met_by"] == ["sharp", "steady"]


@pytest.mark.parametrize("model_count", [2, 3])
def test_predicted_classes_are_priced_by_a_matrix_that_also_has_a_referral(model_count):
    costs = {
        "well": {"well": 0, "ill": 2, "refer": 1},
        "ill": {"well": 10, "ill": 0, "refer": 1},
    }
    truth = np.repeat(["well", "ill"], [30, 10])
    predictions = {
        "timid": np.repeat(["well", "ill"], [34, 6]),  # 4 misses
        "bold": np.repeat(["well", "ill"], [23, 17]),  # 7 false alarms
        "numb": np.repeat(["well", "ill"], [39, 1]),  # 9 misses
    }
    models = dict(list(predictions.items())[:model_count])
    comparison = ff.compare(truth, models, cost_matrix=costs, rank_by="cost", resamples=50)
    totals = [(name, model["value"]) for name, model in ranked(comparison).items()]
    assert totals == [("bold", 14), ("timid", 40), ("numb", 90)][:model_count]
    assert comparison.to_dict()["ranking"]["baseline"] == {"name": "always 'refer'", "value": 40}
    others = " — — —" if model_count == 3 else ""  # a referral has no accuracy
    assert f"Baseline: always 'refer' 40{others}" in " ".join(str(comparison).split())
    by_accuracy = ff.compare(truth, models, cost_matrix=costs, resamples=50).to_dict()["ranking"]
    assert by_accuracy["baseline"] == {"name": "always 'well'", "value": 0.75}
