"""Load a saved table as the ConfusionMatrix or Sweep that users work with."""

from pathlib import Path

from fourfold._tables.confusion import ConfusionTable
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.saving import read_table
from fourfold._tables.sweep import Sweep
from fourfold._tables.table import wrap_storage


def load_table(path: Path) -> ConfusionMatrix | Sweep:
    """The ConfusionMatrix or Sweep in a file that its `save` method wrote."""
    storage = read_table(path)
    if isinstance(storage, ConfusionTable):
        return wrap_storage(ConfusionMatrix, storage)
    return wrap_storage(Sweep, storage)
