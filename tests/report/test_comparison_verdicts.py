"""What a comparison says where a fall is steep but unproven, or a goal has no usual direction."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import fourfold as ff


def text_of(result):
    return " ".join(str(result).split())


class TestARecallThatHalvesOnFewCases:
    """In the west, the new model flags nothing: it loses 6 of 20 positives and 60 false alarms."""

    TRUTH = [1] * 20 + [0] * 200 + [1] * 50 + [0] * 200
    OLD = [1] * 6 + [0] * 14 + [1] * 60 + [0] * 140 + [1] * 40 + [0] * 210
    NEW = [0] * 220 + OLD[220:]
    BY = pd.Series(["west"] * 220 + ["east"] * 250, name="region")

    def test_is_not_called_better_though_accuracy_is(self):
        result = ff.compare(self.TRUTH, {"old": self.OLD, "new": self.NEW}, by=self.BY)
        west = result.to_dict()["slices"][0]
        assert west["metrics"]["accuracy"]["better"] == "b"
        assert west["better"] is None
        assert west["may_be_worse"] == [{"model": "new", "metric": "recall", "a": 0.3, "b": 0}]
        assert "worse recall?" in text_of(result)
        assert "slice_got_worse" not in [finding.code for finding in result.findings]

    def test_is_put_down_to_its_model_among_several(self):
        models = {"old": self.OLD, "same": self.OLD, "new": self.NEW}
        text = text_of(ff.compare(self.TRUTH, models, by=self.BY))
        assert "new: worse recall?" in text
        assert "same: worse" not in text


class TestARegionThatIsRuined:
    """The old model catches 70% everywhere, and the new one 95% in the east but 0 in the west."""

    TRUTH = ([1] * 100 + [0] * 100) * 2
    OLD = ([1] * 70 + [0] * 130) * 2
    NEW = [1] * 95 + [0] * 305
    BY = pd.Series(["east"] * 200 + ["west"] * 200, name="region")

    def compare(self, **options):
        return ff.compare(self.TRUTH, (self.OLD, self.NEW), by=self.BY, **options).to_dict()

    def test_fails_a_check_at_its_own_interval(self):
        (check,) = self.compare(check="worst_slice_recall>=-0.05")["checks"]
        west = ff.compare(self.TRUTH[200:], (self.OLD[200:], self.NEW[200:])).to_dict()
        assert (check["passed"], check["key"]) == (False, {"region": "west"})
        assert check["low"] == west["metrics"]["recall"]["low"]
        assert check["high"] == west["metrics"]["recall"]["high"]

    def test_makes_the_worst_slice_worse_beyond_noise(self):
        worst = self.compare(metric="worst_slice_recall")["metrics"]["worst_slice_recall"]
        assert worst["difference"] == pytest.approx(-0.7)
        assert worst["low"] < -0.7 < worst["high"] < -0.5
        assert worst["better"] == "a"

    def test_has_its_recall_named_beside_the_ranking_metric(self):
        falls = [
            (fall["metric"], fall["b"]) for fall in self.compare()["regressions"] if "key" in fall
        ]
        assert falls == [("accuracy", 0.5), ("recall", 0)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old_recalls", "new_recalls"),
    [
        ((0.7, 0.7, 0.7), (0.7, 0.7, 0.7)),
        ((0.7, 0.7, 0.7), (0.3, 0.9, 0.9)),
        ((0.5, 0.9), (0.9, 0.6)),
    ],
)
def test_the_interval_of_the_worst_slices_covers(old_recalls, new_recalls):
    rng = np.random.default_rng(0)
    region = np.arange(len(old_recalls)).repeat(120)
    truth = np.arange(len(region)) % 2
    true_difference = min(new_recalls) - min(old_recalls)
    covered = 0
    for _ in range(200):
        old = truth * (rng.random(len(truth)) < np.array(old_recalls)[region])
        new = truth * (rng.random(len(truth)) < np.array(new_recalls)[region])
        result = ff.compare(truth, (old, new), by=region, metric="worst_slice_recall")
        worst = result.to_dict()["metrics"]["worst_slice_recall"]
        covered += worst["low"] <= true_difference <= worst["high"]
    assert covered >= 186  # 95%, less 1.3 standard errors of the simulation


class TestTheFewestFlagged:
    """Model b needs 2 flags to catch half of the positives and a needs 3, but a ranks better."""

    TRUTH = np.array([1, 1, 1, 1, 0, 0, 0, 0])
    SCORES = ([0.8, 0.7, 0.6, 0.5, 0.9, 0.3, 0.2, 0.1], [0.9, 0.8, 0.2, 0.1, 0.6, 0.5, 0.4, 0.3])

    def test_wins_if_that_was_the_goal(self):
        assert ff.compare(self.TRUTH, y_score=self.SCORES).best == "a"
        result = ff.compare(
            self.TRUTH, y_score=self.SCORES, minimize="flagged", require="recall>=0.5"
        )
        ranking = result.to_dict()["ranking"]
        assert ranking["metric"] == "flagged"
        assert [(m["name"], m["value"]) for m in ranking["models"]] == [("b", 2), ("a", 3)]
        assert "no_better_than_baseline" not in [finding.code for finding in result.findings]

    def test_a_confidence_beside_scores_is_said_once_to_be_unused(self):
        result = ff.compare(self.TRUTH, y_score=self.SCORES, confidence=self.SCORES)
        assert text_of(result).count("The confidence was not used") == 1

    def test_a_given_threshold_gets_no_warning_about_another(self):
        result = ff.compare(self.TRUTH, y_score=self.SCORES, threshold=0.55, require="recall>=0.6")
        assert "requirement_is_fragile" not in [finding.code for finding in result.findings]
        assert result.to_pandas("ranking")["meets_requirements"].tolist() == [True, False]
        assert "b (ruled out)" in text_of(result)


class TestMultilabelScores:
    rng = np.random.default_rng(0)
    TRUTH = (rng.random((300, 2)) < 0.3).astype(int)
    GOOD = expit(6 * TRUTH - 3 + rng.normal(size=TRUTH.shape))
    HALF_BLIND = np.column_stack([GOOD[:, 0], rng.random(300)])

    def compare(self, **options):
        scores = {"half_blind": self.HALF_BLIND, "good": self.GOOD}
        return ff.compare(self.TRUTH, y_score=scores, multilabel=True, **options)

    def test_are_ranked_by_their_area_at_the_thresholds_of_their_own_reports(self):
        ranking = self.compare(maximize="f1").to_dict()["ranking"]
        report = ff.evaluate(self.TRUTH, y_score=self.GOOD, multilabel=True, maximize="f1")
        thresholds = ranking["models"][0]["label_thresholds"]
        assert ranking["metric"] == "macro_roc_auc"
        assert list(thresholds.values()) == report.to_pandas("classes")["threshold"].tolist()

    def test_that_cannot_meet_a_requirement_for_one_label_are_ruled_out(self):
        result = self.compare(require=["precision>=0.8", "recall>=0.8"])
        assert result.passed
        assert result.to_dict()["requirements"]["not_met_by"] == ["half_blind"]
        assert "half_blind falls short for the label 1." in text_of(result)

    def test_show_the_threshold_that_each_model_was_given(self):
        text = text_of(self.compare(threshold=[0.3, 0.6]))
        assert "half_blind: at a threshold of 0.3" in text
        assert "good: at a threshold of 0.6" in text

    def test_have_no_total_cost_to_rank_by(self):
        with pytest.raises(ff.InputError, match="does not apply with multilabel=True"):
            self.compare(cost_fn=5, rank_by="cost")


def test_a_search_leaves_out_a_column_that_is_a_score_cut_in_half():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, 400)
    data = {"y": truth, "a": expit(truth + rng.normal(size=400)), "b": rng.random(400)}
    data["pb"] = np.where(data["b"] >= 0.5, "go", "stop")
    data["smokes"] = rng.integers(0, 2, 400)
    search = ff.compare("y", y_score=("a", "b"), data=data, find_slices=True).to_dict()["search"]
    assert search["columns"] == ["smokes"]


def test_resampled_ratios_that_are_equal_differ_by_exactly_zero():
    truth = np.arange(60) % 3
    is_right = np.random.default_rng(8).random((2, 60)) < [[0.85], [0.65]]
    old, new = np.where(is_right, truth, (truth + 1) % 3)
    result = ff.compare(truth, (old, new), metric="worst_class_recall")
    assert result.to_dict()["metrics"]["worst_class_recall"]["high"] == 0


def test_a_model_without_a_value_could_not_be_best():
    models = {"silent": [0, 0, 0, 0], "one": [1, 0, 1, 0], "other": [1, 1, 1, 0]}
    ranking = ff.compare([1, 1, 0, 0], models, rank_by="precision").to_dict()["ranking"]
    could_be_best = {model["name"]: model["could_be_best"] for model in ranking["models"]}
    assert could_be_best == {"other": True, "one": True, "silent": False}
