"""Ctrl-C, closed pipes, full disks and unwritable paths, in real processes."""

import contextlib
import io
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
from running import COMMAND, refusal, run, run_apart, write

import fourfold as ff
from fourfold._cli.main import main

resource = pytest.importorskip("resource", reason="needs POSIX limits and signals")
pytestmark = pytest.mark.usefixtures("earlier")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full or /proc")

ROWS = "truth,score\n1,0.9\n1,0.4\n0,0.6\n0,0.2\n"
ENDINGS = ["html", "json", "md", "csv", "png", "svg", "pdf", "fourfold"]
WRITING = [
    *(f"report a.csv -o out.{ending}" for ending in ENDINGS),
    *(f"compare a.csv b.csv -o out.{ending}" for ending in ENDINGS[:3]),
    "simulate -o out.html",
]
PRINTING = ["report a.csv", "compare a.csv b.csv --format json", "metrics", "--version", "--help"]
SAVABLE = {
    "report": lambda: ff.evaluate([1, 0], [1, 1]),
    "comparison": lambda: ff.compare([1, 0], y_pred=([1, 1], [1, 0])),
    "matrix": lambda: ff.ConfusionMatrix([[2, 1], [0, 3]]),
    "sweep": lambda: ff.Sweep.from_scores([1, 0], [0.9, 0.2]),
}


@pytest.fixture
def earlier(folder, monkeypatch):
    """Inputs and earlier outputs. Afterwards they are unchanged, and nothing lies beside them."""
    files = {"a.csv": ROWS, "b.csv": ROWS} | {f"out.{ending}": "earlier" for ending in ENDINGS}
    files["out.csv"] = "threshold,tp,fp,fn,tn,precision\n"
    files["matrix.json"] = 'fourfold table\n{"version": 1, "kind": "matrix"}'
    files["sweep.json"] = 'fourfold table\n{"version": 1, "kind": "sweep"}'
    files |= {"report.json": "earlier", "comparison.json": "earlier"}
    for name, content in files.items():
        write(content, name)
    monkeypatch.setenv("TMPDIR", str(folder))
    yield
    assert {path.name: path.read_text() for path in folder.iterdir() if path.is_file()} == files
    assert not list(folder.glob("fourfold-*"))


@contextlib.contextmanager
def room_for(size):
    """Writing past this size fails part way, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        with mock.patch.object(sys, "dont_write_bytecode", True):  # it would be cut off too
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def started(line, before="", **options):
    """The command in a process that heeds Ctrl-C and first runs some code."""
    script = f"""
import os, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
def press(*_, **__): os.kill(os.getpid(), signal.SIGINT)
from fourfold._cli.main import main
{before}
main()
"""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.Popen([sys.executable, "-c", script, *shlex.split(line)], **options)


def ending(process):
    with process:
        try:
            process.wait(120)
        finally:
            process.kill()
        return process.returncode, process.stderr.read().decode()


def in_shell(line):
    done = subprocess.run(
        f"{shlex.join(COMMAND)} {line}",
        shell=True,
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONUNBUFFERED": ""},
        check=False,
    )
    return done.returncode, done.stdout, done.stderr


def on_import(module):
    return (
        f"sys.addaudithook(lambda name, of: name == 'import' and of[0] == {module!r} and press())"
    )


MOMENTS = {
    "importing the command line": on_import("typer"),
    "importing NumPy's core, which turns it into an ImportError": on_import("datetime"),
    "importing Polars": on_import("polars"),
    "reading": "import polars; polars.read_csv = lambda *_, read=polars.read_csv, **options: "
    "press() or read(*_, **options)",
    "computing": "import numpy; numpy.cumsum = press",
    "drawing": on_import("matplotlib"),
    "writing": "os.fsync = press",
    "moving into place": "sys.addaudithook(lambda name, of: name == 'os.rename' "
    "and '.fourfold-' in str(of[0]) and press())",
}


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.slow
def test_ctrl_c(moment):
    with Path("a.csv").open() as rows:
        process = started("report - -o out.json -o out.png", MOMENTS[moment], stdin=rows)
    assert ending(process) == (130, "")


@pytest.mark.parametrize("line", ["compare a.csv b.csv -o out.html", "simulate -o out.html"])
def test_ctrl_c_while_another_command_writes(line):
    assert ending(started(line, MOMENTS["writing"])) == (130, "")


def test_ctrl_c_that_is_raised_twice_and_lands_in_a_finalizer():
    before = """
import fourfold
class Held:
    __del__ = press
def evaluate(*_, **__):
    [Held(), press()]
fourfold.evaluate = evaluate
"""
    assert ending(started("report a.csv", before)) == (130, "")


@pytest.mark.parametrize("line", ["compare a.csv pipe.json", "report a.csv -o pipe.json"])
def test_ctrl_c_while_waiting_for_a_pipe(line):
    os.mkfifo("pipe.json")
    before = """
import threading
def soon(name, of):
    if name == "open" and str(of[0]) == "pipe.json":
        threading.Timer(0.2, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
sys.addaudithook(soon)
"""
    assert ending(started(line, before)) == (130, "")


@pytest.mark.parametrize("name", SAVABLE)
def test_ctrl_c_while_saving_in_python(name):
    with mock.patch("os.fsync", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        SAVABLE[name]().save(f"{name}.json")


@pytest.mark.parametrize("line", PRINTING)
def test_a_closed_pipe(line):
    reader, writer = os.pipe()
    os.close(reader)
    process = started(line, stdout=writer, env=os.environ | {"PYTHONUNBUFFERED": ""})
    os.close(writer)
    assert ending(process) == (141, "")


@linux_only
@pytest.mark.parametrize("line", PRINTING)
@pytest.mark.parametrize(
    ("sink", "cause"), [(">/dev/full", "No space left"), (">&-", "Bad file descriptor")]
)
@pytest.mark.slow
def test_output_that_cannot_be_written(line, sink, cause):
    status, _, said = in_shell(f"{line} {sink}")
    assert (status, said.count("\n"), cause in said) == (2, 1, True), said


@pytest.mark.parametrize("unbuffered", ["", "1"], ids=["buffered", "unbuffered"])
def test_output_that_only_partly_fits_is_no_success(unbuffered, tmp_path_factory):
    with (tmp_path_factory.mktemp("small") / "out").open("wb") as out:
        before = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))"
        env = os.environ | {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"}
        found = ending(started("metrics", before, stdout=out, env=env))
    assert found == (2, "error: Cannot write the output: File too large. Send it elsewhere.\n")


@linux_only
@pytest.mark.parametrize("sink", ["2>/dev/full", "2>&-"])
@pytest.mark.slow
def test_lost_messages_change_neither_the_output_nor_the_status(sink):
    line = "report a.csv --check 'recall>0.9'"
    assert in_shell(f"{line} {sink}") == (1, run(line).out, "")
    assert in_shell(f"report nothing.csv {sink}") == (2, "", "")
    assert in_shell(f"report --no-such-flag {sink}") == (2, "", "")


def test_closed_standard_input():
    with mock.patch.object(sys, "stdin", None), pytest.raises(ff.InputError, match="Nothing is"):
        ff.evaluate(data="-")


@pytest.mark.parametrize("line", ["report a.csv", "report a.csv --format json", "metrics"])
def test_output_that_takes_only_text_and_has_no_encoding(line):
    with (
        mock.patch.object(sys, "argv", ["fourfold", *line.split()]),
        contextlib.redirect_stdout(io.StringIO()) as out,
        pytest.raises(SystemExit) as ended,
    ):
        main()
    assert (ended.value.code, out.getvalue()) == (0, run(line).out)


@pytest.mark.parametrize("line", WRITING)
def test_a_full_disk(line):
    import matplotlib.font_manager  # noqa: F401 (it writes its cache while there is room)

    with room_for(20):
        said = refusal(line)
    assert f"Cannot write {line.split()[-1]}: File too large" in said


def test_of_several_files_none_is_written_unless_all_fit():
    with room_for(20_000):
        assert "Cannot write out.html" in refusal("report a.csv -o out.md -o out.html")


def test_no_room_for_what_is_piped_in():
    with room_for(20):
        ran = run("report -", ROWS.encode())
    assert (ran.status, "Set TMPDIR" in ran.err) == (2, True)


@pytest.mark.parametrize("name", SAVABLE)
def test_a_full_disk_in_python(name):
    savable = SAVABLE[name]()
    with pytest.raises(ff.InputError, match="File too large"), room_for(20):
        savable.save(f"{name}.json")


@pytest.mark.parametrize(
    "path",
    [
        "nowhere/out.html",
        "a.csv/out.html",
        "folder.html",
        "loop.html",
        "loop.html/out.html",
        pytest.param("x" * 300 + ".html", id="long"),
        pytest.param("\ud800.html", id="unspellable"),
    ],
)
def test_a_path_that_cannot_be_a_file(path):
    Path("folder.html").mkdir()
    Path("loop.html").symlink_to("loop.html")
    for make in SAVABLE.values():
        with pytest.raises(ff.InputError):
            make().save(path)
    if path.isascii():
        for command in ("report a.csv", "compare a.csv b.csv", "simulate"):
            assert path in refusal(f"{command} -o {path}")


def test_an_input_that_is_a_loop_of_links():
    Path("loop.csv").symlink_to("loop.csv")
    assert "loop.csv" in refusal("report loop.csv")


@pytest.mark.parametrize(
    ("line", "locked", "mode", "cause"),
    [
        ("report a.csv -o out.json", "out.json", 0o444, "out.json is read-only"),
        ("compare a.csv b.csv -o out.md", ".", 0o555, "Cannot write out.md: Permission denied"),
        ("simulate -o shut/out.html", "shut", 0, "Cannot write shut/out.html: Permission denied"),
    ],
)
def test_a_place_without_permission(line, locked, mode, cause):
    bound_by_permissions = []
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("root may write anywhere")
        rights = "-dac_override,-dac_read_search"
        bound_by_permissions = ["setpriv", f"--bounding-set={rights}", f"--inh-caps={rights}"]
    Path("shut").mkdir()
    Path(locked).chmod(mode)
    command = [*bound_by_permissions, *COMMAND, *line.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    Path(locked).chmod(0o700)
    assert (done.returncode, done.stdout, cause in done.stderr) == (2, "", True), done.stderr


def test_a_link_to_a_pipe_is_written_through():
    Path("links").mkdir()
    Path("links/out.json").symlink_to("/dev/stderr")
    assert run_apart("report a.csv -o links/out.json").stderr.startswith(b'{\n  "schema"')
