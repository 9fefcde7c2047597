"""A metric of the four counts takes one entry and one expected value, and then works everywhere."""

import pytest
from running import as_json, run, write
from strategies import close_to
from tables.test_counts import BY_HAND, SAMPLE

import fourfold as ff
from fourfold._metrics.catalog import METRICS
from fourfold._metrics.entry import CountMetric

from .grid import CELLS

OF_COUNTS = [metric.name for metric in METRICS if isinstance(metric, CountMetric)]
each_metric = pytest.mark.parametrize("name", [name for name in OF_COUNTS if name in BY_HAND])

# The sample's cases, flagged by a score of 1.
ROWS = [(1, 1)] * SAMPLE.tp + [(0, 1)] * SAMPLE.fp + [(1, 0)] * SAMPLE.fn + [(0, 0)] * SAMPLE.tn
TRUTH, FLAGS = zip(*ROWS, strict=True)


def test_every_entry_has_an_expected_value():
    lacking = [name for name in OF_COUNTS if name not in BY_HAND]
    assert not lacking, f"Work out {lacking} for {SAMPLE}, and add it to BY_HAND in test_counts.py."


@each_metric
def test_in_tables_curves_and_intervals(name):
    matrix = ff.ConfusionMatrix.from_predictions(TRUTH, FLAGS)
    expected = close_to(BY_HAND[name])
    assert SAMPLE.metric(name) == expected
    assert matrix.metric(name) == expected
    assert matrix.per_class(name)[1] == expected
    assert ff.Sweep.from_scores(TRUTH, FLAGS).curve(name)[0][1] == expected
    estimate = ff.interval(SAMPLE, name)
    assert estimate.value == expected
    assert estimate.low < BY_HAND[name] < estimate.high


@each_metric
def test_as_a_goal_a_requirement_and_a_check(name, folder):
    write("label,score\n" + "".join(f"{true},{flag}\n" for true, flag in ROWS))
    # Only the sample's own threshold flags some but not all.
    some = f"--require 'flagged>0' --require 'flagged<{len(ROWS)}'"
    near = f"{name}>{BY_HAND[name] - 1e-9}", f"{name}<{BY_HAND[name] + 1e-9}"
    expected = close_to(BY_HAND[name])
    for goal in ("--maximize", "--minimize"):
        rules = f"--require '{near[0]}' --check '{near[1]}'"
        report = as_json(f"report a.csv {goal} {name} {some} {rules} --interval none")
        assert report["metrics"][name]["value"] == expected
        assert report["decision"]["value"] == expected
        assert report["decision"]["requirements"][-1]["value"] == expected
        assert report["checks"][0]["value"] == expected


def test_in_the_list_of_metrics():
    listed = run("metrics --format markdown").out
    assert [name for name in OF_COUNTS if f"### {name}\n" not in listed] == []


@each_metric
def test_on_the_page(name, simulator_tab):
    counts = {cell: getattr(SAMPLE, cell) for cell in CELLS}
    found = simulator_tab.evaluate("(given) => $metrics.metric(...given)", [name, counts])
    assert found == close_to(BY_HAND[name])


def test_among_the_pages_objectives(browser, tmp_path):
    ff.evaluate(TRUTH, y_score=FLAGS).save(tmp_path / "page.html")
    with browser.new_page() as tab:
        tab.goto((tmp_path / "page.html").as_uri())
        options = tab.get_by_role("combobox", name="Objective", exact=True).locator("option")
        offered = options.evaluate_all("(options) => options.map((option) => option.value)")
    assert [name for name in OF_COUNTS if name not in offered] == []
