"""A text file as blocks of complete UTF-8 lines, however it was compressed and encoded."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import IO, cast

from fourfold._input.formats.limits import LONGEST_LINE
from fourfold._input.sources.paths import File
from fourfold._support.findings import Finding
from fourfold._support.progress import watcher
from fourfold._support.wording import option, quoted
from fourfold.errors import InputError

_FIRST_BLOCK_BYTES = 1 << 20
_BLOCK_BYTES = 8 << 20
_GZIP_SIGNATURE = b"\x1f\x8b"
_BYTE_ORDER_MARKS = {  # UTF-32 first, since its mark begins with that of UTF-16
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_WIDE_ENCODINGS = ["utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"]
_CODE_PAGES = ["cp1252", "cp949", "cp932", "gb18030", "cp1251"]
"""The commonest. Each further one makes the detector misread more Western and Korean labels."""


@dataclass
class TextFile:
    """A text file, perhaps gzipped, that can be read as UTF-8 any number of times."""

    file: File
    encoding: str | None
    """The encoding that the user gave, if any."""
    notes: list[Finding] = field(default_factory=list)
    longest_line: int = LONGEST_LINE

    def first_bytes(self) -> bytes:
        """The first 64 KB of the file, decompressed but not decoded."""
        with self._open() as (_, content):
            return content.read(1 << 16)

    def first_text(self) -> bytes:
        """Enough of the file's text to tell its format, even if it is all one line."""
        with closing(self._read_with_progress(in_lines=False)) as blocks:
            return next(blocks, b"").removeprefix(codecs.BOM_UTF8)

    def blocks(self) -> Iterator[bytes]:
        """The file's text in UTF-8, in blocks that each end with a line feed."""
        return self._read_with_progress(in_lines=True)

    def add_note(self, finding: Finding) -> None:
        """Record a finding about the file, once for each code however often the file is read."""
        if all(note.code != finding.code for note in self.notes):
            self.notes.append(finding)

    @contextmanager
    def _open(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Open the file, and yield the raw stream and a stream of its decompressed content."""
        try:
            with self.file.path.open("rb") as raw:
                if raw.peek(2).startswith(_GZIP_SIGNATURE):
                    yield raw, cast("IO[bytes]", gzip.GzipFile(fileobj=raw))
                else:
                    yield raw, raw
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError(
                f"{self.file.title} is cut off or damaged. Copy or pack it again."
            ) from None

    def _read_with_progress(self, *, in_lines: bool) -> Generator[bytes, None, None]:
        """Yield the file's blocks, and report the share read. `in_lines` cuts them at line ends."""
        with self._open() as (raw, content):
            size = self.file.path.stat().st_size
            for block in self._utf8_blocks(content, in_lines=in_lines):
                watcher.get()(self.file.title, raw.tell() / max(size, 1))
                yield block

    def _utf8_blocks(self, content: IO[bytes], *, in_lines: bool) -> Iterable[bytes]:
        """Read a stream as blocks of UTF-8. A code page is guessed only if they are `in_lines`."""
        start = content.read(4096)
        encoding = self._encoding_known_at_start(start)
        blocks: Iterable[bytes] = chain(
            [start + content.read(_FIRST_BLOCK_BYTES)],
            iter(lambda: content.read(_BLOCK_BYTES), b""),
        )
        if encoding is not None:
            blocks = self._converted_to_utf8(blocks, encoding)
        if not in_lines:
            return blocks
        blocks_of_lines = self._cut_at_line_ends(blocks)
        if encoding is None:
            return self._converted_unless_utf8(blocks_of_lines)
        return blocks_of_lines

    def _encoding_known_at_start(self, start: bytes) -> str | None:
        """The encoding that the user gave, or UTF-16 or UTF-32 if the first bytes show it."""
        if self.encoding:
            return self.encoding
        for mark, encoding in _BYTE_ORDER_MARKS.items():
            if start.startswith(mark):
                return encoding
        has_many_zero_bytes = 100 * start.rstrip(b"\0").count(0) > len(start) + 200
        if has_many_zero_bytes:
            return self._detect_encoding(start[: len(start) // 4 * 4], _WIDE_ENCODINGS)
        return None

    def _converted_to_utf8(
        self, blocks: Iterable[bytes], encoding: str, first_line: int = 1
    ) -> Iterator[bytes]:
        """Convert blocks from `encoding` to UTF-8. Messages number the lines from `first_line`."""
        if not _is_text_encoding(encoding):
            raise InputError(
                f"{option('encoding', encoding)} names no encoding. Try utf-8, cp1252 or cp949."
            )
        decoder = codecs.getincrementaldecoder(encoding)()
        line = first_line
        try:
            for block in blocks:
                converted = decoder.decode(block).encode()
                line += converted.count(b"\n")
                yield converted
            decoder.decode(b"", final=True)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object[: error.start].count(b"\n")
            raise self._decoding_error(encoding, line) from None

    def _cut_at_line_ends(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Recut blocks so that each ends with a line feed. Refuse a line that is too long."""
        partial_line = b""
        ends_lines_with_return = None
        for block in blocks:
            if ends_lines_with_return is None:
                block = block.removeprefix(codecs.BOM_UTF8)
                ends_lines_with_return = _has_old_mac_line_ends(block)
            if ends_lines_with_return:
                block = block.replace(b"\r", b"\n")
            end = block.rfind(b"\n") + 1
            first_line_length = block.find(b"\n") if end else len(block)
            if len(partial_line) + first_line_length > self.longest_line:
                raise InputError(
                    f"{self.file.title} has a line of over {self.longest_line >> 20:,} MB, which "
                    "is the limit. Write one case a line."
                )
            if end:
                yield partial_line + memoryview(block)[:end]
                partial_line = b""
            partial_line += block[end:]
        if partial_line.endswith(b"\0"):  # what an interrupted write leaves
            raise EOFError
        last_line = partial_line.rstrip(b"\x1a")  # DOS's mark for the end of a file
        if last_line:
            yield last_line + b"\n"

    def _converted_unless_utf8(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """Pass blocks of UTF-8 on, and convert from a guessed code page once one is not UTF-8.

        Only a file that was ASCII up to there is converted. A mix of encodings is refused.
        """
        had_utf8 = False
        for block_index, block in enumerate(blocks):
            if not block.isascii():
                try:
                    block.decode()
                except UnicodeDecodeError as error:
                    line = self._count_lines(block_index) + 1
                    non_ascii = [text for text in block.split(b"\n") if not text.isascii()][:5000]
                    if had_utf8 or 4 * sum(map(_is_utf8, non_ascii)) > len(non_ascii):
                        line += block.count(b"\n", 0, error.start)
                        raise self._decoding_error("UTF-8, as the rest is", line) from None
                    encoding = self._guess_code_page(non_ascii)
                    yield from self._converted_to_utf8(chain([block], blocks), encoding, line)
                    return
                had_utf8 = True
            yield block

    def _count_lines(self, block_count: int) -> int:
        """Count the lines in the file's first `block_count` blocks.

        The blocks are read again, so that a file that is all UTF-8 is spared the counting.
        """
        return sum(block.count(b"\n") for block in islice(self.blocks(), block_count))

    def _guess_code_page(self, lines: list[bytes]) -> str:
        """Guess the encoding of lines that are not UTF-8, and add a note that shows an example."""
        sample = (b"\n".join(lines) + b"\n")[: 1 << 16]
        # Cut between words, since half a character would rule its encoding out.
        complete_words = sample.rstrip(bytes(range(0x40, 0x100)))
        if complete_words:
            sample = complete_words
        # Short labels look disorderly to the detector, which expects prose.
        encoding = self._detect_encoding(sample, _CODE_PAGES, most_disorder=1)
        example = re.search(r".{0,20}[^\0-\x7f].{0,25}", sample.decode(encoding, "replace"))
        message = (
            f"{self.file.title} is not UTF-8, and was read as {encoding}: "
            f"{quoted(example[0].strip() if example else '')}. If that looks wrong, name the "
            f"encoding with {option('encoding')}."
        )
        self.add_note(Finding("encoding_guessed", message))
        return encoding

    def _detect_encoding(
        self, sample: bytes, candidates: list[str], most_disorder: float = 0.2
    ) -> str:
        """The encoding among `candidates` that fits a sample best. Refuse the file if none fits.

        `most_disorder`, from 0 to 1, is how unlike prose the decoded sample may look.
        """
        from charset_normalizer import from_bytes

        best = from_bytes(
            sample, threshold=most_disorder, cp_isolation=candidates, preemptive_behaviour=False
        ).best()
        if best is None:
            raise InputError(
                f"{self.file.title} is neither a table in a known format nor text in a known "
                f"encoding. Save it as CSV, or name its encoding with {option('encoding')}."
            )
        return best.encoding

    def _decoding_error(self, encoding: str, line: int) -> InputError:
        """The error for a line of the file that is not valid in `encoding`."""
        return InputError(
            f"Line {line:,} of {self.file.title} is not {encoding}. Save the whole file as UTF-8, "
            f"or name its encoding with {option('encoding')}."
        )


def _has_old_mac_line_ends(block: bytes) -> bool:
    """Whether a block's rows end with a bare carriage return. Its cells may have line feeds."""
    return b"\r\n" not in block and block.count(b"\r") > block.count(b"\n")


def _is_text_encoding(name: str) -> bool:
    """Whether a name is an encoding of text files, and no codec for bytes, literals or hosts."""
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except (LookupError, ValueError):
        return False
    return not codecs.lookup(name).name.endswith(("-escape", "idna", "punycode"))


def _is_utf8(line: bytes) -> bool:
    """Whether a line is valid UTF-8."""
    return line.decode(errors="ignore").encode() == line
