"""`sample`, which chooses the rows to label."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from fourfold._api.decision import Decision
from fourfold._api.evaluate import read_options
from fourfold._columns.labels import Label
from fourfold._data.label_plan import LabelPlan
from fourfold._data.predictions import Predictions
from fourfold._decisions.saved_rule import check_rule_suits
from fourfold._decisions.thresholds import threshold_without_labels
from fourfold._input.labelling.population import Population
from fourfold._input.load import open_and_choose_columns
from fourfold._input.roles import as_one_column, roles_in_options
from fourfold._input.sources.saved_tables import is_counted
from fourfold._input.sources.source import Roles
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.records import record
from fourfold._support.wording import option, plural
from fourfold._support.writing import FilePath
from fourfold.errors import InputError

if TYPE_CHECKING:
    import narwhals.stable.v2 as nw

DEFAULT_SIZE = 400


@record()
class Sample:
    """The rows to label, the plan that they were drawn by, and findings on how they were read."""

    sheet: "nw.DataFrame[Any]"
    plan: LabelPlan
    notes: Sequence[Finding]


def sample(
    data: object,
    *,
    n: int = DEFAULT_SIZE,
    y_true: str | None = None,
    y_pred: str | None = None,
    y_score: str | Sequence[str] | None = None,
    confidence: str | None = None,
    id: str | None = None,  # noqa: A002
    where: Mapping[str, object] | None = None,
    pos_label: Label | None = None,
    lower_is_positive: bool = False,
    labels: Iterable[Label] | None = None,
    relabel: Mapping[Any, Label] | None = None,
    logits: bool = False,
    missing: Literal["drop", "wrong"] | None = None,
    threshold: float | Decision | FilePath | None = None,
    seed: int = 0,
    header: bool | None = None,
    sep: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    na: str | Sequence[str] | None = None,
    ignore_case: bool = False,
) -> Any:
    """Choose the rows whose labels would tell the most about a model. It needs no truth.

    The rows come in random order, with all their columns, an empty "truth", and "stratum" and
    "stratum_size". Fill in the truth, and `evaluate` estimates each metric for all the data. The
    options that are not described here are those of `evaluate`.

    Args:
        data: A dataframe, a dict of columns, or files.
        n: How many rows to label.
        y_true: A column with labels that are there already, which becomes "truth" and keeps them.
            Only a column called "truth" is taken for that unasked.
        threshold: The threshold that the model is to be judged at, or a decision that has one.
        seed: The seed of the draw.

    Returns:
        A frame of the data's own library. Files and dicts give a Polars frame, and a lazy frame
        gives what its engine collects.

    Raises:
        InputError: The input has no predictions, or fewer than `n` rows.

    Examples:
        >>> import fourfold as ff, polars as pl
        >>> cases = pl.DataFrame({"id": range(5000), "score": [i / 5000 for i in range(5000)]})
        >>> to_label = ff.sample(cases, n=200)
        >>> to_label.columns
        ['id', 'score', 'truth', 'stratum', 'stratum_size']
        >>> labelled = to_label.with_columns(truth=pl.col("id") >= 2400)
        >>> ff.evaluate(labelled).n
        5000
    """
    return draw_sample(dict(locals())).sheet.to_native()


def draw_sample(arguments: Mapping[str, object]) -> Sample:
    """Plan and draw a sample, as the arguments of `sample` ask."""
    options = _read_options(arguments)
    assert options.n is not None
    roles: Roles = {
        role: [as_one_column(role, column, options)]
        for role, (column,) in roles_in_options(options).items()
    }
    with open_and_choose_columns(roles, options, needs_order=False) as chosen:
        population = Population.read(chosen, options)
        predictions = population.predictions
        _check_can_plan(predictions, options.n, options)
        threshold = threshold_without_labels(predictions, options)
        plan = LabelPlan.for_predictions(predictions, threshold, options.n)
        return Sample(population.draw(plan), plan, predictions.provenance.notes)


def _read_options(arguments: Mapping[str, object]) -> Options:
    """Read the arguments of `sample`, and refuse data without rows and a rule without threshold."""
    options = replace(read_options({"threshold": None, **arguments}), draws_sample=True)
    if options.data is None or is_counted(options.data):
        raise InputError("A sample is drawn from rows. Give a dataframe or a file of predictions.")
    if options.rule and (options.rule.cost_matrix or options.rule.expected_saving):
        raise InputError(
            "The decision has no threshold on the score to plan for. Leave out "
            f"{option('threshold')}: any sample can judge it."
        )
    if options.missing == "unlabelled":
        options = replace(options, missing=None)  # which goes without saying
    return options


def _check_can_plan(predictions: Predictions, n: int, options: Options) -> None:
    """Refuse options that do not suit the predictions, and more labels than there are cases."""
    if options.rule is None:
        options.check_accepted_by(predictions.task)
    else:
        check_rule_suits(predictions, options.rule)
    if isinstance(options.threshold, tuple):
        raise InputError(f"A sample is planned for one {option('threshold')}. Give only one.")
    case_count = predictions.cases.design.weights.total_cases
    if n > case_count:
        raise InputError(
            f"{option('n', n)} is more than the {plural(case_count, 'case')} that there are. "
            "Label them all, or ask for fewer."
        )
