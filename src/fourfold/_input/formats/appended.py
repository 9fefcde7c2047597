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

ARROW_MESSAGE_MARK = b"\xff\xff\xff\xff"
"""The bytes that start each message of an Arrow stream."""
_BODY_LENGTH_FIELD = 3
"""The number of the field `bodyLength` of a message, in Arrow's Message.fbs."""


def appended_error(file: File, parts: str) -> InputError:
    """The error for a file that holds several `parts`, such as "Parquet files"."""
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
    """Refuse several files joined into one, in a format that opens and closes with `signature`.

    `parts` is what the message calls them, such as "Parquet files".
    """
    with file.path.open("rb") as raw, mmap.mmap(raw.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        if mapped.find(2 * signature) >= 0:
            raise appended_error(file, parts)


def split_arrow_streams(content: bytes) -> Iterator[bytes]:
    """Yield each of the Arrow streams in a file's content, and then whatever is left over."""
    start = 0
    offset = 0
    with suppress(struct.error):  # Arrow's reader then reports the damage.
        while content.startswith(ARROW_MESSAGE_MARK, offset):
            header_length = _integer_at(content, offset + 4, "<I")
            offset += 8
            if header_length:
                field = _flatbuffer_field_offset(content, offset, _BODY_LENGTH_FIELD)
                body_length = 0 if field is None else _integer_at(content, field, "<Q")
                offset += header_length + body_length
            else:  # the mark that ends a stream
                yield content[start:offset]
                start = offset
    if start < len(content):
        yield content[start:]


def _integer_at(content: bytes, offset: int, struct_format: str) -> int:
    """The binary integer at an offset of `content`, in a format such as "<I"."""
    return int(struct.unpack_from(struct_format, content, offset)[0])


def _flatbuffer_field_offset(content: bytes, start: int, field: int) -> int | None:
    """The offset of field number `field` of the FlatBuffer at `start`, or None if it is absent."""
    table = start + _integer_at(content, start, "<I")
    vtable = table - _integer_at(content, table, "<i")
    entry = 4 + 2 * field
    if entry >= _integer_at(content, vtable, "<H"):
        return None
    offset_in_table = _integer_at(content, vtable + entry, "<H")
    return table + offset_in_table if offset_in_table else None
