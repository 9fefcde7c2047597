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
_METHODS = {ast.Add: "plus", ast.Sub: "minus", ast.Mult: "times", ast.Div: "over"}


def entries_module(asked: Iterable[CountMetric]) -> str:
    """Every metric of four counts, with the usual F-scores and those that a report asks for."""
    metrics = {
        metric.name: metric
        for metric in (*METRICS, f_beta("0.5"), f_beta("2"), *asked)
        if isinstance(metric, CountMetric)
    }
    entries = ",\n".join(f'"{name}": {_entry(metric)}' for name, metric in metrics.items())
    return f"{_IMPORTS}export const ENTRIES = {{\n{entries}\n}};"


def _entry(metric: CountMetric) -> str:
    needs = ", ".join(
        f"{{ total: {_function(total.formula)}, ifZero: {json.dumps(total.if_zero)}, "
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
    exact = _on_rationals(ast.parse(metric.formula, mode="eval").body)
    return (
        f"{{ ...{json.dumps(traits)}, formula: {_function(metric.formula)}, "
        f"exact: {_function(exact)}, needs: [{needs}] }}"
    )


def _function(formula: str) -> str:
    return f"({{ tp, fp, fn, tn }}) => {formula}"


def _on_rationals(node: ast.expr) -> str:
    """A formula as calls of `Rational`'s methods, since JavaScript's operators take no objects."""
    match node:
        case ast.Name(id=name):
            return name
        case ast.Constant(value=int(number)):
            return f"new Rational({number}n)"
        case ast.BinOp(left=first, op=operator, right=second):
            return f"{_on_rationals(first)}.{_METHODS[type(operator)]}({_on_rationals(second)})"
        case ast.Call(func=ast.Name(id=method), args=[first, *rest]):
            return f"{_on_rationals(first)}.{method}({', '.join(map(_on_rationals, rest))})"
    raise AssertionError(f"a formula cannot hold {ast.unparse(node)}")
