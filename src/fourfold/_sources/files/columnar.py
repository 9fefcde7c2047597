"""Parquet and Arrow files, whose columns already have types."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from fourfold._progress import watcher
from fourfold._sources.files.part import EmptyFileError, Part, check_width, numbered
from fourfold._sources.paths import File
from fourfold._sources.source import SAMPLE_ROWS, column_title
from fourfold.errors import InputError

SCANS: dict[bytes, Callable[[Path], pl.LazyFrame]] = {
    b"PAR1": lambda path: pl.scan_parquet(path, glob=False, hive_partitioning=False),
    b"ARROW1": lambda path: pl.scan_ipc(path, glob=False, hive_partitioning=False),
    b"\xff\xff\xff\xff": lambda path: pl.read_ipc_stream(path.read_bytes()).lazy(),
}
"""How to open a file, by what it starts with."""
_BATCH_VALUES = 8_000_000


def read_columnar(file: File, scan: Callable[[Path], pl.LazyFrame]) -> Part:
    """A file that Polars can scan."""
    with _reporting_damage(file):
        frame = scan(file.path).with_columns(pl.selectors.float().fill_nan(None))
        schema = frame.collect_schema()
        names, dtypes = schema.names(), schema.dtypes()
        check_width(len(names), file.title)
        head = [_sample(column) for column in frame.head(SAMPLE_ROWS).collect()]
        rows = frame.select(pl.len()).collect().item()
    if not rows:
        raise EmptyFileError(f"{file.title} is empty. It needs at least one row.")

    def batches(places: Sequence[int]) -> Iterator[pl.DataFrame]:
        for place in places:
            if dtypes[place].is_nested() or dtypes[place] in (pl.Object, pl.Duration):
                raise InputError(
                    f"{column_title(names[place])} holds {dtypes[place]}. "
                    "It needs one plain value a row."
                )
        chosen = frame.select(pl.nth(place).alias(str(place)) for place in places)
        # Here, since odd bytes and impossible dates come to light only when they are spelled.
        chosen = chosen.cast({pl.selectors.binary() | pl.selectors.temporal(): pl.String})
        size = max(_BATCH_VALUES // len(places), 1)
        for start in range(0, rows, size):
            watcher.get()(file.title, start / rows)
            with _reporting_damage(file):
                batch = chosen.slice(start, size).collect()
            yield numbered(batch, start + 1)

    return Part(title=file.title, names=names, head=head, batches=batches)


def _sample(column: pl.Series) -> list[object]:
    """Times stay numbers, also within lists, as Python may lack their zone or their year."""
    has_times = column.dtype.is_temporal() or column.dtype.is_nested()
    return (column.to_physical() if has_times else column).to_list()


@contextmanager
def _reporting_damage(file: File) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"{file.title} is cut off or damaged ({reason}). Copy or write it again."
        ) from None
