"""Load a Dask or Spark frame: as counts where its rows can be merged, and as rows up to a limit."""

from collections.abc import Sequence
from dataclasses import replace

import narwhals.stable.v2 as nw

from fourfold._columns.roles import COSTS, DESCRIBING, SEARCHED, Role
from fourfold._input.sources.cluster import score_lists, unlabelled
from fourfold._input.sources.cluster.days import without_time_of_day
from fourfold._input.sources.cluster.fingerprint import Fingerprint
from fourfold._input.sources.cluster.ids import fault_of_ids
from fourfold._input.sources.cluster.listing import with_listed_cases
from fourfold._input.sources.cluster.sampling import Sampler, with_range_codes, with_slice_bits
from fourfold._input.sources.cluster.stand_ins import IS_LABELLED
from fourfold._input.sources.query import Aggregated, Plan, Query, run, size_of
from fourfold._input.sources.source_table import SourceTable
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.records import record
from fourfold._support.wording import joined, option
from fourfold.errors import InputError

MOST_SCORES = 2_000_000
"""Up to this many distinct scores are kept exactly. More are binned."""
MOST_ROWS = 10_000_000
"""The row limit: how many rows may come back from a cluster."""
FEW_ROWS = 10_000
"""A frame of up to this many rows sends its ids and its costs row by row, without a finding."""

_ROLES_THAT_SET_ROWS_APART = {
    Role.GROUP: "groups",
    Role.RUN: "runs",
    Role.CONFIDENCE: "a confidence",
}
_SAMPLED_ROLES = {
    Role.BY_NUMBERS: "ranges of numbers",
    **dict.fromkeys(SEARCHED, "a search for slices"),
}
"""The roles whose columns are collected up to the row limit and sampled past it, with their use."""


def load_from_cluster(frame: Query, plan: Plan, options: Options) -> SourceTable:
    """The counts of a frame or, with a finding, the rows that cannot be merged into counts."""
    sample = load_labelled_sample(frame, plan, options, unlabelled.has_truth(frame, plan))
    if sample is not None:
        return sample
    frame = without_time_of_day(frame, plan.aliases_of(Role.BY_DATES))
    reasons = _why_rows_cannot_merge(frame, plan, options)
    sampled_uses = [use for role, use in _SAMPLED_ROLES.items() if role in plan.roles]
    fingerprint = None
    if sampled_uses or options.pairs_rows or plan.roles.keys() & {Role.ID, Role.SHOW}:
        # The result is put together from several queries, which must all see the same rows.
        fingerprint = Fingerprint.from_frame(frame)
        row_count = fingerprint.rows
    elif reasons or plan.roles.keys() & COSTS:
        row_count = size_of(frame)
    else:
        row_count = 0  # Only counts come back, so a query is spared.
    if options.compares_models and plan.aliases_of(*SEARCHED) and row_count > MOST_ROWS:
        raise _too_many_rows_to_search(row_count)
    if sampled_uses and row_count <= MOST_ROWS:
        # Searched or cut columns set most rows apart, so grouping them would only cost time.
        return _Fetcher(row_count, reasons, False, fingerprint).fetch(
            frame, replace(plan, keeps_rows=True)
        )

    if row_count > FEW_ROWS and not reasons and Role.ID in plan.roles:
        fault = fault_of_ids(frame)
        reasons = [] if fault is None else [fault]
    is_counted = row_count > FEW_ROWS and not reasons
    if is_counted:
        plan = replace(plan, keeps_rows=False, sums_costs=bool(plan.roles.keys() & COSTS))
        # These may still set most rows apart, together with scores and other slices.
        if plan.sums_costs:
            reasons.append("costs by row")
        if len(plan.aliases_of(Role.BY_NUMBERS)) > 1:
            reasons.append("ranges of several columns")
    else:
        reasons = list(dict.fromkeys([*reasons, *sampled_uses]))
    frame, is_binned = plan.prepared(frame, options, MOST_SCORES)
    fetcher = _Fetcher(row_count, reasons, is_binned, fingerprint)
    if is_counted and sampled_uses:
        return _load_by_sample(Sampler(frame, plan, options, row_count, is_binned), fetcher)
    return fetcher.fetch(frame, plan)


@record()
class _Fetcher:
    """Runs the query whose result comes back from the cluster, and holds it to the row limit."""

    row_count: int
    reasons: Sequence[str]
    """Why many rows may come back, in words. Without any, the result is not checked."""
    is_binned: bool
    fingerprint: Fingerprint | None
    """The frame's row count and hash before the first query, if it must not change meanwhile."""
    groups_by_id: bool = False
    """Whether ids and shown columns are keys like any other, since few rows have them."""

    def check_row_limit(self, result: Query) -> None:
        """Refuse a query whose result has more rows than may come back."""
        if self.reasons and self.row_count > MOST_ROWS and size_of(result) > MOST_ROWS:
            raise InputError(
                f"With {joined(self.reasons)}, more than {MOST_ROWS:,} rows would come back from "
                "the cluster. Take a sample, or collect the frame yourself if this machine can "
                "hold it."
            )

    def fetch(self, frame: Query, plan: Plan) -> SourceTable:
        """The frame's rows or counts, as the plan says, with a finding if many rows came back."""
        listed_apart = () if self.groups_by_id else (Role.ID, Role.SHOW)
        result = frame if plan.keeps_rows else plan.without(*listed_apart).grouped(frame)
        self.check_row_limit(result)
        if plan.roles.keys() & listed_apart and not plan.keeps_rows:
            table = with_listed_cases(frame, plan, self.row_count, is_binned=self.is_binned)
        else:
            table = Aggregated.from_query_result(run(result), plan).as_table(
                is_binned=self.is_binned
            )
        if self.fingerprint is not None:
            self.fingerprint.check()
        if not self.reasons or table.size <= FEW_ROWS:
            return table
        message = (
            f"With {joined(self.reasons)}, {table.size:,} rows came back from the cluster, and "
            f"not only counts. More than {MOST_ROWS:,} would be refused."
        )
        return table.with_notes(Finding("rows_collected", message))


def load_labelled_sample(
    frame: Query, plan: Plan, options: Options, is_labelled: nw.Expr
) -> SourceTable | None:
    """Load a frame's labelled rows, with the counts of the others, whose ids come back blank.

    The result is None if the frame is small, or if a report needs the others one by one.
    """
    if not unlabelled.can_merge_unlabelled(frame, plan, options):
        return None
    # A score's cuts come from one query, and its counts from another.
    fingerprint = Fingerprint.from_frame(frame) if Role.SCORES in plan.roles else None
    row_count = size_of(frame) if fingerprint is None else fingerprint.rows
    if row_count <= FEW_ROWS:
        return None
    frame = without_time_of_day(frame, plan.aliases_of(Role.BY_DATES))
    frame = frame.with_columns(is_labelled.alias(IS_LABELLED))
    plan = replace(plan, keeps_rows=False)
    are_in_lists = score_lists.are_in_lists(frame, plan)
    if are_in_lists:
        spread = score_lists.spread_over_columns(frame, plan)
        if spread is None:
            return None
        frame, plan = spread
    reasons = _why_rows_cannot_merge(frame, plan, options)
    if plan.aliases_of(Role.ID, Role.SHOW, *SEARCHED, *COSTS):
        reasons.append("the details of each labelled case")
    coarsened = unlabelled.with_coarsened_scores(frame, plan, options)
    if coarsened is None:
        alike = unlabelled.without_details(frame, plan)
        alike, is_binned = plan.prepared(alike, options, MOST_SCORES)
    else:
        alike = plan.with_summands(unlabelled.without_details(coarsened, plan))
        is_binned = False
    fetcher = _Fetcher(row_count, reasons, is_binned, fingerprint, groups_by_id=True)
    table = fetcher.fetch(alike, plan)
    provenance = replace(table.provenance, has_coarsened_scores=coarsened is not None)
    table = replace(table, provenance=provenance)
    return score_lists.gathered(table) if are_in_lists else table


def _load_by_sample(sampler: Sampler, fetcher: _Fetcher) -> SourceTable:
    """Load a frame past the row limit, with ranges and slices that come from a sample.

    A search takes two calls. The first gives the sample to search. The second, whose options have
    the slices that were picked, gives the counts of all rows.
    """
    frame = sampler.frame
    plan = sampler.plan
    options = sampler.options
    fetcher.check_row_limit(plan.without(Role.ID, *DESCRIBING).grouped(frame))
    if plan.aliases_of(*SEARCHED):
        if options.picked_slices is None:
            return sampler.load(*SEARCHED)
        frame, plan = with_slice_bits(frame, plan, options.picked_slices, options)
    sampled_ranges = sampler.ranges()
    for name, ranges in zip(plan.aliases_of(Role.BY_NUMBERS), sampled_ranges, strict=True):
        frame = with_range_codes(frame, name, ranges)
    table = fetcher.fetch(frame, plan)
    for index, ranges in enumerate(sampled_ranges):
        columns = table.columns[Role.BY_NUMBERS]
        columns[index] = replace(ranges, **vars(columns[index]))
    return table.with_notes(sampler.finding(MOST_ROWS))


def _too_many_rows_to_search(row_count: int) -> InputError:
    """The refusal to search for slices in a comparison whose rows cannot all be collected."""
    return InputError(
        f"In a comparison, {option('find_slices', True)} needs every row, but the frame has "
        f"{row_count:,} and at most {MOST_ROWS:,} may come back from the cluster. Name the slices "
        f"with {option('by')}, compare a sample, or collect the frame yourself if this machine "
        "can hold it."
    )


def _why_rows_cannot_merge(frame: Query, plan: Plan, options: Options) -> list[str]:
    """Whatever keeps a group-by from merging most rows, in words for a message."""
    reasons = [words for role, words in _ROLES_THAT_SET_ROWS_APART.items() if role in plan.roles]
    if Role.SCORES in plan.roles and not plan.lone_score(frame):
        reasons.append("several scores a row")
    if plan.roles.keys() & COSTS and (options.expected_saving or options.compares_models):
        reasons.append("each row's own cost")
    schema = frame.collect_schema()
    if any(dtype.is_nested() for dtype in schema.dtypes()):
        reasons.append("lists in cells")
    shown_types = {schema[key] for key in plan.aliases_of(Role.SHOW)}
    if Role.ID not in plan.roles and shown_types & {nw.Binary(), nw.Object(), nw.Unknown()}:
        reasons.append("bytes or objects to show but no ids")
    if options.pairs_rows:
        reasons.append("a truth or another model that the cluster does not join")
    is_one_hot = len(plan.aliases_of(Role.TRUTH)) > 1
    if not options.compares_models and len(plan.aliases_of(Role.PREDS)) > 1:
        is_one_hot = True
    if (options.multilabel or is_one_hot) and plan.roles.keys() & _SAMPLED_ROLES:
        reasons.append("several labels or columns for the classes")
    return reasons
