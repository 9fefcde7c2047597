"""The data that a page carries: counts, and no rows unless ids or columns to show were given."""

from decimal import Decimal

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import ScoresByClass
from fourfold._decisions.choice import Choice, operating_points
from fourfold._decisions.objectives import FEWEST_ERRORS, Goal
from fourfold._decisions.pricing import operating_point
from fourfold._decisions.quantities import Cost, MetricQuantity, Quantity
from fourfold._decisions.thresholds import ScoreThreshold, default_threshold
from fourfold._intervals.estimate import has_interval
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.statistic import Statistic
from fourfold._render.folders import Folders
from fourfold._render.page.cases import cases_of_cells, extremes
from fourfold._render.page.sweep import SPREAD, EmbeddedSweep, as_lists, holds_scores, sweep_payload
from fourfold._report.analysis import Analysis
from fourfold._report.document import Document
from fourfold._report.sections.classes import ClassTable
from fourfold._report.sections.metrics import positive_cases
from fourfold._report.sections.mistakes import Mistakes
from fourfold._support.json_values import Json, JsonObject
from fourfold._support.number_format import exact, visible
from fourfold._support.wording import COMMAND_LINE
from fourfold._tables.class_areas import AREAS
from fourfold._tables.scores import ScoreTable

MOST_THRESHOLDS = 10_000
_THRESHOLDS_OF_ALL_CLASSES = 12_000
_LIVE = (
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
    """Each class or label against the rest, and the non-zero cells of any matrix."""
    evaluation, cost, classes = analysis.evaluation, analysis.cost, analysis.evaluation.classes
    counts, mistakes = evaluation.confusion.counts, document.find(Mistakes)
    cells = {"true": counts.true, "pred": counts.pred, "count": counts.amounts}
    payload: JsonObject = {
        "labels": [visible(label) for label in classes.labels],
        "positive": classes.positive_row,
        "isMultilabel": classes.is_multilabel,
        **{name: [] if classes.is_multilabel else each.tolist() for name, each in cells.items()},
        "byClass": as_lists(counts.by_class),
        "restated": evaluation.design.prevalence and as_lists(evaluation.adjusted_counts.by_class),
        "money": vars(cost.cells(operating_point(evaluation)).map(float)) if cost else None,
    }
    if mistakes and not classes.is_multilabel:
        payload |= cases_of_cells(analysis, mistakes)
    table = document.find(ClassTable)
    return (
        payload | _class_sweeps(table)
        if table and isinstance(analysis.predictions, ScoresByClass)
        else payload
    )


def embedded_of(analysis: Analysis) -> EmbeddedSweep:
    """The thresholds of a report's one score that its page holds."""
    table, choice, at = analysis.evaluation.ranked.scores, analysis.choice, analysis.threshold
    assert table is not None
    marked, kept = [opening_threshold(analysis)], []
    if choice is not None:
        marked.append(choice.threshold)
        kept = [choice.ties.first_indexes[:SPREAD], choice.ties.last_indexes[:SPREAD]]
    priced = at.points.row_costs if at and at.points else None
    return EmbeddedSweep.of(table, marked, kept, priced, MOST_THRESHOLDS // (2 if priced else 1))


def opening_threshold(analysis: Analysis) -> float:
    """The report's own threshold or, if it counts predicted classes, the default."""
    table = analysis.evaluation.ranked.scores
    assert table is not None
    return (analysis.threshold or ScoreThreshold.default(table)).value


def explorer_payload(analysis: Analysis, embedded: EmbeddedSweep, folders: Folders) -> JsonObject:
    """A sweep with the report's own settings, at which the page opens."""
    table, choice, score = embedded.table, analysis.choice, analysis.evaluation.binary_score.ranked
    statistics = live_statistics(analysis)
    own = analysis.estimates(statistics) if analysis.threshold else {}
    return {
        **sweep_payload(embedded),
        **extremes(score),
        **_settings(analysis, _goal(analysis)),
        "areas": {name: table.value(metric) for name, metric in AREAS.items()},
        "threshold": opening_threshold(analysis),
        "recommended": choice.threshold if choice else None,
        "otherCutoffs": given[1:] if isinstance(given := analysis.options.threshold, tuple) else (),
        "isSaved": analysis.options.rule is not None,
        "usual": _usual(analysis.evaluation),
        "positiveCases": visible(positive_cases(table.classes)),
        "metrics": [statistic.name for statistic in statistics],
        "ownIntervals": {s.name: [e.low, e.high] for s, e in own.items() if has_interval(e)},
        "isWidened": analysis.optimism is not None,
        "isOfReport": analysis.threshold is not None,
        "isBySaving": analysis.options.expected_saving,
        "guarantee": _guarantee(choice, table) if choice else None,
        "costColumns": {
            cell: visible(", ".join(score.provenance.columns.get(f"cost_{cell}", ())))
            for cell in (analysis.cost.by_row if analysis.cost else ())
        },
        "holdsDecision": choice is not None and len(choice.ties.bounds) <= SPREAD,
        "command": _command(analysis, folders),
    }


def live_statistics(analysis: Analysis) -> list[Statistic]:
    """The metrics that follow the controls: the usual ones, and any other of the four counts."""
    asked = [s for s in analysis.asked if isinstance(s.metric, CountMetric) and s.metric.is_ratio]
    plain = [s for s in asked if s.name == s.metric.name and not s.name.startswith("net_benefit")]
    return list(dict.fromkeys([*map(Statistic.named, _LIVE), *plain]))


def needed_metrics(analysis: Analysis) -> list[CountMetric]:
    """The metrics that the page must know to open at the report's goal, and to show its own."""
    of_goal = [
        each.metric for each in _goal(analysis).quantities if isinstance(each, MetricQuantity)
    ]
    shown = (statistic.metric for statistic in live_statistics(analysis))
    return [*of_goal, *(metric for metric in shown if isinstance(metric, CountMetric))]


def _goal(analysis: Analysis) -> Goal:
    return analysis.choice.goal if analysis.choice else analysis.goal or FEWEST_ERRORS


def _guarantee(choice: Choice, table: ScoreTable) -> JsonObject | None:
    """Its confidence, and the fewest and most flags of each run of thresholds that it covers."""
    if choice.goal.guarantee is None:
        return None
    covered, counts = (
        choice.guarded.covered if choice.guarded else np.zeros(0, bool),
        table.counts.cumulative,
    )
    edges = np.flatnonzero(np.diff(covered, prepend=0, append=0)).reshape(-1, 2) - [0, 1]
    return {"level": choice.goal.guarantee, "flagged": (counts.tp + counts.fp)[edges].tolist()}


def _usual(evaluation: Evaluation) -> JsonObject:
    """The default threshold on the score, which a saving is measured from, with its counts."""
    assert evaluation.scores is not None
    threshold = default_threshold(evaluation.scores)[0]
    point = operating_points(evaluation.binary_score, None)[evaluation.scores.index_of(threshold)]
    priced = vars(point.row_costs.map(float)) if point.row_costs else None
    return {"threshold": threshold, "counts": vars(point.raw.map(float)) | {"priced": priced}}


def _command(analysis: Analysis, folders: Folders) -> str | None:
    """The command that made the report, without what the controls set. A program has none."""
    if (command := COMMAND_LINE.get()) is None:
        return None
    options, changes = analysis.options, dict[str, object].fromkeys(_SET_BY_CONTROLS)
    if options.rule:  # which stood for these
        columns = analysis.predictions.provenance.columns
        changes |= {"y_true": columns.get("truth"), "y_score": columns.get("scores")}
        changes |= {"pos_label": str(analysis.evaluation.classes.positive)}
        flags = ("lower_is_positive", "logits", "expected_saving")
        changes |= {name: True for name in flags if getattr(options, name)}
    return visible(command.changed(changes, folders.names))


def _settings(analysis: Analysis, goal: Goal) -> JsonObject:
    """What an explorer's controls open at, and how its intervals are made."""
    cost, share = (
        goal.cost or Cost(1, 1, is_given=False),
        analysis.evaluation.design.prevalence or 0.0,
    )
    rules = (
        f"{_name(r.quantity)}{r.condition.operator}{exact(r.condition.bound)}"
        for r in goal.requirements
    )
    settings, design = analysis.settings, analysis.design
    are_independent = not design.is_grouped and not design.repeats_cases
    has_formula = are_independent and not design.weights.weighted and settings.method != "bootstrap"
    return {
        "costs": {"fp": cost.fp, "fn": cost.fn},
        "costColumns": {},
        "hasCosts": goal is not FEWEST_ERRORS and cost.is_given,
        "hasGoal": goal is analysis.goal,
        "prevalence": {"share": share, "percent": float(f"{Decimal(repr(share)):f}e2")},
        "direction": goal.direction,
        "objective": _name(goal.objective),
        "require": ",".join(rules),
        "isOfReport": False,
        "holdsDecision": False,
        "positiveCases": "its cases",
        "metrics": _LIVE,
        "intervals": None
        if settings.method == "none"
        else {
            "method": settings.binomial_method if has_formula else None,
            "level": settings.level,
            "z": settings.z,
        },
    }


def _name(quantity: Quantity) -> str:
    """What `quantities.js` calls a quantity. It knows a class only as positive or negative."""
    if isinstance(quantity, Cost) or quantity.statistic.label is None:
        return quantity.name
    return f"{'negative_class_' if quantity.is_of_negative else ''}{quantity.metric.name}"


def _class_sweeps(classes: ClassTable) -> JsonObject:
    """Each class's ROC AUC, its sweep or why it has none, and the settings that they open at."""
    analysis, is_true = classes.analysis, classes.counts["support"] > 0
    room = min(_THRESHOLDS_OF_ALL_CLASSES // max(int(is_true.sum()), 1), MOST_THRESHOLDS)
    by_label, goal = analysis.label_thresholds, analysis.goal
    is_followed = by_label and goal and not (goal.cost and goal.cost.by_row)

    def sweep(row: int) -> Json:
        if not is_true[row]:
            return "it never occurs in the truth, so no threshold can catch a case of it"
        table = analysis.evaluation.against_rest(row, with_score=True).scores
        assert table is not None
        if not holds_scores(table):
            return "a browser cannot hold its scores exactly"
        threshold = by_label.value[row] if by_label else default_threshold(table)[0]
        return {
            **sweep_payload(EmbeddedSweep.of(table, [threshold], [], None, room)),
            "positive": visible(classes.labels[row]),
            "negative": "other",
            "isPositiveLast": False,
            "areas": {name: classes.estimates[name][row].value for name in AREAS},
            "threshold": threshold,
        }

    settings = _settings(analysis, goal if goal and is_followed else FEWEST_ERRORS)
    return {
        "rocAuc": [area.undefined or area.value for area in classes.estimates["roc_auc"]],
        "sweeps": [sweep(row) for row in range(len(classes.labels))],
        "settings": settings | {"isOfReport": by_label is not None},
    }
