"""The part of a report that says which threshold to ship."""

from collections.abc import Iterator

from fourfold._render.blocks import Block, Heading, Paragraph, Table
from fourfold._render.records import figure, in_sentence, title_of
from fourfold._report.entries import Record
from fourfold._report.figures import amount, exact
from fourfold.errors import joined

_MOST_TIES = 8


def rule(model: Record, threshold: float) -> str:
    """`score >= 0.33`."""
    return f"score {'<=' if model.get('lower_is_positive') else '>='} {exact(threshold)}"


def decision_blocks(model: Record) -> Iterator[Block]:
    """The chosen threshold with its ties, and its cost beside the alternatives."""
    decision, cost = model.get("decision"), model.get("cost")
    if decision:
        name, threshold = decision["objective"], exact(decision["threshold"])
        value = figure(decision["value"], name)
        if name == "cost":
            yield Heading(f"Cheapest threshold: {threshold}")
            goal = f"The total cost there is {value}."
        else:
            extreme = "highest" if decision["direction"] == "maximize" else "lowest"
            yield Heading(
                f"Threshold with the {extreme} {in_sentence(title_of(name))}: {threshold}"
            )
            goal = f"{title_of(name)} there is {value}."
        yield Paragraph(f"{goal} {_ties(model)}")
    elif cost:
        yield Heading("Cost")
    if cost:
        yield Paragraph(
            f"A false alarm costs {amount(cost['fp'])} and a miss {amount(cost['fn'])}."
        )
        yield Table(["", "Total cost"], [[what, amount(price)] for what, price in _prices(model)])


def _prices(model: Record) -> Iterator[tuple[str, float]]:
    cost, decision = model["cost"], model.get("decision")
    if decision:
        yield f"{rule(model, decision['threshold'])} (cheapest)", decision["value"]
    if model.get("threshold_source") == "given":
        yield f"{rule(model, model['threshold'])} (given)", cost["total"]
    if "default_threshold" in cost:
        yield f"{rule(model, cost['default_threshold'])} (default)", cost["at_default"]
    if "predictions" in cost or "default_threshold" not in cost:
        yield "the predicted classes", cost.get("predictions", cost["total"])
    yield "flag nothing", cost["flag_nothing"]
    yield "flag everything", cost["flag_all"]


def _ties(model: Record) -> str:
    ties = model["decision"]["ties"]
    lower = model.get("lower_is_positive", False)
    spans = [_span(low, high, lower=lower) for low, high in ties[:_MOST_TIES]]
    if len(ties) > _MOST_TIES:
        spans.append(f"in {len(ties) - _MOST_TIES:,} more ranges, listed in the JSON report,")
    return f"Any threshold {joined(spans, 'or')} does as well.".replace("  ", " ")


def _span(low: float | None, high: float | None, *, lower: bool) -> str:
    start = "" if low is None else f"{'from' if lower else 'above'} {exact(low)}"
    end = "" if high is None else f"{'below' if lower else 'up to'} {exact(high)}"
    if start and end:
        return f"{start} {'to ' if lower else 'and '}{end}"
    return f"{start} up" if start and lower else start or end
