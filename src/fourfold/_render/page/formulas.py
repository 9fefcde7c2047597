"""The metrics' own formulas as JavaScript: the module that `entries.d.ts` describes."""

import ast
import json
from collections.abc import Iterable

from fourfold._metrics.catalog import METRICS, f_beta
from fourfold._metrics.entry import CountMetric
from fourfold._support.wording import in_sentence

_IMPORTS = """import { max, mean, sqrt } from "./functions.js";
import { Rational } from "./rational.js";
"""
_RATIONAL_METHODS = {ast.Add: "plus", ast.Sub: "minus", ast.Mult: "times", ast.Div: "over"}


def entries_module(extra_metrics: Iterable[CountMetric]) -> str:
    """A JavaScript module of every metric of four counts, the usual F-scores and any extras."""
    metrics = {
        metric.name: metric
        for metric in (*METRICS, f_beta("0.5"), f_beta("2"), *extra_metrics)
        if isinstance(metric, CountMetric)
    }
    entries = ",\n".join(f'"{name}": {_metric_object(metric)}' for name, metric in metrics.items())
    return f"{_IMPORTS}export const ENTRIES = {{\n{entries}\n}};"


def _metric_object(metric: CountMetric) -> str:
    """A metric as a JavaScript object: its wording, range, formula and what it divides by."""
    needs = ", ".join(
        f"{{ total: {_arrow_function(total.formula)}, ifZero: {json.dumps(total.if_zero)}, "
        f"ifZeroForClass: {json.dumps(total.if_zero_for_class or total.if_zero)} }}"
        for total in metric.needs
    )
    traits = {
        "title": metric.title,
        "inSentence": in_sentence(metric.title),
        "meaning": metric.meaning,
        "text": metric.formula,
        "isShare": (metric.low, metric.high) == (0, 1),
        "isAmount": not metric.is_ratio,
        "low": metric.low,
        "high": metric.high,
        "better": metric.better,
    }
    exact = _rational_expression(ast.parse(metric.formula, mode="eval").body)
    return (
        f"{{ ...{json.dumps(traits)}, formula: {_arrow_function(metric.formula)}, "
        f"exact: {_arrow_function(exact)}, needs: [{needs}] }}"
    )


def _arrow_function(formula: str) -> str:
    """A formula as a JavaScript function of the four counts."""
    return f"({{ tp, fp, fn, tn }}) => {formula}"


def _rational_expression(node: ast.expr) -> str:
    """A formula as calls of `Rational`'s methods, since JavaScript's operators take no objects."""
    match node:
        case ast.Name(id=name):
            return name
        case ast.Constant(value=int(number)):
            return f"new Rational({number}n)"
        case ast.BinOp(left=left, op=operator, right=right):
            method = _RATIONAL_METHODS[type(operator)]
            return f"{_rational_expression(left)}.{method}({_rational_expression(right)})"
        case ast.Call(func=ast.Name(id=method), args=[first, *others]):
            arguments = ", ".join(map(_rational_expression, others))
            return f"{_rational_expression(first)}.{method}({arguments})"
    raise AssertionError(f"a formula cannot hold {ast.unparse(node)}")
