"""The limits on what a file may hold, which keep a damaged file from using up the memory."""

from importlib.util import find_spec, module_from_spec
from types import ModuleType

from fourfold.errors import InputError

LONGEST_LINE = 16 << 20
MOST_COLUMNS = 50_000
DEEPEST_JSON = 100
LARGEST_JSON = 1 << 30
LARGEST_WORKBOOK = 2 << 30
MOST_WORKBOOK_CELLS = 100_000_000


def check_width(column_count: int, title: str) -> None:
    """Refuse a table that has more than `MOST_COLUMNS` columns. `title` names its file."""
    if column_count > MOST_COLUMNS:
        raise InputError(
            f"{title} has {column_count:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Write one case a row, not one a column."
        )


def _private_csv_module() -> ModuleType:
    """Load a private copy of Python's CSV reader, in which a field may be as long as a line.

    The limit on a field belongs to the module, so a copy leaves the user's limit alone.
    """
    spec = find_spec("_csv")
    if spec is None or spec.loader is None:
        raise ModuleNotFoundError("No module named '_csv'")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(LONGEST_LINE)
    return module


csv = _private_csv_module()
