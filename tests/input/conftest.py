import pytest


@pytest.fixture(autouse=True)
def _in_a_folder(folder):
    pass
