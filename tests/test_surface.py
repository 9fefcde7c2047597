"""What a release offers stays in every later one, so none of it may come or go by accident."""

import re
from pathlib import Path
from typing import get_args

import pytest
from running import ROOT
from surface import surface

from fourfold._support.findings import FindingCode

PINNED = set(Path(__file__).with_name("surface.txt").read_text("utf-8").splitlines())


@pytest.fixture(scope="module")
def current():
    return set(surface())


def test_nothing_is_removed_or_changed(current):
    assert sorted(PINNED - current) == [], "Programs rely on these. Keep them."


def test_nothing_is_added_unnoticed(current):
    added = [line for line in sorted(current - PINNED) if not line.startswith("metric ")]
    assert added == [], "These can never be removed. If they are meant, run `make surface`."


def test_the_manual_lists_every_finding():
    table = (ROOT / "docs/findings.md").read_text("utf-8")
    first_cells = " ".join(re.findall(r"(?m)^\| (`.*?) \|", table))
    assert sorted(re.findall(r"`(\w+)`", first_cells)) == sorted(get_args(FindingCode))
