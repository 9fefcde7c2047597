"""A text file as blocks of whole UTF-8 lines, however it was packed and encoded."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import chain
from typing import IO, cast

from fourfold._input.formats.file_table import LONGEST_LINE
from fourfold._input.sources.paths import File
from fourfold._support.findings import Finding
from fourfold._support.progress import watcher
from fourfold._support.wording import option, quoted
from fourfold.errors import InputError

_FIRST_BLOCK, _BLOCK = 1 << 20, 8 << 20
_BYTE_ORDER_MARKS = {  # UTF-32 first, since its mark begins with that of UTF-16
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_WIDE = ["utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"]
_CODE_PAGES = ["cp1252", "cp949", "cp932", "gb18030", "cp1251"]
"""The commonest. Each further one makes the detector misread more Western and Korean labels."""


@dataclass
class Text:
    """A text file, which can be read any number of times."""

    file: File
    encoding: str | None
    notes: list[Finding] = field(default_factory=list)
    longest_line: int = LONGEST_LINE

    def first_bytes(self) -> bytes:
        """The start of the file as it is, but unpacked."""
        with self._unpacked() as (_, stream):
            return stream.read(1 << 16)

    def start(self) -> bytes:
        """Enough of the text to tell its format, even if it is all one line."""
        with closing(self._read(in_lines=False)) as blocks:
            return next(blocks, b"").removeprefix(codecs.BOM_UTF8)

    def blocks(self) -> Iterator[bytes]:
        """Blocks that each end with a line feed."""
        return self._read(in_lines=True)

    def note(self, finding: Finding) -> None:
        """Keep the first finding of each kind, however often the file is read."""
        if all(note.code != finding.code for note in self.notes):
            self.notes.append(finding)

    @contextmanager
    def _unpacked(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """The open file, and its content."""
        try:
            with self.file.path.open("rb") as raw:
                is_packed = raw.peek(2).startswith(b"\x1f\x8b")
                yield raw, cast("IO[bytes]", gzip.GzipFile(fileobj=raw)) if is_packed else raw
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError(
                f"{self.file.title} is cut off or damaged. Copy or pack it again."
            ) from None

    def _read(self, *, in_lines: bool) -> Generator[bytes, None, None]:
        with self._unpacked() as (raw, stream):
            size = self.file.path.stat().st_size
            for block in self._in_utf8(stream, in_lines=in_lines):
                watcher.get()(self.file.title, raw.tell() / max(size, 1))
                yield block

    def _in_utf8(self, stream: IO[bytes], *, in_lines: bool) -> Iterable[bytes]:
        start = stream.read(4096)
        encoding = next(
            (name for mark, name in _BYTE_ORDER_MARKS.items() if start.startswith(mark)), None
        )
        encoding = self.encoding or encoding
        if encoding is None and 100 * start.rstrip(b"\0").count(0) > len(start) + 200:
            encoding = self._required(_detected(start[: len(start) // 4 * 4], _WIDE))
        blocks: Iterable[bytes] = chain(
            [start + stream.read(_FIRST_BLOCK)], iter(lambda: stream.read(_BLOCK), b"")
        )
        if encoding is not None:
            blocks = self._recoded(blocks, encoding)
        if not in_lines:
            return blocks
        return self._lines(blocks) if encoding else self._utf8_or_guessed(self._lines(blocks))

    def _recoded(self, blocks: Iterable[bytes], encoding: str, line: int = 1) -> Iterator[bytes]:
        if not _is_encoding(encoding):
            raise InputError(
                f"{option('encoding', encoding)} names no encoding. Try utf-8, cp1252 or cp949."
            )
        decoder = codecs.getincrementaldecoder(encoding)()
        try:
            for block in blocks:
                recoded = decoder.decode(block).encode()
                line += recoded.count(b"\n")
                yield recoded
            decoder.decode(b"", final=True)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object[: error.start].count(b"\n")
            raise self._undecodable(encoding, line) from None

    def _lines(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        rest, only_returns = b"", None
        for block in blocks:
            if only_returns is None:
                block = block.removeprefix(codecs.BOM_UTF8)
                # Old Macs end rows with a return, and may have line feeds within cells.
                only_returns = b"\r\n" not in block and block.count(b"\r") > block.count(b"\n")
            if only_returns:
                block = block.replace(b"\r", b"\n")
            end = block.rfind(b"\n") + 1
            if len(rest) + (block.find(b"\n") if end else len(block)) > self.longest_line:
                raise InputError(
                    f"{self.file.title} has a line of over {self.longest_line >> 20:,} MB, which "
                    "is the limit. Write one case a line."
                )
            if end:
                yield rest + memoryview(block)[:end]
                rest = b""
            rest += block[end:]
        if rest.endswith(b"\0"):  # what an interrupted write leaves
            raise EOFError
        if rest := rest.rstrip(b"\x1a"):  # DOS marked the end of a file so
            yield rest + b"\n"

    def _utf8_or_guessed(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """UTF-8 as it is. Only a file that was ASCII so far may prove to be something else."""
        had_utf8 = False
        for done, block in enumerate(blocks):
            if not block.isascii():
                try:
                    block.decode()
                except UnicodeDecodeError as error:
                    line = self._lines_in_blocks(done) + 1
                    special = [row for row in block.split(b"\n") if not row.isascii()][:5000]
                    if had_utf8 or 4 * sum(map(_is_utf8, special)) > len(special):
                        line += block.count(b"\n", 0, error.start)
                        raise self._undecodable("UTF-8, as the rest is", line) from None
                    encoding = self._guessed_encoding(special)
                    yield from self._recoded(chain([block], blocks), encoding, line)
                    return
                had_utf8 = True
            yield block

    def _lines_in_blocks(self, count: int) -> int:
        """The lines in the first blocks. They are counted again here to spare the usual case."""
        return sum(
            block.count(b"\n") for _, block in zip(range(count), self.blocks(), strict=False)
        )

    def _guessed_encoding(self, lines: list[bytes]) -> str:
        # Cut between words, since half a character would rule its encoding out.
        sample = (b"\n".join(lines) + b"\n")[: 1 << 16]
        sample = sample.rstrip(bytes(range(0x40, 0x100))) or sample
        encoding = self._required(_detected(sample, _CODE_PAGES, most_disorder=1))
        example = re.search(r".{0,20}[^\0-\x7f].{0,25}", sample.decode(encoding, "replace"))
        message = (
            f"{self.file.title} is not UTF-8, and was read as {encoding}: "
            f"{quoted(example[0].strip() if example else '')}. If that looks wrong, name the "
            f"encoding with {option('encoding')}."
        )
        self.note(Finding("encoding_guessed", message))
        return encoding

    def _required(self, encoding: str | None) -> str:
        if encoding is None:
            raise InputError(
                f"{self.file.title} is neither a table in a known format nor text in a known "
                f"encoding. Save it as CSV, or name its encoding with {option('encoding')}."
            )
        return encoding

    def _undecodable(self, encoding: str, line: int) -> InputError:
        return InputError(
            f"Line {line:,} of {self.file.title} is not {encoding}. Save the whole file as UTF-8, "
            f"or name its encoding with {option('encoding')}."
        )


def _is_encoding(name: str) -> bool:
    """Whether files are saved in it. Python also has codecs for bytes, literals and host names."""
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except (LookupError, ValueError):
        return False
    return not codecs.lookup(name).name.endswith(("-escape", "idna", "punycode"))


def _is_utf8(line: bytes) -> bool:
    return line.decode(errors="ignore").encode() == line


def _detected(sample: bytes, among: list[str], most_disorder: float = 0.2) -> str | None:
    """Short labels look disorderly to the detector, which expects prose."""
    from charset_normalizer import from_bytes

    found = from_bytes(
        sample, threshold=most_disorder, cp_isolation=among, preemptive_behaviour=False
    ).best()
    return None if found is None else found.encoding
