"""What a report says of its uncertainty: chosen thresholds, cut-offs, and cases still needed."""

import numpy as np
import pytest
from running import as_json, codes, refusal, write
from scipy import stats
from scipy.special import expit

import fourfold as ff


def scored(n, seed=0, gap=1.3):
    random = np.random.default_rng(seed)
    truth = random.random(n) < 0.3
    return truth, random.normal(gap * (truth - 0.5))


class TestAChosenThreshold:
    def test_widens_the_side_that_it_flatters(self):
        truth, score = scored(200)
        chosen = ff.evaluate(truth, y_score=score, maximize="f1")
        given = ff.evaluate(truth, y_score=score, threshold=chosen.decision.threshold)
        ours, plain = chosen.metrics["f1"], given.metrics["f1"]
        assert (ours.value, ours.high) == (plain.value, plain.high)
        assert plain.low - 0.06 < ours.low < plain.low - 0.01
        assert chosen.metrics["roc_auc"] == given.metrics["roc_auc"]
        assert chosen.to_dict()["classes"][1]["metrics"]["f1"]["low"] == ours.low

    def test_of_each_label_too(self):
        truth, scores = (
            np.stack(side, axis=1) for side in zip(scored(200), scored(200, 1), strict=True)
        )
        report = ff.evaluate(truth, y_score=scores, multilabel=True, maximize="f1")
        alone = ff.evaluate(truth[:, 1], y_score=scores[:, 1], maximize="f1")
        assert report.metrics["f1[1]"].low == pytest.approx(alone.metrics["f1"].low)
        assert report.metrics["macro_f1"].method.endswith("widened")

    @pytest.mark.slow
    def test_names_no_winner_among_equal_models(self):
        winners = 0
        for seed in range(30):
            truth, a = scored(500, seed)
            b = np.random.default_rng([seed, 1]).normal(1.3 * (truth - 0.5))
            found = ff.compare(truth, y_score=(a, b), resamples=200).to_dict()["metrics"]
            winners += found["specificity"]["better"] is not None
        assert winners <= 3  # treating the thresholds as fixed names one about every other time

    def test_a_requirement_on_ten_positives_is_about_as_likely_to_fail_as_to_hold(self):
        truth = np.arange(100) < 10
        score = np.random.default_rng(0).normal(1.5 * truth)
        report = ff.evaluate(truth, y_score=score, maximize="specificity", require="recall>=0.9")
        (found,) = report.to_dict()["decision"]["requirements"]
        assert found["fails_on_new_data"] == pytest.approx(stats.betabinom.cdf(8, 10, 9, 2))


def test_precision_under_class_weights_is_as_sure_as_its_two_counts():
    truth, pred = np.repeat([[1, 1], [0, 1], [1, 0], [0, 0]], [1600, 400, 400, 1600], axis=0).T
    found = ff.evaluate(truth, pred, sample_weight=np.where(truth, 1, 20)).metrics["precision"]
    ends = expit(np.log(1600 / 8000) + np.array([-1.96, 1.96]) * (1 / 1600 + 1 / 400) ** 0.5)
    assert (found.low, found.high) == pytest.approx(ends, rel=0.003)


class TestGates:
    @pytest.mark.parametrize(
        "check", ["roc_auc>=-0.01", "average_precision>=-0.01", "brier<=0.01", "log_loss<=0.01"]
    )
    def test_an_unchanged_model_passes(self, check):
        truth, score = scored(3000)
        assert ff.compare(truth, y_score=(expit(score),) * 2, check=check).passed

    def test_two_perfect_models_on_a_few_positives_do_not(self):
        truth, score = np.arange(3000) < 10, -np.arange(3000.0)
        other = score + np.where(truth, np.random.default_rng(0).uniform(0, 50, 3000), 0)
        assert not ff.compare(truth, y_score=(score, other), check="roc_auc>=-0.01").passed

    @pytest.mark.parametrize("cells", [[45, 45, 5, 5], [50, 50, 0, 0], [40, 40, 8, 12]])
    def test_the_cases_that_are_said_to_be_needed_settle_it(self, cells):
        def compared(times):
            rows = np.repeat(
                [[1, 1, 1], [0, 0, 0], [1, 1, 0], [1, 0, 1]], np.array(cells) * times, axis=0
            )
            return ff.compare(rows[:, 0], y_pred=tuple(rows.T[1:]), check="accuracy>=-0.005")

        first = compared(1)
        times = first.to_dict()["checks"][0]["cases_needed"] / 100
        assert "inconclusive" in str(first)
        assert "would settle it 80% of the time" in " ".join(str(first).split())
        # An unchanged difference just passes at (1.96 / 2.8)² of the size, or later if it is exact.
        assert (first.passed, compared(int(times * 0.4)).passed) == (False, False)
        assert compared(int(times) + 1).passed

    def test_more_cases_would_not_help_a_value_that_fails(self):
        comparison = ff.compare(
            [1, 1, 0, 0], y_pred=([1, 1, 0, 0], [1, 0, 0, 0]), check="accuracy>=0"
        )
        assert "cases_needed" not in comparison.to_dict()["checks"][0]

    def test_a_p_value_at_the_floor_of_the_resamples_is_a_bound(self):
        truth, score = scored(1000, gap=3)
        comparison = ff.compare(truth, y_pred=(score[::-1] > 0, score > 0))
        assert comparison.to_dict()["metrics"]["f1"]["p_value_is_bound"]
        assert "<0.002" in str(comparison)


class TestFindings:
    def test_reversed_scores_need_the_whole_interval_below_chance(self):
        truth, score = scored(200)
        assert "scores_look_reversed" in codes(ff.evaluate(truth, y_score=-score).to_dict())
        assert "scores_look_reversed" not in codes(
            ff.evaluate([1, 1, 0, 1], y_score=[0, 1, 9, 9]).to_dict()
        )

    def test_a_model_that_is_barely_above_its_baseline(self):
        report = ff.evaluate(
            ff.ConfusionMatrix([[446, 4, 0], [27, 7, 1], [11, 2, 2]], labels=[*"abc"])
        )
        messages = {finding.code: finding.message for finding in report.findings}
        assert "91.0%, which could be noise above the 90.0%" in messages["baseline_within_noise"]
        assert "28 of its 35 cases are missed. Most of 'c'" in messages["class_mostly_missed"]

    def test_an_infinite_log_loss_is_explained(self):
        text = " ".join(str(ff.evaluate([1, 1, 0, 0], y_score=[0, 0.9, 1, 0.2])).split())
        assert "the true class had probability" in text
        assert "to ∞" not in text

    def test_a_stray_score_is_named_with_its_remedy(self, folder):
        truth, score = scored(60)
        rows = zip(truth, [-0.01] * 3 + expit(score[3:]).tolist(), strict=True)
        write("label,score\n" + "".join(f"{a},{b}\n" for a, b in rows))
        assert "--na -0.01 with --missing drop" in refusal("report a.csv")
        assert as_json("report a.csv --na -0.01 --missing drop")["threshold"] == 0.5


def test_each_cut_off_is_the_report_at_that_threshold():
    truth, score = scored(300)
    options = {"y_score": score, "prevalence": 0.05, "level": 0.9}
    report = ff.evaluate(truth, threshold=[0.5, -1, 0], **options)
    assert report.to_dict()["threshold"] == 0.5
    assert report.to_pandas("thresholds")["tp"].tolist() == [
        sum(score[truth] >= t) for t in (0.5, -1, 0)
    ]
    for cutoff in report.to_dict()["cutoffs"]:
        alone = ff.evaluate(truth, threshold=cutoff["threshold"], **options).to_dict()
        assert cutoff["counts"] == alone["counts"]
        assert cutoff["metrics"] == {name: alone["metrics"][name] for name in cutoff["metrics"]}


def test_the_figures_behind_the_calibration_and_decision_curves():
    found = ff.evaluate([1, 1, 0, 1, 0], y_score=[0.95, 0.92, 0.91, 0.25, 0.05]).to_dict()
    top, ends = (
        found["calibration"]["bins"][-1],
        stats.binomtest(2, 3).proportion_ci(method="wilson"),
    )
    assert (top["n"], top["low"], top["high"]) == pytest.approx((3, *ends))
    curve = found["decision_curve"]
    at = curve["thresholds"].index(0.2)
    assert (curve["net_benefit"][at], curve["treat_all"][at]) == pytest.approx((0.55, 0.5))
