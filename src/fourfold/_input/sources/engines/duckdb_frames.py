"""DuckDB relations: the names of their columns, the collation of their text, random numbers."""

from typing import Any

import numpy as np


def with_names(relation: Any, names: list[str]) -> Any:
    """The relation with its columns renamed by position. The new names must need no quotes."""
    columns = (f"#{number} AS {name}" for number, name in enumerate(names, 1))
    return relation.project(", ".join(columns))


def with_exact_text(relation: Any) -> Any:
    """A relation whose text is compared byte for byte. Its columns' names must need no quotes.

    A column's type does not show its collation, and the session may have a default one, which
    also holds where an enum is compared with text. So every such column is given its own.
    """
    columns = []
    for name, dtype in zip(relation.columns, relation.types, strict=True):
        if dtype.id in ("varchar", "enum"):
            columns.append(f'{name}::VARCHAR COLLATE "binary" AS {name}')
        else:
            columns.append(name)
    return relation.project(", ".join(columns))


def with_random_numbers(relation: Any, name: str, seed: int) -> Any:
    """The relation with a new column of uniform random numbers from 0 to 1.

    They are hashes, since the seed of `random()` belongs to the user's connection.
    """
    offset = np.random.default_rng(seed).integers(2**62)
    return relation.project(f"*, hash(row_number() OVER () + {offset}) / pow(2, 64) AS {name}")
