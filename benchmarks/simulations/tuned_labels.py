"""Multilabel scores with a threshold chosen for each label on the very cases that are evaluated.

The true value is the population's at the chosen thresholds. The textbook takes those as given.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
from scipy.special import expit, logit, ndtr

import fourfold as ff
from simulations import textbook
from simulations.outcomes import Experiment, Interval, Setting, Verdict, estimate_from_json

OVERALL = ("hamming_loss", "subset_accuracy", "samples_f1", "micro_f1", "macro_f1", "macro_recall")
_LARGE_SAMPLE = 20_000


@dataclass(frozen=True)
class Labels:
    """Independent labels. In each, the scores of the two classes are normal and `gap` apart."""

    count: int = 30
    cases: int = 500
    prevalences: tuple[float, float] = (0.3, 0.05)
    """Those of the commonest label and of the rarest."""
    gap: float = 3
    design: str = ""
    goal: dict = field(default_factory=lambda: {"maximize": "f1"}, compare=False)
    """Without one the scores are given as logits, whose default threshold is fitted too."""

    @property
    def prevalence(self) -> np.ndarray:
        """Each label's share of the cases."""
        return np.geomspace(*self.prevalences, self.count)

    def truth(self, random, cases: int) -> np.ndarray:
        """Which labels each of so many cases has."""
        return random.random((cases, self.count)) < self.prevalence

    def scores(self, random, truth: np.ndarray, gain: float = 0) -> np.ndarray:
        """A model's scores. With groups, half of the noise is shared by five cases."""
        noise = random.normal(size=truth.shape)
        if self.design == "groups":
            noise = (noise + random.normal(size=truth.shape)[np.arange(len(truth)) // 5]) / 2**0.5
        return expit((self.gap + gain) * (truth - 0.5) + noise)

    def options(self, random) -> dict:
        """The options that describe the design."""
        if self.design == "groups":
            return {"group": np.arange(self.cases) // 5}
        if self.design == "weights":
            return {"sample_weight": random.lognormal(0, 0.6, self.cases)}
        return {}

    def true_values(self, thresholds: np.ndarray) -> dict[str, float]:
        """The population's metrics at some thresholds."""
        cuts = logit(thresholds)
        tp = self.prevalence * ndtr(self.gap / 2 - cuts)
        fp = (1 - self.prevalence) * ndtr(-self.gap / 2 - cuts)
        fn = self.prevalence - tp
        f1 = 2 * tp / (2 * tp + fp + fn)
        truth, scores = _large_sample(self)
        samples_f1 = f1_of_each_case(truth, scores >= thresholds)
        return {
            "hamming_loss": (fp + fn).mean(),
            "subset_accuracy": np.prod(1 - fp - fn),
            "samples_f1": np.nanmean(samples_f1),
            "micro_f1": 2 * tp.sum() / (2 * tp + fp + fn).sum(),
            "macro_f1": f1.mean(),
            "macro_recall": (tp / self.prevalence).mean(),
            "macro_precision": (tp / (tp + fp)).mean(),
            "micro_precision": tp.sum() / (tp + fp).sum(),
            "micro_recall": tp.sum() / self.prevalence.sum(),
            "f1[0]": f1[0],
            f"f1[{self.count - 1}]": f1[-1],
            f"recall[{self.count // 2}]": (tp / self.prevalence)[self.count // 2],
        }


@cache
def _large_sample(labels: Labels) -> tuple[np.ndarray, np.ndarray]:
    """The truth and the scores of enough cases to stand for the population."""
    random = np.random.default_rng(0)
    truth = labels.truth(random, _LARGE_SAMPLE)
    return truth, labels.scores(random, truth).astype(np.float32)


def f1_of_each_case(truth: np.ndarray, flagged: np.ndarray) -> np.ndarray:
    """Each case's F1 over its labels, or NaN if it has no label, true or flagged."""
    with np.errstate(invalid="ignore"):
        return 2 * (truth & flagged).sum(1) / (truth.sum(1) + flagged.sum(1))


def tuned(labels: Labels, random, *, is_sliced: bool = False) -> dict[str, Interval]:
    """The intervals of a report, or of one half of its cases as a slice."""
    truth = labels.truth(random, labels.cases)
    scores = labels.scores(random, truth)
    options = labels.options(random)
    names = list(OVERALL if is_sliced else labels.true_values(np.full(labels.count, 0.5)))
    in_slice = np.arange(labels.cases) % 2 == 0
    report = ff.evaluate(
        truth,
        y_score=scores if labels.goal else logit(scores),
        multilabel=True,
        metric=names,
        resamples=200,
        by={"half": in_slice} if is_sliced else None,
        **labels.goal,
        **options,
    ).to_dict()
    thresholds = np.array([label["threshold"] for label in report["classes"]])
    if not labels.goal:
        thresholds = expit(thresholds)
    true_values = labels.true_values(thresholds.clip(1e-9, 1 - 1e-9))
    wrong = (scores >= thresholds) != truth
    metrics = report["metrics"]
    if is_sliced:
        metrics = next(part for part in report["slices"] if part["key"]["half"])["metrics"]
        wrong = wrong[in_slice]
    design = options.get("sample_weight"), options.get("group")
    plain = {
        "hamming_loss": textbook.mean(wrong.mean(1), *design),
        "subset_accuracy": textbook.mean(~wrong.any(1), *design),
    }
    return {
        name: Interval(true_values[name], estimate_from_json(metrics[name]), plain.get(name))
        for name in names
    }


def tuned_against_fixed(
    labels: Labels, gain: float, random, has_effect: bool
) -> dict[str, Verdict]:
    """Whether a tuned model is said to beat one whose scores of 0 and 1 leave nothing to tune.

    The second model stands at the best thresholds there are, so only a `gain` can beat it.
    """
    truth = labels.truth(random, labels.cases)
    best_cuts = np.log((1 - labels.prevalence) / labels.prevalence) / labels.gap
    fixed = labels.scores(random, truth) >= expit(best_cuts)
    scores = labels.scores(random, truth, gain * has_effect)
    comparison = ff.compare(
        truth,
        y_score={"fixed": 1.0 * fixed, "tuned": scores},
        multilabel=True,
        maximize="accuracy",
        resamples=200,
    ).to_dict()
    model = next(each for each in comparison["ranking"]["models"] if each["name"] == "tuned")
    flagged = scores >= np.array(list(model["label_thresholds"].values()))
    low, _ = textbook.mean((fixed != truth).mean(1) - (flagged != truth).mean(1))
    return {
        name: Verdict(
            comparison["metrics"][name]["better"] == "b",
            low > 0 if name == "hamming_loss" else None,
        )
        for name in ("hamming_loss", "subset_accuracy", "micro_f1")
    }


def simulations() -> Iterator[Setting | Experiment]:
    """Few labels and many, rare ones, other goals and designs, a slice, and a comparison."""
    populations = {
        "30 labels, 500 cases": Labels(),
        "3 labels, 200 cases": Labels(count=3, cases=200, prevalences=(0.4, 0.15), gap=1.5),
        "30 rare labels": Labels(prevalences=(0.06, 0.015)),
        "120 labels": Labels(count=120, cases=400, prevalences=(0.15, 0.04), gap=4),
        "15 weak labels, for a recall of 0.8": Labels(
            count=15, gap=1.5, goal={"require": "recall>=0.8"}
        ),
        "40 labels, for a precision of 0.8": Labels(
            count=40,
            prevalences=(0.3, 0.1),
            goal={"maximize": "recall", "require": "precision>=0.8"},
        ),
        "20 labels of 3 to 10 cases, by default": Labels(20, 400, (0.025, 0.008), goal={}),
        "15 labels, weights": Labels(count=15, design="weights"),
        "15 labels, groups": Labels(count=15, design="groups"),
    }
    for name, labels in populations.items():
        yield Setting(f"Tuned thresholds: {name}", partial(tuned, labels))
    yield Setting("Tuned thresholds: a slice, 30 labels", partial(tuned, Labels(), is_sliced=True))
    many = Labels(count=40, cases=300, prevalences=(0.3, 0.1))
    yield Experiment("Tuned thresholds against fixed ones", partial(tuned_against_fixed, many, 0.3))
