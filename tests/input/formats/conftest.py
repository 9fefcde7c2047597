import pytest

from fourfold._input.formats import arrow, encoding


@pytest.fixture
def small_blocks(monkeypatch):
    """Read files in blocks so small that a few thousand rows make many."""
    monkeypatch.setattr(encoding, "_FIRST_BLOCK_BYTES", 1)
    monkeypatch.setattr(encoding, "_BLOCK_BYTES", 1021)
    monkeypatch.setattr(arrow, "_BATCH_VALUES", 1000)
