"""Use a page as a reader does, and write down what it ought to say."""

import json
import math
from fractions import Fraction

CELLS = ("tp", "fp", "fn", "tn")
_FIGURES = """Object.fromEntries(
  [...document.querySelectorAll("[data-figure]")].map((e) => [e.dataset.figure, e.textContent]))"""


class Reader:
    def __init__(self, page):
        self.page = page

    def settled(self):
        """Wait until the charts have learnt their size."""
        self.page.evaluate("new Promise((r) => requestAnimationFrame(() => setTimeout(r)))")
        return self

    def figures(self):
        return self.page.evaluate(_FIGURES)

    def read(self, *names):
        figures = self.figures()
        return " ".join(figures[name] for name in names)

    def figures_at(self, settings):
        """The figures after each of many settings, by the controls' names, in one round trip."""
        script = f"""(settings) => {{
          const inputs = Object.fromEntries([...document.querySelectorAll("input")].map(
            (input) => [input.ariaLabel ?? input.labels[0].textContent, input]));
          return JSON.stringify(JSON.parse(settings).map((setting) => {{
            for (const [name, value] of Object.entries(setting)) {{
              inputs[name].value = value;
              inputs[name].dispatchEvent(new Event("input"));
            }}
            return {_FIGURES};
          }}));
        }}"""
        return json.loads(self.page.evaluate(script, json.dumps(settings)))

    def slider(self, name="Threshold"):
        return self.page.get_by_role("slider", name=name, exact=True)

    def box(self, name="Threshold as a number"):
        return self.page.get_by_role("spinbutton", name=name, exact=True)

    def threshold(self):
        return float(self.box().input_value())

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).first.click()

    def text(self, selector="body"):
        return self.page.locator(selector).first.inner_text()

    def drawn_box(self, selector):
        """Where a part of a chart is. It is measured in one step, since a redraw replaces it."""
        return self.page.evaluate(
            """async (selector) => {
                await new Promise(requestAnimationFrame);
                await new Promise(requestAnimationFrame);
                return document.querySelector(selector).getBoundingClientRect().toJSON();
            }""",
            selector,
        )

    def spot(self, chart, across, up=0.5):
        """The place on screen at the given shares of a chart's two axes."""
        chart = self.page.get_by_role("img", name=chart)
        chart.scroll_into_view_if_needed()
        return chart.evaluate(
            """(chart, [across, up]) => {
              const box = (line) => line?.getBoundingClientRect();
              const axis = box([...chart.firstChild.querySelectorAll(".axis")].at(-1));
              const top = box([...chart.querySelectorAll(".grid")].at(-1))?.y ?? axis.y - 100;
              return [axis.x + across * axis.width, axis.y - up * (axis.y - top)];
            }""",
            [across, up],
        )

    def swipe(self, element, start, across, down):
        """Draw a finger over an element, from a share of its width."""
        element.evaluate("(element) => element.scrollIntoView({block: 'center'})")
        box, session = element.bounding_box(), self.page.context.new_cdp_session(self.page)
        x, y = box["x"] + start * box["width"], box["y"] + box["height"] / 2
        for step in range(13):
            point = {"x": x + across * step / 12, "y": y + down * step / 12}
            kind = "touchMove" if step else "touchStart"
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        self.page.wait_for_timeout(250)

    def type(self, name, text):
        """Replace what is in a box key by key, and leave it."""
        self.box(name).select_text()
        self.page.keyboard.press("Delete")
        self.box(name).press_sequentially(text)
        self.box(name).blur()

    def overflows(self):
        return self.page.evaluate("document.documentElement.scrollWidth > innerWidth")


def percent(share, digits=1):
    """Halves round up, and 0% and 100% appear only when exact."""
    if share is None:
        return "—"
    whole = 100 * 10**digits
    steps = math.floor(share * whole + Fraction(1, 2))
    shown = min(max(steps, 1), whole - 1) if 0 < share < 1 else steps
    sign = "<" if shown > steps else ">" if shown < steps else ""
    return f"{sign}{shown / 10**digits:.{digits}f}%"


def cells(four):
    return {name: f"{int(getattr(four, name)):,}" for name in CELLS}


def number(text):
    return float(text.replace(",", "").replace("∞", "inf"))
