"""Every pair of the options about the cases works with every kind of prediction, or is refused.

Where a pair works, the JSON has the figures that NumPy and scikit-learn give for both options
together, and each option changes what the other gives alone.
"""

from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from scipy import special, stats
from sklearn.metrics import roc_auc_score

import fourfold as ff

# What each kind of prediction refuses: an option, or two together. Every other pair works.
# fmt: off
REFUSED = {
    "two predicted classes":   ["cost_matrix prevalence", "cost_matrix cost_fn"],
    "binary score":            ["cost_matrix prevalence", "cost_matrix cost_fn"],
    "three predicted classes": ["prevalence", "cost_fn"],
    "class scores":            ["prevalence", "cost_fn"],
    "predicted labels":        ["prevalence", "cost_fn", "cost_matrix"],
    "label scores":            ["prevalence", "cost_matrix"],
}
# fmt: on
REFUSED_BY_ALL = ["fold run"]

# The rows of a group are copies of one case, so an interval that keeps them together is wider.
GROUPS = 96
GROUP = np.repeat(np.arange(GROUPS), 8)
FOLD = GROUP % 3
CASES = len(GROUP) // 2
CASE = np.repeat(np.arange(CASES), 2)
RUN = (CASE % 5 + np.tile([1, 2], CASES)) % 3
"""With runs, each case is in two of the three, as its id tells. The runs differ in size."""
WARD = np.where(GROUP % 2, "north", "south")
WEIGHT = np.random.default_rng(1).uniform(0.5, 2, CASES)[CASE]
COUNT = np.random.default_rng(2).integers(1, 4, CASES)[CASE]
PREVALENCE = 0.15
COST_OF_A_MISS = 3.14
"""No two thresholds tie at this cost."""
COSTS = np.array([[0, 1, 2], [5, 0, 1], [7, 3, 0]])

OPTIONS = {
    "by": {"ward": WARD},
    "group": GROUP,
    "fold": FOLD,
    "run": RUN,
    "prevalence": PREVALENCE,
    "sample_weight": WEIGHT,
    "count": COUNT,
    "cost_fn": COST_OF_A_MISS,
    "cost_matrix": COSTS,
}
EVERY_ROW = np.full(len(GROUP), True)


@dataclass(frozen=True)
class Model:
    """The truth and one model's probabilities, which a report sees or only their answers."""

    truth: np.ndarray
    scores: np.ndarray
    shows_scores: bool

    @classmethod
    def drawn(cls, kind, seed):
        """A model of some kind. Models with different seeds have the same truth."""
        population = np.random.default_rng(0)
        noise = np.random.default_rng(seed)
        if kind in ("three predicted classes", "class scores"):
            truth = population.integers(0, 3, GROUPS)
            logits = 1.5 * np.eye(3)[truth] + noise.normal(size=(GROUPS, 3))
            scores = special.softmax(logits, axis=1)
        else:
            truth = population.integers(0, 2, (GROUPS, 3) if "label" in kind else GROUPS)
            scores = special.expit(noise.normal(1.6 * truth - 0.8))
        return cls(truth[GROUP], scores[GROUP], shows_scores="score" in kind)

    @property
    def is_multilabel(self):
        return self.truth.ndim == 2

    @property
    def class_count(self):
        return self.truth.max() + 1

    @property
    def likeliest(self):
        if self.class_count == 3:
            return self.scores.argmax(axis=1)
        return (self.scores >= 0.5).astype(int)

    @property
    def accuracy_name(self):
        return "subset_accuracy" if self.is_multilabel else "accuracy"

    @property
    def area_name(self):
        return "roc_auc" if self.scores.ndim == 1 else "macro_roc_auc"


def models_of(function, kind):
    seeds = [3] if function is ff.evaluate else [3, 4]
    return [Model.drawn(kind, seed) for seed in seeds]


@cache
def json_of(function, kind, options):
    models = models_of(function, kind)
    first = models[0]
    outputs = tuple(model.scores if model.shows_scores else model.likeliest for model in models)
    arguments = {option: OPTIONS[option] for option in options}
    if "run" in options:
        arguments["id"] = CASE
    if "cost_matrix" in options:
        classes = range(first.class_count)
        arguments["cost_matrix"] = {t: {a: int(COSTS[t, a]) for a in classes} for t in classes}
    role = "y_score" if first.shows_scores else "y_pred"
    arguments[role] = outputs[0] if function is ff.evaluate else outputs
    result = function(first.truth, multilabel=first.is_multilabel, resamples=100, **arguments)
    return result.to_dict()


# The figures by NumPy and scikit-learn


class Expected:
    """One model's figures under some options. Each is of the rows that a mask picks."""

    def __init__(self, model, options):
        self.model = model
        self.options = options
        self.counts = COUNT if "count" in options else np.ones_like(COUNT)
        self.weights = self.counts * (WEIGHT if "sample_weight" in options else 1.0)
        self.answers = self._answers()

    def adjusted_weights(self, rows):
        """The weights of some rows, with the same total and any target prevalence."""
        weights = self.weights * rows
        if "prevalence" not in self.options:
            return weights
        share = np.average(self.model.truth, weights=weights)
        factors = np.array([(1 - PREVALENCE) / (1 - share), PREVALENCE / share])
        return weights * factors[self.model.truth]

    def accuracy(self, weights):
        is_right = (self.answers == self.model.truth).reshape(len(weights), -1).all(axis=1)
        return np.average(is_right, weights=weights)

    def area(self, weights):
        truth = self.model.truth
        indicators = np.eye(3)[truth] if self.model.class_count == 3 else truth
        return roc_auc_score(indicators, self.model.scores, sample_weight=weights)

    def cost(self, weights):
        costs = COSTS if "cost_matrix" in self.options else np.array([[0, 1], [COST_OF_A_MISS, 0]])
        return weights @ costs[self.model.truth, self.answers]

    def in_folds(self, figure):
        return [figure(self.adjusted_weights(fold == FOLD)) for fold in range(3)]

    def in_runs(self, figure):
        """A run's weights are scaled up to those of all the cases, which changes only a total."""
        by_run = [self.adjusted_weights(run == RUN) for run in range(3)]
        of_all_cases = self.weights.sum() / 2
        return [figure(weights * of_all_cases / weights.sum()) for weights in by_run]

    @property
    def has_total_cost(self):
        return not self.model.is_multilabel and bool({"cost_fn", "cost_matrix"} & {*self.options})

    def _answers(self):
        """Each row's answer: the cheapest if there are costs and scores, else the likeliest."""
        model = self.model
        if model.shows_scores and "cost_matrix" in self.options:
            size = model.class_count
            probabilities = model.scores if size == 3 else np.c_[1 - model.scores, model.scores]
            return (probabilities @ COSTS[:size, :size]).argmin(axis=1)
        if model.shows_scores and "cost_fn" in self.options:
            if model.is_multilabel:
                labels = zip(model.truth.T, model.scores.T, strict=True)
                return np.column_stack([self._cheapest_flags(*label) for label in labels])
            return self._cheapest_flags(model.truth, model.scores)
        return model.likeliest

    def _cheapest_flags(self, truth, scores):
        """The flags at the threshold of the lowest cost, found by trying every one."""
        flags = scores >= np.append(np.unique(scores), np.inf)[:, None]
        costs = np.where(truth == 1, COST_OF_A_MISS * ~flags, flags)
        return flags[(costs @ self.adjusted_weights(EVERY_ROW)).argmin()].astype(int)


def corrected_interval(values):
    """Nadeau and Bengio's interval of the mean of three folds."""
    standard_error = np.sqrt((1 / 3 + 1 / 2) * np.var(values, ddof=1))
    return stats.t.interval(0.95, 2, np.mean(values), standard_error)


def expected_of_report(model, options):
    expected = Expected(model, options)
    weights = expected.adjusted_weights(EVERY_ROW)
    parts = [run == RUN for run in range(3)] if "run" in options else [EVERY_ROW]

    def overall(figure):
        return np.mean([figure(expected.adjusted_weights(part)) for part in parts])

    figures = {"n": expected.counts.sum(), "accuracy": overall(expected.accuracy)}
    if model.shows_scores:
        figures["area"] = overall(expected.area)
    if expected.has_total_cost:
        figures["cost"] = expected.cost(weights)
    if "group" in options or "run" in options:
        figures["groups"] = GROUPS if "group" in options else CASES
    if "fold" in options:
        figures["accuracy in folds"] = expected.in_folds(expected.accuracy)
    if "run" in options:
        figures["accuracy in runs"] = expected.in_runs(expected.accuracy)
    if "by" in options:
        for ward in ("north", "south"):
            in_ward = expected.weights * (ward == WARD)  # a slice keeps its own prevalence
            figures[f"n in {ward}"] = expected.counts[ward == WARD].sum()
            figures[f"accuracy in {ward}"] = np.mean(
                [expected.accuracy(in_ward * part) for part in parts]
            )
            if expected.has_total_cost:
                figures[f"cost in {ward}"] = expected.cost(in_ward)
    return figures


def expected_of_comparison(models, options):
    a, b = (Expected(model, options) for model in models)

    def overall(expected, figure):
        if "fold" in options:
            return np.mean(expected.in_folds(figure))
        if "run" in options:
            return np.mean(expected.in_runs(figure))
        return figure(expected.adjusted_weights(EVERY_ROW))

    def in_ward(expected, ward):
        parts = [fold == FOLD for fold in range(3)] if "fold" in options else [EVERY_ROW]
        if "run" in options:
            parts = [run == RUN for run in range(3)]
        return np.mean([expected.accuracy(expected.weights * (ward == WARD) * p) for p in parts])

    figures = {"n": a.counts.sum(), "accuracy": [overall(a, a.accuracy), overall(b, b.accuracy)]}
    if a.model.shows_scores:
        figures["area"] = [overall(a, a.area), overall(b, b.area)]
    if a.has_total_cost:
        figures["cost"] = [overall(a, a.cost), overall(b, b.cost)]
    if "group" in options or "run" in options:
        figures["groups"] = GROUPS if "group" in options else CASES
    if "fold" in options:
        differences = np.subtract(b.in_folds(b.accuracy), a.in_folds(a.accuracy))
        figures["interval over folds"] = np.clip(corrected_interval(differences), -1, 1).tolist()
    if "by" in options:
        for ward in ("north", "south"):
            figures[f"n in {ward}"] = a.counts[ward == WARD].sum()
            figures[f"accuracy in {ward}"] = [in_ward(a, ward), in_ward(b, ward)]
    return figures


# The same figures from the JSON


def figures_of_report(report, model):
    metrics = report["metrics"]
    figures = {"n": report["n"], "accuracy": metrics[model.accuracy_name]["value"]}
    if model.area_name in metrics:
        figures["area"] = metrics[model.area_name]["value"]
    if "cost" in report:
        figures["cost"] = report["cost"]["total"]
    if "groups" in report:
        figures["groups"] = report["groups"]
    for parts in report.keys() & {"folds", "runs"}:
        figures[f"accuracy in {parts}"] = report[parts]["metrics"][model.accuracy_name]["values"]
    for part in report.get("slices", []):
        ward = part["key"]["ward"]
        figures[f"n in {ward}"] = part["n"]
        figures[f"accuracy in {ward}"] = part["metrics"][model.accuracy_name]["value"]
        if "cost" in part:
            figures[f"cost in {ward}"] = part["cost"]
    return figures


def figures_of_comparison(comparison, model):
    metrics = comparison["metrics"]
    figures = {"n": comparison["n"]}
    names = {"accuracy": model.accuracy_name, "area": model.area_name, "cost": "cost"}
    for figure, name in names.items():
        if name in metrics:
            figures[figure] = [metrics[name]["a"], metrics[name]["b"]]
    if "groups" in comparison:
        figures["groups"] = comparison["groups"]
    if "folds" in comparison:
        accuracy = metrics[model.accuracy_name]
        figures["interval over folds"] = [accuracy["low"], accuracy["high"]]
    for part in comparison.get("slices", []):
        ward = part["key"]["ward"]
        accuracy = part["metrics"][model.accuracy_name]
        figures[f"n in {ward}"] = part["n"]
        figures[f"accuracy in {ward}"] = [accuracy["a"], accuracy["b"]]
    return figures


def nearly(figures):
    return {name: pytest.approx(value, rel=1e-9) for name, value in figures.items()}


@cache
def checked_figures(function, kind, options):
    """The figures of a report or a comparison, once they are seen to be the expected ones."""
    models = models_of(function, kind)
    document = json_of(function, kind, options)
    if function is ff.evaluate:
        figures = figures_of_report(document, models[0])
        expected = expected_of_report(models[0], options)
    else:
        figures = figures_of_comparison(document, models[0])
        expected = expected_of_comparison(models, options)
        if kind == "label scores" and {"fold", "cost_fn"} <= {*options}:
            # The labels' thresholds were tuned on these cases, which widens the corrected interval.
            low, high = figures.pop("interval over folds")
            plain_low, plain_high = expected.pop("interval over folds")
            assert low < plain_low < plain_high < high
    assert figures == nearly(expected)
    return figures


def widths(document, metric):
    """The width of a metric's interval over all the cases, and then in each slice."""
    slices = sorted(document.get("slices", []), key=lambda part: part["key"]["ward"])
    intervals = [part["metrics"][metric] for part in [document, *slices]]
    return np.array([interval["high"] - interval["low"] for interval in intervals])


# The tests


def refusals(kind, pair):
    """The entries of the table that rule out a pair, each as a set of options."""
    entries = [set(entry.split()) for entry in [*REFUSED[kind], *REFUSED_BY_ALL]]
    return [entry for entry in entries if entry <= set(pair)]


def for_each(combinations_):
    """Run a test for each function, kind and pair."""
    parameters = [
        pytest.param(*values, id="-".join([values[0].__name__, values[1], *values[2]]))
        for values in combinations_
    ]
    return pytest.mark.parametrize(("function", "kind", "pair"), parameters)


EVERY_PAIR = [
    (function, kind, pair)
    for function in (ff.evaluate, ff.compare)
    for kind in REFUSED
    for pair in combinations(OPTIONS, 2)
]
WORKING = [(f, kind, pair) for f, kind, pair in EVERY_PAIR if not refusals(kind, pair)]


@for_each(WORKING)
def test_a_pair_gives_the_figures_of_both_its_options(function, kind, pair):
    of_both = checked_figures(function, kind, pair)
    for option in pair:
        assert checked_figures(function, kind, (option,)) != nearly(of_both)


@for_each(
    (function, kind, pair)
    for function, kind, pair in WORKING
    # A comparison's intervals come from the spread of its folds or runs, which keep groups whole.
    if "group" in pair and not (function is ff.compare and {"fold", "run"} & {*pair})
)
def test_groups_widen_the_intervals_beside_any_other_option(function, kind, pair):
    """Four or more copies of each case would double a width, if the intervals were normal."""
    metric = models_of(function, kind)[0].accuracy_name
    other_option = tuple(option for option in pair if option != "group")
    with_groups = widths(json_of(function, kind, pair), metric)
    without_groups = widths(json_of(function, kind, other_option), metric)
    assert (with_groups / without_groups).min() > 1.4


@for_each(combination for combination in EVERY_PAIR if combination not in WORKING)
def test_any_other_pair_is_refused_by_name(function, kind, pair):
    with pytest.raises(ff.InputError) as refusal:
        json_of(function, kind, pair)
    named = {option for option in pair if f"{option}=" in str(refusal.value)}
    assert any(entry <= named for entry in refusals(kind, pair)), refusal.value
