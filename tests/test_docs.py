"""The `console` and `pycon` blocks of the README and the docs say what the product does."""

import doctest
import re
import shutil

import pytest
from running import EXAMPLES, ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.fixture
def clone(folder):
    shutil.copytree(EXAMPLES, folder / "examples")


@pytest.mark.parametrize(
    "block", [b for page in PAGES for b in blocks(page, "console")], ids=lambda b: b[2:60]
)
def test_a_command_prints_the_lines_that_are_quoted(block, clone):
    command, *quoted = block.splitlines()
    ran = run(command.removeprefix("$ fourfold "))
    assert ran.status == 0, ran.err
    printed = iter(ran.out.splitlines())
    for line in quoted:
        assert line == "..." or line in printed, f"{line!r} is not, or not there, in:\n{ran.out}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "pycon")], ids=lambda p: p.name
)
def test_python_gives_the_results_that_are_quoted(page, clone):
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    examples = doctest.DocTestParser().get_doctest(
        "\n".join(blocks(page, "pycon")), {}, page.name, None, 0
    )
    failed, tried = doctest.DocTestRunner().run(examples)
    pyplot.close("all")
    assert (failed, bool(tried)) == (0, True)


def test_the_list_of_metrics_is_current():
    assert (ROOT / "docs/metrics.md").read_text("utf-8") == run("metrics --format markdown").out, (
        "run make docs"
    )


@pytest.mark.parametrize(
    "page", [*PAGES, EXAMPLES / "README.md"], ids=lambda p: f"{p.parent.name}/{p.name}"
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
