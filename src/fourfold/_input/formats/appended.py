"""Notice files that were written one after another into the same file.

The readers of binary formats take one such part, and pass over the others in silence.
"""

import mmap
import struct
import zipfile
from collections.abc import Iterator
from contextlib import suppress

from fourfold._input.sources.paths import File
from fourfold.errors import InputError

_NEXT_MESSAGE = b"\xff\xff\xff\xff"
_BODY_LENGTH = 3
"""The number of that field of a message, in Arrow's Message.fbs."""


def appended_error(file: File, parts: str) -> InputError:
    """The refusal of a file that holds several `parts`, such as "Parquet files"."""
    return InputError(
        f"{file.title} holds several {parts}, one after another, and cannot be read whole. "
        "Save each as a file of its own, or join their rows and save them once."
    )


def check_is_one_zip(file: File) -> None:
    """Refuse a zip archive that follows another, or that has two members of one name."""
    with suppress(zipfile.BadZipFile, NotImplementedError), zipfile.ZipFile(file.path) as archive:
        if min((member.header_offset for member in archive.infolist()), default=0) > 0:
            raise appended_error(file, "archives")
        names = archive.namelist()
        if len(set(names)) < len(names):
            raise appended_error(file, "parts of one name")


def check_is_one_file(file: File, signature: bytes, parts: str) -> None:
    """Refuse a file in which one part's closing signature is followed by another's opening one."""
    with file.path.open("rb") as raw, mmap.mmap(raw.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        if mapped.find(2 * signature) >= 0:
            raise appended_error(file, parts)


def arrow_streams(content: bytes) -> Iterator[bytes]:
    """Each of the Arrow streams in some bytes, and then whatever is left over."""
    start = 0
    position = 0
    with suppress(struct.error):  # The format's own reader then reports the damage.
        while content.startswith(_NEXT_MESSAGE, position):
            header_length = _number(content, position + 4, "<I")
            position += 8
            if header_length:
                field = _flatbuffer_field(content, position, _BODY_LENGTH)
                body_length = 0 if field is None else _number(content, field, "<Q")
                position += header_length + body_length
            else:  # the mark that ends a stream
                yield content[start:position]
                start = position
    if start < len(content):
        yield content[start:]


def _number(content: bytes, position: int, layout: str) -> int:
    return int(struct.unpack_from(layout, content, position)[0])


def _flatbuffer_field(content: bytes, start: int, field: int) -> int | None:
    """Where a field lies in the FlatBuffer at `start`, or None if it is left out."""
    table = start + _number(content, start, "<I")
    directory = table - _number(content, table, "<i")
    entry = 4 + 2 * field
    if entry >= _number(content, directory, "<H"):
        return None
    offset = _number(content, directory + entry, "<H")
    return table + offset if offset else None
