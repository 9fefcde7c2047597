"""Values, types, warnings and exceptions are scikit-learn's, whatever the options."""

import inspect

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn.metrics
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from fourfold import compat

from . import problems
from .problems import ALPHABETS, COLUMNS, DENSE, SPARSE, matrices, options_of, rows_of
from .twins import assert_same_outcome


def parameters(function):
    return inspect.signature(function).parameters


OF_SCORES = [
    name
    for name in compat.__all__
    if parameters(getattr(compat, name)).keys() & {"y_score", "y_proba"}
]
OF_PREDICTIONS = [name for name in compat.__all__ if name not in OF_SCORES]
many = settings(max_examples=settings().max_examples * 2 // 3)
fewer = settings(max_examples=settings().max_examples // 3)


@pytest.mark.parametrize("name", compat.__all__)
def test_signature(name):
    ours, theirs = (
        [(p.name, p.kind, repr(p.default)) for p in parameters(getattr(library, name)).values()]
        for library in (compat, sklearn.metrics)
    )
    assert ours == theirs
    drawn = {*problems.OPTIONS, *problems.FROM_THE_PROBLEM, "y_pred"}
    assert {name for name, _, _ in ours[2:]} <= drawn


@pytest.mark.parametrize("name", OF_PREDICTIONS)
@many
@given(st.data())
def test_classes(name, data):
    alphabet = data.draw(st.sampled_from(ALPHABETS))
    classes, rows = alphabet[: data.draw(st.integers(2, 4))], data.draw(st.integers(1, 12))
    columns = [
        data.draw(st.sampled_from(COLUMNS))(data.draw(rows_of(classes, rows))) for _ in range(2)
    ]
    labels = st.lists(st.sampled_from(alphabet), min_size=1, unique=True)
    assert_same_outcome(name, *columns, **data.draw(options_of(name, rows, alphabet[:3], labels)))


@pytest.mark.parametrize("name", OF_PREDICTIONS)
@fewer
@given(st.data())
def test_multilabel(name, data):
    rows, width = data.draw(st.integers(1, 5)), data.draw(st.integers(2, 4))
    pair = [
        data.draw(st.sampled_from(DENSE + SPARSE))(data.draw(matrices([0, 1], rows, width)))
        for _ in range(2)
    ]
    labels = st.lists(st.integers(0, width), min_size=1, unique=True)
    assert_same_outcome(name, *pair, **data.draw(options_of(name, rows, [1, 0], labels)))


@pytest.mark.parametrize("name", OF_SCORES)
@many
@given(st.data())
def test_one_score(name, data):
    alphabet = data.draw(st.sampled_from(ALPHABETS))
    classes = alphabet[: data.draw(st.sampled_from([2, 2, 2, 3]))]
    rows = data.draw(st.integers(1, 12))
    truth = data.draw(st.sampled_from(COLUMNS[:2] + COLUMNS[3:]))(data.draw(rows_of(classes, rows)))
    values = data.draw(st.sampled_from([[0.1, 0.3, 0.5, 0.7, 0.0, 1.0], [0, 1], [-2, 0, 1, 3, 8]]))
    dtype = data.draw(st.sampled_from([None, np.float32]))
    scores = np.array(data.draw(rows_of(values, rows)), dtype)
    options = data.draw(options_of(name, rows, alphabet[:3], st.permutations(classes)))
    assert_same_outcome(name, truth, scores, tolerance=1e-5 if dtype else 1e-9, **options)


@pytest.mark.parametrize("name", OF_SCORES)
@many
@given(st.data())
def test_class_probabilities(name, data):
    classes = data.draw(st.sampled_from(ALPHABETS))[: data.draw(st.sampled_from([3, 4, 2]))]
    truth = data.draw(rows_of(classes, 6)) + classes * data.draw(st.sampled_from([1, 1, 0]))
    scores = data.draw(matrices([1.0, 2.0, 5.0], len(truth), len(classes)))
    scores /= scores.sum(axis=1, keepdims=True) * data.draw(st.sampled_from([1, 1, 1, 1, 2]))
    labels = st.just(sorted(classes)) | st.permutations(classes)
    options = data.draw(options_of(name, len(truth), [1, classes[0]], labels))
    assert_same_outcome(name, truth, data.draw(st.sampled_from(DENSE[:3]))(scores), **options)


@pytest.mark.parametrize("name", OF_SCORES)
@fewer
@given(st.data())
def test_multilabel_scores(name, data):
    rows, width = data.draw(st.integers(2, 6)), data.draw(st.integers(2, 4))
    truth = data.draw(st.sampled_from(DENSE))(data.draw(matrices([0, 1], rows, width)))
    scores = data.draw(matrices([0.1, 0.25, 0.5, 0.9], rows, width))
    options = data.draw(options_of(name, rows, [1, 1, 0], st.none()))
    assert_same_outcome(name, truth, scores, **options)


def required(name):
    return {"beta": 2} if name == "fbeta_score" else {}


@pytest.mark.parametrize("name", compat.__all__)
def test_many_rows_with_uneven_weights(name):
    random = np.random.default_rng(0)
    truth, scores, weights = random.integers(2, size=40_000), *random.random((2, 40_000))
    second = scores if name in OF_SCORES else (scores + truth / 3 > 0.6).astype(np.uint8)
    options = required(name) | ({"output_dict": True} if name == "classification_report" else {})
    assert_same_outcome(name, truth, second, **options)
    assert_same_outcome(name, truth, second, sample_weight=weights, **options)


@pytest.mark.parametrize("name", compat.__all__)
def test_bad_options(name):
    second = [0.2, 0.7, 0.6] if name in OF_SCORES else [0, 1, 0]
    for option in list(parameters(getattr(compat, name)))[2:]:
        for value in ("nonsense", -2, 1.5, None, print):
            if (name, option) != ("log_loss", "y_pred"):
                assert_same_outcome(name, [0, 1, 1], second, **required(name) | {option: value})


BAD_COLUMNS = [
    None,
    "011",
    [],
    [0, 1],
    [0, np.nan, 1],
    [0, np.inf, 1],
    [0, None, 1],
    [[0, 1], [1], [0]],
    [[0, 1, 2]] * 3,
    np.zeros((3, 2, 2)),
    pd.Series([0, None, 1], dtype="Int64"),
    sparse.csr_array([[0], [1], [1]]),
]


@pytest.mark.parametrize("name", compat.__all__)
def test_bad_input(name):
    function, good = getattr(compat, name), [0, 1, 1]
    for bad in BAD_COLUMNS:
        for columns in ((bad, good), (good, bad)):
            with pytest.raises(ValueError, match=r"\w"):
                function(*columns, **required(name))
    for weights in ([1, 2], [1, np.nan, 1], [[1, 2]] * 3):
        with pytest.raises(ValueError, match="sample_weight"):
            function(good, good, sample_weight=weights, **required(name))


@pytest.mark.parametrize(
    "columns",
    [
        ([0, 1], ["0", "1"]),
        ([0, "a"], ["0", "a"]),
        (["a", 0], ["a", "0"]),
        ([0.5, 1], [0, 1]),
        ([b"a", b"b"], [b"a", b"b"]),
        (["a", None], ["a", "b"]),
        (pd.Series(["a", None]), ["a", "b"]),
        (np.array([0, 1], object), [0, 1]),
        (np.array(["a", "b"], object), np.array(["a", "abc"])),
        (pl.Series(["a", "b"]), pl.Series(["a", "c"], dtype=pl.Categorical)),
        (pl.Series([1, 2]), (1, 3)),
        (pd.Categorical(["a", "b"], ["z", "b", "a"]), ["a", "a"]),
        ([True, False], [1, 2]),
        (pd.Series([True, False], dtype="category"), [False, False]),
        ([1, 2], np.float32([1, 3])),
        (np.uint64([2**63, 1]), np.uint64([1, 1])),
        (range(3), range(3)),
    ],
)
@pytest.mark.parametrize("name", ["accuracy_score", "classification_report", "confusion_matrix"])
def test_unusual_labels(name, columns):
    assert_same_outcome(name, *columns)


@pytest.mark.parametrize("name", compat.__all__)
def test_a_negative_weight(name):
    second = [0.2, 0.7, 0.6, 0.1, 0.9] if name in OF_SCORES else [0, 1, 0, 1, 1]
    weights = [3, 4, -1, 2, 2]
    assert_same_outcome(name, [0, 1, 1, 0, 1], second, sample_weight=weights, **required(name))


def test_the_former_name_of_y_proba():
    assert_same_outcome("log_loss", [0, 1], y_pred=[0.2, 0.7])
    assert_same_outcome("log_loss", [0, 1], [0.2, 0.7], y_pred=[0.2, 0.7])
    assert_same_outcome("log_loss", [0, 1])


def test_one_class_with_two_columns_of_scores():
    assert_same_outcome("roc_auc_score", [1, 1], [[0.2, 0.8], [0.6, 0.4]])


def test_whole_weights_of_a_label_that_is_never_marked():
    options = {"labels": [1], "sample_weight": [2]}
    assert_same_outcome("multilabel_confusion_matrix", [[0, 0]], [[1, 0]], **options)


@pytest.mark.parametrize(
    "container",
    [
        np.array,
        list,
        pd.DataFrame,
        pl.DataFrame,
        lambda table: table.astype(">f4"),
        lambda table: table.astype(np.longdouble),
        lambda table: pd.DataFrame(table).astype("Float32"),
        lambda table: list(table[:, 1]),
        lambda table: pd.Series(table[:, 1]),
        lambda table: pd.Series(table[:, 1], dtype="Float32"),
        lambda table: pd.Series(table[:, 1], dtype="category"),
        lambda table: pl.Series(table[:, 1]),
    ],
)
def test_the_epsilon_of_the_log_loss_depends_on_the_container(container):
    table = np.float32([[1, 0], [0.25, 0.75], [0.5, 0.5]])
    assert_same_outcome("log_loss", [1, 1, 0], container(table), tolerance=1e-6)


@pytest.mark.parametrize("name", ["average_precision_score", "precision_recall_curve"])
@pytest.mark.parametrize(
    "weights",
    [
        pytest.param([2, 1, 3, -1], id="the negatives cancel"),
        pytest.param([2, 1, -2, 1], id="the positives cancel"),
        pytest.param([-1, 2, 4, 1], id="recall starts below zero"),
        pytest.param([1, -5, 3, 2], id="the area is below zero"),
    ],
)
def test_negative_weights_on_a_precision_recall_curve(name, weights):
    assert_same_outcome(name, [1, 0, 1, 0], [0.9, 0.7, 0.4, 0.2], sample_weight=weights)


@pytest.mark.parametrize(
    "name", ["average_precision_score", "precision_recall_curve", "roc_auc_score", "roc_curve"]
)
def test_weights_as_a_column(name):
    assert_same_outcome(name, [0, 1, 1], [0.5, 0.7, 0.4], sample_weight=[[1], [2], [3]])


@pytest.mark.parametrize("name", ["brier_score_loss", "log_loss"])
@pytest.mark.parametrize("values", [(-1, 1), (1, 2), (0, 2)])
def test_losses_of_indicators_that_are_not_0_and_1(name, values):
    truth = np.array(values)[[[0, 1], [1, 0], [1, 1]]]
    assert_same_outcome(name, truth, [[0.25, 0.75], [0.5, 0.5], [0.875, 0.125]])


@pytest.mark.parametrize("output_dict", [False, True])
def test_a_report_with_a_repeated_label(output_dict):
    options = {"labels": [0, 1, 0], "output_dict": output_dict}
    assert_same_outcome("classification_report", [1, 0, 0], [1, 0, 1], **options)


@pytest.mark.parametrize("classes", [["0", "1"], ["0.0", "1.0"]])
def test_float_labels_of_text_classes(classes):
    column = [*classes, classes[0]]
    assert_same_outcome("recall_score", column, column, labels=[0.0, 1.0], average=None)


@pytest.mark.parametrize(
    "name",
    ["accuracy_score", "f1_score", "matthews_corrcoef", "cohen_kappa_score", "roc_auc_score"],
)
def test_integer_weights_whose_total_passes_int64(name):
    columns, weights = ([0, 1, 1, 0, 1], [0, 1, 0, 1, 1]), np.array([3, 1, 2, 1, 3])
    expected = getattr(sklearn.metrics, name)(*columns, sample_weight=weights)
    assert getattr(compat, name)(*columns, sample_weight=weights << 61) == pytest.approx(expected)
