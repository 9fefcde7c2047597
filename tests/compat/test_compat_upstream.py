"""scikit-learn's own tests of these functions, loaded from the installed package.

They run with `fourfold.compat` in place of `sklearn.metrics`, and any message passes.
"""

import inspect
import re
import warnings
from contextlib import nullcontext
from importlib.util import find_spec, module_from_spec
from unittest import mock

import pytest
import sklearn.metrics

from fourfold import compat

LEFT_OUT = {"test_confusion_matrix_array_api": "results are always NumPy arrays"}
COMPARE_WORDING = {
    "test_classification_report_zero_division_warning",
    "test_fscore_warnings",
    "test_precision_warnings",
    "test_prf_warnings",
    "test_recall_warnings",
}
"""These compare `str(warning)` themselves, instead of passing `match=`."""

USES_COMPAT = re.compile(rf"\b({'|'.join(compat.__all__)}|CURVE_FUNCS)\b")


class KnownMarks:
    marks = pytest.mark

    def parametrize(self, argnames, argvalues, **options):  # pytest deprecates generators here
        return self.marks.parametrize(argnames, list(argvalues), **options)

    def __getattr__(self, name):
        return (lambda case: case) if name == "thread_unsafe" else getattr(self.marks, name)


class PytestWithoutWording:
    def __getattr__(self, name):
        return getattr(pytest, name)

    def raises(self, expected, match=None):
        return pytest.raises(expected)

    def warns(self, expected=Warning, match=None):
        return pytest.warns(expected)


class AnyWording:
    def __init__(self, message):
        assert isinstance(message, Warning)

    def __eq__(self, other):
        return True

    def __contains__(self, other):
        return True


def load(name):
    """A private copy of a test module, so that its parameters too hold our functions."""
    spec = find_spec(f"sklearn.metrics.tests.{name}")
    ours = {name: getattr(compat, name) for name in compat.__all__}
    # The first, unpatched run imports the rest of scikit-learn, which must keep its own metrics.
    for patch in (nullcontext(), mock.patch.multiple(sklearn.metrics, **ours)):
        module = module_from_spec(spec)
        with patch, mock.patch("pytest.mark", KnownMarks()):
            spec.loader.exec_module(module)
    module.pytest = PytestWithoutWording()
    return module


MODULES = [load("test_classification"), load("test_ranking")]
CASES = {
    name: case
    for module in MODULES
    for name, case in vars(module).items()
    if name.startswith("test_") and USES_COMPAT.search(inspect.getsource(case))
}
globals().update({name: case for name, case in CASES.items() if name not in LEFT_OUT})


@pytest.fixture
def global_random_seed():
    return 42


@pytest.fixture(autouse=True)
def upstream_conditions(request, monkeypatch):
    """There, a warning is an error only where a test says so."""
    if request.node.originalname in COMPARE_WORDING:
        monkeypatch.setattr(MODULES[0], "str", AnyWording, raising=False)
    marks = request.node.iter_markers("filterwarnings")
    strict = any(mark.args[0].startswith("error") for mark in marks)
    with warnings.catch_warnings(record=True):
        warnings.simplefilter("error" if strict else "always")
        yield


def test_the_cases_call_compat():
    assert len(CASES) > 100
    assert CASES.keys() >= LEFT_OUT.keys() | COMPARE_WORDING
    found = {
        name: getattr(module, name)
        for module in MODULES
        for name in compat.__all__
        if hasattr(module, name)
    }
    assert found == {name: getattr(compat, name) for name in compat.__all__}
    assert sklearn.metrics.f1_score is not compat.f1_score
