"""Recognise a sheet that `sample` wrote, and the slips of those who filled it in."""

import re
from collections import Counter
from difflib import get_close_matches
from itertools import groupby, islice
from numbers import Number
from typing import Any

import numpy as np

from fourfold._columns.cell_text import ESCAPED_FORMULA
from fourfold._columns.roles import STRATA, Role
from fourfold._input.detection.names import columns_called, is_called_id
from fourfold._input.detection.preview import Preview
from fourfold._input.labelling.sheet import is_stratum_name
from fourfold._input.sources.source import Roles, Source, names_among
from fourfold._support.wording import joined, listing, option, question, quoted
from fourfold.errors import InputError

_FEWEST_GAPS = 5
"""Labels with fewer runs of blanks between them may have been filled in from the top."""
_SHARE_OF_COPIES = 0.2
_MOST_COPIES = 3
_MOST_COLUMNS_COMPARED = 30
_WORDS_OF_DOUBT = ("unsure", "unknown", "unclear", "not sure", "skip", "todo", "tbd", "n/a")


def columns_of_sheet(source: Source, named_roles: Roles) -> Roles:
    """The strata, their sizes and the truth, if a source has the columns of a sheet to label.

    A sheet that has lost one of the first two is refused, since its rows are no random sample.
    """
    by_role = {role: columns_called(role.value, source.names) for role in (*STRATA, Role.TRUTH)}
    strata = named_roles.get(Role.STRATUM, by_role[Role.STRATUM])
    sizes = named_roles.get(Role.STRATUM_SIZE, by_role[Role.STRATUM_SIZE])
    lacks_sizes = not sizes and was_drawn_by_sample(source, {Role.STRATUM: strata})
    if lacks_sizes or (sizes and not strata):
        lost = Role.STRATUM_SIZE if lacks_sizes else Role.STRATUM
        raise InputError(
            f"{source.title} is a sheet to label that has lost its column {quoted(lost.value)}. "
            "Its rows were not drawn evenly, so they need it. Put it back or, if it has another "
            f"name, give both columns to {option('strata')}."
        )
    are_named_otherwise = Role.STRATUM in named_roles and strata != by_role[Role.STRATUM]
    if are_named_otherwise or len(strata) != 1 or len(sizes) != 1:
        return {}
    return {
        role: names
        for role, names in by_role.items()
        if len(names) == 1 and role not in named_roles
    }


def was_drawn_by_sample(source: Source, roles: Roles) -> bool:
    """Whether a source's strata are named as `sample` names them."""
    names = [name for name in names_among(roles.get(Role.STRATUM)) if name in source.names]
    return len(names) == 1 and is_stratum_name(source.first_value(names[0]))


def check_sheet(preview: Preview, roles: Roles) -> None:
    """Stop at a sheet whose labels repeat, are mistyped, or mark only some kind of case."""
    (truth,) = roles[Role.TRUTH]
    if not isinstance(truth, str):
        return
    pred = next((name for name in names_among(roles.get(Role.PREDS))), None)
    _check_no_case_is_labelled_twice(preview, truth)
    _check_no_kind_was_skipped(preview, truth, pred)
    has_class_scores = len(names_among(roles.get(Role.SCORES))) > 1
    knows_classes = pred is not None or (Role.SCORES in roles and not has_class_scores)
    if knows_classes and preview.options.labels is None:
        _check_no_label_is_mistyped(preview, truth, pred)


def _check_no_case_is_labelled_twice(preview: Preview, truth: str) -> None:
    """Refuse labelled rows that agree in all else, as those of two copies of a sheet do.

    Columns with blanks are left out, since those may be a labeller's notes. Without ids, a few
    rows may be alike by chance, and nearly all are if the columns have few values.
    """
    source = preview.source
    plain = (name for name in source.names if isinstance(source.first_value(name), str | Number))
    filled = (name for name in plain if name != truth and None not in preview.column(name))
    compared = preview.tabulate_readable(list(islice(filled, _MOST_COLUMNS_COMPARED)))
    cases = np.stack(preview.codes_in_order(*compared), axis=1)
    _, times = np.unique(cases[preview.is_filled_in_order(truth)], axis=0, return_counts=True)
    repeated = int(np.count_nonzero(times > 1))
    look_like_copies = repeated > _SHARE_OF_COPIES * len(times) and times.max() <= _MOST_COPIES
    if repeated and (any(map(is_called_id, compared)) or look_like_copies):
        raise InputError(
            f"{repeated:,} of the cases are labelled more than once, in rows that are otherwise "
            "the same. Each would count twice. Keep one truth for each case."
        )


def _check_no_kind_was_skipped(preview: Preview, truth: str, pred: str | None) -> None:
    """Refuse scattered labels that are all of one class, or that all correct the model."""
    cells = preview.column(truth)
    stretches = [is_blank for is_blank, _ in groupby(cell is None for cell in cells)]
    if stretches.count(True) < _FEWEST_GAPS:
        return
    labels = preview.as_written(truth)
    if len(labels) == 1:
        pattern = f"only the cases of {listing(labels)}"
    elif pred is not None and not any(map(_is_same, cells, preview.column(pred))):
        pattern = "only the cases that the model got wrong"
    else:
        return
    raise InputError(
        f"The truth seems to be filled in for {pattern}. A blank means that nobody looked, so "
        "give every case that was looked at its class. If you did, label some more."
    )


def _check_no_label_is_mistyped(preview: Preview, truth: str, pred: str | None) -> None:
    """Ask about labels that are no predicted class, but look like one or like a mark of doubt.

    Beside a lone score, the classes are yes and no if it looks so, and else the commonest two.
    """
    written = Counter(map(_as_typed, preview.column(truth)))
    del written[None]
    classes = {label for label, _ in written.most_common(2)}
    if pred is not None:
        classes = set(map(_as_typed, preview.as_written(pred)))
    elif {str(label).casefold() for label in written} <= {"0", "1", "y", "n", "?"}:
        classes = {0, 1}
    doubts = []
    corrections = {}
    for label in sorted(text for text in written.keys() - classes if isinstance(text, str)):
        if preview.relabelled([label]) != {label}:
            continue
        if label.casefold() in _WORDS_OF_DOUBT or not any(map(str.isalnum, label)):
            doubts.append(label)
        elif meant := _class_meant_by(label, classes, ignores_case=preview.options.ignore_case):
            corrections[label] = meant
    if not (doubts or corrections):
        return
    readings = [f"{quoted(label)} means {quoted(meant)}" for label, meant in corrections.items()]
    readings += [f"{quoted(label)} means not labelled" for label in doubts]
    answer: dict[str, object] = {"relabel": corrections} if corrections else {}
    if doubts:
        answer["na"] = [*(preview.options.na or ()), *doubts]
    raise question(
        f"The truth has labels that seem to be no class. If {joined(readings)}, correct the sheet "
        f"or use {joined(map(option, answer))}. Otherwise list the classes in {option('labels')}.",
        answer,
    )


def _class_meant_by(label: str, classes: set[Any], *, ignores_case: bool) -> str | None:
    """The one class that a label abbreviates or nearly spells, if there is one."""
    by_spelling = {name.casefold(): name for name in classes if isinstance(name, str)}
    if classes <= {0, 1}:  # which is also how yes and no are read
        by_spelling = {"yes": "yes", "no": "no"}
    typed = label.casefold()
    if (typed in by_spelling and ignores_case) or any(map(str.isdigit, typed)):
        return None
    near = [name for name in by_spelling if name.startswith(typed)]
    near = near or get_close_matches(typed, by_spelling, cutoff=0.85)
    return by_spelling[near[0]] if len(near) == 1 else None


def _as_typed(value: object) -> Any:
    """A cell without the apostrophe that a CSV sheet puts before text like a formula."""
    return re.sub(ESCAPED_FORMULA, r"\1", value) if isinstance(value, str) else value


def _is_same(label: object, answer: object) -> bool:
    """Whether a label is the model's answer."""
    return bool(_as_typed(label) == _as_typed(answer))
