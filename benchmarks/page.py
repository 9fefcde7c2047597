"""Measure the page: its size, and the time from a move to the new figures.

Run with `python benchmarks/page.py`. It needs Playwright and Chromium, as the page's tests do.
"""

import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

import fourfold as ff
from fourfold._render.page import simulator_page

MOVES = {
    "Threshold": [(37 * move % 100) / 100 for move in range(200)],
    "Cost of a miss": [1 + 37 * move % 50 for move in range(200)],
    "Prevalence, %": [1 + 37 * move % 50 for move in range(200)],
    "Bound of requirement 1": [(1 + 37 * move % 99) / 100 for move in range(200)],
}

# One move a frame, timed from the input event until the browser has laid out the result.
TIME_MOVES = """async (input, values) => {
  const times = [];
  for (const value of values) {
    await new Promise(requestAnimationFrame);
    const start = performance.now();
    input.value = value;
    input.dispatchEvent(new Event("input"));
    document.body.getBoundingClientRect();
    times.push(performance.now() - start);
  }
  return times;
}"""


def save_report(rows: int, path: Path, slices: int = 0) -> None:
    """Write the page of a report on distinct scores, a tenth of them of positive cases."""
    random = np.random.default_rng(0)
    truth = random.random(rows) < 0.1
    scores = 1 / (1 + np.exp(2 - random.normal(size=rows) - 2 * truth))
    by = {name: random.integers(0, slices // 2, rows) for name in "ab"} if slices else None
    ff.evaluate(truth, y_score=scores, cost_fn=10, by=by).save(path)


def timed(page: Page, name: str) -> str:
    """The median and the 95th percentile of a control's moves."""
    add = page.get_by_role("button", name="Add a requirement")
    if "requirement" in name and add.count():
        add.click()
    control = page.get_by_label(name, exact=True)
    if not control.count():
        return ""
    median, slow = np.percentile(control.evaluate(TIME_MOVES, MOVES[name]), [50, 95])
    return f"{median:.1f} ({slow:.1f})"


def main() -> None:
    """Print a Markdown table: sizes, and milliseconds as median (95th percentile)."""
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        paths = {"Simulator": Path(folder, "simulator.html")}
        paths["Simulator"].write_text(simulator_page(), "utf-8")
        for rows in (1000, 9999, 10_000_000):  # 9,999 is the most that a page holds unthinned
            paths[f"{rows:,} rows"] = path = Path(folder, f"{rows}.html")
            save_report(rows, path)

        paths["The same, with 40 slices"] = path = Path(folder, "slices.html")
        save_report(10_000_000, path, slices=40)

        chromium = os.environ.get("FOURFOLD_CHROMIUM") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium)
        print(f"Chromium {browser.version}\n")
        print(f"| Page | Size | {' | '.join(MOVES)} |\n|---|{'--:|' * (1 + len(MOVES))}")
        for title, path in paths.items():
            page = browser.new_page(viewport={"width": 1280, "height": 1000})
            page.goto(path.as_uri())
            times = " | ".join(timed(page, name) for name in MOVES)
            print(f"| {title} | {path.stat().st_size / 1000:.0f} kB | {times} |")
            page.close()


if __name__ == "__main__":
    main()
