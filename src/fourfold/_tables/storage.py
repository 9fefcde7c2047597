"""The file that a table is saved in: a line that names it, a line of JSON, arrays, a checksum."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._columns.mass import Mass, check_total
from fourfold._columns.rows import Gaps
from fourfold._kernels import Array
from fourfold.errors import InputError

VERSION = 1
SIGNATURE = b"fourfold table\n"
_CHECKSUM_BYTES = 32
# NumPy's own parser takes much more, some of it by evaluating the text.
_DTYPES = {np.dtype(order + code).str for code in "bBhHiIqQefd" for order in "<>"}


@dataclass(frozen=True)
class Stored:
    """A table's content, apart from its behaviour."""

    kind: str
    classes: Classes
    gaps: Gaps
    flags: dict[str, bool]
    groups: dict[str, tuple[dict[str, Array], Mass]]
    """Named arrays of equal length, with the mass of their rows."""

    def to_bytes(self) -> bytes:
        """The file's content."""
        import hashlib
        import json

        arrays = {
            f"{group}.{name}": np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
            for group, (keys, mass) in self.groups.items()
            for name, array in (keys | mass.columns()).items()
        }
        header = {
            "version": VERSION,
            "kind": self.kind,
            "labels": self.classes.known,
            "declared": self.classes.declared,
            "positive": self.classes.named_positive,
            "missing": vars(self.gaps),
            "flags": self.flags,
            "arrays": [[name, array.dtype.str, len(array)] for name, array in arrays.items()],
        }
        parts = [SIGNATURE, json.dumps(header).encode(), b"\n"]
        body = b"".join([*parts, *(array.data for array in arrays.values())])
        return body + hashlib.sha256(body).digest()

    @classmethod
    def from_bytes(cls, content: bytes, path: Path) -> Self:
        """A file's content. ValueError and its like mean that the file is damaged."""
        import hashlib
        import json

        if not content.startswith(SIGNATURE):
            raise NotATableError(
                f"{path} is not a saved table. Those are written by a table's save()."
            )
        start = content.index(b"\n", len(SIGNATURE)) + 1
        header = json.loads(content[len(SIGNATURE) : start])
        if header["version"] > VERSION:
            raise NotATableError(
                f"{path} has format version {header['version']}, and this fourfold reads up to "
                f"{VERSION}. Upgrade fourfold."
            )
        body = memoryview(content)[:-_CHECKSUM_BYTES]
        require(header["version"] == 1 and hashlib.sha256(body).digest() == content[len(body) :])

        columns: dict[str, dict[str, Array]] = {}
        for name, dtype, length in header["arrays"]:
            require(dtype in _DTYPES and type(length) is int and length >= 0)
            array = np.frombuffer(body, dtype, length, start)
            start += array.nbytes
            group, column = name.split(".")
            require(column not in columns.setdefault(group, {}))
            columns[group][column] = array.astype(array.dtype.newbyteorder("="))
        require(start == len(body))
        groups = {group: _with_mass(arrays) for group, arrays in columns.items()}
        _check_totals([mass for _, mass in groups.values()])
        gaps, flags = Gaps(**header["missing"]), header["flags"]
        require(all(type(rows) is int and 0 <= rows < 2**63 for rows in vars(gaps).values()))
        require(all(type(flag) is bool for flag in (header["declared"], *flags.values())))
        return cls(header["kind"], _classes(header), gaps, flags, groups)


class NotATableError(InputError):
    """The file is something else, or too new, rather than damaged."""


def require(condition: Any) -> None:
    """Refuse content that no table could have written."""
    if not condition:
        raise ValueError("inconsistent content")


def _classes(header: dict[str, Any]) -> Classes:
    labels, positive = header["labels"], header["positive"]
    require(isinstance(labels, list) and 0 < len(labels) == len(set(labels)))
    require(set(map(type, labels)) in ({int}, {bool}, {str}))
    require(isinstance(positive, int | str | None))
    classes = Classes.of(labels, declared=header["declared"], positive=positive)
    require(list(classes.known) == labels)  # the cells go by this order
    return classes


def _with_mass(arrays: dict[str, Array]) -> tuple[dict[str, Array], Mass]:
    (size,) = {len(array) for array in arrays.values()}
    mass = Mass(size, **{name: arrays.pop(name) for name in Mass.COLUMNS if name in arrays})
    require(mass.cases is None or mass.cases.dtype == np.int64)
    require((mass.weight is None) == (mass.norm is None))
    for column in mass.columns().values():
        require(column.dtype in (np.int64, np.float64) and ((column > 0) & (column < np.inf)).all())
    if mass.weight is not None and mass.norm is not None:
        # Norms lie between these whether they come from weights, or from fractions as their roots.
        root = np.sqrt(mass.weight)
        require((mass.norm >= np.minimum(mass.weight / 2**32, root / 2)).all())
        require((mass.norm / 2 <= mass.weight + root).all())
    return arrays, mass


def _check_totals(masses: list[Mass]) -> None:
    with np.errstate(over="ignore"):
        cases = sum(float(mass.counts.sum(dtype=np.float64)) for mass in masses)
        amount = sum(float(mass.amounts.sum(dtype=np.float64)) for mass in masses)
    check_total(cases, whole=True)
    check_total(amount, whole=all(mass.amounts.dtype.kind == "i" for mass in masses))
