"""Small problems in every container, and the values that each option may take."""

import inspect
import math

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from scipy import sparse

from fourfold import compat

ALPHABETS = [
    [0, 1, 2, 3, 4],
    [1, 0, 2, 3, 4],
    [-1, 1, 5, 1000, -70_000],
    [2, 7, 3, 1, 0],
    [0.0, 1.0, 2.0, 3.0, 4.0],
    [False, True],
    ["no", "yes", "maybe", "a rather long name", "é"],
]
COLUMNS = [
    list,
    np.array,
    lambda values: np.array(values)[:, None],
    lambda values: pd.Series(values, index=range(len(values), 0, -1)),
    lambda values: pd.Series(values, dtype="category"),
    lambda values: pd.Series(values).convert_dtypes(),
]
DENSE = [np.array, np.ndarray.tolist, pd.DataFrame, lambda m: m.astype(bool), lambda m: m * 1.0]
SPARSE = [sparse.csr_array, sparse.csc_matrix, sparse.coo_array]

FLAGS = [False, True]
OPTIONS = {
    "adjusted": FLAGS,
    "average": ["micro", "macro", "weighted", "samples", None],
    "beta": [0, 0.3, 1, 2.0, math.inf],
    "digits": [0, 3, 14],
    "drop_intermediate": FLAGS,
    "k": [1, 2, 3],
    "max_fpr": [None, None, 0.1, 0.5, 1],
    "multi_class": ["ovr", "ovr", "ovo", "ovo", "raise"],
    "normalize": FLAGS,
    "output_dict": FLAGS,
    "replace_undefined_by": [math.nan, 0.0, -1.0],
    "samplewise": FLAGS,
    "scale_by_half": [*FLAGS, "auto"],
    "warn_for": [(), ("precision",), ["recall"], {"f-score"}],
    "weights": [None, "linear", "quadratic"],
    "zero_division": ["warn", 0, 1.0, math.nan],
}
FROM_THE_PROBLEM = {"labels", "pos_label", "sample_weight", "target_names"}


def rows_of(elements, length):
    return st.lists(st.sampled_from(elements), min_size=length, max_size=length)


@st.composite
def matrices(draw, elements, rows, width):
    return np.array(draw(rows_of(elements, rows * width))).reshape(rows, width)


@st.composite
def options_of(draw, name, rows, classes, labels):
    """Any choice of a function's options. Weights are dyadic, so that their sums are exact."""
    choices = {key: st.sampled_from(values) for key, values in OPTIONS.items()} | {
        "labels": labels,
        "pos_label": st.sampled_from(classes),
        "sample_weight": rows_of([1, 2, 7, 0], rows) | rows_of([0.25, 1.0, 3.5, 0.0], rows),
        "target_names": st.integers(2, 4).map(lambda size: [f"kind {i}" for i in range(size)]),
    }
    if name == "confusion_matrix":
        choices["normalize"] = st.sampled_from(["true", "pred", "all", None])
    parameters = inspect.signature(getattr(compat, name)).parameters
    # Without these, most problems with many classes would only be refused.
    usual = {"average", "multi_class"} if draw(st.integers(0, 3)) else set()
    return {
        key: draw(choices[key])
        for key, parameter in parameters.items()
        if key in choices
        and (key in usual or parameter.default is parameter.empty or draw(st.booleans()))
    }
