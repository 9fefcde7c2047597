"""The progress bar of a long read appears only on a terminal."""

import contextlib
import json
import os
import subprocess
import sys

import pytest

pty = pytest.importorskip("pty")

AT_ONCE = "from fourfold._cli import main, terminal; terminal._PROGRESS_DELAY = -1; main.main()"
COMMAND = [sys.executable, "-c", AT_ONCE, "report", "[b]a.csv", "--format", "json"]
HIDE_CURSOR, SHOW_CURSOR, ERASE_LINE = "\x1b[?25l", "\x1b[?25h", "\x1b[2K"


def on_a_terminal():
    """What went to standard output, and what a terminal on standard error received."""
    screen, terminal = pty.openpty()
    plain = os.environ | {"TERM": "xterm", "PYTHONUTF8": "1"}
    with subprocess.Popen(COMMAND, stdout=subprocess.PIPE, stderr=terminal, env=plain) as process:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # how Linux says that the other end is closed
            while chunk := os.read(screen, 4096):
                shown += chunk
        os.close(screen)
        return process.stdout.read(), shown.decode()


def test_a_terminal_shows_progress_and_is_left_clean(folder):
    (folder / "[b]a.csv").write_text("truth,pred\n" + "1,1\n0,1\n" * 50)
    out, shown = on_a_terminal()
    assert json.loads(out)["n"] == 100
    assert "Reading [b]a.csv" in shown
    assert shown.rindex(SHOW_CURSOR) > shown.rindex(HIDE_CURSOR)
    assert shown.rindex(ERASE_LINE) > shown.rindex("Reading")


def test_an_error_comes_after_the_bar_is_gone(folder):
    (folder / "[b]a.csv").write_text("truth,pred\n1,1\n0,\n")
    _, shown = on_a_terminal()
    assert shown.index("has no value") > shown.rindex(ERASE_LINE)


def test_a_pipe_gets_no_progress(folder):
    (folder / "[b]a.csv").write_text("truth,pred\n1,1\n0,1\n")
    assert b"Reading" not in subprocess.run(COMMAND, capture_output=True, check=True).stderr
