"""Use each kind of page in Firefox, and fail if a figure differs from the library's.

Run with `make check-firefox`. It needs `firefox-esr` or `firefox` on PATH, and leaves its
screenshots in build/firefox.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

from marionette_driver import By
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

import fourfold as ff
from fourfold._render.page import simulator_page

ROOT = Path(__file__).parent.parent
SHOTS = ROOT / "build/firefox"
FRAUD = {"data": ROOT / "examples/fraud.csv", "cost_fp": 5, "cost_fn": "amount"}


def visit(browser: Marionette, name: str, report) -> None:
    """Open a report or the text of a page, and take its picture."""
    path = SHOTS / f"{name}.html"
    path.write_text(report, "utf-8") if isinstance(report, str) else report.save(path)
    browser.navigate(path.as_uri())
    browser.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
    (SHOTS / f"{name}.png").write_bytes(browser.screenshot(format="binary"))
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")


def figure(browser: Marionette, name: str) -> str:
    """The text of a live figure."""
    return browser.find_element(By.CSS_SELECTOR, f"[data-figure={name}]").text


def check(browser: Marionette) -> None:
    """Type, drag and click."""
    visit(browser, "fraud", report := ff.evaluate(**FRAUD, require="flagged<=300"))
    assert figure(browser, "answer").startswith(f"Flag at {report.decision.threshold} or above")
    box = browser.find_element(By.CSS_SELECTOR, "[aria-label='Threshold as a number']")
    box.send_keys(Keys.END, Keys.BACK_SPACE * 7, "0,4")
    assert figure(browser, "tp") == str(report.sweep.at(0.4).tp)
    chart = browser.find_element(By.CSS_SELECTOR, ".distribution")
    mouse = browser.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    mouse.pointer_move(0, 0, origin=chart).pointer_down().pointer_move(150, 0, origin=chart)
    mouse.pointer_up().perform()
    assert (dragged := float(box.get_property("value"))) > 0.6
    assert figure(browser, "tp") == str(report.sweep.at(dragged).tp)

    visit(browser, "orders", ff.evaluate(data=ROOT / "examples/orders.csv", by="day:week"))
    assert browser.find_elements(By.CSS_SELECTOR, "#trends polygon")
    visit(browser, "triage", report := ff.evaluate(data=ROOT / "examples/triage.csv"))
    browser.find_element(By.CSS_SELECTOR, "[data-key='table 2']").click()
    assert (
        f"{report.metric('roc_auc[severe]'):.3f}"
        in browser.find_element(By.CLASS_NAME, "explorer").text
    )
    visit(browser, "simulator", simulator_page())
    assert figure(browser, "f1") == "76%"
    visit(browser, "models", ff.compare(data=sorted(ROOT.glob("examples/tickets_*.csv"))))


def main() -> None:
    """Start a Firefox of its own, and end it."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        raise SystemExit("Firefox is not on PATH. On Debian: apt-get install firefox-esr")
    SHOTS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as profile:
        Path(profile, "user.js").write_text('user_pref("marionette.port", 0);\n')
        command = [program, "--headless", "--marionette", "--offline", "--profile", profile]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as firefox:
            try:
                port = next(line for line in firefox.stdout if "Listening on port" in line).split()[
                    -1
                ]
                browser = Marionette("127.0.0.1", port=int(port))
                version = browser.start_session()["browserVersion"]
                browser.set_window_rect(width=1280, height=1000)
                check(browser)
                browser.delete_session()
            finally:
                firefox.terminate()
    print(f"Every check passed in Firefox {version}.")


if __name__ == "__main__":
    main()
