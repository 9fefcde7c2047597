"""Cut numbers into ranges and search for slices on a cluster, once its counts have been read."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np

from fourfold._columns.labels import Labels
from fourfold._columns.rows import DESCRIBING, SEARCHED
from fourfold._data.regions import Picks
from fourfold._input.left_on_cluster import ClusterSearch, Unfinished
from fourfold._input.parsing.predictions import as_dataset
from fourfold._input.parsing.ranges import LEEWAY, QUANTILES, Ranges
from fourfold._input.parsing.search_columns import PickedOnCluster, Searched
from fourfold._input.sources.cluster.coding import ByRange, ByValue, with_codes
from fourfold._input.sources.cluster.fingerprint import check_unchanged
from fourfold._input.sources.cluster.quantiles import Wanted, abridged
from fourfold._input.sources.cluster.searched_columns import coded_columns
from fourfold._input.sources.cluster.searching import SearchedFrame
from fourfold._input.sources.query import Aggregated, Plan, Query, alias, run
from fourfold._input.sources.source import CLASS_ROLES, Loaded, SourceRows
from fourfold._options import Options
from fourfold._support.records import record

NOT_COUNTED_FIRST = ("id", *DESCRIBING)


@record(kw_only=True)
class CountedFirst(Unfinished):
    """The counts of a frame without its ids and the columns that describe its cases."""

    frame: Query
    plan: Plan
    counts: nw.DataFrame[Any]
    fetch: Callable[[Query, Plan], Loaded]

    @classmethod
    def of(
        cls,
        frame: Query,
        plan: Plan,
        counts: nw.DataFrame[Any],
        fetch: Callable[[Query, Plan], Loaded],
        *,
        is_binned: bool,
    ) -> Self:
        """Each row is given its place in the counts, by which the rows that are kept are known."""
        loaded = Aggregated.of(counts, plan.without(*NOT_COUNTED_FIRST)).loaded(is_binned=is_binned)
        places = Labels(name="place", data=np.arange(len(counts)), shape=(len(counts),))
        loaded.columns["searched"] = [places]
        return cls(**vars(loaded), frame=frame, plan=plan, counts=counts, fetch=fetch)

    def finished(self, read: SourceRows, options: Options, search: ClusterSearch | None) -> Loaded:
        """All its columns, with codes in place of those that are cut or searched."""
        counts = self.counts[read.rows.searched[0].data]
        kept = self._kept(counts, read.rows.weights.total_cases)
        frame, plan, searched = self.frame, self.plan.without(*SEARCHED), None
        if self.plan.aliases_of(*SEARCHED):
            assert search is not None
            frame, searched = self._searched(kept, counts, read, options, search)
            plan = replace(plan, roles=plan.roles | {"searched": ["slices"]})

        cuts = [QUANTILES[cut] for cut in read.cuts if cut in QUANTILES]
        shares = dict(zip(plan.aliases_of("by_numbers"), cuts, strict=True))
        numbers = abridged(kept, {key: Wanted(each, LEEWAY) for key, each in shares.items()})
        edges = {key: numbers[key].edges(each, LEEWAY) for key, each in shares.items()}
        codings = {key: ByRange.of(key, edges[key], numbers[key].of_row.dtype) for key in edges}

        loaded = self.fetch(with_codes(frame, codings), plan)
        assert loaded.weights is not None
        assert self.weights is not None
        check_unchanged(loaded.weights.total_cases, self.weights.total_cases)
        if edges:
            loaded.columns["by_numbers"] = [
                Ranges(**vars(codes), numbers=numbers[key], edges=edges[key])
                for key, codes in zip(edges, loaded.columns["by_numbers"], strict=True)
            ]
        if searched:
            (bits,) = loaded.columns["searched"]
            loaded.columns["searched"] = [PickedOnCluster(**vars(bits), searched=searched)]
        return loaded

    def _searched(
        self,
        kept: Query,
        counts: nw.DataFrame[Any],
        read: SourceRows,
        options: Options,
        search: ClusterSearch,
    ) -> tuple[Query, Searched]:
        """The frame with a column that says which of the slices found a row is in, and those."""
        dataset = as_dataset(read, options, by=())
        codings = dict(coded_columns(kept, self.plan, read, options))
        searched = Searched.of_columns(list(codings), read.not_searched)
        coded = SearchedFrame(kept, {c: codings[c] for c in searched.columns}, counts, dataset)
        picks = search(dataset, coded) if coded.columns else Picks([], tried=0)
        frame = coded.with_picks(self.frame, picks, alias("searched"))
        return frame, replace(searched, picks=picks)

    def _kept(self, counts: nw.DataFrame[Any], cases: int) -> Query:
        """The rows that the kept counts are of, each with its number of cases."""
        plan, frame = self.plan.without(*NOT_COUNTED_FIRST), self.frame
        schema, codings = frame.collect_schema(), {}
        for key, (role, _) in plan.aliases.items():
            if role in (*CLASS_ROLES, "weight", "count"):  # which may be ignored, wrong or zero
                values = counts[key].unique()
                codings[f"has_{key}"] = ByValue.of(values, np.ones(len(values), int), other=0)
            else:
                frame = frame.drop_nulls(key)
                frame = frame.filter(~nw.col(key).is_nan()) if schema[key].is_float() else frame
        frame = with_codes(frame, codings).filter(*(nw.col(name) == 1 for name in codings))
        if "cases" not in schema:
            frame = frame.with_columns(cases=nw.lit(1.0))
        check_unchanged(run(frame.select(nw.sum("cases"))).item(), cases)
        return frame
