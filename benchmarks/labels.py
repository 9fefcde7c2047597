"""What a planned label is worth, and the interval of the prevalence beside ppi_py's, in Markdown.

python benchmarks/labels.py [--samples 100]
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import polars as pl
from coverage import line
from simulations.labelled_samples import DESIGNS, PREVALENCES, Binary, draw_labels, evaluated

import fourfold as ff

LABELS = 400
METRICS = ("prevalence", "precision", "recall", "f1")
MODELS = {
    "Good": {},
    "Weak": {"gap": 2},
    "Overconfident": {"sharpness": 3},
    "Blind to a tenth": {"hidden": 0.1},
}


def three_bands(random, population: Binary) -> pl.DataFrame:
    """The sheet of a simpler planner: 30% of the labels spread evenly, and three bands a side."""
    score = population.frame["score"].to_numpy()
    spread = np.sqrt(score * (1 - score))
    claim = 0.7 * spread / spread.mean() + 0.3
    flagged_share = np.clip(claim[score >= 0.5].sum() / claim.sum(), 0.25, 0.75)
    parts = []
    for is_flagged, share in ((False, 1 - flagged_share), (True, flagged_share)):
        rows = np.flatnonzero((score >= 0.5) == is_flagged)
        rows = rows[score[rows].argsort()]
        claims = claim[rows].cumsum()
        for band in np.split(rows, claims.searchsorted(claims[-1] * np.array([1, 2]) / 3)):
            drawn = random.permutation(band)[: round(LABELS * share / 3)]
            parts.append(
                population.frame[drawn].with_columns(stratum=len(parts), stratum_size=len(band))
            )
    return pl.concat(parts).rename({"known": "truth"})


def widths(sheet: pl.DataFrame) -> list[float]:
    """The width of each metric's interval at a threshold of 0.5. An undefined one counts as 1."""
    answers = sheet.select(
        pl.col("truth", "^stratum.*$"), pred=(pl.col("score") >= 0.5).cast(pl.Int8)
    )
    metrics = ff.evaluate("truth", "pred", data=answers).metrics
    return np.nan_to_num([metrics[name].high - metrics[name].low for name in METRICS], nan=1)


def mean_widths(population: Binary, design: str | int, samples: int) -> np.ndarray:
    """The mean widths of a design: "planned", "three bands", or so many random labels."""
    random = np.random.default_rng(1)

    def sheet():
        if design == "planned":
            return draw_labels(random, population, design, LABELS)[0]
        if design == "three bands":
            return three_bands(random, population)
        drawn = random.choice(population.rows, design, replace=False)
        return population.frame[drawn].rename({"known": "truth"})

    return np.mean([widths(sheet()) for _ in range(samples)], 0)


def planner_row(setting: tuple[str, float], samples: int) -> str:
    """One model's planned widths, and their ratios to a random sample's and to three bands'."""
    model, prevalence = setting
    population = Binary(prevalence, rows=100_000, **MODELS[model])
    planned, at_random, simpler = (
        mean_widths(population, design, samples) for design in ("planned", LABELS, "three bands")
    )
    columns = (planned, planned / at_random, planned / simpler)
    return line(model, f"{prevalence:.0%}", *(" / ".join(f"{x:.2f}" for x in c) for c in columns))


def worth_row(design: str | int, samples: int) -> str:
    """The widths of one design for a good model at a prevalence of 1%."""
    found = mean_widths(Binary(0.01, rows=100_000), design, samples)
    title = f"{LABELS} planned" if design == "planned" else f"{design:,} at random"
    return line(title, *(f"{width:.3f}" for width in found))


def peer_row(setting: tuple[float, str, int], samples: int) -> str:
    """The coverage and the median width of the prevalence's interval: ours, then ppi_py's."""
    sys.modules["coverage"] = None  # or Numba would take this folder's module for coverage.py
    from ppi_py import ppi_mean_ci

    prevalence, design, n = setting
    population = Binary(prevalence)
    true = population.frame["known"].to_numpy().astype(float)
    score = population.frame["score"].to_numpy()
    random = np.random.default_rng(2)
    ours = []
    theirs = []
    for _ in range(samples):
        data, ids, weight = draw_labels(random, population, design, n)
        if design == "planned":
            data = data.with_columns(pred=(pl.col("score") >= 0.5).cast(pl.Int8))
        else:
            data = data.with_columns(pred=population.answers)
        if report := evaluated(data.drop("score")):
            ours.append((report.metrics["prevalence"].low, report.metrics["prevalence"].high))
        ends = ppi_mean_ci(true[ids], score[ids], score, alpha=0.05, w=weight)
        theirs.append(np.ravel(ends))
    cells = []
    for ends in (np.array(ours), np.array(theirs)):
        low, high = ends[~np.isnan(ends[:, 0])].T
        is_covered = (low <= true.mean()) & (true.mean() <= high)
        cells += [f"{is_covered.mean():.1%}", f"{np.median(high - low):.3f}"]
    withheld = 1 - np.count_nonzero(~np.isnan(ours)[:, 0]) / samples
    return line(f"{prevalence:.0%}", f"{n}, {design}", f"{withheld:.0%}", *cells)


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--samples", type=int, default=100, help="for widths; coverage has 5 times")
    samples = parser.parse_args().samples
    beside_peer = [(share, design, LABELS) for share in PREVALENCES for design in DESIGNS]
    beside_peer += [(0.1, "random", 100), (0.5, "random", 100)]
    tables = (
        (
            "| Labels | Prevalence | Precision | Recall | F1 |\n|---|--:|--:|--:|--:|",
            partial(worth_row, samples=samples),
            ("planned", LABELS, 1000, 8000),
        ),
        (
            "| Model | Prevalence | Width | Over random | Over three bands |\n"
            "|---|--:|--:|--:|--:|",
            partial(planner_row, samples=samples),
            [(model, prevalence) for model in MODELS for prevalence in PREVALENCES],
        ),
        (
            "| Prevalence | Labels | Not given | Coverage | Width | ppi_py's | Its width |\n"
            "|--:|---|--:|--:|--:|--:|--:|",
            partial(peer_row, samples=5 * samples),
            beside_peer,
        ),
    )
    with ProcessPoolExecutor() as pool:
        for header, row_of, settings in tables:
            print(header, *pool.map(row_of, settings), "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
