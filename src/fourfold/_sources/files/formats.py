"""Tell a file's format by its content, since names are often wrong."""

import re
from collections.abc import Collection

from fourfold._sources.files.columnar import SCANS, read_columnar
from fourfold._sources.files.decoding import Text
from fourfold._sources.files.delimited import read_delimited
from fourfold._sources.files.layout import check_is_header
from fourfold._sources.files.part import Part
from fourfold._sources.files.records import read_json
from fourfold._sources.files.square import as_long_form
from fourfold._sources.paths import File
from fourfold._sources.source import FileOptions
from fourfold._tables.storage import SIGNATURE
from fourfold._wording import option
from fourfold.errors import InputError

_ZIP = b"PK\x03\x04"
_REFUSED = {
    b"\xd0\xcf\x11\xe0": "an old or locked Excel file. Save it as xlsx or CSV",
    b"\x93NUMPY": "a NumPy array. Load it in Python and pass its columns to evaluate",
    SIGNATURE: "a saved table, which cannot be piped in. Give its path",
    b"%PDF": "a PDF. Save the table as CSV",
    b"BZh91AY": "packed with bzip2. Unpack it, or pack it with gzip",
    b"\xfd7zXZ": "packed with xz. Unpack it, or pack it with gzip",
    b"\x28\xb5\x2f\xfd": "packed with zstd. Unpack it, or pack it with gzip",
    b"version https://git-lfs": "a Git LFS pointer. Fetch the real file with git lfs pull",
}
# Comments are not JSON, but its reader can say so better than that of CSV.
_JSON = re.compile(rb'\s*+((#|//|```).*\s*)*+(\{\s*["}]|\[\s*[\[{\]])')


def open_part(file: File, options: FileOptions, wanted: Collection[str]) -> Part:
    """A file's table. `wanted` holds the column names that the user gave."""
    part, may_lack_header = _read(file, options, wanted)
    if not wanted and (matrix := as_long_form(part, transpose=options.transpose)):
        return matrix
    if options.transpose:
        raise InputError(
            f"{option('transpose', True)} is for a square matrix of counts, and {file.title} is "
            f"none. To swap two columns, name them with {option('y_true')} and {option('y_pred')}."
        )
    if may_lack_header:
        check_is_header(part.names, part.head, file.title)
    return part


def _read(file: File, options: FileOptions, wanted: Collection[str]) -> tuple[Part, bool]:
    """The table as it stands, and whether its names are only a row like any other."""
    with file.path.open("rb") as raw:
        first_bytes = raw.read(32)
    for signature, advice in _REFUSED.items():
        if first_bytes.startswith(signature):
            raise InputError(f"{file.title} is {advice}.")
    if first_bytes.startswith(_ZIP):
        from fourfold._sources.files.workbook import read_workbook

        return read_workbook(file, options.sheet, wanted), True
    if options.sheet is not None:
        raise InputError(f"{option('sheet')} is for workbooks, and {file.title} is none.")
    for signature, scan in SCANS.items():
        if first_bytes.startswith(signature):
            return read_columnar(file, scan), False
    text = Text(file, options.encoding)
    if _JSON.match(start := text.start()):
        return read_json(text, start), False
    return read_delimited(text, options.sep, wanted), True
