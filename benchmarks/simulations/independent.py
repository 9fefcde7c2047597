"""Independent cases of equal weight: counts, scores, classes, probabilities and comparisons."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
from scipy import optimize, stats
from scipy.special import expit, ndtri, softmax
from sklearn import metrics as peer

import fourfold as ff
from fourfold._input.models import load_models
from fourfold._intervals.estimate import Settings
from fourfold._intervals.many_models import every_pair
from fourfold._metrics.statistic import Statistic
from fourfold._options import Options
from fourfold._report.analysis import Analysis
from simulations import textbook
from simulations.outcomes import Experiment, Setting, Verdict, intervals
from simulations.populations import (
    CELLS,
    QUANTILES,
    at_threshold,
    gap_for,
    of_cells,
    of_curve,
    of_normal_curve,
    of_table,
    shares,
)


def simulations() -> Iterator[Setting | Experiment]:
    """Every population that is measured."""
    usual, few = (
        (0.3, 0.8, 0.9),
        ("recall", "lr_positive", "dor", "lift", "net_benefit_0.2", "f1", "mcc"),
    )
    yield counted("200 cases, 30% positive", ("accuracy", "precision", "kappa", *few), 200, usual)
    yield counted("40 cases, 30% positive", few, 40, usual)
    yield counted("1,000 cases, 1% positive", few, 1000, (0.01, 0.7, 0.98))
    yield counted("200 cases, 2% wrong", few, 200, (0.5, 0.98, 0.98))
    yield counted(
        "400 cases, adjusted to 2%", ("precision", "npv", "f1"), 400, (0.4, 0.9, 0.9), at=0.02
    )
    yield scored("Scores: 300 cases, AUC 0.85", 300, 0.3, 0.85)
    yield scored("Scores: 50 cases", 50, 0.4, 0.85)
    yield scored("Scores: 30 negatives in 230, twice as spread", 230, 0.87, 0.85, 0.5)
    yield scored("Scores: 10 positives in 500", 500, 0.02, 0.85)
    yield scored("Scores: 30 positives in 1,500, twice as spread", 1500, 0.02, 0.85, 2)
    yield scored("Scores: 60 positives in 200, half as spread", 200, 0.3, 0.9, 0.5)
    yield scored("Scores: 30 positives in 300, skewed", 300, 0.1, 0.9, skewed=True)
    yield scored("Scores: 100 cases, AUC 0.99", 100, 0.5, 0.99)
    yield graded("Scores: 150 cases in five grades", 150, 0.2)
    yield chosen("Chosen threshold: best F1, 200 cases", 200, 0.3, maximize="f1")
    yield chosen("Chosen threshold: best Youden's J, 60 cases", 60, 0.4, maximize="youden")
    yield chosen("Chosen threshold: cheapest, 1,000 cases", 1000, 0.05, cost_fn=10)
    rule = {"maximize": "precision", "require": "recall>=0.9"}
    yield chosen("Chosen threshold: for a recall of 0.9, 200 cases", 200, 0.3, **rule)
    yield many_classes("3 classes, 300 cases, 10 in the rarest", 3, 300, 3, recall=(0.88, 0.92))
    yield many_classes("10 classes, 500 cases", 10, 500)
    yield many_classes("10 classes, 200 cases, 1.5% wrong", 10, 200, recall=(0.98, 0.99))
    yield many_classes("10 classes, 300 cases, 2 in the rarest", 10, 300, skew=2)
    yield many_classes("100 classes, 500 cases", 100, 500)
    yield probabilities("Probabilities: 500 cases, calibrated", 500, 1)
    yield probabilities("Probabilities: 500 cases, overconfident", 500, 2)
    yield probabilities("Probabilities: 60 cases, overconfident", 60, 2)
    yield probabilities("Probabilities: 1,000 cases, 2% positive", 1000, 1, centre=-5)
    yield class_scores("Probabilities of 4 classes: 500 cases", 500)
    yield class_scores("Probabilities of 4 classes: 100 cases", 100)
    yield multilabel("Multilabel: 300 cases, 4 common labels", 300, [0.4, 0.3, 0.2, 0.1])
    yield multilabel("Multilabel: 100 cases, 3 in the rarest label", 100, [0.4, 0.2, 0.08, 0.03])
    yield priced("Cost matrix: 1,000 cases, a rare costly miss", 1000)
    yield priced("Cost matrix: 200 cases, a rare costly miss", 200)
    yield priced("Cost matrix: 30 groups of 10 cases", 300, group_size=10)
    yield paired("Difference: 300 cases", 300, (0.85, 0.88), 0.7)
    yield paired("Difference: 50 cases", 50, (0.85, 0.88), 0.7)
    ranked_by = ("roc_auc", "average_precision", "accuracy", "f1", "brier", "log_loss", "cost")
    yield two_models("Two models: fitted thresholds, 300 cases", 300, 0.3)
    yield several_models("Five models: 300 cases", 300, 5, ranked_by)


def counted(title, names, n, rates, at=None) -> Setting:
    """Four counts, at the sample's prevalence or restated `at` another."""
    truth = of_cells(names, shares(at or rates[0], *rates[1:]))

    def draw(random):
        drawn = random.multinomial(n, shares(*rates))
        counts = ff.Counts(**dict(zip(CELLS, drawn.tolist(), strict=True)))
        true = np.repeat([1, 0, 1, 0], drawn)
        flagged = np.repeat([1, 1, 0, 0], drawn)
        return intervals(
            truth,
            of_table(counts, random, prevalence=at),
            lambda name: textbook.of_counts(name, true, flagged, prevalence=at),
        )

    return Setting(title, draw)


def scored(title, n, prevalence, auc, spread=1.0, *, skewed=False) -> Setting:
    """Normal scores whose positives have `spread` times the deviation; or exponential ones."""
    positives, negatives = stats.norm(ndtri(auc) * np.hypot(1, spread), spread), stats.norm()
    if skewed:
        positives, negatives = stats.expon(scale=auc / (1 - auc)), stats.expon()
    truth = of_curve(prevalence, positives, negatives)

    def draw(random):
        true = random.random(n) < prevalence
        chance = random.random(n)
        score = np.where(true, positives.ppf(chance), negatives.ppf(chance))
        sweep = ff.Sweep.from_scores(true, score)
        return intervals(
            truth, of_table(sweep, random), {"roc_auc": textbook.roc_auc(true, score)}.get
        )

    return Setting(title, draw)


def graded(title, n, prevalence) -> Setting:
    """Five grades, so that most scores tie."""
    up, down = np.array([[0.04, 0.06, 0.15, 0.3, 0.45], [0.5, 0.28, 0.14, 0.06, 0.02]])
    cells = np.repeat([1, 0], 5), np.tile(range(5), 2)
    weights = np.append(prevalence * up, (1 - prevalence) * down)
    truth = {
        "roc_auc": peer.roc_auc_score(*cells, sample_weight=weights),
        "average_precision": peer.average_precision_score(*cells, sample_weight=weights),
        "partial_auc_0.1": peer.roc_auc_score(*cells, sample_weight=weights, max_fpr=0.1),
    }

    def draw(random):
        return intervals(
            truth,
            of_table(ff.Sweep.from_scores(*cells, count=random.multinomial(n, weights)), random),
        )

    return Setting(title, draw)


def chosen(title, n, prevalence, **goal) -> Setting:
    """The true values are those at the threshold that each sample chooses."""
    names, gap = ("recall", "specificity", "precision", "f1", "balanced_accuracy", "mcc"), 1.3

    def draw(random):
        true = random.random(n) < prevalence
        score = random.normal(gap * (true - 0.5))
        report = ff.evaluate(true, y_score=score, **goal)
        threshold = report.decision.threshold
        truth = at_threshold(names, prevalence, gap, threshold)
        return intervals(
            truth,
            report.metrics.get,
            lambda name: textbook.of_counts(name, true, score >= threshold),
        )

    return Setting(title, draw)


def many_classes(title, classes, n, skew=0.0, recall=(0.55, 0.95)) -> Setting:
    """Classes whose sizes fall as rank ** -skew, each mistaken for four others."""
    right = np.random.default_rng(classes).uniform(*recall, (classes, 1))
    cells = np.hstack([right, (1 - right) * [0.55, 0.25, 0.15, 0.05]])
    cells = (cells * np.arange(1, classes + 1)[:, None] ** -float(skew)).ravel()
    true = np.repeat(np.arange(classes), 5)
    pred = (true + np.tile([0, 1, -1, 2, -2], classes)) % classes
    truth = {
        "macro_f1": peer.f1_score(true, pred, average="macro", sample_weight=cells),
        "balanced_accuracy": peer.balanced_accuracy_score(true, pred, sample_weight=cells),
        "mcc": peer.matthews_corrcoef(true, pred, sample_weight=cells),
    }

    def draw(random):
        count = random.multinomial(n, cells / cells.sum())
        return intervals(
            truth, of_table(ff.ConfusionMatrix.from_predictions(true, pred, count=count), random)
        )

    return Setting(title, draw)


def probabilities(title, n, boldness, centre=-1.0) -> Setting:
    """Normal log odds, which the model multiplies by its boldness. At 1 it is calibrated."""
    odds = centre + 1.5 * ndtri(QUANTILES)
    chance, given = expit(odds), expit(boldness * odds)
    truth = {
        "brier": np.mean(chance * (1 - given) ** 2 + (1 - chance) * given**2),
        "log_loss": -np.mean(chance * np.log(given) + (1 - chance) * np.log1p(-given)),
        "ece": np.abs(np.bincount((given * 10).astype(int), given - chance)).sum() / len(odds),
        "calibration_slope": 1 / boldness,
        "calibration_intercept": optimize.brentq(
            lambda shift: np.mean(expit(boldness * odds + shift) - chance), -20, 20
        ),
        "observed_expected": chance.mean() / given.mean(),
        "brier_miscalibration": np.mean((given - chance) ** 2),
        "brier_discrimination": chance.var(),
    }

    def draw(random):
        odds = random.normal(centre, 1.5, n)
        true = random.random(n) < expit(odds)
        score = expit(boldness * odds)
        by_textbook = {
            "brier": textbook.mean((score - true) ** 2),
            "log_loss": textbook.mean(-np.log(np.where(true, score, 1 - score))),
        }
        return intervals(
            truth, of_table(ff.Sweep.from_scores(true, score), random), by_textbook.get
        )

    return Setting(title, draw)


def cases_of_four_classes(random, n: int, run: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """True classes, each half as common as the last, and their calibrated probabilities."""
    prior = 0.5 ** np.arange(4) / 1.875
    true = np.repeat(random.choice(4, n // run, p=prior), run)
    return true, softmax(1.5 * random.normal(1.5 * np.eye(4)[true]) + np.log(prior), axis=1)


def class_scores(title, n) -> Setting:
    """A score for each class. The true values are scikit-learn's on a million cases."""

    @cache
    def truth():
        population = cases_of_four_classes(np.random.default_rng(4), 1_000_000)
        return {
            "macro_roc_auc": peer.roc_auc_score(*population, multi_class="ovr"),
            "ovo_roc_auc": peer.roc_auc_score(*population, multi_class="ovo"),
            "macro_average_precision": peer.average_precision_score(*population),
            "weighted_roc_auc": peer.roc_auc_score(
                *population, multi_class="ovr", average="weighted"
            ),
            "weighted_average_precision": peer.average_precision_score(
                *population, average="weighted"
            ),
            "log_loss": peer.log_loss(*population),
        }

    def draw(random):
        true, scores = cases_of_four_classes(random, n)
        return intervals(
            truth(), ff.evaluate(true, y_score=scores, labels=range(4), resamples=10).metrics.get
        )

    return Setting(title, draw)


def priced(title, n, group_size=1) -> Setting:
    """The total cost of the cheapest actions. The cases of a group share their true class."""
    costs = np.array([[0, 1, 3, 9, 1], [4, 0, 3, 6, 1], [9, 5, 0, 3, 2], [99, 60, 30, 0, 5]])
    matrix = {
        c: dict(zip([*range(4), "refer"], row.tolist(), strict=True)) for c, row in enumerate(costs)
    }

    @cache
    def truth():
        true, scores = cases_of_four_classes(np.random.default_rng(4), 2_000_000)
        return {"cost": n * costs[true, (scores @ costs).argmin(1)].mean()}

    def draw(random):
        true, scores = cases_of_four_classes(random, n, group_size)
        group = np.arange(n) // group_size if group_size > 1 else None
        options = {"labels": range(4), "cost_matrix": matrix, "group": group, "resamples": 10}
        return intervals(truth(), ff.evaluate(true, y_score=scores, **options).metrics.get)

    return Setting(title, draw)


def multilabel(title, n, prevalences) -> Setting:
    """Labels that tend to come together. The true values are scikit-learn's on a million cases."""

    def cases(random, size):
        lean = (
            random.normal(size=(size, 1)) + random.normal(size=(size, len(prevalences)))
        ) / 2**0.5
        true = lean < ndtri(prevalences)
        return true, random.normal(2.2 * true - 1.5)

    @cache
    def truth():
        true, scores = cases(np.random.default_rng(5), 1_000_000)
        return {
            "subset_accuracy": peer.accuracy_score(true, scores >= 0),
            "hamming_loss": peer.hamming_loss(true, scores >= 0),
            "micro_f1": peer.f1_score(true, scores >= 0, average="micro"),
            "macro_f1": peer.f1_score(true, scores >= 0, average="macro"),
            "macro_roc_auc": peer.roc_auc_score(true, scores),
        }

    def draw(random):
        true, scores = cases(random, n)
        return intervals(
            truth(), ff.evaluate(true, y_score=scores, threshold=0, multilabel=True).metrics.get
        )

    return Setting(title, draw)


def models(random, n, gaps, correlation) -> tuple[np.ndarray, list[np.ndarray]]:
    """A truth with 30% positives, and the scores of some models whose noise is correlated."""
    true, shared = random.random(n) < 0.3, random.normal(size=n) * correlation**0.5
    return true, [random.normal(g * (true - 0.5) + shared, (1 - correlation) ** 0.5) for g in gaps]


def textbook_differences(true, scores) -> dict:
    """The textbook intervals of b - a in ROC AUC, and in the accuracy at a threshold of 0."""
    is_right = [(score >= 0) == true for score in scores]
    (area_a, on_a), (area_b, on_b) = (textbook.roc_auc_contributions(true, s) for s in scores)
    return {
        "accuracy": textbook.mean(is_right[1] - is_right[0].astype(float)),
        "roc_auc": textbook.normal(area_b - area_a, on_b - on_a),
    }


def paired(title, n, aucs, correlation) -> Setting:
    """Two models, and the interval of their difference."""
    gaps = [gap_for(auc) for auc in aucs]
    a, b = (
        at_threshold(("accuracy", "recall", "f1"), 0.3, gap)
        | of_normal_curve(("roc_auc", "average_precision"), 0.3, gap)
        for gap in gaps
    )

    def draw(random):
        true, scores = models(random, n, gaps, correlation)
        comparison = ff.compare(true, y_score=scores, threshold=0)
        return intervals(
            {name: b[name] - a[name] for name in a},
            comparison.metrics.get,
            textbook_differences(true, scores).get,
        )

    return Setting(title, draw)


def two_models(title, n, correlation) -> Experiment:
    """Two models with a threshold fitted to each. A finding is a winner in a metric."""

    def draw(random, has_effect):
        true, scores = models(random, n, [1.5, 1.5 + 0.6 * has_effect], correlation)
        metrics = ff.compare(true, y_score=scores, resamples=400).to_dict()["metrics"]
        by_delong = {
            "roc_auc": textbook.excludes_zero(textbook_differences(true, scores)["roc_auc"])
        }
        return {
            name: Verdict(fields.get("better") is not None, by_delong.get(name))
            for name, fields in metrics.items()
        }

    return Experiment(title, draw)


def several_models(title, n, count, ranked_by) -> Experiment:
    """Equal models, or one that is better than the rest. A finding is any pair with a winner."""

    def draw(random, has_effect):
        true, scores = models(random, n, [1.5 + 0.6 * has_effect] + [1.5] * (count - 1), 0.3)
        given = Options.read(
            {"y_true": true, "y_score": list(map(expit, scores))}, compares_models=True
        )
        predictions, settings = load_models(given).values(), Settings(resamples=200)
        verdicts = {}
        # The tests are called by themselves, since a whole leaderboard takes many times as long.
        for name in ranked_by:
            options = replace(given, cost_fn=5.0) if name == "cost" else given
            each = [Analysis.from_predictions(model, options).model for model in predictions]
            pairs = every_pair(Statistic.named_or_cost(name), each, settings)
            verdicts[name] = Verdict(any(pair.is_clear for pair in pairs.values()))
        return verdicts

    return Experiment(title, draw)
