"""What to tell before anyone labels: the plan of a sample, and the intervals to expect of it."""

from collections.abc import Iterator, Sequence

import numpy as np

from fourfold._data.label_plan import LabelPlan
from fourfold._intervals.forecast import Forecast, forecast_widths
from fourfold._report.estimates import ROUGH
from fourfold._support.blocks import Answer, Block, Heading, Paragraph, Table
from fourfold._support.number_format import all_digits, amount, decimal
from fourfold._support.wording import in_sentence, joined, plural, quoted

_MOST_ANSWERS_SHOWN = 12


def plan_blocks(plan: LabelPlan, seed: int) -> Iterator[Block]:
    """The widths to expect of a plan's intervals beside a random sample's, and its allocation."""
    forecasts = forecast_widths(plan, seed)
    n = int(plan.sample_sizes.sum())
    cases = plural(int(plan.sizes.sum()), "case")
    yield Answer(" ".join([f"These {n:,} rows stand for all {cases}.", *_verdict(forecasts)]))

    yield Heading("How wide the 95% intervals will probably be")
    rows = [
        [each.statistic.title, decimal(each.planned), decimal(each.random)] for each in forecasts
    ]
    yield Table(["", f"These {n:,}", f"{n:,} at random"], rows)
    model = plan.stratifier.model
    yield Paragraph(f"That is a forecast, which holds if {model.ASSUMPTION}.", quiet=True)

    at_threshold = "" if plan.threshold is None else f" at {all_digits(plan.threshold)}"
    yield Heading("Where the labels go")
    yield Table([f"Predicted{at_threshold}", "Cases", "To label", "Strata"], _allocation(plan))


def _verdict(forecasts: Sequence[Forecast]) -> Iterator[str]:
    """A sentence on the metrics that the labels will leave rough, if there are any."""
    rough = [in_sentence(each.statistic.title) for each in forecasts if each.planned > ROUGH]
    if rough:
        yield (
            f"They will tell {joined(rough)} only roughly. Four times as many labels would about "
            "halve an interval."
        )


def _allocation(plan: LabelPlan) -> list[list[str]]:
    """A table's row for each group of answers, with its cases, its labels and its strata."""
    group_of_cell = plan.stratifier.group_of_answer[plan.cells.answers]
    names = [*map(str, plan.classes.labels), "invalid"]
    rows = []
    for group in range(min(len(plan.stratifier.cuts), _MOST_ANSWERS_SHOWN)):
        in_group = group_of_cell == group
        is_last_shown = group == _MOST_ANSWERS_SHOWN - 1
        if is_last_shown:
            in_group = group_of_cell >= group
        answers = np.unique(plan.cells.answers[in_group])
        strata = np.unique(plan.stratum_of_cell[in_group])
        rows.append(
            [
                names[answers[0]] if len(answers) == 1 else f"{len(answers):,} classes",
                amount(int(plan.sizes[strata].sum())),
                amount(int(plan.sample_sizes[strata].sum())),
                amount(len(strata)),
            ]
        )
    return rows


def how_to_label(plan: LabelPlan, file_name: str, labelled: int) -> str:
    """What to do with a sheet that was written. `labelled` of its rows have a truth already."""
    classes = plan.classes.labels
    choices = joined(map(quoted, classes), "or")
    if len(classes) > _MOST_ANSWERS_SHOWN:
        choices = f"such as {quoted(classes[0])}"
    sentence = f"In {file_name}, fill in the column truth with each case's class ({choices})."
    if labelled:
        return (
            f"{sentence} It has the labels that the data had already, for {plural(labelled, 'row')}"
            ". Fill in all the others too, or those would count for too much."
        )
    return f"{sentence} Work from the top and skip none: you can then stop at any row."
