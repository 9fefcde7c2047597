"""One reader for each format. A format is told by content, since files' names are often wrong."""

import re
from collections.abc import Collection

from fourfold._input.formats import numpy_files
from fourfold._input.formats.appended import check_is_one_zip
from fourfold._input.formats.arrow import SCANNERS, read_columnar
from fourfold._input.formats.counted_matrix import matrix_as_long_form
from fourfold._input.formats.delimited import read_delimited
from fourfold._input.formats.encoding import TextFile
from fourfold._input.formats.file_table import FileTable
from fourfold._input.formats.json_records import read_json
from fourfold._input.sources.paths import File
from fourfold._options import Options
from fourfold._support.wording import option
from fourfold._tables.saving import SIGNATURE
from fourfold.errors import InputError

_ZIP_SIGNATURE = b"PK\x03\x04"
_REFUSED_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old or locked Excel file. Save it as xlsx or CSV",
    re.escape(SIGNATURE): "a saved table, which cannot be piped in or joined. Report on it alone",
    rb'\{\s*"format": "fourfold decision"': "a saved decision. Give it as the threshold",
    rb"%PDF": "a PDF. Save the table as CSV",
    rb"BZh[1-9]1AY": "packed with bzip2. Unpack it, or pack it with gzip",
    rb"\xfd7zXZ": "packed with xz. Unpack it, or pack it with gzip",
    rb"\x28\xb5\x2f\xfd": "packed with zstd. Unpack it, or pack it with gzip",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the real file with git lfs pull",
    rb"\x80[\x02-\x05]": "a Python pickle, which could run code. Load it and give it to evaluate",
    rb"RD[XAB][23]\n|[XB]\n\0\0\0[\x02\x03]": "an R data file. In R, save the table with write.csv",
    rb"(?i)(%.*\n|\s)*+@relation\s": "an ARFF file. Save it as CSV, as Weka's CSVSaver does",
}
"""For each format that is not read: a pattern for its first bytes, and what to tell the user."""
# Comments are not JSON, but the JSON reader gives a better message for them than the CSV reader.
_START_OF_JSON = re.compile(rb'\s*+((#|//|```).*\s*)*+(\{\s*["}]|\[\s*[\[{\]])')


def open_table(file: File, options: Options, wanted: Collection[str]) -> FileTable:
    """Open a file as a table of cases. A confusion matrix becomes rows of truth, pred and count.

    `wanted` holds the column names that the user gave.
    """
    table = read_table(file, options, wanted)
    may_be_matrix = table.has_header and not wanted and options.truth_from is None
    if may_be_matrix:
        long_form = matrix_as_long_form(table, transpose=options.transpose)
        if long_form is not None:
            return long_form
    if options.transpose:
        raise InputError(
            f"{option('transpose', True)} is for a square matrix of counts, and {file.title} is "
            f"none. To swap two columns, name them with {option('y_true')} and {option('y_pred')}."
        )
    return table


def read_table(file: File, options: Options, wanted: Collection[str]) -> FileTable:
    """Open a file with the reader for its format. A matrix is left as it is written.

    `wanted` holds the column names that the user gave.
    """
    text = TextFile(file, options.encoding)
    first_bytes = text.first_bytes()
    for signature, advice in _REFUSED_FORMATS.items():
        if re.match(signature, first_bytes):
            raise InputError(f"{file.title} is {advice}.")
    if first_bytes.startswith(_ZIP_SIGNATURE):
        check_is_one_zip(file)
        if not numpy_files.is_npz(file):
            from fourfold._input.formats.excel import read_workbook

            return read_workbook(file, options, wanted)
    if options.sheet is not None and options.truth_from is None:
        raise InputError(f"{option('sheet')} is for workbooks, and {file.title} is none.")
    if first_bytes.startswith((_ZIP_SIGNATURE, numpy_files.SIGNATURE)):
        return numpy_files.read_numpy(file, options, wanted)
    for signature, scan in SCANNERS.items():
        if first_bytes.startswith(signature):
            return read_columnar(file, scan)
    first_text = text.first_text()
    if _is_json(file, first_text):
        return read_json(text, first_text, wanted)
    return read_delimited(text, options, wanted)


def _is_json(file: File, first_text: bytes) -> bool:
    """Whether a text file is JSON. A list of plain values counts only in a file named `.json`."""
    if _START_OF_JSON.match(first_text):
        return True
    return first_text.lstrip().startswith(b"[") and ".json" in file.path.suffixes
