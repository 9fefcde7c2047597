"""Intervals, tests and decisions learn how the cases were drawn only by asking the design."""

import ast
from pathlib import Path

import pytest

import fourfold

PACKAGE = Path(fourfold.__file__).parent


def reads_of(attribute, layer):
    """Where a layer's code reads an attribute, other than from the user's options."""
    return [
        f"{path.relative_to(PACKAGE)}:{node.lineno}"
        for path in (PACKAGE / layer).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Attribute)
        and node.attr == attribute
        and not ast.unparse(node.value).endswith("options")
    ]


@pytest.mark.parametrize("layer", ["_intervals", "_decisions", "_report", "_render"])
def test_no_module_above_the_data_reads_the_groups(layer):
    assert reads_of("group", layer) == []


@pytest.mark.parametrize("layer", ["_intervals", "_decisions"])
def test_no_method_builds_its_own_variance_from_the_squared_weights(layer):
    assert reads_of("root_sum_squares", layer) == []


@pytest.mark.parametrize("attribute", ["group", "root_sum_squares"])
def test_the_data_does_read_what_the_layers_above_may_not(attribute):
    assert reads_of(attribute, "_data")
