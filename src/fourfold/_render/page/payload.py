"""The data that a page carries: counts, and no rows unless ids or columns to show were given."""

from decimal import Decimal

import numpy as np

from fourfold._columns.roles import Role
from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import ScoresByClass
from fourfold._decisions.choice import Choice, counted_at, operating_points
from fourfold._decisions.objectives import FEWEST_ERRORS, Goal
from fourfold._decisions.pricing import operating_point
from fourfold._decisions.quantities import Cost, MetricQuantity, Quantity
from fourfold._decisions.thresholds import default_threshold
from fourfold._intervals.estimate import has_interval
from fourfold._kernels import Array
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.statistic import Statistic
from fourfold._render.folders import Folders
from fourfold._render.page.cases import cases_of_cells, extremes
from fourfold._render.page.sweep import SPREAD, EmbeddedSweep, as_lists, holds_scores, sweep_payload
from fourfold._report.analysis import Analysis
from fourfold._report.document import Document
from fourfold._report.sections.classes import ClassTable
from fourfold._report.sections.metrics import positives_in_words
from fourfold._report.sections.mistakes import Mistakes
from fourfold._support.json_values import Json, JsonObject
from fourfold._support.number_format import all_digits, printable
from fourfold._support.wording import COMMAND_LINE
from fourfold._tables.class_areas import AREAS
from fourfold._tables.scores import ScoreTable

MOST_THRESHOLDS = 10_000
_THRESHOLDS_OF_ALL_CLASSES = 12_000
_USUAL_LIVE_METRICS = (
    *("recall", "specificity", "precision", "npv", "lr_positive", "lr_negative"),
    *("f1", "accuracy", "balanced_accuracy", "mcc"),
)
_SET_BY_CONTROLS = (
    *("threshold", "prevalence", "maximize", "minimize", "require", "guarantee", "cost_matrix"),
    *("cost_fp", "cost_fn", "output", "open", "format"),
)


def fits_a_browser(evaluation: Evaluation) -> bool:
    """Whether JavaScript's numbers, which are doubles, hold every count and score exactly."""
    if evaluation.confusion.weights.total_cases > 2**53:
        return False
    return evaluation.scores is None or holds_scores(evaluation.scores)


def classes_payload(analysis: Analysis, document: Document) -> JsonObject:
    """The class explorer's data: each class against the rest, and the matrix's non-zero cells."""
    evaluation = analysis.evaluation
    classes = evaluation.classes
    counts = evaluation.confusion.counts
    cells = {"true": counts.true, "pred": counts.pred, "count": counts.amounts}
    adjusted_counts = None
    if evaluation.design.prevalence is not None:
        adjusted_counts = as_lists(evaluation.adjusted_counts.by_class)
    cell_costs = None
    if analysis.cost is not None:
        cell_costs = vars(analysis.cost.cells(operating_point(evaluation)).map(float))
    payload: JsonObject = {
        "labels": [printable(label) for label in classes.labels],
        "positive": classes.positive_index,
        "isMultilabel": classes.is_multilabel,
        "areEstimates": evaluation.design.strata is not None,
        **{key: [] if classes.is_multilabel else array.tolist() for key, array in cells.items()},
        "byClass": as_lists(counts.by_class),
        "restated": adjusted_counts,
        "money": cell_costs,
    }
    mistakes = document.find(Mistakes)
    if mistakes and not classes.is_multilabel:
        payload |= cases_of_cells(analysis, mistakes)
    class_table = document.find(ClassTable)
    if class_table and isinstance(analysis.predictions, ScoresByClass):
        payload |= _class_sweeps(class_table)
    return payload


def embedded_sweep(analysis: Analysis) -> EmbeddedSweep:
    """Select the thresholds of a report's one score that its page will hold."""
    table = analysis.evaluation.with_ranking_score.binary_score.score_table
    choice = analysis.choice
    marked = [opening_threshold(analysis)]
    tie_ends = []
    if choice is not None:
        marked.append(choice.threshold)
        tie_ends = [choice.ties.first_indexes[:SPREAD], choice.ties.last_indexes[:SPREAD]]
    points = analysis.threshold.points if analysis.threshold else None
    row_costs = points.row_costs if points else None
    max_thresholds = MOST_THRESHOLDS if row_costs is None else MOST_THRESHOLDS // 2
    return EmbeddedSweep.from_table(table, marked, tie_ends, row_costs, max_thresholds)


def opening_threshold(analysis: Analysis) -> float:
    """The threshold that a page opens at: the report's, or the default if it has none."""
    if analysis.threshold is not None:
        return analysis.threshold.value
    threshold, _ = default_threshold(
        analysis.evaluation.with_ranking_score.binary_score.score_table
    )
    return threshold


def explorer_payload(analysis: Analysis, embedded: EmbeddedSweep, folders: Folders) -> JsonObject:
    """The threshold explorer's data: the embedded sweep, and the report's settings to open at."""
    table = embedded.table
    choice = analysis.choice
    score = analysis.evaluation.binary_score.with_ranking_score
    statistics = live_statistics(analysis)
    estimates = analysis.estimates(statistics) if analysis.threshold else {}
    intervals = {
        statistic.name: [estimate.low, estimate.high]
        for statistic, estimate in estimates.items()
        if has_interval(estimate)
    }
    thresholds = analysis.options.threshold
    cells_priced_by_row = analysis.cost.by_row if analysis.cost else ()
    return {
        **sweep_payload(embedded),
        **extremes(score),
        **_control_settings(analysis, _opening_goal(analysis)),
        "areas": {name: table.value(metric) for name, metric in AREAS.items()},
        "threshold": opening_threshold(analysis),
        "recommended": choice.threshold if choice else None,
        "otherCutoffs": thresholds[1:] if isinstance(thresholds, tuple) else (),
        "isSaved": analysis.options.rule is not None,
        "usual": _default_threshold_payload(analysis.evaluation),
        "positiveCases": printable(positives_in_words(table.classes)),
        "metrics": [statistic.name for statistic in statistics],
        "ownIntervals": intervals,
        "areEstimates": analysis.design.strata is not None,
        "flagBounds": _flag_bounds_payload(analysis, embedded.indexes),
        "isWidened": analysis.optimism is not None,
        "isOfReport": analysis.threshold is not None,
        "isBySaving": analysis.options.expected_saving,
        "guarantee": _guarantee_payload(choice, table) if choice else None,
        "costColumns": {
            cell: printable(", ".join(score.provenance.columns.get(Role(f"cost_{cell}"), ())))
            for cell in cells_priced_by_row
        },
        "holdsDecision": choice is not None and len(choice.ties.bounds) <= SPREAD,
        "command": _base_command(analysis, folders),
    }


def live_statistics(analysis: Analysis) -> list[Statistic]:
    """The metrics that follow the controls: the usual ones, and any other of the four counts."""
    statistics = [Statistic.named(name) for name in _USUAL_LIVE_METRICS]
    for statistic in analysis.requested_statistics:
        metric = statistic.metric
        is_ratio_of_counts = isinstance(metric, CountMetric) and metric.is_ratio
        is_of_positive_class = statistic.name == metric.name
        if (
            is_ratio_of_counts
            and is_of_positive_class
            and not metric.name.startswith("net_benefit")
        ):
            statistics.append(statistic)
    return list(dict.fromkeys(statistics))


def needed_metrics(analysis: Analysis) -> list[CountMetric]:
    """The metrics whose formulas a page needs: those of the report's goal, and the live ones."""
    quantities = _opening_goal(analysis).quantities
    of_goal = [quantity.metric for quantity in quantities if isinstance(quantity, MetricQuantity)]
    live = (statistic.metric for statistic in live_statistics(analysis))
    return [*of_goal, *(metric for metric in live if isinstance(metric, CountMetric))]


def _opening_goal(analysis: Analysis) -> Goal:
    """The goal that a page opens at: the report's if it has one, else the fewest errors."""
    if analysis.choice is not None:
        return analysis.choice.goal
    return FEWEST_ERRORS if analysis.goal is None else analysis.goal


def _flag_bounds_payload(analysis: Analysis, indexes: Array) -> Json:
    """For a labelled sample, the fewest and the most of all the rows that some thresholds flag."""
    if analysis.design.strata is None:
        return None
    score = analysis.evaluation.binary_score.with_ranking_score
    points = counted_at(opening_threshold(analysis), score, operating_points(score, None))
    assert points.flag_bounds is not None
    flagged = [(bound.raw.tp + bound.raw.fp)[indexes] for bound in points.flag_bounds]
    bounds: Json = np.transpose(flagged).tolist()
    return bounds


def _guarantee_payload(choice: Choice, table: ScoreTable) -> JsonObject | None:
    """A guarantee's confidence, and the range of flags in each run of thresholds that it covers."""
    if choice.goal.guarantee is None:
        return None
    is_covered = choice.guarded.covered if choice.guarded else np.zeros(0, bool)
    changes = np.flatnonzero(np.diff(is_covered, prepend=0, append=0))
    first_and_last = changes.reshape(-1, 2) - [0, 1]
    counts = table.counts.cumulative
    # Half a case beyond each end, so that the rounding of weights cannot put an end outside.
    flagged = (counts.tp + counts.fp)[first_and_last] + [-0.5, 0.5]
    return {"level": choice.goal.guarantee, "flagged": flagged.tolist()}


def _default_threshold_payload(evaluation: Evaluation) -> JsonObject:
    """The default threshold on the score, which a saving is measured from, with its counts."""
    score = evaluation.binary_score
    threshold, _ = default_threshold(score.score_table)
    point = operating_points(score, None)[score.score_table.index_of(threshold)]
    row_costs = vars(point.row_costs.map(float)) if point.row_costs else None
    return {"threshold": threshold, "counts": vars(point.raw.map(float)) | {"priced": row_costs}}


def _base_command(analysis: Analysis, folders: Folders) -> str | None:
    """The command line that made a report, if any, without the options that the controls set."""
    command = COMMAND_LINE.get()
    if command is None:
        return None
    options = analysis.options
    changes = dict[str, object].fromkeys(_SET_BY_CONTROLS)
    if options.rule:  # the saved decision supplied these options, so they must be spelled out
        columns = analysis.predictions.provenance.columns
        changes |= {"y_true": columns.get(Role.TRUTH), "y_score": columns.get(Role.SCORES)}
        changes |= {"pos_label": str(analysis.evaluation.classes.positive)}
        flags = ("lower_is_positive", "logits", "expected_saving")
        changes |= {name: True for name in flags if getattr(options, name)}
    return printable(command.changed(changes, folders.names))


def _control_settings(analysis: Analysis, goal: Goal) -> JsonObject:
    """What an explorer's controls open at, and how its intervals are made."""
    cost = Cost(1, 1, is_given=False) if goal.cost is None else goal.cost
    share = analysis.design.prevalence or 0.0
    rules = []
    for requirement in goal.requirements:
        condition = requirement.condition
        name = _javascript_name(requirement.quantity)
        rules.append(f"{name}{condition.operator}{all_digits(condition.bound)}")
    return {
        "costs": {"fp": cost.fp, "fn": cost.fn},
        "costColumns": {},
        "hasCosts": goal is not FEWEST_ERRORS and cost.is_given,
        "hasGoal": goal is analysis.goal,
        "prevalence": {"share": share, "percent": float(f"{Decimal(repr(share)):f}e2")},
        "direction": goal.direction,
        "objective": _javascript_name(goal.objective),
        "require": ",".join(rules),
        "isOfReport": False,
        "holdsDecision": False,
        "positiveCases": "its cases",
        "metrics": _USUAL_LIVE_METRICS,
        "intervals": _interval_settings(analysis),
    }


def _interval_settings(analysis: Analysis) -> JsonObject | None:
    """How a page makes its live intervals. It has no method unless a binomial formula holds."""
    settings = analysis.settings
    if settings.method == "none":
        return None
    design = analysis.design
    are_independent = not design.is_grouped and not design.repeats_cases
    has_formula = are_independent and not design.weights.weighted and settings.method != "bootstrap"
    return {
        "method": settings.binomial_method if has_formula else None,
        "level": settings.level,
        "z": settings.z,
    }


def _javascript_name(quantity: Quantity) -> str:
    """What `quantities.js` calls a quantity. It knows a class only as positive or negative."""
    if isinstance(quantity, Cost) or quantity.statistic.label is None:
        return quantity.name
    return f"{'negative_class_' if quantity.is_of_negative else ''}{quantity.metric.name}"


def _class_sweeps(classes: ClassTable) -> JsonObject:
    """Each class's ROC AUC, its sweep or why it has none, and the settings that they open at."""
    analysis = classes.analysis
    occurs_in_truth = classes.counts["support"] > 0
    true_class_count = max(int(occurs_in_truth.sum()), 1)
    max_thresholds = min(_THRESHOLDS_OF_ALL_CLASSES // true_class_count, MOST_THRESHOLDS)
    by_label = analysis.label_thresholds

    def sweep(row: int) -> Json:
        """The sweep of one class against the rest, or the reason that it has none."""
        if not occurs_in_truth[row]:
            return "it never occurs in the truth, so no threshold can catch a case of it"
        table = analysis.evaluation.against_rest(row, with_score=True).binary_score.score_table
        if not holds_scores(table):
            return "a browser cannot hold its scores exactly"
        threshold = by_label.value[row] if by_label else default_threshold(table)[0]
        return {
            **sweep_payload(EmbeddedSweep.from_table(table, [threshold], [], None, max_thresholds)),
            "positive": printable(classes.labels[row]),
            "negative": "other",
            "isPositiveLast": False,
            "areas": {name: classes.estimates[name][row].value for name in AREAS},
            "threshold": threshold,
        }

    goal = analysis.goal
    # The page follows only a goal that chose the labels' thresholds, and has no costs by row.
    if goal is None or by_label is None or (goal.cost is not None and goal.cost.by_row):
        goal = FEWEST_ERRORS
    settings = _control_settings(analysis, goal)
    return {
        "rocAuc": [area.undefined or area.value for area in classes.estimates["roc_auc"]],
        "sweeps": [sweep(row) for row in range(len(classes.labels))],
        "settings": settings | {"isOfReport": by_label is not None},
    }
