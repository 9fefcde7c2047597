"""Names as they were typed, tables that are whole, and pages on paper and in notebooks."""

import re

import numpy as np
import pytest

import fourfold as ff

from .reader import Reader
from .test_class_scores import check_counts, problem
from .test_decisions import FRAUD

WIDE_FONT = "body, button { font-family: 'DejaVu Sans' !important }"
# Each word or number whose letters lie on more than one line.
BROKEN = """() => {
  const broken = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const parent = walker.currentNode.parentElement;
    if (parent.closest("svg, code") || getComputedStyle(parent).whiteSpace == "nowrap") continue;
    for (const word of walker.currentNode.data.matchAll(/[\\w.,%]+/g)) {
      const range = new Range();
      range.setStart(walker.currentNode, word.index);
      range.setEnd(walker.currentNode, word.index + word[0].length);
      if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) broken.push(word[0]);
    }
  }
  return broken;
}"""
QUEUES = [f"Customer support about {topic}" for topic in ("invoices", "international deliveries")]


def many_classes(names, rows=4000):
    random = np.random.default_rng(0)
    true, other = (np.array(names)[random.integers(0, len(names), rows)] for _ in range(2))
    return ff.evaluate(true, np.where(random.random(rows) < 0.7, true, other), id=range(rows))


@pytest.mark.parametrize("width", [375, 1280])
@pytest.mark.parametrize("kind", ["fraud", "queues", "thousand"])
def test_no_word_breaks_and_a_cut_table_says_so(visit, kind, width):
    names = range(1000) if kind == "thousand" else [*QUEUES, *"abcdefgh"]
    page = visit(
        ff.evaluate(**FRAUD) if kind == "fraud" else many_classes(names), "chosen=0", width
    )
    page.page.add_style_tag(content=WIDE_FONT)
    page.settled().settled()
    assert page.page.evaluate(BROKEN) == []
    is_cut, has_cue = page.page.locator(".scroll").evaluate_all(
        """(all) => [all.map((box) => box.scrollWidth > box.clientWidth + 1),
                     all.map((box) => getComputedStyle(box, "::before").content != "none")]"""
    )
    assert is_cut == has_cue
    assert not (width > 375 and any(is_cut))
    assert any(is_cut) == (width == 375) or kind != "queues"  # the others may fit a phone


def test_long_names_with_one_start_are_told_apart(visit):
    page = visit(many_classes([*QUEUES, "other"]), width=375)
    shown = page.page.locator(".heat th[scope=row] button").all_inner_texts()
    assert shown == ["Cus…international deliveries", "Cus…invoices", "other"]


def test_korean_names_are_turned_as_a_whole_and_never_upside_down(visit):
    page = visit(many_classes([f"고객 문의 {letter}" for letter in "가나다라마바사"]), "chosen=0")
    for selector in (".heat th[scope=col] button", ".cells th[scope=row] span"):
        style = page.page.locator(selector).first.evaluate(
            "(e) => ['writingMode', 'rotate', 'textOrientation'].map((k) => getComputedStyle(e)[k])"
        )
        assert style == ["vertical-rl", "180deg", "sideways"]


def test_the_arrow_points_from_the_truth_with_names_written_from_the_right(visit):
    page = visit(ff.evaluate(["שלום", "עולם"], ["עולם", "עולם"], id=[1, 2]), "chosen=1&cell=fn")
    true, predicted = page.page.locator(".cases li small").evaluate(
        """({ firstChild: text }) => ["שלום", "עולם"].map((name) => {
          const range = new Range();
          range.setStart(text, text.data.indexOf(name));
          range.setEnd(text, text.data.indexOf(name) + 4);
          return range.getBoundingClientRect().x;
        })"""
    )
    assert true < predicted


def test_confusions_both_ways_lists_and_tooltips(visit):
    truth, pred = [*"a" * 36, *"b" * 20, *"c" * 25], [*"b" * 36, *"c" * 20, *"b" * 25]
    page = visit(ff.evaluate(truth, pred, id=range(81)))
    page.press("Both ways together")
    rows = page.page.locator(".confusions tbody tr").all_inner_texts()
    assert [row.split() for row in rows] == [["c", "b", "45", "25"], ["a", "b", "36", "36"]]
    page.press("Column shares")
    cell = page.page.locator('[data-cell="0 1"]')
    assert (cell.inner_text(), "59.0% of those" in cell.get_attribute("title")) == ("59%", True)
    cell.click()
    assert "20 of 36" in page.text(".cases h3")
    page.press("c")
    assert not page.page.locator(".cases li").count()


def test_a_link_opens_at_its_class_and_close_returns_the_focus(visit):
    true, scores = problem(200, 5)
    page = visit(ff.evaluate(true, y_score=scores), "chosen=3", width=375).settled()
    assert 0 <= page.page.locator(".explorer").bounding_box()["y"] < 100
    assert "Click one for its own threshold" in page.text()
    page.page.locator("[data-key='table 1']").press("Enter")
    page.page.get_by_role("button", name="Close").press("Enter")
    assert page.page.evaluate("document.activeElement.dataset.key") == "table 1"


def test_every_label_is_listed_and_has_an_explorer_at_its_own_threshold(visit):
    random = np.random.default_rng(0)
    truth = random.random((300, 45)) < 0.3
    scores = (truth * 0.3 + random.random(truth.shape) * 0.7).round(2)
    report = ff.evaluate(truth, y_score=scores, multilabel=True, maximize="f1")
    page = visit(report)
    assert page.page.locator(".classes tbody tr").count() == 45
    page.press("41")
    assert page.threshold() == report.to_dict()["classes"][41]["threshold"]
    assert page.text(".explorer .answer").startswith("Flag at")
    page.box().fill("0.62")
    check_counts(page, truth[:, 41], scores[:, 41])


def test_the_fraud_page_prints_on_few_pages_with_charts_at_their_size(visit):
    page = visit(ff.evaluate(**FRAUD))
    page.page.evaluate("""addEventListener("beforeprint", () => {
      window.scales = [...document.querySelectorAll("svg.chart")].map(
        (chart) => chart.getBoundingClientRect().width / chart.viewBox.baseVal.width);
    })""")
    assert len(re.findall(rb"/Type\s*/Page\b", page.page.pdf(format="A4"))) in (2, 3)
    assert page.page.evaluate("scales") == pytest.approx([1] * 6)
    assert not page.page.locator(".printing").count()


def test_in_a_notebook_a_chosen_class_comes_into_view(visit):
    true, scores = problem(200, 5)
    notebook = visit(f"<!doctype html>{ff.evaluate(true, y_score=scores)._repr_html_()}")
    frame = Reader(notebook.page.frames[1]).settled()
    frame.page.locator("[data-key='table 1']").click()
    frame.settled().settled()
    assert -2 <= frame.page.locator(".explorer").bounding_box()["y"] < 100


def test_a_notebook_that_drops_the_frame_still_shows_the_answer(visit):
    cell = ff.evaluate([1, 1, 0], [1, 1, 0])._repr_html_()
    assert "catches" not in visit(f"<!doctype html>{cell}").text()
    without = re.sub("<iframe.*</iframe>", "", cell, flags=re.DOTALL)
    assert "catches 100.0%" in visit(f"<!doctype html><meta charset=utf-8>{without}").text()


@pytest.mark.parametrize("kind", ["weights", "costs", "slices", "classes"])
def test_the_fullest_pages_stay_under_a_megabyte(folder, kind):
    random, size = np.random.default_rng(0), 9990
    truth, scores = (
        problem(size, 10) if kind == "classes" else (random.random(size) < 0.5, random.random(size))
    )
    options = {
        "weights": {"sample_weight": random.random(size)},
        "costs": {"cost_fn": random.random(size), "cost_fp": random.random(size)},
        "slices": {"by": {f"c{n}": random.integers(0, 20, size) for n in range(6)}},
    }.get(kind, {})
    ff.evaluate(truth, y_score=scores, id=range(size), interval="none", **options).save("a.html")
    assert (folder / "a.html").stat().st_size < 1_000_000
