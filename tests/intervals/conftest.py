import pytest

from fourfold._tables import many_scores


@pytest.fixture(params=["few scores", "many scores"])
def _by_either_route(request, monkeypatch):
    """Very many scores take a short cut. Let a few take it too."""
    if request.param == "many scores":
        monkeypatch.setattr(many_scores, "FEWEST", 1)
