import pytest
from render.page.conftest import browser, pytest_runtest_makereport  # noqa: F401
from running import run

from . import grid


@pytest.fixture(scope="package")
def simulator_tab(browser, tmp_path_factory):  # noqa: F811
    path = tmp_path_factory.mktemp("simulator") / "simulator.html"
    assert run(f"simulate -o '{path}'").status == 0
    tab = browser.new_page()
    tab.goto(path.as_uri())
    return tab


@pytest.fixture(scope="package")
def python_grid():
    return grid.of_python()


@pytest.fixture(scope="package")
def page_grid(simulator_tab):
    return grid.of_page(simulator_tab)


@pytest.fixture(params=["python", "page"])
def engine(request):
    """The whole grid as one of the two engines computes it."""
    return request.getfixturevalue(f"{request.param}_grid")
