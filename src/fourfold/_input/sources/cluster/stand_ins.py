"""Numbers that stand in for those of the unlabelled rows on a cluster."""

import math
from collections.abc import Mapping

import narwhals.stable.v2 as nw

from fourfold._input.labelling.evenness import CONFIDENCE_STEPS
from fourfold._input.sources.query import Query

IS_LABELLED = "is_labelled"
"""The column that marks the rows which must come back whole."""


def with_stand_ins(frame: Query, stand_ins: Mapping[str, nw.Expr]) -> Query:
    """The frame with other numbers in the unlabelled rows of some columns, which become floats."""
    schema = frame.collect_schema()
    columns = {}
    for name, stand_in in stand_ins.items():
        dtype = schema[name] if schema[name].is_float() else nw.Float64
        labelled = nw.when(nw.col(IS_LABELLED)).then(nw.col(name).cast(dtype))
        columns[name] = labelled.otherwise(stand_in).cast(dtype)
    return frame.with_columns(**columns) if columns else frame


def rounded(confidence: nw.Expr) -> nw.Expr:
    """A confidence, rounded just as `labelling/evenness.py` rounds it for its test."""
    steps = (confidence.cast(nw.Float64) * CONFIDENCE_STEPS + 0.5).floor().cast(nw.Float64)
    is_finite = confidence.abs() < math.inf  # Spark floors anything else to a whole number
    return nw.when(is_finite).then(steps / CONFIDENCE_STEPS).otherwise(confidence)
