"""How often the default 95% intervals hold the true value, and guarantees hold, in Markdown.

    python benchmarks/coverage.py [--samples 1100] [--only groups] [--each]

Every population is simulated, so its true values are known. Each setting has its own seed.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import numpy as np
from guarantees import every_promise, promise_row
from populations import (
    Setting,
    best_kept,
    chosen,
    class_scores,
    counted,
    equal_models,
    graded,
    grouped,
    many_classes,
    multilabel,
    paired,
    priced,
    probabilities,
    scored,
    weighted,
)
from scipy.special import ndtr

import fourfold as ff


def every_setting() -> Iterator[Setting]:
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
        "400 cases, restated at 2%", ("precision", "npv", "f1"), 400, (0.4, 0.9, 0.9), at=0.02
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
    yield weighted("Weights: 500 cases, log-normal", 500)
    yield weighted("Weights: 400 cases, negatives weigh 20", 400, thinned=True)
    yield grouped("Groups: 60 of 10 cases", 60, 10)
    yield grouped("Groups: 15 of 10 cases", 15, 10)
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
    yield equal_models("No false winner: fitted thresholds, 300 cases", 300, 0.3)
    yield best_kept("No best model excluded: 5 models, 300 cases", 300, 5, ranked_by)


@cache
def settings() -> dict[str, Setting]:
    """The settings by title. Each process makes its own."""
    return {setting.title: setting for setting in every_setting()}


def coverage(title: str, samples: int) -> dict[str, float]:
    """For each metric, the share of samples whose interval held its true value."""
    random, held = np.random.default_rng(list(title.encode())), defaultdict(list)
    for _ in range(samples):
        for name, is_held in settings()[title].draw(random).items():
            held[name].append(is_held)
    return {name: float(np.mean(each)) for name, each in held.items()}


def row(title: str, shares: dict[str, float], *, lists_each: bool) -> str:
    """A line of the table."""
    listed = (f"`{name}` {s:.1%}" for name, s in shares.items() if lists_each or round(s, 3) < 0.93)
    low, high = min(shares.values()), max(shares.values())
    return f"| {title} | {len(shares)} | {low:.1%} to {high:.1%} | {', '.join(listed)} |"


def fragility(positives: int, samples: int) -> str:
    """How often a requirement is said to fail on new data, and how often it does."""
    random, said, failed = np.random.default_rng(positives), [], []
    true = np.arange(10 * positives) < positives
    for _ in range(samples):
        report = ff.evaluate(
            true, y_score=random.normal(1.5 * true), maximize="specificity", require="recall>=0.9"
        ).to_dict()
        said.append(report["decision"]["requirements"][0]["fails_on_new_data"])
        caught = random.binomial(positives, ndtr(1.5 - report["threshold"]), 100)
        failed.append(np.mean(10 * caught < 9 * positives))
    return (
        f"With {positives} positives, `fails_on_new_data` averages {np.mean(said):.0%}, and the "
        f"requirement fails {np.mean(failed):.0%} of the time."
    )


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--samples", type=int, default=1100, help="how many to draw of each setting"
    )
    parser.add_argument("--only", nargs="+", default=[""], help="words in the settings' titles")
    parser.add_argument("--each", action="store_true", help="list every metric's figure")
    given = parser.parse_args()
    titles = [t for t in settings() if any(word.lower() in t.lower() for word in given.only)]
    print(f"| Setting | Metrics | Coverage | {'Each' if given.each else 'Under 93%'} |")
    print("|---|--:|--:|---|")
    with ProcessPoolExecutor() as pool:
        found = pool.map(partial(coverage, samples=given.samples), titles)
        for title, shares in zip(titles, found, strict=True):
            print(row(title, shares, lists_each=given.each), flush=True)
        if any(word in "guarantees" for word in given.only):
            print("", "| Guaranteed with 95% | Given | Broken |", "|---|--:|--:|", sep="\n")
            print(
                *pool.map(partial(promise_row, samples=4 * given.samples), every_promise()),
                sep="\n",
            )
        if any(word in "fails_on_new_data" for word in given.only):
            print("", *pool.map(partial(fragility, samples=given.samples // 4), (10, 60)), sep="\n")


if __name__ == "__main__":
    main()
