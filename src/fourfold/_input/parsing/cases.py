"""The columns that describe the cases become their design, their costs and their slices."""

from collections.abc import Sequence
from dataclasses import field, replace
from typing import Self

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._columns.column import squeezed
from fourfold._columns.labels import Labels
from fourfold._columns.rows import Rows
from fourfold._data.candidates import SearchSpace
from fourfold._data.cases import Cases, RowCosts
from fourfold._data.design import SamplingDesign
from fourfold._data.replicates import Folds, Runs
from fourfold._data.slicing import Slicing
from fourfold._input.parsing.by import read_slicings
from fourfold._input.parsing.rows_to_parse import RowsToParse
from fourfold._input.parsing.runs import check_runs_share_cases, read_runs, too_few_runs
from fourfold._input.parsing.search_columns import read_searched
from fourfold._input.parsing.show import read_shown
from fourfold._kernels import Array
from fourfold._metrics.label_sets import Indicators
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.records import record
from fourfold._support.wording import option, plural, question
from fourfold.errors import InputError


@record(kw_only=True)
class CaseDetails:
    """All that is known of the cases but their classes, which the predictions help to settle."""

    design: SamplingDesign
    costs: RowCosts
    ids: Labels | None
    shown: dict[str, Labels]
    slicings: tuple[Slicing, ...]
    searched: SearchSpace | None
    notes: list[Finding]
    _cases: list[Cases] = field(default_factory=list, init=False)

    @classmethod
    def read(
        cls, source: RowsToParse, options: Options, searched_sample: SearchSpace | None = None
    ) -> Self:
        """The details in a source's rows.

        `searched_sample` has the slices that were picked on a sample, if a cluster counted them.
        """
        rows = source.rows
        design, notes = _read_design(rows, options)
        costs = RowCosts(
            false_alarm=None if rows.cost_fp is None else rows.cost_fp.data,
            miss=None if rows.cost_fn is None else rows.cost_fn.data,
            are_summed=source.provenance.has_summed_costs,
        )
        searched = None
        if searched_sample is not None:
            searched = replace(searched_sample, pick_bits=rows.searched[0].data)
        elif options.find_slices:
            searched = read_searched(source, options)
        is_sample = source.sample_rows is not None  # which serves only to pick slices on
        slicings = () if is_sample else read_slicings(source, options)
        if design.runs is not None:
            _check_slices_cross_runs(slicings, design.runs, options)
        return cls(
            design=design,
            costs=costs,
            ids=rows.id,
            shown={} if is_sample else read_shown(source, options),
            slicings=slicings,
            searched=searched,
            notes=notes,
        )

    def for_other_runs(self, rows: Array, run: Labels) -> Self:
        """The details for another model, whose rows are these `rows` in the runs of a column."""
        design = self.design.take(rows, self.design.prevalence)
        assert design.runs is not None
        return replace(
            self,
            design=replace(design, runs=Runs.from_column(run, design.runs.case_of_row)),
            costs=self.costs.take(rows),
            ids=None if self.ids is None else self.ids.take(rows),
            shown={name: column.take(rows) for name, column in self.shown.items()},
            slicings=tuple(replace(each, of_row=each.of_row[rows]) for each in self.slicings),
            searched=None,
        )

    def cases(self, classes: Classes, true: Array, label_sets: "Indicators | None" = None) -> Cases:
        """The cases with their truth. Models whose matrices have the same classes get one object.

        A model that predicts a class or a set of labels of its own needs other codes for the truth.
        """
        for cases in self._cases:
            if label_sets is None and cases.classes == classes and np.array_equal(cases.true, true):
                return cases
        cases = Cases(
            classes=classes,
            true=true,
            design=self.design,
            label_sets=label_sets,
            costs=self.costs,
            ids=self.ids,
            shown=self.shown,
            slicings=self.slicings,
            searched=self.searched,
        )
        self._cases.append(cases)
        return cases


def _read_design(rows: Rows, options: Options) -> tuple[SamplingDesign, list[Finding]]:
    """How some rows were drawn, and a finding if their ids repeat for no known reason.

    Without groups, the rows of one id are a group. Without ids, so are those of a case in its runs.
    """
    if not options.compares_models:  # where all the models are checked together
        check_runs_share_cases({"": rows}, options)
    runs = read_runs(rows)
    if runs is not None and len(runs.keys) < 2 and not options.compares_models:
        raise too_few_runs()
    group = None if rows.group is None else rows.group.dense_codes()
    notes = []
    if group is None and rows.id is not None:
        case_count = len(rows.id.data) if runs is None else len(runs.row_of_each_case)
        repeated_ids = case_count - rows.id.count_distinct()
        if repeated_ids or runs is not None:
            group = rows.id.in_fixed_order().dense_codes()
        has_repetitions = len(rows.fold) > 1  # in which ids are meant to repeat
        # The pixels of an image always share its id.
        is_mask = len(squeezed(rows.truth.shape)) > 1 and not options.multilabel
        if repeated_ids and not (has_repetitions or is_mask):
            notes.append(_ids_repeat(repeated_ids, may_be_runs=runs is None))
    if runs is not None:
        group = runs.case_of_row if group is None else group
        if not runs.is_same_in_every_run(group):
            raise _runs_split_groups()
    design = SamplingDesign(
        weights=rows.weights,
        group=group,
        folds=Folds.from_columns(rows.fold) if rows.fold else None,
        runs=runs,
        prevalence=options.prevalence,
    )
    if rows.group is not None and design.has_group_in_several_folds:
        raise _folds_split_groups()
    return design, notes


def _check_slices_cross_runs(slicings: Sequence[Slicing], runs: Runs, options: Options) -> None:
    """Refuse slices that are sets of whole runs and, in a comparison, any that change by run."""
    for slicing in slicings:
        if runs.is_same_in_every_run(slicing.of_row):
            continue
        if options.compares_models:
            raise InputError(
                f"With {option('run')}, a comparison needs each case in the same slice in every "
                f"run, and {slicing.name} differs between them. Give {option('by')} a column that "
                "describes the cases."
            )
        if not any(np.ptp(slicing.of_row[rows]) for rows in runs.rows()):
            is_of_runs = len(slicing.keys) == len(runs.keys)
            as_models = {"command": "compare", "by": None, "model": slicing.name}
            raise question(
                f"With {option('run')}, {option('by', slicing.name)} would slice the runs and not "
                "the cases, so a lucky run would seem a real gap. To rank models, use compare with "
                f"{option('model')}. The report has each run's value without {option('by')}.",
                {"by": None} if is_of_runs else as_models,
            )


def _runs_split_groups() -> InputError:
    """The refusal of groups that put a case in one group in one run, and in another in the next."""
    return question(
        f"With {option('run')}, a case must be in the same {option('group')} in every run. Name "
        "what the cases belong to, such as a patient, or leave it out.",
        {"group": None},
    )


def _folds_split_groups() -> InputError:
    """The refusal of folds that share groups, whose values are then not independent."""
    return question(
        f"Some groups of {option('group')} lie in more than one {option('fold')}, so an interval "
        "over the folds cannot keep them whole, and each model was trained on groups that it is "
        "tested on. Make the folds again by group, as GroupKFold does. To evaluate these fitted "
        f"models as they are, leave out {option('fold')}.",
        {"fold": None},
    )


def _ids_repeat(repeated_ids: int, *, may_be_runs: bool) -> Finding:
    """The finding that some rows have the id of an earlier one."""
    advice = (
        f" If they are several runs, such as seeds, use {option('run')}." if may_be_runs else ""
    )
    return Finding(
        "ids_repeat",
        f"{plural(repeated_ids, 'row')} with the id of an earlier one. Each row counts in the "
        f"metrics, and intervals keep the rows of one id together.{advice}",
    )
