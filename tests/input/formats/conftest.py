import pytest

from fourfold._input.formats import arrow as columnar
from fourfold._input.formats import encoding as decoding


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(decoding, "_FIRST_BLOCK", 1)
    monkeypatch.setattr(decoding, "_BLOCK", 1021)
    monkeypatch.setattr(columnar, "_BATCH_VALUES", 1000)
