"""Read a saved table back, as users hold it."""

from pathlib import Path

from fourfold._tables.confusion import ConfusionTable
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.saving import read_table
from fourfold._tables.sweep import Sweep
from fourfold._tables.table import wrap


def load_table(path: Path) -> ConfusionMatrix | Sweep:
    """The table that `save` wrote."""
    table = read_table(path)
    return wrap(ConfusionMatrix, table) if isinstance(table, ConfusionTable) else wrap(Sweep, table)
