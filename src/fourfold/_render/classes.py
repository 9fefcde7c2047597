"""The parts of a report that say where the errors are: the matrix, and the table of classes."""

from collections.abc import Iterator
from heapq import nlargest, nsmallest

from fourfold._render.blocks import Block, Heading, Paragraph, Table
from fourfold._render.records import shown, title_of
from fourfold._report.figures import UNDEFINED, amount, percent
from fourfold._report.records import Record

LARGEST_GRID = 15
INVALID = "(invalid)"
_LISTED = 10
_LONGEST_HEADER = 12
_COLUMNS = ("precision", "recall", "f1")


def matrix_blocks(model: Record) -> Iterator[Block]:
    """The grid with its totals or, for many classes, the commonest confusions."""
    if len(model["labels"]) > LARGEST_GRID:
        yield from _confusions(model)
        return
    yield Heading("Confusion matrix")
    yield _grid(model)
    if counts := model.get("counts"):
        words = {"tp": "Caught", "fn": "missed", "fp": "false alarms", "tn": "cleared"}
        if "invalid" in model:
            words["tn"] = "not flagged"
        cells = (f"{word} ({cell.upper()}) {amount(counts[cell])}" for cell, word in words.items())
        yield Paragraph(", ".join(cells) + ".", quiet=True)


def class_blocks(model: Record) -> Iterator[Block]:
    """Each class or, for many, the worst ones, and then the averages."""
    classes = model["classes"]
    extra = {"jaccard": "shape" in model, "roc_auc": "macro_roc_auc" in model["metrics"]}
    columns = [*_COLUMNS, *(name for name, is_wanted in extra.items() if is_wanted)]
    if len(classes) > LARGEST_GRID:
        occurring = [entry for entry in classes if entry["support"] or entry["predicted"]]
        classes = worst_by_f1(occurring, _LISTED)
        yield Heading(f"The {len(classes)} worst of {len(model['classes']):,} classes, by F1")
    else:
        yield Heading("Classes")
    rows = [class_row(entry, columns) for entry in classes]
    for average in ("macro", "weighted"):
        values = [shown(model["metrics"][f"{average}_{name}"], name) for name in columns]
        rows.append([f"{average} average", *values, "", ""])
    yield Table(["", *map(title_of, columns), "Actual", "Predicted"], rows)
    for entry in classes:
        records = [entry["metrics"][name] for name in columns]
        if reasons := dict.fromkeys(r["undefined"] for r in records if "undefined" in r):
            yield Paragraph(f"{UNDEFINED} {entry['label']}: {' and '.join(reasons)}.", quiet=True)


def worst_by_f1(classes: list[Record], most: int) -> list[Record]:
    """The classes with the lowest F1, the larger first among equals."""
    return nsmallest(most, classes, key=lambda e: (e["metrics"]["f1"]["value"] or 0, -e["support"]))


def class_row(entry: Record, names: list[str]) -> list[str]:
    """A class with the named metrics, and how often it is true and predicted."""
    values = (shown(entry["metrics"][name], name) for name in names)
    return [str(entry["label"]), *values, amount(entry["support"]), amount(entry["predicted"])]


def _grid(model: Record) -> Table:
    labels, classes = model["labels"], model["classes"]
    counts = {(cell["true"], cell["pred"]): cell["count"] for cell in model["matrix"]}
    names = [str(label) for label in labels]
    header = names
    if len(names) > 2 and (max(map(len, names)) > _LONGEST_HEADER or sum(map(len, names)) > 48):
        header = [chr(ord("A") + place) for place in range(len(names))]
        names = [f"{letter}  {name}" for letter, name in zip(header, names, strict=True)]
    columns, totals = list(labels), [entry["predicted"] for entry in classes]
    if "invalid" in model:
        columns, header, totals = [*columns, None], [*header, INVALID], [*totals, model["invalid"]]
    rows = []
    for name, entry in zip(names, classes, strict=True):
        cells = [counts.get((entry["label"], pred), 0) for pred in columns]
        rows.append([name, *map(amount, cells), amount(entry["support"])])
    rows.append(["total", *map(amount, totals), amount(sum(totals))])
    errors = frozenset(
        (labels.index(true), columns.index(pred) + 1) for true, pred in counts if true != pred
    )
    return Table(["true \\ predicted", *header, "total"], rows, errors=errors)


def _confusions(model: Record) -> Iterator[Block]:
    wrong = [cell for cell in model["matrix"] if cell["true"] != cell["pred"]]
    yield Heading("Commonest confusions")
    if not wrong:
        yield Paragraph("There are none: every prediction is right.")
        return
    support = {entry["label"]: entry["support"] for entry in model["classes"]}
    rows = [
        [
            str(cell["true"]),
            INVALID if cell["pred"] is None else str(cell["pred"]),
            amount(cell["count"]),
            percent(cell["count"] / support[cell["true"]]),
        ]
        for cell in nlargest(_LISTED, wrong, key=lambda cell: cell["count"])
    ]
    yield Table(["True", "Predicted", "Cases", "Of the true class"], rows, words=(0, 1))
