"""Slices that were labelled more often than others: one region, say, or all but the last week."""

from collections.abc import Iterator, Sequence

import numpy as np

from fourfold._columns.roles import Role
from fourfold._data.slicing import CodedColumn, Slicing
from fourfold._data.strata import Strata
from fourfold._input.labelling.evenness import Labelling
from fourfold._input.parsing.rows_to_parse import RowsToParse
from fourfold._kernels import Array
from fourfold._support.findings import Finding
from fourfold._support.wording import option

_MOST_VALUES_TESTED = 100


def allowing_for_slices(
    strata: Strata, slicings: Sequence[Slicing], labelling: Labelling
) -> tuple[Strata, list[Finding]]:
    """The strata, split by each way of slicing whose slices are labelled unevenly, and findings.

    They are not split where that would leave a part without a label, or of unknown size.
    """
    findings = []
    for slicing in slicings:
        unevenness = labelling.unevenness_in_slices(slicing, strata.of_row)
        if unevenness is None:
            continue
        fault = f"The labels are spread unevenly. {unevenness.in_stratum(strata)}."
        split = _split(strata, slicing, labelling)
        labelled, _ = labelling.tally(split.of_row, len(split.keys))
        if strata.has_every_row and labelled.all():
            strata = split
            effect = (
                f"So the strata are split by {slicing.name} too. A report without those slices "
                f"needs a column of such {option('strata')}."
            )
        else:
            effect = (
                "Each slice's figures rest on its own labels, but the overall ones take the slices "
                "to be alike."
            )
        findings.append(Finding("slices_labelled_unevenly", f"{fault} {effect}"))
    return strata, findings


def _split(strata: Strata, slicing: Slicing, labelling: Labelling) -> Strata:
    """The parts that a way of slicing makes of each stratum, as strata."""
    pairs = strata.of_row.astype(np.int64) * len(slicing.keys) + slicing.of_row
    pairs, of_row = np.unique(pairs, return_inverse=True)
    keys = [
        strata.keys[stratum] | slicing.keys[place]
        for stratum, place in zip(*np.divmod(pairs, len(slicing.keys)), strict=True)
    ]
    counts = np.ones(len(of_row), np.int64) if labelling.counts is None else labelling.counts
    return Strata.from_rows(of_row, keys, counts, f"{strata.basis}, and by {slicing.name}")


def searched_slicings(source: RowsToParse, is_labelled: Array) -> Iterator[Slicing]:
    """The slices by each searched column of few values, if the unlabelled rows have it too."""
    names = source.column_names(Role.SEARCHED)
    for name, column in zip(names, source.rows.searched, strict=True):
        is_blank_if_unlabelled = column.missing is not None and column.missing[~is_labelled].all()
        if not is_blank_if_unlabelled and column.count_distinct() <= _MOST_VALUES_TESTED:
            yield Slicing.from_columns({name: CodedColumn.from_labels(column)})
