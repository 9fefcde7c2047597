"""Call a function in both libraries, and require the same outcome."""

import warnings

import numpy as np
import sklearn.metrics

from fourfold import compat


def outcome(function, args, options):
    """The result or the exception, and the classes of the warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(*args, **options)
        except Exception as error:
            result = error
    return result, {warning.category for warning in caught}


def is_accident(error):
    """Whether scikit-learn broke inside, as on a partial AUC whose negatives weigh nothing."""
    if isinstance(error, ValueError):
        return "At least 2 points" in str(error)
    return isinstance(error, AttributeError | IndexError)


def assert_same_outcome(name, *args, tolerance=1e-9, **options):
    expected, expected_warnings = outcome(getattr(sklearn.metrics, name), args, options)
    found, found_warnings = outcome(getattr(compat, name), args, options)
    if is_accident(expected):
        assert isinstance(found, ValueError) or not isinstance(found, Exception)
        return
    if isinstance(expected, Exception):
        bases = [base for base in type(expected).__mro__ if base.__module__ == "builtins"]
        assert all(isinstance(found, base) for base in bases), f"{found!r}, not {expected!r}"
        return
    if isinstance(found, Exception):
        raise found
    assert_same(found, expected, tolerance)
    assert found_warnings == expected_warnings


def assert_same(found, expected, tolerance):
    assert type(found) is type(expected)
    if isinstance(expected, dict):
        assert list(found) == list(expected)
        found, expected = tuple(found.values()), tuple(expected.values())
    if isinstance(expected, tuple):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair, tolerance)
    elif isinstance(expected, str | None):
        assert found == expected
    else:
        found, expected = np.asarray(found), np.asarray(expected)
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_allclose(found * 1.0, expected * 1.0, rtol=tolerance, atol=tolerance)
