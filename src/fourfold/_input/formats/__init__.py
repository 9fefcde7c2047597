"""One reader for each format. A format is told by content, since files' names are often wrong."""

import re
from collections.abc import Collection

from fourfold._input.formats import numpy_files
from fourfold._input.formats.appended import check_is_one_zip
from fourfold._input.formats.arrow import SCANS, read_columnar
from fourfold._input.formats.counted_matrix import as_long_form
from fourfold._input.formats.delimited import read_delimited
from fourfold._input.formats.encoding import Text
from fourfold._input.formats.file_table import FileTable
from fourfold._input.formats.json_records import read_json
from fourfold._input.sources.paths import File
from fourfold._options import Options
from fourfold._support.wording import option
from fourfold._tables.saving import SIGNATURE
from fourfold.errors import InputError

_ZIP = b"PK\x03\x04"
_REFUSED = {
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
"""What a file is, by how it starts or how it starts once unpacked."""
# Comments are not JSON, but its reader can say so better than that of CSV.
_JSON = re.compile(rb'\s*+((#|//|```).*\s*)*+(\{\s*["}]|\[\s*[\[{\]])')


def open_table(file: File, options: Options, wanted: Collection[str]) -> FileTable:
    """A file's table. `wanted` holds the column names that the user gave."""
    table = read_table(file, options, wanted)
    may_be_matrix = table.has_header and not (wanted or options.truth_from is not None)
    if may_be_matrix and (matrix := as_long_form(table, transpose=options.transpose)):
        return matrix
    if options.transpose:
        raise InputError(
            f"{option('transpose', True)} is for a square matrix of counts, and {file.title} is "
            f"none. To swap two columns, name them with {option('y_true')} and {option('y_pred')}."
        )
    return table


def read_table(file: File, options: Options, wanted: Collection[str]) -> FileTable:
    """A file's table as it is written, even if it is a matrix."""
    text = Text(file, options.encoding)
    first_bytes = text.first_bytes()
    for signature, advice in _REFUSED.items():
        if re.match(signature, first_bytes):
            raise InputError(f"{file.title} is {advice}.")
    if first_bytes.startswith(_ZIP):
        check_is_one_zip(file)
    if first_bytes.startswith(_ZIP) and not numpy_files.is_archive(file):
        from fourfold._input.formats.excel import read_workbook

        return read_workbook(file, options, wanted)
    if options.sheet is not None and options.truth_from is None:
        raise InputError(f"{option('sheet')} is for workbooks, and {file.title} is none.")
    if first_bytes.startswith((_ZIP, numpy_files.SIGNATURE)):
        return numpy_files.read_numpy(file, options, wanted)
    for signature, scan in SCANS.items():
        if first_bytes.startswith(signature):
            return read_columnar(file, scan)
    start = text.start()
    if _JSON.match(start) or (start.lstrip()[:1] == b"[" and ".json" in file.path.suffixes):
        return read_json(text, start, wanted)
    return read_delimited(text, options, wanted)
