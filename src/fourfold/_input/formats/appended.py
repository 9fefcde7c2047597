"""Notice files that were written one after another into the same file.

The readers of binary formats take one such part, and pass over the others in silence.
"""

import mmap
import struct
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeAlias

from fourfold._input.paths import File
from fourfold.errors import InputError

_Bytes: TypeAlias = bytes | mmap.mmap
_MISREAD = (struct.error, LookupError, TypeError, ValueError, RecursionError)
"""What damaged bytes raise here. The format's own reader then reports the damage."""

# The numbers of fields in Parquet's parquet.thrift, and in Arrow's File.fbs and Message.fbs.
_ROW_GROUPS, _COLUMNS, _COLUMN_DETAILS, _COMPRESSED_SIZE = 4, 1, 3, 7
_RECORD_BATCHES, _BODY_LENGTH = 3, 3
# The types of Thrift's compact protocol.
_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST = range(1, 10)
_STRUCT = 12
_BYTES_SEARCHED_FOR_ONE_PARSED = 1000
"""Searching is about so much quicker than parsing a Parquet footer here."""
_NEXT_MESSAGE = b"\xff\xff\xff\xff"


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


def check_is_one_parquet_file(file: File) -> None:
    """Refuse a Parquet file that follows another."""
    with _mapped(file) as content:
        described = 0
        with suppress(*_MISREAD):
            described = _bytes_in_parquet_columns(content)
        is_appended = _follows_another(content, b"PAR1", described)
    if is_appended:
        raise appended_error(file, "Parquet files")


def check_is_one_arrow_file(file: File) -> None:
    """Refuse an Arrow file that follows another."""
    with _mapped(file) as content:
        described = 0
        with suppress(*_MISREAD):
            described = _bytes_in_arrow_batches(content)
        is_appended = _follows_another(content, b"ARROW1", described)
    if is_appended:
        raise appended_error(file, "Arrow files")


def arrow_streams(content: bytes) -> Iterator[bytes]:
    """Each of the Arrow streams in some bytes, and then whatever is left over."""
    start = 0
    position = 0
    with suppress(*_MISREAD):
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


@contextmanager
def _mapped(file: File) -> Iterator[mmap.mmap]:
    with file.path.open("rb") as raw, mmap.mmap(raw.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        yield mapped


def _follows_another(content: _Bytes, signature: bytes, described: int) -> bool:
    """Whether one file's closing signature is followed by another's opening one.

    The last file is longer than the `described` bytes of data that its footer lists, so only what
    comes before so many bytes need be searched. In a single file, that is next to nothing.
    """
    end = max(len(content) - described, 0)
    return content.find(2 * signature, 0, end + len(signature)) >= 0


def _bytes_in_parquet_columns(content: _Bytes) -> int:
    """How many bytes of data the footer lists, or 0 if it is quicker to search them all."""
    end = len(content) - 8
    length = _number(content, end, "<I")
    if length * _BYTES_SEARCHED_FOR_ONE_PARSED > end:
        return 0
    footer = _thrift_value(iter(content[end - length : end]), _STRUCT)
    columns = (column for group in footer[_ROW_GROUPS] for column in group[_COLUMNS])
    return sum(column[_COLUMN_DETAILS][_COMPRESSED_SIZE] for column in columns)


def _bytes_in_arrow_batches(content: _Bytes) -> int:
    """How many bytes of data the footer lists."""
    end = len(content) - 10
    field = _flatbuffer_field(content, end - _number(content, end, "<I"), _RECORD_BATCHES)
    if field is None:
        return 0
    vector = field + _number(content, field, "<I")
    blocks = content[vector + 4 : vector + 4 + 24 * _number(content, vector, "<I")]
    return sum(body_length for _, _, body_length in struct.iter_unpack("<QQQ", blocks))


def _number(content: _Bytes, position: int, layout: str) -> int:
    return int(struct.unpack_from(layout, content, position)[0])


def _flatbuffer_field(content: _Bytes, start: int, field: int) -> int | None:
    """Where a field lies in the FlatBuffer at `start`, or None if it is left out."""
    table = start + _number(content, start, "<I")
    directory = table - _number(content, table, "<i")
    entry = 4 + 2 * field
    if entry >= _number(content, directory, "<H"):
        return None
    offset = _number(content, directory + entry, "<H")
    return table + offset if offset else None


def _thrift_value(data: Iterator[int], kind: int) -> Any:
    """The next value: an integer, a list, a dict of fields by number, or None for the rest."""
    if kind in (_I16, _I32, _I64):
        return _signed(_varint(data))
    if kind == _STRUCT:
        fields = {}
        number = 0
        while header := _byte(data):
            step, field_kind = divmod(header, 16)
            number = number + step if step else _signed(_varint(data))
            if field_kind not in (_TRUE, _FALSE):  # whose kind is their value
                fields[number] = _thrift_value(data, field_kind)
        return fields
    if kind == _LIST:
        length, item_kind = divmod(_byte(data), 16)
        if length == 15:
            length = _varint(data)
        return [_thrift_value(data, item_kind) for _ in range(length)]
    sizes = {_TRUE: 1, _FALSE: 1, _BYTE: 1, _DOUBLE: 8}
    for _ in range(_varint(data) if kind == _BINARY else sizes[kind]):
        _byte(data)
    return None


def _byte(data: Iterator[int]) -> int:
    byte = next(data, None)
    if byte is None:
        raise ValueError("The footer ends too soon.")
    return byte


def _varint(data: Iterator[int]) -> int:
    """A number that is written seven bits a byte, with the eighth set if more follow."""
    number = 0
    for shift in range(0, 70, 7):
        byte = _byte(data)
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number


def _signed(number: int) -> int:
    """The integer that is written as 0, 1, 2, 3 for 0, -1, 1, -2."""
    return (number >> 1) ^ -(number & 1)
