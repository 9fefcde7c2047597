"""The simulator's 1,010,000 states, as each route and each engine sees them.

A grid is a dict of arrays, by the name of a count or a metric. Each array is indexed by the number
of positives, the number of negatives and the threshold's step.
"""

from functools import cache
from itertools import product

import numpy as np

import fourfold as ff

from .routes import NEGATIVE, POSITIVE, SIZES, THRESHOLDS, scores

CELLS = ("tp", "fp", "fn", "tn")
METRICS = (
    "accuracy", "error_rate", "precision", "recall", "specificity", "npv", "fpr", "fnr", "f1",
    "jaccard", "prevalence", "flag_rate", "flagged",
)  # fmt: skip
SHAPE = (len(SIZES), len(SIZES), len(THRESHOLDS))
POSITIVES, NEGATIVES, _ = np.indices(SHAPE, sparse=True)
SLIDER = np.array(THRESHOLDS, float)


def of_route(route):
    tp, fn = np.transpose([route(POSITIVE, size) for size in SIZES], (2, 0, 1))[:, :, None]
    fp, tn = np.transpose([route(NEGATIVE, size) for size in SIZES], (2, 0, 1))[:, None]
    return dict(zip(CELLS, np.broadcast_arrays(tp, fp, fn, tn), strict=True))


@cache
def nearest_floats(anchors, size):
    return np.array(scores(anchors, size), float)


def sweep(positives, negatives):
    truth = np.repeat([1, 0], [positives, negatives])
    both = np.append(nearest_floats(POSITIVE, positives), nearest_floats(NEGATIVE, negatives))
    return ff.Sweep.from_scores(truth, both)


def of_python():
    """From one `Sweep.curve` a mix, since a million calls of `Sweep.at` take over a minute."""
    figures = np.empty((len(METRICS), *SHAPE))
    no_cases = ff.Counts(tp=0, fp=0, fn=0, tn=0)  # which no sweep can hold
    figures[:, 0, 0] = [[no_cases.metric(name)] for name in METRICS]
    for positives, negatives in filter(any, product(SIZES, SIZES)):
        descending, *curves = sweep(positives, negatives).curve("threshold", *METRICS)
        points = np.searchsorted(-descending, -SLIDER, "right") - 1
        figures[:, positives, negatives] = np.take(curves, points, axis=1)
    grid = dict(zip(METRICS, figures, strict=True))

    # A curve holds each count as a share of its class.
    def count(share, cases):
        return np.where(cases, np.rint(grid[share] * cases), 0)

    grid |= {"tp": count("recall", POSITIVES), "fn": count("fnr", POSITIVES)}
    return grid | {"fp": count("fpr", NEGATIVES), "tn": count("specificity", NEGATIVES)}


_IN_THE_PAGE = """([cells, metrics]) => {
  const figures = new Float64Array(100 * 100 * 101 * (cells.length + metrics.length));
  let filled = 0;
  for (let positives = 0; positives < 100; positives++)
    for (let negatives = 0; negatives < 100; negatives++) {
      const sweep = $anchors.madeUpSweep(positives, negatives);
      for (let step = 0; step <= 100; step++) {
        const counts = sweep.at(step / 100);
        for (const cell of cells) figures[filled++] = counts[cell];
        for (const name of metrics) figures[filled++] = $metrics.metric(name, counts);
      }
    }
  const href = URL.createObjectURL(new Blob([figures]));
  Object.assign(document.createElement("a"), { href, download: "grid" }).click();
}"""


def of_page(page):
    """From the simulator's own scripts. A download carries the floats out bit for bit."""
    with page.expect_download(timeout=120_000) as download:
        page.evaluate(_IN_THE_PAGE, [CELLS, METRICS])
    figures = np.fromfile(download.value.path()).reshape(*SHAPE, -1)
    download.value.delete()
    return dict(zip((*CELLS, *METRICS), np.moveaxis(figures, -1, 0).copy(), strict=True))


def differences(found, expected):
    """The first few places at which two arrays differ."""
    return np.argwhere(found != expected)[:5].tolist()
