import gc

import pytest
from hypothesis import HealthCheck, settings

# The same examples on every run. For a deeper search: pytest --hypothesis-profile=thorough
settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile(
    "thorough", settings.get_profile("repeatable"), derandomize=False, max_examples=1000
)
settings.load_profile("repeatable")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time, and parallel workers must agree on every test's name."""
    return argname if isinstance(val, bytes) else None


def pytest_itemcollected(item):
    """Whatever runs on Dask is slow, and says so in its name or its parameters."""
    if "dask" in item.name:
        item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    """Spare every full garbage collection a walk through all the libraries and the tests."""
    gc.freeze()
