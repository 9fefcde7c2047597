"""What comes back from Dask and Spark: counts, the few cases that are listed, and little else."""

import math
from collections.abc import Sequence
from dataclasses import replace

import narwhals.stable.v2 as nw

from fourfold._columns.rows import SEARCHED
from fourfold._input.sources.cluster.coding import by_day
from fourfold._input.sources.cluster.describing import NOT_COUNTED_FIRST, CountedFirst
from fourfold._input.sources.cluster.fingerprint import Fingerprint
from fourfold._input.sources.cluster.ids import fault_of_ids
from fourfold._input.sources.cluster.listing import with_listed_cases
from fourfold._input.sources.query import COSTS, Aggregated, Plan, Query, run, size_of
from fourfold._input.sources.source import Loaded
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.records import record
from fourfold._support.wording import joined
from fourfold.errors import InputError

MOST_SCORES = 2_000_000
MOST_ROWS, FEW_ROWS = 10_000_000, 10_000

_CELLS_OF_A_PAIR = 1000
"""About how many counts a search asks for, for each pair of columns."""

_SETS_ROWS_APART = {"group": "groups", "confidence": "a confidence"}
_NEEDS_COUNTS_FIRST = {
    "by_numbers": "ranges of numbers",
    **dict.fromkeys(SEARCHED, "a search for slices"),
}


def load_from_cluster(frame: Query, plan: Plan, options: Options) -> Loaded:
    """The counts of a frame or, with a finding, the rows that cannot be merged."""
    frame = by_day(frame, plan.aliases_of("by_dates"))
    reasons = _why_rows_differ(frame, plan, options)
    later = [words for role, words in _NEEDS_COUNTS_FIRST.items() if role in plan.roles]
    fingerprint = None
    if later or options.pairs_rows or plan.roles.keys() & {"id", "show"}:
        # The result is put together from several queries, which must all see the same rows.
        fingerprint = Fingerprint.of(frame)
        size = fingerprint.rows
    elif reasons or plan.roles.keys() & COSTS:
        size = size_of(frame)
    else:
        size = 0  # Only counts come back, so a query is spared.
    if size > FEW_ROWS and not reasons and "id" in plan.roles and (fault := fault_of_ids(frame)):
        reasons = [fault]
    pairs = math.comb(len(plan.aliases_of(*SEARCHED)), 2)
    if FEW_ROWS < size <= pairs * _CELLS_OF_A_PAIR and not reasons:
        reasons = later  # The search's tables would be larger than the frame.
    if is_counted := size > FEW_ROWS and not reasons:
        plan = replace(plan, keeps_rows=False, sums_costs=bool(plan.roles.keys() & COSTS))
        # These may still set most rows apart, together with scores and other slices.
        reasons = ["costs by row"] if plan.sums_costs else []
        reasons += ["ranges of several columns"] if plan.aliases_of("by_numbers")[1:] else []
    else:
        reasons = list(dict.fromkeys([*reasons, *later]))
    frame, is_binned = plan.prepared(frame, options, MOST_SCORES)
    limit = _Limit(size, reasons, is_binned, fingerprint)
    if not (is_counted and later):
        return limit.fetch(frame, plan)
    counts = run(limit.checked(plan.without(*NOT_COUNTED_FIRST).grouped(frame)))
    return CountedFirst.of(frame, plan, counts, limit.fetch, is_binned=is_binned)


@record()
class _Limit:
    """Keeps track of how many rows come back, where they may be many."""

    size: int
    reasons: Sequence[str]
    is_binned: bool
    fingerprint: Fingerprint | None
    """The frame's row count and hash before the first query, if it must not change meanwhile."""

    def checked(self, result: Query) -> Query:
        if self.reasons and self.size > MOST_ROWS and size_of(result) > MOST_ROWS:
            raise InputError(
                f"With {joined(self.reasons)}, more than {MOST_ROWS:,} rows would come back from "
                "the cluster. Take a sample, or collect the frame yourself if this machine can "
                "hold it."
            )
        return result

    def fetch(self, frame: Query, plan: Plan) -> Loaded:
        result = self.checked(
            frame if plan.keeps_rows else plan.without("id", "show").grouped(frame)
        )
        if plan.roles.keys() & {"id", "show"} and not plan.keeps_rows:
            loaded = with_listed_cases(frame, plan, self.size, is_binned=self.is_binned)
        else:
            loaded = Aggregated.of(run(result), plan).loaded(is_binned=self.is_binned)
        if self.fingerprint is not None:
            self.fingerprint.check()
        if not self.reasons or loaded.size <= FEW_ROWS:
            return loaded
        message = (
            f"With {joined(self.reasons)}, {loaded.size:,} rows came back from the cluster, and "
            f"not only counts. More than {MOST_ROWS:,} would be refused."
        )
        return replace(loaded, notes=[Finding("rows_collected", message)])


def _why_rows_differ(frame: Query, plan: Plan, options: Options) -> list[str]:
    """Whatever keeps a query from merging most rows."""
    reasons = [words for role, words in _SETS_ROWS_APART.items() if role in plan.roles]
    if "scores" in plan.roles and not plan.lone_score(frame):
        reasons.append("several scores a row")
    if plan.roles.keys() & COSTS and (options.expected_saving or options.compares_models):
        reasons.append("each row's own cost")
    schema = frame.collect_schema()
    if any(dtype.is_nested() for dtype in schema.dtypes()):
        reasons.append("lists in cells")
    shown = {schema[key] for key in plan.aliases_of("show")}
    if "id" not in plan.roles and shown & {nw.Binary(), nw.Object(), nw.Unknown()}:
        reasons.append("bytes or objects to show but no ids")
    if options.pairs_rows:
        reasons.append("a truth or another model that the cluster does not join")
    preds = () if options.compares_models else plan.roles.get("preds", ())
    is_spread = options.multilabel or len(plan.roles.get("truth", ())) > 1 or len(preds) > 1
    if is_spread and plan.roles.keys() & _NEEDS_COUNTS_FIRST:
        reasons.append("several labels or columns for the classes")
    return reasons
