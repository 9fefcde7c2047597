"""The flags, each described once for all the commands that take it."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

import typer


def _flag(panel: str, text: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(
        *names, help=text, metavar=metavar, rich_help_panel=panel, show_default=False
    )


def _column(text: str, *names: str) -> Any:
    return _flag("Columns", text, "COL", *names)


def _classes(text: str, metavar: str | None = None, *names: str) -> Any:
    return _flag("Classes", text, metavar, *names)


def _choice(text: str, metavar: str) -> Any:
    return _flag("Threshold", text, metavar)


def _certainty(text: str, metavar: str | None = None) -> Any:
    return _flag("Intervals and checks", text, metavar)


def _reading(text: str, metavar: str | None = None, *names: str) -> Any:
    return _flag("Reading (needed only where a file is ambiguous)", text, metavar, *names)


Files: TypeAlias = Annotated[
    list[str],
    typer.Argument(
        help="CSV, TSV, Parquet, Arrow, JSON or xlsx; patterns, folders, or - for standard "
        "input. report also adds up saved tables.",
        metavar="FILE",
        show_default=False,
    ),
]
Truth: TypeAlias = Annotated[str | None, _column("The true class. Detected if left out.")]
Pred: TypeAlias = Annotated[str | None, _column("The predicted class. Detected if left out.")]
Score: TypeAlias = Annotated[
    list[str] | None,
    _column("The score of the positive class, or repeated, of each class. Detected if left out."),
]
Confidence: TypeAlias = Annotated[str | None, _column("The predicted class's probability.")]
Preds: TypeAlias = Annotated[
    list[str] | None, _column("The predicted class; twice for two columns.")
]
Scores: TypeAlias = Annotated[list[str] | None, _column("The score; twice for two columns.")]
By: TypeAlias = Annotated[
    list[str] | None, _column("Slice by it. Repeatable; A,B gives their combinations.")
]
Group: TypeAlias = Annotated[
    str | None, _column("Cases that belong together, such as a patient's.")
]
Id: TypeAlias = Annotated[str | None, _column("What names each case.", "--id")]
Weight: TypeAlias = Annotated[str | None, _column("The importance of each row.")]
Count: TypeAlias = Annotated[str | None, _column("How many cases each row stands for.")]

Positive: TypeAlias = Annotated[str | None, _classes("The positive class.", "LABEL")]
LowerIsPositive: TypeAlias = Annotated[
    bool, _classes("A low score means positive.", "", "--lower-is-positive")
]
Labels: TypeAlias = Annotated[
    str | None,
    _classes("The classes in order, or 'truth'. Other predictions are invalid.", "A,B,C"),
]
Ignore: TypeAlias = Annotated[str | None, _classes("A true label to leave out.", "LABEL")]
Missing: TypeAlias = Annotated[
    Literal["drop", "wrong"] | None,
    _classes("Drop rows with a missing value, or count a missing prediction as wrong."),
]

Threshold: TypeAlias = Annotated[float | None, _choice("Report at this threshold.", "T")]
CostFp: TypeAlias = Annotated[str | None, _choice("The cost of a false alarm (else 1).", "N|COL")]
CostFn: TypeAlias = Annotated[str | None, _choice("The cost of a miss (else 1).", "N|COL")]
Maximize: TypeAlias = Annotated[str | None, _choice("Choose by a metric's highest.", "METRIC")]
Minimize: TypeAlias = Annotated[str | None, _choice("Choose by a metric's lowest.", "METRIC")]
Require: TypeAlias = Annotated[
    list[str] | None, _choice("Such as 'recall>=0.95'. Repeatable.", "RULE")
]
Prevalence: TypeAlias = Annotated[str | None, _choice("Restate for this share of positives.", "P")]

Interval: TypeAlias = Annotated[
    Literal["wilson", "exact", "bootstrap", "none"] | None,
    _certainty("wilson (the default), exact, bootstrap or none.", "METHOD"),
]
Seed: TypeAlias = Annotated[int, _certainty("The seed of the resampling (else 0).", "N")]
Resamples: TypeAlias = Annotated[int | None, _certainty("How many resamples to draw.", "N")]
Check: TypeAlias = Annotated[
    list[str] | None, _certainty("Exit 1 unless it holds. Repeatable.", "RULE")
]

Sep: TypeAlias = Annotated[str | None, _reading("What separates the columns.", "CHAR")]
DecimalMark: TypeAlias = Annotated[Literal[".", ","] | None, _reading("The decimal mark.")]
Encoding: TypeAlias = Annotated[str | None, _reading("Such as cp1252 or cp949.", "NAME")]
Sheet: TypeAlias = Annotated[str | None, _reading("The sheet of a workbook.", "NAME")]
Na: TypeAlias = Annotated[
    list[str] | None, _reading("A text that means missing. Repeatable.", "TEXT")
]
IgnoreCase: TypeAlias = Annotated[
    bool, _reading("Merge labels that differ only in case.", "", "--ignore-case")
]
Transpose: TypeAlias = Annotated[
    bool, _reading("A matrix's rows are the predictions.", "", "--transpose")
]

Format: TypeAlias = Annotated[
    Literal["text", "json", "markdown"], _flag("Output", "What to print.", None, "--format")
]
Outputs: TypeAlias = Annotated[
    list[Path] | None,
    _flag(
        "Output",
        "Also write a file: .html, .json, .md, .csv, .png, .svg, .pdf, or .fourfold for "
        "the table itself. Repeatable.",
        "FILE",
        "-o",
        "--output",
    ),
]
ComparisonOutputs: TypeAlias = Annotated[
    list[Path] | None,
    _flag("Output", "Also write a file: .html, .json or .md.", "FILE", "-o", "--output"),
]
Open: TypeAlias = Annotated[bool, _flag("Output", "Open the page in a browser.", "", "--open")]
