"""The cases that a page lists behind its cells, by their ids or their shown columns."""

import json

import numpy as np

from fourfold._data.cases import Cases
from fourfold._data.predictions import BinaryScore
from fourfold._data.provenance import MOST_LISTED
from fourfold._data.slicing import BLANK
from fourfold._report.analysis import Analysis
from fourfold._report.listing import Entries, Listing
from fourfold._report.sections.mistakes import TEXT_HELD, Mistakes
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import printable, shortened
from fourfold._tables.scores import shortest_equal_numbers

_MAX_TEXT_CHARACTERS = 300_000
_LIMITS_TO_TRY = ((MOST_LISTED, TEXT_HELD), (8, TEXT_HELD), (3, TEXT_HELD), (1, TEXT_HELD), (1, 40))
"""Ever tighter limits on the cases listed for a cell, and on the characters of each value."""


def extremes(score: BinaryScore) -> JsonObject:
    """Each class's highest and lowest scored cases, for the page to list.

    They are the most confident cases of each of the four cells, at any threshold.
    """
    if not score.cases.can_be_listed:
        return {}
    ranks = score.score_ranks
    is_positive = score.cases.is_positive
    cells = {
        "tp": (is_positive, ranks),
        "fn": (is_positive, -ranks),
        "fp": (~is_positive, ranks),
        "tn": (~is_positive, -ranks),
    }
    listing = Listing(score)
    listed = {}
    for cell, (is_of_class, sort_keys) in cells.items():
        rows = np.flatnonzero(is_of_class)
        ranked = listing.each_row(rows[np.argsort(sort_keys[rows], kind="stable")])
        most_confident = listing.merged(ranked, keeps_order=True).first(MOST_LISTED).rows
        # How many of an id's rows lie in the cell depends on the threshold, so each is one row.
        texts = _case_texts(score.cases, listing.each_row(most_confident))
        listed[cell] = list(
            zip(texts, shortest_equal_numbers(score.score[most_confident]), strict=True)
        )
    return {"extremes": listed, "isWeighted": _is_weighted(listing)}


def cases_of_cells(analysis: Analysis, mistakes: Mistakes) -> JsonObject:
    """The cases to list for each cell of a matrix: fewer, then shorter, if they bloat the page."""
    counts = analysis.evaluation.confusion.counts
    cases = analysis.cases
    for max_cases, width in _LIMITS_TO_TRY:
        ids = {
            f"{counts.true[cell]} {counts.pred[cell]}": _case_texts(
                cases, entries.first(max_cases), width
            )
            for cell, entries in mistakes.cells.items()
        }
        if not cases.shown or len(json.dumps(ids)) <= _MAX_TEXT_CHARACTERS:
            break
    return {"ids": ids, "mostIds": max_cases, "isWeighted": _is_weighted(mistakes.listing)}


def _case_texts(cases: Cases, entries: Entries, width: int = TEXT_HELD) -> list[str]:
    """A line of text for each entry: its id, its shown values cut to `width`, and any count.

    Ids are text too, since a browser would round a long whole number.
    """
    rows = entries.rows
    columns = []
    if cases.ids:
        columns.append([str(case_id) for case_id in cases.ids_of(rows)])
    for values in cases.shown_values(rows).values():
        columns.append([shortened(value, width) for value in values])
    lines = (" · ".join(filter(None, parts)) for parts in zip(*columns, strict=True))
    return list(map(str, entries.with_counts([printable(line or BLANK) for line in lines])))


def _is_weighted(listing: Listing) -> bool:
    """Whether a listed entry may count as more or less than one case."""
    return listing.cases.design.weights.weighted or listing.has_counts
