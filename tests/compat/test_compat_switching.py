"""What switching the import must not break."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from fourfold import compat

ALONE = """
import sys, warnings
sys.modules["sklearn"] = sys.modules["scipy"] = None  # importing either now fails
from fourfold import compat

for name in compat.__all__:
    with warnings.catch_warnings(action="ignore"):
        getattr(compat, name)([0, 1, 1], [0, 1, 0], **{"beta": 2} if "beta" in name else {})
with warnings.catch_warnings(record=True, action="always") as caught:
    assert compat.precision_score([0, 1], [0, 0]) == 0
assert [w.category.__name__ for w in caught] == ["UndefinedMetricWarning"]
assert issubclass(caught[0].category, UserWarning)
heavy = ("fourfold._report", "fourfold._api", "pandas", "polars", "matplotlib")
assert not [name for name in heavy if name in sys.modules]
"""


def test_needs_neither_scikit_learn_nor_scipy_nor_the_report():
    subprocess.run([sys.executable, "-c", ALONE], check=True)


def test_a_warning_has_scikit_learns_class_and_points_at_the_caller():
    with pytest.warns(UndefinedMetricWarning, match="1 label with no predicted") as caught:
        compat.precision_score([0, 1], [0, 0], average="macro")
    assert [warning.filename for warning in caught] == [__file__]


def test_functions_pickle_by_name():
    for name in compat.__all__:
        assert pickle.loads(pickle.dumps(getattr(compat, name))) is getattr(compat, name)


def test_inputs_are_not_modified():
    untidy = sparse.csr_array(([1, 0, 1], [1, 0, 0], [0, 2, 3]), shape=(2, 2))
    compat.f1_score(untidy, untidy, average="macro")
    assert (untidy.data.tolist(), untidy.indices.tolist()) == ([1, 0, 1], [1, 0, 0])
    truth, scores = np.array([1, 0, 1]), np.array([1.0, 0.0, 0.5])
    truth.flags.writeable = scores.flags.writeable = False
    for function in (compat.roc_auc_score, compat.roc_curve, compat.log_loss):
        function(truth, scores)
        function(truth, scores, sample_weight=scores + 1)


@pytest.mark.slow
def test_parallel_grid_search():
    features, codes = make_classification(90, random_state=0)
    truth = np.array(["ham", "spam"])[codes]

    def search(library, n_jobs):
        by_chance = {"response_method": "predict_proba"}
        scoring = {
            "f1": metrics.make_scorer(library.f1_score, pos_label="ham"),
            "auc": metrics.make_scorer(library.roc_auc_score, **by_chance),
            "ap": metrics.make_scorer(
                library.average_precision_score, pos_label="ham", **by_chance
            ),
            "loss": metrics.make_scorer(library.log_loss, greater_is_better=False, **by_chance),
        }
        options = {"scoring": scoring, "refit": False, "cv": 3, "error_score": "raise"}
        grid = GridSearchCV(LogisticRegression(), {"C": [0.01, 1]}, n_jobs=n_jobs, **options)
        results = grid.fit(features, truth).cv_results_
        return [results[f"mean_test_{name}"] for name in scoring]

    np.testing.assert_allclose(search(compat, 2), search(metrics, 1))
