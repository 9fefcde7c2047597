"""A real Chromium, offline, in which any error or request fails the test."""

import os
import shutil
from pathlib import Path

import pytest

from fourfold._render.page import simulator_page

from .reader import Reader

NO_BROWSER = "the page's tests need Chromium: put it on PATH or name it in FOURFOLD_CHROMIUM"


def pytest_itemcollected(item):
    """This folder's tests in a browser are slow. The quick ones are in `tests/verification`."""
    if "browser" in item.fixturenames:
        item.add_marker(pytest.mark.slow)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Give every skip the same place, so that the summary has one line for them all."""
    report = yield
    if report.skipped and NO_BROWSER in str(report.longrepr):
        report.longrepr = (__file__, 1, NO_BROWSER)
    return report


def without_browser():
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(NO_BROWSER)


@pytest.fixture(scope="package")
def browser():
    try:
        from playwright.sync_api import Error, sync_playwright
    except ImportError:
        without_browser()
    with sync_playwright() as playwright:
        installed = shutil.which("chromium") or shutil.which("chromium-browser")
        path = os.environ.get("FOURFOLD_CHROMIUM") or installed
        if not path and not Path(playwright.chromium.executable_path).exists():
            without_browser()
        try:
            browser = playwright.chromium.launch(executable_path=path)
        except Error:
            if path:
                raise
            without_browser()  # Playwright's own download may lack the system's libraries
        yield browser.new_context(offline=True)
        browser.close()


@pytest.fixture(scope="package")
def tab(browser):
    return browser.new_page()


@pytest.fixture
def visit(tab, tmp_path):
    """Open a report, or the text of a page, from a file."""
    faults, files = [], []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: faults.append(message.text),
        "request": lambda request: request.url in files or faults.append(request.url),
    }

    def visit(report, fragment="", width=1280):
        path = tmp_path / f"{len(files)}.html"
        if isinstance(report, str):
            path.write_text(report, "utf-8")
        else:
            report.save(path)
        files.append(path.as_uri())
        tab.set_viewport_size({"width": width, "height": 720})
        tab.goto(f"{path.as_uri()}#{fragment}")
        return Reader(tab).settled()

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield visit
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not faults


@pytest.fixture
def phone(browser, tmp_path):
    """Open a report, or the text of a page, on a touch screen."""
    device = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}
    context = browser.browser.new_context(offline=True, **device)

    def opened(report):
        path = tmp_path / "phone.html"
        path.write_text(report, "utf-8") if isinstance(report, str) else report.save(path)
        page = context.new_page()
        page.goto(path.as_uri())
        return Reader(page).settled()

    yield opened
    context.close()


@pytest.fixture
def simulator(visit):
    return visit(simulator_page())
