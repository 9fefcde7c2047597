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
    """The base of ConfusionMatrix and Sweep, which holds a sum of storage tables, or chunks.

    The chunks are merged only when needed, so that `total + batch` is cheap however large the
    total is.
    """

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

    def _set_storage(self, storage: Storage) -> None:
        """Initialise this table with one chunk of storage."""
        self._pending_chunks = (storage,)
        self._classes = storage.classes
        self._total = storage.total
        self._storage = storage

    def _lazy_sum(self, other: Self) -> Self:
        """The sum of this table and another, which holds the chunks of both, mostly unmerged."""
        result = self.__new__(type(self))
        result._classes = self._classes | other._classes
        result._total = self._total + other._total
        check_total(result._total, whole=isinstance(result._total, int))
        chunks: tuple[Storage, ...] = self._pending_chunks + other._pending_chunks
        result._pending_chunks = with_newest_merged(chunks, lambda chunk: chunk.size, result._merge)
        return result

    def _merge(self, chunks: Sequence[Storage]) -> Storage:
        """Merge chunks of storage into one that has this table's classes."""
        return chunks[0].merged(chunks, self._classes)

    @cached_property
    def _storage(self) -> Storage:
        """All of this table's chunks merged into one, which then replaces them."""
        storage = self._merge(self._pending_chunks)
        self._pending_chunks = (storage,)
        return storage


def wrap_storage(kind: type[Wrapper], storage: ConfusionTable | ScoreTable) -> Wrapper:
    """Wrap storage in its public class, `kind`, which is ConfusionMatrix or Sweep."""
    table = object.__new__(kind)
    table._set_storage(storage)  # type: ignore[arg-type]
    return table


def storage_of(table: Table[Storage]) -> Storage:
    """The storage behind a ConfusionMatrix or Sweep. One that has no classes is refused."""
    if not table._classes.known:
        raise InputError("This table has no cases: all were ignored. Add one that has some.")
    return table._storage


def either_storage(table: Table[ConfusionTable] | Table[ScoreTable]) -> ConfusionTable | ScoreTable:
    """The storage behind a table, for a caller that may have a ConfusionMatrix or a Sweep."""
    return storage_of(cast(Table[ScoreTable], table))


def with_newest_merged(
    chunks: tuple[Chunk, ...],
    size_of: Callable[[Chunk], int],
    merge: Callable[[Sequence[Chunk]], Chunk],
) -> tuple[Chunk, ...]:
    """The chunks of a running sum, with the last few merged into one if there are too many.

    A chunk is merged only with chunks that are together about its size, so each row is merged
    a logarithmic number of times.
    """
    if len(chunks) <= _MOST_PENDING_CHUNKS:
        return chunks
    first_merged = len(chunks) - 2
    merged_size = size_of(chunks[-1]) + size_of(chunks[-2])
    while first_merged > 0 and size_of(chunks[first_merged - 1]) <= 2 * merged_size:
        first_merged -= 1
        merged_size += size_of(chunks[first_merged])
    return (*chunks[:first_merged], merge(chunks[first_merged:]))
