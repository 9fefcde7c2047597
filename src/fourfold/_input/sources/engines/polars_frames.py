"""A Polars LazyFrame: whether it keeps its rows in the order of its sources, and random numbers.

Only the steps and expressions that are listed here are trusted. The plan is read through the
visitor that Polars offers to other engines, since its public forms are text or hold all the data.
"""

from typing import Any

import numpy as np

_PLAIN_STEPS = {
    *("Scan", "DataFrameScan", "Cache", "Filter", "Slice"),
    *("Select", "SimpleProjection", "HStack", "HConcat"),
}
_FRAME_FUNCTIONS = {"explode", "hint_sorted", "rechunk", "row_index", "unnest"}

_OPERANDS = {
    "Agg": ("arguments",),
    "BinaryExpr": ("left", "right"),
    "Cast": ("expr",),
    "Column": (),
    "Explode": ("expr",),
    "Filter": ("input", "by"),
    "Function": ("input",),
    "Len": (),
    "Literal": (),
    "Slice": ("input", "offset", "length"),
    "Ternary": ("predicate", "truthy", "falsy"),
    "Window": ("function", "partition_by", "order_by"),
}
"""The kinds of expression that can keep the order, with the attributes that hold their operands."""

_FUNCTION_FAMILIES = {
    *("ArrayFunction", "ListFunction", "StructFunction"),
    *("BooleanFunction", "StringFunction", "TemporalFunction", "RangeFunction"),
    *("EwmFunction", "RollingFunction", "RollingFunctionBy"),
}
"""No function of these families moves a value to another row."""
_FUNCTIONS = {
    *("abs", "negate", "sign", "ceil", "floor", "round", "round_sig_figs", "truncate", "clip"),
    *("exp", "log", "log1p", "pow", "sqrt", "cbrt", "fused"),
    *("sin", "cos", "tan", "sinh", "cosh", "tanh", "arcsin", "arccos", "arctan", "atan2"),
    *("max_horizontal", "min_horizontal", "sum_horizontal", "mean_horizontal"),
    *("coalesce", "fill_null", "fill_null_with_strategy", "interpolate"),
    *("replace", "replace_strict", "cut", "qcut", "hash", "as_struct", "to_physical"),
    *("cum_count", "cum_max", "cum_min", "cum_prod", "cum_sum", "diff", "rank", "shift"),
    *("drop_nans", "drop_nulls", "gather_every", "repeat", "repeat_by", "rle_id"),
    *("arg_max", "arg_min", "null_count", "product", "quantile", "rechunk", "set_sorted"),
}


def keeps_order(frame: Any) -> bool:
    """Whether every step of a LazyFrame's plan is known to keep the order of the rows."""
    import polars as pl

    as_written = pl.QueryOptFlags.none()._pyoptflags  # noqa: SLF001
    plan = frame._ldf.with_optimizations(as_written).visit()  # noqa: SLF001
    waiting = [plan.get_node()]
    while waiting:
        plan.set_node(waiting.pop())
        if not _step_keeps_order(plan):
            return False
        if not _expressions_keep_order(plan):
            return False
        waiting += plan.get_inputs()
    return True


def _step_keeps_order(plan: Any) -> bool:
    """Whether the plan's current step keeps the order, apart from its expressions."""
    try:
        step = plan.view_current_node()
    except NotImplementedError:  # a Python function of a frame, or a scan of some file formats
        return not plan.get_inputs()
    kind = type(step).__name__
    if kind == "MapFunction":
        return step.function[0] in _FRAME_FUNCTIONS
    if kind in ("Union", "GroupBy"):
        return bool(step.maintain_order)
    if kind == "Distinct":
        _keep, _subset, maintains_order, *_ = step.options
        return bool(maintains_order)
    if kind == "PythonScan":  # Any other reader than PyArrow's may be a database.
        _function, _columns, reader, *_ = step.options
        return bool(reader == "pyarrow")
    return kind in _PLAIN_STEPS


def _expressions_keep_order(plan: Any) -> bool:
    """Whether the expressions of the plan's current step, and their operands, keep the order."""
    waiting = [expression.node for expression in plan.get_exprs()]
    while waiting:
        try:
            expression = plan.view_expression(waiting.pop())
        except NotImplementedError:  # such as a Python function, whose work cannot be seen
            return False
        if not _expression_keeps_order(expression):
            return False
        for attribute in _OPERANDS[type(expression).__name__]:
            operands = getattr(expression, attribute)
            if isinstance(operands, list):
                waiting += operands
            elif operands is not None:
                waiting.append(operands)
    return True


def _expression_keeps_order(expression: Any) -> bool:
    """Whether one expression, apart from its operands, leaves each value in its row."""
    kind = type(expression).__name__
    if kind == "Window":
        return bool(expression.options.kind == "groups_to_rows")
    if kind == "Function":
        function = expression.function_data[0]
        if isinstance(function, str):
            return function in _FUNCTIONS
        return type(function).__name__ in _FUNCTION_FAMILIES
    return kind in _OPERANDS


def with_random_numbers(frame: Any, name: str, seed: int) -> Any:
    """The frame with a new column of uniform random numbers from 0 to 1."""
    import polars as pl

    spread_seed = int(np.random.default_rng(seed).integers(2**62))
    return frame.with_row_index(name).with_columns(pl.col(name).hash(spread_seed) / 2.0**64)
