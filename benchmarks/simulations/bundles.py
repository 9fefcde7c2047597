"""Thin samples, rare classes and low prevalences, where a case is in several runs or labels."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr

import fourfold as ff
from simulations.outcomes import Experiment, Setting, Verdict, intervals
from simulations.populations import of_cells, shares

METRICS = ("recall", "precision", "f1", "mcc")
RUNS = 5
RESAMPLES = 200


def simulations() -> Iterator[Setting | Experiment]:
    """The settings and experiments of this subject."""
    for how in ("run", "group"):
        yield thin_sample(f"Together: 2% of the unflagged labelled, five to a {how}", how)
    yield low_prevalence("Together: 5 similar runs, adjusted to 1%")
    yield thin_labels("Together: 3 labels, 2% of the unflagged labelled")
    yield failing_runs("Together: 5 runs, of which 15% fail")
    for how in ("run", "group", "sample_weight"):
        yield worse_class(f"Together: a worse class among 100, by `{how}=`", how)


def design(how: str, cases: int) -> dict:
    """The option that tells `RUNS` copies of some cases apart, or keeps them together."""
    run, case = np.divmod(np.arange(RUNS * cases), cases)
    return {how: run if how == "run" else case}


def thin_sample(title, how) -> Setting:
    """A sample by prediction, in which each case occurs several times."""
    truth = of_cells(METRICS, np.array([0.012, 0.008, 0.98 * 0.005, 0.98 * 0.995]))
    flagged = np.tile(np.arange(400) < 200, RUNS)

    def draw(random):
        true = np.tile(random.random(400) < np.repeat([0.6, 0.005], 200), RUNS)
        options = {"sample_weight": np.where(flagged, 1, 49), **design(how, 400)}
        return intervals(truth, ff.evaluate(true, flagged, **options).metrics.get)

    return Setting(title, draw)


def low_prevalence(title) -> Setting:
    """Runs whose scores correlate at 0.9, with half a false alarm expected in each."""
    gap, threshold = 3.5, 3.09
    truth = of_cells(METRICS, shares(0.01, ndtr(gap - threshold), ndtr(threshold)))
    true = np.tile(np.arange(1000) % 2, RUNS)

    def draw(random):
        noise = 0.9**0.5 * np.tile(random.normal(size=1000), RUNS)
        score = random.normal(gap * true + noise, 0.1**0.5)
        options = {"prevalence": 0.01, "resamples": RESAMPLES, **design("run", 1000)}
        return intervals(truth, ff.evaluate(true, score > threshold, **options).metrics.get)

    return Setting(title, draw)


def thin_labels(title) -> Setting:
    """Three labels that tend to be missed together, in the cases where none is flagged."""
    names = ("micro_recall", "micro_f1", "hamming_loss", "samples_recall")

    def cases(random, each_kind):
        is_flagged = np.arange(2 * each_kind) < each_kind
        pred = is_flagged[:, None] & (random.random((2 * each_kind, 3)) < [1, 0.4, 0.2])
        is_missed = ~is_flagged & (random.random(2 * each_kind) < 0.005)
        chances = 0.7 * pred + is_missed[:, None] * np.array([1, 0.4, 0.2])
        true = random.random(pred.shape) < chances
        options = {"multilabel": True, "metric": names, "resamples": RESAMPLES}
        return ff.evaluate(true, pred, sample_weight=np.where(is_flagged, 1, 49), **options)

    population = cases(np.random.default_rng(0), 1_000_000)
    truth = {name: population.metrics[name].value for name in names}
    return Setting(title, lambda random: intervals(truth, cases(random, 200).metrics.get))


def failing_runs(title) -> Setting:
    """Runs with 10% errors, unless they fail and have 40%. Often none of the five fails."""
    true = np.tile(np.arange(500) % 2, RUNS)

    def draw(random):
        error_rates = np.where(random.random(RUNS) < 0.15, 0.4, 0.1).repeat(500)
        pred = true ^ (random.random(len(true)) < error_rates)
        report = ff.evaluate(true, pred, resamples=RESAMPLES, **design("run", 500))
        return intervals({"accuracy": 0.855}, report.metrics.get)

    return Setting(title, draw)


def worse_class(title, how) -> Experiment:
    """Two models on classes with a long tail. The effect is that one loses the second class."""

    def draw(random, has_effect):
        true = np.minimum(random.zipf(1.4, 500), 100)

        def answers():
            return np.where(random.random(500) < 0.75, true, random.choice(true, 500))

        def in_runs(usual):
            return np.concatenate(
                [np.where(random.random(500) < 0.8, usual, answers()) for _ in range(RUNS)]
            )

        a, b = answers(), answers()
        if how == "sample_weight":
            options = {how: random.lognormal(0, 0.5, 500)}
        else:
            a, b, true = in_runs(a), in_runs(b), np.tile(true, RUNS)
            options = design(how, 500)
        b = np.where(has_effect & (true == 2), 1, b)
        findings = ff.compare(true, (a, b), resamples=RESAMPLES, **options).findings
        return {"worse": Verdict(any(each.code == "class_got_worse" for each in findings))}

    return Experiment(title, draw)
