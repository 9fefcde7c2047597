"""The list of metrics, for `fourfold metrics` and the manual."""

from collections.abc import Iterator

from fourfold._metrics.catalog import METRICS
from fourfold._support.blocks import Block, Bullets, Heading, Paragraph
from fourfold._support.number_format import all_digits


def glossary_blocks() -> Iterator[Block]:
    """Each metric's meaning, formula, range and aliases, and when it is undefined."""
    yield Heading("Metrics")
    yield Paragraph(
        "tp counts the positives that are caught, fn those missed, fp the false alarms and tn the "
        "negatives cleared. For many classes, put macro_, micro_, weighted_ or worst_class_ "
        "before a name, or one class after it, as in recall[severe]. With --by, put worst_slice_ "
        "before any name. "
        "Any F-score can be named by its beta, as in f2 or f0.5; so can any k, as in "
        "top_3_accuracy, any number of bins, as in ece_15, any false positive rate, as in "
        "partial_auc_0.05, and any risk, as in net_benefit_0.2. That flags probabilities from "
        "0.2 up, as a decision curve does, unless a threshold is given or chosen."
    )
    for metric in METRICS:
        direction = f", {metric.better} is better" if metric.better else ""
        undefined_when = f"when {metric.undefined_when}" if metric.undefined_when else "never"
        facts = [
            f"Formula: {metric.formula}",
            f"Range: {all_digits(metric.low)} to {all_digits(metric.high)}{direction}",
            f"Undefined: {undefined_when}",
        ]
        if metric.aliases:
            facts.append(f"Also called: {', '.join(metric.aliases)}")
        yield Heading(metric.name)
        yield Paragraph(f"{metric.title}: {metric.meaning}.")
        yield Bullets(facts)
