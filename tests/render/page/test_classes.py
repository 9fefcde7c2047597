"""The page for predicted classes, against the oracle."""

from collections import Counter

import numpy as np
import oracle
import pytest

import fourfold as ff

from .reader import cells, percent

LABELS = ["ant", "bee", "cat", "dog"]
_random = np.random.default_rng(3)
CASES = [
    (str(_random.choice(LABELS)), str(_random.choice([*LABELS[:3], "?"])), 1) for _ in range(80)
]


@pytest.fixture
def page(visit):
    true, pred, _ = zip(*CASES, strict=True)
    return visit(ff.evaluate(true, pred, labels=LABELS))


def rows(page, table):
    script = (
        "(rows) => rows.map((row) => [...row.cells].map((cell) => cell.firstChild.textContent))"
    )
    return page.page.locator(table).last.locator("tbody tr").evaluate_all(script)


def test_counts_and_shares(page):
    matrix = oracle.matrix(CASES, LABELS)
    for name, grid in {
        "Counts": [map(str, row) for row in matrix],
        "Row shares": [[percent(s, 0) for s in row] for row in oracle.normalized(matrix, "true")],
        "Column shares": [[percent(s, 0) for s in r] for r in oracle.normalized(matrix, "pred")],
    }.items():
        page.press(name)
        shown = page.page.locator("[data-cell]").all_inner_texts()
        assert shown == [cell for row in grid for cell in row]
    page.page.get_by_label("Mute the diagonal").check()
    assert [page.page.locator(kind).count() for kind in (".right", ".muted")] == [0, 3]


def test_sorting_and_searching(page):
    fours = {label: oracle.against_rest(CASES, label) for label in LABELS}
    page.press("Recall")
    expected = [
        [
            label,
            *(percent(oracle.of_four(name, four)) for name in ("precision", "recall", "f1")),
            str(four.tp + four.fn),
            str(four.tp + four.fp),
        ]
        for label, four in sorted(fours.items(), key=lambda item: oracle.of_four("recall", item[1]))
    ]
    assert rows(page, ".classes") == expected
    page.page.keyboard.press("Enter")
    assert rows(page, ".classes") == expected[::-1]
    page.page.get_by_role("searchbox").fill("T")
    assert {row[0] for row in rows(page, ".classes")} == {"ant", "cat"}


def test_confusions_are_ranked(page):
    errors = Counter((t, p.replace("?", "(invalid)")) for t, p, _ in CASES if t != p)
    shown = rows(page, ".confusions")
    assert [int(row[2]) for row in shown] == [count for _, count in errors.most_common(12)]
    assert all(errors[true, pred] == int(count) for true, pred, count, _ in shown)


def test_a_chosen_class_is_kept_in_the_fragment(page):
    page.press("bee")
    page.page.wait_for_url("**#chosen=1")
    page.page.reload()
    assert cells(oracle.against_rest(CASES, "bee")).items() <= page.figures().items()
    page.press("Close")
    assert page.figures() == {}


def test_thousands_of_classes(visit):
    random = np.random.default_rng(4)
    true = np.arange(10_000) % 2000
    pred = np.where(random.random(len(true)) < 0.7, true, random.permutation(true))
    cases = list(zip(true.tolist(), pred.tolist(), [1] * len(true), strict=True))
    page = visit(ff.evaluate(true, pred))
    assert page.page.locator("*").count() < 2000
    page.page.get_by_role("searchbox").fill("77")
    page.page.locator(".classes tbody button").first.click()
    assert cells(oracle.against_rest(cases, 77)).items() <= page.figures().items()

    whole = page.page.get_by_role("img", name="The whole matrix")
    whole.click()
    chosen = int(page.text(".whole h2").split()[0])
    assert chosen == pytest.approx(1000, abs=20)
    assert cells(oracle.against_rest(cases, chosen)).items() <= page.figures().items()


def test_classes_are_restated_at_a_prevalence_but_their_counts_are_not(visit):
    """At 2%, a recall and a specificity of 0.8 give a precision of 16 / 212."""
    page = visit(ff.evaluate(ff.ConfusionMatrix([[8, 2], [2, 8]]), prevalence=0.02))
    assert ["1", "7.5%", "80.0%", "13.8%", "10", "10"] in rows(page, "table.classes")
    shown = page.page.locator("[data-figure=precision], [data-figure=tp]").all_text_contents()
    assert shown == ["8", "7.5%"]
