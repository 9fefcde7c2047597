"""Metrics from a few labels: drawn at random, equally from each predicted class, or by `ff.sample`.

The true values are those of all the rows, by scikit-learn. A sample that fourfold questions, as not
drawn at random, gives no intervals. The last experiment counts how often that happens.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import expit, logit, softmax
from sklearn import metrics as peer

import fourfold as ff
from simulations import textbook
from simulations.outcomes import Experiment, Setting, Verdict, estimate_from_json, intervals

ROWS = 40_000
DESIGNS = ("random", "half-and-half", "planned")
PREVALENCES = (0.01, 0.1, 0.5)
OF_COUNTS = ("prevalence", "accuracy", "precision", "recall", "specificity", "f1", "mcc")


@dataclass(frozen=True)
class Binary:
    """Cases whose two classes have normal scores, `gap` apart. The score is their probability.

    A share `hidden` of the positives score as negatives do, and `sharpness` scales the log odds.
    """

    prevalence: float
    gap: float = 3
    hidden: float = 0
    sharpness: float = 1
    rows: int = ROWS

    @cached_property
    def frame(self) -> pl.DataFrame:
        """Each case's id, its true class as `known`, and its score."""
        random = np.random.default_rng(0)
        true = random.random(self.rows) < self.prevalence
        stands_out = true & (random.random(self.rows) >= self.hidden)
        log_odds = self.gap * random.normal(self.gap * (stands_out - 0.5)) + logit(self.prevalence)
        score = expit(self.sharpness * log_odds)
        return pl.DataFrame({"id": range(self.rows), "known": true * 1, "score": score})

    @cached_property
    def answers(self) -> np.ndarray:
        """The classes at a threshold of 0.5."""
        return (self.frame["score"].to_numpy() >= 0.5) * 1

    def at(self, threshold: float, rows=slice(None)) -> dict[str, float]:
        """The metrics of counts at a threshold, among some rows."""
        true = self.frame["known"].to_numpy()[rows]
        flagged = self.frame["score"].to_numpy()[rows] >= threshold
        return {
            "prevalence": true.mean(),
            "accuracy": peer.accuracy_score(true, flagged),
            "precision": peer.precision_score(true, flagged, zero_division=np.nan),
            "recall": peer.recall_score(true, flagged),
            "specificity": peer.recall_score(true, flagged, pos_label=0),
            "f1": peer.f1_score(true, flagged),
            "mcc": peer.matthews_corrcoef(true, flagged),
        }

    @cached_property
    def truth(self) -> dict[str, float]:
        """The metrics at 0.5, and those of the score."""
        true = self.frame["known"]
        score = self.frame["score"]
        return self.at(0.5) | {
            "roc_auc": peer.roc_auc_score(true, score),
            "average_precision": peer.average_precision_score(true, score),
            "brier": peer.brier_score_loss(true, score),
        }


@dataclass(frozen=True)
class TenClasses:
    """Ten classes, of which the first has some prevalence and the others share the rest."""

    prevalence: float

    @cached_property
    def frame(self) -> pl.DataFrame:
        """Each case's id, its true class as `known`, its predicted class and the confidence."""
        random = np.random.default_rng(0)
        shares = np.append(self.prevalence, np.full(9, (1 - self.prevalence) / 9))
        true = random.choice(10, ROWS, p=shares)
        chances = softmax(3 * random.normal(3 * np.eye(10)[true]) + np.log(shares), axis=1)
        return pl.DataFrame(
            {
                "id": range(ROWS),
                "known": true,
                "pred": chances.argmax(1),
                "confidence": chances.max(1),
            }
        )

    @cached_property
    def answers(self) -> np.ndarray:
        """The predicted classes."""
        return self.frame["pred"].to_numpy()

    @cached_property
    def truth(self) -> dict[str, float]:
        """The metrics of all the classes together, and those of the first."""
        true = self.frame["known"].to_numpy()
        pred = self.answers
        return {
            "accuracy": peer.accuracy_score(true, pred),
            "balanced_accuracy": peer.balanced_accuracy_score(true, pred),
            "macro_f1": peer.f1_score(true, pred, average="macro"),
            "mcc": peer.matthews_corrcoef(true, pred),
            "prevalence[0]": np.mean(true == 0),
            "precision[0]": peer.precision_score(true == 0, pred == 0),
            "recall[0]": peer.recall_score(true == 0, pred == 0),
            "f1[0]": peer.f1_score(true == 0, pred == 0),
        }


def draw_labels(random, population, design: str, n: int):
    """A frame in which `n` rows have a `truth`, those rows' ids, and the cases each stands for."""
    frame = population.frame
    unlabelled = frame.drop("known")
    if design == "planned":
        sheet = ff.sample(unlabelled, n=n, seed=int(random.integers(2**32)))
        weight = sheet.select(pl.col("stratum_size") / pl.len().over("stratum")).to_series()
        ids = sheet["id"].to_numpy()
        return sheet.with_columns(truth=frame["known"][ids]), ids, weight.to_numpy()
    answers = population.answers
    if design == "random":
        ids = random.choice(len(frame), n, replace=False)
    else:
        by_answer = [np.flatnonzero(answers == answer) for answer in np.unique(answers)]
        each = n // len(by_answer)
        ids = np.concatenate([random.permutation(rows)[:each] for rows in by_answer])
    weight = np.ones(len(ids))
    if design != "random":
        weight = (np.bincount(answers) / np.bincount(answers[ids]))[answers[ids]]
    truth = pl.when(pl.col("id").is_in(ids.tolist())).then(frame["known"])
    return unlabelled.with_columns(truth=truth), ids, weight


def evaluated(data, **options) -> ff.Report | None:
    """The report on a labelled sample, or None if the way that it was drawn is questioned."""
    try:
        return ff.evaluate("truth", data=data, missing="unlabelled", **options)
    except ff.InputError as error:
        if "not drawn at random" not in str(error):
            raise
        return None


def simulations() -> Iterator[Setting | Experiment]:
    """The settings and experiments of this subject."""
    for prevalence in PREVALENCES:
        for design in DESIGNS:
            yield sampled(f"Binary, {prevalence:.0%}, {design}", Binary(prevalence), design)
    for prevalence in PREVALENCES:
        for design in DESIGNS:
            name = design.replace("half-and-half", "40 of each")
            yield sampled(f"Ten classes, {prevalence:.0%}, {name}", TenClasses(prevalence), design)
    yield sampled("A weak model, 10%, planned", Binary(0.1, gap=1.5), "planned")
    yield sampled("An overconfident model, 10%, planned", Binary(0.1, sharpness=4), "planned")
    yield sampled(
        "A fifth of the positives hidden, 1%, planned", Binary(0.01, hidden=0.2), "planned"
    )
    yield sampled("100 labels, 50%, random", Binary(0.5), "random", n=100)
    yield half_filled("A quarter of a sheet filled in, 10%")
    for threshold in (0.1, 0.9):
        yield other_threshold(f"A sheet for 0.5, judged at {threshold}", {"threshold": threshold})
    yield other_threshold("A sheet's threshold of the best F1", {"maximize": "f1"})
    yield other_threshold("A sheet's threshold of the least cost", {"cost_fn": 10})
    for design in DESIGNS[1:]:
        yield one_slice(f"One slice of 4, {design}", design)
    for design in DESIGNS[1:]:
        yield two_models(f"Two models, {design} for the first", design)
        yield weak_slice(f"A weak slice of 4, {design}", design)
    yield Experiment("Labels that follow the score are questioned", questioned)


def sampled(title, population, design, n=400) -> Setting:
    """The default report on `n` labels."""

    def draw(random):
        data, ids, weight = draw_labels(random, population, design, n)
        report = evaluated(data)
        if report is None:
            return {}
        true = population.frame["known"].to_numpy()[ids]
        answers = population.answers[ids]

        def by_textbook(name):
            if name == "accuracy":
                return textbook.mean(true == answers, weight)
            if isinstance(population, Binary) and name in OF_COUNTS:
                return textbook.of_counts(name, true, answers, weight)
            return None

        return intervals(population.truth, report.metrics.get, by_textbook)

    return Setting(title, draw)


def half_filled(title) -> Setting:
    """A planned sheet of 400 rows, of which the first 100 have a truth."""
    population = Binary(0.1)

    def draw(random):
        sheet, _, _ = draw_labels(random, population, "planned", 400)
        report = evaluated(sheet.with_columns(pl.when(pl.row_index() < 100).then("truth")))
        return intervals(population.truth, report.metrics.get) if report else {}

    return Setting(title, draw)


def other_threshold(title, options) -> Setting:
    """A planned sheet at a threshold that it was not planned for, which may be chosen on it."""
    population = Binary(0.05)

    def draw(random):
        sheet, _, _ = draw_labels(random, population, "planned", 400)
        report = evaluated(sheet, **options)
        threshold = report.to_dict()["threshold"]
        truth = population.at(threshold)
        if "cost_fn" in options:
            true = population.frame["known"].to_numpy()
            is_wrong = true != (population.frame["score"].to_numpy() >= threshold)
            truth["cost"] = np.sum(is_wrong * np.where(true, options["cost_fn"], 1))
        return intervals(truth, report.metrics.get)

    return Setting(title, draw)


def one_slice(title, design) -> Setting:
    """The metrics of a quarter of the cases."""
    population = Binary(0.1)
    in_slice = population.at(0.5, slice(None, None, 4))
    truth = {name: in_slice[name] for name in ("accuracy", "precision", "recall")}

    def draw(random):
        data, _, _ = draw_labels(random, population, design, 400)
        report = evaluated(data.with_columns(part=pl.col("id") % 4), by="part")
        if report is None:
            return {}
        (first,) = (part for part in report.to_dict()["slices"] if part["key"] == {"part": 0})
        return intervals(truth, lambda name: estimate_from_json(first["metrics"][name]))

    return Setting(title, draw)


def with_new_scores(random, gaps: dict[str, object]) -> pl.DataFrame:
    """New cases, 10% of them positive, with a column of correlated scores for each of `gaps`."""
    true = random.random(ROWS) < 0.1
    shared = random.normal(size=ROWS)
    scores = {
        name: expit(2.5 * random.normal(gap * true - 1.25 + 0.7 * shared, 0.7) + logit(0.1))
        for name, gap in gaps.items()
    }
    return pl.DataFrame({"id": range(ROWS), "known": true * 1, **scores})


@dataclass(frozen=True)
class Drawn:
    """A population that serves for one sample."""

    frame: pl.DataFrame

    @property
    def answers(self) -> np.ndarray:
        """The classes at a threshold of 0.5."""
        return (self.frame["score"].to_numpy() >= 0.5) * 1


def two_models(title, design) -> Experiment:
    """Two models on a sample drawn by the first. The effect is that the other is better."""

    def draw(random, has_effect):
        frame = with_new_scores(random, {"score": 2.5, "other": 2.5 + 0.7 * has_effect})
        data, _, _ = draw_labels(random, Drawn(frame), design, 400)
        try:
            comparison = ff.compare(
                "truth", y_score=["score", "other"], data=data, missing="unlabelled", resamples=400
            )
        except ff.InputError:
            return {}
        metrics = comparison.to_dict()["metrics"]
        return {
            name: Verdict(metrics[name].get("better") is not None)
            for name in ("accuracy", "precision", "recall", "f1", "roc_auc")
        }

    return Experiment(title, draw)


def weak_slice(title, design) -> Experiment:
    """Four slices. The effect is that the positives of one stand out far less."""
    part = np.arange(ROWS) % 4

    def draw(random, has_effect):
        frame = with_new_scores(random, {"score": 2.5 - 1.5 * has_effect * (part == 0)})
        data, _, _ = draw_labels(random, Drawn(frame), design, 400)
        report = evaluated(data.with_columns(part=pl.col("id") % 4), by="part")
        if report is None:
            return {}
        return {"worse": Verdict(any("worse" in each for each in report.to_dict()["slices"]))}

    return Experiment(title, draw)


def questioned(random, has_effect):
    """400 labels. The effect is that a score of 0.1 to 0.5 is labelled three times as often."""
    frame = with_new_scores(random, {"score": 2.5})
    score = frame["score"].to_numpy()
    rates = np.where(score >= 0.5, 10, 1 + 2 * has_effect * (score >= 0.1))
    is_labelled = pl.Series(random.random(ROWS) < 400 * rates / rates.sum())
    data = frame.select("score", truth=pl.when(is_labelled).then("known"))
    return {"stops": Verdict(evaluated(data, interval="none") is None)}
