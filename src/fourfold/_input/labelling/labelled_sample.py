"""Rows with a truth in only some become predictions for a labelled sample, beside all the rows.

All the rows are parsed as usual, with a stand-in for each missing truth. The labelled ones are then
taken out and weighted. `AllRows` keeps the model's output for every row, and no truth.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fourfold._columns.classes import read_positive
from fourfold._columns.labels import Labels
from fourfold._columns.roles import Role
from fourfold._columns.rows import Rows
from fourfold._columns.weights import Weights
from fourfold._data.design import SamplingDesign
from fourfold._data.predictions import AllRows, BinaryScore, Predictions
from fourfold._data.strata import Strata, are_bands
from fourfold._input.detection.names import classes_named, columns_called
from fourfold._input.labelling.evenness import Labelling
from fourfold._input.labelling.sheet import banded_score_of
from fourfold._input.labelling.strata import drawn_otherwise, named_strata, predicted_strata
from fourfold._input.labelling.uneven_slices import allowing_for_slices, searched_slicings
from fourfold._input.parsing.cases import CaseDetails
from fourfold._input.parsing.predictions import as_predictions
from fourfold._input.parsing.rows_to_parse import RowsToParse
from fourfold._kernels import Array
from fourfold._options import Options
from fourfold._support.wording import option
from fourfold.errors import InputError

WHY_REFUSED = {
    "sample_weight": "its strata already give each labelled row its weight",
    "group": "its intervals are for rows that were drawn one by one",
    "fold": "its intervals are for one fitted model",
    "run": "its intervals are for one run",
}
"""The options that a labelled sample does not take, each with the reason."""


def is_labelled_sample(source: RowsToParse, options: Options) -> bool:
    """Whether some cases have no truth: rows that were read, or more by the strata's sizes."""
    if source.rows.truth.missing is not None:
        return True
    lacks_sizes = source.rows.stratum is not None and source.rows.stratum_size is None
    if lacks_sizes and options.missing != "unlabelled":
        raise InputError(
            f"Every case has a truth, so {option('strata')} needs a second column: the number of "
            "all the cases in each stratum. If these are all the cases, leave it out."
        )
    return source.rows.stratum_size is not None and not named_strata(source, options).has_every_row


def read_labelled_sample(
    sources: Mapping[str, RowsToParse], options: Options
) -> dict[str, Predictions]:
    """Each model's predictions for the labelled rows, weighted to stand for all the cases.

    `sources` has each model's rows, which are the same cases. A lone model's name is empty.
    """
    first = next(iter(sources.values()))
    rows = first.rows
    _check_options(first, options)
    is_labelled = np.ones(rows.weights.size, bool)
    if rows.truth.missing is not None:
        is_labelled = ~rows.truth.missing
    labelling = Labelling(is_labelled, rows.weights.cases)
    models = {name: read_outputs(source, options) for name, source in sources.items()}
    outputs = [column for source in sources.values() for column in source.rows.outputs]
    if rows.stratum is None:
        strata = predicted_strata(models, outputs, labelling, options)
    else:
        strata = named_strata(first, options)
    if unevenness := labelling.unevenness(outputs, strata.of_row):
        has_score = rows.stratum is None and any(m.has_binary_score for m in models.values())
        takes_threshold = has_score and options.guarantee is None
        raise drawn_otherwise(unevenness, strata, takes_threshold=takes_threshold)

    first_model = next(iter(models.values()))
    slicings = (*first_model.cases.slicings, *searched_slicings(first, is_labelled))
    strata, notes = allowing_for_slices(strata, slicings, labelling)

    labelled = np.flatnonzero(is_labelled)
    details = _details_of_labelled(first, labelled, strata, first_model, options)
    samples = {}
    for name, model in models.items():
        cases = details.cases(model.cases.classes, model.cases.true[labelled])
        all_rows = AllRows(_without_truth(model, strata), strata, _are_bands_of(model, strata))
        provenance = model.provenance.with_notes(*notes)
        sample = model.select(labelled, cases)
        samples[name] = replace(sample, all_rows=all_rows, provenance=provenance)
    return samples


def _check_options(source: RowsToParse, options: Options) -> None:
    """Refuse, by name, each option and layout that a labelled sample's intervals do not cover."""
    for name, reason in WHY_REFUSED.items():
        if options.is_given(name):
            raise InputError(f"{option(name)} does not apply to a labelled sample: {reason}.")
    if options.interval not in (None, "none"):
        raise InputError(
            f"{option('interval', options.interval)} does not apply to a labelled sample, whose "
            "intervals follow from its strata. Leave it out."
        )
    if "ignore" in source.provenance.account.left_out:
        raise InputError(
            f"{option('ignore')} does not apply to a labelled sample, since nobody knows which of "
            "the unlabelled cases it would leave out. Keep that label as a class, or blank it."
        )
    if unit := source.provenance.unit:
        raise InputError(
            f"The cases come in {unit}s, and a labelled sample is of cases that were drawn one by "
            f"one. If these were, give them as flat arrays. If whole {unit}s were labelled, "
            "evaluate only those."
        )


def read_outputs(source: RowsToParse, options: Options) -> Predictions:
    """One model's predictions for every row, with a stand-in for each truth that is missing.

    Of the columns that describe the cases, only the slices and the costs are kept.
    """
    rows = replace(source.rows, id=None, show=(), searched=(), searched_numbers=())
    options = replace(options, show=None, find_slices=False)
    source = replace(source, rows=rows, sample_rows=None, has_stand_ins=True)
    details = CaseDetails.read(source, replace(options, prevalence=None))
    truth = rows.truth
    if truth.missing is not None and truth.missing.all():
        options = replace(options, labels=_classes_without_truth(source, options))
        rows = replace(rows, truth=_stand_in_for_all(source, options))
    elif truth.missing is not None:
        # A stand-in has no weight, so that it cannot hide a truth that was misread.
        weight = rows.weights.counts * ~truth.missing
        codes = np.where(truth.missing, truth.data[truth.missing.argmin()], truth.data)
        rows = replace(
            rows,
            truth=replace(truth, data=codes, missing=None),
            weights=Weights(rows.weights.size, rows.weights.cases, weight, np.sqrt(weight)),
        )
    predictions = as_predictions(replace(source, rows=rows), options, details)
    return predictions.with_design(details.design)  # in which the stand-ins have weight again


def _classes_without_truth(source: RowsToParse, options: Options) -> list[object] | None:
    """The classes of rows that have no truth at all, unless their predicted classes tell them."""
    scores = source.rows.scores
    if isinstance(options.labels, list):
        return options.labels
    if options.rule is not None:
        return list(options.rule.labels)
    if not scores or scores[0].data.ndim == 1:
        return None
    if scores[0].headers is None:
        return list(range(scores[0].data.shape[1]))
    return classes_named(scores[0].headers, _predicted_values(source.rows), source.as_label)


def _stand_in_for_all(source: RowsToParse, options: Options) -> Labels:
    """A truth of one class that the outputs allow, for rows of which none is labelled."""
    rows = source.rows
    known = [] if options.pos_label is None else [source.as_label(read_positive(options.pos_label))]
    if isinstance(options.labels, list):
        known += map(source.as_label, options.labels)
    label, *_ = (*known, *_predicted_values(rows), 1)
    return replace(
        rows.truth, data=np.zeros(rows.weights.size, np.uint8), values=[label], missing=None
    )


def _predicted_values(rows: Rows) -> list[object]:
    """The distinct classes in any column of predictions, without the blank."""
    return [value for column in rows.preds for value in column.distinct() if value is not None]


def _details_of_labelled(
    source: RowsToParse, labelled: Array, strata: Strata, model: Predictions, options: Options
) -> CaseDetails:
    """What is known of the rows at the positions `labelled`, with their sampling design.

    `strata` and `model` are of all the rows, on which the slices were cut too.
    """
    counts = source.rows.weights.take(labelled)
    strata = strata.sampled_in(labelled, counts.counts)
    design = SamplingDesign(
        strata.weights(counts.cases), prevalence=options.prevalence, strata=strata
    )
    details = CaseDetails(
        design=design,
        costs=model.cases.costs.take(labelled),
        ids=None,
        shown={},
        slicings=tuple(slicing.take(labelled) for slicing in model.cases.slicings),
        searched=None,
        notes=[],
    )
    if not len(labelled):
        return details
    only_labelled = replace(source, rows=source.rows.take(labelled), cuts=(), sample_rows=None)
    described = CaseDetails.read(only_labelled, replace(options, by=None))
    if described.design.is_grouped:
        raise InputError(
            f"Some labelled rows have the same {option('id')}, and a labelled sample is of cases "
            "that were drawn one by one. Keep one row for each case."
        )
    return replace(details, ids=described.ids, shown=described.shown, searched=described.searched)


def _are_bands_of(model: Predictions, strata: Strata) -> bool:
    """Whether a sheet's strata are named as bands of a model's score, and its rows agree."""
    if strata.has_every_row or not isinstance(model, BinaryScore):
        return False
    (first_name,) = strata.keys[0].values()
    banded_score = banded_score_of(first_name)
    score_columns = model.provenance.columns.get(Role.SCORES, [])
    if banded_score is None or not columns_called(banded_score, score_columns):
        return False
    return are_bands(model.score, strata.of_row)


def _without_truth(model: Predictions, strata: Strata) -> Predictions:
    """A model's predictions for the rows that were read, weighted if those are only a sample.

    Every row gets the first class as its truth, so that the interval of a number of flags cannot
    depend on the labels, or on which of them stood in for the missing ones.
    """
    cases = replace(model.cases, true=np.zeros_like(model.cases.true))
    if not strata.has_every_row:
        weights = strata.weights(cases.design.weights.cases)
        cases = replace(cases, design=SamplingDesign(weights, strata=strata))
    return model.select(slice(None), cases)
