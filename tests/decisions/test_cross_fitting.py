"""Labels' thresholds that are chosen on the evaluated cases: cross-fitting, and what it widens."""

import numpy as np
import pytest
from scipy.special import expit, ndtr

import fourfold as ff
from fourfold._decisions.cross_fitting import _deal_into_folds
from fourfold._report.analysis import Analysis

GAP = 3


def labelled(seed=0, cases=300, labels=30, prevalence=0.2):
    random = np.random.default_rng(seed)
    truth = random.random((cases, labels)) < prevalence
    return truth, expit(GAP * (truth - 0.5) + random.normal(size=truth.shape))


def tuned(truth, scores, **options):
    options = {"maximize": "f1", "resamples": 100} | options
    return ff.evaluate(truth, y_score=scores, multilabel=True, **options)


def true_values(report, prevalence=0.2):
    """The population's metrics at a report's thresholds, from the normal distribution."""
    thresholds = np.array([label["threshold"] for label in report.to_dict()["classes"]])
    cuts = np.log(thresholds / (1 - thresholds))
    tp = prevalence * ndtr(GAP / 2 - cuts)
    errors = prevalence - tp + (1 - prevalence) * ndtr(-GAP / 2 - cuts)
    return {
        "hamming_loss": errors.mean(),
        "subset_accuracy": np.prod(1 - errors),
        "micro_f1": 2 * tp.sum() / (2 * tp + errors).sum(),
        "macro_f1": np.mean(2 * tp / (2 * tp + errors)),
    }


@pytest.fixture
def predictions_of(monkeypatch):
    """A function from the arguments of a tuned report to the predictions that it evaluates."""
    made = []
    analyse = Analysis.from_predictions

    def remember(*arguments):
        made.append(analyse(*arguments))
        return made[-1]

    def predictions(*arguments, **options):
        tuned(*arguments, **options)
        return made[-1].predictions

    monkeypatch.setattr(Analysis, "from_predictions", remember)
    return predictions


def best_midpoints(truth, score):
    """By brute force, the midpoints between neighbouring scores that give the best F1."""
    ordered = np.sort(score)
    cuts = (ordered[1:] + ordered[:-1]) / 2
    flags = score >= cuts[:, None]
    f1 = 2 * (flags & truth).sum(1) / (flags.sum(1) + truth.sum())
    return cuts[np.isclose(f1, f1.max(), rtol=1e-12)]


@pytest.mark.parametrize("sign", [1, -1])
def test_each_case_is_answered_at_the_best_threshold_of_the_other_folds(predictions_of, sign):
    truth, scores = labelled(cases=160, labels=6, prevalence=0.3)
    predictions = predictions_of(truth, sign * scores, lower_is_positive=sign < 0)
    _, fold, _ = _deal_into_folds(predictions, seed=0)
    assert np.bincount(fold).tolist() == [8] * 20
    answers = predictions.cross_fitted.answers
    flagged = answers.cases.label_sets[answers.pred].toarray() == 1
    for label in range(6):
        for inside in (fold == each for each in range(20)):
            cuts = best_midpoints(truth[~inside, label], scores[~inside, label])
            allowed = [(scores[inside, label] >= cut).tolist() for cut in cuts]
            assert flagged[inside, label].tolist() in allowed


def test_a_group_stays_in_one_fold(predictions_of):
    group = np.arange(300) % 37
    _, fold, _ = _deal_into_folds(predictions_of(*labelled(labels=3), group=group), seed=0)
    assert len(set(zip(group, fold, strict=True))) == 37
    assert len(set(fold)) == 20


def test_the_order_and_the_merging_of_rows_change_nothing():
    truth, scores = labelled(labels=4)
    scores = scores.round(1)
    count = np.arange(300) % 3 + 1
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(300), count))
    merged = tuned(truth, scores, count=count).metrics["hamming_loss"]
    apart = tuned(truth[rows], scores[rows]).metrics["hamming_loss"]
    assert (merged.low, merged.high) == pytest.approx((apart.low, apart.high))
    assert merged.method.endswith("widened")


@pytest.mark.parametrize("labels", [30, 110])
def test_the_intervals_hold_the_values_at_the_chosen_thresholds(labels):
    truth, scores = labelled(labels=labels)
    report = tuned(truth, scores)
    thresholds = [label["threshold"] for label in report.to_dict()["classes"]]
    given = ff.evaluate(truth, y_score=scores, multilabel=True, threshold=thresholds)
    for name, value in true_values(report).items():
        assert report.metrics[name].low <= value <= report.metrics[name].high
        assert report.metrics[name].value == given.metrics[name].value
    assert given.metrics["hamming_loss"].high < true_values(report)["hamming_loss"]
    assert report.metrics["macro_roc_auc"] == given.metrics["macro_roc_auc"]


def test_a_slice_and_the_worst_slice_allow_for_it_too():
    truth, scores = labelled(labels=80)
    report = tuned(truth, scores, by={"half": np.arange(300) % 2}, metric="worst_slice_micro_f1")
    value = true_values(report)["micro_f1"]
    estimates = [part["metrics"]["micro_f1"] for part in report.to_dict()["slices"]]
    for estimate in (*estimates, report.to_dict()["metrics"]["worst_slice_micro_f1"]):
        assert estimate["low"] <= value < estimate["value"] - 0.01


def test_unknown_labels_and_labels_that_keep_their_threshold():
    truth, scores = labelled(labels=5)
    truth[5:, 4] = False
    marks = np.where(np.arange(300)[:, None] % 7 == np.arange(5), -100, truth)
    report = tuned(marks, scores, ignore=-100, threshold={3: 0.6})
    is_widened = [report.metrics[f"recall[{i}]"].method.endswith("widened") for i in range(4)]
    assert is_widened == [True, True, True, False]
    assert report.metrics["hamming_loss"].method.endswith("widened")


def test_among_many_labels_a_tuned_one_has_an_interval_only_if_it_is_named():
    truth, scores = labelled(cases=120, labels=101)
    report = tuned(truth, scores, metric="recall[7]")
    assert "low" not in report.to_dict()["classes"][7]["metrics"]["recall"]
    assert "are not resampled one by one" in " ".join(report.to_markdown().split())
    alone = ff.evaluate(truth[:, 7], y_score=scores[:, 7], maximize="f1", resamples=100)
    assert report.metrics["recall[7]"].low == pytest.approx(alone.metrics["recall"].low)


@pytest.mark.parametrize("others", [1, 2])
def test_tuning_does_not_beat_the_best_fixed_thresholds(others):
    """Scores of 0 and 1 leave nothing to tune, and these stand where the errors are fewest."""
    truth, scores = labelled(cases=200, labels=90)
    noise = np.random.default_rng(1).normal(size=(others, *truth.shape))
    fixed = 1.0 * (GAP * (truth - 0.5) + noise >= np.log(0.8 / 0.2) / GAP)
    models = {f"fixed{place}": each for place, each in enumerate(fixed)} | {"tuned": scores}
    options = {"multilabel": True, "rank_by": "hamming_loss", "resamples": 100}
    ranked = ff.compare(truth, y_score=models, maximize="accuracy", **options).to_dict()
    best, second, *_ = ranked["ranking"]["models"]
    assert best["name"] == "tuned"
    assert second["value"] - best["value"] > 0.006  # which is three standard errors
    assert second["could_be_best"]


def test_a_tuned_model_that_is_better_still_wins():
    truth, scores = labelled()
    worse = expit(2 * (truth - 0.5) + np.random.default_rng(1).normal(size=truth.shape))
    options = {"multilabel": True, "maximize": "f1", "resamples": 100}
    metrics = ff.compare(truth, y_score=[worse, scores], **options).to_dict()["metrics"]
    assert {metrics[name]["better"] for name in ("hamming_loss", "macro_f1")} == {"b"}
