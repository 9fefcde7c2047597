"""Parquet and Arrow files, whose columns already have types."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from fourfold._progress import watcher
from fourfold._sources.files.part import EmptyFileError, Part, check_width, numbered
from fourfold._sources.paths import File
from fourfold._sources.source import SAMPLE_ROWS
from fourfold.errors import InputError

_BATCH_VALUES = 8_000_000


def read_columnar(file: File, scan: Callable[[File], pl.LazyFrame]) -> Part:
    """A file that Polars can scan."""
    with _reporting_damage(file):
        frame = scan(file).with_columns(pl.selectors.float().fill_nan(None))
        names = frame.collect_schema().names()
        check_width(len(names), file.title)
        head = frame.head(SAMPLE_ROWS).collect()
        rows = frame.select(pl.len()).collect().item()
    if not rows:
        raise EmptyFileError(f"{file.title} is empty. It needs at least one row.")

    def batches(places: Sequence[int]) -> Iterator[pl.DataFrame]:
        chosen = frame.select(pl.nth(place).alias(str(place)) for place in places)
        chosen = chosen.cast({pl.Binary: pl.String})
        size = max(_BATCH_VALUES // len(places), 1)
        for start in range(0, rows, size):
            watcher.get()(file.title, start / rows)
            with _reporting_damage(file):
                batch = chosen.slice(start, size).collect()
            yield numbered(batch, start + 1)

    plain = [c.to_physical() if c.dtype.is_temporal() else c for c in head]  # zones may be unknown
    return Part(title=file.title, names=names, head=[c.to_list() for c in plain], batches=batches)


@contextmanager
def _reporting_damage(file: File) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"{file.title} is cut off or damaged ({reason}). Copy or write it again."
        ) from None
