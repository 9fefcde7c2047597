"""The parts of a report that say where it fails: slices, and single cases."""

from collections.abc import Iterator

from fourfold._render.blocks import Block, Heading, Paragraph, Table
from fourfold._render.classes import INVALID
from fourfold._render.records import dashes_explained, shown, span, title_of
from fourfold._report.figures import amount, exact
from fourfold._report.records import Record
from fourfold._report.rows import slice_name

SLICES_SHOWN = 25
_MOST_CELLS, _IDS_SHOWN = 8, 5


def slice_blocks(model: Record) -> Iterator[Block]:
    """The slices, the worst first."""
    if not (slices := model.get("slices")):
        return
    wanted = ("recall", "precision", "roc_auc") if "positive" in model else ("macro_f1",)
    names = [name for name in wanted if name in slices[0]["metrics"]]
    listed = [s for place, s in enumerate(slices) if place < SLICES_SHOWN or "worse" in s]
    has_intervals = "low" in slices[0]["metrics"]["accuracy"]
    rows = [
        [
            slice_name(part) + " (!)" * ("worse" in part),
            amount(part["n"]),
            shown(part["metrics"]["accuracy"], "accuracy"),
            span(part["metrics"]["accuracy"], "accuracy"),
            *(shown(part["metrics"][name], name) for name in names),
        ]
        for part in listed
    ]
    yield Heading("Slices, the least accurate first")
    header = ["", "Cases", "Accuracy", "95% interval" * has_intervals, *map(title_of, names)]
    worse = frozenset((row, 2) for row, part in enumerate(listed) if "worse" in part)
    yield Table(header, rows, errors=worse)
    notes = [
        "(!) is worse than the rest beyond noise." if worse else "None is worse beyond noise.",
        dashes_explained(part["metrics"][name] for part in listed for name in names),
        "Slices are not restated." * ("target_prevalence" in model),
        f"The JSON report has all {len(slices):,}." * (len(listed) < len(slices)),
    ]
    yield Paragraph(" ".join(filter(None, notes)), quiet=True)


def case_blocks(model: Record) -> Iterator[Block]:
    """The surest mistakes or, without scores, some ids of the commonest ones."""
    cases = model.get("cases", {})
    if mistakes := cases.get("mistakes"):
        yield Heading("The most confident mistakes")
        rows = [[str(m["id"]), str(m["true"]), _predicted(m), exact(m["score"])] for m in mistakes]
        yield Table(["Id", "True", "Predicted", "Score"], rows, words=(0, 1, 2))
    elif wrong := [cell for cell in cases.get("cells", ()) if cell["true"] != cell["pred"]]:
        counts = {(cell["true"], cell["pred"]): cell["count"] for cell in model["matrix"]}
        wrong.sort(key=lambda cell: -counts[cell["true"], cell["pred"]])
        yield Heading("Some of the mistakes")
        rows = [
            [str(cell["true"]), _predicted(cell), some_ids(cell["ids"], _IDS_SHOWN)]
            for cell in wrong[:_MOST_CELLS]
        ]
        yield Table(["True", "Predicted", "Ids"], rows, words=(0, 1, 2))


def some_ids(ids: list[object], most: int) -> str:
    """The first few of some ids."""
    return ", ".join(map(str, ids[:most])) + ", …" * (len(ids) > most)


def _predicted(case: Record) -> str:
    return INVALID if case["pred"] is None else str(case["pred"])
