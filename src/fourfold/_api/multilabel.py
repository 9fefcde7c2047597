"""From multilabel predictions or scores to a report."""

from collections.abc import Iterable, Sequence
from typing import Any

from fourfold._analysis.against_rest import areas_against_rest
from fourfold._analysis.cases import groups_in
from fourfold._analysis.conditions import Condition
from fourfold._analysis.estimate import Settings
from fourfold._analysis.goals import Goal
from fourfold._analysis.influence import Sample
from fourfold._analysis.label_thresholds import label_thresholds
from fourfold._analysis.multilabel import Multilabel
from fourfold._api.result import Result
from fourfold._kernels import Array
from fourfold._metrics.measure import occurring
from fourfold._render.blocks import Block
from fourfold._render.multilabel import multilabel_blocks
from fourfold._report.multilabel import multilabel_model
from fourfold._sources.multilabel import ROLES, read_multilabel
from fourfold._sources.source import ARGUMENTS, Request, Roles
from fourfold._wording import option
from fourfold.errors import InputError


class MultilabelReport(Result):
    """The evaluation of cases with several labels each. It has no single matrix or threshold.

    >>> import fourfold as ff
    >>> report = ff.evaluate([{"a", "b"}, {"b"}], [{"a"}, {"b"}], multilabel=True)
    >>> report.to_dict()["metrics"]["subset_accuracy"]["value"]
    0.5
    """

    matrix = sweep = decision = None

    def _blocks(self) -> Iterable[Block]:
        return multilabel_blocks(self._model)


def evaluate_multilabel(
    roles: Roles,
    data: Any,
    request: Request,
    threshold: Any,
    goal: Goal | None,
    settings: Settings,
    checks: Sequence[Condition],
) -> MultilabelReport:
    """The report for `evaluate(multilabel=True)`."""
    _check_options(roles, request, threshold, goal, settings)
    given, is_lower = read_multilabel(roles, data, request), request.lower_is_positive
    rows, labels, pred = given.rows, given.labels, given.pred
    sample = Sample(rows.mass, groups_in(rows))
    scored = [] if given.scores is None else list(zip(given.scores, given.positives(), strict=True))

    thresholds = None
    if pred is None or threshold is not None or goal:
        by_label = dict(zip(labels, scored, strict=True))
        thresholds = label_thresholds(
            by_label, rows.mass, threshold, goal, lower_is_positive=is_lower
        )
        pred = thresholds.flagged([scores for scores, _ in scored])
    found, areas = Multilabel(labels, given.true, pred, sample), None
    if scored:
        ranked = ((_turned_round(s) if is_lower else s, positives) for s, positives in scored)
        areas = areas_against_rest(ranked, occurring(found.by_label), sample, settings)
    model = multilabel_model(found, thresholds, areas, settings, checks, rows.gaps)
    return MultilabelReport(model, (), ())


def _check_options(
    roles: Roles, request: Request, threshold: Any, goal: Goal | None, settings: Settings
) -> None:
    unfit = [ARGUMENTS.get(role, role) for role in roles.keys() - ROLES]
    unfit += [name for name in ("ignore", "pos_label") if getattr(request, name) is not None]
    for name in (*unfit, *("prevalence",) * (settings.prevalence is not None)):
        raise InputError(f"{option(name)} does not apply with multilabel=True. Leave it out.")
    if "truth" not in roles or not roles.keys() & {"preds", "scores"}:
        raise InputError("With multilabel=True, give y_true with y_pred or y_score.")
    if "scores" not in roles and (threshold is not None or goal or request.lower_is_positive):
        raise InputError("A threshold needs scores. Give them with y_score=.")


def _turned_round(scores: Array) -> Array:
    """The order reversed exactly: floats by negation, and integers by inversion."""
    return -scores if scores.dtype.kind == "f" else ~scores
