"""Predictions on a cluster, of which only the ids in a small table of the truth come back whole."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from fourfold._columns.roles import Role
from fourfold._data.accounting import RowAccount
from fourfold._input.join.ids import SharedIds
from fourfold._input.sources.source import Roles, Source
from fourfold._input.sources.source_table import SourceTable
from fourfold._options import Options

if TYPE_CHECKING:
    from fourfold._input.sources.frames import Lazy


def without_blank_rows(truths: SourceTable) -> SourceTable:
    """A table of the truth without the rows that have only an id, which no cluster need send."""
    truth, *others = truths.columns[Role.TRUTH]
    if others or truth.missing is None or truths.columns.keys() != {Role.TRUTH, Role.ID}:
        return truths
    labelled = np.flatnonzero(~truth.missing)
    if not len(labelled):
        return truths
    return truths.take(labelled).with_account(RowAccount(read=len(labelled)))


def load_labelled(
    cluster: Source, roles: Roles, options: Options, truths: SourceTable
) -> SourceTable:
    """A cluster's rows whose ids are in `truths`. The others are left out as unmatched."""
    return cast("Lazy", cluster).load_only_ids(roles, options, _ids_as_text(truths))


def load_labelled_and_counts(
    cluster: Source, roles: Roles, options: Options, truths: SourceTable
) -> SourceTable:
    """A cluster's rows whose ids are in `truths` and, if possible, only the counts of the rest."""
    return cast("Lazy", cluster).load_ids_and_counts(roles, options, _ids_as_text(truths))


def _ids_as_text(truths: SourceTable) -> Sequence[str]:
    """The distinct ids of a table, as the texts by which they are matched."""
    return SharedIds.from_columns(*truths.labels(Role.ID)).names
