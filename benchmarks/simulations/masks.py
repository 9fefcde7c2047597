"""Stacks of masks and lists of tags, in which the errors of one image or sentence go together."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.stats import ttest_1samp

import fourfold as ff
from simulations import textbook
from simulations.outcomes import Experiment, Setting, Verdict, intervals

SIDE = 16
SHARES = np.array([0.55, 0.25, 0.15, 0.05])
ERROR_RATE = 1 / 6
NAMES = ("accuracy", "macro_iou", "macro_f1", "mcc", "iou[3]")


def true_masks(random, images: int, concentration: float) -> np.ndarray:
    """Masks with their own shares of the classes. At a low concentration most lack some class."""
    bounds = random.dirichlet(concentration * SHARES, images).cumsum(axis=1)[:, None, None, :-1]
    return (random.random((images, SIDE, SIDE, 1)) > bounds).sum(axis=-1)


def predicted(random, true: np.ndarray, error_rates: np.ndarray) -> np.ndarray:
    """Predictions in which each image has its own rate of errors, which go to the next class."""
    is_wrong = random.random(true.shape) < error_rates[:, None, None]
    return np.where(is_wrong, (true + 1) % len(SHARES), true)


def metric_of(name: str, cells: np.ndarray) -> float:
    """A metric's value from the shares of a matrix's cells."""
    return ff.ConfusionMatrix(cells.reshape(len(SHARES), -1)).metric(name)


def segmentation(random, *, images, concentration=20, per_patient=1, has_weights=False):
    """Masks whose error rates differ by patient, with a mean of `ERROR_RATE`."""
    true = true_masks(random, images, concentration)
    patient = np.arange(images) // per_patient
    pred = predicted(random, true, random.beta(1, 5, images)[patient])
    weight = random.lognormal(0, 0.5, images) if has_weights else None
    group = patient if per_patient > 1 else None
    report = ff.evaluate(true, pred, group=group, sample_weight=weight, metric=NAMES)
    right = np.diag(SHARES)
    population = (1 - ERROR_RATE) * right + ERROR_RATE * np.roll(right, 1, axis=1)

    def textbook_interval(name):
        return textbook.of_cells(
            partial(metric_of, name),
            (true * len(SHARES) + pred).ravel(),
            population.size,
            None if weight is None else weight.repeat(SIDE**2),
            patient.repeat(SIDE**2),
        )

    truth = {name: metric_of(name, population) for name in NAMES}
    return intervals(truth, report.metrics.__getitem__, textbook_interval)


def tagging(random):
    """A table of 200 sentences of unequal length, each with its own rate of errors."""
    lengths = 3 + random.geometric(0.1, 200)
    sentence = np.arange(200).repeat(lengths)
    true = random.choice(len(SHARES), len(sentence), p=SHARES)
    is_wrong = random.random(len(true)) < random.beta(0.4, 2, 200)[sentence]
    pred = np.where(is_wrong, (true + 1) % len(SHARES), true)
    table = {
        name: [str(tags.tolist()) for tags in np.split(column, lengths.cumsum()[:-1])]
        for name, column in (("true", true), ("pred", pred))
    }
    return intervals(
        {"accuracy": 1 - ERROR_RATE},
        ff.evaluate("true", "pred", data=table).metrics.__getitem__,
        lambda _: textbook.mean(~is_wrong, group=sentence),
    )


def two_models(random, has_effect):
    """Two models on 40 images. The textbook's is the paired t-test of the images' accuracies."""
    true = true_masks(random, 40, 20)
    difficulty = random.beta(1, 5, 40)
    old = predicted(random, true, difficulty * random.uniform(0.5, 1.5, 40))
    new = predicted(random, true, difficulty * (random.uniform(0.5, 1.5, 40) - 0.2 * has_effect))
    metrics = ff.compare(true, (old, new), metric="macro_iou").to_dict()["metrics"]
    gains = (new == true).mean(axis=(1, 2)) - (old == true).mean(axis=(1, 2))
    by_t_test = bool(ttest_1samp(gains, 0).pvalue < 0.05)
    return {
        "accuracy": Verdict(metrics["accuracy"]["better"] is not None, by_t_test),
        "macro_iou": Verdict(metrics["macro_jaccard"]["better"] is not None),
    }


def simulations() -> Iterator[Setting | Experiment]:
    """Masks by themselves and with groups or weights, lists of tags, and a comparison."""
    populations = {
        "60 images": {"images": 60},
        "15 images": {"images": 15},
        "60 images, most without the rarest class": {"images": 60, "concentration": 2},
        "4 images of each of 30 patients": {"images": 120, "per_patient": 4},
        "60 weighted images": {"images": 60, "has_weights": True},
    }
    for title, population in populations.items():
        yield Setting(f"Masks: {title}", partial(segmentation, **population))
    yield Setting("Masks: tags of 200 sentences", tagging)
    yield Experiment("Masks: two models on 40 images", two_models)
