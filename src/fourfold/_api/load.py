"""Load a saved table or decision."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from fourfold._rules.saving import SUFFIX, read_rule
from fourfold._support.writing import FilePath, as_path
from fourfold._tables.loading import load_table
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.saving import SIGNATURE
from fourfold._tables.sweep import Sweep

if TYPE_CHECKING:
    from fourfold._api.decision import Decision


def load(path: FilePath) -> "ConfusionMatrix | Sweep | Decision":
    """The table or the decision that `save` wrote. No code in the file is ever run.

    Examples:
        >>> import fourfold as ff, pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "shard.fourfold")
        ...     ff.ConfusionMatrix([[2, 1], [0, 3]]).save(path)
        ...     ff.load(path)
        ConfusionMatrix([[2, 1], [0, 3]], labels=[0, 1])
    """
    file = as_path(path)
    if _holds_decision(file):
        from fourfold._api.decision import decision_of

        return decision_of(read_rule(file))
    return load_table(file)


def _holds_decision(file: Path) -> bool:
    """Whether a file is to be read as a decision rather than a table, by its start or suffix."""
    start = b""
    with suppress(OSError):  # the reader of either kind reports a file that cannot be read
        if file.is_file():
            with file.open("rb") as content:
                start = content.read(len(SIGNATURE))
    if start == SIGNATURE:
        return False
    return file.suffix == SUFFIX or start.lstrip().startswith(b"{")
