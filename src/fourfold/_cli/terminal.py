"""The command's output: results go to standard output, and everything else to standard error."""

import errno
import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fourfold._support.blocks import Block
from fourfold._support.number_format import printable
from fourfold._support.progress import watcher
from fourfold.errors import InputError

_PROGRESS_DELAY = 0.7  # seconds
_MAX_WIDTH = 110
_ASCII_SIGNS = str.maketrans({"─": "-", "—": "-", "–": "-", "•": "*", "…": "...", "∞": "inf"})


def show(blocks: Iterable[Block]) -> None:
    """Print a document: coloured and as wide as a terminal, or plain at 80 columns."""
    from fourfold._render.text import as_text

    is_terminal = sys.stdout.isatty()
    width = min(max(shutil.get_terminal_size().columns, 40), _MAX_WIDTH) if is_terminal else 80
    text = as_text(blocks, width=width, styled=is_terminal and _should_use_colour())
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    if not encoding.lower().startswith("utf"):
        text = text.translate(_ASCII_SIGNS)
    emit(text.encode(encoding, "backslashreplace"), encoding)


def _should_use_colour() -> bool:
    """Whether the terminal can show colours, and the user has not turned them off."""
    from rich.console import detect_legacy_windows

    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return not detect_legacy_windows()  # that console would print the escape codes themselves


def emit(content: bytes, encoding: str = "utf-8") -> None:
    """Write bytes to standard output. A failure other than a closed pipe is an `InputError`."""
    try:
        if hasattr(sys.stdout, "buffer"):
            unwritten = memoryview(content)
            while unwritten:  # an unbuffered stream takes what fits, and fails only the next time
                n_written = sys.stdout.buffer.write(unwritten) or 0
                unwritten = unwritten[n_written:]
        else:  # a notebook's stream takes only text
            sys.stdout.write(content.decode(encoding))
        sys.stdout.flush()
    except BrokenPipeError:
        raise  # the reader has seen enough
    except OSError as error:
        if os.name == "nt" and error.errno == errno.EINVAL:  # as Windows reports a closed pipe
            raise BrokenPipeError(errno.EPIPE, "Broken pipe") from None
        raise InputError(f"Cannot write the output: {error.strerror}. Send it elsewhere.") from None


@contextmanager
def progress_display() -> Iterator[None]:
    """Show a progress bar on a terminal while files are read, once that has taken a moment."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task("", total=1)
    shown_from = time.monotonic() + _PROGRESS_DELAY

    def update_bar(title: str, done: float) -> None:
        """Record the fraction `done` of the input called `title`, and show the bar when due."""
        bar.update(task, description=f"Reading {printable(title)[-40:]}", completed=done)
        if time.monotonic() > shown_from:
            bar.start()

    token = watcher.set(update_bar)
    try:
        yield
    finally:
        watcher.reset(token)
        bar.stop()


def scratch_page() -> Path:
    """A temporary path for a page that was given no name. It must outlive this process."""
    import tempfile

    try:
        return Path(tempfile.mkdtemp(prefix="fourfold-"), "page.html")
    except OSError as error:
        raise InputError(
            f"Cannot write a temporary page: {error.strerror}. Name a place with -o page.html."
        ) from None


def open_in_browser(page: Path) -> None:
    """Show a page, and say where it is in case no browser opens."""
    import webbrowser

    complain("page", str(page.resolve()))
    if not webbrowser.open(page.resolve().as_uri()):
        warn("No browser could be started. Open that file in one.")


def warn(message: str) -> None:
    """Print a warning as one line on standard error."""
    complain("warning", message)


def complain(kind: str, message: str) -> None:
    """Print `kind: message` to standard error. If that fails, there is nowhere left to say so."""
    with suppress(OSError):
        print(f"{kind}: {printable(message)}", file=sys.stderr)
