"""Put the truth from one source beside the predictions from another."""

import re
from collections.abc import Mapping, Sequence, Set
from copy import copy
from dataclasses import replace
from itertools import chain, product
from typing import Any, Self

import numpy as np

from fourfold._columns.column import Column, Origin
from fourfold._columns.labels import Labels
from fourfold._columns.rows import check_in_line
from fourfold._data.accounting import RowAccount
from fourfold._input.detection.names import columns_called, find_column, is_called_id
from fourfold._input.detection.preview import Preview
from fourfold._input.join.ids import SharedIds
from fourfold._input.join.order import (
    check_one_order,
    check_same_index,
    check_shuffled_alike,
    id_names,
    index_of,
    may_store_an_index,
    shuffled_order,
    whole_ids,
)
from fourfold._input.sources.source import (
    SAMPLE_ROWS,
    JoinedSource,
    Loaded,
    Places,
    Roles,
    Source,
    places_of,
)
from fourfold._input.sources.where import EVERY_ROW, Where
from fourfold._kernels import Array
from fourfold._options import Options
from fourfold._support.findings import Finding
from fourfold._support.records import record
from fourfold._support.wording import listing, option, plural, question, quoted
from fourfold.errors import InputError

_MOST_ID_COLUMNS = 20
_OF_THE_MODEL = ("preds", "scores", "score_classes", "confidence")


@record()
class _Matched:
    """Each case's row in the two sources."""

    model_rows: Array
    """It is -1 for a case without a prediction."""
    truth_rows: Array
    account: RowAccount
    """The rows read and left out: the predictions', and the true rows that lack a prediction."""
    notes: Sequence[Finding] = ()


@record()
class Join:
    """The two sources of `truth_from=`."""

    model: Source
    truths: Source
    options: Options
    of_truths: Where = EVERY_ROW
    """The conditions on columns that only the truth's source has. They are applied in the join."""
    of_model: Where = EVERY_ROW
    unfiltered: Source | None = None
    """The predictions' source without the conditions that only it has, if there are any."""

    def with_conditions(self) -> Self:
        """Apply `where=`. What it leaves out of one source is left out of the other too."""
        wanted = self.options.where or {}
        in_truths = {name for name in wanted if columns_called(name, self.truths.names)}
        shared = {name for name in in_truths if columns_called(name, self.model.names)}
        own = wanted.keys() - in_truths

        def conditions(source: Source, names: Set[str]) -> Where:
            return conditions_on(source, {name: wanted[name] for name in wanted if name in names})

        unfiltered = copy(self.model) if own else None
        for source, names in (
            (self.model, own | shared),
            (self.truths, shared),
            (unfiltered, shared),
        ):
            if source and names:
                source.keep_only(conditions(source, names))
        return replace(
            self,
            of_truths=conditions(self.truths, in_truths - shared),
            of_model=conditions(self.model, own),
            unfiltered=unfiltered,
        )

    def source_of(self, role: str, column: object) -> Source:
        """Which source a column is in. What describes a case is the truth's, if both have it."""
        if role == "truth":
            return self.truths
        is_there = isinstance(column, str) and columns_called(column, self.truths.names)
        return self.truths if is_there and role not in _OF_THE_MODEL else self.model

    def id_in(self, source: Source, name: object) -> object:
        """A source's ids, which may have another name than in the other source, or none."""
        if not isinstance(name, str):
            raise InputError(f"With {option('truth_from')}, id= names a column of both sources.")
        other = self.model if source is self.truths else self.truths
        if not columns_called(name, source.names) and columns_called(name, other.names):
            sample = Preview(source, (), self.options)
            found = list(filter(is_called_id, source.names)) or _unique_columns(sample)
            if len(found) == 1 or (found and not source.has_header):
                return found[0]
        return find_column(name, source.names, "id", source.title)

    def load(self, roles: Roles) -> Loaded:
        """The cases with both."""
        sides, where = (self.model, self.truths), self.of_truths
        if "id" in roles and (counted := self._on_the_cluster(roles)):
            return counted
        own: list[Roles] = [{}, {"by": list(where.wanted)} if where.wanted else {}]
        for role, columns in roles.items():
            for column in columns:
                for side, source in enumerate(sides):
                    if role == "id" or source is self.source_of(role, column):
                        found = self.id_in(source, column) if role == "id" else column
                        own[side][role] = [*own[side].get(role, ()), found]
        said, true = (s.load(r, self.options) for s, r in zip(sides, own, strict=True))
        for loaded in (said, true):
            check_in_line([column for held in loaded.columns.values() for column in held])
            loaded.account.check(counted=loaded.size)
        tested = [_labels(true.columns["by"].pop(0)) for _ in where.wanted]
        is_kept = where.mask(tested) if tested else np.ones(true.size, bool)
        if "id" in roles:
            is_kept &= ~self._are_filtered_out(own[0]["id"], true)
        match = self._by_id if "id" in roles else self._by_position
        matched = match(said, true, is_kept)
        rows = matched.model_rows, matched.truth_rows
        index = None if "id" in roles else self._shared_index(said, true, rows)
        picked = [
            {
                role: iter([replace(column.at(at), index=index) for column in held])
                for role, held in loaded.columns.items()
            }
            for loaded, at in zip((said, true), rows, strict=True)
        ]
        joined = {
            role: [
                next(picked[role == "id" or self.source_of(role, c) is self.truths][role])
                for c in given
            ]
            for role, given in roles.items()
        }
        origin = _Cases(_labels(joined["id"][0]) if "id" in joined else None, rows[1])
        notes = [*said.notes, *true.notes, *matched.notes]
        is_text = said.is_text or true.is_text
        return Loaded(joined, matched.account, origin, is_text=is_text, notes=notes)

    def side_of_model(self, roles: Roles) -> JoinedSource:
        """What the predictions' source brings to a join by ids."""
        return JoinedSource(self.model, self._places_in(self.model, roles), self.unfiltered)

    def side_of_truths(self, roles: Roles) -> JoinedSource:
        """What the truth's source brings to a join by ids. Its own conditions take a query."""
        places = self._places_in(self.truths, roles)
        if not self.of_truths.wanted:
            return JoinedSource(self.truths, places)
        kept = copy(self.truths)
        kept.keep_only(self.of_truths)
        return JoinedSource(kept, places, unfiltered=self.truths)

    def _places_in(self, source: Source, roles: Roles) -> Places:
        places = places_of(roles).items()
        own = {at: name for at, name in places if source is self.source_of(at[0], name)}
        return own | {("id", 0): self.id_in(source, roles["id"][0])}

    def _on_the_cluster(self, roles: Roles) -> Loaded | None:
        """The join's counts, if both sources are frames whose engine can make them."""
        options = replace(self.options, truth_from=None)
        if options.pairs_rows or not (self.model.is_on_a_cluster and self.truths.is_on_a_cluster):
            return None
        from fourfold._input.sources.frames import joined_on_the_cluster

        sides = self.side_of_model(roles), self.side_of_truths(roles)
        return joined_on_the_cluster(sides, roles, options)

    def _are_filtered_out(self, id_column: Sequence[object], true: Loaded) -> Array:
        """Which truths are of cases that a condition on the predictions has left out."""
        if self.unfiltered is None:
            return np.zeros(true.size, bool)
        loaded, is_kept = self._before_filtering({"id": id_column})
        ids = SharedIds.of(_labels(loaded.columns["id"][0]), _labels(true.columns["id"][0]))
        sides = replace(ids, codes=[ids.codes[0][is_kept], ids.codes[0][~is_kept]])
        is_in, is_out = sides.times(0) > 0, sides.times(1) > 0
        # Where an id is on both sides, the condition picks a model or a run, and excuses no case.
        return np.asarray(is_out[ids.codes[1]] & ~(is_in & is_out).any())

    def _before_filtering(self, roles: Roles) -> tuple[Loaded, Array]:
        """Some columns of all the predictions, and which of those rows meet their conditions."""
        assert self.unfiltered is not None
        loaded = self.unfiltered.load(roles | {"by": list(self.of_model.wanted)}, self.options)
        return loaded, self.of_model.mask(list(map(_labels, loaded.columns["by"])))

    def _shared_index(self, said: Loaded, true: Loaded, rows: tuple[Array, Array]) -> Any:
        """The pandas index of the rows that are paired by position, if either source has one."""
        of_model = index_of(chain(*said.columns.values()), self.options.data)
        of_truths = index_of(chain(*true.columns.values()), self.options.truth_from)
        if of_model is not None:
            of_model = of_model[rows[0]]
        if of_truths is not None:
            of_truths = of_truths[rows[1]]
        check_same_index({"the predictions": of_model, "the truth": of_truths})
        if any(map(may_store_an_index, (self.model, self.truths))):
            model_order = shuffled_order(self.model, self.options.data, self.options)
            truth_order = shuffled_order(self.truths, self.options.truth_from, self.options)
            check_shuffled_alike({"the predictions": model_order, "the truth": truth_order})
        return of_truths if of_model is None else of_model

    def _check_order(self, model: Source) -> None:
        """Refuse to join by position where ids say otherwise."""
        ours, theirs = (Preview(source, (), self.options) for source in (model, self.truths))
        for name, other in product(_unique_columns(ours), _unique_columns(theirs)):
            a, b = ours.column(name), theirs.column(other)
            is_counter = list(range(len(a))) == a or list(range(len(b))) == b
            is_named = is_called_id(name) and is_called_id(other)
            is_named = is_named or (bool(name) and bool(columns_called(name, [other])))
            # The first rows of two long files in other orders need not share any id.
            could_match = 2 * len(set(a) & set(b)) > len(a) or (is_named and len(a) >= SAMPLE_ROWS)
            are_counted = is_counter and a == sorted(a, key=_order) and b == sorted(b, key=_order)
            if a[: len(b)] != b[: len(a)] and could_match and not are_counted:
                wanted = other if self.truths.has_header and other else name
                raise question(
                    f"The ids in {quoted(wanted)} are not in one order in the predictions and in "
                    f"the truth. Join them with {option('id', wanted)}.",
                    {"id": wanted},
                )
        # The two orders may part only after the rows that were sampled.
        for name in id_names(model, self.options):
            others = columns_called(name, id_names(self.truths, self.options))
            if others and len(ours.column(name)) >= SAMPLE_ROWS:
                our_ids = whole_ids(model, name, self.options)
                their_ids = whole_ids(self.truths, others[0], self.options)
                check_one_order(name, SharedIds.of(our_ids, their_ids))

    def _by_position(self, said: Loaded, true: Loaded, is_kept: Array) -> _Matched:
        kept = np.flatnonzero(is_kept)
        if self.unfiltered is not None:
            is_said = self._before_filtering({})[1]
            if len(is_said) == true.size:
                self._check_order(self.unfiltered)
                account = said.account.leaving_out("where", np.count_nonzero(is_said & ~is_kept))
                model_rows = np.flatnonzero(is_kept[is_said])
                return _Matched(model_rows, np.flatnonzero(is_kept & is_said), account)
        self._check_order(self.model)
        if said.size not in (true.size, len(kept)):
            remedy = f"Give both a row for each case, or join them with {option('id')}."
            if abs(said.size - len(kept)) == 1:
                remedy += (
                    f" If a first row was misread, use {option('header', True)} or "
                    f"{option('header', False)}."
                )
            raise InputError(
                f"{self.model.title} has {plural(said.size, 'row')}, but the truth has "
                f"{len(kept):,}. {remedy}"
            )
        if said.size == len(kept):
            return _Matched(np.arange(said.size), kept, said.account)
        return _Matched(kept, kept, said.account.leaving_out("where", np.count_nonzero(~is_kept)))

    def _by_id(self, said: Loaded, true: Loaded, is_kept: Array) -> _Matched:
        ids = SharedIds.of(*(_labels(loaded.columns["id"][0]) for loaded in (said, true)))
        is_excused = ids.times(1) > 0
        true_rows = np.flatnonzero(is_kept)
        ids = replace(ids, codes=[ids.codes[0], ids.codes[1][true_rows]])
        answers, truths = ids.times(0), ids.times(1)
        is_repeated = (answers > 1) & (truths > 0) & (self.options.group is None)
        nameless = sum(int(np.count_nonzero(codes == len(ids.names))) for codes in ids.codes)
        faults = {
            "without a prediction": (truths > 0) & (answers == 0),
            "without a truth": (answers > 0) & ~is_excused,
            "with several predictions": is_repeated,
            "with several truths": truths > 1,
        }
        found = [
            f"{plural(int(mask.sum()), 'id')} {fault} ({listing(ids.names_of(mask), most=3)})"
            for fault, mask in faults.items()
            if mask.any()
        ] + ([f"{plural(nameless, 'row')} without an id"] if nameless else [])
        is_matched = (truths == 1) & (answers > 0) & ~is_repeated
        if found and (self.options.missing is None or not is_matched.any()):
            raise self._mismatch(
                found, can_go_on=bool(is_matched.any()), repeats=bool(is_repeated.any())
            )
        answered = np.flatnonzero(is_matched[ids.codes[0]])
        unanswered = true_rows[((truths == 1) & ~is_matched)[ids.codes[1]]]
        of_truth = np.append(true_rows[ids.row_of_each(1)[ids.codes[0][answered]]], unanswered)
        of_model, order = (
            np.append(answered, np.full(len(unanswered), -1)),
            of_truth.argsort(kind="stable"),
        )
        is_filtered_out = is_excused & (truths == 0)
        is_unmatched = ~(is_matched | is_filtered_out)
        account = (
            said.account.adding(len(unanswered))
            .leaving_out("where", np.count_nonzero(is_filtered_out[ids.codes[0]]))
            .leaving_out("unmatched", np.count_nonzero(is_unmatched[ids.codes[0]]))
        )
        message = f"The ids did not all match. There were {'; '.join(found)}."
        notes = [Finding("ids_not_matched", message)] if found else []
        return _Matched(of_model[order], of_truth[order], account, notes)

    def _mismatch(self, faults: list[str], *, can_go_on: bool, repeats: bool) -> InputError:
        titles = (re.sub("^The ", "the ", source.title) for source in (self.model, self.truths))
        start = f"The ids of {' and '.join(titles)} do not match: there are {'; '.join(faults)}."
        if not (can_go_on or repeats):
            return InputError(f"{start} Give {option('id')} a column that both spell alike.")
        remedy = (
            f"Use {option('missing', 'drop')} to leave those out, or {option('missing', 'wrong')} "
            "to count a case without its one prediction as wrong."
        )
        answers: list[dict[str, object]] = [{"missing": "drop"}, {"missing": "wrong"}]
        if repeats:
            remedy += f" If a case was predicted several times, use {option('group')}."
            answers = [{"group": self.options.id}, *(answers if can_go_on else ())]
        return question(f"{start} {remedy}", *answers)


def conditions_on(source: Source, wanted: Mapping[str, Sequence[object]]) -> Where:
    """Some conditions, by the exact names of a source's columns."""
    return Where({find_column(n, source.names, "where", source.title): wanted[n] for n in wanted})


def check_is_ordered(source: Source) -> None:
    """Refuse to pair by position the rows of a query that may return them in any order."""
    if not source.is_ordered:
        raise InputError(
            "Rows in a database or a cluster have no order. A query may not keep theirs if it "
            "joins, groups, sorts, samples, reshapes or calls a Python function. "
            f"Pair them with {option('id')}. If you know that it keeps their order, collect it "
            "first."
        )


@record()
class _Cases(Origin):
    """Joined rows, which are known by their id or by their number in both sources."""

    ids: Labels | None
    rows: Array

    def describe(self, mask: Array) -> tuple[int, str]:
        first = int(np.argmax(mask))
        place = f"case {self.rows[first] + 1:,}"
        if self.ids is not None:
            place = f"id {quoted(self.ids.value_at(first))}"
        return first, self.phrase(int(np.count_nonzero(mask)), place)


def _unique_columns(sample: Preview) -> list[str]:
    """The first columns in which no value repeats, and that are no model's output."""
    names = sample.free[:_MOST_ID_COLUMNS] if len(sample.free) > 1 else []
    names = [name for name in names if sample.role_of(name) in (None, "index")]
    return [name for name in names if sample.is_unique(name) and not sample.list_width(name)]


def _order(value: object) -> tuple[int, str]:
    return len(str(value)), str(value)


def _labels(column: Column) -> Labels:
    assert isinstance(column, Labels)
    return column
