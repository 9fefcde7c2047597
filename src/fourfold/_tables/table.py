"""What ConfusionMatrix and Sweep share: they wrap plain storage, add cheaply, and are saved."""

from collections.abc import Callable, Sequence
from functools import cached_property
from os import PathLike
from typing import Generic, Self, TypeVar, cast

from fourfold._columns.classes import Classes
from fourfold._columns.weights import check_total
from fourfold._tables.confusion import ConfusionTable
from fourfold._tables.scores import ScoreTable
from fourfold.errors import InputError

Storage = TypeVar("Storage", ConfusionTable, ScoreTable)
Wrapper = TypeVar("Wrapper", bound="Table[ConfusionTable] | Table[ScoreTable]")
Chunk = TypeVar("Chunk")
_MOST_PENDING_CHUNKS = 32


class Table(Generic[Storage]):
    """A sum of tables. Merging is put off, so that `total + batch` is cheap however large."""

    _pending_chunks: tuple[Storage, ...]
    _classes: Classes
    _total: float

    def save(self, path: str | PathLike[str]) -> None:
        """Write the table, whole or not at all, for `fourfold.load` or `fourfold report`.

        It replaces only a file that is empty or of its own kind: a matrix or a sweep.

        Examples:
            >>> import fourfold as ff, pathlib, tempfile
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     ff.ConfusionMatrix([[2, 1], [0, 3]]).save(pathlib.Path(folder, "a.fourfold"))
        """
        from fourfold._support.writing import write_one
        from fourfold._tables import saving

        write_one(path, saving.to_bytes(self._storage), saving.file_kind(self._storage))

    def __radd__(self, other: int) -> Self:
        return self if other == 0 else NotImplemented

    def _hold(self, storage: Storage) -> None:
        self._pending_chunks, self._classes = (storage,), storage.classes
        self._total, self._storage = storage.total, storage

    def _plus(self, other: Self) -> Self:
        total = self.__new__(type(self))
        total._classes, total._total = self._classes | other._classes, self._total + other._total
        check_total(total._total, whole=isinstance(total._total, int))
        chunks: tuple[Storage, ...] = self._pending_chunks + other._pending_chunks
        total._pending_chunks = with_newest_merged(chunks, lambda c: c.size, total._merged)
        return total

    def _merged(self, chunks: Sequence[Storage]) -> Storage:
        return chunks[0].merged(chunks, self._classes)

    @cached_property
    def _storage(self) -> Storage:
        self._pending_chunks = (self._merged(self._pending_chunks),)
        return self._pending_chunks[0]


def wrap(kind: type[Wrapper], storage: ConfusionTable | ScoreTable) -> Wrapper:
    """The ConfusionMatrix or Sweep that a user gets for some storage."""
    table = object.__new__(kind)
    table._hold(storage)  # type: ignore[arg-type]
    return table


def storage_of(table: Table[Storage]) -> Storage:
    """The storage behind a user's table, for work that needs it to have classes."""
    if not table._classes.known:
        raise InputError("This table has no cases: all were ignored. Add one that has some.")
    return table._storage


def either_storage(table: Table[ConfusionTable] | Table[ScoreTable]) -> ConfusionTable | ScoreTable:
    """The storage behind a table that may be of either kind."""
    return storage_of(cast(Table[ScoreTable], table))


def with_newest_merged(
    chunks: tuple[Chunk, ...],
    size_of: Callable[[Chunk], int],
    merge: Callable[[Sequence[Chunk]], Chunk],
) -> tuple[Chunk, ...]:
    """The chunks, with the newest merged once there are many.

    A chunk is merged only with chunks that are together about its size, so each row is merged
    a logarithmic number of times.
    """
    if len(chunks) <= _MOST_PENDING_CHUNKS:
        return chunks
    cut, size = len(chunks) - 2, size_of(chunks[-1]) + size_of(chunks[-2])
    while cut and size_of(chunks[cut - 1]) <= 2 * size:
        cut -= 1
        size += size_of(chunks[cut])
    return (*chunks[:cut], merge(chunks[cut:]))
