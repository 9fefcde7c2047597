"""What holds for every kind of page."""

import numpy as np
import pytest

import fourfold as ff
from fourfold._render.page import simulator_page

from .reader import CELLS, Reader

NAMES = ["</script><b>", "=1+1", "<!--<script>", "${x} $body", "long" * 40]
PAGES = {
    "classes": lambda: ff.evaluate(NAMES * 2, NAMES + NAMES[::-1]),
    "scores": lambda: ff.evaluate(
        NAMES[::4] * 2,
        y_score=[0.9, 0.8, 0.3, 0.1],
        pos_label=NAMES[0],
        count=[10**15, 1, 2, 10**15],
    ),
    "extreme scores": lambda: ff.evaluate([1, 0, 1, 0], y_score=[1.7e308, -1.7e308, 3, 1]),
    "both": lambda: ff.evaluate([1, 0, 1], [1, 1, 0], y_score=[0.9, 0.2, 0.6]),
    "simulator": simulator_page,
    "comparison": lambda: ff.compare(NAMES * 2, y_pred=(NAMES * 2, NAMES + NAMES[::-1])),
    "slices": lambda: ff.evaluate(NAMES, NAMES[::-1], by=NAMES, id=NAMES),
}


@pytest.mark.parametrize("kind", PAGES)
def test_a_page_fits_a_phone_and_names_its_controls(visit, kind):
    page = visit(PAGES[kind](), width=375)
    assert not page.overflows()
    assert page.page.evaluate("""[...document.querySelectorAll("input, button, svg, canvas")]
      .every((e) => e.ariaLabel || e.labels?.length || e.textContent)""")
    assert not page.page.evaluate(
        "/NaN|Infinity/.test([...document.querySelectorAll('svg')].map((e) => e.outerHTML))"
    )


def test_the_slider_spans_the_scores_whatever_lies_far_out(visit):
    scores = [*np.linspace(0.001, 0.002, 99), 0.09]
    slider = visit(ff.evaluate([0, 1] * 50, y_score=scores)).slider()
    assert (
        float(slider.get_attribute("min"))
        <= 0.001
        < 0.002
        <= float(slider.get_attribute("max"))
        < 0.003
    )


def test_names_stay_text(visit):
    page = visit(PAGES["classes"]())
    assert sorted(page.page.locator(".classes tbody th").all_text_contents()) == sorted(NAMES)
    page = visit(PAGES["scores"]())
    assert page.text(".cells [scope=row]") == NAMES[0]
    assert NAMES[0] in page.text("h1")
    assert NAMES[0] in page.page.title()


def test_findings_come_first(visit):
    report = ff.evaluate([0] * 99 + [1], y_score=[0.1] * 100)
    top = visit(report).page.locator("main > section:first-of-type li").all_inner_texts()
    # An undefined metric is explained once, in its own row of the table.
    assert top == [f.message for f in report.findings if f.code != "undefined_metric"] != []


def test_numbers_that_a_browser_would_round_are_shown_without_controls(visit):
    page = visit(ff.evaluate([1, 0], [1, 0], count=[2**53 + 1, 5]))
    assert "9,007,199,254,740,993" in page.text("main")
    assert "no controls" in page.text("header")
    page = visit(ff.evaluate([1, 0], y_score=np.array([1, 0]) + 2**60))
    assert "no controls" in page.text("header")


def test_reports_in_one_notebook_keep_apart(visit):
    scores = ff.evaluate([1, 1, 0], y_score=[0.9, 0.4, 0.2])._repr_html_()
    notebook = visit(f"<!doctype html>{scores}{scores}{PAGES['classes']()._repr_html_()}")
    first, second, third = (Reader(frame).settled() for frame in notebook.page.frames[1:])
    first.slider().fill("0.3")
    third.press("=1+1")
    assert [each.read(*CELLS) for each in (first, second, third)] == [
        "2 0 0 1",
        "1 0 1 1",
        "1 1 1 7",
    ]
    for each in (first, second, third):
        each.page.frame_element().scroll_into_view_if_needed()
        each.page.wait_for_function(
            "Math.abs(document.documentElement.offsetHeight - innerHeight) < 2"
        )
    assert notebook.page.url.endswith(".html#")
