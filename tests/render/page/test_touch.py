"""Fingers and keys: no figure changes unless the reader means it to."""

import pytest

import fourfold as ff
from fourfold._render.page import simulator_page

from .test_decisions import FRAUD
from .test_explorer import SCORES, TRUTH

BOUND = "Bound of requirement 1"


@pytest.mark.parametrize("kind", ["report", "simulator"])
def test_a_swipe_up_scrolls_and_a_swipe_across_drags(phone, kind):
    page = phone(ff.evaluate(**FRAUD) if kind == "report" else simulator_page())
    before, tab = page.threshold(), page.page
    for element in (*tab.locator("svg.chart").all(), page.slider()):
        page.swipe(element, 0.8, 5, -110)
        assert page.threshold() == before
    assert not tab.url.partition("#")[2]
    page.swipe(tab.locator(".distribution"), 0.3, 150, 10)
    dragged = page.threshold()
    page.swipe(page.slider(), 0.8, -60, 0)
    assert dragged > 0.7 > page.threshold()
    page.swipe(page.slider(), 0.5, 0, 0)
    assert page.threshold() == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("name", "text", "value", "complaint"),
    [
        (BOUND, "100", "0.75", "from 0 to 1"),
        (BOUND, "", "0.75", "Give a number"),
        (BOUND, "7%", "0.07", ""),
        (BOUND, "0,5", "0.5", ""),
        ("Prevalence, %", "0,5", "0.5", ""),
        ("Prevalence, %", "12 %", "12", ""),
        ("Prevalence, %", "150", "20", "below 100"),
        ("Cost of a miss", "1,500", "4", "Write 1500 or 1.500"),
        ("Cost of a miss", "1,500.25", "1500.25", ""),
        ("Cost of a miss", "5%", "4", "not a percentage"),
        ("Cost of a miss", "12x", "4", "Give a number"),
    ],
)
def test_a_box_takes_the_whole_entry_or_says_why_not(visit, name, text, value, complaint):
    page = visit(
        ff.evaluate(TRUTH, y_score=SCORES, cost_fn=4, require="recall>=0.75", prevalence=0.2)
    )
    before = page.figures()
    page.type(name, text)
    assert page.box(name).get_attribute("aria-valuenow") == value
    said = "".join(page.page.locator(".fault").all_inner_texts())
    if complaint:
        assert complaint in said
        assert said.endswith(f"It is still {value}.")
        assert page.figures() == before
    else:
        assert (said, page.box(name).input_value()) == ("", value)


def test_a_cap_that_is_deleted_digit_by_digit_stays(visit):
    page = visit(ff.evaluate(**FRAUD))
    page.box(BOUND).press("End")
    for _ in "300":
        page.page.keyboard.press("Backspace")
    assert "flagged ≤ 300" in page.text("header")
    page.page.keyboard.press("Escape")
    assert page.box(BOUND).input_value() == "300"
    page.page.keyboard.press("ArrowUp")
    assert page.box(BOUND).input_value() == "310"


def test_moving_through_the_metrics_keeps_a_bound(visit):
    page = visit(ff.evaluate(TRUTH, y_score=SCORES, require="recall>=0.97"))
    menu = page.page.get_by_label("Metric of requirement 1")
    for key in ["ArrowDown"] * 25 + ["ArrowUp"] * 25:
        menu.press(key)
    assert (menu.input_value(), page.box(BOUND).input_value()) == ("recall", "0.97")
    menu.select_option("precision")
    assert page.box(BOUND).input_value() == "0.97"


def test_a_lesson_shows_its_figure_where_it_is_read(phone):
    page = phone(simulator_page())
    button = page.page.get_by_role("button", name="Flag one case")
    button.scroll_into_view_if_needed()
    place = button.bounding_box()["y"]
    button.tap()
    assert page.text("[data-lesson='4'] .outcome").startswith("F1 4%, Precision 100%, Recall 2%")
    assert button.bounding_box()["y"] == pytest.approx(place, abs=2)
