"""What a page of classes carries when every class has a score: each one's explorer and area."""

from fourfold._analysis.class_scores import ClassScores
from fourfold._analysis.thresholds import default_threshold
from fourfold._render.page.payload import MOST_STATES
from fourfold._render.page.states import holds_scores, sweep_payload
from fourfold._report.evaluation import Evaluation
from fourfold._report.records import Record

_STATES_OF_ALL_CLASSES = 40_000
_SETTINGS = {
    "isOfReport": False,
    "costs": {"fp": 1, "fn": 1},
    "costColumns": {},
    "prevalence": {"share": 0, "percent": 0},
    "direction": "minimize",
    "objective": "cost",
    "require": "",
    "holdsDecision": False,
}


def class_sweeps(evaluation: Evaluation, model: Record) -> Record:
    """Each class's ROC AUC, its sweep or why it has none, and the settings that they open at."""
    scores, entries = evaluation.class_scores, model["classes"]
    if scores is None:
        return {}
    occurring = sum(entry["support"] > 0 for entry in entries)
    room = min(_STATES_OF_ALL_CLASSES // occurring, MOST_STATES)
    areas = [entry["metrics"]["roc_auc"] for entry in entries]
    return {
        "rocAuc": [area.get("undefined", area["value"]) for area in areas],
        "sweeps": [_sweep(scores, row, entry, room) for row, entry in enumerate(entries)],
        "settings": _SETTINGS,
    }


def _sweep(scores: ClassScores, row: int, entry: Record, room: int) -> Record | str:
    if not entry["support"]:
        return "it never occurs in the truth, so no threshold can catch a case of it"
    sweep = scores.sweep(row)
    if not holds_scores(sweep):
        return "a browser cannot hold its scores exactly"
    threshold = default_threshold(sweep)[0]
    areas = {name: entry["metrics"][name]["value"] for name in ("roc_auc", "average_precision")}
    found = sweep_payload(sweep, [threshold], [], None, room)
    return {**found, "areas": areas, "threshold": threshold}
