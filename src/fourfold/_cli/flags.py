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
    """A command-line flag: the option that it sets, its help, and how its value is read."""

    option: str
    """The name of the Python option."""
    value_type: object
    """The type that Typer reads it as. A list may be repeated, and a bool takes no value."""
    metavar: str | None
    help: str
    only_command: Literal["report", "compare"] | None = None
    """The one command that takes it, unless both do."""
    convert: Callable[[Any], object] | None = None
    """Converts the value that Typer read into the one that the Python function takes."""


def _number_or_name(text: str) -> float | str:
    """A flag's text as a number if it spells one, or else unchanged, as a column or a file name."""
    try:
        return float(text)
    except ValueError:
        return text


def _parse_proportion(flag: str, example: str, text: str) -> float:
    """Parse a proportion that is typed as `0.95` or as `95%`."""
    try:
        return float(text.strip().replace("%", "e-2"))
    except ValueError:
        raise InputError(f"{flag} cannot be {quoted(text)}. Give {example}, say.") from None


def _parse_column_names(text: str) -> tuple[str, ...]:
    """Parse `A,B` as two column names. A name with a comma in it is quoted, as in a CSV file."""
    names = next(csv.reader([text.replace("\n", " ")]))
    return tuple(names) if names else (text,)


def _parse_slicings(texts: list[str]) -> list[tuple[str, ...]]:
    """Parse each `--by` as the names of the columns whose combinations are the slices."""
    return [_parse_column_names(text) for text in texts]


def _parse_labels(text: str) -> list[str] | str:
    """Parse `A,B,C` as a list of labels, quoted as in a CSV file. The word "truth" is kept."""
    if text == "truth":
        return text
    return next(csv.reader([text.replace("\n", " ")], skipinitialspace=True), [])


def _parse_assignments(flag: str, example: str, texts: list[str]) -> list[tuple[str, str]]:
    """Split each text such as `a=b` at its first equals sign, other than that in a name's `<=`."""
    pairs = []
    for text in texts:
        match = re.fullmatch(r"(.+?)(?<![<>])=(.*)", text, re.DOTALL)
        if match is None:
            raise InputError(f"{flag} cannot be {quoted(text)}. Give {example}.")
        pairs.append((match[1], match[2]))
    return pairs


def _parse_where(texts: list[str]) -> dict[str, list[str]]:
    """Parse every `--where COLUMN=VALUE` into the values to keep in each column."""
    wanted: dict[str, list[str]] = {}
    for column, value in _parse_assignments("--where", "COLUMN=VALUE, such as split=test", texts):
        wanted.setdefault(column, []).append(value)
    return wanted


def _parse_relabel(texts: list[str]) -> dict[str, str]:
    """Parse every `--relabel OLD=NEW` into each class's new name, refusing two for one class."""
    pairs = _parse_assignments("--relabel", "OLD=NEW, such as 1=spam", texts)
    new_names = dict(pairs)
    for old, new in pairs:
        if new_names[old] != new:
            raise InputError(f"--relabel gives {quoted(old)} two names. Give it one.")
    return new_names


def _single_or_list(values: list[object]) -> object:
    """The value of a repeatable flag that was given once, or else the list of its values."""
    return values[0] if len(values) == 1 else values


def _parse_thresholds(texts: list[str]) -> object:
    """Parse a report's `--threshold`: one number, several, or the name of a saved decision."""
    return _single_or_list([_number_or_name(text) for text in texts])


# fmt: off
_FLAGS_BY_HELP_PANEL = {
    "Columns": (
        Flag("y_true", list[str], "COL", "The true class. Detected if left out.",
             convert=_single_or_list),
        Flag("y_pred", list[str], "COL", "The predicted class. Detected if left out.",
             "report", _single_or_list),
        Flag("y_pred", list[str], "COL", "The predicted class; once for each model.",
             "compare", _single_or_list),
        Flag("y_score", list[str], "COL", "The score of the positive class, or repeated, of each "
             "class. Detected if left out.", "report"),
        Flag("y_score", list[str], "COL", "The score; once for each model.",
             "compare", _single_or_list),
        Flag("confidence", str, "COL", "The predicted class's probability.", "report"),
        Flag("confidence", list[str], "COL", "The predicted class's probability; once for each "
             "model.", "compare", _single_or_list),
        Flag("sample_weight", str, "COL", "The importance of each row."),
        Flag("count", str, "COL", "How many cases each row stands for."),
        Flag("group", str, "COL", "Cases that belong together, such as a patient's."),
        Flag("id", str, "COL", "What names each case."),
        Flag("model", str, "COL", "The models are stacked in one table, and this names them.",
             "compare"),
        Flag("fold", str, "COL", "The fold of a cross-validation; or REPEAT,FOLD.",
             convert=_parse_column_names),
        Flag("run", str, "COL", "The run of each row, such as its seed; or 'file'."),
        Flag("strata", str, "COL[,SIZE]", "The strata within which rows were drawn to be labelled, "
             "and their sizes.", convert=_parse_column_names),
        Flag("truth_from", str, "FILE", "The truth is in this file. Rows join by --id, else by "
             "position."),
        Flag("where", list[str], "COL=VALUE", "Keep only these rows. Repeatable.",
             convert=_parse_where),
    ),
    "Classes": (
        Flag("pos_label", str, "LABEL", "The positive class."),
        Flag("lower_is_positive", bool, "", "A low score means positive."),
        Flag("labels", str, "A,B,C", "The classes in order, or 'truth'. Other predictions are "
             "invalid.", convert=_parse_labels),
        Flag("relabel", list[str], "OLD=NEW", "Rename or merge classes; * is all the others. "
             "Repeatable.", convert=_parse_relabel),
        Flag("logits", bool, "", "The scores are logits: make probabilities of them."),
        Flag("multilabel", bool, "", "A case may have several labels: as a list in a cell, or in "
             "a column for each."),
        Flag("ignore", str, "LABEL", "A true label to leave out."),
        Flag("missing", Literal["unlabelled", "drop", "wrong"], "HOW", "unlabelled: estimate for "
             "the rows without a truth too. drop: leave out rows with a missing value. wrong: "
             "count a missing prediction as wrong."),
    ),
    "Threshold and costs": (
        Flag("threshold", list[str], "T|FILE", "Report at this threshold, or judge a saved "
             "decision. Repeat numbers for a table of cut-offs.", "report", _parse_thresholds),
        Flag("threshold", list[float], "T", "Compare at this threshold; or one for each model.",
             "compare", _single_or_list),
        Flag("cost_fp", str, "N|COL", "The cost of a false alarm (else 1).",
             convert=_number_or_name),
        Flag("cost_fn", str, "N|COL", "The cost of a miss (else 1).", convert=_number_or_name),
        Flag("maximize", str, "METRIC", "Choose by a metric's highest."),
        Flag("minimize", str, "METRIC", "Choose by a metric's lowest."),
        Flag("require", list[str], "RULE", "Such as 'recall>=0.95'. Repeatable."),
        Flag("guarantee", str, "P", "The requirements hold on new data with this confidence.",
             convert=partial(_parse_proportion, "--guarantee", "0.95 or 95%")),
        Flag("expected_saving", bool, "", "Flag by each case's expected saving, not by its "
             "probability."),
        Flag("cost_matrix", str, "FILE", "The cost of each action (columns) on each true class "
             "(rows)."),
        Flag("prevalence", str, "P", "Restate for this share of positives.",
             convert=partial(_parse_proportion, "--prevalence", "0.02 or 2%")),
    ),
    "Where it fails": (
        Flag("find_slices", bool, "", "Search the other columns for where it fails.", "report"),
        Flag("find_slices", bool, "", "Search the other columns for where a model got worse.",
             "compare"),
        Flag("by", list[str], "COL", "Slice by it. Repeatable. A,B gives their combinations; "
             "day:week and age:quartile cut dates and numbers.", convert=_parse_slicings),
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
             convert=partial(_parse_proportion, "--level", "0.9 or 90%")),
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
_OWN_FLAGS_OF_SAMPLE = (
    Flag("n", int, "N", "How many rows to label (else 400)."),
    Flag("output", Path, "FILE", "Write them to a .csv, .xlsx or .parquet file. Without it, only "
         "the forecast is printed."),
    Flag("threshold", str, "T|FILE", "The threshold, or the saved decision, that the model is to "
         "be judged at.", convert=_number_or_name),
    Flag("seed", int, "N", "The seed of the draw (else 0)."),
    Flag("y_true", str, "COL", "Any labels that are there already. The drawn rows keep them."),
    Flag("missing", Literal["drop", "wrong"], "HOW", "drop: leave out rows without a prediction. "
         "wrong: count them as wrong."),
)
# fmt: on
_OPTIONS_OF_REPORT_IN_SAMPLE = (
    *("y_pred", "y_score", "confidence", "id", "where"),
    *("pos_label", "lower_is_positive", "labels", "relabel", "logits"),
    *("header", "sep", "decimal", "encoding", "sheet", "na", "ignore_case"),
)

_SHORT_NAMES = {
    "y_true": "truth",
    "y_pred": "pred",
    "y_score": "score",
    "pos_label": "positive",
    "sample_weight": "weight",
}
_SPELLINGS = {"output": ["-o", "--output"], "header": ["--header/--no-header"]}

_FILES_HELP = (
    "CSV, TSV, Parquet, Arrow, JSON, xlsx or NumPy files; patterns, folders, or - for "
    "standard input."
)


def flag_for(name: str) -> str:
    """The flag that sets an option."""
    dashes = "-" if len(name) == 1 else "--"
    return dashes + _SHORT_NAMES.get(name, name).replace("_", "-")


def options_of(command: str) -> set[str]:
    """The options that a command has flags for."""
    return {flag.option for _, flag in _flags_of(command)}


def flags_without_a_value() -> set[str]:
    """The flags that are switches, so that the word after one is not its value."""
    switches = [flag for flag in _all_flags() if flag.value_type in (bool, bool | None)]
    return {flag_for(flag.option) for flag in switches}


def flags_that_commands_do_not_share() -> set[str]:
    """The flags that `compare` lacks, or reads otherwise than `report` does."""
    described_by_command = {flag.option for flag in _all_flags() if flag.only_command}
    usable_in_both = {"y_pred", "y_score", "find_slices"}
    flags = {flag_for(name) for name in described_by_command - usable_in_both}
    return flags | {"-o", "--check"}


def with_flags(command: Function) -> Function:
    """Give a command its files and its flags, as the signature that Typer reads."""
    parameters = [_files_parameter(command.__name__)]
    for panel, flag in _flags_of(command.__name__):
        parameters.append(_flag_parameter(flag, panel))
    vars(command)["__signature__"] = Signature(parameters)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _files_parameter(command: str) -> Parameter:
    """The parameter through which Typer passes a command its input files."""
    help_text = _FILES_HELP
    if command == "report":
        help_text += " Saved tables are added up."
    argument = typer.Argument(help=help_text, metavar="FILE", show_default=False)
    return Parameter("files", Parameter.KEYWORD_ONLY, annotation=Annotated[list[str], argument])


def _flag_parameter(flag: Flag, panel: str) -> Parameter:
    """The parameter through which Typer passes one flag, listed in a `panel` of the help."""
    spellings = _SPELLINGS.get(flag.option, [flag_for(flag.option)])
    description = typer.Option(
        *spellings, help=flag.help, metavar=flag.metavar, rich_help_panel=panel, show_default=False
    )
    default = False if flag.value_type is bool else None
    annotation: object = Annotated[flag.value_type, description]
    return Parameter(flag.option, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def as_options(command: str, flag_values: Mapping[str, object]) -> dict[str, Any]:
    """The flags that were given to a command, as the Python function's keyword arguments."""
    options = {}
    for _, flag in _flags_of(command):
        value = flag_values.get(flag.option)
        if value is not None:
            options[flag.option] = flag.convert(value) if flag.convert else value
    return options


class Group(TyperGroup):
    """The top-level `fourfold` command, of which the others are subcommands."""

    def get_params(self, ctx: Any) -> list[Any]:
        """The command's parameters, as the help shows them."""
        return _without_python_types(super().get_params(ctx))


class Command(TyperCommand):
    """A command that refuses a second value for a flag, which would silently replace the first."""

    def get_params(self, ctx: Any) -> list[Any]:
        """The command's parameters, as the help shows them."""
        return _without_python_types(super().get_params(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse a flag that takes one value and is repeated, then parse the arguments as usual."""
        words = takewhile(lambda word: word != "--", args)  # only file names follow "--"
        times_given = Counter(word.partition("=")[0] for word in words)
        is_multilabel = "--multilabel" in times_given
        for flag in self.params:
            times = sum(times_given[spelling] for spelling in flag.opts)
            if times > 1 and self._takes_one_value(flag, is_multilabel=is_multilabel):
                hint = " For several models, use fourfold compare." if "--pred" in flag.opts else ""
                raise InputError(f"{flag.opts[-1]} is given {times} times. Give it once.{hint}")
        return super().parse_args(ctx, args)

    def _takes_one_value(self, flag: Any, *, is_multilabel: bool) -> bool:
        """Whether one of Typer's parameters is a flag that has a value and cannot be repeated."""
        is_lone_prediction = flag.name == "y_pred" and self.name != "compare"
        if flag.name == "y_true" or is_lone_prediction:
            return not is_multilabel  # which may have a column for each label
        is_switch_or_files = getattr(flag, "is_flag", True)
        return not (flag.multiple or is_switch_or_files)


def _without_python_types(parameters: list[Any]) -> list[Any]:
    """Stop Typer from writing `<bool>` after `--help`, and `<list[str]>` after the files."""
    for parameter in parameters:
        if parameter.name in ("help", "files"):
            parameter.display_type_rich = lambda ctx: None
    return parameters


def _all_flags() -> list[Flag]:
    """The flags of both `report` and `compare`."""
    return [flag for flags in _FLAGS_BY_HELP_PANEL.values() for flag in flags]


def _flags_of(command: str) -> Sequence[tuple[str, Flag]]:
    """The flags that one command takes, each after the title of its panel in the help."""
    if command == "sample":
        own = [("The sample", flag) for flag in _OWN_FLAGS_OF_SAMPLE]
        of_report = _flags_of("report")
        return own + [each for each in of_report if each[1].option in _OPTIONS_OF_REPORT_IN_SAMPLE]
    return [
        (panel, flag)
        for panel, flags in _FLAGS_BY_HELP_PANEL.items()
        for flag in flags
        if flag.only_command in (None, command)
    ]
