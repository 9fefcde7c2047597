"""Markdown can be posted on GitHub: users' text does nothing there, and no folder is named."""

import re
import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from running import run, write

import fourfold as ff
from fourfold._api.result import content_of
from fourfold._render.markdown import as_markdown
from fourfold._support.blocks import Answer, Bullets, Heading, Paragraph, Table

ACTIVE = [
    *("@octocat", "@org/team", "#123", "owner/repo#1", "GH-1", "gh-26", "a5c3785ed8d6"),
    *("https://example.org/a_b", "www.example.org", "me@example.org", ":tada:", ":+1:", "$x^2$"),
]
MARKUP = [*"`|\\*_<>[]()&#!~-+. a1", "``", "&#64;", "1. ", "<b>"]
pieces = st.lists(st.sampled_from([*ACTIVE, *MARKUP]), min_size=1, max_size=6)


def inline_parts(markdown):
    """Each cell or sentence as a CommonMark parser reads it, with escapes and entities decoded."""
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown)
    return [token.children for token in tokens if token.type == "inline"]


def outside_code(markdown):
    """The text in which GitHub looks for mentions, references, links, emoji and formulas."""
    parts = [part for parts in inline_parts(markdown) for part in parts]
    return "\n".join(part.content for part in parts if part.type != "code_inline")


@given(pieces.map("".join))
def test_any_text_reads_back_as_it_was_and_does_nothing(text):
    cell = text.strip()
    sentence = f"Of {text} here."
    blocks = [Answer(sentence), Heading(sentence), Paragraph(sentence), Bullets([sentence])]
    markdown = as_markdown([*blocks, Table([cell, "n"], [[cell, "1"]])])
    read = ["".join(part.content for part in parts) for parts in inline_parts(markdown)]
    assert read == [sentence] * 4 + [cell, "n", cell, "1"]
    for active in set(ACTIVE) - {"a5c3785ed8d6"}:  # which is no commit inside a longer word
        assert active not in outside_code(markdown)


@pytest.mark.parametrize("active", ACTIVE)
def test_labels_slices_and_cases_are_inert(active):
    truth = [active, "b", "c"] * 20
    texts = {f"about {active}": [f"ask {active} now"] * 60}
    report = ff.evaluate(truth, ["b", "b", "c"] * 20, by={active: truth}, show=texts)
    comparison = ff.compare(truth, {active: truth, "old": ["b"] * 60})
    for markdown in (report.to_markdown(), comparison.to_markdown()):
        assert active in markdown
        assert active not in outside_code(markdown)
    assert f"| `ask {active} now` |" in report.to_markdown()


def test_ordinary_text_is_not_set_as_code():
    line = "Recall: 0.814 (0.7 to 0.9) of 12345678 cases, score >= 0.5, day:week"
    assert as_markdown([Paragraph(line)]) == f"{line}\n"


@pytest.fixture
def secret(folder):
    """Files whose findings name them, since a title stands above their header."""
    secret = folder / "o'Neil secret"
    secret.mkdir()
    for name, score in (("old.csv", 0.4), ("new.csv", 0.7)):
        rows = f"1,0.9\n1,{score}\n0,0.6\n0,0.2\n" * 5
        write(f"Exported,in May\ntruth,score\n{rows}", secret / name)
    write("true,0,1\n0,0,1\n1,5,0\n", secret / "costs.txt")
    ff.evaluate(secret / "old.csv", cost_fn=9).save(secret / "a.decision")
    return secret


@pytest.mark.parametrize(
    "line",
    [
        "report {0}/old.csv",
        "report {0}",
        "report {0}/*.csv --require 'recall>=0.9'",
        "report {0}/old.csv --threshold {0}/a.decision",
        "report {0}/old.csv --cost-matrix {0}/costs.txt",
        "compare {0}/old.csv {0}/new.csv",
    ],
)
def test_the_command_names_files_without_their_folder(secret, line):
    command = line.format(shlex.quote(str(secret)))
    assert "secret" in run(command).out
    printed = run(f"{command} --format markdown -o out.md").out
    assert "old.csv" in printed
    assert "secret" not in printed
    assert Path("out.md").read_text("utf-8") == printed


@pytest.mark.slow
def test_python_names_no_folder_in_markdown_or_pictures(secret):
    files = secret / "old.csv", secret / "new.csv"
    for result in (ff.evaluate(files[0]), ff.compare(data=files)):
        assert re.search(r"table of old\.csv", result.to_markdown())
        for suffix in (".md", ".svg", ".png", ".pdf"):  # an SVG has each text in a comment
            assert b"secret" not in content_of(result, suffix)
