"""A comparison of two models as a document."""

from collections.abc import Iterator

from fourfold._render.blocks import Block, Bullets, Heading, Paragraph, Table
from fourfold._render.checks import checks_beside
from fourfold._render.document import finding_blocks, weights_and_groups
from fourfold._render.failures import SLICES_SHOWN, some_ids
from fourfold._render.records import figure, in_sentence, methods_used, title_of
from fourfold._report.figures import UNDEFINED, amount, decimal, exact
from fourfold._report.records import Record
from fourfold._report.rows import slice_name
from fourfold._wording import plural

_DECIDING = ("accuracy", "roc_auc")
_IDS_SHOWN = 12


def comparison_blocks(model: Record) -> Iterator[Block]:
    """The whole comparison."""
    yield Heading(comparison_title(model))
    yield from sides(model)
    yield from verdict_blocks(model)
    yield from finding_blocks(model)
    yield from difference_blocks(model)


def comparison_title(model: Record) -> str:
    """What is compared."""
    return f"Two models on the same {plural(model['n'], 'case')}"


def sides(model: Record) -> Iterator[Block]:
    """Which model is which."""
    for side, found in model["models"].items():
        at = f", at a threshold of {exact(found['threshold'])}" if "threshold" in found else ""
        yield Paragraph(f"{side} = {found['name']}{at}", quiet=True)
    yield from (Paragraph(line, quiet=True) for line in weights_and_groups(model))


def verdict_blocks(model: Record) -> Iterator[Block]:
    """Which model is better, if either is, and whether the checks pass."""
    metrics = model["metrics"]
    deciding = [*_DECIDING, *("macro_f1",) * ("f1" not in metrics)]
    changed = f"Of a's answers, b fixes {model['fixed']:,} and breaks {model['broken']:,}."
    yield Heading("Verdict")
    yield Bullets(
        [*(_verdict(name, metrics[name]) for name in deciding if name in metrics), changed]
    )
    yield from checks_beside(
        model,
        "95% interval",
        lambda check: _interval(metrics[check["metric"]], check["metric"]),
        Paragraph("A check passes only if the whole interval of b - a meets it.", quiet=True),
    )


def difference_blocks(model: Record) -> Iterator[Block]:
    """The figures behind the verdict."""
    metrics = model["metrics"]
    yield Heading("Differences")
    rows = [
        [
            title_of(name),
            *(figure(found[side], name) for side in "ab"),
            _signed(found["difference"], name),
            _interval(found, name),
            UNDEFINED if found.get("p_value") is None else _p(found["p_value"]),
            found.get("better") or "",
        ]
        for name, found in metrics.items()
    ]
    yield Table(["", "a", "b", "b - a", "95% interval", "p", "Better"], rows)
    reasons = [f"{title_of(n)}: {m['undefined']}." for n, m in metrics.items() if "undefined" in m]
    yield Paragraph(" ".join([methods_used(metrics), *reasons]), quiet=True)
    yield from _slices(model)
    yield from _what_moved(model)


def _verdict(name: str, found: Record) -> str:
    title = in_sentence(title_of(name))
    if found["difference"] is None:
        return f"They cannot be compared by {title}: {found['undefined']}."
    change = (
        f"b - a is {_signed(found['difference'], name)} (95% interval {_interval(found, name)})"
    )
    if found["better"]:
        return f"{found['better']} has the better {title}: {change}."
    return f"There is no clear difference in {title}: {change}."


def _slices(model: Record) -> Iterator[Block]:
    if not (slices := model.get("slices")):
        return
    rows = []
    for place, part in enumerate(slices):
        found = part["metrics"]["accuracy"]
        if place < SLICES_SHOWN or found["better"] == "a":
            counts = (amount(part[key]) for key in ("n", "fixed", "broken"))
            change = _signed(found["difference"], "accuracy"), _interval(found, "accuracy")
            rows.append([slice_name(part), *counts, *change, found["better"] or ""])
    yield Heading("Accuracy by slice, the least improved first")
    yield Table(["", "Cases", "Fixed", "Broken", "b - a", "95% interval", "Better"], rows)
    note = (
        f"A model is named better only beyond noise, allowing for {plural(len(slices), 'slice')}."
    )
    yield Paragraph(note + " The JSON report has them all." * (len(rows) < len(slices)), quiet=True)


def _what_moved(model: Record) -> Iterator[Block]:
    if classes := model["classes"]:
        yield Heading("The classes that moved most")
        rows = [
            [
                str(entry["label"]),
                *(amount(entry[key]) for key in ("n", "fixed", "broken")),
                *(decimal(entry["recall"][side]) for side in "ab"),
            ]
            for entry in classes
        ]
        yield Table(["", "Cases", "Fixed", "Broken", "Recall a", "Recall b"], rows)
    if any((cases := model.get("cases", {})).values()):
        yield Heading("The cases that changed")
        yield Bullets(
            [f"{k.title()}: {some_ids(ids, _IDS_SHOWN)}" for k, ids in cases.items() if ids]
        )


def _signed(value: float | None, name: str) -> str:
    text = figure(value, name)
    return f"+{text}" if value and text[0].isdigit() else text


def _interval(found: Record, name: str) -> str:
    if "low" not in found:
        return UNDEFINED
    return f"{_signed(found['low'], name)} to {_signed(found['high'], name)}"


def _p(value: float) -> str:
    return decimal(max(value, 1e-300))  # a chance too small for a float is still not 0
