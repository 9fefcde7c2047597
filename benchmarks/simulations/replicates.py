"""Several runs on the same cases, and the folds of a cross-validation.

The textbook methods are Student's and Welch's on the runs' values, and Nadeau and Bengio's on the
folds'. Verdicts marked `group=` or `fold=` are those of giving the runs to that option instead.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import stats

import fourfold as ff

from . import textbook
from .outcomes import Ends, Experiment, Interval, Setting, Verdict, estimate_from_json

THRESHOLD = 0.0
COSTS = {"cost_fp": 1, "cost_fn": 5}
RESAMPLES = 200


@dataclass(frozen=True)
class Recipe:
    """A way of training, whose scores are normal with a variance of 1 in each class.

    A score's noise has three parts: the case's own, which all recipes share, one that this recipe
    has for that case in every run, and one that is new in each run.
    """

    runs: int = 5
    separation: float = 2.0
    """The mean distance between the classes' scores."""
    run_deviation: float = 0.12
    """The standard deviation of that distance from run to run."""
    own_share: float = 0.05
    new_share: float = 0.15

    def scores(self, random, true: np.ndarray, case_noise: np.ndarray) -> np.ndarray:
        """The scores of some cases, with a row for each run."""
        separations = random.normal(self.separation, self.run_deviation, (self.runs, 1))
        noise = np.sqrt(1 - self.own_share - self.new_share) * case_noise
        noise += np.sqrt(self.own_share) * random.normal(size=len(true))
        new = np.sqrt(self.new_share) * random.normal(size=(self.runs, len(true)))
        return separations * (true - 0.5) + noise + new

    def truth(self, prevalence: float, cases: int) -> dict[str, float]:
        """Each metric's mean over all the runs that the recipe could give."""
        quantiles = stats.norm.ppf((np.arange(400) + 0.5) / 400)
        separations = self.separation + self.run_deviation * quantiles
        right = stats.norm.cdf(separations / 2)
        flagged = prevalence * right + (1 - prevalence) * (1 - right)
        price = prevalence * COSTS["cost_fn"] + (1 - prevalence) * COSTS["cost_fp"]
        by_run = {
            "accuracy": right,
            "recall": right,
            "precision": prevalence * right / flagged,
            "f1": 2 * prevalence * right / (prevalence + flagged),
            "roc_auc": stats.norm.cdf(separations / np.sqrt(2)),
            "cost": cases * price * (1 - right),
        }
        return {name: float(values.mean()) for name, values in by_run.items()}


@dataclass(frozen=True)
class TestSet:
    """How the cases are drawn."""

    cases: int = 1000
    prevalence: float = 0.3
    absent_share: float = 0
    """The chance that a run, other than the first, lacks a case."""
    group_size: int = 1
    is_weighted: bool = False

    def draw(self, random, recipes: list[Recipe]) -> tuple[list[dict], dict]:
        """A table for each recipe with a row for each run and case, and the options to read it."""
        true = (random.random(self.cases) < self.prevalence).astype(int)
        group = np.arange(self.cases) // self.group_size
        case_noise = (
            random.normal(size=self.cases) + random.normal(size=self.cases)[group]
        ) / 2**0.5
        weight = random.lognormal(0, 0.7, self.cases)
        tables = []
        for recipe in recipes:
            is_present = random.random((recipe.runs, self.cases)) >= self.absent_share
            is_present[0] = True
            run, case = np.nonzero(is_present)
            score = recipe.scores(random, true, case_noise)[is_present]
            table = {"y": true[case], "score": score, "run": run, "id": case}
            table |= {"group": group[case]} if self.group_size > 1 else {}
            tables.append(table | ({"weight": weight[case]} if self.is_weighted else {}))
        options = {"y_true": "y", "y_score": "score", "id": "id", "threshold": THRESHOLD}
        options |= {"group": "group"} if self.group_size > 1 else {}
        options |= {"sample_weight": "weight"} if self.is_weighted else {}
        return tables, options | {"resamples": RESAMPLES}


def student(values, test_to_train_ratio: float = 0) -> Ends | None:
    """The t interval of a mean. With a ratio of test to training cases it is the corrected one."""
    values = np.array([value for value in values if value is not None])
    if len(values) < 2:
        return None
    error = values.std(ddof=1) * np.sqrt(1 / len(values) + test_to_train_ratio)
    half_width = stats.t.ppf(0.975, len(values) - 1) * error
    return values.mean() - half_width, values.mean() + half_width


def means_in(section: dict, truth: dict, test_to_train_ratio: float = 0) -> dict[str, Interval]:
    """The intervals in a report's key `runs` or `folds`."""
    metrics = section["metrics"]
    return {
        name: Interval(
            value,
            estimate_from_json(metrics[name]),
            student(metrics[name]["values"], test_to_train_ratio),
        )
        for name, value in truth.items()
    }


def one_recipe(recipe: Recipe, test_set: TestSet, random) -> dict[str, Interval]:
    """The intervals of one recipe's means over its runs."""
    (table,), options = test_set.draw(random, [recipe])
    truth = recipe.truth(test_set.prevalence, test_set.cases)
    if test_set.is_weighted:
        truth["cost"] *= np.exp(0.7**2 / 2)
    report = ff.evaluate(data=table, run="run", **options, **COSTS)
    return means_in(report.to_dict()["runs"], truth)


def accuracies(table: dict) -> np.ndarray:
    """The accuracy of each run."""
    is_right = (table["score"] >= THRESHOLD) == table["y"]
    weight = table.get("weight", np.ones(len(is_right)))
    return np.bincount(table["run"], weight * is_right) / np.bincount(table["run"], weight)


def welch(a: dict, b: dict) -> bool | None:
    """Whether Welch's test on the runs' accuracies names a winner. It needs two runs of each."""
    values = accuracies(a), accuracies(b)
    if min(map(len, values)) < 2:
        return None
    return bool(stats.ttest_ind(*values, equal_var=False).pvalue < 0.05)


def two_recipes(a: Recipe, b: Recipe, test_set: TestSet, gain: float, random, has_effect: bool):
    """Whether a comparison of two recipes over their runs names a winner, metric by metric."""
    b = replace(b, separation=b.separation + gain * has_effect)
    tables, options = test_set.draw(random, [a, b])
    metrics = ff.compare(data=tables, run="run", **options, **COSTS).to_dict()["metrics"]
    return {
        name: Verdict(
            metrics[name].get("better") is not None, welch(*tables) if name == "accuracy" else None
        )
        for name in ("accuracy", "recall", "f1", "roc_auc", "cost")
    }


def other_options(recipe: Recipe, gain: float, random, has_effect: bool) -> dict[str, Verdict]:
    """The verdict on accuracy by `run=`, beside those of `group=` and `fold=` on the same rows."""
    better = replace(recipe, separation=recipe.separation + gain * has_effect)
    (a, b), _ = TestSet().draw(random, [recipe, better])
    answers = tuple(table["score"] >= THRESHOLD for table in (a, b))

    def has_winner(**options) -> bool:
        found = ff.compare(a["y"], answers, resamples=RESAMPLES, **options)
        return found.to_dict()["metrics"]["accuracy"]["better"] is not None

    ours = has_winner(run=a["run"])
    return {
        "Welch": Verdict(ours, welch(a, b)),
        "group=": Verdict(ours, has_winner(group=a["id"])),
        "fold=": Verdict(ours, has_winner(fold=a["run"])),
    }


def cross_validation(
    recipe: Recipe, cases: int, positives: int, fold_count: int, repeats: int, random
):
    """Stratified folds, each with a model of its own: the truth, the scores, and the folds."""
    true = (np.arange(cases) < positives).astype(int)
    fold = np.concatenate(
        [
            np.r_[random.permutation(positives), positives + random.permutation(cases - positives)]
            % fold_count
            for _ in range(repeats)
        ]
    )
    repeat, case = np.divmod(np.arange(cases * repeats), cases)
    case_noise = random.normal(size=cases)

    def scores(separation: float) -> np.ndarray:
        models = replace(recipe, runs=repeats * fold_count, separation=separation)
        return models.scores(random, true, case_noise)[repeat * fold_count + fold, case]

    return true[case], scores, (repeat, fold)


def one_model_in_folds(recipe: Recipe, cases, positives, fold_count, repeats, random):
    """The intervals of one model's means over its folds."""
    true, scores, fold = cross_validation(recipe, cases, positives, fold_count, repeats, random)
    options = {"fold": fold, "threshold": THRESHOLD, "resamples": RESAMPLES}
    report = ff.evaluate(true, y_score=scores(recipe.separation), **options, **COSTS)
    truth = recipe.truth(positives / cases, cases // fold_count)
    return means_in(report.to_dict()["folds"], truth, 1 / (fold_count - 1))


def two_models_in_folds(
    recipe: Recipe, cases, positives, fold_count, repeats, gain, random, has_effect
):
    """Whether a comparison over folds names a winner, metric by metric."""
    true, scores, fold = cross_validation(recipe, cases, positives, fold_count, repeats, random)
    both = scores(recipe.separation), scores(recipe.separation + gain * has_effect)
    options = {"fold": fold, "threshold": THRESHOLD, "resamples": RESAMPLES}
    metrics = ff.compare(true, y_score=both, **options).to_dict()["metrics"]
    part = fold[0] * fold_count + fold[1]
    parts = [part == code for code in range(repeats * fold_count)]

    def in_folds(name: str, score: np.ndarray) -> np.ndarray:
        if name == "roc_auc":
            return np.array([textbook.roc_auc_contributions(true[p], score[p])[0] for p in parts])
        counted = true == 1 if name == "recall" else True
        return np.array([((score >= THRESHOLD) == true)[p & counted].mean() for p in parts])

    verdicts = {}
    for name in ("accuracy", "recall", "roc_auc"):
        ends = student(in_folds(name, both[1]) - in_folds(name, both[0]), 1 / (fold_count - 1))
        verdicts[name] = Verdict(metrics[name]["better"] is not None, textbook.excludes_zero(ends))
    return verdicts


def simulations() -> Iterator[Setting | Experiment]:
    """The settings with runs, and those with folds."""
    usual = Recipe()
    unstable = Recipe(run_deviation=0.3)
    language_model = Recipe(runs=12, run_deviation=0, own_share=0.3, new_share=0.4)
    plain = TestSet()
    small = TestSet(cases=300)
    rare = TestSet(cases=500, prevalence=0.03)
    gappy = TestSet(absent_share=0.3)
    clustered = TestSet(group_size=25, is_weighted=True)

    for title, recipe, test_set in [
        ("5 seeds", usual, plain),
        ("3 unstable seeds", replace(unstable, runs=3), plain),
        ("2 unstable seeds", replace(unstable, runs=2), plain),
        ("12 samples of a language model", language_model, small),
        ("5 seeds, 15 positives", usual, rare),
        ("5 seeds that lack 30% of the cases", usual, gappy),
        ("5 seeds, 40 weighted groups", usual, clustered),
    ]:
        yield Setting(f"Runs: {title}", partial(one_recipe, recipe, test_set))

    for title, a, b, test_set, gain in [
        ("5 seeds against 5", usual, usual, plain, 0.3),
        ("5 seeds against 3", usual, replace(usual, runs=3), plain, 0.4),
        ("2 seeds against 2", replace(usual, runs=2), replace(usual, runs=2), plain, 1),
        ("1 seed against 5", replace(usual, runs=1), usual, plain, 0.6),
        ("12 samples of two language models", language_model, language_model, small, 0.35),
        ("5 seeds against 5, 15 positives", usual, usual, rare, 0.5),
        ("5 seeds against 5 that lack 30% of the cases", usual, usual, gappy, 0.3),
        ("5 seeds against 5, 40 weighted groups", usual, usual, clustered, 0.35),
    ]:
        yield Experiment(f"Two recipes: {title}", partial(two_recipes, a, b, test_set, gain))
    yield Experiment("Two recipes: 5 seeds by other options", partial(other_options, usual, 0.3))

    for title, layout, gain in [
        ("5 with 12 positives in 300 cases", (300, 12, 5, 1), 0.8),
        ("10 with 150 positives in 500 cases", (500, 150, 10, 1), 0.4),
        ("3 × 5 with 30 positives in 300 cases", (300, 30, 5, 3), 0.5),
    ]:
        recipe = Recipe(separation=2.5, run_deviation=0.05)
        yield Setting(f"Folds: {title}", partial(one_model_in_folds, recipe, *layout))
        yield Experiment(
            f"Two models in folds, {title}", partial(two_models_in_folds, recipe, *layout, gain)
        )
