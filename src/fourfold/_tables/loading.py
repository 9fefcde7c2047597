"""Read a saved table."""

import numpy as np

from fourfold._tables.cells import Cells
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.storage import NotATableError, Stored, require
from fourfold._tables.sweep import Sweep
from fourfold._tables.tally import Tally
from fourfold._writing import FilePath, as_path
from fourfold.errors import InputError


def load(path: FilePath) -> ConfusionMatrix | Sweep:
    """The table that `save` wrote. No code in the file is ever run.

    >>> import fourfold as ff, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "shard.fourfold")
    ...     ff.ConfusionMatrix([[2, 1], [0, 3]]).save(path)
    ...     ff.load(path)
    ConfusionMatrix([[2, 1], [0, 3]], labels=[0, 1])
    """
    path = as_path(path)
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its name.") from None
    try:
        stored = Stored.from_bytes(content, path)
        require(stored.kind in ("matrix", "sweep"))
        return _matrix(stored) if stored.kind == "matrix" else _sweep(stored)
    except NotATableError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        raise InputError(f"{path} is damaged or cut off. Copy or save it again.") from None


def _matrix(stored: Stored) -> ConfusionMatrix:
    require(_key_names(stored) == {"cells": {"true", "pred"}})
    keys, mass = stored.groups["cells"]
    true, pred, classes = keys["true"], keys["pred"], stored.classes
    require(true.dtype == pred.dtype == np.int64)
    require(((true >= 0) & (true < len(classes.labels))).all())
    require(((pred >= 0) & (pred <= len(classes.labels))).all())
    return ConfusionMatrix._of(classes, Cells.pooled(classes.labels, true, pred, mass), stored.gaps)


def _sweep(stored: Stored) -> Sweep:
    require(_key_names(stored) == {"positives": {"scores"}, "negatives": {"scores"}})
    halves = stored.groups["positives"], stored.groups["negatives"]
    tallies = [Tally(keys["scores"], mass) for keys, mass in halves]
    for scores in (tally.scores for tally in tallies):
        require((scores[1:] >= scores[:-1]).all() and not np.isnan(scores).any())
    positives, negatives = tallies
    require(any(tallies) and positives.scores.dtype == negatives.scores.dtype)
    require(positives.mass.weighted == negatives.mass.weighted)
    require(stored.classes.positive in stored.classes.labels and len(stored.classes.labels) <= 2)
    lower_is_positive, is_binned = (stored.flags[flag] for flag in ("lower_is_positive", "binned"))
    return Sweep._of(
        stored.classes, tallies, stored.gaps, lower_is_positive=lower_is_positive, binned=is_binned
    )


def _key_names(stored: Stored) -> dict[str, set[str]]:
    """With any other array, such as weights under a wrong name, the counts would be wrong."""
    return {group: set(keys) for group, (keys, _) in stored.groups.items()}
