"""Simulated populations in which a guaranteed threshold's true rates are known."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from scipy.special import expit, logit, ndtr
from simulations.labelled_samples import Drawn, draw_labels, evaluated

import fourfold as ff

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Promise:
    """A goal that pushes against its requirements, on normal scores that are `gap` apart."""

    rules: tuple[str, ...]
    maximize: str
    cases: int = 2000
    share: float = 0.3
    gap: float = 2.0
    options: dict[str, float] = field(default_factory=dict)
    grades: bool = False
    """Whether the scores are rounded to whole numbers, so that most of them tie."""
    hidden: float = 0
    """The share of the positives that score as negatives do."""

    @property
    def title(self) -> str:
        """Its row in the table."""
        at = self.options.get("prevalence")
        about = [f"{self.cases:,} cases", f"{self.share:.0%} positive"]
        about += [f"restated at {at:.0%}"] if at else []
        about += ["tied scores"] if self.grades else []
        about += ["scores that are noise"] if not self.gap else []
        about += [f"{self.hidden:.0%} of positives hidden"] if self.hidden else []
        return f"{' and '.join(f'`{rule}`' for rule in self.rules)}: {', '.join(about)}"

    def draw(self, random: np.random.Generator) -> tuple[bool, bool]:
        """Whether one sample is given the guarantee, and whether that is then broken."""
        true = random.random(self.cases) < self.share
        stands_out = true & (random.random(self.cases) >= self.hidden) if self.hidden else true
        threshold = self.guaranteed_threshold(true, random.normal(self.gap * stands_out), random)
        if threshold is None:
            return False, False
        truth = self._truth(threshold, random)
        bounds = (rule.replace(">=", " 1 ").replace("<=", " -1 ").split() for rule in self.rules)
        return True, any(int(sign) * (truth[name] - float(at)) < 0 for name, sign, at in bounds)

    def guaranteed_threshold(self, true, scores, random) -> float | None:
        """The threshold on the normal scores that some cases guarantee, if they do."""
        sweep = ff.Sweep.from_scores(true, scores.round() if self.grades else scores)
        try:
            threshold = ff.choose_threshold(
                sweep,
                maximize=self.maximize,
                require=self.rules,
                guarantee=CONFIDENCE,
                **self.options,
            ).threshold
        except ff.InputError:
            return None
        return np.ceil(threshold) - 0.5 if self.grades else threshold

    def _truth(self, threshold: float, random: np.random.Generator) -> dict[str, float]:
        share = self.options.get("prevalence", self.share)
        fpr = ndtr(-threshold)
        recall = (1 - self.hidden) * ndtr(self.gap - threshold) + self.hidden * fpr
        rate = share * recall + (1 - share) * fpr
        return {
            "recall": recall,
            "fnr": 1 - recall,
            "specificity": 1 - fpr,
            "fpr": fpr,
            "flag_rate": rate,
            "flagged": random.binomial(self.cases, rate),
            "precision": share * recall / rate if rate else np.nan,
            "npv": (1 - share) * (1 - fpr) / (1 - rate) if rate < 1 else np.nan,
        }


@dataclass(frozen=True)
class SampledPromise(Promise):
    """A promise that is made on a labelled sample of the cases."""

    cases: int = 20_000
    share: float = 0.1
    gap: float = 3.0
    design: str = "planned"
    labels: int = 400

    @property
    def title(self) -> str:
        """Its row in the table."""
        labels = f"{self.labels:,} {self.design} labels"
        return super().title.replace(f"{self.cases:,} cases", labels)

    def guaranteed_threshold(self, true, scores, random) -> float | None:
        """The threshold on the normal scores that their labelled sample guarantees, if it does."""
        slope = self.gap or 1
        intercept = logit(self.share) - self.gap**2 / 2
        probability = expit(intercept + slope * scores)
        frame = pl.DataFrame({"id": range(self.cases), "known": true * 1, "score": probability})
        data, _, _ = draw_labels(random, Drawn(frame), self.design, self.labels)
        goal = {"maximize": self.maximize, "require": self.rules, "guarantee": CONFIDENCE}
        try:
            report = evaluated(data, interval="none", **goal, **self.options)
        except ff.InputError as error:
            if not str(error).startswith("No threshold"):
                raise
            return None
        if report is None:
            return None
        return (logit(np.clip(report.decision.threshold, 0, 1)) - intercept) / slope


def every_sampled_promise() -> Iterator[Promise]:
    """Every guarantee from a labelled sample that is measured."""
    for design in ("random", "half-and-half", "planned"):
        yield SampledPromise(("recall>=0.8",), "specificity", design=design)
        yield SampledPromise(("precision>=0.8",), "recall", design=design)
    yield SampledPromise(("recall>=0.9",), "specificity", share=0.5)
    yield SampledPromise(("recall>=0.8",), "specificity", share=0.3, hidden=0.2)
    yield SampledPromise(("recall>=0.3",), "specificity", share=0.01, hidden=0.2)
    yield SampledPromise(("recall>=0.7",), "specificity", share=0.5, labels=60)
    yield SampledPromise(("precision>=0.6",), "recall", share=0.01)
    yield SampledPromise(("precision>=0.6",), "recall", gap=1.5, design="half-and-half")
    yield SampledPromise(("precision>=0.9",), "recall", share=0.89, gap=0)
    yield SampledPromise(("npv>=0.97",), "specificity", hidden=0.2)
    yield SampledPromise(("specificity>=0.95",), "recall")
    yield SampledPromise(("fpr<=0.02",), "recall", design="half-and-half")
    for design in ("half-and-half", "planned"):
        yield SampledPromise(("flag_rate<=0.08",), "recall", design=design)
        yield SampledPromise(("flagged<=1000",), "recall", design=design)
    yield SampledPromise(("recall>=0.7", "precision>=0.7"), "f1")
    for rule in ("precision>=0.3", "flag_rate<=0.1"):
        yield SampledPromise((rule,), "recall", share=0.3, options={"prevalence": 0.05})


def every_promise() -> Iterator[Promise]:
    """Every guarantee that is measured."""
    yield Promise(("recall>=0.95",), "specificity", cases=240)
    yield Promise(("recall>=0.9",), "specificity")
    yield Promise(("recall>=0.85",), "specificity", cases=1000, gap=1.6, grades=True)
    yield Promise(("fnr<=0.2",), "specificity", cases=500)
    yield Promise(("specificity>=0.9",), "recall", cases=500)
    yield Promise(("fpr<=0.01",), "recall")
    yield Promise(("flag_rate<=0.1",), "recall")
    yield Promise(("flag_rate>=0.5",), "specificity")
    yield Promise(("flagged<=100",), "recall")
    yield Promise(("flagged<=10",), "recall")
    yield Promise(("precision>=0.8",), "recall")
    yield Promise(("precision>=0.5",), "recall", cases=10_000, share=0.03)
    yield Promise(("precision>=0.9",), "recall", share=0.89, gap=0)
    yield Promise(("npv>=0.97",), "specificity")
    yield Promise(("recall>=0.8", "specificity>=0.7"), "specificity")
    yield Promise(("precision>=0.8", "flagged<=500"), "recall")
    for rule, maximize in (
        ("precision>=0.3", "recall"),
        ("npv>=0.99", "specificity"),
        ("flag_rate<=0.1", "recall"),
        ("flagged<=100", "recall"),
    ):
        yield Promise((rule,), maximize, share=0.5, options={"prevalence": 0.05})


def promise_row(promise: Promise, samples: int) -> str:
    """How often a guarantee is given, and how often it is broken, as a line of a table."""
    random = np.random.default_rng(list(promise.title.encode()))
    given, broken = np.mean([promise.draw(random) for _ in range(samples)], axis=0)
    return f"| {promise.title} | {given:.1%} | {broken:.1%} |"
