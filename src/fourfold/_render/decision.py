"""The part of a report that says which threshold to ship."""

from collections.abc import Iterator

from fourfold._render.blocks import Block, Heading, Paragraph, Table
from fourfold._render.checks import requirement_table
from fourfold._render.records import figure, in_sentence, title_of
from fourfold._report.figures import amount, exact
from fourfold._report.records import Record
from fourfold._wording import joined

_MOST_TIES = 8


def rule(model: Record, threshold: float) -> str:
    """`score >= 0.33`."""
    return f"score {'<=' if model.get('lower_is_positive') else '>='} {exact(threshold)}"


def decision_blocks(model: Record) -> Iterator[Block]:
    """The chosen threshold with its ties, its cost beside the alternatives, and how sure it is."""
    decision, cost = model.get("decision"), model.get("cost")
    if decision:
        name = decision["objective"]
        subject = "The total cost" if name == "cost" else title_of(name)
        yield Heading(f"{_what_was_chosen(decision)}: {exact(decision['threshold'])}")
        ties = f" {_ties(model)}" * decision.get("feasible", True)
        yield Paragraph(f"{subject} there is {figure(decision['value'], name)}.{ties}")
    elif cost:
        yield Heading("Cost")
    if cost:
        alarm, miss = (_price(model, cell) for cell in ("fp", "fn"))
        yield Paragraph(f"A false alarm costs {alarm} and a miss {miss}.")
        yield Table(["", "Total cost"], [[what, amount(price)] for what, price in _prices(model)])
    if decision and "requirements" in decision:
        yield requirement_table(decision)
    if decision and "stability" in decision:
        yield Paragraph(_stability(decision))


def _what_was_chosen(decision: Record) -> str:
    if not decision.get("feasible", True):
        return "No threshold meets the requirements. The closest"
    allowed = " allowed" * ("requirements" in decision)
    if decision["objective"] == "cost":
        return f"Cheapest threshold{allowed}"
    extreme = "highest" if decision["direction"] == "maximize" else "lowest"
    return f"Threshold with the {extreme} {in_sentence(title_of(decision['objective']))}{allowed}"


def _price(model: Record, cell: str) -> str:
    if not isinstance(price := model["cost"][f"per_{cell}"], str):
        return amount(price)
    column = model.get("columns", {}).get(f"cost_{cell}")
    return f"its row's {column or 'own cost'}"


def _prices(model: Record) -> Iterator[tuple[str, float]]:
    cost, decision = model["cost"], model.get("decision")
    if decision:
        how = "chosen" if "requirements" in decision else "cheapest"
        yield f"{rule(model, decision['threshold'])} ({how})", cost["at_decision"]
        if model["threshold_source"] == "given":
            yield f"{rule(model, model['threshold'])} (given)", cost["total"]
        yield f"{rule(model, cost['default_threshold'])} (default)", cost["at_default"]
    if "predictions" in cost or not decision:
        yield "the predicted classes", cost.get("predictions", cost["total"])
    yield "flag nothing", cost["flag_nothing"]
    yield "flag everything", cost["flag_all"]


def _stability(decision: Record) -> str:
    found, name = decision["stability"], decision["objective"]
    low, high = (exact(float(f"{end:.4g}")) for end in found["range"])
    text = (
        f"Thresholds from {low} to {high} could do as well on other data: the best one lay there "
        f"in 95% of {found['resamples']:,} resamples."
    )
    if found["out_of_bag"] is not None:
        text += (
            f" On the cases that a resample left out, "
            f"{'the cost' if name == 'cost' else in_sentence(title_of(name))} came to "
            f"{figure(found['out_of_bag'], name)}."
        )
    if infeasible := found["infeasible_resamples"]:
        text += f" In {infeasible:,} resamples no threshold could be chosen."
    return text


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
