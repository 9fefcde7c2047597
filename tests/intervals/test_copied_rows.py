"""Copies of a row tell nothing new. With each row's copies as a group, no result may get surer.

A method that ignored the groups would give intervals √20 times narrower, and far smaller p-values.
"""

import contextlib
import math

import numpy as np
import pandas as pd
import pytest
from running import codes
from scipy.special import expit, softmax
from scipy.stats import norm

import fourfold as ff
from fourfold._metrics.catalog import METRICS

ROWS = 240
COPIES = 20
NARROWEST = 0.7
"""The least width allowed, as a share of the original's. To ignore the groups would give 0.22."""

RANDOM = np.random.default_rng(24)
BINARY = (RANDOM.random(ROWS) < 0.4).astype(int)
CLASSES = RANDOM.integers(0, 6, ROWS)
LABELS = (RANDOM.random((ROWS, 3)) < 0.4).astype(int)
SKILLS = {"a": 0.6, "b": 0.9, "c": 0.5}
SCORES = {
    name: expit(skill * (2 * BINARY - 1) + RANDOM.normal(size=ROWS))
    for name, skill in SKILLS.items()
}
CLASS_SCORES = {
    name: softmax(2 * skill * np.eye(6)[CLASSES] + RANDOM.normal(size=(ROWS, 6)), axis=1)
    for name, skill in SKILLS.items()
}
LABEL_SCORES = {
    name: expit(skill * (2 * LABELS - 1) + RANDOM.normal(size=(ROWS, 3)))
    for name, skill in SKILLS.items()
}
KINDS = {
    "binary": (BINARY, "y_pred", {name: (s > 0.5).astype(int) for name, s in SCORES.items()}),
    "score": (BINARY, "y_score", SCORES),
    "classes": (CLASSES, "y_pred", {name: s.argmax(1) for name, s in CLASS_SCORES.items()}),
    "class_scores": (CLASSES, "y_score", CLASS_SCORES),
    "labels": (LABELS, "y_pred", {name: (s > 0.5).astype(int) for name, s in LABEL_SCORES.items()}),
    "label_scores": (LABELS, "y_score", LABEL_SCORES),
}
"""For each kind of prediction: the truth, the argument, and three models' output."""

REGION = RANDOM.choice(["north", "south", "west"], ROWS)
OPTIONS = {
    "plain": {},
    "slices": {"by": REGION},
    "reference": {"by": REGION, "reference": "north"},
    "months": {"by": np.datetime64("2024-01-01") + RANDOM.integers(0, 180, ROWS)},
    "weights": {"sample_weight": RANDOM.random(ROWS) + 0.2},
    "folds": {"fold": np.arange(ROWS) % 4},
    "prevalence": {"prevalence": 0.1},
    "costs": {"cost_fp": 1, "cost_fn": 3},
    "row_costs": {"cost_fp": 1, "cost_fn": 6 * RANDOM.random(ROWS)},
    "cost_matrix": {"cost_matrix": pd.DataFrame(np.abs(np.subtract.outer(range(6), range(6))))},
    "maximize": {"maximize": "f1"},
    "require": {"require": "recall>=0.8"},
    "confidence": {"confidence": RANDOM.random(ROWS)},
    "bootstrap": {"interval": "bootstrap"},
}
OPTIONS_OF_KIND = {
    "binary": "plain slices reference months weights folds prevalence costs row_costs confidence",
    "score": "plain slices weights folds prevalence costs row_costs maximize require bootstrap",
    "classes": "plain slices months weights cost_matrix confidence",
    "class_scores": "plain weights cost_matrix bootstrap",
    "labels": "plain slices weights",
    "label_scores": "plain weights costs",
}
ROUTES = [(kind, name) for kind, names in OPTIONS_OF_KIND.items() for name in names.split()]


def copied(value):
    """An argument with each of its rows repeated. One that has no rows is unchanged."""
    if isinstance(value, dict):
        return {name: copied(item) for name, item in value.items()}
    if isinstance(value, np.ndarray):
        return np.repeat(value, COPIES, axis=0)
    return value


def original_and_copied(kind, model_count=1, **options):
    """The JSON of the original rows, and that of their grouped copies."""
    truth, argument, models = KINDS[kind]
    run = ff.evaluate if model_count == 1 else ff.compare
    output = models["a"] if model_count == 1 else dict(list(models.items())[:model_count])
    arguments = {"y_true": truth, argument: output, "multilabel": truth.ndim == 2, **options}
    if "confidence" in options and model_count > 1:
        arguments["confidence"] = dict.fromkeys(output, options["confidence"])
    groups = copied(np.arange(ROWS))
    return run(**arguments).to_dict(), run(**copied(arguments), group=groups).to_dict()


def objects_by_path(value, path=""):
    """Every object in some JSON. In a list, a slice or a model goes by its name, not its rank."""
    objects = {}
    if isinstance(value, dict):
        objects[path] = value
        for key, item in value.items():
            objects |= objects_by_path(item, f"{path}/{key}")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            if isinstance(item, dict):
                name = [item[key] for key in ("key", "name", "label") if key in item]
                objects |= objects_by_path(item, f"{path}/{name or index}")
    return objects


def widths(report, copies=1):
    """The width of every interval in a report, by path. A total is divided by the copies."""
    by_path = {}
    for path, item in objects_by_path(report).items():
        is_total = "cost" in path or "flagged" in path
        for low_key in (key for key in item if key == "low" or key.endswith("_low")):
            low = item[low_key]
            high = item[low_key.removesuffix("low") + "high"]
            if low is not None and high is not None:
                by_path[f"{path}/{low_key}"] = (high - low) / (copies if is_total else 1)
        if path.endswith("stability"):
            by_path[f"{path}/range"] = np.ptp(item["range"])
    return by_path


def z_scores(report):
    """Every p-value in a report that is not only a bound, as a normal deviate, by path."""
    return {
        f"{path}/{key}": norm.isf(value / 2)
        for path, item in objects_by_path(report).items()
        for key, value in item.items()
        if key.endswith("p_value") and value is not None and not item.get("p_value_is_bound")
    }


def assert_no_surer(original, copies):
    """The copies have every interval, none much narrower, no stronger test and no new finding."""
    original_widths = widths(original)
    copied_widths = widths(copies, COPIES)
    assert original_widths
    too_narrow = {
        path: copied_widths[path] / width
        for path, width in original_widths.items()
        if copied_widths[path] < NARROWEST * width
    }
    assert too_narrow == {}
    original_z = z_scores(original)
    too_significant = {
        path: (original_z[path], z)
        for path, z in z_scores(copies).items()
        if z > original_z.get(path, math.inf) / NARROWEST + 0.5  # exact tests are more cautious
    }
    assert too_significant == {}
    assert set(codes(copies)) <= set(codes(original))


@pytest.mark.parametrize(("kind", "option"), ROUTES)
@pytest.mark.parametrize(
    "model_count", [1, *(pytest.param(count, marks=pytest.mark.slow) for count in (2, 3))]
)
def test_every_interval_and_test_in_the_json(kind, option, model_count):
    assert_no_surer(*original_and_copied(kind, model_count, **OPTIONS[option]))


def kinds_that_give(name):
    """The kinds of prediction that do not refuse a metric."""
    kinds = []
    for kind, (truth, argument, models) in KINDS.items():
        output = {argument: models["a"], "multilabel": truth.ndim == 2}
        with contextlib.suppress(ff.InputError):
            ff.evaluate(truth, **output, metric=name, interval="none")
            kinds.append(kind)
    return kinds


@pytest.mark.slow
@pytest.mark.parametrize("metric", [metric.name for metric in METRICS])
def test_every_metric_of_the_catalog_and_its_averages(metric):
    assert kinds_that_give(metric)
    for name in (metric, f"macro_{metric}", f"worst_class_{metric}"):
        kinds = kinds_that_give(name)
        for kind in dict.fromkeys(kinds[:1] + kinds[-1:]):
            original, copies = original_and_copied(kind, metric=name)
            has_interval = original["metrics"][name].get("low") is not None
            assert has_interval or name == "flagged"  # which is a count of these cases
            assert_no_surer(original, copies)


@pytest.mark.slow
@pytest.mark.parametrize("metric", [metric.name for metric in METRICS if metric.better])
def test_every_metric_of_the_catalog_in_a_comparison(metric):
    kind = kinds_that_give(metric)[0]
    for model_count in (2, 3):
        assert_no_surer(*original_and_copied(kind, model_count, rank_by=metric))


def test_the_worst_slice():
    options = {"by": REGION, "metric": "worst_slice_recall"}
    assert_no_surer(*original_and_copied("binary", **options))


def test_a_search_finds_no_slice_in_copied_noise():
    truth, _, models = KINDS["binary"]
    noise = np.random.default_rng(1).integers(0, 4, (ROWS, 3))
    frame = pd.DataFrame(noise, columns=["u", "v", "w"]).assign(y=truth, pred=models["a"])
    frame = frame.loc[frame.index.repeat(COPIES)].reset_index(names="source")

    def finding_codes(data, **options):
        return set(
            codes(ff.evaluate("y", "pred", data=data, find_slices=True, **options).to_dict())
        )

    of_original = finding_codes(frame.drop_duplicates("source").drop(columns="source"))
    assert finding_codes(frame.drop(columns="source")) > of_original
    assert finding_codes(frame, group="source") == of_original


def test_a_guarantee_is_refused_by_name():
    with pytest.raises(ff.InputError, match=r"guarantee.* needs independent cases.* each group"):
        original_and_copied("score", require="recall>=0.7", guarantee=0.9)
