"""Settle the classes, from the values in the rows and the `labels=` and `pos_label=` options."""

from typing import Any

import numpy as np

from fourfold._columns.classes import Classes, mixed_types_error, read_declared, read_positive
from fourfold._columns.rows import Rows
from fourfold._wording import listing, option, quoted
from fourfold.errors import InputError


def settle_classes(
    rows: Rows, true_values: list[Any], pred_values: list[Any], labels: Any, pos_label: Any
) -> Classes:
    """The classes of a matrix in which these values occur."""
    positive = read_positive(pos_label)
    predicted = [value for value in pred_values if value is not None and value != rows.ignore]
    if labels is None:
        others = set(predicted).difference(true_values)
        if positive is not None and others and len(set(true_values)) == 2:
            raise InputError(
                f"{option('pos_label', positive)} asks for a binary problem, but the predictions "
                f"make {2 + len(others):,} classes with {listing(sorted(others, key=str))}. Leave "
                f"it out to see every class, or count those as invalid with "
                f"{option('labels', 'truth')}."
            )
        return Classes.of(dict.fromkeys([*true_values, *predicted]), positive=positive)
    if isinstance(labels, str) and labels == "truth":
        classes = Classes.of(dict.fromkeys(true_values), positive=positive)
    else:
        declared = [label for label in read_declared(labels) if label != rows.ignore]
        if outside := set(true_values) - set(declared):
            rows_outside = rows.describe(rows.truth.where(outside.__contains__))[1]
            raise InputError(
                f"{rows.truth.name} has {listing(sorted(outside, key=str))} in {rows_outside}, "
                f"but {option('labels')} lists only {listing(declared)}. "
                "List every true class, or leave those rows out."
            )
        classes = Classes.of(declared, declared=True, positive=positive)
    if invalid := [value for value in predicted if value not in classes.position]:
        # "1" for 1 is a slip of type, and counting it as wrong would hide that.
        spelled = {str(label): label for label in classes.labels}
        for value in invalid:
            if (twin := spelled.get(str(value))) is not None:
                raise mixed_types_error(
                    *((twin, value) if isinstance(value, str) else (value, twin))
                )
    return classes


def binary_classes(rows: Rows, pos_label: Any) -> Classes:
    """The two classes behind a score, of which one is positive."""
    seen = rows.truth.distinct()
    if len(seen) > 2:
        by_size = sorted(seen[:100], key=lambda label: -np.count_nonzero(rows.truth.equals(label)))
        first, others = rows.describe(rows.truth.where(lambda label: label not in by_size[:2]))
        raise InputError(
            f"One score separates two classes, but {rows.truth.name} has {len(seen):,}: besides "
            f"{listing(by_size[:2])} it has others, such as {quoted(rows.truth.value_at(first))}, "
            f"in {others}. Make the truth binary, or give {option('y_pred')} instead."
        )
    classes = Classes.of(seen, positive=read_positive(pos_label))
    if classes.positive is None:
        raise InputError(
            f"Which class does the score speak for? {rows.truth.name} has "
            f"{listing(classes.labels)}. Name the positive one with {option('pos_label')}."
        )
    return classes
