"""The simulator's figures, controls, lessons and questions."""

from fractions import Fraction
from itertools import groupby

import oracle
import pytest
from verification.routes import counts

from fourfold._render.page import simulator_page

from .reader import CELLS, cells, percent

READ_OUTS = (*CELLS, "accuracy", "precision", "recall", "f1")


def expected(positives, negatives, step):
    four = counts(positives, negatives, step)
    shares = {name: oracle.of_four(name, four) for name in (*READ_OUTS[4:], "flag_rate")}
    both = [shares["precision"], shares["recall"]]
    shares["mean"] = None if None in both else oracle.mean(both)
    shares["all_negative_accuracy"] = oracle.divide(negatives, positives + negatives)
    return {
        **cells(four),
        **{name: percent(share, 0) for name, share in shares.items()},
        "prevalence": percent(oracle.of_four("prevalence", four)),
        "here": str(four.fp + four.fn),
    }


def test_figures_over_the_grid(simulator):
    # Each size of each class, at every tenth position in turn; then whole sweeps of some mixes.
    grid = [
        (size, 99 - size, step)
        for size in range(100)
        for step in (0, *range(1 + size % 10, 101, 10))
    ]
    mixes = [(0, 0), (1, 99), (10, 10), (11, 9), (50, 50), (19, 28), (37, 46), (91, 91), (99, 99)]
    grid += [(*mix, step) for mix in mixes for step in range(101)]
    settings = [
        {"Threshold": step / 100}
        if step
        else {"Actual positives": p, "Actual negatives": n, "Threshold": 0}
        for p, n, step in grid
    ]
    for state, shown in zip(grid, simulator.figures_at(settings), strict=True):
        assert expected(*state).items() <= shown.items(), state


@pytest.mark.parametrize(("fp", "fn"), [(1, 1), (1, 10), (10, 1), (0.1, 0.3), (0, 1), (0, 0)])
def test_every_cheapest_position_is_listed(simulator, fp, fn):
    mixes = [(10, 10), (1, 99), (50, 50), (99, 99), (7, 0), (0, 0)]
    prices = {"Cost of a false alarm": fp, "Cost of a miss": fn}
    settings = [{"Actual positives": p, "Actual negatives": n, **prices} for p, n in mixes]
    for mix, shown in zip(mixes, simulator.figures_at(settings), strict=True):
        fours = [counts(*mix, step) for step in range(101)]
        costs = [Fraction(str(fp)) * four.fp + Fraction(str(fn)) * four.fn for four in fours]
        least = min(costs)
        runs = [list(run) for cost, run in groupby(range(101), costs.__getitem__) if cost == least]
        spans = [" to ".join(f"{s / 100:.2f}" for s in sorted({run[0], run[-1]})) for run in runs]
        assert shown["ranges"].replace(" or ", ", ") == "at " + ", ".join(spans)
        assert Fraction(shown["best"]) == least


def test_presets(simulator):
    assert simulator.read(*READ_OUTS) == "8 3 2 7 75% 73% 80% 76%"
    for name, figures in {
        "Rare positives": "0 0 1 99 99% — 0% —",
        "F1 against the mean": "1 0 49 50 51% 100% 2% 4%",
        "Balanced": "8 3 2 7 75% 73% 80% 76%",
    }.items():
        simulator.press(name)
        assert simulator.read(*READ_OUTS) == figures
        dots = [simulator.page.locator(f".dot.{cell}").count() for cell in CELLS]
        assert dots == [int(count) for count in figures.split()[:4]]


def test_dragging(simulator):
    mouse = simulator.page.mouse
    mouse.move(*simulator.spot("The scores", 0.5))
    mouse.down()
    for place, figures in {
        0.34: "10 5 0 5 75% 67% 100% 80%",
        0.9: "1 0 9 10 55% 100% 10% 18%",
        1.2: "0 0 10 10 50% — 0% —",
        0.7: "5 1 5 9 70% 83% 50% 63%",
    }.items():
        mouse.move(*simulator.spot("The scores", place))
        assert simulator.read(*READ_OUTS) == figures
    mouse.up()
    mouse.move(*simulator.spot("The scores", 0.1))
    assert simulator.threshold() == 0.7


def test_keys(simulator):
    simulator.box().fill("0.71")
    for key, figures in {
        "ArrowRight": "4 1",
        "ArrowLeft": "5 1",
        "Home": "10 10",
        "End": "0 0",
    }.items():
        simulator.slider().press(key)
        assert simulator.read("tp", "fp") == figures
    said = simulator.slider().get_attribute("aria-valuetext")
    assert said == "1: Caught 0, Missed 10, False alarms 0, Cleared 10"


@pytest.mark.parametrize(
    ("chart", "across", "up", "figures"),
    [
        ("ROC", 0.5, 1, "10 5"),
        ("Precision and recall", 0.5, 0.84, "5 1"),
        ("Cost", 0.9, 0.5, "1 0"),
    ],
)
def test_a_click_on_a_curve_moves_the_threshold(simulator, chart, across, up, figures):
    simulator.page.mouse.click(*simulator.spot(chart, across, up))
    assert simulator.read("tp", "fp") == figures


def test_bad_values_change_nothing(visit):
    page = visit(simulator_page(), "positives=100&negatives=x&threshold=0.505&costFp=-1&costFn=10")
    page.box("Actual positives as a number").fill("2.5")
    page.box("Cost of a miss").fill("-3")
    assert page.read(*CELLS, "here") == "8 3 2 7 23"


LESSONS = [
    ["3 false alarms and 2 misses for 2 and 3", "stays at 75% and F1 at 76%", "(73% to 80%)",
     "(80% to 73%)", "35 have no miss, 28 have no false alarm, and 0 are"],
    ["99% accurate, with a recall of 0%", "28 most accurate positions, 28 flag nothing",
     "33%, only at 0.68, where accuracy is 96%", "a true 0%", "9,801 mixes",
     "in 8,064, ties in 123 and loses in 1,614"],
    ["up 10 times, down 6 times and stays 79", "5 / 6 at 0.71 to 4 / 5 at 0.72", "only 21"],
    ["precision is 100% and recall 2%", "mean, 51%", "2 / 51"],
    ["Precision reads —"],
    ["0.50 costs 23, while 0.32 to 0.34 cost 5", "75% against 75%", "start at 0.73",
     "the 26 most accurate"],
]  # fmt: skip


def test_lessons_state_the_right_figures(simulator):
    texts = simulator.page.locator("[data-lesson]").all_inner_texts()
    for text, claims in zip(texts, LESSONS, strict=True):
        assert [claim for claim in claims if claim not in text] == []


def test_lessons_set_the_controls(simulator):
    for name, figures in {
        "After the swap": "8 2 3 7 5", "Before the swap": "8 3 2 7 5",
        "Flag nothing": "0 0 1 99 1", "Best F1": "1 4 0 95 4", "One step higher": "0 3 1 96 4",
        "At 0.71": "5 1 5 9 6", "At 0.72": "4 1 6 9 7", "Flag one case": "1 0 49 50 49",
        "Nothing flagged": "0 0 10 10 10", "No positives": "0 3 0 7 3", "No cases": "0 0 0 0 0",
        "Dear misses": "10 5 0 5 5", "Dear false alarms": "4 0 6 10 6", "Equal costs": "8 3 2 7 5",
    }.items():  # fmt: skip
        simulator.press(name)
        assert simulator.read(*CELLS, "here") == figures, name


def test_questions(simulator):
    answers = {"99% and 0%": "0 0 1 99", "precision and recall": "8 2 3 7", "down": "4 1 6 9"}
    questions = simulator.page.locator("[data-question]").all()
    for question, (answer, figures) in zip(questions, answers.items(), strict=True):
        right = []
        for choice in question.get_by_role("button").all():
            choice.click()
            if question.get_by_role("status").inner_text().startswith("Right."):
                right.append(choice.inner_text())
        assert right == [answer]
        assert simulator.read(*CELLS) == figures
