"""Trends and shown columns on the page."""

import pandas as pd
import pytest
from running import EXAMPLES

import fourfold as ff

MARKUP = "<img src=x onerror=alert(1)></script>"


def test_a_trend_has_a_point_for_each_period_within_its_band(visit, tab):
    frame = pd.read_csv(EXAMPLES / "orders.csv")
    visit(ff.evaluate(data=frame, by="day:month"))
    chart = tab.locator("#trends section").first
    assert chart.locator("h2").inner_text() == "Prevalence and flag rate by month"
    assert "2026-02" in chart.locator("svg").text_content()
    dots = chart.locator("circle.first").all()
    first, second, third = (float(dot.get_attribute("cy")) for dot in dots)
    a, b, c = frame["label"].groupby(frame["day"].str[:7]).mean()
    assert (second - first) / (third - first) == pytest.approx((b - a) / (c - a))
    corners = chart.locator("polygon.first").get_attribute("points").split()
    assert float(corners[0].split(",")[1]) > first > float(corners[-1].split(",")[1])


@pytest.mark.parametrize("output", [{"y_score": [0.2, 0.1, 0.9]}, {"y_pred": [0, 0, 1]}])
def test_a_cell_lists_the_shown_text_as_text_without_ids(visit, tab, output):
    visit(ff.evaluate([1, 0, 1], **output, show={"text": [MARKUP, "other", "third"]}))
    tab.locator(".cells .fn").first.click()
    assert MARKUP in "".join(tab.locator(".cases").all_inner_texts())
    assert not tab.locator("img").count()


def test_much_text_does_not_bloat_the_page(folder):
    size = 30_000
    text = [f"{n} {'긴 문장 ' * 60}" for n in range(size)]
    true, pred = ([n // step % 40 for n in range(size)] for step in (1, 40))
    ff.evaluate(true, pred, show={"text": text}).save("a.html")
    assert (folder / "a.html").stat().st_size < 1_000_000


def test_a_labelled_sample_has_whole_counts_and_no_figures_for_a_slice_without_labels(visit, tab):
    frame = pd.read_csv(EXAMPLES / "orders.csv")
    is_labelled = (frame["id"] % 7 == 0) & (frame["region"] != "Asia")
    frame["label"] = frame["label"].where(is_labelled)
    reader = visit(ff.evaluate(data=frame, missing="unlabelled", by="region"))
    reader.type("Threshold as a number", "0.3")
    flags = frame["score"] >= 0.5
    weight = flags.map(flags.value_counts() / flags[is_labelled].value_counts())
    caught = weight[(frame["label"] == 1) & (frame["score"] >= 0.3)].sum()
    assert f"{round(caught):,}" in tab.locator(".cells .tp").first.inner_text().split()
    asia = tab.locator(".live tr", has_text="Asia").locator("td").all_inner_texts()
    assert asia == [f"{(frame['region'] == 'Asia').sum():,}", *"—" * 6]
