"""Every flag, described once. A command's signature is made from the flags that it takes."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from inspect import Parameter, Signature
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import typer
from typer.core import TyperCommand, TyperGroup

from fourfold._support.records import record
from fourfold._support.wording import quoted
from fourfold.errors import InputError

Function = TypeVar("Function", bound=Callable[..., None])


@record()
class Flag:
    """A flag, by the name of the Python option that it sets."""

    option: str
    kind: object
    """The type that Typer reads it as. A list may be repeated, and a bool takes no value."""
    metavar: str | None
    help: str
    only: Literal["report", "compare"] | None = None
    """The one command that takes it, unless both do."""
    convert: Callable[[Any], object] | None = None
    """From what was typed to what the Python function takes."""


def _number_or_name(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _share(flag: str, example: str, text: str) -> float:
    try:
        return float(text.strip().replace("%", "e-2"))
    except ValueError:
        raise InputError(f"{flag} cannot be {quoted(text)}. Give {example}, say.") from None


def _names(text: str) -> tuple[str, ...]:
    """`A,B` as two names. One with a comma in it is quoted, as in a CSV file."""
    return tuple(next(csv.reader([text.replace("\n", " ")])) or [text])


def _crossings(texts: list[str]) -> list[tuple[str, ...]]:
    return list(map(_names, texts))


def _labels(text: str) -> list[str] | str:
    """`A,B,C` as a list. A label with a comma in it is quoted, as in a CSV file."""
    if text == "truth":
        return text
    return next(csv.reader([text.replace("\n", " ")], skipinitialspace=True), [])


def _pairs(flag: str, example: str, texts: list[str]) -> list[tuple[str, str]]:
    """Texts such as `a=b`. The first sign that does not begin a name such as `<=50K` parts them."""
    found = [re.fullmatch(r"(.+?)(?<![<>])=(.*)", text, re.DOTALL) for text in texts]
    if None in found:
        raise InputError(f"{flag} cannot be {quoted(texts[found.index(None)])}. Give {example}.")
    return [(match[1], match[2]) for match in found if match]


def _where(texts: list[str]) -> dict[str, list[str]]:
    pairs = _pairs("--where", "COLUMN=VALUE, such as split=test", texts)
    return {column: [value for name, value in pairs if name == column] for column, _ in pairs}


def _relabel(texts: list[str]) -> dict[str, str]:
    pairs = _pairs("--relabel", "OLD=NEW, such as 1=spam", texts)
    new_names = dict(pairs)
    for old, new in pairs:
        if new_names[old] != new:
            raise InputError(f"--relabel gives {quoted(old)} two names. Give it one.")
    return new_names


def _one_or_each(given: list[object]) -> object:
    return given[0] if len(given) == 1 else given


# fmt: off
_PANELS = {
    "Columns": (
        Flag("y_true", list[str], "COL", "The true class. Detected if left out.",
             convert=_one_or_each),
        Flag("y_pred", list[str], "COL", "The predicted class. Detected if left out.",
             "report", _one_or_each),
        Flag("y_pred", list[str], "COL", "The predicted class; once for each model.",
             "compare", _one_or_each),
        Flag("y_score", list[str], "COL", "The score of the positive class, or repeated, of each "
             "class. Detected if left out.", "report"),
        Flag("y_score", list[str], "COL", "The score; once for each model.",
             "compare", _one_or_each),
        Flag("confidence", str, "COL", "The predicted class's probability.", "report"),
        Flag("confidence", list[str], "COL", "The predicted class's probability; once for each "
             "model.", "compare", _one_or_each),
        Flag("sample_weight", str, "COL", "The importance of each row."),
        Flag("count", str, "COL", "How many cases each row stands for."),
        Flag("group", str, "COL", "Cases that belong together, such as a patient's."),
        Flag("id", str, "COL", "What names each case."),
        Flag("model", str, "COL", "The models are stacked in one table, and this names them.",
             "compare"),
        Flag("fold", str, "COL", "The fold of a cross-validation; or REPEAT,FOLD.",
             convert=_names),
        Flag("truth_from", str, "FILE", "The truth is in this file. Rows join by --id, else by "
             "position."),
        Flag("where", list[str], "COL=VALUE", "Keep only these rows. Repeatable.", convert=_where),
    ),
    "Classes": (
        Flag("pos_label", str, "LABEL", "The positive class."),
        Flag("lower_is_positive", bool, "", "A low score means positive."),
        Flag("labels", str, "A,B,C", "The classes in order, or 'truth'. Other predictions are "
             "invalid.", convert=_labels),
        Flag("relabel", list[str], "OLD=NEW", "Rename or merge classes; * is all the others. "
             "Repeatable.", convert=_relabel),
        Flag("logits", bool, "", "The scores are logits: make probabilities of them."),
        Flag("multilabel", bool, "", "A case may have several labels: as a list in a cell, or in "
             "a column for each."),
        Flag("ignore", str, "LABEL", "A true label to leave out."),
        Flag("missing", Literal["drop", "wrong"], None, "Drop rows with a missing value, or count "
             "a missing prediction as wrong."),
    ),
    "Threshold and costs": (
        Flag("threshold", list[str], "T|FILE", "Report at this threshold, or judge a saved "
             "decision. Repeat numbers for a table of cut-offs.", "report",
             lambda texts: _one_or_each(list(map(_number_or_name, texts)))),
        Flag("threshold", list[float], "T", "Compare at this threshold; or one for each model.",
             "compare", _one_or_each),
        Flag("cost_fp", str, "N|COL", "The cost of a false alarm (else 1).",
             convert=_number_or_name),
        Flag("cost_fn", str, "N|COL", "The cost of a miss (else 1).", convert=_number_or_name),
        Flag("maximize", str, "METRIC", "Choose by a metric's highest."),
        Flag("minimize", str, "METRIC", "Choose by a metric's lowest."),
        Flag("require", list[str], "RULE", "Such as 'recall>=0.95'. Repeatable."),
        Flag("guarantee", str, "P", "The requirements hold on new data with this confidence.",
             convert=partial(_share, "--guarantee", "0.95 or 95%")),
        Flag("expected_saving", bool, "", "Flag by each case's expected saving, not by its "
             "probability."),
        Flag("cost_matrix", str, "FILE", "The cost of each action (columns) on each true class "
             "(rows)."),
        Flag("prevalence", str, "P", "Restate for this share of positives.",
             convert=partial(_share, "--prevalence", "0.02 or 2%")),
    ),
    "Where it fails": (
        Flag("find_slices", bool, "", "Search the other columns for where it fails.", "report"),
        Flag("find_slices", bool, "", "Search the other columns for where a model got worse.",
             "compare"),
        Flag("by", list[str], "COL", "Slice by it. Repeatable. A,B gives their combinations; "
             "day:week and age:quartile cut dates and numbers.", convert=_crossings),
        Flag("reference", list[str], "VALUE", "The slice that gaps are measured from (in a "
             "report, else the largest)."),
        Flag("show", list[str], "COL", "Print it beside each listed case. Repeatable."),
    ),
    "Metrics, intervals and checks": (
        Flag("metric", list[str], "NAME", "Show this metric too. Repeatable."),
        Flag("rank_by", str, "METRIC", "Rank by it, or by cost (else by --maximize, ROC AUC or "
             "accuracy).", "compare"),
        Flag("interval", Literal["wilson", "exact", "bootstrap", "none"], "METHOD",
             "wilson (the default), exact, bootstrap or none.", "report"),
        Flag("interval", Literal["wilson", "exact", "bootstrap"], "METHOD",
             "For each model's own intervals: wilson, exact or bootstrap.", "compare"),
        Flag("level", str, "P", "The level of every interval and test (else 0.95).",
             convert=partial(_share, "--level", "0.9 or 90%")),
        Flag("seed", int, "N", "The seed of the resampling (else 0)."),
        Flag("resamples", int, "N", "How many resamples to draw."),
        Flag("check", list[str], "RULE", "Exit 1 unless it holds. Repeatable."),
    ),
    "Reading (needed only where a file is ambiguous)": (
        Flag("header", bool | None, "", "Whether the first row names the columns. If not, they "
             "are 1, 2, ..."),
        Flag("sep", str, "CHAR", "What separates the columns."),
        Flag("decimal", Literal[".", ","], None, "The decimal mark."),
        Flag("encoding", str, "NAME", "Such as cp1252 or cp949."),
        Flag("sheet", str, "NAME", "The sheet of a workbook."),
        Flag("na", list[str], "TEXT", "A text that means missing. Repeatable."),
        Flag("ignore_case", bool, "", "Merge labels that differ only in case."),
        Flag("transpose", bool, "", "A matrix's rows are the predictions.", "report"),
    ),
    "Output": (
        Flag("format", Literal["text", "brief", "json", "markdown"], None, "What to print. brief "
             "is the answer, the findings and the headline metrics."),
        Flag("output", list[Path], "FILE", "Also write a file: .html, .json, .md, .csv, .png, "
             ".svg, .pdf, .decision (the rule) or .fourfold (the table). Repeatable.", "report"),
        Flag("output", list[Path], "FILE", "Also write a file: .html, .json, .md, .png, .svg, "
             ".pdf or .csv (the ranking; with --show, the changed cases). Repeatable.", "compare"),
        Flag("open", bool, "", "Open the page in a browser."),
    ),
}
# fmt: on

_SHORT_NAMES = {
    "y_true": "truth",
    "y_pred": "pred",
    "y_score": "score",
    "pos_label": "positive",
    "sample_weight": "weight",
}
_SPELLINGS = {"output": ["-o", "--output"], "header": ["--header/--no-header"]}

_FILES = (
    "CSV, TSV, Parquet, Arrow, JSON, xlsx or NumPy files; patterns, folders, or - for "
    "standard input."
)


def flag_for(name: str) -> str:
    """The flag that sets an option."""
    return "--" + _SHORT_NAMES.get(name, name).replace("_", "-")


def flags_without_a_value() -> set[str]:
    """The flags that the next word does not belong to."""
    every = (flag for flags in _PANELS.values() for flag in flags)
    return {flag_for(flag.option) for flag in every if flag.kind in (bool, bool | None)}


def flags_that_commands_do_not_share() -> set[str]:
    """The flags that `compare` lacks, or reads otherwise than `report` does."""
    every = (flag for flags in _PANELS.values() for flag in flags)
    own = {flag.option for flag in every if flag.only} - {"y_pred", "y_score", "find_slices"}
    return {*map(flag_for, own), "-o", "--check"}


def with_flags(command: Function) -> Function:
    """Give a command its files and its flags, as the signature that Typer reads."""
    tables = " Saved tables are added up." if command.__name__ == "report" else ""
    files = typer.Argument(help=_FILES + tables, metavar="FILE", show_default=False)
    parameters = [
        Parameter("files", Parameter.KEYWORD_ONLY, annotation=Annotated[list[str], files])
    ]
    for panel, flag in _flags_of(command.__name__):
        names = _SPELLINGS.get(flag.option, [flag_for(flag.option)])
        described = typer.Option(
            *names, help=flag.help, metavar=flag.metavar, rich_help_panel=panel, show_default=False
        )
        kind, default = Annotated[flag.kind, described], False if flag.kind is bool else None
        parameters.append(
            Parameter(flag.option, Parameter.KEYWORD_ONLY, default=default, annotation=kind)
        )
    vars(command)["__signature__"] = Signature(parameters)
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def as_options(command: str, typed: Mapping[str, object]) -> dict[str, Any]:
    """The flags that were given, as the Python function's keyword arguments."""
    return {
        flag.option: flag.convert(value) if flag.convert else value
        for _, flag in _flags_of(command)
        if (value := typed.get(flag.option)) is not None
    }


class Group(TyperGroup):
    """The command that holds the others."""

    def get_params(self, ctx: Any) -> list[Any]:
        """Its parameters, as the help shows them."""
        return _without_python_types(super().get_params(ctx))


class Command(TyperCommand):
    """A command that refuses a second value for a flag, which would silently replace the first."""

    def get_params(self, ctx: Any) -> list[Any]:
        """Its parameters, as the help shows them."""
        return _without_python_types(super().get_params(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Check the flags, then parse them as usual."""
        given = Counter(word.partition("=")[0] for word in takewhile("--".__ne__, args))
        for flag in self.params:
            takes_one = not (flag.multiple or getattr(flag, "is_flag", True))
            if flag.name == "y_true" or (flag.name, self.name) == ("y_pred", "report"):
                takes_one = "--multilabel" not in given  # which may have a column for each label
            if takes_one and (times := sum(given[name] for name in flag.opts)) > 1:
                hint = " For several models, use fourfold compare." if "--pred" in flag.opts else ""
                raise InputError(f"{flag.opts[-1]} is given {times} times. Give it once.{hint}")
        return super().parse_args(ctx, args)


def _without_python_types(parameters: list[Any]) -> list[Any]:
    """Typer would write `<bool>` after `--help` and `<list[str]>` after the files."""
    for parameter in parameters:
        if parameter.name in ("help", "files"):
            parameter.display_type_rich = lambda ctx: None
    return parameters


def _flags_of(command: str) -> Sequence[tuple[str, Flag]]:
    every = ((panel, flag) for panel, flags in _PANELS.items() for flag in flags)
    return [(panel, flag) for panel, flag in every if flag.only in (None, command)]
