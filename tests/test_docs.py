"""Every fenced block of the README and the docs is run, and says what the product does.

A page's blocks run in order in one folder, which starts with the examples in it:

- `pycon` is a doctest, in which `...` stands for any text.
- `console` holds commands after `$ `, each with its output. A line `...` stands for any lines.
- `sh` holds commands that must succeed.
- `csv NAME` is saved as that file, which must be readable.
"""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
import webbrowser
from pathlib import Path
from typing import NamedTuple

import pytest
from running import EXAMPLES, ROOT, run

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md")), EXAMPLES / "README.md"]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda p: p.relative_to(ROOT).as_posix())


class Block(NamedTuple):
    line: int
    kind: str
    name: str
    text: str


def blocks(markdown):
    """With backticks or tildes, and at any depth of a list or a quotation."""
    lines = enumerate(markdown.splitlines(), 1)
    for number, line in lines:
        if opening := re.fullmatch(r"([ >]*)(```+|~~~+) *(\S*) *([^`]*)", line):
            margin, fence, kind, name = opening.groups()
            text = ""
            for _, inner in lines:
                if inner == margin + fence:
                    break
                text += inner[len(margin) :] + "\n"
            else:
                pytest.fail(f"the block at line {number} never ends")
            yield Block(number, kind, name, text)


# The only commands that are not run: they would install, run these very tests, or take minutes.


def check_make(*targets):
    defined = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert set(targets) <= set(defined)


def check_pip_install(source):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert source in [".", *(f".[{extra}]" for extra in project["optional-dependencies"])]


def check_benchmark(script, *arguments):
    usage = python(ROOT / script, *arguments, "--help")
    assert {word for word in arguments if word.startswith("--")} <= set(
        re.findall(r"[\w-]+", usage)
    )


def python(*arguments):
    ran = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def output_of(command):
    match shlex.split(command, comments=True):
        case ["make", *targets]:
            check_make(*targets)
        case ["pip", "install", source]:
            check_pip_install(source)
        case ["python", script, *arguments] if script.startswith("benchmarks/"):
            check_benchmark(script, *arguments)
        case ["python", script] if script.startswith("examples/"):
            return python(script)
        case ["fourfold", *arguments]:
            ran = run(shlex.join(arguments))
            assert ran.status == 0, ran.err
            return ran.out
        case _:
            pytest.fail(f"the tests do not know how to run {command!r}")
    return ""


def is_quotation(quoted, printed):
    pattern = "".join(r"(?:.*\n)*?" if line == "..." else re.escape(line) + "\n" for line in quoted)
    return re.fullmatch(pattern, printed) is not None


def run_block(block, names):
    """`names` holds what the page's Python has defined so far."""
    match block.kind:
        case "pycon":
            test = doctest.DocTestParser().get_doctest(block.text, names, "block", None, 0)
            complaints, runner = (
                [],
                doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS),
            )
            runner.run(test, out=complaints.append, clear_globs=False)
            assert test.examples, "a pycon block starts with >>>"
            assert not complaints, "".join(complaints)
            names |= test.globs
        case "console":
            assert block.text.startswith("$ "), "a console block starts with $"
            for session in re.split(r"^\$ ", block.text, flags=re.MULTILINE)[1:]:
                command, *quoted = session.splitlines()
                printed = output_of(command)
                assert is_quotation(quoted, printed), f"{command} prints:\n{printed}"
        case "sh":
            for command in filter(None, block.text.replace("\\\n", "").splitlines()):
                output_of(command)
        case "csv" if block.name:
            Path(block.name).write_text(block.text, "utf-8")
            output_of(f"fourfold report {block.name}")
        case _:
            pytest.fail(f"a block of kind {block.kind!r} cannot be run. Use one of:\n{__doc__}")


@pytest.fixture
def clone(folder, monkeypatch):
    from matplotlib import pyplot

    shutil.copytree(EXAMPLES, folder / "examples")
    for day in ("monday", "tuesday"):  # which stand for a reader's own files
        shutil.copy(EXAMPLES / "wine.csv", f"{day}.csv")
    monkeypatch.setattr(webbrowser, "open", lambda address: True)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@each_page
def test_every_block_runs_and_gives_what_is_quoted(page, clone):
    names = {}
    for block in blocks(page.read_text("utf-8")):
        print(f"Running the block at {page}:{block.line}")  # shown if it fails
        run_block(block, names)


@pytest.mark.parametrize(
    ("markdown", "complaint"),
    [
        ("```json\n{}\n```", "cannot be run"),
        ("```\nfourfold metrics\n```", "cannot be run"),
        ("- In a list:\n\n  ~~~python\n  pass\n  ~~~", "cannot be run"),
        ("```sh\nfourfold metrics", "never ends"),
        ("```sh\nls\n```", "do not know how"),
        ("```sh\nmake coffee\n```", "coffee"),
        ("```sh\npip install '.[coffee]'\n```", "coffee"),
        ("```sh\npython benchmarks/size.py --coffee\n```", "coffee"),
        ("```sh\nfourfold report examples/wine.csv --by coffee\n```", "coffee"),
        ("```pycon\n>>> 1 + 1\n3\n```", "Expected"),
        ("```pycon\n1 + 1\n```", "starts with"),
        (
            "```console\n$ fourfold report examples/wine.csv\n179 cases in 3 classes\n...\n```",
            "prints",
        ),
        ("```console\n$ fourfold report examples/wine.csv\n178 cases in 3 classes\n```", "prints"),
    ],
)
def test_a_block_that_is_wrong_or_cannot_be_run_fails(markdown, complaint, clone):
    with pytest.raises((AssertionError, pytest.fail.Exception), match=complaint):
        run_block(next(blocks(markdown)), {})


def test_the_demos_command_works(clone):
    makefile = (ROOT / "Makefile").read_text()
    (command,) = re.findall(r"^demo:.*\n\t\$\(BIN\)/(.*)", makefile, re.MULTILINE)
    assert "the cheapest threshold" in output_of(command)


def test_the_api_reference_is_current():
    generated = python("-X", "utf8", ROOT / "docs/reference.py")
    assert (ROOT / "docs/api.md").read_text("utf-8") == generated, "run make docs"


def test_the_list_of_metrics_is_current():
    assert (ROOT / "docs/metrics.md").read_text("utf-8") == run("metrics --format markdown").out, (
        "run make docs"
    )


@each_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
