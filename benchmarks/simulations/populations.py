"""The true values of the populations that several subjects draw from."""

import numpy as np
from scipy import stats
from scipy.special import ndtr, ndtri

import fourfold as ff

CELLS = ("tp", "fp", "fn", "tn")
QUANTILES = (np.arange(200_000) + 0.5) / 200_000


def of_table(table, random, **options):
    """A function from a metric's name to its interval."""
    seed = int(random.integers(2**32))
    return lambda name: ff.interval(table, name, seed=seed, **options)


def shares(prevalence: float, recall: float, specificity: float) -> np.ndarray:
    """The shares of the four cells."""
    up, down = prevalence, 1 - prevalence
    return np.array([up * recall, down * (1 - specificity), up * (1 - recall), down * specificity])


def of_cells(names, cells) -> dict[str, float]:
    """The true values of some metrics, from the shares of the four cells."""
    counts = ff.Counts(**dict(zip(CELLS, cells.tolist(), strict=True)))
    return {name: counts.metric(name) for name in names}


def at_threshold(names, prevalence: float, gap: float, threshold: float = 0) -> dict[str, float]:
    """The metrics where both classes' scores are standard normal, `gap` apart and centred on 0."""
    return of_cells(names, shares(prevalence, ndtr(gap / 2 - threshold), ndtr(gap / 2 + threshold)))


def of_curve(prevalence: float, positives, negatives) -> dict[str, float]:
    """The metrics of the ROC curve between two continuous distributions."""
    alarms = negatives.sf(positives.isf(QUANTILES))
    caught = prevalence * QUANTILES
    return {
        "roc_auc": 1 - alarms.mean(),
        "average_precision": np.mean(caught / (caught + (1 - prevalence) * alarms)),
        "partial_auc_0.1": 0.5 + (np.maximum(0.1 - alarms, 0).mean() - 0.005) / 0.19,
        "recall_at_fpr_0.1": positives.sf(negatives.isf(0.1)),
    }


def gap_for(auc: float) -> float:
    """How far apart two standard normal classes lie at an ROC AUC."""
    return ndtri(auc) * 2**0.5


def of_normal_curve(names, prevalence: float, gap: float) -> dict[str, float]:
    """Some metrics of the ROC curve between two standard normal classes."""
    found = of_curve(prevalence, stats.norm(gap), stats.norm())
    return {name: found[name] for name in names}
