"""Show a report in a real JupyterLab, in a notebook that is trusted and in one that is not.

Run with `make check-jupyter`. It needs Chromium, as the page's tests do, and leaves its screenshots
in build/jupyter.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import jupyterlab
import nbformat
from playwright.sync_api import Page, expect, sync_playwright

import fourfold as ff

ROOT = Path(__file__).parent.parent.resolve()
SHOTS = ROOT / "build/jupyter"
TRIAGE = str(ROOT / "examples/triage.csv")
ANSWER = "The model is right in"


def check(page: Page) -> None:
    """The saved output is not trusted. Running the cell again gives one that is."""
    expect(page.locator(".jp-OutputArea").get_by_text(ANSWER)).to_be_visible(timeout=90_000)
    assert not page.locator(".jp-OutputArea iframe").count()
    page.screenshot(path=SHOTS / "untrusted.png")

    expect(page.get_by_text("| Idle")).to_be_visible(timeout=90_000)
    page.locator(".jp-InputArea-editor").first.click()
    page.keyboard.press("Control+Enter")
    frame = page.frame_locator(".jp-OutputArea iframe")
    frame.locator("[data-key='table 2']").click(timeout=90_000)
    expect(page.locator(".fourfold-brief")).to_be_hidden()
    page.wait_for_timeout(1000)
    expect(frame.locator(".explorer .distribution")).to_be_in_viewport()
    page.screenshot(path=SHOTS / "trusted.png")


def main() -> None:
    """Start a JupyterLab of its own on this computer, and end it."""
    SHOTS.mkdir(parents=True, exist_ok=True)
    saved = nbformat.v4.new_output("display_data", {"text/html": ff.evaluate(TRIAGE)._repr_html_()})
    cell = nbformat.v4.new_code_cell(
        f"import fourfold as ff\nff.evaluate({TRIAGE!r})", outputs=[saved]
    )
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        nbformat.write(
            nbformat.v4.new_notebook(cells=[cell], metadata=kernel), Path(folder, "a.ipynb")
        )
        command = [
            sys.executable,
            "-m",
            "jupyterlab",
            "--no-browser",
            "--allow-root",
            "--ip=127.0.0.1",
        ]
        command += ["--LabApp.news_url=", "--LabApp.extension_manager=readonly"]
        command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
        own = dict.fromkeys(("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR"), f"{folder}/.jupyter")
        with subprocess.Popen(
            command, cwd=folder, env=os.environ | own, stderr=subprocess.PIPE, text=True
        ) as lab:
            try:
                lines = (
                    re.search(r"(http://127.0.0.1:\d+/lab)(\?token=\w+)", line)
                    for line in lab.stderr
                )
                address, token = next(filter(None, lines)).groups()
                chromium = os.environ.get("FOURFOLD_CHROMIUM") or shutil.which("chromium")
                page = playwright.chromium.launch(executable_path=chromium).new_page()
                page.set_viewport_size({"width": 1400, "height": 900})
                page.goto(f"{address}/tree/a.ipynb{token}")
                check(page)
            finally:
                lab.terminate()
    print(f"Every check passed in JupyterLab {jupyterlab.__version__}.")


if __name__ == "__main__":
    main()
