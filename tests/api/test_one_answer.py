"""The same cases give the same value and the same interval by every route."""

import csv
import dataclasses
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pytest import approx  # noqa: PT013
from running import EXAMPLES

import fourfold as ff

RANDOM = np.random.default_rng(1)
TRUTH = RANDOM.integers(0, 3, 150)
CHANCES = RANDOM.dirichlet([1, 1, 1], 150) * 0.75 + np.eye(3)[TRUTH] * 0.25
PRED, ONE_HOT = CHANCES.argmax(1), np.eye(3, dtype=int)
matrix, sweep_of = ff.ConfusionMatrix.from_predictions, ff.Sweep.from_scores
SETTINGS = {
    "plain": {},
    "weights": {"sample_weight": RANDOM.lognormal(size=150)},
    "groups": {"group": np.arange(150) // 3},
    "exact": {"interval": "exact"},
}


def numbers(estimate):
    fields = estimate if isinstance(estimate, dict) else vars(estimate)
    return [fields[key] for key in ("value", "low", "high", "method")]


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "recall", "precision", "f1"])
def test_a_class_and_a_label_are_their_own_binary_problem(name, setting):
    options = SETTINGS[setting]
    binary = ff.evaluate(TRUTH == 1, PRED == 1, y_score=CHANCES[:, 1], **options)
    of_class = ff.evaluate(TRUTH, y_score=CHANCES, **options)
    of_label = ff.evaluate(
        ONE_HOT[TRUTH], ONE_HOT[PRED], y_score=CHANCES, multilabel=True, **options
    )
    expected = approx(numbers(binary.metrics[name]))
    for report in (of_class, of_label):
        assert numbers(report.metrics[f"{name}[1]"]) == expected
        assert numbers(report.to_dict()["classes"][1]["metrics"][name]) == expected


@pytest.mark.parametrize("method", [None, "bootstrap"])
@pytest.mark.parametrize("name", ["f1[2]", "mcc[2]", "macro_f1", "accuracy", "worst_class_recall"])
def test_interval_agrees_with_the_report(name, method):
    report = ff.evaluate(TRUTH, PRED, interval=method)
    assert ff.interval(report.matrix, name, method=method) == report.metrics[name]


@pytest.mark.parametrize("task", ["classes", "multilabel"])
def test_a_slice_and_a_compared_model_are_their_own_report(task):
    is_multilabel, half = task == "multilabel", np.arange(150) < 75
    truth, options = ONE_HOT[TRUTH] if is_multilabel else TRUTH, {"multilabel": is_multilabel}
    alone = ff.evaluate(truth[half], y_score=CHANCES[half], **options)
    slices = ff.evaluate(truth, y_score=CHANCES, by=half, **options).to_dict()["slices"]
    found = [part["metrics"] for part in slices if part["key"]["by"]]
    if not is_multilabel:
        ranking = ff.compare(truth[half], y_score=(CHANCES[half], CHANCES[~half])).to_dict()[
            "ranking"
        ]
        found += [model["metrics"] for model in ranking["models"] if model["name"] == "a"]
    for metrics in found:
        for name in ("macro_roc_auc", "macro_f1"):
            assert numbers(metrics[name]) == approx(numbers(alone.metrics[name]))
    assert len(found) == 2 - is_multilabel


@pytest.mark.parametrize("multilabel", [False, True])
def test_the_bootstrap_is_used_wherever_it_is_asked_for(multilabel):
    truth = ONE_HOT[TRUTH] if multilabel else TRUTH
    found = ff.evaluate(
        truth, y_score=CHANCES, multilabel=multilabel, interval="bootstrap"
    ).to_dict()
    every = [*found["metrics"].values(), *found["classes"][0]["metrics"].values()]
    assert all("bootstrap" in each["method"] for each in every)


class TestEquality:
    def test_equal_counts_give_equal_intervals(self):
        counts = sweep_of(TRUTH == 1, CHANCES[:, 1], **SETTINGS["weights"]).at(0.4)
        copy, bare = dataclasses.replace(counts), ff.Counts(**dataclasses.asdict(counts))
        assert copy == counts
        assert ff.interval(copy, "recall") == ff.interval(counts, "recall")
        assert ff.interval(bare, "recall") != ff.interval(counts, "recall")
        assert bare != counts

    def test_matrices_with_other_positive_classes_differ(self):
        one, other = (matrix(list("ab"), list("aa"), pos_label=positive) for positive in "ab")
        assert (one.positive, other.positive, one == other) == ("a", "b", False)

    @pytest.mark.parametrize("options", [{}, SETTINGS["weights"]], ids=["plain", "weights"])
    def test_a_sweep_equals_itself_reloaded(self, tmp_path, options):
        sweep = sweep_of(TRUTH == 1, CHANCES[:, 1].round(1), **options)
        sweep.save(tmp_path / "a.fourfold")
        assert ff.load(tmp_path / "a.fourfold") == sweep != sweep + sweep
        assert sweep != sweep_of(
            TRUTH == 1, CHANCES[:, 1].round(1), lower_is_positive=True, **options
        )


ROUTES = {
    "matrix": lambda labels: matrix(TRUTH, PRED, labels=labels).labels,
    "counts": lambda labels: ff.ConfusionMatrix(ONE_HOT, labels=labels).labels,
    "classes": lambda labels: ff.evaluate(TRUTH, PRED, labels=labels).matrix.labels,
    "class scores": lambda labels: ff.evaluate(TRUTH, y_score=CHANCES, labels=labels).matrix.labels,
    "multilabel": lambda labels: tuple(
        ff.evaluate([{0}, {1, 2}], [{0}, {1}], multilabel=True, labels=labels).to_dict()["labels"]
    ),
}


@pytest.mark.parametrize("route", ROUTES)
def test_labels_may_be_any_sequence_but_no_mapping(route):
    for labels in (iter([2, 0, 1]), pa.array([2, 0, 1]), pa.chunked_array([[2], [0, 1]])):
        assert ROUTES[route](labels) == (2, 0, 1)
    with pytest.raises(ff.InputError, match="labels="):
        ROUTES[route]({0: "cat", 1: "dog", 2: "fox"})


def test_compare_reads_an_iterator_of_labels_once_for_both_models():
    comparison = ff.compare(TRUTH, (PRED, TRUTH), labels=iter([2, 0, 1]))
    assert comparison.metric("accuracy") == approx(np.mean(PRED != TRUTH))


class JaxScalar:
    """As JAX's arrays do, it gives NumPy its type only through `__array__`."""

    __module__, shape, ndim, dtype = "jaxlib._jax", (), 0, np.dtype(np.float32)

    def __init__(self, value):
        self.value = np.float32(value)

    def __array__(self, dtype=None, copy=None):
        return np.asarray(self.value, dtype)

    def __float__(self):
        return float(self.value)

    def item(self):
        return float(self.value)


def test_a_list_of_float32_scalars_is_not_widened():
    assert sweep_of([1, 0], [JaxScalar(0.7), JaxScalar(0.2)]).at(0.7).tp == 1


@pytest.mark.parametrize("make", [matrix, sweep_of])
@pytest.mark.parametrize("kind", [list, np.array])
def test_a_batch_of_ignored_cases_adds_nothing(make, kind, tmp_path):
    empty, full = make(kind([9, 9]), kind([0, 1]), ignore=9), make([0, 1, 1], [0, 1, 0], ignore=9)
    empty.save(tmp_path / "empty.fourfold")
    assert empty + full == full + empty + ff.load(tmp_path / "empty.fourfold") == full
    with pytest.raises(ff.InputError, match="all were ignored"):
        ff.evaluate(empty + empty)


@pytest.mark.usefixtures("folder")
class TestReadingAFile:
    def test_it_leaves_the_csv_module_as_it_was(self):
        Path("a.csv").write_text(f'label,pred,text\n1,1,"{"x" * 200_000}"\n0,1,y\n')
        before = csv.field_size_limit(131_072)
        try:
            assert ff.evaluate("a.csv").n == 2
            assert csv.field_size_limit() == 131_072
        finally:
            csv.field_size_limit(before)

    def test_ignore_case_is_suggested_only_where_it_would_help(self):
        Path("a.csv").write_text("label,score\nIll,0.9\nill,0.8\nwell,0.1\n")
        with pytest.raises(ff.InputError, match="ignore_case"):
            ff.evaluate("a.csv", pos_label="ill")
        Path("b.csv").write_text("label,pred\nIll,Ill\nill,ill\nwell,\n")
        with pytest.raises(ff.InputError, match="missing") as caught:
            ff.evaluate("b.csv")
        assert "ignore_case" not in str(caught.value)


def as_file_and_in_memory(folder, lines):
    path = folder / "cases.csv"
    path.write_text("\n".join(lines))
    return path, pd.read_csv(path)


def test_one_heavy_case_among_equal_rows_counts_the_same_in_a_file_and_in_memory(tmp_path):
    lines = ["y,a,w", *["u;v,u,1"] * 19, "u;v,u,8", *["u,u,1"] * 30, *["v,v,1"] * 10]
    of_file, in_memory = (
        ff.evaluate("y", "a", data=data, multilabel=True, sample_weight="w").metrics["hamming_loss"]
        for data in as_file_and_in_memory(tmp_path, lines)
    )
    assert of_file.value == approx(27 / 134)
    assert numbers(of_file) == approx(numbers(in_memory))


def test_one_heavy_case_widens_a_cost_alone_as_it_does_in_a_comparison(tmp_path):
    lines = ["y,a,b,w", *["1,0,1,1"] * 19, "1,0,0,8", *["1,1,0,1"] * 15, *["0,0,1,1"] * 25]
    options = {"sample_weight": "w", "cost_matrix": {0: {0: 0, 1: 1}, 1: {0: 3, 1: 0}}}
    found = []
    for data in as_file_and_in_memory(tmp_path, lines):
        alone = ff.evaluate("y", "a", data=data, **options).to_dict()["cost"]
        ranking = ff.compare("y", ["a", "b"], data=data, **options).to_dict()["ranking"]
        found += [alone | {"value": alone["total"]}, ranking["models"][0]["metrics"]["cost"]]
    assert found[0]["value"] == 3 * 27
    assert all(numbers(each) == approx(numbers(found[0])) for each in found)


def test_a_file_gives_the_same_report_to_the_last_digit_every_time():
    reports = [ff.evaluate(data=EXAMPLES / "breast_cancer.csv").to_dict() for _ in range(8)]
    assert all(report == reports[0] for report in reports)
