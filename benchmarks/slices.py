"""How often slices, moves and gaps are found in noise, and how often real ones are, in Markdown.

    python benchmarks/slices.py [--samples 600] [--only groups]

Every population is simulated, and each setting has its own seed.
"""

import argparse
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

import fourfold as ff

CASES = 4000
STRUCTURES = {
    "Independent cases": {},
    "Independent cases, 200 of them": {"size": 200},
    "Log-normal weights": {"is_weighted": True},
    "400 groups of 10, each in one slice": {"group_size": 10},
    "100 groups of 40, each in one slice": {"group_size": 40},
    "400 groups of 10, across slices": {"group_size": 10, "is_crossed": True},
    "400 groups of 10, a few always wrong": {"group_size": 10, "has_outliers": True},
}


def cases(
    random, size=CASES, group_size=1, *, is_crossed=False, is_weighted=False, has_outliers=False
) -> tuple[dict, np.ndarray, dict]:
    """Eight columns, each case's chance of an error, which is 10% on average, and the options."""
    group = np.arange(size) // group_size
    of_row = slice(None) if is_crossed else group
    columns = {f"c{place}": random.choice(list("abcd"), size)[of_row] for place in range(6)}
    columns["age"] = random.uniform(18, 90, size)[of_row]
    columns["day"] = np.datetime64("2026-01-05") + random.integers(0, 84, size)[of_row]
    chance, options = np.full(size, 0.1), {}
    if group_size > 1:  # two cases of a group then have a correlation of 0.2, or of 0.44
        own = np.where(random.random(size) < 0.05, 1, 0.05 / 0.95)
        chance = (own if has_outliers else random.beta(0.4, 3.6, size))[group]
        options = {"group": group}
    if is_weighted:
        options = {"sample_weight": random.lognormal(size=size)}
    return columns, chance, options


def in_corner(columns) -> np.ndarray:
    """A sixteenth of the cases."""
    return in_slice(columns) & (columns["c4"] == "d")


def in_slice(columns) -> np.ndarray:
    """A quarter of the cases."""
    return columns["c1"] == "b"


def is_late(columns) -> np.ndarray:
    """The last six of twelve weeks."""
    return columns["day"] >= np.datetime64("2026-02-16")


def report(random, structure, is_planted, rate, **asked) -> dict:
    """A report in which the chosen rows have this rate of errors."""
    columns, chance, options = cases(random, **structure)
    chance = np.where(is_planted(columns), 1 - (1 - chance) * (1 - rate) / 0.9, chance)
    truth = random.random(len(chance)) < 0.4
    pred = truth ^ (random.random(len(chance)) < chance)
    return ff.evaluate(truth, pred, data=columns, resamples=10, **options, **asked).to_dict()


def searched(rate, random, structure) -> bool:
    """Whether a search names the corner first or, if there is none, anything."""
    found = report(random, structure, in_corner, rate, find_slices=True, interval="none")["slices"]
    return bool(found) and (rate == 0.1 or found[0]["key"] == {"c1": "b", "c4": "d"})


def sliced(rate, random, structure) -> bool:
    """Whether the planted one of four slices is marked or, if there is none, any."""
    found = report(random, structure, in_slice, rate, by="c1", interval="none")["slices"]
    return any("worse" in each and (rate == 0.1 or each["key"]["c1"] == "b") for each in found)


def moved(rate, random, structure) -> bool:
    """Whether anything is said to move over twelve weeks."""
    found = report(random, structure, is_late, rate, by="day:week", interval="none")["findings"]
    return any(finding["code"].endswith("_moved") for finding in found)


def has_gap(rate, random, structure) -> bool:
    """Whether the interval of any of twelve gaps excludes 0."""
    found = report(random, structure, in_slice, rate, by="c1")["slices"]
    gaps = (gap for each in found for gap in each.get("gaps", {}).values() if "low" in gap)
    return any(gap["low"] > 0 or gap["high"] < 0 for gap in gaps)


QUESTIONS: dict[str, Callable[..., bool]] = {
    "Search: noise": partial(searched, 0.1),
    "30% wrong": partial(searched, 0.3),
    "50% wrong": partial(searched, 0.5),
    "`--by`: noise": partial(sliced, 0.1),
    "20% wrong": partial(sliced, 0.2),
    "Moves: noise": partial(moved, 0.1),
    "20% wrong later": partial(moved, 0.2),
    "Gaps: noise": partial(has_gap, 0.1),
}


def row(samples: int, title: str) -> str:
    """The share of samples in which each question is answered with yes."""
    shares = []
    for place, (name, ask) in enumerate(QUESTIONS.items()):
        random = np.random.default_rng([list(STRUCTURES).index(title), place])
        times = samples if "noise" in name else samples // 3
        shares.append(np.mean([ask(random, STRUCTURES[title]) for _ in range(times)]))
    return f"| {title} | {' | '.join(f'{share:.1%}' for share in shares)} |"


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=600)
    parser.add_argument("--only", default="", help="a part of the settings' names")
    given = parser.parse_args()
    print(f"| Cases | {' | '.join(QUESTIONS)} |\n|---|{'--:|' * len(QUESTIONS)}")
    with ProcessPoolExecutor() as pool:
        titles = [title for title in STRUCTURES if given.only in title]
        for line in pool.map(partial(row, given.samples), titles):
            print(line, flush=True)


if __name__ == "__main__":
    main()
