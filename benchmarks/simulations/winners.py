"""The interval of the best of several models, and the size of sample that would name a winner."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
from scipy.special import expit, ndtr, ndtri

import fourfold as ff
from simulations import textbook
from simulations.outcomes import Experiment, Interval, Setting, Verdict, estimate_from_json

CASES = 400


def shared_noise(random, models: int, correlation: float, size: int = CASES) -> np.ndarray:
    """Standard normal noise with a row for each model, and this correlation between the rows."""
    own = random.normal(size=(models, size))
    return correlation**0.5 * random.normal(size=size) + (1 - correlation) ** 0.5 * own


def best_of(comparison) -> tuple[int, dict]:
    """The winner's place among models that are named by their places, and its metrics."""
    best = comparison.to_dict()["ranking"]["models"][0]
    return int(best["name"]), best["metrics"]


def best_answers(random, *, accuracies, correlation=0.0, rank_by="accuracy", group_size=1):
    """The winner among models that are as often right on either of two equal classes."""
    accuracies = np.array(accuracies)
    true = random.random(CASES) < 0.5
    noise = shared_noise(random, len(accuracies), correlation)
    group = None
    if group_size > 1:  # half of the noise is the group's
        group = np.arange(CASES) // group_size
        noise = (noise + shared_noise(random, len(accuracies), correlation)[:, group]) / 2**0.5
    flagged = true ^ (noise > ndtri(accuracies)[:, None])
    models = {str(place): answers for place, answers in enumerate(flagged)}
    winner, metrics = best_of(
        ff.compare(true, models, rank_by=rank_by, metric="error_rate", group=group)
    )
    accuracy = accuracies[winner]
    truth = dict.fromkeys(("accuracy", "recall", "specificity", "f1"), accuracy)
    truth |= {"error_rate": 1 - accuracy, "mcc": 2 * accuracy - 1}
    return {
        name: Interval(
            value,
            estimate_from_json(metrics[name]),
            textbook.of_counts(name, true, flagged[winner], group=group),
        )
        for name, value in truth.items()
    }


def best_scores(random, *, models, correlation):
    """The winner among equal scores, whose classes lie 1.5 standard deviations apart."""
    true = random.random(CASES) < 0.3
    scores = shared_noise(random, models, correlation) + 1.5 * true
    named = {str(place): score for place, score in enumerate(scores)}
    winner, metrics = best_of(ff.compare(true, y_score=named, threshold=0.75))
    estimate = estimate_from_json(metrics["roc_auc"])
    area = float(ndtr(1.5 / 2**0.5))
    return {"roc_auc": Interval(area, estimate, textbook.roc_auc(true, scores[winner]))}


def verdict_on(metric: str, true, scores, group, rivals) -> tuple[bool, dict]:
    """Whether the second score is named better than the first, and the JSON of that pair."""
    models = dict(zip("abcd"[: 2 + rivals], scores, strict=False))
    comparison = ff.compare(true, y_score=models, threshold=0.75, group=group, rank_by=metric)
    pair = comparison.to_dict()["ranking"]["pairs"][0]
    return pair["low"] > 0 and pair["adjusted_p_value"] < 0.05, pair


@cache
def pilot_study(metric: str, group_size: int, rivals: int):
    """The first seeded sample whose second model leads by about one standard error."""
    for seed in range(1000):
        random = np.random.default_rng(seed)
        true = random.random(CASES) < 0.3
        group = np.arange(CASES) // group_size
        noise = shared_noise(random, 4, 0.7) + 0.4 * shared_noise(random, 4, 0.7)[:, group]
        scores = noise + np.outer([1.5, 1.6, 0, 0], true)
        _, pair = verdict_on(metric, true, scores, group if group_size > 1 else None, rivals)
        if 0.4 < pair["difference"] / (pair["difference"] - pair["low"]) < 0.7:
            return true, scores, pair["cases_needed"]
    raise LookupError("No sample has such a lead.")


def at_cases_needed(random, has_effect, *, metric, group_size=1, rivals=0):
    """A sample of the size that a pilot study asks for, drawn from that study's own groups."""
    true, scores, cases = pilot_study(metric, group_size, rivals)
    drawn = random.integers(CASES // group_size, size=-(-cases // group_size))
    rows = (drawn[:, None] * group_size + np.arange(group_size)).ravel()
    group = np.arange(len(rows)) // group_size
    scores = scores[:, rows]
    if not has_effect:
        is_swapped = (random.random(len(drawn)) < 0.5)[group]
        scores[:2] = np.where(is_swapped, scores[1::-1], scores[:2])
    has_won, _ = verdict_on(metric, true[rows], scores, group if group_size > 1 else None, rivals)
    return {metric: Verdict(has_won)}


def simulations() -> Iterator[Setting | Experiment]:
    """Winners among equal and unequal models, and samples of the size of `cases_needed`."""
    answers = {
        "2 equal models": {"accuracies": [0.8] * 2},
        "5 equal models": {"accuracies": [0.8] * 5},
        "20 equal models": {"accuracies": [0.8] * 20},
        "20 equal models, 97% right": {"accuracies": [0.97] * 20},
        "20 equal models, by error rate": {"accuracies": [0.8] * 20, "rank_by": "error_rate"},
        "5 equal models, by recall": {"accuracies": [0.8] * 5, "rank_by": "recall"},
        "20 similar models": {"accuracies": [0.8] * 20, "correlation": 0.9},
        "5 near copies": {"accuracies": [0.8] * 5, "correlation": 0.999},
        "20 spread models": {"accuracies": expit(np.linspace(0.8, 1.5, 20))},
        "5 models, one a little ahead": {"accuracies": [0.83] + [0.8] * 4},
        "5 models, one far ahead": {"accuracies": [0.92] + [0.8] * 4},
        "5 equal models, 40 groups": {"accuracies": [0.8] * 5, "group_size": 10},
    }
    for title, population in answers.items():
        yield Setting(f"The winner: {title}", partial(best_answers, **population))
    yield Setting("The winner: 10 equal scores", partial(best_scores, models=10, correlation=0.5))
    for metric in ("accuracy", "roc_auc", "f1"):
        yield Experiment(f"At cases_needed: {metric}", partial(at_cases_needed, metric=metric))
    in_groups = partial(at_cases_needed, metric="accuracy", group_size=20)
    yield Experiment("At cases_needed: accuracy, 20 groups", in_groups)
    among_four = partial(at_cases_needed, metric="accuracy", rivals=2)
    yield Experiment("At cases_needed: accuracy, 4 models", among_four)
