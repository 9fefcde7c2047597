"""Run the command line, in this process for speed or in its own for real streams."""

import contextlib
import io
import json
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest

from fourfold._cli.main import main

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
COMMAND = [sys.executable, "-m", "fourfold"]


@dataclass
class Ran:
    status: int
    out: str
    err: str


def run(line, stdin=b""):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        mock.patch.object(sys, "argv", ["fourfold", *shlex.split(line)]),
        mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin))),
        mock.patch.dict("os.environ", FOURFOLD_DEBUG="1"),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    return Ran(ended.value.code or 0, *(s.buffer.getvalue().decode() for s in (out, err)))


def run_apart(line, **options):
    options = {"capture_output": "stdout" not in options, "timeout": 120} | options
    return subprocess.run([*COMMAND, *shlex.split(line)], check=False, **options)


def as_json(line, status=0, stdin=b""):
    ran = run(f"{line} --format json", stdin)
    assert ran.status == status, ran.err
    return json.loads(ran.out, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


def refusal(line):
    ran = run(line)
    assert (ran.status, ran.out) == (2, ""), ran.out
    return ran.err


def advised(line):
    """The commands that a refusal prints, without the program's name."""
    lines = (text.strip() for text in refusal(line).splitlines())
    return [text.split("fourfold ", 1)[1] for text in lines if text.startswith(("run:", "or:"))]


def write(content, name="a.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def codes(report):
    return [finding["code"] for finding in report["findings"]]


def values(report):
    return {name: record["value"] for name, record in report["metrics"].items()}
